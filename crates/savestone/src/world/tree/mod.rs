//! `SaveTree`, with which tools browse, search, compare and edit a save without the game's types.
//!
//! The tree has the shape of `SaveFile::contents`. For a world, only the *outline* is decoded at first: the
//! levels and tables, with an empty map in place of each table's objects. A *chunk*, a run of a table's
//! objects, is decoded when it is read, and encoded again only if it is edited.

mod browse; // Lists the children of a path, and finds objects by id.
mod compare; // Compares two trees, object by object.
mod edit; // Replaces a value, and writes the file.
mod lazy_table; // One table, whose ids and chunks are decoded on demand.
mod search; // Finds values by name, content or object id.
mod structure; // `SaveTree` itself, and the resolution of a path.

pub use browse::TreeNode;
pub use compare::TreeDifference;
pub use structure::SaveTree;
