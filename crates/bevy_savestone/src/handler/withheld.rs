//! Holds back a restored component until the entities that it refers to exist.
//!
//! A hook or an observer of that component, as of a physics joint, must never see a reference to an entity
//! that is still to come, as from a scene that is loading. The withheld value is saved like the component
//! itself.

use bevy_ecs::prelude::*;

use super::type_handler::{EntityFilter, RedirectEntity};
use crate::codec::{CallbackMapper, MapEntitiesFn};
use crate::query::create_query;

#[derive(Component)]
pub(super) struct Withheld<C: Component> {
    pub value: C,
    /// The despawned entities in `value` that stand for objects which have yet to appear.
    pub awaited_targets: Vec<Entity>,
}

/// Passes the references of the withheld `C`s through `redirect`, and inserts each that awaits nothing more.
pub(super) fn redirect_withheld_values<C: Component>(
    world: &mut World,
    map_entities: MapEntitiesFn<C>,
    filter: EntityFilter,
    redirect: RedirectEntity,
) {
    if world.component_id::<Withheld<C>>().is_none() {
        return;
    }
    let mut query = create_query::<Entity, With<Withheld<C>>>(world);
    for entity in Vec::from_iter(query.iter(world).filter(|&entity| filter(entity))) {
        let Some(mut withheld) =
            world.get_entity_mut(entity).ok().and_then(|mut entity| entity.take::<Withheld<C>>())
        else {
            continue;
        };
        map_entities(&mut withheld.value, &mut CallbackMapper(&mut |target| redirect(world, target)));
        withheld.awaited_targets.retain(|&target| redirect(world, target) == target);
        if withheld.awaited_targets.is_empty() {
            // A value that the game has inserted since is newer.
            world.entity_mut(entity).insert_if_new(withheld.value);
        } else {
            world.entity_mut(entity).insert(withheld);
        }
    }
}
