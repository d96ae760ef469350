//! The state of one decoding pass over a document: which blocks are decoded and opened, and how much memory
//! has been used.
//!
//! A *document* is one encoded value, in separately compressed *blocks*. A block is *decoded* when it has
//! been decompressed and parsed, and *opened* when the deserializer starts to read it. To *charge* bytes is
//! to subtract them from a memory allowance. The document's declared *memory cost* covers `VALUE_COST` bytes
//! for each value, so larger Rust types are charged here, to the `Budget` of the file.
//!
//! [`BlockDecoder`] is shared with the worker threads. [`Session`] is used only by the calling thread, which
//! opens the blocks in index order.

use std::cell::{Cell, RefCell};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::cursor::DecodedBlock;
use super::error::{self, DeserializeError};
use crate::block::Block;
use crate::document::Document;
use crate::error::Result;
use crate::limits::{Budget, RemainingBudget, VALUE_COST};
use crate::malformed::MalformedError;
use crate::path::Path;
use crate::pipeline::{Pipeline, get_max_pending_jobs};
use crate::unused_fields::Leftovers;

/// Decompresses and parses the blocks of a document, on any thread.
pub(super) struct BlockDecoder<'a> {
    pub document: &'a Document<'a>,
    remaining_budget: RemainingBudget,
    /// A mask of the nodes (paths, such as `items[].name`) whose strings were read as owned `String`s in the
    /// last finished block. It predicts which strings of later blocks are worth allocating in advance.
    pub owned_string_mask: AtomicU64,
    /// Blocks that have been read. The next job drops them, because a worker's allocator arena owns their
    /// memory.
    finished_blocks: Mutex<Vec<DecodedBlock>>,
}

impl<'a> BlockDecoder<'a> {
    pub fn new(document: &'a Document<'a>) -> Self {
        Self {
            document,
            remaining_budget: RemainingBudget::new(document.memory_cost),
            // Until a block has been read, every string is assumed to be a `String`, as most are.
            owned_string_mask: AtomicU64::new(u64::MAX),
            finished_blocks: Mutex::default(),
        }
    }

    pub fn decode_block(&self, index: usize) -> Result<DecodedBlock> {
        if let Ok(mut guard) = self.finished_blocks.lock() {
            let finished_blocks = std::mem::take(&mut *guard);
            drop(guard);
            drop(finished_blocks);
        }
        // The calling thread decodes the root block itself, and would gain nothing.
        let owned_string_mask = if index == 0 { 0 } else { self.owned_string_mask.load(Relaxed) };
        let block = Block::from_bytes(self.document.blocks[index], &self.remaining_budget)?;
        Ok(DecodedBlock::new(block, owned_string_mask))
    }

    /// Queues `block` to be dropped by the next call of [`Self::decode_block`].
    pub fn defer_drop(&self, block: DecodedBlock) {
        if let Ok(mut finished_blocks) = self.finished_blocks.lock() {
            finished_blocks.push(block);
        }
    }
}

pub(super) struct Session<'a> {
    pub decoder: &'a BlockDecoder<'a>,
    /// A job is the index of a block to decode.
    pipeline: &'a Pipeline<'a, usize, Result<DecodedBlock>>,
    /// The path of the root of each block that has been opened.
    root_paths: RefCell<Vec<Path>>,
    /// The index of the first block that has not been submitted to `pipeline`.
    next_unsubmitted_index: Cell<usize>,
    budget: &'a Budget,
    /// The initial value of `remaining_element_bytes` and `remaining_boxed_bytes`.
    allocatable_bytes: u64,
    /// The bytes that collection elements may still take.
    remaining_element_bytes: Cell<u64>,
    /// The bytes that structs and enums, which may be boxed, may still take. It is a separate counter because
    /// a value may be charged to both.
    remaining_boxed_bytes: Cell<u64>,
    /// Set once a visitor has rejected a struct as a sequence. Structs are then always offered as maps.
    pub reads_structs_by_name: &'a Cell<bool>,
    /// How many more calls of [`Self::read_wrapped`] may be nested.
    remaining_wrapper_depth: Cell<u32>,
    pub unused_fields: RefCell<Leftovers>,
}

impl<'a> Session<'a> {
    /// Creates a session in which block 0 counts as opened. The caller decodes that block itself.
    pub fn new(
        decoder: &'a BlockDecoder<'a>,
        pipeline: &'a Pipeline<'a, usize, Result<DecodedBlock>>,
        budget: &'a Budget,
        reads_structs_by_name: &'a Cell<bool>,
    ) -> Self {
        let allocatable_bytes = budget.get_allocatable_bytes();
        Self {
            decoder,
            pipeline,
            root_paths: RefCell::new(vec![Path::default()]),
            next_unsubmitted_index: Cell::new(1),
            budget,
            allocatable_bytes,
            remaining_element_bytes: Cell::new(allocatable_bytes),
            remaining_boxed_bytes: Cell::new(allocatable_bytes),
            reads_structs_by_name,
            // Any finite limit stops infinite recursion. This one allows 8 wrappers for each stored level,
            // plus 64.
            remaining_wrapper_depth: Cell::new(64 + 8 * u32::from(decoder.document.depth)),
            unused_fields: RefCell::default(),
        }
    }

    fn get_block_count(&self) -> usize {
        self.decoder.document.blocks.len()
    }

    pub fn get_opened_block_count(&self) -> usize {
        self.root_paths.borrow().len()
    }

    /// Submits as many blocks after the opened ones as keep the workers busy.
    pub fn submit_upcoming_blocks(&self) {
        let end = self.get_block_count().min(self.get_opened_block_count() + get_max_pending_jobs());
        let start = self.next_unsubmitted_index.replace(end);
        for index in start..end {
            self.pipeline.submit_job(index, index);
        }
    }

    /// Returns the next block, and records `root_path` as the path of its root.
    pub fn take_next_block(&self, root_path: Path) -> Result<DecodedBlock> {
        let index = self.get_opened_block_count();
        if index >= self.get_block_count() {
            return Err(MalformedError::MissingBlock { block_count: self.get_block_count() }.into());
        }
        self.root_paths.borrow_mut().push(root_path);
        self.submit_upcoming_blocks();
        self.pipeline.take_result(index)
    }

    /// Checks that every block was opened, records the allocations in the budget, and returns the root paths.
    pub fn finish_document(&self) -> Result<Vec<Path>> {
        let root_paths = self.root_paths.take();
        let block_count = self.get_block_count();
        if root_paths.len() != block_count {
            return Err(MalformedError::UnusedBlocks { used_count: root_paths.len(), block_count }.into());
        }
        let remaining_bytes = self.remaining_element_bytes.get().min(self.remaining_boxed_bytes.get());
        self.budget.record_allocation(self.allocatable_bytes - remaining_bytes);
        Ok(root_paths)
    }

    /// Runs `read` for a newtype or `Some` that the target type has and the document does not store.
    ///
    /// Such a wrapper consumes no input, so a type like `struct List(Option<Box<List>>)` would recurse
    /// forever on a stored number. This bounds the nesting.
    #[inline(always)]
    pub fn read_wrapped<T>(&self, read: impl FnOnce() -> error::Result<T>) -> error::Result<T> {
        let remaining_depth = self.remaining_wrapper_depth.get();
        if remaining_depth == 0 {
            return Err(DeserializeError::from_message(
                "the target type recurses infinitely through newtypes or options without reading a value",
            ));
        }
        self.remaining_wrapper_depth.set(remaining_depth - 1);
        let result = read();
        self.remaining_wrapper_depth.set(remaining_depth);
        result
    }

    /// Charges the size of a collection element of type `T` if it exceeds `VALUE_COST`, which is all that the
    /// declared memory cost is known to cover. An example is a `None` of a large type.
    #[inline(always)]
    pub fn charge_element<T>(&self) -> error::Result<()> {
        let size = size_of::<T>() as u64;
        if size > VALUE_COST { self.charge_element_bytes(size) } else { Ok(()) }
    }

    /// Like [`Self::charge_element`], for a struct or enum that may be in a `Box`.
    #[inline(always)]
    pub fn charge_boxed<T>(&self) -> error::Result<()> {
        let size = size_of::<T>() as u64;
        if size > VALUE_COST { self.subtract_bytes(&self.remaining_boxed_bytes, size) } else { Ok(()) }
    }

    #[inline(always)]
    pub fn charge_element_bytes(&self, size: u64) -> error::Result<()> {
        self.subtract_bytes(&self.remaining_element_bytes, size)
    }

    #[inline(always)]
    fn subtract_bytes(&self, counter: &Cell<u64>, size: u64) -> error::Result<()> {
        let Some(remaining_bytes) = counter.get().checked_sub(size) else {
            return Err(self.budget.make_over_budget_error().into());
        };
        counter.set(remaining_bytes);
        Ok(())
    }
}
