//! Where files are kept. A game can implement [`Store`] for a console or a cloud service.
//!
//! A store holds whole files and replaces them atomically. Backups, checksums and names are
//! handled above it, the same way for every store.

#[cfg(target_family = "wasm")]
mod browser; // A store in the browser's IndexedDB.
#[cfg(not(target_family = "wasm"))]
mod directory; // A store in a directory of the local file system.
mod interface; // The `Store` trait, and the types of its arguments and results.
mod memory; // A store in memory.
#[cfg(feature = "s3")]
mod s3; // A store in a bucket of S3 or of a compatible service.

#[cfg(target_family = "wasm")]
pub use browser::BrowserStore;
pub use bytes::Bytes;
#[cfg(not(target_family = "wasm"))]
pub use directory::DirectoryStore;
pub(crate) use interface::MIN_STAMPED_FILE_BYTES;
pub use interface::{Expected, Pending, RetainRequest, Stamp, Store, StoredFile, Version, Write, Written};
pub use memory::MemoryStore;
#[cfg(feature = "s3")]
pub use {object_store, s3::S3Store};
