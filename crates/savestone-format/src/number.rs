//! Maps Rust's scalar types (integers, floats, `bool` and `char`) to columns of unsigned words.
//!
//! The mapping preserves every bit. A signed integer has its sign bit flipped, so that unsigned order equals
//! numeric order. A 128-bit integer is two 64-bit words, the low one first.
//!
//! A *word* is a `u8`, `u16`, `u32` or `u64`, and a *column* is an array of the numbers at one path, such as
//! `walls[].health`. An *arm code* is the byte that identifies the type of a column in a file.

use std::cell::Cell;

use crate::arm_code;
use crate::column::{Encoding, StreamReader, StreamWriter, Word, WordColumn, read_lanes, write_lanes};
use crate::error::Result;
use crate::malformed::MalformedError;
use crate::value::Value;

/// A scalar type that is stored as words.
pub(crate) trait StoredNumber: Copy {
    const TYPE: NumberType;
    type Word: Word;
    /// Returns one word, or two for a 128-bit integer.
    fn to_words(self) -> impl AsRef<[u64]>;
    /// The inverse of `to_words`, for the types that take one word.
    fn from_word(word: u64) -> Self;
    /// Returns value `index` of `column`, or `None` if `index` is out of range.
    fn from_column(column: &WordColumn, index: usize) -> Option<Self>;
}

macro_rules! impl_single_word_numbers {
    ($(
        $variant:ident $type:ident as $word_type:ident, |$value:ident| $to:expr, |$word:ident| $from:expr;
    )*) => {$(
        impl StoredNumber for $type {
            const TYPE: NumberType = NumberType::$variant;
            type Word = $word_type;

            #[inline(always)]
            fn to_words(self) -> impl AsRef<[u64]> {
                let $value = self;
                [$word_type::to_u64($to)]
            }

            #[inline(always)]
            fn from_word(word: u64) -> Self {
                let $word = $word_type::from_u64(word);
                $from
            }

            #[inline(always)]
            fn from_column(column: &WordColumn, index: usize) -> Option<Self> {
                $word_type::get_words(column).get(index).map(|word| Self::from_word(word.to_u64()))
            }
        }
    )*};
}
impl_single_word_numbers! {
    Bool bool as u8, |value| value.into(), |word| word != 0;
    U8 u8 as u8, |value| value, |word| word;
    U16 u16 as u16, |value| value, |word| word;
    U32 u32 as u32, |value| value, |word| word;
    U64 u64 as u64, |value| value, |word| word;
    I8 i8 as u8, |value| (value ^ i8::MIN) as u8, |word| word as i8 ^ i8::MIN;
    I16 i16 as u16, |value| (value ^ i16::MIN) as u16, |word| word as i16 ^ i16::MIN;
    I32 i32 as u32, |value| (value ^ i32::MIN) as u32, |word| word as i32 ^ i32::MIN;
    I64 i64 as u64, |value| (value ^ i64::MIN) as u64, |word| word as i64 ^ i64::MIN;
    F32 f32 as u32, |value| value.to_bits(), |word| f32::from_bits(word);
    F64 f64 as u64, |value| value.to_bits(), |word| f64::from_bits(word);
    Char char as u32, |value| value.into(), |word| char::from_u32(word).unwrap_or_default();
}

macro_rules! impl_double_word_numbers {
    ($($variant:ident $type:ident),*) => {$(
        impl StoredNumber for $type {
            const TYPE: NumberType = NumberType::$variant;
            type Word = u64;

            fn to_words(self) -> impl AsRef<[u64]> {
                let bits = (self ^ Self::MIN) as u128;
                [bits as u64, (bits >> 64) as u64]
            }

            fn from_word(word: u64) -> Self {
                word.into()
            }

            fn from_column(column: &WordColumn, index: usize) -> Option<Self> {
                let &[low, high] = u64::get_words(column).as_chunks().0.get(index)?;
                Some((u128::from(high) << 64 | u128::from(low)) as Self ^ Self::MIN)
            }
        }
    )*};
}
impl_double_word_numbers!(U128 u128, I128 i128);

fn append_words<W: Word>(column: &mut WordColumn, words: &[Cell<u64>]) {
    W::get_words_mut(column).extend(words.iter().map(|word| W::from_u64(word.get())));
}

macro_rules! define_number_type {
    ($($variant:ident $type:ident),*) => {
        /// Identifies a [`StoredNumber`] type at run time. The discriminant is its arm code.
        #[derive(Debug, Clone, Copy, PartialEq)]
        pub(crate) enum NumberType { $($variant),* }

        impl NumberType {
            pub const ALL: [Self; 14] = [$(Self::$variant),*];

            pub fn get_name(self) -> &'static str {
                match self { $(Self::$variant => stringify!($type)),* }
            }

            /// Returns value `index` of `column`, or `None` if `index` is out of range.
            #[inline]
            pub fn get_value(self, column: &WordColumn, index: usize) -> Option<Value> {
                match self { $(Self::$variant => $type::from_column(column, index).map(Value::$variant)),* }
            }

            pub fn decode_word(self, word: u64) -> Value {
                match self { $(Self::$variant => Value::$variant($type::from_word(word))),* }
            }

            /// Returns an empty column that can hold `capacity` words of this type without reallocating.
            pub fn create_column(self, capacity: usize) -> WordColumn {
                let mut column = WordColumn::default();
                match self {
                    $(Self::$variant => {
                        <$type as StoredNumber>::Word::get_words_mut(&mut column).reserve(capacity);
                    })*
                }
                column
            }

            pub fn append_words(self, column: &mut WordColumn, words: &[Cell<u64>]) {
                match self {
                    $(Self::$variant => append_words::<<$type as StoredNumber>::Word>(column, words)),*
                }
            }

            /// Writes `column` as `lane_count` interleaved lanes, which are encoded separately.
            pub fn write_column(self, streams: &mut StreamWriter, column: &WordColumn, lane_count: usize) {
                let lane_count = lane_count * self.get_words_per_value();
                match self {
                    $(Self::$variant => {
                        let words = <$type as StoredNumber>::Word::get_words(column);
                        write_lanes(streams, words, lane_count, self.get_first_encoding());
                    })*
                }
            }

            fn read_unchecked_column(
                self,
                streams: &mut StreamReader,
                value_count: usize,
            ) -> Result<WordColumn> {
                let word_count = value_count * self.get_words_per_value();
                let mut column = WordColumn::default();
                match self {
                    $(Self::$variant => {
                        let words = <$type as StoredNumber>::Word::get_words_mut(&mut column);
                        *words = read_lanes(streams, word_count, self.get_first_encoding())?;
                    })*
                }
                Ok(column)
            }
        }
    };
}
define_number_type!(Bool bool, U8 u8, U16 u16, U32 u32, U64 u64, U128 u128, I8 i8, I16 i16, I32 i32, I64 i64,
    I128 i128, F32 f32, F64 f64, Char char);

impl NumberType {
    fn get_words_per_value(self) -> usize {
        if matches!(self, Self::U128 | Self::I128) { 2 } else { 1 }
    }

    fn get_first_encoding(self) -> Encoding {
        if matches!(self, Self::F32 | Self::F64) {
            Encoding::FIRST_FOR_FLOATS
        } else {
            Encoding::FIRST_FOR_INTEGERS
        }
    }

    /// Reads a column of `value_count` values, and checks that each is valid for this type.
    pub fn read_column(self, streams: &mut StreamReader, value_count: usize) -> Result<WordColumn> {
        let column = self.read_unchecked_column(streams, value_count)?;
        let is_valid = match self {
            Self::Bool => u8::get_words(&column).iter().fold(0, |bits, word| bits | word) <= 1,
            Self::Char => u32::get_words(&column).iter().all(|&word| char::from_u32(word).is_some()),
            _ => true,
        };
        if !is_valid {
            return Err(MalformedError::InvalidScalar { type_name: self.get_name() }.into());
        }
        Ok(column)
    }
}

/// The type of a *vector*: a tuple of two to four floats of one type. Vectors are so common in games that
/// they are stored in one column, not in a node for each component.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct VectorType {
    /// `F32` or `F64`.
    pub number_type: NumberType,
    pub length: u8,
}

impl VectorType {
    pub const MAX_LENGTH: usize = 4;
    /// In the order of their arm codes.
    const ALL: [Self; 6] = [
        Self { number_type: NumberType::F32, length: 2 },
        Self { number_type: NumberType::F32, length: 3 },
        Self { number_type: NumberType::F32, length: 4 },
        Self { number_type: NumberType::F64, length: 2 },
        Self { number_type: NumberType::F64, length: 3 },
        Self { number_type: NumberType::F64, length: 4 },
    ];

    pub fn from_arm_code(code: u8) -> Option<Self> {
        Self::ALL.get(usize::from(code.checked_sub(arm_code::FIRST_VECTOR)?)).copied()
    }

    #[inline(always)]
    pub fn to_arm_code(self) -> u8 {
        arm_code::FIRST_VECTOR + 3 * u8::from(self.number_type == NumberType::F64) + self.length - 2
    }
}
