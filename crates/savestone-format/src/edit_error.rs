//! The error of addressing or replacing a nested value by its path.

use crate::path::{Path, Printable};

/// The reason why a path does not identify a value, or why that value cannot be replaced.
///
/// ```
/// use savestone_format::{EditError, Value};
///
/// let hero = Value::Struct(vec![("gold".into(), Value::U16(9))]);
/// let error = hero.find_value(&"glod".parse()?, 0).unwrap_err();
/// assert_eq!(error.to_string(), "the save has no value at glod; its parent has gold");
/// # Ok::<(), EditError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// The text is not a path.
    #[error("the path is invalid: expected {expected} at character {position}")]
    InvalidPath {
        /// The 1-based position of the character.
        position: usize,
        /// What the syntax requires there.
        expected: &'static str,
    },
    /// The last step of `path` matches no child of its parent.
    #[error("the save has no value at {path}; its parent has {children}")]
    NotFound {
        /// The shortest prefix of the requested path that has no value.
        path: Path,
        /// A summary of the parent's children.
        children: String,
    },
    /// Several keys of a map are displayed as the last step of `path`.
    #[error("{path} matches more than one entry")]
    Ambiguous {
        /// The shortest such prefix of the requested path.
        path: Path,
    },
    /// The replacement does not fit the type of the value.
    #[error("{}expected {}, but got {actual}", format_prefix(path), Printable(expected))]
    TypeMismatch {
        /// The path of the value, or of the part of it that does not fit.
        path: Path,
        /// The type, with its range.
        expected: String,
        /// The replacement, as `Value` displays it.
        actual: String,
    },
    /// The value is absent, and no value at a similar path shows its type.
    #[error(
        "{}the save has no such value from which to take the type; give exact JSON, such as \
         {{\"$savestone\": {{\"$some\": {{\"$u8\": 1}}}}}}",
        format_prefix(path)
    )]
    UnknownType {
        /// The path of the absent value.
        path: Path,
    },
    /// In a world, the path is outside every object and global.
    #[error(
        "{}this is part of the world's structure; only a value in an object can be set",
        format_prefix(path)
    )]
    WorldStructure {
        /// The requested path.
        path: Path,
    },
}

fn format_prefix(path: &Path) -> String {
    if path.0.is_empty() { String::new() } else { format!("{path}: ") }
}
