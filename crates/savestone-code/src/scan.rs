//! Splits typed text into the lines of a code, independently of any alphabet.
//!
//! A new line starts at each label, such as `2/3`, and not at a newline character. White space, dashes
//! and the chat command `-load` are discarded. Each remaining character keeps its position in the text.
//!
//! `Codec::decode` calls `scan_lines` first, with the save code as the player typed it. A long code has
//! several parts, and the *label* `2/3` marks the second of three.

use crate::alphabet::{is_dash, is_space, to_half_width};
use crate::checksum::Label;

const LOAD_COMMAND: &str = "load";
/// The maximum number of digits in each number of a label.
const MAX_LABEL_NUMBER_WIDTH: usize = 3;
/// The maximum number of characters in a label, white space included.
const MAX_LABEL_LENGTH: usize = 16;
/// Enough for a typical code, so that scanning it does not reallocate.
const INITIAL_LINE_CAPACITY: usize = 40;

/// A single-part code, or one part of a multi-part code.
pub(crate) struct Line {
    pub label: Label,
    /// The 1-based position of the label in the text, or 0 if there is no label.
    pub label_position: usize,
    /// The significant characters, each after its 1-based position in the text.
    pub characters: Vec<(usize, char)>,
}

impl Line {
    fn new(label: Label, label_position: usize) -> Self {
        Self { label, label_position, characters: Vec::with_capacity(INITIAL_LINE_CAPACITY) }
    }
}

/// Where [`scan_lines`] recognizes labels.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LabelMode {
    /// At any position.
    Anywhere,
    /// Only at the start of a word and before a dash. It is for alphabets that contain a slash.
    Delimited,
    /// Nowhere, so the text is one line.
    Disabled,
}

/// Returns the length of `-load` and the white space after it, or `None` if `text` does not start with that.
fn parse_load_command(text: &[char]) -> Option<usize> {
    let (&dash, after_dash) = text.split_first()?;
    let (word, after_word) = after_dash.split_at_checked(LOAD_COMMAND.len())?;
    let is_command_word =
        word.iter().map(|&character| to_half_width(character).to_ascii_lowercase()).eq(LOAD_COMMAND.chars());
    let space_count = after_word.iter().take_while(|&&character| is_space(character)).count();
    let is_terminated = space_count > 0 || after_word.is_empty();
    if is_dash(dash) && is_command_word && is_terminated { Some(1 + word.len() + space_count) } else { None }
}

/// Returns the value of a decimal digit, or of a letter that is mistaken for 0 or 1.
fn parse_label_digit(character: char) -> Option<usize> {
    match to_half_width(character) {
        'O' | 'o' => Some(0),
        'I' | 'i' | 'L' | 'l' => Some(1),
        other => Some(other.to_digit(10)? as usize),
    }
}

/// Consumes `width` digits from `characters`, which yields each character after its index. Returns their
/// value and the index after the last one.
fn parse_label_number(
    characters: &mut impl Iterator<Item = (usize, char)>,
    width: usize,
) -> Option<(usize, usize)> {
    let mut number = 0;
    let mut end_index = 0;
    for _ in 0..width {
        let (index, character) = characters.next()?;
        number = 10 * number + parse_label_digit(character)?;
        end_index = index + 1;
    }
    Some((number, end_index))
}

/// Returns the label at the start of `text`, such as `2/3` or `02/12`, and its length in characters.
///
/// Both numbers have the same width, which is at most `max_width`. White space inside is ignored.
fn parse_label(text: &[char], max_width: usize) -> Option<(Label, usize)> {
    parse_label_digit(*text.first()?)?;
    let mut characters = text
        .iter()
        .copied()
        .enumerate()
        .take(MAX_LABEL_LENGTH)
        .filter(|&(_, character)| !is_space(character));
    let width =
        characters.clone().take(max_width + 1).position(|(_, character)| to_half_width(character) == '/')?;
    let (part_number, _) = parse_label_number(&mut characters, width)?;
    let _slash = characters.next();
    let (part_count, length) = parse_label_number(&mut characters, width)?;
    if part_number > 0 && part_count > 1 { Some((Label { part_number, part_count }, length)) } else { None }
}

/// Splits `text` into lines. If the first line has no label, it is the only line.
pub(crate) fn scan_lines(text: &str, label_mode: LabelMode) -> Vec<Line> {
    let mut characters = Vec::with_capacity(text.len());
    characters.extend(text.chars());
    let mut lines = Vec::<Line>::with_capacity(1);
    let mut index = 0;
    while let Some(&character) = characters.get(index) {
        // The ASCII tests here and below are fast paths for the Unicode tests.
        let is_word_start = lines.is_empty()
            || (!characters[index - 1].is_ascii_graphic() && is_space(characters[index - 1]));
        let command_length =
            if is_word_start { parse_load_command(&characters[index..]).unwrap_or(0) } else { 0 };
        let label_start = index + command_length;
        // The previous label determines the width of the next one, so parts need no separator.
        let max_width = lines.last().map_or(MAX_LABEL_NUMBER_WIDTH, |line| line.label.get_number_width());
        if label_mode != LabelMode::Disabled
            && max_width > 0
            && let Some((label, label_length)) = parse_label(&characters[label_start..], max_width)
        {
            let label_end = label_start + label_length;
            let is_delimited = is_word_start && characters.get(label_end).is_some_and(|&next| is_dash(next));
            if label_mode == LabelMode::Anywhere || is_delimited {
                lines.push(Line::new(label, label_start + 1));
                index = label_end;
                continue;
            }
        }
        if command_length > 0 && lines.is_empty() {
            lines.push(Line::new(Label::default(), 0));
            index += command_length;
            continue;
        }
        if character.is_ascii_alphanumeric() || !(is_space(character) || is_dash(character)) {
            if lines.is_empty() {
                lines.push(Line::new(Label::default(), 0));
            }
            let last_index = lines.len() - 1;
            lines[last_index].characters.push((index + 1, character));
        }
        index += 1;
    }
    lines
}
