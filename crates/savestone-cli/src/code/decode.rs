//! `savestone code decode`, which prints the value of each save code or the reason that it is rejected.
//!
//! A long code has several *parts*, which may be on one line or on consecutive lines. A *classic* code has an
//! older format that anyone can forge. A result of `Ok(false)` gives exit code 1.

use std::io::Write;

use savestone_code::{CodeError, Codec, Decoded};
use savestone_format::json::escape_unprintable_characters;
use serde_json::{Value as Json, json};

use crate::input_lines::for_each_line;
use crate::options::Options;
use crate::schema::format_with_caret;
use crate::status::CommandResult;

/// A text and the result of decoding it.
struct Attempt {
    text: String,
    result: Result<Decoded<Json>, CodeError>,
}

impl Attempt {
    fn new(codec: &Codec, text: &str, player: &str) -> Self {
        Self { text: text.to_owned(), result: codec.decode(text, player) }
    }
}

/// Groups lines of input into codes.
struct CodeCollector<'a> {
    codec: &'a Codec,
    player: &'a str,
    /// Whether a blank line is a code, which is then rejected. It is not one next to a comment or a part.
    rejects_blank_lines: bool,
    /// The parts of an incomplete code, with spaces between them.
    pending_parts: Option<Attempt>,
    has_seen_comment: bool,
}

impl CodeCollector<'_> {
    fn decode_text(&self, text: &str) -> Attempt {
        Attempt::new(self.codec, text, self.player)
    }

    /// Returns the codes to print after `line`: an earlier code that remains incomplete, and the code that
    /// `line` completes.
    fn add_line(&mut self, line: &str) -> Vec<Attempt> {
        let is_blank = line.trim().is_empty();
        let attempt = self.decode_text(line);
        match &attempt.result {
            Err(CodeError::MissingPart { .. }) => self.add_part(attempt),
            Err(CodeError::Empty) if is_blank => {
                let is_rejected =
                    self.rejects_blank_lines && !self.has_seen_comment && self.pending_parts.is_none();
                if is_rejected { vec![attempt] } else { Vec::new() }
            }
            Err(error) if *error == CodeError::Empty || is_opening_code_fence(line) => {
                self.has_seen_comment = true;
                Vec::new()
            }
            _ => self.pending_parts.take().into_iter().chain([attempt]).collect(),
        }
    }

    fn add_part(&mut self, part: Attempt) -> Vec<Attempt> {
        let Some(earlier_parts) = self.pending_parts.take() else {
            self.pending_parts = Some(part);
            return Vec::new();
        };
        let parts = self.decode_text(&format!("{} {}", earlier_parts.text, part.text));
        match parts.result {
            Err(CodeError::MixedParts) => {
                self.pending_parts = Some(part);
                vec![earlier_parts]
            }
            Err(CodeError::MissingPart { .. }) => {
                self.pending_parts = Some(parts);
                Vec::new()
            }
            _ => vec![parts],
        }
    }
}

/// Returns whether `line` starts a Markdown code block with a language, such as "```text".
fn is_opening_code_fence(line: &str) -> bool {
    line.trim().strip_prefix("```").is_some_and(|language| language.chars().all(|c| c.is_ascii_lowercase()))
}

/// Decodes each line of standard input as one code. Returns whether all were decoded.
pub fn decode_each_line(
    codec: &Codec,
    player: &str,
    options: &Options,
    stdout: &mut dyn Write,
) -> CommandResult {
    for_each_line(stdout, |_, line, stdout| decode_code(codec, line, player, options, stdout))
}

/// Decodes the codes on standard input, joining the parts of a code and skipping comment lines. Returns
/// whether all were decoded. Input that has comments and no code is rejected.
pub fn decode_input(codec: &Codec, player: &str, options: &Options, stdout: &mut dyn Write) -> CommandResult {
    let mut collector = CodeCollector {
        codec,
        player,
        rejects_blank_lines: options.json,
        pending_parts: None,
        has_seen_comment: false,
    };
    let mut code_count = 0;
    let mut is_success = for_each_line(stdout, |_, line, stdout| {
        let mut is_success = true;
        for attempt in collector.add_line(line) {
            code_count += 1;
            is_success &= print_attempt(attempt, player, options, stdout)?;
        }
        Ok(is_success)
    })?;
    if let Some(parts) = collector.pending_parts {
        is_success &= print_attempt(parts, player, options, stdout)?;
    } else if code_count == 0 && collector.has_seen_comment {
        is_success &= decode_code(codec, "", player, options, stdout)?;
    }
    Ok(is_success)
}

/// Prints the value of `code`, or the reason that it was rejected. Returns whether it was decoded.
pub fn decode_code(
    codec: &Codec,
    code: &str,
    player: &str,
    options: &Options,
    stdout: &mut dyn Write,
) -> CommandResult {
    print_attempt(Attempt::new(codec, code, player), player, options, stdout)
}

fn print_attempt(
    Attempt { text, result }: Attempt,
    player: &str,
    options: &Options,
    stdout: &mut dyn Write,
) -> CommandResult {
    let is_success = result.is_ok();
    let output = match result {
        Ok(Decoded { value, is_authenticated: true, .. }) if options.json => json!({"value": value}),
        Ok(Decoded { value, .. }) if options.json => json!({"value": value, "unauthenticated": true}),
        Ok(Decoded { value, is_authenticated, .. }) => {
            if !is_authenticated {
                eprintln!("savestone: this is a classic code, which is unauthenticated: anyone can forge it");
            }
            value
        }
        Err(error) if options.json => format_code_error_as_json(&error),
        Err(error) => {
            // Flushing keeps standard output and standard error in order on a terminal.
            stdout.flush()?;
            print_code_error(&error, &text, player);
            return Ok(false);
        }
    };
    writeln!(stdout, "{}", escape_unprintable_characters(&output.to_string()))?;
    Ok(is_success)
}

/// Returns the corrected code that `error` suggests, with its parts on one line.
fn format_suggestion(error: &CodeError) -> Option<String> {
    Some(error.suggestion()?.replace('\n', " "))
}

fn format_code_error_as_json(error: &CodeError) -> Json {
    let mut object = serde_json::Map::new();
    if let Some(position) = error.position() {
        object.insert("position".to_owned(), position.into());
    }
    if let Some(suggestion) = format_suggestion(error) {
        object.insert("suggestion".to_owned(), suggestion.into());
    }
    object.insert("error".to_owned(), error.to_string().into());
    Json::Object(object)
}

/// Prints `error` to standard error, with the position of the typo in `code` and a correction, if known.
fn print_code_error(error: &CodeError, code: &str, player: &str) {
    if *error == CodeError::NotYours && player.is_empty() {
        eprintln!("savestone: no --player was given");
    }
    eprintln!("savestone: {error}");
    if let Some(position) = error.position() {
        eprintln!("{}", format_with_caret(code, position));
    }
    if let Some(suggestion) = format_suggestion(error) {
        eprintln!("Did you mean {suggestion}?");
    }
}
