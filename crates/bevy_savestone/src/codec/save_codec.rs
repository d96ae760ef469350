//! Defines [`SaveCodec`], implements it for serde types, and adapts any codec to serde's traits.

use std::any::type_name;

use bevy_ecs::entity::Entity;
use bevy_reflect::TypeRegistry;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::entity_mapper::{CallbackMapper, MapEntitiesFn};
use super::scan;

/// Specifies how a registered type is serialized, deserialized and cloned.
///
/// Every type that implements `Clone`, `Serialize` and `Deserialize` is its own codec, and
/// [`Reflected<T>`](crate::Reflected) is the codec for a type that implements `Reflect`. Implement this
/// trait on a marker type to save a type that implements neither:
///
/// ```
/// use bevy::prelude::*;
/// use bevy::reflect::TypeRegistry;
/// use bevy_savestone::{SaveApp, SaveCodec};
/// use serde::{Deserialize, Deserializer, Serialize, Serializer};
///
/// #[derive(Component)]
/// struct Fuel(u32);
///
/// struct FuelCodec;
///
/// impl SaveCodec for FuelCodec {
///     type Value = Fuel;
///
///     fn serialize_value<S: Serializer>(
///         fuel: &Fuel,
///         _types: &TypeRegistry,
///         serializer: S,
///     ) -> Result<S::Ok, S::Error> {
///         fuel.0.serialize(serializer)
///     }
///
///     fn deserialize_value<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Fuel, D::Error> {
///         u32::deserialize(deserializer).map(Fuel)
///     }
///
///     fn clone_value(fuel: &Fuel) -> Option<Fuel> {
///         Some(Fuel(fuel.0))
///     }
/// }
///
/// App::new().save_component::<FuelCodec>("fuel");
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be saved",
    note = "derive `Clone`, `Serialize` and `Deserialize`, or derive `Reflect` and register `Reflected<{Self}>`"
)]
pub trait SaveCodec: 'static {
    /// The component, resource, state or asset type that this codec saves.
    type Value: Send + Sync + 'static;

    /// Adds the reflected types that this codec needs to the app's type registry. The plugin calls it
    /// when the codec is registered. The default adds none.
    fn register_types(_types: &mut TypeRegistry) {}

    /// Serializes `value`. `types` is the app's type registry.
    ///
    /// # Errors
    /// If `serializer` fails, or if `value` contains data that this codec cannot store.
    fn serialize_value<S: Serializer>(
        value: &Self::Value,
        types: &TypeRegistry,
        serializer: S,
    ) -> Result<S::Ok, S::Error>;

    /// Deserializes a value that [`serialize_value`](Self::serialize_value) wrote.
    ///
    /// # Errors
    /// If `deserializer` fails, or if the stored data is not a valid [`Value`](Self::Value).
    fn deserialize_value<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self::Value, D::Error>;

    /// Returns a clone of `value`, or `None` if it cannot be cloned.
    fn clone_value(value: &Self::Value) -> Option<Self::Value>;

    /// Returns the function that maps each `Entity` in a value, or `None` if the type contains none.
    ///
    /// The argument is the type's own `Component::map_entities`. The default returns `None`, so a codec
    /// whose value contains an `Entity` must override this method.
    fn select_entity_mapper(
        _declared_mapper: MapEntitiesFn<Self::Value>,
    ) -> Option<MapEntitiesFn<Self::Value>> {
        None
    }

    /// Returns a lower bound on the number of `Entity` values in the value, or `None` if it is certain
    /// that there are none.
    ///
    /// With `None`, a save does not clone the value to map its entities. With `Some(count)`, a save fails
    /// if the function from [`select_entity_mapper`](Self::select_entity_mapper) visits fewer than `count`
    /// entities. The default, `Some(0)`, is correct for every value.
    fn count_entities(_value: &Self::Value) -> Option<usize> {
        Some(0)
    }
}

impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> SaveCodec for T {
    type Value = T;

    #[inline(always)]
    fn serialize_value<S: Serializer>(value: &T, _: &TypeRegistry, serializer: S) -> Result<S::Ok, S::Error> {
        value.serialize(serializer)
    }

    #[inline(always)]
    fn deserialize_value<'de, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
        T::deserialize(deserializer)
    }

    fn clone_value(value: &T) -> Option<T> {
        Some(value.clone())
    }

    fn select_entity_mapper(declared_mapper: MapEntitiesFn<T>) -> Option<MapEntitiesFn<T>> {
        Some(declared_mapper)
    }

    #[inline(always)]
    fn count_entities(value: &T) -> Option<usize> {
        scan::count_entities(value)
    }
}

#[cold]
pub(crate) fn format_unmapped_entity_error<T: SaveCodec>() -> String {
    format!(
        "an `Entity` in {} lacks `#[entities]`, and would refer to an unrelated entity after a load. A field's own type, \
         like a resource, needs `derive(MapEntities)`; a resource also needs `#[component(map_entities)]`. For a type that \
         you cannot change, register `Reflected<T>`",
        type_name::<T::Value>()
    )
}

/// Returns a clone of `value` in which `map_entity` has replaced each `Entity`, or `None` if `value`
/// contains no `Entity`. `map_entities` is the result of [`SaveCodec::select_entity_mapper`].
///
/// # Errors
/// If `value` cannot be cloned, or if it contains an `Entity` that `map_entities` does not visit.
#[inline(always)]
pub(crate) fn clone_with_mapped_entities<T: SaveCodec>(
    value: &T::Value,
    map_entities: Option<MapEntitiesFn<T::Value>>,
    map_entity: &mut dyn FnMut(Entity) -> Entity,
) -> Result<Option<T::Value>, String> {
    let Some(map_entities) = map_entities else {
        return Ok(None);
    };
    let Some(min_entity_count) = T::count_entities(value) else {
        return Ok(None);
    };
    let value_type = type_name::<T::Value>();
    let Some(mut mapped_value) = T::clone_value(value) else {
        return Err(format!("a value of type {value_type} cannot be cloned to map its entities"));
    };
    let mut mapped_count = 0;
    let mut count_and_map_entity = |entity| {
        mapped_count += 1;
        map_entity(entity)
    };
    map_entities(&mut mapped_value, &mut CallbackMapper(&mut count_and_map_entity));
    if mapped_count < min_entity_count {
        return Err(format_unmapped_entity_error::<T>());
    }
    if mapped_count == 0 {
        return Ok(None);
    }
    Ok(Some(mapped_value))
}

/// Implements `Serialize` for a borrowed value through the codec `T`.
pub(crate) struct Serializable<'a, T: SaveCodec>(pub &'a T::Value, pub &'a TypeRegistry);

impl<T: SaveCodec> Serialize for Serializable<'_, T> {
    #[inline(always)]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        T::serialize_value(self.0, self.1, serializer)
    }
}

/// Implements `Deserialize` for an owned value through the codec `T`.
pub(crate) struct Deserialized<T: SaveCodec>(pub T::Value);

impl<'de, T: SaveCodec> Deserialize<'de> for Deserialized<T> {
    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize_value(deserializer).map(Self)
    }
}
