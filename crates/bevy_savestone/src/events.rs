//! The Bevy events that report the outcome of each command. Failures are also logged.

use std::collections::BTreeSet;
use std::time::Duration;

use bevy_ecs::prelude::*;
use log::Level;
use savestone::engine::{self, Action, Cause};
use savestone::{Error, HistoryEntry, Leftovers, Playthrough, SaveReport, SlotInfo, log_message};

use crate::unregistered::OmittedTypes;

/// The number of unused fields that one restore logs.
const MAX_LOGGED_FIELDS: usize = 20;

/// A save is durable.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// App::new().add_observer(|saved: On<Saved>| println!("{} bytes in {}", saved.bytes, saved.slot));
/// ```
#[derive(Event, Debug, Clone)]
#[non_exhaustive]
pub struct Saved {
    /// The slot that was written.
    pub slot: String,
    /// The size of the file.
    pub bytes: u64,
    /// How long capturing it blocked the game.
    pub stall: Duration,
    /// Progress that was in the slot, which the game had not loaded, such as another device's. It has been
    /// archived. Ask the player which to keep.
    pub unloaded_progress: Option<HistoryEntry>,
    /// The type names of the components and resources that the save omits because they are not registered.
    /// See [`assert_all_registered`](crate::assert_all_registered).
    pub unregistered: BTreeSet<String>,
}

/// A save failed, and its slot is unchanged.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// App::new().add_observer(|failed: On<SaveFailed>| println!("Not saved: {}", failed.error));
/// ```
#[derive(Event, Debug)]
#[non_exhaustive]
pub struct SaveFailed {
    /// The slot, or `autosave`.
    pub slot: String,
    /// The cause. Its message can be shown to a player.
    pub error: Error,
}

/// A load failed, and the game is unchanged.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// App::new().add_observer(|failed: On<LoadFailed>| println!("{}: {}", failed.slot, failed.error));
/// ```
#[derive(Event, Debug)]
#[non_exhaustive]
pub struct LoadFailed {
    /// The slot, which [`recover`](crate::SaveCommands::recover) accepts. It is `autosave` if the latest save
    /// was requested and there is none.
    pub slot: String,
    /// The cause. If the file is damaged, it names the backup that [`recover`](crate::SaveCommands::recover)
    /// would load.
    pub error: Error,
}

/// A command failed that is neither a save nor a load.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// App::new().add_observer(|failed: On<Failed>| println!("Could not {}: {}", failed.action, failed.error));
/// ```
#[derive(Event, Debug)]
#[non_exhaustive]
pub struct Failed {
    /// What was requested.
    pub action: Action,
    /// The cause. Its message can be shown to a player.
    pub error: Error,
}

/// A level has been restored, with all its entities.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// App::new().add_observer(|restored: On<Restored>, mut commands: Commands| {
///     if restored.cause == Cause::Travel {
///         commands.autosave();
///     }
/// });
/// ```
#[derive(Event, Debug, Clone)]
#[non_exhaustive]
pub struct Restored {
    /// Why it was restored.
    pub cause: Cause,
    /// The stored fields that this build did not use. A renamed field without an alias is among them.
    pub leftovers: Leftovers,
}

/// An entity was spawned from its saved components. Observe this to add its unsaved ones, such as visuals.
///
/// All entities of the level exist by then. A saved value takes precedence over one that the observer
/// inserts.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// App::new().add_observer(|respawned: On<Respawned>, mut commands: Commands| {
///     commands.entity(respawned.entity).insert(Name::new("restored"));
/// });
/// ```
#[derive(EntityEvent, Debug, Clone)]
#[non_exhaustive]
pub struct Respawned {
    /// The new entity.
    pub entity: Entity,
}

/// Every slot, after [`list_slots`](crate::SaveCommands::list_slots) or a command that changes the list.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// App::new().add_observer(|listed: On<Listed>| println!("{} saves", listed.slots.len()));
/// ```
#[derive(Event, Debug)]
#[non_exhaustive]
pub struct Listed {
    /// In order of name.
    pub slots: Vec<SlotInfo>,
}

/// A level that was open besides the current one has been stored and despawned.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// App::new().add_observer(|closed: On<LevelClosed>| println!("Left {}", closed.level));
/// ```
#[derive(Event, Debug, Clone)]
#[non_exhaustive]
pub struct LevelClosed {
    /// Its name.
    pub level: String,
}

/// A tree from [`save_tree`](crate::SaveCommands::save_tree) has been spawned.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// App::new().add_observer(|spawned: On<TreeSpawned>, mut commands: Commands| {
///     commands.entity(spawned.root).insert(Transform::from_xyz(4.0, 0.0, 0.0));
/// });
/// ```
#[derive(Event, Debug, Clone)]
#[non_exhaustive]
pub struct TreeSpawned {
    /// The slot that it came from.
    pub slot: String,
    /// The entity at its top.
    pub root: Entity,
}

/// Every playthrough, after a command that lists or deletes them.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// App::new().add_observer(|listed: On<PlaythroughsListed>| println!("{} games", listed.playthroughs.len()));
/// ```
#[derive(Event, Debug)]
#[non_exhaustive]
pub struct PlaythroughsListed {
    /// Latest first.
    pub playthroughs: Vec<Playthrough>,
}

/// The earlier files of a slot, after a command that lists or changes them.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// App::new().add_observer(|listed: On<HistoryListed>| println!("{} earlier saves", listed.entries.len()));
/// ```
#[derive(Event, Debug, Clone)]
#[non_exhaustive]
pub struct HistoryListed {
    /// The slot.
    pub slot: String,
    /// Newest first.
    pub entries: Vec<HistoryEntry>,
}

/// Triggers the Bevy event that corresponds to the session's `event`.
pub(crate) fn trigger_event(world: &mut World, event: engine::Event<Entity>) {
    match event {
        engine::Event::Saved { report: SaveReport { slot, bytes, unloaded_progress, .. }, stall } => {
            let unregistered = world.get_resource_or_init::<OmittedTypes>().latest_names.clone();
            world.trigger(Saved { slot, bytes, stall, unloaded_progress, unregistered });
        }
        engine::Event::SaveFailed { slot, error } => {
            log_message(Level::Error, format_args!("could not save {slot:?}: {error}"));
            world.trigger(SaveFailed { slot, error });
        }
        engine::Event::Restored { cause, leftovers } => {
            for path in leftovers.unused.iter().take(MAX_LOGGED_FIELDS) {
                log_message(Level::Warn, format_args!("the save holds {path}, which the game does not use"));
            }
            world.trigger(Restored { cause, leftovers });
        }
        engine::Event::LoadFailed { slot, error } => {
            log_message(Level::Error, format_args!("could not load {slot:?}: {error}"));
            world.trigger(LoadFailed { slot, error });
        }
        engine::Event::LevelClosed { level } => world.trigger(LevelClosed { level }),
        engine::Event::TreeSpawned { slot, root } => world.trigger(TreeSpawned { slot, root }),
        engine::Event::PlaythroughsListed(playthroughs) => world.trigger(PlaythroughsListed { playthroughs }),
        engine::Event::HistoryListed { slot, entries } => world.trigger(HistoryListed { slot, entries }),
        engine::Event::Listed(slots) => world.trigger(Listed { slots }),
        engine::Event::Failed { action, error } => {
            log_message(Level::Error, format_args!("could not {action}: {error}"));
            world.trigger(Failed { action, error });
        }
    }
}
