//! Synchronization helpers: locking that ignores poisoning, and a job's progress counter.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex` even if it is poisoned, so that a panic in the game's code does not fail later saves.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The progress of one job, which its threads update and its `Task` reads.
#[derive(Debug, Default)]
pub(crate) struct Progress {
    completed_step_count: AtomicUsize,
    step_count: AtomicUsize,
    is_finished: AtomicBool,
}

impl Progress {
    pub fn set_step_count(&self, step_count: usize) {
        self.step_count.store(step_count, Relaxed);
    }

    pub fn complete_step(&self) {
        self.completed_step_count.fetch_add(1, Relaxed);
    }

    pub fn mark_finished(&self) {
        self.is_finished.store(true, Release);
    }

    /// Returns 1 after [`Self::mark_finished`]. Until then, the work after the last step counts as one more
    /// step.
    pub fn get_fraction(&self) -> f32 {
        if self.is_finished.load(Acquire) {
            return 1.0;
        }
        self.completed_step_count.load(Relaxed) as f32 / (self.step_count.load(Relaxed) + 1) as f32
    }
}
