//! Encodes a value as a *document*. The calling thread serializes it into *blocks*, and worker threads
//! compress each block separately. A block has a *node* for each path, such as `walls[].health`, whose values
//! are in arrays called *columns*.
//!
//! From the top down, where each module imports only later ones:
//! - `uncompressed` and `encode` are the entry points.
//! - `serializer` implements `serde::Serializer`. `map`, `tuple`, `fields` and `collection` implement its
//!   compound types.
//! - `node_serializer` is the position in a block at which the next value is written.
//! - `writer` is the state of one document, and switches between blocks.
//! - `block_builder`, `node_builder` and `buffer_pool` build one block.

mod block_builder;
mod buffer_pool;
mod collection;
mod element_size;
mod encode;
mod fields;
mod map;
mod node_builder;
mod node_serializer;
mod serializer;
mod tuple;
mod uncompressed;
mod writer;

pub use encode::{Encoded, encode, encode_on_this_thread};
pub use uncompressed::UncompressedDocument;
