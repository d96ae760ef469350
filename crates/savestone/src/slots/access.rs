//! The settings of a set of slots, and the store calls that all operations on them share.
//!
//! A *slot* is a named save, and a *store* is a flat set of files, which is *shared* if other machines may
//! write to it. The slot `quick` has the *current file* `quick.save`, and *retained files*: earlier ones that
//! a save replaced. `Saves` calls `Slots`, to which the sibling modules add saving, loading and listing.

use std::io;
use std::sync::Arc;

use super::game::Game;
use super::history::{RetainedFile, select_history};
use super::name::{SlotName, to_nfc};
use super::session::{IntactFiles, Session};
use crate::error::{Damage, Error, Result, SlotNameError};
use crate::file::{FileHeader, FileId, FileSettings, Metadata};
use crate::store::{Bytes, Expected, Store, StoredFile};
use crate::unhandled::UnhandledErrors;

/// Enough for any metadata without a thumbnail.
const FIRST_READ_BYTES: usize = 4096;

/// The start of a *tombstone*, the file that marks a deleted slot in a shared store. A store cannot delete on
/// a condition, so a deletion is a conditional write of this marker and 8 random bytes.
pub(super) const TOMBSTONE_PREFIX: &[u8] = b"\x89SAVE deleted\r\n";

/// The slots of one store, with the settings of one `Saves`.
#[derive(Clone)]
pub(crate) struct Slots {
    pub store: Arc<dyn Store>,
    /// The number of ordinary earlier files that each slot keeps.
    pub backup_count: usize,
    /// The number of autosave slots of each playthrough (all saves that descend from one new game).
    pub autosave_count: usize,
    pub settings: FileSettings,
    /// The game's version and migrations.
    pub game: Game,
    /// What this `Saves` and its clones have loaded and saved.
    pub session: Session,
    pub(super) intact_files: IntactFiles,
    pub unhandled_errors: UnhandledErrors,
    /// If `false`, a save may replace only the file that `session` last saw in the slot. Any other is a
    /// conflict.
    pub overwrites: bool,
    /// If `false`, each slot is independent and belongs to no playthrough.
    pub has_playthroughs: bool,
    /// Whether each save is also written as the newest backup of its slot.
    pub keeps_local_copies: bool,
}

/// The result of reading the current file of a slot.
pub(super) struct CurrentFile {
    /// `Ok(None)` if the slot has no file or a tombstone. An error if the store failed to read the file.
    pub bytes: Result<Option<Bytes>>,
    /// The condition under which a write replaces exactly this file.
    pub expected: Expected,
}

impl CurrentFile {
    pub fn get_id(&self) -> Option<FileId> {
        Some(FileId::from_prefix(self.bytes.as_ref().ok()?.as_ref()?))
    }
}

/// The verified header of a file.
pub(super) struct FileSummary {
    pub id: FileId,
    pub size: u64,
    pub metadata: Metadata,
}

impl Slots {
    pub fn new(store: impl Store) -> Self {
        Self {
            overwrites: !store.is_shared(),
            store: Arc::new(store),
            backup_count: 3,
            autosave_count: 3,
            settings: FileSettings::default(),
            game: Game::default(),
            session: Session::default(),
            intact_files: IntactFiles::default(),
            unhandled_errors: UnhandledErrors::default(),
            has_playthroughs: true,
            keeps_local_copies: false,
        }
    }

    /// Returns a clone with its own session. Its loads affect neither the conflict check nor the recorded
    /// ancestors of a later save through `self`.
    pub fn without_load_tracking(&self) -> Self {
        Self { session: Session::default(), ..self.clone() }
    }

    pub(super) fn make_store_error(&self, action: &'static str, file_name: &str, error: io::Error) -> Error {
        Error::Store { action, location: format!("{}/{file_name}", self.store.location()), error }
    }

    /// Only `InvalidData` means damage. A network failure or a busy file says nothing about the content.
    fn make_read_error(&self, file_name: &str, error: io::Error) -> Error {
        match error.kind() {
            io::ErrorKind::InvalidData => Damage::Unreadable(error.to_string()).into(),
            _ => self.make_store_error("read", file_name, error),
        }
    }

    pub(super) async fn list_file_names(&self) -> Result<Vec<String>> {
        self.store.list().await.map_err(|error| self.make_store_error("list", "", error))
    }

    pub(super) async fn read_file(&self, file_name: &str) -> Result<Option<StoredFile>> {
        self.store.read(file_name).await.map_err(|error| self.make_read_error(file_name, error))
    }

    pub(super) async fn delete_file(&self, file_name: &str) -> Result<()> {
        self.store.delete(file_name).await.map_err(|error| self.make_store_error("delete", file_name, error))
    }

    pub(super) async fn read_current_file(&self, slot: &SlotName) -> CurrentFile {
        // The caller may find damage that has not changed the stamp.
        self.intact_files.remove_file(slot);
        match self.read_file(&slot.get_file_name()).await {
            Ok(Some(StoredFile { bytes, version })) => {
                let bytes = if bytes.starts_with(TOMBSTONE_PREFIX) { None } else { Some(bytes) };
                CurrentFile { bytes: Ok(bytes), expected: Expected::Version(version) }
            }
            Ok(None) => CurrentFile { bytes: Ok(None), expected: Expected::Nothing },
            Err(error) => CurrentFile { bytes: Err(error), expected: Expected::Anything },
        }
    }

    /// Reads at least `length` bytes of a file. Returns `None` if there is no file or a tombstone.
    pub(super) async fn read_prefix(&self, file_name: &str, length: usize) -> Result<Option<Bytes>> {
        let prefix = self.store.read_start(file_name, length).await;
        let prefix = prefix.map_err(|error| self.make_read_error(file_name, error))?;
        Ok(prefix.filter(|prefix| !prefix.starts_with(TOMBSTONE_PREFIX)))
    }

    /// Returns the id of a file, which may be damaged, or `None` if there is no file.
    pub(super) async fn read_file_id(&self, file_name: &str) -> Result<Option<FileId>> {
        Ok(self.read_prefix(file_name, FIRST_READ_BYTES).await?.map(|prefix| FileId::from_prefix(&prefix)))
    }

    /// Reads and verifies the header and the metadata of a file, but not its body.
    pub(super) async fn read_summary(&self, file_name: &str) -> Result<Option<FileSummary>> {
        let Some(mut prefix) = self.read_prefix(file_name, FIRST_READ_BYTES).await? else { return Ok(None) };
        let required_length = FileHeader::get_required_length(&prefix)?;
        if required_length > prefix.len() {
            let Some(longer) = self.read_prefix(file_name, required_length).await? else { return Ok(None) };
            prefix = longer;
        }
        let header = FileHeader::parse(&prefix)?;
        let metadata = header.decode_metadata(&self.settings)?;
        Ok(Some(FileSummary { id: FileId::from_prefix(&prefix), size: header.file_size, metadata }))
    }

    /// Returns the metadata of a retained file, or `None` if it is missing, damaged or cannot be decoded.
    /// A failure of a shared store is an error, because it says nothing about the file.
    pub(super) async fn read_retained_metadata(&self, file: &RetainedFile) -> Result<Option<Metadata>> {
        match self.read_summary(&file.file_name).await {
            Ok(summary) => Ok(summary.map(|summary| summary.metadata)),
            Err(error @ Error::Store { .. }) if self.store.is_shared() => Err(error),
            Err(_) => Ok(None),
        }
    }

    /// Validates `name`, and finds the spelling of its file. macOS may have decomposed the accents in it.
    pub async fn resolve_name(&self, name: &str) -> Result<SlotName> {
        let slot = SlotName::new(name)?;
        if name.is_ascii() {
            return Ok(slot);
        }
        let composed_file_name = slot.get_file_name();
        let file_names = self.list_file_names().await?;
        let spellings = file_names.into_iter().filter(|file_name| to_nfc(file_name) == composed_file_name);
        Ok(slot.with_stored_file_name(spellings.max_by_key(|file_name| *file_name == composed_file_name)))
    }

    /// Rejects `slot` if it does not exist and some file system would treat it as the same name as an
    /// existing slot other than `exempt_slot`. `file_names` is the listing of the store.
    pub(super) async fn check_name_collision(
        &self,
        slot: &SlotName,
        file_names: &[String],
        exempt_slot: Option<&SlotName>,
    ) -> Result<()> {
        let slot_names = file_names.iter().filter_map(|file_name| file_name.strip_suffix(".save"));
        let similar_names: Vec<&str> = slot_names.filter(|name| slot.collides_with(name)).collect();
        if similar_names.iter().all(|name| to_nfc(name) == slot.as_str()) {
            return Ok(());
        }
        let mut colliding_name = None;
        for name in similar_names {
            let is_tombstone = matches!(self.read_file_id(&format!("{name}.save")).await, Ok(None));
            let name = to_nfc(name);
            if is_tombstone || exempt_slot.is_some_and(|exempt_slot| exempt_slot.as_str() == name) {
                continue;
            }
            if name == slot.as_str() {
                return Ok(());
            }
            colliding_name = Some(name);
        }
        match colliding_name {
            Some(name) => Err(Error::BadName {
                name: slot.as_str().to_owned(),
                reason: SlotNameError::CaseCollision(name),
            }),
            None => Ok(()),
        }
    }

    /// Lists the retained files of `slot`, newest first, after [`Self::check_name_collision`].
    pub(super) async fn list_retained_files(&self, slot: &SlotName) -> Result<Vec<RetainedFile>> {
        let file_names = self.list_file_names().await?;
        self.check_name_collision(slot, &file_names, None).await?;
        Ok(select_history(slot, &file_names))
    }
}
