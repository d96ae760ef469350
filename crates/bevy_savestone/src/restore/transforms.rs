//! Updates `GlobalTransform` right after a restore, since Bevy does so only in `PostUpdate`.

use bevy_ecs::prelude::*;
use bevy_transform::systems::{
    StaticTransformOptimizations, mark_dirty_trees, propagate_parent_transforms, sync_simple_transforms,
};

/// It does nothing in an app without Bevy's `TransformPlugin`.
pub(crate) fn propagate_transforms(world: &mut World) {
    if world.contains_resource::<StaticTransformOptimizations>() {
        // These systems fail only if that resource is missing.
        _ = world.run_system_cached(mark_dirty_trees);
        _ = world.run_system_cached(propagate_parent_transforms);
        _ = world.run_system_cached(sync_simple_transforms);
    }
}
