//! Keeps this device's saves when a sync service replaces the `.save` files, and finds those that it
//! replaced.
//!
//! With `keeps_local_copies`, each save is also written as the newest backup of its slot, which is not
//! synced. A slot's file with such a copy is *local*, and any other is *foreign*. A copy is *displaced* if
//! its slot's file is now another one, or gone.

use std::collections::BTreeMap;
use std::time::SystemTime;

use super::access::Slots;
use super::history::{HistoryEntry, RetainedFile, RetentionReason, add_to_history};
use super::listing::group_files_by_slot;
use super::name::SlotName;
use super::retention::{ReplacedFile, has_orphaned_backups};
use crate::error::Result;
use crate::file::{FileId, Metadata, NewFile, PlaythroughId};
use crate::store::{Expected, Write};

/// The copy of a save that this device wrote.
struct LocalSave {
    id: FileId,
    metadata: Metadata,
    entry: HistoryEntry,
    is_displaced: bool,
}

impl LocalSave {
    fn get_save_time(&self) -> Option<SystemTime> {
        self.metadata.restored_at.or(self.metadata.saved_at)
    }

    /// Returns whether `other` descends from this save, or is an edited or restored copy of it.
    fn is_continued_by(&self, other: &Metadata) -> bool {
        let get_position = |metadata: &Metadata| {
            metadata.lineage.as_ref().map(|lineage| (lineage.branch_id, lineage.save_count))
        };
        other.descends_from(self.id, &self.metadata) || get_position(other) == get_position(&self.metadata)
    }
}

/// Returns the saves to restore in order to continue one playthrough as it was on this device. There are none
/// if a foreign file continues its latest save, or each displaced one.
fn select_conflicts(mut saves: Vec<LocalSave>, foreign_files: &[Metadata]) -> Vec<LocalSave> {
    let is_continued = |save: &LocalSave| foreign_files.iter().any(|file| save.is_continued_by(file));
    saves.sort_by_key(LocalSave::get_save_time);
    let Some(latest) = saves.pop().filter(|latest| !is_continued(latest)) else { return Vec::new() };
    saves.retain(|save| save.is_displaced && !is_continued(save));
    // Even if it is still in its slot, it is restored last, so that it stays the latest.
    if latest.is_displaced || !saves.is_empty() {
        saves.push(latest);
    }
    saves
}

impl Slots {
    /// Writes `file`, which has just become the file of `slot`, a second time under the name that it would
    /// get as a backup, and adds that to `history`. A hard link would not do, since sync may overwrite a file
    /// in place.
    pub(super) async fn write_local_copy(
        &self,
        slot: &SlotName,
        file: &NewFile,
        history: &mut Vec<RetainedFile>,
    ) -> Result<()> {
        let mut new_history = history.clone();
        add_to_history(&mut new_history, slot, Some(file.get_id()), RetentionReason::Backup);
        let file_name = &new_history[0].file_name;
        // After a conflict, a file of that name exists, and has the same bytes.
        let result = self.store.write(Write::new(file_name, &file.pieces, Expected::Nothing)).await;
        _ = result.map_err(|error| self.make_store_error("write", file_name, error))?;
        *history = new_history;
        Ok(())
    }

    /// Archives the displaced copies. Returns the conflicts of every playthrough, in the order in which to
    /// restore them.
    pub async fn take_sync_conflicts(&self) -> Result<Vec<HistoryEntry>> {
        let mut saves_by_playthrough = BTreeMap::<PlaythroughId, Vec<LocalSave>>::new();
        let mut foreign_files = Vec::new();
        for (slot, files) in group_files_by_slot(&self.list_file_names().await?) {
            let file_name = files.current_file_name.unwrap_or_else(|| slot.get_file_name());
            let mut history = files.history;
            // A file that cannot be read is reported by its load.
            let Ok(summary) = self.read_summary(&file_name).await else { continue };
            let mut entry = None;
            if let Some(summary) = &summary {
                match history.first().filter(|newest| newest.fingerprint == Some(summary.id)) {
                    Some(copy) => {
                        entry = Some(HistoryEntry::new(&slot, copy, Some(summary.metadata.clone())))
                    }
                    None => foreign_files.push(summary.metadata.clone()),
                }
            }
            let is_displaced = entry.is_none();
            let current = summary
                .map(|summary| ReplacedFile::Intact { id: summary.id, metadata: Box::new(summary.metadata) });
            if is_displaced && has_orphaned_backups(current.as_ref(), &history) {
                let reason = RetentionReason::SyncConflict;
                entry = self
                    .archive_last_good_backup(&slot, &mut history, current.as_ref(), None, reason)
                    .await?;
            }
            // A copy that the slot's file continues is not archived, but may be the latest save.
            if entry.is_none()
                && let Some(copy) = history.first().filter(|file| file.reason == RetentionReason::Backup)
            {
                entry = Some(HistoryEntry::new(&slot, copy, self.read_retained_metadata(copy).await?));
            }
            if let Some(entry) = entry
                && let Some(metadata) = entry.metadata.clone()
                && let Some(playthrough) = metadata.get_playthrough()
                && let Some(file) = history.iter().find(|file| file.file_name == entry.file_name)
                && let Some(id) = file.fingerprint
            {
                let save = LocalSave { id, metadata, entry, is_displaced };
                saves_by_playthrough.entry(playthrough).or_default().push(save);
            }
        }
        let all_saves = saves_by_playthrough.into_values();
        let mut conflicts =
            Vec::from_iter(all_saves.flat_map(|saves| select_conflicts(saves, &foreign_files)));
        conflicts.sort_by_key(LocalSave::get_save_time);
        Ok(conflicts.into_iter().map(|save| save.entry).collect())
    }
}
