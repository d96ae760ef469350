//! Archives the newest backup of a slot whose file was damaged, deleted or replaced from outside.
//!
//! Such a backup is *orphaned*: it may be the only copy of its progress, so later saves must not rotate it
//! away.

use std::io;

use super::access::Slots;
use super::history::{HistoryEntry, RetainedFile, RetentionReason};
use super::name::SlotName;
use super::retention::ReplacedFile;
use crate::error::{Error, Result};
use crate::file::FileId;
use crate::store::Written;

impl Slots {
    /// Moves the newest intact backup in `history` into the archive, unless a newer intact file is archived
    /// already, or `current` continues it, or it is the file `new_id`. Returns the backup if it was moved.
    pub(super) async fn archive_last_good_backup(
        &self,
        slot: &SlotName,
        history: &mut [RetainedFile],
        current: Option<&ReplacedFile>,
        new_id: Option<FileId>,
        reason: RetentionReason,
    ) -> Result<Option<HistoryEntry>> {
        for file in history.iter_mut().filter(|file| file.reason != RetentionReason::Damaged) {
            let content = match self.read_file(&file.file_name).await {
                Ok(Some(stored)) => self.classify_file(&stored.bytes),
                Ok(None) | Err(Error::Damaged { .. }) => continue,
                Err(error) if self.store.is_shared() => return Err(error),
                Err(_) => ReplacedFile::Unreadable,
            };
            let is_backup = file.reason == RetentionReason::Backup;
            let (id, metadata) = match content {
                ReplacedFile::Intact { id, metadata } => (id, metadata),
                // It may be intact, so it is archived. An older backup may still be the only usable one.
                ReplacedFile::Unreadable if is_backup => {
                    self.archive_backup(slot, file, reason).await?;
                    continue;
                }
                _ => continue,
            };
            let is_continued = match current {
                // Files without a lineage do not record their ancestors.
                Some(ReplacedFile::Intact { id: current_id, metadata: current }) => {
                    *current_id == id
                        || (current.lineage.is_none() && metadata.lineage.is_none())
                        || (current.descends_from(id, &metadata) && current.has_same_build_history(&metadata))
                }
                _ => false,
            };
            if !is_backup || is_continued || Some(id) == new_id {
                return Ok(None);
            }
            self.archive_backup(slot, file, reason).await?;
            return Ok(Some(HistoryEntry::new(slot, file, Some(*metadata))));
        }
        Ok(None)
    }

    /// Renames `backup` so that it is retained for `reason`.
    async fn archive_backup(
        &self,
        slot: &SlotName,
        backup: &mut RetainedFile,
        reason: RetentionReason,
    ) -> Result<()> {
        let archived = RetainedFile::new(slot, backup.sequence_number, backup.fingerprint, reason);
        match self.store.rename(&backup.file_name, &archived.file_name).await {
            // In both of the other cases, a concurrent or interrupted save has archived the same file.
            Ok(Written::Durable | Written::Conflict) => {}
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(self.make_store_error("archive", &backup.file_name, error)),
        }
        *backup = archived;
        Ok(())
    }
}
