//! Walks up Bevy's hierarchy of `ChildOf` links.

use bevy_ecs::prelude::*;

pub(crate) fn get_parent(world: &World, entity: Entity) -> Option<Entity> {
    world.get(entity).map(ChildOf::parent)
}

/// Returns `entity`, and then its ancestors from its parent up to the root.
pub(crate) fn iter_path_to_root(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    std::iter::successors(Some(entity), |&child| get_parent(world, child))
}
