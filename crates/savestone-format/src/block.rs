//! The in-memory form of a block: a value, or a part of a long collection, stored as columns.
//!
//! A block is a graph of *nodes*. A node contains all values at one path, such as `walls[].health`, in
//! depth-first order. It has one *arm* for each form that those values take, such as `None` and `Some`, and
//! if there are several arms, a *tag* for each value that selects its arm. An arm either contains a column of
//! data or refers to child nodes. The graph of a recursive type has cycles.
//!
//! A *column* is an array of the numbers or strings of one arm. The serializer builds blocks,
//! `block_codec.rs` converts them to and from bytes, and the deserializer reads them. A *memory cost* is an
//! estimate of the bytes that decoded values take, which a reader checks against its limit before it
//! allocates.

use crate::arm_code;
use crate::column::{StringColumn, WordColumn};
use crate::error::Result;
use crate::limits::{STRUCTURE_ITEM_COST, VALUE_COST};
use crate::malformed::MalformedError;
use crate::number::{NumberType, VectorType};

/// An index into [`Block::nodes`].
pub(crate) type NodeId = u32;
/// An index into [`Block::names`].
pub(crate) type NameId = u32;
pub(crate) const ROOT: NodeId = 0;

pub(crate) struct Block {
    /// The names of fields, variants and named map keys.
    pub names: Vec<Box<str>>,
    pub nodes: Vec<Node>,
}

pub(crate) struct Node {
    pub value_count: usize,
    /// The arm index of each value. Empty if there is only one arm.
    pub tags: Vec<u32>,
    pub arms: Vec<Arm>,
    /// The number of values in each arm.
    pub arm_value_counts: Vec<usize>,
}

/// The length of a collection in one block, shifted left by one. Bit 0 is set if the collection continues in
/// a later block.
#[derive(Clone, Copy)]
pub(crate) struct PackedLength(pub u64);

impl PackedLength {
    #[inline]
    pub fn new(element_count: usize, has_continuation: bool) -> Self {
        Self((element_count as u64) << 1 | u64::from(has_continuation))
    }

    #[inline]
    pub fn get_element_count(self) -> usize {
        (self.0 >> 1) as usize
    }

    #[inline]
    pub fn has_continuation(self) -> bool {
        self.0 & 1 == 1
    }
}

/// The variants are in the order of their arm codes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CollectionKind {
    Seq,
    /// A tuple or array that is too long to have a node for each position.
    Array,
    Map,
}

impl CollectionKind {
    pub fn to_arm_code(self) -> u8 {
        arm_code::SEQ + self as u8
    }
}

pub(crate) enum Arm {
    Number(NumberType, WordColumn),
    /// Tuples of floats, stored one tuple after another.
    Vector(VectorType, WordColumn),
    Str(StringColumn<String>),
    Bytes(StringColumn<Vec<u8>>),
    Unit,
    UnitStruct,
    None,
    Some(NodeId),
    Collection {
        kind: CollectionKind,
        /// The [`PackedLength`] of each collection.
        lengths: Vec<u64>,
        /// The node of the keys. Meaningful only for a map.
        key: NodeId,
        /// The node of the elements, or of the map values whose key is not an [`Arm::Key`].
        element: NodeId,
    },
    Tuple(Vec<NodeId>),
    Struct(Vec<NameId>, Vec<NodeId>),
    UnitVariant(NameId),
    Variant(NameId, NodeId),
    /// A *named key*: a string key of a map whose values have a node of their own, like a struct field.
    Key(NameId, NodeId),
}

impl Node {
    /// Returns the number of values in each arm, or `None` if `tags` has the wrong length or an invalid tag.
    pub fn count_arm_values(value_count: usize, tags: &[u32], arm_count: usize) -> Option<Vec<usize>> {
        if arm_count == 1 {
            return Some(vec![value_count]);
        }
        if tags.len() != value_count {
            return None;
        }
        // Most nodes with tags are options. This sum vectorizes, which the increments below do not.
        if arm_count == 2 {
            let (sum, bits) =
                tags.iter().fold((0u64, 0), |(sum, bits), &tag| (sum + u64::from(tag), bits | tag));
            return (bits <= 1).then(|| vec![value_count - sum as usize, sum as usize]);
        }
        let mut counts = vec![0; arm_count];
        for &tag in tags {
            *counts.get_mut(tag as usize)? += 1;
        }
        Some(counts)
    }

    /// Returns the memory cost of a node, excluding its strings and field lists.
    pub fn compute_base_cost(value_count: usize, arm_count: usize) -> u64 {
        (value_count as u64)
            .saturating_mul(VALUE_COST)
            .saturating_add((1 + arm_count as u64) * STRUCTURE_ITEM_COST)
    }

    /// Returns the number of values that are named keys.
    fn count_named_keys(&self) -> u128 {
        let arms = self.arms.iter().zip(&self.arm_value_counts);
        arms.filter(|(arm, _)| matches!(arm, Arm::Key(..))).map(|(_, &count)| count as u128).sum()
    }
}

impl Arm {
    /// Returns the field names of a struct as `a, b`, or the name of a named key. `None` for other arms.
    pub fn format_field_names(&self, names: &[Box<str>]) -> Option<Box<str>> {
        let fields = match self {
            Self::Struct(fields, _) => fields,
            Self::Key(key, _) => std::slice::from_ref(key),
            _ => return None,
        };
        Some(fields.iter().map(|&field| &*names[field as usize]).collect::<Vec<_>>().join(", ").into())
    }

    /// Returns the memory cost of the data that `value_count` values of this arm expand to and that no node
    /// counts: vector components, and names, which are copied for each value if a struct is read as a map.
    pub fn compute_expansion_cost(&self, value_count: usize, names: &[Box<str>]) -> u64 {
        let get_name_size = |&name: &NameId| names[name as usize].len() as u64;
        let cost_per_value = match self {
            Self::Struct(fields, _) => fields.iter().map(|field| VALUE_COST + get_name_size(field)).sum(),
            Self::Vector(vector_type, _) => VALUE_COST * u64::from(vector_type.length),
            Self::Variant(name, _) => VALUE_COST + get_name_size(name),
            Self::UnitVariant(name) | Self::Key(name, _) => get_name_size(name),
            _ => 0,
        };
        cost_per_value.saturating_mul(value_count as u64)
    }

    /// Returns the name of the arm's type, for error messages and reports.
    pub fn get_type_name(&self) -> &'static str {
        match self {
            Self::Number(number_type, _) => number_type.get_name(),
            Self::Str(_) | Self::Key(..) => "string",
            Self::Bytes(_) => "bytes",
            Self::Unit | Self::UnitStruct => "unit",
            Self::None | Self::Some(_) => "option",
            Self::Collection { kind: CollectionKind::Seq, .. } => "sequence",
            Self::Collection { kind: CollectionKind::Array, .. } | Self::Tuple(_) => "tuple",
            Self::Vector(VectorType { number_type: NumberType::F32, .. }, _) => "tuple of f32",
            Self::Vector(..) => "tuple of f64",
            Self::Collection { kind: CollectionKind::Map, .. } => "map",
            Self::Struct(..) => "struct",
            Self::UnitVariant(_) | Self::Variant(..) => "enum",
        }
    }
}

impl Block {
    /// Checks that the `value_count` of each node equals the number of values that the arms refer to it.
    ///
    /// If so, a traversal visits each node at most `value_count` times, even if the graph has cycles.
    pub fn check_value_counts(&self) -> Result<()> {
        let mut referenced_counts = vec![0u128; self.nodes.len()];
        referenced_counts[ROOT as usize] = 1;
        let mut is_key_node = vec![false; self.nodes.len()];
        for (arm, &count) in self.nodes.iter().flat_map(|node| node.arms.iter().zip(&node.arm_value_counts)) {
            match arm {
                Arm::Some(child) | Arm::Variant(_, child) | Arm::Key(_, child) => {
                    referenced_counts[*child as usize] += count as u128;
                }
                Arm::Tuple(children) | Arm::Struct(_, children) => {
                    for &child in children {
                        referenced_counts[child as usize] += count as u128;
                    }
                }
                Arm::Collection { kind, lengths, key, element } => {
                    // `PackedLength::get_element_count` would truncate on a 32-bit target.
                    let mut element_count: u128 = lengths.iter().map(|&length| u128::from(length >> 1)).sum();
                    if *kind == CollectionKind::Map {
                        let key_index = *key as usize;
                        if is_key_node[key_index] {
                            return Err(MalformedError::SharedKeyNode { node_index: key_index }.into());
                        }
                        is_key_node[key_index] = true;
                        self.check_value_count(key_index, element_count)?;
                        referenced_counts[key_index] += element_count;
                        // The value of a named key is in the node that its `Arm::Key` refers to.
                        element_count -= self.nodes[key_index].count_named_keys();
                    }
                    referenced_counts[*element as usize] += element_count;
                }
                _ => {}
            }
        }
        for (node_index, referenced_count) in referenced_counts.into_iter().enumerate() {
            self.check_value_count(node_index, referenced_count)?;
        }
        Ok(())
    }

    fn check_value_count(&self, node_index: usize, referenced_count: u128) -> Result<()> {
        let value_count = self.nodes[node_index].value_count;
        if value_count as u128 != referenced_count {
            return Err(
                MalformedError::ValueCountMismatch { node_index, value_count, referenced_count }.into()
            );
        }
        Ok(())
    }
}
