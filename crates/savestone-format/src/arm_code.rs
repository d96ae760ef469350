//! The byte that identifies the kind of an arm in a stored block. The values are part of the file format.
//!
//! A *block* stores a serde value as columns, by grouping all values at one path, such as `walls[].health`.
//! An *arm* is one form that the values of a group take, such as `None` or `Some`. `block_codec.rs` writes
//! the code before the data of each arm, and matches on it when it reads.
//!
//! Codes 0 to 13 are the discriminants of `NumberType`: `bool`, the integers, the floats and `char`. `ARRAY`
//! is a long tuple that is stored like a sequence, `KEY` is a string key of a map that is stored like a field
//! name, and a *vector* is a tuple of two to four `f32` or `f64`.

pub(crate) const STR: u8 = 14;
pub(crate) const BYTES: u8 = 15;
pub(crate) const UNIT: u8 = 16;
pub(crate) const UNIT_STRUCT: u8 = 17;
pub(crate) const NONE: u8 = 18;
pub(crate) const SOME: u8 = 19;
pub(crate) const SEQ: u8 = 20;
pub(crate) const ARRAY: u8 = 21;
pub(crate) const MAP: u8 = 22;
pub(crate) const TUPLE: u8 = 23;
pub(crate) const STRUCT: u8 = 24;
pub(crate) const UNIT_VARIANT: u8 = 25;
pub(crate) const VARIANT: u8 = 26;
pub(crate) const KEY: u8 = 27;
/// The code of `VectorType::ALL[0]`. The other five vector types follow it.
pub(crate) const FIRST_VECTOR: u8 = 28;
/// The number of codes.
pub(crate) const COUNT: usize = 34;
