//! Parses the text that a person types as the new value of a stored one.
//!
//! The text is JSON, but a string, a variant's name or a number such as `NaN` needs no quotes, because a
//! shell removes them.

use super::exact::is_exact;
use super::parse::{JsonError, parse, quote_huge_integers};
use crate::limits::Limits;
use crate::replace::Replacement;
use crate::value::Value;

/// Parses `text` as the replacement of `current`. Exact JSON gives [`Replacement::Exact`].
///
/// ```
/// use savestone_format::{Limits, Replacement, Value, json::parse_replacement};
///
/// let name = Value::String("Ann".into());
/// let expected = Replacement::Plain(Value::String("7".into()));
/// assert_eq!(parse_replacement("7", &name, &Limits::DEFAULT)?, expected);
/// assert_eq!(parse_replacement("\"7\"", &name, &Limits::DEFAULT)?, expected);
/// # Ok::<(), savestone_format::json::JsonError>(())
/// ```
///
/// # Errors
/// If `text` is not JSON although it must be: if it is exact JSON, or starts as an array or an object does
/// and `current` is not a string.
pub fn parse_replacement(text: &str, current: &Value, limits: &Limits) -> Result<Replacement, JsonError> {
    let trimmed_text = text.trim_start_matches('\u{feff}').trim();
    if is_exact(trimmed_text) {
        return Ok(Replacement::Exact(parse(trimmed_text, limits)?));
    }
    let is_text = matches!(current.unwrap_options(), Value::String(_) | Value::Char(_));
    let json = if is_text { trimmed_text.to_owned() } else { quote_huge_integers(trimmed_text)? };
    let value = match parse(&json, limits) {
        Ok(string @ Value::String(_)) => string,
        Ok(Value::Unit) if matches!(current, Value::Option(_)) => Value::Unit,
        _ if is_text => Value::String(text.to_owned()),
        // A number is parsed later, as the stored type, so that it is rounded only once.
        _ if current.unwrap_options().as_primitive().is_some() => Value::String(trimmed_text.to_owned()),
        Ok(value) => value,
        Err(error) if trimmed_text.starts_with(['[', '{', '"']) => return Err(error),
        Err(_) => Value::String(trimmed_text.to_owned()),
    };
    Ok(Replacement::Plain(value))
}
