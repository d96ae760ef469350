//! Tests that the side effects of hooks, observers, required components and state transitions during a load
//! or a level change do not alter the saved state.

use bevy::state::app::StatesPlugin;

use crate::harness::*;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Enemy;

#[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Screen {
    #[default]
    Menu,
    Playing,
}

fn add_screen_state(app: &mut App) -> &mut App {
    app.add_plugins(StatesPlugin).init_state::<Screen>().save_state::<Screen>("screen")
}

#[test]
fn saved_value_overrides_direct_mutation_by_an_observer_or_hook() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(on_add = set_max_health)]
    struct Boss;
    fn set_max_health(mut world: bevy::ecs::world::DeferredWorld, hook: bevy::ecs::lifecycle::HookContext) {
        world.get_mut::<Health>(hook.entity).unwrap().0 = 999;
    }
    let configure_app = |app: &mut App| {
        app.save_component::<Enemy>("enemy").save_component::<Boss>("boss");
        app.add_observer(|event: On<Add, Enemy>, mut healths: Query<&mut Health>| {
            healths.get_mut(event.entity).unwrap().0 = 100
        });
    };
    for count in [1, 300] {
        let store = MemoryStore::default();
        let mut game = Game::new(&store, configure_app);
        for _ in 0..count {
            game.spawn((Save, Health(0), Enemy)).insert(Health(3));
            game.spawn((Save, Health(0), Boss)).insert(Health(3));
        }
        game.save_slot();
        assert_eq!(
            Game::new(&store, configure_app).load_slot().collect_components::<Health>(),
            vec![Health(3); 2 * count]
        );
    }
}

#[test]
fn removed_component_stays_removed_and_new_required_component_is_added_to_old_saves() {
    #[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
    struct Shield;
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[require(Shield)]
    struct Knight;
    let configure_app = |app: &mut App| {
        app.save_component::<Knight>("knight").save_component::<Shield>("shield");
        app.add_observer(|event: On<Add, Knight>, mut commands: Commands| {
            commands.entity(event.entity).insert(Health(9));
        });
    };
    let store = MemoryStore::default();
    let mut game = Game::new(&store, configure_app);
    game.spawn((Save, Knight, Tag::new("armed")));
    game.spawn((Save, Knight, Tag::new("bare")));
    game.find_entity_mut("bare").remove::<(Shield, Health)>();
    game.save_slot().travel_to("cave").travel_to("main");
    let mut patched = Game::new(&store, |app| {
        configure_app(app);
        app.save_component::<Enemy>("enemy").register_required_components_with::<Knight, Enemy>(|| Enemy);
    });
    for game in [&mut game, patched.load_slot()] {
        assert_eq!(game.get_component("armed"), Some(Shield));
        assert_eq!(game.get_component("armed"), Some(Health(9)));
        assert_eq!(game.get_component::<Shield>("bare"), None);
        assert_eq!(game.get_component::<Health>("bare"), None);
    }
    assert_eq!(patched.collect_components::<Enemy>().len(), 2);
}

#[test]
fn travel_reverts_resource_changes_by_spawn_and_despawn_observers() {
    let mut game = Game::new(&MemoryStore::default(), |app| {
        app.save_component::<Enemy>("enemy");
        app.add_observer(|_: On<Remove, Enemy>, mut score: ResMut<Score>| score.0 += 10);
        app.add_observer(|_: On<Add, Enemy>, mut score: ResMut<Score>| score.0 += 1);
    });
    let sent = game.spawn((Save, Enemy)).id();
    game.spawn((Save, Enemy));
    game.run_commands(|commands| commands.send_to_level(sent, "cave"));
    assert_eq!(game.travel_to("cave").travel_to("main").resource::<Score>(), &Score(2));
}

#[test]
fn on_enter_system_during_load_neither_resets_resources_nor_adds_entities_of_other_levels() {
    let configure_app = |app: &mut App| {
        add_screen_state(app).add_systems(OnEnter(Screen::Playing), |mut commands: Commands| {
            commands.insert_resource(Score(0));
            commands.spawn((Placed::new("gate"), Tag::new("gate")));
        });
        let build_dungeon = |seed: Res<Score>, mut commands: Commands| {
            commands.spawn(Tag::new(&format!("dungeon{}", seed.0)));
        };
        app.add_systems(BuildLevel, build_dungeon.run_if(in_level("crypt")));
    };
    let store = MemoryStore::default();
    let mut game = Game::new(&store, configure_app);
    game.run_commands(|commands| commands.set_state(Screen::Playing)).insert_resource(Score(7));
    assert_eq!(game.travel_to("crypt").save_slot().format_tags(), "dungeon7");
    assert_eq!(Game::new(&store, configure_app).load_slot().format_tags(), "dungeon7");
}

#[test]
fn save_in_on_exit_never_stores_a_world_after_state_scoped_despawns() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |app| {
        for screen in [Screen::Menu, Screen::Playing] {
            app.add_systems(OnExit(screen), |mut commands: Commands| commands.save("slot"));
        }
        add_screen_state(app);
    });
    game.spawn((Save, Tag::new("hero"), DespawnOnExit(Screen::Playing)));
    game.run_commands(|commands| commands.set_state(Screen::Playing))
        .run_commands(|commands| commands.set_state(Screen::Menu));
    assert!(game.take_failures().concat().ends_with("save before you set the next state"));
    assert_eq!(game.load_slot().format_tags(), "hero");
}

#[test]
fn old_saves_are_checked_in_every_level_and_one_that_fails_to_load_is_archived() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Plot {
        water: u8,
    }
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Renamed {
        moisture: u8,
    }
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |app| {
        app.save_component::<Plot>("plot");
    });
    game.spawn((Save, Plot { water: 7 }));
    game.run_commands(|commands| commands.save("here")).travel_to("cave").save_slot();
    assert!(bevy_savestone::check_old_saves(&mut game, &open_saves(&store)).unwrap().is_empty());

    let mut patched = Game::new(&store, |app| {
        app.save_component::<Renamed>("plot");
    });
    let errors = bevy_savestone::check_old_saves(&mut patched, &open_saves(&store)).unwrap();
    assert_eq!(
        errors[1].to_string(),
        "\"slot\" does not load: main.plot[0]: missing field `moisture`; the save has `water`, which may need an alias or a migration"
    );
    savestone::testing::check_old_worlds(&open_saves(&store), patched.resource::<Savestone>().registry())
        .unwrap_err();
    assert_eq!(patched.run_commands(|commands| commands.load("here")).take_failures().len(), 1);
    for _ in 0..5 {
        patched.run_commands(|commands| commands.save("here"));
    }
    let oldest = open_saves(&store).list_history("here").unwrap().pop().unwrap();
    assert_eq!(oldest.reason, savestone::RetentionReason::OtherPlaythrough);
}
