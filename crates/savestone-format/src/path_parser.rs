//! Parses the text that `Path` displays, such as `walls[31].health` or `doors[(1, 2)]["is open"]`.
//!
//! The parser does not know the types of the value. `[7]` becomes an index even if it is a map's key, and a
//! key that is not a string stays in its displayed form. `children.rs` matches either against a value.

use std::str::FromStr;

use crate::edit_error::EditError;
use crate::path::{Path, Step};

struct Parser<'a> {
    text: &'a str,
    remaining: &'a str,
}

impl Parser<'_> {
    fn make_error(&self, expected: &'static str) -> EditError {
        let consumed_text = &self.text[..self.text.len() - self.remaining.len()];
        EditError::InvalidPath { position: consumed_text.chars().count() + 1, expected }
    }

    fn consume_prefix(&mut self, prefix: char) -> bool {
        let Some(rest) = self.remaining.strip_prefix(prefix) else { return false };
        self.remaining = rest;
        true
    }

    fn take_character(&mut self) -> Option<char> {
        let character = self.remaining.chars().next()?;
        self.remaining = &self.remaining[character.len_utf8()..];
        Some(character)
    }

    /// Reads a name without quotes, which extends to the next `.` or `[`.
    fn parse_name(&mut self) -> Result<Step, EditError> {
        let length = self.remaining.find(['.', '[', ']']).unwrap_or(self.remaining.len());
        let (name, rest) = self.remaining.split_at(length);
        if name.trim().is_empty() {
            return Err(self.make_error("a name"));
        }
        self.remaining = rest;
        Ok(Step::Field(name.trim().to_owned()))
    }

    /// Reads what follows a backslash, in the syntax of a Rust string literal.
    fn parse_escape(&mut self) -> Option<char> {
        match self.take_character()? {
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            '0' => Some('\0'),
            'u' => {
                let (digits, rest) = self.remaining.strip_prefix('{')?.split_once('}')?;
                self.remaining = rest;
                char::from_u32(u32::from_str_radix(digits, 16).ok()?)
            }
            character @ ('\\' | '"' | '\'') => Some(character),
            _ => None,
        }
    }

    /// Reads a literal whose opening `quote` has been consumed, and returns its value.
    fn parse_quoted_text(&mut self, quote: char) -> Result<String, EditError> {
        let mut text = String::new();
        loop {
            match self.take_character() {
                Some('\\') => {
                    text.push(self.parse_escape().ok_or_else(|| self.make_error("a valid escape"))?)
                }
                Some(character) if character == quote => return Ok(text),
                Some(character) => text.push(character),
                None => return Err(self.make_error("a closing quote")),
            }
        }
    }

    /// Reads up to the `]` that matches a consumed `[`. A key may contain brackets and literals.
    fn parse_key(&mut self) -> Result<Step, EditError> {
        let start = self.remaining;
        let mut open_bracket_count = 0usize;
        while open_bracket_count > 0 || !self.remaining.starts_with(']') {
            match self.take_character() {
                Some('[') => open_bracket_count += 1,
                Some(']') => open_bracket_count -= 1,
                Some(quote @ ('"' | '\'')) => _ = self.parse_quoted_text(quote)?,
                Some(_) => {}
                None => return Err(self.make_error("`]`")),
            }
        }
        let key = start[..start.len() - self.remaining.len()].trim();
        Ok(key.parse().map_or_else(|_| Step::Key(key.to_owned()), Step::Index))
    }

    fn parse_bracketed_step(&mut self) -> Result<Step, EditError> {
        let is_name = self.consume_prefix('"');
        let step = if is_name { Step::Field(self.parse_quoted_text('"')?) } else { self.parse_key()? };
        if self.consume_prefix(']') { Ok(step) } else { Err(self.make_error("`]`")) }
    }
}

/// Parses a path as it is displayed. An empty text and `.` are the path of the root.
///
/// ```
/// use savestone_format::{Path, Step};
///
/// let path: Path = "walls[31].health".parse()?;
/// assert_eq!(path.0[1], Step::Index(31));
/// assert!("walls[31".parse::<Path>().is_err());
/// # Ok::<(), savestone_format::EditError>(())
/// ```
impl FromStr for Path {
    type Err = EditError;

    fn from_str(text: &str) -> Result<Self, EditError> {
        let text = text.trim_end();
        let mut parser = Parser { text, remaining: text.trim_start() };
        parser.consume_prefix('.');
        let mut steps = Vec::new();
        while !parser.remaining.is_empty() {
            if parser.consume_prefix('[') {
                steps.push(parser.parse_bracketed_step()?);
            } else if steps.is_empty() || parser.consume_prefix('.') {
                steps.push(parser.parse_name()?);
            } else {
                return Err(parser.make_error("`.` or `[`"));
            }
        }
        Ok(Self(steps))
    }
}
