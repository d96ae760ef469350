//! A table of objects of one Rust type, stored in copy-on-write chunks.
//!
//! Each level has one table for each type that the game registered. A *row* is one object's value, and a
//! *chunk* is a run of up to `CHUNK_ROWS` rows. To *pack* a chunk is to encode it in the form that a save
//! file contains.
//!
//! Cloning a table copies one `Arc` for each chunk. A chunk is copied when it is first changed while shared.
//! Each chunk caches its encoded form until it is changed, so a save encodes only the changed chunks.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use savestone_format::{Budget, Leftovers, Limits, encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::any_table::{AnyChunk, AnyTable};
use super::id::Id;
use super::packed_chunk::PackedChunk;
use crate::error::Result;

/// The number of rows in a full chunk: enough to compress well, and few enough to copy within a frame.
pub const CHUNK_ROWS: usize = 8192;

/// The maximum number of rows of a chunk that are encoded to estimate its heap memory.
const MAX_SAMPLE_ROWS: usize = 32;

/// The type of a table's rows, or of a global (a value that belongs to no level).
///
/// It must not use interior mutability. Snapshots share objects, and only `&mut` access marks a chunk as
/// changed, so a change through a `Mutex` or an atomic may not be saved.
pub trait Object: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}
impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Object for T {}

/// Consecutive rows of a table. `ids` and `rows` have the same length, which is never 0.
struct Chunk<T> {
    /// In a separate `Arc`, because rows are changed far more often than they are added or removed.
    ids: Arc<Vec<Id>>,
    rows: Vec<T>,
    /// Caches the result of `pack`.
    packed: OnceLock<PackedChunk>,
    /// Caches the result of `estimate_memory`.
    memory_estimate: OnceLock<u64>,
}

impl<T: Clone> Clone for Chunk<T> {
    fn clone(&self) -> Self {
        Self::new(self.ids.clone(), self.rows.clone())
    }
}

impl<T> Chunk<T> {
    fn new(ids: Arc<Vec<Id>>, rows: Vec<T>) -> Self {
        Self { ids, rows, packed: OnceLock::new(), memory_estimate: OnceLock::new() }
    }
}

/// Copies `chunk` if it is shared, and clears its caches.
fn make_chunk_mut<T: Clone>(chunk: &mut Arc<Chunk<T>>) -> &mut Chunk<T> {
    let chunk = Arc::make_mut(chunk);
    chunk.packed.take();
    chunk.memory_estimate.take();
    chunk
}

/// Objects of one type, with their ids. A save and a load preserve their order.
///
/// ```
/// let mut health = savestone::Table::<u32>::default();
/// let id = health.spawn(100);
/// *health.get_mut(id).unwrap() -= 30;
/// assert_eq!(health.remove(id), Some(70));
/// assert!(health.is_empty());
/// ```
pub struct Table<T> {
    chunks: Vec<Arc<Chunk<T>>>,
    /// The chunk index and the row index of each id. It is built on first use, and is not cloned.
    position_by_id: OnceLock<HashMap<Id, (u32, u32)>>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { chunks: Vec::new(), position_by_id: OnceLock::new() }
    }
}

impl<T> Clone for Table<T> {
    fn clone(&self) -> Self {
        Self { chunks: self.chunks.clone(), position_by_id: OnceLock::new() }
    }
}

impl<T: Object + fmt::Debug> fmt::Debug for Table<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_map().entries(self.iter()).finish()
    }
}

impl<T: Object> Table<T> {
    fn build_position_map(&self) -> HashMap<Id, (u32, u32)> {
        let mut position_by_id = HashMap::default();
        position_by_id.reserve(self.len());
        for (chunk_index, chunk) in (0..).zip(&self.chunks) {
            for (row_index, &id) in (0..).zip(&*chunk.ids) {
                position_by_id.insert(id, (chunk_index, row_index));
            }
        }
        position_by_id
    }

    /// Returns the chunk index and the row index of `id`.
    fn find_position(&self, id: Id) -> Option<(usize, usize)> {
        let &(chunk_index, row_index) =
            self.position_by_id.get_or_init(|| self.build_position_map()).get(&id)?;
        Some((chunk_index as usize, row_index as usize))
    }

    /// Returns the number of objects.
    pub fn len(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.rows.len()).sum()
    }

    /// Returns whether the table has no objects.
    pub fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    /// Adds `object` under a new id, and returns that id.
    pub fn spawn(&mut self, object: T) -> Id {
        let id = Id::spawn();
        self.push_row(id, object);
        id
    }

    /// Appends a row. The table must not contain `id`.
    fn push_row(&mut self, id: Id, object: T) {
        if self.chunks.last().is_none_or(|last| last.rows.len() >= CHUNK_ROWS) {
            self.chunks.push(Arc::new(Chunk::new(Arc::default(), Vec::new())));
        }
        let chunk_index = self.chunks.len() - 1;
        let chunk = make_chunk_mut(&mut self.chunks[chunk_index]);
        if let Some(position_by_id) = self.position_by_id.get_mut() {
            position_by_id.insert(id, (chunk_index as u32, chunk.rows.len() as u32));
        }
        Arc::make_mut(&mut chunk.ids).push(id);
        chunk.rows.push(object);
    }

    /// Sets the row of `id`, and returns the previous one. An id may have a row in several tables of its
    /// level.
    pub fn insert(&mut self, id: Id, object: T) -> Option<T> {
        if let Some(row) = self.get_mut(id) {
            return Some(std::mem::replace(row, object));
        }
        self.push_row(id, object);
        None
    }

    /// Returns the object `id`, if it is in this table.
    pub fn get(&self, id: Id) -> Option<&T> {
        let (chunk_index, row_index) = self.find_position(id)?;
        Some(&self.chunks[chunk_index].rows[row_index])
    }

    /// Returns the object `id` mutably. The next save encodes its chunk again.
    pub fn get_mut(&mut self, id: Id) -> Option<&mut T> {
        let (chunk_index, row_index) = self.find_position(id)?;
        Some(&mut make_chunk_mut(&mut self.chunks[chunk_index]).rows[row_index])
    }

    /// Removes and returns the object `id`, and moves the last object to its position. An object that the
    /// level's author defined stays removed when the level is opened again.
    pub fn remove(&mut self, id: Id) -> Option<T> {
        let (chunk_index, row_index) = self.find_position(id)?;
        let last_chunk = make_chunk_mut(self.chunks.last_mut()?);
        let last_id = Arc::make_mut(&mut last_chunk.ids).pop()?;
        let last_object = last_chunk.rows.pop()?;
        if last_chunk.rows.is_empty() {
            self.chunks.pop();
        }
        let position_by_id = self.position_by_id.get_mut()?;
        position_by_id.remove(&id);
        if last_id == id {
            return Some(last_object);
        }
        position_by_id.insert(last_id, (chunk_index as u32, row_index as u32));
        let chunk = make_chunk_mut(&mut self.chunks[chunk_index]);
        Arc::make_mut(&mut chunk.ids)[row_index] = last_id;
        Some(std::mem::replace(&mut chunk.rows[row_index], last_object))
    }

    /// Removes the objects for which `filter` returns `false`.
    pub fn retain(&mut self, mut filter: impl FnMut(Id, &T) -> bool) {
        let rejected_ids: Vec<Id> =
            self.iter().filter(|&(id, object)| !filter(id, object)).map(|(id, _)| id).collect();
        for id in rejected_ids {
            self.remove(id);
        }
    }

    /// Iterates over the objects with their ids.
    pub fn iter(&self) -> impl Iterator<Item = (Id, &T)> {
        self.chunks.iter().flat_map(|chunk| chunk.ids.iter().copied().zip(&chunk.rows))
    }

    /// Iterates mutably over the objects with their ids. The next save encodes every visited chunk again.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Id, &mut T)> {
        let chunks = self.chunks.iter_mut().map(make_chunk_mut);
        chunks.flat_map(|chunk| chunk.ids.iter().copied().zip(&mut chunk.rows))
    }

    /// Iterates over the objects.
    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.chunks.iter().flat_map(|chunk| &chunk.rows)
    }

    /// Iterates mutably over the objects. The next save encodes every visited chunk again.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.chunks.iter_mut().flat_map(|chunk| &mut make_chunk_mut(chunk).rows)
    }
}

/// Builds a table from a game's own storage. If an id repeats, its last object is kept.
impl<T: Object> FromIterator<(Id, T)> for Table<T> {
    fn from_iter<I: IntoIterator<Item = (Id, T)>>(objects: I) -> Self {
        let mut table = Self::default();
        for (id, object) in objects {
            table.insert(id, object);
        }
        table
    }
}

/// Estimates the heap bytes that an average row owns, by encoding a sample of `rows`. The encoder's
/// `memory_cost` is the memory that it expects decoding to need.
fn estimate_heap_bytes_per_row<T: Object>(rows: &[T]) -> u64 {
    if !std::mem::needs_drop::<T>() {
        return 0;
    }
    let sample: Vec<&T> = rows.iter().step_by(rows.len() / MAX_SAMPLE_ROWS + 1).collect();
    let measure_cost = |copy_count| {
        encode(&sample.repeat(copy_count), &Limits::default()).map_or(0, |encoded| encoded.memory_cost)
    };
    // The difference cancels the fixed cost of the type description in an encoded value.
    measure_cost(2).saturating_sub(measure_cost(1)) / sample.len().max(1) as u64
}

impl<T: Object> AnyChunk for Chunk<T> {
    fn pack(&self, limits: &Limits) -> Result<PackedChunk> {
        if let Some(packed) = self.packed.get() {
            return Ok(packed.clone());
        }
        let packed = PackedChunk::new(&self.ids, &self.rows, limits)?;
        // If another thread has set it meanwhile, that value encodes the same rows.
        _ = self.packed.set(packed.clone());
        Ok(packed)
    }

    fn get_packed(&self) -> Option<&PackedChunk> {
        self.packed.get()
    }

    fn estimate_memory(&self) -> u64 {
        *self.memory_estimate.get_or_init(|| {
            let inline_bytes = self.rows.capacity() as u64 * (size_of::<T>() + size_of::<Id>()) as u64;
            inline_bytes + self.rows.len() as u64 * estimate_heap_bytes_per_row(&self.rows)
        })
    }
}

/// Decodes a chunk of a `Table<T>`, and returns the stored fields that `T` did not use.
pub(super) fn unpack_chunk<T: Object>(
    packed: &PackedChunk,
    budget: &Budget,
) -> Result<(Arc<dyn AnyChunk>, Leftovers)> {
    let ids = packed.decode_ids(budget)?;
    let (rows, leftovers) = packed.decode_rows::<T>(&ids, budget)?;
    Ok((Arc::new(Chunk::new(Arc::new(ids), rows)), leftovers))
}

impl<T: Object> AnyTable for Table<T> {
    fn clone_boxed(&self) -> Box<dyn AnyTable> {
        Box::new(self.clone())
    }

    fn list_chunks(&self) -> Vec<Arc<dyn AnyChunk>> {
        self.chunks.iter().map(|chunk| chunk.clone() as _).collect()
    }

    fn append_chunk(&mut self, chunk: Arc<dyn AnyChunk>) {
        self.position_by_id.take();
        if let Ok(chunk) = (chunk as Arc<dyn Any + Send + Sync>).downcast() {
            self.chunks.push(chunk);
        }
    }

    fn list_ids(&self) -> Vec<Id> {
        self.iter().map(|(id, _)| id).collect()
    }

    fn contains(&self, id: Id) -> bool {
        self.find_position(id).is_some()
    }

    fn remove_row(&mut self, id: Id) -> bool {
        self.remove(id).is_some()
    }

    fn copy_rows_from(&mut self, source: &dyn AnyTable, ids: &[Id]) {
        let Some(source) = (source as &dyn Any).downcast_ref::<Self>() else { return };
        for &id in ids {
            if let Some(object) = source.get(id) {
                self.insert(id, object.clone());
            }
        }
    }
}
