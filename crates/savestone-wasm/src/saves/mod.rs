//! Reads, writes and edits save files, and keeps a game's slots in IndexedDB.

mod comparison; // The differences between two saves, grouped and filtered.
mod file; // One save file, to browse and edit.
mod metadata; // Converts the metadata and the key of a file.
mod slots; // The named saves of a game.

pub use comparison::Comparison;
pub use file::{SaveFile, decode_save, pack_json};
pub use metadata::Snapshot;
pub use slots::Saves;
