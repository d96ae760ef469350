//! An immutable list of ids that the chunks of several engine tables share.
//!
//! An engine's plugin keeps one *table* for each component type, and saves one group of entities as one
//! *chunk* (a run of rows, with their ids) in each of those tables. Sharing the list means that it is stored
//! in memory, encoded and decoded only once.
//!
//! A *document* is a value encoded by `savestone_format`. Its *memory cost* is what decoding it charges
//! against a `Budget`, which limits the memory that a load may use.

use std::ops::Deref;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use bytes::Bytes;
use savestone_format::{Budget, Limits, decode, encode_on_this_thread};

use super::id::Id;
use crate::error::Result;
use crate::sync::lock;

/// The memory cost that the format charges for decoding one id.
const MEMORY_COST_PER_ID: u64 = 32;

/// The ids of the objects in a chunk of [`Rows`](crate::engine::Rows). Clones share the list and its
/// encoding.
///
/// ```
/// use savestone::{Id, engine::Ids};
///
/// let ids = Ids::from(vec![Id::spawn(), Id::spawn()]);
/// assert_eq!(ids.len(), 2);
/// ```
#[derive(Debug, Clone)]
pub struct Ids(Arc<IdList>);

#[derive(Debug)]
struct IdList {
    ids: Vec<Id>,
    /// The document that encodes `ids`, and its memory cost.
    encoded: OnceLock<(Bytes, u64)>,
}

impl From<Vec<Id>> for Ids {
    fn from(ids: Vec<Id>) -> Self {
        Self(Arc::new(IdList { ids, encoded: OnceLock::new() }))
    }
}

impl Deref for Ids {
    type Target = [Id];

    fn deref(&self) -> &[Id] {
        &self.0.ids
    }
}

impl PartialEq for Ids {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl Ids {
    /// Returns the document that encodes the list, and its memory cost.
    pub(super) fn get_or_encode(&self) -> (Bytes, u64) {
        let encode = || {
            let encoded =
                encode_on_this_thread(&**self, &Limits::default()).expect("integers can be encoded");
            (encoded.pieces.concat().into(), encoded.memory_cost)
        };
        self.0.encoded.get_or_init(encode).clone()
    }
}

/// A weak reference to the decoded form of one document of ids. It is valid while any [`Ids`] holds the list.
#[derive(Default)]
pub(super) struct IdCache(Mutex<Weak<IdList>>);

impl IdCache {
    /// Returns the ids in `document`, which must be the same bytes in every call on one cache.
    pub fn get_or_decode(&self, document: &[u8], budget: &Budget) -> Result<Ids> {
        let mut cached = lock(&self.0);
        if let Some(list) = cached.upgrade() {
            // A shared list takes no more memory, but the engine iterates over it once for each table.
            budget.charge(list.ids.len() as u64 * MEMORY_COST_PER_ID)?;
            return Ok(Ids(list));
        }
        let ids = Ids::from(decode::<Vec<Id>>(document, budget)?.0);
        *cached = Arc::downgrade(&ids.0);
        Ok(ids)
    }
}
