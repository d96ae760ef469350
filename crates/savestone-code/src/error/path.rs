//! Builds the field paths in error messages, such as `items[2].charges`.

use std::fmt::{self, Display};

/// Returns `path` with `segment`, a field name or an index such as `[2]`, in front of it.
pub(super) fn prepend_segment(segment: impl Display, path: &str) -> String {
    let separator = if path.is_empty() || path.starts_with('[') { "" } else { "." };
    format!("{segment}{separator}{path}")
}

/// Writes `path` and a colon, or nothing if `path` is empty.
pub(super) fn write_path_prefix(formatter: &mut fmt::Formatter<'_>, path: &str) -> fmt::Result {
    if path.is_empty() { Ok(()) } else { write!(formatter, "{path}: ") }
}
