//! Decodes a *document*, the bytes of one encoded value. Worker threads decompress its parts (*blocks*) ahead
//! of the calling thread, which builds the value. A block has an array (*column*) of the values at each path.
//!
//! From the top down, where each module imports only later ones:
//! - `decode` is the entry point.
//! - `deserializer` implements `serde::Deserializer`. `collection`, `access` and `numbers` implement the
//!   access traits that it passes to visitors.
//! - `node_deserializer` is the position in a block from which the next value is read.
//! - `open_block` is the state of one block, and `session` that of the document.
//! - `cursor` tracks the read position in each column.
//! - `convert` converts numbers, and `error` is the error type that serde sees.

mod access;
mod collection;
mod convert;
mod cursor;
mod decode;
mod deserializer;
mod error;
mod node_deserializer;
mod numbers;
mod open_block;
mod session;

pub use decode::decode;
pub(crate) use decode::find_block_root_paths;
