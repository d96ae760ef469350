//! Resolves a path or an `s3://` URL on the command line to a save directory and a slot name.
//!
//! A *slot* is a named save: the slot `quick` is the file `quick.save`. `Saves` is the library's handle for
//! all slots in a directory. The subcommands that list or replace slots call these functions.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use savestone::Saves;

use crate::options::Options;
use crate::s3;

/// Opens the slots in `directory` with the decoding limits and the encryption key of `options`.
///
/// `directory` is an `s3://` URL or an existing directory; it is never created.
pub fn open_saves(directory: &Path, options: &Options) -> Result<Saves> {
    let saves = if let Some(url) = s3::as_url(directory) {
        s3::open_saves(url)?.overwriting()
    } else {
        ensure!(directory.is_dir(), "{} is not a directory", directory.display());
        Saves::open(directory)?
    };
    let settings = options.to_file_settings()?;
    let mut saves = saves.with_limits(settings.limits).accepting_unencrypted();
    if let Some(key) = settings.key {
        saves = saves.with_key(key);
    }
    Ok(saves)
}

/// Returns the directory and the file name of `path`. The directory of a bare file name is `.`.
pub fn split_path(path: &Path) -> Result<(&Path, &str)> {
    let file_name = path
        .file_name()
        .and_then(|name| name.to_str())
        .with_context(|| format!("{} does not name a file", path.display()))?;
    let directory = match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    };
    Ok((directory, file_name))
}

/// Returns the slot name if `file_name` is `<slot>.save`.
///
/// The extension is case-insensitive, because on Windows and macOS `quick.SAVE` is the file of `quick` too.
pub fn parse_slot_file_name(file_name: &str) -> Option<&str> {
    let (slot, extension) = file_name.rsplit_once('.')?;
    if extension.eq_ignore_ascii_case("save") { Some(slot) } else { None }
}

/// Returns the directory and the slot name. `location` is a directory if `slot` is given, and otherwise the
/// slot's file.
pub fn resolve_slot<'a>(location: &'a Path, slot: Option<&'a str>) -> Result<(&'a Path, &'a str)> {
    if let Some(slot) = slot {
        return Ok((location, slot));
    }
    let (directory, file_name) = split_path(location)?;
    let slot = parse_slot_file_name(file_name)
        .context("name a file that ends in .save, or a directory and a slot")?;
    Ok((directory, slot))
}
