//! One table of a `SaveTree`, whose ids and chunks are decoded on demand.
//!
//! A *table* has one level's objects of one type, as a *row* for each object id. A *chunk* is a separately
//! encoded run of rows.

use std::cell::OnceCell;

use savestone_format::{Budget, Limits, Path, Step, Value};

use crate::error::{Error, Result};
use crate::world::id::Id;
use crate::world::packed_chunk::{PackedChunk, sum_costs_and_sizes};
use crate::world::stored::TablePath;

/// The position of a row in a tree.
#[derive(Clone, Copy)]
pub(super) struct RowAddress {
    pub table_index: usize,
    pub chunk_index: usize,
    pub row_index: usize,
}

pub(super) struct LazyTable {
    /// `None` for a global.
    pub level: Option<String>,
    /// `None` for a level's list of placed ids.
    pub name: Option<String>,
    /// The path of the map from id to row.
    pub path: Path,
    pub chunks: Vec<PackedChunk>,
    pub limits: Limits,
    ids_by_chunk: OnceCell<Vec<Vec<Id>>>,
}

impl LazyTable {
    pub fn new(TablePath { level, table }: TablePath, chunks: Vec<PackedChunk>, limits: Limits) -> Self {
        let names = match (level, table) {
            (Some(level), Some(table)) => vec!["levels", level, "tables", table, "objects"],
            (Some(level), None) => vec!["levels", level, "placed"],
            (None, table) => vec!["globals", table.unwrap_or_default(), "objects"],
        };
        Self {
            level: level.map(str::to_owned),
            name: table.map(str::to_owned),
            path: names.into_iter().map(|name| Step::Field(name.to_owned())).collect(),
            chunks,
            limits,
            ids_by_chunk: OnceCell::new(),
        }
    }

    /// Returns whether the rows are objects in a level, to which other values can refer.
    pub fn has_objects(&self) -> bool {
        self.level.is_some() && self.name.is_some()
    }

    pub fn get_row_path(&self, id: Id) -> Path {
        self.path.join(Step::Key(id.to_string()))
    }

    /// Returns a budget for the memory cost that the file's index declares for `chunks`. With the usual memory
    /// floor, each of many chunks could take that much.
    fn create_strict_budget<'a>(&self, chunks: impl IntoIterator<Item = &'a PackedChunk>) -> Budget {
        let (memory_cost, size) = sum_costs_and_sizes(chunks);
        self.limits.with_memory_floor(memory_cost).budget(size)
    }

    fn add_table_name(&self, error: Error) -> Error {
        match &self.name {
            Some(name) => error.in_table(self.level.as_deref(), name),
            None => error,
        }
    }

    pub fn get_ids_by_chunk(&self) -> Result<&[Vec<Id>]> {
        if let Some(ids) = self.ids_by_chunk.get() {
            return Ok(ids);
        }
        let budget = self.create_strict_budget(&self.chunks);
        let ids = self.chunks.iter().map(|chunk| chunk.decode_ids(&budget)).collect::<Result<_>>()?;
        Ok(self.ids_by_chunk.get_or_init(|| ids))
    }

    pub fn count_rows(&self) -> Result<usize> {
        Ok(self.get_ids_by_chunk()?.iter().map(Vec::len).sum())
    }

    /// Returns the index of the chunk that has `id`, and the index of its row in that chunk.
    pub fn find_row(&self, id: Id) -> Result<Option<(usize, usize)>> {
        for (chunk_index, ids) in self.get_ids_by_chunk()?.iter().enumerate() {
            if let Some(row_index) = ids.iter().position(|&other_id| other_id == id) {
                return Ok(Some((chunk_index, row_index)));
            }
        }
        Ok(None)
    }

    pub fn decode_rows(&self, chunk_index: usize) -> Result<Vec<Value>> {
        let chunk = &self.chunks[chunk_index];
        let ids = &self.get_ids_by_chunk()?[chunk_index];
        // The chunk is listed twice to double the budget, as a margin for decoding it as `Value`s.
        let result = chunk.decode_rows(ids, &self.create_strict_budget([chunk, chunk]));
        Ok(result.map_err(|error| self.add_table_name(error))?.0)
    }

    /// Decodes all rows, as a map from id to row.
    pub fn decode_objects(&self) -> Result<Value> {
        let mut objects = Vec::new();
        for (chunk_index, ids) in self.get_ids_by_chunk()?.iter().enumerate() {
            let keys = ids.iter().map(|id| Value::U64(id.to_bits()));
            objects.extend(keys.zip(self.decode_rows(chunk_index)?));
        }
        Ok(Value::Map(objects))
    }
}
