//! Provides enough stack for recursive traversals, by allocating a temporary stack if needed.

/// Stack is reserved for this many more levels, for the frames above the root and below the leaves.
const EXTRA_LEVEL_COUNT: usize = 4;
/// A temporary stack is this much larger than required, which is the size of a typical main thread's stack.
const EXTRA_STACK_BYTES: usize = 8 << 20;
/// The stack that one level of a traversal of a `Value` may use.
const MIN_LEVEL_STACK_BYTES: usize = 64 << 10;
/// The size of each temporary stack of such a traversal.
const STACK_SEGMENT_BYTES: usize = 1 << 20;

/// Runs one level of a traversal of unknown depth, on a new temporary stack if the current one is nearly
/// full.
#[inline]
pub(crate) fn run_with_growing_stack<T>(visit_level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(MIN_LEVEL_STACK_BYTES, STACK_SEGMENT_BYTES, visit_level)
}

/// Runs `traverse` with at least `bytes_per_level` bytes of stack for each of `depth` levels. Allocates a
/// temporary stack if the remaining stack of the thread is too small.
pub(crate) fn run_with_stack<T>(depth: u16, bytes_per_level: usize, traverse: impl FnOnce() -> T) -> T {
    let required_bytes = (usize::from(depth) + EXTRA_LEVEL_COUNT) * bytes_per_level;
    stacker::maybe_grow(required_bytes, required_bytes + EXTRA_STACK_BYTES, traverse)
}
