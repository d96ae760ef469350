//! The settings that apply to every file that a game reads or writes.

use savestone_format::Limits;

#[cfg(feature = "encryption")]
use super::encryption::Key;

/// The limits and the key with which files are written and read.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct FileSettings {
    /// The maximum memory and nesting depth of a file.
    pub limits: Limits,
    /// If set, written files are encrypted, and files that are not encrypted with this key are rejected.
    #[cfg(feature = "encryption")]
    pub key: Option<Key>,
    /// Whether unencrypted files are accepted although `key` is set.
    #[cfg(feature = "encryption")]
    pub accepts_unencrypted: bool,
}

impl FileSettings {
    pub(crate) fn has_key(&self) -> bool {
        #[cfg(feature = "encryption")]
        return self.key.is_some();
        #[cfg(not(feature = "encryption"))]
        false
    }

    /// Returns the same limits, with no key.
    pub(crate) fn without_key(&self) -> Self {
        Self {
            #[cfg(feature = "encryption")]
            key: None,
            ..self.clone()
        }
    }
}
