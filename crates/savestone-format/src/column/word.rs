//! Words, which are the unsigned integers that all numbers are stored as, and columns of them.
//!
//! A *column* is an array of the numbers at one path of a saved value, such as `walls[].health`. The column
//! encodings are generic over `Word`, and `number.rs` maps signed integers and floats to words.

/// Implemented for `u8`, `u16`, `u32` and `u64`.
pub(crate) trait Word: Copy + Ord + Default + Send + 'static {
    const BITS: u32;
    fn to_u64(self) -> u64;
    /// Truncates `value` to this width.
    fn from_u64(value: u64) -> Self;
    fn wrapping_add(self, other: Self) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
    fn shift_left(self, bits: u32) -> Self;
    fn shift_right(self, bits: u32) -> Self;
    fn rotate_left(self, bits: u32) -> Self;
    /// Maps the two's complement values 0, -1, 1, -2 to 0, 1, 2, 3.
    fn encode_zigzag(self) -> Self;
    fn decode_zigzag(self) -> Self;
    /// Returns the words of `column`, which are empty if it has another width.
    fn get_words(column: &WordColumn) -> &[Self];
    fn get_words_mut(column: &mut WordColumn) -> &mut Vec<Self>;
}

/// A column of words of any one width. At most one field is non-empty.
///
/// It is not an enum, because that would add a discriminant check to the bounds check of each access.
#[derive(Default, Clone)]
pub(crate) struct WordColumn {
    u8_words: Vec<u8>,
    u16_words: Vec<u16>,
    u32_words: Vec<u32>,
    u64_words: Vec<u64>,
}

/// Loads `words` into the cache of the current core, by reading one word of each cache line.
pub(crate) fn prefetch_words<W: Copy + Into<u64>>(words: &[W]) {
    const CACHE_LINE_BYTES: usize = 64;
    std::hint::black_box(
        words.iter().step_by(CACHE_LINE_BYTES / size_of::<W>()).fold(0, |bits, &word| bits | word.into()),
    );
}

impl WordColumn {
    pub fn prefetch(&self) {
        prefetch_words(&self.u8_words);
        prefetch_words(&self.u16_words);
        prefetch_words(&self.u32_words);
        prefetch_words(&self.u64_words);
    }

    /// Returns the size of the words in bytes, excluding unused capacity.
    pub fn get_memory_usage(&self) -> usize {
        self.u8_words.len()
            + size_of_val(&*self.u16_words)
            + size_of_val(&*self.u32_words)
            + size_of_val(&*self.u64_words)
    }

    /// Removes all words and keeps the capacity.
    pub fn clear(&mut self) {
        self.u8_words.clear();
        self.u16_words.clear();
        self.u32_words.clear();
        self.u64_words.clear();
    }
}

macro_rules! impl_word {
    ($($word:ident $field:ident),*) => {$(
        impl Word for $word {
            const BITS: u32 = $word::BITS;
            #[inline] fn to_u64(self) -> u64 { self.into() }
            #[inline] fn from_u64(value: u64) -> Self { value as Self }
            #[inline] fn wrapping_add(self, other: Self) -> Self { $word::wrapping_add(self, other) }
            #[inline] fn wrapping_sub(self, other: Self) -> Self { $word::wrapping_sub(self, other) }
            #[inline] fn shift_left(self, bits: u32) -> Self { self << bits }
            #[inline] fn shift_right(self, bits: u32) -> Self { self >> bits }
            #[inline] fn rotate_left(self, bits: u32) -> Self { $word::rotate_left(self, bits) }
            #[inline] fn encode_zigzag(self) -> Self {
                (self << 1) ^ (self >> (Self::BITS - 1)).wrapping_neg()
            }
            #[inline] fn decode_zigzag(self) -> Self { (self >> 1) ^ (self & 1).wrapping_neg() }
            #[inline] fn get_words(column: &WordColumn) -> &[Self] { &column.$field }
            #[inline] fn get_words_mut(column: &mut WordColumn) -> &mut Vec<Self> { &mut column.$field }
        }
    )*};
}
impl_word!(u8 u8_words, u16 u16_words, u32 u32_words, u64 u64_words);
