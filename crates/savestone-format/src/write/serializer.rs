//! Implements `serde::Serializer`: each call pushes a value to a column of the current node.
//!
//! A *node* collects all values at one path, such as `walls[].health`, within a *block*, which is a
//! separately compressed part of the output. An *arm* is one form that those values take, such as `None` or
//! `Some`: its `arm_code` identifies its kind, and its *column* is the array of its data. A *named key* is a
//! string key of a short map, which is stored like a field name.
//!
//! Type names are not stored, and a newtype struct is stored as its content. `is_human_readable` keeps its
//! default of `true`, because serde reports `true` when it replays buffered content, whatever the format.
//!
//! The last argument of the compound serializers' constructors is the number of nesting levels that end with
//! the value: 2 for the payload of a variant, otherwise 1. `ElementSizeProbe` measures the memory that a
//! reader will need for the elements of a collection.

use serde::ser::{SerializeMap, SerializeSeq};
use serde::{Serialize, Serializer};

use super::collection::{CollectionSerializer, write_value};
use super::element_size::ElementSizeProbe;
use super::fields::FieldsSerializer;
use super::map::MapSerializer;
use super::node_builder::{ArmBuilder, NodeBuilder};
use super::node_serializer::NodeSerializer;
use super::tuple::TupleSerializer;
use super::writer::{MapRepresentation, Writer};
use crate::arm_code;
use crate::block::{Arm, CollectionKind};
use crate::error::{Error, Result};
use crate::number::StoredNumber;
use crate::value::newtype_name;

/// The number of string bytes that count as one value towards the size of a block.
const STRING_BYTES_PER_VALUE: usize = 8;

/// Serializes `value` into the root node of the current block of `writer`.
pub(super) fn serialize_root<'a, T: Serialize + ?Sized>(writer: &'a Writer<'a>, value: &T) -> Result<()> {
    let node = writer.block.borrow().get_root();
    write_value(NodeSerializer { writer, node }, value)
}

/// Counts a value that has no data, such as `()`, in the arm for `code`.
fn push_empty_value(node: &NodeBuilder, code: u8, create_arm: fn() -> Arm) -> Result<()> {
    node.push_value(code, || ArmBuilder::Plain(create_arm()), |_| Ok(()))
}

/// The slow path of `serialize_str`. The name of a `Value`'s unit variant, or a named key, is stored as an
/// arm and not in a string column. `is_key` is true if `text` may become a named key.
#[inline(never)]
fn push_name_or_string(serializer: NodeSerializer, text: &str, is_key: bool) {
    let NodeSerializer { writer, node } = serializer;
    let named_arm_index = if writer.map_representation.get() == MapRepresentation::UnitVariant {
        writer.map_representation.set(MapRepresentation::Map);
        Some(writer.block.borrow_mut().get_or_add_named_arm(node, arm_code::UNIT_VARIANT, text))
    } else if is_key {
        writer.block.borrow_mut().get_or_add_key_arm(node, text)
    } else {
        None
    };
    match named_arm_index {
        Some(arm_index) => writer.named_value_node.set(serializer.push_to_arm(arm_index)),
        None => node.push_value(
            arm_code::STR,
            || ArmBuilder::Plain(Arm::Str(writer.buffer_pool.borrow_mut().take_string_column())),
            |arm| {
                if let ArmBuilder::Plain(Arm::Str(strings)) = arm {
                    strings.push(text);
                }
            },
        ),
    }
}

macro_rules! serialize_numbers {
    ($($method:ident $type:ident),*) => {$(
        #[inline(always)]
        fn $method(self, number: $type) -> Result<()> {
            self.node.push_words($type::TYPE as u8, number.to_words().as_ref(), &self.writer.buffer_pool);
            Ok(())
        }
    )*};
}

impl<'a> Serializer for NodeSerializer<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = CollectionSerializer<'a>;
    type SerializeTuple = TupleSerializer<'a>;
    type SerializeTupleStruct = TupleSerializer<'a>;
    type SerializeTupleVariant = TupleSerializer<'a>;
    type SerializeMap = MapSerializer<'a>;
    type SerializeStruct = FieldsSerializer<'a>;
    type SerializeStructVariant = FieldsSerializer<'a>;

    serialize_numbers!(serialize_bool bool, serialize_char char, serialize_f32 f32, serialize_f64 f64,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128,
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128);

    #[inline]
    fn serialize_str(self, text: &str) -> Result<()> {
        let Self { writer, node } = self;
        writer.count_values(text.len() / STRING_BYTES_PER_VALUE);
        let is_key = writer.nameable_key_node.get().is_some_and(|key_node| std::ptr::eq(key_node, node));
        let may_be_name = is_key || writer.map_representation.get() == MapRepresentation::UnitVariant;
        if may_be_name || !node.try_push_string(text) {
            push_name_or_string(self, text, is_key);
        }
        Ok(())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<()> {
        self.node.push_value(
            arm_code::BYTES,
            || ArmBuilder::Plain(Arm::Bytes(Default::default())),
            |arm| {
                if let ArmBuilder::Plain(Arm::Bytes(strings)) = arm {
                    strings.push(bytes);
                }
            },
        );
        self.writer.count_values(bytes.len() / STRING_BYTES_PER_VALUE);
        Ok(())
    }

    #[inline(always)]
    fn serialize_none(self) -> Result<()> {
        self.push_none();
        Ok(())
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        write_value(self.enter_some()?, value)?;
        self.writer.leave_levels(1);
        Ok(())
    }

    fn serialize_unit(self) -> Result<()> {
        push_empty_value(self.node, arm_code::UNIT, || Arm::Unit)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<()> {
        push_empty_value(self.node, arm_code::UNIT_STRUCT, || Arm::UnitStruct)
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, index: u32, name: &'static str) -> Result<()> {
        self.push_variant(arm_code::UNIT_VARIANT, index, name);
        Ok(())
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Result<()> {
        match name {
            newtype_name::STRUCT => self.writer.map_representation.set(MapRepresentation::Struct),
            newtype_name::VARIANT => self.writer.map_representation.set(MapRepresentation::Variant),
            newtype_name::UNIT_VARIANT => self.writer.map_representation.set(MapRepresentation::UnitVariant),
            _ => {}
        }
        write_value(self, value)
    }

    #[inline]
    fn serialize_newtype_variant<T>(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> Result<()>
    where
        T: Serialize + ?Sized,
    {
        write_value(self.enter_variant(index, name)?, value).map_err(|error| error.in_field(name))?;
        self.writer.leave_levels(1);
        Ok(())
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<CollectionSerializer<'a>> {
        CollectionSerializer::new(self, CollectionKind::Seq, 1)
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, collection: I) -> Result<()> {
        let mut elements = CollectionSerializer::new(self, CollectionKind::Seq, 1)?;
        let mut probe = ElementSizeProbe::for_collection::<I>();
        for element in collection {
            probe.observe(&element);
            elements.serialize_element(&element)?;
        }
        self.writer.record_elements(probe.count, probe.get_size());
        elements.end()
    }

    #[inline]
    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(self, map: I) -> Result<()> {
        let mut pairs = map.into_iter();
        let (min_length, max_length) = pairs.size_hint();
        let exact_length = if max_length == Some(min_length) { max_length } else { None };
        let mut entries = MapSerializer::new(self, exact_length)?;
        let [mut key_probe, mut value_probe] = [ElementSizeProbe::for_collection::<I>(); 2];
        pairs.try_for_each(|(key, value)| {
            key_probe.observe(&key);
            value_probe.observe(&value);
            entries.serialize_entry(&key, &value)
        })?;
        for probe in [key_probe, value_probe] {
            self.writer.record_elements(probe.count, probe.get_size());
        }
        entries.end()
    }

    #[inline(always)]
    fn serialize_tuple(self, length: usize) -> Result<TupleSerializer<'a>> {
        TupleSerializer::new(self, length, 1)
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, _: &'static str, length: usize) -> Result<TupleSerializer<'a>> {
        TupleSerializer::new(self, length, 1)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: &str,
        index: u32,
        name: &'static str,
        length: usize,
    ) -> Result<TupleSerializer<'a>> {
        TupleSerializer::new(self.enter_variant(index, name)?, length, 2)
    }

    #[inline]
    fn serialize_map(self, length: Option<usize>) -> Result<MapSerializer<'a>> {
        MapSerializer::new(self, length)
    }

    #[inline(always)]
    fn serialize_struct(self, _: &'static str, length: usize) -> Result<FieldsSerializer<'a>> {
        FieldsSerializer::new(self, false, length, 1)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: &str,
        index: u32,
        name: &'static str,
        length: usize,
    ) -> Result<FieldsSerializer<'a>> {
        FieldsSerializer::new(self.enter_variant(index, name)?, false, length, 2)
    }
}
