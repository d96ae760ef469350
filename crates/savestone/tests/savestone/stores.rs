//! Runs the store conformance suite, `check_store`, on the local stores.
//!
//! `tests/s3.rs` runs it on the S3 store, and the tests in `apps/web` on the browser store.
//!
//! A `Store` is the flat set of files behind a `Saves`. One that does not override `is_shared` is assumed to
//! have other writers, so a save over a file that this `Saves` has not loaded gives `Error::Conflict`.

use pollster::block_on;
use savestone::store::{DirectoryStore, MemoryStore, Pending, Store, StoredFile, Write, Written};
use savestone::testing::check_store;
use savestone::{Error, Saves};

#[test]
fn directory_store_passes_conformance_suite() {
    let directory = tempfile::tempdir().unwrap();
    block_on(check_store(|| DirectoryStore::open(&directory).unwrap()));
}

#[test]
fn memory_store_passes_conformance_suite() {
    let store = MemoryStore::default();
    block_on(check_store(|| store.clone()));
}

/// A third party's store that implements only the required methods.
struct MinimalStore(MemoryStore);

impl Store for MinimalStore {
    fn location(&self) -> &str {
        self.0.location()
    }

    fn read<'a>(&'a self, name: &'a str) -> Pending<'a, Option<StoredFile>> {
        self.0.read(name)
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
}

#[test]
fn store_with_default_is_shared_detects_conflicts() {
    let store = MemoryStore::default();
    block_on(check_store(|| MinimalStore(store.clone())));
    Saves::in_store(MinimalStore(store.clone())).save("purse", &1).unwrap();
    assert!(matches!(Saves::in_store(MinimalStore(store)).save("purse", &2), Err(Error::Conflict { .. })));
}
