//! Converts between a value of a small type and its rank: its index among all values of that type.
//!
//! A type is *counted* if it contains no hint and no list, and has at most 2^30 values. Ranks are in the
//! same order as the `Ord` implementation of [`Data`], which the packing of unordered lists relies on.
//!
//! `pack` stores such a value of a save code as its rank. `Type` is a type in the game's schema, and `Data`
//! is its value as a tree of integers. A scalar is an integer in `0..=last` (its `Span`), and a *hint*
//! declares that some of those are more probable than others.

use crate::model::{Data, Hint, Scalar, Span, Type};

/// The maximum number of values of a counted type, so that the generated Warcraft III scripts, whose integers
/// have 32 bits, can compute ranks.
const MAX_COUNT: u64 = 1 << 30;

/// Returns the number of values of a tuple of `types`, or `None` if that tuple is not counted.
pub(crate) fn count_tuples<'a>(types: impl IntoIterator<Item = &'a Type>) -> Option<u64> {
    let mut count = 1;
    for value_type in types {
        count *= value_type.count_distinct_values()?;
        if count > MAX_COUNT {
            return None;
        }
    }
    Some(count)
}

/// Returns the rank of a tuple, with its first value as the most significant digit.
///
/// The tuple must be counted, or consist of a single scalar.
pub(crate) fn rank_tuple<'a>(values: impl IntoIterator<Item = (&'a Type, &'a Data)>) -> u64 {
    let mut rank = 0;
    for (value_type, data) in values {
        rank = rank * value_type.count_distinct_values().unwrap_or(1) + value_type.rank_value(data);
    }
    rank
}

/// Returns the values of the tuple with `rank`. It is the inverse of [`rank_tuple`].
pub(crate) fn unrank_tuple<'a>(types: impl DoubleEndedIterator<Item = &'a Type>, mut rank: u64) -> Vec<Data> {
    let mut values = Vec::with_capacity(types.size_hint().0);
    for value_type in types.rev() {
        let count = value_type.count_distinct_values().unwrap_or(u64::MAX);
        values.push(value_type.unrank_value(rank % count));
        rank /= count;
    }
    values.reverse();
    values
}

impl Type {
    /// Returns the number of distinct values, or `None` if the type contains a hint or a list, or has more
    /// than 2^30 values.
    pub fn count_distinct_values(&self) -> Option<u64> {
        let count = match self {
            Self::Unit => 1,
            Self::Scalar(Scalar { span: Span { last, hint: Hint::None }, .. }) => last.checked_add(1)?,
            Self::Optional(Span { hint: Hint::None, .. }, inner) => 1 + inner.count_distinct_values()?,
            Self::Record { fields, .. } => count_tuples(fields.iter().map(|field| &field.value_type))?,
            Self::Variants(Span { hint: Hint::None, .. }, variants) => variants
                .iter()
                .map(|variant| variant.value_type.count_distinct_values())
                .sum::<Option<_>>()?,
            _ => return None,
        };
        if count <= MAX_COUNT { Some(count) } else { None }
    }

    /// Returns the rank of `data`. The type must be counted or a scalar.
    pub(crate) fn rank_value(&self, data: &Data) -> u64 {
        match (self, data.as_parts()) {
            (Self::Optional(_, inner), [value]) => 1 + inner.rank_value(value),
            (Self::Record { fields, .. }, parts) => {
                rank_tuple(fields.iter().map(|field| &field.value_type).zip(parts))
            }
            (Self::Variants(_, variants), [index, payload]) => {
                let index = index.as_number() as usize;
                let first_rank: u64 = variants[..index]
                    .iter()
                    .filter_map(|variant| variant.value_type.count_distinct_values())
                    .sum();
                first_rank + variants[index].value_type.rank_value(payload)
            }
            // A scalar is its own rank. A unit and an absent optional have rank 0.
            _ => data.as_number(),
        }
    }

    /// Returns the value with `rank`. It is the inverse of [`Self::rank_value`].
    pub(crate) fn unrank_value(&self, mut rank: u64) -> Data {
        match self {
            Self::Scalar(_) => Data::Number(rank),
            Self::Optional(_, inner) if rank > 0 => Data::Parts(vec![inner.unrank_value(rank - 1)]),
            Self::Record { fields, .. } => {
                Data::Parts(unrank_tuple(fields.iter().map(|field| &field.value_type), rank))
            }
            Self::Variants(_, variants) => {
                let mut index = 0;
                while let Some(count) = variants[index].value_type.count_distinct_values()
                    && rank >= count
                {
                    rank -= count;
                    index += 1;
                }
                Data::Parts(vec![Data::Number(index as u64), variants[index].value_type.unrank_value(rank)])
            }
            _ => Data::EMPTY,
        }
    }
}
