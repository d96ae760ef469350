//! The subcommand `pack`, which converts JSON to a save.
//!
//! It does not replace a slot if the slot's current file shows that the game could not load the result.
//! Plain JSON omits types and metadata; exact JSON, which `dump --exact` prints, has both.
//!
//! A *slot* is a named save, stored as `NAME.save`, which keeps the files that it replaces as backups. A
//! *world* is a save with levels and tables of objects, as opposed to a single serde value. A *migration* is
//! a named conversion of old data, which the metadata records so that it runs only once. Exact JSON has the
//! metadata under the key `$metadata`, and a world under `$world`.

use std::collections::HashSet;
use std::io::{IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use savestone::{Error, FileSettings, RetentionReason, SaveFile, Saves, Snapshot, Value};
use savestone_format::json;
use serde_json::json;

use crate::files::{self, format_path};
use crate::locations::{open_saves, parse_slot_file_name, split_path};
use crate::options::Options;
use crate::progress::start_spinner;
use crate::s3;
use crate::status::CommandResult;

const EXACT_JSON_HINT: &str = "edit the output of `dump --exact`";
/// Top-level keys that identify the plain JSON of a world.
const WORLD_FIELD_NAMES: [&str; 4] = ["current", "is_alone", "globals", "levels"];
/// The number of backups that `Saves` keeps by default.
const DEFAULT_BACKUP_COUNT: usize = 3;

/// Returns the field names of a struct or the string keys of a map. Other values have none.
fn get_field_names(value: &Value) -> Vec<&str> {
    match value {
        Value::Struct(fields) => fields.iter().map(|(name, _)| &**name).collect(),
        Value::Map(entries) => entries
            .iter()
            .filter_map(|(key, _)| if let Value::String(name) = key { Some(&**name) } else { None })
            .collect(),
        _ => Vec::new(),
    }
}

/// Iterates over `root` and every value nested in it, depth first and without recursion.
fn walk_values(root: &Value) -> impl Iterator<Item = &Value> {
    let mut stack = vec![root];
    std::iter::from_fn(move || {
        let value = stack.pop()?;
        match value {
            Value::Option(Some(inner)) | Value::Variant(_, Some(inner)) => stack.push(inner),
            Value::Seq(elements) | Value::Tuple(elements) => stack.extend(elements),
            Value::Map(entries) => stack.extend(entries.iter().flat_map(|(key, value)| [key, value])),
            Value::Struct(fields) => stack.extend(fields.iter().map(|(_, value)| value)),
            _ => {}
        }
        Some(value)
    })
}

/// Returns whether `input` has a number that no `f32` represents exactly and that is not an `f64` of
/// `stored`. Such a number may be intended for an `f32` field, into which it would not load.
fn has_inexact_f32(stored: &Value, input: &Value) -> bool {
    let mut stored_f64_bits = HashSet::new();
    for value in walk_values(stored) {
        if let Value::F64(float) = value {
            stored_f64_bits.insert(float.to_bits());
        }
    }
    walk_values(input).any(|value| match *value {
        Value::F64(float) => f64::from(float as f32) != float && !stored_f64_bits.contains(&float.to_bits()),
        _ => false,
    })
}

/// Returns a description of a type in `stored` that the game could not load from the plain JSON `input`.
fn find_type_lost_in_plain_json(stored: &Value, input: &Value) -> Option<&'static str> {
    let is_f32_lossy = has_inexact_f32(stored, input);
    let is_text = |key: &Value| matches!(key, Value::String(_) | Value::Char(_) | Value::Variant(_, None));
    walk_values(stored).find_map(|value| match value {
        Value::F32(_) if is_f32_lossy => Some("32-bit floats"),
        Value::F32(float) if !float.is_finite() => Some("NaN or infinity"),
        Value::U128(number) if u64::try_from(*number).is_err() => Some("integers beyond 64 bits"),
        Value::I128(number) if i64::try_from(*number).is_err() => Some("integers beyond 64 bits"),
        Value::F64(float) if !float.is_finite() => Some("NaN or infinity"),
        Value::Map(entries) if !entries.iter().all(|(key, _)| is_text(key)) => {
            Some("map keys that are not text")
        }
        Value::Option(Some(inner))
            if matches!(**inner, Value::Option(None) | Value::Unit | Value::UnitStruct) =>
        {
            Some("a `Some` of an empty value")
        }
        _ => None,
    })
}

/// Fails if the game that wrote the current file of `slot` could not load `input` as its replacement.
///
/// `is_exact` specifies whether `input` was parsed from exact JSON. A missing or damaged file gives no
/// information about the game's types, so the check then passes.
fn check_game_can_load(
    saves: &Saves,
    slot: &str,
    input: &Value,
    is_exact: bool,
    settings: &FileSettings,
) -> Result<()> {
    let Ok(bytes) = saves.export(slot) else { return Ok(()) };
    let stored = match SaveFile::open(bytes, settings) {
        Err(Error::NeedsKey | Error::WrongKey) => bail!("it is encrypted, so give the game's key with --key"),
        Err(_) => return Ok(()),
        Ok(stored) => stored,
    };
    let field_names = if is_exact { get_field_names(input) } else { Vec::new() };
    if stored.is_world() {
        ensure!(
            field_names.contains(&"$world"),
            "it holds a world, and the JSON does not; {EXACT_JSON_HINT}"
        );
        return Ok(());
    }
    ensure!(
        field_names.contains(&"$metadata") || stored.metadata.migrations.is_empty(),
        "it records applied migrations, which plain JSON omits, so the game would run them again; {EXACT_JSON_HINT}"
    );
    if !is_exact
        && let Ok(contents) = stored.contents()
        && let Some(lost_type) = find_type_lost_in_plain_json(&contents, input)
    {
        bail!("it holds {lost_type}, which the game could not load from plain JSON; {EXACT_JSON_HINT}");
    }
    Ok(())
}

/// Returns the largest backup count of any slot in `saves`, and at least [`DEFAULT_BACKUP_COUNT`].
///
/// This estimates the game's backup limit, so that `pack` does not evict backups that the game would keep.
fn estimate_backup_limit(saves: &Saves) -> Result<usize> {
    let mut backup_limit = DEFAULT_BACKUP_COUNT;
    for slot in saves.list()? {
        let backups = slot.retained_files.iter().filter(|file| file.reason == RetentionReason::Backup);
        backup_limit = backup_limit.max(backups.count());
    }
    Ok(backup_limit)
}

/// Writes `value` to `slot` in `directory`, and returns the size of the file in bytes.
fn write_to_slot(
    directory: &Path,
    slot: &str,
    value: Value,
    is_exact: bool,
    options: &Options,
) -> Result<u64> {
    let saves = open_saves(directory, options)?;
    check_game_can_load(&saves, slot, &value, is_exact, &options.to_file_settings()?)
        .with_context(|| format!("the slot {slot:?} was not replaced"))?;
    let backup_limit = estimate_backup_limit(&saves)?;
    Ok(saves.with_backups(backup_limit).start_save(slot, Snapshot::from_value(value)).wait()?.bytes)
}

/// Converts the JSON at `input_path` to a save at `output_path`.
///
/// An `output_path` that ends in `.save` is written as a slot, so the replaced file stays in its history.
pub fn pack_json(
    input_path: &Path,
    output_path: &Path,
    options: &Options,
    stdout: &mut dyn Write,
) -> CommandResult {
    let text = files::read_text(input_path)?;
    let spinner = start_spinner("packing", input_path);
    let settings = options.to_file_settings()?;
    let value = json::parse(&text, &settings.limits).with_context(|| format_path(input_path))?;
    let is_exact = json::is_exact(&text);
    drop(text);
    let field_names = get_field_names(&value);
    let is_plain_world = WORLD_FIELD_NAMES.iter().all(|name| field_names.contains(name));
    ensure!(
        !is_plain_world,
        "{} is the plain JSON of a world, without the types that the game needs; {EXACT_JSON_HINT}",
        format_path(input_path)
    );
    if files::is_standard_stream(output_path) {
        ensure!(
            !std::io::stdout().is_terminal(),
            "a save is binary; redirect standard output or name a file"
        );
        stdout.write_all(&Snapshot::from_value(value).into_bytes(&settings)?)?;
        return Ok(true);
    }
    let (directory, file_name) = split_path(output_path)?;
    let file_size = match parse_slot_file_name(file_name) {
        Some(slot) => write_to_slot(directory, slot, value, is_exact, options)?,
        None => {
            ensure!(s3::as_url(output_path).is_none(), "the name of a save in a bucket must end in .save");
            let bytes = Snapshot::from_value(value).into_bytes(&settings)?;
            files::replace_file(output_path, &bytes)?;
            bytes.len() as u64
        }
    };
    drop(spinner);
    if options.json {
        writeln!(stdout, "{}", json!({"file": format_path(output_path), "bytes": file_size}))?;
    }
    Ok(true)
}
