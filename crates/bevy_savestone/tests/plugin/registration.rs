//! Types and values that a save could lose or load wrongly without any error.

use std::collections::BTreeSet;

use bevy::app::TaskPoolPlugin;
use bevy::asset::UnapprovedPathMode;
use bevy_savestone::savestone::{self, Registry};

use crate::assets::{Decal, Texture};
use crate::harness::*;

#[test]
fn entities_in_an_ordered_set_of_a_reflected_component_are_remapped() {
    #[derive(Component, Reflect, Clone, Serialize, Deserialize)]
    #[reflect(Serialize, Deserialize)]
    struct Squad {
        members: BTreeSet<Entity>,
    }
    let configure_app = |app: &mut App| _ = app.save_component::<Reflected<Squad>>("squad");
    let store = MemoryStore::default();
    let mut game = Game::new(&store, configure_app);
    let members = ["a", "b"].map(|name| game.spawn((Save, Tag::new(name))).id()).into();
    game.spawn((Save, Tag::new("squad"), Squad { members }));
    game.save_slot();
    let mut game = Game::new(&store, configure_app);
    let members = game.load_slot().get_component::<Squad>("squad").unwrap().members;
    assert_eq!(members, ["a", "b"].map(|name| game.find_entity(name)).into());
}

#[test]
fn entity_that_serde_hides_fails_the_save_and_a_number_does_not() {
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Target {
        Entity(Entity),
        Name(String),
    }
    #[derive(Clone, Reflect, Serialize, Deserialize)]
    #[reflect(opaque, Clone, Serialize, Deserialize)]
    #[serde(transparent)]
    struct Opaque<T: Clone + Send + Sync + Serialize + serde::de::DeserializeOwned>(#[serde(bound = "")] T);
    #[derive(Component, Reflect, Clone, Serialize, Deserialize)]
    struct Holder<T> {
        count: u8,
        value: T,
    }
    fn save_value<
        C: bevy_savestone::SaveCodec<Value: Component<Mutability = bevy::ecs::component::Mutable>>,
    >(
        create_value: fn(Entity) -> C::Value,
    ) -> String {
        let mut game = Game::new(&MemoryStore::default(), |app| _ = app.save_component::<C>("holder"));
        let target = game.spawn(Save).id();
        game.spawn((Save, create_value(target)));
        game.save_slot().take_failures().concat()
    }
    let failures = [
        save_value::<Holder<Target>>(|entity| Holder { count: 1, value: Target::Entity(entity) }),
        save_value::<Holder<Opaque<Entity>>>(|entity| Holder { count: 1, value: Opaque(entity) }),
        save_value::<Reflected<Holder<Opaque<Vec<Entity>>>>>(|entity| Holder {
            count: 1,
            value: Opaque(vec![entity]),
        }),
    ];
    for failure in failures {
        assert!(failure.contains("main.holder[0]: an `Entity` in"), "{failure:?}");
    }
    assert_eq!(
        save_value::<Holder<Target>>(|_| Holder { count: 1, value: Target::Name("wolf".to_owned()) }),
        ""
    );
    assert_eq!(
        save_value::<Holder<Opaque<u64>>>(|entity| Holder { count: 1, value: Opaque(entity.to_bits()) }),
        ""
    );
}

#[test]
#[should_panic(expected = "plugin::harness::Score is a resource; use `save_resource`")]
fn resource_cannot_be_registered_as_a_component() {
    App::new().save_component::<Score>("score");
}

#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Weather(u8);

#[test]
fn saved_event_lists_the_unregistered_components_and_resources() {
    #[derive(Resource, Default)]
    struct Reported(Vec<String>);
    let mut game = Game::new(&MemoryStore::default(), |app| {
        app.init_resource::<Reported>().never_save::<Reported>().insert_resource(Weather(1));
        app.add_observer(|saved: On<Saved>, mut reported: ResMut<Reported>| {
            reported.0 = saved.unregistered.iter().cloned().collect();
        });
    });
    game.spawn((Save, Health(1), Visual));
    assert_eq!(
        game.save_slot().resource::<Reported>().0,
        ["plugin::harness::Visual", "plugin::registration::Weather"]
    );
}

#[test]
#[should_panic(expected = "plugin::registration::Weather")]
fn assertion_names_an_unregistered_resource() {
    let game = Game::new(&MemoryStore::default(), |app| _ = app.insert_resource(Weather(1)));
    bevy_savestone::assert_all_registered(&game);
}

#[test]
fn assertion_accepts_a_declared_module() {
    let game = Game::new(&MemoryStore::default(), |app| {
        app.insert_resource(Weather(1)).never_save_from("plugin::registration");
    });
    bevy_savestone::assert_all_registered(&game);
}

#[test]
fn resource_that_is_newer_than_the_save_stays() {
    let store = MemoryStore::default();
    Game::new(&store, |_| {}).save_slot();
    let mut game = Game::new(&store, |app| _ = app.save_resource::<Weather>("weather"));
    // It did not exist after `Startup`, like one that `OnEnter` inserts.
    game.insert_resource(Weather(4));
    assert_eq!(game.load_slot().get_resource(), Some(&Weather(4)));
}

fn add_assets(app: &mut App) {
    let assets = AssetPlugin { unapproved_path_mode: UnapprovedPathMode::Allow, ..default() };
    app.add_plugins((TaskPoolPlugin::default(), assets))
        .init_asset::<Texture>()
        .save_component::<Decal>("decal");
}

/// Writes a save whose one decal has `path`, as another player's tool could.
fn write_decal_save(store: &MemoryStore, path: &str) {
    use bevy_savestone::handle::StoredHandle;
    let mut world = savestone::World::new(&Registry::default().table::<StoredHandle>("decal"));
    world.enter("main").unwrap().spawn(StoredHandle::Path(path.to_owned()));
    open_saves(store).overwriting().start_save("slot", world.snapshot()).wait().unwrap();
}

#[test]
fn save_cannot_name_an_asset_outside_the_sources() {
    let directory = tempfile::tempdir().unwrap();
    let outside_path = directory.path().join("secret.png").display().to_string();
    // No web source is registered, so these addresses could not be contacted even if they were accepted.
    for path in [
        outside_path.as_str(),
        "../secret.png",
        "a/../../secret.png",
        "https://localhost/a.png",
        "http://localhost/a.png",
    ] {
        let store = MemoryStore::default();
        write_decal_save(&store, path);
        let mut game = Game::new(&store, add_assets);
        let failure = game.load_slot().take_failures().concat();
        assert!(failure.contains("is outside the game's asset sources"), "{path}: {failure}");
        assert!(
            game.resource::<AssetServer>().get_path_id(path.to_owned()).is_none(),
            "{path} was requested"
        );
    }

    let store = MemoryStore::default();
    let mut game = Game::new(&store, add_assets);
    let decal = Decal(game.resource::<AssetServer>().load(outside_path.clone()));
    game.spawn((Save, decal));
    assert!(game.save_slot().take_failures().concat().contains("is outside the game's asset sources"));

    write_decal_save(&store, &outside_path);
    let allowed_directory = directory.path().to_owned();
    let plugin =
        create_plugin(&store).allowing_asset_paths(move |path| path.path().starts_with(&allowed_directory));
    assert_eq!(Game::with_plugin(plugin, add_assets).load_slot().collect_components::<Decal>().len(), 1);
}

#[test]
fn capture_from_an_app_with_other_types_is_restored() {
    let mut game = Game::new(&MemoryStore::default(), |_| {});
    game.spawn((Save, Tag::new("wolf"), Health(3)));
    let captured = bevy_savestone::capture(&mut game).unwrap();
    let mut game = Game::with_plugin(create_plugin(&MemoryStore::default()), |app| {
        app.save_resource::<Weather>("weather").save_component::<Health>("health");
    });
    assert_eq!(
        game.run_commands(|commands| commands.restore(captured.clone())).collect_components::<Health>(),
        [Health(3)]
    );

    let mut game = Game::with_plugin(create_plugin(&MemoryStore::default()), |app| {
        _ = app.save_component::<Tag>("health")
    });
    game.spawn((Save, Tag::new("hero")));
    assert_eq!(game.run_commands(|commands| commands.restore(captured)).take_failures().len(), 1);
    assert_eq!(game.format_tags(), "hero");
}
