//! Converts a world to and from the bytes of a save file, or their Base64 text, without storing a file.
//!
//! A game uses this to let players exchange a `World` (its levels and their objects), typically one level
//! that they built. A *playthrough* is all saves that descend from one new game.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

use super::registry::Registry;
use super::state::World;
use crate::error::{Damage, Error, Result};
use crate::file::{FileSettings, SaveFile};
use crate::platform::block_on;
use crate::slots::Branch;
use crate::sync::Progress;

const TEXT_PREFIX: &str = "savestone:";

impl World {
    /// Encodes the world as the bytes of a save file, which record no time and no playthrough.
    ///
    /// # Errors
    /// [`Error::Value`] if an object's `Serialize` fails.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let settings = FileSettings { limits: self.limits, ..FileSettings::default() };
        self.snapshot().update_metadata(|metadata| metadata.saved_at = None).into_bytes(&settings)
    }

    /// Decodes the bytes of a save file, within the default limits.
    ///
    /// # Errors
    /// [`Error::NotASave`], [`Error::Damaged`], [`Error::NotAWorld`], or [`Error::Value`] if an object does
    /// not fit `registry`.
    pub fn from_bytes(bytes: &[u8], registry: &Registry) -> Result<Self> {
        let file = SaveFile::open(bytes.to_vec(), &FileSettings::default())?;
        // Bytes from `to_bytes` have no lineage (a record of their playthrough and earlier saves), and may be
        // another player's, so they start a new playthrough.
        let branch = match file.metadata.lineage {
            Some(_) => Branch::continue_from(&file, ""),
            None => Branch::start_playthrough(),
        };
        block_on(Self::from_file(&file, &branch, registry, &Progress::default()))
    }

    /// Returns `savestone:` and then [`Self::to_bytes`] in URL-safe Base64, for pasting into a chat or a
    /// forum.
    ///
    /// ```
    /// # use savestone::{Registry, World};
    /// let registry = Registry::default().global::<u32>("seed");
    /// let mut world = World::new(&registry);
    /// *world.global_mut::<u32>() = 7;
    /// let message = format!("Try this: {}", world.to_text()?);
    /// assert_eq!(*World::from_text(&message, &registry)?.global::<u32>(), 7);
    /// # Ok::<(), savestone::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::to_bytes`].
    pub fn to_text(&self) -> Result<String> {
        Ok(format!("{TEXT_PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(self.to_bytes()?)))
    }

    /// Decodes the result of [`Self::to_text`]. It ignores whitespace, quotes, and text before the prefix.
    ///
    /// # Errors
    /// As for [`Self::from_bytes`].
    pub fn from_text(text: &str, registry: &Registry) -> Result<Self> {
        let is_significant =
            |character: &char| character.is_ascii_alphanumeric() || "-_:".contains(*character);
        let text: String = text.chars().filter(is_significant).collect();
        let prefix_index = text.to_ascii_lowercase().rfind(TEXT_PREFIX).ok_or(Error::NotASave)?;
        let base64 = &text[prefix_index + TEXT_PREFIX.len()..];
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(base64).map_err(|_| Damage::Checksum)?;
        Self::from_bytes(&bytes, registry)
    }
}
