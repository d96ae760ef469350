//! Reuses the column buffers of a finished block for the next block, so that they stay on the serializing
//! thread.
//!
//! Workers receive copies. Writing to memory that another core has read stalls on every cache line, whereas
//! one bulk copy overlaps those stalls. On a processor with several dies, this halves the time of a save.
//!
//! A *block* is a part of an encoded value that a worker thread compresses separately. It has a *node* for
//! each path, such as `walls[].health`, and an *arm* for each type at that path. A *column* is the buffer
//! with the numbers or strings of one arm. `Writer` owns the pool, and calls `reclaim_buffers` for each block
//! that it passes to a worker.

use crate::block::{Arm, Block};
use crate::column::{StringColumn, WordColumn};
use crate::number::{NumberType, VectorType};

/// The maximum number of values that a new column is preallocated for.
const MAX_INITIAL_CAPACITY: usize = 16 << 10;
/// Later columns are not preallocated, because most columns of a value with many fields may stay nearly
/// empty.
const MAX_PREALLOCATED_COLUMN_COUNT: usize = 16;

#[derive(Default)]
pub(super) struct BufferPool {
    /// A stack of empty columns for each `NumberType`.
    word_columns: [Vec<WordColumn>; NumberType::ALL.len()],
    string_columns: Vec<StringColumn<String>>,
    /// The number of values that a new column is preallocated for.
    initial_capacity: usize,
    created_column_count: usize,
}

impl BufferPool {
    /// `expected_row_count` is the expected number of values in each column, or 0 to preallocate nothing.
    pub fn new(expected_row_count: usize) -> Self {
        Self { initial_capacity: expected_row_count.min(MAX_INITIAL_CAPACITY), ..Self::default() }
    }

    /// Counts a new column, and returns the number of values to preallocate it for.
    fn register_new_column(&mut self) -> usize {
        self.created_column_count += 1;
        if self.created_column_count <= MAX_PREALLOCATED_COLUMN_COUNT { self.initial_capacity } else { 0 }
    }

    /// Replaces the number and string columns of `block` with copies, and adds the emptied originals to the
    /// pool.
    pub fn reclaim_buffers(&mut self, block: &mut Block) {
        // In reverse order, so that a block of the same shape pops each buffer for the same column.
        for arm in block.nodes.iter_mut().flat_map(|node| &mut node.arms).rev() {
            match arm {
                Arm::Number(number_type, column) | Arm::Vector(VectorType { number_type, .. }, column) => {
                    let mut original = replace_with_clone(column);
                    original.clear();
                    self.word_columns[*number_type as usize].push(original);
                }
                Arm::Str(column) => {
                    let mut original = replace_with_clone(column);
                    original.clear();
                    self.string_columns.push(original);
                }
                _ => {}
            }
        }
    }

    /// Returns an empty column for values that consist of `lane_count` numbers of `number_type`.
    pub fn take_word_column(&mut self, number_type: NumberType, lane_count: u8) -> WordColumn {
        match self.word_columns[number_type as usize].pop() {
            Some(column) => column,
            None => number_type.create_column(self.register_new_column() * usize::from(lane_count)),
        }
    }

    pub fn take_string_column(&mut self) -> StringColumn<String> {
        match self.string_columns.pop() {
            Some(column) => column,
            None => StringColumn::with_entry_cache(self.register_new_column()),
        }
    }
}

/// Replaces `original` with its clone, and returns the original, which keeps its allocations.
fn replace_with_clone<T: Clone>(original: &mut T) -> T {
    std::mem::replace(original, original.clone())
}
