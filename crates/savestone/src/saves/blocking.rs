//! The blocking methods of `Saves`. Each waits for the method of the same name in `asynchronous`.
//!
//! - A *slot* is a named save in a *store*, such as a directory. A store is *shared* if other machines write
//!   to it.
//! - A slot's *history* is its replaced files: *backups*, of which only the last few are kept, and *archived*
//!   files, which may contain data that the newer save lacks and so are kept under a separate limit.
//! - A *playthrough* is all saves that descend from one new game, and a *build* is one version of the
//!   executable.
//! - A `World` is a game state of levels and their objects, whose types a `Registry` lists.

use savestone_format::Leftovers;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::setup::Saves;
#[cfg(doc)]
use crate::error::Error;
use crate::error::Result;
use crate::platform::block_on;
use crate::slots::{Recovered, SaveReport, SlotInfo};
use crate::store::Bytes;
use crate::world::{Registry, World};

/// Blocking operations on slots.
impl Saves {
    /// Saves `value` in `slot`, and returns once it would survive a power cut.
    ///
    /// The replaced file becomes a backup if `value` descends from that file and the same build wrote both.
    /// Otherwise it is archived. `value` descends from the last value of its type that this `Saves` loaded or
    /// saved, unless [`Self::start_playthrough`] was called since.
    ///
    /// # Errors
    /// [`Error::BadName`], [`Error::Value`] if the value's `Serialize` fails, [`Error::Store`], or in a
    /// shared store [`Error::Conflict`]. The slot then holds either the complete old save or the complete new
    /// one.
    pub fn save<T: Serialize + ?Sized>(&self, slot: &str, value: &T) -> Result<()> {
        block_on(self.save_async(slot, value))
    }

    /// Like [`Self::save`], and reports whether the slot held progress that the game had not seen.
    ///
    /// # Errors
    /// As for [`Self::save`].
    pub fn save_with_report<T: Serialize + ?Sized>(&self, slot: &str, value: &T) -> Result<SaveReport> {
        block_on(self.save_with_report_async(slot, value))
    }

    /// Returns the slot of the latest autosave, or of a damaged autosave that may be the latest. Loading a
    /// damaged one gives [`Error::Damaged`], and [`Self::recover`] then returns the newest intact autosave.
    ///
    /// # Errors
    /// If the store cannot be listed.
    pub fn latest_autosave(&self) -> Result<Option<String>> {
        block_on(self.latest_autosave_async())
    }

    /// Waits for all background work. Call it when a phone suspends the app, which may then be killed without
    /// notice.
    ///
    /// # Errors
    /// The first of [`Self::failures`]; the others remain for later calls.
    pub fn finish(&self) -> Result<()> {
        block_on(self.finish_async())
    }

    /// Loads the latest save in `slot`, never an earlier one.
    ///
    /// # Errors
    /// [`Error::NotFound`] and [`Error::Damaged`] have a `good_backup` if [`Self::recover`] would succeed.
    /// [`Error::Value`] names a value that does not fit `T`.
    pub fn load<T: DeserializeOwned>(&self, slot: &str) -> Result<T> {
        block_on(self.load_async(slot))
    }

    /// Loads `slot`, or returns `new_game()` and starts a playthrough if the slot has never been saved.
    ///
    /// ```
    /// # let saves = savestone::Saves::in_store(savestone::store::MemoryStore::default());
    /// let gold: u32 = saves.load_or_else("quick", || 100)?;
    /// saves.save("quick", &(gold + 20))?;
    /// assert_eq!(saves.load_or_else("quick", || 100u32)?, 120);
    /// # Ok::<(), savestone::Error>(())
    /// ```
    ///
    /// # Errors
    /// Every other error of [`Self::load`], including a missing file that has a good backup.
    pub fn load_or_else<T: DeserializeOwned>(&self, slot: &str, new_game: impl FnOnce() -> T) -> Result<T> {
        block_on(self.load_or_else_async(slot, new_game))
    }

    /// Like [`Self::load`], and also returns the stored fields that `T` did not use.
    ///
    /// # Errors
    /// As for [`Self::load`].
    pub fn load_with_leftovers<T: DeserializeOwned>(&self, slot: &str) -> Result<(T, Leftovers)> {
        block_on(self.load_with_leftovers_async(slot))
    }

    /// Loads a world as a new value, so a failure does not affect the running one. Only the levels that were
    /// open (in use) at the save are decoded. [`World::leftovers`] returns the stored fields that were not
    /// used.
    ///
    /// # Errors
    /// As for [`Self::load`].
    pub fn load_world(&self, slot: &str, registry: &Registry) -> Result<World> {
        block_on(self.load_world_async(slot, registry))
    }

    /// [`Self::load_or_else`] for a world: `saves.load_world_or_else("quick", &registry, World::new)`.
    ///
    /// # Errors
    /// As for [`Self::load_or_else`].
    pub fn load_world_or_else(
        &self,
        slot: &str,
        registry: &Registry,
        new_game: impl FnOnce(&Registry) -> World,
    ) -> Result<World> {
        block_on(self.load_world_or_else_async(slot, registry, new_game))
    }

    /// Loads `slot`, after restoring its newest good backup if it is damaged or missing.
    ///
    /// The damaged file is archived. If the slot cannot be written, the value is still returned, with
    /// [`Recovered::write_error`].
    ///
    /// ```
    /// # let directory = tempfile::tempdir()?;
    /// # let saves = savestone::Saves::open(&directory)?;
    /// saves.save("quick", &1)?;
    /// saves.save("quick", &2)?;
    /// std::fs::write(directory.path().join("quick.save"), "junk")?;
    /// assert!(matches!(saves.load::<u32>("quick"), Err(savestone::Error::Damaged { .. })));
    /// assert_eq!(saves.recover::<u32>("quick")?.value, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::load`], if no backup is good.
    pub fn recover<T: DeserializeOwned>(&self, slot: &str) -> Result<Recovered<T>> {
        block_on(self.recover_async(slot))
    }

    /// [`Self::recover`] for a world.
    ///
    /// # Errors
    /// As for [`Self::load`], if no backup is good.
    pub fn recover_world(&self, slot: &str, registry: &Registry) -> Result<Recovered<World>> {
        block_on(self.recover_world_async(slot, registry))
    }

    /// Checks every byte of a slot, without the game's types.
    ///
    /// # Errors
    /// As for [`Self::load`].
    pub fn verify(&self, slot: &str) -> Result<()> {
        block_on(self.verify_async(slot))
    }

    /// [`Self::recover`] without the game's types.
    ///
    /// # Errors
    /// As for [`Self::load`], if no backup is good.
    pub fn repair(&self, slot: &str) -> Result<Recovered<()>> {
        block_on(self.repair_async(slot))
    }

    /// Lists every slot with its metadata, in order of name. Only the header and metadata of each file are
    /// read.
    ///
    /// # Errors
    /// If the store cannot be listed. A damaged slot has its own error.
    pub fn list(&self) -> Result<Vec<SlotInfo>> {
        block_on(self.list_async())
    }

    /// Copies the save in the slot `from` to the new slot `to`.
    ///
    /// # Errors
    /// [`Error::Exists`], [`Error::NotFound`], or if the store fails.
    pub fn copy(&self, from: &str, to: &str) -> Result<()> {
        block_on(self.copy_async(from, to))
    }

    /// Moves the slot `from`, with its history, to the new name `to`, which may differ only in case.
    ///
    /// # Errors
    /// As for [`Self::copy`].
    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        block_on(self.rename_async(from, to))
    }

    /// Deletes a slot permanently, with its backups and archived files.
    ///
    /// # Errors
    /// If the store fails. In a shared store, [`Error::Conflict`] if the slot has changed since this `Saves`
    /// last loaded or saved it, or changes during the call.
    pub fn delete(&self, slot: &str) -> Result<()> {
        block_on(self.delete_async(slot))
    }

    /// Returns the verified bytes of the file of `slot`, for a player to keep or to move to another machine.
    ///
    /// # Errors
    /// [`Error::NotFound`], [`Error::Damaged`], or if the store fails.
    pub fn export(&self, slot: &str) -> Result<Bytes> {
        block_on(self.export_async(slot))
    }

    /// Verifies the save file `bytes` and writes it to `slot`. The file that was there is archived.
    ///
    /// # Errors
    /// [`Error::NotASave`], or as for [`Self::verify`] and [`Self::save`]. The slot is then unchanged.
    pub fn import(&self, slot: &str, bytes: impl Into<Bytes>) -> Result<()> {
        block_on(self.import_async(slot, bytes))
    }
}
