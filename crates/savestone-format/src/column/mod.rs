//! Encodes columns of numbers and strings into the three streams of a block, and decodes them.
//!
//! Every encoding preserves every bit. An encoding makes the bytes fewer or more repetitive, and leaves the
//! entropy coding to zstd.
//!
//! A *column* is an array of the values at one path, such as `walls[].health`, and a *block* is a group of
//! columns that are compressed together. Its streams are byte buffers for structure, numbers and text.

mod choose; // Estimates from a sample which encoding of a column of numbers is smallest.
mod decode; // Reads a column of numbers.
mod encode; // Writes a column of numbers.
mod encoding; // The `Encoding` enum, and the limits of each encoding.
mod floats; // The `Scaled` encoding, which stores floats as integers and a factor.
mod planes; // The `Planes` encoding, which groups the bytes of integers by significance.
mod streams; // The three streams of a block, and their compression.
mod strings; // Dictionary-encoded columns of strings and byte strings.
mod word; // The unsigned integer types in which all numbers are stored.

pub(crate) use decode::{read_column, read_lanes};
pub(crate) use encode::{write_column, write_lanes};
pub(crate) use encoding::{Encoding, MAX_LANE_COUNT};
pub(crate) use streams::{DecompressedStreams, StreamReader, StreamWriter};
pub(crate) use strings::StringColumn;
pub(crate) use word::{Word, WordColumn, prefetch_words};
