//! Listing, loading and restoring a slot's backups and archived files.
//!
//! A *slot* is a named save, and its *history* is the files that saves replaced. A *backup* is superseded by
//! the next save, so only the last three are kept. A file that may hold other data, such as the last one of
//! an earlier game version, is *archived* under a separate limit. `FaultyStore` serves here as an in-memory
//! store whose files a test can change.

use std::fs;
use std::path::Path;
use std::time::Duration;

use savestone::{Error, PlaythroughId, RetentionReason, Saves, Snapshot, Value};

use crate::faulty_store::FaultyStore;

#[test]
fn history_describes_each_file_and_restore_archives_the_replaced_file() {
    let store = FaultyStore::default();
    for (version, hours) in [("1.0.0", 1..=2), ("1.1.0", 3..=4u32)] {
        let saves = Saves::in_store(store.clone()).with_game_version(version);
        saves.load_or_else("quick", || 0u32).unwrap();
        for hour in hours {
            let snapshot = Snapshot::of(hour).play_time(Duration::from_secs(3600 * u64::from(hour)));
            saves.start_save("quick", snapshot).wait().unwrap();
        }
    }
    let saves = Saves::in_store(store.clone()).with_game_version("1.1.0");
    let history = saves.list_history("quick").unwrap();
    let descriptions = history.iter().map(|entry| {
        let metadata = entry.metadata.as_ref().unwrap();
        assert!(metadata.saved_at.is_some());
        (entry.reason, metadata.play_time.as_secs() / 3600, metadata.game_version.as_deref().unwrap())
    });
    let expected = [
        (RetentionReason::Backup, 3, "1.1.0"),
        (RetentionReason::OtherBuild, 2, "1.0.0"),
        (RetentionReason::Backup, 1, "1.0.0"),
    ];
    assert_eq!(Vec::from_iter(descriptions), expected);

    assert_eq!(saves.load_from_history::<u32>(&history[1]).unwrap(), 2);
    assert_eq!(saves.load::<u32>("quick").unwrap(), 4, "a load from the history changes no file");
    saves.restore(&history[2]).unwrap();
    assert_eq!(saves.load::<u32>("quick").unwrap(), 1);
    // More saves than there are backups, so that only an archived file can still have the value 4.
    for value in 0..9u32 {
        saves.save("quick", &value).unwrap();
    }
    let history = saves.list_history("quick").unwrap();
    let replaced = history.iter().find(|entry| entry.reason == RetentionReason::Replaced).unwrap();
    assert_eq!(saves.load_from_history::<u32>(replaced).unwrap(), 4);

    saves.delete_from_history(replaced).unwrap();
    assert!(matches!(saves.restore(replaced), Err(Error::NotInHistory { .. })));
}

#[test]
fn damaged_entry_or_entry_of_another_slot_is_rejected_and_changes_nothing() {
    let store = FaultyStore::default();
    let saves = Saves::in_store(store.clone());
    for slot in ["other", "quick", "quick"] {
        saves.save(slot, &1).unwrap();
    }
    let mut entry = saves.list_history("quick").unwrap().remove(0);
    store.set_file(&entry.file_name, "junk");
    let files_before = store.lock_state().files.clone();
    assert_eq!(saves.list_history("quick").unwrap()[0].metadata, None);
    assert!(matches!(saves.restore(&entry), Err(Error::Damaged { .. })));
    entry.file_name = "other.save".to_owned();
    assert!(matches!(saves.delete_from_history(&entry), Err(Error::NotInHistory { .. })));
    assert_eq!(store.lock_state().files, files_before);
}

/// Savestone 0.1.0 wrote `frozen/directory`. Each value is a struct with a unique `tick`. That version
/// recorded no playthrough (the new game that a save came from), and had the reasons `Kept` and `Doubtful`.
#[test]
fn directory_of_version_0_1_0_loads_every_slot_and_retains_its_archived_files() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Game {
        tick: u32,
    }
    let directory = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen/directory")).unwrap() {
        let entry = entry.unwrap();
        fs::copy(entry.path(), directory.path().join(entry.file_name())).unwrap();
    }
    let saves = Saves::open(&directory).unwrap();
    let list_ticks = || {
        let history = saves.list_history("quick").unwrap().into_iter();
        let load_tick = |entry| Some(saves.load_from_history::<Game>(&entry).ok()?.tick);
        Vec::from_iter(history.map(|entry| (entry.reason, load_tick(entry))))
    };
    let legacy_archive = [
        (RetentionReason::Damaged, None),
        (RetentionReason::Doubtful, Some(2)),
        (RetentionReason::Kept, Some(1)),
    ];
    let backups = [8, 7, 6].map(|tick| (RetentionReason::Backup, Some(tick)));
    assert_eq!(list_ticks(), [backups, legacy_archive].concat());
    let [playthrough] = &saves.list_playthroughs().unwrap()[..] else { panic!("expected one playthrough") };
    assert_eq!((playthrough.id, playthrough.slots.len()), (PlaythroughId::UNRECORDED, 4));
    for slot in &playthrough.slots {
        saves.load::<Value>(&slot.name).unwrap();
    }

    let game: Game = saves.load(&saves.latest_autosave().unwrap().unwrap()).unwrap();
    // The tick of the newest autosave in the frozen directory.
    assert_eq!(game.tick, 105);
    let report = saves.start_autosave(Snapshot::of(game)).wait().unwrap();
    assert_eq!((&*report.slot, report.unloaded_progress), ("autosave 3", None));
    // Each version archives one file, which exceeds the limit of 16. The `Kept` and `Doubtful` files must
    // remain.
    for patch in 0..30 {
        let saves = Saves::open(&directory).unwrap().with_game_version(&format!("1.{patch}.0"));
        saves.save("quick", &saves.load::<Game>("quick").unwrap()).unwrap();
    }
    assert!(list_ticks().ends_with(&legacy_archive[1..]), "{:?}", list_ticks());
}
