//! The WebAssembly modules of the npm package. `bindings/js` wraps their exports in a typed API.
//!
//! A structured result is a JavaScript object with the fields of the corresponding type in `bindings/js/src`.

#![cfg(any(feature = "codes", feature = "schemas", feature = "saves"))]

#[cfg(target_arch = "wasm32")]
mod allocator; // Grows the memory in large steps.
#[cfg(feature = "codes")]
pub mod codes; // Encodes and decodes save codes.
mod error; // Converts Rust errors to JavaScript errors with a numeric code.
#[cfg(any(feature = "codes", feature = "saves"))]
pub mod flat_value; // A JavaScript value, as a few arrays that serde can serialize.
#[cfg(feature = "saves")]
pub mod saves; // Reads, writes and edits save files, and keeps slots in IndexedDB.
#[cfg(feature = "schemas")]
pub mod schemas; // Checks and releases schemas, and builds Warcraft III scripts.
mod tags; // The kinds of the parts of a flattened value.
mod to_js; // Converts a `Value` to a JavaScript value.
