//! The subcommands `history` and `restore`, which list and restore a slot's backups and archived files.
//!
//! A *slot* is a named save, stored as `NAME.save`, and its *history* is the files that it replaced. Those
//! are *backups*, which later saves rotate out, or are *archived* because they may contain data that the
//! newer save lacks. `Saves` is the library's handle for a directory of slots, and a *playthrough* is all
//! saves that descend from one new game.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use savestone::{Error, HistoryEntry, Saves};
use savestone_format::Printable;
use serde_json::{Value as Json, json};

use crate::locations::{open_saves, parse_slot_file_name, resolve_slot, split_path};
use crate::options::Options;
use crate::status::CommandResult;
use crate::time::{format_play_time, format_time, to_unix_seconds};

/// The limit on a column's padding. A formatting width must fit in 16 bits, and the game version in a file
/// can have any length.
const MAX_COLUMN_WIDTH: usize = 60;

/// Lists the history of `slot`, newest first. Fails if the slot has neither a file nor a history.
fn list_existing_history(saves: &Saves, slot: &str) -> Result<Vec<HistoryEntry>> {
    let history = saves.list_history(slot)?;
    if history.is_empty()
        && let Err(error @ Error::NotFound { .. }) = saves.export(slot)
    {
        return Err(error.into());
    }
    Ok(history)
}

fn format_entry_as_json(entry_number: usize, entry: &HistoryEntry) -> Json {
    let metadata = entry.metadata.as_ref();
    json!({
        "number": entry_number,
        "file": entry.file_name,
        "reason": format!("{:?}", entry.reason),
        "saved_at": to_unix_seconds(metadata.and_then(|metadata| metadata.saved_at)),
        "play_seconds": metadata.map(|metadata| metadata.play_time.as_secs()),
        "game_version": metadata.and_then(|metadata| metadata.game_version.as_ref()),
        "playthrough": metadata.and_then(|metadata| metadata.get_playthrough()).map(|id| id.to_string()),
        "title": metadata.map(|metadata| &metadata.title),
        "level": metadata.and_then(|metadata| metadata.level.as_ref()),
    })
}

fn print_history_table(history: Vec<HistoryEntry>, stdout: &mut dyn Write) -> io::Result<()> {
    let mut rows = vec![["", "saved at", "play time", "version", "reason", "file"].map(str::to_owned)];
    for (entry_number, entry) in (1..).zip(history) {
        let metadata = entry.metadata.unwrap_or_default();
        rows.push([
            format!("{entry_number}"),
            format_time(metadata.saved_at),
            format_play_time(metadata.play_time),
            Printable(metadata.game_version.as_deref().unwrap_or("-")).to_string(),
            entry.reason.to_string(),
            Printable(&entry.file_name).to_string(),
        ]);
    }
    // The last column, the file name, is not padded.
    let column_widths: [usize; 5] = std::array::from_fn(|column_index| {
        let max_cell_width = rows.iter().map(|row| row[column_index].chars().count()).max();
        max_cell_width.unwrap_or(0).min(MAX_COLUMN_WIDTH)
    });
    for [padded_cells @ .., file_name] in &rows {
        for (cell, width) in padded_cells.iter().zip(column_widths) {
            write!(stdout, "{cell:width$}  ")?;
        }
        writeln!(stdout, "{file_name}")?;
    }
    Ok(())
}

/// Prints a slot's history, newest first, with entries numbered from 1.
pub fn print_history(
    location: &Path,
    slot: Option<&str>,
    options: &Options,
    stdout: &mut dyn Write,
) -> CommandResult {
    let (directory, slot) = resolve_slot(location, slot)?;
    let history = list_existing_history(&open_saves(directory, options)?, slot)?;
    if options.json {
        let rows: Json = (1..)
            .zip(&history)
            .map(|(entry_number, entry)| format_entry_as_json(entry_number, entry))
            .collect();
        writeln!(stdout, "{rows}")?;
    } else {
        print_history_table(history, stdout)?;
    }
    Ok(true)
}

/// Makes a history entry the slot's current save.
///
/// Either `path` is the slot's file and `selector` is the entry's 1-based number or file name, or `path` is
/// the entry's own file and `selector` is `None`.
pub fn restore_entry(
    path: &Path,
    selector: Option<&str>,
    options: &Options,
    stdout: &mut dyn Write,
) -> CommandResult {
    let (directory, file_name) = split_path(path)?;
    let (slot, selector) = match (parse_slot_file_name(file_name), selector) {
        (Some(slot), Some(selector)) => (slot, selector.trim()),
        (Some(_), None) => bail!("add the number of the entry to restore; `savestone history` lists them"),
        (None, selector) => {
            ensure!(
                selector.is_none(),
                "if ENTRY is given, FILE must be the slot's file, which ends in .save"
            );
            let (slot, _suffix) = file_name
                .rsplit_once(".save.")
                .with_context(|| format!("{file_name:?} is not a file from a slot's history"))?;
            (slot, file_name)
        }
    };
    // The game's backup limit is unknown and may exceed the default, so no file is evicted.
    let saves = open_saves(directory, options)?.with_backups(usize::MAX);
    let history = list_existing_history(&saves, slot)?;
    let entry = match selector.parse::<usize>() {
        Ok(0) => None,
        Ok(entry_number) => history.get(entry_number - 1),
        Err(_) => history.iter().find(|entry| entry.file_name == selector),
    };
    let entry = entry.with_context(|| {
        format!("the history of {slot:?} has no entry {selector:?}; its entry count is {}", history.len())
    })?;
    saves.restore(entry).with_context(|| format!("could not restore {:?}", entry.file_name))?;
    if options.json {
        writeln!(stdout, "{}", json!({"slot": slot, "restored": entry.file_name}))?;
    } else {
        writeln!(stdout, "restored {slot:?} from {:?}; what it replaced is in the history", entry.file_name)?;
    }
    Ok(true)
}
