//! Packs a [`Data`] tree onto a [`DigitStack`], and unpacks it.
//!
//! `Data` is the value of a save code as a tree of integers, and `Type` is its type in the schema. The stack
//! is one big integer: a push multiplies it by a radix and adds a digit. A *span* is a range `0..=last` with
//! a probability distribution. The *rank* of a value is its index among all values of its type, and
//! `Type::count_distinct_values` returns their number if the type is small enough to be ranked.
//!
//! Unordered lists use bits-back coding. The packer pops a digit to select which element it pushes next,
//! and the unpacker, which sorts the elements, pushes that digit back. This saves the `log2(length!)` bits
//! that the order would take.
//!
//! Packing assumes that the data matches its type. Unpacking accepts any integer, and its work is bounded
//! by [`MAX_VALUE_COUNT`].

use std::collections::BTreeSet;

use num_bigint::BigUint;

use super::digit_stack::DigitStack;
use super::unordered::{Unordered, get_multiset_span};
use crate::layout::MAX_BODY_DIGITS;
use crate::model::{Data, List, MAX_VALUE_COUNT, Order, Span, Type, try_collect_exact};
use crate::rank::{rank_tuple, unrank_tuple};

/// An integer with more bits fits in no code, because a digit has fewer than 8 bits.
const MAX_PACKED_BITS: u64 = 8 * MAX_BODY_DIGITS as u64;

/// Packs `data`. Returns `None` as soon as the integer is too large for any code.
pub(crate) fn pack_value(value_type: &Type, data: &Data) -> Option<DigitStack> {
    let mut packer = Packer { stack: DigitStack::default(), max_bits: MAX_PACKED_BITS };
    packer.push_value(value_type, data)?;
    Some(packer.stack)
}

/// Unpacks a value. Returns `None` unless `stack` is exactly the packed form of a value of `value_type`.
pub(crate) fn unpack_value(value_type: &Type, stack: DigitStack) -> Option<Data> {
    let mut unpacker = Unpacker { stack, value_count: 0 };
    let data = unpacker.pop_value(value_type)?;
    if unpacker.stack.number == BigUint::ZERO { Some(data) } else { None }
}

/// Returns the number of bits by which pushing `data` enlarges a stack.
pub(crate) fn measure_packed_bits(value_type: &Type, data: &Data) -> f64 {
    // Bits-back coding saves bits only if the stack has digits to pop, so it does not start empty.
    const INITIAL_BITS: u64 = 1024;
    let stack = DigitStack::new(BigUint::from(1u8) << INITIAL_BITS);
    let mut packer = Packer { stack, max_bits: INITIAL_BITS + MAX_PACKED_BITS };
    // If the limit is exceeded, the result is the size at which packing stopped.
    _ = packer.push_value(value_type, data);
    let number = packer.stack.number;
    let shift = number.bits().saturating_sub(f64::MANTISSA_DIGITS.into());
    let mantissa = (number >> shift).iter_u64_digits().next().unwrap_or(1);
    ((mantissa as f64).log2() + shift as f64 - INITIAL_BITS as f64).max(0.0)
}

/// Its methods return `None` if the stack exceeds `max_bits`.
struct Packer {
    stack: DigitStack,
    max_bits: u64,
}

impl Packer {
    fn push_value(&mut self, value_type: &Type, data: &Data) -> Option<()> {
        let parts = data.as_parts();
        match value_type {
            Type::Unit => {}
            Type::Scalar(scalar) => self.stack.push_number(data.as_number(), scalar.span),
            Type::Record { fields, .. } => {
                for (field, part) in fields.iter().zip(parts).rev() {
                    self.push_value(&field.value_type, part)?;
                }
            }
            Type::List(list) => {
                self.push_elements(list, parts)?;
                self.stack.push_number((parts.len() - list.min_length) as u64, list.length);
            }
            Type::Optional(..) | Type::Variants(..)
                if let Some(count) = value_type.count_distinct_values() =>
            {
                self.stack.push_uniform(value_type.rank_value(data), count - 1);
            }
            Type::Optional(span, inner) => {
                if let [value] = parts {
                    self.push_value(inner, value)?;
                }
                self.stack.push_number(parts.len() as u64, *span);
            }
            Type::Variants(span, variants) => {
                let index = parts[0].as_number();
                self.push_value(&variants[index as usize].value_type, &parts[1])?;
                self.stack.push_number(index, *span);
            }
        }
        if self.stack.number.bits() <= self.max_bits { Some(()) } else { None }
    }

    /// Pushes `elements` without their count. They must be sorted if `list` is unordered.
    fn push_elements(&mut self, list: &List, elements: &[Data]) -> Option<()> {
        match list.choose_unordered_encoding() {
            None => {
                for element in elements.iter().rev() {
                    self.push_value(&list.element, element)?;
                }
                Some(())
            }
            Some(Unordered::Set(span, key_indices)) => {
                let key_types = list.get_key_types(key_indices);
                let non_key_fields = list.get_non_key_fields(key_indices);
                let rank_key =
                    |element: &Data| rank_tuple(key_types.iter().copied().zip(element.get_key(key_indices)));
                if non_key_fields.is_empty() {
                    return self.push_key_set(elements.iter().map(rank_key).collect(), span);
                }
                let entries =
                    elements.iter().map(|element| (rank_key(element), element.as_parts())).collect();
                self.push_entries(entries, span, &non_key_fields)
            }
            Some(Unordered::Multiset(value_count)) => {
                let keys =
                    (0..).zip(elements).map(|(index, element)| list.element.rank_value(element) + index);
                self.push_key_set(keys.collect(), get_multiset_span(value_count, elements.len()))
            }
            Some(Unordered::Unranked) => {
                let mut remaining: Vec<&Data> = elements.iter().collect();
                while !remaining.is_empty() {
                    let index = self.stack.pop_digit(remaining.len() as u64) as usize;
                    // The unpacker cannot distinguish equal elements, so the choice among them is pushed
                    // back.
                    let (first_index, equal_count) = find_equal_range(&remaining, &remaining[index]);
                    self.stack.push_digit((index - first_index) as u64, equal_count as u64);
                    self.push_value(&list.element, remaining.remove(index))?;
                }
                Some(())
            }
        }
    }

    /// Pushes a set of keys that have no associated fields, or its complement if that is smaller.
    fn push_key_set(&mut self, sorted_keys: Vec<u64>, span: Span) -> Option<()> {
        let stored_keys = if span.uses_complement(sorted_keys.len()) {
            span.compute_complement(&sorted_keys)
        } else {
            sorted_keys
        };
        self.push_entries(stored_keys.into_iter().map(|key| (key, &[][..])).collect(), span, &[])
    }

    /// Pushes `entries`, each of which is a distinct key of `span` and the field values of an element.
    fn push_entries(
        &mut self,
        mut entries: Vec<(u64, &[Data])>,
        span: Span,
        non_key_fields: &[(usize, &Type)],
    ) -> Option<()> {
        entries.sort_by_key(|&(key, _)| key);
        while !entries.is_empty() {
            let index = self.stack.pop_digit(entries.len() as u64);
            let (key, field_values) = entries.remove(index as usize);
            for &(field_index, field_type) in non_key_fields.iter().rev() {
                self.push_value(field_type, &field_values[field_index])?;
            }
            // The unpacker reads the remaining entries first, and `index` of them have a smaller key.
            self.stack.push_number(key - index, span.without_used_keys(entries.len()));
        }
        Some(())
    }
}

/// Its methods return `None` if the digits are invalid, or if `value_count` exceeds [`MAX_VALUE_COUNT`].
struct Unpacker {
    stack: DigitStack,
    /// The number of values unpacked so far. A short code can describe large nested lists.
    value_count: usize,
}

impl Unpacker {
    fn count_values(&mut self, count: usize) -> Option<()> {
        self.value_count += count;
        if self.value_count <= MAX_VALUE_COUNT { Some(()) } else { None }
    }

    fn pop_value(&mut self, value_type: &Type) -> Option<Data> {
        self.count_values(1)?;
        let parts = match value_type {
            Type::Unit => Vec::new(),
            Type::Scalar(scalar) => return self.stack.pop_number(scalar.span).map(Data::Number),
            Type::Record { fields, .. } => {
                try_collect_exact(fields.iter().map(|field| self.pop_value(&field.value_type)))?
            }
            Type::List(list) => {
                let length = list.min_length + self.stack.pop_number(list.length)? as usize;
                self.pop_elements(list, length)?
            }
            Type::Optional(..) | Type::Variants(..)
                if let Some(count) = value_type.count_distinct_values() =>
            {
                return Some(value_type.unrank_value(self.stack.pop_uniform(count - 1)?));
            }
            Type::Optional(span, inner) => {
                let is_present = self.stack.pop_number(*span)? == 1;
                if is_present { vec![self.pop_value(inner)?] } else { Vec::new() }
            }
            Type::Variants(span, variants) => {
                let index = self.stack.pop_number(*span)?;
                vec![Data::Number(index), self.pop_value(&variants[index as usize].value_type)?]
            }
        };
        Some(Data::Parts(parts))
    }

    /// Pops `length` elements. They are sorted if `list` is unordered.
    fn pop_elements(&mut self, list: &List, length: usize) -> Option<Vec<Data>> {
        match list.choose_unordered_encoding() {
            None => try_collect_exact((0..length).map(|_| self.pop_value(&list.element))),
            Some(Unordered::Set(span, key_indices)) => {
                self.pop_keyed_elements(list, length, span, key_indices)
            }
            Some(Unordered::Multiset(value_count)) => {
                let keys = self.pop_key_set(length, get_multiset_span(value_count, length))?;
                Some((0..).zip(keys).map(|(index, key)| list.element.unrank_value(key - index)).collect())
            }
            Some(Unordered::Unranked) => self.pop_unranked_elements(list, length),
        }
    }

    /// Pops the elements of a list with the [`Unordered::Set`] encoding.
    fn pop_keyed_elements(
        &mut self,
        list: &List,
        length: usize,
        span: Span,
        key_indices: &[usize],
    ) -> Option<Vec<Data>> {
        let key_types = list.get_key_types(key_indices);
        let non_key_fields = list.get_non_key_fields(key_indices);
        let entries = if non_key_fields.is_empty() {
            self.pop_key_set(length, span)?.into_iter().map(|key| (key, Vec::new())).collect()
        } else {
            self.pop_entries(length, span, &non_key_fields)?
        };
        let mut elements = Vec::with_capacity(entries.len());
        for (key, non_key_values) in entries {
            let mut key_values = unrank_tuple(key_types.iter().copied(), key);
            if key_indices.is_empty() {
                elements.push(key_values.remove(0));
                continue;
            }
            // Merges the key fields and the other fields into schema order.
            let field_indices =
                key_indices.iter().copied().chain(non_key_fields.iter().map(|&(index, _)| index));
            let mut fields: Vec<_> =
                field_indices.zip(key_values.into_iter().chain(non_key_values)).collect();
            fields.sort();
            elements.push(Data::Parts(fields.into_iter().map(|(_, value)| value).collect()));
        }
        elements.sort();
        Some(elements)
    }

    /// Pops the elements of a list with the [`Unordered::Unranked`] encoding.
    fn pop_unranked_elements(&mut self, list: &List, length: usize) -> Option<Vec<Data>> {
        let mut elements = Vec::new();
        for _ in 0..length {
            let element = self.pop_value(&list.element)?;
            let (first_index, equal_count) = find_equal_range(&elements, &element);
            elements.insert(first_index, element);
            self.stack.push_digit_range(first_index as u64, equal_count as u64 + 1, elements.len() as u64);
        }
        // This encoding can represent duplicate keys, which the schema may forbid.
        if let Order::Unique(key_indices) = &list.order {
            let distinct_keys: BTreeSet<_> =
                elements.iter().map(|element| element.get_key(key_indices)).collect();
            if distinct_keys.len() != length {
                return None;
            }
        }
        Some(elements)
    }

    /// Pops `length` keys in ascending order. It is the inverse of [`Packer::push_key_set`].
    fn pop_key_set(&mut self, length: usize, span: Span) -> Option<Vec<u64>> {
        let is_complement = span.uses_complement(length);
        let stored_count = if is_complement { span.last as usize + 1 - length } else { length };
        let entries = self.pop_entries(stored_count, span, &[])?;
        let stored_keys: Vec<u64> = entries.into_iter().map(|(key, _)| key).collect();
        self.value_count += length - stored_count;
        Some(if is_complement { span.compute_complement(&stored_keys) } else { stored_keys })
    }

    /// Pops `length` keys in ascending order, each with the values of `non_key_fields`. It is the inverse
    /// of [`Packer::push_entries`].
    fn pop_entries(
        &mut self,
        length: usize,
        span: Span,
        non_key_fields: &[(usize, &Type)],
    ) -> Option<Vec<(u64, Vec<Data>)>> {
        self.count_values(length)?;
        let mut entries: Vec<(u64, Vec<Data>)> = Vec::new();
        for used_count in 0..length {
            let index_among_unused = self.stack.pop_number(span.without_used_keys(used_count))?;
            // For a used `key` at `index`, `key - index` is the number of unused keys below it.
            let smaller_key_count = (0..)
                .zip(&entries)
                .take_while(|&(index, (key, _))| key - index <= index_among_unused)
                .count();
            let key = index_among_unused + smaller_key_count as u64;
            let values =
                try_collect_exact(non_key_fields.iter().map(|(_, field_type)| self.pop_value(field_type)))?;
            entries.insert(smaller_key_count, (key, values));
            self.stack.push_digit(smaller_key_count as u64, entries.len() as u64);
        }
        Some(entries)
    }
}

/// Returns the number of items in `sorted` that are less than `value`, and the number that are equal to it.
fn find_equal_range<T: Ord>(sorted: &[T], value: &T) -> (usize, usize) {
    let first_index = sorted.partition_point(|item| item < value);
    let equal_count = sorted[first_index..].partition_point(|item| item == value);
    (first_index, equal_count)
}
