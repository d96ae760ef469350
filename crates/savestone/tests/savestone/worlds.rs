//! Tests `World`: level state across patches, built levels, migrations, checkpoints and `savestone::testing`.
//!
//! - A `World` has levels, each with a *table* of objects for each registered type. Tables are split into
//!   copy-on-write *chunks* of 8,192 rows. `enter` opens one level and *closes* (encodes) the others.
//! - A *placed* object is one that the level's author defined under a *key*. A *built level* is a level that
//!   is saved alone, as from an editor, and whose objects can be placed in other levels.
//! - A patch is simulated by loading with another `Registry`. A replaced save that may hold data which the
//!   new one lacks is *archived*: retained with a reason other than `Backup`.

use savestone::store::MemoryStore;
use savestone::testing::{check_old_saves, check_old_worlds, check_resume, check_world_resume};
use savestone::{Checkpoints, Error, Id, ObjectLocation, Registry, RetentionReason, Saves, World};

use crate::define_serde_types;

define_serde_types! {
    struct Door { open: bool }
    struct Lever { door: Id }
    struct Wall { height: u16 }
}

/// Returns a registry that places a closed door under each of `keys` in every level.
fn create_registry(keys: &'static [&'static str]) -> Registry {
    Registry::default().table::<Door>("doors").table::<Lever>("levers").levels(|placed| {
        for key in keys.iter() {
            placed.add(key, Door { open: false });
        }
        Ok(())
    })
}

fn reload_world(world: &World, registry: &Registry) -> World {
    World::from_bytes(&world.to_bytes().unwrap(), registry).unwrap()
}

fn save_to_memory(world: &World) -> Saves {
    let saves = Saves::in_store(MemoryStore::default());
    saves.start_save("slot", world.snapshot()).wait().unwrap();
    saves
}

fn save_twice_and_count_archived(saves: &Saves, world: &World) -> usize {
    for _ in 0..2 {
        saves.start_save("slot", world.snapshot()).wait().unwrap();
    }
    saves.list().unwrap()[0]
        .retained_files
        .iter()
        .filter(|file| file.reason != RetentionReason::Backup)
        .count()
}

#[test]
fn patch_adds_and_removes_placed_objects_in_old_saves() {
    let mut world = World::new(&create_registry(&["opened", "destroyed", "removed"]));
    for level in ["crypt", "town"] {
        world.enter(level).unwrap().table_mut().insert(Id::placed(level, "opened"), Door { open: true });
        world.get_current_level_mut().destroy(Id::placed(level, "destroyed"));
    }
    let mut world = reload_world(&world, &create_registry(&["opened", "destroyed", "new"]));
    for level in ["town", "crypt"] {
        let doors = world.enter(level).unwrap().table::<Door>();
        let actual = ["opened", "destroyed", "removed", "new"]
            .map(|key| doors.get(Id::placed(level, key)).map(|door| door.open));
        assert_eq!(actual, [Some(true), None, None, Some(false)], "{level}");
    }
    let placements = [("town", "opened"), ("town", "destroyed"), ("town", "removed"), ("cave", "new")];
    let locations = placements.map(|(level, key)| world.locate(Id::placed(level, key)).unwrap());
    assert_eq!(
        locations,
        [ObjectLocation::In("town"), ObjectLocation::Gone, ObjectLocation::Gone, ObjectLocation::Unvisited]
    );
    assert!(
        World::new(&create_registry(&["twice", "twice"]))
            .enter("town")
            .unwrap_err()
            .to_string()
            .contains("two objects")
    );
}

#[test]
fn built_level_is_imported_from_text_and_playthroughs_load_without_it() {
    let base_registry = create_registry(&[]);
    let mut editor = World::new(&base_registry);
    let door = editor.enter("draft").unwrap().spawn(Door { open: false });
    editor.get_current_level_mut().spawn(Lever { door });
    let create_registry_with_built_level = |editor: &World| {
        let text = editor.level_alone("draft").unwrap().to_text().unwrap();
        let built =
            World::from_text(&format!("Try this: `{}\r\n{}`", &text[..30], &text[30..]), &base_registry)
                .unwrap();
        base_registry.clone().levels(move |placed| Ok(placed.add_built(&built)?))
    };
    let mut playthrough = World::new(&create_registry_with_built_level(&editor));
    for name in ["mine", "copy"] {
        let level = playthrough.enter(name).unwrap();
        let target = level.table::<Lever>().values().next().unwrap().door;
        assert_eq!(target, door.placed_in(name), "each import has its own ids");
        level.table_mut::<Door>().get_mut(target).unwrap().open = name == "mine";
    }
    editor.get_current_level_mut().spawn(Door { open: false });
    let list_door_states = |registry: &Registry| {
        let mut world = reload_world(&playthrough, registry);
        Vec::from_iter(world.enter("mine").unwrap().table::<Door>().values().map(|door| door.open))
    };
    assert_eq!(
        (list_door_states(&create_registry_with_built_level(&editor)), list_door_states(&base_registry)),
        (vec![true, false], vec![true])
    );
}

#[test]
fn migration_runs_once_on_closed_levels_and_tables_of_a_disabled_mod() {
    let first = create_registry(&[]).table::<Wall>("walls");
    let second = create_registry(&[]).table::<Wall>("barriers").renamed("walls", "barriers");
    let second = second.migration("barriers", "centimetres", |old: Wall| Wall { height: old.height * 100 });
    let mut world = World::new(&first);
    for level in ["crypt", "town"] {
        world.enter(level).unwrap().spawn(Wall { height: 3 });
    }

    let mut without_mod = reload_world(&world, &create_registry(&[]));
    without_mod.enter("crypt").unwrap();
    assert_eq!(Vec::from_iter(without_mod.unknown_tables()), ["walls"]);
    let saves = save_to_memory(&without_mod);
    let upgraded = saves.load_world("slot", &second).unwrap();
    assert_eq!(save_twice_and_count_archived(&saves, &upgraded), 1);
    let mut reloaded = saves.load_world("slot", &second).unwrap();
    for level in ["crypt", "town"] {
        assert_eq!(
            Vec::from_iter(reloaded.enter(level).unwrap().table::<Wall>().values()),
            [&Wall { height: 300 }]
        );
    }
    assert!(matches!(
        saves.load_world("slot", &create_registry(&[]).table::<Wall>("barriers")),
        Err(Error::UnknownMigration { .. })
    ));

    assert!(without_mod.purge("walls") && !without_mod.purge("doors"));
    let mut purged = reload_world(&without_mod, &first);
    assert!(
        purged.get_current_level().table::<Wall>().is_empty()
            && purged.enter("town").unwrap().table::<Wall>().is_empty()
    );
}

#[test]
fn plain_value_supports_migrations_and_game_versions() {
    let store = MemoryStore::default();
    let open_version = |version| Saves::in_store(store.clone()).with_game_version(version);
    open_version("1.9.0").save("slot", &"Ann Lee").unwrap();
    let split = |name: String| name.split_once(' ').map(|(first, last)| (first.to_owned(), last.to_owned()));
    let saves = open_version("1.10.0").with_migration("split the name", split);
    for _ in 0..2 {
        let name: (String, String) = saves.load("slot").unwrap();
        assert_eq!(name, ("Ann".into(), "Lee".into()));
        saves.save("slot", &name).unwrap();
    }
    assert_eq!(
        Vec::from_iter(saves.list().unwrap()[0].retained_files.iter().map(|file| file.reason)),
        [RetentionReason::Backup, RetentionReason::OtherBuild]
    );
    let message = open_version("1.9.0").load::<String>("slot").unwrap_err().to_string();
    assert_eq!(message, "the save is from version 1.10.0 of the game, which is newer than 1.9.0");
}

#[test]
fn level_that_fails_to_decode_leaves_the_world_unchanged() {
    define_serde_types! { struct NarrowWall { height: u8 } }
    let mut world = World::new(&Registry::default().table::<Wall>("walls"));
    world.enter("crypt").unwrap();
    // Only the last wall, which is in the second chunk, has a height that does not fit a `u8`.
    for index in 0..9001 {
        world.get_current_level_mut().spawn(Wall { height: index / 9000 * 300 });
    }
    world.enter("town").unwrap();
    let mut world = reload_world(&world, &Registry::default().table::<NarrowWall>("walls"));
    let before = world.to_bytes().unwrap();
    assert_eq!(
        world.enter("crypt").unwrap_err().to_string(),
        "crypt.walls[9000].height: 300 does not fit u8"
    );
    assert!(world.current() == Some("town") && world.to_bytes().unwrap() == before);
}

#[test]
fn unused_field_in_a_level_opened_later_is_reported_and_archived() {
    define_serde_types! { struct Renamed { #[serde(default)] tall: u16 } }
    let mut world = World::new(&create_registry(&[]).table::<Wall>("walls"));
    world.enter("crypt").unwrap().spawn(Wall { height: 3 });
    world.enter("town").unwrap();
    let saves = save_to_memory(&world);
    let patched = create_registry(&[]).table::<Renamed>("walls");
    let errors = check_old_worlds(&saves, &patched).unwrap();
    assert_eq!(
        Vec::from_iter(errors.iter().map(ToString::to_string)),
        [r#""slot" holds walls[].height, which the game does not use"#]
    );
    assert_eq!(check_old_saves::<u8>(&saves).unwrap().len(), 1);

    let saves = save_to_memory(&world);
    let mut world = saves.load_world("slot", &patched).unwrap();
    assert_eq!(save_twice_and_count_archived(&saves, &world), 1, "the last file of the previous build");
    world.enter("crypt").unwrap();
    assert_eq!(save_twice_and_count_archived(&saves, &world), 2, "and the last file before the loss");
}

#[test]
fn resume_check_reports_the_first_field_that_diverges() {
    define_serde_types! { struct Lift { height: u8, #[serde(skip)] stop: usize } }
    let step = |lift: &mut Lift| {
        lift.stop += 1;
        lift.height = [0, 5, 9][lift.stop % 3];
    };
    let resume_error =
        check_resume(vec![Lift { height: 9, stop: 2 }], 10, |lifts| step(&mut lifts[0])).unwrap_err();
    assert_eq!(
        resume_error.to_string(),
        "after 1 ticks the loaded game differs from the unsaved one: [0].height: 0 -> 5"
    );

    let registry = create_registry(&["gate"]).table::<Lift>("lifts");
    let mut world = World::new(&registry);
    world.enter("town").unwrap().spawn(Lift { height: 9, stop: 2 });
    check_world_resume(world.clone(), &registry, 5, |world| {
        _ = world.get_current_level_mut().spawn(Door { open: true })
    })
    .unwrap();
    let resume_error = check_world_resume(world, &registry, 5, |world| {
        world.get_current_level_mut().table_mut().values_mut().for_each(step)
    });
    assert!(resume_error.unwrap_err().to_string().ends_with("].height: 0 -> 5"));
}

#[test]
fn checkpoints_share_unchanged_chunks_and_stay_within_their_memory_limit() {
    const MEMORY_LIMIT_BYTES: u64 = 2_000_000;
    let mut world = World::new(&Registry::default().table::<Wall>("walls").global::<u32>("tick"));
    world.enter("town").unwrap();
    let wall =
        (0..50_000).map(|_| world.get_current_level_mut().spawn(Wall { height: 0 })).collect::<Vec<_>>()[0];
    let mut checkpoints = Checkpoints::within(MEMORY_LIMIT_BYTES);
    for tick in 0..100 {
        *world.global_mut::<u32>() = tick.into();
        world.get_current_level_mut().table_mut::<Wall>().get_mut(wall).unwrap().height = tick;
        checkpoints.push(&world);
        assert!(checkpoints.memory() <= MEMORY_LIMIT_BYTES);
    }
    assert!(
        (15..25).contains(&checkpoints.len()),
        "{} checkpoints; without sharing, 4 would fit",
        checkpoints.len()
    );
    for tick in (100 - checkpoints.len() as u16..100).rev() {
        let world = checkpoints.rewind().unwrap();
        assert_eq!(
            (*world.global::<u32>(), world.get_current_level().table().get(wall)),
            (tick.into(), Some(&Wall { height: tick }))
        );
    }
    assert_eq!(checkpoints.memory(), 0);
}

#[test]
fn patch_can_add_a_type_to_a_key_and_empty_a_level() {
    let mut world = World::new(&create_registry(&["kept", "destroyed"]));
    world.enter("town").unwrap().destroy(Id::placed("town", "destroyed"));
    let with_levers = create_registry(&[]).levels(|placed| {
        for key in ["kept", "destroyed"] {
            let door = placed.add(key, Door { open: false });
            placed.add(key, Lever { door });
        }
        Ok(())
    });
    let world = reload_world(&world, &with_levers);
    assert_eq!(
        Vec::from_iter(world.get_current_level().table::<Lever>().iter().map(|(id, _)| id)),
        [Id::placed("town", "kept")]
    );
    let emptied = create_registry(&[]).levels(|placed| {
        placed.nothing();
        Ok(())
    });
    assert!(!reload_world(&world, &emptied).get_current_level().contains(Id::placed("town", "kept")));
}

#[test]
fn rows_of_a_disabled_mod_move_and_are_destroyed_with_their_object() {
    let base_registry = create_registry(&["a", "b", "c"]);
    let modded = create_registry(&["a", "b", "c"]).table::<Wall>("mod");
    let [carried, destroyed, unmoved] = ["a", "b", "c"].map(|key| Id::placed("town", key));
    let mut world = World::new(&modded);
    *world.enter("town").unwrap().table_mut() =
        [carried, destroyed, unmoved].into_iter().zip((1..).map(|height| Wall { height })).collect();
    let mut world = reload_world(&world, &base_registry);
    assert!(world.carry(carried, "cave").unwrap() && world.get_current_level_mut().destroy(destroyed));
    assert_eq!(world.locate(destroyed).unwrap(), ObjectLocation::Gone);
    let mut world = reload_world(&world, &modded);
    let rows = ["town", "cave"].map(|level| {
        Vec::from_iter(world.enter(level).unwrap().table::<Wall>().iter().map(|(id, wall)| (id, wall.height)))
    });
    assert_eq!(rows, [[(unmoved, 3)], [(carried, 1)]]);
}

#[test]
fn built_level_with_edits_loads_from_a_slot_during_a_background_load() {
    let editor_registry = create_registry(&["opened", "destroyed"]);
    let mut editor = World::new(&editor_registry);
    editor.enter("town").unwrap().table_mut().insert(Id::placed("town", "opened"), Door { open: true });
    editor.get_current_level_mut().destroy(Id::placed("town", "destroyed"));
    let saves = save_to_memory(&editor.level_alone("town").unwrap());
    let callback_saves = saves.clone();
    let game_registry = create_registry(&[])
        .levels(move |placed| Ok(placed.add_built(&callback_saves.load_world("slot", &editor_registry)?)?));
    let mut world = World::new(&game_registry);
    world.enter("mine").unwrap();
    drop(saves.start_save("play", world.snapshot()));
    let world = saves.start_load_world("play", &game_registry).wait().unwrap();
    assert_eq!(Vec::from_iter(world.get_current_level().table::<Door>().values()), [&Door { open: true }]);
}

#[test]
fn file_of_another_version_is_archived_even_if_never_loaded() {
    let store = MemoryStore::default();
    for (version, save_count) in [("1.0.0", 1), ("2.0.0", 2)] {
        let saves = Saves::in_store(store.clone()).with_backups(0).with_game_version(version);
        for _ in 0..save_count {
            saves.save("slot", &1).unwrap();
        }
    }
    assert_eq!(
        Vec::from_iter(
            Saves::in_store(store).list().unwrap()[0].retained_files.iter().map(|file| file.reason)
        ),
        [RetentionReason::OtherBuild]
    );
}
