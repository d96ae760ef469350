//! The fuzz targets `save`, `json` and `edit`: the readers of save files, of JSON, and of paths and new values.
//!
//! Each `check_*` target takes one fuzzer input, returns whether it was accepted, and panics if an invariant
//! is violated. A file has a *head* (its metadata) and a *body*. The body is one encoded value (a
//! *document*), or a *world*: a save with levels, stored as an index document and *chunks* of objects. A
//! document consists of *blocks*, each with three byte streams. *Exact* JSON has type tags, and *plain* JSON
//! has none.

use savestone::{FileSettings, Id, Limits, SaveFile, SaveTree, Snapshot, Value, ValuePath, World};
use savestone_format::json::{self, Notation};

use crate::input_parts::{PART_SEPARATOR, split_parts};
use crate::save_framing::{
    DECLARED_MEMORY_COST, HEADER_SIZE, encode_document, encode_file, extract_streams, split_head_and_body,
};
use crate::save_model::{Actor, build_registry, generate_actors, generate_worlds};

/// Returns settings with a memory budget that is well below the fuzzer's memory limit.
fn make_file_settings() -> FileSettings {
    let mut settings = FileSettings::default();
    settings.limits.memory_floor = 8 * DECLARED_MEMORY_COST as u64;
    settings
}

/// Runs level operations on `world`, which may return errors. Invariant: it then still saves and loads.
fn check_world_operations(mut world: World) {
    let gate = Id::placed("a", "gate");
    for level_name in ["a", "b"] {
        _ = world.enter(level_name);
        _ = world.locate(gate);
        _ = world.carry(gate, "c");
    }
    if let Ok(level) = world.open("c") {
        _ = level.destroy(gate);
    }
    World::from_bytes(&world.to_bytes().unwrap(), &build_registry()).unwrap();
}

/// Returns whether the file `bytes` decodes to a `Value`.
///
/// Invariants: no reader panics; a file that decodes also verifies, and equals itself as a tree; its value is equal after it is encoded
/// and decoded again; and a world that loads passes [`check_world_operations`].
fn check_file(bytes: &[u8]) -> bool {
    let Ok(file) = SaveFile::open(bytes.to_vec(), &make_file_settings()) else { return false };
    _ = file.decode::<Vec<Actor>>();
    _ = file.field_sizes();
    let Ok(value) = file.to_value() else { return false };
    file.verify().unwrap();
    let tree = SaveTree::new(file.clone()).unwrap();
    tree.compare(&tree, |difference| panic!("a save differs from itself: {difference:?}"), |_| {}).unwrap();
    if let Ok(reencoded) = Snapshot::from_value(value.clone()).into_bytes(&FileSettings::default()) {
        let round_tripped = SaveFile::open(reencoded, &FileSettings::default()).unwrap().to_value().unwrap();
        // A value with metadata may differ, because the round trip adds defaults for missing metadata fields.
        assert!(round_tripped == value || format!("{value:?}").contains("$metadata"));
    }
    if let Ok(world) = World::from_bytes(bytes, &build_registry()) {
        check_world_operations(world);
    }
    true
}

/// Builds a file with valid checksums from the parts of `input`, and passes it to [`check_file`].
///
/// A single part is the file's body. Otherwise each three parts are the streams of a block, and the number
/// of remaining parts selects what the blocks encode:
///
/// - 0: a plain value.
/// - 1: a world's index. The remaining part is the world's chunks.
/// - 2: the metadata. The remaining parts are ignored.
pub fn check_save(input: &[u8]) -> bool {
    let file = match split_parts(input).as_chunks() {
        ([], [body]) => {
            // A world's body starts with the size of its index as a `u64`, whose high byte is 0.
            let is_world = body.get(7) == Some(&0);
            encode_file(&[], body, is_world)
        }
        (blocks, []) => encode_file(&[], &encode_document(blocks), false),
        (blocks, [chunks]) => {
            let index = encode_document(blocks);
            let body = [&(index.len() as u64).to_le_bytes(), &index[..], chunks].concat();
            encode_file(&[], &body, true)
        }
        (blocks, _) => {
            let valid_body = &savestone::to_bytes(&0).unwrap()[HEADER_SIZE..];
            encode_file(&encode_document(blocks), valid_body, false)
        }
    };
    check_file(&file)
}

const FROZEN_TYPES_FILE: &[u8] = include_bytes!("../../crates/savestone/tests/frozen/types.save");
const FROZEN_ENCODINGS_FILE: &[u8] = include_bytes!("../../crates/savestone/tests/frozen/encodings.save");

/// Returns seeds for each input layout of [`check_save`].
pub fn generate_save_seeds() -> Vec<Vec<u8>> {
    let actors_file = savestone::to_bytes(&generate_actors()).unwrap();
    // The root block takes 16,384 values of an outermost collection, so the rest needs a second block.
    let two_block_file = savestone::to_bytes(&vec![1u8; 17_000]).unwrap();
    let mut seeds = Vec::new();
    for file in [FROZEN_TYPES_FILE, FROZEN_ENCODINGS_FILE, &actors_file, &two_block_file] {
        let (_, body) = split_head_and_body(file);
        seeds.push(body.to_vec());
        seeds.push(extract_streams(body).join(PART_SEPARATOR));
    }
    for world in generate_worlds() {
        let snapshot = world.snapshot().title("Dusk").fields(&("mage", 3));
        let file = snapshot.into_bytes(&make_file_settings()).unwrap();
        let (head, body) = split_head_and_body(&file);
        let (index_size, index_and_chunks) = body.split_first_chunk().unwrap();
        let (index, chunks) = index_and_chunks.split_at(u64::from_le_bytes(*index_size) as usize);
        seeds.push(body.to_vec());
        seeds.push([extract_streams(index), vec![chunks.to_vec()]].concat().join(PART_SEPARATOR));
        seeds.push([extract_streams(head), vec![Vec::new(); 2]].concat().join(PART_SEPARATOR));
    }
    seeds
}

fn format_json(value: &Value, notation: Notation) -> String {
    let mut text = Vec::new();
    json::write(&mut text, value, notation).unwrap();
    String::from_utf8(text).unwrap()
}

/// Parses `input` as JSON, packs it, and passes the file to [`check_file`]. Through exact JSON, this reaches
/// worlds that are structurally valid and semantically inconsistent.
///
/// Invariants: the value round-trips through exact JSON, and its plain notation is valid JSON.
pub fn check_json(input: &[u8]) -> bool {
    let limits = &Limits::default();
    let Ok(value) = json::parse(&String::from_utf8_lossy(input), &limits.with_depth(60)) else {
        return false;
    };
    assert_eq!(json::parse(&format_json(&value, Notation::Exact), limits).unwrap(), value);
    serde_json::from_str::<serde::de::IgnoredAny>(&format_json(&value, Notation::Plain)).unwrap();
    let Ok(file) = Snapshot::from_value(value).into_bytes(&make_file_settings()) else { return false };
    check_file(&file)
}

/// Sets a value in a sample save. The first line of `input` is the path, and the rest is the new value.
///
/// Invariants: a path displays as text that parses again, and an edited save decodes.
pub fn check_edit(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let (path_text, value_text) = text.split_once('\n').unwrap_or((&text, ""));
    let Ok(path) = path_text.parse::<ValuePath>() else { return false };
    let settings = make_file_settings();
    let mut tree = SaveTree::new(SaveFile::open(FROZEN_TYPES_FILE, &settings).unwrap()).unwrap();
    let Ok(old_value) = tree.get_value(&path) else { return false };
    assert_eq!(tree.get_value(&path.to_string().parse().unwrap()).unwrap(), old_value);
    let Ok(replacement) = json::parse_replacement(value_text, &old_value, &settings.limits.with_depth(60))
    else {
        return false;
    };
    tree.set_value(&path, replacement).is_ok() && check_file(&tree.to_bytes(&settings).unwrap())
}

/// Returns the path and the exact or plain JSON of each top-level value of the sample save.
pub fn generate_edit_seeds() -> Vec<Vec<u8>> {
    let root = SaveFile::open(FROZEN_TYPES_FILE, &FileSettings::default()).unwrap().contents().unwrap();
    let mut seeds = Vec::new();
    for index in 0..root.count_children() {
        let path = ValuePath(vec![root.get_child_step(index)]);
        for notation in [Notation::Exact, Notation::OneLine] {
            seeds.push(format!("{path}\n{}", format_json(root.get_child(index), notation)).into_bytes());
        }
    }
    seeds
}

/// Returns the exact JSON of sample files, without indentation, and one seed of plain JSON.
pub fn generate_json_seeds() -> Vec<Vec<u8>> {
    let mut files = vec![FROZEN_TYPES_FILE.to_vec(), savestone::to_bytes(&generate_actors()).unwrap()];
    for world in generate_worlds() {
        files.push(world.to_bytes().unwrap());
    }
    let mut seeds = Vec::new();
    for file in files {
        let value = SaveFile::open(file, &make_file_settings()).unwrap().to_value().unwrap();
        seeds.push(format_json(&value, Notation::Exact).replace("  ", "").into_bytes());
    }
    seeds.push(serde_json::to_vec(&generate_actors()).unwrap());
    seeds
}
