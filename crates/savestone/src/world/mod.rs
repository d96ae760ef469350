//! A world, the state of a game with levels: globals (values that belong to no level), and levels that keep
//! the state in which the player left them.
//!
//! A level has a *table* for each type in the game's `Registry`, with a *row* for each object id. A table is
//! split into *chunks* of consecutive rows, which are the unit of copy-on-write and of encoding. A *placed*
//! object is one that the level's author defined, unlike one spawned at run time.
//!
//! A level is either open, with tables of the game's types, or closed, with tables of encoded ("packed")
//! chunks. A closed level passes from a file through memory to the next file without being decoded.
//!
//! The modules form layers, and each imports only from its own layer and earlier ones:
//!
//! 1. Encoded data: `id`, `id_list`, `packed_chunk`, `stored`, `opaque_tables`.
//! 2. Tables: `any_table`, `table`, `rows`, `definition`.
//! 3. Levels: `level`, `placements`, `registry`, `packing`, `upgrade`, `rename`, `placement_sync`.
//! 4. The `World` type: `state`. All other modules add methods to it, or build on it.

mod any_table;
mod checkpoints;
mod definition;
mod engine_levels;
mod engine_tables;
mod id;
mod id_list;
mod inspection;
mod level;
mod opaque_tables;
mod ownership;
mod packed_chunk;
mod packing;
mod patch;
mod placement_sync;
mod placements;
mod registry;
mod remap;
mod rename;
mod rows;
mod saving;
mod sharing;
mod snapshot;
mod standalone;
mod state;
mod stored;
mod table;
mod tree;
mod unclaimed;
mod upgrade;

pub use checkpoints::Checkpoints;
pub use id::Id;
pub(crate) use id::NEXT_ID;
pub use id_list::Ids;
pub use level::Level;
pub(crate) use ownership::Ownership;
pub use patch::Patch;
pub use placements::Placements;
pub use registry::Registry;
pub use rows::Rows;
pub use snapshot::Snapshot;
pub(crate) use snapshot::SnapshotOrigin;
pub use state::{ObjectLocation, World};
pub use table::{CHUNK_ROWS, Object, Table};
pub use tree::{SaveTree, TreeDifference, TreeNode};
pub use unclaimed::Unclaimed;
