//! Tracks which saves a running game descends from.
//!
//! A save *descends* from the file that the game loaded, from the saves that it wrote since, and from their
//! ancestors. A `Branch` holds that record in memory, and `write.rs` copies it into each file as its
//! `Lineage`. If a save replaces a file that is not its ancestor, that file is *archived*: kept apart from
//! the ordinary backups, because the file may hold other progress.
//!
//! A *slot* is a named save, a *playthrough* is all saves from one new game, and a *build* is one version of
//! the executable. A `World` owns its branch. For a *plain value* (any other serde value), `Session` holds
//! it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use savestone_format::Leftovers;
use xxhash_rust::xxh3::xxh3_64;

use super::name::SlotName;
use crate::file::{Ancestor, BuildId, FileId, Lineage, PlaythroughId, SaveFile};
use crate::sync::lock;

/// An older ancestor is forgotten, so its file is archived when it is replaced.
const MAX_ANCESTORS: usize = 32;
const MAX_EARLIER_BRANCHES: usize = 16;
const MAX_UNUSED_FIELDS: usize = 256;
const MAX_RECENT_WRITES: usize = 64;

/// A sequence of saves that starts at a new game or at a load. Each save descends from those before it.
///
/// Clones share the state, so a snapshot or a checkpoint of a world stays on the world's branch.
#[derive(Clone)]
pub(crate) struct Branch(Arc<Mutex<BranchState>>);

struct BranchState {
    /// The lineage of the next save, except that `build`, `build_change_count` and `save_count` are those
    /// of its parent.
    lineage: Lineage,
    /// The files that were passed to the store, newest last. Such a file can be in its slot before `lineage`
    /// records it: another thread may still be saving, or the store may have returned an error after writing
    /// the file.
    recent_writes: VecDeque<FileId>,
}

/// Returns the key under which the ancestor in the slot `slot_name` is recorded.
pub(super) fn hash_slot_name(slot_name: &str) -> u32 {
    xxh3_64(slot_name.as_bytes()) as u32
}

/// Makes `ancestor` the newest of `lineage`, in place of the previous one in the same slot.
pub(super) fn add_ancestor(lineage: &mut Lineage, ancestor: Ancestor) {
    lineage.ancestors.retain(|&(slot_hash, _)| slot_hash != ancestor.0);
    lineage.ancestors.push(ancestor);
    let excess_count = lineage.ancestors.len().saturating_sub(MAX_ANCESTORS);
    lineage.ancestors.drain(..excess_count);
}

impl Branch {
    fn from_lineage(mut lineage: Lineage) -> Self {
        lineage.branch_id = getrandom::u32().expect("the system provides random numbers");
        Self(Arc::new(Mutex::new(BranchState { lineage, recent_writes: VecDeque::new() })))
    }

    /// Starts a playthrough at the game's request.
    pub fn start_playthrough() -> Self {
        Self::from_lineage(Lineage {
            playthrough: Some(PlaythroughId::generate_random()),
            ..Lineage::default()
        })
    }

    /// Starts a playthrough for a plain value whose origin is unknown.
    pub(super) fn start_implicit_playthrough() -> Self {
        let branch = Self::start_playthrough();
        lock(&branch.0).lineage.is_implicit_start = true;
        branch
    }

    /// Starts a branch that belongs to no playthrough.
    pub(super) fn start_outside_playthroughs() -> Self {
        Self::from_lineage(Lineage::default())
    }

    /// Continues from `file`, which was read from the slot `slot_name`.
    pub fn continue_from(file: &SaveFile, slot_name: &str) -> Self {
        let mut lineage = file.metadata.lineage.clone().unwrap_or_default();
        lineage.playthrough = file.metadata.get_playthrough();
        lineage.is_implicit_start = false;
        lineage.unused_fields.truncate(MAX_UNUSED_FIELDS);
        add_ancestor(&mut lineage, (hash_slot_name(slot_name), file.id));
        if file.metadata.lineage.is_some() {
            lineage.earlier_branches.push((lineage.branch_id, lineage.save_count));
            let excess_count = lineage.earlier_branches.len().saturating_sub(MAX_EARLIER_BRANCHES);
            lineage.earlier_branches.drain(..excess_count);
        }
        Self::from_lineage(lineage)
    }

    /// Returns a branch of the same playthrough that descends from no save. The result is for a plain value
    /// that may or may not continue this branch, so that every file which that value replaces is archived.
    pub(super) fn fork_without_ancestors(&self) -> Self {
        let lineage = lock(&self.0).lineage.clone();
        Self::from_lineage(Lineage { ancestors: Vec::new(), earlier_branches: Vec::new(), ..lineage })
    }

    /// Returns whether the next save descends from the file `id`, which has the lineage `other`.
    pub(super) fn descends_from(&self, id: FileId, other: Option<&Lineage>) -> bool {
        lock(&self.0).lineage.descends_from(id, other)
    }

    pub fn is_same_branch(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn get_playthrough(&self) -> Option<PlaythroughId> {
        lock(&self.0).lineage.playthrough
    }

    pub(super) fn leave_playthrough(&self) {
        lock(&self.0).lineage.playthrough = None;
    }

    /// Returns whether the next save is the first of an implicitly started playthrough.
    pub(super) fn is_implicit_start(&self) -> bool {
        lock(&self.0).lineage.is_implicit_start
    }

    /// Records the stored fields that a load did not use.
    pub fn record_unused_fields(&self, leftovers: &Leftovers) {
        for path in &leftovers.unused {
            let hash = xxh3_64(path.to_string().as_bytes()) as u32;
            let fields = &mut lock(&self.0).lineage.unused_fields;
            if fields.len() < MAX_UNUSED_FIELDS && !fields.contains(&hash) {
                fields.push(hash);
            }
        }
    }

    pub(super) fn has_recently_written(&self, id: FileId) -> bool {
        lock(&self.0).recent_writes.contains(&id)
    }

    /// Returns the lineage of the next save, which `build` writes.
    pub(super) fn create_lineage(&self, build: BuildId) -> Lineage {
        let lineage = lock(&self.0).lineage.clone();
        let build_change_count = lineage.build_change_count.wrapping_add(u32::from(lineage.build != build));
        Lineage { build, build_change_count, save_count: lineage.save_count.saturating_add(1), ..lineage }
    }

    /// Records that the file `id` is about to be passed to the store.
    pub(super) fn record_write_attempt(&self, id: FileId) {
        let recent_writes = &mut lock(&self.0).recent_writes;
        if recent_writes.len() == MAX_RECENT_WRITES {
            recent_writes.pop_front();
        }
        recent_writes.push_back(id);
    }

    /// Records that the file `id`, which has the lineage `saved`, is durable in `slot`.
    pub(super) fn record_save(&self, slot: &SlotName, id: FileId, saved: &Lineage) {
        let lineage = &mut lock(&self.0).lineage;
        (lineage.build, lineage.build_change_count) = (saved.build, saved.build_change_count);
        lineage.save_count = lineage.save_count.saturating_add(1);
        lineage.is_implicit_start = false;
        add_ancestor(lineage, (hash_slot_name(slot.as_str()), id));
    }
}
