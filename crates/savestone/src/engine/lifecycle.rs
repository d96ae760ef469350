//! The state of a running game beyond the engine's entities, and the access to both that each step needs.
//!
//! The steps are methods of [`Lifecycle`]. They are in `membership`, `capture`, `placed`, `build`, `level`,
//! `restore`, `streaming` and `tree`, and each of those modules calls only the ones before it.
//!
//! *Rows* are stored values, and *globals* those that belong to no level. A level's *build* is the game's
//! code that spawns it, and a *placed* entity is one that the game spawns under a fixed key. A *dormant*
//! object is a placed one that has rows and no entity. An *unknown table* has the rows of a type that this
//! build does not register.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::adapter::{AdapterContext, Chunks, EngineAdapter};
use super::decode::{RowDecoder, StoredChunk, decode_chunks};
use super::event::{Action, Event};
use super::jobs::Jobs;
use super::plan::{EntityMap, EntitySet};
use super::references::ExternalReferences;
use super::tables::GuestLevel;
use crate::error::Error;
use crate::world::{Id, Level, World};

/// The placed entities of one level.
pub(super) struct PlacedEntities<Entity> {
    /// Despawned ones are included, so that a load knows when the level must be built again.
    pub entities: EntityMap<Entity>,
    /// Their rows as the game spawned them, for a save that has never had them.
    pub initial_rows: Level,
    /// Entities that were spawned from the rows of placed objects, because the game has not spawned those
    /// yet.
    pub substitutes: EntitySet<Entity>,
    /// The owner and the key of each of `entities` that is placed within another object.
    pub ownerships: foldhash::HashMap<Id, (Id, String)>,
}

impl<Entity> PlacedEntities<Entity> {
    /// Returns an empty set, for a level with the tables of `level`.
    pub fn for_level(level: &Level) -> Self {
        Self {
            entities: EntityMap::default(),
            initial_rows: level.create_empty(),
            substitutes: EntitySet::default(),
            ownerships: Default::default(),
        }
    }
}

/// What the last build of one level produced.
pub(super) struct BuildRecord<Entity> {
    pub entities: EntitySet<Entity>,
    /// Whether it included a level that a player built, from a slot that may have changed since.
    pub has_read_slots: bool,
    /// Whether such a slot failed to load. The level's placed objects are then spawned from their saved rows.
    pub has_failed_slot: bool,
}

impl<Entity> Default for BuildRecord<Entity> {
    fn default() -> Self {
        Self { entities: EntitySet::default(), has_read_slots: false, has_failed_slot: false }
    }
}

/// A level that is open besides the current one.
pub(super) struct StreamedLevel<Entity> {
    pub placed: PlacedEntities<Entity>,
    pub build: BuildRecord<Entity>,
    /// Its entities, saved or not, as of the last `update_membership`, and those that were added to it since.
    pub members: EntitySet<Entity>,
}

pub(super) struct GameState<Entity> {
    /// All levels. Between restores, an open level has only the rows that no entity holds: those of dormant
    /// objects and of unknown tables.
    pub world: World,
    pub visited_levels: BTreeSet<String>,
    pub guest_level: Option<GuestLevel>,
    pub references: ExternalReferences<Entity>,
    /// Those of the current level of `world`, as is `build`.
    pub placed: PlacedEntities<Entity>,
    pub build: BuildRecord<Entity>,
    pub streamed_levels: BTreeMap<String, StreamedLevel<Entity>>,
    /// Objects that the game placed outside a level's build, so that building it again does not spawn them.
    pub ids_placed_outside_build: HashSet<Id>,
    /// Placed entities that have been taken from the adapter, and have no placed id yet.
    pub unregistered_entities: Vec<Entity>,
    /// Ids that have been taken from the adapter, and whose unknown rows have not been deleted yet.
    pub despawned_ids: Vec<Id>,
    /// The events that the game has not taken yet.
    pub events: Vec<Event<Entity>>,
}

impl<Entity> GameState<Entity> {
    /// `world` must have a current level.
    pub fn new(world: World) -> Self {
        Self {
            placed: PlacedEntities::for_level(world.get_current_level()),
            world,
            visited_levels: BTreeSet::new(),
            guest_level: None,
            references: ExternalReferences::default(),
            build: BuildRecord::default(),
            streamed_levels: BTreeMap::new(),
            ids_placed_outside_build: HashSet::default(),
            unregistered_entities: Vec::new(),
            despawned_ids: Vec::new(),
            events: Vec::new(),
        }
    }

    pub fn get_level_name(&self) -> &str {
        self.world.current().unwrap_or_default()
    }

    pub fn create_context(&mut self) -> AdapterContext<'_, Entity> {
        AdapterContext { world: &self.world, references: &mut self.references, events: &mut self.events }
    }

    pub fn report_error(&mut self, action: Action, error: Error) {
        self.events.push(Event::Failed { action, error });
    }
}

pub(super) struct Lifecycle<'a, Adapter: EngineAdapter> {
    pub state: &'a mut GameState<Adapter::Entity>,
    pub adapter: &'a mut Adapter,
    pub jobs: &'a mut Jobs<Adapter::Entity, <Adapter::Decoder as RowDecoder>::Chunk>,
}

impl<Adapter: EngineAdapter> Lifecycle<'_, Adapter> {
    /// Returns the saved ones among `entities`, by id.
    pub fn index_saved_entities(&self, entities: &EntitySet<Adapter::Entity>) -> EntityMap<Adapter::Entity> {
        entities.iter().filter_map(|&entity| Some((self.adapter.get_saved_id(entity)?, entity))).collect()
    }

    /// Returns the carried entities, which travel with the player, with all their descendants.
    pub fn collect_carried_entities(&mut self) -> EntitySet<Adapter::Entity> {
        let roots = self.adapter.list_carried_entities();
        self.adapter.collect_descendants(roots)
    }

    pub fn despawn_entities(&mut self, entities: &EntitySet<Adapter::Entity>) {
        if !entities.is_empty() {
            self.adapter.despawn_entities(entities, self.state.create_context());
        }
    }

    /// Runs `work`, and then reverts what the game's observers did to the globals during it, such as adding
    /// to a score for each enemy that is despawned.
    pub fn run_preserving_globals<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.adapter.protect_globals(self.state.create_context());
        let result = work(self);
        self.adapter.revert_globals(self.state.create_context());
        result
    }

    /// Decodes the chunks of `level` that pass `filter`, in the middle of a restore. They were decoded before
    /// or written by this process, so only a type that cannot read its own output fails. That is reported.
    pub fn decode_known_rows(
        &mut self,
        level: &Level,
        filter: impl Fn(&StoredChunk) -> bool,
    ) -> Chunks<Adapter::Decoder> {
        let result = decode_chunks(&self.adapter.create_decoder(), &self.state.world, Some(level), filter);
        result.unwrap_or_else(|error| {
            self.state.report_error(Action::Restore, error);
            Vec::new()
        })
    }
}
