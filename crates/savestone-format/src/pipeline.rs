//! Runs indexed jobs on a rayon thread pool and on the calling thread, and returns results by index.
//!
//! Only the caller accesses the value that is encoded or decoded, so that value need not be `Send` or `Sync`.
//! The caller runs queued jobs whenever it would otherwise wait, so every job also completes without worker
//! threads, as on one core or in WebAssembly.
//!
//! Rayon provides the threads and the scope. The job queue is separate from rayon's, because a thread outside
//! a rayon pool can neither run a spawned task nor wait for the result of a single one.
//!
//! In this crate, a job compresses or decompresses one block (a part of an encoded value), and its index is
//! that of the block. `write/encode.rs` and `read/decode.rs` call `run_with_pipeline`.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;

use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// With more workers than this, the single thread that traverses the value is the bottleneck.
const MAX_WORKER_COUNT: usize = 7;

/// `None` if there is only one core, or if threads cannot be spawned.
static WORKER_POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let core_count = thread::available_parallelism().map_or(1, usize::from);
    if core_count == 1 {
        return None;
    }
    ThreadPoolBuilder::new()
        .thread_name(|index| format!("savestone-{index}"))
        .num_threads((core_count - 1).min(MAX_WORKER_COUNT))
        .build()
        .ok()
});

/// Returns the number of pending jobs that keeps all workers busy. More would only use memory.
pub(crate) fn get_max_pending_jobs() -> usize {
    2 + 2 * WORKER_POOL.as_ref().map_or(0, ThreadPool::current_num_threads)
}

struct QueueState<Job, Output> {
    pending_jobs: VecDeque<(usize, Job)>,
    /// The output or panic payload of each finished job that the caller has not taken yet.
    results_by_index: BTreeMap<usize, thread::Result<Output>>,
}

/// The state that the caller and the workers share.
struct JobQueue<'a, Job, Output> {
    state: Mutex<QueueState<Job, Output>>,
    job_finished: Condvar,
    run_job: &'a (dyn Fn(Job) -> Output + Sync),
}

impl<Job, Output> JobQueue<'_, Job, Output> {
    fn lock_state(&self) -> MutexGuard<'_, QueueState<Job, Output>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs the oldest pending job on the current thread, if more than `threshold` jobs are pending.
    fn run_oldest_job(&self, threshold: usize) {
        let mut state = self.lock_state();
        if state.pending_jobs.len() <= threshold {
            return;
        }
        let Some((index, job)) = state.pending_jobs.pop_front() else { return };
        drop(state);
        // A panic is stored as the result, or the caller would wait for the job forever.
        let result = catch_unwind(AssertUnwindSafe(|| (self.run_job)(job)));
        self.lock_state().results_by_index.insert(index, result);
        self.job_finished.notify_all();
    }
}

/// The caller's handle for submitting jobs and taking their results.
pub(crate) struct Pipeline<'a, Job, Output> {
    queue: &'a JobQueue<'a, Job, Output>,
    /// Spawns a rayon task that runs one pending job. Does nothing if there are no workers.
    spawn_task: &'a dyn Fn(),
}

impl<Job, Output> Pipeline<'_, Job, Output> {
    /// Queues `job` under `index`. If too many jobs are pending, runs the oldest one on this thread.
    pub fn submit_job(&self, index: usize, job: Job) {
        self.queue.lock_state().pending_jobs.push_back((index, job));
        (self.spawn_task)();
        self.queue.run_oldest_job(get_max_pending_jobs());
    }

    /// Returns the output of the job `index`, or resumes its panic. Runs pending jobs while it waits.
    ///
    /// The job must have been submitted and not yet taken, or this blocks forever.
    pub fn take_result(&self, index: usize) -> Output {
        let mut state = self.queue.lock_state();
        loop {
            if let Some(result) = state.results_by_index.remove(&index) {
                return result.unwrap_or_else(|payload| resume_unwind(payload));
            }
            if state.pending_jobs.is_empty() {
                state = self.queue.job_finished.wait(state).unwrap_or_else(PoisonError::into_inner);
            } else {
                drop(state);
                self.queue.run_oldest_job(0);
                state = self.queue.lock_state();
            }
        }
    }
}

/// Calls `body` on this thread with a pipeline that passes each job to `run_job`. No job is running when
/// this returns.
pub(crate) fn run_with_pipeline<Job: Send, Output: Send, T>(
    run_job: &(dyn Fn(Job) -> Output + Sync),
    body: impl FnOnce(&Pipeline<Job, Output>) -> T,
) -> T {
    let state = Mutex::new(QueueState { pending_jobs: VecDeque::new(), results_by_index: BTreeMap::new() });
    let queue = &JobQueue { state, job_finished: Condvar::new(), run_job };
    match &*WORKER_POOL {
        Some(pool) => pool.in_place_scope(|scope| {
            let spawn_task = &|| scope.spawn(|_| queue.run_oldest_job(0));
            body(&Pipeline { queue, spawn_task })
        }),
        None => body(&Pipeline { queue, spawn_task: &|| {} }),
    }
}
