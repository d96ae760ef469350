//! A chunk of a table in encoded form, which is the same in a closed level and in a file.
//!
//! A *table* holds one level's values of one type, as a *row* for each object id, and a *chunk* is a run of
//! consecutive rows. A level is *closed* while the game does not use it. A *document* is one value encoded by
//! `savestone_format`. A `Budget` is the memory that decoding may still use, which stops decompression bombs.
//! `Leftovers` lists the stored fields that the row type did not use.

use std::sync::Arc;

use bytes::Bytes;
use savestone_format::{Budget, Encoded, Leftovers, Limits, Value, decode, encode, encode_on_this_thread};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::id::Id;
use super::id_list::IdCache;
use crate::error::{Damage, Result};
use crate::file::raise_memory_floor;

/// Two separate documents, so that the ids can be decoded without the type of the rows. Clones share the
/// bytes.
#[derive(Clone)]
pub(super) struct PackedChunk {
    /// An encoded sequence of ids.
    pub ids: Bytes,
    /// An encoded sequence with one row for each id.
    pub rows: Bytes,
    /// The memory that decoding both documents charges against a [`Budget`].
    pub memory_cost: u64,
    /// Shared with the chunks of the same file whose `ids` are equal.
    pub id_cache: Arc<IdCache>,
}

/// One side of a [`PackedChunk::split`], with its decoded ids.
pub(super) struct ChunkPart {
    pub ids: Vec<Id>,
    pub chunk: PackedChunk,
}

impl PackedChunk {
    /// Encodes `ids` and `rows`, which have the same length.
    pub fn new<T: Serialize>(ids: &[Id], rows: &[T], limits: &Limits) -> Result<Self> {
        // The chunks of a table are already encoded in parallel. A global (a value that belongs to no level)
        // is one row of any size, so the blocks into which the format splits its document are compressed in
        // parallel instead.
        let rows = if rows.len() == 1 { encode(rows, limits) } else { encode_on_this_thread(rows, limits) }?;
        let ids = encode_on_this_thread(ids, limits)?;
        Ok(Self::from_documents(ids.pieces.concat().into(), ids.memory_cost, rows))
    }

    pub fn from_documents(ids: Bytes, ids_memory_cost: u64, rows: Encoded) -> Self {
        let memory_cost = ids_memory_cost.saturating_add(rows.memory_cost);
        Self { ids, rows: rows.pieces.concat().into(), memory_cost, id_cache: Arc::default() }
    }

    pub fn decode_ids(&self, budget: &Budget) -> Result<Vec<Id>> {
        Ok(decode(&self.ids, budget)?.0)
    }

    /// Decodes the rows. It fails unless there is at least one, and exactly one for each of `ids`.
    pub fn decode_rows<T: DeserializeOwned>(
        &self,
        ids: &[Id],
        budget: &Budget,
    ) -> Result<(Vec<T>, Leftovers)> {
        let (rows, leftovers) = decode::<Vec<T>>(&self.rows, budget)?;
        if rows.len() != ids.len() || rows.is_empty() {
            return Err(Damage::RowCountMismatch { id_count: ids.len(), row_count: rows.len() }.into());
        }
        Ok((rows, leftovers))
    }

    /// Returns the rows whose id passes `filter`, and then the others. A side without rows is `None`.
    /// `ids` are this chunk's decoded ids. The rows are copied as [`Value`]s, so their type is not needed.
    pub fn split(&self, ids: &[Id], filter: &dyn Fn(Id) -> bool) -> Result<[Option<ChunkPart>; 2]> {
        let limits = Limits::default();
        // The chunk is listed twice to double the budget, as a margin for decoding it as `Value`s.
        let (rows, _) = self.decode_rows::<Value>(ids, &create_budget(&limits, [self, self]))?;
        let mut selected: (Vec<Id>, Vec<Value>) = Default::default();
        let mut remaining: (Vec<Id>, Vec<Value>) = Default::default();
        for (&id, row) in ids.iter().zip(rows) {
            let (side_ids, side_rows) = if filter(id) { &mut selected } else { &mut remaining };
            side_ids.push(id);
            side_rows.push(row);
        }
        let pack_side = |(ids, rows): (Vec<Id>, Vec<Value>)| -> Result<Option<ChunkPart>> {
            if ids.is_empty() {
                return Ok(None);
            }
            let chunk = Self::new(&ids, &rows, &limits)?;
            Ok(Some(ChunkPart { ids, chunk }))
        };
        Ok([pack_side(selected)?, pack_side(remaining)?])
    }

    /// Returns the number of encoded bytes.
    pub fn get_size(&self) -> usize {
        self.ids.len() + self.rows.len()
    }
}

/// Returns the total memory cost and the total encoded size of `chunks`.
pub(super) fn sum_costs_and_sizes<'a>(chunks: impl IntoIterator<Item = &'a PackedChunk>) -> (u64, usize) {
    let mut memory_cost = 0u64;
    let mut size = 0;
    for chunk in chunks {
        memory_cost = memory_cost.saturating_add(chunk.memory_cost);
        size += chunk.get_size();
    }
    (memory_cost, size)
}

/// Returns a budget that suffices to decode each of `chunks` once.
///
/// The `memory_cost` of each chunk is trusted, so a load must have checked that value, or this process must
/// have encoded the chunk. The depth limit is at least the default one, because [`PackedChunk::split`]
/// encodes within the default limits.
pub(super) fn create_budget<'a>(
    limits: &Limits,
    chunks: impl IntoIterator<Item = &'a PackedChunk>,
) -> Budget {
    let (memory_cost, size) = sum_costs_and_sizes(chunks);
    raise_memory_floor(limits, memory_cost).with_depth(limits.depth.max(Limits::DEFAULT.depth)).budget(size)
}
