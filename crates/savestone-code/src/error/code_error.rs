//! The error of decoding a *code*, the text that a player types to restore progress. `Codec::decode` returns
//! it.
//!
//! A long code has several *parts*, each with a *label* such as `2/3`. The *schema* defines the fields of a
//! code, and the *lock file* records each numbered version of it. A value of an old version is *upgraded* to
//! the newest one. `get_code` is unrelated to save codes: it returns an error number.

use super::value_error::ValueError;

/// The reason why a code cannot be decoded. The message can be shown to the player.
///
/// A `position` is the 1-based index of a character in the text as it was typed. A `suggestion` is the
/// corrected code. It is present only if exactly one code that is valid for the player differs from the
/// text by a single typo.
///
/// ```
/// # use savestone_code::{CodeError, Codec, Schema};
/// # let schema = "name = 'hero'\nsecret = 'only for this example'\nfields.gold = { range = [0, 99] }";
/// # let codec = Codec::new(schema, &Schema::parse(schema)?.release("")?.lock)?;
/// let code = codec.encode(&serde_json::json!({"gold": 7}), "Ann")?;
/// let mistyped_code = format!("?{}", &code[1..]);
///
/// let error = codec.decode::<serde_json::Value>(&mistyped_code, "Ann").unwrap_err();
/// assert!(matches!(error, CodeError::BadCharacter { found: '?', .. }));
/// assert_eq!(error.position(), Some(1));
/// assert_eq!(error.suggestion(), Some(code.as_str()));
/// assert_eq!(error.get_code(), 202);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CodeError {
    /// The text contains only separators, comment lines, labels or the `-load` prefix.
    #[error("there is no code here")]
    Empty,
    /// The text or one of its lines exceeds the maximum length.
    #[error("this is longer than any code")]
    TooLong,
    /// The text contains a character that is not in the alphabet.
    #[error("character {position} is {found:?}, which no code contains")]
    BadCharacter {
        /// The position of the first such character.
        position: usize,
        /// That character.
        found: char,
        /// The corrected code, if there is exactly one.
        suggestion: Option<String>,
    },
    /// The text has a typo.
    #[error("{}", describe_typo(*position))]
    Mistyped {
        /// The position of the typo, if it can be located.
        position: Option<usize>,
        /// The corrected code, if there is exactly one.
        suggestion: Option<String>,
    },
    /// The code has several parts, and the text lacks one.
    #[error("part {part} of {parts} is missing")]
    MissingPart {
        /// The 1-based number of the first missing part.
        part: usize,
        /// The number of parts in the code.
        parts: usize,
    },
    /// The labels of the parts are inconsistent, or two different parts have the same label.
    #[error("these parts belong to different codes")]
    MixedParts,
    /// Authentication failed: the code was made for another player, secret or lock file, or was altered.
    #[error("this code is not yours, or was altered")]
    NotYours,
    /// The code's version is not in the lock file.
    #[error("this code is from a newer version ({found}); the game reads up to version {newest}")]
    TooNew {
        /// The version that the code specifies. It is not authenticated.
        found: u64,
        /// The newest version in the lock file.
        newest: u32,
    },
    /// The schema's `oldest_version` or `accept_classic` excludes the code's version.
    #[error("this code is from version {found}; the game accepts version {oldest} and later")]
    TooOld {
        /// The version that the code specifies.
        found: u32,
        /// The oldest accepted version.
        oldest: u32,
    },
    /// The code is valid, but deserializing its value into the target type failed.
    #[error("the code's value does not fit the game's type: {message}")]
    WrongType {
        /// The error message of the type's `Deserialize` implementation.
        message: String,
    },
    /// The code is valid, but the target type would discard one of its fields.
    #[error("the code's value does not fit the game's type: it has no field {path}")]
    UnusedField {
        /// The path of the last such field, with dots between its segments.
        path: String,
    },
    /// The code is valid, but its upgraded value does not match the newest version of the schema.
    #[error("the code's value does not fit the game's type: {0}")]
    UpgradeFailed(ValueError),
    /// The text contains two or more different codes.
    #[error("this text has more than one code; paste only one")]
    MultipleCodes,
}

fn describe_typo(position: Option<usize>) -> String {
    match position {
        Some(position) => format!("you mistyped character {position}"),
        None => "this code is mistyped".to_owned(),
    }
}

impl CodeError {
    /// Returns the stable numeric code of the variant, from 200 to 219.
    pub fn get_code(&self) -> u16 {
        match self {
            Self::Empty => 200,
            Self::TooLong => 201,
            Self::BadCharacter { .. } => 202,
            Self::Mistyped { .. } => 203,
            Self::MissingPart { .. } => 204,
            Self::MixedParts => 205,
            Self::NotYours => 206,
            Self::TooNew { .. } => 207,
            Self::TooOld { .. } => 208,
            Self::WrongType { .. } => 209,
            Self::UnusedField { .. } => 210,
            Self::UpgradeFailed(_) => 211,
            Self::MultipleCodes => 212,
        }
    }

    /// Returns the 1-based position of the typo in the typed text, if it is known.
    pub fn position(&self) -> Option<usize> {
        match self {
            Self::BadCharacter { position, .. } => Some(*position),
            Self::Mistyped { position, .. } => *position,
            _ => None,
        }
    }

    /// Adds `offset` to the position of the typo.
    pub(crate) fn shift_position(mut self, offset: usize) -> Self {
        if let Self::BadCharacter { position, .. } | Self::Mistyped { position: Some(position), .. } =
            &mut self
        {
            *position += offset;
        }
        self
    }

    /// Returns the corrected code to offer to the player, if there is exactly one.
    pub fn suggestion(&self) -> Option<&str> {
        match self {
            Self::BadCharacter { suggestion, .. } | Self::Mistyped { suggestion, .. } => {
                suggestion.as_deref()
            }
            _ => None,
        }
    }
}
