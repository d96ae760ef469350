//! Backward compatibility: every file in `tests/frozen` must load in every later version.
//!
//! The files are never rewritten, so the values and the field names below must not change. With
//! `SAVESTONE_FREEZE=1`, a test writes its file if that is missing.
//!
//! The files cover the format that `docs/save-format.md` specifies. It stores the values of each field
//! together as a *column*, with an encoding chosen for its data, and splits a large value into *blocks*. A
//! `World` is a save of levels, whose tables of objects are stored in *chunks* of up to 8,192 rows. *Retained
//! files* are the earlier versions of a save, whose names must still be recognized.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::define_serde_types;

/// Returns the bytes of `tests/frozen/{name}`. `generate` provides them when the file is first frozen.
pub fn read_frozen_file(name: &str, generate: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen").join(name);
    if std::env::var_os("SAVESTONE_FREEZE").is_some() && !path.exists() {
        std::fs::write(&path, generate()).unwrap();
    }
    std::fs::read(path).unwrap()
}

fn check_frozen_value<T: Serialize + DeserializeOwned + PartialEq + Debug>(name: &str, value: T) {
    let bytes = read_frozen_file(name, || savestone::to_bytes(&value).unwrap());
    assert!(savestone::from_bytes::<T>(&bytes).unwrap() == value, "{name}");
}

define_serde_types! {
    struct Marker;
    enum Plan { Idle, Go(u8), Pair(i8, String), Chase { target: u64 } }
    struct Tree { value: u8, branches: Vec<Tree> }
    struct Door { open: bool, keys: Vec<u16> }
}

/// Returns a pseudorandom value. It uses no library, so a dependency update cannot change it.
fn hash_index(index: u32) -> u32 {
    (u64::from(index + 1).pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

#[test]
fn frozen_file_with_every_type_loads() {
    let unsigned = (u8::MAX, u16::MAX, u32::MAX, u64::MAX, u128::MAX - 1);
    let signed = (i8::MIN, -2i16, -3i32, i64::MIN, i128::MIN + 1);
    let vectors = ([1.5f32; 2], [2.5f32; 3], [3.5f32; 4], [1e300; 2], [0.1; 3], [-7.0; 4]);
    let leaves =
        (true, 'ß', 0.1f32, 0.1f64, "text".to_owned(), std::ffi::CString::new("bytes").unwrap(), (), Marker);
    let plans = vec![Plan::Idle, Plan::Go(1), Plan::Pair(-1, "x".into()), Plan::Chase { target: 9 }];
    let maps = (
        BTreeMap::from([("named".to_owned(), Some(1u8)), ("keys".to_owned(), None)]),
        BTreeMap::from([((1u8, 2u8), 3u8)]),
    );
    let tree = (0..9)
        .fold(Tree { value: 0, branches: vec![] }, |child, value| Tree { value, branches: vec![child] });
    check_frozen_value("types.save", (unsigned, signed, vectors, leaves, plans, maps, tree, [9u8; 20]));
}

#[test]
fn frozen_file_with_every_column_encoding_loads() {
    fn generate_column<T>(generate_value: impl Fn(u32) -> T) -> Vec<T> {
        (0..300).map(generate_value).collect()
    }
    let planes = (
        generate_column(|index| hash_index(index).is_multiple_of(2)),
        generate_column(|index| hash_index(index) % 4),
        generate_column(|index| hash_index(index) % 4000),
        generate_column(hash_index),
    );
    let floats = (
        generate_column(|index| (hash_index(index) % 900) as f32 / 10.0),
        generate_column(|index| hash_index(index) as f32 / 7e3),
        generate_column(|index| f64::from(index) / 4.0),
    );
    let runs = generate_column(|index| hash_index(index / 40));
    let deltas = generate_column(|index| i64::from(index) * 1000 - i64::from(hash_index(index) % 3));
    let dictionary = generate_column(|index| hash_index(hash_index(index) % 5));
    let lanes = generate_column(|index| vec![index, 7, hash_index(index) % 9]);
    let text = (
        generate_column(|index| format!("mesh {}", hash_index(index) % 7)),
        generate_column(|index| format!("{:08x}-0000-4000-8000-00000000beef", hash_index(index))),
    );
    check_frozen_value("encodings.save", (planes, floats, runs, deltas, dictionary, lanes, text));
}

#[test]
fn frozen_collections_that_span_blocks_load() {
    let levels = vec![vec![1u8; 5], vec![2; 600_000], vec![3; 5]];
    check_frozen_value(
        "blocks.save",
        (levels, BTreeMap::from_iter((0..30_000u32).map(|key| (key, key / 1000)))),
    );
}

/// Encodes and decodes the hexadecimal listing in `docs/save-format.md`.
#[test]
fn specification_example_matches_byte_for_byte() {
    let specification = include_str!("../../../../docs/save-format.md");
    let listing = specification.split("```hex").nth(1).unwrap().split("```").next().unwrap();
    let digits = listing.lines().flat_map(|line| line.split("  ").next().unwrap().split_whitespace());
    let bytes: Vec<u8> = digits.map(|digits| u8::from_str_radix(digits, 16).unwrap()).collect();
    let door = Door { open: true, keys: vec![7, 9] };
    assert_eq!(savestone::to_bytes(&door).unwrap(), bytes);
    assert_eq!(savestone::from_bytes::<Door>(&bytes).unwrap(), door);
}

#[test]
fn frozen_world_with_metadata_loads_with_and_without_encryption() {
    use savestone::store::{Expected, MemoryStore, Store, Write};
    use savestone::{Id, Key, Registry, Saves, World};

    let registry = Registry::default().table::<Door>("doors").global::<u32>("gold").migration(
        "doors",
        "as they were",
        |door: Door| door,
    );
    let registry = registry.levels(|placed| {
        placed.add("gate", Door { open: false, keys: vec![1] });
        Ok(())
    });
    for (name, key) in [("world.save", None), ("encrypted.save", Some(Key::new([7; 32])))] {
        let store = MemoryStore::default();
        let mut saves = Saves::in_store(store.clone()).with_game_version("1.2.0");
        if let Some(key) = key {
            saves = saves.with_key(key);
        }
        let bytes = read_frozen_file(name, || {
            let mut world = World::new(&registry);
            for door in world.enter("crypt").unwrap().table_mut::<Door>().values_mut() {
                door.open = true;
            }
            world.enter("town").unwrap().destroy(Id::placed("town", "gate"));
            *world.global_mut::<u32>() = 120;
            saves
                .start_save("slot", world.snapshot().title("Dusk").thumbnail([1, 2]).fields(&("mage", 3)))
                .wait()
                .unwrap();
            pollster::block_on(store.read("slot.save")).unwrap().unwrap().bytes.to_vec()
        });
        _ = pollster::block_on(store.write(Write::new("slot.save", &[bytes.into()], Expected::Anything)))
            .unwrap();
        let metadata = saves.list().unwrap().remove(0).metadata.unwrap();
        assert_eq!(
            (&*metadata.title, &*metadata.thumbnail, metadata.fields().unwrap()),
            ("Dusk", &[1, 2][..], Some(("mage".to_owned(), 3)))
        );
        let mut world = saves.load_world("slot", &registry).unwrap();
        assert!(
            world.get_current_level().table::<Door>().is_empty() && *world.global::<u32>() == 120,
            "{name}"
        );
        assert!(
            world.enter("crypt").unwrap().table::<Door>().get(Id::placed("crypt", "gate")).unwrap().open,
            "{name}"
        );
    }
}

#[test]
fn frozen_autosave_loads_with_its_migration_and_retained_files() {
    use savestone::{Limits, RetentionReason, Saves, Snapshot};

    let directory = tempfile::tempdir().unwrap();
    let saves = Saves::open(&directory).unwrap().with_game_version("1.0.0");
    // Within these limits, the file is padded.
    let saves =
        saves.with_migration("cents", |_: u8| 0).with_limits(Limits::DEFAULT.with_memory_floor(1 << 16));
    let value = vec![7u8; 9000];
    let play_time = std::time::Duration::from_secs(90);
    let bytes = read_frozen_file("autosave.save", || {
        saves.start_autosave(Snapshot::of(value.clone()).play_time(play_time).level("crypt")).wait().unwrap();
        saves.export("autosave 1").unwrap().into()
    });
    for suffix in [
        "",
        ".4-00000000000000ab.backup",
        ".3.kept",
        ".2-00000000000000cd.doubtful",
        ".1-00000000000000ef.damaged",
    ] {
        std::fs::write(directory.path().join(format!("autosave 1.save{suffix}")), &bytes).unwrap();
    }
    assert_eq!(saves.load::<Vec<u8>>(&saves.latest_autosave().unwrap().unwrap()).unwrap(), value);
    let slot = saves.list().unwrap().remove(0);
    assert!(slot.retained_files.iter().map(|file| file.reason).eq([
        RetentionReason::Backup,
        RetentionReason::Kept,
        RetentionReason::Doubtful,
        RetentionReason::Damaged
    ]));
    let metadata = slot.metadata.unwrap();
    assert_eq!(
        (metadata.play_time, metadata.level.as_deref(), metadata.saved_at.is_some()),
        (play_time, Some("crypt"), true)
    );
}

#[test]
fn frozen_text_of_a_level_with_several_chunks_loads() {
    use savestone::{Registry, World};

    let registry = Registry::default().table::<u32>("numbers");
    let text = read_frozen_file("built-level.txt", || {
        let mut world = World::new(&registry);
        let level = world.enter("yard").unwrap();
        for number in 0..9000u32 {
            level.spawn(number);
        }
        world.level_alone("yard").unwrap().to_text().unwrap().into()
    });
    let world = World::from_text(str::from_utf8(&text).unwrap(), &registry).unwrap();
    assert!(world.is_level_alone() && world.get_current_level().table::<u32>().values().copied().eq(0..9000));
}
