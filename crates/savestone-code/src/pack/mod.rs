//! Packs a value into one big integer, whose size is close to the value's information content.
//!
//! The integer is used as a stack of mixed-radix digits. A value is pushed in reverse order, so that it
//! is popped in schema order. Every push has an exact inverse, and each value has exactly one integer.
//!
//! `Codec` packs a value after validating it against the schema, and writes the integer as the characters of
//! a save code.

mod digit_stack; // The big integer as a stack, and the coding of one bounded integer on it.
mod unordered; // Selects the encoding of a list whose order is not stored.
mod value; // Packs and unpacks an entire value, recursively.

pub(crate) use digit_stack::{DigitStack, get_bit_length};
pub use unordered::Unordered;
pub(crate) use unordered::get_multiset_span;
pub(crate) use value::{measure_packed_bits, pack_value, unpack_value};
