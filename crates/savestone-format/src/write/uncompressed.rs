//! Encodes in two phases: a fast copy into columns on the caller's thread, and compression later on any
//! thread.
//!
//! Page faults on newly allocated memory dominate the first phase. To allocate less, repeated strings and
//! vectors are deduplicated while a block is still in cache, and its column buffers are reused for the next
//! block.
//!
//! The `savestone` crate uses this module to capture game state quickly and compress that state in the
//! background. A *document* is one encoded value, in separately compressed *blocks*. A block has a *node* for
//! each path, such as `walls[].position`, with an *arm* for each type at that path, whose data is an array
//! called a *column*. A *vector* is a tuple of two to four floats, stored as their bits (*words*).

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde::Serialize;

use super::encode::{
    Encoded, EncodedBlock, SerializeValue, assemble_document, check_block, serialize_into_blocks,
};
use super::serializer::serialize_root;
use super::writer::CompressionMode;
use crate::block::{Arm, Block};
use crate::column::Word;
use crate::error::Result;
use crate::limits::Limits;
use crate::number::{NumberType, VectorType};

/// A snapshot of a value in uncompressed columns. For a value that contains strings, creating it is faster
/// than cloning the value.
///
/// ```
/// use savestone_format::{Limits, UncompressedDocument, encode_on_this_thread};
///
/// let names = vec!["door", "key"];
/// let snapshot = UncompressedDocument::new(&names, names.len(), &Limits::DEFAULT)?;
/// assert!(snapshot.get_memory_usage() > 0);
///
/// // This step may run later, on another thread.
/// let encoded = snapshot.encode();
/// assert_eq!(encoded.pieces, encode_on_this_thread(&names, &Limits::DEFAULT)?.pieces);
/// # Ok::<(), savestone_format::Error>(())
/// ```
pub struct UncompressedDocument {
    blocks: Vec<DeduplicatedBlock>,
    depth: u16,
    element_bytes: u64,
}

impl std::fmt::Debug for UncompressedDocument {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("UncompressedDocument").field("memory_usage", &self.get_memory_usage()).finish()
    }
}

impl UncompressedDocument {
    /// Copies `value` into columns. `row_count` is a capacity hint: the length of `value` if it is a
    /// sequence.
    ///
    /// # Errors
    /// The same as for [`encode`](crate::encode).
    pub fn new<T: Serialize + ?Sized>(value: &T, row_count: usize, limits: &Limits) -> Result<Self> {
        Self::from_serializer(&|writer| serialize_root(writer, value), row_count, limits)
    }

    fn from_serializer(serialize_value: SerializeValue, row_count: usize, limits: &Limits) -> Result<Self> {
        let blocks_by_index = RefCell::new(BTreeMap::new());
        let store_block = |index: usize, block: Option<Block>| {
            blocks_by_index.borrow_mut().insert(index, check_block(block).map(DeduplicatedBlock::new));
        };
        let output = serialize_into_blocks(
            serialize_value,
            limits,
            CompressionMode::Deferred { row_count },
            &store_block,
        )?;
        store_block(0, output.root_block);
        let blocks = blocks_by_index.into_inner().into_values().collect::<Result<_>>()?;
        Ok(Self { blocks, depth: output.depth, element_bytes: output.element_bytes })
    }

    /// Compresses the columns on the calling thread. The result equals that of
    /// [`encode_on_this_thread`](crate::encode_on_this_thread).
    pub fn encode(self) -> Encoded {
        let blocks = self.blocks.into_iter().map(|block| EncodedBlock::new(&block.into_block()));
        assemble_document(self.depth, self.element_bytes, blocks)
    }

    /// Returns the approximate size of the columns in bytes.
    pub fn get_memory_usage(&self) -> usize {
        self.blocks.iter().map(DeduplicatedBlock::get_memory_usage).sum()
    }
}

/// A block in which a column with few distinct strings or `f32` vectors, such as asset paths or rotations,
/// takes one byte for each value.
struct DeduplicatedBlock {
    /// A deduplicated column contains only the dictionary entries.
    block: Block,
    /// For each arm of `block`, the entry index of each value, if its column was deduplicated.
    entry_indices: Vec<Option<Vec<u8>>>,
}

impl DeduplicatedBlock {
    fn new(mut block: Block) -> Self {
        let deduplicate_column = |arm: &mut Arm| match arm {
            Arm::Str(strings) => strings.take_narrow_indices(),
            Arm::Vector(VectorType { number_type: NumberType::F32, length }, column) => {
                let words = u32::get_words_mut(column);
                match length {
                    2 => deduplicate_vectors::<2>(words),
                    3 => deduplicate_vectors::<3>(words),
                    _ => deduplicate_vectors::<4>(words),
                }
            }
            _ => None,
        };
        let entry_indices =
            block.nodes.iter_mut().flat_map(|node| &mut node.arms).map(deduplicate_column).collect();
        Self { block, entry_indices }
    }

    /// Expands the deduplicated columns, and returns the original block.
    fn into_block(mut self) -> Block {
        let arms = self.block.nodes.iter_mut().flat_map(|node| &mut node.arms);
        for (arm, indices) in arms.zip(self.entry_indices) {
            match (arm, indices) {
                (Arm::Str(strings), Some(indices)) => strings.restore_narrow_indices(&indices),
                (Arm::Vector(vector_type, column), Some(indices)) => {
                    let words = u32::get_words_mut(column);
                    *words = match vector_type.length {
                        2 => expand_vectors::<2>(words, &indices),
                        3 => expand_vectors::<3>(words, &indices),
                        _ => expand_vectors::<4>(words, &indices),
                    };
                }
                _ => {}
            }
        }
        self.block
    }

    fn get_memory_usage(&self) -> usize {
        let mut bytes = self.entry_indices.iter().flatten().map(Vec::len).sum();
        for node in &self.block.nodes {
            bytes += size_of_val(&*node.tags) + size_of_val(&*node.arms);
            for arm in &node.arms {
                bytes += match arm {
                    Arm::Number(_, words) | Arm::Vector(_, words) => words.get_memory_usage(),
                    Arm::Str(strings) => strings.get_memory_usage(),
                    Arm::Bytes(strings) => strings.get_memory_usage(),
                    Arm::Collection { lengths, .. } => size_of_val(&**lengths),
                    _ => 0,
                };
            }
        }
        bytes
    }
}

/// Replaces the vectors in `words` with dictionary entries, and returns the entry index of each vector.
/// Returns `None` and leaves `words` unchanged if it is empty or needs more than 256 entries.
fn deduplicate_vectors<const LENGTH: usize>(words: &mut Vec<u32>) -> Option<Vec<u8>> {
    let (vectors, _) = words.as_chunks::<LENGTH>();
    let mut entries = vec![*vectors.first()?];
    let mut indices = vec![0; vectors.len()];
    // A direct-mapped cache, indexed by the top 10 bits of a multiplicative hash. A collision only adds a
    // duplicate entry.
    let mut index_by_hash = [0u8; 1024];
    for (vector, index) in vectors.iter().zip(&mut indices) {
        let hash =
            vector.iter().fold(0u32, |hash, word| hash.rotate_left(11) ^ word).wrapping_mul(0x9e37_79b1);
        let cached_index = &mut index_by_hash[(hash >> 22) as usize];
        if entries[usize::from(*cached_index)] != *vector {
            *cached_index = u8::try_from(entries.len()).ok()?;
            entries.push(*vector);
        }
        *index = *cached_index;
    }
    *words = entries.into_flattened();
    Some(indices)
}

/// The inverse of [`deduplicate_vectors`].
fn expand_vectors<const LENGTH: usize>(entry_words: &[u32], indices: &[u8]) -> Vec<u32> {
    let (entries, _) = entry_words.as_chunks::<LENGTH>();
    Vec::from_iter(indices.iter().map(|&index| entries[usize::from(index)])).into_flattened()
}
