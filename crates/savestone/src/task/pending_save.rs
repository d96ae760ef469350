//! The stages of a requested save: the save is assigned a branch, encoded, and then written.
//!
//! `Saves` creates a `PendingSave`, and the job queue writes it to a *slot* (a named save) or to the next
//! autosave slot. The file records its *branch* (the earlier saves that it descends from) and its *build id*
//! (a hash of the executable and the saved types). These decide how the file that it replaces is retained.
//!
//! A `World` carries its own branch. For a *plain value* (any other serde value), `slots.session` has one for
//! each type. A save outside any *playthrough* (the saves from one new game), such as settings or a
//! standalone level from an editor, continues the last file of its slot.

use crate::error::Result;
use crate::file::{Body, BuildId, Metadata, encode_metadata};
use crate::slots::{
    Branch, GameSave, NewSave, SaveReport, SlotName, Slots, compute_build_id, normalize_type_name,
};
use crate::world::{Snapshot, SnapshotOrigin};

#[derive(Clone, PartialEq)]
pub(crate) enum SaveTarget {
    Slot(String),
    Autosave,
}

/// Where a save goes and what it descends from.
#[derive(Clone)]
pub(crate) struct SavePlan {
    slots: Slots,
    target: SaveTarget,
    /// `None` for a file that a tool built.
    source: Option<(Branch, BuildId)>,
}

/// Assigns the branch and the build id of a save. This happens when the game requests the save, because a
/// load that finishes later must not change what the saved value descends from.
pub(crate) fn plan_save(slots: &Slots, target: SaveTarget, origin: &SnapshotOrigin) -> SavePlan {
    // An invalid name is rejected when the save is written.
    let slot = match &target {
        SaveTarget::Slot(name) => SlotName::new(name).ok(),
        SaveTarget::Autosave => None,
    };
    let slot_name = slot.as_ref().map(SlotName::as_str);
    let select_slot_branch = || slots.session.select_slot_branch(slot_name.unwrap_or_default());
    let source = match origin {
        SnapshotOrigin::PlainValue { type_name } => {
            let type_name = normalize_type_name(type_name);
            let branch = match slots.has_playthroughs {
                true => slots.session.select_plain_branch(&type_name, slot_name),
                false => select_slot_branch(),
            };
            Some((branch, compute_build_id([type_name.as_str()])))
        }
        SnapshotOrigin::World { branch, registry } if slots.has_playthroughs => {
            Some((branch.clone(), registry.compute_build_id()))
        }
        SnapshotOrigin::World { registry, .. } | SnapshotOrigin::StandaloneLevel { registry } => {
            Some((select_slot_branch(), registry.compute_build_id()))
        }
        SnapshotOrigin::Tool if target == SaveTarget::Autosave => {
            Some((select_slot_branch(), BuildId::default()))
        }
        SnapshotOrigin::Tool => None,
    };
    SavePlan { slots: slots.clone(), target, source }
}

impl SavePlan {
    /// Returns whether a save with this plan makes an `earlier` one redundant.
    pub(super) fn supersedes(&self, earlier: &Self) -> bool {
        match (&self.source, &earlier.source) {
            (Some((branch, build)), Some((earlier_branch, earlier_build))) => {
                self.target == earlier.target
                    && branch.is_same_branch(earlier_branch)
                    && build == earlier_build
            }
            _ => false,
        }
    }

    pub(super) fn has_same_target(&self, other: &Self) -> bool {
        self.target == other.target
    }

    /// Writes `body` and `metadata` to the target.
    pub async fn write(self, body: Body, metadata: Metadata) -> Result<SaveReport> {
        let save = match self.source {
            Some((branch, build)) => NewSave::Game(GameSave { body, metadata, branch, build }),
            None => NewSave::Tool(body, metadata),
        };
        match (self.target, save) {
            (SaveTarget::Slot(name), save) => {
                self.slots.save(&self.slots.resolve_name(&name).await?, save).await
            }
            (SaveTarget::Autosave, NewSave::Game(save)) => self.slots.autosave(save).await,
            (SaveTarget::Autosave, _) => unreachable!("`plan_save` gives every autosave a branch"),
        }
    }
}

enum Content {
    Snapshot(Box<Snapshot>),
    Encoded(Body, Box<Metadata>),
}

/// A save that waits in the queue.
pub(crate) struct PendingSave {
    pub(super) plan: SavePlan,
    content: Content,
}

impl PendingSave {
    pub fn new(slots: &Slots, target: SaveTarget, snapshot: Snapshot) -> Self {
        Self {
            plan: plan_save(slots, target, &snapshot.origin),
            content: Content::Snapshot(Box::new(snapshot)),
        }
    }

    /// In a browser, encodes what can be spread over frames. Elsewhere it does nothing.
    pub(super) fn encode_between_frames(&self) -> impl Future<Output = ()> + Send + use<> {
        #[cfg(target_family = "wasm")]
        let encoding = match &self.content {
            Content::Snapshot(snapshot) => {
                Some(snapshot.encode_between_frames(self.plan.slots.settings.limits))
            }
            Content::Encoded(..) => None,
        };
        async move {
            #[cfg(target_family = "wasm")]
            if let Some(encoding) = encoding {
                encoding.await;
            }
        }
    }

    fn into_parts(self) -> Result<(SavePlan, Body, Metadata)> {
        let (body, metadata) = match self.content {
            Content::Snapshot(snapshot) => snapshot.encode(&self.plan.slots.settings.limits)?,
            Content::Encoded(body, metadata) => (body, *metadata),
        };
        Ok((self.plan, body, metadata))
    }

    /// Encodes the snapshot now. If this succeeds, the content of the save cannot make its write fail.
    pub(super) fn validate(self) -> Result<Self> {
        let (plan, body, metadata) = self.into_parts()?;
        encode_metadata(&metadata)?;
        plan.slots.settings.limits.compute_min_file_size(body.memory_cost)?;
        Ok(Self { plan, content: Content::Encoded(body, Box::new(metadata)) })
    }

    pub(super) async fn write(self) -> Result<SaveReport> {
        let (plan, body, metadata) = self.into_parts()?;
        plan.write(body, metadata).await
    }
}
