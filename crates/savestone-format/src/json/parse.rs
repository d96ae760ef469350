//! Parses JSON text into a [`Value`], in either notation: *plain* JSON, or *exact* JSON, which preserves
//! serde types with type tags such as `{"$u16": 1000}`.
//!
//! A first pass rejects input that `serde_json` would overflow the stack on or would round silently.

use std::ops::Range;

use serde::Deserialize;

use super::exact::{ExactValue, is_exact};
use crate::limits::Limits;
use crate::stack::run_with_stack;
use crate::value::Value;

const STACK_BYTES_PER_LEVEL: usize = 8 << 10;

/// The reason why [`parse`] rejected JSON text.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JsonError {
    /// The text is not JSON, or a value does not match its type tag.
    #[error("{0}")]
    Syntax(serde_json::Error),
    /// The text is nested more deeply than the limit.
    #[error("line {line} is nested more than {limit} levels deep")]
    TooDeep {
        /// The line number, starting at 1.
        line: usize,
        /// The maximum number of nested arrays and objects.
        limit: usize,
    },
    /// An unquoted integer fits neither `u64` nor `i64`.
    #[error("line {line} has an integer beyond 64 bits, which would lose digits; write it as a string")]
    HugeInteger {
        /// The line number, starting at 1.
        line: usize,
    },
}

/// Parses JSON in either notation. [`is_exact`] determines which.
///
/// ```
/// use savestone_format::{Limits, Value, json};
///
/// assert_eq!(json::parse("[7]", &Limits::DEFAULT)?, Value::Seq(vec![Value::U64(7)]));
/// assert!(matches!(json::parse("[", &Limits::DEFAULT), Err(json::JsonError::Syntax(_))));
/// # Ok::<(), json::JsonError>(())
/// ```
///
/// # Errors
/// If `text` is not JSON, is nested more deeply than `limits.depth`, or contains a number that does not fit
/// its type.
pub fn parse(text: &str, limits: &Limits) -> Result<Value, JsonError> {
    let is_exact = is_exact(text);
    // Exact JSON takes up to three levels for each level of the value, and one each for the root and leaf
    // tags.
    let depth_limit = if is_exact { 3 * usize::from(limits.depth) + 2 } else { limits.depth.into() };
    let reject_integer =
        |range: Range<usize>| Err(JsonError::HugeInteger { line: find_line(text, range.start) });
    let depth = check_depth_and_integers(text, depth_limit, reject_integer)?;
    let deserialize_value = || {
        let mut deserializer = serde_json::Deserializer::from_str(text);
        deserializer.disable_recursion_limit();
        let value = if is_exact {
            ExactValue::deserialize(&mut deserializer)?.0
        } else {
            Value::deserialize(&mut deserializer)?
        };
        deserializer.end()?;
        Ok(value)
    };
    run_with_stack(depth.try_into().unwrap_or(u16::MAX), STACK_BYTES_PER_LEVEL, deserialize_value)
        .map_err(JsonError::Syntax)
}

fn find_line(text: &str, offset: usize) -> usize {
    1 + text.as_bytes()[..offset].iter().filter(|&&byte| byte == b'\n').count()
}

/// Returns `text` with quotes around each integer that exceeds 64 bits.
pub(super) fn quote_huge_integers(text: &str) -> Result<String, JsonError> {
    let mut quoted_text = String::new();
    let mut copied_length = 0;
    check_depth_and_integers(text, usize::MAX, |range| {
        quoted_text.extend([&text[copied_length..range.start], "\"", &text[range.clone()], "\""]);
        copied_length = range.end;
        Ok(())
    })?;
    Ok(quoted_text + &text[copied_length..])
}

/// Returns the maximum nesting depth of `text`, and fails if that exceeds `limit`. Passes the byte range of
/// each integer that exceeds 64 bits to `on_huge_integer`.
fn check_depth_and_integers(
    text: &str,
    limit: usize,
    mut on_huge_integer: impl FnMut(Range<usize>) -> Result<(), JsonError>,
) -> Result<usize, JsonError> {
    let mut depth = 0usize;
    let mut max_depth = 0;
    let bytes = text.as_bytes();
    let mut offset = 0;
    while let Some(&byte) = bytes.get(offset) {
        let start = offset;
        offset += 1;
        match byte {
            b'[' | b'{' if depth == limit => {
                return Err(JsonError::TooDeep { line: find_line(text, start), limit });
            }
            b'[' | b'{' => {
                depth += 1;
                max_depth = max_depth.max(depth);
            }
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'"' => offset = find_string_end(bytes, offset),
            b'-' | b'0'..=b'9' => {
                offset = skip_while(bytes, offset, |byte| {
                    matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-')
                });
                let number = &text[start..offset];
                // Every integer of up to 18 characters fits in an `i64`.
                let is_long_integer =
                    number.len() > 18 && number[1..].bytes().all(|byte| byte.is_ascii_digit());
                if is_long_integer && number.parse::<u64>().is_err() && number.parse::<i64>().is_err() {
                    on_huge_integer(start..offset)?;
                }
            }
            _ => offset = skip_while(bytes, offset, |byte| byte <= b' '),
        }
    }
    Ok(max_depth)
}

/// Returns the offset of the first byte from `start` on that fails `filter`, or the length of `bytes`.
fn skip_while(bytes: &[u8], start: usize, filter: impl Fn(u8) -> bool) -> usize {
    let remaining = bytes.get(start..).unwrap_or_default();
    remaining.iter().position(|&byte| !filter(byte)).map_or(bytes.len(), |count| start + count)
}

/// Returns the offset after the first unescaped quotation mark from `offset` on.
fn find_string_end(bytes: &[u8], mut offset: usize) -> usize {
    loop {
        offset = skip_while(bytes, offset, |byte| byte != b'"' && byte != b'\\');
        if bytes.get(offset) != Some(&b'\\') {
            return offset + 1;
        }
        offset += 2;
    }
}
