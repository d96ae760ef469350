//! Serializes a `Mesh`, including its custom attributes.
//!
//! The renderer assumes that built-in attributes have their standard formats and that indices are in range,
//! so both are validated on save and on load. A mesh with morph targets cannot be saved.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use bevy_asset::RenderAssetUsages;
use bevy_mesh::{
    Indices, Mesh, MeshVertexAttribute, MeshVertexAttributeId, PrimitiveTopology, VertexAttributeValues,
    VertexFormat,
};
use bevy_reflect::TypeRegistry;
use bevy_reflect::structs::Struct;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::image::ONLY_ON_THE_GPU;
use crate::codec::SaveCodec;

// `MeshVertexAttribute::name` is a `&'static str`, so each distinct loaded name is leaked. These limits on
// the number of names and on their length in bytes bound the memory that save files can make a process leak.
const MAX_NAME_COUNT: usize = 1024;
const MAX_NAME_LENGTH: usize = 256;

/// The [`SaveCodec`] for `Mesh`.
pub(super) struct MeshCodec;

/// The stored form of a mesh. Its field names, and those of [`StoredAttribute`], are part of the save format.
#[derive(Serialize, Deserialize)]
struct StoredMesh<'a> {
    topology: PrimitiveTopology,
    usage: RenderAssetUsages,
    enable_raytracing: bool,
    attributes: Vec<StoredAttribute<'a>>,
    indices: Option<Cow<'a, Indices>>,
}

#[derive(Serialize, Deserialize)]
struct StoredAttribute<'a> {
    name: Cow<'a, str>,
    id: MeshVertexAttributeId,
    values: Cow<'a, VertexAttributeValues>,
}

/// Returns a `&'static` copy of `name`, or `None` if a new copy would exceed `MAX_NAME_COUNT` or
/// `MAX_NAME_LENGTH`.
fn intern_name(name: &str) -> Option<&'static str> {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    if !names.contains(name) && names.len() < MAX_NAME_COUNT && name.len() <= MAX_NAME_LENGTH {
        names.insert(name.to_owned().leak());
    }
    names.get(name).copied()
}

impl StoredMesh<'_> {
    /// Returns an error message if a built-in attribute has the wrong format or an index is out of range.
    fn validate(&self) -> Result<(), String> {
        let built_in_attributes = [
            Mesh::ATTRIBUTE_POSITION,
            Mesh::ATTRIBUTE_NORMAL,
            Mesh::ATTRIBUTE_UV_0,
            Mesh::ATTRIBUTE_UV_1,
            Mesh::ATTRIBUTE_TANGENT,
            Mesh::ATTRIBUTE_COLOR,
        ];
        for attribute in &self.attributes {
            let format = VertexFormat::from(&*attribute.values);
            for built_in in &built_in_attributes {
                if built_in.id == attribute.id && built_in.format != format {
                    return Err(format!(
                        "the mesh attribute {} has the format {format:?}; expected {:?}",
                        built_in.name, built_in.format
                    ));
                }
            }
        }
        let vertex_count = self.attributes.iter().map(|attribute| attribute.values.len()).min().unwrap_or(0);
        if let Some(indices) = &self.indices
            && let Some(index) = indices.iter().find(|&index| index >= vertex_count)
        {
            return Err(format!("index {index} is out of range for a mesh of {vertex_count} vertices"));
        }
        Ok(())
    }
}

impl SaveCodec for MeshCodec {
    type Value = Mesh;

    fn serialize_value<S: Serializer>(
        mesh: &Mesh,
        _: &TypeRegistry,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let attributes = mesh.try_attributes().map_err(|_| ser::Error::custom(ONLY_ON_THE_GPU))?;
        // `morph_targets` exists only with Bevy's `morph` feature, so it is looked up by reflection.
        let morph_targets = mesh.field("morph_targets").and_then(|field| field.reflect_ref().as_enum().ok());
        if morph_targets.is_some_and(|morph_targets| morph_targets.variant_name() == "Data") {
            return Err(ser::Error::custom("a mesh with morph targets cannot be saved; load it from a file"));
        }
        let attributes = attributes.map(|(attribute, values)| StoredAttribute {
            name: attribute.name.into(),
            id: attribute.id,
            values: Cow::Borrowed(values),
        });
        let stored = StoredMesh {
            topology: mesh.primitive_topology(),
            usage: mesh.asset_usage,
            enable_raytracing: mesh.enable_raytracing,
            attributes: attributes.collect(),
            indices: mesh.try_indices_option().map_err(ser::Error::custom)?.map(Cow::Borrowed),
        };
        stored.validate().map_err(ser::Error::custom)?;
        stored.serialize(serializer)
    }

    fn deserialize_value<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Mesh, D::Error> {
        let stored = StoredMesh::deserialize(deserializer)?;
        stored.validate().map_err(de::Error::custom)?;
        let mut mesh = Mesh::new(stored.topology, stored.usage);
        mesh.enable_raytracing = stored.enable_raytracing;
        for StoredAttribute { name, id, values } in stored.attributes {
            let Some(name) = intern_name(&name) else {
                return Err(de::Error::custom(format_args!(
                    "mesh attribute names exceed the limit of {MAX_NAME_COUNT} distinct names of at most \
                     {MAX_NAME_LENGTH} bytes each"
                )));
            };
            mesh.insert_attribute(
                MeshVertexAttribute { name, id, format: VertexFormat::from(&*values) },
                values.into_owned(),
            );
        }
        if let Some(indices) = stored.indices {
            mesh.insert_indices(indices.into_owned());
        }
        Ok(mesh)
    }

    fn clone_value(mesh: &Mesh) -> Option<Mesh> {
        Some(mesh.clone())
    }
}
