//! One parsed version of a schema: its name, its code format and its root type.
//!
//! A *schema* is the TOML file that defines the fields of a game's save codes. Each released change to it is
//! a new version, and `Codec` keeps all of them to decode old codes.

use crate::alphabet::Alphabet;
use crate::classic::Classic;
use crate::model::Type;

/// One version of a schema. The keys that only convert old codes, such as `was` (a previous name) and
/// `default`, do not affect equality.
#[derive(Debug, Clone, PartialEq)]
pub struct Version {
    /// The schema's `name`.
    pub name: String,
    /// The format of this version's codes.
    pub format: Format,
    /// The record of all top-level fields.
    pub root: Type,
}

/// The format in which a version encodes its values.
#[derive(Debug, Clone, PartialEq)]
pub enum Format {
    /// The default format, with a version number, an authentication tag and check digits.
    Authenticated {
        /// The characters of a code.
        alphabet: Alphabet,
        /// The minimum size of the tag (a keyed hash of the player and the value), in bits.
        tag_bits: u32,
    },
    /// The format of Effane's Warcraft III tutorial, which has no version number and no authentication.
    Classic(Classic),
}

impl Format {
    pub(crate) fn is_classic(&self) -> bool {
        matches!(self, Self::Classic(_))
    }
}
