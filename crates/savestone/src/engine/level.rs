//! Restores the entities of one level from its rows, in one step or over several frames.
//!
//! The level is first *built* by the game's code, which spawns scenery and *placed* entities, those saved
//! under a fixed key. The level's stored values, its *rows*, are then applied: a placed entity is *patched*
//! with them, and any other object gets a new entity. A placed object that the build did not spawn is
//! *dormant* (its rows are kept, without an entity), or gets a *substitute* entity if nothing would spawn it
//! again. A *streamed* level is one that is open besides the current one. *Globals* are the saved values that
//! belong to no level.

use web_time::Instant;

use super::adapter::{ApplyStatus, Chunks, EngineAdapter};
use super::decode::RowDecoder;
use super::event::Action;
use super::lifecycle::Lifecycle;
use super::plan::{EntityMap, EntitySet, RestoreKind, RestorePlan};
use crate::world::{Id, Level};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RestoreMode {
    /// The session starts. The entities that exist already stay as they are.
    Start,
    /// The globals have just been replaced too, as by a load.
    ReplaceGame,
    /// Only this level changes, as by travel.
    ReplaceLevel,
}

/// What ends one call of [`Lifecycle::advance_level`].
#[derive(Clone, Copy)]
pub(super) struct StepLimit {
    /// When to stop applying rows. `None` applies them all.
    pub deadline: Option<Instant>,
    /// Whether a build that needs more frames is abandoned, because the game is exiting.
    pub must_finish: bool,
}

/// The decisions for applying the rows of a level.
struct Application<Entity> {
    level: Level,
    plan: RestorePlan<Entity>,
    substitute_ids: Vec<Id>,
    /// The placed entities whose key the save has never had.
    new_placed_entities: Vec<(Id, Entity)>,
}

enum Stage<Entity> {
    /// The build has to start, if `is_first_step`, or to continue. `slots` has the built levels that it has
    /// named.
    Building {
        is_first_step: bool,
        slots: Vec<String>,
    },
    /// The level's placed entities exist. The listed ones have just been spawned from built levels.
    Built(Vec<Entity>),
    Applying(Box<Application<Entity>>),
}

/// The unfinished restore of one level.
pub(super) struct LevelRestore<Entity, Chunk> {
    /// `None` for the current level.
    pub streamed_level: Option<String>,
    mode: RestoreMode,
    /// The level's decoded rows that have not been applied.
    chunks: Vec<Chunk>,
    stage: Stage<Entity>,
}

pub(super) type LevelRestoreOf<Adapter> = LevelRestore<
    <Adapter as EngineAdapter>::Entity,
    <<Adapter as EngineAdapter>::Decoder as RowDecoder>::Chunk,
>;

impl<Entity, Chunk> LevelRestore<Entity, Chunk> {
    pub fn new(streamed_level: Option<String>, mode: RestoreMode, chunks: Vec<Chunk>) -> Self {
        Self {
            streamed_level,
            mode,
            chunks,
            stage: Stage::Building { is_first_step: true, slots: Vec::new() },
        }
    }

    /// Skips the build, because the level's placed entities exist already.
    pub fn skip_build(&mut self) {
        self.stage = Stage::Built(Vec::new());
    }
}

impl<Adapter: EngineAdapter> Lifecycle<'_, Adapter> {
    /// Continues `restore` within `limit`. Returns its progress, from 0 to 1, or `None` once it has finished.
    pub fn advance_level(&mut self, restore: &mut LevelRestoreOf<Adapter>, limit: StepLimit) -> Option<f32> {
        let LevelRestore { streamed_level, mode, chunks, stage } = restore;
        self.run_in_level(streamed_level.as_deref(), |lifecycle| {
            loop {
                match stage {
                    Stage::Building { is_first_step, slots } => {
                        let progress = lifecycle.run_build_step(std::mem::take(is_first_step), slots);
                        if let Some(fraction) = progress.filter(|_| !limit.must_finish) {
                            return Some(fraction.clamp(0.0, 1.0) / 2.0);
                        }
                        *stage = Stage::Built(lifecycle.finish_build(slots, progress.is_none()));
                    }
                    Stage::Built(built_entities) => {
                        let application =
                            lifecycle.begin_application(*mode, std::mem::take(built_entities), chunks);
                        *stage = Stage::Applying(Box::new(application));
                    }
                    Stage::Applying(application) => {
                        let progress =
                            lifecycle.continue_application(*mode, application, chunks, limit.deadline);
                        return progress.map(|fraction| 0.5 + fraction / 2.0);
                    }
                }
            }
        })
    }

    /// Completes `plan` for the rows of `level`. Returns the placed entities that the rows have as destroyed,
    /// and the placed objects that need a substitute because the game may not spawn them.
    fn plan_placed_objects(
        &self,
        level: &Level,
        plan: &mut RestorePlan<Adapter::Entity>,
    ) -> (EntitySet<Adapter::Entity>, Vec<Id>) {
        let stored_ids = level.collect_placed_ids();
        let mut destroyed_entities = EntitySet::default();
        for (id, entity) in self.collect_live_placed_entities() {
            if plan.untouched.contains_key(&id) {
                continue;
            }
            if stored_ids.contains(&id) {
                plan.patched.insert(id, entity);
            } else {
                destroyed_entities.insert(entity);
            }
        }
        let mut substitute_ids = Vec::new();
        for id in stored_ids {
            // An object that was placed in another level and carried here is spawned like any other.
            if !level.was_placed(id) || !plan.needs_spawn(id) {
                continue;
            }
            let is_placed_again = match level.get_ownership(id) {
                Some(ownership) => {
                    level.contains(ownership.owner) || plan.untouched.contains_key(&ownership.owner)
                }
                None => {
                    !self.state.build.has_failed_slot && !self.state.ids_placed_outside_build.contains(&id)
                }
            };
            if is_placed_again {
                plan.dormant.insert(id);
            } else {
                substitute_ids.push(id);
            }
        }
        (destroyed_entities, substitute_ids)
    }

    /// Plans how the rows of the current level are applied, adds the decoded initial rows that it needs to
    /// `chunks`, and despawns the placed entities that the save has as destroyed.
    fn begin_application(
        &mut self,
        mode: RestoreMode,
        built_entities: Vec<Adapter::Entity>,
        chunks: &mut Chunks<Adapter::Decoder>,
    ) -> Application<Adapter::Entity> {
        let (registered, _) = self.register_placed_entities();
        let stored_level = self.state.world.get_current_level().clone();
        let stored_ids = stored_level.collect_placed_ids();
        let is_new = |id: Id| !stored_level.was_placed(id) && !stored_ids.contains(&id);

        let mut restored_entities: EntityMap<_> = match mode {
            RestoreMode::Start => registered.iter().copied().collect(),
            RestoreMode::ReplaceGame | RestoreMode::ReplaceLevel => self.collect_live_placed_entities(),
        };
        let mut new_placed_entities: Vec<_> =
            restored_entities.clone().into_iter().filter(|&(id, _)| is_new(id)).collect();
        new_placed_entities.sort_unstable();
        // An entity that the game has just spawned, and that the save has never had, needs no rows.
        let entities_from_slots: EntitySet<_> = built_entities.iter().copied().collect();
        for (id, entity) in registered {
            if is_new(id) && !entities_from_slots.contains(&entity) {
                restored_entities.remove(&id);
            }
        }
        let saved_entities = self.adapter.list_saved_entities().into_iter();
        let untouched: EntityMap<_> =
            saved_entities.filter(|(id, _)| !restored_entities.contains_key(id)).collect();

        // Any other placed entity that the save lacks is reset to its initial rows.
        self.add_placed_rows(&self.state.placed.initial_rows.clone());
        let level = self.state.world.get_current_level().clone();
        chunks.extend(self.decode_known_rows(&level, |chunk| {
            let is_added = chunk.get_index() >= stored_level.get_rows(chunk.get_table()).len();
            is_added && chunk.get_ids().iter().any(|id| !untouched.contains_key(id))
        }));

        let replaces_game = mode == RestoreMode::ReplaceGame;
        let keeps_other_levels = self.state.get_focused_level().is_some()
            || (!replaces_game && !self.state.streamed_levels.is_empty());
        let kind = RestoreKind::Level { replaces_game, keeps_other_levels, built_entities };
        let mut plan = RestorePlan { untouched, ..RestorePlan::new(kind) };
        let (destroyed_entities, substitute_ids) = self.plan_placed_objects(&level, &mut plan);
        // When the game is replaced, the caller reverts the globals to those of the save instead.
        if !replaces_game {
            self.adapter.protect_globals(self.state.create_context());
        }
        self.despawn_entities(&destroyed_entities);
        Application { level, plan, substitute_ids, new_placed_entities }
    }

    /// Applies `chunks` until `deadline`. Returns the progress, or `None` once the level is restored.
    fn continue_application(
        &mut self,
        mode: RestoreMode,
        application: &Application<Adapter::Entity>,
        chunks: &mut Chunks<Adapter::Decoder>,
        deadline: Option<Instant>,
    ) -> Option<f32> {
        let Application { level, plan, substitute_ids, new_placed_entities } = application;
        let context = self.state.create_context();
        let index =
            match self.adapter.apply_rows_until(level, std::mem::take(chunks), plan, deadline, context) {
                ApplyStatus::Unfinished { progress } => return Some(progress),
                ApplyStatus::Finished(index) => index,
            };
        self.state.add_members(index.iter_entities());
        self.state.placed.substitutes =
            substitute_ids.iter().filter_map(|&id| index.get_entity(id)).collect();
        self.retain_dormant_rows(plan);
        if mode != RestoreMode::ReplaceGame {
            self.adapter.revert_globals(self.state.create_context());
        }
        self.adopt_predecessors(new_placed_entities);
        None
    }

    /// Drops the rows of the current level that entities hold now. Those of `plan.dormant` stay.
    fn retain_dormant_rows(&mut self, plan: &RestorePlan<Adapter::Entity>) {
        let level = self.state.world.get_current_level_mut();
        let dormant_rows = if plan.dormant.is_empty() {
            Ok(level.create_empty())
        } else {
            level.split_off(|id| plan.dormant.contains(&id))
        };
        level.clear_rows();
        match dormant_rows {
            Ok(rows) => level.append(rows),
            Err(error) => self.state.report_error(Action::Place, error),
        }
        if let RestoreKind::Level { keeps_other_levels: false, .. } = plan.kind {
            // The entities that were despawned so far belonged to the state that was replaced.
            self.state.despawned_ids.clear();
            self.adapter.take_despawned_ids();
        }
    }
}
