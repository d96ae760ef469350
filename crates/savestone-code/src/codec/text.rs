//! Decodes text that consists of one save code, in any accepted alphabet and version.
//!
//! The *body* of a code is its digits without check digits: the version, the packed value, and a *tag* (a
//! keyed hash) that binds it to a player. A long code has several lines, each with a *label* such as `2/3`.
//! The *classic* format is an older, unauthenticated one from Warcraft III maps.

use serde_json::Value as Json;

use super::Codec;
use crate::alphabet::Alphabet;
use crate::authentication::decode_version;
use crate::error::CodeError;
use crate::line_decoder::LineDecoder;
use crate::lock::ReleasedVersion;
use crate::pack::unpack_value;
use crate::scan::{LabelMode, Line, scan_lines};
use crate::version::Format;

/// A decoded value before its upgrade to the newest version.
#[derive(PartialEq)]
pub(super) struct VersionedValue {
    pub version: u32,
    pub value: Json,
}

/// Ranks the errors of several decoding attempts. A more specific error has a higher priority.
fn get_error_priority(error: &CodeError) -> u8 {
    match error {
        _ if error.suggestion().is_some() => 4,
        CodeError::BadCharacter { .. } => 0,
        CodeError::Mistyped { position: None, .. } => 1,
        CodeError::Mistyped { position: Some(_), .. } => 2,
        _ => 3,
    }
}

impl Codec {
    /// Tries each alphabet with each label mode, and then the classic format if `tries_classic`. If all
    /// attempts fail, it returns the earliest of the errors with the highest priority.
    pub(super) fn decode_whole_text(
        &self,
        text: &str,
        player: &str,
        tries_classic: bool,
    ) -> Result<VersionedValue, CodeError> {
        let primary_scan = scan_lines(text, LabelMode::Anywhere);
        if primary_scan.iter().all(|line| line.characters.is_empty()) {
            return Err(CodeError::Empty);
        }
        // An apparent label may be a typo, or digits of an alphabet that contains a slash.
        let fallback_scans = if primary_scan.iter().any(|line| line.label.is_present()) {
            vec![scan_lines(text, LabelMode::Delimited), scan_lines(text, LabelMode::Disabled)]
        } else {
            Vec::new()
        };
        let mut errors = Vec::new();
        for alphabet in &self.alphabets {
            for lines in std::iter::once(&primary_scan).chain(&fallback_scans) {
                let decoder = LineDecoder::new(alphabet, &self.layout, lines);
                match decoder.decode_lines(|body| self.decode_body(alphabet, body, player)) {
                    Ok(decoded) => return Ok(decoded),
                    Err(error) => errors.push(error),
                }
            }
        }
        // A mistyped authenticated code can match the single classic check digit by chance, so the classic
        // format is tried only if no correction was found.
        if tries_classic && errors.iter().all(|error| error.suggestion().is_none()) {
            let unlabelled_scan = fallback_scans.last().unwrap_or(&primary_scan);
            match self.decode_classic(&unlabelled_scan[0], player) {
                Ok(Some(value)) => return Ok(VersionedValue { version: 1, value }),
                Ok(None) => {}
                Err(error) => errors.push(error),
            }
        }
        // `max_by_key` returns the last maximum, so the errors are reversed.
        Err(errors.into_iter().rev().max_by_key(get_error_priority).unwrap_or(CodeError::Empty))
    }

    /// Decodes `line` in the classic format of version 1.
    ///
    /// Returns `Ok(None)` if version 1 is not classic, or if classic codes are rejected and `line` is not
    /// one.
    fn decode_classic(&self, line: &Line, player: &str) -> Result<Option<Json>, CodeError> {
        let (ReleasedVersion { version, .. }, _) = &self.versions[0];
        let Format::Classic(classic) = &version.format else { return Ok(None) };
        let result = classic.decode_line(&version.root, line, player);
        if self.reads_classic {
            Ok(version.root.write_json(&result?))
        } else if result.is_ok() {
            Err(CodeError::TooOld { found: 1, oldest: self.oldest_version.max(2) })
        } else {
            Ok(None)
        }
    }

    /// Authenticates and unpacks `body`, whose digits were read with `alphabet`.
    fn decode_body(
        &self,
        alphabet: &Alphabet,
        body: &[u8],
        player: &str,
    ) -> Result<VersionedValue, CodeError> {
        let found = decode_version(alphabet.get_radix(), body).ok_or(CodeError::NotYours)?;
        if found > u64::from(self.version()) {
            return Err(CodeError::TooNew { found, newest: self.version() });
        }
        let (ReleasedVersion { version, .. }, authenticator) = &self.versions[found as usize - 1];
        let uses_alphabet = matches!(&version.format, Format::Authenticated { alphabet: expected, .. } if expected == alphabet);
        if !uses_alphabet {
            return Err(CodeError::NotYours);
        }
        let Some(authenticator) = authenticator else {
            return Err(CodeError::TooOld { found: found as u32, oldest: self.oldest_version });
        };
        let stack = authenticator.unscramble_and_verify(body, player).ok_or(CodeError::NotYours)?;
        let data = unpack_value(&version.root, stack).ok_or(CodeError::NotYours)?;
        let value = version.root.write_json(&data).ok_or(CodeError::NotYours)?;
        Ok(VersionedValue { version: authenticator.version, value })
    }
}
