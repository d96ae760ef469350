//! Tests the `savestone` binary with `s3://` URLs, against a SeaweedFS server that the test starts locally.
//!
//! `pack` writes JSON as a save. The test packs two values in turn to one URL, so the first becomes a backup,
//! and compares both objects with local files. `diff` exits with 0 for equal saves and 1 for different ones.

#[path = "common/process.rs"]
mod process;

use std::process::Command;

#[test]
fn s3_prefix_works_as_save_directory() {
    let server = local_s3::Server::start(local_s3::ServerKind::SeaweedFs);
    let working_directory = tempfile::tempdir().unwrap();
    // Returns the exit code, and standard output followed by standard error.
    let run_command = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_savestone"));
        command
            .args(arguments)
            .env_clear()
            .envs(server.get_client_variables())
            .current_dir(&working_directory);
        let output = process::run_with_timeout(&mut command, b"");
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let directory_url = "s3://saves/players/Zoë 1";
    let slot_url = "s3://saves/players/Zoë 1/quick.save";
    for (gold, local_path) in [(1, "old.save"), (2, "new.save")] {
        std::fs::write(working_directory.path().join("game.json"), format!(r#"{{"gold": {gold}}}"#)).unwrap();
        for location in [slot_url, local_path] {
            assert_eq!(run_command(&["pack", "game.json", location]), (0, String::new()));
        }
    }
    assert_eq!(run_command(&["diff", "new.save", slot_url]).0, 0);
    assert_eq!(run_command(&["diff", "old.save", slot_url]).0, 1);
    let slots: serde_json::Value =
        serde_json::from_str(&run_command(&["list", "--json", directory_url]).1).unwrap();
    let backup_url = format!("{directory_url}/{}", slots[0]["backups"][0].as_str().unwrap());
    assert_eq!(run_command(&["diff", "old.save", &backup_url]).0, 0);
    assert_eq!(
        run_command(&["recover", slot_url]),
        (0, "\"quick\" is good; nothing was changed\n".to_owned())
    );
    assert_eq!(
        run_command(&["dump", "s3://saves/no.save"]),
        (2, "savestone: there is no s3://saves/no.save\n".to_owned())
    );
}
