//! The subcommands `list` and `recover`, which check and repair the slots of a save directory.
//!
//! A *slot* is a named save, stored as `NAME.save`. It retains the files that it replaced: as *backups*,
//! which later saves rotate out, or *archived*, if they may contain data that the newer save lacks. A
//! *playthrough* is all saves that descend from one new game. A result of `Ok(false)` gives exit code 1.

use std::io::Write;
use std::path::Path;

use savestone::RetentionReason;
use savestone_format::Printable;
use serde_json::json;

use crate::locations::{open_saves, resolve_slot};
use crate::options::Options;
use crate::progress::start_spinner;
use crate::status::CommandResult;
use crate::time::to_unix_seconds;

/// Verifies each slot in `directory` and prints a row for it. Returns whether all slots are intact.
pub fn list_slots(directory: &Path, options: &Options, stdout: &mut dyn Write) -> CommandResult {
    let saves = open_saves(directory, options)?;
    let slots = saves.list()?;
    let name_width = slots.iter().map(|slot| slot.name.chars().count()).fold("slot".len(), usize::max);
    if !options.json {
        writeln!(
            stdout,
            "{:name_width$} {:>11} {:>7} {:>9}  status, title and level",
            "slot", "bytes", "backups", "archived"
        )?;
    }
    let mut json_rows = Vec::new();
    let mut is_success = true;
    for slot in slots {
        let spinner = start_spinner("checking", &directory.join(&slot.name));
        let error_message = saves.verify(&slot.name).err().map(|error| error.to_string());
        drop(spinner);
        is_success &= error_message.is_none();

        let playthrough = slot.metadata.as_ref().ok().and_then(|metadata| metadata.get_playthrough());
        let metadata = slot.metadata.unwrap_or_default();
        let mut backup_names = Vec::new();
        let mut archived_names = Vec::new();
        for file in &slot.retained_files {
            if file.reason == RetentionReason::Backup {
                backup_names.push(&file.file_name);
            } else {
                archived_names.push(&file.file_name);
            }
        }

        if options.json {
            json_rows.push(json!({
                "slot": slot.name,
                "bytes": slot.bytes,
                "ok": error_message.is_none(),
                "error": error_message,
                "backups": backup_names,
                "set_aside": archived_names,
                "title": metadata.title,
                "level": metadata.level,
                "game_version": metadata.game_version,
                "play_seconds": metadata.play_time.as_secs(),
                "saved_at": to_unix_seconds(metadata.saved_at),
                "playthrough": playthrough.map(|id| id.to_string()),
            }));
        } else {
            let status = error_message.as_deref().unwrap_or("ok");
            let mut details = vec![status, &metadata.title, metadata.level.as_deref().unwrap_or("")];
            details.retain(|text| !text.is_empty());
            writeln!(
                stdout,
                "{:name_width$} {:>11} {:>7} {:>9}  {}",
                slot.name,
                slot.bytes,
                backup_names.len(),
                archived_names.len(),
                Printable(&details.join("  "))
            )?;
        }
    }
    if options.json {
        writeln!(stdout, "{}", json!(json_rows))?;
    }
    Ok(is_success)
}

/// Restores the newest intact backup of a damaged or missing slot, which for an autosave may be another
/// autosave. An intact slot is left unchanged. `location` is a directory if `slot` is given, and otherwise
/// the slot's file.
pub fn recover_slot(
    location: &Path,
    slot: Option<&str>,
    options: &Options,
    stdout: &mut dyn Write,
) -> CommandResult {
    let (directory, slot) = resolve_slot(location, slot)?;
    let restored_backup = open_saves(directory, options)?.repair(slot)?.backup;
    if options.json {
        let file_name = restored_backup.map(|backup| backup.file_name);
        writeln!(stdout, "{}", json!({"slot": slot, "backup": file_name}))?;
    } else if let Some(backup) = restored_backup {
        writeln!(stdout, "restored {slot:?} from {backup}; any later progress is not in it")?;
    } else {
        writeln!(stdout, "{slot:?} is good; nothing was changed")?;
    }
    Ok(true)
}
