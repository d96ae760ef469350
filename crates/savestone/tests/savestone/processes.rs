//! Kills two processes that save concurrently, and checks that no completed save is lost or corrupted.
//!
//! The child processes are this test binary, running the same test with `DIRECTORY_VARIABLE` set.
//!
//! A *slot* is a named save in the directory. Each child saves to its own slot, `even` or `odd`, and both
//! save to `shared`.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use savestone::Saves;

const DIRECTORY_VARIABLE: &str = "SAVESTONE_TEST_DIRECTORY";
const SLOT_VARIABLE: &str = "SAVESTONE_TEST_SLOT";
const TEST_NAME: &str = "processes::killing_two_savers_200_times_loses_nothing";
const TIMEOUT: Duration = Duration::from_secs(60);
const PROCESS_COUNT: usize = 2;

/// The current files of the three slots, the lock file, and one temporary file.
const FIXED_FILE_COUNT: usize = 5;
/// The default limit on the backups (recently replaced files) of a slot.
const MAX_BACKUPS: usize = 3;
/// The limit on the archived files of a slot. In `shared`, each process archives the other's saves, because
/// it replaces them without a load.
const MAX_ARCHIVED_FILES: usize = 16;
/// A save retains up to this many files before it deletes old ones, so a killed process can leave them in
/// excess of the limits.
const MAX_EXCESS_FILES: usize = 2;
const MAX_RETAINED_FILES_PER_OWN_SLOT: usize = MAX_BACKUPS + MAX_EXCESS_FILES;
const MAX_RETAINED_FILES_IN_SHARED_SLOT: usize =
    MAX_BACKUPS + MAX_EXCESS_FILES + MAX_ARCHIVED_FILES + PROCESS_COUNT * MAX_EXCESS_FILES;
const MAX_FILE_COUNT: usize =
    FIXED_FILE_COUNT + PROCESS_COUNT * MAX_RETAINED_FILES_PER_OWN_SLOT + MAX_RETAINED_FILES_IN_SHARED_SLOT;

/// A tick, and random data that is determined by it.
type Game = (u64, Vec<u64>);

fn create_game(tick: u64) -> Game {
    let rng = &mut fastrand::Rng::with_seed(tick);
    (tick, (0..rng.usize(..20_000)).map(|_| rng.u64(..)).collect())
}

/// Saves increasing ticks to the slot `shared` and to `slot`, and prints each tick once both saves returned.
fn save_until_killed(directory: &str, slot: &str) -> ! {
    let saves = Saves::open(directory).unwrap();
    let mut tick = saves.load::<Game>(slot).unwrap().0;
    loop {
        // One process saves the even ticks and the other the odd ones.
        tick += 2;
        saves.save("shared", &create_game(tick)).unwrap();
        saves.save(slot, &create_game(tick)).unwrap();
        println!("\nsaved {tick}");
    }
}

/// A child process that runs [`save_until_killed`]. Dropping this kills it.
struct SaverProcess {
    slot: &'static str,
    child: Child,
    saved_ticks: Receiver<u64>,
    last_saved_tick: Option<u64>,
}

impl SaverProcess {
    fn spawn(directory: &Path, slot: &'static str) -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args([TEST_NAME, "--exact", "--nocapture"]);
        command.env(DIRECTORY_VARIABLE, directory).env(SLOT_VARIABLE, slot);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, saved_ticks) = channel();
        std::thread::spawn(move || {
            for line in stdout.lines() {
                if let Some(Ok(tick)) = line.unwrap().strip_prefix("saved ").map(str::parse) {
                    _ = sender.send(tick);
                }
            }
        });
        Self { slot, child, saved_ticks, last_saved_tick: None }
    }

    /// Waits for the next reported tick. Returns false if the process has closed its stdout.
    fn wait_for_save(&mut self) -> bool {
        match self.saved_ticks.recv_timeout(TIMEOUT) {
            Ok(tick) => {
                self.last_saved_tick = Some(tick);
                true
            }
            Err(RecvTimeoutError::Disconnected) => false,
            Err(RecvTimeoutError::Timeout) => {
                panic!("the saver of {:?} printed nothing for {TIMEOUT:?}", self.slot)
            }
        }
    }

    /// Kills the process, and returns the last tick that it reported.
    fn kill_and_get_last_tick(mut self) -> u64 {
        self.child.kill().unwrap();
        while self.wait_for_save() {}
        self.last_saved_tick.unwrap()
    }
}

impl Drop for SaverProcess {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[test]
fn killing_two_savers_200_times_loses_nothing() {
    if let Ok(directory) = std::env::var(DIRECTORY_VARIABLE) {
        save_until_killed(&directory, &std::env::var(SLOT_VARIABLE).unwrap());
    }
    let directory = tempfile::tempdir().unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    let saves = Saves::open(&directory).unwrap();
    saves.save("even", &create_game(0)).unwrap();
    saves.save("odd", &create_game(1)).unwrap();
    for round in 0..200 {
        let mut savers = ["even", "odd"].map(|slot| SaverProcess::spawn(directory.path(), slot));
        for saver in &mut savers {
            assert!(
                saver.wait_for_save(),
                "round {round}: the saver of {:?} exited before its first save",
                saver.slot
            );
        }
        for saver in savers {
            let slot = saver.slot;
            // A delay of up to 8 ms moves the kill to a random step of a save.
            std::thread::sleep(Duration::from_micros(rng.u64(..8000)));
            let last_tick = saver.kill_and_get_last_tick();
            // The process may have been killed between a save and its report.
            let allowed = [create_game(last_tick), create_game(last_tick + 2)];
            assert!(allowed.contains(&saves.load(slot).unwrap()), "round {round}, {slot}");
        }
        let shared: Game = saves.load("shared").unwrap();
        assert!(shared == create_game(shared.0), "round {round}");
        let file_count = directory.path().read_dir().unwrap().count();
        assert!(file_count <= MAX_FILE_COUNT, "round {round}: {file_count} files");
    }
}
