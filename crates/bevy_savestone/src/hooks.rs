//! Tells whether any hook or observer runs when a component is inserted or removed.
//!
//! A restore takes extra steps for such components, since that code may read or change other saved values.

use bevy_ecs::component::ComponentId;
use bevy_ecs::event::EventKey;
use bevy_ecs::lifecycle::{ADD, DESPAWN, DISCARD, INSERT, REMOVE};
use bevy_ecs::prelude::*;

fn has_observer(world: &World, component: ComponentId, events: &[EventKey]) -> bool {
    let mut observers = events.iter().filter_map(|&event| world.observers().try_get_observers(event));
    observers.any(|observers| {
        !observers.global_observers().is_empty() || observers.component_observers().contains_key(&component)
    })
}

// Bevy has no getter for a hook, but setting one on a clone fails if there is one already.

pub(crate) fn has_insertion_handler(world: &World, component: ComponentId) -> bool {
    let Some(mut hooks) = world.components().get_info(component).map(|info| info.hooks().clone()) else {
        return false;
    };
    hooks.try_on_add(|_, _| {}).is_none()
        || hooks.try_on_insert(|_, _| {}).is_none()
        || has_observer(world, component, &[ADD, INSERT])
}

pub(crate) fn has_removal_handler(world: &World, component: ComponentId) -> bool {
    let Some(mut hooks) = world.components().get_info(component).map(|info| info.hooks().clone()) else {
        return false;
    };
    hooks.try_on_remove(|_, _| {}).is_none()
        || hooks.try_on_discard(|_, _| {}).is_none()
        || has_observer(world, component, &[DISCARD, REMOVE, DESPAWN])
}
