//! The job queue of one `Saves`.
//!
//! Jobs run one at a time, on a thread that exists while there are any, or on a browser's event loop. The
//! caller gets a `Task` for each result.
//!
//! A save that has not started is superseded by a later save of the same running game (with no load or new
//! game in between) to the same target: one named save, or the autosave. It is dropped only once that later
//! save has been encoded; if the encoding fails, the earlier save is written.

use std::any::Any;
use std::cell::Cell;
use std::collections::VecDeque;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use super::handle::{Task, TaskSender};
use super::pending_save::PendingSave;
use crate::error::{Error, Result};
use crate::platform;
use crate::slots::SaveReport;
use crate::sync::{Progress, lock};
use crate::unhandled::UnhandledErrors;

/// With this many jobs waiting, the next caller waits too, because each job may hold a snapshot.
const MAX_QUEUED_JOBS: usize = 8;
/// With this many saves superseding each other, the next caller encodes its snapshot, so that they can be
/// dropped.
const MAX_SAVES_PER_JOB: usize = 8;

thread_local! {
    /// The queue whose job this thread is polling. A job that calls its own queue, as the game's
    /// `Registry::levels` callback may during a load, must not wait for itself.
    static RUNNING_QUEUE: Cell<*const SharedQueue> = const { Cell::new(std::ptr::null()) };
}

type SaveTask = TaskSender<SaveReport>;

/// A save, its task, and the tasks of the saves that were dropped in its favour.
struct QueuedSave {
    save: PendingSave,
    task: SaveTask,
    superseded_tasks: Vec<SaveTask>,
}

enum Job {
    /// Saves of which each supersedes those before it. There is at least one.
    Saves(Vec<QueuedSave>),
    Other(Pin<Box<dyn Future<Output = ()> + Send>>),
}

#[derive(Default)]
struct QueueState {
    waiting_jobs: VecDeque<Job>,
    is_running: bool,
    wakers: Vec<Waker>,
}

impl QueueState {
    /// Returns the index of the waiting job that `save` supersedes, and the number of saves in it.
    fn find_superseded_job(&self, save: &PendingSave) -> Option<(usize, usize)> {
        for (index, job) in self.waiting_jobs.iter().enumerate().rev() {
            // A load must see the saves before it.
            let Job::Saves(saves) = job else { return None };
            let earlier_plan = &saves[0].save.plan;
            if save.plan.has_same_target(earlier_plan) {
                return save.plan.supersedes(earlier_plan).then_some((index, saves.len()));
            }
        }
        None
    }
}

#[derive(Default)]
struct SharedQueue(Mutex<QueueState>);

/// Dropping it blocks until all jobs have finished, except in a browser.
pub(crate) struct Queue {
    shared: Arc<SharedQueue>,
    unhandled_errors: UnhandledErrors,
}

fn make_panic_error(payload: Box<dyn Any + Send>) -> Error {
    let message = match payload.downcast_ref::<&str>() {
        Some(&message) => Some(message.to_owned()),
        None => payload.downcast_ref::<String>().cloned(),
    };
    Error::Panicked { message }
}

async fn catch_panic<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let mut work = pin!(work);
    poll_fn(|context| {
        let polled = catch_unwind(AssertUnwindSafe(|| work.as_mut().poll(context)));
        polled.unwrap_or_else(|payload| Poll::Ready(Err(make_panic_error(payload))))
    })
    .await
}

/// Drops the snapshots of `saves`, and returns all their tasks.
fn collect_tasks(saves: Vec<QueuedSave>) -> Vec<SaveTask> {
    saves.into_iter().flat_map(|queued| queued.superseded_tasks.into_iter().chain([queued.task])).collect()
}

/// Writes the newest of `saves` that can be encoded, and completes the tasks of all.
async fn run_saves(mut saves: Vec<QueuedSave>) {
    while let Some(QueuedSave { save, task, mut superseded_tasks }) = saves.pop() {
        let (encoding, has_fallback) = (save.encode_between_frames(), !saves.is_empty());
        let encoded = catch_panic(async move {
            encoding.await;
            if has_fallback { save.validate() } else { Ok(save) }
        });
        let result = match encoded.await {
            Ok(save) => {
                superseded_tasks.extend(collect_tasks(std::mem::take(&mut saves)));
                catch_panic(save.write()).await
            }
            Err(error) => Err(error),
        };
        for superseded_task in superseded_tasks {
            let shared_result = result.as_ref().cloned();
            superseded_task.send_result(shared_result.map_err(|error| Error::SupersedingSaveFailed {
                code: error.get_code(),
                message: error.to_string(),
            }));
        }
        task.send_result(result);
    }
}

impl SharedQueue {
    async fn wait_until(&self, condition: impl Fn(&QueueState) -> bool) {
        poll_fn(|context| {
            let mut state = lock(&self.0);
            if condition(&state) || std::ptr::eq(RUNNING_QUEUE.get(), self) {
                return Poll::Ready(());
            }
            state.wakers.push(context.waker().clone());
            Poll::Pending
        })
        .await;
    }

    /// Returns at once in a browser, where the jobs continue on the event loop.
    fn block_until(&self, condition: impl Fn(&QueueState) -> bool) {
        _ = platform::block_on(async {
            self.wait_until(condition).await;
            Ok(())
        });
    }

    fn take_next_job(&self) -> Option<Job> {
        let mut state = lock(&self.0);
        let job = state.waiting_jobs.pop_front();
        state.is_running = job.is_some();
        let wakers = std::mem::take(&mut state.wakers);
        drop(state);
        wakers.into_iter().for_each(Waker::wake);
        job
    }

    async fn run_all_jobs(self: Arc<Self>) {
        while let Some(job) = self.take_next_job() {
            let mut work = match job {
                Job::Saves(saves) => Box::pin(run_saves(saves)),
                Job::Other(work) => work,
            };
            poll_fn(|context| {
                let outer_queue = RUNNING_QUEUE.replace(&*self);
                let polled = work.as_mut().poll(context);
                RUNNING_QUEUE.set(outer_queue);
                polled
            })
            .await;
        }
    }
}

impl Queue {
    pub fn new(unhandled_errors: &UnhandledErrors) -> Self {
        Self { shared: Arc::default(), unhandled_errors: unhandled_errors.clone() }
    }

    /// Queues a load, or other work that nothing supersedes.
    pub fn start_job<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        &self,
        make_work: impl FnOnce(Arc<Progress>) -> F,
    ) -> Task<T> {
        let (task, sender) = TaskSender::create_task(&self.unhandled_errors);
        let work = make_work(sender.progress.clone());
        let job = Job::Other(Box::pin(async move { sender.send_result(catch_panic(work).await) }));
        self.shared.block_until(|state| state.waiting_jobs.len() < MAX_QUEUED_JOBS);
        lock(&self.shared.0).waiting_jobs.push_back(job);
        self.start_worker_if_idle();
        task
    }

    /// Queues a save, which may supersede earlier ones.
    pub fn start_save(&self, mut save: PendingSave) -> Task<SaveReport> {
        let (task, sender) = TaskSender::create_task(&self.unhandled_errors);
        self.shared.block_until(|state| {
            state.waiting_jobs.len() < MAX_QUEUED_JOBS || state.find_superseded_job(&save).is_some()
        });
        let superseded_job = lock(&self.shared.0).find_superseded_job(&save);
        let is_validated = superseded_job.is_some_and(|(_, save_count)| save_count >= MAX_SAVES_PER_JOB);
        if is_validated {
            match catch_unwind(AssertUnwindSafe(|| save.validate()))
                .unwrap_or_else(|payload| Err(make_panic_error(payload)))
            {
                Ok(validated) => save = validated,
                Err(error) => {
                    sender.send_result(Err(error));
                    return task;
                }
            }
        }

        let mut state = lock(&self.shared.0);
        let superseded_job =
            state.find_superseded_job(&save).and_then(|(index, _)| state.waiting_jobs.remove(index));
        let mut saves = if let Some(Job::Saves(saves)) = superseded_job { saves } else { Vec::new() };
        let superseded_tasks =
            if is_validated { collect_tasks(std::mem::take(&mut saves)) } else { Vec::new() };
        saves.push(QueuedSave { save, task: sender, superseded_tasks });
        state.waiting_jobs.push_back(Job::Saves(saves));
        drop(state);
        self.start_worker_if_idle();
        task
    }

    fn start_worker_if_idle(&self) {
        let was_running = std::mem::replace(&mut lock(&self.shared.0).is_running, true);
        if !was_running {
            let shared = self.shared.clone();
            platform::spawn_future(move || shared.run_all_jobs());
        }
    }

    pub async fn wait_until_idle(&self) {
        self.shared.wait_until(|state| !state.is_running && state.waiting_jobs.is_empty()).await;
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.shared.block_until(|state| !state.is_running);
    }
}
