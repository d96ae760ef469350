//! The ways in which bytes can violate the format that `docs/save-format.md` specifies.
//!
//! The messages name the parts of the format, from the outside in:
//! - A *document* is one encoded value. Its header declares a *memory cost*, a bound on its decoded size.
//! - A *block* is a part of a document, in two compressed *segments*. Its *outline* describes its structure.
//! - A *node* contains all values of a block at one path, such as `walls[].health`.
//! - An *arm* is one form that those values take, such as `None` or `Some`. A *tag* is a value's arm index.
//! - A *column* is an array of numbers or strings. *Lanes* are interleaved columns, as for `x, y, x, y`.

/// The rule of the format that a document violates. It is the content of
/// [`ErrorKind::Malformed`](crate::ErrorKind::Malformed).
///
/// ```
/// use savestone_format::{ErrorKind, Limits, MalformedError, decode};
///
/// let error = decode::<u8>(&[], &Limits::DEFAULT.budget(0)).unwrap_err();
/// let expected = MalformedError::UnexpectedEnd { expected_size: 1, remaining_size: 0 };
/// assert_eq!(error.kind(), &ErrorKind::Malformed(expected));
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MalformedError {
    /// The input ends before an item is complete.
    #[error("the input is truncated: {expected_size} bytes are required, but {remaining_size} remain")]
    UnexpectedEnd {
        /// The number of bytes that are required.
        expected_size: usize,
        /// The number of bytes that remain.
        remaining_size: usize,
    },
    /// A document, block or stream has bytes after its last item.
    #[error("{remaining_size} bytes remain after the last item")]
    TrailingBytes {
        /// The number of bytes that remain.
        remaining_size: usize,
    },
    /// A varint encodes a number that exceeds `u64::MAX`.
    #[error("a varint is longer than 64 bits")]
    VarintOverflow,
    /// A count, size or other parameter exceeds its maximum.
    #[error("count {count} exceeds the maximum of {max_count}")]
    CountOutOfRange {
        /// The stored count.
        count: u64,
        /// The maximum valid count.
        max_count: usize,
    },
    /// An index into a table, such as the names of a block, is out of range.
    #[error("index {index} is out of range for a table of {length} entries")]
    IndexOutOfRange {
        /// The stored index.
        index: usize,
        /// The number of entries in the table.
        length: usize,
    },
    /// The document header declares zero blocks.
    #[error("the document has no blocks")]
    NoBlocks,
    /// The blocks cost more memory than the document header declares.
    #[error("the blocks exceed the declared memory cost of {declared_cost} bytes")]
    MemoryCostExceeded {
        /// The memory cost in the document header, in bytes.
        declared_cost: u64,
    },
    /// A value is nested more deeply than the document header declares.
    #[error("a value is nested more deeply than the declared depth of {declared_depth}")]
    DepthExceeded {
        /// The depth in the document header.
        declared_depth: u16,
    },
    /// A collection continues after the last block.
    #[error("a collection continues after the last of {block_count} blocks")]
    MissingBlock {
        /// The number of blocks in the document.
        block_count: usize,
    },
    /// The document has blocks that no collection continues in.
    #[error("the value uses only {used_count} of {block_count} blocks")]
    UnusedBlocks {
        /// The number of blocks that the value refers to.
        used_count: usize,
        /// The number of blocks in the document.
        block_count: usize,
    },
    /// The root of a block is not a non-empty collection of the kind that it must continue.
    #[error("the root of block {block_index} does not continue the preceding collection")]
    InvalidContinuation {
        /// The index of the block in the document.
        block_index: usize,
    },
    /// The memory for an uncompressed segment cannot be allocated.
    #[error("cannot allocate {size} bytes for an uncompressed segment")]
    SegmentTooLarge {
        /// The declared uncompressed size, in bytes.
        size: usize,
    },
    /// A segment is not a zstd frame of its declared size.
    #[error("a segment of {stored_size} bytes does not decompress to {size} bytes")]
    DecompressionFailed {
        /// The compressed size, in bytes.
        stored_size: usize,
        /// The declared uncompressed size, in bytes.
        size: usize,
    },
    /// The outline stream is longer than the segment that contains it.
    #[error("the outline size {outline_size} exceeds the segment size {segment_size}")]
    OutlineTooLong {
        /// The declared size of the outline, in bytes.
        outline_size: usize,
        /// The size of the segment, in bytes.
        segment_size: usize,
    },
    /// A field, variant or key name is not UTF-8.
    #[error("name {name_index} is not valid UTF-8")]
    InvalidName {
        /// The index of the name in its block.
        name_index: usize,
    },
    /// A block has no nodes, or more than `u32::MAX`.
    #[error("a block has an invalid node count of {node_count}")]
    InvalidNodeCount {
        /// The number of nodes in the block.
        node_count: usize,
    },
    /// An arm refers to a node that does not exist.
    #[error("node index {node_index} is out of range: the block has {node_count} nodes")]
    NodeIndexOutOfRange {
        /// The index of the node in its block.
        node_index: usize,
        /// The number of nodes in the block.
        node_count: usize,
    },
    /// A tag of a node is out of range, or no value uses one of its arms.
    #[error("the tags of node {node_index} do not match its {arm_count} arms")]
    InvalidTags {
        /// The index of the node in its block.
        node_index: usize,
        /// The number of arms of the node.
        arm_count: usize,
    },
    /// The value count of a node differs from the number of values that refer to it.
    #[error("node {node_index} has {value_count} values, but {referenced_count} are referenced")]
    ValueCountMismatch {
        /// The index of the node in its block.
        node_index: usize,
        /// The declared number of values.
        value_count: usize,
        /// The number of values that the arms of the block refer to.
        referenced_count: u128,
    },
    /// Two map arms store their keys in the same node.
    #[error("node {node_index} contains the keys of more than one map arm")]
    SharedKeyNode {
        /// The index of the node in its block.
        node_index: usize,
    },
    /// An arm has a code that the format does not define.
    #[error("unknown arm code {code}")]
    UnknownArmCode {
        /// The stored code.
        code: u8,
    },
    /// A column has an encoding that is undefined, or not allowed in its position.
    #[error("column encoding {code} is unknown or not allowed in this position")]
    InvalidColumnEncoding {
        /// The stored code.
        code: u8,
    },
    /// The lane count of a column is zero, or does not divide its value count.
    #[error("a column of {value_count} values cannot be split into {lane_count} lanes")]
    InvalidLaneCount {
        /// The declared number of values.
        value_count: usize,
        /// The stored number of lanes.
        lane_count: usize,
    },
    /// A column of scaled floats has the factor zero.
    #[error("a float column has the scale factor 0")]
    ZeroScaleFactor,
    /// The run lengths of a column do not add up to its value count.
    #[error("the run lengths add up to {run_total}, but the column has {value_count} values")]
    RunLengthMismatch {
        /// The sum of the run lengths.
        run_total: u64,
        /// The declared number of values.
        value_count: usize,
    },
    /// A value refers to a dictionary entry that does not exist.
    #[error("index {index} is out of range for a dictionary of {entry_count} entries")]
    DictionaryIndexOutOfRange {
        /// The stored index.
        index: usize,
        /// The number of dictionary entries.
        entry_count: usize,
    },
    /// The offsets of a column have more bits than its type.
    #[error("a column of {max_bit_count}-bit values has a bit width of {bit_count}")]
    BitWidthTooLarge {
        /// The stored bit width.
        bit_count: u32,
        /// The bit width of the column's type.
        max_bit_count: u32,
    },
    /// The base value of a column exceeds its type.
    #[error("value {value} does not fit a column of {max_bit_count}-bit values")]
    ValueTooLarge {
        /// The stored value.
        value: u64,
        /// The bit width of the column's type.
        max_bit_count: u32,
    },
    /// A `bool` is neither 0 nor 1, or a `char` is not a Unicode scalar value.
    #[error("a {type_name} column contains an invalid value")]
    InvalidScalar {
        /// The name of the column's type.
        type_name: &'static str,
    },
    /// A string column has an encoding that the format does not define.
    #[error("unknown string encoding {code}")]
    UnknownStringEncoding {
        /// The stored code.
        code: u8,
    },
    /// An entry of a string column is not UTF-8.
    #[error("a string column contains invalid UTF-8")]
    InvalidString,
}
