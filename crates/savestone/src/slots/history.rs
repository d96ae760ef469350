//! The earlier files of a slot, and their file names.
//!
//! A *slot* is a named save, and its *history* is the files that it retained when saves replaced them. A
//! *backup* is superseded by the next save, so only the last few are kept. An *archived* file may hold data
//! that no later save has, and is kept under a separate limit. A *build* is one version of the game's
//! executable, and a *playthrough* is all saves that descend from one new game.
//!
//! `quick.save.12-0123456789abcdef.backup` is the twelfth file that the slot `quick` retained, so the order
//! does not depend on a clock. The hexadecimal fingerprint identifies the content, so a save that is retried
//! reuses the name. An archived file also has its reason in its name: `….build.kept`.

use std::fmt;

use super::name::{SlotName, to_nfc};
use crate::file::{FileId, Metadata};

/// Larger numbers are not parsed, so that a file name stays within 255 bytes.
const MAX_SEQUENCE_NUMBER: u64 = 1 << 40;

/// Why an earlier file of a slot was retained. Every reason except `Backup` means that it is archived.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RetentionReason {
    /// The next save descends from it, and the same build wrote both.
    Backup,
    /// Another build of the game wrote the file, so it may contain data that the next build drops.
    OtherBuild,
    /// The file contains fields that a load did not use.
    UnusedFields,
    /// The file belongs to another playthrough than the save that replaced it.
    OtherPlaythrough,
    /// The file continues the same playthrough, but the game had not loaded it. Another device may have
    /// written it.
    Diverged,
    /// The file has more than twice the play time of the save that replaced it.
    MorePlayTime,
    /// The game had loaded or written it, and then continued from an earlier save.
    Abandoned,
    /// The game tried to load it, and failed.
    LoadFailed,
    /// It was the newest intact backup when the slot's file was damaged, deleted or replaced from outside.
    LastGoodBackup,
    /// It was the last save on this device when cloud sync replaced or deleted the slot's file.
    SyncConflict,
    /// An import, a restore or a tool replaced it.
    Replaced,
    /// The file could not be read, decrypted or understood when it was replaced.
    Unreadable,
    /// The file was damaged when it was replaced.
    Damaged,
    /// Savestone 0.1.0 retained the file, because the game did not load all of it. It is never evicted.
    Kept,
    /// Savestone 0.1.0 retained the file, because the game may not have loaded all of it. It is never
    /// evicted.
    Doubtful,
}

/// Each reason, the end of its file names, and its description.
const REASONS: [(RetentionReason, &str, &str); 15] = [
    (RetentionReason::Backup, "backup", "backup"),
    (RetentionReason::OtherBuild, "build.kept", "written by another build"),
    (RetentionReason::UnusedFields, "unused.kept", "has fields that the game did not load"),
    (RetentionReason::OtherPlaythrough, "playthrough.kept", "from another playthrough"),
    (RetentionReason::Diverged, "diverged.kept", "progress that the game had not loaded"),
    (RetentionReason::MorePlayTime, "playtime.kept", "has more play time than its successor"),
    (RetentionReason::Abandoned, "abandoned.kept", "play continued from an earlier save"),
    (RetentionReason::LoadFailed, "failed.kept", "failed to load"),
    (RetentionReason::LastGoodBackup, "lastgood.kept", "last good backup of a lost file"),
    (RetentionReason::SyncConflict, "sync.kept", "replaced by cloud sync"),
    (RetentionReason::Replaced, "replaced.kept", "replaced by an import, a restore or a tool"),
    (RetentionReason::Unreadable, "unreadable.kept", "could not be read"),
    (RetentionReason::Damaged, "damaged", "damaged"),
    (RetentionReason::Kept, "kept", "kept by Savestone 0.1.0"),
    (RetentionReason::Doubtful, "doubtful", "kept as doubtful by Savestone 0.1.0"),
];

impl RetentionReason {
    fn get_suffix_and_description(self) -> (&'static str, &'static str) {
        let row = REASONS.iter().find(|(reason, ..)| *reason == self).expect("`REASONS` lists every reason");
        (row.1, row.2)
    }
}

impl fmt::Display for RetentionReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.get_suffix_and_description().1)
    }
}

/// A backup or an archived file, as far as its name describes it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RetainedFile {
    /// Its name in the store.
    pub file_name: String,
    /// Why it was retained.
    pub reason: RetentionReason,
    pub(super) sequence_number: u64,
    /// `None` if the file could not be read when it was retained.
    pub(super) fingerprint: Option<FileId>,
}

impl RetainedFile {
    pub(super) fn new(
        slot: &SlotName,
        sequence_number: u64,
        fingerprint: Option<FileId>,
        reason: RetentionReason,
    ) -> Self {
        let fingerprint_text = fingerprint.map(|FileId(bits)| format!("-{bits:016x}")).unwrap_or_default();
        let (suffix, _) = reason.get_suffix_and_description();
        let file_name = format!("{}.{sequence_number}{fingerprint_text}.{suffix}", slot.get_file_name());
        Self { file_name, reason, sequence_number, fingerprint }
    }
}

/// A backup or an archived file with its metadata, from [`Saves::list_history`](crate::Saves::list_history).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct HistoryEntry {
    /// The slot that it belongs to.
    pub slot: String,
    /// Its name in the store.
    pub file_name: String,
    /// Why it was retained.
    pub reason: RetentionReason,
    /// Its time, play time, game version and so on. `None` if its metadata is damaged, or cannot be read
    /// or decrypted.
    pub metadata: Option<Metadata>,
}

impl HistoryEntry {
    pub(super) fn new(slot: &SlotName, file: &RetainedFile, metadata: Option<Metadata>) -> Self {
        Self {
            slot: slot.as_str().to_owned(),
            file_name: file.file_name.clone(),
            reason: file.reason,
            metadata,
        }
    }
}

/// Returns the slot name in `file_name`, and the file itself if it is a backup or an archived file.
pub(super) fn parse_retained_file_name(file_name: &str) -> Option<(&str, RetainedFile)> {
    let (slot_name, rest) = file_name.rsplit_once(".save.")?;
    let (label, suffix) = rest.split_once('.')?;
    let &(reason, ..) = REASONS.iter().find(|(_, known_suffix, _)| *known_suffix == suffix)?;
    let (number_text, fingerprint) = match label.split_once('-') {
        Some((number_text, digits)) => (number_text, Some(FileId(u64::from_str_radix(digits, 16).ok()?))),
        None => (label, None),
    };
    let sequence_number = number_text.parse().ok().filter(|&number| number < MAX_SEQUENCE_NUMBER)?;
    Some((slot_name, RetainedFile { file_name: file_name.to_owned(), reason, sequence_number, fingerprint }))
}

/// Sorts `files` newest first.
pub(super) fn sort_history(files: &mut [RetainedFile]) {
    files.sort_by(|a, b| (b.sequence_number, &b.file_name).cmp(&(a.sequence_number, &a.file_name)));
}

/// Returns the retained files of `slot` among `file_names`, newest first.
pub(super) fn select_history(slot: &SlotName, file_names: &[String]) -> Vec<RetainedFile> {
    let is_ascii_slot = slot.as_str().is_ascii();
    let mut history: Vec<RetainedFile> = file_names
        .iter()
        // This cheap test excludes nearly all files of other slots.
        .filter(|file_name| !is_ascii_slot || file_name.starts_with(slot.as_str()))
        .filter_map(|file_name| parse_retained_file_name(file_name))
        .filter(|(slot_name, _)| to_nfc(slot_name) == slot.as_str())
        .map(|(_, file)| file)
        .collect();
    sort_history(&mut history);
    history
}

/// Inserts the file that a save replaces at the front of `history`, unless an interrupted save already did.
pub(super) fn add_to_history(
    history: &mut Vec<RetainedFile>,
    slot: &SlotName,
    fingerprint: Option<FileId>,
    reason: RetentionReason,
) {
    let newest = history.first();
    let is_present = fingerprint.is_some()
        && newest.is_some_and(|newest| newest.reason == reason && newest.fingerprint == fingerprint);
    if !is_present {
        let sequence_number = newest.map_or(1, |newest| newest.sequence_number + 1);
        history.insert(0, RetainedFile::new(slot, sequence_number, fingerprint, reason));
    }
}
