//! The `Session` type: its settings, its state, and the queries on it. `update` and `execute` have its
//! behaviour.
//!
//! A *slot* is a named save file, and a *checkpoint* a copy of the game in memory. To *restore* is to turn
//! stored values into entities. A *streamed* level is one that is open besides the current one.

use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use savestone_format::Leftovers;

use super::adapter::EngineAdapter;
use super::decode::RowDecoder;
use super::event::{Cause, Event};
use super::jobs::{Jobs, OpenSaves};
use super::level::LevelRestore;
use super::lifecycle::{GameState, Lifecycle};
use super::references::ExternalReferences;
use super::request::Request;
use crate::error::{Error, Result};
use crate::saves::Saves;
use crate::world::{Checkpoints, World};

/// The share of a load's progress that reading and decoding count for.
const DECODE_SHARE: f32 = 0.25;

/// The settings of a [`Session`].
///
/// ```
/// let mut settings = savestone::engine::SessionSettings::new(|| savestone::Saves::for_game("My Game"));
/// settings.first_level = "town".to_owned();
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct SessionSettings {
    /// The level of a new game. The default is `main`.
    pub first_level: String,
    /// The memory that checkpoints may take, in bytes. The default is 64 MiB.
    pub checkpoint_memory: u64,
    /// How long a load, a new game or travel may spend on spawning entities in each frame. The default,
    /// `None`, spawns them all in one.
    pub restore_budget: Option<Duration>,
    pub(super) open_saves: OpenSaves,
}

impl SessionSettings {
    /// Returns the default settings. `open_saves` is called when the session starts, and again for each
    /// request that needs the slots until it succeeds.
    pub fn new(open_saves: impl Fn() -> Result<Saves> + Send + Sync + 'static) -> Self {
        Self {
            first_level: "main".to_owned(),
            checkpoint_memory: 64 << 20,
            restore_budget: None,
            open_saves: Arc::new(open_saves),
        }
    }
}

impl std::fmt::Debug for SessionSettings {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("SessionSettings")
            .field("first_level", &self.first_level)
            .finish_non_exhaustive()
    }
}

/// A request whose levels are still being restored. Later requests wait for it.
pub(super) struct Transition<Entity, Chunk> {
    /// The first is in progress. The mutex only makes this type `Sync`, which a `Chunk` need not be.
    pub pending_levels: std::sync::Mutex<VecDeque<LevelRestore<Entity, Chunk>>>,
    pub level_count: usize,
    pub cause: Cause,
    /// Those of the save, if it replaces the whole game.
    pub replaced_leftovers: Option<Leftovers>,
    /// From 0 to 1.
    pub progress: f32,
    /// Whether it has run in this frame, so that it must wait for the next.
    pub has_used_frame: bool,
}

impl<Entity, Chunk> Transition<Entity, Chunk> {
    pub fn new(
        levels: Vec<LevelRestore<Entity, Chunk>>,
        cause: Cause,
        replaced_leftovers: Option<Leftovers>,
    ) -> Self {
        Self {
            level_count: levels.len(),
            pending_levels: std::sync::Mutex::new(levels.into()),
            cause,
            replaced_leftovers,
            progress: 0.0,
            has_used_frame: false,
        }
    }

    /// Returns the streamed level that it opens, during which the rest of the game keeps running.
    pub fn get_opened_level(&self) -> Option<&str> {
        match &self.cause {
            Cause::OpenLevel { level } => Some(level),
            _ => None,
        }
    }
}

/// The save system of one running game.
///
/// Pass it the game's requests with [`Self::push_request`], and call [`Self::update`] at the start and at the
/// end of each frame. Dropping it finishes the saves that have been captured. `examples/toy_engine.rs` has a
/// whole engine.
///
/// ```
/// use savestone::engine::{EngineAdapter, FramePhase, Request, Session};
///
/// fn run_frame<A: EngineAdapter>(session: &mut Session<A::Entity, A::Decoder>, engine: &mut A) {
///     let mut events = session.update(engine, FramePhase::Start);
///     // The game's logic runs here, and makes its requests.
///     session.push_request(Request::Save("quick".to_owned()));
///     events.extend(session.update(engine, FramePhase::End));
///     for error in events.iter().filter_map(|event| event.get_error()) {
///         eprintln!("{error}");
///     }
/// }
/// ```
pub struct Session<Entity, Decoder: RowDecoder> {
    pub(super) jobs: Jobs<Entity, Decoder::Chunk>,
    pub(super) state: GameState<Entity>,
    pub(super) requests: VecDeque<Request<Entity>>,
    pub(super) transition: Option<Transition<Entity, Decoder::Chunk>>,
    /// The game as it was when the session started. `None` if capturing it failed.
    pub(super) initial_world: Option<World>,
    pub(super) checkpoints: Checkpoints,
    pub(super) settings: SessionSettings,
}

impl<Entity, Decoder: RowDecoder> std::fmt::Debug for Session<Entity, Decoder> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Session").field("level", &self.state.get_level_name()).finish_non_exhaustive()
    }
}

impl<Entity: Eq + Hash, Decoder: RowDecoder> Session<Entity, Decoder> {
    /// Adds `request` to the end of the queue.
    pub fn push_request(&mut self, request: Request<Entity>) {
        self.requests.push_back(request);
    }

    /// Fails each queued save with an error from `create_error`. Call it when the engine has despawned
    /// entities that those saves were meant to contain.
    pub fn fail_queued_saves(&mut self, create_error: impl Fn() -> Error) {
        self.requests.retain(|request| {
            let Some(slot) = request.get_save_label() else { return true };
            self.state.events.push(Event::SaveFailed { slot: slot.to_owned(), error: create_error() });
            false
        });
    }

    /// Returns the events since the last call, oldest first.
    pub fn take_events(&mut self) -> Vec<Event<Entity>> {
        std::mem::take(&mut self.state.events)
    }

    /// Returns whether a save, a load, a call on slots or the restore of a level is in progress.
    pub fn is_busy(&self) -> bool {
        self.jobs.is_busy() || self.transition.is_some()
    }

    /// Returns whether it has no work in progress, no queued request and no event.
    pub fn is_idle(&self) -> bool {
        self.requests.is_empty() && self.state.events.is_empty() && !self.is_busy()
    }

    /// Returns whether the current level is incomplete, because its restore takes more frames. The game
    /// should pause.
    pub fn is_level_incomplete(&self) -> bool {
        self.transition.as_ref().is_some_and(|transition| transition.get_opened_level().is_none())
    }

    /// Returns the game's [`Saves`]. Unlike requests, its methods block until the store has answered.
    ///
    /// # Errors
    /// If it cannot be opened.
    pub fn get_saves(&self) -> Result<&Saves> {
        self.jobs.get_saves()
    }

    /// Returns the progress of the running load, or of a restore that takes several frames, from 0 to 1.
    pub fn get_load_progress(&self) -> Option<f32> {
        match &self.transition {
            Some(Transition { cause: Cause::Load { .. }, progress, .. }) => {
                Some(DECODE_SHARE + (1.0 - DECODE_SHARE) * progress)
            }
            Some(transition) => Some(transition.progress),
            None => self.jobs.get_load_progress().map(|fraction| DECODE_SHARE * fraction),
        }
    }

    /// Returns the number of checkpoints.
    pub fn get_checkpoint_count(&self) -> usize {
        self.checkpoints.len()
    }

    /// Returns the names of the streamed levels.
    pub fn iter_streamed_levels(&self) -> impl Iterator<Item = &str> {
        self.state.streamed_levels.keys().map(String::as_str)
    }

    /// Returns the streamed level that `entity` was last known to be in, or `None` if it is in no such level.
    pub fn get_streamed_level(&self, entity: Entity) -> Option<&str> {
        self.state.get_recorded_level(entity)
    }

    /// Returns the saved state that no entity holds: closed levels, placed objects that have not been
    /// spawned, and the tables of types that are not registered.
    pub fn get_stored_world(&self) -> &World {
        &self.state.world
    }

    /// Deletes the stored rows of the unregistered table `table`, as [`World::purge`] does.
    pub fn purge_table(&mut self, table: &str) -> bool {
        self.state.world.purge(table)
    }

    /// Returns the ids of the referenced entities that are unsaved, despawned or in a closed level.
    pub fn get_references(&self) -> &ExternalReferences<Entity> {
        &self.state.references
    }

    /// Returns the same, for an adapter that finds the target of such a reference by its own means.
    pub fn get_references_mut(&mut self) -> &mut ExternalReferences<Entity> {
        &mut self.state.references
    }

    pub(super) fn with_adapter<'a, Adapter>(&'a mut self, adapter: &'a mut Adapter) -> Lifecycle<'a, Adapter>
    where
        Adapter: EngineAdapter<Entity = Entity, Decoder = Decoder>,
    {
        Lifecycle { state: &mut self.state, adapter, jobs: &mut self.jobs }
    }

    /// Runs `work`, and tells the adapter that a restore is in progress meanwhile.
    pub(super) fn run_restore<Adapter, T>(
        &mut self,
        adapter: &mut Adapter,
        work: impl FnOnce(&mut Self, &mut Adapter) -> T,
    ) -> T
    where
        Adapter: EngineAdapter<Entity = Entity, Decoder = Decoder>,
    {
        adapter.set_restoring(true);
        let result = work(self, adapter);
        if !self.is_level_incomplete() {
            adapter.set_restoring(false);
        }
        result
    }
}
