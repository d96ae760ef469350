//! Copies, renames and deletes slots.
//!
//! The methods of `Saves` call this module. A *slot* is a named save: one current file, and a *history* of
//! the earlier files that it has *retained*. The *session* records which file this `Saves` last saw in each
//! slot.
//!
//! In a *shared* store, which other machines write to, a slot's file is only ever changed by a conditional
//! write, so that none of these calls can destroy the save of a concurrent writer. A deletion therefore
//! writes a *tombstone*, a small marker file that reads as no file.

use std::io;

use super::access::{CurrentFile, Slots, TOMBSTONE_PREFIX};
use super::history::{HistoryEntry, RetainedFile, select_history};
use super::name::SlotName;
use crate::error::{Error, Result};
use crate::file::FileId;
use crate::store::{Bytes, Write, Written};

fn make_exists_error(slot: &SlotName) -> Error {
    Error::Exists { slot: slot.as_str().to_owned() }
}

fn make_conflict_error(slot: &SlotName) -> Error {
    Error::Conflict { slot: slot.as_str().to_owned() }
}

impl Slots {
    /// Writes `bytes` to `slot` if its file is still `current`, and retains nothing.
    async fn swap_file(&self, slot: &SlotName, current: CurrentFile, bytes: Bytes) -> Result<Written> {
        current.bytes?;
        let (file_name, pieces) = (slot.get_file_name(), [bytes]);
        let written = self.store.write(Write::new(&file_name, &pieces, current.expected)).await;
        written.map_err(|error| self.make_store_error("write", &file_name, error))
    }

    /// Replaces the file `expected_id` of `slot` with a tombstone. Any other file is a conflict.
    async fn write_tombstone(&self, slot: &SlotName, expected_id: Option<FileId>) -> Result<()> {
        let current = self.read_current_file(slot).await;
        match current.bytes {
            Err(error) => return Err(error),
            Ok(None) => return Ok(()),
            Ok(Some(_)) if current.get_id() != expected_id => return Err(make_conflict_error(slot)),
            Ok(Some(_)) => {}
        }
        // S3 derives a version from the bytes, so each tombstone must differ from earlier ones.
        let nonce = getrandom::u64().expect("the system provides random numbers");
        match self.swap_file(slot, current, [TOMBSTONE_PREFIX, &nonce.to_le_bytes()].concat().into()).await? {
            Written::Durable => Ok(()),
            Written::Conflict => Err(make_conflict_error(slot)),
        }
    }

    /// Returns the history of `from`, after checking that `to` is a valid name without retained files.
    /// If `is_rename`, `to` may differ from `from` only in case.
    async fn check_destination(
        &self,
        from: &SlotName,
        to: &SlotName,
        is_rename: bool,
    ) -> Result<Vec<RetainedFile>> {
        let file_names = self.list_file_names().await?;
        self.check_name_collision(from, &file_names, None).await?;
        self.check_name_collision(to, &file_names, is_rename.then_some(from)).await?;
        // A slot that has only retained files can still be recovered.
        if !select_history(to, &file_names).is_empty() {
            return Err(make_exists_error(to));
        }
        Ok(select_history(from, &file_names))
    }

    /// Copies the current file of `from` to `to`, which must have none, and returns its id.
    async fn copy_current_file(&self, from: &SlotName, to: &SlotName) -> Result<FileId> {
        let bytes = self.read_current_file(from).await.bytes?.ok_or_else(|| from.make_not_found_error())?;
        let (id, destination) = (FileId::from_prefix(&bytes), self.read_current_file(to).await);
        if destination.get_id().is_some()
            || self.swap_file(to, destination, bytes).await? == Written::Conflict
        {
            return Err(make_exists_error(to));
        }
        Ok(id)
    }

    pub async fn copy_slot(&self, from: &SlotName, to: &SlotName) -> Result<()> {
        self.check_destination(from, to, false).await?;
        self.copy_current_file(from, to).await?;
        self.session.set_known_version(to, self.session.get_known_version(from.as_str()).flatten());
        Ok(())
    }

    /// Moves the current file of `from` to `to`, which must have none.
    async fn move_current_file(&self, from: &SlotName, to: &SlotName) -> Result<()> {
        if !self.store.is_shared() {
            return match self.store.rename(&from.get_file_name(), &to.get_file_name()).await {
                Ok(Written::Durable) => Ok(()),
                Ok(Written::Conflict) => Err(make_exists_error(to)),
                Err(error) if error.kind() == io::ErrorKind::NotFound => Err(from.make_not_found_error()),
                Err(error) => Err(self.make_store_error("rename", &from.get_file_name(), error)),
            };
        }
        let id = self.copy_current_file(from, to).await?;
        let result = self.write_tombstone(from, Some(id)).await;
        // After any other error the tombstone may have been written, so the copy must stay.
        if let Err(Error::Conflict { .. }) = result {
            self.write_tombstone(to, Some(id)).await?;
        }
        result
    }

    /// Moves a slot with its history. If a step fails, the steps before it are undone. A crash can leave
    /// some retained files under the old name, but loses none.
    pub async fn rename_slot(&self, from: &SlotName, to: &SlotName) -> Result<()> {
        let history = self.check_destination(from, to, true).await?;
        self.move_current_file(from, to).await?;
        let mut moved_files = Vec::<(String, String)>::new();
        for file in history {
            let new_name =
                RetainedFile::new(to, file.sequence_number, file.fingerprint, file.reason).file_name;
            let error = match self.store.rename(&file.file_name, &new_name).await {
                Ok(Written::Durable) => {
                    moved_files.push((file.file_name, new_name));
                    continue;
                }
                Ok(Written::Conflict) => make_exists_error(to),
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                Err(error) => self.make_store_error("rename", &file.file_name, error),
            };
            // If undoing fails too, every file still exists under one of the two names.
            if self.move_current_file(to, from).await.is_ok() {
                for (old_name, new_name) in moved_files {
                    _ = self.store.rename(&new_name, &old_name).await;
                }
            }
            return Err(error);
        }
        self.session.move_slot(from, Some(to));
        Ok(())
    }

    /// Deletes the current file of `slot` and `retained_files`. In a shared store the current file must be
    /// `expected_id`.
    pub(super) async fn delete_files(
        &self,
        slot: &SlotName,
        expected_id: Option<FileId>,
        retained_files: &[RetainedFile],
    ) -> Result<()> {
        // In a shared store the conditional step comes first, so that a conflict deletes nothing. Elsewhere
        // the current file goes last, so that a crash cannot leave an old backup as the newest progress.
        if self.store.is_shared() {
            self.write_tombstone(slot, expected_id).await?;
        }
        for file in retained_files {
            self.delete_file(&file.file_name).await?;
        }
        if !self.store.is_shared() {
            self.delete_file(&slot.get_file_name()).await?;
        }
        self.session.move_slot(slot, None);
        Ok(())
    }

    /// Deletes a slot with its history. In a shared store, a slot that has changed since the session last
    /// loaded or saved it is a conflict.
    pub async fn delete_slot(&self, slot: &SlotName) -> Result<()> {
        let expected_id = match self.session.get_known_version(slot.as_str()) {
            Some(known_id) if !self.overwrites => known_id,
            _ if self.store.is_shared() => self.read_file_id(&slot.get_file_name()).await?,
            _ => None,
        };
        self.delete_files(slot, expected_id, &self.list_retained_files(slot).await?).await
    }

    pub async fn delete_from_history(&self, entry: &HistoryEntry) -> Result<()> {
        self.resolve_entry(entry).await?;
        self.delete_file(&entry.file_name).await
    }
}
