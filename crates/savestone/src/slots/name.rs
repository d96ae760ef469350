//! Validates and normalizes slot names, so that each is a valid file name on Linux, macOS and Windows.
//!
//! A *slot* is a save that the game or the player names. The slot `quick` is stored as the file `quick.save`.

use savestone_format::Printable;

use crate::error::{Error, Result, SlotNameError};
use crate::platform::{compose_text, decompose_text};

/// A file name may have 255 bytes. The rest is reserved for the suffix of a backup or another earlier file,
/// such as `.save.12-0123456789abcdef.backup`.
const MAX_NAME_LENGTH: usize = 200;

/// A valid slot name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SlotName {
    /// In Unicode form NFC, so that `é` is the same name whether it was typed as one code point or two.
    name: String,
    /// The name of the slot's existing file, which a file system may have stored in another Unicode form.
    stored_file_name: Option<String>,
}

impl SlotName {
    pub fn new(name: &str) -> Result<Self> {
        let normalized = to_nfc(name);
        match validate_name(&normalized) {
            Ok(()) => Ok(Self { name: normalized, stored_file_name: None }),
            Err(reason) => Err(Error::BadName { name: name.to_owned(), reason }),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.name
    }

    pub fn make_not_found_error(&self) -> Error {
        Error::NotFound { slot: self.name.clone(), good_backup: None }
    }

    /// Returns the name of the slot's current file.
    pub fn get_file_name(&self) -> String {
        self.stored_file_name.clone().unwrap_or_else(|| format!("{}.save", self.name))
    }

    pub fn with_stored_file_name(self, stored_file_name: Option<String>) -> Self {
        Self { stored_file_name, ..self }
    }

    /// Returns whether some file system would treat `other` as the same name.
    pub fn collides_with(&self, other: &str) -> bool {
        if self.name.is_ascii() && other.is_ascii() {
            return self.name.eq_ignore_ascii_case(other);
        }
        fold_name(&self.name) == fold_name(other)
    }
}

/// Removes the differences that file systems may ignore: Unicode form, case, and characters that HFS+ skips.
fn fold_name(name: &str) -> String {
    let is_skipped =
        |character| matches!(character, '\u{200c}'..='\u{200f}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    decompose_text(name).replace(is_skipped, "").to_lowercase().to_uppercase()
}

/// Returns `name` in Unicode form NFC.
pub(crate) fn to_nfc(name: &str) -> String {
    if name.is_ascii() { name.to_owned() } else { compose_text(name) }
}

fn is_forbidden_character(character: char) -> bool {
    let is_noncharacter =
        matches!(character, '\u{fdd0}'..='\u{fdef}') || u32::from(character) & 0xfffe == 0xfffe;
    Printable::escapes(character) || r#"/\:*?"<>|"#.contains(character) || is_noncharacter
}

fn validate_name(name: &str) -> Result<(), SlotNameError> {
    if name.is_empty() {
        return Err(SlotNameError::Empty);
    }
    // HFS+ stores names decomposed, and limits their length in UTF-16 code units.
    if name.len() > MAX_NAME_LENGTH || decompose_text(name).encode_utf16().count() > MAX_NAME_LENGTH {
        return Err(SlotNameError::TooLong);
    }
    if let Some(character) = name.chars().find(|&character| is_forbidden_character(character)) {
        return Err(SlotNameError::ForbiddenCharacter(character));
    }
    if name.starts_with('.') || name.trim() != name {
        return Err(SlotNameError::InvalidStartOrEnd);
    }
    if is_windows_device_name(name) {
        return Err(SlotNameError::ReservedDeviceName);
    }
    Ok(())
}

/// Windows compares only the text before the first dot, without case and without trailing spaces.
fn is_windows_device_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end_matches(' ').to_ascii_uppercase();
    if let Some(port_number) = stem.strip_prefix("COM").or(stem.strip_prefix("LPT")) {
        return port_number
            .parse::<char>()
            .is_ok_and(|digit| digit.is_ascii_digit() || "¹²³".contains(digit));
    }
    matches!(&*stem, "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$")
}
