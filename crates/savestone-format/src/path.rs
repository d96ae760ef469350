//! Paths that identify a nested value, and terminal-safe printing of text from untrusted files.

use std::fmt::{self, Display, Write};

/// The location of a nested value, such as `walls[31].health`. The outermost step is first.
///
/// ```
/// use savestone_format::{Path, Step};
///
/// let wall = Path(vec![Step::Field("walls".into()), Step::Index(31)]);
/// assert_eq!(wall.join(Step::Field("health".into())).to_string(), "walls[31].health");
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(pub Vec<Step>);

/// One step of a [`Path`].
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Step {
    /// A field, a variant or a string key of a map.
    Field(String),
    /// A position in a sequence or tuple.
    Index(usize),
    /// A map key that is not a string, in its displayed form.
    Key(String),
    /// Every element of a sequence, or every value of a map: `[]`.
    Each,
    /// Every key of a map: `[key]`.
    EachKey,
}

impl Step {
    /// Returns a field step with the first 100 characters of `name`, for reports that repeat it many times.
    pub(crate) fn from_truncated_name(name: &str) -> Self {
        Self::Field(name.chars().take(100).collect())
    }
}

impl Path {
    /// Returns a copy of this path with `step` appended.
    pub fn join(&self, step: Step) -> Self {
        self.0.iter().cloned().chain([step]).collect()
    }
}

impl FromIterator<Step> for Path {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        Self(steps.into_iter().collect())
    }
}

impl Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_identifier =
            |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Field(name) if !is_identifier(name) => write!(f, "[{name:?}]"),
                Step::Field(name) if position == 0 => f.write_str(name),
                Step::Field(name) => write!(f, ".{name}"),
                Step::Index(index) => write!(f, "[{index}]"),
                Step::Key(key) => write!(f, "[{}]", Printable(key)),
                Step::Each => f.write_str("[]"),
                Step::EachKey => f.write_str("[key]"),
            }?;
        }
        Ok(())
    }
}

/// Displays untrusted text with its control characters escaped, so that it cannot inject terminal commands.
///
/// ```
/// assert_eq!(savestone_format::Printable("a\u{1b}[2J").to_string(), r"a\u{1b}[2J");
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Printable<'a>(pub &'a str);

impl Printable<'_> {
    /// Returns whether `c` is escaped. Control and bidirectional formatting characters are.
    pub fn escapes(c: char) -> bool {
        c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    }
}

impl Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for character in self.0.chars() {
            if Self::escapes(character) {
                character.escape_default().fmt(f)?;
            } else {
                f.write_char(character)?;
            }
        }
        Ok(())
    }
}
