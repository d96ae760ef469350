//! Decodes a save code that is surrounded by other text, after the text as a whole has failed to decode.
//!
//! It first removes the comment lines and the punctuation around words, and then tries each word (a
//! *candidate*). Typo detection takes precedence: text that is one typo away from a valid code is reported as
//! that typo, and is never searched for a shorter code. The *classic* format has a single check digit, which
//! a word of prose could match by chance, so it is tried for the words of a URL only.

use percent_encoding::percent_decode_str;

use super::Codec;
use super::text::VersionedValue;
use crate::error::CodeError;
use crate::extract::{Candidate, Extractor};
use crate::version::Format;

/// A shorter word that fails to decode is prose, even if its check digits match by chance.
const MIN_REJECTED_CODE_LENGTH: usize = 10;

/// Returns whether `error` shows that the text is a code: its check digits match, or it has a correction.
fn identifies_code(error: &CodeError) -> bool {
    match error {
        CodeError::Empty | CodeError::TooLong => false,
        CodeError::BadCharacter { .. } | CodeError::Mistyped { .. } => error.suggestion().is_some(),
        _ => true,
    }
}

impl Codec {
    fn create_extractor(&self) -> Extractor<'_> {
        let mut alphabets: Vec<_> = self.alphabets.iter().collect();
        if let Format::Classic(classic) = &self.versions[0].0.version.format {
            alphabets.extend(&classic.sets);
            alphabets.push(&classic.digits);
        }
        Extractor { alphabets }
    }

    /// Decodes the one code in `text`. `whole_text_error` is the result of decoding all of `text`.
    pub(super) fn decode_pasted_text(
        &self,
        text: &str,
        player: &str,
        whole_text_error: CodeError,
    ) -> Result<VersionedValue, CodeError> {
        let is_url = text.contains("://");
        if is_url && text.contains('%') {
            // Unescaping changes positions, so an error that has one is taken from the original text.
            let unescaped_text = percent_decode_str(text).decode_utf8_lossy();
            let result = self.extract_code(&unescaped_text, player, is_url, whole_text_error.clone());
            if !result.as_ref().is_err_and(|error| error.position().is_some()) {
                return result;
            }
        }
        self.extract_code(text, player, is_url, whole_text_error)
    }

    fn extract_code(
        &self,
        text: &str,
        player: &str,
        is_url: bool,
        mut error: CodeError,
    ) -> Result<VersionedValue, CodeError> {
        let extractor = self.create_extractor();
        let characters: Vec<char> = text.chars().collect();
        let unwrapped = extractor.blank_wrapping(&characters);
        if unwrapped != characters {
            match self.decode_whole_text(&String::from_iter(&unwrapped), player, true) {
                Ok(_) if self.is_substitution(&characters, &unwrapped, player) => return Err(error),
                Ok(decoded) => return Ok(decoded),
                Err(_) if error.suggestion().is_some() => {}
                Err(unwrapped_error) => error = unwrapped_error,
            }
        }
        if error.suggestion().is_some() {
            return Err(error);
        }
        self.decode_candidates(&extractor.list_candidates(&unwrapped), player, is_url).unwrap_or(Err(error))
    }

    /// Returns whether `unwrapped` lacks one character of `characters`, and a digit in its place gives a
    /// valid code. That character is then a typo, although the rest is a valid code by chance.
    fn is_substitution(&self, characters: &[char], unwrapped: &[char], player: &str) -> bool {
        let mut blanked_indices =
            (0..characters.len()).filter(|&index| characters[index] != unwrapped[index]);
        let (Some(index), None) = (blanked_indices.next(), blanked_indices.next()) else { return false };
        let mut corrected = characters.to_vec();
        let digits: String = self.alphabets.iter().map(|alphabet| alphabet.list_characters()).collect();
        digits.chars().any(|digit| {
            corrected[index] = digit;
            self.decode_whole_text(&String::from_iter(&corrected), player, false).is_ok()
        })
    }

    /// Returns the result for the candidate that is a code, or `MultipleCodes` if different ones are. If
    /// none is, it returns the error of the longest candidate in a URL, and otherwise `None`.
    fn decode_candidates(
        &self,
        candidates: &[Candidate],
        player: &str,
        is_url: bool,
    ) -> Option<Result<VersionedValue, CodeError>> {
        let mut code_result = None;
        let mut longest_error = None;
        let mut longest_length = 0;
        for Candidate { offset, text, length } in candidates {
            let result =
                self.decode_whole_text(text, player, is_url).map_err(|error| error.shift_position(*offset));
            match result {
                Err(error) if *length < MIN_REJECTED_CODE_LENGTH || !identifies_code(&error) => {
                    if is_url && *length > longest_length {
                        (longest_error, longest_length) = (Some(error), *length);
                    }
                }
                Ok(_) if code_result.as_ref() == Some(&result) => {}
                _ if code_result.is_some() => return Some(Err(CodeError::MultipleCodes)),
                _ => code_result = Some(result),
            }
        }
        code_result.or(longest_error.map(Err))
    }
}
