//! Converts a [`Block`] to and from its bytes, as `docs/save-format.md` specifies them.
//!
//! Decoding charges each allocation to the document's declared memory cost before making it, and validates
//! all node ids, name ids, tags and value counts. Encoding computes exactly the cost that decoding charges.
//!
//! A *document* is one encoded value, in one or more *blocks*. In a block, a *node* contains all values at
//! one path, such as `walls[].health`. An *arm* is one form that they take, such as `None` or `Some`, with
//! its data in a *column* (an array), and a *tag* is the arm index of one value. The bytes form three
//! streams: the *outline* for this structure, the *planes* for numbers, and the *text* for names and strings.
//!
//! The *memory cost* estimates the bytes that the decoded values take, so that a reader can reject a small
//! file that would expand without bound.

use crate::arm_code;
use crate::block::{Arm, Block, CollectionKind, NameId, Node, NodeId, PackedLength};
use crate::column::{
    DecompressedStreams, Encoding, MAX_LANE_COUNT, StreamReader, StreamWriter, StringColumn, Word,
    read_column, write_column,
};
use crate::error::Result;
use crate::limits::{RemainingBudget, STRUCTURE_ITEM_COST, VALUE_COST};
use crate::malformed::MalformedError;
use crate::number::{NumberType, VectorType};
use crate::wire::{write_size, write_varint};

/// A column of the elements of fewer sequences than this is not split into lanes.
const MIN_ROW_COUNT_FOR_LANES: usize = 8;

impl Block {
    /// Returns the compressed bytes of the block and its memory cost.
    pub fn to_bytes(&self) -> (Vec<u8>, u64) {
        let mut streams = StreamWriter::default();
        write_size(&mut streams.outline, self.names.len());
        for name in &self.names {
            write_size(&mut streams.outline, name.len());
            streams.text.extend_from_slice(name.as_bytes());
        }
        write_size(&mut streams.outline, self.nodes.len());
        let mut memory_cost = self.names.len() as u64 * STRUCTURE_ITEM_COST;
        for (node_id, lane_count) in (0..).zip(self.choose_lane_counts()) {
            memory_cost = memory_cost.saturating_add(self.write_node(&mut streams, node_id, lane_count));
        }
        memory_cost = memory_cost.saturating_add(streams.get_uncompressed_size() as u64);
        (streams.into_block_bytes(), memory_cost)
    }

    /// Returns the number of *lanes* of each node: its numbers are split into that many interleaved columns.
    ///
    /// If a node contains the elements of short sequences of equal length, such as `[x, y]`, each position
    /// gets a lane. Any other node has one lane.
    pub fn choose_lane_counts(&self) -> Vec<usize> {
        let mut lane_counts = vec![1; self.nodes.len()];
        for arm in self.nodes.iter().flat_map(|node| &node.arms) {
            if let Arm::Collection {
                kind: CollectionKind::Seq | CollectionKind::Array,
                lengths,
                element,
                ..
            } = arm
            {
                let row_length = PackedLength(lengths[0]).get_element_count();
                let is_table = lengths.len() >= MIN_ROW_COUNT_FOR_LANES
                    && lengths.iter().all(|&length| length == lengths[0]);
                // Rows of 16 or more are often part of a grid, where adjacent values correlate more than
                // columns.
                let is_short = (2..MAX_LANE_COUNT / 2).contains(&row_length);
                let element_node = &self.nodes[*element as usize];
                if is_table && is_short && element_node.arm_value_counts == [row_length * lengths.len()] {
                    lane_counts[*element as usize] = row_length;
                }
            }
        }
        lane_counts
    }

    /// Writes the node `node_id` with its columns, and returns its memory cost.
    pub fn write_node(&self, streams: &mut StreamWriter, node_id: NodeId, lane_count: usize) -> u64 {
        let node = &self.nodes[node_id as usize];
        write_size(&mut streams.outline, node.value_count);
        write_size(&mut streams.outline, node.arms.len());
        write_column(streams, &node.tags, Encoding::FIRST_FOR_INTEGERS);
        let mut memory_cost = Node::compute_base_cost(node.value_count, node.arms.len());
        let mut previous_id = node_id;
        for (arm, &value_count) in node.arms.iter().zip(&node.arm_value_counts) {
            let (code, names, children): (u8, &[NameId], &[NodeId]) = match arm {
                Arm::Number(number_type, _) => (*number_type as u8, &[], &[]),
                Arm::Vector(vector_type, _) => (vector_type.to_arm_code(), &[], &[]),
                Arm::Str(_) => (arm_code::STR, &[], &[]),
                Arm::Bytes(_) => (arm_code::BYTES, &[], &[]),
                Arm::Unit => (arm_code::UNIT, &[], &[]),
                Arm::UnitStruct => (arm_code::UNIT_STRUCT, &[], &[]),
                Arm::None => (arm_code::NONE, &[], &[]),
                Arm::Some(child) => (arm_code::SOME, &[], &[*child]),
                Arm::Collection { kind: CollectionKind::Map, key, element, .. } => {
                    (arm_code::MAP, &[], &[*key, *element])
                }
                Arm::Collection { kind, element, .. } => (kind.to_arm_code(), &[], &[*element]),
                Arm::Tuple(children) => (arm_code::TUPLE, &[], children),
                Arm::Struct(names, children) => (arm_code::STRUCT, names, children),
                Arm::UnitVariant(name) => (arm_code::UNIT_VARIANT, &[*name], &[]),
                Arm::Variant(name, child) => (arm_code::VARIANT, &[*name], &[*child]),
                Arm::Key(name, child) => (arm_code::KEY, &[*name], &[*child]),
            };
            streams.outline.push(code);
            if matches!(code, arm_code::TUPLE | arm_code::STRUCT) {
                write_size(&mut streams.outline, children.len());
                memory_cost += children.len() as u64 * VALUE_COST;
            }
            for &name in names {
                write_varint(&mut streams.outline, name.into());
            }
            // Node ids are delta-encoded, because small, repeated numbers compress well.
            for &child in children {
                write_varint(&mut streams.outline, child.wrapping_sub(previous_id).encode_zigzag().into());
                previous_id = child;
            }
            match arm {
                Arm::Number(number_type, words) => number_type.write_column(streams, words, lane_count),
                Arm::Vector(VectorType { number_type, length }, words) => {
                    number_type.write_column(streams, words, usize::from(*length));
                }
                Arm::Str(strings) => strings.write(streams),
                Arm::Bytes(strings) => strings.write(streams),
                Arm::Collection { lengths, .. } => {
                    write_column(streams, lengths, Encoding::FIRST_FOR_INTEGERS)
                }
                _ => {}
            }
            let expansion_cost = match arm {
                Arm::Str(strings) => strings.compute_expanded_size(),
                Arm::Bytes(strings) => strings.compute_expanded_size(),
                _ => arm.compute_expansion_cost(value_count, &self.names),
            };
            memory_cost = memory_cost.saturating_add(expansion_cost);
        }
        memory_cost
    }

    /// Decompresses, parses and validates a block, and charges its memory cost to `budget`.
    pub fn from_bytes(bytes: &[u8], budget: &RemainingBudget) -> Result<Self> {
        let decompressed = DecompressedStreams::new(bytes, budget)?;
        let mut streams = decompressed.create_reader();
        let names = read_names(&mut streams, budget)?;
        let node_count = streams.outline.read_entry_count()?;
        if !(1..=u32::MAX as usize).contains(&node_count) {
            return Err(MalformedError::InvalidNodeCount { node_count }.into());
        }
        let mut parser = NodeParser { streams, budget, names: &names, node_count, previous_id: 0 };
        let nodes = (0..node_count).map(|node_index| parser.read_node(node_index)).collect::<Result<_>>()?;
        parser.streams.check_fully_read()?;
        let block = Self { names, nodes };
        block.check_value_counts()?;
        Ok(block)
    }
}

fn read_names(streams: &mut StreamReader, budget: &RemainingBudget) -> Result<Vec<Box<str>>> {
    let name_count = streams.outline.read_entry_count()?;
    budget.charge(name_count as u64 * STRUCTURE_ITEM_COST)?;
    let mut names = Vec::new();
    for name_index in 0..name_count {
        let bytes = streams.text.read_bytes(streams.outline.read_size()?)?;
        let name = str::from_utf8(bytes).map_err(|_| MalformedError::InvalidName { name_index })?;
        names.push(name.into());
    }
    Ok(names)
}

/// Reads the nodes of one block.
struct NodeParser<'a> {
    streams: StreamReader<'a>,
    budget: &'a RemainingBudget,
    names: &'a [Box<str>],
    node_count: usize,
    /// The base of the next delta-encoded node id: the current node, then the last node that it referred to.
    previous_id: NodeId,
}

impl NodeParser<'_> {
    fn read_node(&mut self, node_index: usize) -> Result<Node> {
        let value_count = self.streams.outline.read_count(isize::MAX as usize / VALUE_COST as usize)?;
        let arm_count = self.streams.outline.read_entry_count()?;
        self.budget.charge(Node::compute_base_cost(value_count, arm_count))?;
        let tag_count = if arm_count > 1 { value_count } else { 0 };
        let tags = read_column(&mut self.streams, tag_count, Encoding::FIRST_FOR_INTEGERS)?;
        let arm_value_counts = match Node::count_arm_values(value_count, &tags, arm_count) {
            Some(counts) if !counts.contains(&0) => counts,
            _ => return Err(MalformedError::InvalidTags { node_index, arm_count }.into()),
        };
        self.previous_id = node_index as NodeId;
        let arms = arm_value_counts.iter().map(|&count| self.read_arm(count)).collect::<Result<_>>()?;
        Ok(Node { value_count, tags, arms, arm_value_counts })
    }

    fn read_arm(&mut self, value_count: usize) -> Result<Arm> {
        let arm = match self.streams.outline.read_byte()? {
            arm_code::STR => Arm::Str(StringColumn::read(&mut self.streams, value_count, self.budget)?),
            arm_code::BYTES => Arm::Bytes(StringColumn::read(&mut self.streams, value_count, self.budget)?),
            arm_code::UNIT => Arm::Unit,
            arm_code::UNIT_STRUCT => Arm::UnitStruct,
            arm_code::NONE => Arm::None,
            arm_code::SOME => Arm::Some(self.read_node_id()?),
            arm_code::SEQ => self.read_collection_arm(CollectionKind::Seq, value_count)?,
            arm_code::ARRAY => self.read_collection_arm(CollectionKind::Array, value_count)?,
            arm_code::MAP => self.read_collection_arm(CollectionKind::Map, value_count)?,
            arm_code::TUPLE => {
                let field_count = self.read_field_count()?;
                Arm::Tuple(self.read_node_ids(field_count)?)
            }
            arm_code::STRUCT => {
                let field_count = self.read_field_count()?;
                let names = (0..field_count).map(|_| self.read_name_id()).collect::<Result<_>>()?;
                Arm::Struct(names, self.read_node_ids(field_count)?)
            }
            arm_code::UNIT_VARIANT => Arm::UnitVariant(self.read_name_id()?),
            arm_code::VARIANT => Arm::Variant(self.read_name_id()?, self.read_node_id()?),
            arm_code::KEY => Arm::Key(self.read_name_id()?, self.read_node_id()?),
            code => self.read_numeric_arm(code, value_count)?,
        };
        self.budget.charge(arm.compute_expansion_cost(value_count, self.names))?;
        Ok(arm)
    }

    fn read_collection_arm(&mut self, kind: CollectionKind, value_count: usize) -> Result<Arm> {
        let key = if kind == CollectionKind::Map { self.read_node_id()? } else { 0 };
        let element = self.read_node_id()?;
        let lengths = read_column(&mut self.streams, value_count, Encoding::FIRST_FOR_INTEGERS)?;
        Ok(Arm::Collection { kind, lengths, key, element })
    }

    fn read_numeric_arm(&mut self, code: u8, value_count: usize) -> Result<Arm> {
        if let Some(&number_type) = NumberType::ALL.get(usize::from(code)) {
            return Ok(Arm::Number(number_type, number_type.read_column(&mut self.streams, value_count)?));
        }
        let Some(vector_type) = VectorType::from_arm_code(code) else {
            return Err(MalformedError::UnknownArmCode { code }.into());
        };
        let float_count = value_count * usize::from(vector_type.length);
        Ok(Arm::Vector(vector_type, vector_type.number_type.read_column(&mut self.streams, float_count)?))
    }

    fn read_field_count(&mut self) -> Result<usize> {
        let field_count = self.streams.outline.read_entry_count()?;
        self.budget.charge(field_count as u64 * VALUE_COST)?;
        Ok(field_count)
    }

    fn read_name_id(&mut self) -> Result<NameId> {
        self.streams.outline.read_index(self.names.len())
    }

    fn read_node_id(&mut self) -> Result<NodeId> {
        let delta = self.streams.outline.read_index(usize::MAX)?.decode_zigzag();
        self.previous_id = self.previous_id.wrapping_add(delta);
        let node_index = self.previous_id as usize;
        if node_index >= self.node_count {
            return Err(
                MalformedError::NodeIndexOutOfRange { node_index, node_count: self.node_count }.into()
            );
        }
        Ok(self.previous_id)
    }

    fn read_node_ids(&mut self, count: usize) -> Result<Vec<NodeId>> {
        (0..count).map(|_| self.read_node_id()).collect()
    }
}
