//! Parses the keys that select the code format: `alphabet` and `tag_bits`, or the `[classic]` section.
//!
//! The keys are in the schema of a game's save codes, and a `Node` is a TOML value with its position for
//! error messages. By default, a code is written in `alphabet` and authenticated by a *tag*, a keyed hash of
//! `tag_bits` bits. The *classic* format, from older Warcraft III maps, has no tag. It writes a code in one
//! of several substitution alphabets (`sets`), and with `name_check` adds the player's name to its check
//! digit.

use serde_json::json;

use super::toml_tree::{Node, ParseResult};
use crate::alphabet::{Alphabet, DEFAULT_ALPHABET};
use crate::classic::{Classic, DEFAULT_CLASSIC_ALPHABET};
use crate::version::Format;

const DEFAULT_TAG_BITS: usize = 30;
/// The default with `shared = true`. No character needs escaping in a URL, or is markup in a chat program.
const SHARED_ALPHABET: &str = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
/// Two characters. Anyone can make a shared code, so its tag only rejects codes of other schemas.
const SHARED_TAG_BITS: usize = 11;
const MAX_TAG_BITS: usize = 256;

pub(super) fn parse_format(root: &Node) -> ParseResult<Format> {
    let Some(classic_section) = root.get("classic") else {
        let (default_alphabet, default_tag_bits) = if root.get_flag("shared")? {
            (SHARED_ALPHABET, SHARED_TAG_BITS)
        } else {
            (DEFAULT_ALPHABET, DEFAULT_TAG_BITS)
        };
        return Ok(Format::Authenticated {
            alphabet: get_alphabet_or(root, default_alphabet)?,
            tag_bits: root.get_integer_or("tag_bits", default_tag_bits, 1, MAX_TAG_BITS)? as u32,
        });
    };
    if let Some(conflicting_node) = root.get("alphabet").or(root.get("tag_bits")) {
        return conflicting_node
            .report_error("a classic code has no tag, and its alphabet goes under [classic]");
    }
    Ok(Format::Classic(parse_classic(classic_section)?))
}

fn parse_alphabet(node: &Node) -> ParseResult<Alphabet> {
    Alphabet::new(node.get_text()?).or_else(|message| node.report_error(message))
}

/// Parses the `alphabet` key of `table`, or `default` if the key is absent.
fn get_alphabet_or(table: &Node, default: &str) -> ParseResult<Alphabet> {
    match table.get("alphabet") {
        Some(node) => parse_alphabet(node),
        None => parse_alphabet(&Node::from_scalar(json!(default))),
    }
}

fn parse_classic(section: &Node) -> ParseResult<Classic> {
    section.check_allowed_keys(&["alphabet", "sets", "name_check"])?;
    let digits = get_alphabet_or(section, DEFAULT_CLASSIC_ALPHABET)?;
    let radix = digits.get_radix();
    let sets_node = section.require("sets", r#"sets = ["ABC…", …], the substitution sets"#)?;
    let mut sets = Vec::new();
    for node in sets_node.as_elements() {
        let set = parse_alphabet(node)?;
        if set.get_radix() != radix {
            return node.report_error(format_args!(
                "this set has {} characters, but the alphabet has {radix}",
                set.get_radix()
            ));
        }
        sets.push(set);
    }
    // A code stores the 1-based set number in one digit.
    if !(1..usize::from(radix)).contains(&sets.len()) {
        return sets_node.report_error(format_args!(
            "`sets` has {} entries, but must have 1 to {}",
            sets.len(),
            radix - 1
        ));
    }
    let name_check = match section.get("name_check").and_then(Node::as_text) {
        Some(characters) => Some(characters.to_owned()),
        None if section.get_flag("name_check")? => Some(digits.list_characters()),
        None => None,
    };
    Ok(Classic { digits, sets, name_check })
}
