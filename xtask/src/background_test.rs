//! Runs a `cargo test` command in the background, with its output redirected to a log file.
//!
//! On Unix the command has its own process group, which is terminated if the [`BackgroundTest`] is dropped
//! while it runs, so a failed check leaves no test server behind. Ctrl-C does not reach that group.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// The limit on the time to build and run the test.
const TIMEOUT: Duration = Duration::from_secs(60 * 60);

pub struct BackgroundTest {
    child: Child,
    log_path: PathBuf,
    deadline: Instant,
}

impl BackgroundTest {
    /// Spawns `command`, and returns once a test binary is running or the command has exited. Cargo has then
    /// released its lock on the target directory, so another build cannot delay the test.
    pub fn start(mut command: Command, log_path: PathBuf) -> Result<Self> {
        let log =
            File::create(&log_path).with_context(|| format!("could not create {}", log_path.display()))?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let child =
            command.spawn().with_context(|| format!("could not spawn {:?}", command.get_program()))?;
        let mut test = Self { child, log_path, deadline: Instant::now() + TIMEOUT };
        while test.poll_exit_status()?.is_none() {
            if test.read_log()?.lines().any(|line| line.starts_with("running")) {
                break;
            }
            thread::sleep(POLL_INTERVAL);
        }
        Ok(test)
    }

    /// Waits for the command to exit, and prints its log. Fails if its exit status is not zero.
    pub fn wait_for_exit(mut self) -> Result<()> {
        loop {
            if let Some(status) = self.poll_exit_status()? {
                print!("{}", self.read_log()?);
                ensure!(status.success(), "the background test failed with {status}");
                return Ok(());
            }
            thread::sleep(POLL_INTERVAL);
        }
    }

    /// Returns `None` while the command runs. Fails if it is still running at the deadline.
    fn poll_exit_status(&mut self) -> Result<Option<ExitStatus>> {
        let status = self.child.try_wait()?;
        ensure!(
            status.is_some() || Instant::now() < self.deadline,
            "the background test timed out after {TIMEOUT:?}; its output is in {}",
            self.log_path.display()
        );
        Ok(status)
    }

    fn read_log(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&fs::read(&self.log_path)?).into_owned())
    }
}

impl Drop for BackgroundTest {
    fn drop(&mut self) {
        if !matches!(self.child.try_wait(), Ok(None)) {
            return;
        }
        if cfg!(unix) {
            // The standard library cannot signal a process group. The group's id is the child's process id.
            _ = Command::new("sh").arg("-c").arg(format!("kill -TERM -{}", self.child.id())).status();
        }
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
