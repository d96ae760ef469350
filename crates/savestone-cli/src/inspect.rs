//! The subcommands `dump`, `info`, `verify` and `diff`, which read saves and never modify them.
//!
//! `main.rs` calls one public function for each. They decode a save into dynamically typed values, so they do
//! not need the game's types. A result of `Ok(false)` gives exit code 1.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use savestone::{Error, FileSettings, SaveFile};
use savestone_format::json::{self, Notation};
use savestone_format::{Difference, Printable};
use serde_json::{Value as Json, json};

use crate::files::{self, format_path, is_standard_stream};
use crate::options::Options;
use crate::progress::start_spinner;
use crate::status::{CommandResult, ignore_broken_pipe};

/// Opens the save at `path`, and returns the result of `decode` and the file's size in bytes.
fn decode_save<T>(
    path: &Path,
    options: &Options,
    decode: impl FnOnce(&SaveFile) -> savestone::Result<T>,
) -> Result<(T, usize)> {
    let bytes = files::read_bytes(path)?;
    let file_size = bytes.len();
    let _spinner = start_spinner("decoding", path);
    let file = SaveFile::open(bytes, &options.to_file_settings()?).with_context(|| format_path(path))?;
    let decoded = decode(&file).with_context(|| format_path(path))?;
    Ok((decoded, file_size))
}

/// Returns whether `path` ends in `.save`, or is a file that begins like a save.
fn is_save_path(path: &Path) -> bool {
    const PREFIX_SIZE: u64 = 64;
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("save")) {
        return true;
    }
    let mut prefix = Vec::new();
    path.is_file()
        && File::open(path).and_then(|file| file.take(PREFIX_SIZE).read_to_end(&mut prefix)).is_ok()
        && !matches!(SaveFile::open(prefix, &FileSettings::default()), Err(Error::NotASave))
}

/// Writes the save at `path` as JSON to `output_path`, or to `stdout` if that is `None` or `-`.
///
/// If `is_exact`, the JSON includes the metadata and the type of every value.
pub fn dump_save(
    path: &Path,
    is_exact: bool,
    output_path: Option<&Path>,
    options: &Options,
    stdout: &mut dyn Write,
) -> CommandResult {
    let (value, _) =
        decode_save(path, options, |file| if is_exact { file.to_value() } else { file.contents() })?;
    // Freeing millions of values takes longer than the exit that follows.
    let value = &*Box::leak(Box::new(value));
    let notation = if is_exact { Notation::Exact } else { Notation::Plain };
    let write_json = |writer: &mut dyn Write| {
        json::write(writer, value, notation)?;
        writeln!(writer)
    };
    if let Some(output_path) = output_path
        && !is_standard_stream(output_path)
    {
        ensure!(
            !is_save_path(output_path),
            "{} is a save, and `dump` writes JSON; name another output file",
            format_path(output_path)
        );
        let _spinner = start_spinner("writing", output_path);
        files::replace_file_with(output_path, write_json)?;
    } else {
        // On a terminal, the spinner would be interleaved with the JSON.
        let _spinner = if io::stdout().is_terminal() { None } else { Some(start_spinner("printing", path)) };
        write_json(stdout)?;
    }
    Ok(true)
}

/// Prints the types, value count and size of each field whose path has at most `max_depth` segments.
pub fn print_field_sizes(
    path: &Path,
    max_depth: usize,
    options: &Options,
    stdout: &mut dyn Write,
) -> CommandResult {
    let (mut fields, file_size) = decode_save(path, options, |file| file.field_sizes())?;
    fields.retain(|field| field.path.0.len() <= max_depth);
    if options.json {
        let mut rows: Vec<Json> = Vec::new();
        for field in &fields {
            rows.push(json!({
                "path": field.path.to_string(),
                "types": field.kinds,
                "count": field.count,
                "bytes": field.bytes,
            }));
        }
        writeln!(stdout, "{}", json!({"bytes": file_size, "fields": rows}))?;
        return Ok(true);
    }
    writeln!(stdout, "{}: {file_size} bytes\n", Printable(&format_path(path)))?;
    writeln!(stdout, "{:>11} {:>6} {:>11}  field", "bytes", "share", "count")?;
    for field in fields {
        let name = if field.path.0.is_empty() { "(all)".to_owned() } else { field.path.to_string() };
        let percentage = 100.0 * field.bytes as f64 / file_size as f64;
        let type_names = Vec::from_iter(field.kinds).join(" | ");
        writeln!(stdout, "{:>11} {percentage:>5.1}% {:>11}  {name}: {type_names}", field.bytes, field.count)?;
    }
    Ok(true)
}

fn verify_save(path: &Path, options: &Options) -> Result<()> {
    let bytes = files::read_bytes(path)?;
    let _spinner = start_spinner("checking", path);
    SaveFile::open(bytes, &options.to_file_settings()?)?.verify()?;
    Ok(())
}

/// Verifies each of `paths` and prints one line for it. Returns whether all are readable and intact.
pub fn verify_saves(paths: &[PathBuf], options: &Options, stdout: &mut dyn Write) -> CommandResult {
    let mut is_success = true;
    for path in paths {
        let error_message = verify_save(path, options).err().map(|error| format!("{error:#}"));
        is_success &= error_message.is_none();
        if options.json {
            let row =
                json!({"file": format_path(path), "ok": error_message.is_none(), "error": error_message});
            writeln!(stdout, "{row}")?;
        } else {
            let status = error_message.as_deref().unwrap_or("ok");
            writeln!(stdout, "{}: {}", Printable(&format_path(path)), Printable(status))?;
        }
    }
    Ok(is_success)
}

/// Prints one line for each value that differs between two saves. Returns whether their contents are equal.
pub fn print_differences(
    old_path: &Path,
    new_path: &Path,
    options: &Options,
    stdout: &mut dyn Write,
) -> CommandResult {
    if is_standard_stream(old_path) && is_standard_stream(new_path) {
        bail!("only one save can come from standard input");
    }
    let (old_contents, _) = decode_save(old_path, options, |file| file.contents())?;
    let (new_contents, _) = decode_save(new_path, options, |file| file.contents())?;
    let mut are_equal = true;
    let control_flow = savestone_format::diff(&old_contents, &new_contents, |difference| {
        are_equal = false;
        let write_result = if options.json {
            print_difference_as_json(difference, stdout)
        } else {
            writeln!(stdout, "{difference}")
        };
        match write_result {
            Ok(()) => ControlFlow::Continue(()),
            Err(error) => ControlFlow::Break(error),
        }
    });
    if let ControlFlow::Break(write_error) = control_flow {
        ignore_broken_pipe(Err(write_error))?;
    }
    Ok(are_equal)
}

/// Prints `difference` as one line of JSON. A side on which the value is absent has no keys.
fn print_difference_as_json(difference: Difference, stdout: &mut dyn Write) -> io::Result<()> {
    write!(stdout, r#"{{"path": {}"#, json!(difference.path.to_string()))?;
    for (side, value) in [("old", difference.old), ("new", difference.new)] {
        let Some(value) = value else { continue };
        write!(stdout, r#", "{side}_type": "{}", "{side}": "#, value.kind())?;
        json::write(stdout, value, Notation::OneLine)?;
    }
    writeln!(stdout, "}}")
}
