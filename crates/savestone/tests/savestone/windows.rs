//! What only Windows has: files that another program holds open, and prefixed paths.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use savestone::{Error, RetentionReason, Saves};

const FILE_SHARE_NONE: u32 = 0;
const FILE_SHARE_READ: u32 = 1;

/// Opens `path` as a virus scanner may. Until the result is dropped, other handles get only `share_mode`.
fn hold_file(path: &Path, share_mode: u32) -> File {
    File::options().read(true).share_mode(share_mode).open(path).unwrap()
}

#[test]
fn save_waits_for_a_scanner_that_holds_the_slot_or_the_lock_file() {
    let directory = tempfile::tempdir().unwrap();
    let saves = Saves::open(&directory).unwrap();
    saves.save("quick", &0u8).unwrap();
    let cases = [
        ("quick.save", FILE_SHARE_READ),
        ("quick.save", FILE_SHARE_NONE),
        (".savestone-lock", FILE_SHARE_NONE),
    ];
    for (value, (file_name, share_mode)) in (1u8..).zip(cases) {
        let file = hold_file(&directory.path().join(file_name), share_mode);
        let scanner = std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(100));
            drop(file);
        });
        saves.save("quick", &value).unwrap();
        scanner.join().unwrap();
        assert_eq!(saves.load::<u8>("quick").unwrap(), value);
    }
    let reasons = saves.list_history("quick").unwrap().into_iter().map(|entry| entry.reason);
    assert_eq!(Vec::from_iter(reasons), [RetentionReason::Backup; 3]);
}

#[test]
fn slot_that_stays_open_fails_the_save_and_is_not_reported_as_damaged() {
    for share_mode in [FILE_SHARE_READ, FILE_SHARE_NONE] {
        let directory = tempfile::tempdir().unwrap();
        let saves = Saves::open(&directory).unwrap();
        saves.save("quick", &1u8).unwrap();
        let file = hold_file(&directory.path().join("quick.save"), share_mode);
        assert!(matches!(saves.save("quick", &2u8), Err(Error::Store { .. })), "{share_mode}");
        assert!(matches!(saves.load::<u8>("quick"), Ok(1) | Err(Error::Store { .. })), "{share_mode}");
        drop(file);
        assert_eq!(saves.load::<u8>("quick").unwrap(), 1);
        saves.save("quick", &2u8).unwrap();
    }
}

#[test]
fn backup_that_stays_open_is_deleted_by_a_later_save() {
    let directory = tempfile::tempdir().unwrap();
    let saves = Saves::open(&directory).unwrap().with_backups(1);
    saves.save("quick", &1u8).unwrap();
    saves.save("quick", &2u8).unwrap();
    let backup_name = saves.list_history("quick").unwrap().remove(0).file_name;
    let file = hold_file(&directory.path().join(backup_name), FILE_SHARE_READ);
    saves.save("quick", &3u8).unwrap();
    assert_eq!(saves.failures().len(), 1);
    drop(file);
    saves.save("quick", &4u8).unwrap();
    assert_eq!(saves.list_history("quick").unwrap().len(), 1);
}

#[test]
fn location_of_a_game_is_in_appdata_without_a_prefix() {
    let game = format!("Savestone test {:x}", fastrand::u64(..));
    let location = Saves::for_game(&game).unwrap().location().to_owned();
    let game_directory = Path::new(&std::env::var_os("APPDATA").unwrap()).join(game);
    std::fs::remove_dir_all(&game_directory).unwrap();
    assert_eq!(Path::new(&location), game_directory.join("saves"));
}
