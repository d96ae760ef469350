//! Serializes a map, or a struct or variant that a `Value` passes to serde as a map. (`Value` is dynamically
//! typed, so it lacks the `'static` names that serde requires for those.)
//!
//! A *node* collects all values at one path, such as `walls[].health`, and has an *arm* for each form that
//! they take, such as each enum variant.
//!
//! In a short map, such as a flattened struct, each string key becomes a *named key*, whose values get their
//! own node as a struct field does. In a long map all values share one node.

use std::fmt::{self, Write};

use serde::Serialize;
use serde::ser::{SerializeMap, SerializeSeq};

use super::collection::{CollectionSerializer, write_value};
use super::fields::FieldsSerializer;
use super::node_serializer::NodeSerializer;
use super::writer::MapRepresentation;
use crate::arm_code;
use crate::block::CollectionKind;
use crate::error::{Error, Result};

/// A map that declares a greater length has no named keys.
const MAX_LENGTH_FOR_NAMED_KEYS: usize = 64;

pub(super) struct MapSerializer<'a> {
    target: MapTarget<'a>,
    /// The serializer for the next value. `serialize_key` selects its node.
    value_serializer: NodeSerializer<'a>,
}

/// What the entries are stored as.
enum MapTarget<'a> {
    Map {
        entries: CollectionSerializer<'a>,
        allows_named_keys: bool,
    },
    Struct(FieldsSerializer<'a>),
    /// The map has one entry: the variant name and the payload.
    Variant(NodeSerializer<'a>),
}

impl<'a> MapSerializer<'a> {
    #[inline(always)]
    pub fn new(parent: NodeSerializer<'a>, length: Option<usize>) -> Result<Self> {
        // A flattened struct has an unknown length, and is treated as short.
        let length = length.unwrap_or(0);
        let target = match parent.writer.map_representation.replace(MapRepresentation::Map) {
            MapRepresentation::Struct => MapTarget::Struct(FieldsSerializer::new(parent, false, length, 1)?),
            MapRepresentation::Variant => MapTarget::Variant(parent),
            MapRepresentation::Map | MapRepresentation::UnitVariant => MapTarget::Map {
                entries: CollectionSerializer::new(parent, CollectionKind::Map, 1)?,
                allows_named_keys: length <= MAX_LENGTH_FOR_NAMED_KEYS,
            },
        };
        Ok(Self { target, value_serializer: parent })
    }
}

impl SerializeMap for MapSerializer<'_> {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        let writer = self.value_serializer.writer;
        self.value_serializer.node = match &mut self.target {
            MapTarget::Map { entries, allows_named_keys } => {
                entries.begin_element()?;
                writer.count_values(1);
                let key_node = entries.get_key_node();
                // `serialize_str` reads `nameable_key_node`, and sets `named_value_node` for a named key.
                writer.nameable_key_node.set(if *allows_named_keys { Some(key_node) } else { None });
                writer.named_value_node.set(None);
                key.serialize(NodeSerializer { writer, node: key_node })?;
                writer.nameable_key_node.set(None);
                writer.named_value_node.take().unwrap_or(entries.get_element_node())
            }
            MapTarget::Struct(fields) => fields.begin_dynamic_field(&format_key(key)?),
            MapTarget::Variant(parent) => {
                let name = format_key(key)?;
                let arm_index =
                    writer.block.borrow_mut().get_or_add_named_arm(parent.node, arm_code::VARIANT, &name);
                parent.enter_child(parent.push_to_arm(arm_index))?.node
            }
        };
        Ok(())
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        write_value(self.value_serializer, value)
    }

    #[inline(always)]
    fn end(self) -> Result<()> {
        match self.target {
            MapTarget::Map { entries, .. } => entries.end(),
            MapTarget::Struct(fields) => fields.end_value(false),
            MapTarget::Variant(parent) => {
                parent.writer.leave_levels(1);
                Ok(())
            }
        }
    }
}

/// Converts `key` to a string, using serde's `Serializer` implementation for `fmt::Formatter`.
fn format_key<T: Serialize + ?Sized>(key: &T) -> Result<String> {
    let mut name = String::new();
    write!(name, "{}", fmt::from_fn(|formatter| key.serialize(formatter)))
        .map_err(|_| Error::from_message("the name of a field or variant is not a string"))?;
    Ok(name)
}
