//! An in-memory store with fault injection: limited capacity, failing deletions, or a crash at a chosen step.
//!
//! The other test modules pass it to `Saves::in_store`, and inspect or change its files directly. A `Store`
//! is a flat set of files. Its `write` is a compare-and-swap, which may *retain* the old file under another
//! name, as a backup. A *step* is one change to the set of files.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex, MutexGuard};

use savestone::store::{Bytes, Pending, Store, StoredFile, Version, Write, Written};

#[derive(Default)]
pub struct State {
    pub files: BTreeMap<String, Bytes>,
    /// The maximum total size of the files. A write needs space for the old file and the new one.
    pub capacity: Option<usize>,
    /// After this many further changes, every change fails.
    pub steps_until_crash: Option<usize>,
    pub fails_deletions: bool,
    /// A file that should be retained under a name with this suffix is dropped instead. `retention_model`
    /// sets it to show that its checks detect a loss.
    pub discarded_suffix: Option<&'static str>,
}

impl State {
    fn get_free_space(&self) -> Option<usize> {
        Some(self.capacity?.saturating_sub(self.files.values().map(Bytes::len).sum()))
    }

    fn take_step(&mut self) -> io::Result<()> {
        if let Some(steps) = &mut self.steps_until_crash {
            *steps = steps
                .checked_sub(1)
                .ok_or_else(|| io::Error::other("simulated crash: `steps_until_crash` reached 0"))?;
        }
        Ok(())
    }

    fn insert_retained_file(&mut self, name: &str, bytes: Bytes) {
        if !self.discarded_suffix.is_some_and(|suffix| name.ends_with(suffix)) {
            self.files.insert(name.to_owned(), bytes);
        }
    }
}

/// Clones share the state.
#[derive(Clone, Default)]
pub struct FaultyStore(Arc<Mutex<State>>);

impl FaultyStore {
    pub fn lock_state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn get_file(&self, name: &str) -> Bytes {
        self.lock_state().files[name].clone()
    }

    /// Replaces a file without going through `Saves`, to simulate cloud sync or corruption.
    pub fn set_file(&self, name: &str, bytes: impl Into<Bytes>) {
        self.lock_state().files.insert(name.to_owned(), bytes.into());
    }

    pub fn count_files(&self) -> usize {
        self.lock_state().files.len()
    }
}

/// Identifies a file by its size and its first 64 bytes, which include the checksums in a save's header.
fn compute_version(bytes: &Bytes) -> Version {
    Version(format!("{} {:?}", bytes.len(), &bytes[..bytes.len().min(64)]))
}

impl Store for FaultyStore {
    fn location(&self) -> &str {
        "faulty"
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn read<'a>(&'a self, name: &'a str) -> Pending<'a, Option<StoredFile>> {
        let bytes = self.lock_state().files.get(name).cloned();
        Box::pin(async { Ok(bytes.map(|bytes| StoredFile { version: compute_version(&bytes), bytes })) })
    }

    fn write<'a>(&'a self, write: Write<'a>) -> Pending<'a, Written> {
        Box::pin(async move {
            let mut state = self.lock_state();
            let bytes = Bytes::from(write.pieces.concat());
            let current = state.files.get(write.name).cloned();
            if !write.expected.allows(current.as_ref().map(compute_version).as_ref()) {
                return Ok(Written::Conflict);
            }
            if state.get_free_space().is_some_and(|free_space| free_space < bytes.len()) {
                return Err(ErrorKind::StorageFull.into());
            }
            if let Some((retain_request, current)) = write.retain.zip(current) {
                state.take_step()?;
                state.insert_retained_file(&retain_request.name, current);
            }
            state.take_step()?;
            state.files.insert(write.name.to_owned(), bytes);
            Ok(Written::Durable)
        })
    }

    fn delete<'a>(&'a self, name: &'a str) -> Pending<'a, ()> {
        Box::pin(async move {
            let mut state = self.lock_state();
            if state.fails_deletions {
                return Err(ErrorKind::PermissionDenied.into());
            }
            state.take_step()?;
            state.files.remove(name);
            Ok(())
        })
    }

    fn list(&self) -> Pending<'_, Vec<String>> {
        Box::pin(async { Ok(self.lock_state().files.keys().cloned().collect()) })
    }

    fn rename<'a>(&'a self, from: &'a str, to: &'a str) -> Pending<'a, Written> {
        Box::pin(async move {
            let mut state = self.lock_state();
            if state.files.contains_key(to) {
                return Ok(Written::Conflict);
            }
            state.take_step()?;
            let bytes = state.files.remove(from).ok_or(ErrorKind::NotFound)?;
            state.insert_retained_file(to, bytes);
            Ok(Written::Durable)
        })
    }

    fn get_free_space(&self) -> Pending<'_, Option<u64>> {
        Box::pin(async { Ok(self.lock_state().get_free_space().map(|bytes| bytes as u64)) })
    }
}
