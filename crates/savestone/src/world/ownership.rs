//! Records which object a placed object is part of.
//!
//! A *placed* object is one that the game spawns under a fixed key. Most belong to a level. An *owned* one is
//! spawned by another saved object, its *owner*, as when an engine instantiates a prefab; so it comes and
//! goes with that owner. `Level::placed` lists table names for each object that was ever placed, and the
//! owner is one more entry there.

use foldhash::{HashMap, HashSet};

use super::id::Id;
use super::level::Level;

const ENTRY_PREFIX: &str = "savestone/owner/";

pub(crate) struct Ownership<'a> {
    pub owner: Id,
    /// Unique among the objects of `owner`.
    pub key: &'a str,
}

impl<'a> Ownership<'a> {
    pub(super) fn parse_entry(entry: &'a str) -> Option<Self> {
        let (owner, key) = entry.strip_prefix(ENTRY_PREFIX)?.split_once('/')?;
        Some(Self { owner: Id::from_bits(owner.parse().ok()?), key })
    }

    pub(super) fn format_entry(&self) -> String {
        format!("{ENTRY_PREFIX}{}/{}", self.owner.to_bits(), self.key)
    }
}

fn find_ownership(entries: &[String]) -> Option<Ownership<'_>> {
    entries.iter().find_map(|entry| Ownership::parse_entry(entry))
}

impl Level {
    pub(crate) fn get_ownership(&self, id: Id) -> Option<Ownership<'_>> {
        find_ownership(self.placed.get(id)?)
    }

    /// Records that the object `id` has been placed in `table`, so that it is not placed here again.
    pub(crate) fn record_placement(&mut self, id: Id, table: &str) {
        if self.placed.get(id).is_none() {
            self.placed.insert(id, vec![table.to_owned()]);
        }
    }

    /// Records the owner of `id`, which must have been placed.
    pub(crate) fn record_ownership(&mut self, id: Id, ownership: &Ownership) {
        if self.get_ownership(id).is_none()
            && let Some(entries) = self.placed.get_mut(id)
        {
            entries.push(ownership.format_entry());
        }
    }

    /// Returns the objects that the objects which pass `is_owner` own, directly or not. Each follows its own
    /// owner.
    pub(crate) fn list_owned_ids(&self, is_owner: impl Fn(Id) -> bool) -> Vec<Id> {
        let mut ids_by_owner = HashMap::<Id, Vec<Id>>::default();
        for (id, entries) in self.placed.iter() {
            if let Some(ownership) = find_ownership(entries) {
                ids_by_owner.entry(ownership.owner).or_default().push(id);
            }
        }
        let mut pending_owners: Vec<Id> =
            ids_by_owner.keys().copied().filter(|&owner| is_owner(owner)).collect();
        let nested_owners: HashSet<Id> = ids_by_owner.values().flatten().copied().collect();
        // Owners are taken from the end, so the outermost ones go there.
        pending_owners.sort_unstable_by_key(|owner| (!nested_owners.contains(owner), *owner));
        let mut owned_ids = Vec::new();
        while let Some(owner) = pending_owners.pop() {
            let ids = ids_by_owner.remove(&owner).unwrap_or_default();
            pending_owners.extend(&ids);
            owned_ids.extend(ids);
        }
        owned_ids
    }

    /// Moves the stored rows of the objects `ids` into a new level, with the rows and the records of what
    /// they own.
    ///
    /// # Errors
    /// If a chunk is malformed. `self` is then unchanged.
    pub(crate) fn split_off_with_owned(&mut self, ids: &HashSet<Id>) -> crate::error::Result<Self> {
        let owned_ids: HashSet<Id> = self.list_owned_ids(|owner| ids.contains(&owner)).into_iter().collect();
        let mut taken = self.split_off(|id| ids.contains(&id) || owned_ids.contains(&id))?;
        for id in owned_ids {
            if let Some(entries) = self.placed.remove(id) {
                taken.placed.insert(id, entries);
            }
        }
        Ok(taken)
    }

    /// Adds the rows of `other`, and its records of placed objects.
    pub(crate) fn append_with_records(&mut self, other: Self) {
        self.copy_placement_records(&other, |_| true);
        self.append(other);
    }

    pub(crate) fn delete_placement_records(&mut self, filter: impl Fn(Id) -> bool) {
        self.placed.retain(|id, _| !filter(id));
    }

    /// Copies the records that `source` has of the placed objects that pass `filter`.
    pub(crate) fn copy_placement_records(&mut self, source: &Self, filter: impl Fn(Id) -> bool) {
        for (id, entries) in source.placed.iter().filter(|&(id, _)| filter(id)) {
            self.placed.insert(id, entries.clone());
        }
    }
}
