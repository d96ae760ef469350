//! Starts a `Session`, and advances it at each point of a frame.
//!
//! One step does the first of these that it can: report a finished background job, continue the restore of a
//! level, apply a finished load, or execute the next request. So requests take effect in order, and no save
//! sees half a level.
//!
//! A *placed* entity is one that the game spawns under a fixed key, and to which the save's values are then
//! applied. It may appear at any time, as from a scene, so each step first restores those that are new. To
//! *capture* is to copy entities into stored values.

use std::collections::VecDeque;
use std::hash::Hash;

use web_time::Instant;

use super::adapter::{EngineAdapter, PlacedKey};
use super::decode::RowDecoder;
use super::event::{Action, Cause, Event};
use super::jobs::Jobs;
use super::level::{LevelRestore, RestoreMode, StepLimit};
use super::lifecycle::GameState;
use super::session::{Session, SessionSettings, Transition};
use super::tables::ENTITY_TABLE;
use crate::engine_error::EngineError;
use crate::error::Result;
use crate::saves::Saves;
use crate::sync::lock;
use crate::world::{Checkpoints, Id, Ownership, Registry, World};

/// The point in a frame at which [`Session::step`] is called.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FramePhase {
    /// Before the game's logic runs. Any request can be executed.
    Start,
    /// After the game's logic has run. Saves are captured, but whatever replaces entities waits for the next
    /// frame.
    End,
    /// The app is being suspended, and may be resumed or killed. The session blocks until its work has
    /// finished, except for a level that needs more frames and the requests after it.
    Suspend,
    /// The game is exiting, so the session blocks until its work has finished.
    Exit,
}

impl<Entity: Copy + Eq + Hash + Send + 'static, Decoder: RowDecoder> Session<Entity, Decoder> {
    /// Captures what `adapter` has now as the state of a new game, and builds the first level. `registry`
    /// must come from [`create_registry`](super::create_registry), and have only engine tables.
    ///
    /// # Panics
    /// If `registry` has a [`levels`](Registry::levels) callback that fails.
    pub fn start(
        adapter: &mut impl EngineAdapter<Entity = Entity, Decoder = Decoder>,
        registry: Registry,
        settings: SessionSettings,
    ) -> Self {
        let mut world = World::new(&registry);
        let jobs = Jobs::new(registry, settings.open_saves.clone());
        world = world.with_limits(jobs.get_saves().map(Saves::limits).unwrap_or_default());
        world.enter(&settings.first_level).expect("a new level of engine tables has nothing to decode");
        adapter.set_current_level(&settings.first_level);
        let mut session = Self {
            jobs,
            state: GameState::new(world),
            requests: VecDeque::new(),
            transition: None,
            initial_world: None,
            checkpoints: Checkpoints::within(settings.checkpoint_memory),
            settings,
        };
        match session.capture_world(adapter) {
            Ok(world) => session.initial_world = Some(world),
            Err(error) => session.state.report_error(Action::NewGame, error),
        }
        let restore = LevelRestore::new(None, RestoreMode::Start, Vec::new());
        session.transition = Some(Transition::new(vec![restore], Cause::NewGame, None));
        session.advance_transition(adapter, FramePhase::Start);
        adapter.set_restoring(session.is_level_incomplete());
        session
    }

    /// Returns the whole game as it is now.
    ///
    /// # Errors
    /// If a value cannot be serialized, or a level is still being restored.
    pub fn capture_world(
        &mut self,
        adapter: &mut impl EngineAdapter<Entity = Entity, Decoder = Decoder>,
    ) -> Result<World> {
        if self.transition.is_some() {
            return Err(EngineError::RestoreInProgress.into());
        }
        let mut lifecycle = self.with_adapter(adapter);
        lifecycle.restore_late_placed_entities(None);
        lifecycle.capture_world()
    }

    /// Calls [`Self::step`] until nothing more can be done in `phase`, and returns the events.
    pub fn update(
        &mut self,
        adapter: &mut impl EngineAdapter<Entity = Entity, Decoder = Decoder>,
        phase: FramePhase,
    ) -> Vec<Event<Entity>> {
        while self.step(adapter, phase) {}
        self.take_events()
    }

    /// Does one piece of work, and returns `false` if there was none to do in `phase`. Use it in place of
    /// [`Self::update`] to let the game react to each event before the next request.
    pub fn step(
        &mut self,
        adapter: &mut impl EngineAdapter<Entity = Entity, Decoder = Decoder>,
        phase: FramePhase,
    ) -> bool {
        self.restore_new_placed_entities(adapter);
        let should_block = matches!(phase, FramePhase::Suspend | FramePhase::Exit);
        if should_block || !adapter.should_delay_saves() {
            self.jobs.start_captured_saves();
        }
        if let Some(event) = self.jobs.poll_oldest_job(should_block) {
            self.state.events.push(event);
            return true;
        }
        if self.transition.is_some() {
            return self.continue_transition(adapter, phase);
        }
        if self.jobs.is_loading() {
            if phase == FramePhase::End {
                return false;
            }
            let Some((slot, result)) = self.jobs.poll_load(should_block) else { return false };
            self.apply_load(adapter, slot, result);
        } else if !self.execute_next_request(adapter, phase) {
            return false;
        }
        // A restore starts in the step that despawned its predecessor, so that no event sees the world in
        // between.
        self.continue_transition(adapter, phase);
        true
    }

    /// Executes the first queued request, and returns `false` if there is none or it has to wait.
    fn execute_next_request(
        &mut self,
        adapter: &mut impl EngineAdapter<Entity = Entity, Decoder = Decoder>,
        phase: FramePhase,
    ) -> bool {
        let Some(request) = self.requests.front() else { return false };
        if phase == FramePhase::End && request.replaces_entities() {
            return false;
        }
        // A build may include levels from other slots. A browser cannot block on those, so it reads them
        // first.
        if request.may_build_level() {
            match self.jobs.prepare_built_levels() {
                None => return false,
                Some(Ok(())) => {}
                Some(Err(error)) => self.state.report_error(Action::PlaceBuilt, error),
            }
        }
        if let Some(request) = self.requests.pop_front() {
            self.execute_request(adapter, request);
        }
        true
    }

    /// Advances the transition, at most once in each frame. Returns whether that finished it.
    fn continue_transition(
        &mut self,
        adapter: &mut impl EngineAdapter<Entity = Entity, Decoder = Decoder>,
        phase: FramePhase,
    ) -> bool {
        let Some(transition) = &mut self.transition else { return false };
        if phase == FramePhase::End {
            transition.has_used_frame = false;
            return false;
        }
        if phase == FramePhase::Start && transition.has_used_frame {
            return false;
        }
        self.run_restore(adapter, |session, adapter| session.advance_transition(adapter, phase));
        self.transition.is_none()
    }

    fn advance_transition(
        &mut self,
        adapter: &mut impl EngineAdapter<Entity = Entity, Decoder = Decoder>,
        phase: FramePhase,
    ) {
        let Some(mut transition) = self.transition.take() else { return };
        let must_finish = phase == FramePhase::Exit;
        // A rewind must look instant, and the game keeps running while a level opens, so neither is spread
        // over frames.
        let is_atomic = must_finish
            || phase == FramePhase::Suspend
            || matches!(transition.cause, Cause::Rewind | Cause::OpenLevel { .. });
        let budget = if is_atomic { None } else { self.settings.restore_budget };
        let limit = StepLimit { deadline: budget.map(|budget| Instant::now() + budget), must_finish };
        let mut lifecycle = self.with_adapter(adapter);
        let mut pending_levels = lock(&transition.pending_levels);
        while let Some(restore) = pending_levels.front_mut() {
            if let Some(fraction) = lifecycle.advance_level(restore, limit) {
                let finished_count = transition.level_count - pending_levels.len();
                drop(pending_levels);
                transition.progress = transition
                    .progress
                    .max((finished_count as f32 + fraction) / transition.level_count as f32);
                transition.has_used_frame = true;
                self.transition = Some(transition);
                return;
            }
            pending_levels.pop_front();
        }
        if transition.replaced_leftovers.is_some() {
            lifecycle.finish_replacing_game();
        }
        let leftovers = transition.replaced_leftovers.unwrap_or_else(|| self.state.world.leftovers());
        self.state.events.push(Event::Restored { cause: transition.cause, leftovers });
    }

    /// Gives the placed entities that have appeared since the last step their ids and their saved values.
    /// [`Self::step`] calls it; call it directly to have that happen earlier in a frame.
    pub fn restore_new_placed_entities(
        &mut self,
        adapter: &mut impl EngineAdapter<Entity = Entity, Decoder = Decoder>,
    ) {
        if self.is_level_incomplete() || !self.with_adapter(adapter).poll_new_placed_entities() {
            return;
        }
        let opened_level = self.transition.as_ref().and_then(Transition::get_opened_level).map(str::to_owned);
        self.run_restore(adapter, |session, adapter| {
            session.with_adapter(adapter).restore_late_placed_entities(opened_level.as_deref());
        });
    }

    /// Returns the id that `key` stands for in the level of `entity`, and whether the save has ever had that
    /// object.
    pub fn find_placed_id(
        &mut self,
        adapter: &mut impl EngineAdapter<Entity = Entity, Decoder = Decoder>,
        entity: Entity,
        key: &PlacedKey<Entity>,
    ) -> (Id, bool) {
        let mut lifecycle = self.with_adapter(adapter);
        let level = lifecycle.find_placement_level(entity, Some(key)).map(str::to_owned);
        lifecycle.run_in_level(level.as_deref(), |lifecycle| {
            let id = lifecycle.resolve_placed_id(key);
            (id, lifecycle.state.world.get_current_level().was_placed(id))
        })
    }

    /// Records `key` in the level of `entity` as placed, though no entity has it. Use it to remember that
    /// something which must happen only once in a playthrough has happened, and test that with
    /// [`Self::find_placed_id`].
    pub fn record_placed_key(
        &mut self,
        adapter: &mut impl EngineAdapter<Entity = Entity, Decoder = Decoder>,
        entity: Entity,
        key: &PlacedKey<Entity>,
    ) {
        let mut lifecycle = self.with_adapter(adapter);
        let level = lifecycle.find_placement_level(entity, Some(key)).map(str::to_owned);
        lifecycle.run_in_level(level.as_deref(), |lifecycle| {
            let id = lifecycle.resolve_placed_id(key);
            let owner = key.owner.and_then(|owner| lifecycle.get_final_id(owner));
            let level = lifecycle.state.world.get_current_level_mut();
            level.record_placement(id, ENTITY_TABLE);
            if let Some(owner) = owner {
                level.record_ownership(id, &Ownership { owner, key: &key.name });
            }
        });
    }

    /// Despawns the placed `entities`, and keeps their state until their keys appear again. Call it before
    /// the engine replaces the instance of a scene, since despawning them otherwise counts as destroying
    /// them.
    pub fn unload_placed_entities(
        &mut self,
        adapter: &mut impl EngineAdapter<Entity = Entity, Decoder = Decoder>,
        entities: &[Entity],
    ) {
        self.run_restore(adapter, |session, adapter| {
            let mut lifecycle = session.with_adapter(adapter);
            let mut entities_by_level =
                std::collections::BTreeMap::<Option<String>, Vec<(Id, Entity)>>::new();
            for &entity in entities {
                let Some(id) = lifecycle.adapter.get_saved_id(entity).filter(|id| id.is_placed()) else {
                    continue;
                };
                let level = lifecycle.state.get_recorded_level(entity).map(str::to_owned);
                entities_by_level.entry(level).or_default().push((id, entity));
            }
            for (level, entities) in entities_by_level {
                lifecycle.run_in_level(level.as_deref(), |lifecycle| {
                    lifecycle.run_preserving_globals(|lifecycle| lifecycle.convert_to_dormant(&entities));
                });
            }
        });
    }
}
