//! Maps digits to the characters of a code, and typed characters back to digits.
//!
//! Decoding accepts aliases: the other letter case, full-width forms, `O` for `0`, and `I` or `L` for `1`.
//! An alias never overrides a character that the alphabet itself contains.
//!
//! A *code* is a short text that a player types to restore saved progress. It is a sequence of digits, whose
//! radix is the size of the alphabet that the game's schema selects.

/// Crockford's base 32.
pub(crate) const DEFAULT_ALPHABET: &str = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
/// The bit in which the two cases of an ASCII letter differ.
const ASCII_CASE_BIT: u8 = 0x20;
/// The difference between the code points of a full-width form and its ASCII character.
const FULL_WIDTH_OFFSET: u32 = 0xfee0;

/// The 2 to 93 characters of a code. A character's digit is its index.
///
/// ```
/// let alphabet = savestone_code::parts::Alphabet::new("01AB")?;
/// assert_eq!(alphabet.get_radix(), 4);
/// assert_eq!(alphabet.find_digit('b'), Some(3));
/// assert_eq!(alphabet.find_digit('O'), Some(0));
/// # Ok::<(), String>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Alphabet {
    characters: Vec<u8>,
    /// The digit for each ASCII code, aliases included.
    digit_by_ascii_code: Box<[Option<u8>; 128]>,
}

impl Alphabet {
    /// Creates an alphabet from its characters, in digit order.
    ///
    /// # Errors
    /// Returns a message if `text` has fewer than two characters, a duplicate, a dash, a space, or a
    /// character that is not printable ASCII.
    pub fn new(text: &str) -> Result<Self, String> {
        let mut digits = Box::new([None; 128]);
        for (digit, character) in (0..=u8::MAX).zip(text.chars()) {
            if !character.is_ascii_graphic() || character == '-' {
                return Err(format!(
                    "an alphabet cannot hold {character:?}; use printable ASCII without spaces or dashes"
                ));
            }
            if digits[character as usize].is_some() {
                return Err(format!("the alphabet holds {character:?} twice"));
            }
            digits[character as usize] = Some(digit);
        }
        if text.len() < 2 {
            return Err("an alphabet needs at least two characters".to_owned());
        }
        let is_case_sensitive =
            ('a'..='z').any(|letter| text.contains(letter) && text.contains(letter.to_ascii_uppercase()));
        if !is_case_sensitive {
            for letter in text.bytes().filter(u8::is_ascii_alphabetic) {
                digits[usize::from(letter ^ ASCII_CASE_BIT)] = digits[usize::from(letter)];
            }
        }
        for (aliases, target) in [("Oo", b'0'), ("IiLl", b'1')] {
            for alias in aliases.bytes() {
                if digits[usize::from(alias)].is_none() {
                    digits[usize::from(alias)] = digits[usize::from(target)];
                }
            }
        }
        Ok(Self { characters: text.into(), digit_by_ascii_code: digits })
    }

    /// Returns the number of characters.
    pub fn get_radix(&self) -> u8 {
        self.characters.len() as u8
    }

    /// Returns the digit for `character`, which may be an alias, or `None` if it is not in the alphabet.
    pub fn find_digit(&self, character: char) -> Option<u8> {
        *self.digit_by_ascii_code.get(to_half_width(character) as usize)?
    }

    /// Returns all characters, in digit order.
    pub fn list_characters(&self) -> String {
        self.characters.iter().copied().map(char::from).collect()
    }

    /// Returns the character for `digit`, which must be less than the radix.
    pub(crate) fn get_character(&self, digit: u8) -> char {
        self.characters[usize::from(digit)].into()
    }

    /// Appends `digits` to `output`, with a dash between groups of `group_size`, unless that is 0.
    pub(crate) fn format_digits(&self, output: &mut String, digits: &[u8], group_size: usize) {
        for (index, &digit) in digits.iter().enumerate() {
            if group_size > 0 && index > 0 && index % group_size == 0 {
                output.push('-');
            }
            output.push(self.get_character(digit));
        }
    }
}

/// Converts a full-width form, which CJK input methods produce, to ASCII. Other characters are unchanged.
pub(crate) fn to_half_width(character: char) -> char {
    match character {
        '\u{ff01}'..='\u{ff5e}' => char::from((u32::from(character) - FULL_WIDTH_OFFSET) as u8),
        _ => character,
    }
}

/// Returns whether `character` is a hyphen, dash or minus sign, or resembles one.
pub(crate) fn is_dash(character: char) -> bool {
    matches!(
        to_half_width(character),
        '-' | '\u{ad}' | '\u{58a}' | '\u{5be}' | '\u{1806}' | '\u{2010}'
            ..='\u{2015}'
                | '\u{2043}'
                | '\u{2212}'
                | '\u{2e3a}'
                | '\u{2e3b}'
                | '\u{301c}'
                | '\u{30fc}'
                | '\u{fe31}'
                | '\u{fe32}'
                | '\u{fe58}'
                | '\u{fe63}'
                | '\u{ff70}'
    )
}

/// Returns whether `character` is white space, or a zero-width or directional mark, which chat programs
/// insert.
pub(crate) fn is_space(character: char) -> bool {
    character.is_whitespace()
        || matches!(
            character,
            '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}'
        )
}
