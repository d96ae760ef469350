//! Processes standard input one line or one JSON value at a time.
//!
//! Standard output is flushed before each read that can block, so another process can write a line and then
//! wait for its response.

use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};

use crate::status::CommandResult;

/// Returns standard input, transcoded to UTF-8 if its byte order mark specifies UTF-16.
fn open_standard_input_as_utf8() -> BufReader<impl Read> {
    let mut builder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    BufReader::new(builder.utf8_passthru(true).strip_bom(true).build(io::stdin()))
}

/// Calls `handle_line` with the 1-based number and the text of each line of standard input.
///
/// Returns whether every call returned `Ok(true)`. Only an `Err` stops the iteration.
pub fn for_each_line(
    stdout: &mut dyn Write,
    mut handle_line: impl FnMut(usize, &str, &mut dyn Write) -> CommandResult,
) -> CommandResult {
    let mut input = open_standard_input_as_utf8();
    if io::stdin().is_terminal() {
        eprintln!("Reading lines from the terminal; end with Ctrl-D (Ctrl-Z on Windows).");
    }
    let mut line_bytes = Vec::new();
    let mut is_success = true;
    for line_number in 1.. {
        if input.buffer().is_empty() {
            stdout.flush()?;
        }
        line_bytes.clear();
        if input.read_until(b'\n', &mut line_bytes)? == 0 {
            break;
        }
        let line = String::from_utf8_lossy(&line_bytes);
        is_success &= handle_line(line_number, line.trim_end_matches(['\r', '\n']), stdout)?;
    }
    Ok(is_success)
}

/// A multi-line JSON object whose closing line has not been read yet.
struct PartialObject {
    first_line_number: usize,
    text: String,
}

/// Calls `handle_value` with the first line number and the text of each JSON value on standard input.
///
/// A value is either one non-blank line, or the lines from a lone `{` to the next unindented `}` or the end
/// of input. Values are delimited by lines because a streaming parser cannot resume after a syntax error.
/// Returns whether every call returned `Ok(true)`.
pub fn for_each_json_value(
    stdout: &mut dyn Write,
    mut handle_value: impl FnMut(usize, &str, &mut dyn Write) -> CommandResult,
) -> CommandResult {
    let mut partial_object: Option<PartialObject> = None;
    let mut is_success = for_each_line(stdout, |line_number, line, stdout| {
        if let Some(mut object) = partial_object.take() {
            object.text.push('\n');
            object.text.push_str(line);
            if line.trim_end() == "}" {
                return handle_value(object.first_line_number, &object.text, stdout);
            }
            partial_object = Some(object);
            return Ok(true);
        }
        match line.trim() {
            "" => Ok(true),
            "{" => {
                partial_object =
                    Some(PartialObject { first_line_number: line_number, text: line.to_owned() });
                Ok(true)
            }
            _ => handle_value(line_number, line, stdout),
        }
    })?;
    if let Some(object) = partial_object {
        is_success &= handle_value(object.first_line_number, &object.text, stdout)?;
    }
    Ok(is_success)
}
