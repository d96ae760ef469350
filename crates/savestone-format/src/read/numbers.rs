//! Deserializes the components of a *vector*, which is a tuple of two to four floats, and the bytes of a byte
//! string. Each is stored as one value, so `deserializer.rs` uses this module to pass it to a visitor as a
//! sequence of numbers.
//!
//! A *word* is the stored bits of a number. `Session` is the state of the load, which enforces its limits on
//! memory and recursion.

use serde::de::value::SeqDeserializer;
use serde::de::{DeserializeSeed, Deserializer, IntoDeserializer, SeqAccess, Visitor};

use super::convert::{ConvertLossless, convert_value};
use super::error::{DeserializeError, Result, make_length_error};
use super::session::Session;
use crate::column::Word;
use crate::number::{NumberType, StoredNumber};

/// Implements the `Deserializer` methods for all scalar types, by calling `self.read_number()`.
macro_rules! deserialize_numbers {
    () => {
        deserialize_numbers!(deserialize_bool visit_bool, deserialize_char visit_char,
            deserialize_f32 visit_f32, deserialize_f64 visit_f64,
            deserialize_u8 visit_u8, deserialize_u16 visit_u16, deserialize_u32 visit_u32,
            deserialize_u64 visit_u64, deserialize_u128 visit_u128,
            deserialize_i8 visit_i8, deserialize_i16 visit_i16, deserialize_i32 visit_i32,
            deserialize_i64 visit_i64, deserialize_i128 visit_i128);
    };
    ($($method:ident $visit:ident),+) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(self.read_number()?)
        }
    )*};
}
pub(super) use deserialize_numbers;

/// Offers the components of a vector as a sequence. It is small enough to be inlined into the visitor of the
/// enclosing struct.
pub(super) struct VectorAccess<'a, F: StoredNumber> {
    bits: &'a [F::Word],
    next_index: usize,
    session: &'a Session<'a>,
}

impl<'a, F: StoredNumber> VectorAccess<'a, F> {
    /// Passes the floats with the given `bits` to `visitor`, which must read all of them.
    #[inline(always)]
    pub fn run_visitor<'de, V: Visitor<'de>>(
        bits: &'a [F::Word],
        session: &'a Session<'a>,
        visitor: V,
    ) -> Result<V::Value> {
        let mut access = Self { bits, next_index: 0, session };
        let value = visitor.visit_seq(&mut access)?;
        if access.next_index == bits.len() {
            Ok(value)
        } else {
            Err(make_length_error(bits.len(), access.next_index))
        }
    }
}

impl<'de, F: StoredNumber> SeqAccess<'de> for VectorAccess<'_, F> {
    type Error = DeserializeError;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let index = self.next_index;
        let Some(&bits) = self.bits.get(index) else { return Ok(None) };
        self.next_index += 1;
        let float = NumberDeserializer { number_type: F::TYPE, word: bits.to_u64(), session: self.session };
        seed.deserialize(float).map(Some).map_err(|error| error.in_element(index))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.bits.len() - self.next_index)
    }
}

/// Offers a stored byte string as a sequence of `u8`, for a target type that does not use `serde_bytes`.
pub(super) fn visit_bytes_as_seq<'a, 'de, V: Visitor<'de>>(
    bytes: &[u8],
    session: &'a Session<'a>,
    visitor: V,
) -> Result<V::Value> {
    // Each byte has been counted as 1 byte against the memory limit, but the target may convert it to the
    // largest number type.
    session.charge_element_bytes(bytes.len() as u64 * size_of::<u128>() as u64)?;
    let numbers = bytes.iter().map(|&byte| NumberDeserializer {
        number_type: NumberType::U8,
        word: byte.into(),
        session,
    });
    SeqDeserializer::new(numbers).deserialize_any(visitor)
}

/// Deserializes one number, with the same lossless conversions as any other stored number.
#[derive(Clone, Copy)]
struct NumberDeserializer<'a> {
    number_type: NumberType,
    word: u64,
    session: &'a Session<'a>,
}

impl NumberDeserializer<'_> {
    #[inline(always)]
    fn read_number<N: StoredNumber + ConvertLossless>(self) -> Result<N> {
        if self.number_type == N::TYPE {
            Ok(N::from_word(self.word))
        } else {
            convert_value(&self.number_type.decode_word(self.word))
        }
    }
}

impl IntoDeserializer<'_, DeserializeError> for NumberDeserializer<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for NumberDeserializer<'_> {
    type Error = DeserializeError;

    deserialize_numbers!();

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.number_type.decode_word(self.word).visit_number(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.session.read_wrapped(|| visitor.visit_some(self))
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        self.session.read_wrapped(|| visitor.visit_newtype_struct(self))
    }

    serde::forward_to_deserialize_any! {
        str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct enum
        identifier ignored_any
    }
}
