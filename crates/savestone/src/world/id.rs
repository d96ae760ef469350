//! Object ids, which stay valid across saves, loads, rewinds and level changes.
//!
//! The top bit of an id distinguishes its two sources. A *spawned* object is created at run time, and its id
//! comes from a counter. A *placed* object is defined by the level's author under a *key*, a name that is
//! unique in its level. Its id is a hash of the level's name and that key, so it is the same in every new
//! game.

use std::cell::{Cell, RefCell};
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

const PLACED_BIT: u64 = 1 << 63;

thread_local! {
    /// The next spawned id. It starts at a random 62-bit value and only increases, so a rewind or a load
    /// never reuses an id, and a collision with another thread or machine is improbable.
    pub(crate) static NEXT_ID: Cell<u64> =
        Cell::new(getrandom::u64().expect("the system provides random numbers") >> 2);
    /// The `level` argument of the running call of [`decode_with_placed_ids`], if there is one.
    static TARGET_LEVEL: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// The permanent identity of one object. Store it to refer to that object, in any level.
///
/// ```
/// use savestone::Id;
///
/// assert_ne!(Id::spawn(), Id::spawn());
/// assert_eq!(Id::placed("crypt", "chest"), Id::placed("crypt", "chest"));
/// assert!(Id::placed("crypt", "chest").is_placed());
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct Id(pub(crate) u64);

impl Id {
    /// Returns a new id, for an object that is created at run time.
    pub fn spawn() -> Self {
        let id = Self::with_nonzero_low_half(NEXT_ID.get());
        NEXT_ID.set(id.0 + 1);
        id
    }

    /// Returns the id of the object that is placed in `level` under `key`.
    pub fn placed(level: &str, key: impl AsRef<[u8]>) -> Self {
        Self::with_nonzero_low_half(PLACED_BIT | xxh3_64_with_seed(key.as_ref(), xxh3_64(level.as_bytes())))
    }

    /// Sets bit 0 if the low 32 bits are all 0. An engine can then bit-cast any id to an entity type whose
    /// 32-bit index must not be 0.
    fn with_nonzero_low_half(bits: u64) -> Self {
        Self(bits | u64::from(bits as u32 == 0))
    }

    /// Returns the number that a save stores. In a spawned or placed id, its low 32 bits are not all 0.
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// The inverse of [`Self::to_bits`].
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// Returns whether this is the id of a placed object and not of a spawned one.
    pub fn is_placed(self) -> bool {
        self.0 & PLACED_BIT != 0
    }

    /// Returns the id of the object that is placed under `key` within this object, in whichever level that
    /// is.
    pub(crate) fn derive_owned_id(self, key: &str) -> Self {
        Self::with_nonzero_low_half(PLACED_BIT | xxh3_64_with_seed(key.as_bytes(), self.0))
    }

    /// Returns the id that this object of a standalone level (one that was saved alone, as by an editor) gets
    /// when [`Placements::add_built`](crate::Placements::add_built) places it in `level`.
    pub fn placed_in(self, level: &str) -> Self {
        Self::placed(level, self.0.to_le_bytes())
    }
}

/// Runs `decode`, and replaces each `id` that it deserializes on this thread with `id.placed_in(level)`.
pub(super) fn decode_with_placed_ids<T>(level: &str, decode: impl FnOnce() -> T) -> T {
    /// Clears `TARGET_LEVEL`, also if `decode` panics.
    struct ResetGuard;
    impl Drop for ResetGuard {
        fn drop(&mut self) {
            TARGET_LEVEL.take();
        }
    }
    TARGET_LEVEL.set(Some(level.to_owned()));
    let _guard = ResetGuard;
    decode()
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = Self(u64::deserialize(deserializer)?);
        Ok(TARGET_LEVEL.with_borrow(|level| level.as_deref().map_or(id, |level| id.placed_in(level))))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
