//! The result type of subcommands, and the handling of a closed standard output.

use std::io;

/// `Ok(is_success)` if the subcommand ran to completion. `Ok(false)` gives exit code 1: the saves differ, a
/// save is damaged, or a code or value was rejected. `Err` gives exit code 2.
pub type CommandResult = anyhow::Result<bool>;

/// Returns whether the reading process closed the pipe, as `head` does after its last line.
pub fn is_broken_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

/// Converts a broken pipe error in `write_result` to `Ok`, so that the subcommand keeps its own exit code.
pub fn ignore_broken_pipe(write_result: io::Result<()>) -> io::Result<()> {
    match write_result {
        Err(error) if is_broken_pipe(&error) => Ok(()),
        other => other,
    }
}
