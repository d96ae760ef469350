//! Tests that each playthrough has its own autosaves, and that a menu can list, continue and delete it.
//!
//! A *playthrough* is all saves that descend from one new game. `World::new` starts one; for a *plain value*
//! (any other serde value), `Saves::start_playthrough` does. A *slot* is a named save. Each playthrough has a
//! *rotation* of three autosave slots, and each of those keeps one backup. A new `Saves` on the same store
//! simulates a restart.

use savestone::{Error, PlaythroughId, Registry, RetentionReason, Saves, Snapshot, World};

use crate::faulty_store::FaultyStore;

fn create_registry() -> Registry {
    Registry::default().global::<u32>("tick")
}

fn write_autosave_per_tick(saves: &Saves, world: &mut World, ticks: std::ops::RangeInclusive<u32>) {
    for tick in ticks {
        *world.global_mut::<u32>() = tick;
        saves.start_autosave(world.snapshot()).wait().unwrap();
    }
}

fn load_tick(saves: &Saves, slot: &str) -> u32 {
    *saves.load_world(slot, &create_registry()).unwrap().global()
}

/// Returns the tick in each slot of each playthrough, in the order of the listing.
fn list_ticks(saves: &Saves) -> Vec<Vec<u32>> {
    let playthroughs = saves.list_playthroughs().unwrap().into_iter();
    playthroughs
        .map(|playthrough| playthrough.slots.iter().map(|slot| load_tick(saves, &slot.name)).collect())
        .collect()
}

#[test]
fn new_game_leaves_the_autosaves_of_the_old_one_in_their_slots() {
    let store = FaultyStore::default();
    let saves = Saves::in_store(store.clone());
    let (mut first, mut second) = (World::new(&create_registry()), World::new(&create_registry()));
    write_autosave_per_tick(&saves, &mut first, 1..=20);
    write_autosave_per_tick(&saves, &mut second, 101..=120);
    assert_eq!(list_ticks(&saves), [[120, 119, 118], [20, 19, 18]]);
    // Two playthroughs, each with three autosave files and three backups.
    assert_eq!(store.count_files(), 2 * (3 + 3));

    let saves = Saves::in_store(store);
    let oldest = saves.list_playthroughs().unwrap().remove(1);
    assert_eq!(Some(oldest.id), first.get_playthrough());
    let mut continued = saves.load_world(&oldest.get_latest_slot().name, &create_registry()).unwrap();
    write_autosave_per_tick(&saves, &mut continued, 21..=21);
    assert_eq!(list_ticks(&saves), [[21, 20, 19], [120, 119, 118]]);
    assert_eq!(load_tick(&saves, &saves.latest_autosave().unwrap().unwrap()), 21);
    assert_eq!(saves.find_latest_slot().unwrap(), saves.latest_autosave().unwrap());
}

#[test]
fn plain_value_starts_a_playthrough_on_request_or_when_nothing_was_loaded() {
    let store = FaultyStore::default();
    let write_nine_autosaves = |saves: &Saves, start: u32| {
        for tick in start..start + 9 {
            saves.start_autosave(Snapshot::of(tick)).wait().unwrap();
        }
    };
    let saves = Saves::in_store(store.clone());
    write_nine_autosaves(&saves, 10);
    saves.start_playthrough();
    write_nine_autosaves(&saves, 20);
    write_nine_autosaves(&Saves::in_store(store), 30);
    let latest = saves
        .list_playthroughs()
        .unwrap()
        .into_iter()
        .map(|playthrough| playthrough.get_latest_slot().name.clone());
    // The last tick of each of the three playthroughs, newest first.
    assert_eq!(Vec::from_iter(latest.map(|slot| saves.load::<u32>(&slot).unwrap())), [38, 28, 18]);
}

#[test]
fn deleting_a_playthrough_leaves_every_file_of_another() {
    let store = FaultyStore::default();
    let saves = Saves::in_store(store.clone());
    let mut worlds = [1, 101].map(|first_tick| {
        let mut world = World::new(&create_registry());
        write_autosave_per_tick(&saves, &mut world, first_tick..=first_tick + 4);
        *world.global_mut::<u32>() += 1;
        saves.start_save("quick", world.snapshot()).wait().unwrap();
        world
    });
    worlds[1].enter("yard").unwrap();
    saves.start_save("built", worlds[1].level_alone("yard").unwrap().snapshot()).wait().unwrap();
    assert_eq!(list_ticks(&saves), [vec![106, 105, 104, 103], vec![5, 4, 3]]);

    saves.delete_playthrough(worlds[1].get_playthrough().unwrap()).unwrap();
    let remaining = saves.list_playthroughs().unwrap();
    assert_eq!(
        Vec::from_iter(remaining.iter().map(|playthrough| Some(playthrough.id))),
        [worlds[0].get_playthrough()]
    );
    // `quick` is recovered from the save of the first playthrough, which the second had replaced.
    assert_eq!(*saves.recover_world("quick", &create_registry()).unwrap().value.global::<u32>(), 6);

    saves.delete_playthrough(worlds[0].get_playthrough().unwrap()).unwrap();
    assert_eq!(Vec::from_iter(store.lock_state().files.keys()), ["built.save"]);
}

#[test]
fn recovering_damaged_autosaves_does_not_grow_the_rotation() {
    let store = FaultyStore::default();
    let saves = Saves::in_store(store.clone());
    let mut world = World::new(&create_registry());
    for round in 0..6 {
        write_autosave_per_tick(&saves, &mut world, 10 * round + 1..=10 * round + 4);
        let latest = saves.latest_autosave().unwrap().unwrap();
        store.set_file(&format!("{latest}.save"), "junk");
        assert_eq!(saves.find_latest_slot().unwrap().unwrap(), latest, "round {round}");
        world = saves.recover_world(&latest, &create_registry()).unwrap().value;
        assert_eq!(*world.global::<u32>(), 10 * round + 3);
        assert_eq!(load_tick(&saves, &saves.latest_autosave().unwrap().unwrap()), 10 * round + 3);
    }
    let slots = saves.list().unwrap();
    assert!(slots.len() == 3 && slots.iter().all(|slot| slot.autosave_number().is_some()));
    let mut reasons = slots.iter().flat_map(|slot| &slot.retained_files).map(|file| file.reason);
    assert!(!reasons.any(|reason| matches!(reason, RetentionReason::Diverged | RetentionReason::Abandoned)));
}

#[test]
fn damaged_autosave_of_an_old_playthrough_is_recovered_from_that_playthrough() {
    let store = FaultyStore::default();
    let saves = Saves::in_store(store.clone());
    let (mut first, mut second) = (World::new(&create_registry()), World::new(&create_registry()));
    write_autosave_per_tick(&saves, &mut first, 1..=3);
    store.set_file("autosave 3.save", "junk");
    write_autosave_per_tick(&saves, &mut second, 101..=109);
    assert_eq!(load_tick(&saves, &saves.latest_autosave().unwrap().unwrap()), 109);
    assert!(matches!(saves.load_world("autosave 3", &create_registry()), Err(Error::Damaged { .. })));
    assert_eq!(*saves.recover_world("autosave 3", &create_registry()).unwrap().value.global::<u32>(), 2);
}

#[test]
fn damage_to_either_slot_does_not_change_which_is_the_latest() {
    for (damaged_slot, expected) in [("old", "new"), ("new", "new")] {
        let store = FaultyStore::default();
        let saves = Saves::in_store(store.clone());
        for slot in ["new", "old", "old", "new"] {
            saves.save(slot, &1).unwrap();
        }
        store.set_file(&format!("{damaged_slot}.save"), "junk");
        assert_eq!(saves.find_latest_slot().unwrap().unwrap(), expected, "{damaged_slot} is damaged");
    }
}

#[test]
fn files_without_a_recorded_playthrough_count_as_one_playthrough() {
    let store = FaultyStore::default();
    for slot in ["a", "b"] {
        store.set_file(&format!("{slot}.save"), savestone::to_bytes(&1u32).unwrap());
    }
    let saves = Saves::in_store(store);
    saves.save("c", &saves.load::<u32>("a").unwrap()).unwrap();
    let [playthrough] = &saves.list_playthroughs().unwrap()[..] else { panic!("expected one playthrough") };
    assert_eq!((playthrough.id, playthrough.slots.len()), (PlaythroughId::UNRECORDED, 3));
    assert_eq!(playthrough.get_latest_slot().name, "c");
}
