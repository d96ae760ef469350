//! Tests whether a server honours conditional writes. Some accept the headers and ignore them, and two
//! writers would then overwrite each other without an error.
//!
//! `S3Store` calls `probe_conditions` once for each bucket, before its first write.

use std::io;

use object_store::path::Path;
use object_store::{Error, ObjectStore, ObjectStoreExt, PutMode, UpdateVersion};

use super::object::generate_random_id;

const MAX_ATTEMPTS: usize = 3;

/// The behaviour of a server that honours conditions on existing objects.
#[derive(Debug, Clone, Copy)]
pub(super) struct ConditionSupport {
    /// Whether `If-Match` fails if the object does not exist. On MinIO it succeeds.
    pub rejects_missing_object: bool,
}

/// Writes to `key` under the condition `mode`, which is false, and returns whether the server rejected it.
async fn is_write_rejected(bucket: &dyn ObjectStore, key: &Path, mode: PutMode) -> io::Result<bool> {
    let mut attempt_count = 0;
    loop {
        attempt_count += 1;
        match bucket.put_opts(key, "overwritten".into(), mode.clone().into()).await {
            Err(Error::AlreadyExists { .. } | Error::Precondition { .. } | Error::NotFound { .. }) => {
                return Ok(true);
            }
            Ok(_) | Err(Error::NotImplemented { .. } | Error::NotSupported { .. }) => return Ok(false),
            Err(error) if attempt_count == MAX_ATTEMPTS => return Err(io::Error::other(error)),
            // MinIO closes the connection after a rejection, and the client does not repeat a conditional
            // write.
            Err(_) => {}
        }
    }
}

async fn test_conditions(
    bucket: &dyn ObjectStore,
    key: &Path,
) -> io::Result<Result<ConditionSupport, &'static str>> {
    let e_tag = Some("\"00000000000000000000000000000000\"".to_owned());
    let wrong_version = PutMode::Update(UpdateVersion { e_tag, version: None });
    let rejects_missing_object = is_write_rejected(bucket, key, wrong_version.clone()).await?;
    bucket.put(key, "probe".into()).await.map_err(io::Error::other)?;
    for (header, mode) in [("If-None-Match", PutMode::Create), ("If-Match", wrong_version)] {
        if !is_write_rejected(bucket, key, mode).await? {
            return Ok(Err(header));
        }
    }
    Ok(Ok(ConditionSupport { rejects_missing_object }))
}

/// Tests the conditions on a temporary object under `prefix`. The inner error is the header that the server
/// ignores. The outer one is a failed request, after which the test can be repeated.
pub(super) async fn probe_conditions(
    bucket: &dyn ObjectStore,
    prefix: &Path,
) -> io::Result<Result<ConditionSupport, &'static str>> {
    let key = prefix.clone().join(format!(".savestone-probe-{}", generate_random_id()?));
    let result = test_conditions(bucket, &key).await;
    // A leftover object is not named like a save, and is harmless.
    _ = bucket.delete(&key).await;
    result
}
