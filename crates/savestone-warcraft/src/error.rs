//! The error type for building a script and for importing a map.
//!
//! A *script* is the save system that is generated for a Warcraft III map from a *schema*, the TOML file that
//! declares the saved fields. The *lock file* records the schema's released versions. *Importing* copies a
//! map's hero and item types into the schema.

use savestone_code::SchemaError;

/// The reason that a script cannot be built or a map cannot be read. Its message is suitable for map makers.
///
/// ```
/// use savestone_warcraft::{Error, MapFiles};
///
/// let error = MapFiles::from_archive(b"not an archive".to_vec()).unwrap_err();
/// assert!(matches!(error, Error::Map { .. }));
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The schema or its lock file is invalid.
    #[error(transparent)]
    Schema(#[from] SchemaError),
    /// The schema is valid, but exceeds a limit of the game.
    #[error("Warcraft III cannot use this schema: {0}")]
    Unsupported(String),
    /// A map, or one of its files, cannot be read.
    #[error("{file}: {reason}")]
    Map {
        /// The name of the file in the map's archive, such as `war3map.w3t`, or `the map` for the archive.
        file: String,
        /// Why the file cannot be read.
        reason: String,
    },
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

pub(crate) fn make_unsupported_error(reason: impl ToString) -> Error {
    Error::Unsupported(reason.to_string())
}
