//! Patches: a game's conversions of old saves that move data between tables and globals.
//!
//! A *table* holds one level's values of one type, as a *row* for each object id, in encoded *chunks*. A
//! *global* is a table of one row that belongs to no level. A patch runs during a load, before any level is
//! decoded, so it reaches closed levels too. *Dormant* rows are those of objects that the game no longer
//! places; they are patched with the others, and stay dormant.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use foldhash::HashSet;
use savestone_format::{Leftovers, Limits};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::definition::{TableDefinition, find_table_index_by_name};
use super::id::Id;
use super::opaque_tables::OpaqueTables;
use super::packed_chunk::{PackedChunk, create_budget};
use super::packing::{offset_row_index, prefix_leftovers};
use super::stored::{DORMANT_PREFIX, PackedTable, PackedWorld, StoredTable};
use super::table::CHUNK_ROWS;
use crate::error::{Error, Result};

type PatchFn = dyn Fn(&mut Patch) -> Result<()> + Send + Sync;

#[derive(Clone)]
pub(super) struct PatchDefinition {
    pub name: String,
    /// The registry's tables and globals as they were when the patch was registered.
    pub tables: Arc<Vec<TableDefinition>>,
    pub globals: Arc<Vec<TableDefinition>>,
    pub change: Arc<PatchFn>,
}

impl PatchDefinition {
    /// Runs the patch on `world`, and returns the stored fields that it did not read.
    pub fn apply(&self, world: &mut PackedWorld, limits: &Limits) -> Result<Leftovers> {
        let mut patch = Patch {
            world,
            definition: self,
            limits,
            dormant_ids: HashSet::default(),
            leftovers: Leftovers::default(),
        };
        match (self.change)(&mut patch) {
            Ok(()) => Ok(patch.leftovers),
            Err(Error::Value(error)) => Err(Error::Migration { name: self.name.clone(), error }),
            Err(error) => Err(error),
        }
    }
}

/// The stored tables of an older save, for [`Registry::with_patch`](crate::Registry::with_patch) to change.
///
/// ```
/// use savestone::{Patch, Registry, World};
///
/// // The first version kept the gold in each chest's row. The second has one total.
/// let old_registry = Registry::default().table::<(String, u32)>("chests");
/// let mut world = World::new(&old_registry);
/// world.enter("crypt")?.spawn(("oak".to_owned(), 40u32));
/// world.enter("town")?.spawn(("iron".to_owned(), 2u32));
///
/// fn total_gold(patch: &mut Patch) -> savestone::Result<()> {
///     let mut total = 0u32;
///     for level in patch.list_levels() {
///         let rows = patch.take_rows::<(String, u32)>(&level, "chests")?;
///         total += rows.iter().map(|(_, (_, gold))| gold).sum::<u32>();
///         patch.put_rows(&level, "chests", rows.into_iter().map(|(id, (material, _))| (id, material)))?;
///     }
///     patch.put_global("gold", total)
/// }
/// let registry = Registry::default().table::<String>("chests").global::<u32>("gold").with_patch("total gold", total_gold);
///
/// let world = World::from_bytes(&world.to_bytes()?, &registry)?;
/// assert_eq!(*world.global::<u32>(), 42);
/// # Ok::<(), savestone::Error>(())
/// ```
pub struct Patch<'a> {
    world: &'a mut PackedWorld,
    definition: &'a PatchDefinition,
    limits: &'a Limits,
    /// The objects of which a dormant row has been taken.
    dormant_ids: HashSet<Id>,
    leftovers: Leftovers,
}

impl fmt::Debug for Patch<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Patch").field("name", &self.definition.name).finish_non_exhaustive()
    }
}

impl Patch<'_> {
    /// Returns the names of the save's levels.
    pub fn list_levels(&self) -> Vec<String> {
        self.world.levels.keys().cloned().collect()
    }

    /// Removes the table `table` from `level`, and returns its rows, which are none if it does not exist.
    ///
    /// # Errors
    /// If a row does not fit `T`.
    pub fn take_rows<T: DeserializeOwned>(&mut self, level: &str, table: &str) -> Result<Vec<(Id, T)>> {
        let mut rows = self.take_table(Some(level), table)?;
        let dormant_rows = self.take_table(Some(level), &format!("{DORMANT_PREFIX}{table}"))?;
        self.dormant_ids.extend(dormant_rows.iter().map(|(id, _)| id));
        rows.extend(dormant_rows);
        Ok(rows)
    }

    /// Adds `rows` to the table `table` of `level`. Each replaces any row with its id. For a new object, use
    /// [`Id::spawn`].
    ///
    /// # Errors
    /// [`Error::Level`] if the save has no such level. [`Error::Value`] if a row cannot be serialized.
    pub fn put_rows<T: Serialize>(
        &mut self,
        level: &str,
        table: &str,
        rows: impl IntoIterator<Item = (Id, T)>,
    ) -> Result<()> {
        let (dormant_rows, rows): (Vec<_>, Vec<_>) =
            rows.into_iter().partition(|(id, _)| self.dormant_ids.contains(id));
        let migrations = list_migrations(&self.definition.tables, table);
        let limits = self.limits;
        let Some(tables) = self.get_tables_mut(Some(level)) else {
            return Err(Error::Level {
                level: level.to_owned(),
                error: "a patch wrote to it, but the save lacks it".into(),
            });
        };
        let result = write_rows(tables, table, &migrations, rows, limits).and_then(|()| {
            write_rows(tables, &format!("{DORMANT_PREFIX}{table}"), &migrations, dormant_rows, limits)
        });
        result.map_err(|error| error.in_table(Some(level), table))
    }

    /// Removes the global `global`, and returns its value, if the save has one.
    ///
    /// # Errors
    /// If the value does not fit `T`.
    pub fn take_global<T: DeserializeOwned>(&mut self, global: &str) -> Result<Option<T>> {
        Ok(self.take_table(None, global)?.pop().map(|(_, value)| value))
    }

    /// Sets the global `global`.
    ///
    /// # Errors
    /// If `value` cannot be serialized.
    pub fn put_global<T: Serialize>(&mut self, global: &str, value: T) -> Result<()> {
        let migrations = list_migrations(&self.definition.globals, global);
        self.world.globals.remove(global);
        write_rows(&mut self.world.globals, global, &migrations, vec![(Id::from_bits(0), value)], self.limits)
            .map_err(|error| error.in_table(None, global))
    }

    /// Returns the tables of `level`, or the globals if it is `None`.
    fn get_tables_mut(&mut self, level: Option<&str>) -> Option<&mut BTreeMap<String, PackedTable>> {
        match level {
            Some(name) => Some(&mut self.world.levels.get_mut(name)?.tables),
            None => Some(&mut self.world.globals),
        }
    }

    fn take_table<T: DeserializeOwned>(&mut self, level: Option<&str>, table: &str) -> Result<Vec<(Id, T)>> {
        let mut rows = Vec::new();
        let Some(stored) = self.get_tables_mut(level).and_then(|tables| tables.remove(table)) else {
            return Ok(rows);
        };
        let budget = create_budget(self.limits, &stored.objects);
        for chunk in &stored.objects {
            let ids = chunk.decode_ids(&budget)?;
            let (values, leftovers) = chunk
                .decode_rows::<T>(&ids, &budget)
                .map_err(|error| offset_row_index(error, rows.len()).in_table(level, table))?;
            self.leftovers.add(prefix_leftovers(leftovers, table));
            rows.extend(ids.into_iter().zip(values));
        }
        Ok(rows)
    }
}

fn list_migrations(definitions: &[TableDefinition], table: &str) -> Vec<String> {
    find_table_index_by_name(definitions, table)
        .map_or_else(Vec::new, |index| definitions[index].migrations.list_names())
}

/// Adds `rows` to `tables[name]`, in place of any with the same ids. A new table counts as having had
/// `migrations`.
fn write_rows<T: Serialize>(
    tables: &mut BTreeMap<String, PackedTable>,
    name: &str,
    migrations: &[String],
    rows: Vec<(Id, T)>,
    limits: &Limits,
) -> Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let (ids, values): (Vec<Id>, Vec<T>) = rows.into_iter().unzip();
    let chunks = ids.chunks(CHUNK_ROWS).zip(values.chunks(CHUNK_ROWS));
    let objects = chunks.map(|(ids, values)| PackedChunk::new(ids, values, limits)).collect::<Result<_>>()?;
    let replaced_ids: HashSet<Id> = ids.into_iter().collect();
    let mut merged = OpaqueTables::new(tables.remove_entry(name).into_iter().collect());
    merged.take_objects(&|id| replaced_ids.contains(&id));
    merged
        .append_tables([(name.to_owned(), StoredTable { migrations: migrations.to_vec(), objects })].into());
    tables.extend(merged.tables);
    Ok(())
}
