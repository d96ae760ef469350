//! Writes a [`Value`] as JSON that a person can read and edit.
//!
//! Control characters in strings are always escaped, so the output is safe to print to a terminal.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

use super::exact::ROOT_TAG;
use crate::path::Printable;
use crate::pipeline::{get_max_pending_jobs, run_with_pipeline};
use crate::stack::run_with_growing_stack;
use crate::value::Value;

/// Exact JSON quotes an integer of greater magnitude, because tools that parse numbers as `f64` would round
/// it.
const MAX_SAFE_INTEGER: u64 = 1 << 53;
/// An array of at most this many numbers, `bool`s or `char`s is written on one line.
const MAX_INLINE_ARRAY_LENGTH: usize = 16;
/// Deeper levels are not indented further, so that the size of the text is linear in the size of the value.
const MAX_INDENT_LEVEL: usize = 40;
/// The text is passed to the output in pieces of about this size.
const FLUSH_BYTES: usize = 64 << 10;
/// A longer list is formatted by several threads, this many items at a time.
const ITEMS_PER_JOB: usize = 2048;
/// A line break, followed by the maximum indentation.
const INDENTED_LINE_BREAK: [u8; 2 * MAX_INDENT_LEVEL + 1] = {
    let mut bytes = [b' '; 2 * MAX_INDENT_LEVEL + 1];
    bytes[0] = b'\n';
    bytes
};

/// The JSON notation that [`write()`] uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notation {
    /// The JSON that `serde_json` would write for the original types, indented. Unlike there, a non-finite
    /// float is a string, and a map with compound or byte keys is an array of pairs.
    Plain,
    /// Like `Plain`, on one line.
    OneLine,
    /// Indented, with type tags, as in `{"$u16": 1000}`.
    Exact,
}

/// Writes `value` to `output` as JSON in the given `notation`.
///
/// ```
/// use savestone_format::{Value, json};
///
/// let value = Value::Struct(vec![("health".into(), Value::U8(9))]);
/// let mut bytes = Vec::new();
/// json::write(&mut bytes, &value, json::Notation::OneLine)?;
/// assert_eq!(bytes, br#"{"health": 9}"#);
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// # Errors
/// If writing to `output` fails.
pub fn write(output: &mut dyn Write, value: &Value, notation: Notation) -> io::Result<()> {
    let mut printer = Printer {
        text: Vec::new(),
        output: Some(output),
        is_exact: notation == Notation::Exact,
        is_indented: notation != Notation::OneLine,
    };
    printer.write_tagged(ROOT_TAG, |printer| printer.write_value(value, 0))?;
    printer.flush_text()
}

/// Replaces each character of `json` that [`Printable`] escapes with its `\uXXXX` escape. JSON allows some of
/// them unescaped in strings, but a terminal would interpret them.
///
/// `json` must not contain line breaks or tabs between its tokens, because they would be escaped too.
///
/// ```
/// assert_eq!(savestone_format::json::escape_unprintable_characters("\"a\u{9b}\""), r#""a\u009b""#);
/// ```
pub fn escape_unprintable_characters(json: &str) -> Cow<'_, str> {
    if !json.contains(Printable::escapes) {
        return Cow::Borrowed(json);
    }
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if Printable::escapes(character) {
            escaped.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

/// In its methods, `level` is the indentation level of the line on which the value starts.
struct Printer<'a> {
    /// What has not been passed to `output` yet.
    text: Vec<u8>,
    /// `None` in a job, whose result is `text`.
    output: Option<&'a mut dyn Write>,
    is_exact: bool,
    is_indented: bool,
}

impl Printer<'_> {
    fn flush_text(&mut self) -> io::Result<()> {
        if let Some(output) = &mut self.output {
            output.write_all(&self.text)?;
            self.text.clear();
        }
        Ok(())
    }

    #[inline]
    fn write_raw(&mut self, text: &str) -> io::Result<()> {
        self.text.write_all(text.as_bytes())
    }

    fn write_line_break(&mut self, level: usize) -> io::Result<()> {
        self.text.write_all(&INDENTED_LINE_BREAK[..=2 * level.min(MAX_INDENT_LEVEL)])
    }

    fn write_string(&mut self, text: &str) -> io::Result<()> {
        let needs_no_escapes =
            text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\');
        if needs_no_escapes {
            self.write_raw("\"")?;
            self.write_raw(text)?;
            return self.write_raw("\"");
        }
        self.write_raw(&escape_unprintable_characters(&serde_json::to_string(text)?))
    }

    /// Calls `write_content`. In the exact notation, encloses its output in the type tag `tag`.
    fn write_tagged(
        &mut self,
        tag: &str,
        write_content: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        if !self.is_exact {
            return write_content(self);
        }
        self.write_raw("{\"$")?;
        self.write_raw(tag)?;
        self.write_raw("\": ")?;
        write_content(self)?;
        self.write_raw("}")
    }

    /// Writes `items` between two delimiters: each on its own line, or all on one line if `level` is `None`.
    fn write_list<T: Sync>(
        &mut self,
        [open, close]: [&str; 2],
        level: Option<usize>,
        items: &[T],
        write_item: impl Fn(&mut Printer, &T) -> io::Result<()> + Sync,
    ) -> io::Result<()> {
        let level = if self.is_indented && !items.is_empty() { level } else { None };
        self.write_raw(open)?;
        let write_items = |printer: &mut Printer, range: Range<usize>| {
            for index in range {
                if index > 0 {
                    printer.write_raw(if level.is_some() { "," } else { ", " })?;
                }
                if let Some(level) = level {
                    printer.write_line_break(level + 1)?;
                }
                write_item(printer, &items[index])?;
                if printer.text.len() >= FLUSH_BYTES {
                    printer.flush_text()?;
                }
            }
            Ok(())
        };
        if items.len() > ITEMS_PER_JOB && self.output.is_some() {
            self.write_in_parallel(items.len(), &write_items)?;
        } else {
            write_items(self, 0..items.len())?;
        }
        if let Some(level) = level {
            self.write_line_break(level)?;
        }
        self.write_raw(close)
    }

    /// Writes what `write_items` would for `0..item_count`, by calling it for shorter ranges on several
    /// threads.
    fn write_in_parallel(
        &mut self,
        item_count: usize,
        write_items: &(dyn Fn(&mut Printer, Range<usize>) -> io::Result<()> + Sync),
    ) -> io::Result<()> {
        let Self { is_exact, is_indented, .. } = *self;
        let run_job = |job_index: usize| {
            let mut printer = Printer { text: Vec::new(), output: None, is_exact, is_indented };
            let start = job_index * ITEMS_PER_JOB;
            write_items(&mut printer, start..item_count.min(start + ITEMS_PER_JOB)).map(|()| printer.text)
        };
        let job_count = item_count.div_ceil(ITEMS_PER_JOB);
        run_with_pipeline(&run_job, |pipeline| {
            let mut submitted_count = 0;
            for job_index in 0..job_count {
                while submitted_count < job_count.min(job_index + get_max_pending_jobs()) {
                    pipeline.submit_job(submitted_count, submitted_count);
                    submitted_count += 1;
                }
                self.flush_text()?;
                self.text = pipeline.take_result(job_index)?;
            }
            Ok(())
        })
    }

    fn write_array(&mut self, elements: &[Value], level: usize) -> io::Result<()> {
        let is_inline = elements.len() <= MAX_INLINE_ARRAY_LENGTH
            && elements.iter().all(|element| element.as_primitive().is_some());
        let list_level = if is_inline { None } else { Some(level) };
        self.write_list(["[", "]"], list_level, elements, |printer, element| {
            printer.write_value(element, level + 1)
        })
    }

    fn write_member(&mut self, key: &str, value: &Value, level: usize) -> io::Result<()> {
        self.write_string(key)?;
        self.write_raw(": ")?;
        self.write_value(value, level)
    }

    fn write_pair(&mut self, first: &Value, second: &Value, level: usize) -> io::Result<()> {
        self.write_list(["[", "]"], None, &[first, second], |printer, value| {
            printer.write_value(value, level)
        })
    }

    fn write_value(&mut self, value: &Value, level: usize) -> io::Result<()> {
        run_with_growing_stack(|| match value {
            Value::Bool(flag) => self.write_raw(if *flag { "true" } else { "false" }),
            Value::String(text) => self.write_string(text),
            Value::Char(character) => {
                self.write_tagged("char", |printer| printer.write_string(&character.to_string()))
            }
            Value::Bytes(bytes) => self.write_tagged("bytes", |printer| write!(printer.text, "{bytes:?}")),
            Value::Unit => self.write_tagged("unit", |printer| printer.write_raw("null")),
            Value::UnitStruct => self.write_tagged("unit_struct", |printer| printer.write_raw("null")),
            Value::Option(None) => self.write_raw("null"),
            Value::Option(Some(content)) => {
                self.write_tagged("some", |printer| printer.write_value(content, level))
            }
            Value::Seq(elements) => self.write_array(elements, level),
            Value::Tuple(elements) => {
                self.write_tagged("tuple", |printer| printer.write_array(elements, level))
            }
            Value::Struct(fields) => {
                self.write_list(["{", "}"], Some(level), fields, |printer, (name, field)| {
                    // A second `$` distinguishes the name from a type tag.
                    if printer.is_exact && name.starts_with('$') {
                        printer.write_member(&format!("${name}"), field, level + 1)
                    } else {
                        printer.write_member(name, field, level + 1)
                    }
                })
            }
            Value::Map(entries) => self.write_tagged("map", |printer| printer.write_map(entries, level)),
            Value::Variant(name, None) => self.write_tagged("variant", |printer| printer.write_string(name)),
            Value::Variant(name, Some(payload)) if self.is_exact => self.write_tagged("variant", |printer| {
                printer.write_pair(&Value::String(name.to_string()), payload, level)
            }),
            Value::Variant(name, Some(payload)) => {
                self.write_list(["{", "}"], None, &[payload], |printer, payload| {
                    printer.write_member(name, payload, level)
                })
            }
            number => self.write_tagged(number.kind(), |printer| printer.write_number(number)),
        })
    }

    /// Writes an object if the notation is plain and every key converts to a string, and otherwise an array
    /// of pairs.
    fn write_map(&mut self, entries: &[(Value, Value)], level: usize) -> io::Result<()> {
        if self.is_exact
            || entries.iter().any(|(key, _)| key.has_children() || matches!(key, Value::Bytes(_)))
        {
            return self.write_list(["[", "]"], Some(level), entries, |printer, (key, value)| {
                printer.write_pair(key, value, level + 1)
            });
        }
        self.write_list(["{", "}"], Some(level), entries, |printer, (key, value)| match key {
            Value::String(name) => printer.write_member(name, value, level + 1),
            Value::Variant(name, _) => printer.write_member(name, value, level + 1),
            Value::Char(character) => printer.write_member(&character.to_string(), value, level + 1),
            other => printer.write_member(&other.to_string(), value, level + 1),
        })
    }

    /// Writes a JSON number, or a string if a JSON number cannot represent `number` reliably.
    fn write_number(&mut self, number: &Value) -> io::Result<()> {
        let needs_quotes = match *number {
            Value::F32(float) if float.is_nan() && self.is_exact => {
                return write!(self.text, "\"NaN:{:x}\"", float.to_bits());
            }
            Value::F64(float) if float.is_nan() && self.is_exact => {
                return write!(self.text, "\"NaN:{:x}\"", float.to_bits());
            }
            Value::F32(float) => !float.is_finite(),
            Value::F64(float) => !float.is_finite(),
            Value::U64(integer) => self.is_exact && integer > MAX_SAFE_INTEGER,
            Value::I64(integer) => self.is_exact && integer.unsigned_abs() > MAX_SAFE_INTEGER,
            Value::U128(_) | Value::I128(_) => self.is_exact,
            _ => false,
        };
        match number.as_primitive() {
            Some((_, number)) if needs_quotes => write!(self.text, "\"{number:?}\""),
            _ => Ok(serde_json::to_writer(&mut self.text, number)?),
        }
    }
}
