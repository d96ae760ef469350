//! A decoded block with a read position in each of its columns. A worker thread builds it, and the
//! deserializer consumes its values in order.
//!
//! A *block* is a separately compressed part of an encoded value. In it, a *node* contains all values at one
//! path, such as `walls[].health`. An *arm* is one form that they take, such as `None` or `Some`, with its
//! data in an array called a *column*, and a *tag* is the arm index of one value. A *vector* is a tuple of
//! two to four floats, and a *named key* is a map key that is stored like a field name. The *target* is the
//! Rust type that is being deserialized.
//!
//! The block has passed `Block::from_bytes`, so its node ids, name ids and tags are in range. A read past the
//! end of a column can only result from a `Deserialize` implementation that ignores an error, and is itself
//! an error.

use std::cell::Cell;

use super::error::{DeserializeError, Result, make_read_count_error};
use crate::block::{Arm, Block, Node, NodeId};
use crate::column::{Word, WordColumn, prefetch_words};
use crate::node_paths::NodePaths;
use crate::number::{NumberType, StoredNumber, VectorType};

/// The result of a worker's job: a block that is ready to be read.
pub(super) struct DecodedBlock {
    pub nodes: Vec<NodeCursor>,
    pub names: Vec<Box<str>>,
    pub paths: NodePaths,
}

/// A node and its read position. The data of a node with one arm is also stored inline, for the fast paths.
///
/// The fields of those paths come first, so that a record with a hundred nodes stays in the L1 cache.
#[repr(C, align(64))]
pub(super) struct NodeCursor {
    /// The index of the next value.
    pub position: Cell<usize>,
    /// The child nodes of the only arm if that is a tuple or a struct.
    pub children: Box<[NodeId]>,
    /// The last target layout that was found to match `children`.
    pub matched_layout: Cell<LayoutKey>,
    /// Set if the only arm is a number.
    pub number_type: Option<NumberType>,
    /// Set if the only arm is a vector.
    vector_type: Option<VectorType>,
    /// If the arms are `None` and `Some`, the child node of the latter.
    content_node: NodeId,
    /// If the arms are `None` and `Some`, whether each value is a `Some`. Otherwise empty.
    presence_flags: Box<[bool]>,
    /// The column of the only arm if that is a number or a vector. It has been moved out of the arm.
    pub words: WordColumn,
    tags: Vec<u32>,
    pub arms: Vec<ArmCursor>,
    value_count: usize,
    pub id: NodeId,
    /// Whether the target type skipped a value of this node, or lacks one of its unit variants.
    pub is_unused: Cell<bool>,
}

/// Identifies the field list of a target struct, the variant list of a target enum, or the length of a tuple.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct LayoutKey {
    /// The address of the `'static` list of names, or 0 for a tuple.
    address: usize,
    pub length: usize,
}

impl LayoutKey {
    /// Matches no type.
    const NONE: Self = Self { address: 0, length: usize::MAX };

    #[inline(always)]
    pub fn from_names(names: &[&str]) -> Self {
        Self { address: names.as_ptr().addr(), length: names.len() }
    }

    #[inline(always)]
    pub fn from_tuple_length(length: usize) -> Self {
        Self { address: 0, length }
    }
}

pub(super) struct ArmCursor {
    pub arm: Arm,
    /// The index of the next value in the arm's column. Unused if the node has only one arm.
    position: Cell<usize>,
    /// The last target layout that was found to match this arm.
    pub matched_layout: Cell<LayoutKey>,
    /// Whether serde buffered this struct or named key, as it does for `flatten`, `tag` and `untagged`. It
    /// then drops unknown fields without reporting them.
    pub was_buffered: Cell<bool>,
    /// The values as `String`s that a worker allocated in advance, or empty. For a typical world, these
    /// allocations are half the work of a load.
    pub owned_strings: Box<[Cell<String>]>,
    /// Whether the target type requested an owned `String` from this arm.
    pub was_read_as_owned: Cell<bool>,
}

/// A value that has been consumed from its node.
#[derive(Clone, Copy)]
pub(super) struct StoredValue<'a> {
    pub cursor: &'a ArmCursor,
    pub node: &'a NodeCursor,
    /// The index of the value in the column of its arm, if the arm has a column.
    pub index: usize,
}

/// Identifies a value of a node without borrowing the node.
#[derive(Clone, Copy, Default)]
pub(super) struct ValuePosition {
    arm_index: u32,
    value_index: usize,
}

/// Increments `position`, and returns its previous value.
#[inline(always)]
fn advance_position(position: &Cell<usize>) -> usize {
    position.replace(position.get() + 1)
}

/// Returns the bit for `node` in a mask of nodes. The mask is only a prediction, so collisions are harmless.
/// It applies across blocks because the blocks of one collection usually number their nodes identically.
pub(super) fn get_node_bit(node: NodeId) -> u64 {
    1 << (node % 64)
}

impl DecodedBlock {
    /// `owned_string_mask` selects the nodes whose strings are allocated in advance.
    pub fn new(block: Block, owned_string_mask: u64) -> Self {
        let paths = NodePaths::new(&block);
        let create_cursor =
            |(id, node)| NodeCursor::new(id, node, &block.names, owned_string_mask & get_node_bit(id) != 0);
        let nodes = (0..).zip(block.nodes).map(create_cursor).collect();
        Self { nodes, names: block.names, paths }
    }
}

/// Returns each of the `value_count` values of a string or named key arm as a `String`. Empty for other arms.
fn allocate_strings(arm: &Arm, value_count: usize, names: &[Box<str>]) -> Box<[Cell<String>]> {
    match arm {
        Arm::Str(strings) => strings.iter().map(|text| Cell::new(text.to_owned())).collect(),
        Arm::Key(name, _) => (0..value_count).map(|_| Cell::new(names[*name as usize].to_string())).collect(),
        _ => Box::default(),
    }
}

impl NodeCursor {
    fn new(id: NodeId, mut node: Node, names: &[Box<str>], allocates_strings: bool) -> Self {
        let mut cursor = Self {
            number_type: None,
            words: WordColumn::default(),
            position: Cell::new(0),
            vector_type: None,
            children: Box::default(),
            matched_layout: Cell::new(LayoutKey::NONE),
            content_node: 0,
            presence_flags: Box::default(),
            tags: node.tags,
            arms: Vec::with_capacity(node.arms.len()),
            value_count: node.value_count,
            id,
            is_unused: Cell::new(false),
        };
        match &mut node.arms[..] {
            [Arm::Number(number_type, column)] => {
                cursor.number_type = Some(*number_type);
                cursor.words = std::mem::take(column);
            }
            [Arm::Vector(vector_type, column)] => {
                cursor.vector_type = Some(*vector_type);
                cursor.words = std::mem::take(column);
            }
            [Arm::Tuple(children) | Arm::Struct(_, children)] => cursor.children = Box::from(&children[..]),
            &mut ([Arm::Some(child), Arm::None] | [Arm::None, Arm::Some(child)]) => {
                let some_tag = u32::from(matches!(node.arms[0], Arm::None));
                cursor.content_node = child;
                cursor.presence_flags = cursor.tags.iter().map(|&tag| tag == some_tag).collect();
            }
            _ => {}
        }
        for (arm, value_count) in node.arms.into_iter().zip(node.arm_value_counts) {
            let owned_strings =
                if allocates_strings { allocate_strings(&arm, value_count, names) } else { Box::default() };
            cursor.arms.push(ArmCursor {
                arm,
                position: Cell::new(0),
                matched_layout: Cell::new(LayoutKey::NONE),
                was_buffered: Cell::new(false),
                owned_strings,
                was_read_as_owned: Cell::new(false),
            });
        }
        cursor
    }

    /// Returns the arm of the next value, without consuming the value.
    #[inline(always)]
    pub fn peek_arm(&self) -> Result<&ArmCursor> {
        let tag = if self.tags.is_empty() { Some(&0) } else { self.tags.get(self.position.get()) };
        tag.and_then(|&tag| self.arms.get(tag as usize)).ok_or_else(make_read_count_error)
    }

    #[inline(always)]
    pub fn take_value(&self) -> Result<StoredValue<'_>> {
        let cursor = self.peek_arm()?;
        let node_position = advance_position(&self.position);
        let index = if self.arms.len() == 1 { node_position } else { advance_position(&cursor.position) };
        Ok(StoredValue { cursor, node: self, index })
    }

    /// If the arms are `None` and `Some`, consumes the next value, and returns the node of its content.
    #[inline(always)]
    pub fn take_option(&self) -> Option<Option<NodeId>> {
        let is_some = *self.presence_flags.get(self.position.get())?;
        advance_position(&self.position);
        Some(if is_some { Some(self.content_node) } else { None })
    }

    /// If the only arm is a vector of `length` floats of type `F`, consumes the next one and returns its
    /// bits.
    #[inline(always)]
    pub fn take_vector<F: StoredNumber>(&self, length: usize) -> Option<&[F::Word]> {
        let expected_type = VectorType { number_type: F::TYPE, length: length.try_into().ok()? };
        if self.vector_type? != expected_type {
            return None;
        }
        let bits = F::Word::get_words(&self.words).get(self.position.get() * length..)?.get(..length)?;
        advance_position(&self.position);
        Some(bits)
    }

    /// Loads the columns into this core's cache sequentially. Deserialization alternates between many
    /// columns, so it would otherwise stall on each cache line that a worker wrote.
    pub fn prefetch_columns(&self) {
        self.words.prefetch();
        if self.presence_flags.is_empty() {
            prefetch_words(&self.tags);
        } else {
            prefetch_words(&self.presence_flags);
        }
        for ArmCursor { arm, .. } in &self.arms {
            match arm {
                Arm::Number(_, words) | Arm::Vector(_, words) => words.prefetch(),
                Arm::Collection { lengths, .. } => prefetch_words(lengths),
                _ => {}
            }
        }
    }

    /// Records that `layout` matches `cursor`, which is an arm of this node.
    pub fn cache_matched_layout(&self, cursor: &ArmCursor, layout: LayoutKey) {
        cursor.matched_layout.set(layout);
        if self.arms.len() == 1 {
            self.matched_layout.set(layout);
        }
    }

    /// Returns the position of the next value, for [`Self::get_value_at`].
    #[inline]
    pub fn get_next_position(&self) -> ValuePosition {
        match self.tags.get(self.position.get()) {
            Some(&tag) => {
                ValuePosition { arm_index: tag, value_index: self.arms[tag as usize].position.get() }
            }
            None => ValuePosition { arm_index: 0, value_index: self.position.get() },
        }
    }

    pub fn get_value_at(&self, position: ValuePosition) -> Option<StoredValue<'_>> {
        let cursor = self.arms.get(position.arm_index as usize)?;
        Some(StoredValue { cursor, node: self, index: position.value_index })
    }

    /// Returns whether exactly `value_count` values were consumed. A node that has neither tags nor a column
    /// always counts as fully read, because the fast paths do not advance its position.
    pub fn is_fully_read(&self) -> bool {
        let has_column = |cursor: &ArmCursor| {
            matches!(
                cursor.arm,
                Arm::Number(..) | Arm::Vector(..) | Arm::Str(_) | Arm::Bytes(_) | Arm::Collection { .. }
            )
        };
        self.position.get() == self.value_count || (self.arms.len() <= 1 && !self.arms.iter().any(has_column))
    }
}

impl<'a> StoredValue<'a> {
    /// Returns the column of this number or vector: `arm_column`, unless that was moved to the node.
    pub fn select_column(&self, arm_column: &'a WordColumn) -> &'a WordColumn {
        if self.node.arms.len() == 1 { &self.node.words } else { arm_column }
    }

    /// Returns the bits of this vector, or `None` if its floats do not have the width of `W`.
    pub fn get_vector_bits<W: Word>(
        &self,
        vector_type: VectorType,
        arm_column: &'a WordColumn,
    ) -> Option<&'a [W]> {
        W::get_words(self.select_column(arm_column)).chunks_exact(vector_type.length.into()).nth(self.index)
    }
}

/// Returns the error for a `stored` value that cannot be read as `expected_type`, such as "a struct".
#[cold]
pub(super) fn make_type_mismatch_error(stored: StoredValue, expected_type: &str) -> DeserializeError {
    let stored_type = match &stored.cursor.arm {
        Arm::None => "None",
        arm => arm.get_type_name(),
    };
    DeserializeError::from_message(format_args!("a stored {stored_type} does not fit {expected_type}"))
}
