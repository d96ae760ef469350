//! The conformance suite for a [`Store`].
//!
//! A `Store` is a flat set of files. The first checks call it directly, and the others through `Saves`, which
//! keeps each *slot* (a named save) in `<slot>.save`. Replaced files are *retained*, and form the slot's
//! *history*. If another writer has changed a slot, a save gives `Error::Conflict` in a *shared* store (one
//! that other machines write to); in any other store, the save retains and reports that writer's file.
//!
//! The checks run in order on one store, and each depends on the slots that the earlier ones left.

use crate::error::Error;
use crate::file::{from_bytes, to_bytes};
use crate::saves::Saves;
use crate::slots::RetentionReason;
use crate::store::{Bytes, Expected, Store, Write, Written};
use crate::world::Snapshot;

/// Checks that a store implements [`Store`] correctly, and that slots behave in it as documented. Each call
/// of `open` must return a new handle on the same store, which must be empty at first.
///
/// ```
/// let store = savestone::store::MemoryStore::default();
/// pollster::block_on(savestone::testing::check_store(|| store.clone()));
/// ```
///
/// # Panics
/// At the first check that fails.
pub async fn check_store<S: Store>(open: impl Fn() -> S) {
    let store = open();
    let saves = Saves::in_store(open());
    check_compare_and_swap(&store).await;
    check_rename(&store).await;
    check_backups_and_recovery(&store, &saves).await;
    check_two_writers(store.is_shared(), &saves, &Saves::in_store(open())).await;
    check_menu_calls(&saves).await;
    check_two_autosavers(store.is_shared(), &saves, &Saves::in_store(open())).await;
    check_names(&saves).await;
    check_deletion(&store, &Saves::in_store(open())).await;
}

async fn write_text(store: &impl Store, name: &str, text: &'static str, expected: Expected) -> Written {
    let pieces = <[_; 2]>::from(text.split_at(text.len() / 2)).map(Bytes::from);
    store.write(Write::new(name, &pieces, expected)).await.unwrap()
}

async fn check_compare_and_swap(store: &impl Store) {
    assert!(store.read("a").await.unwrap().is_none() && store.read_start("a", 9).await.unwrap().is_none());
    assert_eq!(write_text(store, "a", "first", Expected::Nothing).await, Written::Durable);
    assert_eq!(
        write_text(store, "a", "first", Expected::Nothing).await,
        Written::Conflict,
        "a file with equal bytes must still be a conflict"
    );
    let first = Expected::Version(store.read("a").await.unwrap().unwrap().version);
    assert_eq!(write_text(store, "a", "second", first.clone()).await, Written::Durable);
    assert_eq!(write_text(store, "a", "third", first.clone()).await, Written::Conflict);
    assert_eq!(store.read("a").await.unwrap().unwrap().bytes, "second");
    assert!(store.read_start("a", 3).await.unwrap().unwrap().starts_with(b"sec"));
    assert_eq!(write_text(store, "a", "", Expected::Anything).await, Written::Durable);
    assert_eq!(store.read_start("a", 99).await.unwrap().unwrap(), "");
    for _ in 0..2 {
        store.delete("a").await.unwrap();
    }
    assert_eq!(write_text(store, "a", "fourth", first).await, Written::Conflict);
}

async fn check_rename(store: &impl Store) {
    for (name, text) in [("a", "first"), ("b", "second")] {
        assert_eq!(write_text(store, name, text, Expected::Nothing).await, Written::Durable);
    }
    assert_eq!(store.rename("a", "b").await.unwrap(), Written::Conflict);
    assert_eq!(store.rename("a", "c").await.unwrap(), Written::Durable);
    assert_eq!(store.rename("a", "d").await.unwrap_err().kind(), std::io::ErrorKind::NotFound);
    for (name, text) in [("c", "first"), ("b", "second")] {
        assert_eq!(store.read(name).await.unwrap().unwrap().bytes, text);
        store.delete(name).await.unwrap();
    }
}

/// Returns the bytes of the files that the slot `quick` retained for `reason`, newest first.
async fn read_retained_files(store: &impl Store, saves: &Saves, reason: RetentionReason) -> Vec<Bytes> {
    let mut files = Vec::new();
    for entry in saves.list_history_async("quick").await.unwrap() {
        if entry.reason == reason {
            files.push(store.read(&entry.file_name).await.unwrap().unwrap().bytes);
        }
    }
    files
}

async fn check_backups_and_recovery(store: &impl Store, saves: &Saves) {
    assert!(matches!(saves.load_async::<u32>("quick").await, Err(Error::NotFound { good_backup: None, .. })));
    // The values exceed `u8::MAX`, so that a load as `u8` fails below.
    for value in 300..306u32 {
        saves.save_async("quick", &value).await.unwrap();
    }
    let decode_all =
        |files: Vec<Bytes>| Vec::from_iter(files.iter().map(|bytes| from_bytes::<u32>(bytes).unwrap()));
    assert_eq!(decode_all(read_retained_files(store, saves, RetentionReason::Backup).await), [304, 303, 302]);

    assert_eq!(write_text(store, "quick.save", "junk", Expected::Anything).await, Written::Durable);
    assert!(matches!(
        saves.load_async::<u32>("quick").await,
        Err(Error::Damaged { good_backup: Some(_), .. })
    ));
    assert!(matches!(saves.export_async("quick").await, Err(Error::Damaged { good_backup: Some(_), .. })));
    let recovered = saves.recover_async::<u32>("quick").await.unwrap();
    assert!(recovered.value == 304 && recovered.write_error.is_none(), "{recovered:?}");
    assert_eq!(read_retained_files(store, saves, RetentionReason::Damaged).await, ["junk"]);

    saves.load_async::<u8>("quick").await.unwrap_err();
    for value in 0..5u8 {
        saves.save_async("quick", &value).await.unwrap();
    }
    assert_eq!(decode_all(read_retained_files(store, saves, RetentionReason::LoadFailed).await), [304]);
}

async fn check_two_writers(is_shared: bool, ours: &Saves, theirs: &Saves) {
    assert_eq!(theirs.load_async::<u32>("quick").await.unwrap(), 4);
    ours.save_async("quick", &5).await.unwrap();
    theirs.verify_async("quick").await.unwrap();
    let stale_save = theirs.save_with_report_async("quick", &6).await;
    if is_shared {
        assert!(matches!(stale_save, Err(Error::Conflict { .. })), "{stale_save:?}");
        assert!(matches!(theirs.delete_async("quick").await, Err(Error::Conflict { .. })));
        theirs.load_async::<String>("quick").await.unwrap_err();
        assert!(
            matches!(theirs.save_async("quick", &6).await, Err(Error::Conflict { .. })),
            "a failed load must not count as having seen the file"
        );
        assert_eq!(theirs.load_async::<u32>("quick").await.unwrap(), 5);
        theirs.save_async("quick", &6).await.unwrap();
    } else {
        let archived_entry =
            stale_save.unwrap().unloaded_progress.expect("the other writer's save must be reported");
        assert_eq!(theirs.load_from_history_async::<u32>(&archived_entry).await.unwrap(), 5);
    }
    assert_eq!(ours.load_async::<u32>("quick").await.unwrap(), 6);
}

async fn check_menu_calls(saves: &Saves) {
    let thumbnail = Vec::from_iter(
        (0..50_000u64).flat_map(|index| xxhash_rust::xxh3::xxh3_64(&index.to_le_bytes()).to_le_bytes()),
    );
    let task = saves.start_save("big", Snapshot::of(7).title("Crypt").thumbnail(thumbnail.clone()));
    let metadata = saves.list_async().await.unwrap().remove(0).metadata.unwrap();
    assert!(metadata.title == "Crypt" && metadata.thumbnail == thumbnail);
    assert_eq!(task.await.unwrap().bytes, saves.export_async("big").await.unwrap().len() as u64);

    assert!(matches!(saves.copy_async("quick", "big").await, Err(Error::Exists { .. })));
    let history_length = saves.list_history_async("quick").await.unwrap().len();
    saves.rename_async("quick", "slow").await.unwrap();
    assert_eq!(saves.list_history_async("slow").await.unwrap().len(), history_length);
    saves.save_async("slow", &8).await.unwrap();
    saves.save_async("quick", &9).await.unwrap();

    let file = to_bytes(&10).unwrap();
    saves.import_async("quick", file[..file.len() - 1].to_vec()).await.unwrap_err();
    assert_eq!(saves.load_async::<u32>("quick").await.unwrap(), 9);
    saves.import_async("quick", file.clone()).await.unwrap();
    assert_eq!(saves.export_async("quick").await.unwrap(), file);

    for value in 0..5u32 {
        saves.start_autosave(Snapshot::of(value)).await.unwrap();
    }
    let latest = saves.latest_autosave_async().await.unwrap().unwrap();
    assert_eq!((&*latest, saves.start_load::<u32>(&latest).await.unwrap()), ("autosave 2", 4));
}

async fn check_two_autosavers(is_shared: bool, ours: &Saves, theirs: &Saves) {
    theirs.load_async::<u32>("autosave 2").await.unwrap();
    ours.start_autosave(Snapshot::of(5u32)).await.unwrap();
    let stale_save = theirs.start_autosave(Snapshot::of(6u32)).await;
    let is_conflict = matches!(stale_save, Err(Error::Conflict { .. }));
    assert!(if is_shared { is_conflict } else { stale_save.is_ok() }, "{stale_save:?}");
}

async fn check_names(saves: &Saves) {
    for name in ["存档 1 🐉", "100% & #1 + [a]", "%41", "a.save", &"é".repeat(100)] {
        for _ in 0..2 {
            saves.save_async(name, name).await.unwrap();
        }
        assert_eq!(saves.load_async::<String>(name).await.unwrap(), name);
        let slots = saves.list_async().await.unwrap();
        assert!(slots.iter().any(|slot| slot.name == name && slot.retained_files.len() == 1), "{name}");
    }
    assert!(matches!(saves.save_async("QUICK", &1).await, Err(Error::BadName { .. })));
}

async fn check_deletion(store: &impl Store, saves: &Saves) {
    for slot in saves.list_async().await.unwrap() {
        saves.delete_async(&slot.name).await.unwrap();
    }
    saves.save_async("QUICK", &1).await.unwrap();
    saves.delete_async("QUICK").await.unwrap();
    assert!(saves.list_async().await.unwrap().is_empty());
    let mut file_names = store.list().await.unwrap();
    // In a shared store, a tombstone (a marker of the deletion) stays under the name of each slot.
    let is_tombstone = |name: &str| store.is_shared() && name.ends_with(".save");
    file_names.retain(|name| !name.starts_with('.') && !is_tombstone(name));
    assert!(file_names.is_empty(), "deleted slots left {file_names:?}");
}
