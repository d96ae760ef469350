//! One save file: a header with checksums, the metadata (title, time, thumbnail), then the body. The body is
//! a *world* (levels and their objects) or a *plain value* (any other serde value).
//!
//! This module converts between values and bytes, and performs no I/O. `crate::slots` stores the bytes.

mod convert; // Converts a value to another type in memory, by encoding and decoding it.
#[cfg(feature = "encryption")]
mod encryption; // Authenticated encryption of the metadata and the body.
mod header; // The fixed-size header, and its checksums.
mod lineage; // The metadata that records which new game, earlier saves and build a file came from.
mod metadata; // The description of a save, which a menu can read without the body.
mod reader; // Verifies, decrypts and decodes a file.
mod settings; // The settings that apply to every file of a game.
mod writer; // Assembles a file from its metadata and its encoded body.

pub(crate) use convert::{convert_value, raise_memory_floor};
#[cfg(feature = "encryption")]
pub use encryption::Key;
pub(crate) use header::{FileHeader, FileId};
pub use lineage::PlaythroughId;
pub(crate) use lineage::{Ancestor, BuildId, Lineage};
pub use metadata::Metadata;
pub use reader::{SaveFile, from_bytes};
pub use settings::FileSettings;
pub use writer::to_bytes;
pub(crate) use writer::{Body, NewFile, encode_metadata};
