//! Files in a directory of the local file system.
//!
//! This is the `Store` that `Saves::open` uses outside a browser. `DirectoryStore` only hides a type
//! parameter: `DiskStore` has the crash-safe sequence of a write, over a `Disk` that is real (`SystemDisk`)
//! or simulated (`FakeDisk`).

mod disk;
mod disk_store;
#[cfg(test)]
mod fake_disk;
mod lock;
mod stamp;
mod system_disk;
#[cfg(test)]
mod tests;

use std::io;
use std::path::Path;

use bytes::Bytes;

use super::{Pending, Stamp, Store, StoredFile, Write, Written};
use disk_store::DiskStore;
use system_disk::SystemDisk;

/// Files in a directory of the local file system. Each call does all its work when its future is first
/// polled.
#[derive(Debug)]
pub struct DirectoryStore(DiskStore<SystemDisk>);

impl DirectoryStore {
    /// Opens `directory`, and creates it if it is missing.
    ///
    /// # Errors
    /// If the directory cannot be created.
    pub fn open(directory: impl AsRef<Path>) -> io::Result<Self> {
        let disk = SystemDisk { path: std::path::absolute(directory)? };
        disk.create_directory()?;
        let path = disk.path.canonicalize().unwrap_or(disk.path);
        // On Windows, `path` begins with `\\?\`, which lifts the limit on its length but confuses a player.
        Ok(Self(DiskStore {
            location: dunce::simplified(&path).display().to_string(),
            disk: SystemDisk { path },
        }))
    }
}

impl Store for DirectoryStore {
    fn location(&self) -> &str {
        self.0.location()
    }

    fn is_shared(&self) -> bool {
        self.0.is_shared()
    }

    fn read<'a>(&'a self, name: &'a str) -> Pending<'a, Option<StoredFile>> {
        self.0.read(name)
    }

    fn read_start<'a>(&'a self, name: &'a str, length: usize) -> Pending<'a, Option<Bytes>> {
        self.0.read_start(name, length)
    }

    fn read_stamp<'a>(&'a self, name: &'a str) -> Pending<'a, Option<Stamp>> {
        self.0.read_stamp(name)
    }

    fn write<'a>(&'a self, write: Write<'a>) -> Pending<'a, Written> {
        self.0.write(write)
    }

    fn delete<'a>(&'a self, name: &'a str) -> Pending<'a, ()> {
        self.0.delete(name)
    }

    fn list(&self) -> Pending<'_, Vec<String>> {
        self.0.list()
    }

    fn rename<'a>(&'a self, from: &'a str, to: &'a str) -> Pending<'a, Written> {
        self.0.rename(from, to)
    }

    fn get_free_space(&self) -> Pending<'_, Option<u64>> {
        self.0.get_free_space()
    }
}
