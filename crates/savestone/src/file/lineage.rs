//! The part of a file's metadata that records which playthrough, earlier saves and build it came from.
//!
//! When a save replaces a file, `slots::retention` compares their lineages to decide whether the old file may
//! contain progress that the new one lacks.
//!
//! A *slot* is a named save, and a *build* is one version of the game's executable. A save *descends* from
//! the file that the game had loaded, from the saves that it wrote since, and from their ancestors. A
//! *branch* is the saves between one load or new game and the next. A *standalone level* is a save of one
//! level, as from an editor.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::header::FileId;

/// Identifies all saves that descend from one new game. It is displayed as 8 hexadecimal digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PlaythroughId(pub(crate) u32);

impl PlaythroughId {
    /// The playthrough of all saves that record none, such as those of Savestone 0.1.0.
    pub const UNRECORDED: Self = Self(0);

    /// Returns a random id other than [`Self::UNRECORDED`].
    pub(crate) fn generate_random() -> Self {
        Self(getrandom::u32().expect("the system provides random numbers").max(1))
    }
}

impl fmt::Display for PlaythroughId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:08x}", self.0)
    }
}

/// A hash of the executable, the names of the saved types, the game's version and its migrations.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct BuildId(pub u64);

/// An earlier save: a hash of the name of its slot, and the id of its file.
pub(crate) type Ancestor = (u32, FileId);

/// The origin of a save that a game wrote.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Lineage {
    /// `None` for a save that belongs to no playthrough, such as settings or a standalone level.
    pub playthrough: Option<PlaythroughId>,
    pub build: BuildId,
    /// How often `build` has changed since the start of the playthrough. After a downgrade, an ancestor can
    /// have the same `build` although another build has saved, and may have dropped data, in between.
    pub build_change_count: u32,
    /// The number of saves from the start of the playthrough, including this one.
    pub save_count: u64,
    /// The latest ancestor in each slot, oldest first. Only that one can still be the slot's file.
    pub ancestors: Vec<Ancestor>,
    /// A random id of the sequence of saves that began at the last load or new game.
    pub branch_id: u32,
    /// The latest branches that led to this one, oldest first: each id, and the `save_count` at which it was
    /// left. They show descent from a save that is no longer in `ancestors`, such as a backup on another
    /// device.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_branches: Vec<(u32, u64)>,
    /// Hashes of the paths of stored fields that a load of any ancestor did not use.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unused_fields: Vec<u32>,
    /// Set on the first save of a plain value (one that is not a `World`) if the game neither loaded a save
    /// nor started a playthrough.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_implicit_start: bool,
}

impl Lineage {
    /// Returns whether the file `id` is a recorded ancestor.
    pub fn has_ancestor(&self, id: FileId) -> bool {
        self.ancestors.iter().any(|&(_, ancestor_id)| ancestor_id == id)
    }

    /// Returns whether this save is known to descend from the file `id`, which has the lineage `other`.
    pub fn descends_from(&self, id: FileId, other: Option<&Self>) -> bool {
        let Some(other) = other else { return self.has_ancestor(id) };
        let is_earlier_on_branch = self.branch_id == other.branch_id && other.save_count < self.save_count;
        let mut earlier_branches = self.earlier_branches.iter();
        self.has_ancestor(id)
            || is_earlier_on_branch
            || earlier_branches
                .any(|&(branch_id, count)| branch_id == other.branch_id && other.save_count <= count)
    }
}
