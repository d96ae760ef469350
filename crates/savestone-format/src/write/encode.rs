//! Serializes a value into blocks, compresses them in a pipeline, and assembles the document.
//!
//! The bytes depend only on the serializer calls and the `CompressionMode`, not on the number of threads.
//!
//! A *document* is the bytes of one encoded value: a header and its blocks. A *block* is a separately
//! compressed part: the root block has the value, and the others continue long collections. The *pipeline* is
//! a job queue for worker threads. The header declares a *memory cost*, the estimated size of the decoded
//! value in bytes, which a reader checks against its limit (`Budget`).

use std::sync::mpsc::channel;

use serde::Serialize;

use super::block_builder::BuilderArenas;
use super::serializer::serialize_root;
use super::writer::{BlockCallback, CompressionMode, Writer, WriterOutput, make_unfinished_value_error};
use crate::block::Block;
use crate::document::encode_header;
use crate::error::Result;
use crate::limits::Limits;
use crate::pipeline::run_with_pipeline;
use crate::stack::run_with_stack;

const STACK_BYTES_PER_LEVEL: usize = 2 << 10;

/// An encoded value. See [`encode`] for an example.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Encoded {
    /// The document is the concatenation of these buffers. They are separate to avoid a copy.
    pub pieces: Vec<Vec<u8>>,
    /// The bytes that decoding the document charges to a [`Budget`](crate::Budget).
    pub memory_cost: u64,
}

impl Encoded {
    /// Returns the size of the document in bytes.
    pub fn get_size(&self) -> usize {
        self.pieces.iter().map(Vec::len).sum()
    }
}

/// Encodes any serde value as a document. Equal sequences of serializer calls result in equal bytes.
///
/// `value` is serialized once, on the calling thread, so it need not be `Send` or `Sync`.
///
/// ```
/// use savestone_format::{Limits, encode};
///
/// let encoded = encode(&vec![7u32; 10_000], &Limits::DEFAULT)?;
/// assert_eq!(encoded.pieces.concat().len(), encoded.get_size());
/// assert!(encoded.get_size() < 100);
/// assert!(encoded.memory_cost > 40_000);
/// # Ok::<(), savestone_format::Error>(())
/// ```
///
/// # Errors
/// - [`ErrorKind::Mismatch`](crate::ErrorKind::Mismatch) if a `Serialize` implementation fails, or ignores an
///   error.
/// - [`ErrorKind::TooDeep`](crate::ErrorKind::TooDeep) if `value` is nested more deeply than `limits.depth`.
pub fn encode<T: Serialize + ?Sized>(value: &T, limits: &Limits) -> Result<Encoded> {
    encode_with_mode(&|writer| serialize_root(writer, value), limits, CompressionMode::Parallel)
}

/// Like [`encode`], for a caller that keeps the other cores busy with other documents.
///
/// [`encode`] splits off small blocks first, so that worker threads start early. This function does not, so a
/// value of up to about 250,000 fields is one block, which the calling thread compresses. Additional blocks
/// of a larger value may still be compressed by workers.
///
/// ```
/// use savestone_format::{Limits, decode, encode_on_this_thread};
///
/// let bytes = encode_on_this_thread(&[1u8, 2], &Limits::DEFAULT)?.pieces.concat();
/// assert_eq!(decode::<[u8; 2]>(&bytes, &Limits::DEFAULT.budget(bytes.len()))?.0, [1, 2]);
/// # Ok::<(), savestone_format::Error>(())
/// ```
///
/// # Errors
/// The same as for [`encode`].
pub fn encode_on_this_thread<T: Serialize + ?Sized>(value: &T, limits: &Limits) -> Result<Encoded> {
    encode_with_mode(&|writer| serialize_root(writer, value), limits, CompressionMode::Inline)
}

/// Serializes a value. It hides the value's type, so that the code around it is compiled only once.
pub(super) type SerializeValue<'v> = &'v dyn for<'a> Fn(&'a Writer<'a>) -> Result<()>;

fn encode_with_mode(
    serialize_value: SerializeValue,
    limits: &Limits,
    mode: CompressionMode,
) -> Result<Encoded> {
    // Workers send each block back to be dropped on this thread, which allocated it. Freeing it themselves
    // would contend for this thread's allocator arena.
    let (block_sender, block_receiver) = channel();
    let run_job = |block: Option<Block>| {
        let block = check_block(block)?;
        let encoded = EncodedBlock::new(&block);
        _ = block_sender.send(block);
        Ok(encoded)
    };
    run_with_pipeline(&run_job, |pipeline| {
        let output = serialize_into_blocks(serialize_value, limits, mode, &|index, block| {
            drop(block_receiver.try_recv());
            pipeline.submit_job(index, block);
        })?;
        let root_block = check_block(output.root_block)?;
        let mut blocks = Vec::with_capacity(output.block_count);
        blocks.push(EncodedBlock::new(&root_block));
        for index in 1..output.block_count {
            let result: Result<EncodedBlock> = pipeline.take_result(index);
            blocks.push(result?);
        }
        Ok(assemble_document(output.depth, output.element_bytes, blocks))
    })
}

/// Serializes a value into uncompressed blocks. Returns the root block, and passes each other block to
/// `on_block_finished`.
pub(super) fn serialize_into_blocks(
    serialize_value: SerializeValue,
    limits: &Limits,
    mode: CompressionMode,
    on_block_finished: BlockCallback,
) -> Result<WriterOutput> {
    let arenas = BuilderArenas::default();
    let writer = Writer::new(&arenas, limits.depth, mode, on_block_finished);
    run_with_stack(limits.depth, STACK_BYTES_PER_LEVEL, || serialize_value(&writer))?;
    writer.finish_document()
}

/// Returns `block` if a reader would accept it. It is invalid only if a value in it was left unfinished.
pub(super) fn check_block(block: Option<Block>) -> Result<Block> {
    match block {
        Some(block) if block.check_value_counts().is_ok() => Ok(block),
        _ => Err(make_unfinished_value_error()),
    }
}

pub(super) struct EncodedBlock {
    bytes: Vec<u8>,
    memory_cost: u64,
}

impl EncodedBlock {
    pub fn new(block: &Block) -> Self {
        let (bytes, memory_cost) = block.to_bytes();
        Self { bytes, memory_cost }
    }
}

/// Prepends the document header to `blocks`. `depth` is the maximum nesting depth of the value, and
/// `element_bytes` is the total size in memory of its large collection elements.
///
/// The declared memory cost is at least `element_bytes`, so that the file is padded until its budget also
/// covers the large elements that a reader allocates.
pub(super) fn assemble_document(
    depth: u16,
    element_bytes: u64,
    blocks: impl IntoIterator<Item = EncodedBlock>,
) -> Encoded {
    let mut pieces = Vec::new();
    let mut block_cost = 0u64;
    for block in blocks {
        pieces.push(block.bytes);
        block_cost = block_cost.saturating_add(block.memory_cost);
    }
    let memory_cost = block_cost.max(element_bytes);
    pieces.insert(0, encode_header(depth, memory_cost, &pieces));
    Encoded { pieces, memory_cost }
}
