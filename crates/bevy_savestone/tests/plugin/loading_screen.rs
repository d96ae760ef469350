//! Levels that take several frames to build, and restores that are spread over frames.

use std::time::Duration;

use bevy::time::{TimePlugin, TimeUpdateStrategy};

use crate::harness::*;

const OBJECT_COUNT: u32 = 20_000;

/// A budget of zero makes one step of progress in each frame.
fn launch_sliced_game(store: &MemoryStore) -> Game {
    Game::with_plugin(create_plugin(store).with_restore_budget(Duration::ZERO), |app| {
        app.save_component::<Health>("health")
            .save_component::<Tag>("tag")
            .save_component::<Follows>("follows");
        app.add_plugins(TimePlugin)
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(10)));
    })
}

fn save_large_level(store: &MemoryStore) {
    let mut game = Game::new(store, |_| {});
    let leader = game.spawn((Save, Tag::new("leader"))).id();
    game.spawn_batch((0..OBJECT_COUNT).map(|health| (Save, Health(health), Follows(leader))));
    game.save_slot();
}

#[track_caller]
fn assert_complete(game: &mut Game) {
    assert!(
        game.collect_sorted::<Health>().into_iter().eq((0..OBJECT_COUNT).map(Health)),
        "objects are missing or changed"
    );
    let expected_references = vec![Follows(game.find_entity("leader")); OBJECT_COUNT as usize];
    assert!(game.collect_components::<Follows>() == expected_references, "references are missing or wrong");
}

fn start_sliced_load(game: &mut Game) {
    game.run_until_idle().commands().load("slot");
    game.flush();
    game.run_until(|world| world.contains_resource::<Restoring>());
}

#[test]
fn sliced_load_reports_progress_with_time_paused_and_a_save_waits_for_it() {
    let store = MemoryStore::default();
    save_large_level(&store);
    let mut game = launch_sliced_game(&store);
    start_sliced_load(&mut game);
    game.commands().save("during");
    game.flush();
    let mut fractions = Vec::new();
    while let Some(fraction) = game.resource::<Savestone>().load_progress() {
        assert!(fractions.len() < 100, "the load does not finish");
        assert_eq!(game.resource::<Time>().delta(), Duration::ZERO);
        fractions.push(fraction);
        game.app.update();
    }
    assert!(fractions.len() > 5 && fractions.is_sorted() && fractions[0] < fractions[5], "{fractions:?}");
    assert_complete(game.run_until_idle());
    assert!(!game.contains_resource::<Restoring>() && !game.resource::<Time>().delta().is_zero());
    assert_complete(Game::new(&store, |_| {}).run_commands(|commands| commands.load("during")));
}

#[test]
fn exit_during_a_sliced_load_writes_a_complete_save() {
    let store = MemoryStore::default();
    save_large_level(&store);
    let mut game = launch_sliced_game(&store);
    start_sliced_load(&mut game);
    game.commands().save("on exit");
    game.flush();
    game.write_message(AppExit::Success);
    game.app.update();
    assert_complete(Game::new(&store, |_| {}).run_commands(|commands| commands.load("on exit")));
}

/// The level `forest` takes three frames, each of which spawns scenery, a placed tree and a saved squirrel.
fn add_slow_level(app: &mut App) {
    let build_forest = |scenery: Query<&Name>, mut commands: Commands| {
        let step = scenery.count();
        commands.spawn(Name::new("grass"));
        commands.spawn((Placed::new(format!("tree{step}")), Tag(format!("tree{step}")), Health(10)));
        commands.spawn((Save, Tag::new("squirrel")));
        if step < 2 {
            commands.keep_building(step as f32 / 3.0);
        }
    };
    app.add_systems(ContinueBuild, build_forest.run_if(in_level("forest")));
}

const FOREST_TAGS: &str = "squirrel squirrel squirrel tree0 tree1 tree2";

#[test]
fn level_is_restored_when_its_build_has_finished() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, add_slow_level);
    game.run_commands(|commands| {
        commands.travel("forest");
        commands.save("on arrival");
    });
    game.find_entity_mut("tree2").insert(Health(2));
    game.travel_to("main");
    assert!(game.collect_components::<Name>().is_empty());
    assert_eq!(game.open_level("forest").format_tags(), FOREST_TAGS);
    game.save_slot();

    let mut game = Game::new(&store, add_slow_level);
    assert_eq!(game.load_slot().get_component("tree2"), Some(Health(2)));
    assert_eq!(game.run_commands(|commands| commands.load("on arrival")).format_tags(), FOREST_TAGS);
}

#[test]
fn exit_during_a_build_loses_and_doubles_nothing() {
    for is_first_visit in [true, false] {
        let store = MemoryStore::default();
        let mut game = Game::new(&store, add_slow_level);
        if !is_first_visit {
            game.travel_to("forest").find_entity_mut("tree2").insert(Health(2));
            game.travel_to("main");
        }
        game.commands().travel("forest");
        game.commands().save("slot");
        game.flush();
        game.write_message(AppExit::Success);
        game.app.update();

        let mut game = Game::new(&store, add_slow_level);
        assert_eq!(game.load_slot().format_tags(), FOREST_TAGS);
        assert_eq!(game.get_component("tree2"), Some(Health(if is_first_visit { 10 } else { 2 })));
    }
}
