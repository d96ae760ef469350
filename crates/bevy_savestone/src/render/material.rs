//! Serializes a `StandardMaterial`: its reflected fields, and `cull_mode`, which reflection ignores.

use bevy_pbr::StandardMaterial;
use bevy_reflect::TypeRegistry;
use bevy_render::render_resource::Face;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::codec::{Deserialized, Reflected, SaveCodec, Serializable};

type ReflectedMaterial = Reflected<StandardMaterial>;

/// The [`SaveCodec`] for `StandardMaterial`.
pub(super) struct MaterialCodec;

/// The stored form of a material. `T` is `Serializable` in a save and `Deserialized` in a load.
#[derive(Serialize, Deserialize)]
struct StoredMaterial<T> {
    fields: T,
    cull_mode: Option<Face>,
}

impl SaveCodec for MaterialCodec {
    type Value = StandardMaterial;

    fn register_types(types: &mut TypeRegistry) {
        ReflectedMaterial::register_types(types);
    }

    fn serialize_value<S: Serializer>(
        material: &StandardMaterial,
        types: &TypeRegistry,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        StoredMaterial {
            fields: Serializable::<ReflectedMaterial>(material, types),
            cull_mode: material.cull_mode,
        }
        .serialize(serializer)
    }

    fn deserialize_value<'de, D: Deserializer<'de>>(deserializer: D) -> Result<StandardMaterial, D::Error> {
        let StoredMaterial { fields: Deserialized::<ReflectedMaterial>(material), cull_mode } =
            StoredMaterial::deserialize(deserializer)?;
        Ok(StandardMaterial { cull_mode, ..material })
    }

    fn clone_value(material: &StandardMaterial) -> Option<StandardMaterial> {
        Some(material.clone())
    }
}
