//! The background work of a session: saves, loads and calls on slots.
//!
//! Jobs run in the order in which they were started, and their events are reported in that order. A save is
//! first *captured*, which copies the game's state on its thread, and may then wait here for a thumbnail
//! before it starts.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::built_levels::{BuiltLevels, NEEDS_PREFETCH};
use super::decode::RowDecoder;
use super::event::{AUTOSAVE_LABEL, Action, Event};
use super::load::{Load, LoadSource, LoadStatus, Loaded};
use crate::error::Result;
use crate::saves::Saves;
use crate::slots::SaveReport;
use crate::sync::lock;
use crate::task::Task;
use crate::world::{Registry, Snapshot, World};

pub(super) type OpenSaves = Arc<dyn Fn() -> Result<Saves> + Send + Sync>;

/// A save that has been captured, and has not been passed to its `Saves` yet.
pub(super) struct CapturedSave {
    pub saves: Saves,
    /// `None` for an autosave.
    pub slot: Option<String>,
    pub snapshot: Snapshot,
    pub stall: Duration,
}

impl CapturedSave {
    /// Returns the name by which an event refers to a save to `slot`, which is `None` for an autosave.
    pub fn get_label(slot: Option<String>) -> String {
        slot.unwrap_or_else(|| AUTOSAVE_LABEL.to_owned())
    }
}

enum RunningJob<Entity> {
    Save { task: Task<SaveReport>, slot: String, stall: Duration },
    SlotCall { task: Task<Event<Entity>>, action: Action },
}

struct RunningLoad<Chunk> {
    task: Task<Loaded<Chunk>>,
    /// The slot to report if the load fails before it has found the actual one.
    label: String,
    status: Arc<LoadStatus>,
}

/// Dropping it starts the captured saves, and then waits for them if it holds the last `Saves`.
pub(super) struct Jobs<Entity, Chunk> {
    pub registry: Registry,
    /// Called again for each request until it succeeds, because a directory may be unavailable for a while.
    open_saves: OpenSaves,
    saves: OnceLock<Saves>,
    /// The mutex only makes this type `Sync`, which a `Snapshot` is not.
    captured_saves: Mutex<VecDeque<CapturedSave>>,
    running_jobs: VecDeque<RunningJob<Entity>>,
    running_load: Option<RunningLoad<Chunk>>,
    built_levels: BuiltLevels,
}

/// Returns the result of `task`, or the task if it has not finished. If `should_block`, it waits for the
/// result.
fn poll_task<T>(task: Task<T>, should_block: bool) -> Result<Result<T>, Task<T>> {
    // A browser cannot block, and its jobs continue after the game has ended.
    if should_block && !cfg!(target_family = "wasm") { Ok(task.wait()) } else { task.poll() }
}

impl<Entity, Chunk> Jobs<Entity, Chunk> {
    pub fn new(registry: Registry, open_saves: OpenSaves) -> Self {
        Self {
            registry,
            open_saves,
            saves: OnceLock::new(),
            captured_saves: Mutex::default(),
            running_jobs: VecDeque::new(),
            running_load: None,
            built_levels: BuiltLevels::default(),
        }
    }

    pub fn get_saves(&self) -> Result<&Saves> {
        if let Some(saves) = self.saves.get() {
            return Ok(saves);
        }
        let saves = (self.open_saves)()?;
        Ok(self.saves.get_or_init(|| saves))
    }

    pub fn is_busy(&self) -> bool {
        !lock(&self.captured_saves).is_empty()
            || !self.running_jobs.is_empty()
            || self.is_loading()
            || self.built_levels.is_prefetching()
    }

    pub fn is_loading(&self) -> bool {
        self.running_load.is_some()
    }

    pub fn get_load_progress(&self) -> Option<f32> {
        self.running_load.as_ref().map(|load| load.status.progress.get_fraction())
    }

    pub fn add_captured_save(&mut self, save: CapturedSave) {
        lock(&self.captured_saves).push_back(save);
    }

    /// Starts writing the captured saves. Every other job calls this first, so that it sees them.
    pub fn start_captured_saves(&mut self) {
        let captured_saves = std::mem::take(&mut *lock(&self.captured_saves));
        for CapturedSave { saves, slot, snapshot, stall } in captured_saves {
            let task = match &slot {
                Some(slot) => saves.start_save(slot, snapshot),
                None => saves.start_autosave(snapshot),
            };
            let slot = CapturedSave::get_label(slot);
            self.running_jobs.push_back(RunningJob::Save { task, slot, stall });
        }
    }

    /// Returns the event of the oldest save or slot call, if it has finished. If `should_block`, it waits for
    /// that.
    pub fn poll_oldest_job(&mut self, should_block: bool) -> Option<Event<Entity>> {
        let unfinished_job = match self.running_jobs.pop_front()? {
            RunningJob::Save { task, slot, stall } => match poll_task(task, should_block) {
                Ok(Ok(report)) => return Some(Event::Saved { report, stall }),
                Ok(Err(error)) => return Some(Event::SaveFailed { slot, error }),
                Err(task) => RunningJob::Save { task, slot, stall },
            },
            RunningJob::SlotCall { task, action } => match poll_task(task, should_block) {
                Ok(Ok(event)) => return Some(event),
                Ok(Err(error)) => return Some(Event::Failed { action, error }),
                Err(task) => RunningJob::SlotCall { task, action },
            },
        };
        self.running_jobs.push_front(unfinished_job);
        None
    }

    /// Returns the slot and the result of the load, once it has finished and the jobs before it have been
    /// reported. If `should_block`, it waits for the load.
    pub fn poll_load(&mut self, should_block: bool) -> Option<(String, Result<Loaded<Chunk>>)> {
        let RunningLoad { task, label, status } =
            self.running_load.take_if(|_| self.running_jobs.is_empty())?;
        match poll_task(task, should_block) {
            Ok(result) => Some((status.slot.get().cloned().unwrap_or(label), result)),
            Err(task) => {
                self.running_load = Some(RunningLoad { task, label, status });
                None
            }
        }
    }

    /// Returns `None` while a request that may build a level must wait for [`BuiltLevels`].
    pub fn prepare_built_levels(&mut self) -> Option<Result<()>> {
        if !NEEDS_PREFETCH {
            return Some(Ok(()));
        }
        self.start_captured_saves();
        // Without slots there are no built levels. A request that needs the slots reports the error.
        let Ok(saves) = self.get_saves().cloned() else { return Some(Ok(())) };
        self.built_levels.poll_prefetch(&saves, &self.registry)
    }

    pub fn load_built_level(&mut self, slot: &str) -> Result<World> {
        self.start_captured_saves();
        self.built_levels.load_level(self.get_saves()?, &self.registry, slot)
    }
}

impl<Entity: Send + 'static, Chunk: Send + 'static> Jobs<Entity, Chunk> {
    /// Starts `call`, whose result is reported as an event, or as a failure of `action`.
    pub fn start_slot_call<F: Future<Output = Result<Event<Entity>>> + Send + 'static>(
        &mut self,
        action: Action,
        call: impl FnOnce(Saves) -> F + Send + 'static,
    ) -> Result<()> {
        self.start_captured_saves();
        let task = self.get_saves()?.start(call);
        self.running_jobs.push_back(RunningJob::SlotCall { task, action });
        Ok(())
    }

    /// Starts reading and decoding `source`.
    pub fn start_load(
        &mut self,
        source: LoadSource,
        decoder: impl RowDecoder<Chunk = Chunk>,
        initial_world: Option<World>,
    ) -> Result<()> {
        self.start_captured_saves();
        let label = source.get_label().to_owned();
        let load = Load { source, decoder, registry: self.registry.clone(), initial_world };
        let status = Arc::new(LoadStatus::default());
        let task_status = status.clone();
        let task = self.get_saves()?.start(async move |saves| load.run(saves, &task_status).await);
        self.running_load = Some(RunningLoad { task, label, status });
        Ok(())
    }
}

impl<Entity, Chunk> Drop for Jobs<Entity, Chunk> {
    fn drop(&mut self) {
        self.start_captured_saves();
    }
}
