//! Extracts a file from a map's MPQ archive.
//!
//! Map protectors corrupt archives deliberately, so the sizes and flags in an archive are not trusted.
//!
//! A Warcraft III map file is an archive in Blizzard's MPQ format, which the crate `war3_mpq` reads. A *map
//! protector* is a tool that stops others from opening a map in the editor.

use std::io::{Error, ErrorKind, Result};

use war3_mpq::{Archive, File};

/// The block flag for PKWARE implode, the oldest MPQ compression method.
const IMPLODED_FLAG: u32 = 0x100;

/// Returns the block flags of `file`. `war3_mpq` exposes them only in its `Debug` output.
fn get_block_flags(file: &File) -> Option<u32> {
    let debug_text = format!("{file:?}");
    debug_text.split_once("flags: ")?.1.split(' ').next()?.parse().ok()
}

/// Returns the contents of the file `name`, or `None` if `archive` has no such file.
///
/// A file larger than `max_bytes` is not read. The result is then `max_bytes + 1` zeros, which fails the
/// caller's size check.
pub(super) fn extract_file(archive: &mut Archive, name: &str, max_bytes: usize) -> Result<Option<Vec<u8>>> {
    let file = match archive.open_file(name) {
        Ok(file) => file,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        // `war3_mpq` reports an empty file as an error whose message is the file's name.
        Err(error) if error.to_string() == name => return Ok(Some(Vec::new())),
        Err(error) => return Err(error),
    };
    // `war3_mpq` may loop forever on an imploded file, and decodes only very short ones correctly.
    if get_block_flags(&file).is_none_or(|flags| flags & IMPLODED_FLAG != 0) {
        return Err(Error::other("it is imploded; save the map again in the World Editor"));
    }
    let mut bytes = vec![0; (file.size() as usize).min(max_bytes + 1)];
    if bytes.len() <= max_bytes && file.read(archive, &mut bytes)? != bytes.len() {
        return Err(Error::other("it is truncated"));
    }
    Ok(Some(bytes))
}
