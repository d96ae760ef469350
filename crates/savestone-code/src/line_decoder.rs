//! Verifies the check digits of scanned lines and joins the lines into the body of a code. On failure it
//! locates the typo and searches for a correction.
//!
//! A correction is never applied. The error reports it, and only if it is the sole candidate that also passes
//! authentication.
//!
//! `Codec::decode` calls this module with the lines that `scan.rs` found in a typed save code. A long code
//! has several lines (*parts*), each with a *label* such as `2/3` and its own check digits. The *body* is the
//! digits of all parts without those. It ends in a *tag*, a keyed hash that authentication verifies.

use std::collections::BTreeMap;

use crate::alphabet::Alphabet;
use crate::checksum::{GF32_RADIX, Label, MAX_LINE_DIGITS, Typo, find_typo_candidates, verify_line};
use crate::error::CodeError;
use crate::layout::{Layout, MAX_BODY_DIGITS};
use crate::scan::Line;

/// How many lines are searched for a typo after all check digits matched. Each search joins all parts, so
/// this bounds the time that a forged code can take.
const MAX_SEARCHED_LINES: usize = 8;
/// The largest number that is tried as the correction of a mistyped label.
const MAX_SEARCHED_LABEL_NUMBER: usize = 99;

/// The label and the data digits of a line whose check digits match.
type Part<'a> = (Label, &'a [u8]);

/// Concatenates `parts` in label order. They may come in any order, and identical duplicates are ignored.
fn join_parts<'a>(parts: impl IntoIterator<Item = Part<'a>>) -> Result<Vec<u8>, CodeError> {
    let mut digits_by_part_number = BTreeMap::new();
    let mut first_part_count = None;
    for (Label { part_number, part_count }, digits) in parts {
        let expected_part_count = *first_part_count.get_or_insert(part_count);
        let expected_digits = *digits_by_part_number.entry(part_number).or_insert(digits);
        if part_count != expected_part_count || part_number > part_count || digits != expected_digits {
            return Err(CodeError::MixedParts);
        }
    }
    let part_count = first_part_count.unwrap_or(0);
    if let Some(part) = (1..=part_count).find(|number| !digits_by_part_number.contains_key(number)) {
        return Err(CodeError::MissingPart { part, parts: part_count });
    }
    let body: Vec<u8> = digits_by_part_number.into_values().flatten().copied().collect();
    if body.len() > MAX_BODY_DIGITS { Err(CodeError::TooLong) } else { Ok(body) }
}

/// The body of a code after one typo is corrected.
struct Correction {
    /// The index of the typo in its line.
    typo_index: usize,
    body: Vec<u8>,
}

/// Decodes scanned lines with one alphabet.
pub(crate) struct LineDecoder<'a> {
    alphabet: &'a Alphabet,
    /// The layout in which a suggested correction is formatted.
    layout: &'a Layout,
    lines: &'a [Line],
    /// The digits of each line. A character that is not in the alphabet is represented by 0.
    digits_by_line: Vec<Vec<u8>>,
}

impl<'a> LineDecoder<'a> {
    pub fn new(alphabet: &'a Alphabet, layout: &'a Layout, lines: &'a [Line]) -> Self {
        let convert_line = |line: &Line| {
            line.characters
                .iter()
                .map(|&(_, character)| alphabet.find_digit(character).unwrap_or(0))
                .collect()
        };
        Self { alphabet, layout, lines, digits_by_line: lines.iter().map(convert_line).collect() }
    }

    /// Returns the result of `decode_body` for the joined lines, if all check digits match.
    ///
    /// `decode_body` must authenticate its input. It is also called to test candidate corrections.
    pub fn decode_lines<T>(
        &self,
        decode_body: impl Fn(&[u8]) -> Result<T, CodeError>,
    ) -> Result<T, CodeError> {
        // A line with one extra digit can still be corrected.
        if self.digits_by_line.iter().any(|digits| digits.len() > MAX_LINE_DIGITS + 1) {
            return Err(CodeError::TooLong);
        }
        let is_authentic = |body: &[u8]| decode_body(body).is_ok();
        let parts: Vec<Option<Part>> = (0..self.lines.len()).map(|index| self.verify_part(index)).collect();
        if let Some(invalid_line_index) = parts.iter().position(Option::is_none) {
            return Err(self.diagnose_line(invalid_line_index, &parts, is_authentic));
        }
        let result = match parts[..] {
            [Some((label, body))] if !label.is_present() => decode_body(body),
            _ => decode_body(&join_parts(parts.iter().flatten().copied())?),
        };
        if result.is_err() {
            // A line with an extra or missing digit can have valid check digits by chance.
            for line_index in 0..parts.len().min(MAX_SEARCHED_LINES) {
                let typo_error = self.diagnose_line(line_index, &parts, is_authentic);
                if typo_error.suggestion().is_some() {
                    return Err(typo_error);
                }
            }
        }
        result
    }

    /// Returns the indices of the characters in a line that are not in the alphabet.
    fn find_invalid_characters(&self, line_index: usize) -> impl Iterator<Item = usize> {
        let characters = &self.lines[line_index].characters;
        let indexed_characters = characters.iter().map(|&(_, character)| character).enumerate();
        indexed_characters
            .filter(|&(_, character)| self.alphabet.find_digit(character).is_none())
            .map(|(index, _)| index)
    }

    /// Returns `None` if the line has wrong check digits or a character that is not in the alphabet.
    fn verify_part(&self, line_index: usize) -> Option<Part<'_>> {
        let label = self.lines[line_index].label;
        let digits = verify_line(self.alphabet.get_radix(), &self.digits_by_line[line_index], label)?;
        if self.find_invalid_characters(line_index).next().is_some() {
            return None;
        }
        Some((label, digits))
    }

    /// Returns the `BadCharacter` or `Mistyped` error for a line. `parts` has the result of
    /// [`Self::verify_part`] for every line.
    fn diagnose_line(
        &self,
        line_index: usize,
        parts: &[Option<Part>],
        is_authentic: impl Fn(&[u8]) -> bool,
    ) -> CodeError {
        let line = &self.lines[line_index];
        let radix = self.alphabet.get_radix();
        let is_line_valid = parts[line_index].is_some();
        let invalid_indices: Vec<usize> = self.find_invalid_characters(line_index).collect();

        let mut typos = find_typo_candidates(radix, &self.digits_by_line[line_index], line.label);
        typos.retain(|typo| match invalid_indices[..] {
            // Only a typo that changes the length can leave the check digits valid.
            [] => !is_line_valid || matches!(typo, Typo::Omission { .. } | Typo::Insertion { .. }),
            // The correction must replace or remove the invalid character.
            [invalid_index] => {
                matches!(typo, Typo::Substitution { .. } | Typo::Insertion { .. })
                    && typo.get_index() == invalid_index
            }
            _ => false,
        });
        let correction = self.find_unique_correction(line_index, &typos, parts, is_authentic);
        let suggestion =
            correction.as_ref().map(|correction| self.layout.format_code(self.alphabet, &correction.body));

        if let Some(&invalid_index) = invalid_indices.first() {
            let (position, found) = line.characters[invalid_index];
            return CodeError::BadCharacter { position, found, suggestion };
        }
        let position = if let Some(correction) = correction {
            get_text_position(line, correction.typo_index)
        } else if !is_line_valid && self.is_label_mistyped(line_index) {
            Some(line.label_position)
        } else if radix == GF32_RADIX
            && let Some(typo) = typos.iter().find(|typo| matches!(typo, Typo::Substitution { .. }))
        {
            // Only the GF(32) checksum locates a substitution without confirmation by the tag.
            get_text_position(line, typo.get_index())
        } else {
            None
        };
        CodeError::Mistyped { position, suggestion }
    }

    /// Corrects each of `typos` in turn. Returns a correction if exactly one resulting body is authentic.
    ///
    /// Several typos can give the same body, such as the removal of either of two equal adjacent digits.
    /// The last of them is returned.
    fn find_unique_correction(
        &self,
        line_index: usize,
        typos: &[Typo],
        parts: &[Option<Part>],
        is_authentic: impl Fn(&[u8]) -> bool,
    ) -> Option<Correction> {
        let label = self.lines[line_index].label;
        let mut correction: Option<Correction> = None;
        for typo in typos {
            let corrected_line = typo.correct_line(&self.digits_by_line[line_index]);
            let Some(digits) = verify_line(self.alphabet.get_radix(), &corrected_line, label) else {
                continue;
            };
            let other_parts = parts[..line_index].iter().chain(&parts[line_index + 1..]).flatten().copied();
            let Ok(body) = join_parts(other_parts.chain([(label, digits)])) else { continue };
            if !is_authentic(&body) {
                continue;
            }
            if correction.is_some_and(|previous| previous.body != body) {
                return None;
            }
            correction = Some(Correction { typo_index: typo.get_index(), body });
        }
        correction
    }

    /// Returns whether the line has a label, and its check digits match if one number in that is changed.
    fn is_label_mistyped(&self, line_index: usize) -> bool {
        let label = self.lines[line_index].label;
        let is_valid_with = |label: Label| {
            verify_line(self.alphabet.get_radix(), &self.digits_by_line[line_index], label).is_some()
        };
        label.is_present()
            && (1..=MAX_SEARCHED_LABEL_NUMBER).any(|number| {
                is_valid_with(Label { part_number: number, ..label })
                    || is_valid_with(Label { part_count: number, ..label })
            })
    }
}

/// Returns the 1-based position in the text of the character at `index` in `line`. An index past the end
/// gives the position after the last character.
fn get_text_position(line: &Line, index: usize) -> Option<usize> {
    if let Some(&(position, _)) = line.characters.get(index) {
        return Some(position);
    }
    let &(last_position, _) = line.characters.last()?;
    Some(last_position + 1)
}
