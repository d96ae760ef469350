//! Runs a child process to completion, with a timeout.

use std::io::{Read, Write};
use std::process::{Command, Output, Stdio};
use std::thread;
use std::time::{Duration, Instant};

const PROCESS_TIMEOUT: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

fn read_pipe(mut pipe: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    pipe.read_to_end(&mut bytes).unwrap();
    bytes
}

/// Runs `command` with `input` on its standard input. Kills it and panics after [`PROCESS_TIMEOUT`].
pub fn run_with_timeout(command: &mut Command, input: &[u8]) -> Output {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let stdout = child.stdout.take().unwrap();
    let stderr = child.stderr.take().unwrap();
    // The threads end when the child exits or is killed, because that closes its pipes.
    thread::scope(|scope| {
        // A write error is ignored, because the child may exit before it reads its input.
        scope.spawn(move || _ = stdin.write_all(input));
        let stdout_reader = scope.spawn(|| read_pipe(stdout));
        let stderr_reader = scope.spawn(|| read_pipe(stderr));
        let deadline = Instant::now() + PROCESS_TIMEOUT;
        while child.try_wait().unwrap().is_none() {
            if Instant::now() > deadline {
                child.kill().unwrap();
                child.wait().unwrap();
                panic!("{command:?} did not exit within {PROCESS_TIMEOUT:?}");
            }
            thread::sleep(POLL_INTERVAL);
        }
        let status = child.wait().unwrap();
        Output { status, stdout: stdout_reader.join().unwrap(), stderr: stderr_reader.join().unwrap() }
    })
}
