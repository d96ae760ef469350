//! The public error types.
//!
//! Each enum has a `get_code` method for language bindings. Its numbers are never changed or reused:
//! `CodeError` has 200 to 219, `SchemaError` 220 to 239, `ValueErrorKind` 240 to 269, and
//! `BreakingChangeKind` 270 to 299. `docs/codes.md` lists them.

mod breaking_change; // A schema change after which existing save codes would not decode correctly.
mod code_error; // The error of decoding a save code.
mod path; // Builds the field paths in messages, such as `items[2].charges`.
mod schema_error; // The error of parsing, releasing or loading a schema.
mod value_error; // The error of encoding a value that does not match the schema.

pub use breaking_change::{BreakingChange, BreakingChangeKind};
pub use code_error::CodeError;
pub use schema_error::SchemaError;
pub use value_error::{ValueError, ValueErrorKind};
