#![doc = include_str!("../README.md")]

// Saves and loads the state of a game. A call passes through `saves`, `slots` and `store`, in that order.
// `file` frames the bytes, and the crate `savestone-format` encodes the value in them.

pub mod engine; // The engine-independent part of a game engine plugin, and the adapter trait.
mod engine_error; // `EngineError`, which the plugins of all engines share.
mod error; // `Error`, and the types in its variants.
mod file; // Converts between a value and the bytes of one save file, without I/O.
mod logging; // Prints warnings even if the game has installed no logger.
mod platform; // Blocking, spawning and parallel work, on native targets and in WebAssembly.
mod saves; // `Saves`, the entry point: blocking, asynchronous and background operations on slots.
mod slots; // Implements slots (named saves) in a store, with their backups and autosaves.
pub mod store; // The `Store` trait for file storage, and its directory, memory, browser and S3 backends.
mod sync; // A lock function that ignores poisoning, and the progress counter of a job.
mod task; // The queue that runs background saves and loads in order, and the `Task` handle.
pub mod testing; // Checks for a game's own tests, and conformance suites for stores and engine adapters.
mod unhandled; // Collects the errors that have no caller to be returned to.
mod world; // `World`, a game state that consists of levels, tables of objects, and global values.

pub use engine_error::EngineError;
pub use error::{BackupInfo, Damage, Error, GameError, Result, SlotNameError};
#[cfg(feature = "encryption")]
pub use file::Key;
pub use file::{FileSettings, Metadata, PlaythroughId, SaveFile, from_bytes, to_bytes};
pub use logging::log_message;
pub use saves::Saves;
pub use savestone_format::{
    EditError, Error as ValueError, ErrorKind as ValueErrorKind, FieldSize, Leftovers, Limits,
    MalformedError, Path as ValuePath, Query, Replacement, Step as PathStep, Value,
};
pub use slots::{HistoryEntry, Playthrough, Recovered, RetainedFile, RetentionReason, SaveReport, SlotInfo};
pub use task::Task;
pub use world::{
    Checkpoints, Id, Level, Object, ObjectLocation, Patch, Placements, Registry, SaveTree, Snapshot, Table,
    TreeDifference, TreeNode, Unclaimed, World,
};
