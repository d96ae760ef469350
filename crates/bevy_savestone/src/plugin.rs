//! The plugin: its settings, and the systems that run it at the start and at the end of each frame.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bevy_app::MainScheduleOrder;
use bevy_app::prelude::*;
use bevy_ecs::change_detection::CheckChangeTicks;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::message::MessageCursor;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{ScheduleLabel, SingleThreadedExecutor};
use bevy_time::{Time, Virtual};
use bevy_window::AppLifecycle;
use savestone::engine::{FramePhase, SessionSettings};
use savestone::{Result, Saves, Snapshot};

use crate::adapter_state::AdapterSettings;
use crate::codec::Reflected;
use crate::commands::PendingRequests;
use crate::level::{BuildLevel, BuildRequests, ContinueBuild, CurrentLevel};
use crate::markers::{
    Carried, InStreamedLevel, MarkerChanges, Placed, PlayTime, RequestedBeforeTransition, Save,
};
use crate::origin::Origin;
use crate::register::SaveApp;
use crate::scenery::Scenery;
use crate::state::{Savestone, start_session};
use crate::timing::{RestoreTiming, apply_delta_limit, remove_delta_limit};
use crate::update::update_session;

/// Saves and loads the entities that have [`Save`](crate::Save), and the types that are registered with
/// [`SaveApp`].
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// let plugin = SavePlugin::for_game("My Game")
///     .starting_in("town")
///     .describing(|_world, snapshot| snapshot.title("Chapter 1"));
/// App::new().add_plugins(plugin);
/// ```
#[derive(Clone)]
pub struct SavePlugin {
    settings: SessionSettings,
    adapter_settings: AdapterSettings,
}

impl std::fmt::Debug for SavePlugin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("SavePlugin").field("settings", &self.settings).finish_non_exhaustive()
    }
}

/// The system sets in which the plugin runs.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// # fn copy_physics_into_components() {}
/// App::new().add_systems(Last, copy_physics_into_components.before(SaveSystems::Capture));
/// ```
#[derive(SystemSet, Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SaveSystems {
    /// In `PreUpdate`: loads, rewinds and travel replace the saved entities and resources.
    Restore,
    /// In `Last`: saves and checkpoints copy them.
    Capture,
}

impl SavePlugin {
    /// Keeps the slots in `directory`.
    pub fn in_folder(directory: impl Into<PathBuf>) -> Self {
        let directory = directory.into();
        Self::new(move || Saves::open(&directory))
    }

    /// Keeps the slots in the user's data directory, as [`Saves::for_game`] does.
    pub fn for_game(game: impl Into<String>) -> Self {
        let game = game.into();
        Self::new(move || Saves::for_game(&game))
    }

    /// Uses the [`Saves`] that `open` returns, with its store, backups, key and version. If `open` fails, so
    /// does the command that needed it, and the next command calls it again.
    pub fn new(open: impl Fn() -> Result<Saves> + Send + Sync + 'static) -> Self {
        Self { settings: SessionSettings::new(open), adapter_settings: AdapterSettings::default() }
    }

    /// Starts a new game in `level`, instead of `main`.
    #[must_use]
    pub fn starting_in(mut self, level: impl Into<String>) -> Self {
        self.settings.first_level = level.into();
        self
    }

    /// Calls `describe` for each save, to add a title or fields for a menu. The level and the play time are
    /// set already.
    #[must_use]
    pub fn describing(
        mut self,
        describe: impl Fn(&World, Snapshot) -> Snapshot + Send + Sync + 'static,
    ) -> Self {
        self.adapter_settings.describe = Some(Arc::new(describe));
        self
    }

    /// Spreads the spawning of a load, a new game or travel over several frames, with about `budget` for
    /// each. Show a loading screen meanwhile: [`Restoring`](crate::Restoring) exists, virtual time is paused,
    /// and saves wait.
    #[must_use]
    pub fn with_restore_budget(mut self, budget: Duration) -> Self {
        self.settings.restore_budget = Some(budget);
        self
    }

    /// Lets saves name the asset paths that pass `filter`, among those that are refused because another
    /// player's save could abuse them: absolute paths, those that leave their source through `..`, and `http`
    /// and `https` addresses.
    #[cfg(feature = "assets")]
    #[must_use]
    pub fn allowing_asset_paths(
        mut self,
        filter: impl Fn(&bevy_asset::AssetPath) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.adapter_settings.asset_library = crate::context::AssetLibrary::new(Some(Arc::new(filter)));
        self
    }

    /// Limits the memory of checkpoints to `bytes`, instead of 64 MiB.
    #[must_use]
    pub fn with_checkpoint_memory(mut self, bytes: u64) -> Self {
        self.settings.checkpoint_memory = bytes;
        self
    }
}

/// Runs right after `PreUpdate`, so that what a click requests there happens before the state that it sets is
/// entered.
#[derive(ScheduleLabel, Debug, Clone, PartialEq, Eq, Hash)]
struct BeforeStateTransition;

/// Runs after `Last`, in which Bevy sends `AppExit` for a closed window.
#[derive(ScheduleLabel, Debug, Clone, PartialEq, Eq, Hash)]
struct BeforeExit;

impl Plugin for SavePlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<PendingRequests>()
            .init_resource::<MarkerChanges>()
            .init_resource::<BuildRequests>()
            .init_resource::<RequestedBeforeTransition>()
            .init_resource::<Scenery>()
            .init_resource::<RestoreTiming>()
            .init_resource::<PlayTime>()
            .init_resource::<AppTypeRegistry>()
            .insert_resource(CurrentLevel(self.settings.first_level.clone()))
            .init_schedule(BuildLevel)
            .init_schedule(ContinueBuild);
        app.register_type::<Save>().register_type::<Placed>().register_type::<Carried>();
        app.world_mut().register_component::<InStreamedLevel>();
        app.save_relationship::<ChildOf>("savestone/parent")
            .save_component::<Reflected<Disabled>>("savestone/disabled")
            .save_component::<Carried>("savestone/carried")
            .save_component::<Origin>("savestone/origin")
            .save_resource::<PlayTime>("savestone/play time");
        #[cfg(feature = "render")]
        crate::render::register_render_types(app);
        #[cfg(feature = "scenes")]
        crate::scene_systems::register_scene_types(app);

        let plugin = self.clone();
        app.add_systems(
            PreUpdate,
            (move |world: &mut World| start_frame(world, &plugin)).in_set(SaveSystems::Restore),
        )
        .add_systems(Last, (count_play_time, end_frame).chain().in_set(SaveSystems::Capture))
        .add_observer(clear_capture_cache);
        app.add_systems(BeforeStateTransition, |world: &mut World| update_session(world, FramePhase::Start))
            .add_systems(BeforeExit, finish_frame)
            .add_systems(Main, insert_schedules.run_if(run_once).before(Main::run_main));
        for label in [BeforeStateTransition.intern(), BeforeExit.intern()] {
            app.edit_schedule(label, |schedule| {
                schedule.set_executor(SingleThreadedExecutor::new());
            });
        }
    }
}

/// It runs when all plugins have been built, since one that is added later would otherwise put its schedules
/// in between.
fn insert_schedules(mut order: ResMut<MainScheduleOrder>) {
    order.insert_after(PreUpdate, BeforeStateTransition);
    order.insert_after(Last, BeforeExit);
}

fn start_frame(world: &mut World, plugin: &SavePlugin) {
    remove_delta_limit(world);
    if !world.contains_resource::<Savestone>() {
        #[cfg(feature = "scenes")]
        crate::scene_systems::add_scene_systems(world);
        #[cfg(feature = "states")]
        crate::state_transition::add_state_transition_systems(world);
        start_session(world, plugin.settings.clone(), plugin.adapter_settings.clone());
    }
    update_session(world, FramePhase::Start);
}

fn end_frame(world: &mut World) {
    update_session(world, FramePhase::End);
}

fn finish_frame(world: &mut World, mut lifecycle_cursor: Local<MessageCursor<AppLifecycle>>) {
    apply_delta_limit(world);
    // Bevy runs one more frame after it has sent this message.
    let lifecycle_messages = world.get_resource::<Messages<AppLifecycle>>();
    let lifecycle = lifecycle_messages.and_then(|messages| lifecycle_cursor.read(messages).last());
    if matches!(lifecycle, Some(AppLifecycle::WillSuspend | AppLifecycle::Suspended)) {
        update_session(world, FramePhase::Suspend);
    }
    if world.get_resource::<Messages<AppExit>>().is_some_and(|exits| !exits.is_empty()) {
        update_session(world, FramePhase::Exit);
    }
}

fn count_play_time(time: Option<Res<Time<Virtual>>>, mut play_time: ResMut<PlayTime>) {
    if let Some(time) = time {
        play_time.0 = play_time.0.saturating_add(time.delta());
    }
}

/// Bevy clamps old change ticks from time to time, after which they cannot be compared with the cache's tick.
fn clear_capture_cache(_: On<CheckChangeTicks>, savestone: Option<ResMut<Savestone>>) {
    if let Some(mut savestone) = savestone {
        savestone.adapter_state.capture_cache = Default::default();
    }
}
