//! Defines [`Reflected`], the codec for types that implement `Reflect`.
//!
//! Deserialization takes the type registry from the plugin's thread-local serde context, so it fails
//! outside a load.

use std::marker::PhantomData;

use bevy_reflect::{FromReflect, GetTypeRegistration, TypeRegistry, Typed};
use serde::{Deserializer, Serialize, Serializer, de};

use super::entity_mapper::MapEntitiesFn;
use super::reflect_entities::{EntityPresence, detect_entities, map_reflected_entities};
use super::reflect_read::deserialize_reflected;
use super::reflect_write::SerializableReflect;
use super::save_codec::SaveCodec;
use crate::context::with_serde_context;

/// The [`SaveCodec`] that saves a `T` through `Reflect` instead of serde.
///
/// The stored layout is the one that serde's derive macros produce, so a type can switch between
/// reflection and serde and still load its old saves.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_savestone::prelude::*;
///
/// #[derive(Component, Reflect)]
/// struct Inventory {
///     gold: u32,
///     owner: Option<Entity>,
/// }
///
/// App::new().save_component::<Reflected<Inventory>>("inventory");
/// ```
#[derive(Debug)]
pub struct Reflected<T>(PhantomData<fn() -> T>);

impl<T: FromReflect + Typed + GetTypeRegistration> SaveCodec for Reflected<T> {
    type Value = T;

    fn register_types(types: &mut TypeRegistry) {
        types.register::<T>();
    }

    fn serialize_value<S: Serializer>(
        value: &T,
        types: &TypeRegistry,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        SerializableReflect { value, types }.serialize(serializer)
    }

    fn deserialize_value<'de, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
        let types = with_serde_context(|types, _| Ok(types.clone())).map_err(de::Error::custom)?;
        deserialize_reflected(&types.read(), deserializer)
    }

    fn clone_value(value: &T) -> Option<T> {
        if let Ok(boxed_clone) = value.reflect_clone()
            && let Ok(clone) = boxed_clone.take()
        {
            return Some(clone);
        }
        // `reflect_clone` can fail on a `#[reflect(ignore)]` field, which `from_reflect` sets to its default.
        T::from_reflect(value)
    }

    fn select_entity_mapper(declared_mapper: MapEntitiesFn<T>) -> Option<MapEntitiesFn<T>> {
        match detect_entities(T::type_info()) {
            EntityPresence::Reflected => Some(|value, mapper| map_reflected_entities(value, mapper)),
            EntityPresence::Unknown => Some(declared_mapper),
            EntityPresence::Absent => None,
        }
    }
}
