//! The game's declarations for worlds: its tables, globals, renames, migrations and placement callback.
//!
//! A game builds one `Registry`, and passes it to `World::new` and to each load. A *table* holds one level's
//! values of one type, as a *row* for each object id. A *global* is a single value that belongs to no level.
//! A *migration* converts old rows. A *placed* object is one that the level's author defined under a *key* (a
//! stable name), unlike one spawned at run time.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::definition::TableDefinition;
use super::patch::{Patch, PatchDefinition};
use super::placements::Placements;
use super::stored::Rename;
use super::table::Object;
use crate::error::{Error, GameError, Result};
use crate::file::BuildId;
use crate::slots::compute_build_id;

type PlacementCallback = dyn Fn(&mut Placements) -> Result<(), GameError> + Send + Sync;

/// The types of a game, under the names that its saves use. Clones are cheap.
///
/// ```
/// #[derive(Clone, serde::Serialize, serde::Deserialize)]
/// struct Chest { gold: u32 }
///
/// let registry = savestone::Registry::default()
///     .global::<u64>("score")
///     .table::<Chest>("chests")
///     .renamed("boxes", "chests")
///     .migration("chests", "gold in a struct", |gold: u32| Chest { gold });
/// let world = savestone::World::new(&registry);
/// ```
///
/// # Panics
/// Its methods panic if a name or a type is registered twice, or if they refer to an unregistered table.
#[derive(Clone, Default)]
pub struct Registry {
    pub(super) tables: Arc<Vec<TableDefinition>>,
    pub(super) globals: Arc<Vec<TableDefinition>>,
    pub(super) placement_callback: Option<Arc<PlacementCallback>>,
    /// In the order in which they apply.
    pub(super) renames: Arc<Vec<Rename>>,
    pub(super) patches: Arc<Vec<PatchDefinition>>,
}

impl fmt::Debug for Registry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.iter_definitions().map(|definition| &definition.name)).finish()
    }
}

impl Registry {
    fn iter_definitions(&self) -> impl Iterator<Item = &TableDefinition> {
        self.tables.iter().chain(&*self.globals)
    }

    /// Returns the id of the running executable with these tables, types and migrations.
    pub(crate) fn compute_build_id(&self) -> BuildId {
        let mut descriptions = Vec::new();
        for TableDefinition { name, type_name, migrations, .. } in self.iter_definitions() {
            descriptions.push(format!("{name}\n{type_name}\n{}", migrations.list_names().join("\n")));
        }
        // The order of registration may vary between runs, as with mods.
        descriptions.sort_unstable();
        descriptions.push(self.renames.len().to_string());
        descriptions.extend(self.patches.iter().map(|patch| patch.name.clone()));
        compute_build_id(descriptions.iter().map(String::as_str))
    }

    /// Returns whether `other` is a clone of this registry's tables, so that a world of one is valid for the
    /// other.
    pub(crate) fn has_same_tables(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.tables, &other.tables) && Arc::ptr_eq(&self.globals, &other.globals)
    }

    /// Returns whether `stored_name` is the name of the table or global `table`, or one that was
    /// [renamed](Self::renamed) to it.
    pub fn has_table_name(&self, table: &str, stored_name: &str) -> bool {
        let is_reused =
            stored_name != table && self.iter_definitions().any(|definition| definition.name == stored_name);
        !is_reused
            && self
                .iter_definitions()
                .any(|definition| definition.name == table && definition.has_name(stored_name))
    }

    fn assert_unregistered(&self, definition: &TableDefinition) {
        let is_registered = self.iter_definitions().any(|other| {
            other.name == definition.name || (other.type_id.is_some() && other.type_id == definition.type_id)
        });
        assert!(!is_registered, "the name {:?} or its type is registered twice", definition.name);
    }

    fn with_table(mut self, definition: TableDefinition) -> Self {
        self.assert_unregistered(&definition);
        Arc::make_mut(&mut self.tables).push(definition);
        self
    }

    fn with_global(mut self, definition: TableDefinition) -> Self {
        self.assert_unregistered(&definition);
        Arc::make_mut(&mut self.globals).push(definition);
        self
    }

    fn get_definition_mut(&mut self, name: &str) -> &mut TableDefinition {
        let mut definitions =
            Arc::make_mut(&mut self.tables).iter_mut().chain(Arc::make_mut(&mut self.globals));
        definitions
            .find(|definition| definition.name == name)
            .unwrap_or_else(|| panic!("register {name:?} first"))
    }

    /// Gives every level a table of `T`, which saves store under `name`.
    #[must_use]
    pub fn table<T: Object>(self, name: &str) -> Self {
        self.with_table(TableDefinition::for_table::<T>(name))
    }

    /// Gives the world one `T`, which saves store under `name`. It is `T::default()` in a new game, and after
    /// loading a save that lacks it.
    #[must_use]
    pub fn global<T: Object + Default>(self, name: &str) -> Self {
        self.with_global(TableDefinition::for_global::<T>(name))
    }

    /// Gives every level a table whose rows an [engine](crate::engine) serializes and decodes itself.
    /// `type_name` names the type of the rows, and is part of the hash by which a save tells one build of the
    /// game from another.
    #[must_use]
    pub fn engine_table(self, name: &str, type_name: &'static str) -> Self {
        self.with_table(TableDefinition::for_engine(name, type_name))
    }

    /// Like [`Self::engine_table`], for a global, which has one row or none.
    #[must_use]
    pub fn engine_global(self, name: &str, type_name: &'static str) -> Self {
        self.with_global(TableDefinition::for_engine(name, type_name))
    }

    /// Loads the table or global that older saves have under `old` as `name`. If one `old` is renamed to
    /// several names, each of their types reads its own fields from the stored rows.
    #[must_use]
    pub fn renamed(mut self, old: &str, name: &str) -> Self {
        self.get_definition_mut(name).old_names.push(old.to_owned());
        self
    }

    /// Loads the level that older saves have under `old` as `new`. Its placed objects keep their state, and
    /// every stored reference to them is updated.
    ///
    /// Renames apply once, in the order given, and saves record them, so never remove one. If a save already
    /// has a level named `new`, both stay, and [`World::list_unclaimed`](crate::World::list_unclaimed) has
    /// `old`.
    #[must_use]
    pub fn renamed_level(mut self, old: &str, new: &str) -> Self {
        Arc::make_mut(&mut self.renames).push(Rename::Level { old: old.to_owned(), new: new.to_owned() });
        self
    }

    /// Loads the object that older saves have under the placed key `old` as the key `new`, by the rules of
    /// [`Self::renamed_level`]. `level` is the name of its level after the renames that precede this call.
    #[must_use]
    pub fn renamed_key(mut self, level: &str, old: &str, new: &str) -> Self {
        let rename = Rename::Key { level: level.to_owned(), old: old.to_owned(), new: new.to_owned() };
        Arc::make_mut(&mut self.renames).push(rename);
        self
    }

    /// Applies `change` once to each stored row of the table or global `table`. Migrations run in the order
    /// given, and saves record each `name`, so never rename or remove one.
    #[must_use]
    pub fn migration<Old: DeserializeOwned, New: Serialize>(
        mut self,
        table: &str,
        name: &str,
        change: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        let change_chunk = move |rows: Vec<Old>| rows.into_iter().map(&change).collect::<Vec<New>>();
        self.get_definition_mut(table).migrations.add_migration(name, change_chunk);
        self
    }

    /// Runs `change` once on each older save, to move data between tables and globals. [`Patch`] has an
    /// example.
    ///
    /// It sees the renames and migrations that were registered before it. Saves record each `name`, so never
    /// rename or remove one.
    #[must_use]
    pub fn with_patch(
        mut self,
        name: &str,
        change: impl Fn(&mut Patch) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        assert!(self.patches.iter().all(|patch| patch.name != name), "two patches are named {name:?}");
        let patch = PatchDefinition {
            name: name.to_owned(),
            tables: self.tables.clone(),
            globals: self.globals.clone(),
            change: Arc::new(change),
        };
        Arc::make_mut(&mut self.patches).push(patch);
        self
    }

    /// Sets the callback that lists the placed objects of a level. It is called whenever a level is opened or
    /// loaded. [`Placements`] has an example.
    ///
    /// If it places nothing, as for a player-built level whose file was deleted, the level stays as it was
    /// saved.
    #[must_use]
    pub fn levels(
        mut self,
        callback: impl Fn(&mut Placements) -> Result<(), GameError> + Send + Sync + 'static,
    ) -> Self {
        self.placement_callback = Some(Arc::new(callback));
        self
    }

    /// Calls the placement callback for `level_name`. Returns `None` if there is no callback, or if it does
    /// not define that level.
    pub(super) fn collect_placements<'a>(
        &self,
        level_name: &'a str,
        records_keys: bool,
    ) -> Result<Option<Placements<'a>>> {
        let Some(callback) = &self.placement_callback else { return Ok(None) };
        let mut placements = Placements::new(level_name, &self.tables, records_keys);
        let make_error = |error| Error::Level { level: level_name.to_owned(), error };
        callback(&mut placements).map_err(make_error)?;
        if let Some(key) = &placements.duplicate_key {
            return Err(make_error(format!("two objects are placed under the key {key:?}").into()));
        }
        Ok(if placements.defines_level() { Some(placements) } else { None })
    }

    /// Returns the keys that the game places in `level_name`, or `None` if it does not define that level.
    pub(super) fn list_placed_keys(&self, level_name: &str) -> Result<Option<Vec<Vec<u8>>>> {
        Ok(self.collect_placements(level_name, true)?.and_then(|placements| placements.keys))
    }
}
