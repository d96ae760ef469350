//! Queries that also match disabled entities, which are saved and restored like any others.

use bevy_ecs::change_detection::{ComponentTicks, Tick};
use bevy_ecs::entity_disabling::DefaultQueryFilters;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{QueryData, QueryFilter};

/// Runs `work` without Bevy's default query filters, so that the queries it creates match disabled entities.
pub(crate) fn run_including_disabled<T>(world: &mut World, work: impl FnOnce(&mut World) -> T) -> T {
    world.init_resource::<DefaultQueryFilters>();
    world.resource_scope(|world, _: Mut<DefaultQueryFilters>| work(world))
}

/// Returns a query that matches disabled entities too.
pub(crate) fn create_query<D: QueryData, F: QueryFilter>(world: &mut World) -> QueryState<D, F> {
    run_including_disabled(world, World::query_filtered)
}

/// Returns a predicate that is true for a component that has changed between `tick` and now.
pub(crate) fn create_change_filter(tick: Tick, world: &World) -> impl Fn(ComponentTicks) -> bool + use<> {
    let now = world.read_change_tick();
    move |ticks| ticks.is_changed(tick, now)
}
