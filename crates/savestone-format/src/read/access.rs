//! Offers the fields of a struct or tuple, or the name and payload of a variant, to a visitor.
//!
//! A visitor must read every field, or the result is an error. Errors get the field name or index in their
//! path.
//!
//! `deserializer.rs` creates these implementations of serde's access traits, and to *offer* a value is to
//! pass it to a `Visitor` method. Values are stored by path: a *node* contains all values at one path, such
//! as `walls[].health`, so a struct is read by taking the next value from each node in `children`. A *block*
//! is the decoded part of the file that owns the nodes and the field names.

use std::marker::PhantomData;

use serde::de::value::StrDeserializer;
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use super::cursor::NodeCursor;
use super::error::{DeserializeError, Result, make_length_error, make_read_count_error};
use super::node_deserializer::NodeDeserializer;
use super::open_block::OpenBlock;
use crate::block::{NameId, NodeId};
use crate::error::ErrorKind;

/// Offers an empty map, for a stored unit that is read as a struct whose fields all have defaults.
pub(super) fn visit_empty_struct<'a, 'de, V: Visitor<'de>>(
    block: &'a OpenBlock<'a>,
    visitor: V,
) -> Result<V::Value> {
    visitor.visit_map(&mut NamedFieldAccess { block, names: &[], children: &[], next_index: 0 })
}

/// Offers as a sequence a tuple, or a struct whose stored field names equal those of the target type.
pub(super) struct PositionalAccess<'a> {
    block: &'a OpenBlock<'a>,
    /// All nodes of `block`, cached to avoid a load for each field.
    block_nodes: &'a [NodeCursor],
    /// The field names of the target type. Empty for a tuple.
    fields: &'static [&'static str],
    children: &'a [NodeId],
    next_index: usize,
}

impl<'a> PositionalAccess<'a> {
    #[inline(always)]
    pub fn run_visitor<'de, V: Visitor<'de>>(
        parent: NodeDeserializer<'a>,
        fields: &'static [&'static str],
        children: &'a [NodeId],
        visitor: V,
    ) -> Result<V::Value> {
        let mut access = Self {
            block: parent.block,
            block_nodes: parent.block.get_nodes(),
            fields,
            children,
            next_index: 0,
        };
        let remaining_depth = parent.enter_level()?;
        let result = visitor.visit_seq(&mut access);
        parent.leave_level(remaining_depth);
        match result {
            Ok(value) if access.next_index == children.len() => Ok(value),
            result => Err(handle_positional_failure(
                parent,
                !fields.is_empty(),
                children.len(),
                access.next_index,
                result.err(),
            )),
        }
    }
}

/// Returns the error for a visitor that failed with `error`, or read only `read_count` of `stored_count`
/// fields. If offering the struct as a map could succeed, requests a second decoding pass that does so.
#[cold]
#[inline(never)]
fn handle_positional_failure(
    parent: NodeDeserializer,
    is_struct: bool,
    stored_count: usize,
    read_count: usize,
    error: Option<DeserializeError>,
) -> DeserializeError {
    // A custom visitor that accepts only maps reads nothing. A derived one reads too few fields without an
    // error if the stored fields match a field list that includes aliases.
    if is_struct && (read_count == 0 || error.is_none()) {
        parent.block.session.reads_structs_by_name.set(true);
    }
    error.unwrap_or_else(|| make_length_error(stored_count, read_count))
}

#[cold]
#[inline(never)]
fn prepend_field_or_index(error: DeserializeError, fields: &[&str], index: usize) -> DeserializeError {
    match fields.get(index) {
        Some(field) => error.in_field(field),
        None => error.in_element(index),
    }
}

impl<'de> SeqAccess<'de> for PositionalAccess<'_> {
    type Error = DeserializeError;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let index = self.next_index;
        let fields = self.fields;
        let Some(&node) = self.children.get(index) else { return Ok(None) };
        self.next_index += 1;
        match seed.deserialize(NodeDeserializer { block: self.block, node: &self.block_nodes[node as usize] })
        {
            Ok(value) => Ok(Some(value)),
            Err(error) => Err(prepend_field_or_index(error, fields, index)),
        }
    }

    // Overridden to force inlining.
    #[inline(always)]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Result<Option<T>> {
        self.next_element_seed(PhantomData)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.children.len() - self.next_index)
    }
}

/// Offers a struct as a map from field names to values.
pub(super) struct NamedFieldAccess<'a> {
    block: &'a OpenBlock<'a>,
    names: &'a [NameId],
    children: &'a [NodeId],
    next_index: usize,
}

impl<'a> NamedFieldAccess<'a> {
    pub fn run_visitor<'de, V: Visitor<'de>>(
        parent: NodeDeserializer<'a>,
        names: &'a [NameId],
        children: &'a [NodeId],
        visitor: V,
    ) -> Result<V::Value> {
        let mut access = Self { block: parent.block, names, children, next_index: 0 };
        let remaining_depth = parent.enter_level()?;
        let result = visitor.visit_map(&mut access);
        parent.leave_level(remaining_depth);
        let value = result.map_err(|error| access.add_rename_hint(error))?;
        if access.next_index == names.len() {
            Ok(value)
        } else {
            Err(make_length_error(names.len(), access.next_index))
        }
    }

    /// If `error` reports a missing field of this struct and a stored field is unused, adds the name of the
    /// unused field to the message, because the field was probably renamed.
    #[cold]
    fn add_rename_hint(&self, error: DeserializeError) -> DeserializeError {
        let error = error.into_error();
        if let ErrorKind::Mismatch(message) = error.kind()
            && message.starts_with("missing field")
            && error.path().0.is_empty()
            && let Some(index) =
                self.children.iter().position(|&child| self.block.get_node(child).is_unused.get())
        {
            let name = self.block.get_name(self.names[index]);
            return DeserializeError::from_message(format_args!(
                "{message}; the save has `{name}`, which may need an alias or a migration"
            ));
        }
        error.into()
    }
}

impl<'de> MapAccess<'de> for NamedFieldAccess<'_> {
    type Error = DeserializeError;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(&name) = self.names.get(self.next_index) else { return Ok(None) };
        self.next_index += 1;
        seed.deserialize(StrDeserializer::new(self.block.get_name(name))).map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let index = self.next_index.checked_sub(1).ok_or_else(make_read_count_error)?;
        let value = seed.deserialize(NodeDeserializer::new(self.block, self.children[index]));
        value.map_err(|error| error.in_field(self.block.get_name(self.names[index])))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.names.len() - self.next_index)
    }
}

/// Offers an enum variant. `payload` is `None` for a stored unit variant.
pub(super) struct VariantDeserializer<'a> {
    pub block: &'a OpenBlock<'a>,
    pub name: &'a str,
    pub payload: Option<NodeDeserializer<'a>>,
}

impl<'a> VariantDeserializer<'a> {
    #[inline(always)]
    fn read_payload<T>(self, read: impl FnOnce(NodeDeserializer<'a>) -> Result<T>) -> Result<T> {
        let result = match self.payload {
            Some(payload) => read(payload),
            None => Err(DeserializeError::from_message(
                "a stored unit variant does not fit a variant with a value",
            )),
        };
        // A name that starts with `$` is a `ValueTag`: a synthetic variant that passes the stored type to the
        // visitor of `Value`. It is not part of the stored value's path.
        result.map_err(|error| if self.name.starts_with('$') { error } else { error.in_field(self.name) })
    }
}

impl<'de> EnumAccess<'de> for VariantDeserializer<'_> {
    type Error = DeserializeError;
    type Variant = Self;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        Ok((seed.deserialize(StrDeserializer::<DeserializeError>::new(self.name))?, self))
    }
}

impl<'de> VariantAccess<'de> for VariantDeserializer<'_> {
    type Error = DeserializeError;

    #[inline]
    fn unit_variant(self) -> Result<()> {
        match self.payload {
            None => Ok(()),
            Some(_) => self.read_payload(<()>::deserialize),
        }
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        self.read_payload(|payload| seed.deserialize(payload))
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        self.read_payload(|payload| payload.deserialize_tuple(length, visitor))
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.payload {
            None => visit_empty_struct(self.block, visitor).map_err(|error| error.in_field(self.name)),
            Some(_) => self.read_payload(|payload| payload.deserialize_struct("", fields, visitor)),
        }
    }
}
