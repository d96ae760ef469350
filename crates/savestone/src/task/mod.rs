//! Runs saves and loads in the order in which they were requested: on one thread, or between a browser's
//! frames.

mod handle; // `Task`, the caller's handle on a queued job.
mod pending_save; // The state of a save from its request until it is written.
mod queue; // The job queue of one `Saves`.

pub use handle::Task;
pub(crate) use pending_save::{PendingSave, SaveTarget, plan_save};
pub(crate) use queue::Queue;
