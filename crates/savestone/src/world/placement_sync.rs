//! Updates a saved level to match the objects that the current build of the game places in it.
//!
//! A *placed* object is one that the level's author defined, unlike one spawned at run time. The game's
//! placement callback lists them, and `World` calls `sync_placements` whenever it opens or loads a level. An
//! object is an id with a *row* in one or more *tables*, one table for each type. The `dormant` tables and
//! the `unknown` ones (of unregistered types) hold their rows as encoded *chunks*, and the game does not see
//! them.
//!
//! `Level::placed` records the tables in which each object has been placed, so no row is placed twice, and an
//! object that was destroyed or moved to another level does not reappear. A row that the game no longer
//! places is not deleted: it moves to `Level::dormant`, and returns with its saved state if it is placed
//! again.
//!
//! Throughout this file, `authored` is a level with exactly the rows that the game places now.

use std::sync::Arc;

use foldhash::HashSet;
use savestone_format::{Leftovers, Limits};

use super::definition::find_table_index_by_name;
use super::id::Id;
use super::level::Level;
use super::opaque_tables::OpaqueTables;
use super::packed_chunk::create_budget;
use super::packing::prefix_leftovers;
use super::registry::Registry;
use super::stored::StoredTable;
use crate::error::Result;

impl Level {
    /// Makes this level, named `name`, match what the game places in it now. New objects are added, those
    /// that are no longer placed become dormant, and dormant ones that are placed again return.
    /// Returns the stored fields that the returning objects did not use.
    pub(super) fn sync_placements(
        &mut self,
        name: &str,
        registry: &Registry,
        limits: &Limits,
    ) -> Result<Leftovers> {
        let Some(placements) = registry.collect_placements(name, false)? else {
            return Ok(Leftovers::default());
        };
        self.make_obsolete_rows_dormant(name, &placements.objects, limits)?;
        let leftovers = self.restore_dormant_rows(name, &placements.objects, limits)?;
        self.add_placed_rows(&placements.objects);
        Ok(leftovers)
    }

    /// Moves the placed rows that `authored` lacks to `self.dormant`. An object that was destroyed or moved
    /// to another level has no row here, and stays in `self.placed` so that it is never placed twice.
    fn make_obsolete_rows_dormant(&mut self, name: &str, authored: &Self, limits: &Limits) -> Result<()> {
        let definitions = self.definitions.clone();
        let mut obsolete_ids = vec![Vec::new(); definitions.len()];
        for (id, table_names) in self.placed.iter() {
            for (index, definition) in definitions.iter().enumerate() {
                let was_placed = table_names.iter().any(|table_name| definition.has_name(table_name));
                if was_placed && !authored.tables[index].contains(id) && self.tables[index].contains(id) {
                    obsolete_ids[index].push(id);
                }
            }
        }
        // If no placed row of an object is left, the rows that were added to it at run time become dormant
        // too.
        let mut obsolete_objects = HashSet::default();
        for (definition, ids) in definitions.iter().zip(&obsolete_ids) {
            for &id in ids {
                let Some(table_names) = self.placed.get_mut(id) else { continue };
                table_names.retain(|table_name| !definition.has_name(table_name));
                if table_names.is_empty() && !authored.contains(id) {
                    obsolete_objects.insert(id);
                }
            }
        }
        for ((definition, table), mut ids) in definitions.iter().zip(&mut self.tables).zip(obsolete_ids) {
            ids.extend(obsolete_objects.iter().filter(|&&id| table.contains(id)));
            ids.sort_unstable();
            ids.dedup();
            if ids.is_empty() {
                continue;
            }
            let mut rows = (definition.create_empty)();
            rows.copy_rows_from(&**table, &ids);
            let objects: Result<_> = rows.list_chunks().iter().map(|chunk| chunk.pack(limits)).collect();
            let objects = objects.map_err(|error| error.in_table(Some(name), &definition.name))?;
            let dormant_table = StoredTable { migrations: definition.migrations.list_names(), objects };
            Arc::make_mut(&mut self.dormant).append_tables([(definition.name.clone(), dormant_table)].into());
            for id in ids {
                table.remove_row(id);
            }
        }
        if obsolete_objects.iter().any(|&id| self.unknown.contains(id)) {
            let unknown_rows =
                Arc::make_mut(&mut self.unknown).take_objects(&|id| obsolete_objects.contains(&id));
            Arc::make_mut(&mut self.dormant).append_tables(unknown_rows);
        }
        Ok(())
    }

    /// Moves the dormant rows that `authored` places again back to their tables.
    fn restore_dormant_rows(&mut self, name: &str, authored: &Self, limits: &Limits) -> Result<Leftovers> {
        let mut leftovers = Leftovers::default();
        if !self.dormant.get_ids().iter().any(|&id| authored.contains(id)) {
            return Ok(leftovers);
        }
        let definitions = self.definitions.clone();
        let find_table_index = |table_name: &str| find_table_index_by_name(&definitions, table_name);
        let mut dormant = OpaqueTables::clone(&self.dormant);
        let restored_tables = dormant.take_rows(&|table_name, id| {
            let is_fully_dormant = self.placed.get(id).is_some_and(Vec::is_empty) && !self.contains(id);
            if is_fully_dormant {
                return authored.contains(id);
            }
            match find_table_index(table_name) {
                Some(index) => authored.tables[index].contains(id) && !self.tables[index].contains(id),
                None => false,
            }
        });
        self.dormant = Arc::new(dormant);
        for (table_name, table) in restored_tables {
            let Some(index) = find_table_index(&table_name) else {
                Arc::make_mut(&mut self.unknown).append_tables([(table_name, table)].into());
                continue;
            };
            let budget = create_budget(limits, &table.objects);
            let mut rows = (definitions[index].create_empty)();
            for chunk in &table.objects {
                let unpacked = (definitions[index].unpack_chunk)(chunk, &budget);
                let (chunk, unused) = unpacked.map_err(|error| error.in_table(Some(name), &table_name))?;
                rows.append_chunk(chunk);
                leftovers.add(prefix_leftovers(unused, &table_name));
            }
            self.tables[index].copy_rows_from(&*rows, &rows.list_ids());
        }
        Ok(leftovers)
    }

    /// Adds the rows of `authored` that were never placed here before, except those of objects that have
    /// since been destroyed or moved to another level. An engine calls this instead of using a placement
    /// callback.
    pub(crate) fn add_placed_rows(&mut self, authored: &Self) {
        for (index, definition) in self.definitions.clone().iter().enumerate() {
            let mut new_ids = authored.tables[index].list_ids();
            new_ids.retain(|&id| match self.placed.get(id) {
                Some(table_names) if !table_names.is_empty() => {
                    !table_names.iter().any(|name| definition.has_name(name)) && self.contains(id)
                }
                _ => true,
            });
            // A row that already exists, because the game inserted it at run time, keeps its value.
            let missing_ids: Vec<Id> =
                new_ids.iter().copied().filter(|&id| !self.tables[index].contains(id)).collect();
            self.tables[index].copy_rows_from(&*authored.tables[index], &missing_ids);
            for id in new_ids {
                let mut table_names = self.placed.get(id).cloned().unwrap_or_default();
                table_names.push(definition.name.clone());
                self.placed.insert(id, table_names);
            }
        }
    }
}
