//! Reads and conditionally replaces one S3 object, for `S3Store`.
//!
//! A rejection does not prove that a write lost a race: its reply may have been lost, and the client's retry
//! rejected because of the write itself. So each object lists the random ids of its recent writes in its
//! metadata, and a rejected writer looks for its own.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use object_store::path::Path;
use object_store::{
    Attribute, Attributes, GetOptions, GetResult, ObjectStore, PutMode, PutOptions, PutPayload, UpdateVersion,
};

use crate::store::{Expected, Version, Written};

const WRITE_IDS_ATTRIBUTE: Attribute = Attribute::Metadata(Cow::Borrowed("savestone-writes"));
/// Marks an object as written by a version after Savestone 0.1.0, which did not escape key prefixes.
/// `Object::replace` sets the attribute, and `Prefix::read_legacy_file` ignores objects that have it.
pub(super) const ESCAPED_PREFIX_ATTRIBUTE: Attribute =
    Attribute::Metadata(Cow::Borrowed("savestone-escaped"));
/// This many ids take half of the 2 kB that S3 allows for metadata.
const MAX_WRITE_IDS: usize = 60;
const MAX_WRITE_ATTEMPTS: usize = 5;

pub(super) fn generate_random_id() -> io::Result<String> {
    Ok(format!("{:016x}", getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?))
}

/// Runs `request`, and fails with [`io::ErrorKind::TimedOut`] after `timeout`.
pub(super) async fn run_with_timeout<T>(
    timeout: Duration,
    request: impl Future<Output = io::Result<T>>,
) -> io::Result<T> {
    match tokio::time::timeout(timeout, request).await {
        Ok(result) => result,
        Err(_) => Err(io::Error::new(
            io::ErrorKind::TimedOut,
            format!("the server did not answer within {timeout:?}"),
        )),
    }
}

/// The fields of a [`Version`], which has one on each line.
#[derive(Default)]
pub(super) struct ObjectVersion {
    e_tag: String,
    generation: String,
    /// Newest first, separated by commas.
    write_ids: String,
}

impl ObjectVersion {
    pub fn from_response(response: &GetResult) -> Self {
        Self {
            e_tag: response.meta.e_tag.clone().unwrap_or_default(),
            generation: response.meta.version.clone().unwrap_or_default(),
            write_ids: response
                .attributes
                .get(&WRITE_IDS_ATTRIBUTE)
                .map(|ids| ids.to_string())
                .unwrap_or_default(),
        }
    }

    fn parse(version: &Version) -> Self {
        let mut lines = version.0.split('\n').map(str::to_owned);
        let [e_tag, generation, write_ids] = std::array::from_fn(|_| lines.next().unwrap_or_default());
        Self { e_tag, generation, write_ids }
    }

    pub fn to_version(&self) -> Version {
        Version([&*self.e_tag, &self.generation, &self.write_ids].join("\n"))
    }

    fn list_write_ids(&self) -> Vec<&str> {
        self.write_ids.split_terminator(',').collect()
    }
}

pub(super) struct Object {
    pub bucket: Arc<dyn ObjectStore>,
    pub key: Path,
}

impl Object {
    pub async fn get(&self, options: GetOptions) -> io::Result<Option<GetResult>> {
        match self.bucket.get_opts(&self.key, options).await {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            response => response.map(Some).map_err(io::Error::other),
        }
    }

    pub async fn get_head(&self) -> io::Result<Option<GetResult>> {
        self.get(GetOptions::new().with_head(true)).await
    }

    /// Writes `payload` if the object is `expected`. A request that takes longer than `attempt_timeout` is
    /// sent again, unless the object's write ids show that it arrived.
    pub async fn replace(
        &self,
        payload: PutPayload,
        expected: Expected,
        attempt_timeout: Duration,
    ) -> io::Result<Written> {
        let previous = match &expected {
            Expected::Version(version) => ObjectVersion::parse(version),
            _ => ObjectVersion::default(),
        };
        let mode = match expected {
            Expected::Nothing => PutMode::Create,
            Expected::Anything => PutMode::Overwrite,
            Expected::Version(_) => PutMode::Update(UpdateVersion {
                e_tag: Some(previous.e_tag.clone()),
                version: Some(previous.generation.clone()).filter(|generation| !generation.is_empty()),
            }),
        };
        let (write_id, previous_ids) = (generate_random_id()?, previous.list_write_ids());
        let write_ids: Vec<&str> =
            [&*write_id].into_iter().chain(previous_ids.clone()).take(MAX_WRITE_IDS).collect();
        let attributes = Attributes::from_iter([
            (WRITE_IDS_ATTRIBUTE, write_ids.join(",")),
            (ESCAPED_PREFIX_ATTRIBUTE, "1".to_owned()),
        ]);
        let options = PutOptions { mode, attributes, ..PutOptions::default() };
        let mut attempt_count = 0;
        loop {
            let request = async {
                self.bucket
                    .put_opts(&self.key, payload.clone(), options.clone())
                    .await
                    .map_err(io::Error::other)
            };
            let Err(error) = run_with_timeout(attempt_timeout, request).await else {
                return Ok(Written::Durable);
            };
            let Ok(head) = self.get_head().await else { return Err(error) };
            let current = head.as_ref().map(ObjectVersion::from_response);
            let current_ids = current.as_ref().map(ObjectVersion::list_write_ids).unwrap_or_default();
            if current_ids.contains(&&*write_id) {
                return Ok(Written::Durable);
            }
            let reaches_previous_write = previous_ids.first().is_some_and(|id| current_ids.contains(id));
            if current_ids.len() >= MAX_WRITE_IDS && !reaches_previous_write {
                return Err(io::Error::other(format!(
                    "it is unknown whether the write arrived, because {MAX_WRITE_IDS} or more writes followed it"
                )));
            }
            if !expected.allows(current.as_ref().map(ObjectVersion::to_version).as_ref()) {
                // A request that is still in transit can now only be rejected.
                return Ok(Written::Conflict);
            }
            // It timed out, or met a concurrent write or deletion (409), and the object is unchanged.
            attempt_count += 1;
            if attempt_count == MAX_WRITE_ATTEMPTS {
                return Err(error);
            }
        }
    }
}
