//! What one `Saves` and its clones have loaded and saved. It is dropped with the last clone.
//!
//! `load.rs` and `write.rs` update this record. A save reads this record to detect conflicts in a *shared*
//! store (one that other machines write to), and to find out which earlier saves it descends from.
//!
//! A *slot* is a named save, and a *playthrough* is all saves from one new game. A `Branch` records the
//! playthrough and the ancestors of the next save; a file's `Lineage` is its stored form. A `World` carries
//! its own branch. A *plain value* (any other serde value) cannot, so its branch is kept here under the name
//! of its type.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::branch::Branch;
use super::name::SlotName;
use super::retention::LoadStatus;
use crate::file::{FileId, Lineage};
use crate::store::Stamp;
use crate::sync::lock;

/// For each slot, the id and the stamp of a file that was intact when it was last loaded or saved. Clones
/// share the state. It is apart from [`Session`], because a read without load tracking must update it too.
#[derive(Clone, Default)]
pub(super) struct IntactFiles(Arc<Mutex<BTreeMap<String, (FileId, Stamp)>>>);

impl IntactFiles {
    pub fn insert_file(&self, slot: &SlotName, id: FileId, stamp: Stamp) {
        lock(&self.0).insert(slot.as_str().to_owned(), (id, stamp));
    }

    pub fn remove_file(&self, slot: &SlotName) -> Option<(FileId, Stamp)> {
        lock(&self.0).remove(slot.as_str())
    }
}

/// Clones share the state.
#[derive(Clone, Default)]
pub(crate) struct Session(Arc<Mutex<SessionState>>);

#[derive(Default)]
struct SessionState {
    /// For each slot, the file that a save in a shared store may replace. `None` if the slot had no file.
    known_versions: BTreeMap<String, Option<FileId>>,
    /// For each slot, the file that the game last loaded or saved, and the branch that continues from it.
    last_files: BTreeMap<String, (FileId, Option<Branch>)>,
    /// For each slot, the file that the game last failed to load.
    failed_files: BTreeMap<String, FileId>,
    /// For each normalized type name, the branch that the next plain value of that type continues.
    branches_by_type: BTreeMap<String, Branch>,
    /// For each slot without an entry in `last_files`, the branch of its saves outside any playthrough.
    unsaved_slot_branches: BTreeMap<String, Branch>,
    /// The branch of the plain value that was last loaded from an autosave slot.
    loaded_autosave_branch: Option<Branch>,
    /// Whether the game has started a playthrough explicitly.
    has_started_playthrough: bool,
}

impl Session {
    /// Returns the file that a save to `slot` expects, or `None` if the slot was never loaded or saved.
    pub(super) fn get_known_version(&self, slot_name: &str) -> Option<Option<FileId>> {
        lock(&self.0).known_versions.get(slot_name).copied()
    }

    pub(super) fn set_known_version(&self, slot: &SlotName, id: Option<FileId>) {
        lock(&self.0).known_versions.insert(slot.as_str().to_owned(), id);
    }

    /// Records that the game loaded or saved the file `id` of `slot`, and that `branch` continues from it.
    pub(super) fn record_file(&self, slot: &SlotName, id: FileId, branch: &Branch) {
        let mut state = lock(&self.0);
        state.failed_files.remove(slot.as_str());
        state.unsaved_slot_branches.remove(slot.as_str());
        state.last_files.insert(slot.as_str().to_owned(), (id, Some(branch.clone())));
    }

    /// Records that the game loaded a plain value of the type `type_name`.
    pub(super) fn record_plain_load(&self, type_name: &str, branch: &Branch, is_autosave: bool) {
        let mut state = lock(&self.0);
        state.branches_by_type.insert(type_name.to_owned(), branch.clone());
        if is_autosave {
            state.loaded_autosave_branch = Some(branch.clone());
        }
    }

    /// Records that the game loaded a plain value from an earlier file of a slot, on `branch`. It may be only
    /// previewing that value, so a running game stays in its playthrough, but its next saves have no
    /// ancestors, so the files that they replace are kept beyond the ordinary backups.
    pub(super) fn record_history_load(&self, type_name: &str, branch: &Branch) {
        let branches = &mut lock(&self.0).branches_by_type;
        let branch = branches.get(type_name).map_or_else(|| branch.clone(), Branch::fork_without_ancestors);
        branches.insert(type_name.to_owned(), branch);
    }

    /// Records that the game failed to load `slot`, whose file is `id`. It may start a new game next, or play
    /// on, so a later plain value of the type `type_name` descends from nothing.
    pub(super) fn record_failed_load(&self, slot: &SlotName, id: Option<FileId>, type_name: Option<&str>) {
        let mut state = lock(&self.0);
        state.last_files.remove(slot.as_str());
        state.failed_files.extend(id.map(|id| (slot.as_str().to_owned(), id)));
        if let Some(type_name) = type_name {
            let running_branch = state.branches_by_type.get(type_name);
            let branch =
                running_branch.map_or_else(Branch::start_playthrough, Branch::fork_without_ancestors);
            state.branches_by_type.insert(type_name.to_owned(), branch);
        }
    }

    /// Moves the records of `from` to `to` after a rename, or drops them after a deletion (`to` is `None`).
    pub(super) fn move_slot(&self, from: &SlotName, to: Option<&SlotName>) {
        let mut state = lock(&self.0);
        let known_version = state.known_versions.insert(from.as_str().to_owned(), None);
        let last_file = state.last_files.remove(from.as_str());
        let failed_file = state.failed_files.remove(from.as_str());
        if let Some(to) = to.map(|to| to.as_str().to_owned()) {
            state.known_versions.insert(to.clone(), known_version.flatten());
            state.last_files.extend(last_file.map(|file| (to.clone(), file)));
            state.failed_files.extend(failed_file.map(|file| (to, file)));
        }
    }

    /// Returns the status of the file `id` of `slot`, which has the lineage `lineage`.
    pub(super) fn get_load_status(
        &self,
        slot: &SlotName,
        id: FileId,
        lineage: Option<&Lineage>,
    ) -> LoadStatus {
        let state = lock(&self.0);
        let mut branches = state.last_files.values().filter_map(|(_, branch)| branch.as_ref());
        if state.failed_files.get(slot.as_str()) == Some(&id) {
            LoadStatus::Failed
        } else if state.last_files.get(slot.as_str()).is_some_and(|(last_id, _)| *last_id == id)
            || branches.any(|branch| branch.descends_from(id, lineage))
        {
            LoadStatus::LoadedOrSaved
        } else {
            LoadStatus::NotLoaded
        }
    }

    /// Returns the file of `slot` that was last loaded or saved, if `branch` continues from it.
    pub(super) fn get_last_file_on_branch(&self, slot: &SlotName, branch: &Branch) -> Option<FileId> {
        match lock(&self.0).last_files.get(slot.as_str()) {
            Some((id, Some(last_branch))) if last_branch.is_same_branch(branch) => Some(*id),
            _ => None,
        }
    }

    /// Makes the next plain value of the type `type_name`, or of any type, start a playthrough.
    pub fn start_playthrough(&self, type_name: Option<&str>) {
        let mut state = lock(&self.0);
        if let Some(type_name) = type_name {
            state.branches_by_type.insert(type_name.to_owned(), Branch::start_playthrough());
            return;
        }
        state.branches_by_type.clear();
        state.loaded_autosave_branch = None;
        state.has_started_playthrough = true;
        for (_, branch) in state.last_files.values_mut() {
            branch.take_if(|branch| branch.get_playthrough().is_some());
        }
    }

    /// Returns the branch that a plain value of the type `type_name` continues when it is saved to the slot
    /// `slot_name`, or as an autosave (`slot_name` is `None`).
    pub fn select_plain_branch(&self, type_name: &str, slot_name: Option<&str>) -> Branch {
        let mut state = lock(&self.0);
        if let Some(branch) = state.branches_by_type.get(type_name) {
            return branch.clone();
        }
        // A game may load one type and save another, such as a view that borrows its state.
        let branch_of_slot = match slot_name {
            Some(slot_name) => state.last_files.get(slot_name).and_then(|(_, branch)| branch.clone()),
            None => state.loaded_autosave_branch.clone(),
        };
        let branch = match branch_of_slot {
            Some(branch) => branch,
            None if state.has_started_playthrough => Branch::start_playthrough(),
            None => Branch::start_implicit_playthrough(),
        };
        state.branches_by_type.insert(type_name.to_owned(), branch.clone());
        branch
    }

    /// Returns the branch of a save that belongs to no playthrough, and continues the last such file that
    /// was loaded from or saved to the slot `slot_name`.
    pub fn select_slot_branch(&self, slot_name: &str) -> Branch {
        let mut state = lock(&self.0);
        if let Some((_, Some(branch))) = state.last_files.get(slot_name)
            && branch.get_playthrough().is_none()
        {
            return branch.clone();
        }
        state
            .unsaved_slot_branches
            .entry(slot_name.to_owned())
            .or_insert_with(Branch::start_outside_playthroughs)
            .clone()
    }
}
