//! The error of parsing, releasing or loading a schema.
//!
//! A *schema* is the TOML file that defines the fields of a game's save codes. To *release* a schema is to
//! append it as a numbered version to its *lock file*, which keeps old codes decodable. A *secret* is the
//! string from which the key that authenticates codes is derived.

use super::breaking_change::BreakingChange;

/// A schema, its lock file or its secrets cannot be used.
///
/// ```
/// use savestone_code::{Schema, SchemaError};
///
/// let error = Schema::parse("name = 'hero'\nfields.gold = { rnage = [0, 99] }").unwrap_err();
/// assert!(matches!(error, SchemaError::InvalidSchema { line: 2, .. }));
/// assert_eq!(error.get_code(), 220);
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SchemaError {
    /// The schema has a syntax error or an invalid setting.
    #[error("line {line}: {message}")]
    InvalidSchema {
        /// The 1-based line number.
        line: usize,
        /// The 1-based column, in characters.
        column: usize,
        /// The cause, and how to fix it.
        message: String,
    },
    /// The lock file has a syntax error, or was edited after a release wrote it.
    #[error("the lock file is damaged at line {line}: {message}; restore it from version control")]
    InvalidLock {
        /// The 1-based line number.
        line: usize,
        /// The cause.
        message: String,
    },
    /// The `format` of the lock file is newer than this library supports.
    #[error(
        "line {line} of the lock file gives format {found_format}, and this version reads up to {max_format}; upgrade Savestone"
    )]
    UnsupportedLockFormat {
        /// The 1-based line number of the `format` key.
        line: usize,
        /// The value of the `format` key.
        found_format: usize,
        /// The newest supported format.
        max_format: usize,
    },
    /// The schema differs from the newest version in the lock file, or the lock file is empty.
    #[error("the schema has changes that are not released; run `savestone code release`")]
    Unreleased,
    /// After the change, existing codes would be rejected or decoded incorrectly.
    #[error("this change would break the codes of version {version}: {reason}")]
    Breaking {
        /// The newest released version.
        version: u32,
        /// The field, the cause, and how to declare the change.
        reason: BreakingChange,
    },
    /// `oldest_version` is greater than the newest version, so no code would be accepted.
    #[error("`oldest_version` is {oldest_version}, but the newest version is {newest}")]
    NoSuchVersion {
        /// The value of `oldest_version` in the schema.
        oldest_version: u32,
        /// The newest released version.
        newest: u32,
    },
    /// The current secret is missing, or is shorter than 16 bytes.
    #[error("a secret of at least 16 characters is needed; `savestone code new` makes one")]
    NoSecret,
    /// An accepted version was released with a secret that is neither `secret` nor in `old_secrets`.
    #[error(
        "version {version} was released with another secret; add it to `old_secrets`, \
         or give up those codes with `oldest_version = {}`", version + 1
    )]
    MissingSecret {
        /// The newest such version.
        version: u32,
    },
    /// The lock file lacks the version that the schema's `last_release` key identifies: the file is missing,
    /// is an older copy, or belongs to another schema.
    #[error(
        "this schema was released as version {version}, but its lock file is missing or lacks that version; \
         restore the lock file, because players' codes cannot be read without it"
    )]
    MissingRelease {
        /// The version in `last_release`.
        version: u32,
    },
}

impl SchemaError {
    /// Returns the stable numeric code of the variant, from 220 to 239.
    pub fn get_code(&self) -> u16 {
        match self {
            Self::InvalidSchema { .. } => 220,
            Self::InvalidLock { .. } => 221,
            Self::UnsupportedLockFormat { .. } => 222,
            Self::Unreleased => 223,
            Self::Breaking { .. } => 224,
            Self::NoSuchVersion { .. } => 225,
            Self::NoSecret => 226,
            Self::MissingSecret { .. } => 227,
            Self::MissingRelease { .. } => 228,
        }
    }
}
