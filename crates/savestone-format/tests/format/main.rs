//! Integration tests of the format through its public API, and the helpers that they share.
//!
//! A *document* is the bytes of one encoded value, and `Leftovers` lists the stored fields that the target
//! type did not use.

mod changed_types;
mod editing;
mod invalid_input;
mod random;
mod round_trip;
mod tools;

use savestone_format::{Error, Leftovers, Limits, decode, encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

fn encode_to_bytes(value: &impl Serialize) -> Vec<u8> {
    encode(value, &Limits::default()).unwrap().pieces.concat()
}

fn decode_bytes<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, Leftovers), Error> {
    decode(bytes, &Limits::default().budget(bytes.len()))
}

/// Encodes `value`, and decodes the document as `T`.
fn convert_value<T: DeserializeOwned>(value: &impl Serialize) -> Result<T, Error> {
    decode_bytes(&encode_to_bytes(value)).map(|(value, _)| value)
}

/// Defines each item with `Debug`, `Clone`, `PartialEq`, `Serialize` and `Deserialize` derived.
macro_rules! define_serde_types {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        $item
    )*};
}
use define_serde_types;
