//! Shows a progress spinner on standard error during a long operation, if standard error is a terminal.

use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use savestone_format::Printable;

use crate::files::format_path;

const TICK_INTERVAL: Duration = Duration::from_millis(100);

/// A guard that displays the spinner until it is dropped.
pub struct Spinner {
    _progress_bar: ProgressBar,
}

/// Starts a spinner with the elapsed time and the message `<action> <path>`, such as `decoding quick.save`.
pub fn start_spinner(action: &str, path: &Path) -> Spinner {
    let style =
        ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("the template is valid");
    let progress_bar = ProgressBar::new_spinner()
        .with_style(style)
        .with_message(format!("{action} {}", Printable(&format_path(path))))
        .with_finish(ProgressFinish::AndClear);
    if !progress_bar.is_hidden() {
        progress_bar.enable_steady_tick(TICK_INTERVAL);
    }
    Spinner { _progress_bar: progress_bar }
}
