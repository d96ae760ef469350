//! The subcommands `get` and `set`, which read and replace one value of a save by its path.
//!
//! `set` first copies the file to a new backup file. It does not use the bounded history of a *slot* (a named
//! save), from which repeated edits would evict the original, except in an S3 bucket.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use savestone::{FileSettings, SaveFile, SaveTree, ValuePath};
use savestone_format::Printable;
use savestone_format::json::{self, Notation};
use serde_json::json;

use crate::files::{self, format_path};
use crate::locations::{open_saves, resolve_slot};
use crate::options::Options;
use crate::progress::start_spinner;
use crate::s3;
use crate::status::CommandResult;

const LOCK_TIMEOUT: Duration = Duration::from_secs(30);
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(10);

fn open_tree(bytes: Vec<u8>, file_path: &Path, settings: &FileSettings) -> Result<SaveTree> {
    let _spinner = start_spinner("decoding", file_path);
    SaveFile::open(bytes, settings).and_then(SaveTree::new).with_context(|| format_path(file_path))
}

/// Prints the value at `path_text` as plain JSON.
pub fn print_value(
    file_path: &Path,
    path_text: &str,
    options: &Options,
    stdout: &mut dyn Write,
) -> CommandResult {
    let path: ValuePath = path_text.parse()?;
    let tree = open_tree(files::read_bytes(file_path)?, file_path, &options.to_file_settings()?)?;
    let value = tree.get_value(&path).with_context(|| format_path(file_path))?;
    json::write(stdout, &value, Notation::Plain)?;
    writeln!(stdout)?;
    Ok(true)
}

/// Excludes other `set` commands on one file while it exists.
struct EditLock(PathBuf);

impl EditLock {
    /// The save itself cannot be locked, because it is replaced by a rename.
    fn acquire(file_path: &Path) -> Result<Self> {
        let real_path =
            file_path.canonicalize().with_context(|| format!("could not read {}", file_path.display()))?;
        let lock_path = real_path.with_added_extension("editing");
        let deadline = Instant::now() + LOCK_TIMEOUT;
        loop {
            match File::create_new(&lock_path) {
                Ok(_) => return Ok(Self(lock_path)),
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                    return Err(error)
                        .with_context(|| format!("could not write beside {}", file_path.display()));
                }
                Err(_) if Instant::now() < deadline => std::thread::sleep(LOCK_POLL_INTERVAL),
                Err(_) => bail!(
                    "another `savestone set` is changing the file; if none is, delete {}",
                    lock_path.display()
                ),
            }
        }
    }
}

impl Drop for EditLock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}

/// Writes `bytes` to the first of `FILE.bak`, `FILE.2.bak` and so on that does not exist, and returns its path.
fn write_backup_file(file_path: &Path, bytes: &[u8]) -> io::Result<PathBuf> {
    let mut number = 1;
    loop {
        let extension = if number == 1 { "bak".to_owned() } else { format!("{number}.bak") };
        let backup_path = file_path.with_added_extension(extension);
        match File::create_new(&backup_path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            result => {
                let mut file = result?;
                file.set_permissions(file_path.metadata()?.permissions())?;
                file.write_all(bytes)?;
                file.sync_all()?;
                return Ok(backup_path);
            }
        }
    }
}

/// Replaces the file at `file_path`, which contains `old_bytes`, and returns the path of its backup.
fn replace_with_backup(
    file_path: &Path,
    old_bytes: &[u8],
    new_bytes: Vec<u8>,
    options: &Options,
) -> Result<Option<String>> {
    let check_is_unchanged = || {
        ensure!(
            files::read_bytes(file_path)? == old_bytes,
            "{} has just changed; close the game and try again",
            format_path(file_path)
        );
        Ok(())
    };
    if s3::as_url(file_path).is_some() {
        let (directory, slot) = resolve_slot(file_path, None)?;
        let saves = open_saves(directory, options)?;
        check_is_unchanged()?;
        saves.import(slot, new_bytes)?;
        let newest_entry = saves.list_history(slot)?.into_iter().next();
        return Ok(newest_entry.map(|entry| format_path(&file_path.with_file_name(entry.file_name))));
    }
    let backup_path = write_backup_file(file_path, old_bytes)
        .with_context(|| format!("could not write a backup of {}", file_path.display()))?;
    check_is_unchanged()?;
    // The target of a symbolic link can be replaced atomically.
    files::replace_file(&file_path.canonicalize()?, &new_bytes)?;
    Ok(Some(format_path(&backup_path)))
}

/// Replaces the value at `path_text` with `value_text`. A save from standard input goes to standard output.
pub fn set_value(
    file_path: &Path,
    path_text: &str,
    value_text: &str,
    options: &Options,
    stdout: &mut dyn Write,
) -> CommandResult {
    let path: ValuePath = path_text.parse()?;
    let settings = options.to_file_settings()?;
    let is_local_file = !files::is_standard_stream(file_path) && s3::as_url(file_path).is_none();
    let _lock = if is_local_file { Some(EditLock::acquire(file_path)?) } else { None };
    let old_bytes = files::read_bytes(file_path)?;
    let mut tree = open_tree(old_bytes.clone(), file_path, &settings)?;
    let old_value = tree.get_value(&path).with_context(|| format_path(file_path))?;
    let replacement = json::parse_replacement(value_text, &old_value, &settings.limits)
        .context("could not read VALUE as JSON")?;
    tree.set_value(&path, replacement).with_context(|| format_path(file_path))?;
    let new_value = tree.get_value(&path)?;
    let new_bytes = tree.to_bytes(&settings)?;

    if files::is_standard_stream(file_path) {
        ensure!(!io::stdout().is_terminal(), "a save is binary; redirect standard output or name a file");
        stdout.write_all(&new_bytes)?;
        return Ok(true);
    }
    let is_changed = new_value != old_value;
    let backup_path =
        if is_changed { replace_with_backup(file_path, &old_bytes, new_bytes, options)? } else { None };
    if options.json {
        writeln!(stdout, "{}", json!({"changed": is_changed, "backup": backup_path}))?;
    } else if is_changed {
        writeln!(stdout, "{path}: {old_value} -> {new_value}")?;
        if let Some(backup_path) = backup_path {
            writeln!(stdout, "the previous file is {}", Printable(&backup_path))?;
        }
    } else {
        writeln!(stdout, "{path} is {old_value} already")?;
    }
    Ok(true)
}
