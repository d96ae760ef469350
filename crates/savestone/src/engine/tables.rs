//! The tables that every engine's saves have, besides those of the game's own types.
//!
//! A *table* has one row for each object of a level with a value of its type. A *global* has at most one row,
//! and belongs to no level. A *standalone* save has one level or one entity tree, and no other global than
//! the metadata.

use std::any::type_name;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::file::PlaythroughId;
use crate::world::{Id, Ids, Registry, Rows, World};

/// The table with one row of `()` for each saved entity, so that an entity without components is saved too.
/// An adapter writes it in [`capture`](super::EngineAdapter::capture).
pub const ENTITY_TABLE: &str = "savestone/entities";

/// The global that holds the [`SessionMetadata`].
pub(super) const METADATA_GLOBAL: &str = "savestone/notes";

/// Describes a current level that came from another playthrough's standalone save. It uses its name only
/// until the player leaves it, and the playthrough's own level of that name is stored under another
/// meanwhile.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct GuestLevel {
    /// The name under which it is stored once the player has left it.
    pub archive_name: String,
    /// Whether the playthrough's own level had been built before.
    pub was_visited: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SessionMetadata {
    /// The registered globals that had no value. Any other global without a row was unknown to that build.
    #[serde(rename = "absent")]
    pub absent_globals: BTreeSet<String>,
    /// The levels that have been built at least once.
    #[serde(rename = "visited")]
    pub visited_levels: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guest_level: Option<GuestLevel>,
    /// For a standalone level: the playthrough whose own level it is a copy of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<PlaythroughId>,
    /// For an entity tree: the id of its root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tree_root: Option<Id>,
}

impl SessionMetadata {
    /// Returns the metadata of `world`, with the names that its levels and globals have in this build.
    pub fn read_from(world: &World) -> Result<Self> {
        let mut metadata: Self = match world.get_globals().get_rows(METADATA_GLOBAL) {
            [] => Self::default(),
            chunks => world.read_rows(None, METADATA_GLOBAL, chunks, 0)?.pop().unwrap_or_default(),
        };
        let registry = world.get_registry();
        let levels = world.levels();
        metadata.visited_levels =
            metadata.visited_levels.iter().map(|name| registry.apply_level_renames(name, &levels)).collect();
        let globals = world.get_globals().iter_engine_tables().map(|(global, _)| global);
        let was_absent =
            |global: &&str| metadata.absent_globals.iter().any(|name| registry.has_table_name(global, name));
        metadata.absent_globals = globals.filter(was_absent).map(str::to_owned).collect();
        Ok(metadata)
    }

    pub fn write_to(&self, world: &mut World) -> Result<()> {
        let row = Rows::copy(create_global_ids(), [self].iter(), &world.get_limits())?;
        *world.get_globals_mut().get_rows_mut(METADATA_GLOBAL) = vec![row];
        Ok(())
    }
}

/// Returns the ids of a chunk that holds the one row of a global.
pub fn create_global_ids() -> Ids {
    vec![Id::from_bits(0)].into()
}

/// Returns a registry with the tables that a [`Session`](super::Session) needs. Add the game's types to it
/// with [`Registry::engine_table`] and [`Registry::engine_global`].
pub fn create_registry() -> Registry {
    Registry::default()
        .engine_table(ENTITY_TABLE, "()")
        .engine_global(METADATA_GLOBAL, type_name::<SessionMetadata>())
}
