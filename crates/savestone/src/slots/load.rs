//! Loads the current file or a retained file of a slot, and recovers a damaged slot.
//!
//! The methods of `Saves` call this module. Its terms:
//!
//! - A *slot* is a named save. Its `history` is its *retained files*, which saves replaced, newest first. A
//!   *good backup* is an intact file to recover from. To *archive* a file is to retain it beyond the ordinary
//!   backups.
//! - The *session* records what this `Saves` has loaded and saved. In a *shared* store, which other machines
//!   write to, a save may replace only the *known version* recorded there.
//! - A *branch* records what the game's next save will descend from. A file's *lineage* is its stored form.
//! - A *playthrough* is all saves from one new game, and its *rotation* is the autosave slots that it reuses.
//! - A *plain value* is any saved serde value other than a `World`.

use std::pin::Pin;
use std::sync::Arc;

use super::access::{CurrentFile, Slots};
use super::autosave::is_autosave_name;
use super::branch::{Branch, add_ancestor, hash_slot_name};
use super::history::{HistoryEntry, RetainedFile, RetentionReason};
use super::name::SlotName;
use super::write::{NewSave, Precondition};
use crate::error::{BackupInfo, Error, Result};
use crate::file::{Body, FileHeader, FileId, FileSettings, Metadata, NewFile, SaveFile};
use crate::store::Bytes;

/// How often a recovery starts again after another writer replaced the slot first.
const MAX_RECOVERY_ATTEMPTS: usize = 10;

/// The result of [`Saves::recover`](crate::Saves::recover).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Recovered<T> {
    /// The newest intact progress.
    pub value: T,
    /// The file that `value` came from. `None` if the slot's own file was intact.
    pub backup: Option<BackupInfo>,
    /// Why `backup` could not be written to the slot, as on a full disk. The slot is then still damaged,
    /// and the next save replaces it.
    pub write_error: Option<Arc<Error>>,
}

/// It is a future so that a browser can draw frames meanwhile.
type Decoding<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;
type Decode<'a, T> = dyn Fn(SaveFile, Branch) -> Decoding<'a, T> + Send + Sync + 'a;

/// Converts a verified file into what the caller loads.
pub(crate) struct Reader<'a, T> {
    /// Receives the file and the branch that continues from it.
    pub decode: Box<Decode<'a, T>>,
    /// The normalized name of the type, if it is a plain value.
    pub plain_type_name: Option<String>,
}

/// Returns whether an earlier file could help after `error`.
fn is_recoverable(error: &Error) -> bool {
    matches!(error, Error::Damaged { .. } | Error::NotFound { .. })
}

/// Adds `slot` and `good_backup` to an `error` that [`is_recoverable`].
fn add_backup_hint(error: Error, slot: &SlotName, good_backup: Option<BackupInfo>) -> Error {
    let (slot, good_backup) = (slot.as_str().to_owned(), good_backup.map(Box::new));
    match error {
        Error::Damaged { damage, .. } => Error::Damaged { slot: Some(slot), damage, good_backup },
        _ => Error::NotFound { slot, good_backup },
    }
}

/// Returns the bytes of `file` with its current metadata.
fn reassemble_file(file: SaveFile, settings: &FileSettings) -> Result<Bytes> {
    // The body already includes its padding.
    let body = Body { pieces: vec![file.body], memory_cost: 0, is_world: file.is_world };
    Ok(NewFile::assemble(body, &file.metadata, settings)?.into_bytes().into())
}

impl Slots {
    /// Decodes `bytes`, which are a file of `slot`, and returns the branch that continues from them.
    async fn decode_file<T>(
        &self,
        slot: &SlotName,
        bytes: &Bytes,
        reader: &Reader<'_, T>,
    ) -> Result<(T, Branch)> {
        let file = SaveFile::open_slot_file(bytes.clone(), &self.settings)?;
        self.game.check_version(&file.metadata)?;
        let branch = Branch::continue_from(&file, slot.as_str());
        if !self.has_playthroughs {
            branch.leave_playthrough();
        }
        let value = (reader.decode)(file, branch.clone()).await?;
        Ok((value, branch))
    }

    /// Decodes `bytes`, which are or will be the current file of `slot`, and records that in the session.
    async fn decode_and_record<T>(
        &self,
        slot: &SlotName,
        bytes: &Bytes,
        reader: &Reader<'_, T>,
    ) -> Result<T> {
        let (value, branch) = self.decode_file(slot, bytes, reader).await?;
        self.session.record_file(slot, FileId::from_prefix(bytes), &branch);
        if let Some(type_name) = reader.plain_type_name.as_ref().filter(|_| self.has_playthroughs) {
            self.session.record_plain_load(type_name, &branch, is_autosave_name(slot.as_str()));
        }
        Ok(value)
    }

    /// Decodes `current`, and records the outcome in the session.
    async fn decode_current_file<T>(
        &self,
        slot: &SlotName,
        current: CurrentFile,
        reader: &Reader<'_, T>,
    ) -> Result<T> {
        let id = current.get_id();
        let (result, has_file) = match current.bytes {
            Ok(Some(bytes)) => {
                let result = self.decode_and_record(slot, &bytes, reader).await;
                if result.is_ok() {
                    self.record_intact_file(slot, FileId::from_prefix(&bytes), bytes.len() as u64).await;
                }
                (result, true)
            }
            Ok(None) => (Err(slot.make_not_found_error()), false),
            Err(error) => (Err(error), true),
        };
        // An intact file that this build cannot load must not be replaced in a shared store.
        if result.as_ref().err().is_none_or(is_recoverable) {
            self.session.set_known_version(slot, id);
        }
        if result.is_err() && has_file {
            self.session.record_failed_load(slot, id, reader.plain_type_name.as_deref());
        }
        result
    }

    /// Returns the names of the files that may contain the latest progress of `slot`, newest first. For an
    /// autosave, they include the other slots of its rotation.
    async fn list_recovery_candidates(
        &self,
        slot: &SlotName,
        history: &[RetainedFile],
    ) -> Result<Vec<String>> {
        let own_files = history.iter().filter(|file| file.reason != RetentionReason::Damaged);
        let autosaves =
            if is_autosave_name(slot.as_str()) { self.list_autosaves().await?.0 } else { Vec::new() };
        let Some(own_slot) = autosaves.iter().find(|autosave| autosave.info.name == slot.as_str()) else {
            return Ok(own_files.map(|file| file.file_name.clone()).collect());
        };
        let mut candidates = Vec::new();
        for file in own_files {
            let autosave = self.read_retained_metadata(file).await?.and_then(|metadata| metadata.autosave);
            candidates.push((autosave.map(|(number, _)| number), file.file_name.clone()));
        }
        // A game that saves without loading starts a playthrough implicitly. Those that have only one save
        // share a rotation.
        let own_metadata = self.read_newest_retained_metadata(&own_slot.info).await?;
        let is_implicit_start = own_metadata.as_ref().is_some_and(Metadata::is_implicit_start);
        for other in
            autosaves.iter().filter(|other| other.number.is_some() && other.info.name != slot.as_str())
        {
            let is_same_rotation = other.playthrough == own_slot.playthrough
                || (is_implicit_start && other.info.metadata.as_ref().is_ok_and(Metadata::is_implicit_start));
            // The playthrough of a damaged slot is inferred. One whose rotation is complete cannot own it.
            let siblings = autosaves.iter().filter(|sibling| sibling.info.name != slot.as_str());
            let sibling_count = siblings
                .filter(|sibling| sibling.number.is_some() && sibling.playthrough == other.playthrough)
                .count();
            let is_candidate = is_same_rotation || (own_slot.is_unattributed() && other.has_plain_name());
            if is_candidate
                && (sibling_count < self.autosave_count || !own_slot.info.retained_files.is_empty())
            {
                candidates.push((other.number, format!("{}.save", other.info.name)));
            }
        }
        candidates.sort_by_key(|&(number, _)| std::cmp::Reverse(number));
        Ok(candidates.into_iter().map(|(_, file_name)| file_name).collect())
    }

    /// Returns the newest recovery candidate whose checksums match, and its bytes.
    async fn find_good_backup(
        &self,
        slot: &SlotName,
        history: &[RetainedFile],
    ) -> Result<Option<(BackupInfo, Bytes)>> {
        for file_name in self.list_recovery_candidates(slot, history).await? {
            let bytes = match self.read_file(&file_name).await {
                Ok(Some(file)) => file.bytes,
                Ok(None) | Err(Error::Damaged { .. }) => continue,
                Err(error) => return Err(error),
            };
            let Ok(header) = FileHeader::verify_file(&bytes) else { continue };
            let metadata = header.decode_metadata(&self.settings).unwrap_or_default();
            let is_from_other_playthrough = history
                .iter()
                .any(|file| file.file_name == file_name && file.reason == RetentionReason::OtherPlaythrough);
            let info = BackupInfo {
                file_name,
                is_from_other_playthrough,
                saved_at: metadata.saved_at,
                play_time: metadata.play_time,
            };
            return Ok(Some((info, bytes)));
        }
        Ok(None)
    }

    /// If `result` is a recoverable error, adds the backup that a recovery would use.
    async fn describe_failure<T>(
        &self,
        slot: &SlotName,
        history: &[RetainedFile],
        result: Result<T>,
    ) -> Result<T> {
        match result {
            Err(error) if is_recoverable(&error) => {
                let good_backup = self.find_good_backup(slot, history).await?;
                Err(add_backup_hint(error, slot, good_backup.map(|(info, _)| info)))
            }
            result => result,
        }
    }

    /// Loads the current file of `slot`, and never an earlier one.
    pub async fn load<T>(&self, slot: &SlotName, reader: &Reader<'_, T>) -> Result<T> {
        let history = self.list_retained_files(slot).await?;
        let result = self.decode_current_file(slot, self.read_current_file(slot).await, reader).await;
        let result = self.describe_failure(slot, &history, result).await;
        if let Err(Error::NotFound { good_backup: Some(_), .. }) = &result {
            self.session.record_failed_load(slot, None, reader.plain_type_name.as_deref());
        }
        result
    }

    /// Returns the verified bytes of the current file of `slot`.
    pub async fn export(&self, slot: &SlotName) -> Result<Bytes> {
        let history = self.list_retained_files(slot).await?;
        let result = match self.read_current_file(slot).await.bytes {
            Ok(Some(bytes)) => FileHeader::verify_file(&bytes).map(|_| bytes.clone()),
            Ok(None) => Err(slot.make_not_found_error()),
            Err(error) => Err(error),
        };
        self.describe_failure(slot, &history, result).await
    }

    /// If `bytes` are the autosave of another slot, returns a copy that is an autosave of `slot`, so that
    /// `slot` stays in its rotation. Otherwise returns `bytes`.
    fn assign_autosave_to_slot(&self, slot: &SlotName, backup: &BackupInfo, bytes: Bytes) -> Result<Bytes> {
        let Some(source_slot_name) = backup.file_name.strip_suffix(".save") else { return Ok(bytes) };
        let mut file = SaveFile::open_slot_file(bytes, &self.settings)?;
        if let Some((_, slot_name)) = &mut file.metadata.autosave {
            slot.as_str().clone_into(slot_name);
        }
        if let Some(lineage) = &mut file.metadata.lineage {
            add_ancestor(lineage, (hash_slot_name(source_slot_name), file.id));
        }
        reassemble_file(file, &self.settings)
    }

    /// Loads `slot`. If it is damaged or missing, loads its newest good backup and writes that to the slot.
    pub async fn recover<T>(&self, slot: &SlotName, reader: &Reader<'_, T>) -> Result<Recovered<T>> {
        for _ in 0..MAX_RECOVERY_ATTEMPTS {
            let history = self.list_retained_files(slot).await?;
            let current = self.read_current_file(slot).await;
            let current_id = current.get_id();
            let error = match self.decode_current_file(slot, current, reader).await {
                Err(error) if is_recoverable(&error) => error,
                result => return result.map(|value| Recovered { value, backup: None, write_error: None }),
            };
            let Some((backup, bytes)) = self.find_good_backup(slot, &history).await? else {
                return Err(add_backup_hint(error, slot, None));
            };
            let bytes = self.assign_autosave_to_slot(slot, &backup, bytes)?;
            let value = self.decode_and_record(slot, &bytes, reader).await?;
            let (save, precondition) = (NewSave::Copy(bytes), Precondition::Exactly(current_id));
            let write_error = match self.write_slot(slot, &save, precondition, usize::MAX).await {
                Ok(_) => None,
                Err(Error::Conflict { .. }) => continue,
                Err(error) => Some(Arc::new(error)),
            };
            return Ok(Recovered { value, backup: Some(backup), write_error });
        }
        Err(Error::Conflict { slot: slot.as_str().to_owned() })
    }

    /// Returns the slot of `entry`, after checking that `entry` names a retained file of that slot.
    pub(super) async fn resolve_entry(&self, entry: &HistoryEntry) -> Result<SlotName> {
        let slot = self.resolve_name(&entry.slot).await?;
        let history = self.list_retained_files(&slot).await?;
        if history.iter().all(|file| file.file_name != entry.file_name) {
            return Err(Error::NotInHistory { slot: entry.slot.clone(), file_name: entry.file_name.clone() });
        }
        Ok(slot)
    }

    async fn read_entry(&self, entry: &HistoryEntry) -> Result<(SlotName, Bytes)> {
        let slot = self.resolve_entry(entry).await?;
        match self.read_file(&entry.file_name).await? {
            Some(file) => Ok((slot, file.bytes)),
            None => Err(Error::NotInHistory { slot: entry.slot.clone(), file_name: entry.file_name.clone() }),
        }
    }

    /// Loads the retained file `entry`, and changes no file.
    pub async fn load_from_history<T>(&self, entry: &HistoryEntry, reader: &Reader<'_, T>) -> Result<T> {
        let (slot, bytes) = self.read_entry(entry).await?;
        let (value, branch) = self.decode_file(&slot, &bytes, reader).await?;
        if let Some(type_name) = reader.plain_type_name.as_ref().filter(|_| self.has_playthroughs) {
            self.session.record_history_load(type_name, &branch);
        }
        Ok(value)
    }

    /// Returns a copy of the file `bytes` that counts as the latest save when it is written to `slot`. A file
    /// that cannot be decrypted or understood is returned unchanged.
    async fn mark_as_restored(&self, slot: &SlotName, bytes: Bytes) -> Result<Bytes> {
        let Ok(mut file) = SaveFile::open_slot_file(bytes.clone(), &self.settings) else { return Ok(bytes) };
        file.metadata.restored_at = Metadata::with_current_time().saved_at;
        if let Some((number, slot_name)) = &mut file.metadata.autosave
            && slot_name == slot.as_str()
        {
            let (autosaves, _) = self.list_autosaves().await?;
            *number =
                autosaves.iter().filter_map(|other| other.number).fold(*number, u64::max).saturating_add(1);
        }
        if FileHeader::parse(&bytes).is_ok_and(|header| header.is_encrypted()) {
            return reassemble_file(file, &self.settings);
        }
        // A tool that has a key must not encrypt the file of a game that has none.
        reassemble_file(file, &self.settings.without_key())
    }

    /// Makes a copy of the retained file `entry` the current file of its slot, and archives the file it
    /// replaces.
    pub async fn restore(&self, entry: &HistoryEntry) -> Result<()> {
        let (slot, bytes) = self.read_entry(entry).await?;
        FileHeader::verify_file(&bytes)?;
        let bytes = self.mark_as_restored(&slot, bytes).await?;
        let precondition = match self.session.get_known_version(slot.as_str()) {
            Some(_) => self.get_save_precondition(&slot),
            None => Precondition::AnyFile,
        };
        self.write_slot(&slot, &NewSave::Copy(bytes), precondition, usize::MAX).await.map(drop)
    }
}
