//! Replaces files atomically on any [`Disk`].
//!
//! After a crash a file has its old bytes or its new ones. Under the directory's lock, the sequence is: write
//! a temporary file, sync it, rename it over the old file, sync the directory. It assumes that a rename is
//! atomic and that a sync is honoured. `docs/architecture.md` goes through each crash case.
//!
//! `DirectoryStore` wraps this implementation of `Store`, the interface through which saves are read and
//! written. A `Write` has a precondition on the existing file (`expected`), and may ask to keep that file
//! under another name, as a backup (`retain`).

use std::io::{self, ErrorKind};
use std::time::Duration;

use bytes::Bytes;
use xxhash_rust::xxh3::xxh3_64;

use super::disk::{DirectoryLock, Disk};
use crate::store::{Expected, Pending, RetainRequest, Stamp, Store, StoredFile, Version, Write, Written};

/// Only the holder of the lock writes these files, so the next write reuses what a crash left.
const TEMP_FILE_NAME: &str = ".savestone-spare";
const TEMP_COPY_FILE_NAME: &str = ".savestone-copy";
/// A [`Version`] is the size of a file and a hash of this many of its first bytes.
const VERSION_PREFIX_BYTES: usize = 64;
/// The delay doubles from 1 ms, so these take 2 s in total.
const MAX_BUSY_RETRIES: u32 = 11;
/// `EIO` also comes from a cable, a drive that is waking, or a network volume. A bad sector repeats it.
const MEDIUM_FAILURE_RETRY_DELAYS: [Duration; 3] =
    [Duration::from_millis(1), Duration::from_millis(20), Duration::from_millis(200)];

#[derive(Debug)]
pub(super) struct DiskStore<D> {
    pub location: String,
    pub disk: D,
}

fn ignore_not_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

fn retry_while_busy<D: Disk, T>(disk: &D, call: impl Fn(&D) -> io::Result<T>) -> io::Result<T> {
    for retry in 0..MAX_BUSY_RETRIES {
        match call(disk) {
            Err(error) if disk.is_busy(&error) => std::thread::sleep(Duration::from_millis(1 << retry)),
            result => return result,
        }
    }
    call(disk)
}

fn write_and_sync(disk: &impl Disk, name: &str, pieces: &[Bytes]) -> io::Result<()> {
    disk.sync_file(retry_while_busy(disk, |disk| disk.write(name, pieces))?)
}

impl<D: Disk> DiskStore<D> {
    fn read_up_to(&self, name: &str, max_bytes: u64) -> io::Result<Option<StoredFile>> {
        let read = || retry_while_busy(&self.disk, |disk| disk.read(name, max_bytes));
        let mut result = read();
        for delay in MEDIUM_FAILURE_RETRY_DELAYS {
            if result.as_ref().is_err_and(|error| error.kind() == ErrorKind::InvalidData) {
                std::thread::sleep(delay);
                result = read();
            }
        }
        let Some((bytes, size)) = ignore_not_found(result)? else { return Ok(None) };
        let prefix_hash = xxh3_64(&bytes[..bytes.len().min(VERSION_PREFIX_BYTES)]);
        Ok(Some(StoredFile { bytes: bytes.into(), version: Version(format!("{size}-{prefix_hash:x}")) }))
    }

    /// Gives the file that `write` replaces the additional name `retain.name`. `is_symlink` tells that the
    /// file is a link, which a hard link would refer to in place of its content.
    fn retain_file(
        &self,
        write: &Write,
        retain: &RetainRequest,
        is_symlink: bool,
        temp_copy_name: &str,
    ) -> io::Result<()> {
        let link_result = if is_symlink {
            Err(ErrorKind::Unsupported.into())
        } else {
            self.disk.link(write.name, &retain.name)
        };
        // FAT and some network volumes have no hard links.
        if link_result.is_err_and(|error| error.kind() != ErrorKind::AlreadyExists) {
            match self.read_up_to(write.name, u64::MAX) {
                Ok(None) => {}
                Ok(Some(file)) => {
                    write_and_sync(&self.disk, temp_copy_name, &[file.bytes])?;
                    retry_while_busy(&self.disk, |disk| disk.rename(temp_copy_name, &retain.name))?;
                }
                // The caller could not read the file either. A bad sector must not block every save.
                Err(_) if write.expected == Expected::Anything && !is_symlink => {
                    retry_while_busy(&self.disk, |disk| disk.rename(write.name, &retain.name))?;
                }
                Err(error) => return Err(error),
            }
        }
        if retain.must_be_durable { retry_while_busy(&self.disk, D::sync_directory) } else { Ok(()) }
    }

    /// Performs `write` while holding `lock`. If the file is a symbolic link, its target is replaced.
    fn replace_file(&self, write: &Write, lock: &D::Lock) -> io::Result<()> {
        let suffix = lock.get_temp_suffix();
        let (target, temp_copy_name) =
            (self.disk.resolve_symlink(write.name), format!("{TEMP_COPY_FILE_NAME}{suffix}"));
        let (disk, name, temp_name) = match &target {
            // The lock does not cover the target's directory, so the name there is specific to this store.
            Some((disk, name)) => (
                disk,
                &**name,
                format!("{TEMP_FILE_NAME}-{:016x}{suffix}", xxh3_64(self.location.as_bytes())),
            ),
            None => (&self.disk, write.name, format!("{TEMP_FILE_NAME}{suffix}")),
        };
        let replace = || {
            // If the target's directory is missing, this error names the link.
            if target.is_some() && write.expected == Expected::Anything {
                self.read_up_to(write.name, 0)?;
            }
            write_and_sync(disk, &temp_name, write.pieces)?;
            if let Some(retain) = &write.retain {
                self.retain_file(write, retain, target.is_some(), &temp_copy_name)?;
            }
            retry_while_busy(disk, |disk| disk.rename(&temp_name, name))?;
            retry_while_busy(disk, D::sync_directory)
        };
        let result = replace();
        if result.is_err() {
            // This returns their space to a full disk.
            _ = disk.remove(&temp_name);
            _ = self.disk.remove(&temp_copy_name);
        }
        result
    }
}

impl<D: Disk> Store for DiskStore<D> {
    fn location(&self) -> &str {
        &self.location
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn read<'a>(&'a self, name: &'a str) -> Pending<'a, Option<StoredFile>> {
        Box::pin(async move { self.read_up_to(name, u64::MAX) })
    }

    fn read_start<'a>(&'a self, name: &'a str, length: usize) -> Pending<'a, Option<Bytes>> {
        Box::pin(async move { Ok(self.read_up_to(name, length as u64)?.map(|file| file.bytes)) })
    }

    fn read_stamp<'a>(&'a self, name: &'a str) -> Pending<'a, Option<Stamp>> {
        Box::pin(async move {
            let Some(attributes) = self.disk.read_attributes(name) else { return Ok(None) };
            let start = self.read_up_to(name, VERSION_PREFIX_BYTES as u64)?;
            Ok(start.map(|start| Stamp { version: start.version, attributes }))
        })
    }

    fn write<'a>(&'a self, write: Write<'a>) -> Pending<'a, Written> {
        Box::pin(async move {
            let lock = retry_while_busy(&self.disk, D::lock)?;
            if write.expected != Expected::Anything {
                let current = self.read_up_to(write.name, VERSION_PREFIX_BYTES as u64)?;
                if !write.expected.allows(current.as_ref().map(|file| &file.version)) {
                    return Ok(Written::Conflict);
                }
            }
            self.replace_file(&write, &lock).map(|()| Written::Durable)
        })
    }

    fn delete<'a>(&'a self, name: &'a str) -> Pending<'a, ()> {
        Box::pin(
            async move { ignore_not_found(retry_while_busy(&self.disk, |disk| disk.remove(name))).map(drop) },
        )
    }

    fn list(&self) -> Pending<'_, Vec<String>> {
        Box::pin(async move { Ok(ignore_not_found(self.disk.list())?.unwrap_or_default()) })
    }

    fn rename<'a>(&'a self, from: &'a str, to: &'a str) -> Pending<'a, Written> {
        Box::pin(async move {
            let _lock = retry_while_busy(&self.disk, D::lock)?;
            // On a volume that ignores case, `to` also opens `from` if the two differ only in case.
            let is_case_change = from.to_lowercase() == to.to_lowercase();
            let is_listed = || io::Result::Ok(self.disk.list()?.iter().any(|name| name == to));
            let exists = if is_case_change { is_listed()? } else { self.read_up_to(to, 0)?.is_some() };
            if exists {
                return Ok(Written::Conflict);
            }
            retry_while_busy(&self.disk, |disk| disk.rename(from, to))?;
            // Some of those volumes, such as Wine's, then do nothing. The intermediate name is that of
            // another slot, so a crash hides no save.
            if is_case_change && !is_listed()? {
                let intermediate_name = format!("~{to}");
                if self.read_up_to(&intermediate_name, 0)?.is_some() {
                    return Ok(Written::Conflict);
                }
                retry_while_busy(&self.disk, |disk| disk.rename(from, &intermediate_name))?;
                retry_while_busy(&self.disk, |disk| disk.rename(&intermediate_name, to))?;
            }
            Ok(Written::Durable)
        })
    }

    fn get_free_space(&self) -> Pending<'_, Option<u64>> {
        Box::pin(async move { self.disk.get_free_space().map(Some) })
    }
}
