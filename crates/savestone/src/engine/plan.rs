//! The decisions of a restore, as data: which objects get a new entity, an existing one, or none.
//!
//! An *object* is an id with stored values, its *rows*. A *placed* object is one that its level spawns under
//! a fixed key, so its entity usually exists before the rows are applied. A *built level* is a save of one
//! level alone, which another level can include. A *global* is a saved value that belongs to no level.

use std::collections::{BTreeSet, HashMap, HashSet};

use foldhash::fast::RandomState;

use super::entity_index::EntityIndex;
use super::event::Cause;
use crate::world::{Id, Level};

/// An entity for each object id.
pub type EntityMap<Entity> = HashMap<Id, Entity, RandomState>;
/// A set of entities.
pub type EntitySet<Entity> = HashSet<Entity, RandomState>;

/// Tells an adapter how to apply the globals of a save.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct GlobalsPlan {
    /// Why the game is replaced.
    pub cause: Cause,
    /// The globals that had no value when the game was saved, and must be removed. Any other global without a
    /// row is newer than the save, and keeps its value.
    pub absent_globals: BTreeSet<String>,
}

/// The occasion on which rows are applied.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum RestoreKind<Entity> {
    /// A whole level is restored.
    Level {
        /// Whether the whole game is replaced, as by a load, and not only the level, as by travel.
        replaces_game: bool,
        /// Whether other levels have been restored already, and stay open.
        keeps_other_levels: bool,
        /// The entities that were spawned from built levels just before.
        built_entities: Vec<Entity>,
    },
    /// Placed entities have appeared after their level was restored, and get their saved values.
    LatePlacement,
    /// The objects of a built level are spawned as placed objects of the current level.
    BuiltLevel,
    /// A saved entity tree is spawned.
    Tree,
}

/// Tells an adapter what to do with each object in the rows that it applies. An object that is in none of
/// the three collections gets a new entity, with the object's id.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RestorePlan<Entity> {
    /// The occasion.
    pub kind: RestoreKind<Entity>,
    /// These existing entities get their rows, and lose the saved components for which they have no row.
    /// All their ids are placed ids.
    pub patched: EntityMap<Entity>,
    /// These existing entities can be referred to, and their rows are skipped.
    pub untouched: EntityMap<Entity>,
    /// These objects get no entity, and their rows are skipped. All their ids are placed ids.
    pub dormant: HashSet<Id, RandomState>,
}

impl<Entity: Copy> RestorePlan<Entity> {
    /// Returns a plan that spawns every object.
    pub(super) fn new(kind: RestoreKind<Entity>) -> Self {
        Self {
            kind,
            patched: EntityMap::default(),
            untouched: EntityMap::default(),
            dormant: HashSet::default(),
        }
    }

    /// Returns whether the object `id` gets a new entity.
    #[inline]
    pub fn needs_spawn(&self, id: Id) -> bool {
        let is_patched_or_dormant =
            id.is_placed() && (self.patched.contains_key(&id) || self.dormant.contains(&id));
        !is_patched_or_dormant && !self.untouched.contains_key(&id)
    }

    /// Returns the entity for each object of `level`. It calls `spawn_entity` for each that needs a new one.
    pub fn assign_entities(
        &self,
        level: &Level,
        mut spawn_entity: impl FnMut(Id) -> Entity,
    ) -> EntityIndex<Entity> {
        let mut index = EntityIndex::from_level(level);
        let (ids, entities) = index.get_columns_mut();
        for (&id, entity) in ids.iter().zip(entities) {
            *entity =
                if self.needs_spawn(id) { Some(spawn_entity(id)) } else { self.patched.get(&id).copied() };
        }
        index
    }

    /// Returns the entity that a stored reference to `id` means, if that object is in `index` or is
    /// untouched.
    pub fn find_entity(&self, index: &EntityIndex<Entity>, id: Id) -> Option<Entity> {
        self.untouched.get(&id).copied().or_else(|| index.get_entity(id))
    }
}
