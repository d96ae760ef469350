//! Measures the size in memory of a collection's elements, so that whatever is saved also loads.
//!
//! A reader counts `size_of` each element against a memory limit that grows with the file size. Otherwise a
//! few bytes of `None`s could allocate gigabytes. The writer must count the same bytes, so that the file is
//! padded to a sufficient size. serde passes it only an opaque `&Element`, whose size safe code cannot query,
//! so the size is measured as the minimum distance between the addresses of adjacent elements.
//!
//! `collect_seq` and `collect_map` in `serializer.rs` pass each element to an `ElementSizeProbe`.

use std::any::type_name;

use crate::limits::VALUE_COST;

/// The addresses of later elements are not compared.
const SAMPLE_COUNT: usize = 16;
/// The collections that keep elements next to each other. In any other, a distance says nothing about size.
const CONTIGUOUS_COLLECTIONS: [&str; 6] = [
    "&[",
    "&alloc::vec::Vec<",
    "&alloc::collections::vec_deque::",
    "&alloc::collections::btree::",
    "&std::collections::hash::",
    "&hashbrown::",
];

/// Observes the items that one collection's iterator yields.
#[derive(Clone, Copy)]
pub(super) struct ElementSizeProbe {
    /// The number of items observed.
    pub count: usize,
    collection_type_name: &'static str,
    previous_address: usize,
    min_distance: usize,
}

/// Returns the address in `item` if `T` is a thin reference.
#[inline(always)]
#[expect(
    unsafe_code,
    reason = "the safe alternative is to assume a large size, and pad ordinary saves by megabytes"
)]
fn read_address<T>(item: &T) -> Option<usize> {
    if size_of::<T>() != size_of::<usize>() || !type_name::<T>().starts_with('&') {
        return None;
    }
    // SAFETY: only the name of a reference type begins with `&`, and a reference of this size is one
    // initialized pointer. The copy is a raw pointer, and is never dereferenced.
    Some(unsafe { std::mem::transmute_copy::<T, *const ()>(item) }.addr())
}

impl ElementSizeProbe {
    #[inline(always)]
    pub fn for_collection<Collection>() -> Self {
        Self {
            count: 0,
            collection_type_name: type_name::<Collection>(),
            previous_address: 0,
            min_distance: usize::MAX,
        }
    }

    #[inline(always)]
    pub fn observe<T>(&mut self, item: &T) {
        if self.count < SAMPLE_COUNT
            && let Some(address) = read_address(item)
        {
            if self.count > 0 {
                self.min_distance = self.min_distance.min(address.abs_diff(self.previous_address));
            }
            self.previous_address = address;
        }
        self.count += 1;
    }

    /// Returns the size of an element, which may be too high for a hash table, or 0 if it is unknown or at
    /// most `VALUE_COST`, the bytes that are counted for every value anyway.
    #[inline(always)]
    pub fn get_size(&self) -> usize {
        let is_large = (VALUE_COST as usize + 1..usize::MAX).contains(&self.min_distance);
        let is_contiguous =
            || CONTIGUOUS_COLLECTIONS.iter().any(|prefix| self.collection_type_name.starts_with(prefix));
        if is_large && is_contiguous() { self.min_distance } else { 0 }
    }
}
