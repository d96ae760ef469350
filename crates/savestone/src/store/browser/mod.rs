//! Files in the browser's IndexedDB.
//!
//! `Saves::open` and `Saves::for_game` keep their files here in WebAssembly. `BrowserStore` only chooses the
//! database, through `page`, and forwards each call to `database`. It is not *shared*, because no other
//! machine writes to it.

mod content;
mod database;
mod page;

use std::io;
use std::sync::OnceLock;

use super::{Bytes, Pending, Store, StoredFile, Write, Written};
use database::DatabaseStore;
use page::Page;

/// Files in the browser's storage, from a page or a worker.
#[derive(Debug, Clone)]
pub struct BrowserStore {
    name: String,
    page: Page,
    /// Empty until the first call has looked up the database of `page`.
    database: OnceLock<DatabaseStore>,
}

impl BrowserStore {
    /// Opens the database `savestone:<name>`, which every page of the origin shares.
    pub fn named(name: &str) -> Self {
        Self { database: DatabaseStore::new(format!("savestone:{name}")).into(), ..Self::for_page(name) }
    }

    /// Opens a database for `name` that belongs to the current page, so that another game on the same origin
    /// can use the same name. It starts with a copy of what [`Self::named`] has under `name`.
    pub fn for_page(name: &str) -> Self {
        Self { name: name.to_owned(), page: Page::get_current(), database: OnceLock::new() }
    }

    async fn get_database(&self) -> io::Result<&DatabaseStore> {
        if let Some(database) = self.database.get() {
            return Ok(database);
        }
        let database = self.page.open_database(&self.name).await?;
        Ok(self.database.get_or_init(|| database))
    }
}

impl Store for BrowserStore {
    fn location(&self) -> &str {
        &self.name
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn read<'a>(&'a self, name: &'a str) -> Pending<'a, Option<StoredFile>> {
        Box::pin(async move { self.get_database().await?.read(name).await })
    }

    fn read_start<'a>(&'a self, name: &'a str, length: usize) -> Pending<'a, Option<Bytes>> {
        Box::pin(async move { self.get_database().await?.read_start(name, length).await })
    }

    fn write<'a>(&'a self, write: Write<'a>) -> Pending<'a, Written> {
        Box::pin(async move {
            database::request_persistence();
            self.get_database().await?.write(write).await
        })
    }

    fn delete<'a>(&'a self, name: &'a str) -> Pending<'a, ()> {
        Box::pin(async move { self.get_database().await?.delete(name).await })
    }

    fn list(&self) -> Pending<'_, Vec<String>> {
        Box::pin(async move { self.get_database().await?.list().await })
    }
}
