//! Converts a [`Value`](crate::Value) to and from JSON text, in two notations.
//!
//! *Plain* JSON is for reading and for other tools. It loses types: a `u8` and a `u64` look the same.
//! *Exact* JSON has a type tag on each value that needs one, so that parsing it restores every type and bit.
//!
//! ```
//! use savestone_format::json::{self, Notation};
//! use savestone_format::{Limits, Value};
//!
//! let mut bytes = Vec::new();
//! json::write(&mut bytes, &Value::U16(1000), Notation::Exact)?;
//! let text = String::from_utf8(bytes)?;
//! assert_eq!(text, r#"{"$savestone": {"$u16": 1000}}"#);
//! assert_eq!(json::parse(&text, &Limits::DEFAULT)?, Value::U16(1000));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod exact; // Deserializes exact JSON.
mod parse; // Detects the notation of JSON text, and parses it.
mod print; // Writes JSON text.
mod replacement; // Parses the text that replaces a stored value.

pub use exact::is_exact;
pub use parse::{JsonError, parse};
pub use print::{Notation, escape_unprintable_characters, write};
pub use replacement::parse_replacement;
