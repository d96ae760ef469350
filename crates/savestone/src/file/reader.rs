//! Verifies and decrypts a save file, and decodes its metadata and its plain value.
//!
//! A file is a header, the metadata (title, time, thumbnail), and a body. The body is a `World`, which
//! `crate::world` decodes, or a *plain value*: any other serde value. `crate::slots` opens a `SaveFile` for
//! each load of a *slot* (a named save), and tools open one directly.

use bytes::Bytes;
use savestone_format::{Leftovers, Limits};
use serde::de::DeserializeOwned;

use super::header::{FLAG_WORLD, FileHeader, FileId, has_magic_bytes};
use super::metadata::{METADATA_LIMITS, Metadata};
use super::settings::FileSettings;
use crate::error::{Error, Result};

impl FileHeader<'_> {
    /// Decrypts `part`, which is the file's metadata or body. Returns `None` if the file is unencrypted and
    /// `settings` accept that.
    #[cfg(feature = "encryption")]
    fn decrypt_part(
        &self,
        part: &[u8],
        associated_data: &[u8],
        settings: &FileSettings,
    ) -> Result<Option<Vec<u8>>> {
        let is_encrypted = self.is_encrypted();
        match &settings.key {
            Some(key) if is_encrypted => Ok(Some(key.decrypt_message(part, associated_data)?)),
            None if is_encrypted => Err(Error::NeedsKey),
            Some(_) if !settings.accepts_unencrypted => Err(Error::NotEncrypted),
            _ => Ok(None),
        }
    }

    /// Without the feature `encryption`, every file is read as if there were no key.
    #[cfg(not(feature = "encryption"))]
    fn decrypt_part(&self, _: &[u8], _: &[u8], _: &FileSettings) -> Result<Option<Vec<u8>>> {
        if self.is_encrypted() { Err(Error::NeedsKey) } else { Ok(None) }
    }

    pub fn decode_metadata(&self, settings: &FileSettings) -> Result<Metadata> {
        let decrypted = self.decrypt_part(self.metadata_bytes, &self.flags.to_le_bytes(), settings)?;
        match decrypted.as_deref().unwrap_or(self.metadata_bytes) {
            [] => Ok(Metadata::default()),
            bytes => Ok(savestone_format::decode(bytes, &METADATA_LIMITS.budget(bytes.len()))?.0),
        }
    }
}

/// A save file whose checksums have been verified, and which has been decrypted if it was encrypted.
///
/// ```
/// use savestone::{FileSettings, SaveFile, Snapshot};
///
/// let settings = FileSettings::default();
/// let bytes = Snapshot::of(120).title("Dusk").into_bytes(&settings)?;
/// let file = SaveFile::open(bytes, &settings)?;
/// assert_eq!(file.metadata.title, "Dusk");
/// assert_eq!(file.decode::<u32>()?.0, 120);
/// # Ok::<(), savestone::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct SaveFile {
    /// The description of the save.
    pub metadata: Metadata,
    pub(crate) id: FileId,
    pub(crate) body: Bytes,
    pub(crate) is_world: bool,
    is_encrypted: bool,
    pub(crate) limits: Limits,
}

impl SaveFile {
    /// Verifies every byte of a file.
    ///
    /// # Errors
    /// [`Error::NotASave`], [`Error::Damaged`], [`Error::NewerFormat`], or if the file does not match the key
    /// in `settings`.
    pub fn open(bytes: impl Into<Bytes>, settings: &FileSettings) -> Result<Self> {
        let bytes = bytes.into();
        if !has_magic_bytes(&bytes) {
            return Err(Error::NotASave);
        }
        Self::open_slot_file(bytes, settings)
    }

    /// Like [`Self::open`], but a file without the magic bytes is [`Error::Damaged`], so that it can be
    /// recovered.
    pub(crate) fn open_slot_file(bytes: Bytes, settings: &FileSettings) -> Result<Self> {
        let header = FileHeader::verify_file(&bytes)?;
        let body = match header.decrypt_part(header.get_body(&bytes), header.metadata_bytes, settings)? {
            Some(decrypted) => decrypted.into(),
            None => bytes.slice_ref(header.get_body(&bytes)),
        };
        Ok(Self {
            metadata: header.decode_metadata(settings)?,
            id: FileId::from_prefix(&bytes),
            body,
            is_world: header.flags & FLAG_WORLD != 0,
            is_encrypted: header.is_encrypted(),
            limits: settings.limits,
        })
    }

    /// Returns whether the file contains a [`World`](crate::World) and not a plain value.
    pub fn is_world(&self) -> bool {
        self.is_world
    }

    /// Returns whether the file was encrypted.
    pub fn is_encrypted(&self) -> bool {
        self.is_encrypted
    }

    /// Returns the plain value, and the stored fields that `T` did not use. No migration is run.
    ///
    /// # Errors
    /// If a value does not fit `T` or the limits, or the file contains a world.
    pub fn decode<T: DeserializeOwned>(&self) -> Result<(T, Leftovers)> {
        decode_plain_value(&self.body, self.is_world, &self.limits)
    }
}

fn decode_plain_value<T: DeserializeOwned>(
    body: &[u8],
    is_world: bool,
    limits: &Limits,
) -> Result<(T, Leftovers)> {
    if is_world {
        return Err(Error::NotAPlainValue);
    }
    Ok(savestone_format::decode(body, &limits.budget(body.len()))?)
}

/// Decodes the bytes of a save file. [`to_bytes`](crate::to_bytes) has an example.
///
/// # Errors
/// [`Error::NotASave`], [`Error::Damaged`], [`Error::NeedsKey`] if they are encrypted, or [`Error::Value`] if
/// a value does not fit `T` or the default [`Limits`].
pub fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    if !has_magic_bytes(bytes) {
        return Err(Error::NotASave);
    }
    let header = FileHeader::verify_file(bytes)?;
    if header.is_encrypted() {
        return Err(Error::NeedsKey);
    }
    Ok(decode_plain_value(header.get_body(bytes), header.flags & FLAG_WORLD != 0, &Limits::default())?.0)
}
