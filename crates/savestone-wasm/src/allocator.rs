//! Grows the module's memory geometrically.
//!
//! The standard allocator grows it by 64 KiB at a time, and V8 may collect garbage at each step. That made the
//! time to convert a JavaScript value quadratic in its size.

#![allow(unsafe_code, reason = "`GlobalAlloc` is an unsafe trait")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::arch::wasm32::memory_size;

const PAGE_BYTES: usize = 64 << 10;
const MAX_RESERVED_BYTES: usize = 128 << 20;

struct GeometricAllocator;

#[global_allocator]
static ALLOCATOR: GeometricAllocator = GeometricAllocator;

/// Calls `allocate`. If that grows the memory, adds half of its size to the free memory of `System`.
fn allocate_and_reserve(allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let old_page_count = memory_size::<0>();
    let pointer = allocate();
    let page_count = memory_size::<0>();
    if page_count > old_page_count
        && let Ok(layout) = Layout::array::<u8>((page_count * (PAGE_BYTES / 2)).min(MAX_RESERVED_BYTES))
    {
        // SAFETY: `layout` is not empty, because the memory has grown. The block is freed with that layout.
        unsafe {
            let reserved = std::hint::black_box(System.alloc(layout));
            if !reserved.is_null() {
                System.dealloc(reserved, layout);
            }
        }
    }
    pointer
}

// SAFETY: Each method passes its arguments to `System` and returns the result, so it has the same contract.
unsafe impl GlobalAlloc for GeometricAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        allocate_and_reserve(|| unsafe { System.alloc(layout) })
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        allocate_and_reserve(|| unsafe { System.realloc(pointer, layout, new_size) })
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}
