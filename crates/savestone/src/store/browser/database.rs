//! A store on one IndexedDB database.
//!
//! A `Store` is the flat set of named files in which saves are kept. `BrowserStore` forwards its calls to
//! this one. A write is a compare-and-swap on the file's version, here a random id, and may *retain*
//! the old file under another name, as a backup.
//!
//! Each file has an entry under its name in three object stores: its content (see `content.rs`), a prefix of
//! its bytes, and its version. A write is one transaction over all three, so it is atomic despite a full
//! quota, a closed tab or another tab.

use std::io;

use indexed_db_futures::database::Database;
use indexed_db_futures::error::{DomException, Error as DatabaseError};
use indexed_db_futures::prelude::*;
use indexed_db_futures::transaction::{
    Transaction, TransactionDurability, TransactionMode, TransactionOptions,
};
use js_sys::Uint8Array;
use send_wrapper::SendWrapper;
use wasm_bindgen::JsValue;

use super::content::{FILES, delete_parts, read_content, read_value, write_parts};
use crate::store::{Bytes, Pending, Store, StoredFile, Version, Write, Written};

/// Holds the first `PREFIX_BYTES` of each file, because IndexedDB can only read whole values.
const PREFIXES: &str = "starts";
const VERSIONS: &str = "versions";
const OBJECT_STORES: [&str; 3] = [FILES, PREFIXES, VERSIONS];
/// Enough for a save's metadata, which a menu reads alone, with a usual thumbnail.
const PREFIX_BYTES: usize = 128 << 10;

/// The files in one IndexedDB database.
#[derive(Debug, Clone)]
pub(super) struct DatabaseStore {
    database_name: String,
}

async fn read_version(transaction: &Transaction<'_>, name: &str) -> Result<Option<Version>, DatabaseError> {
    Ok(read_value(transaction, VERSIONS, name).await?.and_then(|version| version.as_string()).map(Version))
}

async fn open_connection(name: String) -> io::Result<Database> {
    let open_request = Database::open(name).with_version(1u8).with_on_upgrade_needed(|_, database| {
        OBJECT_STORES
            .into_iter()
            .try_for_each(|store_name| database.create_object_store(store_name).build().map(drop))
    });
    open_request.await.map_err(|error| io::Error::other(error.to_string()))
}

fn to_io_error(error: DatabaseError) -> io::Error {
    let name = if let DatabaseError::DomException(DomException::Other(cause)) = &error {
        cause.name()
    } else {
        String::new()
    };
    match &*name {
        "QuotaExceededError" => {
            io::Error::new(io::ErrorKind::StorageFull, "the browser has no storage quota left for this site")
        }
        // The browser stores a large value in a separate file, and that file is missing.
        "NotReadableError" => io::Error::new(io::ErrorKind::InvalidData, error.to_string()),
        _ => io::Error::other(error.to_string()),
    }
}

/// Asks the browser, once, not to evict the site's data when it is short of space. It may ask the player, or
/// decline.
pub(super) fn request_persistence() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        if let Some(window) = web_sys::window() {
            _ = window.navigator().storage().persist();
        }
    });
}

impl DatabaseStore {
    /// The database is created when it is first used.
    pub fn new(database_name: String) -> Self {
        Self { database_name }
    }

    /// Runs `work` in a new transaction.
    ///
    /// It is spawned on the event loop, because IndexedDB commits a transaction that has no pending request,
    /// and the caller may poll only once in each frame. It opens its own connection, because the browser may
    /// close a connection at any time.
    fn run_transaction<T: 'static>(
        &self,
        mode: TransactionMode,
        work: impl AsyncFnOnce(Transaction<'_>) -> Result<T, DatabaseError> + 'static,
    ) -> Pending<'_, T> {
        let name = self.database_name.clone();
        let operation = async move {
            let database = open_connection(name).await?;
            // By default, browsers report a commit before it has reached the disk.
            let options = TransactionOptions::new().with_durability(TransactionDurability::Strict);
            let begin_transaction =
                || database.transaction(OBJECT_STORES).with_mode(mode).with_options(options).build();
            let result = async { work(begin_transaction()?).await }.await;
            database.close();
            result.map_err(to_io_error)
        };
        Box::pin(SendWrapper::new(async move {
            let (sender, receiver) = futures_channel::oneshot::channel();
            wasm_bindgen_futures::spawn_local(async move { _ = sender.send(operation.await) });
            receiver.await.map_err(io::Error::other)?
        }))
    }

    fn replace_file(&self, write: Write<'_>, retained_name: Option<String>) -> Pending<'_, Written> {
        let name = write.name.to_owned();
        let pieces = write.pieces.to_vec();
        let expected = write.expected;
        self.run_transaction(TransactionMode::Readwrite, async move |transaction| {
            let old_version = read_version(&transaction, &name).await?;
            if !expected.allows(old_version.as_ref()) {
                return Ok(Written::Conflict);
            }
            let retained_name = retained_name.filter(|_| old_version.is_some());
            // A retained file takes over the parts of the old one, and replaces any file of its own name.
            if let Some(version) = read_version(&transaction, retained_name.as_ref().unwrap_or(&name)).await?
            {
                delete_parts(&transaction, &version).await?;
            }
            let (content, version) = write_parts(&transaction, &pieces).await?;
            let prefix = Vec::from_iter(pieces.iter().flatten().copied().take(PREFIX_BYTES));
            let values: [JsValue; 3] = [content, Uint8Array::from(&prefix[..]).into(), version.0.into()];
            for (store_name, value) in OBJECT_STORES.into_iter().zip(values) {
                let object_store = transaction.object_store(store_name)?;
                if let Some(retained_name) = &retained_name
                    && let Some(old_value) = read_value(&transaction, store_name, &name).await?
                {
                    object_store.put(old_value).with_key(&**retained_name).primitive()?.await?;
                }
                object_store.put(value).with_key(&*name).primitive()?.await?;
            }
            // Unlike `commit`, `on_done` does not consume `transaction`, whose `error` is the reason for an
            // abort.
            let result = transaction.on_done()?.await.into_result();
            result.map(|()| Written::Durable).map_err(|error| transaction.error().unwrap_or(error))
        })
    }
}

impl Store for DatabaseStore {
    fn location(&self) -> &str {
        &self.database_name
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn read<'a>(&'a self, name: &'a str) -> Pending<'a, Option<StoredFile>> {
        let name = name.to_owned();
        self.run_transaction(TransactionMode::Readonly, async move |transaction| {
            let Some(version) = read_version(&transaction, &name).await? else { return Ok(None) };
            let bytes = read_content(&transaction, &name, &version).await?;
            Ok(Some(StoredFile { bytes, version }))
        })
    }

    fn read_start<'a>(&'a self, name: &'a str, length: usize) -> Pending<'a, Option<Bytes>> {
        let name = name.to_owned();
        self.run_transaction(TransactionMode::Readonly, async move |transaction| {
            if length > PREFIX_BYTES {
                let Some(version) = read_version(&transaction, &name).await? else { return Ok(None) };
                return read_content(&transaction, &name, &version).await.map(Some);
            }
            let prefix = read_value(&transaction, PREFIXES, &name).await?;
            Ok(prefix.map(|prefix| Uint8Array::from(prefix).to_vec().into()))
        })
    }

    fn write<'a>(&'a self, mut write: Write<'a>) -> Pending<'a, Written> {
        Box::pin(async move {
            let mut retain = write.retain.take();
            // If the browser has lost the old value, retaining it would make every write to this name fail.
            if retain.as_ref().is_some_and(|retain| retain.bytes.is_none())
                && self.read(write.name).await.is_err_and(|error| error.kind() == io::ErrorKind::InvalidData)
            {
                retain = None;
            }
            self.replace_file(write, retain.map(|retain| retain.name)).await
        })
    }

    fn delete<'a>(&'a self, name: &'a str) -> Pending<'a, ()> {
        let name = name.to_owned();
        self.run_transaction(TransactionMode::Readwrite, async move |transaction| {
            if let Some(version) = read_version(&transaction, &name).await? {
                delete_parts(&transaction, &version).await?;
            }
            for store_name in OBJECT_STORES {
                transaction.object_store(store_name)?.delete(&*name).primitive()?.await?;
            }
            transaction.commit().await
        })
    }

    fn list(&self) -> Pending<'_, Vec<String>> {
        self.run_transaction(TransactionMode::Readonly, async |transaction| {
            transaction.object_store(VERSIONS)?.get_all_keys::<String>().primitive()?.await?.collect()
        })
    }
}
