//! The bytes of a file in IndexedDB. A large file is split into *parts*, which are each copied within a
//! frame.
//!
//! The object store `FILES` has the bytes of a small file under its name. The version of a large file is a
//! random id, a slash and its number of parts. Each part is in `FILES` under that id, a slash and its index,
//! so a file is renamed without copying them.

use bytes::Bytes;
use indexed_db_futures::error::Error as DatabaseError;
use indexed_db_futures::prelude::*;
use indexed_db_futures::transaction::Transaction;
use js_sys::Uint8Array;
use wasm_bindgen::JsValue;

use crate::store::Version;

pub(super) const FILES: &str = "files";
const MAX_PART_BYTES: usize = 1 << 20;

pub(super) async fn read_value(
    transaction: &Transaction<'_>,
    store_name: &str,
    key: &str,
) -> Result<Option<JsValue>, DatabaseError> {
    transaction.object_store(store_name)?.get(key).primitive()?.await
}

/// Returns the keys of the parts of the file that has `version`. A small file has none.
fn list_part_keys(version: &Version) -> Vec<String> {
    let (id, part_count) = version.0.split_once('/').unwrap_or_default();
    (0..part_count.parse().unwrap_or(0u16)).map(|index| format!("{id}/{index}")).collect()
}

/// Returns the bytes of the file `name`. A part that is missing is left out, so the file reads as damaged.
pub(super) async fn read_content(
    transaction: &Transaction<'_>,
    name: &str,
    version: &Version,
) -> Result<Bytes, DatabaseError> {
    let part_keys = list_part_keys(version);
    let mut bytes = Vec::with_capacity(part_keys.len() * MAX_PART_BYTES);
    for key in part_keys.iter().map(String::as_str).chain([name]) {
        if let Some(part) = read_value(transaction, FILES, key).await? {
            bytes.extend(Uint8Array::from(part).to_vec());
        }
    }
    Ok(bytes.into())
}

/// Splits the concatenation of `pieces` into buffers of at most `MAX_PART_BYTES`.
fn split_into_parts(pieces: &[Bytes]) -> impl Iterator<Item = JsValue> {
    let mut remaining = pieces.iter().flat_map(|piece| piece.chunks(MAX_PART_BYTES)).peekable();
    std::iter::from_fn(move || {
        let mut part = remaining.next()?.to_vec();
        while let Some(bytes) = remaining.next_if(|bytes| part.len() + bytes.len() <= MAX_PART_BYTES) {
            part.extend_from_slice(bytes);
        }
        Some(Uint8Array::from(&part[..]).into())
    })
}

/// Stores the parts of the concatenation of `pieces`. Returns the value to store under the file's name, which
/// is empty if it has parts, and its version.
pub(super) async fn write_parts(
    transaction: &Transaction<'_>,
    pieces: &[Bytes],
) -> Result<(JsValue, Version), DatabaseError> {
    let id = format!("{:016x}", getrandom::u64().expect("the browser provides random numbers"));
    if pieces.iter().map(Bytes::len).sum::<usize>() <= MAX_PART_BYTES {
        return Ok((Uint8Array::from(&pieces.concat()[..]).into(), Version(id)));
    }
    let mut part_count = 0;
    for part in split_into_parts(pieces) {
        let key = format!("{id}/{part_count}");
        transaction.object_store(FILES)?.put(part).with_key(&*key).primitive()?.await?;
        part_count += 1;
    }
    Ok((Uint8Array::new_with_length(0).into(), Version(format!("{id}/{part_count}"))))
}

/// Deletes the parts of the file that has `version`.
pub(super) async fn delete_parts(
    transaction: &Transaction<'_>,
    version: &Version,
) -> Result<(), DatabaseError> {
    for key in list_part_keys(version) {
        transaction.object_store(FILES)?.delete(&*key).primitive()?.await?;
    }
    Ok(())
}
