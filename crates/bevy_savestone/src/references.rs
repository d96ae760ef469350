//! Converts between an `Entity`, which is valid in one `World`, and an `Id`, which a save file stores in its
//! place.

use bevy_ecs::prelude::*;
use savestone::Id;
use savestone::engine::ExternalReferences;

use crate::markers::{Save, SaveId};
use crate::query::create_query;

/// Returns an `Entity` with the bits of `id`, so that a component's `Entity` field serializes as that id.
pub(crate) fn encode_id_as_entity(id: Id) -> Entity {
    Entity::try_from_bits(id.to_bits()).unwrap_or(Entity::PLACEHOLDER)
}

/// The inverse of [`encode_id_as_entity`], for a field that has just been deserialized.
pub(crate) fn decode_id_from_entity(entity: Entity) -> Id {
    Id::from_bits(entity.to_bits())
}

/// Returns the id of `entity`, or `None` if it does not exist or lacks [`Save`].
pub(crate) fn get_saved_id(world: &World, entity: Entity) -> Option<Id> {
    let entity = world.get_entity(entity).ok().filter(EntityRef::contains::<Save>)?;
    entity.get::<SaveId>().map(|id| id.0)
}

pub(crate) fn list_saved_entities(world: &mut World) -> Vec<(Id, Entity)> {
    let mut query = create_query::<(&SaveId, Entity), With<Save>>(world);
    query.iter(world).map(|(id, entity)| (id.0, entity)).collect()
}

/// Returns the entity for a stored reference to `id`, an object that has no entity in the current level.
///
/// Unless `references` has one, it is a despawned `Entity`, which Bevy never reuses. Creating it runs the
/// world's queued commands.
pub(crate) fn resolve_external_id(
    world: &mut World,
    references: &mut ExternalReferences<Entity>,
    id: Id,
) -> Entity {
    references.get_or_create_entity(id, || {
        let entity = world.spawn_empty().id();
        world.despawn(entity);
        entity
    })
}
