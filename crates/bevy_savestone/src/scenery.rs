//! Records the *scenery*: the unsaved entities that the game spawns again in every run, so that a save can
//! refer to them.
//!
//! Those are spawned by `Startup`, by a level's build and by state transitions. Any other was spawned in
//! play, and a later entity with its name would be a different one.

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;

use crate::markers::{Save, SceneMember};

/// What has spawned a piece of scenery.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ScenerySource {
    Startup,
    Build,
    #[cfg_attr(not(any(feature = "scenes", feature = "states")), expect(dead_code))]
    StateTransition,
}

#[derive(Resource, Default)]
pub(crate) struct Scenery {
    pub sources: EntityHashMap<ScenerySource>,
    /// Whether the game has despawned a scene with saved entities that only entering a state again can bring
    /// back.
    pub has_lost_scene: bool,
}

/// Records the unsaved ones among `entities`.
pub(crate) fn record_scenery(world: &mut World, source: ScenerySource, entities: &[Entity]) {
    let mut sources = std::mem::take(&mut world.resource_mut::<Scenery>().sources);
    sources.retain(|&entity, _| world.get_entity(entity).is_ok());
    sources.extend(
        entities
            .iter()
            .filter(|&&entity| world.get::<Save>(entity).is_none())
            .map(|&entity| (entity, source)),
    );
    world.resource_mut::<Scenery>().sources = sources;
}

/// Returns whether `entity` has been recorded, or is part of a scene.
pub(crate) fn is_scenery(world: &World, entity: Entity) -> bool {
    world.get::<SceneMember>(entity).is_some() || world.resource::<Scenery>().sources.contains_key(&entity)
}
