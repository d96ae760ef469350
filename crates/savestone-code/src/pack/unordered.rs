//! Selects the encoding of an unordered list, and computes the spans of its keys.
//!
//! The three encodings are specified under "Unordered lists" in `docs/code-format.md`.
//!
//! The packer and the size estimate of save codes share these functions. A *span* is the integers `0..=last`,
//! with an optional hint that a range of them (the *window*) is more probable. The *rank* of a value is its
//! index among all values of its type, and `Type::count_distinct_values` returns their number if the type is
//! small enough to be ranked. A *key* is the part of an element that must be unique, as an integer of a span.

use crate::model::{Hint, List, Order, Span, Type};
use crate::rank::count_tuples;

/// The encoding of an unordered list. Each avoids storing the order of the elements.
///
/// ```
/// # use savestone_code::{Schema, parts::{self, Type, Unordered}};
/// let schema = Schema::parse("name = 'n'\nfields.a = { list = 'flag', length = 3, unordered = true }")?;
/// let Type::Record { fields, .. } = parts::get_root_type(&schema) else { unreachable!() };
/// let Type::List(list) = &fields[0].value_type else { unreachable!() };
/// assert!(matches!(list.choose_unordered_encoding(), Some(Unordered::Multiset(2))));
/// # Ok::<(), savestone_code::SchemaError>(())
/// ```
pub enum Unordered<'a> {
    /// The keys are distinct integers of the span. The slice has the indices of the key fields, as in
    /// [`Order::Unique`].
    Set(Span, &'a [usize]),
    /// A multiset whose element type has this many values. Adding its index to the rank of each sorted
    /// element makes the ranks distinct, so they are encoded as a set.
    Multiset(u64),
    /// The elements cannot be ranked, so each is encoded as in an ordered list.
    Unranked,
}

impl List {
    /// Returns the encoding of this list, or `None` if its order is preserved.
    pub fn choose_unordered_encoding(&self) -> Option<Unordered<'_>> {
        let encoding = match &self.order {
            Order::Preserved | Order::Text => return None,
            Order::Any => {
                self.element.count_distinct_values().map_or(Unordered::Unranked, Unordered::Multiset)
            }
            Order::Unique(key_indices) => match &self.get_key_types(key_indices)[..] {
                [Type::Scalar(scalar)] if scalar.span.last < u64::MAX => {
                    Unordered::Set(scalar.span, key_indices)
                }
                key_types => match count_tuples(key_types.iter().copied()) {
                    Some(key_count) => Unordered::Set(Span::from_count(key_count), key_indices),
                    None => Unordered::Unranked,
                },
            },
        };
        Some(encoding)
    }
}

impl Span {
    /// Returns the span of a key's index among the unused keys, when `used_count` keys are in use.
    ///
    /// The hint's window is truncated to the new span, and is removed if it is then empty or covers the span.
    pub(crate) fn without_used_keys(self, used_count: usize) -> Self {
        let last = self.last - used_count as u64;
        let hint = match self.hint {
            Hint::Usually { first, .. } if first > last => Hint::None,
            Hint::Usually { first: 0, last: window_last, .. } if window_last >= last => Hint::None,
            Hint::Usually { first, last: window_last, odds } => {
                Hint::Usually { first, last: window_last.min(last), odds }
            }
            other => other,
        };
        Self { last, hint }
    }

    /// Returns whether a set of `key_count` keys is stored as its complement, which is the case if the span
    /// is uniform and the set contains more than half of it.
    pub(super) fn uses_complement(self, key_count: usize) -> bool {
        self.hint == Hint::None && key_count as u64 > self.last.div_ceil(2)
    }

    /// Returns the integers of this span that are not in `sorted_keys`, in ascending order.
    pub(super) fn compute_complement(self, sorted_keys: &[u64]) -> Vec<u64> {
        (0..=self.last).filter(|key| sorted_keys.binary_search(key).is_err()).collect()
    }
}

/// Returns the span of `rank + index` for `length` sorted elements whose ranks are below `value_count`.
pub(crate) fn get_multiset_span(value_count: u64, length: usize) -> Span {
    Span::from_count(value_count + length.saturating_sub(1) as u64)
}
