//! Observes what Bevy's state transitions do to saved entities.
//!
//! If leaving a state despawns saved entities, a save that has not been captured yet, such as one requested
//! in `OnExit`, must fail instead of storing the emptied world. The saved entities that entering a state
//! spawns get an `Origin`, by which a later build of the game recognises them. The unsaved ones are recorded
//! as scenery.

use bevy_ecs::archetype::Archetypes;
use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use bevy_ecs::query::Spawned;
use bevy_state::state::{StateTransition, StateTransitionSystems};

use crate::commands::PendingRequests;
use crate::level::CurrentLevel;
use crate::markers::{MarkerChanges, Restoring};
use crate::origin::record_origins;
use crate::query::create_query;
use crate::scenery::{Scenery, ScenerySource, record_scenery};
use crate::spawn_watch::SpawnWatch;
use crate::state::Savestone;

#[derive(Resource, Default)]
struct TransitionStart {
    despawn_count: u64,
    watch: SpawnWatch,
    tick: Tick,
    /// The number of entities after the old states were left.
    entity_count: usize,
}

fn record_start(world: &mut World) {
    let despawn_count = world.resource::<MarkerChanges>().despawn_count;
    *world.resource_mut::<TransitionStart>() = TransitionStart {
        despawn_count,
        tick: world.increment_change_tick(),
        watch: SpawnWatch::start(world),
        entity_count: 0,
    };
}

fn count_entities(archetypes: &Archetypes) -> usize {
    archetypes.iter().map(|archetype| archetype.entities().len()).sum()
}

fn record_exit(
    mut start: ResMut<TransitionStart>,
    archetypes: &Archetypes,
    changes: Res<MarkerChanges>,
    restoring: Option<Res<Restoring>>,
    mut requests: ResMut<PendingRequests>,
    mut scenery: ResMut<Scenery>,
) {
    start.entity_count = count_entities(archetypes);
    if changes.despawn_count > start.despawn_count && restoring.is_none() {
        requests.outdated_count = Some(requests.requests.len());
        scenery.has_lost_scene = false;
    }
}

fn record_spawned_entities(world: &mut World) {
    let TransitionStart { watch, tick, entity_count, .. } = *world.resource();
    if count_entities(world.archetypes()) != entity_count {
        let mut query = create_query::<Entity, Spawned>(world);
        let entities: Vec<Entity> = world.last_change_tick_scope(tick, |world| query.iter(world).collect());
        record_scenery(world, ScenerySource::StateTransition, &entities);
    }
    let end_tick = world.increment_change_tick();
    if let Some(mut savestone) = world.get_resource_mut::<Savestone>()
        && savestone.session.is_level_incomplete()
    {
        savestone.adapter_state.keep_transition_changes(tick.get().wrapping_add(1)..=end_tick.get());
    }
    let entities = watch.list_new_entities(world);
    if !entities.is_empty() {
        let level = world.resource::<CurrentLevel>().clone();
        record_origins(world, &level, entities.into_iter());
    }
}

/// Call it once the app runs. Bevy sets up the `StateTransition` schedule only if no plugin has created it
/// before.
pub(crate) fn add_state_transition_systems(world: &mut World) {
    use StateTransitionSystems::{DependentTransitions, EnterSchedules, ExitSchedules, TransitionSchedules};
    world.init_resource::<TransitionStart>();
    if let Some(schedule) = world.resource_mut::<Schedules>().get_mut(StateTransition) {
        schedule.add_systems((
            record_start.after(DependentTransitions).before(ExitSchedules),
            record_exit.after(ExitSchedules).before(TransitionSchedules),
            record_spawned_entities.after(EnterSchedules),
        ));
    }
}
