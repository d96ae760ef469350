//! Tests `Placed` entities: those that the author of a level defines, each identified by a key.

use crate::harness::*;

/// Returns an app configuration in which every level has an unsaved floor and one placed entity per key.
fn make_level_setup(keys: &'static [&str]) -> impl Fn(&mut App) {
    move |app| {
        app.add_systems(BuildLevel, move |mut commands: Commands| {
            commands.spawn(Tag::new("floor"));
            for &key in keys {
                commands.spawn((Placed::new(key), Tag::new(key), Health(10), Visual));
            }
        });
    }
}

#[test]
fn load_updates_existing_placed_entities_without_respawning_them() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, make_level_setup(&["chest", "gate", "key"]));
    game.find_entity_mut("gate").insert(Health(3));
    game.find_entity_mut("chest").remove::<Health>();
    game.find_entity_mut("key").despawn();
    game.save_slot();

    let mut game = Game::new(&store, make_level_setup(&["chest", "gate", "key"]));
    let gate = game.find_entity("gate");
    let floor = game.find_entity("floor");
    let holder = game.spawn(Save).add_child(gate).id();
    game.entity_mut(gate).insert(Follows(holder));
    assert_eq!(game.load_slot().load_slot().load_slot().format_tags(), "chest floor gate");
    assert_eq!(game.find_entity("gate"), gate);
    assert_eq!(game.find_entity("floor"), floor);
    assert_eq!(game.get_component("gate"), Some(Health(3)));
    assert_eq!(game.get_component("gate"), Some(Visual));
    assert_eq!(game.get_component::<Health>("chest"), None);
    assert!(game.get_component::<Follows>("gate").is_none());
    assert!(game.get_component::<ChildOf>("gate").is_none());
}

#[test]
fn placed_entity_despawned_after_the_save_is_restored_with_unsaved_components() {
    let mut game = Game::new(&MemoryStore::default(), make_level_setup(&["gate", "key"]));
    game.find_entity_mut("key").insert(Health(4));
    game.save_slot().find_entity_mut("key").despawn();
    assert_eq!(game.load_slot().format_tags(), "floor gate key");
    assert_eq!(game.get_component("key"), Some(Health(4)));
    assert_eq!(game.get_component("key"), Some(Visual));
}

#[test]
fn adding_and_removing_placement_keys_preserves_saved_values() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, make_level_setup(&["gate", "statue"]));
    game.find_entity_mut("statue").insert(Health(1));
    game.save_slot();

    let mut game = Game::new(&store, make_level_setup(&["gate", "lever"]));
    game.find_entity_mut("lever").insert(Health(0));
    assert_eq!(game.load_slot().format_tags(), "floor gate lever");
    assert_eq!(
        game.get_component("lever"),
        Some(Health(10)),
        "a placed entity that is not in the save must be reset to its initial values"
    );
    game.save_slot();

    let mut game = Game::new(&store, make_level_setup(&["gate", "statue"]));
    assert_eq!(game.load_slot().get_component("statue"), Some(Health(1)));
}

#[test]
fn placed_entities_spawned_after_a_load_get_saved_values_and_references() {
    let spawn_scene = |game: &mut Game| {
        let root = game.spawn_empty().id();
        game.spawn_batch(
            ["gate", "key"].map(|key| (Placed::new(key), Tag::new(key), Health(10), Visual, ChildOf(root))),
        );
        game.run_until_idle();
    };
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    spawn_scene(&mut game);
    let gate = game.find_entity_mut("gate").insert(Health(3)).id();
    game.spawn((Save, Tag::new("guard"), Follows(gate), ChildOf(gate)));
    game.find_entity_mut("key").despawn();
    game.save_slot();

    let mut game = Game::new(&store, |_| {});
    assert_eq!(game.load_slot().save_slot().load_slot().format_tags(), "guard");
    spawn_scene(&mut game);
    let gate = game.find_entity("gate");
    assert_eq!(game.format_tags(), "gate guard");
    assert_eq!(game.get_component("gate"), Some(Health(3)));
    assert_eq!(game.get_component("guard"), Some(Follows(gate)));
    assert_eq!(game.get_component("guard"), Some(ChildOf(gate)));
    assert!(
        game.get_component::<ChildOf>("gate").is_some(),
        "the entity must remain a child of its scene root"
    );

    // No `BuildLevel` system spawns the gate, so the load respawns it from the save, without `Visual`.
    // When the scene is spawned again, its gate replaces the respawned one and takes its values.
    game.find_entity_mut("gate").despawn();
    assert_eq!(game.load_slot().get_component("gate"), Some(Health(3)));
    assert_eq!(game.get_component::<Visual>("gate"), None);
    game.find_entity_mut("gate").insert(Health(2));
    spawn_scene(&mut game);
    let gate = game.find_entity("gate");
    assert_eq!(game.get_component("gate"), Some(Health(2)));
    assert_eq!(game.get_component("gate"), Some(Visual));
    assert_eq!(game.get_component("guard"), Some(ChildOf(gate)));
    assert_eq!(game.get_component("guard"), Some(Follows(gate)));
}

#[test]
fn duplicate_placement_key_is_reported() {
    let mut game = Game::new(&MemoryStore::default(), make_level_setup(&["gate", "gate"]));
    assert_eq!(
        game.take_failures(),
        [
            "place an entity: the level \"main\" could not be set up: two entities are placed under the key \"gate\""
        ]
    );
}

#[test]
fn new_game_restores_the_startup_state() {
    let mut game = Game::new(&MemoryStore::default(), |app| {
        make_level_setup(&["gate"])(app);
        app.insert_resource(Score(7)).add_systems(Startup, |mut commands: Commands| {
            commands.spawn((Carried, Tag::new("hero"), Health(5)));
            commands.spawn((Placed::new("well"), Tag::new("well")));
        });
        app.add_systems(BuildLevel, |mut commands: Commands| {
            commands.spawn((Save, Tag::new("rat")));
        });
    });
    let initial_tags = game.format_tags();
    game.find_entity_mut("gate").despawn();
    game.find_entity_mut("hero").insert(Health(1));
    game.insert_resource(Score(99));
    game.travel_to("cave").find_entity_mut("gate").despawn();
    assert_eq!(game.run_commands(|commands| commands.new_game()).format_tags(), initial_tags);
    assert_eq!(game.get_component("hero"), Some(Health(5)));
    assert_eq!(game.resource::<Score>(), &Score(7));
    assert_eq!(&**game.resource::<CurrentLevel>(), "main");
    assert_eq!(game.travel_to("cave").format_tags(), "floor gate hero rat");
    assert_eq!(
        game.run_commands(|commands| commands.new_game())
            .run_commands(|commands| commands.new_game())
            .format_tags(),
        initial_tags
    );
}

#[test]
fn removal_observer_of_a_despawned_placed_entity_takes_effect_once() {
    let mut game = Game::new(&MemoryStore::default(), |app| {
        app.add_systems(
            BuildLevel,
            (|mut commands: Commands| {
                commands.spawn((Placed::new("barrel"), Tag::new("barrel"), Visual));
            })
            .run_if(in_level("main")),
        );
        app.add_observer(|_: On<Remove, Visual>, mut commands: Commands| {
            commands.spawn((Save, Tag::new("loot")));
        });
    });
    game.find_entity_mut("barrel").despawn();
    assert_eq!(
        game.travel_to("cave")
            .travel_to("main")
            .travel_to("cave")
            .travel_to("main")
            .save_slot()
            .load_slot()
            .format_tags(),
        "loot"
    );
}

#[test]
fn placed_entity_regains_its_parent_and_survives_despawn_of_a_duplicate_parent() {
    let configure_app = |app: &mut App| {
        let build_level = |mut commands: Commands| {
            commands.spawn((Tag::new("hall"), children![(Placed::new("key"), Tag::new("key"))]));
            commands.spawn((Save, Tag::new("cart"), children![(Placed::new("lamp"), Tag::new("lamp"))]));
        };
        app.add_systems(BuildLevel, build_level.run_if(in_level("main")));
    };
    let store = MemoryStore::default();
    Game::new(&store, configure_app).save_slot();
    let mut game = Game::new(&store, configure_app);
    let lamp = game.load_slot().find_entity("lamp");
    game.find_entity_mut("key").insert(ChildOf(lamp));
    assert_eq!(game.load_slot().get_component("key"), Some(ChildOf(game.find_entity("hall"))));
    assert_eq!(
        game.travel_to("cave").travel_to("main").get_component("lamp"),
        Some(ChildOf(game.find_entity("cart")))
    );
}
