//! Gives generic code mutable access to a component if its type allows that.

use bevy_ecs::component::{ComponentMutability, Immutable, Mutable};
use bevy_ecs::prelude::*;

/// Implemented by the `Mutability` of every component. A load uses it to overwrite a value without running
/// its hooks.
///
/// Only generic code has to name it:
///
/// ```
/// # use bevy::prelude::*;
/// use bevy_savestone::{MutableAccess, SaveApp, SaveCodec};
///
/// fn save_mod_component<T: SaveCodec<Value: Component<Mutability: MutableAccess>>>(app: &mut App, name: &str) {
///     app.save_component::<T>(&format!("my mod/{name}"));
/// }
/// ```
pub trait MutableAccess: ComponentMutability + Sized {
    /// Returns the `C` of `entity`, or `None` if it has none or `C` is immutable.
    fn get_component_mut<C: Component<Mutability = Self>>(
        world: &mut World,
        entity: Entity,
    ) -> Option<Mut<'_, C>>;
}

impl MutableAccess for Mutable {
    fn get_component_mut<C: Component<Mutability = Self>>(
        world: &mut World,
        entity: Entity,
    ) -> Option<Mut<'_, C>> {
        world.get_mut(entity)
    }
}

impl MutableAccess for Immutable {
    fn get_component_mut<C: Component<Mutability = Self>>(_: &mut World, _: Entity) -> Option<Mut<'_, C>> {
        None
    }
}
