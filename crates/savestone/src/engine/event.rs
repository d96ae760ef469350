//! The outcomes of the requests that a game makes to a `Session`.
//!
//! A *slot* is a named save file. A *placed* entity is one that its level spawns under a fixed key, and a
//! *built level* is one that a player has saved alone.

use std::fmt;
use std::time::Duration;

use savestone_format::Leftovers;

use crate::error::{BackupInfo, Error};
use crate::slots::{HistoryEntry, Playthrough, SaveReport, SlotInfo};

/// The slot that an event names for an autosave whose slot is not known.
pub(super) const AUTOSAVE_LABEL: &str = "autosave";

/// The outcome of a [`Request`](super::Request).
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "events are few, and a box would complicate matching")]
pub enum Event<Entity> {
    /// A save is durable.
    Saved {
        /// Its slot and size, and any unloaded progress that it archived.
        report: SaveReport,
        /// How long its capture blocked the game.
        stall: Duration,
    },
    /// A save failed, and its slot is unchanged.
    SaveFailed {
        /// The slot, or `autosave`.
        slot: String,
        /// The cause.
        error: Error,
    },
    /// A level is in place, with all its entities.
    Restored {
        /// Why it was restored.
        cause: Cause,
        /// The stored fields that this build did not use.
        leftovers: Leftovers,
    },
    /// A level that was open besides the current one has been stored and despawned.
    LevelClosed {
        /// Its name.
        level: String,
    },
    /// A saved entity tree has been spawned.
    TreeSpawned {
        /// The slot that it came from.
        slot: String,
        /// The entity at its top.
        root: Entity,
    },
    /// A load failed, and the game is unchanged.
    LoadFailed {
        /// The slot. It is `autosave` if the latest one was requested and there is none.
        slot: String,
        /// The cause.
        error: Error,
    },
    /// The slots, in order of name, after a request that lists or changes them.
    Listed(Vec<SlotInfo>),
    /// The playthroughs, latest first, after a request that lists or deletes them.
    PlaythroughsListed(Vec<Playthrough>),
    /// The earlier files of a slot, after a request that lists or changes them.
    HistoryListed {
        /// The slot.
        slot: String,
        /// Newest first.
        entries: Vec<HistoryEntry>,
    },
    /// Any other request failed.
    Failed {
        /// What was requested.
        action: Action,
        /// The cause.
        error: Error,
    },
}

impl<Entity> Event<Entity> {
    /// Returns the cause, if it reports a failure.
    pub fn get_error(&self) -> Option<&Error> {
        match self {
            Self::SaveFailed { error, .. } | Self::LoadFailed { error, .. } | Self::Failed { error, .. } => {
                Some(error)
            }
            _ => None,
        }
    }
}

/// Why a level was restored.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// The session has started, or a new game was requested.
    NewGame,
    /// A slot was loaded.
    Load {
        /// The slot.
        slot: String,
        /// The backup that was loaded in place of a damaged file.
        backup: Option<BackupInfo>,
    },
    /// A checkpoint was restored.
    Rewind,
    /// The player went to another level.
    Travel,
    /// A world that the game supplied was restored.
    Restore,
    /// A level was opened besides the current one.
    OpenLevel {
        /// Its name.
        level: String,
    },
    /// A level, open or closed, was returned to the state of a first visit.
    ResetLevel {
        /// Its name.
        level: String,
    },
}

/// An operation that failed. It is displayed as a phrase that can follow "could not".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// Taking a checkpoint.
    Checkpoint,
    /// Restoring a checkpoint.
    Rewind,
    /// Starting a new game, or capturing the state that it starts from.
    NewGame,
    /// Restoring a world that the game supplied, or decoding rows again during any restore.
    Restore,
    /// Going to another level.
    Travel,
    /// Opening a level besides the current one.
    OpenLevel,
    /// Closing such a level.
    CloseLevel,
    /// Returning a level to the state of a first visit.
    ResetLevel,
    /// Moving an entity to another level.
    SendToLevel,
    /// Placing the entities of a built level.
    PlaceBuilt,
    /// Listing the slots.
    ListSlots,
    /// Copying a slot.
    CopySlot,
    /// Renaming a slot.
    RenameSlot,
    /// Deleting a slot.
    DeleteSlot,
    /// Listing the playthroughs.
    ListPlaythroughs,
    /// Deleting a playthrough.
    DeletePlaythrough,
    /// Listing the earlier files of a slot.
    ListHistory,
    /// Making an earlier file the current one of its slot.
    RestoreFromHistory,
    /// Deleting an earlier file.
    DeleteFromHistory,
    /// Giving a placed entity its saved values, or keeping them until it appears.
    Place,
}

impl fmt::Display for Action {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Checkpoint => "take a checkpoint",
            Self::Rewind => "rewind",
            Self::NewGame => "begin a new game",
            Self::Restore => "restore",
            Self::Travel => "travel",
            Self::OpenLevel => "open a level",
            Self::CloseLevel => "close a level",
            Self::ResetLevel => "reset a level",
            Self::SendToLevel => "send an entity to a level",
            Self::PlaceBuilt => "place a built level",
            Self::ListSlots => "list the slots",
            Self::CopySlot => "copy a slot",
            Self::RenameSlot => "rename a slot",
            Self::DeleteSlot => "delete a slot",
            Self::ListPlaythroughs => "list the playthroughs",
            Self::DeletePlaythrough => "delete a playthrough",
            Self::ListHistory => "list the earlier saves",
            Self::RestoreFromHistory => "restore an earlier save",
            Self::DeleteFromHistory => "delete an earlier save",
            Self::Place => "place an entity",
        })
    }
}
