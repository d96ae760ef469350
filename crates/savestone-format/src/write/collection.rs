//! Serializes the elements of a sequence, long array or map, and splits a long collection across blocks.
//!
//! A collection is split only between elements. Its remainder becomes the root of a new block. Each slice
//! after the first contains at least one element, which the reader requires.
//!
//! A *block* is a separately compressed part of the output, and a *slice* is the part of a collection in one
//! block. In a block, a *node* contains all values at one path, such as `walls[]`, and has an *arm* for each
//! form that they take. A collection writes its length to its own arm, and its elements to a child node. The
//! writer *starts with small blocks* if worker threads compress them, so that those start early.

use serde::Serialize;
use serde::ser::SerializeSeq;

use super::node_builder::{ArmBuilder, NodeBuilder};
use super::node_serializer::NodeSerializer;
use super::writer::{TARGET_BLOCK_VALUE_COUNT, make_unfinished_value_error};
use crate::block::{Arm, CollectionKind, PackedLength};
use crate::error::{Error, Result};
use crate::number::StoredNumber;

/// If the writer starts with small blocks, block `n` has `n` times this many values, up to the usual target.
const BLOCK_VALUE_COUNT_INCREMENT: usize = 32 << 10;
/// If the writer starts with small blocks, an outermost collection adds at most this many values to the root
/// block. That block is compressed last, so its compression cannot overlap with serialization.
const ROOT_SLICE_VALUE_COUNT: usize = 16 << 10;

pub(super) struct CollectionSerializer<'a> {
    slice: CollectionSlice<'a>,
    /// The number of elements in earlier blocks.
    previous_element_count: usize,
    /// The number of nesting levels that end with this value: 2 for the payload of a variant, otherwise 1.
    level_count: u32,
}

/// The part of a collection that is in the current block.
#[derive(Clone, Copy)]
struct CollectionSlice<'a> {
    /// The node that contains the collection itself.
    parent: NodeSerializer<'a>,
    kind: CollectionKind,
    key_node: &'a NodeBuilder<'a>,
    element_node: &'a NodeBuilder<'a>,
    /// The index of this slice in the `lengths` of its arm.
    length_index: usize,
    element_count: usize,
    /// The slice ends when the writer's `value_count` reaches this.
    value_count_limit: usize,
}

impl<'a> CollectionSlice<'a> {
    /// Begins a slice that ends after approximately `max_value_count` values, including nested ones.
    #[inline]
    fn new(parent: NodeSerializer<'a>, kind: CollectionKind, max_value_count: usize) -> Result<Self> {
        let value_count_limit = parent.writer.value_count.get() + max_value_count;
        parent.node.push_value(
            kind.to_arm_code(),
            || parent.writer.block.borrow_mut().create_collection_arm(parent.node, kind),
            |arm| {
                let ArmBuilder::Container { arm: Arm::Collection { lengths, .. }, child, key } = arm else {
                    return Err(make_unfinished_value_error());
                };
                // `write_length` replaces this placeholder.
                lengths.push(0);
                Ok(Self {
                    parent,
                    kind,
                    key_node: key,
                    element_node: child,
                    length_index: lengths.len() - 1,
                    element_count: 0,
                    value_count_limit,
                })
            },
        )
    }

    #[inline]
    fn write_length(self, has_continuation: bool) {
        let columns = &mut *self.parent.node.columns.borrow_mut();
        if let Some(arm_index) = columns.arm_index_by_code[usize::from(self.kind.to_arm_code())]
            && let ArmBuilder::Container { arm: Arm::Collection { lengths, .. }, .. } =
                &mut columns.arms[arm_index as usize]
        {
            lengths[self.length_index] = PackedLength::new(self.element_count, has_continuation).0;
        }
    }

    /// Ends this slice, and begins the next one in a new block. `is_block_root` is true if this slice is the
    /// root of the current block, which is then complete.
    #[cold]
    #[inline(never)]
    fn continue_in_next_block(self, is_block_root: bool) -> Result<Self> {
        let writer = self.parent.writer;
        self.write_length(true);
        let max_value_count = if writer.starts_with_small_blocks {
            TARGET_BLOCK_VALUE_COUNT.min(BLOCK_VALUE_COUNT_INCREMENT * writer.block_count.get())
        } else {
            TARGET_BLOCK_VALUE_COUNT
        };
        let root = writer.begin_block(is_block_root);
        Self::new(self.parent.with_node(root), self.kind, max_value_count)
    }
}

impl<'a> CollectionSerializer<'a> {
    #[inline(always)]
    pub fn new(parent: NodeSerializer<'a>, kind: CollectionKind, level_count: u32) -> Result<Self> {
        let writer = parent.writer;
        let enclosing_count = writer.open_collection_count.get();
        writer.open_collection_count.set(enclosing_count + 1);
        let max_value_count = if enclosing_count == 0 && writer.starts_with_small_blocks {
            ROOT_SLICE_VALUE_COUNT
        } else {
            TARGET_BLOCK_VALUE_COUNT
        };
        writer.enter_level()?;
        Ok(Self {
            slice: CollectionSlice::new(parent, kind, max_value_count)?,
            previous_element_count: 0,
            level_count,
        })
    }

    /// Counts an element, after moving to a new block if the slice is full. That changes the nodes of the
    /// keys and elements.
    #[inline(always)]
    pub fn begin_element(&mut self) -> Result<()> {
        if self.slice.parent.writer.value_count.get() >= self.slice.value_count_limit {
            let next_slice = self.slice.continue_in_next_block(self.previous_element_count > 0)?;
            self.previous_element_count += self.slice.element_count;
            self.slice = next_slice;
        }
        self.slice.parent.writer.count_values(1);
        self.slice.element_count += 1;
        Ok(())
    }

    #[inline(always)]
    pub fn get_key_node(&self) -> &'a NodeBuilder<'a> {
        self.slice.key_node
    }

    #[inline(always)]
    pub fn get_element_node(&self) -> &'a NodeBuilder<'a> {
        self.slice.element_node
    }
}

/// Serializes `value`. A `Vec` of numbers is copied in bulk, with the same result. The optimizer resolves
/// these type tests.
#[inline(always)]
pub(super) fn write_value<T: Serialize + ?Sized>(serializer: NodeSerializer, value: &T) -> Result<()> {
    macro_rules! return_if_vec_of {
        ($($number:ty),*) => {$(
            if let Ok(numbers) = castaway::cast!(value, &Vec<$number>) {
                return write_numbers(serializer, numbers);
            }
        )*};
    }
    return_if_vec_of!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64, bool);
    value.serialize(serializer)
}

#[inline(never)]
fn write_numbers<N: StoredNumber>(parent: NodeSerializer, mut numbers: &[N]) -> Result<()> {
    let writer = parent.writer;
    let mut elements = CollectionSerializer::new(parent, CollectionKind::Seq, 1)?;
    while !numbers.is_empty() {
        elements.begin_element()?;
        // The run is that element, and as many more as the slice has capacity for.
        let capacity = elements.slice.value_count_limit.saturating_sub(writer.value_count.get());
        let (run, remaining) = numbers.split_at(numbers.len().min(1 + capacity));
        elements.slice.element_node.push_numbers(run, &writer.buffer_pool);
        elements.slice.element_count += run.len() - 1;
        writer.count_values(run.len() - 1);
        numbers = remaining;
    }
    elements.end()
}

impl SerializeSeq for CollectionSerializer<'_> {
    type Ok = ();
    type Error = Error;

    #[inline(always)]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.begin_element()?;
        write_value(self.slice.parent.with_node(self.slice.element_node), value)
            .map_err(|error| error.in_element(self.previous_element_count + self.slice.element_count - 1))
    }

    #[inline(always)]
    fn end(self) -> Result<()> {
        let writer = self.slice.parent.writer;
        self.slice.write_length(false);
        writer.open_collection_count.set(writer.open_collection_count.get() - 1);
        writer.leave_levels(self.level_count);
        if self.previous_element_count > 0 { writer.resume_block() } else { Ok(()) }
    }
}
