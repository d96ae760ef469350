//! The subcommands of `savestone code`, which create and release a schema, and encode and decode save codes.
//!
//! A *save code* is a short text that a player types to restore progress, and a long one has several *parts*.
//! A *schema* is the TOML file that defines its fields. To *release* a schema is to append it as a version to
//! its *lock file*, which keeps old codes decodable. A *tag*, a hash that is keyed with the schema's
//! *secret*, binds a code to a player, except in the older *classic* format. A result of `Ok(false)` gives
//! exit code 1.
//!
//! Doc comments on `Command` and on argument fields are the `--help` text.

mod decode;
mod release;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use savestone_code::{Codec, Schema, SizeRange};
use savestone_format::Printable;
use serde_json::{Value as Json, json};

use crate::files::format_path;
use crate::input_lines::for_each_json_value;
use crate::options::Options;
use crate::schema::{SchemaFile, generate_secret};
use crate::status::CommandResult;
use crate::unique_keys::check_unique_keys;

pub const EXAMPLES: &str = r#"Examples:
  savestone code new hero.toml
  savestone code release hero.toml
  savestone code encode hero.toml --player 'Ann#1234' < heroes.jsonl
  savestone code decode hero.toml --player 'Ann#1234' 7K2M-9QXA-…

A server keeps its secrets out of the schema, in SAVESTONE_SECRET: the current one first, then old
ones, separated by commas. The exit code is 1 if a value or a code was rejected."#;

/// The chat command that precedes a code in Warcraft III.
const LOAD_COMMAND: &str = "-load";

#[derive(Args)]
pub struct PlayerOption {
    /// The player that the code is bound to. Without a name, the code is for anyone
    #[arg(
        long = "player",
        default_value = "",
        hide_default_value = true,
        value_name = "NAME",
        allow_hyphen_values = true
    )]
    name: String,
}

#[derive(Subcommand)]
pub enum Command {
    /// Create a schema from a template, with a new secret
    New {
        /// The file to create
        schema: PathBuf,
        /// Print the secret instead of writing it in the schema, and use a tag of 64 bits
        #[arg(long)]
        server: bool,
        /// For codes that anyone may copy and paste, such as decks: no secret, no dashes, safe in a URL
        #[arg(long, conflicts_with = "server")]
        shared: bool,
    },
    /// Record the schema as a version in its lock file, so that codes can be encoded
    Release {
        #[command(flatten)]
        schema_file: SchemaFile,
        /// Release as version 1 although the lock file is gone. Earlier codes will no longer load
        #[arg(long)]
        start_over: bool,
    },
    /// Show the bits of each field, the lengths of codes, and the odds of a forgery
    Explain(SchemaFile),
    /// Read JSON values, each indented or on one line, and print one code per line
    Encode {
        #[command(flatten)]
        schema_file: SchemaFile,
        #[command(flatten)]
        player: PlayerOption,
        /// The substitution set of a classic code, numbered from 1
        #[arg(long)]
        set: Option<usize>,
    },
    /// Print the value of a code, or the position of its typo
    Decode {
        #[command(flatten)]
        schema_file: SchemaFile,
        #[command(flatten)]
        player: PlayerOption,
        /// The code, or its parts. Without it, codes are read from standard input
        code: Vec<String>,
        /// Respond to every line of standard input: do not join parts, or skip blank lines and comments
        #[arg(long, conflicts_with = "code")]
        each_line: bool,
    },
}

/// Moves each argument of the form `-load CODE` after a `--`, so that it is not parsed as an option.
///
/// An argument that is only `-load` is removed. If `arguments` already contains `--`, it is not changed.
pub fn escape_load_commands(arguments: Vec<OsString>) -> Vec<OsString> {
    if arguments.iter().any(|argument| argument == "--") {
        return arguments;
    }
    let mut escaped_arguments = Vec::new();
    let mut load_commands = Vec::new();
    for argument in arguments {
        let text = argument.to_string_lossy();
        let first_word = text.split_whitespace().next().unwrap_or("");
        if !first_word.eq_ignore_ascii_case(LOAD_COMMAND) {
            escaped_arguments.push(argument);
        } else if argument.len() > LOAD_COMMAND.len() {
            load_commands.push(argument);
        }
    }
    if !load_commands.is_empty() {
        escaped_arguments.push("--".into());
        escaped_arguments.extend(load_commands);
    }
    escaped_arguments
}

pub fn run_command(command: Command, options: &Options, stdout: &mut dyn Write) -> CommandResult {
    match command {
        Command::New { schema, server, shared } => create_schema(&schema, server, shared, options, stdout),
        Command::Release { schema_file, start_over } => {
            release::release_schema(&schema_file, start_over, options, stdout)
        }
        Command::Explain(schema_file) => explain_schema(&schema_file, options, stdout),
        Command::Encode { schema_file, player, set } => {
            encode_input_values(&schema_file.load_codec()?, &player.name, set, options, stdout)
        }
        Command::Decode { schema_file, player, code: code_parts, each_line } => {
            let codec = schema_file.load_codec()?;
            if each_line {
                decode::decode_each_line(&codec, &player.name, options, stdout)
            } else if code_parts.is_empty() {
                decode::decode_input(&codec, &player.name, options, stdout)
            } else {
                decode::decode_code(&codec, &code_parts.join(" "), &player.name, options, stdout)
            }
        }
    }
}

/// Writes the schema template to `path`, which must not exist.
///
/// If `is_server`, the new secret is printed and is not written to the schema. If `is_shared`, there is none.
fn create_schema(
    path: &Path,
    is_server: bool,
    is_shared: bool,
    options: &Options,
    stdout: &mut dyn Write,
) -> CommandResult {
    let secret = generate_secret()?;
    let embedded_secret = if is_server { None } else { Some(secret.as_str()) };
    let schema_name = path.file_stem().unwrap_or_default().to_string_lossy();
    let schema_text = if is_shared {
        Schema::format_shared_template(&schema_name)
    } else {
        Schema::format_template(&schema_name, embedded_secret)
    };
    std::fs::File::create_new(path)
        .and_then(|mut file| file.write_all(schema_text.as_bytes()))
        .with_context(|| format!("could not create {}", path.display()))?;
    if options.json {
        let printed_secret = if is_server { Some(secret) } else { None };
        writeln!(stdout, "{}", json!({"schema": format_path(path), "secret": printed_secret}))?;
    } else if is_server {
        writeln!(stdout, "SAVESTONE_SECRET={secret}")?;
    } else {
        writeln!(
            stdout,
            "wrote {}; edit its fields, then run `savestone code release` on it",
            Printable(&format_path(path))
        )?;
    }
    Ok(true)
}

/// Formats the `N` of "1 in N", in scientific notation from 1e15.
fn format_odds(odds: f64) -> String {
    if odds < 1e15 { format!("{odds:.0}") } else { format!("{odds:.1e}") }
}

/// Prints the bit count of each field, the code length, and the odds that a forged code is accepted.
fn explain_schema(schema_file: &SchemaFile, options: &Options, stdout: &mut dyn Write) -> CommandResult {
    let (schema, lock_text) = schema_file.read_schema_and_lock()?;
    let report = schema.explain(&lock_text)?;
    let SizeRange { min: min_length, usual: usual_length, max: max_length } = report.length;
    let max_part_count = report.max_part_count;
    if options.json {
        let to_json =
            |bits: SizeRange<f64>| json!({"least": bits.min, "usual": bits.usual, "most": bits.max});
        let fields: Vec<Json> = report
            .fields
            .iter()
            .map(|field| json!({"path": field.path, "bits": to_json(field.bits)}))
            .collect();
        let report_json = json!({
            "version": report.version,
            "fields": fields,
            "bits": to_json(report.bits),
            "length": {"shortest": min_length, "usual": usual_length, "longest": max_length},
            "most_parts": max_part_count,
            "forgery_odds": report.forgery_odds,
            "random_odds": report.random_odds,
        });
        writeln!(stdout, "{report_json}")?;
        return Ok(true);
    }
    writeln!(stdout, "Version {}. Bits by field:", report.version)?;
    writeln!(stdout, "{:>9} {:>9} {:>9}", "least", "usual", "most")?;
    let field_rows = report.fields.iter().map(|field| (&*field.path, field.bits));
    for (path, bits) in field_rows.chain([("(all)", report.bits)]) {
        writeln!(stdout, "{:>9.1} {:>9.1} {:>9.1}  {}", bits.min, bits.usual, bits.max, Printable(path))?;
    }
    let parts_suffix =
        if max_part_count > 1 { format!(", in {max_part_count} parts") } else { String::new() };
    writeln!(
        stdout,
        "\nCharacters, without dashes: shortest {min_length}, usual {usual_length}, longest {max_length}{parts_suffix}."
    )?;
    writeln!(
        stdout,
        "A forged code loads once in {} tries, and random text once in {}.",
        format_odds(report.forgery_odds),
        format_odds(report.random_odds)
    )?;
    Ok(true)
}

/// Returns the code of the JSON value `json_text`, with its parts on one line.
fn encode_value(
    codec: &Codec,
    json_text: &str,
    player: &str,
    substitution_set: Option<usize>,
) -> Result<String> {
    ensure!(!json_text.contains(char::REPLACEMENT_CHARACTER), "the input is not valid UTF-8");
    let value: Json = serde_json::from_str(json_text).context("expected one complete JSON value")?;
    check_unique_keys(json_text)?;
    let code = match substitution_set {
        Some(set_number) => codec.encode_in_set(&value, player, set_number)?,
        None => codec.encode(&value, player)?,
    };
    Ok(code.replace('\n', " "))
}

/// Prints exactly one line for each JSON value on standard input. Returns whether all values were encoded.
fn encode_input_values(
    codec: &Codec,
    player: &str,
    substitution_set: Option<usize>,
    options: &Options,
    stdout: &mut dyn Write,
) -> CommandResult {
    for_each_json_value(stdout, |line_number, json_text, stdout| {
        let result = encode_value(codec, json_text, player, substitution_set)
            .map_err(|error| format!("line {line_number}: {error:#}"));
        match &result {
            Ok(code) if options.json => writeln!(stdout, "{}", json!({"code": code}))?,
            Ok(code) => writeln!(stdout, "{code}")?,
            Err(message) if options.json => writeln!(stdout, "{}", json!({"error": message}))?,
            Err(message) => {
                // The empty line keeps output line N aligned with input value N.
                writeln!(stdout)?;
                eprintln!("savestone: {}", Printable(message));
            }
        }
        Ok(result.is_ok())
    })
}
