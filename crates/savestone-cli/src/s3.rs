//! Opens `s3://BUCKET/PREFIX` URLs, with the endpoint and credentials from environment variables.
//!
//! Without the feature `s3`, such URLs are still recognized, and opening one returns an error.

use std::path::Path;

use anyhow::{Context, Result, bail};
use savestone::Saves;
use savestone::store::Store;

const URL_PREFIX: &str = "s3://";

/// Returns `path` as a string if it is an `s3://` URL.
pub fn as_url(path: &Path) -> Option<&str> {
    path.to_str().filter(|path| path.starts_with(URL_PREFIX))
}

#[cfg(feature = "s3")]
fn open_store(url: &str) -> Result<impl Store> {
    Ok(savestone::store::S3Store::from_env(url)?)
}

/// Always fails. `MemoryStore` only gives the result a type that implements `Store`.
#[cfg(not(feature = "s3"))]
fn open_store(url: &str) -> Result<savestone::store::MemoryStore> {
    bail!("{url}: this build has no S3 support; install it with `--features s3`")
}

/// Opens the named saves (slots) under the key prefix `url`, as if it were a save directory.
pub fn open_saves(url: &str) -> Result<Saves> {
    Ok(Saves::in_store(open_store(url)?))
}

/// Downloads the object at `url`.
pub fn read_object(url: &str) -> Result<Vec<u8>> {
    let (directory_url, file_name) = match url.rsplit_once('/') {
        Some((directory_url, file_name)) if directory_url.starts_with(URL_PREFIX) => {
            (directory_url, file_name)
        }
        _ => bail!("{url} has no file name; expected s3://BUCKET/FILE"),
    };
    let store = open_store(directory_url)?;
    let file = pollster::block_on(store.read(file_name)).with_context(|| format!("could not read {url}"))?;
    Ok(file.with_context(|| format!("there is no {url}"))?.bytes.into())
}
