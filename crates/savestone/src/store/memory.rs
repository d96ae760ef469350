//! A store in memory, for tests and for games that persist the bytes themselves. Nothing outlives the
//! process.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use super::interface::{Pending, Store, StoredFile, Version, Write, Written};

/// Files in memory. Clones share them.
///
/// ```
/// use savestone::{Saves, store::MemoryStore};
///
/// let store = MemoryStore::default();
/// Saves::in_store(store.clone()).save("quick", &120)?;
/// assert_eq!(Saves::in_store(store).load::<u32>("quick")?, 120);
/// # Ok::<(), savestone::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct MemoryStore {
    location: String,
    files: Arc<Mutex<BTreeMap<String, StoredFile>>>,
}

fn generate_unique_number() -> u64 {
    static NEXT_NUMBER: AtomicU64 = AtomicU64::new(1);
    NEXT_NUMBER.fetch_add(1, Ordering::Relaxed)
}

impl Default for MemoryStore {
    fn default() -> Self {
        Self { location: format!("memory:{}", generate_unique_number()), files: Arc::default() }
    }
}

impl MemoryStore {
    fn lock_files(&self) -> MutexGuard<'_, BTreeMap<String, StoredFile>> {
        crate::sync::lock(&self.files)
    }
}

impl Store for MemoryStore {
    fn location(&self) -> &str {
        &self.location
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn read<'a>(&'a self, name: &'a str) -> Pending<'a, Option<StoredFile>> {
        Box::pin(async move { Ok(self.lock_files().get(name).cloned()) })
    }

    fn write<'a>(&'a self, write: Write<'a>) -> Pending<'a, Written> {
        Box::pin(async move {
            let mut files = self.lock_files();
            if !write.expected.allows(files.get(write.name).map(|file| &file.version)) {
                return Ok(Written::Conflict);
            }
            let file = StoredFile {
                bytes: write.pieces.concat().into(),
                version: Version(generate_unique_number().to_string()),
            };
            let replaced = files.insert(write.name.to_owned(), file);
            if let (Some(replaced), Some(retain)) = (replaced, write.retain) {
                files.entry(retain.name).or_insert(replaced);
            }
            Ok(Written::Durable)
        })
    }

    fn delete<'a>(&'a self, name: &'a str) -> Pending<'a, ()> {
        Box::pin(async move {
            self.lock_files().remove(name);
            Ok(())
        })
    }

    fn list(&self) -> Pending<'_, Vec<String>> {
        Box::pin(async move { Ok(self.lock_files().keys().cloned().collect()) })
    }
}
