//! Runs the `savestone` binary in a temporary working directory.

mod process;

use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

/// Runs commands in one temporary directory, which is deleted on drop.
pub struct CommandRunner {
    working_directory: TempDir,
}

impl Default for CommandRunner {
    fn default() -> Self {
        Self { working_directory: tempfile::tempdir().unwrap() }
    }
}

impl CommandRunner {
    /// Returns the absolute path of `relative_path` in the working directory.
    pub fn resolve_path(&self, relative_path: &str) -> PathBuf {
        self.working_directory.path().join(relative_path)
    }

    /// Runs `savestone` with the space-separated `arguments`, and with `input` on its standard input.
    pub fn run_command(&self, arguments: &str, input: &[u8]) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_savestone"));
        command.args(arguments.split(' ')).current_dir(&self.working_directory);
        process::run_with_timeout(&mut command, input)
    }

    /// Runs a command with empty input, asserts its exit code, and returns its standard output.
    #[track_caller]
    pub fn capture_stdout(&self, arguments: &str, expected_exit_code: i32) -> String {
        let output = self.run_command(arguments, b"");
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(expected_exit_code), "{arguments}: {stderr}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs a command, asserts exit code 2, and returns its error message without the `savestone: ` prefix.
    #[track_caller]
    pub fn capture_error(&self, arguments: &str, input: &[u8]) -> String {
        let output = self.run_command(arguments, input);
        assert_eq!(output.status.code(), Some(2), "{arguments}");
        String::from_utf8(output.stderr).unwrap().replace("savestone: ", "").trim_end().to_owned()
    }
}
