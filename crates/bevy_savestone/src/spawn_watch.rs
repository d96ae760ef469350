//! Lists the saved entities that are spawned between two points of a frame, at almost no cost if there are
//! none.

use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;

use crate::markers::{MarkerChanges, Save, SaveId};
use crate::query::create_query;

#[derive(Clone, Copy, Default)]
pub(crate) struct SpawnWatch {
    tick: Tick,
    spawn_count: u64,
}

/// Returns the number of entities that have ever received [`Save`].
fn count_spawns(world: &World) -> u64 {
    let Some(save) = world.component_id::<Save>() else { return 0 };
    let archetypes =
        world.archetypes().component_index().get(&save).into_iter().flat_map(|archetypes| archetypes.keys());
    let live_count: u64 = archetypes.map(|&id| u64::from(world.archetypes()[id].len())).sum();
    live_count + world.resource::<MarkerChanges>().despawn_count
}

impl SpawnWatch {
    pub fn start(world: &mut World) -> Self {
        Self { spawn_count: count_spawns(world), tick: world.increment_change_tick() }
    }

    /// Returns the saved entities that have been spawned since [`Self::start`].
    pub fn list_new_entities(self, world: &mut World) -> Vec<Entity> {
        if count_spawns(world) == self.spawn_count {
            return Vec::new();
        }
        let mut query = create_query::<Entity, (Added<SaveId>, With<Save>)>(world);
        world.last_change_tick_scope(self.tick, |world| query.iter(world).collect())
    }
}
