//! Collects the errors that have no caller to be returned to.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use crate::error::Error;
use crate::logging::log_message;
use crate::sync::lock;

/// Older errors are dropped, because a game may never take them.
const MAX_ERROR_COUNT: usize = 256;

/// The errors of background jobs whose `Task` was dropped, and of deleting old backups after a successful
/// save. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct UnhandledErrors(Arc<Mutex<VecDeque<Error>>>);

impl UnhandledErrors {
    /// Logs `error`, and stores it for [`Saves::failures`](crate::Saves::failures).
    pub fn report_error(&self, error: Error) {
        log_message(log::Level::Error, format_args!("{error}"));
        let mut errors = lock(&self.0);
        if errors.len() == MAX_ERROR_COUNT {
            errors.pop_front();
        }
        errors.push_back(error);
    }

    pub fn take_oldest(&self) -> Option<Error> {
        lock(&self.0).pop_front()
    }
}
