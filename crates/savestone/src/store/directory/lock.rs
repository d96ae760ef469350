//! The lock that excludes other writers to a directory.
//!
//! It is the system's file lock, which is released when the process dies. Some network and FUSE volumes
//! refuse such locks. There the lock is a file that is created exclusively, and a waiter breaks it if its
//! holder does not change for [`STALE_LOCK_TIMEOUT`].

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

#[cfg(unix)]
use rustix::io::Errno;

use super::disk::DirectoryLock;

pub(super) const LOCK_FILE_NAME: &str = ".savestone-lock";
const EXCLUSIVE_FILE_NAME: &str = ".savestone-busy";
pub(super) const STALE_LOCK_TIMEOUT: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

pub(super) enum SystemLock {
    /// The locked file.
    FileLock(File),
    /// The file at `path` contains `token`, which is random.
    ExclusiveFile { path: PathBuf, token: String },
}

impl DirectoryLock for SystemLock {
    fn get_temp_suffix(&self) -> &str {
        match self {
            Self::FileLock(_) => "",
            Self::ExclusiveFile { token, .. } => token,
        }
    }
}

impl Drop for SystemLock {
    fn drop(&mut self) {
        match self {
            // Closing the file releases the lock too, but Windows may take any time to do that.
            Self::FileLock(file) => _ = file.unlock(),
            // If a waiter has broken the lock, the file belongs to another writer.
            Self::ExclusiveFile { path, token } => {
                if fs::read_to_string(&path).is_ok_and(|content| content.is_empty() || content == *token) {
                    _ = fs::remove_file(path);
                }
            }
        }
    }
}

/// Blocks until it holds the system's exclusive lock on `file`.
pub(super) fn lock_file(file: &File) -> io::Result<()> {
    // The standard library has no file lock on Android.
    #[cfg(unix)]
    return Ok(rustix::io::retry_on_intr(|| {
        rustix::fs::flock(file, rustix::fs::FlockOperation::LockExclusive)
    })?);
    #[cfg(not(unix))]
    file.lock()
}

/// Returns whether `error` means that the volume has no file locks.
fn is_locking_unsupported(error: &io::Error) -> bool {
    // NFS gives `ENOLCK` without its lock service, and `EBADF` for a file that is open only for reading.
    #[cfg(unix)]
    let codes = [Errno::NOLCK, Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOSYS, Errno::INVAL, Errno::BADF]
        .map(Errno::raw_os_error);
    // Invalid function, not supported, invalid parameter, not implemented.
    #[cfg(not(unix))]
    let codes = [1, 50, 87, 120];
    error.raw_os_error().is_some_and(|code| codes.contains(&code))
}

/// Locks `directory`. `lock_file` takes the system's lock, and is a parameter so that tests can make it fail.
pub(super) fn lock_directory(
    directory: &Path,
    lock_file: fn(&File) -> io::Result<()>,
    stale_lock_timeout: Duration,
) -> io::Result<SystemLock> {
    let path = directory.join(LOCK_FILE_NAME);
    let file = match OpenOptions::new().write(true).create(true).truncate(false).open(&path) {
        // Restoring a directory from a backup may make its files read-only.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => File::open(&path).or(Err(error)),
        opened => opened,
    }?;
    match lock_file(&file) {
        Ok(()) => Ok(SystemLock::FileLock(file)),
        Err(error) if is_locking_unsupported(&error) => create_exclusive_file(directory, stale_lock_timeout),
        Err(error) => Err(error),
    }
}

fn create_exclusive_file(directory: &Path, stale_lock_timeout: Duration) -> io::Result<SystemLock> {
    let path = directory.join(EXCLUSIVE_FILE_NAME);
    let token = format!("-{:016x}", getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?);
    let (mut holder, mut held_since) = (None, Instant::now());
    loop {
        match File::create_new(&path) {
            Ok(mut file) => {
                // On a full disk the file stays empty, and still excludes other writers.
                _ = file.write_all(token.as_bytes());
                return Ok(SystemLock::ExclusiveFile { path, token });
            }
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error),
        }
        let current_holder = fs::read_to_string(&path).ok();
        if current_holder != holder {
            (holder, held_since) = (current_holder, Instant::now());
        } else if held_since.elapsed() > stale_lock_timeout {
            break_stale_lock(directory, holder.as_deref().unwrap_or_default())?;
            held_since = Instant::now();
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Deletes the lock of the holder `token`, after its temporary files. If that holder is still alive, its
/// rename then fails, so that holder cannot replace a file without a backup.
fn break_stale_lock(directory: &Path, token: &str) -> io::Result<()> {
    for entry in fs::read_dir(directory)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if !token.is_empty() && name.starts_with(".savestone-") && name.ends_with(token) {
            _ = fs::remove_file(directory.join(name));
        }
    }
    match fs::remove_file(directory.join(EXCLUSIVE_FILE_NAME)) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    use super::*;

    fn refuse_lock(_: &File) -> io::Result<()> {
        Err(Errno::NOLCK.into())
    }

    #[test]
    fn volume_without_file_locks_still_excludes_other_writers() {
        let (directory, is_held) = (tempfile::tempdir().unwrap(), AtomicBool::new(false));
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    for _ in 0..25 {
                        let _lock =
                            lock_directory(directory.path(), refuse_lock, STALE_LOCK_TIMEOUT).unwrap();
                        assert!(!is_held.swap(true, SeqCst));
                        std::thread::yield_now();
                        is_held.store(false, SeqCst);
                    }
                });
            }
        });
        assert!(!directory.path().join(EXCLUSIVE_FILE_NAME).exists());
    }

    #[test]
    fn lock_of_dead_process_is_broken_and_its_temp_file_is_deleted() {
        let (directory, timeout) = (tempfile::tempdir().unwrap(), Duration::from_millis(20));
        let stale_lock = lock_directory(directory.path(), refuse_lock, timeout).unwrap();
        let temp_path = directory.path().join(format!(".savestone-spare{}", stale_lock.get_temp_suffix()));
        fs::write(&temp_path, "partial").unwrap();

        let lock = lock_directory(directory.path(), refuse_lock, timeout).unwrap();
        assert!(!temp_path.exists());
        assert_ne!(lock.get_temp_suffix(), stale_lock.get_temp_suffix());
        drop(stale_lock);
        assert!(directory.path().join(EXCLUSIVE_FILE_NAME).exists(), "the old holder released the new lock");
    }

    #[test]
    fn other_lock_errors_fail_the_write() {
        let directory = tempfile::tempdir().unwrap();
        let result = lock_directory(directory.path(), |_| Err(Errno::IO.into()), STALE_LOCK_TIMEOUT);
        assert_eq!(result.err().and_then(|error| error.raw_os_error()), Some(Errno::IO.raw_os_error()));
    }
}
