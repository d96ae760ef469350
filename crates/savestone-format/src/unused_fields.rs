//! The stored fields that a load did not use, for example because the game removed them from a struct.
//!
//! `decode` returns them with the value of a *document* (the bytes of one encoded value), so that the caller
//! can tell that saving the value again would lose data.

use std::collections::BTreeSet;

use crate::path::Path;

/// The fields of a document that the target type did not use, or may not have used.
///
/// ```
/// use savestone_format::{Limits, decode, encode};
///
/// #[derive(serde::Serialize)]
/// struct OldWall { health: u8, colour: u8 }
/// #[derive(serde::Deserialize)]
/// struct Wall { health: u8 }
///
/// let bytes = encode(&OldWall { health: 9, colour: 2 }, &Limits::DEFAULT)?.pieces.concat();
/// let (wall, fields) = decode::<Wall>(&bytes, &Limits::DEFAULT.budget(bytes.len()))?;
/// assert_eq!(wall.health, 9);
/// assert_eq!(fields.unused.first().unwrap().to_string(), "colour");
/// # Ok::<(), savestone_format::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Leftovers {
    /// The paths of stored fields that the type did not use, such as `walls[].colour`.
    pub unused: BTreeSet<Path>,
    /// The field names of each struct under `flatten`, `tag` or `untagged`, where serde drops unknown
    /// fields without reporting them.
    pub unchecked: BTreeSet<Box<str>>,
}

impl Leftovers {
    /// Adds the fields of `other`.
    pub fn add(&mut self, other: Self) {
        self.unused.extend(other.unused);
        self.unchecked.extend(other.unchecked);
    }
}
