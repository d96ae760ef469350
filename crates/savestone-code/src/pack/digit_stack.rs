//! A big integer as a stack of mixed-radix digits, and the coding of one [`Span`] integer on that stack.
//!
//! Each `pop_*` method is the exact inverse of the `push_*` method with the same name. Popping from an
//! empty stack returns 0.
//!
//! `pack/value.rs` pushes each field of a save code's value onto the stack. A *span* is the integers
//! `0..=last` with a probability hint, which makes probable integers take fewer bits. `Small` makes all bit
//! lengths equally probable, and `Usually` makes the *window* `first..=last` `odds` times as probable as the
//! rest.

use num_bigint::BigUint;

use crate::model::{Hint, Span};

/// A uniform span with more integers than this is split, so that the generated Warcraft III scripts, whose
/// integers have 32 bits, can compute with 15-bit limbs.
const MAX_RADIX: u64 = 1 << 15;
/// The radix of each low digit that is split off such a span.
const SPLIT_RADIX: u64 = 64;

/// Returns the number of significant bits in `number`, which is 0 for 0.
pub(crate) fn get_bit_length(number: u64) -> u64 {
    (u64::BITS - number.leading_zeros()).into()
}

impl Span {
    /// Returns the smallest integer with `bit_length`, and the largest offset from it that has the same
    /// bit length and is in this span.
    pub(crate) fn get_bit_length_bucket(self, bit_length: u64) -> (u64, u64) {
        let first: u64 = if bit_length == 0 { 0 } else { 1 << (bit_length - 1) };
        let max_offset = first.saturating_sub(1).min(self.last - first);
        (first, max_offset)
    }
}

/// A stack of digits, in which the most recently pushed digit is the least significant.
#[derive(Default)]
pub(crate) struct DigitStack {
    pub number: BigUint,
}

impl DigitStack {
    pub fn new(number: BigUint) -> Self {
        Self { number }
    }

    /// Pushes `digit`, which must be less than `radix`.
    pub fn push_digit(&mut self, digit: u64, radix: u64) {
        self.number *= radix;
        self.number += digit;
    }

    /// Pops a digit that is less than `radix`, which must fit in a `u32`.
    pub fn pop_digit(&mut self, radix: u64) -> u64 {
        // The fast path divides a machine word and does not allocate.
        if let Ok(word) = u64::try_from(&self.number) {
            self.number -= word - word / radix;
            return word % radix;
        }
        let digit = (&self.number % radix as u32).iter_u64_digits().next().unwrap_or(0);
        self.number = std::mem::take(&mut self.number) / radix as u32;
        digit
    }

    /// Pushes one of the digits `first..first + width`, all of which have the same meaning.
    ///
    /// The choice among them is popped from the stack, so the net cost is `log2(radix / width)` bits.
    pub(super) fn push_digit_range(&mut self, first: u64, width: u64, radix: u64) {
        let offset = self.pop_digit(width);
        self.push_digit(first + offset, radix);
    }

    /// Pushes `number` as one of the equally probable integers `0..=max`.
    pub(super) fn push_uniform(&mut self, number: u64, max: u64) {
        if max < MAX_RADIX {
            self.push_digit(number, max + 1);
        } else {
            self.push_uniform(number / SPLIT_RADIX, max / SPLIT_RADIX);
            self.push_digit(number % SPLIT_RADIX, SPLIT_RADIX);
        }
    }

    /// Pops an integer in `0..=max`. Returns `None` if the digits of a split span exceed `max`.
    pub(super) fn pop_uniform(&mut self, max: u64) -> Option<u64> {
        if max < MAX_RADIX {
            return Some(self.pop_digit(max + 1));
        }
        let low_digit = self.pop_digit(SPLIT_RADIX);
        let number = self.pop_uniform(max / SPLIT_RADIX)? * SPLIT_RADIX + low_digit;
        if number <= max { Some(number) } else { None }
    }

    /// Pushes `number` with the probability distribution of `span`.
    pub(super) fn push_number(&mut self, number: u64, span: Span) {
        match span.hint {
            Hint::None => self.push_uniform(number, span.last),
            Hint::Small => {
                let bit_length = get_bit_length(number);
                let (first, max_offset) = span.get_bit_length_bucket(bit_length);
                self.push_uniform(number - first, max_offset);
                self.push_uniform(bit_length, get_bit_length(span.last));
            }
            Hint::Usually { first, last, odds } => {
                // The top digit has radix `odds + 1`. A digit below `odds` selects the window.
                let odds = u64::from(odds);
                let window_size = last - first + 1;
                if (first..=last).contains(&number) {
                    self.push_uniform(number - first, window_size - 1);
                    self.push_digit_range(0, odds, odds + 1);
                } else {
                    let index_outside_window = if number < first { number } else { number - window_size };
                    self.push_uniform(index_outside_window, span.last - window_size);
                    self.push_digit(odds, odds + 1);
                }
            }
        }
    }

    /// Pops an integer of `span`. Returns `None` if the digits represent none.
    pub(super) fn pop_number(&mut self, span: Span) -> Option<u64> {
        match span.hint {
            Hint::None => self.pop_uniform(span.last),
            Hint::Small => {
                let bit_length = self.pop_uniform(get_bit_length(span.last))?;
                let (first, max_offset) = span.get_bit_length_bucket(bit_length);
                Some(first + self.pop_uniform(max_offset)?)
            }
            Hint::Usually { first, last, odds } => {
                let odds = u64::from(odds);
                let window_size = last - first + 1;
                let selector = self.pop_digit(odds + 1);
                if selector < odds {
                    // Restores the digit that `push_digit_range` popped.
                    self.push_digit(selector, odds);
                    return Some(first + self.pop_uniform(window_size - 1)?);
                }
                let index_outside_window = self.pop_uniform(span.last - window_size)?;
                let skipped_count = if index_outside_window < first { 0 } else { window_size };
                Some(index_outside_window + skipped_count)
            }
        }
    }
}
