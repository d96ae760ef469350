//! Tests what a save menu uses: listing with metadata, copy, rename, delete, autosave rotation and
//! encryption.
//!
//! A *slot* is a named save: `a` is the file `a.save`. Autosaves *rotate* through a fixed number of slots
//! named `autosave 1`, `autosave 2` and so on, and each overwrites the oldest. `recover` loads the newest
//! intact earlier save of a damaged slot.

use std::fs;
use std::time::Duration;

use savestone::{Error, Key, Saves, Snapshot};

fn list_slot_names(saves: &Saves) -> Vec<String> {
    saves.list().unwrap().into_iter().map(|slot| slot.name).collect()
}

#[test]
fn listing_reads_only_metadata_and_continues_past_a_damaged_slot() {
    let directory = tempfile::tempdir().unwrap();
    let saves = Saves::open(&directory).unwrap().with_game_version("0.3.0");
    let thumbnail: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(20_000).collect();
    let snapshot = Snapshot::of(vec![7; 99]).title("Dusk").level("crypt").play_time(Duration::from_secs(90));
    saves.start_save("b", snapshot.thumbnail(&*thumbnail).fields(&["mage"])).wait().unwrap();
    fs::write(directory.path().join("a.save"), "junk").unwrap();
    let bytes = fs::read(directory.path().join("b.save")).unwrap();
    // Truncate the body of `b`. Its metadata precedes the body, and stays intact.
    fs::write(directory.path().join("b.save"), &bytes[..bytes.len() - 10]).unwrap();

    let [a, b] = &saves.list().unwrap()[..] else { panic!("expected exactly two slots") };
    let metadata = b.metadata.as_ref().unwrap();
    assert!(
        matches!(a.metadata, Err(Error::Damaged { .. }))
            && metadata.saved_at.is_some()
            && metadata.thumbnail == thumbnail
    );
    assert_eq!((&*metadata.title, metadata.play_time.as_secs(), b.bytes), ("Dusk", 90, bytes.len() as u64));
    assert_eq!(
        [&metadata.level, &metadata.game_version].map(Option::as_deref),
        [Some("crypt"), Some("0.3.0")]
    );
    assert_eq!(metadata.fields::<Vec<String>>().unwrap().unwrap(), ["mage"]);
    saves.verify("b").unwrap_err();
}

#[test]
fn slots_are_copied_renamed_and_deleted_without_replacing_another() {
    let directory = tempfile::tempdir().unwrap();
    let saves = Saves::open(&directory).unwrap();
    for value in 1..=2 {
        saves.save("a", &value).unwrap();
    }
    saves.copy("a", "b").unwrap();
    assert!(matches!(saves.rename("a", "b"), Err(Error::Exists { .. })));
    assert!(matches!(saves.copy("none", "d"), Err(Error::NotFound { .. })));
    saves.rename("a", "c").unwrap();
    assert_eq!(list_slot_names(&saves), ["b", "c"]);
    fs::write(directory.path().join("c.save"), "junk").unwrap();
    assert_eq!([saves.load("b").unwrap(), saves.recover::<u32>("c").unwrap().value], [2, 1]);
    saves.delete("c").unwrap();
    assert!(
        matches!(saves.load::<u32>("c"), Err(Error::NotFound { good_backup: None, .. }))
            && list_slot_names(&saves) == ["b"]
    );
}

#[test]
fn autosave_rotation_ignores_modification_times_and_skips_manual_saves() {
    let directory = tempfile::tempdir().unwrap();
    let open_saves = || Saves::open(&directory).unwrap().with_autosaves(2);
    open_saves().save("Autosave 1", &"manual").unwrap();
    for tick in 0..7 {
        open_saves().start_autosave(Snapshot::of(tick)).wait().unwrap();
        let latest = open_saves().latest_autosave().unwrap().unwrap();
        assert_eq!(open_saves().load::<u32>(&latest).unwrap(), tick);
        let file =
            fs::File::options().write(true).open(directory.path().join(format!("{latest}.save"))).unwrap();
        // Give each newer autosave an older modification time.
        file.set_modified(std::time::UNIX_EPOCH + Duration::from_secs(1000 - u64::from(tick))).unwrap();
        if tick == 0 {
            open_saves().copy(&latest, "autosave 9").unwrap();
        }
    }
    assert_eq!(list_slot_names(&open_saves()), ["Autosave 1", "autosave 2", "autosave 3", "autosave 9"]);
    assert_eq!(
        (open_saves().load::<String>("Autosave 1").unwrap(), open_saves().load::<u32>("autosave 9").unwrap()),
        ("manual".into(), 0)
    );
}

#[test]
fn key_encrypts_saves_and_rejects_unencrypted_files() {
    let directory = tempfile::tempdir().unwrap();
    let without_key = Saves::open(&directory).unwrap();
    let [with_key, with_wrong_key] = [1, 2].map(|byte| without_key.clone().with_key(Key::new([byte; 32])));
    with_key.start_save("slot", Snapshot::of("hidden gold").title("hidden title")).wait().unwrap();
    assert!(
        !String::from_utf8_lossy(&fs::read(directory.path().join("slot.save")).unwrap()).contains("hidden")
    );
    assert_eq!(with_key.load::<String>("slot").unwrap(), "hidden gold");
    assert!(
        matches!(with_wrong_key.load::<String>("slot"), Err(Error::WrongKey))
            && matches!(without_key.load::<String>("slot"), Err(Error::NeedsKey))
    );
    without_key.save("forged", &999).unwrap();
    assert!(matches!(with_key.load::<u32>("forged"), Err(Error::NotEncrypted)));
    assert_eq!(with_key.accepting_unencrypted().load::<u32>("forged").unwrap(), 999);
}

#[test]
fn damaged_autosave_is_reported_as_latest_and_recovers_the_newest_intact_one() {
    // Ticks 0 to 6 rotate through three slots, so `autosave 1` has tick 6, `autosave 2` tick 4 and `autosave
    // 3` tick 5.
    for (damaged, expected) in [("autosave 1", 5), ("autosave 2", 6)] {
        let directory = tempfile::tempdir().unwrap();
        let saves = Saves::open(&directory).unwrap();
        for tick in 0..7u32 {
            saves.start_autosave(Snapshot::of(tick)).wait().unwrap();
        }
        let corrupt_slot = || fs::write(directory.path().join(format!("{damaged}.save")), "").unwrap();
        corrupt_slot();
        assert_eq!(saves.latest_autosave().unwrap().unwrap(), damaged);
        assert!(matches!(saves.load::<u32>(damaged), Err(Error::Damaged { good_backup: Some(_), .. })));
        assert_eq!(saves.recover::<u32>(damaged).unwrap().value, expected);
        corrupt_slot();
        saves.start_autosave(Snapshot::of(7u32)).wait().unwrap();
        assert_eq!(saves.load::<u32>(&saves.latest_autosave().unwrap().unwrap()).unwrap(), 7);
    }
}
