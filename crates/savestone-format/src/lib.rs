#![doc = include_str!("../README.md")]

// A self-describing binary serde format. A *document* is one encoded value, and consists of separately
// compressed *blocks*. A block has a *node* for each path, such as `walls[].health`, and stores the values at
// that path in arrays called *columns*.

mod arm_code; // The stored byte that identifies the type of an arm (one type or variant at a path).
mod block; // The in-memory form of a block.
mod block_codec; // Converts a block to and from its bytes.
mod children; // Navigates a `Value` as a tree, by the steps of a path.
mod column; // Encodes and decodes columns of numbers and strings.
mod diff; // Compares two values, and reports the path of each difference.
mod document; // Writes and parses the framing around the blocks of a document.
mod edit_error; // The error of addressing or replacing a nested value.
mod error; // The error of encoding and decoding: a cause and a path.
mod inspect; // Reports how many bytes of a document each field takes.
#[cfg(feature = "json")]
pub mod json; // Converts a `Value` to and from JSON text.
mod limits; // Bounds the memory and stack that decoding an untrusted file can use.
mod malformed; // `MalformedError`, which lists the ways in which bytes can violate the format.
mod name; // Interns the field and variant names of a `Value`.
mod node_paths; // Computes the path of each node of a block, for reports.
mod number; // Maps integers, floats, `bool` and `char` to unsigned words.
mod path; // The path of a nested value, and terminal-safe printing of untrusted text.
mod path_parser; // Parses the text of a path.
mod pipeline; // Runs compression and decompression jobs on a thread pool.
mod read; // `decode`, and its `serde::Deserializer`.
mod replace; // Replaces a nested value, and keeps its types.
mod scalar_input; // Converts a typed scalar to the type of a stored one.
mod search; // Finds the nested values that match a query.
mod stack; // Provides enough stack for recursive traversals.
mod unused_fields; // `Leftovers`, the stored fields that the target type did not use.
mod value; // `Value`, a dynamically typed representation of any stored value.
mod wire; // Reads and writes varints and byte slices.
mod write; // `encode`, and its `serde::Serializer`.

pub use diff::{Difference, diff};
pub use edit_error::EditError;
pub use error::{Error, ErrorKind};
pub use inspect::{FieldSize, inspect};
pub use limits::{Budget, Limits};
pub use malformed::MalformedError;
pub use path::{Path, Printable, Step};
pub use read::decode;
pub use replace::Replacement;
pub use search::Query;
pub use unused_fields::Leftovers;
pub use value::Value;
pub use write::{Encoded, UncompressedDocument, encode, encode_on_this_thread};
