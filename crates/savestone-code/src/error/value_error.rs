//! The error of encoding a value that does not match the schema.
//!
//! `Codec::encode` returns it. The *schema* is the TOML file that defines the fields of a game's save codes.
//! In it, a *record* is a struct, and a *choice* is one name from a list called a *catalog*. A *classic*
//! schema selects an older Warcraft III format, which writes a code in one of several alphabets (*sets*).

use std::fmt::{self, Display};

use serde_json::Value as Json;

use super::path::{prepend_segment, write_path_prefix};

/// A value cannot be encoded. The message is the path of the field, then the cause.
///
/// ```
/// # use savestone_code::{Codec, Schema, ValueErrorKind};
/// # let schema = "name = 'hero'\nsecret = 'only for this example'\nfields.gold = { range = [0, 99] }";
/// # let codec = Codec::new(schema, &Schema::parse(schema)?.release("")?.lock)?;
/// let error = codec.encode(&serde_json::json!({"gold": 100}), "Ann").unwrap_err();
/// assert_eq!(error.to_string(), "gold: 100 is outside the range 0 to 99");
/// assert_eq!(error.path, "gold");
/// assert!(matches!(error.get_kind(), ValueErrorKind::OutOfRange { max, .. } if max == 99));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct ValueError {
    /// The path of the field, such as `items[2].charges`. It is empty for the root value.
    pub path: String,
    /// Boxed, because validation returns a `Result` for every nested value.
    kind: Box<ValueErrorKind>,
}

impl ValueError {
    /// Returns the cause, with its values.
    pub fn get_kind(&self) -> &ValueErrorKind {
        &self.kind
    }

    /// Returns the stable numeric code of the cause: see [`ValueErrorKind::get_code`].
    pub fn get_code(&self) -> u16 {
        self.kind.get_code()
    }

    /// Prepends `segment`, the name or index of the enclosing field or element, to the path.
    pub(crate) fn with_parent(mut self, segment: impl Display) -> Self {
        self.path = prepend_segment(segment, &self.path);
        self
    }
}

impl From<ValueErrorKind> for ValueError {
    fn from(kind: ValueErrorKind) -> Self {
        Self { path: String::new(), kind: Box::new(kind) }
    }
}

impl Display for ValueError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_path_prefix(formatter, &self.path)?;
        self.kind.fmt(formatter)
    }
}

/// The cause of a [`ValueError`].
///
/// A `hint` is the end of the message: it names the most similar valid name, lists the valid names, or is
/// empty.
///
/// ```
/// let kind = savestone_code::ValueErrorKind::MissingField;
/// assert_eq!(kind.get_code(), 242);
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ValueErrorKind {
    /// The value has another kind than the schema specifies.
    #[error("expected {expected}, not {found}")]
    TypeMismatch {
        /// A description of the schema's type, such as `a number`.
        expected: &'static str,
        /// A short description of the value.
        found: String,
    },
    /// A record has a field that the schema does not have.
    #[error("there is no field {name:?}{hint}")]
    UnknownField {
        /// The name of the field.
        name: String,
        /// The suggested names.
        hint: String,
    },
    /// A record lacks a field that is not optional.
    #[error("it is missing")]
    MissingField,
    /// The value is a variant that the schema does not have.
    #[error("there is no variant {name:?}{hint}")]
    UnknownVariant {
        /// The name of the variant.
        name: String,
        /// The suggested names.
        hint: String,
    },
    /// A choice is not an active entry of its catalog.
    #[error("{name:?} is not in the catalog {catalog:?}{hint}")]
    UnknownEntry {
        /// The first 60 characters of the choice.
        name: String,
        /// The name of the catalog.
        catalog: String,
        /// The suggested names.
        hint: String,
    },
    /// A number is outside its range.
    #[error("{value} is outside the range {min} to {max}")]
    OutOfRange {
        /// The number.
        value: Json,
        /// The lower bound, inclusive.
        min: Json,
        /// The upper bound, inclusive.
        max: Json,
    },
    /// A number does not differ from `min` by a multiple of `step`.
    #[error("{value} is not among {min} to {max} in steps of {step}")]
    StepMismatch {
        /// The number.
        value: Json,
        /// The lower bound, inclusive.
        min: Json,
        /// The upper bound, inclusive.
        max: Json,
        /// The difference between consecutive valid values.
        step: Json,
    },
    /// A float is NaN or infinite. In a schema without an optional number, this is a `TypeMismatch`.
    #[error("{value} is not a number that a code can hold")]
    NotFinite {
        /// `NaN`, `inf` or `-inf`.
        value: String,
    },
    /// Text has a character that its `characters` setting does not list.
    #[error("{:?} is not an allowed character", character.to_string())]
    DisallowedCharacter {
        /// The character.
        character: char,
    },
    /// A list or text is too short or too long.
    #[error("its length is {length}, but must be {}", format_length_range(*min_length, *max_length))]
    InvalidLength {
        /// The number of elements or characters.
        length: usize,
        /// The lower bound, inclusive.
        min_length: usize,
        /// The upper bound, inclusive.
        max_length: usize,
    },
    /// Two elements of a list with `unique` or `key` have equal keys.
    #[error("elements {first_index} and {second_index} have the same key")]
    DuplicateKey {
        /// The index of the earlier element.
        first_index: usize,
        /// The index of the later element.
        second_index: usize,
    },
    /// The value exceeds the size limits of a code.
    #[error("the value is too large: a code holds 4,000 characters and 100,000 values")]
    TooLarge,
    /// The schema is not classic, or has no substitution set with the requested number.
    #[error("the schema has no such classic set")]
    UnknownClassicSet,
    /// The value cannot be serialized as JSON.
    #[error("{message}")]
    SerializationFailed {
        /// The error message of `serde_json` or of the type's `Serialize` implementation.
        message: String,
    },
}

fn format_length_range(min_length: usize, max_length: usize) -> String {
    if min_length == max_length { min_length.to_string() } else { format!("{min_length} to {max_length}") }
}

impl ValueErrorKind {
    /// Returns the stable numeric code of the variant, from 240 to 269.
    pub fn get_code(&self) -> u16 {
        match self {
            Self::TypeMismatch { .. } => 240,
            Self::UnknownField { .. } => 241,
            Self::MissingField => 242,
            Self::UnknownVariant { .. } => 243,
            Self::UnknownEntry { .. } => 244,
            Self::OutOfRange { .. } => 245,
            Self::StepMismatch { .. } => 246,
            Self::NotFinite { .. } => 247,
            Self::DisallowedCharacter { .. } => 248,
            Self::InvalidLength { .. } => 249,
            Self::DuplicateKey { .. } => 250,
            Self::TooLarge => 251,
            Self::UnknownClassicSet => 252,
            Self::SerializationFailed { .. } => 253,
        }
    }
}
