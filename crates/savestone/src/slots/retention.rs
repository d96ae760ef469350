//! Decides whether a replaced file becomes a backup or is archived. Nothing here performs I/O.
//!
//! `write.rs` calls this module for each save to a *slot* (a named save). Only the last few *backups* of a
//! slot are kept. *Archived* files have a separate limit, so ordinary saves do not delete them. A save
//! *descends* from the file that the game loaded and from those that it saved since; its *lineage* records
//! them. A *build* is one version of the executable, and a *playthrough* is all saves from one new game.
//!
//! The rule: a replaced file is a backup only if the new save descends from it and the same build wrote
//! both, and every save in between. Any other file is archived. The last file of a build contains everything
//! that the next build can drop, so no loss needs to be detected for its data to be retained.

use super::history::{RetainedFile, RetentionReason};
use crate::file::{FileId, Metadata};

/// The file that a save replaces.
pub(super) enum ReplacedFile {
    /// Its checksums do not match.
    Damaged,
    /// The file cannot be read or decrypted, or a newer format version wrote it.
    Unreadable,
    Intact {
        id: FileId,
        metadata: Box<Metadata>,
    },
}

/// What the game has done with the replaced file since it opened its `Saves`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum LoadStatus {
    NotLoaded,
    /// The game loaded or saved the file, or a save that descends from it.
    LoadedOrSaved,
    Failed,
}

/// The file that replaces another.
#[derive(Clone, Copy)]
pub(super) enum Successor<'a> {
    /// A save of the running game.
    Game(&'a Metadata),
    /// A file that a tool built from a value, with the metadata that the value specified.
    Tool(&'a Metadata),
    /// An existing file that is imported, restored or recovered.
    Copy,
}

/// Returns whether a load between `replaced` and `successor` left a field unused that no earlier load had.
fn has_new_unused_fields(replaced: &Metadata, successor: &Metadata) -> bool {
    let known_fields = replaced.lineage.as_ref().map_or(&[][..], |lineage| &lineage.unused_fields);
    let mut fields = successor.lineage.iter().flat_map(|lineage| &lineage.unused_fields);
    fields.any(|field| !known_fields.contains(field))
}

/// Returns the reason under which `replaced` is retained when `successor` overwrites it.
pub(super) fn choose_retention(
    replaced: &ReplacedFile,
    load_status: LoadStatus,
    successor: Successor,
) -> RetentionReason {
    let (replaced_id, replaced) = match replaced {
        ReplacedFile::Damaged => return RetentionReason::Damaged,
        ReplacedFile::Unreadable => return RetentionReason::Unreadable,
        ReplacedFile::Intact { id, metadata } => (*id, &**metadata),
    };
    let successor = match successor {
        Successor::Game(metadata) => metadata,
        // Files without a lineage have no ancestors to compare, so a tool's earlier output becomes a backup.
        Successor::Tool(metadata) if replaced.lineage.is_none() && replaced.has_same_build(metadata) => {
            return RetentionReason::Backup;
        }
        Successor::Tool(_) | Successor::Copy => return RetentionReason::Replaced,
    };
    if load_status == LoadStatus::Failed {
        return RetentionReason::LoadFailed;
    }
    let is_same_build = replaced.has_same_build(successor);
    // A rewind lowers the play time slightly. A new game lowers it to nearly zero, and still counts as a
    // descendant if the game saves no `World` and did not call `start_playthrough`.
    let has_more_play_time = replaced.play_time / 2 > successor.play_time;

    if successor.descends_from(replaced_id, replaced) {
        return if has_more_play_time {
            RetentionReason::MorePlayTime
        } else if has_new_unused_fields(replaced, successor) {
            RetentionReason::UnusedFields
        } else if successor.has_same_build_history(replaced) {
            RetentionReason::Backup
        } else {
            RetentionReason::OtherBuild
        };
    }
    // A game that opens a new `Saves` for each call starts a playthrough with every save. The last file
    // of its previous build must not be evicted together with those.
    if replaced.is_implicit_start() && !is_same_build && replaced.play_time <= successor.play_time {
        RetentionReason::OtherBuild
    } else if replaced.get_playthrough() != successor.get_playthrough() {
        RetentionReason::OtherPlaythrough
    } else if load_status == LoadStatus::NotLoaded {
        RetentionReason::Diverged
    } else if has_more_play_time {
        RetentionReason::MorePlayTime
    } else if is_same_build {
        RetentionReason::Abandoned
    } else {
        RetentionReason::OtherBuild
    }
}

/// Returns whether the backups in `history` may have lost the file that succeeded them, because it is damaged
/// or missing (`current` is `None`), or was replaced from outside. The newest intact backup is then the only
/// copy of that progress, and must be archived before newer backups displace it. `history` is the slot's
/// retained files, newest first.
pub(super) fn has_orphaned_backups(current: Option<&ReplacedFile>, history: &[RetainedFile]) -> bool {
    let Some(ReplacedFile::Intact { id, metadata }) = current else { return true };
    let predecessor = history.iter().find(|file| {
        // An interrupted save may have retained the current file already.
        file.fingerprint != Some(*id)
            && !matches!(file.reason, RetentionReason::Damaged | RetentionReason::Unreadable)
    });
    match predecessor {
        Some(RetainedFile { reason: RetentionReason::Backup, fingerprint, .. }) => {
            let ancestry = metadata.lineage.as_ref().zip(*fingerprint);
            !ancestry.is_some_and(|(lineage, fingerprint)| lineage.has_ancestor(fingerprint))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests;
