//! Offers the elements of a sequence or map to a visitor, across all blocks that the collection spans.
//!
//! A visitor must read every element, or the result is an error. This module also skips values, because
//! skipping a collection and skipping its elements are mutually recursive.
//!
//! `deserializer.rs` calls this module. To *offer* a value is to pass it to a serde `Visitor`. A *block* is a
//! separately compressed part of the file. In it, a *node* contains all values at one path, such as
//! `walls[]`, and an *arm* is one form that they take. A collection arm stores only lengths: each element is
//! the next value of its element node. `Arm::Key` is a string key of a map whose values have their own node.
//!
//! The `charge_element` calls count large elements against the memory limit of the load.

use std::any::type_name;
use std::marker::PhantomData;

use serde::de::{Deserialize, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::access::VariantDeserializer;
use super::convert::ConvertLossless;
use super::cursor::{StoredValue, ValuePosition};
use super::error::{DeserializeError, Result, make_length_error, make_read_count_error};
use super::node_deserializer::NodeDeserializer;
use super::open_block::OpenBlock;
use crate::block::{Arm, CollectionKind, NodeId, PackedLength, ROOT};
use crate::column::Word;
use crate::malformed::MalformedError;
use crate::number::StoredNumber;
use crate::path::Step;
use crate::value::Value;

/// Consumes the next value of `deserializer`, including all nested values.
pub(super) fn skip_value(deserializer: NodeDeserializer) -> Result<()> {
    let stored = deserializer.take_value()?;
    match &stored.cursor.arm {
        Arm::Some(child) | Arm::Variant(_, child) => deserializer.read_child(*child, skip_value),
        Arm::Tuple(children) | Arm::Struct(_, children) => {
            children.iter().try_for_each(|&child| deserializer.read_child(child, skip_value))
        }
        Arm::Collection { .. } => CollectionAccess::new(deserializer, stored)?.skip_elements(),
        _ => Ok(()),
    }
}

/// Like [`skip_value`], and marks the node to be reported as an unused field.
pub(super) fn skip_unused_value(deserializer: NodeDeserializer) -> Result<()> {
    deserializer.node.is_unused.set(true);
    skip_value(deserializer)
}

/// The part of a collection that is in one block.
#[derive(Clone, Copy)]
struct CollectionSlice {
    is_map: bool,
    has_continuation: bool,
    key_node: NodeId,
    element_node: NodeId,
    /// The number of unread elements.
    remaining_count: usize,
}

impl CollectionSlice {
    /// `stored` must be a collection.
    #[inline(always)]
    fn new(stored: StoredValue) -> Result<Self> {
        let Arm::Collection { kind, lengths, key, element } = &stored.cursor.arm else {
            return Err(make_read_count_error());
        };
        let length = PackedLength(*lengths.get(stored.index).ok_or_else(make_read_count_error)?);
        Ok(Self {
            is_map: *kind == CollectionKind::Map,
            has_continuation: length.has_continuation(),
            key_node: *key,
            element_node: *element,
            remaining_count: length.get_element_count(),
        })
    }
}

pub(super) struct CollectionAccess<'a> {
    /// The node that contains the collection itself, in the block in which it begins.
    parent: NodeDeserializer<'a>,
    /// The remaining depth to restore when the collection ends.
    parent_remaining_depth: u16,
    /// The block of `slice`, unless that is `parent.block`.
    continuation_block: Option<Box<OpenBlock<'a>>>,
    slice: CollectionSlice,
    /// The number of elements in `slice` and in all earlier slices.
    slice_end: usize,
}

impl<'a> CollectionAccess<'a> {
    /// Enters the collection `stored`, which was taken from `parent`.
    #[inline(always)]
    pub fn new(parent: NodeDeserializer<'a>, stored: StoredValue<'a>) -> Result<Self> {
        let slice = CollectionSlice::new(stored)?;
        let parent_remaining_depth = parent.enter_level()?;
        Ok(Self {
            parent,
            parent_remaining_depth,
            continuation_block: None,
            slice,
            slice_end: slice.remaining_count,
        })
    }

    /// Returns the deserializer for `node` in the block of the current slice.
    #[inline(always)]
    fn get_deserializer(&self, node: NodeId) -> NodeDeserializer<'_> {
        NodeDeserializer::new(self.continuation_block.as_deref().unwrap_or(self.parent.block), node)
    }

    /// Counts the next element as read, and opens the next block if necessary. Returns `false` at the end.
    #[inline(always)]
    fn begin_element(&mut self) -> Result<bool> {
        if self.slice.remaining_count == 0 {
            if !self.slice.has_continuation {
                return Ok(false);
            }
            let (block, slice) =
                open_next_slice(self.parent, self.continuation_block.take(), self.slice.is_map)?;
            self.continuation_block = Some(block);
            self.slice = slice;
            self.slice_end += slice.remaining_count;
        }
        self.slice.remaining_count -= 1;
        Ok(true)
    }

    #[inline(always)]
    fn get_read_count(&self) -> usize {
        self.slice_end - self.slice.remaining_count
    }

    /// Leaves the collection, and returns the visitor's `result` if it read all elements.
    #[inline(always)]
    fn end_collection<T>(&self, result: Result<T>) -> Result<T> {
        self.parent.leave_level(self.parent_remaining_depth);
        let value = result?;
        if self.slice.remaining_count > 0 || self.slice.has_continuation {
            let min_stored_count = self.slice_end + usize::from(self.slice.has_continuation);
            return Err(make_length_error(min_stored_count, self.get_read_count()));
        }
        if let Some(block) = &self.continuation_block {
            block.finish_reading()?;
        }
        Ok(value)
    }

    /// Returns the number of unread elements, which is known only in the last slice.
    #[inline]
    fn get_size_hint(&self) -> Option<usize> {
        if self.slice.has_continuation { None } else { Some(self.slice.remaining_count) }
    }

    /// Returns the node of the value that belongs to the next key of a map.
    #[inline]
    fn peek_value_node(&self) -> Result<NodeId> {
        Ok(match self.get_deserializer(self.slice.key_node).node.peek_arm()?.arm {
            Arm::Key(_, node) => node,
            _ => self.slice.element_node,
        })
    }

    /// Reads all elements as `N`. A slice whose node contains only that type is copied in bulk.
    fn collect_numbers<N: StoredNumber + ConvertLossless>(mut self) -> Result<Vec<N>> {
        let mut numbers = Vec::with_capacity(self.slice.remaining_count);
        while self.begin_element()? {
            let elements = self.get_deserializer(self.slice.element_node);
            let node = elements.node;
            let start = node.position.get();
            // The range is inclusive, because `remaining_count` excludes the element that has just begun.
            match N::Word::get_words(&node.words).get(start..=start + self.slice.remaining_count) {
                Some(words) if node.number_type == Some(N::TYPE) => {
                    numbers.extend(words.iter().map(|word| N::from_word(word.to_u64())));
                    node.position.set(start + words.len());
                    self.slice.remaining_count = 0;
                }
                _ => numbers.push(elements.read_number().map_err(|error| error.in_element(numbers.len()))?),
            }
        }
        self.end_collection(Ok(numbers))
    }

    fn skip_elements(mut self) -> Result<()> {
        while self.begin_element()? {
            let mut value_node = self.slice.element_node;
            if self.slice.is_map {
                value_node = self.peek_value_node()?;
                skip_value(self.get_deserializer(self.slice.key_node))?;
            }
            skip_value(self.get_deserializer(value_node))?;
        }
        self.end_collection(Ok(()))
    }

    /// Offers the collection as a sequence. If `visitor` is serde's own visitor for a `Vec` of numbers, the
    /// `Vec` is built by [`Self::collect_numbers`] instead. The optimizer resolves these type tests.
    #[inline(always)]
    pub fn visit_seq<'de, V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        let mut output = None::<V::Value>;
        macro_rules! return_if_vec_of {
            ($($number:ty),*) => {$(
                if let Ok(typed_output) = castaway::cast!(&mut output, &mut Option<Vec<$number>>) {
                    *typed_output = self.collect_numbers().ok();
                    // The details of an error are in the thread-local, so `ok` has not lost them.
                    return output.ok_or(DeserializeError);
                }
            )*};
        }
        if type_name::<V>().starts_with("serde_core::de::impls::") {
            return_if_vec_of!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64, bool);
        }
        let result = visitor.visit_seq(&mut self);
        self.end_collection(result)
    }

    /// Offers the collection as a map. `may_be_flattened` is true if the target called `deserialize_map`.
    pub fn visit_map<'de, V: Visitor<'de>>(self, visitor: V, may_be_flattened: bool) -> Result<V::Value> {
        let value_node = self.slice.element_node;
        let mut access = EntryAccess {
            entries: self,
            may_be_flattened,
            value_node,
            key_position: ValuePosition::default(),
        };
        let result = visitor.visit_map(&mut access);
        access.entries.end_collection(result)
    }

    /// Offers a map of one entry as an enum variant, which is how JSON represents a variant.
    #[inline(never)]
    pub fn visit_enum<'de, V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        let make_error = || DeserializeError::from_message("a stored map does not fit an enum");
        if !self.begin_element()? {
            return Err(make_error());
        }
        let value_node = self.peek_value_node()?;
        let keys = self.get_deserializer(self.slice.key_node);
        let name = keys.get_text(keys.take_value()?).ok_or_else(make_error)?;
        let payload = Some(self.get_deserializer(value_node));
        self.end_collection(visitor.visit_enum(VariantDeserializer { block: keys.block, name, payload }))
    }
}

/// Releases `previous_block`, and opens the block in which the collection in `parent` continues. The returned
/// slice is not empty.
#[cold]
fn open_next_slice<'a>(
    parent: NodeDeserializer<'a>,
    previous_block: Option<Box<OpenBlock<'a>>>,
    is_map: bool,
) -> Result<(Box<OpenBlock<'a>>, CollectionSlice)> {
    if let Some(block) = previous_block {
        block.finish_and_release()?;
    }
    let block = Box::new(parent.block.open_continuation(parent.node.id)?);
    let root = block.get_node(ROOT).take_value()?;
    if matches!(root.cursor.arm, Arm::Collection { .. }) {
        let slice = CollectionSlice::new(root)?;
        if slice.is_map == is_map && slice.remaining_count > 0 {
            return Ok((block, slice));
        }
    }
    let block_index = block.session.get_opened_block_count() - 1;
    Err(MalformedError::InvalidContinuation { block_index }.into())
}

impl<'de> SeqAccess<'de> for CollectionAccess<'_> {
    type Error = DeserializeError;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if !self.begin_element()? {
            return Ok(None);
        }
        self.parent.block.session.charge_element::<S::Value>()?;
        match seed.deserialize(self.get_deserializer(self.slice.element_node)) {
            Ok(value) => Ok(Some(value)),
            Err(error) => Err(error.in_element(self.get_read_count() - 1)),
        }
    }

    // Overridden to force inlining.
    #[inline(always)]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Result<Option<T>> {
        self.next_element_seed(PhantomData)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.get_size_hint()
    }
}

/// Offers the entries of a map.
struct EntryAccess<'a> {
    entries: CollectionAccess<'a>,
    may_be_flattened: bool,
    /// The node of the value that belongs to the current key.
    value_node: NodeId,
    /// The position of the current key, from which it is read again for an error path.
    key_position: ValuePosition,
}

impl EntryAccess<'_> {
    /// Prepends the current key to the path of `error`.
    #[cold]
    fn prepend_key(&self, error: DeserializeError) -> DeserializeError {
        let keys = self.entries.get_deserializer(self.entries.slice.key_node);
        let key = keys.node.get_value_at(self.key_position).and_then(|stored| keys.get_scalar(stored));
        error.prepend_step(match key {
            Some(Value::String(name)) => Step::Field(name),
            Some(number) => Step::Key(number.to_string()),
            None => Step::Key(format!("entry {}", self.entries.get_read_count())),
        })
    }
}

impl<'de> MapAccess<'de> for EntryAccess<'_> {
    type Error = DeserializeError;

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if !self.entries.begin_element()? {
            return Ok(None);
        }
        self.value_node = self.entries.peek_value_node()?;
        let keys = self.entries.get_deserializer(self.entries.slice.key_node);
        self.key_position = keys.node.get_next_position();
        keys.block.session.charge_element::<S::Value>()?;
        keys.block.may_be_flattened_key.set(self.may_be_flattened);
        seed.deserialize(keys).map(Some).map_err(|error| self.prepend_key(error))
    }

    #[inline(always)]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        self.entries.parent.block.session.charge_element::<S::Value>()?;
        seed.deserialize(self.entries.get_deserializer(self.value_node))
            .map_err(|error| self.prepend_key(error))
    }

    fn size_hint(&self) -> Option<usize> {
        self.entries.get_size_hint()
    }
}
