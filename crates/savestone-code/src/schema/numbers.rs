//! Parses the numeric settings of a type: `range` and `step`, list lengths, and `usually` and `odds`.
//!
//! `types.rs` calls this module for the fields in the schema of a game's save codes, and a `Node` is a TOML
//! value with its position. A value is stored as an integer of a *span*, `0..=last`, which `Steps` maps to
//! `min + n × step`. `usually` is a probability *hint* that shortens typical codes: its values are `odds`
//! times as probable as all others together, or, with `"small"`, integers near 0 take fewer bits.

use super::toml_tree::{Kind, Node, ParseResult};
use crate::model::{Hint, Span, Steps};

const MAX_DECIMALS: usize = 9;
/// The maximum magnitude of a scaled fixed-point bound. A larger one would lose digits as a JSON float.
const MAX_FIXED_POINT_MAGNITUDE: i128 = 1 << 50;
const MAX_LIST_LENGTH: usize = 10_000;
const DEFAULT_ODDS: usize = 7;
const MAX_ODDS: usize = 30_000;
const REVERSED_BOUNDS_MESSAGE: &str = "the minimum must not be greater than the maximum";

/// The exact number `mantissa / 10^decimals`.
#[derive(Clone, Copy)]
struct Decimal {
    mantissa: i128,
    decimals: u32,
}

impl Decimal {
    const ONE: Self = Self { mantissa: 1, decimals: 0 };

    /// Returns the number times `10^decimals`. `decimals` must be at least `self.decimals`.
    fn to_scaled_integer(self, decimals: u32) -> i128 {
        self.mantissa * 10i128.pow(decimals - self.decimals)
    }
}

/// Parses an integer, a float, or a string, which can express integers that exceed TOML's `i64`.
fn parse_decimal(node: &Node) -> ParseResult<Decimal> {
    let json = node.to_json();
    let text = if let Some(text) = json.as_str() {
        text.to_owned()
    } else if let (None, Some(float)) = (json.as_i64(), json.as_f64()) {
        // Unlike JSON, `f64::to_string` never uses an exponent.
        float.to_string()
    } else {
        json.to_string()
    };
    let (integer_digits, fraction_digits) = text.split_once('.').unwrap_or((&text, ""));
    let fraction_digits = fraction_digits.trim_end_matches('0');
    let valid_mantissas = i128::from(i64::MIN)..=i128::from(u64::MAX);
    match [integer_digits, fraction_digits].concat().parse::<i128>() {
        Ok(mantissa) if fraction_digits.len() <= MAX_DECIMALS && valid_mantissas.contains(&mantissa) => {
            Ok(Decimal { mantissa, decimals: fraction_digits.len() as u32 })
        }
        _ => node.report_error("expected a number of at most 64 bits and 9 decimals"),
    }
}

/// Parses `range = [min, max]` and its `step`. Also returns the number of steps from `min` to `max`.
pub(super) fn parse_range(range_node: &Node, step_node: Option<&Node>) -> ParseResult<(Steps, u64)> {
    let (Kind::List(_), [min_node, max_node]) = (&range_node.kind, range_node.as_elements()) else {
        return range_node.report_error("`range` must be a minimum and a maximum, as in range = [0, 99]");
    };
    let min = parse_decimal(min_node)?;
    let max = parse_decimal(max_node)?;
    let step = match step_node {
        Some(node) => parse_decimal(node)?,
        None => Decimal::ONE,
    };
    let decimals = min.decimals.max(max.decimals).max(step.decimals);
    let [min, max, step] = [min, max, step].map(|number| number.to_scaled_integer(decimals));

    if step_node.is_none() && (min_node.to_json().is_f64() || max_node.to_json().is_f64()) {
        return range_node.report_error("a range with decimals needs a step, such as step = 0.01");
    }
    if min > max {
        return range_node.report_error(REVERSED_BOUNDS_MESSAGE);
    }
    if step <= 0 || (max - min) % step != 0 {
        let message = "`step` must be positive, and must divide the maximum minus the minimum";
        return step_node.unwrap_or(range_node).report_error(message);
    }
    if decimals > 0 && min.abs().max(max.abs()) > MAX_FIXED_POINT_MAGNITUDE {
        return range_node.report_error("a number with decimals may have at most 15 digits in total");
    }
    let Ok(max_step_count) = u64::try_from((max - min) / step) else {
        return range_node.report_error("a range may have at most 2^64 values");
    };
    Ok((Steps { min, step, decimals }, max_step_count))
}

/// Parses a fixed length such as `6`, or bounds such as `[0, 6]`. Returns the minimum and the maximum.
pub(super) fn parse_length_bounds(node: &Node) -> ParseResult<(usize, usize)> {
    match node.as_elements() {
        [length_node] => {
            let length = length_node.parse_integer(0, MAX_LIST_LENGTH)?;
            Ok((length, length))
        }
        [min_node, max_node] => {
            let min_length = min_node.parse_integer(0, MAX_LIST_LENGTH)?;
            Ok((min_length, max_node.parse_integer(min_length, MAX_LIST_LENGTH)?))
        }
        _ => node.report_error("a length must be one number, or a minimum and a maximum, as in [0, 6]"),
    }
}

/// Returns the span `0..=span_last`, with the hint that the `usually` and `odds` keys of `table` specify.
///
/// `parse_value` converts a value in `usually` to an integer of the span.
pub(super) fn parse_span(
    table: &Node,
    span_last: u64,
    parse_value: impl Fn(&Node) -> ParseResult<u64>,
) -> ParseResult<Span> {
    let odds_node = table.get("odds");
    let Some(usually_node) = table.get("usually") else {
        return match odds_node {
            Some(node) => node.report_error("`odds` requires `usually`"),
            None => Ok(Span { last: span_last, hint: Hint::None }),
        };
    };
    let (first, last) = match usually_node.as_elements() {
        [value_node] => match parse_value(value_node) {
            Ok(number) => (number, number),
            // "small" is a keyword only if it is not a value of the type, such as a catalog entry.
            Err(_) if value_node.as_text() == Some("small") => {
                return match odds_node {
                    Some(node) => {
                        node.report_error(r#""small" has no odds; give a range such as usually = [0, 99]"#)
                    }
                    None => Ok(Span { last: span_last, hint: Hint::Small }),
                };
            }
            Err(error) => return Err(error),
        },
        [first_node, last_node] => (parse_value(first_node)?, parse_value(last_node)?),
        _ => {
            return usually_node.report_error(r#"`usually` is a value, a range such as [0, 99], or "small""#);
        }
    };
    if first > last {
        return usually_node.report_error(REVERSED_BOUNDS_MESSAGE);
    }
    let odds = table.get_integer_or("odds", DEFAULT_ODDS, 1, MAX_ODDS)? as u32;
    let covers_span = first == 0 && last == span_last;
    let hint = if covers_span { Hint::None } else { Hint::Usually { first, last, odds } };
    Ok(Span { last: span_last, hint })
}
