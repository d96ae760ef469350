//! Tests what happens to placed objects whose key or level a patch removes or renames.
//!
//! A *placed* object is one that the `Registry::levels` callback creates under a *key*; its id is a hash of
//! the level's name and that key. Here they are chests, and a chest's gold shows whether it has its saved
//! state or was created again with `INITIAL_GOLD`. A patch is simulated by loading a world with another
//! `Registry`.
//!
//! If the callback no longer lists a key, the saved state of that object becomes *dormant*: hidden from the
//! game, but still saved. `list_unclaimed` reports such state, `purge` deletes it from one table, and
//! `purge_level` deletes a level. `enter` makes a level the current one and *closes* (encodes) the others,
//! and `carry` moves an object to another level.

use savestone::store::MemoryStore;
use savestone::testing::check_old_worlds;
use savestone::{Id, ObjectLocation, Registry, Saves, Unclaimed, World};

use crate::define_serde_types;

define_serde_types! {
    struct Chest { gold: u32 }
    struct Label(String);
    #[derive(Default)] struct Quest { targets: std::collections::BTreeMap<Id, Option<Id>> }
}

/// The gold in a chest when the callback creates it.
const INITIAL_GOLD: u32 = 10;
/// The gold that [`create_world_with_stash`] saves in the chest with the key `stash`.
const SAVED_GOLD: u32 = 9999;

/// Returns a registry whose callback places one chest for each `(level, key)` in `chests`.
fn create_registry(chests: &'static [(&str, &str)]) -> Registry {
    let registry =
        Registry::default().table::<Chest>("chests").table::<Label>("labels").global::<Quest>("quest");
    registry.levels(move |placed| {
        for (_, key) in chests.iter().filter(|(level, _)| *level == placed.level()).collect::<Vec<_>>() {
            placed.add(key, Chest { gold: INITIAL_GOLD });
        }
        Ok(())
    })
}

fn reload_world(world: &World, registry: &Registry) -> World {
    World::from_bytes(&world.to_bytes().unwrap(), registry).unwrap()
}

fn set_gold(world: &mut World, level: &str, key: &str, gold: u32) {
    world.enter(level).unwrap().table_mut::<Chest>().get_mut(Id::placed(level, key)).unwrap().gold = gold;
}

fn get_gold(world: &mut World, level: &str, key: &str) -> Option<u32> {
    Some(world.enter(level).unwrap().table::<Chest>().get(Id::placed(level, key))?.gold)
}

const WITH_STASH: &[(&str, &str)] = &[("crypt", "stash"), ("crypt", "urn")];
const WITHOUT_STASH: &[(&str, &str)] = &[("crypt", "urn")];

/// Returns a world whose current level is `town`. In its closed level `crypt`, the object `stash` has a row
/// in two tables: a `Chest` with `SAVED_GOLD`, and a `Label`.
fn create_world_with_stash() -> World {
    let mut world = World::new(&create_registry(WITH_STASH));
    set_gold(&mut world, "crypt", "stash", SAVED_GOLD);
    world.get_current_level_mut().table_mut().insert(Id::placed("crypt", "stash"), Label("mine".to_owned()));
    world.enter("town").unwrap();
    world
}

#[test]
fn state_of_a_removed_key_is_retained_and_restored_when_the_key_is_placed_again() {
    let (saves, stash) = (Saves::in_store(MemoryStore::default()), Id::placed("crypt", "stash"));
    saves.start_save("quick", create_world_with_stash().snapshot()).wait().unwrap();
    let mut world = saves.load_world("quick", &create_registry(WITHOUT_STASH)).unwrap();
    let expected = ["chests", "labels"].map(|table| Unclaimed::Objects {
        level: "crypt".to_owned(),
        table: table.to_owned(),
        ids: vec![stash],
    });
    assert_eq!(world.list_unclaimed().unwrap(), expected);
    for level in ["town", "crypt", "crypt", "town", "crypt", "town"] {
        assert!(!world.enter(level).unwrap().contains(stash));
        saves.start_save("quick", world.snapshot()).wait().unwrap();
        assert!(world.unknown_tables().is_empty());
    }
    assert_eq!(world.locate(stash).unwrap(), ObjectLocation::Gone);
    assert_eq!(world.list_unclaimed().unwrap(), expected);

    let doubling_registry =
        create_registry(WITH_STASH).migration("chests", "double", |old: Chest| Chest { gold: 2 * old.gold });
    let mut world = saves.load_world("quick", &doubling_registry).unwrap();
    assert_eq!(get_gold(&mut world, "crypt", "stash"), Some(2 * SAVED_GOLD));
    assert_eq!(world.get_current_level().table().get(stash), Some(&Label("mine".to_owned())));
    assert_eq!(world.list_unclaimed().unwrap(), []);
}

#[test]
fn patch_function_runs_once_and_keeps_dormant_rows_dormant() {
    let add_patch = |registry: Registry| {
        registry.with_patch("label with gold", |patch| {
            let chests = patch.take_rows::<Chest>("crypt", "chests")?;
            patch.put_rows(
                "crypt",
                "labels",
                chests.iter().map(|(id, chest)| (*id, Label(chest.gold.to_string()))),
            )?;
            patch.put_rows("crypt", "chests", chests.into_iter().map(|(id, _)| (id, Chest { gold: 0 })))
        })
    };
    let stash = Id::placed("crypt", "stash");
    let mut world = reload_world(&create_world_with_stash(), &create_registry(WITHOUT_STASH));
    world.enter("crypt").unwrap();
    let mut world = reload_world(&world, &add_patch(create_registry(WITHOUT_STASH)));
    assert!(!world.enter("crypt").unwrap().contains(stash));

    let mut world = reload_world(&world, &add_patch(create_registry(WITH_STASH)));
    assert_eq!(get_gold(&mut world, "crypt", "stash"), Some(0));
    assert_eq!(world.get_current_level().table().get(stash), Some(&Label(SAVED_GOLD.to_string())));
}

#[test]
fn purge_deletes_dormant_rows_from_open_and_closed_levels() {
    for final_level in ["crypt", "town"] {
        let mut world = reload_world(&create_world_with_stash(), &create_registry(WITHOUT_STASH));
        set_gold(&mut world, "crypt", "urn", 3);
        world.enter(final_level).unwrap();
        assert!(world.purge("chests") && world.purge("labels"));
        assert!(!world.purge("chests"), "a second purge finds no dormant rows");
        assert_eq!(world.list_unclaimed().unwrap(), []);
        let mut world = reload_world(&world, &create_registry(WITH_STASH));
        assert_eq!(
            ["stash", "urn"].map(|key| get_gold(&mut world, "crypt", key)),
            [Some(INITIAL_GOLD), Some(3)]
        );
    }
}

#[test]
fn level_missing_from_the_registry_is_reported_and_retained_until_purged() {
    let saves = Saves::in_store(MemoryStore::default());
    saves.start_save("quick", create_world_with_stash().snapshot()).wait().unwrap();
    // The patch renames `crypt` to `tomb`, but does not declare that with `renamed_level`.
    let registry_without_rename = create_registry(&[("tomb", "stash")]);
    let reports = check_old_worlds(&saves, &registry_without_rename).unwrap();
    let expected = r#""quick" holds the level "crypt", in which the game places nothing"#;
    assert_eq!(Vec::from_iter(reports.iter().map(ToString::to_string)), [expected]);

    let mut world = saves.load_world("quick", &registry_without_rename).unwrap();
    let mut renamed_world = reload_world(&world, &registry_without_rename.renamed_level("crypt", "tomb"));
    assert_eq!(get_gold(&mut renamed_world, "tomb", "stash"), Some(SAVED_GOLD));
    assert!(!world.purge_level("town"), "the current level is open, and only a closed level can be purged");
    assert!(world.purge_level("crypt"));
    assert_eq!(world.list_unclaimed().unwrap(), []);
}

#[test]
fn renamed_level_keeps_its_looted_destroyed_and_carried_objects_and_references_to_them() {
    const OLD: &str = "cell_0_0";
    const NEW: &str = "cell_X0_Y0";
    for final_level in [OLD, "town"] {
        let mut world = World::new(&create_registry(&[
            (OLD, "looted"),
            (OLD, "destroyed"),
            (OLD, "carried"),
            ("cave", "far"),
        ]));
        set_gold(&mut world, OLD, "looted", 0);
        world.get_current_level_mut().destroy(Id::placed(OLD, "destroyed"));
        world.carry(Id::placed(OLD, "carried"), "town").unwrap();
        world
            .global_mut::<Quest>()
            .targets
            .insert(Id::placed(OLD, "looted"), Some(Id::placed("cave", "far")));
        world.enter(final_level).unwrap();

        let patched =
            create_registry(&[(NEW, "looted"), (NEW, "destroyed"), (NEW, "carried"), ("cavern", "far")]);
        let patched = patched.renamed_level(OLD, NEW).renamed_level("cave", "cavern");
        let mut world = reload_world(&reload_world(&world, &patched), &patched);
        assert_eq!(world.current(), Some(if final_level == OLD { NEW } else { "town" }));
        let gold = ["looted", "destroyed", "carried"].map(|key| get_gold(&mut world, NEW, key));
        assert_eq!(gold, [Some(0), None, None]);
        assert_eq!(world.locate(Id::placed(NEW, "carried")).unwrap(), ObjectLocation::In("town"));
        let expected = [(Id::placed(NEW, "looted"), Some(Id::placed("cavern", "far")))];
        assert_eq!(world.global::<Quest>().targets, expected.into());
        assert_eq!(world.list_unclaimed().unwrap(), []);
    }
}

#[test]
fn renames_apply_once_and_in_order_even_if_a_name_is_reused() {
    // The saved `crypt/stash` becomes `crypt/cache`, `tomb/cache` and then `tomb/hoard`. The patch also
    // places a new `crypt/stash`, which a second load must not rename.
    let create_patched_registry = || {
        create_registry(&[("tomb", "hoard"), ("tomb", "stash"), ("tomb", "urn"), ("crypt", "stash")])
            .renamed_key("crypt", "stash", "cache")
            .renamed_level("crypt", "tomb")
            .renamed_key("tomb", "cache", "hoard")
    };
    let mut world = reload_world(&create_world_with_stash(), &create_patched_registry());
    set_gold(&mut world, "crypt", "stash", 1);
    let mut world = reload_world(&world, &create_patched_registry());
    let names = [("tomb", "hoard"), ("tomb", "stash"), ("crypt", "stash")];
    assert_eq!(
        names.map(|(level, key)| get_gold(&mut world, level, key)),
        [Some(SAVED_GOLD), Some(INITIAL_GOLD), Some(1)]
    );

    // The renames do not apply to a world that was created after them.
    let mut new_game = World::new(&create_patched_registry());
    set_gold(&mut new_game, "crypt", "stash", 2);
    assert_eq!(get_gold(&mut reload_world(&new_game, &create_patched_registry()), "crypt", "stash"), Some(2));
}

#[test]
fn key_rename_in_a_later_patch_restores_dormant_state_unless_the_new_key_has_state() {
    const WITH_NEW_KEY: &[(&str, &str)] = &[("crypt", "hoard"), ("crypt", "urn")];
    let registry_with_rename = create_registry(WITH_NEW_KEY).renamed_key("crypt", "stash", "hoard");
    // An earlier patch removed `stash` and did not place `hoard`, so the rename moves the dormant state to
    // `hoard`.
    let mut world_without_new_key = reload_world(&create_world_with_stash(), &create_registry(WITHOUT_STASH));
    world_without_new_key.enter("crypt").unwrap();
    assert_eq!(
        get_gold(&mut reload_world(&world_without_new_key, &registry_with_rename), "crypt", "hoard"),
        Some(SAVED_GOLD)
    );

    // An earlier patch placed `hoard` without declaring the rename, and the game has changed that chest
    // since. The rename must not overwrite it.
    let mut world_with_new_key = reload_world(&create_world_with_stash(), &create_registry(WITH_NEW_KEY));
    set_gold(&mut world_with_new_key, "crypt", "hoard", 5);
    let mut world = reload_world(&world_with_new_key, &registry_with_rename);
    assert_eq!(get_gold(&mut world, "crypt", "hoard"), Some(5));
    assert_eq!(
        world.list_unclaimed().unwrap().len(),
        2,
        "the `Chest` and `Label` rows of `stash` stay dormant"
    );
}
