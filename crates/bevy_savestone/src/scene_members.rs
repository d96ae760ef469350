//! Keeps track of the entities of a scene that the game, and not the scene file, marks with `Save`.
//!
//! A *member* is an entity that Bevy has spawned for a scene. One with `Save` must also be `Placed`, so that
//! it gets its saved values each time that the scene is spawned, and is not spawned a second time by a load.

use bevy_ecs::prelude::*;
use savestone::engine::PlacedKey;

use crate::markers::{Placed, Save, SceneMember};
use crate::query::create_query;
use crate::state::run_with_session;

/// Matches the members on which the game has inserted `Save`.
pub(crate) type LacksKey = (With<SceneMember>, With<Save>, Without<Placed>);

/// Inserts `Placed` on the members that `query` finds.
pub(crate) fn place_marked_members(world: &mut World, query: &mut QueryState<Entity, LacksKey>) {
    let batch = Vec::from_iter(query.iter(world).map(|entity| (entity, Placed::default())));
    world.insert_batch(batch);
}

/// Marks those of the unsaved members `entities` that the game marked earlier in this playthrough.
pub(crate) fn mark_recorded_members(world: &mut World, entities: impl IntoIterator<Item = Entity>) {
    let mut batch = Vec::new();
    _ = run_with_session(world, |session, adapter| {
        for entity in entities {
            let Some(member) = adapter.world.get::<SceneMember>(entity) else { continue };
            let key = PlacedKey::in_scene(&member.key, member.owner);
            let (_, was_placed) = session.find_placed_id(adapter, entity, &key);
            if was_placed {
                batch.push((entity, (Save, Placed::default())));
            }
        }
    });
    world.insert_batch_if_new(batch);
}

pub(crate) fn list_unsaved_members(world: &mut World) -> Vec<Entity> {
    create_query::<Entity, (With<SceneMember>, Without<Save>)>(world).iter(world).collect()
}
