//! The interface between a `Session`, which carries out a game's saves and loads, and an engine's entities.
//!
//! Saved state is stored as *rows*: one value in one named table, under the id of its object. Rows cross this
//! interface in *chunks* of many. A *global* is a value that belongs to no entity or level, such as a score.
//! A *dormant* object has rows and no entity, because its level has not spawned it. An *unknown table* has
//! the rows of a type that this build does not register. A *standalone* or *built* level is a save of one
//! level alone.

use std::fmt::Debug;
use std::hash::Hash;

use savestone_format::Limits;
use serde::Serialize;
use web_time::Instant;

use super::decode::RowDecoder;
use super::entity_index::EntityIndex;
use super::event::{Action, Cause, Event};
use super::plan::{EntitySet, GlobalsPlan, RestorePlan};
use super::references::ExternalReferences;
use super::tables::create_global_ids;
use crate::error::{Error, Result};
use crate::world::{Id, Ids, Level, Rows, Snapshot, World};

/// The parts of a session that an adapter may use during a call.
#[derive(Debug)]
pub struct AdapterContext<'a, Entity> {
    /// The world that is being played or restored. During a restore it has all rows of the current level and
    /// the globals. At other times it has only the rows that no entity holds.
    pub world: &'a World,
    /// The ids of referenced entities that are not saved entities of the current level.
    pub references: &'a mut ExternalReferences<Entity>,
    pub(super) events: &'a mut Vec<Event<Entity>>,
}

impl<Entity> AdapterContext<'_, Entity> {
    /// Reports `error` as an [`Event::Failed`], from a call that cannot return it.
    pub fn report_error(&mut self, action: Action, error: Error) {
        self.events.push(Event::Failed { action, error });
    }
}

/// Which entities [`EngineAdapter::capture`] copies, and why.
#[derive(Debug, Clone, Copy)]
pub enum CaptureScope<'a, Entity> {
    /// Every global, and every saved entity of the current level.
    All {
        /// The entities of the other open levels, which are left out.
        excluded: &'a EntitySet<Entity>,
    },
    /// The saved entities of a level that is open besides the current one.
    Level(&'a [(Id, Entity)]),
    /// An entity tree that moves to a closed level, or is saved alone.
    Tree {
        /// The entity at its top. Its link to its parent is left out.
        root: Entity,
        /// `root` and its saved descendants.
        entities: &'a [(Id, Entity)],
    },
    /// Entities that are about to be despawned, and whose rows stay in the current level.
    Dormant(&'a [(Id, Entity)]),
    /// Placed entities as the game has just spawned them. The rows serve saves that do not have them yet.
    Initial(&'a [(Id, Entity)]),
}

impl<'a, Entity: Copy + Eq + Hash> CaptureScope<'a, Entity> {
    /// Returns the entities to copy, or `None` for [`Self::All`].
    pub fn get_entities(&self) -> Option<&'a [(Id, Entity)]> {
        match *self {
            Self::All { .. } => None,
            Self::Level(entities)
            | Self::Tree { entities, .. }
            | Self::Dormant(entities)
            | Self::Initial(entities) => Some(entities),
        }
    }

    /// Returns the entities to copy. For [`Self::All`], it gets them from `adapter`.
    pub fn list_entities(&self, adapter: &mut impl EngineAdapter<Entity = Entity>) -> Vec<(Id, Entity)> {
        let Self::All { excluded } = self else { return self.get_entities().unwrap_or_default().to_vec() };
        adapter.list_saved_entities().into_iter().filter(|(_, entity)| !excluded.contains(entity)).collect()
    }
}

/// The destination of a capture. An adapter that serializes on several threads creates [`Rows`] itself, and
/// adds them with [`Level::get_rows_mut`].
///
/// ```
/// use savestone::engine::{CapturedRows, ENTITY_TABLE, Ids, create_registry};
/// use savestone::{Id, World};
///
/// let mut world = World::new(&create_registry().engine_table("health", "u32").engine_global("score", "u32"));
/// world.enter("crypt")?;
/// let mut rows = CapturedRows::for_world(&world);
/// let ids = Ids::from(vec![Id::spawn(), Id::spawn()]);
/// rows.add_chunk(ENTITY_TABLE, &ids, &[(), ()])?;
/// rows.add_chunk("health", &ids, &[100u32, 70])?;
/// rows.add_global("score", &5u32)?;
/// assert_eq!(rows.level.get_rows("health")[0].ids(), &ids);
/// # Ok::<(), savestone::Error>(())
/// ```
#[derive(Debug)]
pub struct CapturedRows {
    /// The rows of entities.
    pub level: Level,
    /// One row, with the id 0, for each global that has a value.
    pub globals: Level,
    limits: Limits,
}

impl CapturedRows {
    /// Returns empty tables for the registry of `world`, which must have a current level.
    pub fn for_world(world: &World) -> Self {
        Self {
            level: world.get_current_level().create_empty(),
            globals: world.get_globals().create_empty(),
            limits: world.get_limits(),
        }
    }

    /// Serializes `values`, one for each of `ids`, as a chunk of `table`. It should have at most
    /// [`CHUNK_ROWS`](super::CHUNK_ROWS) rows.
    ///
    /// # Errors
    /// If `ids` is empty or differs from `values` in length, or a value cannot be serialized.
    ///
    /// # Panics
    /// If `table` is not an engine table of the registry.
    pub fn add_chunk<T: Serialize>(&mut self, table: &str, ids: &Ids, values: &[T]) -> Result<()> {
        self.level.get_rows_mut(table).push(Rows::copy(ids.clone(), values.iter(), &self.limits)?);
        Ok(())
    }

    /// Serializes `value` as the row of `global`.
    ///
    /// # Errors
    /// If it cannot be serialized.
    ///
    /// # Panics
    /// If `global` is not an engine global of the registry.
    pub fn add_global<T: Serialize>(&mut self, global: &str, value: &T) -> Result<()> {
        self.globals.get_rows_mut(global).push(Rows::copy(
            create_global_ids(),
            [value].iter(),
            &self.limits,
        )?);
        Ok(())
    }
}

/// The result of one step of a level's build.
#[derive(Debug)]
pub struct LevelBuild<Entity> {
    /// Every entity that the step spawned, saved or not. They are despawned with the level.
    pub entities: Vec<Entity>,
    /// The slots of standalone levels whose objects are to be placed in this level.
    pub built_level_slots: Vec<String>,
    /// `None` if the build has finished. Otherwise its progress from 0 to 1, and the session calls
    /// [`EngineAdapter::continue_build`] in the next frame.
    pub progress: Option<f32>,
}

impl<Entity> Default for LevelBuild<Entity> {
    fn default() -> Self {
        Self { entities: Vec::new(), built_level_slots: Vec::new(), progress: None }
    }
}

/// What identifies a placed entity in every run of the game.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlacedKey<Entity> {
    /// Unique within `owner`, or within the level if there is none.
    pub name: String,
    /// The saved entity whose scene spawns it. Its state then moves between levels with that entity.
    pub owner: Option<Entity>,
    /// Whether a scene spawns it, so that a load waits for it and never spawns a substitute.
    pub is_in_scene: bool,
}

impl<Entity> PlacedKey<Entity> {
    /// Returns the key of an entity that the game places directly in its level.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), owner: None, is_in_scene: false }
    }

    /// Returns the key of an entity that a scene spawns. `owner` is the nearest saved entity that the scene
    /// is attached to.
    pub fn in_scene(name: impl Into<String>, owner: Option<Entity>) -> Self {
        Self { name: name.into(), owner, is_in_scene: true }
    }
}

/// The result of [`EngineAdapter::apply_rows_until`].
#[derive(Debug)]
pub enum ApplyStatus<Entity> {
    /// The deadline has passed, and rows remain.
    Unfinished {
        /// From 0 to 1.
        progress: f32,
    },
    /// All rows have been applied, to these entities.
    Finished(EntityIndex<Entity>),
}

/// The decoded chunks of an adapter's decoder.
pub type Chunks<Decoder> = Vec<<Decoder as RowDecoder>::Chunk>;

/// Gives a [`Session`](super::Session) access to an engine's entities.
///
/// A *saved* entity has an [`Id`]. A *placed* entity is a saved one that its level spawns, under a key. A
/// *carried* entity travels with the player. The methods that have a default are needed only by engines with
/// hierarchies, observers or assets. `examples/toy_engine.rs` is a complete implementation.
pub trait EngineAdapter {
    /// A handle on an entity. The engine must never reuse one after its entity is despawned.
    type Entity: Copy + Eq + Ord + Hash + Debug + Send + Sync + 'static;
    /// Decodes rows for [`Self::apply_rows`] and [`Self::apply_globals`].
    type Decoder: RowDecoder;

    /// Returns whether `entity` exists.
    fn is_alive(&self, entity: Self::Entity) -> bool;

    /// Returns the id of `entity`, or `None` if it is not a saved entity.
    fn get_saved_id(&self, entity: Self::Entity) -> Option<Id>;

    /// Returns the key of `entity`, or `None` if it is not placed.
    fn get_placed_key(&self, entity: Self::Entity) -> Option<PlacedKey<Self::Entity>>;

    /// Gives the placed `entity` the id that its key stands for. `None` means that the key is taken, so
    /// `entity` must stop being placed and saved.
    fn set_placed_id(&mut self, entity: Self::Entity, id: Option<Id>);

    /// Returns every saved entity with its id.
    fn list_saved_entities(&mut self) -> Vec<(Id, Self::Entity)>;

    /// Returns the saved entities that are carried, without their descendants.
    fn list_carried_entities(&mut self) -> Vec<Self::Entity>;

    /// Returns the placed entities that were spawned since the last call.
    fn take_new_placed_entities(&mut self) -> Vec<Self::Entity>;

    /// Runs the game's code that spawns the entities of the level `name`.
    fn build_level(&mut self, name: &str) -> LevelBuild<Self::Entity>;

    /// Runs the next step of a build that has returned a [`LevelBuild::progress`].
    fn continue_build(&mut self, name: &str) -> LevelBuild<Self::Entity> {
        _ = name;
        LevelBuild::default()
    }

    /// Serializes the entities of `scope` into `rows`: one row each in [`ENTITY_TABLE`](super::ENTITY_TABLE),
    /// and their components. A reference is stored as the id of its target, which `context.references`
    /// provides if the target is not a saved entity.
    ///
    /// # Errors
    /// If a value cannot be serialized.
    fn capture(
        &mut self,
        scope: CaptureScope<Self::Entity>,
        rows: &mut CapturedRows,
        context: AdapterContext<Self::Entity>,
    ) -> Result<()>;

    /// Returns a decoder for one load or restore.
    fn create_decoder(&mut self) -> Self::Decoder;

    /// Replaces the globals with `chunks`. It removes those that `plan` lists as absent.
    fn apply_globals(
        &mut self,
        chunks: Chunks<Self::Decoder>,
        plan: &GlobalsPlan,
        context: AdapterContext<Self::Entity>,
    );

    /// Spawns and patches entities from `chunks`, which are the decoded rows of `level`, as `plan` says. It
    /// must also redirect the existing references that `context.references` records for those objects.
    /// Returns the entity that received each object's rows.
    fn apply_rows(
        &mut self,
        level: &Level,
        chunks: Chunks<Self::Decoder>,
        plan: &RestorePlan<Self::Entity>,
        context: AdapterContext<Self::Entity>,
    ) -> EntityIndex<Self::Entity>;

    /// Like [`Self::apply_rows`], but it may stop after `deadline`. The session then calls it again in the
    /// next frame, with the same `level` and `plan` and no `chunks`, until it has finished. The default never
    /// stops.
    fn apply_rows_until(
        &mut self,
        level: &Level,
        chunks: Chunks<Self::Decoder>,
        plan: &RestorePlan<Self::Entity>,
        deadline: Option<Instant>,
        context: AdapterContext<Self::Entity>,
    ) -> ApplyStatus<Self::Entity> {
        _ = deadline;
        ApplyStatus::Finished(self.apply_rows(level, chunks, plan, context))
    }

    /// Despawns `entities`, but not the saved entities that are attached to them. Those must keep their link
    /// as a reference, since `context.references` may record the target, which then returns.
    fn despawn_entities(&mut self, entities: &EntitySet<Self::Entity>, context: AdapterContext<Self::Entity>);

    /// Despawns `entities`, which duplicate others, together with everything that is attached to them.
    fn discard_entities(
        &mut self,
        entities: &EntitySet<Self::Entity>,
        context: AdapterContext<Self::Entity>,
    ) {
        self.despawn_entities(entities, context);
    }

    /// Despawns every saved entity that is not in `kept`, and returns whether there was any. Each one that
    /// a global or a kept entity may refer to must be recorded in `context.references`.
    fn despawn_saved_entities(
        &mut self,
        kept: &EntitySet<Self::Entity>,
        context: AdapterContext<Self::Entity>,
    ) -> bool {
        let mut entities = EntitySet::default();
        for (id, entity) in
            self.list_saved_entities().into_iter().filter(|(_, entity)| !kept.contains(entity))
        {
            context.references.insert(entity, id);
            entities.insert(entity);
        }
        self.despawn_entities(&entities, context);
        !entities.is_empty()
    }

    /// Returns the parent of `entity`, saved or not.
    fn get_parent(&self, entity: Self::Entity) -> Option<Self::Entity> {
        _ = entity;
        None
    }

    /// Makes `entity` a root, because it moves to another open level than its parent's.
    fn detach_from_parent(&mut self, entity: Self::Entity) {
        _ = entity;
    }

    /// For each of `placed_entities`, whose keys are new in `level`, finds the saved entity without a key
    /// that an older build of the game spawned in its place. Returns pairs of the two. The first then takes
    /// over the state of the second.
    fn find_predecessors(
        &mut self,
        level: &str,
        placed_entities: &[(Id, Self::Entity)],
    ) -> Vec<(Self::Entity, Self::Entity)> {
        _ = (level, placed_entities);
        Vec::new()
    }

    /// Called before the whole game is replaced for `cause`, while its entities still exist.
    fn prepare_replacement(&mut self, cause: &Cause) {
        _ = cause;
    }

    /// Returns `roots` and all their descendants, saved or not.
    fn collect_descendants(&self, roots: Vec<Self::Entity>) -> EntitySet<Self::Entity> {
        roots.into_iter().collect()
    }

    /// Prepares the `carried` entities to outlive their level: they stop being placed, and leave any parent
    /// that is saved or in `level_entities`, unless it is carried too.
    fn detach_carried_entities(
        &mut self,
        carried: &EntitySet<Self::Entity>,
        level_entities: &EntitySet<Self::Entity>,
    ) {
        _ = (carried, level_entities);
    }

    /// Returns the ids of the saved entities that were despawned since the last call. It may return none
    /// unless the level that was last applied [has unknown rows](Level::has_unknown_rows), which are
    /// deleted with their entity.
    fn take_despawned_ids(&mut self) -> Vec<Id> {
        Vec::new()
    }

    /// Tells the game that the level `name` is current from now on.
    fn set_current_level(&mut self, name: &str) {
        _ = name;
    }

    /// Releases what the adapter holds for the rows of [`CaptureScope::Initial`], which have been dropped.
    fn release_initial_rows(&mut self) {}

    /// Called with `true` before the session spawns or despawns entities, and with `false` afterwards. That
    /// may be several frames later.
    fn set_restoring(&mut self, is_restoring: bool) {
        _ = is_restoring;
    }

    /// Remembers the values of the globals, before entities are spawned or despawned.
    fn protect_globals(&mut self, context: AdapterContext<Self::Entity>) {
        _ = context;
    }

    /// Undoes what the game's observers did to the globals since the last [`Self::protect_globals`] or
    /// [`Self::apply_globals`] that has not been matched by this call.
    fn revert_globals(&mut self, context: AdapterContext<Self::Entity>) {
        _ = context;
    }

    /// Adds a title, a play time or a thumbnail to the `snapshot` that was just captured for a save.
    fn describe_snapshot(&mut self, snapshot: Snapshot) -> Snapshot {
        snapshot
    }

    /// Returns whether captured saves should wait another frame before they are written, as for a thumbnail.
    fn should_delay_saves(&self) -> bool {
        false
    }
}
