//! Files in a bucket of S3, or of a compatible service, replaced by conditional writes.
//!
//! `S3Store` implements `Store`, the interface through which `Saves` reads and writes its files. `conditions`
//! tests the server, `object` performs one conditional write, and `prefix` maps player names to key prefixes.
//! A write may ask to *retain* the file that it replaces, as a backup under another name.

mod conditions;
mod object;
mod prefix;

#[cfg(doctest)]
#[doc = include_str!("../../../../../docs/s3.md")]
#[doc = include_str!("../../../tests/frozen/s3-example-0.1.0.md")]
mod manual {}

use std::io;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::path::Path;
use object_store::{ClientConfigKey, GetOptions, GetResult, ObjectStore, ObjectStoreExt, PutPayload};
use tokio::runtime::Runtime;
use tokio::sync::OnceCell;

use super::{Bytes, Expected, Pending, Store, StoredFile, Write, Written};
use crate::error::{Error, Result, SlotNameError};
use conditions::{ConditionSupport, probe_conditions};
use object::{Object, ObjectVersion, run_with_timeout};
use prefix::{Prefix, join_file_name, list_object_names};

const MAX_NAME_LENGTH: usize = 200;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// Requests run here, so that callers may block or use any executor.
static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread().thread_name("savestone-s3").enable_all().build()
});

/// Files under one prefix of a bucket. Clones share their connections, so create one and call
/// [`Self::within`] for each player.
///
/// Before its first write, the store tests that the server honours conditional writes. If not, every write
/// fails.
#[derive(Debug, Clone)]
pub struct S3Store {
    bucket: Arc<dyn ObjectStore>,
    /// Shared by all prefixes of the bucket. The error is a header that the server ignores.
    condition_support: Arc<OnceCell<Result<ConditionSupport, &'static str>>>,
    prefix: Prefix,
    resolved_prefix: Arc<OnceCell<Path>>,
    location: String,
    timeout: Duration,
}

impl S3Store {
    /// Opens `s3://bucket/prefix`, with the keys, region and endpoint in the `AWS_…` environment variables.
    ///
    /// # Errors
    /// If `url` is not such an address, or a variable is invalid.
    pub fn from_env(url: &str) -> Result<Self> {
        let open = || {
            let path =
                url.strip_prefix("s3://").ok_or_else(|| io::Error::other("it does not begin with s3://"))?;
            let (bucket_name, prefix) = path.split_once('/').unwrap_or((path, ""));
            let mut builder = AmazonS3Builder::from_env().with_bucket_name(bucket_name);
            // The client's own default of 30 s would override a longer `with_timeout`.
            if std::env::var_os("AWS_TIMEOUT").is_none() {
                builder = builder.with_config(AmazonS3ConfigKey::Client(ClientConfigKey::Timeout), "24h");
            }
            Ok(Self {
                prefix: Prefix::from_path(Path::parse(prefix).map_err(io::Error::other)?),
                location: url.trim_end_matches('/').to_owned(),
                ..Self::new(builder.build().map_err(io::Error::other)?)
            })
        };
        open().map_err(|error| Error::Store { action: "open", location: url.to_owned(), error })
    }

    /// Opens the top level of a bucket that you have configured. It must support conditional writes and
    /// metadata.
    pub fn new(bucket: impl ObjectStore) -> Self {
        Self {
            location: bucket.to_string(),
            bucket: Arc::new(bucket),
            condition_support: Arc::default(),
            prefix: Prefix::from_path(Path::default()),
            resolved_prefix: Arc::default(),
            timeout: DEFAULT_TIMEOUT,
        }
    }

    /// Fails each read, write, deletion or listing that takes longer than `timeout`, retries included. The
    /// default is 60 seconds. The error is [`Error::Store`], of the kind [`io::ErrorKind::TimedOut`].
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Returns a store for the prefix below this one that belongs to `name`, such as a player's name. Stores
    /// for different values of `name` never share a file.
    ///
    /// # Errors
    /// [`Error::BadName`] if `name` is empty, or is longer than 200 bytes.
    pub fn within(&self, name: &str) -> Result<Self> {
        if !(1..=MAX_NAME_LENGTH).contains(&name.len()) {
            let reason = if name.is_empty() { SlotNameError::Empty } else { SlotNameError::TooLong };
            return Err(Error::BadName { name: name.to_owned(), reason });
        }
        let prefix = self.prefix.join_name(name);
        let location = format!("{}/{}", self.location, prefix.escaped.filename().unwrap_or_default());
        Ok(Self { prefix, resolved_prefix: Arc::default(), location, ..self.clone() })
    }

    /// Runs `work` on [`RUNTIME`], within the timeout.
    fn run_request<T: Send + 'static, F>(&self, work: impl FnOnce(Self) -> F) -> Pending<'_, T>
    where
        F: Future<Output = io::Result<T>> + Send + 'static,
    {
        let request = run_with_timeout(self.timeout, work(self.clone()));
        Box::pin(async move { RUNTIME.as_ref().map_err(io::Error::other)?.spawn(request).await? })
    }

    async fn resolve_prefix(&self) -> io::Result<&Path> {
        self.resolved_prefix.get_or_try_init(|| self.prefix.resolve(&*self.bucket)).await
    }

    async fn find_object(&self, name: &str) -> io::Result<Object> {
        Ok(Object { bucket: self.bucket.clone(), key: join_file_name(self.resolve_prefix().await?, name)? })
    }

    /// Fails unless the server honours conditional writes. The server is tested once for each bucket.
    async fn check_conditions(&self) -> io::Result<ConditionSupport> {
        let prefix = self.resolve_prefix().await?;
        let support =
            self.condition_support.get_or_try_init(|| probe_conditions(&*self.bucket, prefix)).await?;
        support.map_err(|header| {
            let message = format!(
                "the server ignores {header} on a write, so concurrent saves would overwrite each other; \
                use a server that supports conditional writes"
            );
            io::Error::new(io::ErrorKind::Unsupported, message)
        })
    }

    /// Gets the file `name`. A file that exists only under its Savestone 0.1.0 key is first copied to its new
    /// key.
    async fn get_file(&self, name: &str, options: GetOptions) -> io::Result<Option<GetResult>> {
        let object = self.find_object(name).await?;
        if let Some(response) = object.get(options.clone()).await? {
            return Ok(Some(response));
        }
        let Some(bytes) = self.prefix.read_legacy_file(&object, name).await? else { return Ok(None) };
        self.check_conditions().await?;
        // A conflict means that another process has already copied the file.
        _ = object.replace(bytes.into(), Expected::Nothing, self.timeout / 2).await?;
        object.get(options).await
    }
}

impl Store for S3Store {
    fn location(&self) -> &str {
        &self.location
    }

    fn read<'a>(&'a self, name: &'a str) -> Pending<'a, Option<StoredFile>> {
        let name = name.to_owned();
        self.run_request(async move |store| {
            let Some(response) = store.get_file(&name, GetOptions::new()).await? else { return Ok(None) };
            let version = ObjectVersion::from_response(&response).to_version();
            Ok(Some(StoredFile { bytes: response.bytes().await.map_err(io::Error::other)?, version }))
        })
    }

    fn read_start<'a>(&'a self, name: &'a str, length: usize) -> Pending<'a, Option<Bytes>> {
        let name = name.to_owned();
        self.run_request(async move |store| {
            match store.get_file(&name, GetOptions::new().with_range(Some(0..length as u64))).await {
                Ok(Some(response)) => response.bytes().await.map(Some).map_err(io::Error::other),
                Ok(None) => Ok(None),
                // No range is valid in an empty object (416).
                Err(error) => match store.find_object(&name).await?.get_head().await {
                    Ok(Some(head)) if head.meta.size == 0 => Ok(Some(Bytes::new())),
                    _ => Err(error),
                },
            }
        })
    }

    fn write<'a>(&'a self, write: Write<'a>) -> Pending<'a, Written> {
        let payload = PutPayload::from_iter(write.pieces.iter().filter(|piece| !piece.is_empty()).cloned());
        let (name, expected) = (write.name.to_owned(), write.expected);
        let retained = write.retain.and_then(|retain| Some((retain.name, retain.bytes?)));
        self.run_request(async move |store| {
            let support = store.check_conditions().await?;
            let object = store.find_object(&name).await?;
            // `Saves` deletes a save by overwriting it with a marker file, so only a program outside
            // Savestone can race this check.
            let expects_object = matches!(expected, Expected::Version(_));
            if expects_object && !support.rejects_missing_object && object.get_head().await?.is_none() {
                return Ok(Written::Conflict);
            }
            // A copy within the service cannot be conditional, so it might copy another writer's bytes.
            if let Some((retained_name, bytes)) = retained {
                let key = store.find_object(&retained_name).await?.key;
                store.bucket.put(&key, bytes.into()).await.map_err(io::Error::other)?;
            }
            object.replace(payload, expected, store.timeout / 2).await
        })
    }

    fn delete<'a>(&'a self, name: &'a str) -> Pending<'a, ()> {
        let name = name.to_owned();
        self.run_request(async move |store| {
            match store.bucket.delete(&store.find_object(&name).await?.key).await {
                Err(object_store::Error::NotFound { .. }) => Ok(()),
                result => result.map_err(io::Error::other),
            }
        })
    }

    fn list(&self) -> Pending<'_, Vec<String>> {
        self.run_request(async |store| list_object_names(&*store.bucket, store.resolve_prefix().await?).await)
    }
}
