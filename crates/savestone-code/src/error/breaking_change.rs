//! The error of a schema change after which existing codes would be rejected or decoded incorrectly.
//!
//! A *schema* is the TOML file that defines the fields of a game's save codes. `Schema::release` compares it
//! with the previous version, and returns this error unless each change is compatible or declared. The
//! declarations are schema keys: `was` gives a previous name, `removed` lists dropped fields, and `default`
//! is the value for old codes. In a *catalog*, the list of names that a field can have, an entry may be
//! `retired`, or replaced with `becomes`. The *classic* format is an older one without version numbers.

use std::fmt::{self, Display};

use serde_json::Value as Json;

use super::path::{prepend_segment, write_path_prefix};

const RESET_FIELD_HINT: &str = "to drop its old values, list the field in `removed` and give it a `default`";

/// An incompatible schema change. The message is the path of the field, the cause, and how to fix it.
///
/// ```
/// use savestone_code::{BreakingChangeKind, Schema, SchemaError};
///
/// let text = "name = 'hero'\nsecret = 'only for this example'\nfields.gold = { range = [0, 99] }";
/// let lock = Schema::parse(text)?.release("")?.lock;
///
/// let result = Schema::parse(&text.replace("99", "9"))?.release(&lock);
/// let Err(SchemaError::Breaking { reason, .. }) = result else { panic!("{result:?}") };
/// assert_eq!(reason.path, "gold");
/// assert_eq!(reason.get_kind(), &BreakingChangeKind::RangeNarrowed { excluded_value: 99.into() });
/// # Ok::<(), SchemaError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct BreakingChange {
    /// The path of the field, such as `items[].charges`. It is empty for a change of the format.
    pub path: String,
    kind: Box<BreakingChangeKind>,
    /// For each field in `path` that the previous version already lists in `removed`, innermost first: how
    /// many times it must be listed to be removed again.
    required_removal_counts: Vec<usize>,
}

impl BreakingChange {
    /// Returns the cause, with its values.
    pub fn get_kind(&self) -> &BreakingChangeKind {
        &self.kind
    }

    /// Returns the stable numeric code of the cause: see [`BreakingChangeKind::get_code`].
    pub fn get_code(&self) -> u16 {
        self.kind.get_code()
    }

    /// Prepends `segment`, the name of the enclosing field or `[]` for a list element, to the path.
    pub(crate) fn with_parent(mut self, segment: impl Display) -> Self {
        self.path = prepend_segment(segment, &self.path);
        self
    }

    /// Adds to the message that the field must be listed `count` times in `removed`.
    pub(crate) fn with_required_removal_count(mut self, count: usize) -> Self {
        self.required_removal_counts.push(count);
        self
    }
}

impl From<BreakingChangeKind> for BreakingChange {
    fn from(kind: BreakingChangeKind) -> Self {
        Self { path: String::new(), kind: Box::new(kind), required_removal_counts: Vec::new() }
    }
}

impl Display for BreakingChange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_path_prefix(formatter, &self.path)?;
        self.kind.fmt(formatter)?;
        for count in &self.required_removal_counts {
            write!(formatter, " (an earlier version used that listing, so list it {count} times)")?;
        }
        Ok(())
    }
}

/// The cause of a [`BreakingChange`].
///
/// ```
/// let kind = savestone_code::BreakingChangeKind::MissingDefault;
/// assert_eq!(kind.get_code(), 277);
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BreakingChangeKind {
    /// The field has another kind of type than before.
    #[error("it was {old_kind} and is now {new_kind}; {RESET_FIELD_HINT}")]
    KindChanged {
        /// A description of the old type, such as `a number`.
        old_kind: &'static str,
        /// A description of the new type.
        new_kind: &'static str,
    },
    /// The new range or step excludes a value that was valid.
    #[error(
        "old codes may hold {excluded_value}, which no longer fits; keep the old values in its range; or declare \
         a `convert`; or, {RESET_FIELD_HINT}"
    )]
    RangeNarrowed {
        /// One such value.
        excluded_value: Json,
    },
    /// The new `characters` setting excludes a character that was valid.
    #[error("it allows fewer characters than before; keep them, or, {RESET_FIELD_HINT}")]
    CharactersNarrowed,
    /// A catalog entry was deleted without a declaration.
    #[error(
        "{entry:?} is gone from the catalog; give its new entry `was = {entry:?}`, or keep it as \
         {{ name = {entry:?}, becomes = \"another entry\" }} or {{ name = {entry:?}, retired = true }}"
    )]
    EntryRemoved {
        /// The name of the entry.
        entry: String,
    },
    /// A catalog entry was retired without a replacement, but the field requires a value.
    #[error("it cannot be empty, so the retired {entry:?} needs `becomes`")]
    MissingReplacement {
        /// The name of the entry.
        entry: String,
    },
    /// `was` specifies a name that the previous version lacks, or that another `was` also specifies.
    #[error("`was` names {previous_name:?}, which the last version lacks or another takes")]
    InvalidRename {
        /// The value of `was`.
        previous_name: String,
    },
    /// A field was deleted without a declaration.
    #[error(
        "it is gone; if a new field means the same, give that `was = {name:?}`; or drop its values with \
         `removed = [{name:?}]`, above the fields"
    )]
    FieldRemoved {
        /// The name of the field.
        name: String,
    },
    /// A new field is not optional and has no `default`.
    #[error("it is new, so old codes lack it; give it a `default`, or `was` if it is renamed")]
    MissingDefault,
    /// The `default` of an otherwise unchanged field differs from the released one.
    #[error(
        "its default was released as {released_default}, and old codes have been read with that; keep it or \
         leave it out"
    )]
    DefaultChanged {
        /// The default in the previous version.
        released_default: Json,
    },
    /// A variant was deleted.
    #[error("the variant {name:?} is gone; keep it, or give its new one `was = {name:?}`")]
    VariantRemoved {
        /// The name of the variant.
        name: String,
    },
    /// The maximum length of a list or text decreased.
    #[error("old codes may hold {old_max_length} elements; keep room for them, or, {RESET_FIELD_HINT}")]
    MaxLengthDecreased {
        /// The maximum length in the previous version.
        old_max_length: usize,
    },
    /// The minimum length of a list or text increased, and shorter values cannot be padded.
    #[error(
        "old codes may hold only {old_min_length} elements; allow that length, or give its element a `default`"
    )]
    MinLengthIncreased {
        /// The minimum length in the previous version.
        old_min_length: usize,
    },
    /// A list became unordered or unique, or keys that were distinct can become equal.
    #[error(
        "old codes may rely on its order, or hold keys that would now be equal; keep it as it was, or, \
         {RESET_FIELD_HINT}"
    )]
    ListConstraintChanged,
    /// A version other than the first has the classic format.
    #[error(
        "a classic code has no version, so it cannot change; remove [classic] and add accept_classic = true"
    )]
    ClassicSchemaChanged,
    /// The previous version is classic, and the schema does not set `accept_classic`.
    #[error("write accept_classic = true to keep reading classic codes, or false to give them up")]
    MissingAcceptClassic,
    /// A new or edited `convert` specifies a version other than the last released one.
    #[error(
        "its `convert` has from_version = {from_version}, but the last released version is {last_version}; a \
         new conversion needs from_version = {last_version}, and a released one cannot be edited"
    )]
    ConversionVersionMismatch {
        /// The value of `from_version`.
        from_version: u32,
        /// The last released version.
        last_version: u32,
    },
    /// The field that a `convert` reads is not in the previous version.
    #[error(
        "its `convert` reads the field {name:?}, which the last version lacks; set `field` to an old one"
    )]
    MissingConversionSource {
        /// The name of that field.
        name: String,
    },
    /// A result of a `convert` can be outside the field's range.
    #[error("its `convert` can give a value outside its range; widen the range, or add clamp = true")]
    ConversionOutOfRange,
    /// The arithmetic of a `convert` exceeds 124 bits.
    #[error("the numbers of its `convert` and its ranges are too large to multiply")]
    ConversionOverflow,
}

impl BreakingChangeKind {
    /// Returns the stable numeric code of the variant, from 270 to 299.
    pub fn get_code(&self) -> u16 {
        match self {
            Self::KindChanged { .. } => 270,
            Self::RangeNarrowed { .. } => 271,
            Self::CharactersNarrowed => 272,
            Self::EntryRemoved { .. } => 273,
            Self::MissingReplacement { .. } => 274,
            Self::InvalidRename { .. } => 275,
            Self::FieldRemoved { .. } => 276,
            Self::MissingDefault => 277,
            Self::DefaultChanged { .. } => 278,
            Self::VariantRemoved { .. } => 279,
            Self::MaxLengthDecreased { .. } => 280,
            Self::MinLengthIncreased { .. } => 281,
            Self::ListConstraintChanged => 282,
            Self::ClassicSchemaChanged => 283,
            Self::MissingAcceptClassic => 284,
            Self::ConversionVersionMismatch { .. } => 285,
            Self::MissingConversionSource { .. } => 286,
            Self::ConversionOutOfRange => 287,
            Self::ConversionOverflow => 288,
        }
    }
}
