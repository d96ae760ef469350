//! Implements `serde::Deserializer`: each request consumes a value from a column of the current node.
//!
//! The target type may differ from the stored one. Fields and variants are matched by name, numbers are
//! converted if that is lossless, and `Some` and newtypes are added or removed as needed. Any other
//! difference is an error.
//!
//! A *node* contains all values at one path, such as `walls[].health`, within a *block*, which is a
//! separately compressed part of the file. An *arm* is one form that those values take, such as `None` or
//! `Some`, with its data in an array called a *column*. `Arm::Vector` is a tuple of two to four floats, and
//! `Arm::Key`, a *named key*, is a map key that is stored like a field name. To *offer* a value is to pass it
//! to the visitor.
//!
//! `is_unused` and `was_buffered` are set for the report of stored fields that the target type did not use,
//! or may not have used.

use std::any::type_name;

use serde::de::{DeserializeOwned, Deserializer, Visitor};

use super::access::{NamedFieldAccess, PositionalAccess, VariantDeserializer, visit_empty_struct};
use super::collection::{CollectionAccess, skip_unused_value, skip_value};
use super::cursor::{LayoutKey, StoredValue, make_type_mismatch_error};
use super::error::{DeserializeError, Result, make_read_count_error};
use super::node_deserializer::NodeDeserializer;
use super::numbers::{VectorAccess, deserialize_numbers, visit_bytes_as_seq};
use super::open_block::OpenBlock;
use crate::block::{Arm, CollectionKind, NodeId, ROOT};
use crate::value::{ValueTag, newtype_name};

/// Deserializes the value in the root node of `block`.
pub(super) fn deserialize_root<'a, T: DeserializeOwned>(block: &'a OpenBlock<'a>) -> Result<T> {
    T::deserialize(NodeDeserializer::new(block, ROOT))
}

/// The result of comparing a stored value with the layout of a target struct or tuple.
enum LayoutMatch<'a> {
    /// The stored fields are the target's, in the same order. Contains their nodes.
    Equal(&'a [NodeId]),
    Different(StoredValue<'a>),
}

impl<'a> NodeDeserializer<'a> {
    /// Offers `stored` as the type that it was stored as. A variant is offered as in JSON, as a string or a
    /// map of one entry, because serde can buffer no other representation.
    fn visit_stored<'de, V: Visitor<'de>>(self, stored: StoredValue<'a>, visitor: V) -> Result<V::Value> {
        match &stored.cursor.arm {
            Arm::Number(..) => {
                self.get_scalar(stored).ok_or_else(make_read_count_error)?.visit_number(visitor)
            }
            Arm::Str(_) | Arm::Key(..) | Arm::UnitVariant(_) => {
                visitor.visit_str(self.get_text(stored).ok_or_else(make_read_count_error)?)
            }
            Arm::Bytes(strings) => {
                visitor.visit_bytes(strings.get(stored.index).ok_or_else(make_read_count_error)?)
            }
            Arm::Unit | Arm::UnitStruct => visitor.visit_unit(),
            Arm::None => visitor.visit_none(),
            Arm::Some(child) => self.read_child(*child, |child| visitor.visit_some(child)),
            Arm::Vector(vector_type, column) => {
                if let Some(bits) = stored.get_vector_bits::<u32>(*vector_type, column) {
                    return VectorAccess::<f32>::run_visitor(bits, self.block.session, visitor);
                }
                let bits =
                    stored.get_vector_bits::<u64>(*vector_type, column).ok_or_else(make_read_count_error)?;
                VectorAccess::<f64>::run_visitor(bits, self.block.session, visitor)
            }
            Arm::Collection { kind: CollectionKind::Map, .. } => {
                CollectionAccess::new(self, stored)?.visit_map(visitor, false)
            }
            Arm::Collection { .. } => CollectionAccess::new(self, stored)?.visit_seq(visitor),
            Arm::Tuple(children) => PositionalAccess::run_visitor(self, &[], children, visitor),
            Arm::Struct(names, children) => {
                stored.cursor.was_buffered.set(true);
                NamedFieldAccess::run_visitor(self, names, children, visitor)
            }
            Arm::Variant(name, child) => NamedFieldAccess::run_visitor(
                self,
                std::slice::from_ref(name),
                std::slice::from_ref(child),
                visitor,
            ),
        }
    }

    /// [`Self::visit_tuple`] as a call, which keeps the inlined fast path for vectors small.
    #[inline(never)]
    fn visit_tuple_out_of_line<'de, V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        self.visit_tuple(length, visitor)
    }

    #[inline(always)]
    fn visit_tuple<'de, V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        match self.match_layout(LayoutKey::from_tuple_length(length), None)? {
            // Slicing gives the optimizer a constant length.
            LayoutMatch::Equal(children) => {
                PositionalAccess::run_visitor(self, &[], &children[..length], visitor)
            }
            LayoutMatch::Different(stored) => {
                Self { node: stored.node, ..self }.visit_sequence_fallback(stored, visitor)
            }
        }
    }

    /// Offers `stored` as a sequence, if the fast path for the requested sequence or tuple does not apply.
    #[inline(never)]
    fn visit_sequence_fallback<'de, V: Visitor<'de>>(
        self,
        stored: StoredValue<'a>,
        visitor: V,
    ) -> Result<V::Value> {
        match &stored.cursor.arm {
            Arm::Tuple(_)
            | Arm::Vector(..)
            | Arm::Collection { kind: CollectionKind::Seq | CollectionKind::Array, .. } => {
                self.visit_stored(stored, visitor)
            }
            Arm::Bytes(strings) => {
                let bytes = strings.get(stored.index).ok_or_else(make_read_count_error)?;
                visit_bytes_as_seq(bytes, self.block.session, visitor)
            }
            _ => Err(make_type_mismatch_error(stored, "a sequence")),
        }
    }

    /// Offers `stored` as a map, to a target struct whose fields differ from the stored ones.
    #[inline(never)]
    fn visit_struct_by_name<'de, V: Visitor<'de>>(
        self,
        stored: StoredValue<'a>,
        visitor: V,
    ) -> Result<V::Value> {
        self.block.session.charge_boxed::<V::Value>()?;
        match &stored.cursor.arm {
            Arm::Struct(names, children) => NamedFieldAccess::run_visitor(self, names, children, visitor),
            Arm::Collection { kind: CollectionKind::Map, .. } => {
                CollectionAccess::new(self, stored)?.visit_map(visitor, false)
            }
            Arm::UnitStruct => visit_empty_struct(self.block, visitor),
            _ => Err(make_type_mismatch_error(stored, "a struct")),
        }
    }

    /// Consumes the next value, and compares it with a target struct that has `fields`, or with a target
    /// tuple if `fields` is `None`. `layout` identifies the target.
    #[inline(always)]
    fn match_layout(self, layout: LayoutKey, fields: Option<&[&str]>) -> Result<LayoutMatch<'a>> {
        if self.node.matched_layout.get() == layout {
            // The node has one arm and no column, so there is no position to advance.
            Ok(LayoutMatch::Equal(&self.node.children))
        } else {
            self.compare_layout(layout, fields)
        }
    }

    /// The slow path of [`Self::match_layout`]. It caches a match, so matching names are compared once per
    /// block.
    #[inline(never)]
    fn compare_layout(self, layout: LayoutKey, fields: Option<&[&str]>) -> Result<LayoutMatch<'a>> {
        let (_, stored) = self.take_unwrapped_value()?;
        let children = match (&stored.cursor.arm, fields) {
            (Arm::Tuple(children) | Arm::Struct(_, children), _)
                if stored.cursor.matched_layout.get() == layout =>
            {
                children
            }
            (Arm::Tuple(children), None) if children.len() == layout.length => children,
            (Arm::Struct(names, children), Some(fields))
                if names.iter().map(|&name| self.block.get_name(name)).eq(fields.iter().copied())
                    && !self.block.session.reads_structs_by_name.get() =>
            {
                children
            }
            _ => return Ok(LayoutMatch::Different(stored)),
        };
        stored.node.cache_matched_layout(stored.cursor, layout);
        Ok(LayoutMatch::Equal(children))
    }

    /// Like `NodeCursor::take_option`, for a node with any arms. Returns `None` and consumes nothing if the
    /// next value is not an option. `is_unit_target` is true for the target type `Option<()>`.
    #[inline]
    fn take_other_option(self, is_unit_target: bool) -> Result<Option<Option<NodeId>>> {
        let content = match self.node.peek_arm()?.arm {
            Arm::Some(child) => Some(child),
            Arm::None => None,
            // JSON's null is stored as `()`.
            Arm::Unit if !is_unit_target => None,
            _ => return Ok(None),
        };
        self.take_value()?;
        Ok(Some(content))
    }

    /// Offers the next value, which is not stored as an option, as the content of a `Some`.
    #[cold]
    #[inline(never)]
    fn visit_unstored_some<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.block.session.read_wrapped(|| visitor.visit_some(self))
    }

    /// Offers the next value to the visitor of a `Value`. A type that a visitor could not distinguish from
    /// another is wrapped in an enum variant, whose name is its [`ValueTag`].
    fn visit_with_value_tag<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let tag = match self.node.peek_arm()?.arm {
            Arm::UnitStruct => ValueTag::UnitStruct,
            Arm::Tuple(_) | Arm::Vector(..) | Arm::Collection { kind: CollectionKind::Array, .. } => {
                ValueTag::Tuple
            }
            Arm::Struct(..) => ValueTag::Struct,
            Arm::Variant(..) => ValueTag::Variant,
            Arm::UnitVariant(_) => ValueTag::UnitVariant,
            _ => return self.deserialize_any(visitor),
        };
        visitor.visit_enum(VariantDeserializer {
            block: self.block,
            name: tag.get_name(),
            payload: Some(self),
        })
    }
}

/// Marks the node of `stored` as unused if it is a unit variant whose `name` is not in `variants`. Such a
/// variant may be read as the `#[serde(other)]` variant, which loses its name. Caches `layout` so that this
/// runs once.
#[inline(never)]
fn check_unit_variant(stored: StoredValue, name: &str, variants: &[&str], layout: LayoutKey) {
    if let Arm::UnitVariant(_) = stored.cursor.arm {
        if !variants.is_empty() && !variants.contains(&name) {
            stored.node.is_unused.set(true);
        }
        stored.cursor.matched_layout.set(layout);
    }
}

impl<'de> Deserializer<'de> for NodeDeserializer<'_> {
    type Error = DeserializeError;

    deserialize_numbers!();

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let stored = self.take_value()?;
        // A named key is requested this way if a flattened struct is nested in a value that serde buffers.
        if matches!(stored.cursor.arm, Arm::Key(..)) {
            stored.cursor.was_buffered.set(true);
        }
        self.visit_stored(stored, visitor)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let (deserializer, stored) = self.take_unwrapped_value()?;
        deserializer.visit_stored(stored, visitor)
    }

    #[inline]
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let (deserializer, stored) = self.take_unwrapped_value()?;
        stored.cursor.was_read_as_owned.set(true);
        match (stored.cursor.owned_strings.get(stored.index), &stored.cursor.arm) {
            (Some(owned), _) => visitor.visit_string(owned.take()),
            (_, Arm::Str(strings)) => {
                visitor.visit_str(strings.get(stored.index).ok_or_else(make_read_count_error)?)
            }
            (_, Arm::Key(name, _)) => visitor.visit_str(deserializer.block.get_name(*name)),
            _ => deserializer.visit_stored(stored, visitor),
        }
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let stored = self.take_value()?;
        let is_flattened = self.block.may_be_flattened_key.take();
        if is_flattened {
            stored.cursor.was_buffered.set(true);
        }
        match self.get_text(stored) {
            Some(name) => visitor.visit_str(name),
            None if is_flattened => self.visit_stored(stored, visitor),
            // A derived visitor would interpret a number as a field index, so numbers are rejected.
            None => Err(make_type_mismatch_error(stored, "the name of a field")),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_bytes(visitor)
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let content = match self.node.take_option() {
            Some(content) => content,
            None => {
                let is_unit_target = type_name::<V::Value>() == type_name::<Option<()>>();
                match self.take_other_option(is_unit_target)? {
                    Some(content) => content,
                    None => return self.visit_unstored_some(visitor),
                }
            }
        };
        match content {
            Some(child) => self.read_child(child, |child| visitor.visit_some(child)),
            None => visitor.visit_none(),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let (deserializer, stored) = self.take_unwrapped_value()?;
        match &stored.cursor.arm {
            Arm::Unit | Arm::UnitStruct | Arm::None => {}
            Arm::Struct(_, children) => {
                children.iter().try_for_each(|&child| deserializer.read_child(child, skip_unused_value))?
            }
            _ => return Err(make_type_mismatch_error(stored, "a unit")),
        }
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        if name == newtype_name::VALUE {
            self.visit_with_value_tag(visitor)
        } else {
            self.block.session.read_wrapped(|| visitor.visit_newtype_struct(self))
        }
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let (deserializer, stored) = self.take_unwrapped_value()?;
        match stored.cursor.arm {
            Arm::Collection { kind: CollectionKind::Seq, .. } => {
                CollectionAccess::new(deserializer, stored)?.visit_seq(visitor)
            }
            _ => deserializer.visit_sequence_fallback(stored, visitor),
        }
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        // The size of the target type determines which vector type it can be, so only one branch is compiled.
        let session = self.block.session;
        if size_of::<V::Value>() == length * size_of::<f32>() {
            match self.node.take_vector::<f32>(length) {
                Some(bits) => VectorAccess::<f32>::run_visitor(bits, session, visitor),
                None => self.visit_tuple_out_of_line(length, visitor),
            }
        } else if size_of::<V::Value>() == length * size_of::<f64>() {
            match self.node.take_vector::<f64>(length) {
                Some(bits) => VectorAccess::<f64>::run_visitor(bits, session, visitor),
                None => self.visit_tuple_out_of_line(length, visitor),
            }
        } else {
            self.visit_tuple(length, visitor)
        }
    }

    #[inline(always)]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let (deserializer, stored) = self.take_unwrapped_value()?;
        match stored.cursor.arm {
            Arm::Collection { kind: CollectionKind::Map, .. } => {
                CollectionAccess::new(deserializer, stored)?.visit_map(visitor, true)
            }
            _ => deserializer.visit_stored(stored, visitor),
        }
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.match_layout(LayoutKey::from_names(fields), Some(fields))? {
            LayoutMatch::Equal(children) => {
                PositionalAccess::run_visitor(self, fields, &children[..fields.len()], visitor)
            }
            LayoutMatch::Different(stored) => {
                Self { node: stored.node, ..self }.visit_struct_by_name(stored, visitor)
            }
        }
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, variants: &[&str], visitor: V) -> Result<V::Value> {
        let (deserializer, stored) = self.take_unwrapped_value()?;
        self.block.session.charge_boxed::<V::Value>()?;
        match &stored.cursor.arm {
            Arm::Variant(name, child) => deserializer.read_child(*child, |child| {
                visitor.visit_enum(VariantDeserializer {
                    block: self.block,
                    name: deserializer.block.get_name(*name),
                    payload: Some(child),
                })
            }),
            Arm::Collection { kind: CollectionKind::Map, .. } => {
                CollectionAccess::new(deserializer, stored)?.visit_enum(visitor)
            }
            _ => {
                let name = deserializer
                    .get_text(stored)
                    .ok_or_else(|| make_type_mismatch_error(stored, "an enum"))?;
                let layout = LayoutKey::from_names(variants);
                if stored.cursor.matched_layout.get() != layout {
                    check_unit_variant(stored, name, variants, layout);
                }
                visitor.visit_enum(VariantDeserializer { block: self.block, name, payload: None })
            }
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        // The root is not a field, so it is never reported as unused.
        if self.node.id == ROOT {
            skip_value(self)?;
        } else {
            skip_unused_value(self)?;
        }
        visitor.visit_unit()
    }
}
