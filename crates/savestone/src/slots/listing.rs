//! Lists the slots of a store, and the history of one slot, by reading only metadata.
//!
//! This implements `Saves::list` and `Saves::list_history`. A *store* is a flat set of files, and a *slot* is
//! a named save in it. The slot `quick` has the current file `quick.save` and a *history* of *retained
//! files*, which earlier saves replaced, such as `quick.save.12-….backup`. A slot that has only retained
//! files is listed too, because it can be recovered. If a *shared* (network) store fails, the whole listing
//! fails.

use std::collections::BTreeMap;

use super::access::Slots;
use super::history::{HistoryEntry, RetainedFile, RetentionReason, parse_retained_file_name, sort_history};
use super::name::SlotName;
use crate::error::{Error, Result};
use crate::file::{FileId, Metadata};

/// A slot in a store, from [`Saves::list`](crate::Saves::list).
#[derive(Debug)]
#[non_exhaustive]
pub struct SlotInfo {
    /// The name to pass to [`Saves::load`](crate::Saves::load).
    pub name: String,
    /// The size of its file, as the header declares it.
    pub bytes: u64,
    /// An error if the file is missing or its metadata is damaged. Only a load verifies the body.
    pub metadata: Result<Metadata>,
    /// Its earlier files (backups and archived files), newest first.
    pub retained_files: Vec<RetainedFile>,
    /// `None` if `metadata` is an error.
    pub(super) file_id: Option<FileId>,
}

impl SlotInfo {
    /// Returns whether cloud sync deleted its file, and the game has seen that and not restored it.
    pub(super) fn is_deleted_by_sync(&self) -> bool {
        matches!(self.metadata, Err(Error::NotFound { .. }))
            && self.retained_files.first().is_some_and(|file| file.reason == RetentionReason::SyncConflict)
    }

    /// Returns the sequence number of an autosave, which is higher for a later one, or `None` for any other
    /// save.
    pub fn autosave_number(&self) -> Option<u64> {
        let (number, slot_name) = self.metadata.as_ref().ok()?.autosave.as_ref()?;
        (*slot_name == self.name).then_some(*number)
    }
}

/// The files of one slot in a listing.
#[derive(Default)]
pub(super) struct SlotFiles {
    pub current_file_name: Option<String>,
    /// Newest first.
    pub history: Vec<RetainedFile>,
}

/// Groups `file_names` by slot. Files that belong to no valid slot are left out.
pub(super) fn group_files_by_slot<'a>(
    file_names: impl IntoIterator<Item = &'a String>,
) -> BTreeMap<SlotName, SlotFiles> {
    let mut slots = BTreeMap::<SlotName, SlotFiles>::new();
    for file_name in file_names {
        if let Some(slot_name) = file_name.strip_suffix(".save") {
            let Ok(slot) = SlotName::new(slot_name) else { continue };
            slots.entry(slot).or_default().current_file_name.get_or_insert_with(|| file_name.clone());
        } else if let Some((slot_name, file)) = parse_retained_file_name(file_name) {
            let Ok(slot) = SlotName::new(slot_name) else { continue };
            slots.entry(slot).or_default().history.push(file);
        }
    }
    for files in slots.values_mut() {
        sort_history(&mut files.history);
    }
    slots
}

impl Slots {
    /// Lists the slots whose name passes `filter`, in order of name.
    pub async fn list_slots(&self, filter: impl Fn(&str) -> bool) -> Result<Vec<SlotInfo>> {
        let mut slots = Vec::new();
        for (slot, files) in group_files_by_slot(&self.list_file_names().await?) {
            if !filter(slot.as_str()) {
                continue;
            }
            let summary = match &files.current_file_name {
                Some(file_name) => self.read_summary(file_name).await,
                None => Ok(None),
            };
            let (bytes, file_id, metadata) = match summary {
                Ok(Some(summary)) => (summary.size, Some(summary.id), Ok(summary.metadata)),
                Ok(None) if files.history.is_empty() => continue,
                Ok(None) => (0, None, Err(slot.make_not_found_error())),
                Err(error @ Error::Store { .. }) if self.store.is_shared() => return Err(error),
                Err(error) => (0, None, Err(error)),
            };
            let name = slot.as_str().to_owned();
            slots.push(SlotInfo { name, bytes, metadata, retained_files: files.history, file_id });
        }
        Ok(slots)
    }

    /// Lists the retained files of `slot` with their metadata, newest first.
    pub async fn list_history(&self, slot: &SlotName) -> Result<Vec<HistoryEntry>> {
        let mut entries = Vec::new();
        for file in self.list_retained_files(slot).await? {
            entries.push(HistoryEntry::new(slot, &file, self.read_retained_metadata(&file).await?));
        }
        Ok(entries)
    }

    /// Returns the metadata of the newest retained file of `slot` that has any. It stands in for the
    /// metadata of a damaged or missing file.
    pub(super) async fn read_newest_retained_metadata(&self, slot: &SlotInfo) -> Result<Option<Metadata>> {
        for file in &slot.retained_files {
            if let Some(metadata) = self.read_retained_metadata(file).await? {
                return Ok(Some(metadata));
            }
        }
        Ok(None)
    }
}
