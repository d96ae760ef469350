//! Replaces the file of a slot, and retains the old file as `retention` decides.
//!
//! The steps are: list the store, read the current file, archive an orphaned backup, compare-and-swap the
//! file, delete what exceeds the bounds. No file is deleted before the new one is durable, except backups on
//! a full disk.
//!
//! Every save of a `Saves` ends here. The terms:
//!
//! - A *slot* is a named save, and its `history` is the earlier files that it has retained, newest first.
//! - A *backup* is a retained file that the next save descends from; only the last few are kept. Any other is
//!   *archived*, under a separate limit. A backup is *orphaned* if the file that followed it is lost.
//! - A *branch* records the ancestors of the running game's next save. A file's *lineage* is its stored form.
//! - The *session* records what this `Saves` has loaded and saved.
//! - A store is *shared* if other machines may write to it.

use std::io;

use xxhash_rust::xxh3::xxh3_64;

use super::access::Slots;
use super::branch::{Branch, add_ancestor, hash_slot_name};
use super::history::{HistoryEntry, RetentionReason, add_to_history, select_history};
use super::name::SlotName;
use super::replaced::FileToReplace;
use super::retention::{LoadStatus, ReplacedFile, Successor, choose_retention, has_orphaned_backups};
use crate::error::{Error, Result};
use crate::file::{Body, BuildId, FileId, Metadata, NewFile};
use crate::store::{Bytes, RetainRequest, Write, Written};

/// How often a save reads the slot again after another writer replaced it first.
const MAX_WRITE_ATTEMPTS: usize = 1000;

/// Describes a save that is durable.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SaveReport {
    /// The slot. For an autosave, it is chosen when the file is written.
    pub slot: String,
    /// The size of the file.
    pub bytes: u64,
    /// Progress that was in the slot, which the game had neither loaded nor saved, and which this save does
    /// not continue. It has been archived. Ask the player which to keep, and pass this entry to
    /// [`Saves::restore`](crate::Saves::restore) if they choose it.
    pub unloaded_progress: Option<HistoryEntry>,
}

/// A save of the running game.
pub(crate) struct GameSave {
    pub body: Body,
    pub metadata: Metadata,
    pub branch: Branch,
    pub build: BuildId,
}

/// The content to write to a slot.
pub(crate) enum NewSave {
    Game(GameSave),
    /// Built by a tool. Its metadata is written unchanged.
    Tool(Body, Metadata),
    /// The bytes of an existing file.
    Copy(Bytes),
}

/// Which current file a write may replace.
#[derive(Clone, Copy)]
pub(super) enum Precondition {
    AnyFile,
    /// Only this file, or no file if it is `None`. Anything else is [`Error::Conflict`].
    Exactly(Option<FileId>),
}

fn is_out_of_space(error: &Error) -> bool {
    matches!(error, Error::Store { error, .. }
        if matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded))
}

impl Slots {
    /// Returns the precondition of a save to `slot`: in a shared store, the version that the session knows.
    pub(super) fn get_save_precondition(&self, slot: &SlotName) -> Precondition {
        if self.overwrites {
            return Precondition::AnyFile;
        }
        Precondition::Exactly(self.session.get_known_version(slot.as_str()).flatten())
    }

    /// Makes `save` the current file of `slot`.
    pub async fn save(&self, slot: &SlotName, save: NewSave) -> Result<SaveReport> {
        // A copy is also written by tools, which do not know how many backups the game keeps.
        let backup_count = if matches!(save, NewSave::Copy(_)) { usize::MAX } else { self.backup_count };
        self.write_slot(slot, &save, self.get_save_precondition(slot), backup_count).await
    }

    /// Writes `save` to the next slot in its rotation: the autosave slots that one playthrough reuses in
    /// turn.
    pub async fn autosave(&self, mut save: GameSave) -> Result<SaveReport> {
        let target = self.choose_autosave_target(&save.branch).await?;
        save.metadata.autosave = Some((target.number, target.slot.as_str().to_owned()));
        save.metadata.damaged_autosaves = target.damaged_slot_names;
        let precondition =
            if self.overwrites { Precondition::AnyFile } else { Precondition::Exactly(target.replaced_id) };
        // The slots of a rotation back each other up, so they share one allowance of backups.
        let backup_count = self.backup_count.div_ceil(self.autosave_count.max(1));
        self.write_slot(&target.slot, &NewSave::Game(save), precondition, backup_count).await
    }

    /// Replaces the file of `slot` if it satisfies `precondition`, and then keeps `backup_count` backups.
    pub(super) async fn write_slot(
        &self,
        slot: &SlotName,
        save: &NewSave,
        precondition: Precondition,
        backup_count: usize,
    ) -> Result<SaveReport> {
        for _ in 0..MAX_WRITE_ATTEMPTS {
            let (file_names, current) = self.read_slot_state(slot, precondition).await?;
            self.check_name_collision(slot, &file_names, None).await?;
            if matches!(precondition, Precondition::Exactly(id) if id != current.id) {
                break;
            }
            if let Some(report) = self.try_replace(slot, save, current, &file_names, backup_count).await? {
                return Ok(report);
            }
            if matches!(precondition, Precondition::Exactly(_)) {
                break;
            }
        }
        Err(Error::Conflict { slot: slot.as_str().to_owned() })
    }

    /// Lists the store and reads the file of `slot`. The listing is taken after that file was first seen, so
    /// if a write succeeds against that file, the listing contains the whole history of the slot.
    async fn read_slot_state(
        &self,
        slot: &SlotName,
        precondition: Precondition,
    ) -> Result<(Vec<String>, FileToReplace)> {
        if let Precondition::Exactly(_) = precondition {
            // The expected file was seen before this call. Reading last detects a conflict before any write.
            let file_names = self.list_file_names().await?;
            return Ok((file_names, self.read_file_to_replace(slot).await?));
        }
        let current = self.read_file_to_replace(slot).await?;
        Ok((self.list_file_names().await?, current))
    }

    /// Returns the metadata of `save` with its lineage, when it replaces the file `replaced_id` of `slot`.
    fn complete_metadata(&self, slot: &SlotName, save: &GameSave, replaced_id: Option<FileId>) -> Metadata {
        let mut lineage = save.branch.create_lineage(self.game.extend_build_id(save.build));
        if let Some(id) = replaced_id
            && (save.branch.has_recently_written(id)
                || self.session.get_last_file_on_branch(slot, &save.branch) == Some(id))
        {
            add_ancestor(&mut lineage, (hash_slot_name(slot.as_str()), id));
        }
        let mut metadata = Metadata { lineage: Some(lineage), ..save.metadata.clone() };
        self.game.write_to_metadata(&mut metadata);
        metadata
    }

    /// Makes one attempt to replace `current`. Returns `None` if another writer replaced it first.
    async fn try_replace(
        &self,
        slot: &SlotName,
        save: &NewSave,
        current: FileToReplace,
        file_names: &[String],
        backup_count: usize,
    ) -> Result<Option<SaveReport>> {
        let FileToReplace { id: current_id, content: replaced, bytes: replaced_bytes, expected } = current;
        let game_metadata;
        let (file, successor) = match save {
            NewSave::Game(save) => {
                game_metadata = self.complete_metadata(slot, save, current_id);
                let file = NewFile::assemble(save.body.clone(), &game_metadata, &self.settings)?;
                save.branch.record_write_attempt(file.get_id());
                (file, Successor::Game(&game_metadata))
            }
            NewSave::Tool(body, metadata) => {
                (NewFile::assemble(body.clone(), metadata, &self.settings)?, Successor::Tool(metadata))
            }
            NewSave::Copy(bytes) => (NewFile::from_bytes(bytes.clone()), Successor::Copy),
        };
        let mut history = select_history(slot, file_names);
        let mut last_good_backup = None;
        if !history.is_empty() && has_orphaned_backups(replaced.as_ref(), &history) {
            // A concurrent writer makes `history` look discontinuous too.
            if current_id.is_some()
                && self.read_file_id(&slot.get_file_name()).await.is_ok_and(|id| id != current_id)
            {
                return Ok(None);
            }
            let archived = self.archive_last_good_backup(
                slot,
                &mut history,
                replaced.as_ref(),
                Some(file.get_id()),
                RetentionReason::LastGoodBackup,
            );
            last_good_backup = archived.await?;
        }

        let load_status = match &replaced {
            Some(ReplacedFile::Intact { id, metadata }) => {
                self.session.get_load_status(slot, *id, metadata.lineage.as_ref())
            }
            _ => LoadStatus::NotLoaded,
        };
        let reason = replaced.as_ref().map(|replaced| choose_retention(replaced, load_status, successor));
        let mut retain = None;
        if let Some(reason) = reason.filter(|&reason| reason != RetentionReason::Backup || backup_count > 0) {
            // Files that are damaged in different ways can have the same header.
            let fingerprint = match (reason, &replaced_bytes) {
                (RetentionReason::Damaged, Some(bytes)) => Some(FileId(xxh3_64(bytes))),
                _ => current_id,
            };
            add_to_history(&mut history, slot, fingerprint, reason);
            let must_be_durable = reason != RetentionReason::Backup;
            retain = Some(RetainRequest {
                name: history[0].file_name.clone(),
                must_be_durable,
                bytes: replaced_bytes,
            });
        }
        let write = Write { name: &slot.get_file_name(), pieces: &file.pieces, expected, retain };
        // The source of a copy may be one of the slot's backups, and its only intact file.
        let frees_own_backups = !matches!(save, NewSave::Copy(_));
        if self.write_freeing_space(slot, write, frees_own_backups).await? == Written::Conflict {
            return Ok(None);
        }

        let mut unloaded_progress = None;
        if let (NewSave::Game(save), Successor::Game(metadata)) = (save, successor) {
            let continues_slot = self.session.get_last_file_on_branch(slot, &save.branch).is_some();
            unloaded_progress = match replaced {
                Some(ReplacedFile::Intact { id, metadata: replaced_metadata }) => {
                    let is_unloaded = load_status != LoadStatus::LoadedOrSaved
                        && !metadata.descends_from(id, &replaced_metadata);
                    is_unloaded.then(|| HistoryEntry::new(slot, &history[0], Some(*replaced_metadata)))
                }
                Some(ReplacedFile::Unreadable) if last_good_backup.is_none() => {
                    Some(HistoryEntry::new(slot, &history[0], None))
                }
                _ => last_good_backup.filter(|_| !continues_slot),
            };
            if let Some(lineage) = &metadata.lineage {
                save.branch.record_save(slot, file.get_id(), lineage);
            }
            self.session.record_file(slot, file.get_id(), &save.branch);
        }
        self.session.set_known_version(slot, Some(file.get_id()));
        // The bytes of a copy were not necessarily verified.
        if !matches!(save, NewSave::Copy(_)) {
            self.record_intact_file(slot, file.get_id(), file.get_size()).await;
        }
        if self.keeps_local_copies
            && let Err(error) = self.write_local_copy(slot, &file, &mut history).await
        {
            self.unhandled_errors.report_error(error);
        }
        let backup_count = backup_count.saturating_add(self.keeps_local_copies.into());
        self.delete_excess_files(slot, &history, file_names, backup_count).await;
        Ok(Some(SaveReport { slot: slot.as_str().to_owned(), bytes: file.get_size(), unloaded_progress }))
    }

    /// Performs `write`. While the store is full, deletes one expendable backup at a time and tries again.
    async fn write_freeing_space(
        &self,
        slot: &SlotName,
        mut write: Write<'_>,
        frees_own_backups: bool,
    ) -> Result<Written> {
        let try_write = async |write: Write<'_>| {
            let file_name = write.name;
            self.store.write(write).await.map_err(|error| self.make_store_error("write", file_name, error))
        };
        let mut result = try_write(write.clone()).await;
        if !result.as_ref().is_err_and(is_out_of_space) {
            return result;
        }
        let size = write.pieces.iter().map(|piece| piece.len() as u64).sum();
        for file_name in self.list_expendable_backups(slot, frees_own_backups, size).await? {
            if self.delete_file(&file_name).await.is_ok() {
                result = try_write(write.clone()).await;
            }
            if !result.as_ref().is_err_and(is_out_of_space) {
                return result;
            }
        }
        // A store without hard links needs space for the backup too.
        if write.retain.take_if(|retain| !retain.must_be_durable).is_some() {
            result = try_write(write).await;
        }
        result
    }
}
