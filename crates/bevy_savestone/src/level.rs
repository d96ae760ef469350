//! The level that the player is in, and the schedule in which the game spawns it.

use bevy_ecs::prelude::*;
use bevy_ecs::query::Spawned;
use bevy_ecs::resource::IsResource;
use bevy_ecs::schedule::ScheduleLabel;
use bevy_ecs::system::SystemIdMarker;
use savestone::engine::LevelBuild;

use crate::query::create_query;

/// The schedule that spawns the current level. It runs at the start, on travel, when a level is opened or
/// reset, and for a load that needs an entity which the running level lacks.
///
/// Every entity that it spawns is despawned with the level. Mark those that can change as
/// [`Placed`](crate::Placed). An entity with only [`Save`](crate::Save) is kept on the first visit alone,
/// since the level stores it from then on.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// fn build_crypt(mut commands: Commands) {
///     commands.spawn(Name::new("floor"));
///     commands.spawn(Placed::new("gate"));
/// }
///
/// App::new().add_systems(BuildLevel, build_crypt.run_if(in_level("crypt")));
/// ```
#[derive(ScheduleLabel, Debug, Clone, PartialEq, Eq, Hash)]
pub struct BuildLevel;

/// The name of the level that the player is in, or that is being built.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// fn print_level(level: Res<CurrentLevel>) {
///     println!("Welcome to {}", &**level);
/// }
/// ```
#[derive(Resource, Debug, Clone, PartialEq, Eq)]
pub struct CurrentLevel(pub(crate) String);

impl std::ops::Deref for CurrentLevel {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// Returns a run condition that holds while `level` is the [`CurrentLevel`], for [`BuildLevel`] or any other
/// schedule.
pub fn in_level(level: impl Into<String>) -> impl FnMut(Res<CurrentLevel>) -> bool + Clone {
    let level = level.into();
    move |current| current.0 == level
}

/// The schedule for a build that takes several frames. It runs right after [`BuildLevel`], and again in each
/// frame for as long as one of its systems calls [`keep_building`](crate::SaveCommands::keep_building). What
/// it spawns belongs to the level.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// fn plant_forest(trees: Query<&Name>, mut commands: Commands) {
///     commands.spawn_batch((0..100).map(|_| Name::new("tree")));
///     if trees.count() < 900 {
///         commands.keep_building(trees.count() as f32 / 1000.0);
///     }
/// }
///
/// App::new().add_systems(ContinueBuild, plant_forest.run_if(in_level("forest")));
/// ```
#[derive(ScheduleLabel, Debug, Clone, PartialEq, Eq, Hash)]
pub struct ContinueBuild;

/// What the game has requested during the running step of a build.
#[derive(Resource, Default)]
pub(crate) struct BuildRequests {
    /// The arguments of `place_built`.
    pub built_level_slots: Vec<String>,
    /// The lowest argument of `keep_building`.
    pub progress: Option<f32>,
}

/// Runs [`ContinueBuild`] for the level `name`, after [`BuildLevel`] if `is_first_step`.
pub(crate) fn run_build_step(world: &mut World, name: &str, is_first_step: bool) -> LevelBuild<Entity> {
    let current_level =
        std::mem::replace(&mut *world.resource_mut::<CurrentLevel>(), CurrentLevel(name.to_owned()));
    world.resource_mut::<BuildRequests>().progress = None;
    // Bevy also uses entities for resources and for registered systems.
    let mut query = create_query::<Entity, (Spawned, Without<IsResource>, Without<SystemIdMarker>)>(world);
    let start_tick = world.increment_change_tick();
    if is_first_step {
        world.run_schedule(BuildLevel);
    }
    world.run_schedule(ContinueBuild);
    world.flush();
    let entities = world.last_change_tick_scope(start_tick, |world| query.iter(world).collect());
    world.insert_resource(current_level);
    let BuildRequests { built_level_slots, progress } =
        std::mem::take(&mut *world.resource_mut::<BuildRequests>());
    LevelBuild { entities, built_level_slots, progress }
}
