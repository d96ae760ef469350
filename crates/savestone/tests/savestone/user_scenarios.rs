//! Tests sequences from ordinary play, which must neither lose progress nor set `unloaded_progress` without
//! cause. That field makes a game ask the player about a replaced save that it had never loaded.
//!
//! A *slot* is a named save, and a *playthrough* is all saves that descend from one new game. A replaced file
//! is normally a *backup*, and is *archived* only if it may hold other progress. A *key* names an object that
//! a level's author defined (*placed*). `launch_game` simulates a restart, and `set_file` cloud sync or
//! damage.

use savestone::{Error, Id, Registry, RetentionReason, Saves, Snapshot, World};

use crate::faulty_store::FaultyStore;

fn launch_game(store: &FaultyStore) -> Saves {
    Saves::in_store(store.clone())
}

fn write_autosave(saves: &Saves, value: u32) -> savestone::SaveReport {
    saves.start_autosave(Snapshot::of(value)).wait().unwrap()
}

fn list_latest_values(saves: &Saves) -> Vec<u32> {
    let preview = saves.without_load_tracking();
    let playthroughs = saves.list_playthroughs().unwrap();
    playthroughs
        .iter()
        .map(|playthrough| preview.load(&playthrough.get_latest_slot().name).unwrap())
        .collect()
}

#[test]
fn alternating_between_two_devices_archives_nothing() {
    let devices = [FaultyStore::default(), FaultyStore::default()];
    for round in 0..20 {
        let (device, other_device) = (&devices[round % 2], &devices[1 - round % 2]);
        let saves = launch_game(device);
        let value = saves.load_or_else("quick", || 0u32).unwrap();
        (1..=3).for_each(|step| saves.save("quick", &(value + step)).unwrap());
        other_device.set_file("quick.save", device.get_file("quick.save"));
    }
    let history = launch_game(&devices[0]).list_history("quick").unwrap();
    assert_eq!(Vec::from_iter(history.iter().map(|entry| entry.reason)), [RetentionReason::Backup; 3]);
}

#[test]
fn previews_and_failed_loads_leave_the_running_game_in_its_playthrough() {
    let store = FaultyStore::default();
    let saves = launch_game(&store);
    for first_value in [10, 20] {
        saves.start_playthrough();
        (first_value..first_value + 3).for_each(|value| drop(write_autosave(&saves, value)));
        saves.save("quick", &(first_value + 3)).unwrap();
    }
    store.set_file("broken.save", "junk");
    assert_eq!(saves.load_from_history::<u32>(&saves.list_history("quick").unwrap()[0]).unwrap(), 13);
    assert_eq!(list_latest_values(&saves), [23, 12]);
    saves.load::<u32>("broken").unwrap_err();
    (24..32).for_each(|value| assert_eq!(write_autosave(&saves, value).unloaded_progress, None));
    assert_eq!(list_latest_values(&saves), [31, 12]);
}

#[test]
fn ancestors_of_a_loaded_save_are_not_reported_as_unloaded() {
    let store = FaultyStore::default();
    let saves = launch_game(&store);
    saves.save("manual", &1u32).unwrap();
    (2..5).for_each(|value| drop(write_autosave(&saves, value)));
    saves.save("quick", &5u32).unwrap();

    let saves = launch_game(&store);
    assert_eq!(["quick", "manual"].map(|slot| saves.load::<u32>(slot).unwrap()), [5, 1]);
    (6..9).for_each(|value| assert_eq!(write_autosave(&saves, value).unloaded_progress, None));
}

#[test]
fn restored_slot_becomes_the_latest_slot() {
    for slot in ["quick", "autosave 1"] {
        let saves = launch_game(&FaultyStore::default());
        for value in 1..=5u32 {
            saves.save("quick", &value).unwrap();
            write_autosave(&saves, value);
        }
        saves.restore(&saves.list_history(slot).unwrap()[0]).unwrap();
        assert_eq!(saves.find_latest_slot().unwrap().unwrap(), slot);
        assert_eq!(saves.latest_autosave().unwrap().unwrap() == slot, slot != "quick");
    }
}

#[test]
fn deleting_playthroughs_in_either_order_removes_all_their_files() {
    for first_index in 0..2 {
        let store = FaultyStore::default();
        let saves = launch_game(&store);
        for value in [50, 1] {
            saves.start_playthrough();
            write_autosave(&saves, value);
            saves.save("quick", &value).unwrap();
        }
        saves.delete_playthrough(saves.list_playthroughs().unwrap()[first_index].id).unwrap();
        assert_eq!(list_latest_values(&saves), [[50], [1]][first_index]);
        saves.delete_playthrough(saves.list_playthroughs().unwrap()[0].id).unwrap();
        assert_eq!(store.count_files(), 0);
    }
}

#[test]
fn damage_error_reports_that_the_backup_belongs_to_another_playthrough() {
    let store = FaultyStore::default();
    (1..=2u32).for_each(|value| launch_game(&store).save("quick", &value).unwrap());
    store.set_file("quick.save", "junk");
    let message = launch_game(&store).load::<u32>("quick").unwrap_err().to_string();
    assert!(message.contains("of the playthrough that had the slot before"), "{message}");
}

#[test]
fn damaged_settings_file_is_not_the_latest_slot() {
    let store = FaultyStore::default();
    store.set_file("settings.save", "junk");
    assert_eq!(launch_game(&store).find_latest_slot().unwrap(), None);
}

#[test]
fn key_placed_again_after_a_level_rename_keeps_its_state_and_references() {
    let create_registry = |level: &'static str, keys: &'static [&str]| {
        let registry =
            Registry::default().table::<u32>("gold").global::<Option<Id>>("quest").levels(move |placed| {
                if placed.level() == level {
                    keys.iter().for_each(|key| _ = placed.add(key, 200u32));
                }
                Ok(())
            });
        if level == "tomb" { registry.renamed_level("crypt", "tomb") } else { registry }
    };
    let first_registry = create_registry("crypt", &["kept", "looted", "destroyed"]);
    for final_level in ["crypt", "town"] {
        let mut world = World::new(&first_registry);
        let crypt = world.enter("crypt").unwrap();
        crypt.table_mut().insert(Id::placed("crypt", "looted"), 0u32);
        crypt.destroy(Id::placed("crypt", "destroyed"));
        *world.global_mut() = Some(Id::placed("crypt", "looted"));
        world.enter(final_level).unwrap();
        for keys in [&["kept"][..], &["kept"], &["kept", "looted", "destroyed"]] {
            world = World::from_bytes(&world.to_bytes().unwrap(), &create_registry("tomb", keys)).unwrap();
        }
        assert_eq!(*world.global::<Option<Id>>(), Some(Id::placed("tomb", "looted")));
        let gold = world.enter("tomb").unwrap().table::<u32>();
        assert_eq!(["looted", "destroyed"].map(|key| gold.get(Id::placed("tomb", key))), [Some(&0), None]);

        let downgraded = World::from_bytes(&world.to_bytes().unwrap(), &first_registry);
        assert!(matches!(downgraded, Err(Error::UnknownMigration { .. })), "{downgraded:?}");
    }
}
