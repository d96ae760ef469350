//! The methods of `Saves` that queue a job and return a `Task`. Jobs run one at a time, in the order of the
//! calls.
//!
//! A *slot* is a named save, and a `Snapshot` is the game's state captured at one tick. A *playthrough* is
//! all saves that descend from one new game; each has a fixed number of autosave slots, which it reuses in
//! turn.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::setup::Saves;
use crate::error::{Error, Result};
use crate::slots::SaveReport;
use crate::task::{PendingSave, Queue, SaveTarget, Task};
use crate::world::{Registry, Snapshot, World};

/// Background operations. [`Task`] has an example.
impl Saves {
    /// Saves a snapshot in the background. This save supersedes an earlier save of the same game to `slot`
    /// that has not started, unless `snapshot` cannot be serialized. The call blocks while 8 other jobs are
    /// queued.
    pub fn start_save(&self, slot: &str, snapshot: Snapshot) -> Task<SaveReport> {
        self.queue.start_save(PendingSave::new(&self.slots, SaveTarget::Slot(slot.to_owned()), snapshot))
    }

    /// Saves a snapshot in the background, over the oldest autosave of its playthrough. The slots of the
    /// first playthrough are `autosave 1`, `autosave 2` and so on. A slot that the player saved is skipped.
    pub fn start_autosave(&self, snapshot: Snapshot) -> Task<SaveReport> {
        self.queue.start_save(PendingSave::new(&self.slots, SaveTarget::Autosave, snapshot))
    }

    /// Queues `work`, which receives a `Saves` for its calls:
    /// `saves.start(async |saves| saves.list_async().await)`.
    pub fn start<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        &self,
        work: impl FnOnce(Self) -> F + Send + 'static,
    ) -> Task<T> {
        let saves = self.clone_with_empty_queue();
        self.queue.start_job(async move |_| work(saves).await)
    }

    /// Returns a clone for use inside a job, whose calls must not wait for the jobs that are queued after it.
    fn clone_with_empty_queue(&self) -> Self {
        Self { queue: Arc::new(Queue::new(&self.slots.unhandled_errors)), slots: self.slots.clone() }
    }

    /// [`Self::load`] in the background.
    pub fn start_load<T: DeserializeOwned + Send + 'static>(&self, slot: &str) -> Task<T> {
        let slot = slot.to_owned();
        self.start(async move |saves| saves.load_async(&slot).await)
    }

    /// [`Self::load_world`] in the background, with progress.
    pub fn start_load_world(&self, slot: &str, registry: &Registry) -> Task<World> {
        let saves = self.clone_with_empty_queue();
        let slot = slot.to_owned();
        let registry = registry.clone();
        self.queue.start_job(async move |progress| {
            saves.load_world_with_progress(&slot, &registry, &progress).await
        })
    }

    /// Takes the errors that no call could return: those of tasks that were dropped, and of old files that
    /// could not be deleted after a successful save. It never blocks.
    pub fn failures(&self) -> Vec<Error> {
        std::iter::from_fn(|| self.slots.unhandled_errors.take_oldest()).collect()
    }
}
