//! Finds out whether the file that a save replaces is intact, if possible without reading all of it.
//!
//! A damaged file must not become a backup, where it would displace a good one. So a file is read and
//! verified in full, unless this `Saves` wrote or loaded it and its `Stamp` has not changed since. That
//! assumes that the medium does not corrupt a file silently between two saves of one run.

use super::access::{CurrentFile, Slots};
use super::name::SlotName;
use super::retention::ReplacedFile;
use crate::error::{Error, Result};
use crate::file::{FileHeader, FileId};
use crate::store::{Bytes, Expected, MIN_STAMPED_FILE_BYTES};

/// The current file of a slot, as a save needs to know it.
pub(super) struct FileToReplace {
    /// `None` if the slot has no file, or the file cannot be read.
    pub id: Option<FileId>,
    /// `None` if the slot has no file.
    pub content: Option<ReplacedFile>,
    /// The whole file, if it was read.
    pub bytes: Option<Bytes>,
    /// The condition under which a write replaces exactly this file.
    pub expected: Expected,
}

impl Slots {
    /// Verifies every byte of `bytes`, and decodes their metadata.
    pub(super) fn classify_file(&self, bytes: &[u8]) -> ReplacedFile {
        match FileHeader::verify_file(bytes).and_then(|header| header.decode_metadata(&self.settings)) {
            Ok(metadata) => {
                ReplacedFile::Intact { id: FileId::from_prefix(bytes), metadata: Box::new(metadata) }
            }
            Err(Error::Damaged { .. }) => ReplacedFile::Damaged,
            Err(_) => ReplacedFile::Unreadable,
        }
    }

    /// Records that the file of `slot`, of `size` bytes, has just been written or verified as the file `id`.
    pub(super) async fn record_intact_file(&self, slot: &SlotName, id: FileId, size: u64) {
        if size >= MIN_STAMPED_FILE_BYTES
            && let Ok(Some(stamp)) = self.store.read_stamp(&slot.get_file_name()).await
        {
            self.intact_files.insert_file(slot, id, stamp);
        }
    }

    /// Reads only the metadata of the file of `slot`. Returns `None` unless it is recorded as intact.
    async fn read_unmodified_file(&self, slot: &SlotName) -> Option<FileToReplace> {
        let (id, recorded_stamp) = self.intact_files.remove_file(slot)?;
        let file_name = slot.get_file_name();
        let stamp = self.store.read_stamp(&file_name).await.ok()??;
        let summary = self.read_summary(&file_name).await.ok()??;
        if stamp != recorded_stamp || summary.id != id {
            return None;
        }
        Some(FileToReplace {
            id: Some(id),
            content: Some(ReplacedFile::Intact { id, metadata: Box::new(summary.metadata) }),
            bytes: None,
            expected: Expected::Version(stamp.version),
        })
    }

    /// Fails if the store is shared and cannot read the file. Only a local store can retain such a file.
    pub(super) async fn read_file_to_replace(&self, slot: &SlotName) -> Result<FileToReplace> {
        if let Some(file) = self.read_unmodified_file(slot).await {
            return Ok(file);
        }
        let current = self.read_current_file(slot).await;
        let id = current.get_id();
        let CurrentFile { bytes, expected } = current;
        let (content, bytes) = match bytes {
            Ok(bytes) => (bytes.as_ref().map(|bytes| self.classify_file(bytes)), bytes),
            Err(error) if self.store.is_shared() => return Err(error),
            Err(_) => (Some(ReplacedFile::Unreadable), None),
        };
        Ok(FileToReplace { id, content, bytes, expected })
    }
}
