//! Decides which archived files are deleted when the archive is full. Nothing here performs I/O.
//!
//! A *slot* is a named save. Its *archive* is the replaced files that may hold data which the newer save
//! lacks; ordinary backups are not part of it. `cleanup.rs` calls this module after a save, and deletes the
//! chosen files. A *build* is one version of the executable, and a *playthrough* is all saves from one new
//! game.
//!
//! Files compete only within their [`Category`], so that files which ordinary play produces cannot evict
//! the last file of a previous build, or another device's progress.

use std::collections::HashSet;
use std::time::Duration;

use super::history::{RetainedFile, RetentionReason};
use crate::file::Metadata;

/// The maximum number of archived files of one slot.
pub(super) const MAX_FILES_PER_SLOT: usize = 16;
/// The number of archived files in a store above which slots get a lower capacity.
pub(super) const MAX_FILES_PER_STORE: usize = 100;
/// The capacity that a slot has however full the store is.
const MIN_FILES_PER_SLOT: usize = 3;
/// The limit on a slot's damaged files, and separately on its abandoned files.
pub(super) const MAX_DAMAGED_OR_ABANDONED_FILES: usize = 3;

/// Ordered from the least to the most likely to be needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Category {
    Damaged,
    /// Progress that the game left by loading an earlier save.
    Abandoned,
    /// Data that a later build may have dropped.
    Build,
    /// Progress that the slot's current file does not continue.
    Progress,
}

impl Category {
    /// Returns `None` for a backup, and for the files of Savestone 0.1.0, which are never evicted.
    pub fn from_reason(reason: RetentionReason) -> Option<Self> {
        match reason {
            RetentionReason::Backup | RetentionReason::Kept | RetentionReason::Doubtful => None,
            RetentionReason::Damaged => Some(Self::Damaged),
            RetentionReason::Abandoned => Some(Self::Abandoned),
            RetentionReason::OtherBuild | RetentionReason::UnusedFields => Some(Self::Build),
            RetentionReason::OtherPlaythrough
            | RetentionReason::Diverged
            | RetentionReason::MorePlayTime
            | RetentionReason::LoadFailed
            | RetentionReason::LastGoodBackup
            | RetentionReason::SyncConflict
            | RetentionReason::Replaced
            | RetentionReason::Unreadable => Some(Self::Progress),
        }
    }
}

/// An archived file that has a [`Category`], with its metadata if that can be read.
pub(super) type ArchivedFile = (RetainedFile, Option<Metadata>);

/// Returns how many archived files each slot may have, given the current count of each slot in the store.
pub(super) fn compute_slot_capacity(file_counts: &[usize]) -> usize {
    let count_total = |capacity: usize| file_counts.iter().map(|&count| count.min(capacity)).sum::<usize>();
    (MIN_FILES_PER_SLOT..=MAX_FILES_PER_SLOT)
        .rfind(|&capacity| count_total(capacity) <= MAX_FILES_PER_STORE)
        .unwrap_or(MIN_FILES_PER_SLOT)
}

/// Returns the play time and the number of saves. A file without a lineage (its record of earlier saves) gets
/// the highest number, because its own is unknown.
fn get_progress(metadata: &Metadata) -> (Duration, u64) {
    (metadata.play_time, metadata.lineage.as_ref().map_or(u64::MAX, |lineage| lineage.save_count))
}

/// Returns a key that is lowest for the file of a category that is least likely to be needed.
/// `index` is the position of the file in `files`, which is sorted newest first.
fn compute_rank(files: &[ArchivedFile], index: usize) -> impl Ord + use<> {
    let (file, metadata) = &files[index];
    let is_build_file = |file: &RetainedFile| Category::from_reason(file.reason) == Some(Category::Build);
    // Whether no other file of the category is better for the same build, or the same playthrough.
    let mut is_best_of_build_or_playthrough = false;
    let mut has_known_loss = false;
    let mut play_time = Duration::ZERO;
    let mut save_count = 0;
    if is_build_file(file) {
        let mut newer_files = files[..index].iter().filter(|(newer, _)| is_build_file(newer));
        // A level is decoded only when it is opened, so a field that a build drops from that level may be
        // found several saves later. The previous build's file still has that field.
        let is_loss_found_later = newer_files.clone().next_back().is_some_and(|(newer, newer_metadata)| {
            let newer_lineage = newer_metadata.as_ref().and_then(|metadata| metadata.lineage.as_ref());
            newer.reason == RetentionReason::UnusedFields && newer_lineage.is_some()
        });
        has_known_loss = file.reason == RetentionReason::UnusedFields || is_loss_found_later;
        is_best_of_build_or_playthrough =
            !newer_files.any(|(_, newer_metadata)| match (metadata, newer_metadata) {
                (Some(metadata), Some(newer_metadata)) => metadata.has_same_build(newer_metadata),
                _ => false,
            });
    } else if let Some(metadata) = metadata {
        (play_time, save_count) = get_progress(metadata);
        let has_better_file = files.iter().enumerate().any(|(other_index, (other_file, other))| {
            let has_same_category =
                Category::from_reason(other_file.reason) == Category::from_reason(file.reason);
            other.as_ref().is_some_and(|other| {
                has_same_category
                    && other.get_playthrough() == metadata.get_playthrough()
                    && (get_progress(other), index) > (get_progress(metadata), other_index)
            })
        });
        is_best_of_build_or_playthrough = !has_better_file && !metadata.is_implicit_start();
    } else if file.reason != RetentionReason::Damaged {
        // The metadata is unreadable, perhaps only without another encryption key or a newer Savestone, so
        // assume that the file has the most progress.
        is_best_of_build_or_playthrough = true;
        play_time = Duration::MAX;
    }
    (has_known_loss, is_best_of_build_or_playthrough, play_time, save_count, file.sequence_number)
}

/// Returns the indices of the `files` to delete so that at most `capacity` remain. `files` are the archived
/// files of one slot, newest first. Those that the latest save may have archived are never chosen.
pub(super) fn choose_evictions(files: &[ArchivedFile], capacity: usize) -> Vec<usize> {
    let newest_intact_index =
        files.iter().skip(1).position(|(file, _)| file.reason != RetentionReason::Damaged);
    let is_protected = |index: usize| {
        index == 0
            || (Some(index - 1) == newest_intact_index
                && files[index].0.reason == RetentionReason::LastGoodBackup)
    };
    let mut evicted = Vec::new();
    // For each category, the indices of its files, with the next one to evict last.
    let mut groups: [Vec<usize>; 4] = Default::default();
    let mut contents = HashSet::new();
    for (index, (file, _)) in files.iter().enumerate() {
        let Some(category) = Category::from_reason(file.reason) else { continue };
        let is_duplicate = file.fingerprint.is_some() && !contents.insert((file.fingerprint, category as u8));
        if is_duplicate { evicted.push(index) } else { groups[category as usize].push(index) }
    }
    for group in &mut groups {
        group.sort_by_cached_key(|&index| {
            std::cmp::Reverse((is_protected(index), compute_rank(files, index)))
        });
    }
    for category in [Category::Damaged, Category::Abandoned] {
        let group = &mut groups[category as usize];
        evicted.extend(group.drain(group.len().min(MAX_DAMAGED_OR_ABANDONED_FILES)..));
    }
    while groups.iter().map(Vec::len).sum::<usize>() > capacity {
        let [damaged, abandoned, build, progress] = &mut groups;
        let can_evict = |group: &[usize]| group.last().is_some_and(|&index| !is_protected(index));
        let group = if can_evict(damaged) {
            damaged
        } else if can_evict(abandoned) {
            abandoned
        } else if can_evict(build) && (build.len() >= progress.len() || !can_evict(progress)) {
            build
        } else {
            progress
        };
        if !can_evict(group) {
            break;
        }
        evicted.extend(group.pop());
    }
    evicted
}

#[cfg(test)]
mod tests;
