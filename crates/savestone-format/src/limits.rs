//! Bounds the memory and stack that decoding an untrusted file can use.
//!
//! A file contains *documents*, each of which is one encoded value in compressed *blocks*. To *charge* a
//! number of bytes is to subtract it from an allowance, and to fail if too little remains.
//!
//! Every document declares a *memory cost*, which bounds the memory of its values in bytes
//! (`docs/save-format.md` has the formula). The reader first charges the declared cost to the [`Budget`] of
//! the file, and then charges each allocation to the declared cost. The writer computes the same cost, from
//! which [`Limits::compute_min_file_size`] derives the size that the file must be padded to.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::{Error, ErrorKind, Result};
use crate::malformed::MalformedError;

/// The memory cost of one value in bytes, which is the size of a `serde_json::Value`.
pub(crate) const VALUE_COST: u64 = 32;
/// The memory cost in bytes of each item that describes the structure of a block: a node (one path in the
/// value), an arm (one type or variant at that path), or a field or variant name.
pub(crate) const STRUCTURE_ITEM_COST: u64 = 512;

/// Resource limits for reading a file. The memory budget is `memory_floor + memory_per_byte × file size`.
///
/// ```
/// use savestone_format::{ErrorKind, Limits, encode};
///
/// let limits = Limits::DEFAULT.with_depth(1);
/// let error = encode(&vec![vec![1u8]], &limits).unwrap_err();
/// assert_eq!(error.kind(), &ErrorKind::TooDeep { limit: 1 });
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes of memory that a file of any size may use. 1 GiB by default.
    pub memory_floor: u64,
    /// Additional bytes of memory for each byte of the file. 512 by default.
    pub memory_per_byte: u32,
    /// The maximum nesting depth, where each struct, collection, variant and `Some` is one level. 2,048 by
    /// default.
    pub depth: u16,
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Limits {
    /// The default limits, as a constant.
    pub const DEFAULT: Self = Self { memory_floor: 1 << 30, memory_per_byte: 512, depth: 2048 };

    /// Sets [`Self::memory_floor`].
    #[must_use]
    pub const fn with_memory_floor(self, bytes: u64) -> Self {
        Self { memory_floor: bytes, ..self }
    }

    /// Sets [`Self::memory_per_byte`].
    #[must_use]
    pub const fn with_memory_per_byte(self, bytes: u32) -> Self {
        Self { memory_per_byte: bytes, ..self }
    }

    /// Sets [`Self::depth`].
    #[must_use]
    pub const fn with_depth(self, levels: u16) -> Self {
        Self { depth: levels, ..self }
    }

    /// Creates the budget for reading a file of `file_size` bytes. See [`Budget`] for an example.
    pub fn budget(&self, file_size: usize) -> Budget {
        let size_allowance = (file_size as u64).saturating_mul(self.memory_per_byte.into());
        Budget {
            total_bytes: self.memory_floor.saturating_add(size_allowance),
            max_depth: self.depth,
            charged_bytes: AtomicU64::new(0),
            allocated_bytes: AtomicU64::new(0),
        }
    }

    /// Returns the minimum size of a file whose budget covers `memory_cost`.
    ///
    /// ```
    /// let limits = savestone_format::Limits::DEFAULT.with_memory_floor(1000).with_memory_per_byte(10);
    /// assert_eq!(limits.compute_min_file_size(1000), Ok(0));
    /// assert_eq!(limits.compute_min_file_size(1025), Ok(3));
    /// ```
    ///
    /// # Errors
    /// [`ErrorKind::OverBudget`] if `memory_cost` exceeds `memory_floor` and `memory_per_byte` is zero.
    pub fn compute_min_file_size(&self, memory_cost: u64) -> Result<u64> {
        if memory_cost <= self.memory_floor {
            return Ok(0);
        }
        if self.memory_per_byte == 0 {
            return Err(ErrorKind::OverBudget { budget: self.memory_floor }.into());
        }
        Ok((memory_cost - self.memory_floor).div_ceil(self.memory_per_byte.into()))
    }
}

/// The memory that remains for reading one file. All documents of the file share it, on any thread.
///
/// ```
/// let limits = savestone_format::Limits::DEFAULT.with_memory_floor(100).with_memory_per_byte(2);
/// let budget = limits.budget(50);
/// assert!(budget.charge(200).is_ok());
/// assert!(budget.charge(1).is_err());
/// ```
#[derive(Debug)]
pub struct Budget {
    total_bytes: u64,
    pub(crate) max_depth: u16,
    /// The sum of the charged memory costs. It never exceeds `total_bytes`.
    charged_bytes: AtomicU64,
    /// The total size of decoded values whose Rust type is larger than `VALUE_COST`. It depends on the target
    /// types, so it is checked against `total_bytes` separately from `charged_bytes`.
    allocated_bytes: AtomicU64,
}

impl Budget {
    /// Subtracts `memory_cost` bytes from the budget. [`decode`](crate::decode) does this for each document.
    ///
    /// # Errors
    /// [`ErrorKind::OverBudget`] if fewer than `memory_cost` bytes remain. The budget is then unchanged.
    pub fn charge(&self, memory_cost: u64) -> Result<()> {
        let add_cost = |charged: u64| charged.checked_add(memory_cost).filter(|&sum| sum <= self.total_bytes);
        match self.charged_bytes.fetch_update(Relaxed, Relaxed, add_cost) {
            Ok(_) => Ok(()),
            Err(_) => Err(self.make_over_budget_error()),
        }
    }

    pub(crate) fn get_allocatable_bytes(&self) -> u64 {
        self.total_bytes.saturating_sub(self.allocated_bytes.load(Relaxed))
    }

    pub(crate) fn record_allocation(&self, bytes: u64) {
        self.allocated_bytes.fetch_add(bytes, Relaxed);
    }

    #[cold]
    pub(crate) fn make_over_budget_error(&self) -> Error {
        ErrorKind::OverBudget { budget: self.total_bytes }.into()
    }
}

/// The part of one document's declared memory cost that its blocks have not used yet.
pub(crate) struct RemainingBudget {
    declared_cost: u64,
    remaining_bytes: AtomicU64,
}

impl RemainingBudget {
    pub fn new(declared_cost: u64) -> Self {
        Self { declared_cost, remaining_bytes: AtomicU64::new(declared_cost) }
    }

    /// Subtracts `memory_cost`, or fails if the document declared too low a cost.
    pub fn charge(&self, memory_cost: u64) -> Result<()> {
        match self.remaining_bytes.fetch_update(Relaxed, Relaxed, |bytes| bytes.checked_sub(memory_cost)) {
            Ok(_) => Ok(()),
            Err(_) => Err(MalformedError::MemoryCostExceeded { declared_cost: self.declared_cost }.into()),
        }
    }
}
