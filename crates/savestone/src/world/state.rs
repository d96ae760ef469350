//! The `World` type, and the operations that open, close and enter its levels.
//!
//! A level is *open* while its objects are decoded for the game's use. A *closed* level is only encoded
//! (*packed*) bytes. Objects are rows in *tables*, one for each type, which are split into *chunks*. A
//! *global* is a value that belongs to no level, and a *playthrough* is all saves that descend from one new
//! game.
//!
//! Invariants: a level is in at most one of `open_levels` and `closed_levels`; the current level is open; and
//! every closed level has already been renamed and migrated for `registry`.
//!
//! A *placed* object is one that the level's author defined, unlike one spawned at run time; the game's
//! *placement callback* lists them. One that a patch removes becomes *dormant*: hidden, but still saved. A
//! *standalone level* is a world of one level, as from an editor.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, Mutex};

use savestone_format::{Budget, Leftovers, Limits};

use super::id::Id;
use super::level::Level;
use super::packed_chunk::{PackedChunk, create_budget};
use super::packing::{LevelToUnpack, pack_world, prepare_open_level, unpack_levels};
use super::registry::Registry;
use super::stored::{DORMANT_PREFIX, PackedLevel, Rename, StoredLevel, StoredWorld};
use super::table::Object;
use crate::error::{Error, Result};
use crate::file::PlaythroughId;
use crate::platform::{Pool, block_on};
use crate::slots::Branch;
use crate::sync::{Progress, lock};

/// The result of [`World::locate`], which has an example.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ObjectLocation<'a> {
    /// The object is in the level of this name, which may be closed.
    In(&'a str),
    /// The id is a placed one, and no level that has been opened has placed it.
    Unvisited,
    /// The object was destroyed, is dormant, or was never saved.
    Gone,
}

/// The state of one playthrough: its globals, and every level that has been opened.
///
/// A clone copies one pointer for each chunk, and shares each chunk until either side changes it.
///
/// ```
/// use savestone::{Registry, Saves, World, store::MemoryStore};
///
/// let registry = Registry::default().global::<u32>("gold").table::<String>("monsters");
/// let mut world = World::new(&registry);
/// *world.global_mut::<u32>() += 120;
/// let ghoul = world.enter("crypt")?.spawn("ghoul".to_owned());
/// world.enter("town")?;
///
/// let saves = Saves::in_store(MemoryStore::default());
/// saves.start_save("quick", world.snapshot()).wait()?;
/// let mut loaded = saves.load_world("quick", &registry)?;
/// assert_eq!(*loaded.global::<u32>(), 120);
/// assert!(loaded.enter("crypt")?.contains(ghoul));
/// # Ok::<(), savestone::Error>(())
/// ```
#[derive(Clone)]
pub struct World {
    pub(super) registry: Registry,
    pub(super) limits: Limits,
    pub(super) globals: Level,
    pub(super) open_levels: BTreeMap<String, Level>,
    pub(super) closed_levels: Arc<BTreeMap<String, PackedLevel>>,
    pub(super) current_level_name: Option<String>,
    /// Whether it is a standalone level, for which the placement callback is never called.
    pub(super) is_standalone: bool,
    /// The renames that this world's level names and ids already reflect.
    pub(super) renames: Arc<Vec<Rename>>,
    /// Placed objects of renamed levels that still have their old id. See [`StoredWorld::unrenamed_ids`].
    pub(super) unrenamed_ids: Arc<Vec<Id>>,
    /// The stored fields that the load, and the levels opened since, did not use. Clones share them.
    pub(super) leftovers: Arc<Mutex<Leftovers>>,
    /// The playthrough and the earlier saves that this world's next save descends from.
    pub(super) branch: Branch,
}

impl fmt::Debug for World {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("World")
            .field("current", &self.current_level_name)
            .field("open", &self.open_levels)
            .field("closed", &self.closed_levels.keys())
            .finish()
    }
}

fn chunks_contain_id(chunks: &[PackedChunk], id: Id, budget: &Budget) -> Result<bool> {
    for chunk in chunks {
        if chunk.decode_ids(budget)?.contains(&id) {
            return Ok(true);
        }
    }
    Ok(false)
}

impl World {
    /// Starts a playthrough, with default globals and no level.
    pub fn new(registry: &Registry) -> Self {
        Self {
            registry: registry.clone(),
            limits: Limits::default(),
            globals: Level::new(&registry.globals),
            open_levels: BTreeMap::new(),
            closed_levels: Arc::default(),
            current_level_name: None,
            is_standalone: false,
            renames: registry.renames.clone(),
            unrenamed_ids: Arc::default(),
            leftovers: Arc::default(),
            branch: Branch::start_playthrough(),
        }
    }

    /// Makes this world a new playthrough, as if it came from [`Self::new`]. Call it when a new game starts
    /// from a clone or from a loaded world. Earlier clones stay in the old playthrough.
    pub fn start_playthrough(&mut self) {
        self.branch = Branch::start_playthrough();
    }

    /// Returns the playthrough that its saves belong to. A standalone level has none.
    pub fn get_playthrough(&self) -> Option<PlaythroughId> {
        if self.is_standalone { None } else { self.branch.get_playthrough() }
    }

    /// Returns the stored fields that its load, and the levels opened since, did not use.
    pub fn leftovers(&self) -> Leftovers {
        lock(&self.leftovers).clone()
    }

    pub(super) fn record_leftovers(&self, leftovers: Leftovers) {
        self.branch.record_unused_fields(&leftovers);
        lock(&self.leftovers).add(leftovers);
    }

    /// Sets the limits within which levels are closed and opened. A loaded world has those of its `Saves`.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Returns the global of type `T`.
    ///
    /// # Panics
    /// If `T` is not a global in the registry.
    #[track_caller]
    pub fn global<T: Object>(&self) -> &T {
        self.globals.table().values().next().expect("a global has a value")
    }

    /// Returns the global of type `T` mutably.
    ///
    /// # Panics
    /// If `T` is not a global in the registry.
    #[track_caller]
    pub fn global_mut<T: Object>(&mut self) -> &mut T {
        self.globals.table_mut().values_mut().next().expect("a global has a value")
    }

    /// Returns the name of the current level, which is the one that was entered last.
    pub fn current(&self) -> Option<&str> {
        self.current_level_name.as_deref()
    }

    /// Returns the current level.
    ///
    /// # Panics
    /// If no level was entered.
    #[track_caller]
    pub fn get_current_level(&self) -> &Level {
        self.current().and_then(|name| self.level(name)).expect("enter a level first")
    }

    /// Returns the current level mutably.
    ///
    /// # Panics
    /// If no level was entered.
    #[track_caller]
    pub fn get_current_level_mut(&mut self) -> &mut Level {
        let name = self.current_level_name.as_ref();
        name.and_then(|name| self.open_levels.get_mut(name)).expect("enter a level first")
    }

    /// Returns the level `name`, if it is open.
    pub fn level(&self, name: &str) -> Option<&Level> {
        self.open_levels.get(name)
    }

    /// Returns the names of all open and closed levels.
    pub fn levels(&self) -> BTreeSet<&str> {
        self.open_levels.keys().chain(self.closed_levels.keys()).map(String::as_str).collect()
    }

    /// Iterates over the open levels, and then the globals.
    pub(super) fn iter_open_levels_and_globals(&self) -> impl Iterator<Item = &Level> {
        self.open_levels.values().chain([&self.globals])
    }

    /// Opens the level `name`, makes it the current level, and closes all others.
    ///
    /// # Errors
    /// As for [`Self::open`] and [`Self::close`]. The world is then unchanged.
    pub fn enter(&mut self, name: &str) -> Result<&mut Level> {
        let mut updated = self.clone();
        updated.open(name)?;
        updated.current_level_name = Some(name.to_owned());
        for other_name in self.open_levels.keys().filter(|other_name| *other_name != name) {
            updated.close(other_name)?;
        }
        *self = updated;
        Ok(self.get_current_level_mut())
    }

    /// Returns the level `name`, after decoding it if it is closed or creating it if it is new. Other levels
    /// stay open, and the current level does not change.
    ///
    /// ```
    /// # let mut world = savestone::World::new(&savestone::Registry::default().table::<u32>("chests"));
    /// world.enter("town")?;
    /// let chest = world.open("crypt")?.spawn(50u32);
    /// world.close("crypt")?;
    /// assert!(world.level("crypt").is_none());
    /// assert!(world.open("crypt")?.contains(chest));
    /// # Ok::<(), savestone::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Value`] if its objects do not fit the registry. [`Error::Level`] if the [`Registry::levels`]
    /// callback fails.
    pub fn open(&mut self, name: &str) -> Result<&mut Level> {
        if !self.open_levels.contains_key(name) {
            let level = self.decode_level(name)?;
            Arc::make_mut(&mut self.closed_levels).remove(name);
            self.open_levels.insert(name.to_owned(), level);
        }
        Ok(self.open_levels.get_mut(name).expect("the level is open"))
    }

    /// Returns the level `name`, which is closed or new, as it would be if it were opened.
    pub(super) fn decode_level(&self, name: &str) -> Result<Level> {
        let definitions = &self.registry.tables;
        let mut level = match self.closed_levels.get(name) {
            Some(packed) => {
                let inputs = [LevelToUnpack { name: Some(name), packed, definitions }];
                let budget = create_budget(&self.limits, packed.iter_chunks());
                let (mut levels, leftovers) =
                    block_on(unpack_levels(&inputs, &budget, &Progress::default()))?;
                self.record_leftovers(leftovers);
                levels.remove(0)
            }
            None => Level::new(definitions),
        };
        self.sync_placements(name, &mut level)?;
        Ok(level)
    }

    /// Makes `level`, named `name`, match the placement callback, unless this is a standalone level.
    pub(super) fn sync_placements(&self, name: &str, level: &mut Level) -> Result<()> {
        if !self.is_standalone {
            self.record_leftovers(level.sync_placements(name, &self.registry, &self.limits)?);
        }
        Ok(())
    }

    /// Encodes the level `name`, and frees its objects. It does nothing if that level is not open.
    ///
    /// # Errors
    /// [`Error::CannotCloseCurrentLevel`], or [`Error::Value`] if an object's `Serialize` fails.
    pub fn close(&mut self, name: &str) -> Result<()> {
        let Some(level) = self.open_levels.get(name) else { return Ok(()) };
        if self.current() == Some(name) {
            return Err(Error::CannotCloseCurrentLevel { level: name.to_owned() });
        }
        let single_level_world = StoredWorld {
            current: None,
            is_standalone: false,
            globals: BTreeMap::new(),
            levels: [(name.to_owned(), StoredLevel { is_open: false, ..prepare_open_level(level) })].into(),
            renames: Vec::new(),
            unrenamed_ids: Vec::new(),
            patches: Vec::new(),
        };
        let packed = pack_world(single_level_world, &self.limits, Pool::Foreground)?;
        Arc::make_mut(&mut self.closed_levels).extend(packed.levels);
        self.open_levels.remove(name);
        Ok(())
    }

    /// Opens the level `to`, and moves the object `id` there from another open level. Its id does not change.
    /// Returns `false` if the object is in no open level.
    ///
    /// # Errors
    /// As for [`Self::open`].
    pub fn carry(&mut self, id: Id, to: &str) -> Result<bool> {
        self.open(to)?;
        let mut target = None;
        let mut source = None;
        for (name, level) in &mut self.open_levels {
            if name == to {
                target = Some(level);
            } else if level.contains(id) {
                source = Some(level);
            }
        }
        let Some(target) = target else { return Ok(false) };
        if let Some(source) = source {
            source.move_object(id, target);
        }
        Ok(target.contains(id))
    }

    /// Finds the level that contains `id`. If no open level does, it decodes the ids of the closed levels.
    ///
    /// ```
    /// # use savestone::{ObjectLocation, Registry, World};
    /// # let mut world = World::new(&Registry::default().table::<String>("items"));
    /// let sword = world.enter("crypt")?.spawn("sword".to_owned());
    /// assert_eq!(world.locate(sword)?, ObjectLocation::In("crypt"));
    /// world.carry(sword, "town")?;
    /// assert_eq!(world.locate(sword)?, ObjectLocation::In("town"));
    /// # Ok::<(), savestone::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Damaged`] if a closed level is malformed.
    pub fn locate(&self, id: Id) -> Result<ObjectLocation<'_>> {
        if let Some((name, _)) = self.open_levels.iter().find(|(_, level)| level.contains(id)) {
            return Ok(ObjectLocation::In(name));
        }
        let budget =
            create_budget(&self.limits, self.closed_levels.values().flat_map(PackedLevel::iter_chunks));
        for (name, level) in &*self.closed_levels {
            for (table_name, table) in &level.tables {
                if !table_name.starts_with(DORMANT_PREFIX) && chunks_contain_id(&table.objects, id, &budget)?
                {
                    return Ok(ObjectLocation::In(name));
                }
            }
        }
        if !id.is_placed() || self.open_levels.values().any(|level| level.placed.get(id).is_some()) {
            return Ok(ObjectLocation::Gone);
        }
        for level in self.closed_levels.values() {
            if chunks_contain_id(&level.placed, id, &budget)? {
                return Ok(ObjectLocation::Gone);
            }
        }
        Ok(ObjectLocation::Unvisited)
    }
}
