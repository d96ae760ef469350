//! The file system calls that a directory store makes, one method for each step that can fail.
//!
//! `SystemDisk` implements them for a real directory. `FakeDisk` simulates failures and power loss in tests.

use std::io;

use bytes::Bytes;

/// Excludes other writers to a directory until it is dropped or the process dies.
pub(super) trait DirectoryLock {
    /// Returns the text that the holder appends to the names of its temporary files. It is not empty if the
    /// lock can be broken (taken over after a timeout), so that two holders never write the same file.
    fn get_temp_suffix(&self) -> &str;
}

/// One directory. Every `name` is the name of a file in it.
pub(super) trait Disk: Sized + Send + Sync + 'static {
    type Lock: DirectoryLock;
    type File;

    /// Blocks until it holds the lock. Creates the directory if it is missing.
    fn lock(&self) -> io::Result<Self::Lock>;
    /// Returns up to `max_bytes` from the start of a file, and its size. An error of the kind
    /// [`io::ErrorKind::InvalidData`] means that the medium failed.
    fn read(&self, name: &str, max_bytes: u64) -> io::Result<(Vec<u8>, u64)>;
    /// Returns text that changes with each modification of the file, or `None` if one could go unnoticed.
    fn read_attributes(&self, name: &str) -> Option<String>;
    /// Creates or truncates `name`, and writes the concatenation of `pieces`.
    /// Until `sync_file` returns, a crash may keep any part of the bytes, or none.
    fn write(&self, name: &str, pieces: &[Bytes]) -> io::Result<Self::File>;
    fn sync_file(&self, file: Self::File) -> io::Result<()>;
    /// Creates a hard link. A crash may undo it until `sync_directory` returns.
    fn link(&self, from: &str, to: &str) -> io::Result<()>;
    /// Replaces `to` if it exists. Atomic, but a crash may undo it until `sync_directory` returns.
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;
    fn remove(&self, name: &str) -> io::Result<()>;
    fn sync_directory(&self) -> io::Result<()>;
    fn list(&self) -> io::Result<Vec<String>>;
    /// If `name` is a symbolic link, returns the directory and the name of its final target.
    fn resolve_symlink(&self, name: &str) -> Option<(Self, String)>;
    fn get_free_space(&self) -> io::Result<u64>;
    /// Returns whether the call that failed with `error` may succeed in a moment.
    fn is_busy(&self, error: &io::Error) -> bool;
}

/// Returns whether `error` is access denied, a sharing violation or a lock violation. Windows reports these
/// while a virus scanner or an indexer has a file open.
pub(super) fn is_busy_on_windows(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(5 | 32 | 33))
}
