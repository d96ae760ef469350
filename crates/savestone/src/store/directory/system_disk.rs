//! The [`Disk`] of a real directory.
//!
//! `DiskStore` builds its crash-safe writes from these calls, each of which is one file system operation with
//! its workarounds for particular platforms. Every `name` is a file in the directory `path`.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::mpsc::{SyncSender, sync_channel};

use bytes::Bytes;
#[cfg(unix)]
use rustix::io::Errno;

use super::disk::{Disk, is_busy_on_windows};
use super::lock::{STALE_LOCK_TIMEOUT, SystemLock, lock_directory, lock_file};
use super::stamp::{mark_file, read_marked_attributes};
use crate::store::MIN_STAMPED_FILE_BYTES;

/// Linux follows at most this many symbolic links in one path.
const MAX_SYMLINK_DEPTH: usize = 40;

/// Drops what it receives, on its own thread. Unix frees the blocks of a deleted file at its last close,
/// which takes as long as a sync, so a save does not wait for that.
static CLOSER: LazyLock<SyncSender<Box<dyn Send>>> = LazyLock::new(|| {
    let (sender, receiver) = sync_channel(4);
    let thread = std::thread::Builder::new().name("savestone-closer".to_owned());
    // Without the thread, every send fails and the sender closes the file itself.
    _ = thread.spawn(|| receiver.into_iter().for_each(drop));
    sender
});

/// Blocks until the files that were sent to [`CLOSER`] are closed, and their space is free.
fn wait_for_closer() {
    let (sender, receiver) = sync_channel::<()>(0);
    _ = CLOSER.send(Box::new(sender));
    _ = receiver.recv();
}

#[derive(Debug)]
pub(super) struct SystemDisk {
    pub path: PathBuf,
}

impl SystemDisk {
    /// Creates the directory and syncs its new ancestors, because a power cut that loses them loses the
    /// saves.
    pub fn create_directory(&self) -> io::Result<()> {
        let missing: Vec<&Path> = self.path.ancestors().take_while(|ancestor| !ancestor.is_dir()).collect();
        fs::create_dir_all(&self.path)?;
        missing.iter().filter_map(|directory| directory.parent()).try_for_each(sync_directory)
    }

    fn write_file(&self, name: &str, pieces: &[Bytes]) -> io::Result<File> {
        let path = self.path.join(name);
        let file = match File::create(&path) {
            // A temporary file that a crash left may have become read-only since, with its whole directory.
            Err(error) if error.kind() == ErrorKind::PermissionDenied && self.remove(name).is_ok() => {
                File::create(&path)
            }
            result => result,
        };
        let mut file = BufWriter::new(file?);
        pieces.iter().try_for_each(|piece| file.write_all(piece))?;
        let file = file.into_inner()?;
        if pieces.iter().map(|piece| piece.len() as u64).sum::<u64>() >= MIN_STAMPED_FILE_BYTES {
            // Without the mark, the next save reads the whole file.
            _ = mark_file(&file);
        }
        Ok(file)
    }

    fn read_file(&self, name: &str, max_bytes: u64) -> io::Result<(Vec<u8>, u64)> {
        let file = File::open(self.path.join(name))?;
        let (size, mut bytes) = (file.metadata()?.len(), Vec::new());
        bytes.try_reserve_exact(usize::try_from(size.min(max_bytes)).unwrap_or(usize::MAX))?;
        file.take(size.min(max_bytes)).read_to_end(&mut bytes)?;
        Ok((bytes, size))
    }
}

impl Disk for SystemDisk {
    type Lock = SystemLock;
    type File = File;

    fn lock(&self) -> io::Result<SystemLock> {
        match lock_directory(&self.path, lock_file, STALE_LOCK_TIMEOUT) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.create_directory()?;
                lock_directory(&self.path, lock_file, STALE_LOCK_TIMEOUT)
            }
            result => result,
        }
    }

    fn read(&self, name: &str, max_bytes: u64) -> io::Result<(Vec<u8>, u64)> {
        let error = match self.read_file(name, max_bytes) {
            Ok(read) => return Ok(read),
            Err(error) => error,
        };
        if is_medium_failure(&error) {
            return Err(io::Error::new(ErrorKind::InvalidData, error));
        }
        // A link into a volume that is not mounted must not look like a save that never existed.
        match self.resolve_symlink(name) {
            Some((target, _)) if error.kind() == ErrorKind::NotFound && !target.path.is_dir() => {
                Err(io::Error::other(format!(
                    "it is a symbolic link into {}, which does not exist",
                    target.path.display()
                )))
            }
            _ => Err(error),
        }
    }

    fn read_attributes(&self, name: &str) -> Option<String> {
        read_marked_attributes(&self.path.join(name))
    }

    fn write(&self, name: &str, pieces: &[Bytes]) -> io::Result<File> {
        match self.write_file(name, pieces) {
            Err(error) if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
                wait_for_closer();
                self.write_file(name, pieces)
            }
            result => result,
        }
    }

    fn sync_file(&self, file: File) -> io::Result<()> {
        sync_file(&file)
    }

    fn link(&self, from: &str, to: &str) -> io::Result<()> {
        fs::hard_link(self.path.join(from), self.path.join(to))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        let destination = self.path.join(to);
        let result = fs::rename(self.path.join(from), &destination);
        if cfg!(windows) {
            match result {
                // Windows does not document that flushing a directory makes a rename durable, so the renamed
                // file is flushed too.
                Ok(()) => _ = OpenOptions::new().write(true).open(&destination).map(|file| file.sync_all()),
                Err(_) => clear_read_only_attribute(&destination),
            }
        }
        result
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        let path = self.path.join(name);
        let open_file = if cfg!(unix) { File::open(&path).ok() } else { None };
        let result = fs::remove_file(&path);
        if cfg!(windows) && result.is_err() {
            clear_read_only_attribute(&path);
        }
        result?;
        if let Some(file) = open_file {
            _ = CLOSER.try_send(Box::new(file));
        }
        Ok(())
    }

    fn sync_directory(&self) -> io::Result<()> {
        sync_directory(&self.path)
    }

    fn list(&self) -> io::Result<Vec<String>> {
        let names = fs::read_dir(&self.path)?.map(|entry| Ok(entry?.file_name().into_string().ok()));
        names.filter_map(Result::transpose).collect()
    }

    /// A loop of links has no target, so a save replaces the link itself.
    fn resolve_symlink(&self, name: &str) -> Option<(Self, String)> {
        let mut path = self.path.join(fs::read_link(self.path.join(name)).ok()?);
        for _ in 0..MAX_SYMLINK_DEPTH {
            let directory = path.parent()?.to_owned();
            match fs::read_link(&path) {
                Ok(target) => path = directory.join(target),
                Err(_) => return Some((Self { path: directory }, path.file_name()?.to_str()?.to_owned())),
            }
        }
        None
    }

    fn get_free_space(&self) -> io::Result<u64> {
        wait_for_closer();
        fs4::available_space(&self.path)
    }

    fn is_busy(&self, error: &io::Error) -> bool {
        cfg!(windows) && is_busy_on_windows(error)
    }
}

/// Windows neither replaces nor deletes a read-only file, and reports that as it does a busy one. After this,
/// the next attempt succeeds.
fn clear_read_only_attribute(path: &Path) {
    if let Ok(metadata) = fs::metadata(path) {
        let mut permissions = metadata.permissions();
        #[expect(clippy::permissions_set_readonly_false, reason = "the lint is about Unix")]
        permissions.set_readonly(false);
        _ = fs::set_permissions(path, permissions);
    }
}

/// Returns whether `error` means that the content cannot be read, and not that the file is busy or
/// unreachable.
fn is_medium_failure(error: &io::Error) -> bool {
    #[cfg(unix)]
    let codes = [Errno::IO, Errno::BADMSG, Errno::ISDIR].map(Errno::raw_os_error);
    // CRC error, I/O device error, corrupt file.
    #[cfg(not(unix))]
    let codes = [23, 1117, 1392];
    error.raw_os_error().is_some_and(|code| codes.contains(&code))
}

/// Returns whether `error` means that the volume does not support the kind of sync that was requested.
fn is_sync_unsupported(error: &io::Error) -> bool {
    #[cfg(unix)]
    let codes = [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY, Errno::INVAL].map(Errno::raw_os_error);
    // Invalid function, not supported, invalid parameter.
    #[cfg(not(unix))]
    let codes = [1, 50, 87];
    error.raw_os_error().is_some_and(|code| codes.contains(&code))
}

fn sync_file(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // On Apple's systems `sync_all` is `F_FULLFSYNC`, which network and some external volumes refuse.
        #[cfg(unix)]
        Err(error) if is_sync_unsupported(&error) => Ok(rustix::fs::fsync(file)?),
        result => result,
    }
}

fn sync_directory(path: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    options.read(true);
    // Windows opens a directory only with `FILE_FLAG_BACKUP_SEMANTICS`, and flushes only with write access.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::custom_flags(options.write(true), 0x0200_0000);
    match options.open(path).and_then(|directory| sync_file(&directory)) {
        // Some volumes cannot sync a directory, and a parent such as `C:\` cannot be opened for it.
        Err(error) if is_sync_unsupported(&error) || error.kind() == ErrorKind::PermissionDenied => Ok(()),
        result => result,
    }
}
