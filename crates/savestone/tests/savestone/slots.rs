//! Tests backups, recovery, archiving after lossy loads, slot names and symbolic links in a directory store.
//!
//! A *slot* is a named save: `quick` is the file `quick.save`. A file that a save replaces is *retained*,
//! normally as one of three *backups*. If it may hold data that the new save lacks, as after a load that
//! dropped a field, it is *archived* instead, so that newer backups do not displace it. A patch is simulated
//! by loading and saving another type, which counts as another *build* of the game.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};

use savestone::store::MemoryStore;
use savestone::{Error, RetentionReason, Saves, SlotNameError, from_bytes};
use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};
use tempfile::TempDir;

use crate::define_serde_types;

/// Saves each of `values` in turn to the slot `quick` in a new temporary directory.
fn create_slot_with_saves(values: impl IntoIterator<Item = u32>) -> (TempDir, Saves) {
    let directory = tempfile::tempdir().unwrap();
    let saves = Saves::open(&directory).unwrap();
    for value in values {
        saves.save("quick", &value).unwrap();
    }
    (directory, saves)
}

/// Returns the bytes of the slot's retained files with `reason`, newest first.
fn read_retained_files(directory: impl AsRef<std::path::Path>, reason: RetentionReason) -> Vec<Vec<u8>> {
    let slot = Saves::open(&directory).unwrap().list().unwrap().remove(0);
    slot.retained_files
        .iter()
        .filter(|file| file.reason == reason)
        .map(|file| fs::read(directory.as_ref().join(&file.file_name)).unwrap())
        .collect()
}

fn read_backup_values(directory: &TempDir) -> Vec<u32> {
    read_retained_files(directory, RetentionReason::Backup)
        .iter()
        .map(|bytes| from_bytes(bytes).unwrap())
        .collect()
}

#[test]
fn slot_is_one_file_with_a_bounded_number_of_backups() {
    let (directory, saves) = create_slot_with_saves(1..=12);
    assert_eq!(from_bytes::<u32>(&fs::read(directory.path().join("quick.save")).unwrap()).unwrap(), 12);
    assert_eq!(read_backup_values(&directory), [11, 10, 9]);
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 5, "the slot, its backups and the lock");
    saves.with_backups(0).save("quick", &13u32).unwrap();
    assert_eq!(read_backup_values(&directory), [0; 0]);
}

#[test]
fn damaged_slot_fails_to_load_and_recovers_from_the_newest_intact_backup() {
    let (directory, saves) = create_slot_with_saves(1..=4);
    let newest_backup = saves.list().unwrap().remove(0).retained_files.remove(0).file_name;
    fs::write(directory.path().join("quick.save"), "junk").unwrap();
    let Err(Error::Damaged { good_backup: Some(backup), .. }) = saves.load::<u32>("quick") else {
        panic!("expected `Error::Damaged` with a backup")
    };
    assert_eq!(backup.file_name, newest_backup);

    fs::write(directory.path().join(newest_backup), "").unwrap();
    assert!(matches!(saves.load::<u32>("quick"), Err(Error::Damaged { good_backup: Some(_), .. })));
    let recovered = saves.recover::<u32>("quick").unwrap();
    assert!(recovered.value == 2 && recovered.backup.unwrap().file_name.starts_with("quick.save.2-"));
    assert_eq!(saves.recover::<u32>("quick").unwrap().backup, None);
    assert_eq!(saves.load::<u32>("quick").unwrap(), 2);
    assert_eq!(read_retained_files(&directory, RetentionReason::Damaged), [b"junk"]);
}

#[test]
fn missing_slot_is_not_found_even_if_it_has_a_backup() {
    let (directory, saves) = create_slot_with_saves(1..=2);
    assert_eq!(saves.load::<u32>("other").unwrap_err().to_string(), "there is no save named \"other\"");
    fs::remove_file(directory.path().join("quick.save")).unwrap();
    assert!(matches!(saves.load::<u32>("quick"), Err(Error::NotFound { good_backup: Some(_), .. })));
    assert_eq!(saves.recover::<u32>("quick").unwrap().value, 1);
}

#[test]
fn recovery_without_an_intact_backup_changes_nothing() {
    let (directory, saves) = create_slot_with_saves([1]);
    fs::write(directory.path().join("quick.save"), "junk").unwrap();
    assert!(saves.recover::<u32>("quick").unwrap_err().to_string().ends_with("there is no good backup"));
    assert_eq!(fs::read(directory.path().join("quick.save")).unwrap(), b"junk");
}

#[test]
fn damaged_files_are_archived_without_evicting_backups() {
    let (directory, saves) = create_slot_with_saves(1..=4);
    for round in 0..5 {
        fs::write(directory.path().join("quick.save"), [round]).unwrap();
        saves.save("quick", &9).unwrap();
    }
    assert_eq!(read_backup_values(&directory), [2, 1]);
    assert_eq!(
        from_bytes::<u32>(&read_retained_files(&directory, RetentionReason::LastGoodBackup)[0]).unwrap(),
        3
    );
    assert_eq!(read_retained_files(&directory, RetentionReason::Damaged), [[4], [3], [2]]);
}

define_serde_types! {
    struct Old { gold: u32, hp: u8 }
    struct Renamed { gold: u32, #[serde(default)] health: u8 }
    #[serde(tag = "type")] enum Tagged<T> { Hero(T) }
}

#[test]
fn field_renamed_without_an_alias_archives_the_old_file() {
    fn list_archived_after_patch<A: Serialize + DeserializeOwned, B: Serialize + DeserializeOwned>(
        old: &A,
    ) -> Vec<A> {
        let (directory, saves) = create_slot_with_saves([]);
        saves.save("quick", old).unwrap();
        for _ in 0..6 {
            let saves = Saves::open(&directory).unwrap();
            saves.save("quick", &saves.load::<B>("quick").unwrap()).unwrap();
        }
        let archived = [RetentionReason::OtherBuild, RetentionReason::UnusedFields];
        let files = archived.into_iter().flat_map(|reason| read_retained_files(&directory, reason));
        files.map(|bytes| from_bytes(&bytes).unwrap()).collect()
    }
    let old = Old { gold: 1, hp: 50 };
    let tagged = Tagged::Hero(old.clone());
    assert_eq!(
        list_archived_after_patch::<_, (Old, Tagged<Renamed>)>(&(old.clone(), tagged.clone())).len(),
        1,
        "the loss must be archived although another struct still has a field named `hp`"
    );
    assert_eq!(list_archived_after_patch::<_, Renamed>(&old), std::slice::from_ref(&old));
    assert_eq!(list_archived_after_patch::<_, Tagged<Renamed>>(&tagged), std::slice::from_ref(&tagged));
    assert!(
        list_archived_after_patch::<_, Old>(&old).is_empty()
            && list_archived_after_patch::<_, Tagged<Old>>(&tagged).is_empty()
    );

    define_serde_types! { struct WriteOnly { gold: u32, #[serde(skip_deserializing)] hp: u8 } }
    assert_eq!(
        list_archived_after_patch::<_, WriteOnly>(&old).len(),
        1,
        "a field that every load skips must archive only one file"
    );
}

#[test]
fn flattened_map_with_changing_keys_archives_no_file() {
    define_serde_types! { struct Bag { #[serde(flatten)] items: std::collections::BTreeMap<String, u8> } }
    let (directory, saves) = create_slot_with_saves([]);
    for item in 0..20 {
        saves.save("quick", &Bag { items: [(format!("item {item}"), 1)].into() }).unwrap();
        saves.load::<Bag>("quick").unwrap();
    }
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 5, "the slot, its backups and the lock");
}

#[test]
fn recovery_deletes_no_backup_and_an_nfd_file_name_is_found() {
    let (directory, saves) = create_slot_with_saves([]);
    for value in 0..9u32 {
        saves.clone().with_backups(8).save("quick", &value).unwrap();
    }
    fs::rename(directory.path().join("quick.save"), directory.path().join("ze\u{301}ro.save")).unwrap();
    saves.recover::<u32>("quick").unwrap();
    assert_eq!((read_backup_values(&directory).len(), saves.load::<u32>("zéro").unwrap()), (8, 8));
}

#[test]
fn load_reports_unused_fields() {
    let saves = Saves::in_store(MemoryStore::default());
    saves.save("quick", &vec![Old { gold: 1, hp: 50 }]).unwrap();
    let (_, unused_fields) = saves.load_with_leftovers::<Vec<Renamed>>("quick").unwrap();
    assert_eq!(Vec::from_iter(unused_fields.unused.iter().map(ToString::to_string)), ["[].hp"]);
}

#[test]
fn file_that_failed_to_load_is_archived_when_overwritten() {
    let (directory, saves) = create_slot_with_saves([300]);
    assert_eq!(saves.load::<u8>("quick").unwrap_err().to_string(), "300 does not fit u8");
    for value in 0..6u8 {
        saves.save("quick", &value).unwrap();
    }
    assert_eq!(
        from_bytes::<u32>(&read_retained_files(&directory, RetentionReason::LoadFailed)[0]).unwrap(),
        300
    );
}

#[test]
fn serialization_error_or_panic_leaves_the_old_save() {
    /// Its serialization panics if the field is true, and otherwise returns an error.
    struct FailingValue(bool);
    impl Serialize for FailingValue {
        fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
            if self.0 { panic!("in serialize") } else { Err(serde::ser::Error::custom("no")) }
        }
    }
    let (_directory, saves) = create_slot_with_saves([1]);
    // The vector spans many blocks (the units that are compressed separately), so the failure occurs after
    // some are encoded.
    let save_failing_value =
        |should_panic| saves.save("quick", &(vec![7u32; 1_000_000], FailingValue(should_panic)));
    assert_eq!(save_failing_value(false).unwrap_err().to_string(), "no");
    catch_unwind(AssertUnwindSafe(|| save_failing_value(true))).unwrap_err();
    assert_eq!(saves.load::<u32>("quick").unwrap(), 1);
    saves.save("quick", &2).unwrap();
}

#[test]
fn concurrent_saves_to_one_slot_are_all_retained() {
    let (directory, saves) = create_slot_with_saves([]);
    let saves = &saves.with_backups(1000);
    std::thread::scope(|scope| {
        for thread in 0..4u32 {
            scope.spawn(move || {
                for round in 0..25 {
                    saves.save("quick", &(thread * 25 + round)).unwrap();
                }
            });
        }
    });
    let mut values = [read_backup_values(&directory), vec![saves.load("quick").unwrap()]].concat();
    values.sort_unstable();
    assert_eq!(values, Vec::from_iter(0..100));
}

#[test]
fn portable_slot_names_are_accepted_and_others_rejected_with_the_reason() {
    use SlotNameError::{
        CaseCollision, Empty, ForbiddenCharacter, InvalidStartOrEnd, ReservedDeviceName, TooLong,
    };
    let (_directory, saves) = create_slot_with_saves([]);
    let valid_names = [
        "Quick",
        "Straße",
        "café",
        "存档 1 🐉",
        "a.save",
        "a.save.1-ff.backup",
        "the end.",
        "CONsole",
        "COM10",
        &"x".repeat(200),
    ];
    for name in valid_names {
        for _ in 0..2 {
            saves.save(name, name).unwrap();
        }
    }
    assert_eq!(saves.list().unwrap().len(), valid_names.len());
    for name in valid_names.iter() {
        assert_eq!(saves.load::<String>(name).unwrap(), *name);
    }
    assert_eq!(saves.load::<String>("cafe\u{301}").unwrap(), "café");

    let invalid_names = [
        ("", Empty),
        (&"x".repeat(201), TooLong),
        ("../x", ForbiddenCharacter('/')),
        ("a\\b", ForbiddenCharacter('\\')),
        ("c:", ForbiddenCharacter(':')),
        ("a\0", ForbiddenCharacter('\0')),
        ("a\u{202e}b", ForbiddenCharacter('\u{202e}')),
        ("..", InvalidStartOrEnd),
        ("a ", InvalidStartOrEnd),
        ("con", ReservedDeviceName),
        ("Nul .txt", ReservedDeviceName),
        ("LPT²", ReservedDeviceName),
        ("quick", CaseCollision("Quick".into())),
        ("STRASSE", CaseCollision("Straße".into())),
    ];
    for (name, reason) in invalid_names {
        for error in [saves.save(name, &1).unwrap_err(), saves.load::<u32>(name).unwrap_err()] {
            assert!(
                matches!(&error, Error::BadName { reason: actual, .. } if *actual == reason),
                "{name:?}: {error}"
            );
        }
    }
}

#[test]
fn partially_loaded_file_is_archived_after_a_restart() {
    define_serde_types! {
        enum OldPet { Cat, Dodo }
        enum Pet { Cat, #[serde(other)] Unknown }
    }
    fn is_archived_after_restart<Old: Serialize + DeserializeOwned + PartialEq, New: DeserializeOwned>(
        old: Old,
    ) -> bool {
        let (directory, saves) = create_slot_with_saves([]);
        saves.save("quick", &old).unwrap();
        _ = (saves.verify("quick"), savestone::testing::check_old_saves::<New>(&saves));
        assert!(saves.list_history("quick").unwrap().is_empty(), "a check changes nothing");
        for _ in 0..2 {
            drop(saves.load::<New>("quick"));
        }
        // Renaming the directory simulates a restart: this process has no state for the new path.
        let new_parent = tempfile::tempdir().unwrap();
        let restarted = new_parent.path().join("saves");
        fs::rename(&directory, &restarted).unwrap();
        for value in 0..40i64 {
            Saves::open(&restarted).unwrap().save("quick", &value).unwrap();
        }
        let archived = read_retained_files(&restarted, RetentionReason::OtherBuild);
        archived.len() == 1 && from_bytes::<Old>(&archived[0]).is_ok_and(|value| value == old)
    }
    assert!(
        is_archived_after_restart::<u32, u8>(300)
            && is_archived_after_restart::<_, Renamed>(Old { gold: 1, hp: 50 })
    );
    assert!(is_archived_after_restart::<_, Vec<Pet>>([OldPet::Cat, OldPet::Dodo]));
}

#[cfg(unix)]
#[test]
fn unreadable_file_is_a_store_error_and_not_damage() {
    let (directory, saves) = create_slot_with_saves(1..=2);
    let file = directory.path().join("quick.save");
    fs::remove_file(&file).unwrap();
    std::os::unix::fs::symlink("quick.save", &file).unwrap();
    assert!(matches!(saves.load::<u32>("quick"), Err(Error::Store { .. })));
    assert!(matches!(saves.recover::<u32>("quick"), Err(Error::Store { .. })));
    saves.save("quick", &3).unwrap();
    assert_eq!(saves.load::<u32>("quick").unwrap(), 3);
}

#[cfg(unix)]
#[test]
fn save_writes_through_a_symbolic_link() {
    let directory = tempfile::tempdir().unwrap();
    let synced = tempfile::tempdir().unwrap();
    let link = directory.path().join("quick.save");
    let target = synced.path().join("cloud.save");
    std::os::unix::fs::symlink("second link", &link).unwrap();
    std::os::unix::fs::symlink(&target, directory.path().join("second link")).unwrap();
    let saves = Saves::open(&directory).unwrap();
    for value in 1..=5u32 {
        saves.save("quick", &value).unwrap();
    }
    assert!(link.is_symlink());
    assert_eq!(from_bytes::<u32>(&fs::read(&target).unwrap()).unwrap(), 5);
    assert_eq!(read_backup_values(&directory), [4, 3, 2]);
    assert_eq!(fs::read_dir(&synced).unwrap().count(), 1, "only the target is in the synced directory");

    fs::write(&target, "junk").unwrap();
    assert_eq!(saves.recover::<u32>("quick").unwrap().value, 4);
    assert_eq!(from_bytes::<u32>(&fs::read(&target).unwrap()).unwrap(), 4);

    drop(synced);
    let error = saves.load_or_else("quick", || 0u32).unwrap_err();
    assert!(error.to_string().contains("symbolic link into"), "{error}");
    saves.save("quick", &6u32).unwrap_err();
    assert!(link.is_symlink());
}

#[test]
fn rename_can_change_only_the_letter_case() {
    let (_directory, saves) = create_slot_with_saves(1..=3);
    saves.rename("quick", "Quick").unwrap();
    let slots = saves.list().unwrap();
    assert_eq!(
        Vec::from_iter(slots.iter().map(|slot| (&*slot.name, slot.retained_files.len()))),
        [("Quick", 2)]
    );
    saves.save("other", &0u32).unwrap();
    assert!(matches!(saves.rename("other", "QUICK"), Err(Error::BadName { .. })));
    assert!(matches!(saves.rename("Quick", "Quick"), Err(Error::Exists { .. })));
    assert_eq!(saves.load::<u32>("Quick").unwrap(), 3);
}
