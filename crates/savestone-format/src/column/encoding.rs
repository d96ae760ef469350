//! The encodings of a column of numbers, and their limits. All values here are part of the file format.
//!
//! A *column* is an array of the numbers at one path of a saved value, such as the `health` of every wall.
//! `encode.rs` selects an encoding for each column and writes its code, and `decode.rs` reads it.

/// How a column is stored. The discriminant is the stored code.
///
/// The sub-columns of an encoding may use only later encodings, which bounds the recursion depth. A
/// `first_encoding` parameter is the earliest encoding that a column may use.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Encoding {
    /// Floats as integers, after multiplication by a common factor.
    Scaled,
    /// Floats with the sign rotated to the lowest bit, which aligns the exponent of an `f32` with a byte.
    Rotated,
    /// Run-length encoding: the value of each run, and its length minus one.
    Runs,
    /// The distinct values, and a one-byte index for each value.
    Dictionary,
    /// The first value, and the zigzag-encoded differences between adjacent values.
    Delta,
    /// Offsets from the minimum value, split into byte planes: plane `n` contains byte `n` of every offset.
    Planes,
}

impl Encoding {
    pub const FIRST_FOR_FLOATS: Self = Self::Scaled;
    pub const FIRST_FOR_INTEGERS: Self = Self::Runs;

    pub fn from_code(code: u8) -> Option<Self> {
        const ALL: [Encoding; 6] = {
            use Encoding::{Delta, Dictionary, Planes, Rotated, Runs, Scaled};
            [Scaled, Rotated, Runs, Dictionary, Delta, Planes]
        };
        ALL.get(usize::from(code)).copied()
    }
}

/// The maximum number of entries in a dictionary of numbers, so that an index fits a byte.
pub(super) const MAX_DICTIONARY_SIZE: usize = 256;
/// The maximum number of lanes. Lane `i` of `n` contains the values at the indices `i`, `i + n`, and so on.
pub(crate) const MAX_LANE_COUNT: usize = 32;
