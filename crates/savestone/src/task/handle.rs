//! The caller's handle on a job in the queue.
//!
//! The `start…` methods of `Saves` queue a job, such as a save or a load, and return a `Task`. The queue
//! keeps the matching `TaskSender`, and sends the job's result through it.

use std::pin::Pin;
use std::sync::Arc;

use futures_channel::oneshot;

use crate::error::{Error, Result};
use crate::platform;
use crate::sync::Progress;
use crate::unhandled::UnhandledErrors;

/// A job's result in the channel. Dropping this value reports any error that it holds, so a failure is
/// reported whether the task is dropped before or after the job finishes.
struct ResultGuard<T> {
    result: Option<Result<T>>,
    unhandled_errors: UnhandledErrors,
}

impl<T> Drop for ResultGuard<T> {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.result.take() {
            self.unhandled_errors.report_error(error);
        }
    }
}

/// Returns the result in `message`. `None` means that the sender was dropped, which only a panic can cause.
fn take_result<T>(message: Option<ResultGuard<T>>) -> Result<T> {
    message.and_then(|mut guard| guard.result.take()).unwrap_or(Err(Error::Panicked { message: None }))
}

/// The job's end of a [`Task`].
pub(super) struct TaskSender<T> {
    sender: oneshot::Sender<ResultGuard<T>>,
    pub progress: Arc<Progress>,
    unhandled_errors: UnhandledErrors,
}

impl<T> TaskSender<T> {
    /// Returns a task, and the sender through which its job completes it.
    pub fn create_task(unhandled_errors: &UnhandledErrors) -> (Task<T>, Self) {
        let (sender, receiver) = oneshot::channel();
        let progress = Arc::<Progress>::default();
        let task = Task { receiver, progress: progress.clone() };
        (task, Self { sender, progress, unhandled_errors: unhandled_errors.clone() })
    }

    pub fn send_result(self, result: Result<T>) {
        // If the task was dropped, `send` returns the guard, which is dropped here.
        _ = self.sender.send(ResultGuard { result: Some(result), unhandled_errors: self.unhandled_errors });
        self.progress.mark_finished();
    }
}

/// A save or a load in progress, to poll, wait for or await. If it is dropped the job continues, and a
/// failure goes to [`Saves::failures`](crate::Saves::failures) and to [`log_message`](crate::log_message).
///
/// ```
/// # use savestone::{Saves, Snapshot, store::MemoryStore};
/// # let saves = Saves::in_store(MemoryStore::default());
/// let mut task = saves.start_save("quick", Snapshot::of(120));
/// let report = loop {
///     match task.poll() {
///         Ok(result) => break result?,
///         Err(unfinished) => task = unfinished, // draw a frame
///     }
/// };
/// assert_eq!(report.slot, "quick");
/// # Ok::<(), savestone::Error>(())
/// ```
#[must_use = "poll it or wait for it, or check `Saves::failures`"]
pub struct Task<T> {
    receiver: oneshot::Receiver<ResultGuard<T>>,
    progress: Arc<Progress>,
}

impl<T> std::fmt::Debug for Task<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Task").field(&self.progress).finish()
    }
}

impl<T> Task<T> {
    /// Returns the result if it is ready. It never blocks.
    ///
    /// # Errors
    /// Returns the task itself if the job has not finished.
    pub fn poll(mut self) -> std::result::Result<Result<T>, Self> {
        match self.receiver.try_recv() {
            Ok(None) => Err(self),
            Ok(message) => Ok(take_result(message)),
            Err(oneshot::Canceled) => Ok(take_result(None)),
        }
    }

    /// Blocks until the result is ready.
    ///
    /// # Errors
    /// If the save or the load failed; or in a browser, if it has not finished.
    pub fn wait(self) -> Result<T> {
        platform::block_on(self.await_result())
    }

    async fn await_result(self) -> Result<T> {
        take_result(self.receiver.await.ok())
    }

    /// Returns a fraction from 0 to 1. It rises in steps while a world loads. For other jobs it is 0 until
    /// they finish.
    pub fn progress(&self) -> f32 {
        self.progress.get_fraction()
    }
}

impl<T: Send + 'static> IntoFuture for Task<T> {
    type Output = Result<T>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<T>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.await_result())
    }
}
