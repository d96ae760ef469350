//! Commands that a menu gives together with a change of state, and what the first frame after a load sees.

use std::time::Duration;

use bevy::picking::backend::HitData;
use bevy::picking::pointer::{Location, PointerId};
use bevy::state::app::StatesPlugin;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_camera::NormalizedRenderTarget;

use crate::harness::*;
use crate::scenes::{HOUSE, add_scene_plugins};

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Screen {
    #[default]
    Title,
    Gameplay,
    GameOver,
}

/// The button that the next `PreUpdate` clicks, as `bevy_picking` does.
#[derive(Resource)]
struct PendingClick(Entity);

fn send_click(click: Res<PendingClick>, mut commands: Commands) {
    let location =
        Location { target: NormalizedRenderTarget::None { width: 1, height: 1 }, position: Vec2::ZERO };
    let hit = HitData::new(Entity::PLACEHOLDER, 0.0, None, None);
    let event = Click { button: PointerButton::Primary, hit, duration: Duration::ZERO, count: 1 };
    commands.trigger(Pointer::new(PointerId::Mouse, location, event, click.0));
    commands.remove_resource::<PendingClick>();
}

/// The layout of Bevy's 2D template: entering `Gameplay` spawns an unsaved root, with the player as its
/// child.
#[derive(Clone, Copy, Debug)]
struct Layout {
    is_state_saved: bool,
    /// Whether picking and `StatesPlugin` run and are added before the `SavePlugin`, or after it.
    is_save_plugin_last: bool,
}

const LAYOUTS: [Layout; 4] = [
    Layout { is_state_saved: true, is_save_plugin_last: true },
    Layout { is_state_saved: true, is_save_plugin_last: false },
    Layout { is_state_saved: false, is_save_plugin_last: true },
    Layout { is_state_saved: false, is_save_plugin_last: false },
];

fn launch_game(store: &MemoryStore, layout: Layout) -> Game {
    let add_earlier_plugins = |app: &mut App| {
        if layout.is_save_plugin_last {
            app.add_plugins(StatesPlugin);
        }
    };
    Game::with_earlier_plugins(add_earlier_plugins, create_plugin(store), |app| {
        let send_click = send_click.run_if(resource_exists::<PendingClick>);
        if layout.is_save_plugin_last {
            app.add_systems(PreUpdate, send_click.before(SaveSystems::Restore));
        } else {
            app.add_plugins(StatesPlugin).add_systems(PreUpdate, send_click.after(SaveSystems::Restore));
        }
        app.init_state::<Screen>().save_component::<Health>("health").save_component::<Tag>("tag");
        if layout.is_state_saved {
            app.save_state::<Screen>("screen");
        }
        app.add_systems(OnEnter(Screen::Gameplay), |mut commands: Commands| {
            commands
                .spawn((DespawnOnExit(Screen::Gameplay), children![(Save, Tag::new("player"), Health(10))]));
        });
    })
}

/// Clicks a button that gives `command` and sets the next state to `next_screen`.
fn click_button(game: &mut Game, command: fn(&mut Commands), next_screen: Screen) {
    let on_click =
        move |_: On<Pointer<Click>>, mut commands: Commands, mut next: ResMut<NextState<Screen>>| {
            command(&mut commands);
            next.set(next_screen);
        };
    let button = game.spawn_empty().observe(on_click).id();
    game.insert_resource(PendingClick(button));
    game.run_until_idle();
}

/// Runs a system in the next `Update` that sets the next state to `next_screen` and gives `command`.
fn run_in_update(game: &mut Game, next_screen: Screen, command: fn(&mut Commands)) {
    let system = move |mut commands: Commands, mut next: ResMut<NextState<Screen>>| {
        next.set(next_screen);
        command(&mut commands);
    };
    game.app.add_systems(Update, system.run_if(run_once));
    game.run_until_idle();
}

fn get_screen(game: &Game) -> Screen {
    **game.resource::<State<Screen>>()
}

fn start_playing(store: &MemoryStore, layout: Layout) -> Game {
    let mut game = launch_game(store, layout);
    click_button(&mut game, |commands| commands.new_game(), Screen::Gameplay);
    game.find_entity_mut("player").insert(Health(3));
    game
}

#[test]
fn save_and_quit_stores_the_game_as_it_was_and_continue_returns_to_it() {
    for (layout, uses_click) in LAYOUTS.into_iter().flat_map(|layout| [(layout, true), (layout, false)]) {
        let store = MemoryStore::default();
        let mut game = start_playing(&store, layout);
        if uses_click {
            click_button(&mut game, |commands| commands.save("slot"), Screen::Title);
        } else {
            run_in_update(&mut game, Screen::Title, |commands| commands.save("slot"));
        }
        assert_eq!(game.format_tags(), "", "{layout:?}");

        for mut game in [game, launch_game(&store, layout)] {
            click_button(&mut game, |commands| commands.continue_game(), Screen::Gameplay);
            assert_eq!(game.collect_components::<Health>(), [Health(3)], "{layout:?}, click: {uses_click}");
            assert_eq!(get_screen(&game), Screen::Gameplay);
            // The player is under the new root, so quitting again removes it.
            click_button(&mut game, |_| {}, Screen::Title);
            assert_eq!(game.format_tags(), "", "{layout:?}");
        }
    }
}

#[test]
fn new_game_with_a_state_change_gives_one_fresh_player() {
    for layout in LAYOUTS {
        let mut game = start_playing(&MemoryStore::default(), layout);
        click_button(&mut game, |commands| commands.new_game(), Screen::Gameplay);
        assert_eq!(game.collect_components::<Health>(), [Health(10)], "{layout:?}");
        click_button(&mut game, |_| {}, Screen::Title);
        run_in_update(&mut game, Screen::Gameplay, |commands| commands.new_game());
        assert_eq!(game.collect_components::<Health>(), [Health(10)], "{layout:?}");
    }
}

#[test]
fn rewind_with_a_state_change_gives_one_player() {
    for layout in LAYOUTS {
        let mut game = start_playing(&MemoryStore::default(), layout);
        game.run_commands(|commands| commands.checkpoint());
        run_in_update(&mut game, Screen::GameOver, |_| {});
        click_button(&mut game, |commands| commands.rewind(), Screen::Gameplay);
        assert_eq!(game.collect_components::<Health>(), [Health(3)], "{layout:?}");
    }
}

#[test]
fn state_that_a_system_sets_before_saving_is_where_the_load_arrives() {
    let store = MemoryStore::default();
    let mut game = start_playing(&store, LAYOUTS[0]);
    run_in_update(&mut game, Screen::GameOver, |commands| commands.save("slot"));
    let mut game = launch_game(&store, LAYOUTS[0]);
    assert_eq!(get_screen(game.load_slot()), Screen::GameOver);
    assert_eq!(
        game.format_tags(),
        "",
        "the transition has despawned the player, as it did in the saved game"
    );
}

#[test]
fn first_update_after_a_load_has_current_global_transforms() {
    #[derive(Resource, Default)]
    struct SeenPositions(Vec<f32>);
    let configure_app = |app: &mut App| {
        app.add_plugins(TransformPlugin)
            .save_component::<Transform>("transform")
            .init_resource::<SeenPositions>();
        app.add_systems(
            Update,
            |hats: Query<&GlobalTransform, With<Tag>>, mut seen: ResMut<SeenPositions>| {
                seen.0.extend(hats.iter().map(|transform| transform.translation().x));
            },
        );
    };
    let store = MemoryStore::default();
    let mut game = Game::new(&store, configure_app);
    game.spawn((
        Save,
        Transform::from_xyz(7.0, 0.0, 0.0),
        children![(Save, Tag::new("hat"), Transform::from_xyz(1.0, 0.0, 0.0))],
    ));
    game.save_slot();
    let mut game = Game::new(&store, configure_app);
    assert_eq!(game.load_slot().resource::<SeenPositions>().0[0], 8.0);
}

#[test]
fn long_frame_of_a_load_does_not_reach_virtual_time() {
    const NORMAL_DELTA: Duration = Duration::from_millis(20);
    let mut game = Game::new(&MemoryStore::default(), |app| {
        app.add_plugins(TimePlugin).insert_resource(TimeUpdateStrategy::ManualDuration(NORMAL_DELTA));
    });
    game.save_slot().run_until_idle();
    game.add_observer(|_: On<Restored>, mut commands: Commands| {
        commands.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(200)));
    });
    game.commands().load("slot");
    game.flush();
    game.run_until(|world| world.resource::<Time<Real>>().delta() > NORMAL_DELTA);
    assert_eq!(game.resource::<Time>().delta(), NORMAL_DELTA);
    game.run_until_idle();
    assert_eq!(game.resource::<Time>().delta(), Duration::from_millis(200), "later frames are not limited");
}

#[test]
fn state_that_is_entered_during_a_sliced_new_game_keeps_what_it_spawns_and_sets() {
    let plugin = create_plugin(&MemoryStore::default()).with_restore_budget(Duration::ZERO);
    let mut game = Game::with_plugin(plugin, |app| {
        app.add_plugins(StatesPlugin).init_state::<Screen>().init_resource::<Score>();
        app.save_component::<Tag>("tag").save_resource::<Score>("score");
        app.add_systems(OnEnter(Screen::Gameplay), |mut commands: Commands, mut score: ResMut<Score>| {
            commands.spawn((Save, Tag::new("player")));
            score.0 = 7;
        });
    });
    game.run_until_idle().run_commands(|commands| {
        commands.new_game();
        commands.set_state(Screen::Gameplay);
    });
    assert_eq!(game.format_tags(), "player");
    assert_eq!(game.resource::<Score>(), &Score(7));
}

#[test]
fn reference_to_scenery_of_a_state_or_of_startup_is_restored() {
    let launch_game = |store: &MemoryStore| {
        Game::new(store, |app| {
            let create_spawner = |name: &'static str| {
                move |mut commands: Commands| _ = commands.spawn((Name::new(name), Tag::new(name)))
            };
            app.add_plugins(StatesPlugin).init_state::<Screen>().save_state::<Screen>("screen");
            app.add_systems(Startup, create_spawner("sun"))
                .add_systems(OnEnter(Screen::Gameplay), create_spawner("pivot"));
        })
    };
    let store = MemoryStore::default();
    let mut game = launch_game(&store);
    game.run_commands(|commands| commands.set_state(Screen::Gameplay));
    for (name, target) in [("rope", "pivot"), ("flower", "sun")] {
        let target = game.find_entity(target);
        game.spawn((Save, Tag::new(name), Follows(target)));
    }
    game.save_slot();
    let mut game = launch_game(&store);
    assert_eq!(game.load_slot().get_component("rope"), Some(Follows(game.find_entity("pivot"))));
    assert_eq!(game.get_component("flower"), Some(Follows(game.find_entity("sun"))));
}

#[test]
fn load_brings_back_a_destroyed_scene_that_a_state_spawned() {
    let mut game = Game::new(&MemoryStore::default(), |app| {
        add_scene_plugins(app);
        app.add_plugins(StatesPlugin).init_state::<Screen>().save_state::<Screen>("screen");
        app.add_systems(OnEnter(Screen::Gameplay), |mut commands: Commands| {
            let scenery = children![(Tag::new("house"), WorldAssetRoot(HOUSE)), (Save, Tag::new("player"))];
            commands.spawn((Name::new("level"), DespawnOnExit(Screen::Gameplay), scenery));
        });
    });
    game.run_commands(|commands| commands.set_state(Screen::Gameplay))
        .find_entity_mut("gate")
        .insert(Health(3));
    game.save_slot().find_entity_mut("house").despawn();
    assert_eq!(game.load_slot().format_tags(), "gate hand house player torch");
    assert_eq!(game.get_component("gate"), Some(Health(3)));
    let house = game.find_entity("house");
    assert_eq!(
        game.load_slot().find_entity("house"),
        house,
        "a load that lacks no scene keeps the state's entities"
    );
}
