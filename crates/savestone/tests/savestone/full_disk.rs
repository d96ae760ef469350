//! Tests saving and recovery on a store that is full, or whose deletions fail.
//!
//! A *slot* is a named save, and its *history* is the files that it *retained* when saves replaced them,
//! normally three *backups*. A save to a full store deletes backups to free space, but never the *last good*
//! one: the newest intact file of a slot whose current file is damaged. Each save has a `tick` that
//! identifies it.

use savestone::{Error, RetentionReason, Saves};

use crate::faulty_store::FaultyStore;

/// The 1 MiB volume has space for four saves of this size, but not for five.
const SAVE_BYTES: usize = 220_000;

/// A tick, and bytes that do not compress.
type Game = (u32, Vec<u8>);

fn create_game(tick: u32, size: usize) -> Game {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(tick.into()).fill(&mut bytes);
    (tick, bytes)
}

fn open_one_mebibyte_volume() -> (FaultyStore, Saves) {
    let store = FaultyStore::default();
    store.lock_state().capacity = Some(1 << 20);
    (store.clone(), Saves::in_store(store))
}

fn list_retained_ticks(saves: &Saves, slot: &str) -> Vec<u32> {
    let history = saves.list_history(slot).unwrap();
    let intact = history.iter().filter(|entry| entry.reason != RetentionReason::Damaged);
    intact.map(|entry| saves.load_from_history::<Game>(entry).unwrap().0).collect()
}

#[test]
fn save_deletes_the_oldest_backups_of_its_slot() {
    let (_, saves) = open_one_mebibyte_volume();
    for tick in 1..=10 {
        saves.save("quick", &create_game(tick, SAVE_BYTES)).unwrap();
    }
    assert_eq!(saves.load::<Game>("quick").unwrap().0, 10);
    assert_eq!(list_retained_ticks(&saves, "quick"), [9, 8, 7]);
}

#[test]
fn save_deletes_the_backups_of_other_slots_unless_they_are_the_last_good_files() {
    let (store, saves) = open_one_mebibyte_volume();
    for slot in ["damaged", "intact"] {
        for tick in 1..=2 {
            saves.save(slot, &create_game(tick, SAVE_BYTES)).unwrap();
        }
    }
    store.set_file("damaged.save", vec![0; SAVE_BYTES]);
    saves.save("new", &create_game(3, SAVE_BYTES)).unwrap();
    assert_eq!(
        [list_retained_ticks(&saves, "damaged"), list_retained_ticks(&saves, "intact")],
        [vec![1], vec![]]
    );
    assert!(matches!(saves.save("another", &create_game(4, SAVE_BYTES)), Err(Error::Store { .. })));
    assert_eq!(list_retained_ticks(&saves, "damaged"), [1]);
}

#[test]
fn save_over_a_damaged_slot_never_deletes_its_last_good_backup() {
    let (store, saves) = open_one_mebibyte_volume();
    for tick in 1..=4 {
        saves.save("quick", &create_game(tick, SAVE_BYTES)).unwrap();
    }
    store.set_file("quick.save", vec![0; SAVE_BYTES]);
    // This save fits only after two of the three backups are deleted.
    saves.save("quick", &create_game(5, 500_000)).unwrap();
    assert_eq!(list_retained_ticks(&saves, "quick"), [3]);
}

#[test]
fn save_that_cannot_fit_deletes_no_backup() {
    let (_, saves) = open_one_mebibyte_volume();
    for tick in 1..=4 {
        saves.save("quick", &create_game(tick, 100_000)).unwrap();
    }
    // 2 MiB exceeds the entire volume.
    assert!(matches!(saves.save("quick", &create_game(5, 2 << 20)), Err(Error::Store { .. })));
    assert_eq!(list_retained_ticks(&saves, "quick"), [3, 2, 1]);
}

#[test]
fn recover_returns_the_value_although_it_cannot_write() {
    // The volume has space for two files of 400,000 bytes, and recovery would write a third.
    let (store, saves) = open_one_mebibyte_volume();
    for tick in 1..=2 {
        saves.save("quick", &create_game(tick, 400_000)).unwrap();
    }
    store.set_file("quick.save", vec![0; 400_000]);
    let recovered = saves.recover::<Game>("quick").unwrap();
    assert!(recovered.value == create_game(1, 400_000));
    assert!(matches!(recovered.write_error.as_deref(), Some(Error::Store { .. })));
    assert_eq!(list_retained_ticks(&saves, "quick"), [1], "the only good file must stay");
    saves.repair("quick").unwrap_err();

    store.lock_state().capacity = None;
    saves.save("quick", &create_game(3, 10)).unwrap();
    assert_eq!(saves.load::<Game>("quick").unwrap().0, 3);
}

#[test]
fn failed_deletions_are_reported_and_retried() {
    let store = FaultyStore::default();
    let saves = Saves::in_store(store.clone());
    store.lock_state().fails_deletions = true;
    for tick in 1..=6 {
        saves.save("quick", &tick).unwrap();
    }
    let failures = saves.failures();
    assert_eq!(failures.len(), 2, "one for each save that left an excess file");
    assert!(failures[0].to_string().starts_with("could not delete faulty/quick.save.1-"), "{}", failures[0]);

    store.lock_state().fails_deletions = false;
    saves.save("quick", &7).unwrap();
    // The current file and three backups.
    assert!(store.count_files() == 4 && saves.failures().is_empty());
}
