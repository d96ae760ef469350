//! The methods of `Saves` for playthroughs.
//!
//! A *playthrough* is all saves that descend from one new game. Each file records a random playthrough id, so
//! a menu can group the *slots* (named saves) by it. A `World` carries its own id. For a *plain value*, which
//! is any other serde value, `self.slots.session` remembers the id of the last value of that type.

use super::setup::Saves;
use crate::error::Result;
use crate::file::PlaythroughId;
use crate::platform::block_on;
use crate::slots::Playthrough;

/// Playthroughs: the saves that descend from one new game.
impl Saves {
    /// Makes the next plain value start a new playthrough. Call it when the player chooses New Game.
    /// A [`World`](crate::World) needs no such call, because [`World::new`](crate::World::new) starts one.
    pub fn start_playthrough(&self) {
        self.slots.session.start_playthrough(None);
    }

    /// Lists the playthroughs with their slots, the most recently saved first. Only metadata is read.
    ///
    /// ```
    /// # use savestone::{Saves, Snapshot, store::MemoryStore};
    /// # let saves = Saves::in_store(MemoryStore::default());
    /// for hero in ["mage", "rogue"] {
    ///     saves.start_playthrough();
    ///     saves.start_autosave(Snapshot::of(hero)).wait()?;
    /// }
    /// let playthroughs = saves.list_playthroughs()?;
    /// let hero: String = saves.load(&playthroughs[1].get_latest_slot().name)?;
    /// assert_eq!(hero, "mage");
    /// # Ok::<(), savestone::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the store cannot be listed. A damaged slot has its own error.
    pub fn list_playthroughs(&self) -> Result<Vec<Playthrough>> {
        block_on(self.list_playthroughs_async())
    }

    /// Returns the slot for a Continue button: the latest slot of the most recently saved playthrough,
    /// whether it is an autosave or not. `None` if there is no playthrough.
    ///
    /// # Errors
    /// If the store cannot be listed.
    pub fn find_latest_slot(&self) -> Result<Option<String>> {
        block_on(self.find_latest_slot_async())
    }

    /// Deletes every file of the playthrough `id` permanently. If it overwrote a slot of another playthrough,
    /// the overwritten file, which was retained, becomes that slot's file again.
    ///
    /// # Errors
    /// If the store fails. In a store that other machines share, [`Error::Conflict`](crate::Error::Conflict)
    /// if a slot is saved meanwhile.
    pub fn delete_playthrough(&self, id: PlaythroughId) -> Result<()> {
        block_on(self.delete_playthrough_async(id))
    }

    /// [`Self::list_playthroughs`] as a future.
    pub async fn list_playthroughs_async(&self) -> Result<Vec<Playthrough>> {
        self.queue.wait_until_idle().await;
        self.slots.list_playthroughs().await
    }

    /// [`Self::find_latest_slot`] as a future.
    pub async fn find_latest_slot_async(&self) -> Result<Option<String>> {
        let playthroughs = self.list_playthroughs_async().await?;
        Ok(playthroughs.first().map(|latest| latest.get_latest_slot().name.clone()))
    }

    /// [`Self::delete_playthrough`] as a future.
    pub async fn delete_playthrough_async(&self, id: PlaythroughId) -> Result<()> {
        self.queue.wait_until_idle().await;
        self.slots.delete_playthrough(id).await
    }
}
