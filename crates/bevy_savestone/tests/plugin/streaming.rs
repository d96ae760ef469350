//! Several levels open at once, entities that cross between them, and resetting one level.

use crate::harness::*;
use crate::scenes::{HOUSE, add_scene_plugins};

/// Each level has unsaved ground with a placed chest on it, and a saved rat.
fn add_levels(app: &mut App) {
    app.add_systems(BuildLevel, |level: Res<CurrentLevel>, mut commands: Commands| {
        let create_tag = |name: &str| Tag(format!("{}-{name}", &**level));
        let chest = (Placed::new("chest"), create_tag("chest"), Health(10), Visual);
        commands.spawn((create_tag("ground"), Name::new(level.to_string()), children![chest]));
        commands.spawn((Save, create_tag("rat")));
    });
}

fn list_open_levels(game: &Game) -> Vec<String> {
    game.resource::<Savestone>().iter_open_levels().map(str::to_owned).collect()
}

#[test]
fn open_levels_are_saved_closed_and_reopened_separately() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, add_levels);
    game.open_level("east").open_level("west").open_level("east");
    game.find_entity_mut("east-chest").insert(Health(3));
    game.find_entity_mut("west-rat").despawn();
    game.find_entity_mut("east-ground").with_child((Save, Tag::new("coin")));
    game.save_slot();

    for game in [&mut game, Game::new(&store, add_levels).load_slot()] {
        assert_eq!(list_open_levels(game), ["east", "west"]);
        assert_eq!(&**game.resource::<CurrentLevel>(), "main");
        let main_rat = game.find_entity("main-rat");
        assert_eq!(
            game.close_level("east").format_tags(),
            "main-chest main-ground main-rat west-chest west-ground"
        );
        game.close_level("west").open_level("east");
        assert_eq!(
            game.format_tags(),
            "coin east-chest east-ground east-rat main-chest main-ground main-rat"
        );
        assert_eq!(game.get_component("east-chest"), Some(Health(3)));
        assert_eq!(game.get_component("coin"), Some(ChildOf(game.find_entity("east-ground"))));
        assert_eq!(game.find_entity("main-rat"), main_rat, "the current level is not respawned");
        assert_eq!(game.travel_to("west").format_tags(), "west-chest west-ground");
        assert!(list_open_levels(game).is_empty());
    }
}

#[test]
fn entities_cross_between_open_levels_without_being_respawned() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, add_levels);
    game.open_level("east").open_level("west");
    let [rat, chest, ground] = ["east-rat", "east-chest", "east-ground"].map(|name| game.find_entity(name));
    game.spawn((Carried, Tag::new("hero"), Follows(rat), ChildOf(ground))).add_child(chest);
    game.run_commands(|commands| commands.send_to_level(rat, "west"));
    assert_eq!(game.resource::<Savestone>().level_of(rat).unwrap(), Some("west"));
    game.close_level("east");
    assert_eq!([game.find_entity("east-rat"), game.find_entity("east-chest")], [rat, chest]);
    game.close_level("west").save_slot();

    for game in [&mut game, Game::new(&store, add_levels).load_slot()] {
        assert_eq!(
            game.open_level("east").format_tags(),
            "east-chest east-ground hero main-chest main-ground main-rat"
        );
        assert_eq!(game.get_component::<ChildOf>("hero"), None);
        assert_eq!(
            game.open_level("west").get_component("hero"),
            Some(Follows(game.find_entity("east-rat")))
        );
    }
}

#[test]
fn scene_in_a_streamed_level_keeps_its_state() {
    let configure_app = |app: &mut App| {
        add_scene_plugins(app);
        app.add_systems(BuildLevel, |mut commands: Commands| _ = commands.spawn(WorldAssetRoot(HOUSE)));
    };
    let store = MemoryStore::default();
    let mut game = Game::new(&store, configure_app);
    game.run_until_idle().find_entity_mut("torch").despawn();
    game.open_level("east").find_entity_mut("torch").insert(Health(3));
    assert_eq!(game.save_slot().close_level("east").format_tags(), "gate hand");
    for game in [game.open_level("east"), Game::new(&store, configure_app).load_slot()] {
        assert_eq!(game.format_tags(), "gate gate hand hand torch");
        assert_eq!(game.get_component("torch"), Some(Health(3)));
    }
}

#[test]
fn reset_returns_one_level_to_its_placed_state() {
    for level in ["main", "east", "west"] {
        let store = MemoryStore::default();
        let mut game = Game::new(&store, add_levels);
        game.open_level("east").open_level("west").spawn((Carried, Tag::new("hero")));
        for name in ["main", "east", "west"] {
            game.find_entity_mut(&format!("{name}-chest")).insert(Health(1));
            game.find_entity_mut(&format!("{name}-rat")).insert(Tag(format!("{name}-bones")));
        }
        game.close_level("west")
            .run_commands(|commands| commands.reset_level(level))
            .open_level("west")
            .save_slot();

        for game in [&mut game, Game::new(&store, add_levels).load_slot()] {
            assert_eq!(game.collect_components::<Tag>().len(), 10, "{level}: {}", game.format_tags());
            for name in ["main", "east", "west"] {
                let expected_health = if name == level { 10 } else { 1 };
                assert_eq!(
                    game.get_component(&format!("{name}-chest")),
                    Some(Health(expected_health)),
                    "{level}"
                );
                game.find_entity(&format!("{name}-{}", if name == level { "rat" } else { "bones" }));
            }
        }
    }
}

#[test]
fn shared_level_does_not_replace_the_players_own_level_of_that_name() {
    let mut other_game = Game::new(&MemoryStore::default(), |_| {});
    other_game.spawn((Save, Tag::new("castle")));
    let text =
        bevy_savestone::capture(&mut other_game).unwrap().level_alone("main").unwrap().to_text().unwrap();

    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    game.spawn((Save, Tag::new("farm")));
    game.spawn((Carried, Tag::new("hero")));
    let shared =
        bevy_savestone::savestone::World::from_text(&text, game.resource::<Savestone>().registry()).unwrap();
    assert_eq!(game.run_commands(|commands| commands.restore(shared)).format_tags(), "castle hero");
    // A copy that the player saves of it is not the player's own `main` either.
    game.run_commands(|commands| commands.save_level("copy"))
        .run_commands(|commands| commands.load("copy"))
        .save_slot();
    for game in [&mut game, Game::new(&store, |_| {}).load_slot()] {
        assert_eq!(game.format_tags(), "castle hero");
        assert_eq!(game.travel_to("cave").travel_to("main").format_tags(), "farm hero");
    }
}
