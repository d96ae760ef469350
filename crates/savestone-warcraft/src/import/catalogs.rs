//! Edits a schema's TOML text so that its catalogs contain a map's heroes and items.
//!
//! Entries are appended or given a raw code, but never renamed, reordered or removed, so existing codes
//! decode to the same values. Comments and formatting are preserved.
//!
//! A *schema* declares the fields of a Warcraft III map's save codes. A *catalog* is a list in it of the
//! names that a field allows, and a code stores an index into that list. A *raw code* is the game's
//! four-character id of an object type, the key `id` of an entry. A *bound* field is copied to and from the
//! game automatically. A *release* records the schema as a new version.

use std::collections::{HashMap, HashSet};

use savestone_code::{Schema, SchemaError};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Value};

use super::map_files::{MapObject, MapObjects};
use crate::error::{Result, make_unsupported_error};

/// The result of [`import`], which has an example.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Imported {
    /// The updated text of the schema. It needs a release if any hero or item was added.
    pub schema: String,
    /// The number of entries that were added to the hero catalog.
    pub added_hero_count: usize,
    /// The number of entries that were added to the item catalog.
    pub added_item_count: usize,
    /// [`MapObjects::warnings`], then a message for each new morph, and for each entry whose name differs from its name in the map.
    pub notes: Vec<String>,
}

/// The names of the catalogs that [`import`] updates.
///
/// ```
/// let mut catalogs = savestone_warcraft::Catalogs::default();
/// catalogs.items = "equipment".to_owned();
/// assert_eq!(catalogs.heroes, "heroes");
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Catalogs {
    /// The name of the hero catalog, `heroes` by default.
    pub heroes: String,
    /// The name of the item catalog, `items` by default.
    pub items: String,
}

impl Default for Catalogs {
    fn default() -> Self {
        Self { heroes: "heroes".to_owned(), items: "items".to_owned() }
    }
}

/// Returns the text of a starter schema for one hero with items, gold and lumber. Every field is bound, and
/// [`import`] fills the catalogs.
///
/// ```
/// let text = savestone_warcraft::format_schema_template("my map", "only for this example");
/// assert!(savestone_code::Schema::parse(&text).is_ok());
/// ```
pub fn format_schema_template(name: &str, secret: &str) -> String {
    format!(
        "name = {}\nsecret = {} # whoever has this can make codes\n{}",
        Value::from(name),
        Value::from(secret),
        include_str!("template.toml")
    )
}

/// Returns the string at `key` in a catalog entry. A bare string is an entry that has only a `name`.
fn get_entry_field<'a>(entry: &'a Value, key: &str) -> Option<&'a str> {
    match entry {
        Value::InlineTable(table) => table.get(key)?.as_str(),
        _ if key == "name" => entry.as_str(),
        _ => None,
    }
}

/// Sets the `id` of `entry`, converting a bare string to a table. Keeps adjacent comments and whitespace.
fn set_entry_id(entry: &mut Value, name: &str, id: &str) {
    let mut table =
        entry.as_inline_table().cloned().unwrap_or_else(|| InlineTable::from_iter([("name", name)]));
    table.insert("id", id.into());
    table.fmt();
    let decor = entry.decor().clone();
    *entry = table.into();
    *entry.decor_mut() = decor;
}

/// Returns the index of each entry that has `key`, by the value of that key.
fn index_entries(entries: &Array, key: &str) -> HashMap<String, usize> {
    let indexed_entries = entries.iter().enumerate();
    indexed_entries
        .filter_map(|(index, entry)| Some((get_entry_field(entry, key)?.to_owned(), index)))
        .collect()
}

/// Merges `objects`, except for `excluded_ids`, into `entries`. Returns the number of appended entries.
fn update_catalog(
    entries: &mut Array,
    objects: &[MapObject],
    excluded_ids: &[String],
    notes: &mut Vec<String>,
) -> usize {
    let index_by_id = index_entries(entries, "id");
    let index_by_name = index_entries(entries, "name");
    let original_length = entries.len();
    // A previous name (`was`) cannot be used for a new entry either.
    let mut used_names: HashSet<String> =
        index_by_name.keys().cloned().chain(index_entries(entries, "was").into_keys()).collect();
    for MapObject { id, name, .. } in objects {
        if excluded_ids.contains(id) {
            continue;
        }
        let name = name.as_ref().unwrap_or(id);
        let catalog_name =
            index_by_id.get(id).and_then(|&index| get_entry_field(entries.get(index)?, "name"));
        if let Some(catalog_name) = catalog_name {
            // The name in the catalog may have the suffix that is added below to make it unique.
            if !catalog_name.starts_with(name) && name != id {
                notes.push(format!(
                    "{id} is now called {name:?} in the map, and stays {catalog_name:?} in the catalog"
                ));
            }
        } else if let Some(&index) = index_by_name.get(name)
            && let Some(entry) = entries.get_mut(index)
            && get_entry_field(entry, "id").is_none()
        {
            set_entry_id(entry, name, id);
        } else {
            let unique_name = if used_names.contains(name) { format!("{name} ({id})") } else { name.clone() };
            let mut entry = Value::from(&*unique_name).decorated("\n    ", "");
            set_entry_id(&mut entry, &unique_name, id);
            entries.push_formatted(entry);
            used_names.insert(unique_name);
        }
    }
    let added_count = entries.len() - original_length;
    if added_count > 0 {
        entries.set_trailing_comma(true);
        if !entries.trailing().as_str().is_some_and(|trailing| trailing.contains('\n')) {
            entries.set_trailing("\n");
        }
    }
    added_count
}

fn get_setting<'a>(document: &'a DocumentMut, key: &str) -> Option<&'a Item> {
    document.get("warcraft")?.get(key)
}

/// Adds the forms of `map` that `[warcraft.morphs]` lacks to that table, with a note for each.
fn add_morphs(document: &mut DocumentMut, map: &MapObjects, notes: &mut Vec<String>) -> Option<()> {
    for (form, base_type) in &map.morphs {
        let morphs = get_setting(document, "morphs");
        if morphs.is_some_and(|morphs| morphs.get(form).is_some() || morphs.get(base_type).is_some()) {
            continue;
        }
        let section = document.entry("warcraft").or_insert(toml_edit::table()).as_table_like_mut()?;
        if !section.contains_key("morphs") {
            section.insert("morphs", toml_edit::table());
        }
        let morphs = section.get_mut("morphs")?;
        morphs.as_table_like_mut()?.insert(form, toml_edit::value(base_type));
        notes.push(format!(
            "{form} is saved as {base_type}, whose morph it is; if the change is permanent, set {form} = {form:?} in `morphs` and import again"
        ));
    }
    Some(())
}

/// Returns the raw codes that belong in no catalog because they are alternate forms or skipped items.
fn list_unsaved_ids(document: &DocumentMut) -> Vec<String> {
    let skipped_items = get_setting(document, "skip_items").and_then(Item::as_array).into_iter().flatten();
    let morphs = get_setting(document, "morphs")
        .and_then(Item::as_table_like)
        .into_iter()
        .flat_map(|table| table.iter());
    let forms = morphs.filter(|(form, base_type)| base_type.as_str() != Some(form)).map(|(form, _)| form);
    skipped_items.filter_map(Value::as_str).chain(forms).map(str::to_owned).collect()
}

/// Returns the raw codes in `warcraft.not_imported`.
fn parse_excluded_ids(document: &DocumentMut) -> Result<Vec<String>> {
    let Some(item) = get_setting(document, "not_imported") else { return Ok(Vec::new()) };
    let make_error = || make_unsupported_error(r#"`not_imported` is a list of raw codes, such as ["H000"]"#);
    let ids = item.as_array().ok_or_else(make_error)?;
    ids.iter().map(|id| id.as_str().map(str::to_owned).ok_or_else(make_error)).collect()
}

/// Adds the heroes and items in `map` to the catalogs of `schema`, which is the text of a schema file. An
/// existing entry that has an object's name and no raw code receives that object's raw code. Alternate hero
/// forms are added to `[warcraft.morphs]` instead.
///
/// ```
/// use savestone_warcraft::{Catalogs, MapFiles, import, format_schema_template};
///
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/map.w3x");
/// let objects = MapFiles::from_archive(std::fs::read(path)?)?.parse_objects()?;
/// let schema_text = format_schema_template("my map", "only for this example");
/// let imported = import(&schema_text, &objects, &Catalogs::default())?;
/// assert_eq!(imported.added_hero_count, 1);
/// assert!(imported.schema.contains(r#"id = "H001""#));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// - [`Error::Schema`](crate::Error::Schema) if `schema` is not valid TOML, or the result is not a valid schema.
/// - [`Error::Unsupported`](crate::Error::Unsupported) if a catalog or `not_imported` is not an inline array.
pub fn import(schema: &str, map: &MapObjects, catalog_names: &Catalogs) -> Result<Imported> {
    // `Schema::parse` rejects the same text, with a message that includes the line number.
    let get_parse_error = || Schema::parse(schema).err().unwrap_or(SchemaError::Unreleased);
    let mut document: DocumentMut =
        schema.trim_start_matches('\u{feff}').parse().map_err(|_| get_parse_error())?;
    let mut notes = map.warnings.clone();
    add_morphs(&mut document, map, &mut notes)
        .ok_or_else(|| make_unsupported_error("`warcraft` and `morphs` must be tables"))?;
    let excluded_ids = [parse_excluded_ids(&document)?, list_unsaved_ids(&document)].concat();
    let mut import_objects = |catalog_name: &str, objects: &[MapObject]| -> Result<usize> {
        if objects.is_empty() {
            return Ok(0);
        }
        let catalogs = document.entry("catalogs").or_insert(toml_edit::table());
        let catalogs = catalogs.as_table_like_mut().ok_or_else(get_parse_error)?;
        let catalog = catalogs.entry(catalog_name).or_insert(toml_edit::value(Array::new()));
        let Item::Value(Value::Array(entries)) = catalog else {
            return Err(make_unsupported_error(format_args!(
                "write the catalog {catalog_name:?} as one list in square brackets"
            )));
        };
        Ok(update_catalog(entries, objects, &excluded_ids, &mut notes))
    };
    let added_hero_count = import_objects(&catalog_names.heroes, &map.heroes)?;
    let added_item_count = import_objects(&catalog_names.items, &map.items)?;

    let mut updated_schema = document.to_string();
    if schema.contains("\r\n") {
        updated_schema = updated_schema.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    Schema::parse(&updated_schema)?;
    Ok(Imported { schema: updated_schema, added_hero_count, added_item_count, notes })
}
