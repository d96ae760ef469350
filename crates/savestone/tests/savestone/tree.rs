//! Tests `SaveTree`, which browses, searches, compares and edits a save without the game's types.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use savestone::{
    EditError, Error, FileSettings, Id, Key, Query, Registry, Replacement, SaveFile, SaveTree, Value,
    ValuePath, World,
};

use crate::define_serde_types;

define_serde_types! {
    struct Wall { height: u16 }
    struct Lever { wall: Id }
    #[derive(Default)]
    struct Purse { gold: u32 }
}

/// More than two chunks of 8,192 rows.
const WALL_COUNT: u64 = 20_000;
const WALLS_PATH: &str = "levels[\"the keep\"].tables.walls.objects";

fn create_registry() -> Registry {
    Registry::default().table::<Wall>("walls").table::<Lever>("levers").global::<Purse>("purse")
}

fn create_world() -> World {
    let mut world = World::new(&create_registry());
    let level = world.enter("the keep").unwrap();
    for number in 1..=WALL_COUNT {
        _ = level.table_mut().insert(Id::from_bits(number), Wall { height: 3 });
    }
    _ = level.table_mut().insert(Id::from_bits(u64::MAX), Lever { wall: Id::from_bits(WALL_COUNT) });
    world
}

fn open_tree(world: &World) -> SaveTree {
    SaveTree::new(SaveFile::open(world.to_bytes().unwrap(), &FileSettings::default()).unwrap()).unwrap()
}

fn parse_path(text: &str) -> ValuePath {
    text.parse().unwrap()
}

#[test]
fn tree_has_the_contents_of_the_file() {
    let tree = open_tree(&create_world());
    let contents = tree.get_file().contents().unwrap();
    for path in ["", "levels", "current", "globals.purse.objects[0].gold", WALLS_PATH].map(parse_path) {
        assert_eq!(&tree.get_value(&path).unwrap(), contents.find_value(&path, 0).unwrap(), "{path}");
    }
    assert_eq!(tree.get_node(&parse_path(WALLS_PATH)).unwrap().child_count as u64, WALL_COUNT);
    let rows = tree.list_children(&parse_path(WALLS_PATH), 8191..8193).unwrap();
    let row_paths = Vec::from_iter(rows.iter().map(|row| row.path.to_string()));
    assert_eq!(row_paths, [8192, 8193].map(|id| format!("{WALLS_PATH}[{id}]")));
}

#[test]
fn search_finds_an_object_and_the_reference_to_it() {
    let tree = open_tree(&create_world());
    let query = Query::new(&WALL_COUNT.to_string());
    let search_part = |part_index| tree.search_part(&query, part_index, 0..10).unwrap();
    let matches = Vec::from_iter((0..tree.count_search_parts()).flat_map(search_part));
    let [reference, wall] = &matches[..] else { panic!("{matches:?}") };
    assert!(reference.path.to_string().ends_with("levers.objects[18446744073709551615].wall"));
    assert_eq!(tree.find_object(reference.referenced_id.unwrap()).unwrap(), std::slice::from_ref(&wall.path));
}

#[test]
fn edit_changes_one_value_and_keeps_the_metadata_and_the_encryption() {
    let mut keyed_settings = FileSettings::default();
    keyed_settings.key = Some(Key::new([7; 32]));
    keyed_settings.accepts_unencrypted = true;
    for write_settings in [FileSettings::default(), keyed_settings.clone()] {
        let mut world = create_world();
        let bytes = world.snapshot().title("Dusk").thumbnail([1, 2]).into_bytes(&write_settings).unwrap();
        let file = SaveFile::open(bytes.clone(), &keyed_settings).unwrap();
        let mut tree = SaveTree::new(file.clone()).unwrap();
        assert_eq!(tree.to_bytes(&keyed_settings).unwrap() == bytes, !file.is_encrypted());
        assert_eq!(tree.to_bytes(&FileSettings::default()).is_err(), file.is_encrypted());

        let height_path = parse_path(&format!("{WALLS_PATH}[9000].height"));
        assert!(tree.set_value(&height_path, Replacement::Plain(Value::I64(70_000))).is_err());
        tree.set_value(&height_path, Replacement::Plain(Value::I64(9))).unwrap();
        let edited = SaveFile::open(tree.to_bytes(&keyed_settings).unwrap(), &keyed_settings).unwrap();
        assert_eq!((&edited.metadata, edited.is_encrypted()), (&file.metadata, file.is_encrypted()));
        _ = world.get_current_level_mut().table_mut().insert(Id::from_bits(9000), Wall { height: 9 });
        assert!(edited.contents().unwrap() == open_tree(&world).get_file().contents().unwrap());
    }
}

#[test]
fn structure_of_a_world_cannot_be_set() {
    let mut tree = open_tree(&create_world());
    for path in ["current", "levels", WALLS_PATH] {
        let result = tree.set_value(&parse_path(path), Replacement::Exact(Value::Unit));
        assert!(matches!(result, Err(Error::Edit(EditError::WorldStructure { .. }))), "{path}");
    }
}

#[test]
fn comparison_reports_what_a_diff_of_the_contents_reports() {
    let mut world = create_world();
    let old = open_tree(&world);
    let mut rng = fastrand::Rng::with_seed(1);
    world.global_mut::<Purse>().gold = 5;
    let level = world.get_current_level_mut();
    for _ in 0..400 {
        level.destroy(Id::from_bits(rng.u64(1..9000)));
        _ = level
            .table_mut()
            .insert(Id::from_bits(rng.u64(1..2 * WALL_COUNT)), Wall { height: rng.u16(..5) });
    }
    let new = open_tree(&world);

    let mut expected = BTreeSet::new();
    let [old_contents, new_contents] = [&old, &new].map(|tree| tree.get_file().contents().unwrap());
    _ = savestone_format::diff(&old_contents, &new_contents, |difference| {
        expected.insert(format!("{} {:?} {:?}", difference.path, difference.old, difference.new));
        ControlFlow::<()>::Continue(())
    });
    let mut actual = Vec::new();
    let mut last_fraction = 0.0;
    let record_difference = |difference: savestone::TreeDifference| {
        let (table_path, id) = difference.object.unwrap();
        let dot = if difference.path.0.is_empty() { "" } else { "." };
        actual.push(format!(
            "{table_path}[{id}]{dot}{} {:?} {:?}",
            difference.path, difference.old, difference.new
        ));
    };
    old.compare(&new, record_difference, |fraction| last_fraction = fraction).unwrap();
    actual.sort();
    assert!(actual.len() > 500);
    assert_eq!(actual, Vec::from_iter(expected));
    assert_eq!(last_fraction, 1.0);
}
