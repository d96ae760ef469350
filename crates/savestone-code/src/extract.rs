//! Finds the parts of pasted text that may be a save code. It decodes nothing.
//!
//! People paste a code in quotes or backticks, in a sentence, in a URL, or between comment lines. A
//! *delimiter* is a punctuation character that none of the schema's alphabets contains. Each function keeps
//! the positions of characters, because errors refer to them. `runtime/extract.lua` in `savestone-warcraft`
//! has the same rules.

use crate::alphabet::{Alphabet, is_dash, is_space, to_half_width};

/// A shorter word is not tried as a code.
const MIN_WORD_LENGTH: usize = 6;
/// The maximum number of digits in each number of a label such as `2/3`.
const MAX_LABEL_NUMBER_WIDTH: usize = 3;

/// A word of the text, or all of its words that start with a label.
pub(crate) struct Candidate {
    /// The number of characters that precede `text` in the pasted text.
    pub offset: usize,
    pub text: String,
    /// The number of characters in `text` that belong to its words.
    pub length: usize,
}

/// Classifies characters for the alphabets of one schema.
pub(crate) struct Extractor<'a> {
    pub alphabets: Vec<&'a Alphabet>,
}

/// These scripts need no space before or after a code, so their letters delimit one as punctuation does.
fn is_cjk_letter(character: char) -> bool {
    matches!(character, '\u{3041}'..='\u{30fa}' | '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}')
}

fn is_punctuation(character: char) -> bool {
    let is_ascii_punctuation = to_half_width(character).is_ascii_punctuation() && !is_dash(character);
    // Guillemets, curly quotes, the ellipsis, and CJK commas, full stops and brackets.
    is_ascii_punctuation
        || is_cjk_letter(character)
        || matches!(
            character,
            '«' | '»' | '\u{2018}'..='\u{201f}' | '…' | '\u{3001}' | '\u{3002}' | '\u{3008}'..='\u{3011}'
        )
}

/// Returns the length of the label and dash, such as `2/3-`, at the start of `text`, or 0 if there is none.
fn measure_label(text: &[char]) -> usize {
    let count_digits = |text: &[char]| text.iter().take_while(|character| character.is_ascii_digit()).count();
    let width = count_digits(&text[..text.len().min(MAX_LABEL_NUMBER_WIDTH)]);
    let is_label = width > 0
        && text.get(width) == Some(&'/')
        && text.get(2 * width + 1).is_some_and(|&character| is_dash(character))
        && count_digits(&text[width + 1..=2 * width]) == width;
    if is_label { 2 * width + 2 } else { 0 }
}

impl Extractor<'_> {
    fn is_delimiter(&self, character: char) -> bool {
        is_punctuation(character)
            && self.alphabets.iter().all(|alphabet| alphabet.find_digit(character).is_none())
    }

    /// A comment starts with `#`. If a code can contain that character, a space must follow the run of them.
    fn is_comment(&self, line: &[char]) -> bool {
        let mut characters = line.iter().copied().skip_while(|&character| is_space(character));
        characters.next() == Some('#')
            && (self.is_delimiter('#') || characters.find(|&character| character != '#').is_none_or(is_space))
    }

    /// Returns `text` with spaces in place of its comment lines, and of the delimiters at either end of each
    /// word. A delimiter inside a word remains, because it is a typo if the word is a code.
    pub fn blank_wrapping(&self, text: &[char]) -> Vec<char> {
        let mut result = text.to_vec();
        for line in result.split_mut(|&character| character == '\n' || character == '\r') {
            if self.is_comment(line) {
                line.fill(' ');
            }
        }
        for word in result.split_mut(|&character| is_space(character)) {
            let is_delimiter = |character: &&mut char| self.is_delimiter(**character);
            word.iter_mut().take_while(is_delimiter).for_each(|character| *character = ' ');
            word.iter_mut().rev().take_while(is_delimiter).for_each(|character| *character = ' ');
        }
        result
    }

    /// Splits `text` at spaces and delimiters. The words that start with a label form the last candidate.
    pub fn list_candidates(&self, text: &[char]) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        let mut labelled_text = vec![' '; text.len()];
        let mut labelled_length = 0;
        let mut start = 0;
        while start < text.len() {
            let label_length = measure_label(&text[start..]);
            let after_label = text[start + label_length..].iter();
            let length = label_length
                + after_label.take_while(|&&next| !is_space(next) && !self.is_delimiter(next)).count();
            let word = &text[start..start + length];
            if label_length > 0 {
                labelled_text[start..start + length].copy_from_slice(word);
                labelled_length += length;
            } else if length >= MIN_WORD_LENGTH {
                candidates.push(Candidate { offset: start, text: word.iter().collect(), length });
            }
            start += length + 1;
        }
        if labelled_length > 0 {
            let text = labelled_text.into_iter().collect();
            candidates.push(Candidate { offset: 0, text, length: labelled_length });
        }
        candidates
    }
}
