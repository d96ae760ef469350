//! Finds and maps every `Entity` in a reflected value, whether or not its field has `#[entities]`.
//!
//! Reflection cannot reach an `Entity` inside an opaque type or an ignored field.

use std::any::TypeId;
use std::collections::BTreeSet;

use bevy_ecs::entity::{Entity, EntityMapper};
use bevy_reflect::enums::VariantInfo;
use bevy_reflect::{NamedField, PartialReflect, ReflectMut, Type, TypeInfo, UnnamedField};
use foldhash::HashSet;

use super::entity_mapper::CallbackMapper;

/// Whether the values of a type can contain an `Entity`.
pub(super) enum EntityPresence {
    /// No reflected part of the type can contain one.
    Absent,
    /// Reflection reaches none, but an opaque part of the type may contain one.
    Unknown,
    /// The type may contain one that reflection reaches.
    Reflected,
}

/// Searches `root` and the types that it contains for `Entity`. Each type is visited once, so the search
/// terminates on recursive types.
pub(super) fn detect_entities(root: &'static TypeInfo) -> EntityPresence {
    let mut pending_types = vec![root];
    let mut visited_types = HashSet::<TypeId>::default();
    let mut presence = EntityPresence::Absent;
    while let Some(info) = pending_types.pop() {
        if !visited_types.insert(info.type_id()) {
            continue;
        }
        if info.is::<Entity>() || info.is::<BTreeSet<Entity>>() {
            return EntityPresence::Reflected;
        }
        match info {
            TypeInfo::Struct(info) => pending_types.extend(info.iter().filter_map(NamedField::type_info)),
            TypeInfo::TupleStruct(info) => {
                pending_types.extend(info.iter().filter_map(UnnamedField::type_info))
            }
            TypeInfo::Tuple(info) => pending_types.extend(info.iter().filter_map(UnnamedField::type_info)),
            TypeInfo::List(info) => pending_types.extend(info.item_info()),
            TypeInfo::Array(info) => pending_types.extend(info.item_info()),
            TypeInfo::Map(info) => {
                pending_types.extend(info.key_info());
                pending_types.extend(info.value_info());
            }
            TypeInfo::Enum(info) => {
                for variant in info.iter() {
                    match variant {
                        VariantInfo::Struct(variant) => {
                            pending_types.extend(variant.iter().filter_map(NamedField::type_info));
                        }
                        VariantInfo::Tuple(variant) => {
                            pending_types.extend(variant.iter().filter_map(UnnamedField::type_info));
                        }
                        VariantInfo::Unit(_) => {}
                    }
                }
            }
            // `SetInfo` has no `TypeInfo` for its element type, so the search cannot descend into it. Any
            // non-standard element type, including `Entity` itself, is assumed to contain an `Entity`.
            TypeInfo::Set(info) => {
                if !is_standard_type(&info.value_ty()) {
                    return EntityPresence::Reflected;
                }
            }
            // The test of the path detects opaque standard containers, such as `Arc<Entity>`.
            TypeInfo::Opaque(info) => {
                if !is_standard_type(info.ty()) || info.type_path().contains("Entity") {
                    presence = EntityPresence::Unknown;
                }
            }
        }
    }
    presence
}

/// Returns whether `value_type` is built into the language or defined in a crate that does not use `Entity`.
fn is_standard_type(value_type: &Type) -> bool {
    let crate_name = value_type.type_path_table().crate_name();
    matches!(crate_name, None | Some("core" | "alloc" | "std" | "bevy_platform" | "uuid"))
}

/// Applies `mapper` to each `Entity` that reflection reaches in `value`.
pub(super) fn map_reflected_entities(value: &mut dyn PartialReflect, mapper: &mut CallbackMapper) {
    if let Some(entity) = value.try_downcast_mut::<Entity>() {
        *entity = mapper.get_mapped(*entity);
        return;
    }
    // Reflection treats this set as opaque.
    if let Some(entities) = value.try_downcast_mut::<BTreeSet<Entity>>() {
        *entities = entities.iter().map(|&entity| mapper.get_mapped(entity)).collect();
        return;
    }
    let mut map_child = |child: Option<&mut dyn PartialReflect>| {
        if let Some(child) = child {
            map_reflected_entities(child, mapper);
        }
    };
    match value.reflect_mut() {
        ReflectMut::Struct(fields) => {
            for index in 0..fields.field_len() {
                map_child(fields.field_at_mut(index));
            }
        }
        ReflectMut::TupleStruct(fields) => {
            for index in 0..fields.field_len() {
                map_child(fields.field_mut(index));
            }
        }
        ReflectMut::Tuple(fields) => {
            for index in 0..fields.field_len() {
                map_child(fields.field_mut(index));
            }
        }
        ReflectMut::Enum(fields) => {
            for index in 0..fields.field_len() {
                map_child(fields.field_at_mut(index));
            }
        }
        ReflectMut::List(elements) => {
            for index in 0..elements.len() {
                map_child(elements.get_mut(index));
            }
        }
        ReflectMut::Array(elements) => {
            for index in 0..elements.len() {
                map_child(elements.get_mut(index));
            }
        }
        // Mapping can change the hash of a key, so maps and sets are drained and refilled.
        ReflectMut::Map(entries) => {
            for (mut key, mut value) in entries.drain() {
                map_reflected_entities(&mut *key, mapper);
                map_reflected_entities(&mut *value, mapper);
                entries.insert_boxed(key, value);
            }
        }
        ReflectMut::Set(elements) => {
            for mut element in elements.drain() {
                map_reflected_entities(&mut *element, mapper);
                elements.insert_boxed(element);
            }
        }
        _ => {}
    }
}
