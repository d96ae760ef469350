//! Integration tests that build scripts and run them in `warcraft-simulator`.
//!
//! A script is the Lua or JASS save system that this crate generates for a Warcraft III map. `types`
//! generates random field types and values, and is shared with the tests of `savestone-code`.

mod adoption;
mod conformance;
mod gameplay;
mod hooks;
mod import;
mod limits;
mod loading;
mod map_builder;
mod model;
mod namespaces;
mod slots;
mod support;
#[path = "../../../savestone-code/tests/code/types.rs"]
mod types;
