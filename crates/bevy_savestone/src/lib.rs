#![doc = include_str!("../README.md")]

mod adapter;
mod adapter_state;
#[cfg(feature = "assets")]
mod asset_library;
mod batch;
mod capture;
mod capture_source;
mod codec;
mod commands;
mod context;
mod decode;
mod error;
mod events;
#[cfg(feature = "assets")]
pub mod handle;
mod handler;
mod hierarchy;
mod hooks;
mod inspect;
mod level;
mod locator;
mod markers;
mod migration;
mod origin;
mod plugin;
mod query;
mod references;
mod register;
#[cfg(feature = "render")]
mod render;
mod restore;
#[cfg(feature = "scenes")]
mod scene_instance;
#[cfg(feature = "scenes")]
mod scene_members;
#[cfg(feature = "scenes")]
mod scene_systems;
mod scenery;
mod schema;
mod spawn_watch;
mod state;
#[cfg(feature = "states")]
mod state_transition;
#[cfg(feature = "render")]
mod thumbnail;
mod timing;
mod unregistered;
mod unsaved_targets;
mod update;

pub use codec::{Alias, CallbackMapper, MapEntitiesFn, MutableAccess, Reflected, SaveCodec};
pub use commands::{SaveCommands, autosave_every};
pub use error::PluginError;
pub use events::{
    Failed, HistoryListed, LevelClosed, Listed, LoadFailed, PlaythroughsListed, Respawned, Restored,
    SaveFailed, Saved, TreeSpawned,
};
#[cfg(feature = "names")]
pub use inspect::assert_all_registered;
pub use inspect::{capture, check_old_saves, unregistered};
pub use level::{BuildLevel, ContinueBuild, CurrentLevel, in_level};
pub use markers::{Carried, Placed, PlayTime, Restoring, Save, SaveId};
pub use plugin::{SavePlugin, SaveSystems};
pub use register::SaveApp;
pub use savestone;
pub use savestone::engine::{Action, Cause};
#[cfg(feature = "scenes")]
pub use scene_systems::wait_for_scenes;
pub use state::Savestone;
#[cfg(feature = "render")]
pub use thumbnail::{ThumbnailCamera, thumbnail_image};

/// The items that most games use.
pub mod prelude {
    #[cfg(feature = "render")]
    pub use crate::ThumbnailCamera;
    #[cfg(feature = "scenes")]
    pub use crate::wait_for_scenes;
    pub use crate::{
        Alias, BuildLevel, Carried, Cause, ContinueBuild, CurrentLevel, Failed, HistoryListed, LevelClosed,
        Listed, LoadFailed, Placed, PlaythroughsListed, Reflected, Respawned, Restored, Restoring, Save,
        SaveApp, SaveCommands, SaveFailed, SavePlugin, SaveSystems, Saved, Savestone, TreeSpawned,
        autosave_every, in_level,
    };
}
