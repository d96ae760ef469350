//! The fuzz target `map`: the readers of a Warcraft III map's archive, object data and string table.
//!
//! `check_map` takes one fuzzer input, which a separator divides into *parts*, and returns whether it was
//! accepted. `import` adds the map's heroes and items to a *schema*, the TOML that defines its save codes. In
//! a map, `.wts` is the string table, `.w3t` has the items, and `.w3u` has the units.

use savestone_warcraft::{MapFiles, format_schema_template, import};

use crate::input_parts::{PART_SEPARATOR, split_parts};

/// The name of the map file that each input part stands for, by index.
const FILE_NAMES: [&str; 4] = ["war3map.wts", "war3map.w3t", "war3mapSkin.w3t", "war3map.w3u"];

/// Reads an input of one part as an archive, and one of several parts as the files [`FILE_NAMES`].
///
/// Invariant: if the map has heroes and items, importing them succeeds, and a second import changes nothing.
pub fn check_map(input: &[u8]) -> bool {
    let parts = split_parts(input);
    let read_file = |name: &str| {
        let index = FILE_NAMES.iter().position(|&file_name| file_name == name)?;
        Some(parts.get(index)?.to_vec())
    };
    let map_files = match parts.len() {
        1 => MapFiles::from_archive(input.to_vec()),
        _ => MapFiles::from_reader(|name| Ok(read_file(name))),
    };
    let Ok(objects) = map_files.and_then(|map_files| map_files.parse_objects()) else { return false };
    if !objects.heroes.is_empty() && !objects.items.is_empty() {
        let initial_schema = format_schema_template("map", "the public secret of the fuzzer");
        let schema = import(&initial_schema, &objects, &Default::default()).unwrap().schema;
        assert_eq!(import(&schema, &objects, &Default::default()).unwrap().schema, schema);
    }
    true
}

/// Returns an object data file with two custom objects, whose ids start with `id_prefix`.
fn encode_object_data(format_version: u32, id_prefix: char) -> Vec<u8> {
    let encode_u32 = |number: u32| number.to_le_bytes().to_vec();
    // The version, the count of modified standard objects, and the count of custom objects.
    let mut bytes = [format_version, 0, 2].map(encode_u32).concat();
    for (index, name) in ["TRIGSTR_007", "|cffff0000Axe|r"].into_iter().enumerate() {
        // The id of the base object, then the object's own id.
        bytes.extend(format!("ratf{id_prefix}00{index}").bytes());
        if format_version == 3 {
            // The count of modification sets, and the flags of the only set.
            bytes.extend([1, 0].map(encode_u32).concat());
        }
        // Two modifications, each with a field id, a type, a value and a terminator: the price and the name.
        bytes.extend(encode_u32(2));
        bytes.extend([b"igol".to_vec(), encode_u32(0), encode_u32(75), encode_u32(0)].concat());
        bytes.extend(
            [b"unam".to_vec(), encode_u32(3), format!("{name}\0").into_bytes(), encode_u32(0)].concat(),
        );
    }
    bytes
}

/// Returns the files [`FILE_NAMES`] as one input.
fn encode_map_files(format_version: u32) -> Vec<u8> {
    let string_table = "\u{feff}STRING 7\r\n// a comment\r\n{\r\nBow\r\n}\r\n".as_bytes().to_vec();
    let items = encode_object_data(format_version, 'I');
    let item_skins = encode_object_data(3, 'I');
    let heroes = encode_object_data(format_version, 'H');
    [string_table, items, item_skins, heroes].join(PART_SEPARATOR)
}

pub fn generate_map_seeds() -> Vec<Vec<u8>> {
    let archive = include_bytes!("../../crates/savestone-warcraft/tests/map.w3x");
    vec![encode_map_files(2), encode_map_files(3), archive.to_vec()]
}
