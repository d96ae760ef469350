//! Tests travel between levels, and levels that players build and save with `save_level`.

use crate::harness::*;
use crate::references::Likes;

fn add_town_and_cave_levels(app: &mut App) {
    let build_town = |mut commands: Commands| {
        commands.spawn(Tag::new("square"));
        commands.spawn((Placed::new("smith"), Tag::new("smith"), Health(10), Visual));
        commands.spawn((Placed::new("lamp"), Tag::new("lamp"), Visual));
        commands.spawn((Save, Tag::new("dog")));
    };
    let build_cave = |mut commands: Commands| {
        commands.spawn((Placed::new("bat"), Tag::new("bat")));
    };
    app.save_relationship::<Likes>("likes")
        .add_systems(BuildLevel, (build_town.run_if(in_level("main")), build_cave.run_if(in_level("cave"))));
}

#[test]
fn inactive_level_state_and_references_into_it_survive_a_restart() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, add_town_and_cave_levels);
    let smith = game.find_entity_mut("smith").insert(Health(2)).id();
    let dog = game.find_entity("dog");
    let hero = game
        .spawn((
            Carried,
            Tag::new("hero"),
            Follows(smith),
            Likes(dog),
            ChildOf(dog),
            children![(Save, Tag::new("hat")), Visual],
        ))
        .id();
    assert_eq!(game.travel_to("cave").format_tags(), "bat hat hero");
    assert_eq!(game.find_entity("hero"), hero);
    assert_eq!(game.collect_components::<Visual>().len(), 1);
    game.save_slot();

    let mut restarted = Game::new(&store, add_town_and_cave_levels);
    assert_eq!(restarted.load_slot().format_tags(), "bat hat hero");
    for game in [&mut game, &mut restarted] {
        let unloaded_target = game.get_component::<Follows>("hero").unwrap().0;
        assert_eq!(game.resource::<Savestone>().level_of(unloaded_target).unwrap(), Some("main"));
        assert_eq!(game.travel_to("main").format_tags(), "dog hat hero lamp smith square");
        let smith = game.find_entity("smith");
        let dog = game.find_entity("dog");
        assert_eq!(game.get_component("hero"), Some(Follows(smith)));
        assert_eq!(game.get_component("hero"), Some(Likes(dog)));
        assert_eq!(game.get_component("smith"), Some(Health(2)));
        assert_eq!(
            game.get_component::<ChildOf>("hero"),
            None,
            "travel must detach a carried entity from a parent that is not carried"
        );
    }
}

#[test]
fn carried_placed_entity_is_never_duplicated() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, add_town_and_cave_levels);
    let lamp = game.find_entity_mut("lamp").insert(Carried).id();
    game.travel_to("cave").travel_to("main");
    assert_eq!(game.find_entity("lamp"), lamp);
    assert_eq!(game.save_slot().load_slot().get_component("lamp"), Some(Visual));
    game.travel_to("cave").find_entity_mut("lamp").remove::<Carried>();
    assert_eq!(game.travel_to("main").save_slot().format_tags(), "dog smith square");

    let mut game = Game::new(&store, add_town_and_cave_levels);
    assert_eq!(game.load_slot().format_tags(), "dog smith square");
    assert_eq!(game.travel_to("cave").format_tags(), "bat lamp");
}

#[test]
fn send_to_level_moves_an_entity_with_its_children() {
    let mut game = Game::new(&MemoryStore::default(), add_town_and_cave_levels);
    let dog = game.find_entity_mut("dog").with_child((Save, Tag::new("flea"))).id();
    game.spawn((Carried, Tag::new("hero"), Follows(dog)));
    assert_eq!(
        game.run_commands(|commands| commands.send_to_level(dog, "cave")).format_tags(),
        "hero lamp smith square"
    );
    assert_eq!(game.save_slot().load_slot().travel_to("cave").format_tags(), "bat dog flea hero");
    let dog = game.find_entity("dog");
    assert_eq!(game.get_component("hero"), Some(Follows(dog)));
    assert_eq!(game.get_component("flea"), Some(ChildOf(dog)));
}

#[test]
fn travel_to_a_level_that_fails_to_deserialize_leaves_world_unchanged() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Small(u8);
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    game.spawn((Save, Health(300)));
    game.travel_to("cave").spawn((Save, Health(1)));
    game.save_slot();
    let mut game = Game::with_plugin(create_plugin(&store), |app| {
        app.save_component::<Small>("health");
    });
    assert_eq!(
        game.load_slot().travel_to("main").take_failures(),
        ["travel: main.health[0]: 300 does not fit u8"]
    );
    assert_eq!(game.collect_components::<Small>().len(), 1);
    assert_eq!(&**game.resource::<CurrentLevel>(), "cave");
}

#[test]
fn playthrough_survives_extension_and_deletion_of_a_built_level() {
    let configure_app = |app: &mut App| {
        app.add_systems(
            BuildLevel,
            (|mut commands: Commands| commands.place_built("built")).run_if(in_level("arena")),
        );
        app.add_observer(|event: On<Respawned>, mut commands: Commands| {
            commands.entity(event.entity).insert(Visual);
        });
    };
    let store = MemoryStore::default();
    let mut game = Game::new(&store, configure_app);
    let [wall, _] = ["wall", "vase"].map(|name| game.spawn((Save, Tag::new(name), Health(10))).id());
    game.spawn((Save, Tag::new("lever"), Follows(wall)));
    game.spawn((Carried, Tag::new("hero")));
    game.run_commands(|commands| commands.save_level("built")).travel_to("arena");
    game.find_entity_mut("wall").insert(Health(4));
    game.find_entity_mut("vase").despawn();
    game.save_slot();
    let is_level: Vec<bool> = open_saves(&store)
        .list()
        .unwrap()
        .into_iter()
        .map(|slot| slot.metadata.unwrap().is_level_alone)
        .collect();
    assert_eq!(is_level, [true, false]);

    let mut game = Game::new(&store, configure_app);
    assert_eq!(
        game.load_slot().run_commands(|commands| commands.load("built")).format_tags(),
        "hero lever vase wall"
    );
    game.spawn((Save, Tag::new("platform")));
    game.run_commands(|commands| commands.save_level("built"));
    assert_eq!(game.load_slot().load_slot().format_tags(), "hero lever platform wall");
    let wall = game.find_entity("wall");
    assert_eq!(game.get_component("wall"), Some(Health(4)));
    assert_eq!(game.get_component("lever"), Some(Follows(wall)));
    assert_eq!(game.get_component("platform"), Some(Visual));

    open_saves(&store).delete("built").unwrap();
    assert_eq!(game.load_slot().format_tags(), "hero lever wall");
    assert_eq!(game.take_failures(), ["place a built level: there is no save named \"built\""]);
}

#[test]
fn unregistered_stored_components_are_preserved_with_their_entities() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    game.spawn_batch(
        [("stays", 1), ("dies", 2), ("travels", 3)]
            .map(|(name, health)| (Save, Tag::new(name), Health(health))),
    );
    game.save_slot();

    let mut game = Game::with_plugin(create_plugin(&store), |app| {
        app.save_component::<Tag>("tag");
    });
    game.load_slot().find_entity_mut("dies").despawn();
    game.find_entity_mut("travels").insert(Carried);
    assert_eq!(
        game.travel_to("cave").save_slot().resource::<Savestone>().unknown_names(),
        ["health", "score"].into()
    );

    let mut game = Game::new(&store, |_| {});
    assert_eq!(game.load_slot().collect_components::<Health>(), [Health(3)]);
    assert_eq!(game.travel_to("main").collect_sorted::<Health>(), [Health(1), Health(3)]);
}
