//! Chooses the slot of the next autosave, and finds the latest one.
//!
//! A *slot* is a named save, and a *playthrough* is all saves that descend from one new game. Each
//! playthrough has its own *rotation*: up to `autosave_count` slots, of which an autosave overwrites the
//! oldest. The first rotation has the *plain names* `autosave 1`, `autosave 2` and so on. Later ones append
//! the playthrough id, as in `autosave 1 0a1b2c3d`, so that two devices do not create the same name for
//! different playthroughs. One sequence number in the metadata orders all autosaves of a store.
//!
//! A slot's *history* is the earlier files that it retains. A `Branch` identifies the running game and its
//! playthrough. A playthrough starts *implicitly* if the game saves without having loaded or started one.

use super::access::Slots;
use super::branch::Branch;
use super::listing::SlotInfo;
use super::name::SlotName;
use crate::error::{Error, Result};
use crate::file::{FileId, Metadata, PlaythroughId};

/// Returns `None` if `name` is not an autosave name, and otherwise `Some` of the playthrough id in `name`,
/// which is optional.
fn parse_autosave_name(name: &str) -> Option<Option<PlaythroughId>> {
    let (word, rest) = name.split_once(' ')?;
    let (number_text, id_text) = rest.split_once(' ').map_or((rest, None), |(number, id)| (number, Some(id)));
    if !word.eq_ignore_ascii_case("autosave") || number_text.parse::<u32>().is_err() {
        return None;
    }
    match id_text {
        Some(digits) if digits.len() == 8 => Some(Some(PlaythroughId(u32::from_str_radix(digits, 16).ok()?))),
        Some(_) => None,
        None => Some(None),
    }
}

pub(super) fn is_autosave_name(name: &str) -> bool {
    parse_autosave_name(name).is_some()
}

/// A slot that contains an autosave, or contained one before it was damaged.
pub(super) struct AutosaveSlot {
    pub info: SlotInfo,
    /// `None` if the slot is damaged.
    pub number: Option<u64>,
    /// `None` if it has none, or if the slot is damaged and nothing else shows its playthrough.
    pub playthrough: Option<PlaythroughId>,
}

impl AutosaveSlot {
    /// Returns whether the slot is damaged, and nothing shows its playthrough.
    pub fn is_unattributed(&self) -> bool {
        self.number.is_none() && self.playthrough.is_none()
    }

    /// Returns whether its name has no playthrough id.
    pub fn has_plain_name(&self) -> bool {
        parse_autosave_name(&self.info.name) == Some(None)
    }
}

/// Where the next autosave goes.
pub(crate) struct AutosaveTarget {
    pub(super) slot: SlotName,
    pub(super) number: u64,
    /// The file that it replaces. In a store that other machines write to, any other file is a conflict.
    pub(super) replaced_id: Option<FileId>,
    /// The other autosave slots that are damaged now. The new autosave records them as older than itself.
    pub(super) damaged_slot_names: Vec<String>,
}

/// Returns the slots among `autosaves` that the next autosave of `branch` may replace. If there are fewer
/// than `slot_count`, they include damaged slots of that playthrough or of an unknown one.
fn select_rotation<'a>(
    autosaves: &'a [AutosaveSlot],
    branch: &Branch,
    slot_count: usize,
) -> Vec<&'a AutosaveSlot> {
    let (playthrough, is_implicit_start) = (branch.get_playthrough(), branch.is_implicit_start());
    let count_slots = |playthrough| autosaves.iter().filter(|slot| slot.playthrough == playthrough).count();
    // A game that opens a new `Saves` for each autosave starts a playthrough each time. Such single saves
    // share one rotation, or the number of slots would have no bound.
    let is_single_implicit_save = |slot: &AutosaveSlot| {
        slot.info.metadata.as_ref().is_ok_and(Metadata::is_implicit_start)
            && count_slots(slot.playthrough) == 1
    };
    let is_own = |slot: &AutosaveSlot| {
        slot.playthrough == playthrough || (is_implicit_start && is_single_implicit_save(slot))
    };
    let (intact_slots, damaged_slots): (Vec<_>, Vec<_>) =
        autosaves.iter().partition(|slot| slot.number.is_some());
    let mut rotation: Vec<_> = intact_slots.into_iter().filter(|slot| is_own(slot)).collect();
    let reusable_slots = damaged_slots.into_iter().filter(|slot| is_own(slot) || slot.is_unattributed());
    rotation.extend(reusable_slots.take(slot_count.saturating_sub(rotation.len())));
    rotation
}

impl Slots {
    /// Returns the playthrough of `slot`. For a damaged slot, its name or its history shows it.
    pub(super) async fn find_playthrough(&self, slot: &SlotInfo) -> Result<Option<PlaythroughId>> {
        if let Ok(metadata) = &slot.metadata {
            return Ok(metadata.get_playthrough());
        }
        match self.read_newest_retained_metadata(slot).await? {
            Some(metadata) => Ok(metadata.get_playthrough()),
            None => Ok(parse_autosave_name(&slot.name).flatten()),
        }
    }

    /// Returns the autosave slots, and the lowercase names of all slots that have an autosave name.
    pub(super) async fn list_autosaves(&self) -> Result<(Vec<AutosaveSlot>, Vec<String>)> {
        let (mut autosaves, mut used_names) = (Vec::new(), Vec::new());
        for info in self.list_slots(is_autosave_name).await? {
            if info.is_deleted_by_sync() {
                continue;
            }
            used_names.push(info.name.to_lowercase());
            let is_autosave = match &info.metadata {
                Ok(_) => info.autosave_number().is_some(),
                // The player may have saved under this name.
                Err(_) => {
                    let previous = self.read_newest_retained_metadata(&info).await?;
                    info.name.starts_with('a') && previous.is_none_or(|metadata| metadata.autosave.is_some())
                }
            };
            if is_autosave {
                let playthrough = self.find_playthrough(&info).await?;
                autosaves.push(AutosaveSlot { number: info.autosave_number(), playthrough, info });
            }
        }
        // A damaged slot with a plain name and no history belongs to the playthrough that uses plain names.
        let plain_slots = autosaves.iter().filter(|slot| slot.has_plain_name());
        let established_slots = plain_slots
            .filter(|slot| slot.info.metadata.as_ref().is_ok_and(|found| !found.is_implicit_start()));
        let plain_name_owner =
            established_slots.max_by_key(|slot| slot.number).and_then(|slot| slot.playthrough);
        for slot in autosaves.iter_mut().filter(|slot| slot.number.is_none() && slot.has_plain_name()) {
            slot.playthrough = slot.playthrough.or(plain_name_owner);
        }
        Ok((autosaves, used_names))
    }

    /// Returns the slot of the latest autosave, or of a damaged autosave that may be later.
    pub async fn find_latest_autosave(&self) -> Result<Option<String>> {
        let (autosaves, _) = self.list_autosaves().await?;
        let latest = autosaves.iter().filter(|slot| slot.number.is_some()).max_by_key(|slot| slot.number);
        let latest_metadata = latest.and_then(|slot| slot.info.metadata.as_ref().ok());
        let is_known_older = |slot: &AutosaveSlot| {
            latest_metadata.is_some_and(|metadata| metadata.damaged_autosaves.contains(&slot.info.name))
        };
        let damaged = autosaves.iter().find(|slot| slot.number.is_none() && !is_known_older(slot));
        Ok(damaged.or(latest).map(|slot| slot.info.name.clone()))
    }

    /// Chooses a damaged slot of the rotation of `branch`, or a new slot until the rotation has
    /// `self.autosave_count`, or else its oldest slot.
    pub(super) async fn choose_autosave_target(&self, branch: &Branch) -> Result<AutosaveTarget> {
        let (autosaves, used_names) = self.list_autosaves().await?;
        let rotation = select_rotation(&autosaves, branch, self.autosave_count);
        if !self.overwrites {
            self.check_latest_is_known(&rotation)?;
        }
        // A damaged slot has no number, so it sorts before the oldest.
        let oldest = rotation.iter().min_by_key(|slot| slot.number);
        let (slot, replaced_id) = match oldest {
            Some(AutosaveSlot { info, number: None, .. }) => {
                let slot = SlotName::new(&info.name)?;
                let replaced_id = self.read_file_id(&slot.get_file_name()).await.ok().flatten();
                (slot, replaced_id)
            }
            Some(AutosaveSlot { info, .. }) if rotation.len() >= self.autosave_count => {
                (SlotName::new(&info.name)?, info.file_id)
            }
            _ => {
                let is_plain = |slot: &&AutosaveSlot| slot.has_plain_name();
                let own_plain_count = rotation.iter().copied().filter(is_plain).count();
                let owns_plain_names = own_plain_count == autosaves.iter().filter(is_plain).count()
                    && own_plain_count == rotation.len();
                let suffix = match branch.get_playthrough() {
                    Some(playthrough) if !owns_plain_names => format!(" {playthrough}"),
                    _ => String::new(),
                };
                let mut names = (1..).map(|number| format!("autosave {number}{suffix}"));
                (SlotName::new(&names.find(|name| !used_names.contains(name)).unwrap_or_default())?, None)
            }
        };
        let latest_number = autosaves.iter().filter_map(|slot| slot.number).max().unwrap_or(0);
        let damaged_slots = autosaves.iter().filter(|other| other.number.is_none());
        let damaged_slot_names =
            damaged_slots.map(|other| other.info.name.clone()).filter(|name| name != slot.as_str()).collect();
        Ok(AutosaveTarget { slot, number: latest_number.saturating_add(1), replaced_id, damaged_slot_names })
    }

    /// Fails if this `Saves` has loaded or saved a slot of `rotation`, but not its latest autosave, which
    /// another writer must then have written.
    fn check_latest_is_known(&self, rotation: &[&AutosaveSlot]) -> Result<()> {
        let get_known_file = |slot: &AutosaveSlot| self.session.get_known_version(&slot.info.name).flatten();
        let Some(latest) =
            rotation.iter().filter(|slot| slot.number.is_some()).max_by_key(|slot| slot.number)
        else {
            return Ok(());
        };
        let has_used_rotation = rotation.iter().any(|slot| get_known_file(slot).is_some());
        // A recovered slot is a copy of the latest autosave, and has the same number.
        let knows_latest = rotation
            .iter()
            .any(|slot| slot.number == latest.number && get_known_file(slot) == slot.info.file_id);
        if has_used_rotation && !knows_latest {
            return Err(Error::Conflict { slot: latest.info.name.clone() });
        }
        Ok(())
    }
}
