//! Parses a map's string table (`war3map.wts`), and converts object names to plain text.
//!
//! A Warcraft III map may store the name of a unit or item type as a reference into this table, and the name
//! may contain markup: `|cAARRGGBB` and `|r` for colour, and `|n` for a line break.

use std::collections::HashMap;

/// The length in characters at which a name is truncated.
const MAX_NAME_LENGTH: usize = 80;
/// Limits the work for each name, because many objects can refer to one very long string.
const MAX_SCANNED_LENGTH: usize = 100 * MAX_NAME_LENGTH;

/// Strings by their id.
pub(super) type StringTable = HashMap<u32, String>;

/// Parses entries that consist of a line such as `STRING 12`, optional comments, and the text between a `{`
/// line and a `}` line. Malformed entries are skipped, and the first entry with an id takes precedence.
pub(super) fn parse_string_table(bytes: &[u8]) -> StringTable {
    let text = String::from_utf8_lossy(bytes);
    let mut strings = StringTable::new();
    let mut pending_id = None;
    let mut lines = text.trim_start_matches('\u{feff}').lines();
    while let Some(line) = lines.next().map(str::trim) {
        if let Some(rest) = line.strip_prefix("STRING") {
            pending_id = rest.split_whitespace().next().and_then(|digits| digits.parse().ok());
        } else if line == "{" {
            let body_lines: Vec<&str> = lines.by_ref().take_while(|line| line.trim() != "}").collect();
            if let Some(id) = pending_id.take() {
                strings.entry(id).or_insert(body_lines.join("\n"));
            }
        }
    }
    strings
}

/// Returns the string to which a `TRIGSTR_<id>` reference refers, or `text` itself if it is not a reference.
/// Returns `None` if the id is not in `strings`.
pub(super) fn resolve_reference<'a>(text: &'a str, strings: &'a StringTable) -> Option<&'a str> {
    let Some(digits) = text.strip_prefix("TRIGSTR_") else { return Some(text) };
    let id = digits.trim().parse().ok()?;
    strings.get(&id).map(String::as_str)
}

/// Removes colour codes, collapses line breaks and whitespace, and truncates to `MAX_NAME_LENGTH`.
pub(super) fn sanitize_name(text: &str) -> String {
    let mut plain_text = String::new();
    let mut characters = text.chars().take(MAX_SCANNED_LENGTH);
    while let Some(character) = characters.next() {
        if character != '|' {
            plain_text.push(character);
            continue;
        }
        match characters.next() {
            Some('c' | 'C') => {
                // Skips the eight digits of `|cAARRGGBB`.
                characters.nth(7);
            }
            Some('r' | 'R') => {}
            Some('n' | 'N') => plain_text.push(' '),
            Some('|') | None => plain_text.push('|'),
            Some(other) => plain_text.extend(['|', other]),
        }
    }
    let is_separator = |c: char| c.is_whitespace() || c.is_control();
    let words: Vec<&str> = plain_text.split(is_separator).filter(|word| !word.is_empty()).collect();
    words.join(" ").chars().take(MAX_NAME_LENGTH).collect()
}
