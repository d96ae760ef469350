//! Parses a *catalog*: a list in the `[catalogs]` section of a save code schema, with the names that an
//! enum-like field (a *choice*) can have. A `Node` is a TOML value with its position for error messages.
//!
//! An entry is a name, or a table with `name` and these optional keys: `was`, its name in the previous
//! version; `retired`, if only old codes may contain it; `becomes`, which retires it and names its
//! replacement; and `id`, its Warcraft III object id (*raw code*).
//!
//! A parsed catalog has at least one active entry, and no name is both active and retired.

use std::collections::HashSet;

use super::toml_tree::{Kind, Node, ParseResult};
use crate::model::{Catalog, IgnoredInEq};
use crate::suggestion::Suggestion;

pub(super) fn parse_catalog(catalog_name: &str, node: &Node) -> ParseResult<Catalog> {
    let Kind::List(entries) = &node.kind else {
        return node.report_error(r#"a catalog is a list, such as ["Sword", "Shield"]"#);
    };
    let mut catalog = Catalog { name: IgnoredInEq(catalog_name.to_owned()), ..Catalog::default() };
    let mut used_raw_codes = HashSet::new();
    for entry in entries {
        let name = parse_entry_name(entry)?;
        if catalog.index_by_name.contains_key(name) || catalog.retired.0.contains_key(name) {
            return entry.report_error(format_args!("{name:?} is in the catalog twice"));
        }
        let replacement = entry.get_string("becomes")?;
        if replacement.is_some() || entry.get_flag("retired")? {
            catalog.retired.0.insert(name.to_owned(), replacement);
            continue;
        }
        if let Some(was_node) = entry.get("was") {
            let previous_name = was_node.get_text()?;
            if catalog.renamed.0.insert(previous_name.to_owned(), name.to_owned()).is_some() {
                return was_node.report_error("another entry has the same `was`");
            }
        }
        if let Some(id_node) = entry.get("id") {
            let raw_code = parse_raw_code(id_node)?;
            if !used_raw_codes.insert(raw_code) {
                return id_node.report_error("another entry has the same `id`");
            }
            catalog.ids.0.insert(name.to_owned(), raw_code);
        }
        catalog.index_by_name.insert(name.to_owned(), catalog.entries.len() as u64);
        catalog.entries.push(name.to_owned());
    }
    // A replacement may be listed after the entry that it replaces, so this is a second pass.
    for becomes_node in entries.iter().filter_map(|entry| entry.get("becomes")) {
        let replacement = becomes_node.get_text()?;
        if !catalog.index_by_name.contains_key(replacement) {
            let suggestion = Suggestion(replacement, catalog.entries.iter().map(String::as_str).collect());
            return becomes_node
                .report_error(format_args!("{replacement:?} is not an entry in use{suggestion}"));
        }
    }
    if catalog.entries.is_empty() {
        return node.report_error("a catalog needs at least one entry that is not retired");
    }
    Ok(catalog)
}

/// Returns the name of `entry`, which is a string or a table with a `name` key.
fn parse_entry_name(entry: &Node) -> ParseResult<&str> {
    if let Some(name) = entry.as_text() {
        return Ok(name);
    }
    entry.check_allowed_keys(&["name", "id", "was", "becomes", "retired"])?;
    entry.require("name", r#"{ name = "Sword", was = "Blade" }"#)?.get_text()
}

/// Parses a Warcraft III raw code, which is four printable ASCII characters.
fn parse_raw_code(node: &Node) -> ParseResult<[u8; 4]> {
    match <[u8; 4]>::try_from(node.get_text()?.as_bytes()) {
        Ok(raw_code) if raw_code.iter().all(u8::is_ascii_graphic) => Ok(raw_code),
        _ => node.report_error(r#"a raw code is four characters, such as "I00A""#),
    }
}
