//! Converts values in memory by encoding and decoding them, as for the game's own metadata fields.
//!
//! A *document* is one value encoded by `savestone_format`. Its *memory cost* is the memory that decoding it
//! is charged. To reject decompression bombs, `Limits` allows a fixed amount (the *memory floor*) plus an
//! amount for each input byte. A document that this process encoded is trusted, so its floor is raised to fit
//! it.

use savestone_format::{Limits, decode, encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;

/// Returns `limits` with a memory floor of at least `memory_cost`. Use it only for documents that this
/// process encoded, or whose `memory_cost` a load has already checked.
pub(crate) fn raise_memory_floor(limits: &Limits, memory_cost: u64) -> Limits {
    limits.with_memory_floor(limits.memory_floor.max(memory_cost))
}

/// Converts `value` to the type `Output`, by the rules of a save followed by a load.
pub(crate) fn convert_value<Input: Serialize + ?Sized, Output: DeserializeOwned>(
    value: &Input,
) -> Result<Output> {
    let encoded = encode(value, &Limits::DEFAULT)?;
    let bytes = encoded.pieces.concat();
    let budget = raise_memory_floor(&Limits::DEFAULT, encoded.memory_cost).budget(bytes.len());
    Ok(decode(&bytes, &budget)?.0)
}
