//! Parses the TOML of a *schema* file, which defines the fields and the format of a game's save codes. Every
//! error has the position of the value that caused it.

mod catalog; // Parses one list of allowed names in `[catalogs]`.
mod conversion; // Parses a field's `convert` key.
mod document; // `Schema`, the entry point, and the top-level keys.
mod format; // Parses `alphabet` and `tag_bits`, or the `[classic]` section.
mod numbers; // Parses ranges, steps, list lengths and probability hints.
mod syntax_hints; // Explains syntax errors.
mod toml_tree; // A TOML tree in which each value has its byte offset.
mod types; // Parses `[fields]` and `[types]`.

pub use document::Schema;
pub(crate) use document::{LAST_RELEASE_KEY, SHARED_SECRET, VERSION_KEYS, parse_version};
pub use toml_tree::{Kind, Node, SchemaParseError};
pub(crate) use toml_tree::{ParseResult, format_assignment};
