//! The methods of `Saves` for a slot's backups and archived files.
//!
//! A *slot* is a named save. When a save replaces its file, the old file normally becomes a *backup*, which
//! later saves rotate out. A file that may contain data that the new save lacks is *archived* instead, under
//! a separate capacity. `RetentionReason` has the cases.

use serde::de::DeserializeOwned;

use super::readers::{make_plain_reader, make_world_reader};
use super::setup::Saves;
use crate::error::Result;
use crate::platform::block_on;
use crate::slots::HistoryEntry;
use crate::sync::Progress;
use crate::world::{Registry, World};

/// A slot's history: its backups and archived files.
impl Saves {
    /// Lists the backups and archived files of `slot`, newest first. Only their metadata is read.
    ///
    /// ```
    /// # let saves = savestone::Saves::in_store(savestone::store::MemoryStore::default());
    /// saves.save("quick", &120)?;
    /// saves.save("quick", &0)?;
    ///
    /// let history = saves.list_history("quick")?;
    /// assert_eq!(history[0].reason, savestone::RetentionReason::Backup);
    /// saves.restore(&history[0])?;
    /// assert_eq!(saves.load::<i32>("quick")?, 120);
    /// # Ok::<(), savestone::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::BadName`](crate::Error::BadName), or if the store cannot be listed.
    pub fn list_history(&self, slot: &str) -> Result<Vec<HistoryEntry>> {
        block_on(self.list_history_async(slot))
    }

    /// Loads the plain value (any value but a `World`) in `entry`, and changes no file. This is for previews:
    /// the later saves of a running game stay in its playthrough, the saves that descend from its new game.
    /// To continue from `entry`, [restore](Self::restore) it and load the slot instead.
    ///
    /// # Errors
    /// [`Error::NotInHistory`](crate::Error::NotInHistory) if the file is gone, or as for [`Self::load`].
    pub fn load_from_history<T: DeserializeOwned>(&self, entry: &HistoryEntry) -> Result<T> {
        block_on(self.load_from_history_async(entry))
    }

    /// Loads the world in `entry`, and changes no file.
    ///
    /// # Errors
    /// As for [`Self::load_from_history`].
    pub fn load_world_from_history(&self, entry: &HistoryEntry, registry: &Registry) -> Result<World> {
        block_on(self.load_world_from_history_async(entry, registry))
    }

    /// Makes a copy of `entry` the current file of its slot, and archives the file that was there. It then
    /// counts as the latest save. Load the slot next to continue from it.
    ///
    /// # Errors
    /// [`Error::NotInHistory`](crate::Error::NotInHistory) if the file is gone,
    /// [`Error::Damaged`](crate::Error::Damaged) if it is damaged, or as for [`Self::save`]. The slot is then
    /// unchanged.
    pub fn restore(&self, entry: &HistoryEntry) -> Result<()> {
        block_on(self.restore_async(entry))
    }

    /// Returns the progress of this device that cloud sync replaced or deleted, and that no synced file
    /// continues, oldest first. It is archived, and returned only once. Call this at launch, before any save.
    /// If the player wants to continue from it, [restore](Self::restore) each entry in order.
    ///
    /// Without [`Self::with_cloud_sync`], the entries are the saves before the lost ones.
    ///
    /// ```
    /// use savestone::Saves;
    ///
    /// let (laptop, desktop) = (tempfile::tempdir()?, tempfile::tempdir()?);
    /// let saves = Saves::open(&laptop)?.with_cloud_sync();
    /// saves.save("quick", &"mage")?;
    /// Saves::open(&desktop)?.save("quick", &"rogue")?;
    /// std::fs::copy(desktop.path().join("quick.save"), laptop.path().join("quick.save"))?;
    ///
    /// for entry in saves.take_sync_conflicts()? {
    ///     saves.restore(&entry)?;
    /// }
    /// assert_eq!(saves.load::<String>("quick")?, "mage");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the store cannot be listed, or a file cannot be archived.
    pub fn take_sync_conflicts(&self) -> Result<Vec<HistoryEntry>> {
        block_on(self.take_sync_conflicts_async())
    }

    /// Deletes the file of `entry` permanently.
    ///
    /// # Errors
    /// [`Error::NotInHistory`](crate::Error::NotInHistory) if the file is gone, or if the store fails.
    pub fn delete_from_history(&self, entry: &HistoryEntry) -> Result<()> {
        block_on(self.delete_from_history_async(entry))
    }

    /// [`Self::list_history`] as a future.
    pub async fn list_history_async(&self, slot: &str) -> Result<Vec<HistoryEntry>> {
        self.slots.list_history(&self.resolve_slot(slot).await?).await
    }

    /// [`Self::load_from_history`] as a future.
    pub async fn load_from_history_async<T: DeserializeOwned>(&self, entry: &HistoryEntry) -> Result<T> {
        self.queue.wait_until_idle().await;
        Ok(self.slots.load_from_history(entry, &make_plain_reader(&self.slots)).await?.0)
    }

    /// [`Self::load_world_from_history`] as a future.
    pub async fn load_world_from_history_async(
        &self,
        entry: &HistoryEntry,
        registry: &Registry,
    ) -> Result<World> {
        self.queue.wait_until_idle().await;
        let progress = Progress::default();
        self.slots.load_from_history(entry, &make_world_reader(registry, &progress)).await
    }

    /// [`Self::restore`] as a future.
    pub async fn restore_async(&self, entry: &HistoryEntry) -> Result<()> {
        self.queue.wait_until_idle().await;
        self.slots.restore(entry).await
    }

    /// [`Self::delete_from_history`] as a future.
    pub async fn delete_from_history_async(&self, entry: &HistoryEntry) -> Result<()> {
        self.queue.wait_until_idle().await;
        self.slots.delete_from_history(entry).await
    }

    /// [`Self::take_sync_conflicts`] as a future.
    pub async fn take_sync_conflicts_async(&self) -> Result<Vec<HistoryEntry>> {
        self.queue.wait_until_idle().await;
        self.slots.take_sync_conflicts().await
    }
}
