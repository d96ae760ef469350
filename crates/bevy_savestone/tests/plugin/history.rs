//! Playthroughs, the earlier files of a slot, and the recovery of a damaged autosave.

use bevy_savestone::savestone::store::{Expected, Store, Write};
use bevy_savestone::savestone::{HistoryEntry, PlaythroughId};

use crate::harness::*;

#[derive(Resource, Default)]
struct Listings {
    playthroughs: Vec<PlaythroughId>,
    entries: Vec<HistoryEntry>,
}

fn record_listings(app: &mut App) {
    app.init_resource::<Listings>();
    app.add_observer(|listed: On<PlaythroughsListed>, mut listings: ResMut<Listings>| {
        listings.playthroughs = listed.playthroughs.iter().map(|playthrough| playthrough.id).collect();
    });
    app.add_observer(|listed: On<HistoryListed>, mut listings: ResMut<Listings>| {
        listings.entries = listed.entries.clone()
    });
}

#[test]
fn playthroughs_are_listed_continued_and_deleted() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    for score in [1, 2] {
        game.run_commands(|commands| commands.new_game()).insert_resource(Score(score));
        game.run_commands(|commands| commands.autosave());
        // The latest slot is found by its time, which has a resolution of a millisecond.
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    let mut game = Game::new(&store, record_listings);
    assert_eq!(game.run_commands(|commands| commands.continue_game()).resource::<Score>(), &Score(2));
    let playthroughs = game
        .run_commands(|commands| commands.list_playthroughs())
        .resource::<Listings>()
        .playthroughs
        .clone();
    game.run_commands(|commands| commands.delete_playthrough(playthroughs[0]));
    assert_eq!(game.resource::<Listings>().playthroughs, [playthroughs[1]]);
    assert_eq!(game.run_commands(|commands| commands.continue_game()).resource::<Score>(), &Score(1));
}

#[test]
fn earlier_files_are_listed_loaded_restored_and_deleted() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, record_listings);
    for score in [1, 2, 3] {
        game.insert_resource(Score(score));
        game.save_slot();
    }
    let entries =
        game.run_commands(|commands| commands.list_history("slot")).resource::<Listings>().entries.clone();
    assert_eq!(
        game.run_commands(|commands| commands.load_from_history(entries[0].clone())).resource::<Score>(),
        &Score(2)
    );
    game.run_commands(|commands| commands.delete_from_history(entries[0].clone()));
    assert_eq!(game.resource::<Listings>().entries, entries[1..]);
    game.run_commands(|commands| commands.restore_from_history(entries[1].clone()));
    assert_eq!(Game::new(&store, |_| {}).load_slot().resource::<Score>(), &Score(1));
}

#[test]
fn failed_autosave_load_names_a_slot_that_can_be_recovered() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    // The fourth autosave replaces the first. Its newest backup is the third.
    for score in 1..=4 {
        game.insert_resource(Score(score));
        game.run_commands(|commands| commands.autosave());
    }
    let mut bytes = open_saves(&store).export("autosave 1").unwrap().to_vec();
    *bytes.last_mut().unwrap() ^= 1;
    bevy::tasks::block_on(store.write(Write::new("autosave 1.save", &[bytes.into()], Expected::Anything)))
        .map(|_| ())
        .unwrap();

    let mut game = Game::new(&store, |app| {
        app.add_observer(|failed: On<LoadFailed>, mut commands: Commands| commands.recover(&failed.slot));
    });
    game.run_commands(|commands| commands.load_autosave()).run_until_idle();
    assert_eq!(game.resource::<Score>(), &Score(3));
    assert!(game.take_failures().concat().starts_with("load autosave 1:"));
}
