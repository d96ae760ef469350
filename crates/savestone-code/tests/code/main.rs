//! Integration tests of save codes, through the public API.

mod conversions;
mod error_codes;
mod examples;
mod last_release;
mod pasted;
mod random;
mod shared;
mod support;
mod types;
mod typos;
mod validation;
mod vectors;
mod versions;
