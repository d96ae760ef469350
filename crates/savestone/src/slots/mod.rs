//! Named slots in a store: saving, loading, backups, the archive, autosaves and playthroughs.
//!
//! A *slot* is a named save, and a *store* is a flat set of files, such as a directory. A file that a save
//! replaces becomes a *backup*, of which the last few are kept, or goes to the slot's *archive* if it may
//! hold data that the new save lacks. A *playthrough* is all saves that descend from one new game. `Slots` is
//! the entry point, which the public `Saves` wraps.
//!
//! `retention` and `eviction` decide which earlier files are kept. Both are pure functions, and the other
//! modules perform the I/O around them.

mod access; // `Slots`: the settings, and the store calls that all operations share.
mod autosave; // Chooses the slot of the next autosave, and finds the latest one.
mod branch; // Tracks which saves the running game descends from.
mod build_id; // Identifies a build of the game.
mod cleanup; // Deletes backups and archived files, to stay within their limits or to free space.
mod cloud_sync; // Keeps and finds the saves that a sync service replaced.
mod eviction; // Decides which archived files are deleted when the archive is full.
mod game; // The version of the game, and its migrations.
mod history; // The backups and archived files of a slot, and their file names.
mod listing; // Lists slots and their earlier files, by reading only metadata.
mod load; // Loads a file, and recovers a damaged slot.
mod manage; // Copies, renames and deletes slots.
mod migration; // Named conversions of stored data.
mod name; // Validates and normalizes slot names.
mod orphans; // Archives the last backup of a file that was lost.
mod playthrough; // Groups slots by playthrough, and deletes playthroughs.
mod replaced; // Reads and classifies the file that a save replaces.
mod retention; // Decides whether a replaced file becomes a backup or is archived.
mod session; // Records what one `Saves` and its clones have loaded and saved.
mod write; // Replaces the file of a slot, and retains the old file.

pub(crate) use access::Slots;
pub(crate) use branch::Branch;
pub(crate) use build_id::{compute_build_id, normalize_type_name};
pub use history::{HistoryEntry, RetainedFile, RetentionReason};
pub use listing::SlotInfo;
pub(crate) use load::Reader;
pub use load::Recovered;
pub(crate) use migration::Migrations;
pub(crate) use name::SlotName;
pub use playthrough::Playthrough;
pub use write::SaveReport;
pub(crate) use write::{GameSave, NewSave};
