//! Access to engine tables: those whose rows an engine serializes and decodes itself, a chunk at a time.
//!
//! Levels, migrations, checkpoints and files treat them like any other table.
//!
//! The caller is an engine's plugin, such as `bevy_savestone`. A *table* holds one level's values of one
//! type, as a row for each object id, and each `Rows` is one *chunk* of consecutive rows. A *global* is a
//! single value of the whole world. An *unknown* table is in the save but not in the game's `Registry`, and
//! stays encoded. A *placed* object is one that the level's author defined, unlike one spawned at run time.

use std::any::Any;
use std::sync::Arc;

use foldhash::HashSet;
use serde::de::DeserializeOwned;

use super::definition::find_table_index_by_name;
use super::id::Id;
use super::level::Level;
use super::opaque_tables::OpaqueTables;
use super::packed_chunk::create_budget;
use super::packing::{offset_row_index, prefix_leftovers};
use super::registry::Registry;
use super::rows::{EngineTable, Rows};
use super::state::World;
use crate::error::{Damage, Result};

impl Level {
    fn get_table_index(&self, table: &str) -> usize {
        let index = find_table_index_by_name(&self.definitions, table);
        index.unwrap_or_else(|| panic!("the table {table:?} is not in the registry"))
    }

    /// Returns the chunks of the engine table `table`.
    ///
    /// # Panics
    /// If `table` is not an engine table of the registry.
    pub fn get_rows(&self, table: &str) -> &[Rows] {
        let table = &*self.tables[self.get_table_index(table)] as &dyn Any;
        table.downcast_ref::<EngineTable>().expect("the table is an engine table").get_chunks()
    }

    /// Returns the chunks of the engine table `table`, to add or remove some.
    ///
    /// # Panics
    /// If `table` is not an engine table of the registry.
    pub fn get_rows_mut(&mut self, table: &str) -> &mut Vec<Rows> {
        let index = self.get_table_index(table);
        let table = &mut *self.tables[index] as &mut dyn Any;
        table.downcast_mut::<EngineTable>().expect("the table is an engine table").get_chunks_mut()
    }

    /// Returns the name and the chunks of each engine table, in the order of registration.
    pub(crate) fn iter_engine_tables(&self) -> impl Iterator<Item = (&str, &[Rows])> {
        self.iter_tables().filter_map(|(definition, table)| {
            let table = (table as &dyn Any).downcast_ref::<EngineTable>()?;
            Some((definition.name.as_str(), table.get_chunks()))
        })
    }

    pub(super) fn iter_engine_tables_mut(&mut self) -> impl Iterator<Item = &mut EngineTable> {
        self.tables.iter_mut().filter_map(|table| (&mut **table as &mut dyn Any).downcast_mut())
    }

    /// Returns an empty level with the same tables.
    pub(crate) fn create_empty(&self) -> Self {
        Self::new(&self.definitions)
    }

    /// Empties the engine tables. Unknown tables keep their rows.
    pub(crate) fn clear_rows(&mut self) {
        for table in self.iter_engine_tables_mut() {
            table.get_chunks_mut().clear();
        }
    }

    /// Moves the rows whose id passes `filter` out of the engine tables and the unknown tables, into a new
    /// level.
    ///
    /// # Errors
    /// If a chunk is malformed. `self` is then unchanged.
    pub(crate) fn split_off(&mut self, filter: impl Fn(Id) -> bool) -> Result<Self> {
        let splits: Result<Vec<_>> =
            self.iter_engine_tables_mut().map(|table| table.split(&filter)).collect();
        let mut taken = self.create_empty();
        let tables = taken.iter_engine_tables_mut().zip(self.iter_engine_tables_mut());
        for ((destination, source), [selected, remaining]) in tables.zip(splits?) {
            *destination.get_chunks_mut() = selected;
            *source.get_chunks_mut() = remaining;
        }
        taken.unknown = Arc::new(OpaqueTables::new(Arc::make_mut(&mut self.unknown).take_objects(&filter)));
        Ok(taken)
    }

    /// Adds the rows of the engine tables and the unknown tables of `other`, which has the same registry.
    pub(crate) fn append(&mut self, mut other: Self) {
        for (destination, source) in self.iter_engine_tables_mut().zip(other.iter_engine_tables_mut()) {
            destination.get_chunks_mut().append(source.get_chunks_mut());
        }
        if other.has_unknown_rows() {
            Arc::make_mut(&mut self.unknown).append_tables(other.unknown.tables.clone());
        }
    }

    /// Deletes the rows that the tables which are not in the registry have for the ids that pass `filter`.
    pub(crate) fn delete_unknown_rows(&mut self, filter: impl Fn(Id) -> bool) {
        if self.has_unknown_rows() {
            Arc::make_mut(&mut self.unknown).take_objects(&filter);
        }
    }

    /// Returns whether the level has rows of a table that is not in the registry.
    pub fn has_unknown_rows(&self) -> bool {
        self.unknown.iter_chunks().next().is_some()
    }

    /// Returns whether the object `id` was ever placed in this level.
    pub fn was_placed(&self, id: Id) -> bool {
        id.is_placed() && self.placed.get(id).is_some()
    }

    /// Returns the placed objects that have a row in any engine table.
    pub(crate) fn collect_placed_ids(&self) -> HashSet<Id> {
        let chunks = self.iter_engine_tables().flat_map(|(_, chunks)| chunks);
        // The tables of one group of entities share one list of ids, which is scanned only once.
        let mut scanned_lists = HashSet::default();
        let distinct_chunks = chunks.filter(|chunk| scanned_lists.insert(chunk.ids().as_ptr()));
        distinct_chunks.flat_map(|chunk| chunk.ids().iter().copied().filter(|id| id.is_placed())).collect()
    }
}

impl World {
    /// Returns the limits within which its rows are serialized and decoded.
    pub fn get_limits(&self) -> savestone_format::Limits {
        self.limits
    }

    /// Returns the types that it was created or loaded with.
    pub fn get_registry(&self) -> &Registry {
        &self.registry
    }

    /// Returns whether an open level has a row for `id`.
    pub fn is_in_open_level(&self, id: Id) -> bool {
        self.open_levels.values().any(|level| level.contains(id))
    }

    /// Returns whether the object `id` was ever placed in one of the open levels.
    pub fn was_placed_in_open_level(&self, id: Id) -> bool {
        self.open_levels.values().any(|level| level.was_placed(id))
    }

    /// Returns the globals, as tables of at most one row.
    pub fn get_globals(&self) -> &Level {
        &self.globals
    }

    /// Returns the globals, to change their rows.
    pub fn get_globals_mut(&mut self) -> &mut Level {
        &mut self.globals
    }

    /// Decodes `chunks[index]`, which belongs to `table` in the level `level` or, if that is `None`, to a
    /// global. Stored fields that `T` does not use are added to [`Self::leftovers`].
    ///
    /// # Errors
    /// If the rows do not fit `T`, or are malformed.
    pub fn read_rows<T: DeserializeOwned>(
        &self,
        level: Option<&str>,
        table: &str,
        chunks: &[Rows],
        index: usize,
    ) -> Result<Vec<T>> {
        if level.is_none() && (chunks.len() > 1 || chunks[0].ids().len() > 1) {
            return Err(Damage::MultipleGlobalValues { global: table.to_owned() }.into());
        }
        let packed = chunks[index].get_or_pack();
        let budget = create_budget(&self.limits, [packed]);
        let (rows, leftovers) = packed.decode_rows(chunks[index].ids(), &budget).map_err(|error| {
            let earlier_row_count = chunks[..index].iter().map(|chunk| chunk.ids().len()).sum();
            offset_row_index(error, earlier_row_count).in_table(level, table)
        })?;
        self.record_leftovers(prefix_leftovers(leftovers, table));
        Ok(rows)
    }
}
