//! Saved entities inside scenes, on their bones, and spawned by their observers.

use std::path::Path;

use bevy::app::TaskPoolPlugin;
use bevy::asset::io::memory::{Dir, MemoryAssetReader};
use bevy::asset::io::{AssetSourceBuilder, AssetSourceId};
use bevy::asset::uuid_handle;
use bevy::world_serialization::{WorldInstanceReady, WorldSerializationPlugin};

use crate::harness::*;
use crate::hierarchy::{add_transforms, create_transform};

/// A gate with a key, a torch with only `Save`, and an unsaved arm with a hand.
pub const HOUSE: Handle<WorldAsset> = uuid_handle!("5c0f1d0e-0000-4000-8000-000000000001");
/// The same under another handle, as another skin of one model.
const PAINTED_HOUSE: Handle<WorldAsset> = uuid_handle!("5c0f1d0e-0000-4000-8000-000000000002");

/// A scene file as an editor writes it.
const CAMP_FILE: &str = r#"(
    resources: {},
    entities: {
        4294967290: (components: { "bevy_savestone::Placed": ("tent"), "plugin::harness::Tag": ("tent"), "plugin::harness::Health": (10) }),
        4294967291: (components: { "bevy_savestone::Save": (), "plugin::harness::Tag": ("pot"), "plugin::harness::Health": (10) }),
        4294967292: (components: { "bevy_savestone::Carried": (), "plugin::harness::Tag": ("dog"), "plugin::harness::Health": (10) }),
    },
)"#;

fn create_house() -> WorldAsset {
    let mut world = World::new();
    world.spawn((
        Placed::new("gate"),
        Tag::new("gate"),
        Health(10),
        Name::new("gate"),
        create_transform(1.0),
    ));
    world.spawn((Save, Tag::new("torch"), Health(10), Name::new("torch"), create_transform(2.0)));
    let hand = (Name::new("hand"), Tag::new("hand"), create_transform(30.0));
    world.spawn((Name::new("arm"), create_transform(100.0), children![hand]));
    WorldAsset::new(world)
}

pub fn add_scene_plugins(app: &mut App) {
    let directory = Dir::default();
    directory.insert_asset_text(Path::new("camp.scn.ron"), CAMP_FILE);
    let source = AssetSourceBuilder::new(move || Box::new(MemoryAssetReader { root: directory.clone() }));
    app.register_asset_source(AssetSourceId::Default, source);
    app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default(), WorldSerializationPlugin));
    add_transforms(app);
    app.register_type::<Tag>().register_type::<Health>().register_type::<Name>().register_type::<Transform>();
    app.register_type::<GlobalTransform>()
        .register_type::<TransformTreeChanged>()
        .register_type::<ChildOf>()
        .register_type::<Children>();
    app.save_component::<Reflected<WorldAssetRoot>>("scene");
    for handle in [HOUSE, PAINTED_HOUSE] {
        app.world_mut().resource_mut::<Assets<WorldAsset>>().insert(&handle, create_house()).unwrap();
    }
}

fn launch_game<B: Bundle>(store: &MemoryStore, create_root: fn() -> B) -> Game {
    let mut game = Game::new(store, |app| {
        add_scene_plugins(app);
        app.add_systems(
            BuildLevel,
            (move |mut commands: Commands| _ = commands.spawn(create_root())).run_if(in_level("main")),
        );
    });
    game.run_until_idle();
    game
}

fn create_placed_root() -> impl Bundle {
    (Placed::new("house"), Tag::new("house"), WorldAssetRoot(HOUSE))
}

fn check_scene_state<B: Bundle>(create_root: fn() -> B) {
    let store = MemoryStore::default();
    let mut game = launch_game(&store, create_root);
    game.find_entity_mut("gate").insert(Health(3));
    game.find_entity_mut("torch").despawn();
    game.find_entity_mut("hand").with_child((Save, Tag::new("sword"), create_transform(5.0)));
    game.save_slot();
    let check_state = |game: &mut Game, step: &str| {
        assert_eq!(game.format_tags(), "gate hand house sword", "{step}");
        assert_eq!(game.get_component("gate"), Some(Health(3)), "{step}");
        assert_eq!(game.get_component("gate"), Some(Name::new("gate")), "{step}");
        assert_eq!(game.get_component("sword"), Some(ChildOf(game.find_entity("hand"))), "{step}");
        assert_eq!(game.get_global_x("sword"), 135.0, "{step}");
    };
    check_state(game.load_slot(), "load");
    check_state(game.travel_to("cave").travel_to("main"), "travel");
    game.find_entity_mut("gate").despawn();
    check_state(game.load_slot(), "load after the gate was destroyed");

    let mut game = launch_game(&store, create_root);
    check_state(game.load_slot(), "restart");
    game.find_entity_mut("house").insert(WorldAssetRoot(PAINTED_HOUSE));
    check_state(game.run_until_idle(), "another scene in play");
    check_state(game.load_slot(), "load with the first scene");
    game.run_commands(|commands| commands.new_game());
    assert_eq!(game.format_tags(), "gate hand house torch");
    assert_eq!(game.get_component("gate"), Some(Health(10)));
}

#[test]
fn scene_under_a_placed_root_keeps_its_state() {
    check_scene_state(create_placed_root);
}

#[test]
fn scene_under_a_saved_root_keeps_its_state() {
    check_scene_state(|| (Save, Tag::new("house"), WorldAssetRoot(HOUSE)));
}

#[test]
fn scene_under_an_unsaved_root_keeps_its_state() {
    check_scene_state(|| (Tag::new("house"), WorldAssetRoot(HOUSE)));
}

#[test]
fn load_does_not_respawn_an_unchanged_scene() {
    let mut game = launch_game(&MemoryStore::default(), create_placed_root);
    let hand = game.find_entity("hand");
    assert_eq!(game.save_slot().load_slot().find_entity("hand"), hand);
}

#[test]
fn save_while_a_scene_is_loading_keeps_its_state() {
    let store = MemoryStore::default();
    let mut game = launch_game(&store, create_placed_root);
    game.find_entity_mut("gate").insert(Health(3));
    game.find_entity_mut("hand").with_child((Save, Tag::new("sword"), create_transform(5.0)));
    game.save_slot().travel_to("cave");
    game.resource_mut::<Assets<WorldAsset>>().remove(&HOUSE);
    assert_eq!(game.load_slot().save_slot().format_tags(), "house sword");
    assert_eq!(game.get_global_x("sword"), 135.0);

    let mut game = launch_game(&store, create_placed_root);
    assert_eq!(game.load_slot().get_component("gate"), Some(Health(3)));
    assert_eq!(game.get_component("sword"), Some(ChildOf(game.find_entity("hand"))));
}

/// Returns the global x coordinate and the health of each gate, from left to right.
fn list_gates(game: &mut Game) -> Vec<(i32, u32)> {
    let mut query = game.query::<(&Tag, &GlobalTransform, &Health)>();
    let gates = query.iter(game).filter(|(tag, ..)| tag.0 == "gate");
    let mut gates: Vec<_> =
        gates.map(|(_, transform, health)| (transform.translation().x as i32, health.0)).collect();
    gates.sort_unstable();
    gates
}

#[test]
fn instances_of_one_scene_have_distinct_keys_in_any_order_of_spawning() {
    for name in [None, Some("house")] {
        let launch_game = |store: &MemoryStore, positions: [f32; 2]| {
            let mut game = Game::new(store, add_scene_plugins);
            for x in positions {
                let mut root = game.spawn((WorldAssetRoot(HOUSE), create_transform(x)));
                if let Some(name) = name {
                    root.insert(Name::new(name));
                }
            }
            game.run_until_idle();
            game
        };
        let store = MemoryStore::default();
        let mut game = launch_game(&store, [10.0, 20.0]);
        for (transform, mut health) in game.query::<(&GlobalTransform, &mut Health)>().iter_mut(&mut game) {
            health.0 = transform.translation().x as u32;
        }
        game.save_slot();
        assert_eq!(
            list_gates(launch_game(&store, [20.0, 10.0]).load_slot()),
            [(11, 11), (21, 21)],
            "{name:?}"
        );
    }
}

#[test]
fn markers_work_in_a_scene_file() {
    let launch_game = |store: &MemoryStore| {
        let mut game = Game::new(store, |app| {
            add_scene_plugins(app);
            let spawn_camp = |server: Res<AssetServer>, mut commands: Commands| {
                commands.spawn(DynamicWorldRoot(server.load("camp.scn.ron")));
            };
            app.add_systems(BuildLevel, spawn_camp.run_if(in_level("main")))
                .add_systems(ContinueBuild, wait_for_scenes);
        });
        game.run_until_idle();
        game
    };
    let store = MemoryStore::default();
    let mut game = launch_game(&store);
    for (tag_name, health) in [("tent", 1), ("pot", 2), ("dog", 3)] {
        game.find_entity_mut(tag_name).insert(Health(health));
    }
    assert_eq!(game.travel_to("cave").save_slot().format_tags(), "dog");
    for game in [&mut game, launch_game(&store).load_slot()] {
        assert_eq!(game.travel_to("main").format_tags(), "dog pot tent");
        assert_eq!(game.collect_sorted::<Health>(), [Health(1), Health(2), Health(3)]);
    }
}

#[test]
fn scene_of_a_carried_entity_keeps_its_state_in_other_levels() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, add_scene_plugins);
    game.spawn((Carried, Tag::new("wagon"), WorldAssetRoot(HOUSE)));
    game.run_until_idle().find_entity_mut("gate").insert(Health(3));
    game.find_entity_mut("torch").despawn();
    game.travel_to("cave").save_slot();
    let mut game = Game::new(&store, add_scene_plugins);
    assert_eq!(game.load_slot().format_tags(), "gate hand wagon");
    assert_eq!(game.get_component("gate"), Some(Health(3)));
}

#[test]
fn part_that_was_taken_from_a_destroyed_scene_survives_a_restart() {
    let store = MemoryStore::default();
    let mut game = launch_game(&store, create_placed_root);
    game.find_entity_mut("torch").remove::<ChildOf>().insert(Health(4));
    game.find_entity_mut("house").despawn();
    game.save_slot();
    let mut game = launch_game(&store, create_placed_root);
    assert_eq!(game.load_slot().format_tags(), "torch");
    assert_eq!(game.get_component("torch"), Some(Health(4)));
}

#[test]
fn saved_entities_that_observers_spawn_for_a_scene_exist_once() {
    let configure_app = |app: &mut App| {
        add_scene_plugins(app);
        app.add_systems(
            BuildLevel,
            (|mut commands: Commands| _ = commands.spawn(WorldAssetRoot(HOUSE))).run_if(in_level("main")),
        );
        app.add_observer(|added: On<Add, Name>, names: Query<&Name>, mut commands: Commands| {
            if names.get(added.entity).unwrap().as_str() == "hand" {
                commands.entity(added.entity).with_child((Save, Tag::new("ring"), Health(10)));
            }
        });
        app.add_observer(|_: On<WorldInstanceReady>, mut commands: Commands| {
            commands.spawn((Save, Tag::new("guard")));
        });
    };
    let store = MemoryStore::default();
    let mut game = Game::new(&store, configure_app);
    game.run_until_idle().find_entity_mut("ring").insert(Health(1));
    for visit in 0..3 {
        assert_eq!(game.format_tags(), "gate guard hand ring torch", "visit {visit}");
        game.travel_to("cave").travel_to("main");
    }
    game.save_slot();
    let mut game = Game::new(&store, configure_app);
    assert_eq!(game.load_slot().format_tags(), "gate guard hand ring torch");
    assert_eq!(game.get_component("ring"), Some(Health(1)));
    assert_eq!(game.get_component("ring"), Some(ChildOf(game.find_entity("hand"))));
    game.find_entity_mut("ring").despawn();
    assert_eq!(game.travel_to("cave").travel_to("main").format_tags(), "gate guard hand torch");
}

#[test]
fn scene_entity_that_the_game_marks_later_is_placed() {
    let store = MemoryStore::default();
    let mut game = launch_game(&store, create_placed_root);
    game.find_entity_mut("hand").insert((Save, Health(7)));
    game.save_slot();
    let mut game = launch_game(&store, create_placed_root);
    assert_eq!(game.load_slot().get_component("hand"), Some(Health(7)));
    assert_eq!(game.travel_to("cave").travel_to("main").get_component("hand"), Some(Health(7)));
}

#[test]
fn renamed_level_and_key_keep_the_state_inside_a_scene() {
    let store = MemoryStore::default();
    let mut game = launch_game(&store, create_placed_root);
    game.find_entity_mut("gate").insert(Health(3));
    game.find_entity_mut("torch").despawn();
    game.save_slot();
    let mut game = Game::new(&store, |app| {
        add_scene_plugins(app);
        app.rename_level("main", "town").rename_key("town", "house", "inn");
        let build_town =
            |mut commands: Commands| _ = commands.spawn((Placed::new("inn"), WorldAssetRoot(HOUSE)));
        app.add_systems(BuildLevel, build_town.run_if(in_level("town")));
    });
    assert_eq!(game.load_slot().save_slot().load_slot().format_tags(), "gate hand house");
    assert_eq!(game.get_component("gate"), Some(Health(3)));
}

#[test]
fn placed_entity_that_was_moved_to_a_bone_waits_for_that_scene() {
    let launch_game = |store: &MemoryStore| {
        let mut game = Game::new(store, add_scene_plugins);
        game.spawn((
            Name::new("level"),
            Tag::new("level"),
            Transform::default(),
            children![(Placed::new("box"), Tag::new("box"), Visual, create_transform(5.0))],
        ));
        game.run_until_idle();
        game
    };
    let store = MemoryStore::default();
    let mut game = launch_game(&store);
    game.spawn((Save, WorldAssetRoot(HOUSE)));
    let hand = game.run_until_idle().find_entity("hand");
    game.find_entity_mut("box").insert(ChildOf(hand));
    game.save_slot();
    for game in [&mut game, &mut launch_game(&store)] {
        let scene = game.resource_mut::<Assets<WorldAsset>>().remove(&HOUSE).unwrap();
        assert_eq!(game.load_slot().save_slot().get_global_x("box"), 135.0);
        game.resource_mut::<Assets<WorldAsset>>().insert(&HOUSE, scene).unwrap();
        assert_eq!(game.run_until_idle().get_component("box"), Some(ChildOf(game.find_entity("hand"))));
        assert_eq!(game.get_component("box"), Some(Visual));
    }
}

#[test]
fn saved_scene_root_has_no_unregistered_component() {
    let game = launch_game(&MemoryStore::default(), create_placed_root);
    assert_eq!(Vec::from_iter(bevy_savestone::unregistered(&game)).concat(), "bevy_ecs::name::Name");
}
