//! Deletes retained files: after a save, to stay within the bounds, and before one, to free disk space.
//!
//! `write.rs` calls this module. A *slot* is a named save, and its `history` is its *retained files*, the
//! earlier ones that saves replaced, newest first. Each is a *backup*, which the next save descends from, or
//! is *archived* (`.kept` or `.damaged`) because it may hold data that no later save has. Backups are limited
//! by count. `eviction.rs` chooses which archived files to delete.

use super::access::Slots;
use super::eviction::{
    Category, MAX_DAMAGED_OR_ABANDONED_FILES, MAX_FILES_PER_SLOT, MAX_FILES_PER_STORE, choose_evictions,
    compute_slot_capacity,
};
use super::history::{RetainedFile, RetentionReason};
use super::listing::group_files_by_slot;
use super::name::SlotName;
use super::retention::{ReplacedFile, has_orphaned_backups};
use crate::error::Result;

fn select_evictable(history: &[RetainedFile]) -> Vec<&RetainedFile> {
    history.iter().filter(|file| Category::from_reason(file.reason).is_some()).collect()
}

fn select_backups(history: &[RetainedFile]) -> impl Iterator<Item = &RetainedFile> {
    history.iter().filter(|file| file.reason == RetentionReason::Backup)
}

impl Slots {
    /// Deletes the backups of `slot` beyond `backup_count`, and the archived files beyond the capacity.
    /// `history` includes the file that was just retained, and `file_names` is the listing from before.
    ///
    /// The save is already durable, so a failure is reported as unhandled, and the next save tries again.
    pub(super) async fn delete_excess_files(
        &self,
        slot: &SlotName,
        history: &[RetainedFile],
        file_names: &[String],
        backup_count: usize,
    ) {
        let mut excess: Vec<String> =
            select_backups(history).skip(backup_count).map(|file| file.file_name.clone()).collect();
        let mut first_error = None;
        match self.choose_archive_evictions(slot, history, file_names).await {
            Ok(file_names) => excess.extend(file_names),
            Err(error) => first_error = Some(error),
        }
        for file_name in excess {
            let Err(error) = self.delete_file(&file_name).await else { continue };
            first_error.get_or_insert(error);
            // Over a network, each further request would probably wait for its timeout too.
            if self.store.is_shared() {
                break;
            }
        }
        if let Some(error) = first_error {
            self.unhandled_errors.report_error(error);
        }
    }

    /// Returns the names of the archived files to delete, of `slot` and, if the store is full, of others.
    async fn choose_archive_evictions(
        &self,
        slot: &SlotName,
        history: &[RetainedFile],
        file_names: &[String],
    ) -> Result<Vec<String>> {
        let own_files = select_evictable(history);
        if own_files.is_empty() {
            return Ok(Vec::new());
        }
        let archived_names =
            file_names.iter().filter(|name| name.ends_with(".kept") || name.ends_with(".damaged"));
        // One save adds at most two files: the replaced one, and the newest intact backup if the file that
        // followed it was lost.
        let may_be_full = archived_names.clone().count() + 2 > MAX_FILES_PER_STORE;
        let mut other_slots = group_files_by_slot(archived_names.filter(|_| may_be_full));
        other_slots.retain(|other_slot, _| other_slot.as_str() != slot.as_str());
        let mut archives: Vec<_> =
            other_slots.values().map(|files| select_evictable(&files.history)).collect();
        archives.push(own_files);

        let file_counts: Vec<usize> = archives.iter().map(Vec::len).collect();
        // A game that asks for many backups gets as many archived files.
        let capacity = compute_slot_capacity(&file_counts).max(self.backup_count);
        debug_assert!(may_be_full || capacity >= MAX_FILES_PER_SLOT);
        let mut evicted_names = Vec::new();
        for files in archives {
            let count_reason = |reason| files.iter().filter(|file| file.reason == reason).count();
            let damaged_or_abandoned_count =
                count_reason(RetentionReason::Damaged).max(count_reason(RetentionReason::Abandoned));
            if files.len() <= capacity && damaged_or_abandoned_count <= MAX_DAMAGED_OR_ABANDONED_FILES {
                continue;
            }
            let mut described = Vec::new();
            for file in files {
                described.push((file.clone(), self.read_retained_metadata(file).await?));
            }
            let evicted = choose_evictions(&described, capacity).into_iter();
            evicted_names.extend(evicted.map(|index| described[index].0.file_name.clone()));
        }
        Ok(evicted_names)
    }

    /// Returns the backups that may be deleted to store `required_bytes` in `slot`, in the order of deletion:
    /// those of `slot`, if `includes_own_backups`, before those of other slots, and the oldest first. A
    /// slot's backups are included only if its current file is intact and descends from them, or if the
    /// newest intact one has been archived.
    ///
    /// Returns none if deleting them all would not free enough space.
    pub(super) async fn list_expendable_backups(
        &self,
        slot: &SlotName,
        includes_own_backups: bool,
        required_bytes: u64,
    ) -> Result<Vec<String>> {
        let (mut own_backups, mut other_backups) = (Vec::new(), Vec::new());
        for (other_slot, files) in group_files_by_slot(&self.list_file_names().await?) {
            let backups: Vec<&RetainedFile> = select_backups(&files.history).collect();
            // The save that ran out of space has already archived the last good backup of `slot`.
            if other_slot.as_str() == slot.as_str() {
                if includes_own_backups {
                    own_backups.extend(backups.into_iter().rev().map(|file| file.file_name.clone()));
                }
                continue;
            }
            let Some(file_name) = files.current_file_name.filter(|_| !backups.is_empty()) else { continue };
            let Ok(Some(current)) = self.read_file(&file_name).await else { continue };
            let current = self.classify_file(&current.bytes);
            let has_no_lineage =
                matches!(&current, ReplacedFile::Intact { metadata, .. } if metadata.lineage.is_none());
            if has_no_lineage || !has_orphaned_backups(Some(&current), &files.history) {
                other_backups.extend(backups.into_iter().map(|file| file.file_name.clone()).enumerate());
            }
        }
        other_backups.sort_by_key(|&(age, _)| std::cmp::Reverse(age));
        let mut backups = own_backups;
        backups.extend(other_backups.into_iter().map(|(_, file_name)| file_name));

        if let Ok(Some(mut available_bytes)) = self.store.get_free_space().await {
            for file_name in &backups {
                let summary = self.read_summary(file_name).await.ok().flatten();
                available_bytes = available_bytes.saturating_add(summary.map_or(0, |summary| summary.size));
            }
            if available_bytes < required_bytes {
                backups.clear();
            }
        }
        Ok(backups)
    }
}
