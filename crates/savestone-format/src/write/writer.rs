//! The state of the serialization of one document: the current block, the nesting depth, and counters.
//! `encode.rs` creates a `Writer`, and all serializers share it.
//!
//! A *document* is one encoded value, and a *block* is a part of it that is compressed separately. A block
//! has a *node* for each path, such as `walls[].health`, whose values are in arrays called *columns*.
//!
//! Blocks are indexed in the order in which they begin. When a long collection continues in a new block, the
//! block in which it began is suspended, and is resumed when the collection ends. So blocks are not finished
//! in index order, and the root block is finished last.

use std::cell::{Cell, RefCell};

use super::block_builder::{BlockBuilder, BuilderArenas};
use super::buffer_pool::BufferPool;
use super::node_builder::NodeBuilder;
use crate::block::Block;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::VALUE_COST;

/// The approximate number of values at which a collection continues in a new block. It is large enough to
/// compress well, and small enough for the block to stay in the cache of one core.
pub(super) const TARGET_BLOCK_VALUE_COUNT: usize = 256 << 10;

/// The serde type as which the next map, or for `UnitVariant` the next string, is stored.
///
/// serde requires `&'static str` names for structs and variants, which a `Value` does not have. It serializes
/// them as maps and strings instead, inside a newtype whose name selects one of these variants.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MapRepresentation {
    Map,
    Struct,
    Variant,
    UnitVariant,
}

/// When blocks are compressed, which determines their sizes and how their buffers are allocated.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CompressionMode {
    /// Immediately, by idle workers. The first blocks are small, so that the workers start early.
    Parallel,
    /// Immediately, in blocks of full size, for a caller that keeps the other cores busy.
    Inline,
    /// After serialization, in blocks of full size. Columns are preallocated for `row_count` values.
    Deferred { row_count: usize },
}

/// Receives each finished block but the root, with its index. `None` is a block with an unfinished value.
pub(super) type BlockCallback<'a> = &'a dyn Fn(usize, Option<Block>);

/// A block that waits for the end of a collection that began in it.
struct SuspendedBlock<'a> {
    builder: BlockBuilder<'a>,
    index: usize,
    value_count: usize,
}

pub(super) struct Writer<'a> {
    /// The approximate number of values in the current block.
    pub value_count: Cell<usize>,
    /// The total size of the collection elements that are larger than `VALUE_COST`, in bytes.
    element_bytes: Cell<u64>,
    /// `max_depth` minus the current depth, so that entering a level takes one checked subtraction.
    levels_to_max_depth: Cell<u32>,
    /// The maximum depth that has been reached so far.
    max_depth: Cell<u16>,
    depth_limit: u16,
    /// Whether the mode is [`CompressionMode::Parallel`].
    pub starts_with_small_blocks: bool,
    /// The number of collections that have begun and not ended.
    pub open_collection_count: Cell<usize>,
    /// The key node of the map whose key is being serialized, if a string there may become a *named key*,
    /// whose values get their own node as those of a struct field do.
    pub nameable_key_node: Cell<Option<&'a NodeBuilder<'a>>>,
    /// The node for the next map value, if the last key became a named key.
    pub named_value_node: Cell<Option<&'a NodeBuilder<'a>>>,
    pub map_representation: Cell<MapRepresentation>,
    /// The current block.
    pub block: RefCell<BlockBuilder<'a>>,
    block_index: Cell<usize>,
    /// The number of blocks that have begun.
    pub block_count: Cell<usize>,
    suspended_blocks: RefCell<Vec<SuspendedBlock<'a>>>,
    arenas: &'a BuilderArenas<'a>,
    pub buffer_pool: RefCell<BufferPool>,
    on_block_finished: BlockCallback<'a>,
}

/// The root block and the totals of a serialized value.
pub(super) struct WriterOutput {
    /// `None` if it contains an unfinished value.
    pub root_block: Option<Block>,
    pub block_count: usize,
    pub depth: u16,
    pub element_bytes: u64,
}

/// Returns the error for a `Serialize` implementation that ignored an error, or did not end a compound value.
#[cold]
pub(super) fn make_unfinished_value_error() -> Error {
    Error::from_message("a `Serialize` implementation left a value unfinished")
}

impl<'a> Writer<'a> {
    pub fn new(
        arenas: &'a BuilderArenas<'a>,
        depth_limit: u16,
        mode: CompressionMode,
        on_block_finished: BlockCallback<'a>,
    ) -> Self {
        let expected_row_count = match mode {
            CompressionMode::Deferred { row_count } => row_count,
            CompressionMode::Parallel | CompressionMode::Inline => 0,
        };
        Self {
            value_count: Cell::new(0),
            element_bytes: Cell::new(0),
            levels_to_max_depth: Cell::new(0),
            max_depth: Cell::new(0),
            depth_limit,
            starts_with_small_blocks: mode == CompressionMode::Parallel,
            open_collection_count: Cell::new(0),
            nameable_key_node: Cell::new(None),
            named_value_node: Cell::new(None),
            map_representation: Cell::new(MapRepresentation::Map),
            block: RefCell::new(BlockBuilder::new(arenas)),
            block_index: Cell::new(0),
            block_count: Cell::new(1),
            suspended_blocks: RefCell::default(),
            arenas,
            buffer_pool: RefCell::new(BufferPool::new(expected_row_count)),
            on_block_finished,
        }
    }

    fn finish_block(&self, index: usize, mut builder: BlockBuilder) {
        let mut block = builder.take_block();
        if let Some(block) = &mut block {
            self.buffer_pool.borrow_mut().reclaim_buffers(block);
        }
        (self.on_block_finished)(index, block);
    }

    /// Begins a new block and returns its root node. The current block is finished if `is_current_complete`,
    /// and suspended otherwise.
    #[cold]
    pub fn begin_block(&self, is_current_complete: bool) -> &'a NodeBuilder<'a> {
        let new_index = self.block_count.get();
        self.block_count.set(new_index + 1);
        let index = self.block_index.replace(new_index);
        let builder = self.block.replace(BlockBuilder::new(self.arenas));
        let value_count = self.value_count.take();
        if is_current_complete {
            self.finish_block(index, builder);
        } else {
            self.suspended_blocks.borrow_mut().push(SuspendedBlock { builder, index, value_count });
        }
        self.block.borrow().get_root()
    }

    /// Finishes the current block, and resumes the one that was suspended last.
    #[cold]
    pub fn resume_block(&self) -> Result<()> {
        let suspended = self.suspended_blocks.borrow_mut().pop().ok_or_else(make_unfinished_value_error)?;
        self.value_count.set(suspended.value_count);
        let index = self.block_index.replace(suspended.index);
        let builder = self.block.replace(suspended.builder);
        self.finish_block(index, builder);
        Ok(())
    }

    /// Finishes the root block, after the whole value has been serialized.
    pub fn finish_document(&self) -> Result<WriterOutput> {
        if self.open_collection_count.get() > 0 {
            return Err(make_unfinished_value_error());
        }
        Ok(WriterOutput {
            root_block: self.block.borrow_mut().take_block(),
            block_count: self.block_count.get(),
            depth: self.max_depth.get(),
            element_bytes: self.element_bytes.get(),
        })
    }

    /// Adds `count` to the approximate number of values in the current block.
    #[inline(always)]
    pub fn count_values(&self, count: usize) {
        self.value_count.set(self.value_count.get() + count);
    }

    /// Records `count` collection elements of `size` bytes each. A reader counts those that exceed
    /// `VALUE_COST` against its memory limit (`Session::charge_element`), so the document must declare them.
    #[inline(always)]
    pub fn record_elements(&self, count: usize, size: usize) {
        if size as u64 > VALUE_COST {
            self.element_bytes
                .update(|bytes| bytes.saturating_add((count as u64).saturating_mul(size as u64)));
        }
    }

    /// Increments the nesting depth, or fails if it would exceed the limit.
    #[inline(always)]
    pub fn enter_level(&self) -> Result<()> {
        let Some(levels) = self.levels_to_max_depth.get().checked_sub(1) else {
            return self.increment_max_depth();
        };
        self.levels_to_max_depth.set(levels);
        Ok(())
    }

    /// Enters a level and leaves it again.
    #[inline(always)]
    pub fn visit_empty_level(&self) -> Result<()> {
        if self.levels_to_max_depth.get() == 0 {
            self.increment_max_depth()?;
            self.leave_levels(1);
        }
        Ok(())
    }

    /// Subtracts `level_count` from the nesting depth.
    #[inline(always)]
    pub fn leave_levels(&self, level_count: u32) {
        self.levels_to_max_depth.set(self.levels_to_max_depth.get() + level_count);
    }

    #[cold]
    fn increment_max_depth(&self) -> Result<()> {
        if self.max_depth.get() == self.depth_limit {
            return Err(ErrorKind::TooDeep { limit: self.depth_limit }.into());
        }
        self.max_depth.set(self.max_depth.get() + 1);
        Ok(())
    }
}
