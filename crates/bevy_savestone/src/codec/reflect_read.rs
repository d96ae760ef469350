//! Deserializes a reflected value by the same rules as `#[derive(Deserialize)]`.
//!
//! Unlike Bevy's own deserializer, it ignores unknown fields, accepts [`Alias`] names, and reads a missing
//! `Option` field as `None`. It builds Bevy's dynamic types, then converts the result with `FromReflect`.

use std::fmt::{self, Formatter};

use bevy_math::{Quat, Vec2, Vec3};
use bevy_reflect::array::DynamicArray;
use bevy_reflect::enums::{DynamicEnum, DynamicVariant, EnumInfo, VariantInfo};
use bevy_reflect::list::DynamicList;
use bevy_reflect::map::{DynamicMap, Map};
use bevy_reflect::serde::SerializationData;
use bevy_reflect::set::{DynamicSet, Set};
use bevy_reflect::structs::DynamicStruct;
use bevy_reflect::tuple::DynamicTuple;
use bevy_reflect::tuple_struct::DynamicTupleStruct;
use bevy_reflect::{
    FromReflect, NamedField, PartialReflect, ReflectFromReflect, Type, TypeInfo, TypeRegistration,
    TypeRegistry, Typed, UnnamedField,
};
use bevy_transform::components::Transform;
use serde::de::{
    DeserializeSeed, EnumAccess, Error, IgnoredAny, MapAccess, SeqAccess, Unexpected, VariantAccess, Visitor,
};
use serde::{Deserialize, Deserializer};

use super::alias::Alias;
use super::reflect_common::{
    UNHASHABLE_KEY_MESSAGE, format_opaque_type_error, format_unregistered_type_error, get_serde_type_data,
    is_option_type,
};

/// A deserialized value: either of its concrete type, or of a dynamic type such as `DynamicStruct`.
type BoxedValue = Box<dyn PartialReflect>;

/// Deserializes a `T`. `T` and the types inside it must be registered in `types`.
pub(super) fn deserialize_reflected<'de, T: FromReflect + Typed, D: Deserializer<'de>>(
    types: &TypeRegistry,
    deserializer: D,
) -> Result<T, D::Error> {
    let value = ReflectSeed::for_type(T::type_info().ty(), types)?.deserialize(deserializer)?;
    let type_path = T::type_info().type_path();
    T::take_from_reflect(value).map_err(|_| {
        D::Error::custom(format_args!("`FromReflect` cannot convert the stored value to {type_path}"))
    })
}

/// The `DeserializeSeed` and `Visitor` for one value of the type that `registration` describes.
#[derive(Clone, Copy)]
struct ReflectSeed<'a> {
    registration: &'a TypeRegistration,
    types: &'a TypeRegistry,
    /// The enum variant whose fields are being read. `None` for other types, or if not yet known.
    variant: Option<&'static VariantInfo>,
}

/// If `$info` describes one of the listed types, deserializes it and returns from the enclosing function.
macro_rules! deserialize_common_types {
    ($info:expr, $deserializer:expr, $($type:ty),*) => {$(
        if $info.is::<$type>() {
            return Ok(Box::new(<$type>::deserialize($deserializer)?));
        }
    )*};
}

impl<'de> DeserializeSeed<'de> for ReflectSeed<'_> {
    type Value = BoxedValue;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<BoxedValue, D::Error> {
        let info = self.registration.type_info();
        // Fast path: the most common types need no lookup of type data.
        deserialize_common_types!(
            info,
            deserializer,
            f32,
            String,
            Vec3,
            Transform,
            bool,
            Vec2,
            Quat,
            u32,
            i32,
            u16,
            u8,
            ()
        );
        if let Some((_, reflect_deserialize)) = get_serde_type_data(self.registration) {
            return Ok(reflect_deserialize.deserialize(deserializer)?.into_partial_reflect());
        }
        match info {
            TypeInfo::Struct(info) => deserializer.deserialize_struct("", info.field_names(), self),
            TypeInfo::TupleStruct(info) => {
                let skipped_fields = self.get_skipped_fields();
                if info.field_len() == 1 && skipped_fields.is_none() {
                    return deserializer.deserialize_newtype_struct("", self);
                }
                let stored_field_count = info.field_len() - skipped_fields.map_or(0, SerializationData::len);
                deserializer.deserialize_tuple_struct("", stored_field_count, self)
            }
            TypeInfo::Tuple(info) => deserializer.deserialize_tuple(info.field_len(), self),
            TypeInfo::Array(info) => deserializer.deserialize_tuple(info.capacity(), self),
            TypeInfo::List(_) | TypeInfo::Set(_) => deserializer.deserialize_seq(self),
            TypeInfo::Map(_) => deserializer.deserialize_map(self),
            TypeInfo::Enum(_) if is_option_type(info) => deserializer.deserialize_option(self),
            #[cfg(feature = "assets")]
            TypeInfo::Enum(_) if super::reflect_common::is_handle_type(info) => {
                let asset_type_id = info.generics()[0].type_id();
                let handle = crate::handle::deserialize_untyped(asset_type_id, deserializer)?;
                Ok(match handle {
                    bevy_asset::UntypedHandle::Strong(strong) => {
                        make_newtype_variant("Strong", Box::new(strong))
                    }
                    bevy_asset::UntypedHandle::Uuid { uuid, .. } => {
                        make_newtype_variant("Uuid", Box::new(uuid))
                    }
                })
            }
            // The list of variant names is empty because a complete one would have to include the aliases,
            // and reflection has no such `&'static` list. `visit_enum` checks the stored name instead.
            TypeInfo::Enum(_) => deserializer.deserialize_enum("", &[], self),
            TypeInfo::Opaque(_) => Err(D::Error::custom(format_opaque_type_error(info.type_path()))),
        }
    }
}

fn make_newtype_variant(variant_name: &str, value: BoxedValue) -> BoxedValue {
    Box::new(DynamicEnum::new(variant_name, DynamicTuple::from_iter([value])))
}

fn make_unit_variant(variant_name: &str) -> BoxedValue {
    Box::new(DynamicEnum::new(variant_name, DynamicVariant::Unit))
}

impl<'a> ReflectSeed<'a> {
    /// Creates the seed for `value_type`, or fails if that type is not registered in `types`.
    fn for_type<E: Error>(value_type: &Type, types: &'a TypeRegistry) -> Result<Self, E> {
        let Some(registration) = types.get(value_type.id()) else {
            return Err(E::custom(format_unregistered_type_error(value_type.path())));
        };
        Ok(Self { registration, types, variant: None })
    }

    /// Returns the fields that have `#[reflect(skip_serializing)]`. Enum variants have none.
    fn get_skipped_fields(self) -> Option<&'a SerializationData> {
        if self.variant.is_some() {
            return None;
        }
        self.registration.data()
    }

    /// Returns the default value of the field at `index`, if that field has `#[reflect(skip_serializing)]`.
    fn make_skipped_field_default(self, index: usize) -> Option<BoxedValue> {
        let default_value = self.get_skipped_fields()?.generate_default(index)?;
        Some(default_value.into_partial_reflect())
    }

    /// Converts `value` to the seed's concrete type with `FromReflect`, or returns `None` if that fails.
    fn convert_to_concrete(self, value: &dyn PartialReflect) -> Option<BoxedValue> {
        let converter = self.registration.data::<ReflectFromReflect>()?;
        Some(converter.from_reflect(value)?.into_partial_reflect())
    }

    /// Converts `value` to a key for a `DynamicMap` or `DynamicSet`, which panic on a key that has no hash
    /// or is not equal to itself. Only a value of a concrete type has a hash.
    fn convert_to_key<E: Error>(self, value: BoxedValue) -> Result<BoxedValue, E> {
        let key = if value.is_dynamic() { self.convert_to_concrete(&*value) } else { Some(value) };
        match key {
            Some(key) if key.reflect_hash().is_some() && key.reflect_partial_eq(&*key) == Some(true) => {
                Ok(key)
            }
            _ => Err(E::custom(UNHASHABLE_KEY_MESSAGE)),
        }
    }

    /// Returns the fields of the struct or struct variant being read, or `None` for any other type.
    fn get_named_fields(self) -> Option<&'static [NamedField]> {
        match (self.variant, self.registration.type_info()) {
            (Some(VariantInfo::Struct(info)), _) => Some(info.iter().as_slice()),
            (None, TypeInfo::Struct(info)) => Some(info.iter().as_slice()),
            _ => None,
        }
    }

    /// Boxes `fields` as the struct variant being read, or as a struct if `self.variant` is `None`.
    fn box_struct(self, fields: DynamicStruct) -> BoxedValue {
        match self.variant {
            Some(variant) => Box::new(DynamicEnum::new(variant.name(), fields)),
            None => Box::new(fields),
        }
    }

    /// Builds a struct or struct variant. `stored_values[i]` is the value of `fields[i]`, or `None` if the
    /// save lacks that field. Fails if a missing field has no default and is not an `Option`.
    fn build_struct<E: Error>(
        self,
        fields: &[NamedField],
        stored_values: Vec<Option<BoxedValue>>,
    ) -> Result<BoxedValue, E> {
        let mut dynamic_struct = DynamicStruct::default();
        let mut missing_fields = Vec::new();
        for (index, (field, stored_value)) in fields.iter().zip(stored_values).enumerate() {
            match stored_value.or_else(|| self.make_skipped_field_default(index)) {
                Some(value) => dynamic_struct.insert_boxed(field.name(), value),
                None => missing_fields.push(field),
            }
        }
        if missing_fields.is_empty() {
            return Ok(self.box_struct(dynamic_struct));
        }

        // `TypeInfo` does not record `#[reflect(default)]`, so the only test for defaults is whether
        // `FromReflect` succeeds. It runs before `None` is inserted, so that an `Option` can use its default.
        let try_convert = |dynamic_struct: &DynamicStruct| {
            let fields = bevy_reflect::structs::Struct::to_dynamic_struct(dynamic_struct);
            self.convert_to_concrete(&*self.box_struct(fields))
        };
        if let Some(value) = try_convert(&dynamic_struct) {
            return Ok(value);
        }
        let mut missing_names = Vec::new();
        for field in missing_fields {
            if field.type_info().is_some_and(is_option_type) {
                dynamic_struct.insert_boxed(field.name(), make_unit_variant("None"));
            } else {
                missing_names.push(format!("`{}`", field.name()));
            }
        }
        try_convert(&dynamic_struct).ok_or_else(|| {
            let names = missing_names.join(" or ");
            E::custom(format_args!("missing field {names}, with no `#[reflect(default)]`"))
        })
    }

    /// Reads the fields of a tuple, tuple struct or tuple variant, in order.
    fn read_unnamed_fields<'de, A: SeqAccess<'de>>(
        self,
        fields: &[UnnamedField],
        mut sequence: A,
    ) -> Result<Vec<BoxedValue>, A::Error> {
        let mut values = Vec::with_capacity(fields.len());
        for (index, field) in fields.iter().enumerate() {
            if let Some(default_value) = self.make_skipped_field_default(index) {
                values.push(default_value);
                continue;
            }
            let Some(value) = sequence.next_element_seed(Self::for_type(field.ty(), self.types)?)? else {
                return Err(A::Error::invalid_length(index, &self));
            };
            values.push(value);
        }
        Ok(values)
    }

    /// Reads all elements of `sequence`, each as the seed's type.
    fn read_elements<'de, A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Vec<BoxedValue>, A::Error> {
        let mut elements = Vec::new();
        while let Some(element) = sequence.next_element_seed(self)? {
            elements.push(element);
        }
        Ok(elements)
    }
}

/// Returns the field of the `Some` variant, if `info` describes an `Option`.
fn find_some_field(info: &TypeInfo) -> Option<&UnnamedField> {
    let some_variant = info.as_enum().ok()?.variant("Some")?;
    some_variant.as_tuple_variant().ok()?.field_at(0)
}

/// Returns the first field, if `info` describes a tuple struct.
fn find_newtype_field(info: &TypeInfo) -> Option<&UnnamedField> {
    info.as_tuple_struct().ok()?.field_at(0)
}

impl<'de> Visitor<'de> for ReflectSeed<'_> {
    type Value = BoxedValue;

    fn expecting(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str(self.registration.type_info().type_path_table().short_path())
    }

    fn visit_none<E: Error>(self) -> Result<BoxedValue, E> {
        Ok(make_unit_variant("None"))
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<BoxedValue, D::Error> {
        let Some(field) = find_some_field(self.registration.type_info()) else {
            return Err(D::Error::invalid_type(Unexpected::Option, &self));
        };
        let value = Self::for_type(field.ty(), self.types)?.deserialize(deserializer)?;
        Ok(make_newtype_variant("Some", value))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<BoxedValue, D::Error> {
        let Some(field) = find_newtype_field(self.registration.type_info()) else {
            return Err(D::Error::invalid_type(Unexpected::NewtypeStruct, &self));
        };
        let value = Self::for_type(field.ty(), self.types)?.deserialize(deserializer)?;
        Ok(Box::new(DynamicTupleStruct::from_iter([value])))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<BoxedValue, A::Error> {
        if let Some(fields) = self.get_named_fields() {
            let mut stored_values = Vec::with_capacity(fields.len());
            for field in fields {
                stored_values.push(sequence.next_element_seed(Self::for_type(field.ty(), self.types)?)?);
            }
            return self.build_struct(fields, stored_values);
        }
        match (self.variant, self.registration.type_info()) {
            (Some(VariantInfo::Tuple(info)), _) => {
                let values = self.read_unnamed_fields(info.iter().as_slice(), sequence)?;
                Ok(Box::new(DynamicEnum::new(info.name(), DynamicTuple::from_iter(values))))
            }
            (_, TypeInfo::TupleStruct(info)) => {
                let values = self.read_unnamed_fields(info.iter().as_slice(), sequence)?;
                Ok(Box::new(DynamicTupleStruct::from_iter(values)))
            }
            (_, TypeInfo::Tuple(info)) => {
                let values = self.read_unnamed_fields(info.iter().as_slice(), sequence)?;
                Ok(Box::new(DynamicTuple::from_iter(values)))
            }
            (_, TypeInfo::List(info)) => {
                let elements = Self::for_type(&info.item_ty(), self.types)?.read_elements(sequence)?;
                Ok(Box::new(DynamicList::from_iter(elements)))
            }
            (_, TypeInfo::Array(info)) => {
                let elements = Self::for_type(&info.item_ty(), self.types)?.read_elements(sequence)?;
                if elements.len() != info.capacity() {
                    return Err(A::Error::invalid_length(elements.len(), &self));
                }
                Ok(Box::new(DynamicArray::new(elements.into())))
            }
            (_, TypeInfo::Set(info)) => {
                let element_seed = Self::for_type(&info.value_ty(), self.types)?;
                let mut set = DynamicSet::default();
                for element in element_seed.read_elements(sequence)? {
                    set.insert_boxed(element_seed.convert_to_key(element)?);
                }
                Ok(Box::new(set))
            }
            _ => Err(A::Error::invalid_type(Unexpected::Seq, &self)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<BoxedValue, A::Error> {
        if let TypeInfo::Map(info) = self.registration.type_info() {
            let key_seed = Self::for_type(&info.key_ty(), self.types)?;
            let value_seed = Self::for_type(&info.value_ty(), self.types)?;
            let mut map = DynamicMap::default();
            while let Some((key, value)) = entries.next_entry_seed(key_seed, value_seed)? {
                map.insert_boxed(key_seed.convert_to_key(key)?, value);
            }
            return Ok(Box::new(map));
        }
        let Some(fields) = self.get_named_fields() else {
            return Err(A::Error::invalid_type(Unexpected::Map, &self));
        };
        let mut stored_values: Vec<Option<BoxedValue>> = fields.iter().map(|_| None).collect();
        let field_names = fields.iter().map(|field| (field.name(), field.get_attribute()));
        while let Some(name_match) = entries.next_key_seed(NameSeed(field_names.clone()))? {
            match name_match {
                NameMatch::Index(index) if stored_values[index].is_none() => {
                    let field_seed = Self::for_type(fields[index].ty(), self.types)?;
                    stored_values[index] = Some(entries.next_value_seed(field_seed)?);
                }
                // The field is unknown, or was already read under its other name.
                _ => {
                    entries.next_value::<IgnoredAny>()?;
                }
            }
        }
        self.build_struct(fields, stored_values)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, stored_enum: A) -> Result<BoxedValue, A::Error> {
        let info: &'static EnumInfo = self.registration.type_info().as_enum().map_err(A::Error::custom)?;
        let variants = info.iter().as_slice();
        let variant_names = variants.iter().map(|variant| (variant.name(), variant.get_attribute()));
        let (name_match, payload) = stored_enum.variant_seed(NameSeed(variant_names))?;
        let variant = match name_match {
            NameMatch::Index(index) => &variants[index],
            NameMatch::Unknown(name) => return Err(A::Error::unknown_variant(&name, info.variant_names())),
        };
        let variant_seed = Self { variant: Some(variant), ..self };
        match variant {
            VariantInfo::Unit(_) => {
                payload.unit_variant()?;
                Ok(make_unit_variant(variant.name()))
            }
            VariantInfo::Struct(info) => payload.struct_variant(info.field_names(), variant_seed),
            VariantInfo::Tuple(info) => match info.iter().as_slice() {
                [field] => {
                    let value = payload.newtype_variant_seed(Self::for_type(field.ty(), self.types)?)?;
                    Ok(make_newtype_variant(variant.name(), value))
                }
                fields => payload.tuple_variant(fields.len(), variant_seed),
            },
        }
    }
}

/// The result of looking up a stored field or variant name.
enum NameMatch {
    /// The index of the field or variant that has the stored name as its name or alias.
    Index(usize),
    /// The stored name, which matches no name or alias.
    Unknown(String),
}

/// Reads a field or variant name and looks it up in an iterator of `(name, alias)` pairs. A current name
/// takes precedence over an alias.
struct NameSeed<I>(I);

impl<'de, I: Iterator<Item = (&'static str, Option<&'static Alias>)> + Clone> DeserializeSeed<'de>
    for NameSeed<I>
{
    type Value = NameMatch;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<NameMatch, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl<I: Iterator<Item = (&'static str, Option<&'static Alias>)> + Clone> Visitor<'_> for NameSeed<I> {
    type Value = NameMatch;

    fn expecting(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str("a field or variant name")
    }

    fn visit_str<E: Error>(self, stored_name: &str) -> Result<NameMatch, E> {
        let Self(mut names) = self;
        if let Some(index) = names.clone().position(|(name, _)| name == stored_name) {
            return Ok(NameMatch::Index(index));
        }
        if let Some(index) = names.position(|(_, alias)| alias.is_some_and(|alias| alias.0 == stored_name)) {
            return Ok(NameMatch::Index(index));
        }
        Ok(NameMatch::Unknown(stored_name.to_owned()))
    }
}
