//! Formats the body of a code as text: it splits the digits into labelled lines, appends check digits to
//! each line, and inserts dashes between groups. Decoding does not depend on the layout settings.
//!
//! A *code* is the text that a player types to restore progress. Its *body* is the digits that `Codec` passes
//! in: the packed value and its authentication tag, already scrambled. Each digit is in `0..radix`, where
//! `radix` is the size of the alphabet. A code that exceeds `line_length` is split into lines (*parts*) that
//! each fit a chat message and start with a *label* such as `2/3`.

use crate::alphabet::Alphabet;
use crate::checksum::{Label, MAX_LINE_DIGITS, append_check_digits, count_check_digits};

/// The maximum number of digits in a code, excluding check digits.
pub const MAX_BODY_DIGITS: usize = 4000;

/// The schema's settings for the text of new codes.
///
/// ```
/// let layout = savestone_code::parts::Layout { group: 4, line_length: 121 };
/// assert_eq!(layout.split(32, 20), [20]);
/// assert_eq!(layout.split(32, 101), [51, 50]);
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Layout {
    /// The number of characters between dashes, or 0 for no dashes.
    pub group: usize,
    /// The maximum number of characters in a line, dashes and label included. It must be at least 30.
    pub line_length: usize,
}

impl Layout {
    /// Returns the maximum number of digits, check digits included, in each of `part_count` lines.
    fn get_line_capacity(&self, part_count: usize) -> usize {
        // A label such as `02/12-` is twice a number of `ilog10() + 1` digits and one separator.
        let label_length = if part_count == 1 { 0 } else { 2 * (part_count.ilog10() as usize + 2) };
        let character_count = self.line_length - label_length;
        let dash_count = if self.group == 0 { 0 } else { character_count / (self.group + 1) };
        (character_count - dash_count).min(MAX_LINE_DIGITS)
    }

    /// Returns how many of `body_length` digits of `radix` each line contains.
    ///
    /// The number of lines is the minimum. Their lengths differ by at most 1, and longer ones come first.
    pub fn split(&self, radix: u8, body_length: usize) -> Vec<usize> {
        let has_capacity = |&part_count: &usize| {
            let max_part_length = body_length.div_ceil(part_count);
            max_part_length + count_check_digits(radix, max_part_length) <= self.get_line_capacity(part_count)
        };
        let part_count = (1..body_length).find(has_capacity).unwrap_or(body_length);
        (0..part_count).map(|index| (body_length + part_count - 1 - index) / part_count).collect()
    }

    /// Returns the text of the code with `body`, with a newline between its parts.
    pub(crate) fn format_code(&self, alphabet: &Alphabet, body: &[u8]) -> String {
        let part_lengths = self.split(alphabet.get_radix(), body.len());
        let part_count = part_lengths.len();
        let mut text = String::with_capacity(2 * body.len());
        let mut start = 0;
        for (part_number, part_length) in (1..).zip(part_lengths) {
            let label = if part_count == 1 { Label::default() } else { Label { part_number, part_count } };
            if part_number > 1 {
                text.push('\n');
            }
            if label.is_present() {
                let width = label.get_number_width();
                text += &format!("{part_number:0width$}/{part_count}-");
            }
            let mut digits = body[start..start + part_length].to_vec();
            append_check_digits(alphabet.get_radix(), &mut digits, label);
            alphabet.format_digits(&mut text, &digits, self.group);
            start += part_length;
        }
        text
    }
}
