//! Runs each example game several times, as separate processes, and checks the state that its saves restore.
//!
//! `ldtk` is a text game with the levels of `keep.ldtk`, and takes its commands as arguments: `take` collects
//! the level's items, `open` opens the doors that it can, and `links` prints references between levels.
//! `physics` saves or loads a scene of the rapier physics engine, and prints the next 1,000 steps. `party`
//! adds one member on each run, after printing whom each saved member follows.

use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, Instant};

const TIMEOUT: Duration = Duration::from_secs(120);

/// Returns the stdout of `program`. Panics if it fails, or runs for longer than `TIMEOUT`.
fn run_game(program: &str, arguments: &[&str]) -> String {
    // Output goes to files, since a full pipe would block the child while this thread polls it.
    let output_directory = tempfile::tempdir().unwrap();
    let stdout_path = output_directory.path().join("stdout");
    let stderr_path = output_directory.path().join("stderr");
    let mut command = Command::new(program);
    command.stdout(File::create(&stdout_path).unwrap()).stderr(File::create(&stderr_path).unwrap());
    let mut child = command.args(arguments).spawn().unwrap();
    let deadline = Instant::now() + TIMEOUT;
    while child.try_wait().unwrap().is_none() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(10));
    }
    // This has no effect if the child has exited.
    child.kill().unwrap();
    let status = child.wait().unwrap();
    let stderr = fs::read_to_string(stderr_path).unwrap();
    assert!(status.success(), "{program} failed or timed out, with {status}: {stderr}");
    fs::read_to_string(stdout_path).unwrap()
}

#[test]
fn ldtk_game_restores_saved_doors_and_keys_and_discards_unsaved_changes() {
    let directory = tempfile::tempdir().unwrap();
    let fixed_arguments =
        [concat!(env!("CARGO_MANIFEST_DIR"), "/keep.ldtk"), directory.path().to_str().unwrap()];
    let play = |commands: &str| {
        run_game(
            env!("CARGO_BIN_EXE_ldtk"),
            &Vec::from_iter(fixed_arguments.into_iter().chain(commands.split(' '))),
        )
    };
    let saved = "Yard: doors [door:open Iron:shut], items [], carrying [Brass Iron]\n";
    assert_eq!(play("take open go Cellar open take go Yard look save"), saved);
    assert_eq!(play("load open look"), saved.replace("shut", "open"));
    assert_eq!(
        play("load look go Cellar look"),
        format!("{saved}Cellar: doors [Brass:open], items [], carrying [Brass Iron]\n")
    );
    assert_eq!(play("load new look"), "Yard: doors [door:shut Iron:shut], items [Brass], carrying []\n");
    assert_eq!(play("load links"), "Yard -> Cellar\nCellar -> Yard\n");
}

#[test]
fn rapier_scene_saved_during_a_collision_continues_bit_for_bit() {
    let directory = tempfile::tempdir().unwrap();
    let [unsaved, loaded] = ["new", "load"].map(|command| {
        run_game(env!("CARGO_BIN_EXE_physics"), &[command, directory.path().to_str().unwrap()])
    });
    let steps: Vec<&str> = unsaved.lines().collect();
    assert!(steps.len() == 1000 && steps[0] != steps[100]);
    assert_eq!(
        (loaded.lines().zip(&steps).position(|(loaded, &unsaved)| loaded != unsaved), loaded.len()),
        (None, unsaved.len())
    );
}

#[test]
fn references_between_hecs_entities_survive_restarts() {
    let directory = tempfile::tempdir().unwrap();
    let runs = [(); 4].map(|()| run_game(env!("CARGO_BIN_EXE_party"), &[directory.path().to_str().unwrap()]));
    assert_eq!(runs[3], "member 1 follows nobody\nmember 2 follows member 1\nmember 3 follows member 2\n");
}
