//! The type-erased interface through which levels, files and checkpoints handle every table and chunk.
//!
//! A *table* holds one level's values of one type, as a *row* for each object id. It is split into *chunks*,
//! which clones of a world (such as *checkpoints*, kept for rewinding) share. To *pack* a chunk is to encode
//! it in the form that a save file contains. An *engine* is a game engine's plugin, such as `bevy_savestone`.
//!
//! There are two implementations, because they have different owners of the live data:
//!
//! - `table::Table<T>` *is* the game's storage. It holds `Vec<T>`s, for `&T` and `&mut T` access in constant time.
//! - `rows::EngineTable` is a copy of an engine's storage. It holds columns that were serialized directly from
//!   the engine's memory, so `T` need not be `Clone`, or even a Rust type.
//!
//! With columns alone, each `Table::get` would decode a chunk. With `Vec<T>` alone, each capture would clone
//! every component before serializing it. Both encode to the same [`PackedChunk`], so files have one form.

use std::any::Any;
use std::sync::Arc;

use savestone_format::Limits;

use super::id::Id;
use super::packed_chunk::PackedChunk;
use crate::error::Result;

/// An immutable run of consecutive rows of a table, with their ids.
pub(super) trait AnyChunk: Any + Send + Sync {
    /// Encodes the chunk, or returns the cached result of an earlier call.
    fn pack(&self, limits: &Limits) -> Result<PackedChunk>;
    /// Returns the encoded form, if it is cached.
    fn get_packed(&self) -> Option<&PackedChunk>;
    /// Returns a high estimate of the bytes that the chunk holds.
    fn estimate_memory(&self) -> u64;
}

/// A list of chunks of one type.
pub(super) trait AnyTable: Any + Send + Sync {
    /// Returns a table that shares the chunks of `self`.
    fn clone_boxed(&self) -> Box<dyn AnyTable>;
    fn list_chunks(&self) -> Vec<Arc<dyn AnyChunk>>;
    /// Appends `chunk`, which must come from the `unpack_chunk` function for this table's type.
    fn append_chunk(&mut self, chunk: Arc<dyn AnyChunk>);
    fn list_ids(&self) -> Vec<Id>;
    fn contains(&self, id: Id) -> bool;
    /// Removes the row of `id`, and returns whether there was one.
    fn remove_row(&mut self, id: Id) -> bool;
    /// Copies the rows of `ids` from `source`, which has the same type. Ids that it lacks are skipped.
    fn copy_rows_from(&mut self, source: &dyn AnyTable, ids: &[Id]);
}

impl Clone for Box<dyn AnyTable> {
    fn clone(&self) -> Self {
        (**self).clone_boxed()
    }
}
