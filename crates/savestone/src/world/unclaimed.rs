//! Reports and purges the saved state that this build of the game does not use.
//!
//! Such state passes through loads and saves unchanged until it is purged, so that a later mod or patch can
//! still use the state.
//!
//! A *table* holds one level's values of one type, and a *global* is a value that belongs to no level. Either
//! is *unknown* if the game's `Registry` lacks it. A *placed* object is one that the level's author defined
//! under a key. If a patch removes that key, the object's rows become *dormant*: hidden from the game, but
//! still saved. An *open* level has separate `unknown` and `dormant` tables. A *closed* (encoded) level has
//! all tables in one map, where `DORMANT_PREFIX` marks the dormant ones.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use super::id::Id;
use super::opaque_tables::OpaqueTables;
use super::packed_chunk::create_budget;
use super::state::World;
use super::stored::{DORMANT_PREFIX, PackedTable};
use crate::error::{Error, Result};

/// Saved state that nothing in the [`Registry`](crate::Registry) claims, from [`World::list_unclaimed`].
///
/// ```
/// # use savestone::{Registry, Unclaimed, World};
/// let mut modded = World::new(&Registry::default().table::<String>("pets"));
/// modded.enter("town")?.spawn("cat".to_owned());
///
/// let mut unmodded = World::from_bytes(&modded.to_bytes()?, &Registry::default())?;
/// assert_eq!(unmodded.list_unclaimed()?, [Unclaimed::Table { table: "pets".to_owned() }]);
/// assert!(unmodded.purge("pets"));
/// # Ok::<(), savestone::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unclaimed {
    /// A table or a global that is not registered. [`World::purge`] deletes it.
    Table {
        /// Its stored name.
        table: String,
    },
    /// A level that had placed objects, for which [`Registry::levels`](crate::Registry::levels) now places
    /// nothing or fails. It may have been renamed. [`World::purge_level`] deletes it.
    Level {
        /// Its stored name.
        level: String,
    },
    /// Dormant rows of placed objects, whose key or type is no longer placed. [`World::purge`] deletes them.
    Objects {
        /// The level in which they were placed.
        level: String,
        /// The table that they were in.
        table: String,
        /// Their ids. Compare one with [`Id::placed`] to test for a key.
        ids: Vec<Id>,
    },
}

impl fmt::Display for Unclaimed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Table { table } => write!(formatter, "the table {table:?}, which is not registered"),
            Self::Level { level } => {
                write!(formatter, "the level {level:?}, in which the game places nothing")
            }
            Self::Objects { level, table, ids } => write!(
                formatter,
                "{} of the {table:?} of the level {level:?} under keys that the game no longer places",
                ids.len()
            ),
        }
    }
}

/// Removes `table` from `tables`, and returns whether it had any rows.
fn remove_table(tables: &mut BTreeMap<String, PackedTable>, table: &str) -> bool {
    tables.remove(table).is_some_and(|removed| !removed.objects.is_empty())
}

impl World {
    /// Returns the tables and globals that are stored but not registered, such as those of a disabled mod.
    pub fn unknown_tables(&self) -> BTreeSet<&str> {
        let open = self.iter_open_levels_and_globals().flat_map(|level| level.unknown.tables.keys());
        let closed = self.closed_levels.values().flat_map(|level| level.tables.keys()).filter(|&name| {
            !name.starts_with(DORMANT_PREFIX)
                && self.registry.tables.iter().all(|definition| definition.name != *name)
        });
        open.chain(closed).map(String::as_str).collect()
    }

    /// Lists the saved state that this build does not use. It decodes every level, one at a time, and calls
    /// [`Registry::levels`](crate::Registry::levels) for each, so call it after a patch and not in every
    /// frame.
    ///
    /// # Errors
    /// If the objects of a level do not fit the registry.
    pub fn list_unclaimed(&self) -> Result<Vec<Unclaimed>> {
        let tables = self.unknown_tables().into_iter();
        let mut unclaimed: Vec<_> =
            tables.map(|table| Unclaimed::Table { table: table.to_owned() }).collect();
        if self.is_standalone || self.registry.placement_callback.is_none() {
            return Ok(unclaimed);
        }
        for name in self.levels() {
            let has_placed_objects = match self.open_levels.get(name) {
                Some(level) => !level.placed.is_empty(),
                None => !self.closed_levels[name].placed.is_empty(),
            };
            if !has_placed_objects {
                continue;
            }
            if let Ok(None) | Err(Error::Level { .. }) = self.registry.list_placed_keys(name) {
                unclaimed.push(Unclaimed::Level { level: name.to_owned() });
                continue;
            }
            let dormant = match self.open_levels.get(name) {
                Some(level) => level.dormant.clone(),
                None => self.decode_level(name)?.dormant,
            };
            let budget = create_budget(&self.limits, dormant.iter_chunks());
            for (table_name, table) in dormant.tables.iter().filter(|(_, table)| !table.objects.is_empty()) {
                let ids: Result<Vec<_>> =
                    table.objects.iter().map(|chunk| chunk.decode_ids(&budget)).collect();
                unclaimed.push(Unclaimed::Objects {
                    level: name.to_owned(),
                    table: table_name.clone(),
                    ids: ids?.concat(),
                });
            }
        }
        Ok(unclaimed)
    }

    /// Deletes the unclaimed rows of `table` from every level: all of them if it is one of the
    /// [unknown tables](Self::unknown_tables), and otherwise its dormant rows. Returns whether there were
    /// any.
    ///
    /// The objects of a removed key become dormant when their level is next opened.
    pub fn purge(&mut self, table: &str) -> bool {
        let mut has_purged = self.unknown_tables().contains(table);
        for level in self.open_levels.values_mut().chain([&mut self.globals]) {
            for tables in [&mut level.unknown, &mut level.dormant] {
                if tables.tables.contains_key(table) {
                    let mut remaining = tables.tables.clone();
                    has_purged |= remove_table(&mut remaining, table);
                    *tables = Arc::new(OpaqueTables::new(remaining));
                }
            }
        }
        let is_registered = self.registry.tables.iter().any(|definition| definition.name == table);
        let dormant_name = format!("{DORMANT_PREFIX}{table}");
        for level in Arc::make_mut(&mut self.closed_levels).values_mut() {
            has_purged |= remove_table(&mut level.tables, &dormant_name);
            if !is_registered {
                remove_table(&mut level.tables, table);
            }
        }
        has_purged
    }

    /// Deletes all saved state of the closed level `level`, as if it had never been opened. Returns `false`
    /// if there is no such level, or if it is open.
    pub fn purge_level(&mut self, level: &str) -> bool {
        Arc::make_mut(&mut self.closed_levels).remove(level).is_some()
    }
}
