//! Writes and parses the framing of a document, which is one encoded value.
//!
//! A document is a header (depth, memory cost, block count and block sizes), then the blocks in the order in
//! which a depth-first traversal of the value reaches them, then optional zero padding.
//!
//! A *block* is a separately compressed part of the value: a long collection spans several. The *memory cost*
//! is the writer's estimate of the bytes that the decoded value takes. `parse` subtracts it from the
//! `Budget`, the memory allowed for reading the file, so an oversized document is rejected before any
//! decompression.

use crate::error::{ErrorKind, Result};
use crate::limits::Budget;
use crate::malformed::MalformedError;
use crate::wire::{ByteReader, write_size, write_varint};

pub(crate) struct Document<'a> {
    /// The declared maximum nesting depth, from which a reader computes its stack size.
    pub depth: u16,
    /// The declared memory cost of all blocks, in bytes.
    pub memory_cost: u64,
    /// The bytes of each block. There is at least one.
    pub blocks: Vec<&'a [u8]>,
}

/// Returns the header of a document that consists of `blocks`.
pub(crate) fn encode_header(depth: u16, memory_cost: u64, blocks: &[Vec<u8>]) -> Vec<u8> {
    let mut header = Vec::new();
    write_varint(&mut header, depth.into());
    write_varint(&mut header, memory_cost);
    write_size(&mut header, blocks.len());
    for block in blocks {
        write_size(&mut header, block.len());
    }
    header
}

impl<'a> Document<'a> {
    /// Splits `bytes` into blocks, and charges the declared memory cost to `budget`.
    pub fn parse(bytes: &'a [u8], budget: &Budget) -> Result<Self> {
        let mut input = ByteReader(bytes);
        let depth = match u16::try_from(input.read_varint()?) {
            Ok(depth) if depth <= budget.max_depth => depth,
            _ => return Err(ErrorKind::TooDeep { limit: budget.max_depth }.into()),
        };
        let memory_cost = input.read_varint()?;
        budget.charge(memory_cost)?;

        let block_count = input.read_entry_count()?;
        let block_sizes = (0..block_count).map(|_| input.read_size()).collect::<Result<Vec<_>>>()?;
        let blocks =
            block_sizes.into_iter().map(|size| input.read_bytes(size)).collect::<Result<Vec<_>>>()?;
        if blocks.is_empty() {
            return Err(MalformedError::NoBlocks.into());
        }
        let padding = input.0;
        if padding.iter().any(|&byte| byte != 0) {
            return Err(MalformedError::TrailingBytes { remaining_size: padding.len() }.into());
        }
        Ok(Self { depth, memory_cost, blocks })
    }
}
