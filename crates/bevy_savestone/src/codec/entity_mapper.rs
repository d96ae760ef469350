//! Defines the types through which the plugin visits and replaces each `Entity` in a value.

use bevy_ecs::entity::{Entity, EntityMapper};

/// An [`EntityMapper`] that replaces each [`Entity`] with the result of a callback.
///
/// The plugin creates it and passes it to a [`MapEntitiesFn`]. It stores no mapping, so `set_mapped`
/// has no effect.
pub struct CallbackMapper<'a>(pub(crate) &'a mut dyn FnMut(Entity) -> Entity);

impl EntityMapper for CallbackMapper<'_> {
    fn get_mapped(&mut self, source: Entity) -> Entity {
        self.0(source)
    }

    fn set_mapped(&mut self, _source: Entity, _target: Entity) {}
}

/// A function that applies a [`CallbackMapper`] to each [`Entity`] in a `T`, such as
/// `Component::map_entities`.
pub type MapEntitiesFn<T> = fn(&mut T, &mut CallbackMapper);
