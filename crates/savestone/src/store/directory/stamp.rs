//! Detects that a file has been modified, from its attributes alone.
//!
//! A modification time is too coarse for that, because two writes within one tick of the file system's clock
//! leave the same time. So a save sets the time of its file to a *marked* one, whose fraction of a
//! millisecond is a constant. Any later write replaces it with the clock's time. A file system that rounds
//! times drops the mark, and its files have no stamp.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

const NANOS_PER_MILLI: u32 = 1_000_000;
/// A multiple of 100, because NTFS counts in units of 100 ns.
const MARK_NANOS: u32 = 731_900;

fn get_submillisecond_nanos(time: SystemTime) -> Option<u32> {
    Some(time.duration_since(UNIX_EPOCH).ok()?.subsec_nanos() % NANOS_PER_MILLI)
}

/// Sets the modification time of `file` to a marked one, less than 2 ms ago.
pub(super) fn mark_file(file: &File) -> io::Result<()> {
    let now = SystemTime::now();
    let nanos = get_submillisecond_nanos(now).ok_or(io::ErrorKind::Unsupported)?;
    file.set_modified(now - Duration::from_nanos((nanos + NANOS_PER_MILLI - MARK_NANOS).into()))
}

/// Returns the attributes of the file at `path` as text, or `None` if its modification time is not marked.
pub(super) fn read_marked_attributes(path: &Path) -> Option<String> {
    let metadata = fs::metadata(path).ok()?;
    let modified_at = metadata.modified().ok()?;
    if get_submillisecond_nanos(modified_at)? != MARK_NANOS {
        return None;
    }
    // These also detect a program that restores the modification time after it has written.
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let identity = metadata.created().ok();
    Some(format!("{modified_at:?} {identity:?}"))
}
