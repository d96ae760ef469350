//! Applies the registry's table renames, migrations and patches to packed tables. Unregistered tables are not
//! changed.
//!
//! Each load of a world calls `upgrade_world` before it decodes any level. A *patch* is the game's named
//! conversion of several tables together. A *table* holds one level's values of one type, and a *packed* one
//! is a list of encoded *chunks* of rows. A *migration* is the game's named conversion of old rows; a table
//! records those that it has had. *Dormant* tables hold the rows of authored objects that a patch removed,
//! and are upgraded too because those may return.

use std::collections::BTreeMap;

use savestone_format::{Budget, Leftovers, Limits};

use super::definition::{TableDefinition, find_table_index_by_name};
use super::packed_chunk::PackedChunk;
use super::packing::prefix_leftovers;
use super::registry::Registry;
use super::stored::{DORMANT_PREFIX, PackedTable, PackedWorld, StoredTable, split_off_dormant_tables};
use crate::error::{Error, Result};
use crate::platform::{Pool, map_in_pool};

/// The state that the upgrades of all levels of one file share.
pub(super) struct Upgrader<'a> {
    /// Limits the decoding of the file's own chunks.
    pub budget: Budget,
    pub limits: &'a Limits,
    /// Collects the stored fields that the migrations did not use.
    pub leftovers: Leftovers,
}

/// Gives each of `definitions` that `tables` has only under an old name its current name. If several have the
/// same old name, each gets the rows.
fn rename_tables(tables: &mut BTreeMap<String, PackedTable>, definitions: &[TableDefinition]) {
    let mut consumed_names = Vec::new();
    for definition in definitions {
        if tables.contains_key(&definition.name) {
            continue;
        }
        let is_stored = |name: &&String| {
            tables.contains_key(*name) && find_table_index_by_name(definitions, name).is_none()
        };
        if let Some(old_name) = definition.old_names.iter().find(is_stored) {
            tables.insert(definition.name.clone(), tables[old_name].clone());
            consumed_names.push(old_name);
        }
    }
    for name in consumed_names {
        tables.remove(name);
    }
}

impl Upgrader<'_> {
    /// Applies the table renames, the migrations and the patches of `registry` that `world` has not recorded.
    /// A patch runs after the renames and migrations that were registered before it.
    pub fn upgrade_world(&mut self, world: &mut PackedWorld, registry: &Registry) -> Result<()> {
        let is_unknown = |name: &&String| registry.patches.iter().all(|patch| patch.name != **name);
        if let Some(name) = world.patches.iter().find(is_unknown) {
            return Err(Error::UnknownMigration { name: name.clone() });
        }
        for patch in registry.patches.iter() {
            if !world.patches.contains(&patch.name) {
                self.upgrade_tables(world, &patch.tables, &patch.globals, true)?;
                self.leftovers.add(patch.apply(world, self.limits)?);
            }
        }
        self.upgrade_tables(world, &registry.tables, &registry.globals, false)
    }

    /// Renames and migrates all tables of `world`, including dormant ones. If `is_partial`, the definitions
    /// may lack later migrations, and a table that has had one of those is skipped.
    fn upgrade_tables(
        &mut self,
        world: &mut PackedWorld,
        tables: &[TableDefinition],
        globals: &[TableDefinition],
        is_partial: bool,
    ) -> Result<()> {
        let levels =
            world.levels.iter_mut().map(|(name, level)| (Some(name.as_str()), &mut level.tables, tables));
        for (level_name, stored_tables, definitions) in
            std::iter::once((None, &mut world.globals, globals)).chain(levels)
        {
            let mut dormant = split_off_dormant_tables(stored_tables);
            for group in [&mut *stored_tables, &mut dormant] {
                rename_tables(group, definitions);
                for definition in definitions {
                    let Some(table) = group.get_mut(&definition.name) else { continue };
                    match self.migrate_table(table, definition) {
                        Err(Error::UnknownMigration { .. }) if is_partial => {}
                        result => result.map_err(|error| error.in_table(level_name, &definition.name))?,
                    }
                }
            }
            stored_tables
                .extend(dormant.into_iter().map(|(name, table)| (format!("{DORMANT_PREFIX}{name}"), table)));
        }
        Ok(())
    }

    /// Runs the migrations of `definition` that `table` has not recorded.
    fn migrate_table(&mut self, table: &mut PackedTable, definition: &TableDefinition) -> Result<()> {
        let migrations = definition.migrations.list_names();
        if table.migrations == migrations {
            return Ok(());
        }
        let migrate_chunk = |chunk: &PackedChunk| {
            let mut leftovers = Leftovers::default();
            let migrated_rows = definition.migrations.run_pending(
                &table.migrations,
                &chunk.rows,
                &self.budget,
                self.limits,
                &mut leftovers,
            )?;
            // The memory cost of decoding the ids alone is not stored, so that of the whole old chunk is its
            // upper bound.
            let migrated_chunk = match migrated_rows {
                Some(rows) => PackedChunk::from_documents(chunk.ids.clone(), chunk.memory_cost, rows),
                None => chunk.clone(),
            };
            Ok((migrated_chunk, leftovers))
        };
        let results: Vec<Result<_>> =
            map_in_pool(Pool::Foreground, table.objects.iter().collect(), migrate_chunk);
        let mut objects = Vec::with_capacity(results.len());
        for result in results {
            let (chunk, leftovers) = result?;
            objects.push(chunk);
            self.leftovers.add(prefix_leftovers(leftovers, &definition.name));
        }
        *table = StoredTable { migrations, objects };
        Ok(())
    }
}
