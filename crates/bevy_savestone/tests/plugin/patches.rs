//! Saves that are loaded by a later build of the game, which has renamed, split, merged or moved data.

use std::collections::BTreeMap;

use bevy::state::app::StatesPlugin;
use bevy_savestone::savestone::{self, Patch};

use crate::assets::{Decal, Texture, register_asset_types};
use crate::harness::*;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Stats {
    life: u32,
    mana: u32,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Life {
    life: u32,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Mana {
    mana: u32,
}

/// Returns a store whose save has a wolf in the level `main`, and a bat in the current level `cave`.
fn save_two_levels() -> MemoryStore {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |app| _ = app.save_component::<Stats>("stats"));
    game.spawn((Save, Tag::new("wolf"), Stats { life: 1, mana: 2 }));
    game.travel_to("cave").spawn((Save, Tag::new("bat"), Stats { life: 3, mana: 4 }));
    game.save_slot();
    store
}

#[test]
fn removals_survive_a_rename() {
    #[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
    struct Shield;
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[require(Shield)]
    struct Knight;
    #[derive(Resource, Clone, Serialize, Deserialize)]
    struct Curse;
    let register_types = |app: &mut App, shield_name, curse_name| {
        app.save_component::<Knight>("knight").save_component::<Shield>(shield_name);
        app.insert_resource(Curse).save_resource::<Curse>(curse_name);
    };
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |app| register_types(app, "shield", "curse"));
    game.spawn((Save, Knight, Tag::new("knight"))).remove::<Shield>();
    game.remove_resource::<Curse>();
    game.save_slot();
    let mut game = Game::new(&store, |app| {
        register_types(app, "buckler", "hex");
        app.rename_saved("shield", "buckler").rename_saved("curse", "hex");
    });
    assert_eq!(game.load_slot().get_component::<Shield>("knight"), None);
    assert!(!game.contains_resource::<Curse>());
}

#[test]
fn two_renames_from_one_name_split_the_component() {
    let mut game = Game::new(&save_two_levels(), |app| {
        app.save_component::<Life>("life").save_component::<Mana>("mana");
        app.rename_saved("stats", "life").rename_saved("stats", "mana");
    });
    game.load_slot().travel_to("main");
    assert_eq!(game.get_component("wolf"), Some(Life { life: 1 }));
    assert_eq!(game.get_component("wolf"), Some(Mana { mana: 2 }));
    assert!(game.resource::<Savestone>().unknown_names().is_empty());
}

fn split_stats(patch: &mut Patch) -> savestone::Result<()> {
    for level in patch.list_levels() {
        let rows = patch.take_rows::<Stats>(&level, "stats")?;
        patch.put_rows(&level, "life", rows.iter().map(|(id, stats)| (*id, Life { life: stats.life })))?;
        patch.put_rows(&level, "mana", rows.iter().map(|(id, stats)| (*id, Mana { mana: stats.mana })))?;
    }
    Ok(())
}

fn merge_stats(patch: &mut Patch) -> savestone::Result<()> {
    for level in patch.list_levels() {
        let mana_by_id = BTreeMap::from_iter(patch.take_rows::<Mana>(&level, "mana")?);
        let rows = patch.take_rows::<Life>(&level, "life")?.into_iter();
        patch.put_rows(
            &level,
            "stats",
            rows.map(|(id, Life { life })| (id, Stats { life, mana: mana_by_id[&id].mana })),
        )?;
    }
    Ok(())
}

#[test]
fn patches_split_and_merge_once_and_in_order_with_migrations() {
    let store = save_two_levels();
    let configure_second_build = |app: &mut App| {
        app.save_component::<Life>("life").save_component::<Mana>("mana").patch_saved("split", split_stats);
        app.migrate_saved("life", "tenths", |old: Life| Life { life: old.life * 10 });
    };
    let mut game = Game::new(&store, configure_second_build);
    game.load_slot()
        .run_commands(|commands| commands.save("second"))
        .run_commands(|commands| commands.load("second"));
    assert_eq!(game.get_component("bat"), Some(Life { life: 30 }));

    for slot in ["slot", "second"] {
        let mut game = Game::new(&store, |app| {
            configure_second_build(app);
            app.save_component::<Stats>("stats").patch_saved("merge", merge_stats);
        });
        game.run_commands(|commands| commands.load(slot)).travel_to("main");
        assert_eq!(game.get_component("wolf"), Some(Stats { life: 10, mana: 2 }), "{slot}");
    }
    let failures = Game::new(&store, |_| {}).run_commands(|commands| commands.load("second")).take_failures();
    assert!(failures.concat().contains("from a newer version of the game"), "{failures:?}");
}

#[test]
fn patches_move_data_between_entities_and_resources() {
    let store = save_two_levels();
    let mut game = Game::new(&store, |app| {
        app.patch_saved("mana to score", |patch| {
            let mut total = 0;
            for level in patch.list_levels() {
                total +=
                    patch.take_rows::<Mana>(&level, "stats")?.iter().map(|(_, row)| row.mana).sum::<u32>();
            }
            patch.put_global("score", Score(total))
        });
        app.patch_saved("score to a new entity", |patch| {
            let score = patch.take_global::<Score>("score")?.unwrap_or_default();
            patch.put_rows("cave", "health", [(savestone::Id::spawn(), Health(score.0))])
        });
    });
    assert_eq!(game.load_slot().collect_components::<Health>(), [Health(6)]);
}

#[test]
fn patch_that_cannot_read_its_rows_fails_the_load_by_name() {
    let mut game = Game::new(&save_two_levels(), |app| {
        app.patch_saved("broken", |patch| patch.take_rows::<String>("main", "stats").map(|_| ()));
    });
    assert!(
        game.load_slot().take_failures().concat().contains("the migration \"broken\" failed: main.stats[0]")
    );
}

#[test]
fn migration_keeps_asset_handles() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct ScaledDecal {
        #[serde(with = "bevy_savestone::handle")]
        texture: Handle<Texture>,
        scale: u8,
    }
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |app| {
        register_asset_types(app);
        app.save_component::<ScaledDecal>("scaled");
    });
    let textures = [
        ("file", game.resource::<AssetServer>().load("moss.png")),
        ("generated", game.add_asset(Texture(vec![7]))),
    ];
    game.spawn_batch(
        textures.map(|(name, texture)| (Save, Tag::new(name), ScaledDecal { texture, scale: 2 })),
    );
    game.save_slot();

    let mut game = Game::new(&store, |app| {
        register_asset_types(app);
        app.rename_saved("scaled", "decal")
            .migrate_saved("decal", "unscaled", |old: ScaledDecal| Decal(old.texture));
    });
    assert_eq!(
        game.load_slot().get_component::<Decal>("file").unwrap().0.path().unwrap().to_string(),
        "moss.png"
    );
    let Decal(texture) = game.get_component("generated").unwrap();
    assert_eq!(game.resource::<Assets<Texture>>().get(&texture), Some(&Texture(vec![7])));
}

#[test]
fn entity_that_becomes_placed_is_not_doubled() {
    #[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    enum Screen {
        #[default]
        Title,
        Playing,
    }
    let launch_game = |store: &MemoryStore, is_patched: bool| {
        let create_spawner = |name: &'static str| {
            move |mut commands: Commands| {
                commands
                    .spawn((Save, Tag::new(name), Health(10)))
                    .insert_if((Placed::new(name), Visual), || is_patched);
            }
        };
        Game::new(store, |app| {
            app.add_plugins(StatesPlugin).init_state::<Screen>().save_state::<Screen>("screen");
            app.add_systems(Startup, create_spawner("well"))
                .add_systems(OnEnter(Screen::Playing), create_spawner("hero"));
            app.add_systems(
                BuildLevel,
                (
                    create_spawner("smith").run_if(in_level("main")),
                    create_spawner("bat").run_if(in_level("cave")),
                ),
            );
        })
    };
    let store = MemoryStore::default();
    let mut game = launch_game(&store, false);
    game.travel_to("cave").find_entity_mut("bat").insert(Health(4));
    game.travel_to("main").run_commands(|commands| commands.set_state(Screen::Playing));
    let smith = game.find_entity_mut("smith").insert(Health(1)).id();
    game.find_entity_mut("well").insert(Health(2));
    game.find_entity_mut("hero").insert((Health(3), Follows(smith)));
    game.save_slot();

    let mut game = launch_game(&store, true);
    for _ in 0..2 {
        assert_eq!(game.load_slot().format_tags(), "hero smith well");
        assert_eq!(game.collect_sorted::<Health>(), [Health(1), Health(2), Health(3)]);
        assert_eq!(game.collect_components::<Visual>().len(), 3);
        assert_eq!(game.get_component("hero"), Some(Follows(game.find_entity("smith"))));
        game.save_slot();
    }
    assert_eq!(game.travel_to("cave").collect_components::<Health>(), [Health(4)]);
}

#[test]
fn new_placed_entity_does_not_replace_an_equal_saved_one_that_the_level_still_spawns() {
    let store = MemoryStore::default();
    let spawn_goblin = |mut commands: Commands| _ = commands.spawn((Save, Health(10)));
    Game::new(&store, |app| _ = app.add_systems(BuildLevel, spawn_goblin)).save_slot();
    let mut game = Game::new(&store, |app| {
        app.add_systems(
            BuildLevel,
            (spawn_goblin, |mut commands: Commands| _ = commands.spawn((Placed::new("goblin"), Health(10)))),
        );
    });
    assert_eq!(game.load_slot().collect_components::<Health>().len(), 2);
}

#[test]
fn renamed_levels_and_keys_keep_their_state_and_references() {
    let add_level = |app: &mut App, level: &'static str, keys: [&'static str; 3]| {
        let build_level = move |mut commands: Commands| {
            commands.spawn((Save, Tag::new("rat")));
            commands.spawn_batch(
                keys.into_iter()
                    .zip(["gate", "urn", "well"])
                    .map(|(key, name)| (Placed::new(key), Tag::new(name), Health(10), Visual))
                    .collect::<Vec<_>>(),
            );
        };
        app.add_systems(BuildLevel, build_level.run_if(in_level(level)));
    };
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |app| add_level(app, "crypt", ["gate", "urn", "well"]));
    let gate = game.travel_to("crypt").find_entity_mut("gate").insert(Health(1)).id();
    game.find_entity_mut("well").insert(Health(2));
    game.find_entity_mut("urn").despawn();
    game.spawn((Carried, Tag::new("hero"), Follows(gate)));
    game.travel_to("main").save_slot();

    let mut game = Game::new(&store, |app| {
        add_level(app, "tomb", ["gate", "urn", "fountain"]);
        app.rename_level("crypt", "tomb").rename_key("tomb", "well", "fountain");
    });
    for _ in 0..2 {
        assert_eq!(game.load_slot().travel_to("tomb").format_tags(), "gate hero rat well");
        assert_eq!(game.collect_sorted::<Health>(), [Health(1), Health(2)]);
        assert_eq!(game.collect_components::<Visual>().len(), 2);
        assert_eq!(game.get_component("hero"), Some(Follows(game.find_entity("gate"))));
        game.travel_to("main").save_slot();
    }
}
