//! Reads the files of a map that define or refer to units and items, and lists its heroes and items.
//!
//! A missing file produces a warning, because protected maps omit files. A malformed file is an error.
//!
//! The map is a Warcraft III map, and the result is added to *catalogs*, the lists of the hero and item types
//! that a save code can contain. *Object data* is the map's changes to the game's unit and item types, each
//! identified by a four-character *raw code*. A *protected* map has been stripped so that the editor cannot
//! open it. Reforged is the game's 2020 edition, and SLK is its spreadsheet format.

use std::collections::{BTreeMap, HashMap};

use super::archive::extract_file;
use super::morphs::{find_morphs, is_hero_id};
use super::objects::{Object, parse_object_data};
use super::references::find_references;
use super::strings::{StringTable, parse_string_table, resolve_reference, sanitize_name};
use crate::error::{Error, Result};

/// Far larger than any real object data or string table.
const MAX_FILE_BYTES: usize = 64 << 20;
const STRING_TABLE_FILE: &str = "war3map.wts";
/// Reforged stores names in the second file of this pair and of the next.
const UNIT_FILES: [&str; 2] = ["war3map.w3u", "war3mapSkin.w3u"];
const ITEM_FILES: [&str; 2] = ["war3map.w3t", "war3mapSkin.w3t"];
const ABILITY_FILE: &str = "war3map.w3a";
const SCRIPT_FILES: [&str; 4] = ["war3map.j", "war3map.lua", "scripts\\war3map.j", "scripts\\war3map.lua"];
/// The map's name and settings. It is not parsed, but identifies a map that has no custom objects.
const INFO_FILE: &str = "war3map.w3i";
/// Map optimisers move unit and item data into these SLK tables, which are detected but not parsed.
const UNIT_SLK_FILE: &str = "Units\\UnitData.slk";
const ITEM_SLK_FILE: &str = "Units\\ItemData.slk";

/// The contents of a map's object data files, string table and script.
///
/// ```
/// use savestone_warcraft::MapFiles;
///
/// // Version 2, with no modified standard items and one custom item, `I000`, that has no modifications.
/// let item_data = b"\x02\0\0\0\0\0\0\0\x01\0\0\0ratfI000\0\0\0\0";
/// let files = MapFiles::from_reader(|name| match name {
///     "war3map.w3t" => Ok(Some(item_data.to_vec())),
///     _ => Ok(None),
/// })?;
/// let objects = files.parse_objects()?;
/// assert_eq!(objects.items[0].id, "I000");
/// assert!(objects.warnings[0].contains("war3map.w3u"));
/// # Ok::<(), savestone_warcraft::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct MapFiles {
    bytes_by_name: HashMap<&'static str, Vec<u8>>,
    /// A warning for each optional file that could not be read.
    read_errors: Vec<String>,
}

/// A hero type or an item type in a map. See [`MapFiles`] for an example.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MapObject {
    /// The raw code, such as `I00A`.
    pub id: String,
    /// The name without colour codes. `None` if the map sets no name, or its string table does not contain
    /// it.
    pub name: Option<String>,
    /// `false` for a standard object that the map modifies or refers to.
    pub is_custom: bool,
}

/// The objects of a map that [`import`](crate::import()) adds to catalogs. See [`MapFiles`] for an example.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MapObjects {
    /// The unit types that are heroes.
    pub heroes: Vec<MapObject>,
    /// The item types.
    pub items: Vec<MapObject>,
    /// Maps the raw code of each alternate hero form, as of Metamorphosis, to that of its base type.
    pub morphs: BTreeMap<String, String>,
    /// The number of custom unit types, including those that are not heroes.
    pub custom_unit_count: usize,
    /// Messages for the map maker, such as about the missing files and names of a protected map.
    pub warnings: Vec<String>,
}

fn make_map_error(file: &str, reason: impl ToString) -> Error {
    Error::Map { file: file.to_owned(), reason: reason.to_string() }
}

/// Converts the objects that have a printable id. Increments `unresolved_count` for each name that refers to
/// an id that is not in `strings`.
fn resolve_names<'a>(
    objects: impl IntoIterator<Item = &'a Object>,
    strings: &StringTable,
    unresolved_count: &mut usize,
) -> Vec<MapObject> {
    let mut map_objects = Vec::new();
    for object in objects {
        if !object.id.bytes().all(|byte| byte.is_ascii_graphic()) {
            continue;
        }
        let mut name = String::new();
        if let Some(stored_name) = object.get_name() {
            match resolve_reference(stored_name, strings) {
                Some(text) => name = sanitize_name(text),
                None => *unresolved_count += 1,
            }
        }
        map_objects.push(MapObject {
            id: object.id.clone(),
            name: if name.is_empty() { None } else { Some(name) },
            is_custom: object.is_custom,
        });
    }
    map_objects
}

/// Appends an unnamed object for each of `standard_ids` that `objects` lacks.
fn append_standard_objects(objects: &mut Vec<MapObject>, standard_ids: &[&str]) {
    for &id in standard_ids {
        if objects.iter().all(|object| object.id != id) {
            objects.push(MapObject { id: id.to_owned(), name: None, is_custom: false });
        }
    }
}

impl MapFiles {
    /// Reads each file with `read_file`, which receives a name such as `war3map.w3t` and returns `None` if
    /// the map has no such file.
    ///
    /// # Errors
    /// [`Error::Map`] if there is no file of a map at all, or if its strings, units or items cannot be read or
    /// exceed 64 MiB. For the other files, that is only a warning.
    pub fn from_reader(mut read_file: impl FnMut(&str) -> std::io::Result<Option<Vec<u8>>>) -> Result<Self> {
        let required_names =
            [&[STRING_TABLE_FILE, UNIT_SLK_FILE, ITEM_SLK_FILE][..], &UNIT_FILES, &ITEM_FILES].concat();
        let optional_names = [&[INFO_FILE, ABILITY_FILE][..], &SCRIPT_FILES].concat();
        let mut files = Self::default();
        for &name in required_names.iter().chain(&optional_names) {
            let error = match read_file(name) {
                Ok(None) => continue,
                Ok(Some(bytes)) if bytes.len() <= MAX_FILE_BYTES => {
                    files.bytes_by_name.insert(name, bytes);
                    continue;
                }
                Ok(Some(_)) => make_map_error(name, "it is larger than 64 MiB"),
                Err(error) => make_map_error(name, error),
            };
            if required_names.contains(&name) {
                return Err(error);
            }
            files.read_errors.push(format!("{error}; it is skipped"));
        }
        if files.bytes_by_name.is_empty() && files.read_errors.is_empty() {
            return Err(make_map_error(
                INFO_FILE,
                "it is missing, as are all other files of a map, so this is not a map",
            ));
        }
        Ok(files)
    }

    /// Extracts the files from `bytes`, the contents of a `.w3x` or `.w3m` file.
    ///
    /// ```
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/map.w3x");
    /// let files = savestone_warcraft::MapFiles::from_archive(std::fs::read(path)?)?;
    /// assert_eq!(files.parse_objects()?.heroes[0].id, "H001");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Map`] if `bytes` is not an MPQ archive, or a file in it cannot be extracted.
    pub fn from_archive(bytes: Vec<u8>) -> Result<Self> {
        let extract_files = || {
            let mut archive = war3_mpq::Archive::load(bytes).map_err(|error| {
                make_map_error("the map", format_args!("it is no map, or is damaged ({error})"))
            })?;
            Self::from_reader(|name| extract_file(&mut archive, name, MAX_FILE_BYTES))
        };
        // `war3_mpq` may panic on an archive that a map protector has corrupted.
        std::panic::catch_unwind(extract_files).unwrap_or_else(|_| {
            Err(make_map_error("the map", "its archive is damaged; use the unprotected map"))
        })
    }

    /// Parses the files and merges objects that have the same id. A later file's fields come first.
    fn parse_and_merge_objects(&self, file_names: &[&str], has_levels: bool) -> Result<Vec<Object>> {
        let mut objects = Vec::<Object>::new();
        let mut index_by_id = HashMap::new();
        for &file_name in file_names {
            let Some(bytes) = self.bytes_by_name.get(file_name) else { continue };
            for object in
                parse_object_data(bytes, has_levels).map_err(|reason| make_map_error(file_name, reason))?
            {
                let index = *index_by_id.entry(object.id.clone()).or_insert(objects.len());
                if index == objects.len() {
                    objects.push(object);
                } else {
                    objects[index].string_fields.splice(..0, object.string_fields);
                }
            }
        }
        Ok(objects)
    }

    fn list_missing_file_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (category, data_file, slk_file) in
            [("units", UNIT_FILES[0], UNIT_SLK_FILE), ("items", ITEM_FILES[0], ITEM_SLK_FILE)]
        {
            if self.bytes_by_name.contains_key(slk_file) {
                warnings.push(format!(
                    "an optimiser has moved its {category} to {slk_file}, which is not read; import the map that you edit"
                ));
            } else if !self.bytes_by_name.contains_key(data_file) {
                warnings.push(format!(
                    "it has no {data_file}: it has no custom {category}, or a protector removed the file"
                ));
            }
        }
        warnings
    }

    /// Parses the files, and returns the heroes and items in the order of the map's object data, followed by
    /// the standard ones that its shops and script refer to.
    ///
    /// # Errors
    /// [`Error::Map`] if the object data is malformed, or its version is newer than 3.
    pub fn parse_objects(&self) -> Result<MapObjects> {
        let strings = match self.bytes_by_name.get(STRING_TABLE_FILE) {
            Some(bytes) => parse_string_table(bytes),
            None => StringTable::new(),
        };
        let units = self.parse_and_merge_objects(&UNIT_FILES, false)?;
        let scripts: Vec<&[u8]> =
            SCRIPT_FILES.iter().filter_map(|name| Some(self.bytes_by_name.get(name)?.as_slice())).collect();
        let references = find_references(&units, &scripts);

        let mut unresolved_count = 0;
        let mut heroes =
            resolve_names(units.iter().filter(|unit| is_hero_id(&unit.id)), &strings, &mut unresolved_count);
        let mut items = resolve_names(
            &self.parse_and_merge_objects(&ITEM_FILES, false)?,
            &strings,
            &mut unresolved_count,
        );
        append_standard_objects(&mut heroes, &references.heroes);
        append_standard_objects(&mut items, &references.items);

        let mut warnings = self.list_missing_file_warnings();
        if unresolved_count > 0 {
            warnings.push(format!(
                "{unresolved_count} names are not in {STRING_TABLE_FILE}, as in a protected map; their raw codes are used instead"
            ));
        }
        warnings.extend(self.read_errors.iter().cloned());
        if references.has_random_items {
            warnings.push("it drops or sells random items, so all standard items are included".to_owned());
        }
        let abilities = self.parse_and_merge_objects(&[ABILITY_FILE], true).unwrap_or_else(|error| {
            warnings.push(format!("{error}; it is skipped"));
            Vec::new()
        });
        let hero_ids = heroes.iter().map(|hero| hero.id.as_str()).collect();
        let morphs = find_morphs(&abilities, &units, &hero_ids, &mut warnings);
        let custom_unit_count = units.iter().filter(|unit| unit.is_custom).count();
        Ok(MapObjects { heroes, items, morphs, custom_unit_count, warnings })
    }
}
