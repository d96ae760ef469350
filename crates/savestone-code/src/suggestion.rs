//! Formats the "did you mean" suffix of an error message about an unknown name.

use std::fmt::{self, Display};

/// Longer input is truncated, which bounds the time that computing edit distances takes.
const MAX_COMPARED_CHARACTERS: usize = 100;
const MAX_LISTED_NAMES: usize = 20;

/// Displays the valid name that is most similar to an unknown one, ignoring case.
///
/// If no name is similar, it lists all valid names, or displays nothing if there are more than 20.
///
/// ```
/// use savestone_code::parts::Suggestion;
///
/// assert_eq!(Suggestion("glod", vec!["gold", "level"]).to_string(), r#"; did you mean "gold"?"#);
/// ```
pub struct Suggestion<'a>(
    /// The unknown name.
    pub &'a str,
    /// The valid names.
    pub Vec<&'a str>,
);

impl Display for Suggestion<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(unknown_name, valid_names) = self;
        let input = unknown_name.chars().take(MAX_COMPARED_CHARACTERS).collect::<String>().to_lowercase();
        let max_distance = (input.len() / 3).max(1);
        let closest =
            valid_names.iter().map(|name| (strsim::osa_distance(&input, &name.to_lowercase()), name)).min();
        match closest {
            Some((distance, name)) if distance <= max_distance => {
                write!(formatter, "; did you mean {name:?}?")
            }
            Some(_) if valid_names.len() <= MAX_LISTED_NAMES => {
                write!(formatter, "; the choices are {valid_names:?}")
            }
            _ => Ok(()),
        }
    }
}
