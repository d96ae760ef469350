//! The operations of `Saves` as futures, which servers and browsers await and the blocking methods wait for.
//!
//! Each operation first waits until the job queue is idle, so it takes effect after all earlier background
//! jobs.
//!
//! `slot` is the name of a save. The work is done by `self.slots`, and a *reader* tells it how to decode a
//! file: as a `World`, as a *plain value* (any other serde value), or not at all, to only verify the file.
//! `self.slots.session` records what the game has loaded and saved, and `without_load_tracking` leaves that
//! record unchanged. *Leftovers* are the stored fields that the loaded type did not use. `blocking.rs`
//! documents each operation.

use std::any::type_name;

use savestone_format::Leftovers;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::readers::{make_plain_reader, make_verifying_reader, make_world_reader};
use super::setup::Saves;
use crate::error::{Error, Result};
use crate::file::{Metadata, SaveFile};
use crate::slots::{NewSave, Recovered, SaveReport, SlotInfo, SlotName, normalize_type_name};
use crate::store::Bytes;
use crate::sync::Progress;
use crate::task::{SaveTarget, plan_save};
use crate::world::{Registry, SnapshotOrigin, World};

/// Each method is the method of the same name without `_async`, and has its errors. Any executor can run
/// them. They encode and decode on the task that awaits them, so await [`Self::start_save`] for a large save.
/// Unlike a [`Task`](crate::Task), such a future is not queued: await it before you make the next call.
impl Saves {
    /// Waits for the queued jobs, and then validates `name`.
    pub(super) async fn resolve_slot(&self, name: &str) -> Result<SlotName> {
        self.queue.wait_until_idle().await;
        self.slots.resolve_name(name).await
    }

    /// [`Self::save`] as a future.
    pub async fn save_async<T: Serialize + ?Sized>(&self, slot: &str, value: &T) -> Result<()> {
        self.save_with_report_async(slot, value).await?;
        Ok(())
    }

    /// [`Self::save_with_report`] as a future.
    pub async fn save_with_report_async<T: Serialize + ?Sized>(
        &self,
        slot: &str,
        value: &T,
    ) -> Result<SaveReport> {
        let origin = SnapshotOrigin::PlainValue { type_name: type_name::<T>() };
        let plan = plan_save(&self.slots, SaveTarget::Slot(slot.to_owned()), &origin);
        self.queue.wait_until_idle().await;
        let body = savestone_format::encode(value, &self.slots.settings.limits)?.into();
        plan.write(body, Metadata::with_current_time()).await
    }

    /// [`Self::load`] as a future.
    pub async fn load_async<T: DeserializeOwned>(&self, slot: &str) -> Result<T> {
        Ok(self.load_with_leftovers_async(slot).await?.0)
    }

    /// [`Self::load_or_else`] as a future.
    pub async fn load_or_else_async<T: DeserializeOwned>(
        &self,
        slot: &str,
        new_game: impl FnOnce() -> T,
    ) -> Result<T> {
        match self.load_async(slot).await {
            Err(Error::NotFound { good_backup: None, .. }) => {
                self.slots.session.start_playthrough(Some(&normalize_type_name(type_name::<T>())));
                Ok(new_game())
            }
            result => result,
        }
    }

    /// [`Self::load_with_leftovers`] as a future.
    pub async fn load_with_leftovers_async<T: DeserializeOwned>(&self, slot: &str) -> Result<(T, Leftovers)> {
        self.slots.load(&self.resolve_slot(slot).await?, &make_plain_reader(&self.slots)).await
    }

    /// [`Self::load_world`] as a future.
    pub async fn load_world_async(&self, slot: &str, registry: &Registry) -> Result<World> {
        self.load_world_with_progress(slot, registry, &Progress::default()).await
    }

    /// [`Self::load_world_or_else`] as a future.
    pub async fn load_world_or_else_async(
        &self,
        slot: &str,
        registry: &Registry,
        new_game: impl FnOnce(&Registry) -> World,
    ) -> Result<World> {
        match self.load_world_async(slot, registry).await {
            Err(Error::NotFound { good_backup: None, .. }) => Ok(new_game(registry)),
            result => result,
        }
    }

    pub(super) async fn load_world_with_progress(
        &self,
        slot: &str,
        registry: &Registry,
        progress: &Progress,
    ) -> Result<World> {
        self.slots.load(&self.resolve_slot(slot).await?, &make_world_reader(registry, progress)).await
    }

    /// [`Self::recover`] as a future.
    pub async fn recover_async<T: DeserializeOwned>(&self, slot: &str) -> Result<Recovered<T>> {
        let Recovered { value: (value, _), backup, write_error } =
            self.slots.recover(&self.resolve_slot(slot).await?, &make_plain_reader(&self.slots)).await?;
        Ok(Recovered { value, backup, write_error })
    }

    /// [`Self::recover_world`] as a future.
    pub async fn recover_world_async(&self, slot: &str, registry: &Registry) -> Result<Recovered<World>> {
        let slot = self.resolve_slot(slot).await?;
        let progress = Progress::default();
        self.slots.recover(&slot, &make_world_reader(registry, &progress)).await
    }

    /// [`Self::verify`] as a future.
    pub async fn verify_async(&self, slot: &str) -> Result<()> {
        let slot = self.resolve_slot(slot).await?;
        self.slots.without_load_tracking().load(&slot, &make_verifying_reader()).await
    }

    /// [`Self::repair`] as a future.
    pub async fn repair_async(&self, slot: &str) -> Result<Recovered<()>> {
        let slot = self.resolve_slot(slot).await?;
        let mut recovered =
            self.slots.without_load_tracking().recover(&slot, &make_verifying_reader()).await?;
        // A repair has no value to return, so it fails if it cannot write.
        match recovered.write_error.take().and_then(std::sync::Arc::into_inner) {
            Some(error) => Err(error),
            None => Ok(recovered),
        }
    }

    /// [`Self::list`] as a future.
    pub async fn list_async(&self) -> Result<Vec<SlotInfo>> {
        self.queue.wait_until_idle().await;
        self.slots.list_slots(|_| true).await
    }

    /// [`Self::latest_autosave`] as a future.
    pub async fn latest_autosave_async(&self) -> Result<Option<String>> {
        self.queue.wait_until_idle().await;
        self.slots.find_latest_autosave().await
    }

    /// [`Self::copy`] as a future.
    pub async fn copy_async(&self, from: &str, to: &str) -> Result<()> {
        self.slots.copy_slot(&self.resolve_slot(from).await?, &self.resolve_slot(to).await?).await
    }

    /// [`Self::rename`] as a future.
    pub async fn rename_async(&self, from: &str, to: &str) -> Result<()> {
        self.slots.rename_slot(&self.resolve_slot(from).await?, &self.resolve_slot(to).await?).await
    }

    /// [`Self::delete`] as a future.
    pub async fn delete_async(&self, slot: &str) -> Result<()> {
        self.slots.delete_slot(&self.resolve_slot(slot).await?).await
    }

    /// [`Self::export`] as a future.
    pub async fn export_async(&self, slot: &str) -> Result<Bytes> {
        self.slots.export(&self.resolve_slot(slot).await?).await
    }

    /// [`Self::import`] as a future.
    pub async fn import_async(&self, slot: &str, bytes: impl Into<Bytes>) -> Result<()> {
        let slot = self.resolve_slot(slot).await?;
        let bytes = bytes.into();
        let file = SaveFile::open(bytes.clone(), &self.slots.settings)?;
        self.slots.game.check_version(&file.metadata)?;
        file.verify()?;
        self.slots.save(&slot, NewSave::Copy(bytes)).await?;
        Ok(())
    }

    /// [`Self::finish`] as a future.
    pub async fn finish_async(&self) -> Result<()> {
        self.queue.wait_until_idle().await;
        self.slots.unhandled_errors.take_oldest().map_or(Ok(()), Err)
    }
}
