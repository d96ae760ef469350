//! The check digits at the end of each line of a code, which detect and locate typos. They use no key.
//!
//! A *code* is the text that a player types to restore progress, and a long one has several lines (*parts*).
//! Here a line is a slice of digits below `radix`, the size of the alphabet. `layout.rs` appends the check
//! digits, and `line_decoder.rs` verifies them and searches for typos.
//!
//! They form a linear code. Each index in a line has a column of the parity-check matrix. The *syndrome* is
//! an initial value plus the sum of each digit times its column, and it is zero for a valid line.
//!
//! With radix 32 the arithmetic is in GF(32) and any three columns are linearly independent, so any three
//! wrong digits are detected. With any other radix, two sums modulo the radix detect one wrong digit and
//! one swap of adjacent digits.

/// The maximum number of digits in a line, check digits included. It is the size of an ovoid over GF(32).
pub(crate) const MAX_LINE_DIGITS: usize = 1025;
/// The radix for which the arithmetic is in GF(32).
pub(crate) const GF32_RADIX: u8 = 32;
/// The maximum number of data digits in a GF(32) line with three check digits. Longer lines have four.
const MAX_SHORT_LINE_DATA_DIGITS: usize = 31;
/// The polynomial x⁵ + x² + 1.
const GF32_MODULUS: u8 = 0b10_0101;

/// One sum for each check digit. Unused components are zero.
type Syndrome = [u8; 4];
const ZERO_SYNDROME: Syndrome = [0; 4];

/// The multiplication table of GF(32), computed as `a × b = x × (a / 2 × b) + (a % 2) × b`.
static GF32_PRODUCTS: [[u8; 32]; 32] = {
    let mut table = [[0; 32]; 32];
    let mut a = 1;
    while a < 32 {
        let mut b = 0;
        while b < 32 {
            let doubled = table[a / 2][b] << 1;
            let reduced = if doubled >= 32 { doubled ^ GF32_MODULUS } else { doubled };
            table[a][b] = reduced ^ (a % 2 * b) as u8;
            b += 1;
        }
        a += 1;
    }
    table
};

/// The prefix of a line in a multi-part code, such as `2/3`. Both numbers are 0 for a line without one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Label {
    /// The 1-based number of this part.
    pub part_number: usize,
    pub part_count: usize,
}

impl Label {
    pub fn is_present(self) -> bool {
        self.part_count > 0
    }

    /// Returns the number of decimal digits with which both numbers are written, or 0 without a label.
    pub fn get_number_width(self) -> usize {
        if self.is_present() { self.part_count.ilog10() as usize + 1 } else { 0 }
    }
}

/// A single typing error. Each `index` refers to the line as it was typed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Typo {
    /// The digit at `index` should be `correct_digit`.
    Substitution { index: usize, correct_digit: u8 },
    /// `missing_digit` was omitted before `index`.
    Omission { index: usize, missing_digit: u8 },
    /// The digit at `index` is extra.
    Insertion { index: usize },
    /// The digits at `index` and `index + 1` are swapped.
    Transposition { index: usize },
}

impl Typo {
    pub fn get_index(self) -> usize {
        match self {
            Self::Substitution { index, .. }
            | Self::Omission { index, .. }
            | Self::Insertion { index }
            | Self::Transposition { index } => index,
        }
    }

    /// Returns a copy of `line` with this typo corrected.
    pub fn correct_line(self, line: &[u8]) -> Vec<u8> {
        let mut line = line.to_vec();
        match self {
            Self::Substitution { index, correct_digit } => line[index] = correct_digit,
            Self::Omission { index, missing_digit } => line.insert(index, missing_digit),
            Self::Insertion { index } => _ = line.remove(index),
            Self::Transposition { index } => line.swap(index, index + 1),
        }
        line
    }
}

/// Returns the number of check digits that follow `data_length` digits.
pub(crate) fn count_check_digits(radix: u8, data_length: usize) -> usize {
    match (radix, data_length) {
        (GF32_RADIX, ..=MAX_SHORT_LINE_DATA_DIGITS) => 3,
        (GF32_RADIX, _) => 4,
        _ => 2,
    }
}

/// The linear code for lines with one radix, length and label.
struct LineChecksum {
    radix: u8,
    /// The number of digits in the line, check digits included.
    line_length: usize,
    check_digit_count: usize,
    /// Derived from the length and the label, so that the check digits also cover those.
    initial_syndrome: Syndrome,
}

impl LineChecksum {
    /// Returns `None` if no valid line has `line_length` digits.
    fn new(radix: u8, line_length: usize, label: Label) -> Option<Self> {
        if line_length > MAX_LINE_DIGITS {
            return None;
        }
        let check_digit_count = (2..=4)
            .find(|&count| line_length > count && count_check_digits(radix, line_length - count) == count)?;
        let base = usize::from(radix);
        let Label { part_number, part_count } = label;
        let terms =
            [line_length + part_count, part_number + line_length / base, part_count, part_number / base];
        let initial_syndrome =
            std::array::from_fn(
                |index| if index < check_digit_count { (terms[index] % base) as u8 } else { 0 },
            );
        Some(Self { radix, line_length, check_digit_count, initial_syndrome })
    }

    #[inline]
    fn multiply_digits(&self, a: u8, b: u8) -> u8 {
        match self.radix {
            GF32_RADIX => GF32_PRODUCTS[usize::from(a)][usize::from(b)],
            radix => (u16::from(a) * u16::from(b) % u16::from(radix)) as u8,
        }
    }

    #[inline]
    fn add_syndromes(&self, a: Syndrome, b: Syndrome) -> Syndrome {
        match self.radix {
            GF32_RADIX => (u32::from_le_bytes(a) ^ u32::from_le_bytes(b)).to_le_bytes(),
            radix => [(a[0] + b[0]) % radix, (a[1] + b[1]) % radix, 0, 0],
        }
    }

    fn negate_syndrome(&self, syndrome: Syndrome) -> Syndrome {
        match self.radix {
            GF32_RADIX => syndrome,
            radix => syndrome.map(|component| (radix - component) % radix),
        }
    }

    /// Returns `digit` times the column for `index`.
    #[inline(always)]
    fn compute_term(&self, index: usize, digit: u8) -> Syndrome {
        let index_from_end = self.line_length - 1 - index;
        let column = if index_from_end < self.check_digit_count {
            // The columns of the check digits are the unit vectors.
            (1u32 << (8 * index_from_end)).to_le_bytes()
        } else if self.radix != GF32_RADIX {
            let weight = (index_from_end % usize::from(self.radix)) as u8;
            [(self.radix + 1 - weight) % self.radix, weight, 0, 0]
        } else if self.check_digit_count == 3 {
            // With the unit vectors, these columns form a hyperoval: 34 points, no three collinear.
            let x = index as u8 + 1;
            [1, x, self.multiply_digits(x, x), 0]
        } else {
            // With the unit vectors, these columns form an ovoid: 1,025 points, no three collinear. The
            // points 0, 1 and 32 are skipped because they are unit vectors.
            let point = if index < 30 { index + 2 } else { index + 3 };
            let x = (point % 32) as u8;
            let y = (point / 32) as u8;
            [1 ^ x ^ y, x, y, self.multiply_digits(x, x ^ y) ^ self.multiply_digits(y, y) ^ x ^ y]
        };
        [
            self.multiply_digits(column[0], digit),
            self.multiply_digits(column[1], digit),
            self.multiply_digits(column[2], digit),
            self.multiply_digits(column[3], digit),
        ]
    }

    /// Returns the syndrome of `digits`, which is a line or a prefix of one.
    fn compute_syndrome(&self, digits: &[u8]) -> Syndrome {
        let mut syndrome = self.initial_syndrome;
        for (index, &digit) in digits.iter().enumerate() {
            syndrome = self.add_syndromes(syndrome, self.compute_term(index, digit));
        }
        syndrome
    }

    /// Returns, for each `start` in `0..=line.len()`, the sum of the terms of `line[start..]` with `shift`
    /// added to the index of each digit.
    fn compute_suffix_sums(&self, line: &[u8], shift: isize) -> Vec<Syndrome> {
        let mut sums = vec![ZERO_SYNDROME; line.len() + 1];
        for (index, &digit) in line.iter().enumerate().rev() {
            let term = match index.checked_add_signed(shift) {
                Some(shifted_index) => self.compute_term(shifted_index, digit),
                None => ZERO_SYNDROME,
            };
            sums[index] = self.add_syndromes(sums[index + 1], term);
        }
        sums
    }

    /// Returns the digit whose term at `index` makes `partial_syndrome` zero, if there is one.
    fn solve_for_digit(&self, index: usize, partial_syndrome: Syndrome) -> Option<u8> {
        (0..self.radix).find(|&digit| {
            self.add_syndromes(partial_syndrome, self.compute_term(index, digit)) == ZERO_SYNDROME
        })
    }
}

/// Appends the check digits to `digits`. The resulting line must not exceed [`MAX_LINE_DIGITS`].
pub(crate) fn append_check_digits(radix: u8, digits: &mut Vec<u8>, label: Label) {
    let line_length = digits.len() + count_check_digits(radix, digits.len());
    if let Some(checksum) = LineChecksum::new(radix, line_length, label) {
        let check_digits = checksum.negate_syndrome(checksum.compute_syndrome(digits));
        digits.extend(check_digits[..checksum.check_digit_count].iter().rev());
    }
}

/// Returns `line` without its check digits, or `None` if they do not match.
pub(crate) fn verify_line(radix: u8, line: &[u8], label: Label) -> Option<&[u8]> {
    let checksum = LineChecksum::new(radix, line.len(), label)?;
    if checksum.compute_syndrome(line) != ZERO_SYNDROME {
        return None;
    }
    Some(&line[..line.len() - checksum.check_digit_count])
}

/// Returns every single typo whose correction gives `line` valid check digits.
///
/// The syndrome of each candidate is a prefix sum plus a suffix sum plus the changed terms, so the time
/// is linear in the length of `line`.
pub(crate) fn find_typo_candidates(radix: u8, line: &[u8], label: Label) -> Vec<Typo> {
    let mut typos = Vec::new();
    // `length_change` is the length of the corrected line minus that of the typed line.
    for length_change in [0, 1, -1] {
        let corrected_length = line.len().saturating_add_signed(length_change);
        let Some(checksum) = LineChecksum::new(radix, corrected_length, label) else { continue };
        let suffix_sums = checksum.compute_suffix_sums(line, length_change);
        let mut prefix_sum = checksum.initial_syndrome;
        for index in 0..line.len().max(corrected_length) {
            // Returns the syndrome without the terms of `line[index..end]`.
            let sum_excluding = |end: usize| checksum.add_syndromes(prefix_sum, suffix_sums[end]);
            match length_change {
                0 => {
                    if let Some(correct_digit) = checksum.solve_for_digit(index, sum_excluding(index + 1)) {
                        typos.push(Typo::Substitution { index, correct_digit });
                    }
                    if let Some(&[first, second]) = line.get(index..index + 2) {
                        let swapped_terms = checksum.add_syndromes(
                            checksum.compute_term(index, second),
                            checksum.compute_term(index + 1, first),
                        );
                        if checksum.add_syndromes(sum_excluding(index + 2), swapped_terms) == ZERO_SYNDROME {
                            typos.push(Typo::Transposition { index });
                        }
                    }
                }
                1 => {
                    if let Some(missing_digit) = checksum.solve_for_digit(index, sum_excluding(index)) {
                        typos.push(Typo::Omission { index, missing_digit });
                    }
                }
                _ => {
                    if sum_excluding(index + 1) == ZERO_SYNDROME {
                        typos.push(Typo::Insertion { index });
                    }
                }
            }
            if index < line.len().min(corrected_length) {
                prefix_sum = checksum.add_syndromes(prefix_sum, checksum.compute_term(index, line[index]));
            }
        }
    }
    typos
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    /// Three columns are linearly dependent exactly if two of them have the same direction after the
    /// third is eliminated from them. The test checks that for the longest line of each GF(32) code.
    #[test]
    fn any_three_columns_are_linearly_independent() {
        for line_length in [34, MAX_LINE_DIGITS] {
            let checksum = LineChecksum::new(GF32_RADIX, line_length, Label::default()).unwrap();
            let scale_vector = |vector: Syndrome, factor| {
                vector.map(|component| checksum.multiply_digits(component, factor))
            };
            let invert_digit =
                |digit: u8| (1..32).find(|&other| checksum.multiply_digits(digit, other) == 1).unwrap();
            let find_pivot = |vector: Syndrome| {
                vector
                    .iter()
                    .position(|&component| component != 0)
                    .expect("two columns are linearly dependent")
            };
            let normalize_vector =
                |vector: Syndrome| scale_vector(vector, invert_digit(vector[find_pivot(vector)]));
            let columns: Vec<Syndrome> =
                (0..line_length).map(|index| normalize_vector(checksum.compute_term(index, 1))).collect();
            for (index, &column) in columns.iter().enumerate() {
                let eliminate_column = |&other: &Syndrome| {
                    normalize_vector(
                        checksum.add_syndromes(other, scale_vector(column, other[find_pivot(column)])),
                    )
                };
                let directions: HashSet<_> = columns[..index].iter().map(eliminate_column).collect();
                assert_eq!(directions.len(), index, "line length {line_length}, column {index}");
            }
        }
    }
}
