//! Tables and chunks whose row type only an engine knows. `any_table` explains why they differ from
//! `Table<T>`.
//!
//! The *engine* is a plugin such as `bevy_savestone`. A *table* holds one level's values of one type, as a
//! *row* for each object id, and a *chunk* is a run of consecutive rows. *Columns* are rows that have been
//! serialized into one buffer for each field. To *pack* a chunk is to compress them into the bytes that a
//! file stores.
//!
//! A chunk starts either as uncompressed columns, when an engine captures it, or as encoded bytes, when it is
//! loaded. The columns are compressed once, by the first save that contains the chunk.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::HashSet;
use savestone_format::{Budget, Leftovers, Limits, UncompressedDocument};
use serde::Serialize;

use super::any_table::{AnyChunk, AnyTable};
use super::id::Id;
use super::id_list::Ids;
use super::packed_chunk::PackedChunk;
use crate::error::{Error, Result};
use crate::sync::lock;

/// Exactly one of `uncompressed` and `packed` is set, except while `get_or_pack` runs.
struct EngineChunk {
    ids: Ids,
    uncompressed: Mutex<Option<UncompressedDocument>>,
    packed: OnceLock<PackedChunk>,
    /// The bytes that it held when it was created.
    memory_estimate: u64,
}

impl EngineChunk {
    fn from_packed(ids: Ids, packed: PackedChunk) -> Self {
        let memory_estimate = (packed.get_size() + size_of_val(&*ids)) as u64;
        Self { ids, uncompressed: Mutex::new(None), packed: packed.into(), memory_estimate }
    }

    fn get_or_pack(&self) -> &PackedChunk {
        self.packed.get_or_init(|| {
            let (ids, ids_memory_cost) = self.ids.get_or_encode();
            let rows = lock(&self.uncompressed).take().expect("a chunk that is not packed has columns");
            PackedChunk::from_documents(ids, ids_memory_cost, rows.encode())
        })
    }
}

impl AnyChunk for EngineChunk {
    fn pack(&self, _: &Limits) -> Result<PackedChunk> {
        Ok(self.get_or_pack().clone())
    }

    fn get_packed(&self) -> Option<&PackedChunk> {
        self.packed.get()
    }

    fn estimate_memory(&self) -> u64 {
        self.memory_estimate
    }
}

/// Decodes only the ids of a chunk of an engine table. The engine decodes its rows with `World::read_rows`.
pub(super) fn unpack_chunk(packed: &PackedChunk, budget: &Budget) -> Result<(Arc<dyn AnyChunk>, Leftovers)> {
    let ids = packed.id_cache.get_or_decode(&packed.ids, budget)?;
    Ok((Arc::new(EngineChunk::from_packed(ids, packed.clone())), Leftovers::default()))
}

/// One immutable chunk of an engine table. Clones share it, and the first save that contains it compresses
/// it.
///
/// ```
/// use savestone::engine::{Ids, Rows};
/// use savestone::{Id, Limits, Registry, World};
///
/// let mut world = World::new(&Registry::default().engine_table("health", "u32"));
/// let ids = Ids::from(vec![Id::spawn(), Id::spawn()]);
/// let rows = Rows::copy(ids, [100u32, 70].iter(), &Limits::default())?;
/// world.enter("crypt")?.get_rows_mut("health").push(rows);
///
/// let chunks = world.get_current_level().get_rows("health");
/// assert_eq!(world.read_rows::<u32>(Some("crypt"), "health", chunks, 0)?, [100, 70]);
/// # Ok::<(), savestone::Error>(())
/// ```
#[derive(Clone)]
pub struct Rows(Arc<EngineChunk>);

impl fmt::Debug for Rows {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Rows").field(&self.ids().len()).finish()
    }
}

/// Serializes the items of an iterator as a sequence.
struct SerializeAsSequence<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for SerializeAsSequence<I> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

impl Rows {
    /// Serializes `rows`, one for each of `ids`, into uncompressed columns.
    ///
    /// # Errors
    /// [`Error::InvalidRowCount`] if `ids` is empty or its length differs from that of `rows`.
    /// [`Error::Value`] if a `Serialize` fails or a row exceeds `limits`.
    pub fn copy<I>(ids: Ids, rows: I, limits: &Limits) -> Result<Self>
    where
        I: ExactSizeIterator<Item: Serialize> + Clone,
    {
        if ids.is_empty() || ids.len() != rows.len() {
            return Err(Error::InvalidRowCount { id_count: ids.len(), row_count: rows.len() });
        }
        let columns = UncompressedDocument::new(&SerializeAsSequence(rows), ids.len(), limits)?;
        let memory_estimate = (columns.get_memory_usage() + size_of_val(&*ids)) as u64;
        let uncompressed = Mutex::new(Some(columns));
        Ok(Self(Arc::new(EngineChunk { ids, uncompressed, packed: OnceLock::new(), memory_estimate })))
    }

    /// Returns the id of each row.
    pub fn ids(&self) -> &Ids {
        &self.0.ids
    }

    /// Returns the encoded form, and compresses the chunk first if no save has done so.
    pub(super) fn get_or_pack(&self) -> &PackedChunk {
        self.0.get_or_pack()
    }

    /// Returns a chunk with the encoded form `packed`, whose decoded ids are `ids`.
    pub(super) fn from_packed(ids: Ids, packed: PackedChunk) -> Self {
        Self(Arc::new(EngineChunk::from_packed(ids, packed)))
    }

    /// Returns the rows whose id passes `filter`, and then the others. A side without rows is `None`.
    fn split(&self, filter: &dyn Fn(Id) -> bool) -> Result<[Option<Self>; 2]> {
        let selected_count = self.ids().iter().filter(|&&id| filter(id)).count();
        if selected_count == 0 {
            return Ok([None, Some(self.clone())]);
        }
        if selected_count == self.ids().len() {
            return Ok([Some(self.clone()), None]);
        }
        let parts = self.get_or_pack().split(self.ids(), filter)?;
        Ok(parts.map(|part| {
            let part = part?;
            Some(Self::from_packed(part.ids.into(), part.chunk))
        }))
    }
}

#[derive(Default)]
pub(super) struct EngineTable {
    chunks: Vec<Rows>,
    /// The ids of all rows in `chunks`, collected on first use.
    id_set: OnceLock<HashSet<Id>>,
}

impl EngineTable {
    pub fn get_chunks(&self) -> &[Rows] {
        &self.chunks
    }

    pub fn get_chunks_mut(&mut self) -> &mut Vec<Rows> {
        self.id_set.take();
        &mut self.chunks
    }

    /// Returns the rows whose id passes `filter`, and then the others.
    pub fn split(&self, filter: &dyn Fn(Id) -> bool) -> Result<[Vec<Rows>; 2]> {
        let mut selected_chunks = Vec::new();
        let mut remaining_chunks = Vec::new();
        for chunk in &self.chunks {
            let [selected, remaining] = chunk.split(filter)?;
            selected_chunks.extend(selected);
            remaining_chunks.extend(remaining);
        }
        Ok([selected_chunks, remaining_chunks])
    }
}

/// `remove_row` and `copy_rows_from` do nothing if a chunk that they must split is malformed. The error is
/// reported when the engine decodes that chunk.
impl AnyTable for EngineTable {
    fn clone_boxed(&self) -> Box<dyn AnyTable> {
        Box::new(Self { chunks: self.chunks.clone(), id_set: OnceLock::new() })
    }

    fn list_chunks(&self) -> Vec<Arc<dyn AnyChunk>> {
        self.chunks.iter().map(|rows| rows.0.clone() as _).collect()
    }

    fn append_chunk(&mut self, chunk: Arc<dyn AnyChunk>) {
        if let Ok(chunk) = (chunk as Arc<dyn Any + Send + Sync>).downcast() {
            self.get_chunks_mut().push(Rows(chunk));
        }
    }

    fn list_ids(&self) -> Vec<Id> {
        self.chunks.iter().flat_map(|rows| rows.ids().iter().copied()).collect()
    }

    fn contains(&self, id: Id) -> bool {
        self.id_set.get_or_init(|| self.list_ids().into_iter().collect()).contains(&id)
    }

    fn remove_row(&mut self, id: Id) -> bool {
        let Ok([removed, remaining]) = self.split(&|other| other == id) else { return false };
        *self.get_chunks_mut() = remaining;
        !removed.is_empty()
    }

    fn copy_rows_from(&mut self, source: &dyn AnyTable, ids: &[Id]) {
        let Some(source) = (source as &dyn Any).downcast_ref::<Self>() else { return };
        if ids.is_empty() {
            return;
        }
        let ids: HashSet<Id> = ids.iter().copied().collect();
        if let Ok([selected, _]) = source.split(&|id| ids.contains(&id)) {
            self.get_chunks_mut().extend(selected);
        }
    }
}
