//! Serializes a reflected value with the `Serializer` calls that `#[derive(Serialize)]` would make.
//!
//! Type names are passed as `""`, because the save format does not store them.

use bevy_math::{Quat, Vec2, Vec3};
use bevy_reflect::enums::{Enum, VariantInfo};
use bevy_reflect::serde::SerializationData;
use bevy_reflect::{PartialReflect, ReflectRef, TypeInfo, TypeRegistry};
use bevy_transform::components::Transform;
use serde::ser::{
    Error, SerializeStruct, SerializeStructVariant, SerializeTuple, SerializeTupleStruct,
    SerializeTupleVariant,
};
use serde::{Serialize, Serializer};

use super::reflect_common::{
    UNHASHABLE_KEY_MESSAGE, format_opaque_type_error, format_unregistered_type_error, get_serde_type_data,
    is_option_type,
};

/// Implements `Serialize` for `value`. The types inside `value` must be registered in `types`.
pub(super) struct SerializableReflect<'a> {
    pub value: &'a dyn PartialReflect,
    pub types: &'a TypeRegistry,
}

/// If `$value` has one of the listed types, serializes it and returns from the enclosing function.
macro_rules! serialize_common_types {
    ($value:expr, $serializer:expr, $($type:ty),*) => {$(
        if let Some(value) = $value.downcast_ref::<$type>() {
            return value.serialize($serializer);
        }
    )*};
}

impl Serialize for SerializableReflect<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let make_opaque_error = || S::Error::custom(format_opaque_type_error(self.value.reflect_type_path()));
        let concrete = self.value.try_as_reflect().ok_or_else(make_opaque_error)?;
        let any = concrete.as_any();
        // Fast path: the most common types need no registry lookup.
        serialize_common_types!(
            any, serializer, f32, String, Vec3, Transform, bool, Vec2, Quat, u32, i32, u16, u8
        );
        let info = concrete.reflect_type_info();
        let registration = self
            .types
            .get(info.type_id())
            .ok_or_else(|| S::Error::custom(format_unregistered_type_error(info.type_path())))?;
        if let Some((reflect_serialize, _)) = get_serde_type_data(registration) {
            return reflect_serialize.serialize(concrete, serializer);
        }
        let wrap_value = |value| SerializableReflect { value, types: self.types };
        let skipped_fields = registration.data::<SerializationData>();
        let is_field_saved = |index: usize| {
            skipped_fields.is_none_or(|skipped_fields| !skipped_fields.is_field_skipped(index))
        };
        let count_saved_fields =
            |field_count: usize| field_count - skipped_fields.map_or(0, SerializationData::len);
        match (self.value.reflect_ref(), info) {
            (ReflectRef::Struct(value), _) if value.field_len() == 0 => serializer.serialize_unit_struct(""),
            (ReflectRef::Struct(value), TypeInfo::Struct(info)) => {
                let mut fields = serializer.serialize_struct("", count_saved_fields(value.field_len()))?;
                for (index, name) in info.field_names().iter().enumerate() {
                    if is_field_saved(index) {
                        let field = value.field_at(index).ok_or_else(make_opaque_error)?;
                        fields.serialize_field(name, &wrap_value(field))?;
                    }
                }
                fields.end()
            }
            (ReflectRef::TupleStruct(value), _) if value.field_len() == 1 && skipped_fields.is_none() => {
                serializer.serialize_newtype_struct(
                    "",
                    &value.field(0).map(wrap_value).ok_or_else(make_opaque_error)?,
                )
            }
            (ReflectRef::TupleStruct(value), _) => {
                let mut fields =
                    serializer.serialize_tuple_struct("", count_saved_fields(value.field_len()))?;
                for (index, field) in value.iter_fields().enumerate() {
                    if is_field_saved(index) {
                        fields.serialize_field(&wrap_value(field))?;
                    }
                }
                fields.end()
            }
            (ReflectRef::Tuple(value), _) if value.field_len() == 0 => serializer.serialize_unit(),
            (ReflectRef::Tuple(value), _) => {
                serialize_as_tuple(value.iter_fields().map(wrap_value), serializer)
            }
            (ReflectRef::Array(value), _) => serialize_as_tuple(value.iter().map(wrap_value), serializer),
            (ReflectRef::List(value), _) => serializer.collect_seq(value.iter().map(wrap_value)),
            // Deserialization needs the hash of each key, so a value that could not be loaded is not saved.
            (ReflectRef::Set(value), _) if value.iter().any(|key| key.reflect_hash().is_none()) => {
                Err(S::Error::custom(UNHASHABLE_KEY_MESSAGE))
            }
            (ReflectRef::Map(value), _) if value.iter().any(|(key, _)| key.reflect_hash().is_none()) => {
                Err(S::Error::custom(UNHASHABLE_KEY_MESSAGE))
            }
            (ReflectRef::Set(value), _) => serializer.collect_seq(value.iter().map(wrap_value)),
            (ReflectRef::Map(value), _) => {
                serializer.collect_map(value.iter().map(|(key, value)| (wrap_value(key), wrap_value(value))))
            }
            (ReflectRef::Enum(value), _) if is_option_type(info) => {
                value.field_at(0).map(wrap_value).serialize(serializer)
            }
            #[cfg(feature = "assets")]
            (ReflectRef::Enum(value), _) if super::reflect_common::is_handle_type(info) => {
                let handle = to_untyped_handle(value, info).ok_or_else(make_opaque_error)?;
                crate::handle::serialize_untyped(handle, serializer)
            }
            (ReflectRef::Enum(value), TypeInfo::Enum(info)) => {
                let variant = info.variant_at(value.variant_index()).ok_or_else(make_opaque_error)?;
                self.serialize_variant(value, variant, serializer)
            }
            _ => Err(make_opaque_error()),
        }
    }
}

fn serialize_as_tuple<'a, S: Serializer>(
    elements: impl ExactSizeIterator<Item = SerializableReflect<'a>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut tuple = serializer.serialize_tuple(elements.len())?;
    for element in elements {
        tuple.serialize_element(&element)?;
    }
    tuple.end()
}

/// Converts a reflected `Handle<A>`, whose type is described by `info`, to an `UntypedHandle`.
#[cfg(feature = "assets")]
fn to_untyped_handle(handle: &dyn Enum, info: &TypeInfo) -> Option<bevy_asset::UntypedHandle> {
    use std::sync::Arc;

    use bevy_asset::{StrongHandle, UntypedHandle};

    let payload = handle.field_at(0)?;
    let type_id = info.generics().first()?.type_id();
    if let Some(strong_handle) = payload.try_downcast_ref::<Arc<StrongHandle>>() {
        return Some(UntypedHandle::Strong(strong_handle.clone()));
    }
    Some(UntypedHandle::Uuid { type_id, uuid: *payload.try_downcast_ref()? })
}

impl SerializableReflect<'_> {
    /// Serializes the enum `value`, whose active variant is described by `variant`.
    fn serialize_variant<S: Serializer>(
        &self,
        value: &dyn Enum,
        variant: &VariantInfo,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let index = value.variant_index() as u32;
        let name = variant.name();
        let field_count = value.field_len();
        let mut field_values =
            value.iter_fields().map(|field| SerializableReflect { value: field.value(), types: self.types });
        match variant {
            VariantInfo::Unit(_) => serializer.serialize_unit_variant("", index, name),
            VariantInfo::Tuple(_) => {
                if field_count == 1
                    && let Some(field_value) = field_values.next()
                {
                    return serializer.serialize_newtype_variant("", index, name, &field_value);
                }
                let mut fields = serializer.serialize_tuple_variant("", index, name, field_count)?;
                for field_value in field_values {
                    fields.serialize_field(&field_value)?;
                }
                fields.end()
            }
            VariantInfo::Struct(variant) => {
                let mut fields = serializer.serialize_struct_variant("", index, name, field_count)?;
                for (field_name, field_value) in variant.field_names().iter().zip(field_values) {
                    fields.serialize_field(field_name, &field_value)?;
                }
                fields.end()
            }
        }
    }
}
