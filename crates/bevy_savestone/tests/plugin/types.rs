//! Tests that reflected types have the same stored layout as serde types, and can change between versions.

use std::collections::BTreeMap;

use bevy_savestone::savestone::{self, SaveFile};

use crate::harness::*;

#[derive(Component, Reflect, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct AllFieldKinds {
    unit: Marker,
    newtype: Level,
    pair: Pair,
    empty_tuple: (),
    tuple: (u64, char),
    array: [i8; 3],
    position: Vec3,
    option: Option<Option<String>>,
    map: BTreeMap<String, Vec<Shape>>,
}

#[derive(Reflect, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Marker;

#[derive(Reflect, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Level(u16);

#[derive(Reflect, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Pair(f64, bool);

#[derive(Reflect, Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    Point,
    Circle(f32),
    Line(u8, u8),
    Box { width: u8 },
}

#[test]
fn reflected_and_serde_types_have_identical_stored_contents() {
    let shapes = vec![Shape::Point, Shape::Circle(0.5), Shape::Line(1, 2), Shape::Box { width: 3 }];
    let value = AllFieldKinds {
        unit: Marker,
        newtype: Level(7),
        pair: Pair(-0.0, true),
        empty_tuple: (),
        tuple: (u64::MAX, 'é'),
        array: [-1, 0, 1],
        position: Vec3::X,
        option: Some(None),
        map: [("a".to_owned(), shapes)].into(),
    };
    let registrations: [fn(&mut App); 2] = [
        |app| {
            app.save_component::<AllFieldKinds>("it");
        },
        |app| {
            app.register_type::<Vec<Shape>>().save_component::<Reflected<AllFieldKinds>>("it");
        },
    ];
    let stored_contents = registrations.map(|register_for_save| {
        let store = MemoryStore::default();
        let mut game = Game::with_plugin(create_plugin(&store), register_for_save);
        let id = game.spawn((Save, value.clone())).get::<bevy_savestone::SaveId>().unwrap().get();
        game.save_slot();
        for register_for_load in registrations {
            let mut loaded_game = Game::with_plugin(create_plugin(&store), register_for_load);
            assert_eq!(
                loaded_game.load_slot().collect_components::<AllFieldKinds>(),
                std::slice::from_ref(&value)
            );
        }
        let bytes = bevy_savestone::capture(&mut game).unwrap().to_bytes().unwrap();
        let file = SaveFile::open(bytes, &savestone::FileSettings::default()).unwrap();
        let contents = format!("{:?}", file.contents().unwrap());
        // The object id differs between the two saves.
        contents.replace(&id.to_string(), "id")
    });
    assert_eq!(stored_contents[0], stored_contents[1]);
}

#[derive(Component, Reflect)]
struct OldStats {
    hp: u8,
    colour: String,
    speed: f32,
    moods: Vec<OldMood>,
}

#[derive(Reflect)]
enum OldMood {
    Glad,
    Cross { since: u16 },
}

fn create_old_save() -> MemoryStore {
    let store = MemoryStore::default();
    let mut game = Game::with_plugin(create_plugin(&store), |app| {
        app.save_component::<Reflected<OldStats>>("old");
    });
    game.spawn((
        Save,
        OldStats {
            hp: 200,
            colour: "red".into(),
            speed: 1.5,
            moods: vec![OldMood::Glad, OldMood::Cross { since: 300 }],
        },
    ));
    game.save_slot();
    store
}

#[test]
fn reflected_type_loads_renamed_added_removed_and_widened_fields() {
    #[derive(Component, Reflect, Clone, Debug, PartialEq)]
    struct NewStats {
        moods: Vec<Mood>,
        speed: Option<f64>,
        #[reflect(@Alias("hp"))]
        health: i64,
        #[reflect(default)]
        armour: u8,
        pet: Option<String>,
    }
    #[derive(Reflect, Clone, Debug, PartialEq)]
    enum Mood {
        Bored,
        Cross {
            why: Option<String>,
            since: u32,
        },
        #[reflect(@Alias("Glad"))]
        Happy,
    }
    #[derive(Resource)]
    struct UnusedFields(Vec<String>);
    let store = create_old_save();
    let mut game = Game::with_plugin(create_plugin(&store), |app| {
        app.save_component::<Reflected<NewStats>>("new").rename_saved("old", "new");
        app.add_observer(|event: On<Restored>, mut commands: Commands| {
            commands.insert_resource(UnusedFields(
                event.leftovers.unused.iter().map(ToString::to_string).collect(),
            ))
        });
    });
    let moods = vec![Mood::Happy, Mood::Cross { why: None, since: 300 }];
    assert_eq!(
        game.load_slot().collect_components::<NewStats>(),
        [NewStats { moods, speed: Some(1.5), health: 200, armour: 0, pet: None }]
    );
    assert_eq!(game.resource::<UnusedFields>().0, ["new[].colour"]);
}

#[test]
fn reflected_type_mismatch_error_names_the_field() {
    #[derive(Component, Reflect)]
    struct Narrow {
        moods: Vec<NarrowMood>,
    }
    #[derive(Reflect)]
    enum NarrowMood {
        Glad,
        Cross { since: u8 },
    }
    #[derive(Component, Reflect)]
    struct WithExtraField {
        mana: u8,
    }
    let get_load_failure = |configure_app: fn(&mut App)| {
        Game::with_plugin(create_plugin(&create_old_save()), configure_app)
            .load_slot()
            .take_failures()
            .remove(0)
    };
    assert_eq!(
        get_load_failure(|app| {
            app.save_component::<Reflected<Narrow>>("old");
        }),
        "load slot: main.old[0].moods[1].Cross.since: 300 does not fit u8"
    );
    assert_eq!(
        get_load_failure(|app| {
            app.save_component::<Reflected<WithExtraField>>("old");
        }),
        "load slot: main.old[0]: missing field `mana`, with no `#[reflect(default)]`; the save has `hp`, which may need an alias or a migration"
    );
}

#[test]
fn a_migration_runs_once_in_every_level() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    game.spawn((Save, Health(1)));
    game.travel_to("cave").spawn((Save, Health(2)));
    game.save_slot();
    let mut game = Game::new(&store, |app| {
        app.migrate_saved("health", "tenths", |old: u32| old * 10);
    });
    assert_eq!(game.load_slot().save_slot().load_slot().collect_components::<Health>(), [Health(20)]);
    assert_eq!(game.travel_to("main").collect_components::<Health>(), [Health(10)]);
}
