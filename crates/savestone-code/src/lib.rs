#![doc = include_str!("../README.md")]

// A *code* is a short text that a player types to restore progress, and a *schema* is the TOML file that
// defines its fields.
//
// Encoding passes through these modules in order, and decoding in reverse: `json` validates a value,
// `pack` converts it to one integer, `authentication` signs and scrambles its digits, `checksum` appends
// check digits, and `layout` formats the text. `docs/code-format.md` specifies each step.

mod alphabet; // Maps digits to the characters of a code, and typed characters back to digits.
mod authentication; // Appends a keyed hash of the value and the player, and scrambles the digits.
mod bit_cost; // Estimates the packed size of a type in bits.
mod checksum; // Computes the check digits of a line, which detect and locate typos.
mod classic; // The unauthenticated, fixed-width format of older Warcraft III maps.
mod codec; // `Codec`, the entry point for encoding and decoding.
mod error; // The public error types.
mod explain; // Predicts the length of codes, and the probability that a forged code is accepted.
mod extract; // Finds the words of pasted text that may be a code.
mod finite; // Rejects NaN and infinite floats before a value is converted to JSON.
mod json; // Validates JSON against a type, and converts between JSON and a tree of integers.
mod last_release; // Detects a lost or outdated lock file, through a key in the schema.
mod layout; // Formats digits as lines of text, with labels and dashes.
mod line_decoder; // Verifies and joins the lines of a typed code, or locates the typo.
mod lock; // Reads and writes the lock file, which records each released version of a schema.
mod model; // The parsed types of a schema, and the representation of their values.
mod pack; // Converts between a value and one big integer.
pub mod parts; // The unstable low-level API, for code generators.
mod rank; // Converts between a value and its index among all values of its type.
mod release; // Checks that a changed schema accepts existing codes, and appends it to the lock file.
mod scan; // Splits typed text into the lines of a code.
mod schema; // Parses a schema file.
mod suggestion; // Formats the "did you mean" suffix of an error message.
mod upgrade; // Converts values from one schema version to the next.
mod version; // One parsed version of a schema: its name, code format and root type.

pub use bit_cost::{FieldBits, SizeRange};
pub use codec::{Codec, Decoded};
pub use error::{BreakingChange, BreakingChangeKind, CodeError, SchemaError, ValueError, ValueErrorKind};
pub use explain::Explanation;
pub use release::Release;
pub use schema::Schema;
