//! The commands through which a game makes requests. They are queued, and take effect in order.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleConfigs;
use bevy_ecs::system::ScheduleSystem;
use bevy_time::Time;
use savestone::engine::Request;
use savestone::{HistoryEntry, PlaythroughId};

use crate::level::BuildRequests;

/// The requests that have not been passed to the session yet. Unlike the session, it exists whenever commands
/// run.
#[derive(Resource, Default)]
pub(crate) struct PendingRequests {
    pub requests: Vec<Request<Entity>>,
    /// If a state transition has despawned saved entities: the number of `requests` that were made before
    /// that.
    pub outdated_count: Option<usize>,
}

/// The plugin's commands. Each returns at once, and an event reports its outcome.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// fn enter_crypt(mut commands: Commands) {
///     commands.travel("crypt");
///     commands.save("before the boss");
/// }
/// ```
///
/// # Panics
/// When the command is applied, if the app lacks the [`SavePlugin`](crate::SavePlugin).
pub trait SaveCommands {
    /// Saves the game as it is at the end of this frame, or before this frame's state transition if that is
    /// still to come. Triggers [`Saved`](crate::Saved) or [`SaveFailed`](crate::SaveFailed).
    fn save(&mut self, slot: impl Into<String>);
    /// Saves over the oldest autosave of this playthrough.
    fn autosave(&mut self);
    /// Saves the current level alone, without [`Carried`](crate::Carried) entities, as a level that the
    /// player has built. Loading that slot travels to the level, to edit it; [`Self::place_built`] plays it.
    fn save_level(&mut self, slot: impl Into<String>);
    /// Reads `slot` in the background, and then replaces the game in one step. Triggers
    /// [`Restored`](crate::Restored) or [`LoadFailed`](crate::LoadFailed).
    fn load(&mut self, slot: impl Into<String>);
    /// Loads the latest autosave.
    fn load_autosave(&mut self);
    /// Loads `slot`, or its newest good backup if it is damaged.
    fn recover(&mut self, slot: impl Into<String>);
    /// Keeps the game as it is at the end of this frame in memory, for [`Self::rewind`].
    fn checkpoint(&mut self);
    /// Restores the newest checkpoint, and discards it unless it is the only one.
    fn rewind(&mut self);
    /// Discards every stored level, and returns saved entities and resources to their state after `Startup`.
    fn new_game(&mut self);
    /// Stores the current level in memory, and enters `level` with the [`Carried`](crate::Carried) entities.
    fn travel(&mut self, level: impl Into<String>);
    /// Moves the saved `entity`, with its descendants, to `level`. They are despawned unless that is open.
    fn send_to_level(&mut self, entity: Entity, level: impl Into<String>);
    /// In [`BuildLevel`](crate::BuildLevel): spawns every entity of a level from [`Self::save_level`] as a
    /// placed one.
    fn place_built(&mut self, slot: impl Into<String>);
    /// Replaces the game, as a load does, with a `world` from [`capture`](crate::capture) or
    /// [`savestone::World::from_text`].
    fn restore(&mut self, world: savestone::World);
    /// Triggers [`Listed`](crate::Listed) or [`Failed`](crate::Failed), as do the three commands below.
    fn list_slots(&mut self);
    /// Deletes `slot` and its backups.
    fn delete_slot(&mut self, slot: impl Into<String>);
    /// Copies the slot `from` to the unused name `to`.
    fn copy_slot(&mut self, from: impl Into<String>, to: impl Into<String>);
    /// Renames the slot `from` to the unused name `to`.
    fn rename_slot(&mut self, from: impl Into<String>, to: impl Into<String>);
    /// Loads the latest slot of any playthrough.
    fn continue_game(&mut self);
    /// Opens `level` besides the current one, unless it is open. Triggers [`Restored`](crate::Restored).
    fn open_level(&mut self, level: impl Into<String>);
    /// Stores an open `level` other than the current one, and despawns it. Triggers
    /// [`LevelClosed`](crate::LevelClosed).
    fn close_level(&mut self, level: impl Into<String>);
    /// Returns `level` to the state of a first visit. A placed entity that is now in another level, or is
    /// carried, stays as it is. Triggers [`Restored`](crate::Restored).
    fn reset_level(&mut self, level: impl Into<String>);
    /// Saves the saved entity `root` and its descendants alone.
    fn save_tree(&mut self, root: Entity, slot: impl Into<String>);
    /// Spawns a new copy of the tree in `slot`, as of a blueprint. Triggers
    /// [`TreeSpawned`](crate::TreeSpawned) or [`LoadFailed`](crate::LoadFailed).
    fn spawn_tree(&mut self, slot: impl Into<String>);
    /// Like [`Self::spawn_tree`], but as the very entities that were saved, as for a player who rejoins.
    /// References to them are valid again, and any of them that still exist are replaced.
    fn restore_tree(&mut self, slot: impl Into<String>);
    /// Triggers [`PlaythroughsListed`](crate::PlaythroughsListed) or [`Failed`](crate::Failed), as does the
    /// command below.
    fn list_playthroughs(&mut self);
    /// Deletes every slot of `playthrough`.
    fn delete_playthrough(&mut self, playthrough: PlaythroughId);
    /// Loads an earlier file of a slot, and changes no file.
    fn load_from_history(&mut self, entry: HistoryEntry);
    /// Triggers [`HistoryListed`](crate::HistoryListed) or [`Failed`](crate::Failed), as do the two commands
    /// below.
    fn list_history(&mut self, slot: impl Into<String>);
    /// Makes `entry` the current file of its slot, and archives the file that it replaces.
    fn restore_from_history(&mut self, entry: HistoryEntry);
    /// Deletes the earlier file `entry`.
    fn delete_from_history(&mut self, entry: HistoryEntry);
    /// In [`ContinueBuild`](crate::ContinueBuild): runs that schedule again in the next frame. `progress` is
    /// from 0 to 1.
    fn keep_building(&mut self, progress: f32);
}

const MISSING_PLUGIN_MESSAGE: &str = "add the `SavePlugin` to the app";

fn queue_request(commands: &mut Commands, request: Request<Entity>) {
    commands.queue(|world: &mut World| {
        let mut requests = world.get_resource_mut::<PendingRequests>().expect(MISSING_PLUGIN_MESSAGE);
        requests.requests.push(request);
    });
}

impl SaveCommands for Commands<'_, '_> {
    fn save(&mut self, slot: impl Into<String>) {
        queue_request(self, Request::Save(slot.into()));
    }

    fn autosave(&mut self) {
        queue_request(self, Request::Autosave);
    }

    fn save_level(&mut self, slot: impl Into<String>) {
        queue_request(self, Request::SaveLevel(slot.into()));
    }

    fn load(&mut self, slot: impl Into<String>) {
        queue_request(self, Request::Load(slot.into()));
    }

    fn load_autosave(&mut self) {
        queue_request(self, Request::LoadAutosave);
    }

    fn recover(&mut self, slot: impl Into<String>) {
        queue_request(self, Request::Recover(slot.into()));
    }

    fn checkpoint(&mut self) {
        queue_request(self, Request::Checkpoint);
    }

    fn rewind(&mut self) {
        queue_request(self, Request::Rewind);
    }

    fn new_game(&mut self) {
        queue_request(self, Request::NewGame);
    }

    fn travel(&mut self, level: impl Into<String>) {
        queue_request(self, Request::Travel(level.into()));
    }

    fn send_to_level(&mut self, entity: Entity, level: impl Into<String>) {
        queue_request(self, Request::SendToLevel(entity, level.into()));
    }

    fn place_built(&mut self, slot: impl Into<String>) {
        let slot = slot.into();
        self.queue(|world: &mut World| {
            world
                .get_resource_mut::<BuildRequests>()
                .expect(MISSING_PLUGIN_MESSAGE)
                .built_level_slots
                .push(slot);
        });
    }

    fn restore(&mut self, world: savestone::World) {
        queue_request(self, Request::Restore(Box::new(world)));
    }

    fn list_slots(&mut self) {
        queue_request(self, Request::ListSlots);
    }

    fn delete_slot(&mut self, slot: impl Into<String>) {
        queue_request(self, Request::DeleteSlot(slot.into()));
    }

    fn copy_slot(&mut self, from: impl Into<String>, to: impl Into<String>) {
        queue_request(self, Request::CopySlot(from.into(), to.into()));
    }

    fn rename_slot(&mut self, from: impl Into<String>, to: impl Into<String>) {
        queue_request(self, Request::RenameSlot(from.into(), to.into()));
    }

    fn continue_game(&mut self) {
        queue_request(self, Request::LoadLatest);
    }

    fn open_level(&mut self, level: impl Into<String>) {
        queue_request(self, Request::OpenLevel(level.into()));
    }

    fn close_level(&mut self, level: impl Into<String>) {
        queue_request(self, Request::CloseLevel(level.into()));
    }

    fn reset_level(&mut self, level: impl Into<String>) {
        queue_request(self, Request::ResetLevel(level.into()));
    }

    fn save_tree(&mut self, root: Entity, slot: impl Into<String>) {
        queue_request(self, Request::SaveTree(root, slot.into()));
    }

    fn spawn_tree(&mut self, slot: impl Into<String>) {
        queue_request(self, Request::SpawnTree(slot.into()));
    }

    fn restore_tree(&mut self, slot: impl Into<String>) {
        queue_request(self, Request::RestoreTree(slot.into()));
    }

    fn list_playthroughs(&mut self) {
        queue_request(self, Request::ListPlaythroughs);
    }

    fn delete_playthrough(&mut self, playthrough: PlaythroughId) {
        queue_request(self, Request::DeletePlaythrough(playthrough));
    }

    fn load_from_history(&mut self, entry: HistoryEntry) {
        queue_request(self, Request::LoadFromHistory(Box::new(entry)));
    }

    fn list_history(&mut self, slot: impl Into<String>) {
        queue_request(self, Request::ListHistory(slot.into()));
    }

    fn restore_from_history(&mut self, entry: HistoryEntry) {
        queue_request(self, Request::RestoreFromHistory(Box::new(entry)));
    }

    fn delete_from_history(&mut self, entry: HistoryEntry) {
        queue_request(self, Request::DeleteFromHistory(Box::new(entry)));
    }

    fn keep_building(&mut self, progress: f32) {
        self.queue(move |world: &mut World| {
            let mut requests = world.get_resource_mut::<BuildRequests>().expect(MISSING_PLUGIN_MESSAGE);
            requests.progress = Some(requests.progress.unwrap_or(1.0).min(progress));
        });
    }
}

/// Returns a system that autosaves after each `period` of time during which `is_playing` held. It must not
/// hold in a menu, or the latest autosave would be that of an empty playthrough.
///
/// ```
/// # use std::time::Duration;
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// # #[derive(States, Debug, Clone, PartialEq, Eq, Hash)]
/// # enum Screen { Playing }
/// App::new().add_systems(Update, autosave_every(Duration::from_secs(300), in_state(Screen::Playing)));
/// ```
pub fn autosave_every<M>(
    period: Duration,
    is_playing: impl SystemCondition<M>,
) -> ScheduleConfigs<ScheduleSystem> {
    let autosave_when_due = move |mut commands: Commands, time: Res<Time>, mut elapsed: Local<Duration>| {
        *elapsed += time.delta();
        if *elapsed >= period {
            *elapsed = Duration::ZERO;
            commands.autosave();
        }
    };
    autosave_when_due.run_if(is_playing)
}
