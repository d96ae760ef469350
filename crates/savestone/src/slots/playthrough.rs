//! Groups slots by playthrough, and deletes playthroughs, for the menu methods of `Saves`.
//!
//! A *slot* is a named save, and a *playthrough* is all saves that descend from one new game. A file's
//! *lineage* records its playthrough and its ancestors: for each slot, a hash of the slot's name and the id
//! of the last file there that it descends from. A slot's *history* is the earlier files that it has
//! *retained*, each with its id as `fingerprint`. They show the playthrough of a slot whose current file is
//! damaged.

use std::collections::{BTreeMap, HashSet};
use std::time::SystemTime;

use super::access::Slots;
use super::autosave::is_autosave_name;
use super::branch::hash_slot_name;
use super::history::{RetainedFile, RetentionReason};
use super::listing::SlotInfo;
use super::name::SlotName;
use super::write::NewSave;
use crate::error::{Error, Result};
use crate::file::{FileHeader, FileId, Lineage, PlaythroughId};

/// The slots whose saves descend from one new game, from
/// [`Saves::list_playthroughs`](crate::Saves::list_playthroughs).
#[derive(Debug)]
#[non_exhaustive]
pub struct Playthrough {
    /// The id to pass to [`Saves::delete_playthrough`](crate::Saves::delete_playthrough).
    pub id: PlaythroughId,
    /// Its autosaves and other slots, latest first. There is at least one.
    pub slots: Vec<SlotInfo>,
}

impl Playthrough {
    /// Returns the slot to continue from. A damaged slot is returned if it may be the latest, so that the
    /// failed load informs the player.
    pub fn get_latest_slot(&self) -> &SlotInfo {
        &self.slots[0]
    }
}

fn get_lineage(slot: &SlotInfo) -> Option<&Lineage> {
    slot.metadata.as_ref().ok()?.lineage.as_ref()
}

fn get_save_time(slot: &SlotInfo) -> Option<SystemTime> {
    let metadata = slot.metadata.as_ref().ok()?;
    metadata.restored_at.or(metadata.saved_at)
}

/// Sorts the `slots` of one playthrough, latest first. The clock may have been changed, so it decides only
/// between saves of which neither descends from the other.
fn sort_latest_first(slots: &mut [SlotInfo]) {
    let ancestors = slots.iter().filter_map(get_lineage).flat_map(|lineage| &lineage.ancestors);
    let ancestor_ids: HashSet<FileId> = ancestors.map(|&(_, id)| id).collect();
    slots.sort_by_cached_key(|slot| {
        let has_no_descendant = slot.file_id.is_some_and(|id| !ancestor_ids.contains(&id));
        // Savestone 0.1.0 recorded no lineage, and its autosaves are ordered by number alone.
        let unrecorded_number = slot.autosave_number().filter(|_| get_lineage(slot).is_none());
        std::cmp::Reverse((slot.metadata.is_ok(), has_no_descendant, get_save_time(slot), unrecorded_number))
    });
    // The latest intact save records the file that it knew in each slot. If that file has become a backup
    // since, or if it knew none, then the damaged file may have been written later.
    let latest_ancestors = slots.first().and_then(get_lineage).map_or(&[][..], |lineage| &lineage.ancestors);
    let may_be_latest = |slot: &SlotInfo| {
        let ancestor =
            latest_ancestors.iter().find(|(slot_hash, _)| *slot_hash == hash_slot_name(&slot.name));
        ancestor.is_none_or(|&(_, id)| slot.retained_files.iter().any(|file| file.fingerprint == Some(id)))
    };
    if let Some(index) = slots.iter().position(|slot| slot.metadata.is_err() && may_be_latest(slot)) {
        slots[..=index].rotate_right(1);
    }
}

impl Slots {
    /// Lists the playthroughs, the most recently saved first.
    pub async fn list_playthroughs(&self) -> Result<Vec<Playthrough>> {
        let mut slots_by_playthrough = BTreeMap::<PlaythroughId, Vec<SlotInfo>>::new();
        let mut save_times = BTreeMap::<PlaythroughId, Option<SystemTime>>::new();
        let mut unattributed_slots = Vec::new();
        for slot in self.list_slots(|_| true).await? {
            if slot.is_deleted_by_sync() {
                continue;
            }
            let previous = match &slot.metadata {
                Ok(_) => None,
                Err(_) => self.read_newest_retained_metadata(&slot).await?,
            };
            match self.find_playthrough(&slot).await? {
                Some(id) => {
                    let previous_time = previous.and_then(|metadata| metadata.saved_at);
                    let save_time = save_times.entry(id).or_default();
                    *save_time = (*save_time).max(get_save_time(&slot).or(previous_time));
                    slots_by_playthrough.entry(id).or_default().push(slot);
                }
                None if slot.metadata.is_err() && previous.is_none() => unattributed_slots.push(slot),
                None => {}
            }
        }
        // A damaged slot without history belongs to a playthrough that records an ancestor in it, if any.
        for slot in unattributed_slots {
            let slot_hash = hash_slot_name(&slot.name);
            let owner = slots_by_playthrough.iter().find(|(_, slots)| {
                let mut ancestors =
                    slots.iter().filter_map(get_lineage).flat_map(|lineage| &lineage.ancestors);
                ancestors.any(|&(ancestor_slot_hash, _)| ancestor_slot_hash == slot_hash)
            });
            // Any other slot may hold settings, and has nothing to recover.
            let fallback_id = is_autosave_name(&slot.name).then_some(PlaythroughId::UNRECORDED);
            if let Some(id) = owner.map(|(&id, _)| id).or(fallback_id) {
                slots_by_playthrough.entry(id).or_default().push(slot);
            }
        }
        let mut playthroughs = Vec::new();
        for (id, mut slots) in slots_by_playthrough {
            sort_latest_first(&mut slots);
            playthroughs.push(Playthrough { id, slots });
        }
        playthroughs.sort_by_key(|playthrough| std::cmp::Reverse(save_times.get(&playthrough.id).copied()));
        Ok(playthroughs)
    }

    /// Returns the files among `history` that belong to the playthrough `id`, and the others. A damaged file
    /// belongs to it if `owns_slot`.
    async fn partition_history(
        &self,
        history: Vec<RetainedFile>,
        id: PlaythroughId,
        owns_slot: bool,
    ) -> Result<(Vec<RetainedFile>, Vec<RetainedFile>)> {
        let (mut own_files, mut other_files) = (Vec::new(), Vec::new());
        for file in history {
            let is_own = match self.read_summary(&file.file_name).await {
                Ok(summary) => summary.is_some_and(|summary| summary.metadata.get_playthrough() == Some(id)),
                Err(Error::Damaged { .. }) => owns_slot,
                Err(error @ Error::Store { .. }) => return Err(error),
                Err(_) => false,
            };
            if is_own { own_files.push(file) } else { other_files.push(file) }
        }
        Ok((own_files, other_files))
    }

    /// Makes the newest intact file in `history` the current file of `slot`, which has none.
    async fn reinstate_newest_file(&self, slot: &SlotName, history: &[RetainedFile]) -> Result<()> {
        for file in history.iter().filter(|file| file.reason != RetentionReason::Damaged) {
            if let Ok(Some(stored)) = self.read_file(&file.file_name).await
                && FileHeader::verify_file(&stored.bytes).is_ok()
            {
                return self.save(slot, NewSave::Copy(stored.bytes)).await.map(drop);
            }
        }
        Ok(())
    }

    /// Deletes every file of the playthrough `id`. If it overwrote a slot of another playthrough, the
    /// overwritten file becomes that slot's current file again.
    pub async fn delete_playthrough(&self, id: PlaythroughId) -> Result<()> {
        let playthroughs = self.list_playthroughs().await?.into_iter();
        let own_slots: Vec<SlotInfo> =
            playthroughs.filter(|found| found.id == id).flat_map(|found| found.slots).collect();
        for info in self.list_slots(|name| own_slots.iter().all(|own| own.name != name)).await? {
            // The saves of Savestone 0.1.0 record no playthrough, also in slots of settings.
            if info.metadata.as_ref().is_ok_and(|metadata| metadata.get_playthrough().is_none()) {
                continue;
            }
            for file in self.partition_history(info.retained_files, id, false).await?.0 {
                self.delete_file(&file.file_name).await?;
            }
        }
        // The latest slot goes last, so that a failure leaves it to continue from.
        for info in own_slots.into_iter().rev() {
            let slot = self.resolve_name(&info.name).await?;
            let (own_files, other_files) = self.partition_history(info.retained_files, id, true).await?;
            let expected_id = match info.file_id {
                None if self.store.is_shared() => self.read_file_id(&slot.get_file_name()).await?,
                file_id => file_id,
            };
            self.delete_files(&slot, expected_id, &own_files).await?;
            self.reinstate_newest_file(&slot, &other_files).await?;
        }
        Ok(())
    }
}
