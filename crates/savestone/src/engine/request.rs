//! What a game can ask a `Session` to do.
//!
//! A *slot* is a named save file, and a *playthrough* is all saves that descend from one new game. *Carried*
//! entities travel with the player, and *placed* ones are spawned by their level. A *streamed* level is one
//! that is open besides the current one.

use super::event::AUTOSAVE_LABEL;
use crate::file::PlaythroughId;
use crate::slots::HistoryEntry;
use crate::world::World;

/// A request of the game. Requests take effect in order. An [`Event`](super::Event) reports each failure, and
/// each success except those of `Checkpoint` and `SendToLevel`. `OpenLevel` for an open level, and
/// `CloseLevel` for a closed one, do nothing and have no event.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Request<Entity> {
    /// Saves the game to this slot.
    Save(String),
    /// Saves the game over the oldest autosave of its playthrough.
    Autosave,
    /// Saves the current level alone, without carried entities, to this slot.
    SaveLevel(String),
    /// Saves an entity and its descendants alone to this slot.
    SaveTree(Entity, String),
    /// Decodes this slot in the background, and then replaces the game with it. If it is from `SaveLevel`,
    /// the game travels to that level instead, and it replaces the level of its name only if this playthrough
    /// saved it.
    Load(String),
    /// Loads the latest autosave.
    LoadAutosave,
    /// Loads the latest slot of any playthrough, as for a Continue button.
    LoadLatest,
    /// Loads this earlier file of a slot.
    LoadFromHistory(Box<HistoryEntry>),
    /// Loads this slot, or its newest good backup if it is damaged.
    Recover(String),
    /// Spawns a copy of the tree in this slot, with new ids.
    SpawnTree(String),
    /// Spawns the tree in this slot with the ids that it was saved with, in place of any objects that have
    /// those.
    RestoreTree(String),
    /// Keeps the current state in memory.
    Checkpoint,
    /// Restores the newest checkpoint, and discards it unless it is the only one.
    Rewind,
    /// Starts a playthrough from the state in which the session started.
    NewGame,
    /// Closes the current level and all streamed ones, and enters this one with the carried entities.
    Travel(String),
    /// Opens this level as a streamed one, unless it is open.
    OpenLevel(String),
    /// Stores this streamed level in memory and despawns it, unless it is closed.
    CloseLevel(String),
    /// Returns this level to the state of a first visit. A placed object that is now in another level stays
    /// there.
    ResetLevel(String),
    /// Moves a saved entity and its descendants to this level. They are despawned unless it is open.
    SendToLevel(Entity, String),
    /// Replaces the game with this world.
    Restore(Box<World>),
    /// Lists the slots.
    ListSlots,
    /// Deletes this slot, and lists the slots.
    DeleteSlot(String),
    /// Copies the first slot to the second, and lists the slots.
    CopySlot(String, String),
    /// Renames the first slot to the second, and lists the slots.
    RenameSlot(String, String),
    /// Lists the playthroughs.
    ListPlaythroughs,
    /// Deletes the slots of this playthrough, and lists the playthroughs.
    DeletePlaythrough(PlaythroughId),
    /// Lists the earlier files of this slot.
    ListHistory(String),
    /// Makes this earlier file the current one of its slot, and lists that slot's history.
    RestoreFromHistory(Box<HistoryEntry>),
    /// Deletes this earlier file, and lists its slot's history.
    DeleteFromHistory(Box<HistoryEntry>),
}

impl<Entity> Request<Entity> {
    /// If it is a save, returns the slot that [`Event::SaveFailed`](super::Event::SaveFailed) would name for
    /// it.
    pub fn get_save_label(&self) -> Option<&str> {
        match self {
            Self::Save(slot) | Self::SaveLevel(slot) | Self::SaveTree(_, slot) => Some(slot),
            Self::Autosave => Some(AUTOSAVE_LABEL),
            _ => None,
        }
    }

    /// Returns whether it replaces entities as soon as it is executed.
    pub(super) fn replaces_entities(&self) -> bool {
        use Request::{CloseLevel, NewGame, OpenLevel, ResetLevel, Restore, Rewind, Travel};
        matches!(
            self,
            Rewind | NewGame | Travel(_) | Restore(_) | OpenLevel(_) | CloseLevel(_) | ResetLevel(_)
        )
    }

    /// Returns whether it can cause a level to be built.
    pub(super) fn may_build_level(&self) -> bool {
        use Request::{CloseLevel, Load, LoadAutosave, LoadFromHistory, LoadLatest, Recover, Rewind};
        let is_load = matches!(self, Load(_) | LoadAutosave | LoadLatest | LoadFromHistory(_) | Recover(_));
        is_load || (self.replaces_entities() && !matches!(self, Rewind | CloseLevel(_)))
    }
}
