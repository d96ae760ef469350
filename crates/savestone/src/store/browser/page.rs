//! Gives each game on an origin its own database, although they all open the same name.
//!
//! A host such as itch.io serves many games from one origin, so the database is chosen by the directory of
//! the page. Such hosts also put an upload number in the path, which changes with each update. So a new
//! directory gets the database of a page with the same title whose path differs only in digits.
//!
//! `BrowserStore::for_page` uses this module. The *registry* is a further database, `savestone-pages:<name>`,
//! which maps those directories and titles to database names.

use std::io;

use wasm_bindgen::JsCast;
use web_sys::WorkerGlobalScope;
use xxhash_rust::xxh3::xxh3_64;

use super::database::DatabaseStore;
use crate::store::{Expected, Store, Write};

/// The directory of a page or a worker's script, and the page's title.
#[derive(Debug, Clone)]
pub(super) struct Page {
    directory: String,
    title: String,
}

impl Page {
    pub fn get_current() -> Self {
        let (path, title) = match web_sys::window() {
            Some(window) => {
                (window.location().pathname().ok(), window.document().map(|document| document.title()))
            }
            None => {
                let worker = js_sys::global().dyn_into::<WorkerGlobalScope>().ok();
                // The path of a `blob:` address is a whole URL, and names no directory.
                (worker.map(|worker| worker.location().pathname()).filter(|path| path.starts_with('/')), None)
            }
        };
        let directory =
            path.as_deref().and_then(|path| path.rsplit_once('/')).map_or("", |(directory, _)| directory);
        Self { directory: format!("{directory}/"), title: title.unwrap_or_default() }
    }

    /// Returns the keys under which this page's database is registered: its directory, and if it has a
    /// title, that title with its directory, both without digits.
    fn list_registry_keys(&self) -> Vec<String> {
        let mut keys = vec![format!("directory {}", self.directory)];
        if !self.title.is_empty() {
            keys.push(
                format!("title {}\n{}", self.title, self.directory).replace(|c: char| c.is_ascii_digit(), ""),
            );
        }
        keys
    }

    /// Returns this page's database for the name `name`, and registers it if the page is new.
    pub async fn open_database(&self, name: &str) -> io::Result<DatabaseStore> {
        let (registry, keys) =
            (DatabaseStore::new(format!("savestone-pages:{name}")), self.list_registry_keys());
        let mut database_name = None;
        let mut missing_keys = Vec::new();
        for key in keys {
            match registry.read(&key).await? {
                Some(entry) => {
                    _ = database_name
                        .get_or_insert_with(|| String::from_utf8_lossy(&entry.bytes).into_owned())
                }
                None => missing_keys.push(key),
            }
        }
        let database_name = match database_name {
            Some(database_name) => database_name,
            None => {
                // The name is deterministic, so two tabs that start at once agree.
                let database_name = format!("savestone-{:016x}:{name}", xxh3_64(self.directory.as_bytes()));
                copy_legacy_files(name, &DatabaseStore::new(database_name.clone())).await?;
                database_name
            }
        };
        for key in missing_keys {
            _ = registry.write(Write::new(&key, &[database_name.clone().into()], Expected::Nothing)).await?;
        }
        Ok(DatabaseStore::new(database_name))
    }
}

/// Copies the files that Savestone 0.1.0 wrote to the origin-wide database for `name`. The originals are
/// not deleted, because they may belong to another game.
async fn copy_legacy_files(name: &str, destination: &DatabaseStore) -> io::Result<()> {
    let source = DatabaseStore::new(format!("savestone:{name}"));
    for file_name in source.list().await? {
        let file = match source.read(&file_name).await {
            Err(error) if error.kind() == io::ErrorKind::InvalidData => None,
            file => file?,
        };
        if let Some(file) = file {
            // After a conflict, another tab or an interrupted attempt has copied it.
            _ = destination.write(Write::new(&file_name, &[file.bytes], Expected::Nothing)).await?;
        }
    }
    Ok(())
}
