//! Reads and writes the files that the command line names.
//!
//! An input path may be `-` for standard input, or an `s3://` URL. Regular files are replaced atomically,
//! which assumes an atomic rename.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::s3;

const WRITE_BUFFER_BYTES: usize = 64 << 10;

/// Returns whether `path` is `-`, which stands for standard input or standard output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Formats `path` for a message.
pub fn format_path(path: &Path) -> String {
    if is_standard_stream(path) { "standard input".to_owned() } else { path.display().to_string() }
}

fn read_standard_input() -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads all of a file, an S3 object or standard input.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    if let Some(url) = s3::as_url(path) {
        return s3::read_object(url);
    }
    let result = if is_standard_stream(path) { read_standard_input() } else { fs::read(path) };
    result.with_context(|| format!("could not read {}", format_path(path)))
}

/// Reads `path` as UTF-8, or in the encoding of its byte order mark, since PowerShell's `>` writes UTF-16.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = read_bytes(path)?;
    let (text, encoding, has_errors) = encoding_rs::UTF_8.decode(&bytes);
    if has_errors {
        let line_index = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER));
        bail!(
            "{}: line {} is not valid {}; save the file as UTF-8",
            format_path(path),
            line_index.unwrap_or(0) + 1,
            encoding.name()
        );
    }
    // A file without a byte order mark is not copied.
    let is_unchanged = matches!(text, Cow::Borrowed(text) if text.len() == bytes.len());
    Ok(if is_unchanged { String::from_utf8(bytes)? } else { text.into_owned() })
}

/// Replaces the contents of `path` with `bytes`, as [`replace_file_with`] does.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_file_with(path, |file| file.write_all(bytes))
}

/// Replaces the contents of `path` with the output of `write_contents`.
///
/// The output goes to `<path>.new`, which is synced and renamed, so after a crash `path` has either the old
/// contents or the new ones. If `path` exists and is not a regular file, such as `/dev/null` or a symbolic
/// link, it is written directly, because a rename would replace the device or the link itself.
pub fn replace_file_with(
    path: &Path,
    write_contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let is_special_file = path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file());
    let write_path = if is_special_file { path.to_owned() } else { path.with_added_extension("new") };
    let write_and_rename = || -> io::Result<()> {
        let mut writer = BufWriter::with_capacity(WRITE_BUFFER_BYTES, File::create(&write_path)?);
        if let (false, Ok(metadata)) = (is_special_file, path.metadata()) {
            // The file may have restricted permissions because it contains a secret.
            writer.get_ref().set_permissions(metadata.permissions())?;
        }
        write_contents(&mut writer)?;
        writer.flush()?;
        if !is_special_file {
            writer.get_ref().sync_all()?;
            fs::rename(&write_path, path)?;
        }
        Ok(())
    };
    write_and_rename().with_context(|| format!("could not write {}", path.display()))
}
