//! Extracts one level from a world as a *standalone level*, and inserts its objects into other levels.
//!
//! A standalone level is a `World` that contains one level and belongs to no *playthrough* (the saves that
//! descend from one new game). It is content, such as the output of a level editor, and not progress. The
//! public API has two other words for this one concept: "alone" in `World::level_alone`, which creates a
//! standalone level, and "built" in `Placements::add_built`, which uses one.
//!
//! `Placements` collects the initial (*placed*) objects of a level, in the game's `Registry::levels`
//! callback. The id of a placed object is a hash of the level's name and a *key*. A level stores its objects
//! in one *table* for each type, and a table is split into *chunks* of rows.

use std::sync::Arc;

use super::id::decode_with_placed_ids;
use super::level::Level;
use super::placements::Placements;
use super::state::World;
use super::table::Table;
use crate::error::{Error, Result};
use crate::file::raise_memory_floor;

impl World {
    /// Returns whether this world is a standalone level, from [`Self::level_alone`].
    pub fn is_level_alone(&self) -> bool {
        self.is_standalone
    }

    /// Returns a standalone level: a world with a copy of the level `name`, default globals and no
    /// playthrough. Use it to save or share a level that the player has made in an editor.
    ///
    /// # Errors
    /// As for [`Self::open`].
    pub fn level_alone(&self, name: &str) -> Result<Self> {
        let source = self.clone().open(name)?.clone();
        // `placed` records which objects the callback created, and `dormant` has the state of those that it
        // no longer creates. Both describe the source playthrough, so the copy omits them.
        let level = Level { placed: Table::default(), dormant: Arc::default(), ..source };
        Ok(Self {
            open_levels: [(name.to_owned(), level)].into(),
            current_level_name: Some(name.to_owned()),
            is_standalone: true,
            limits: self.limits,
            ..Self::new(&self.registry)
        })
    }
}

impl Placements<'_> {
    /// Places every object of `built`, a standalone level from [`World::level_alone`]. Each id, including
    /// those inside objects, is mapped by [`Id::placed_in`](crate::Id::placed_in), so one standalone level
    /// can be placed in many levels.
    ///
    /// # Errors
    /// [`Error::EmptyBuiltLevel`] if `built` has no current level. [`Error::Value`] if its objects do not fit
    /// the registry.
    pub fn add_built(&mut self, built: &World) -> Result<()> {
        let Some(source) = built.current().and_then(|name| built.level(name)) else {
            return Err(Error::EmptyBuiltLevel);
        };
        for (definition, table) in self.objects.definitions.iter().zip(&mut self.objects.tables) {
            let Some((_, source_table)) =
                source.iter_tables().find(|(other, _)| other.name == definition.name)
            else {
                continue;
            };
            // `self.keys` is `Some` only if the caller needs the key of every placed object, to rename a
            // level. `Id::placed_in` uses the bytes of the source id as the key.
            if let Some(keys) = &mut self.keys {
                keys.extend(source_table.list_ids().iter().map(|id| id.to_bits().to_le_bytes().to_vec()));
            }
            // An object may contain ids in any field, so each chunk is serialized (`pack`) and deserialized
            // (`unpack_chunk`), while `decode_with_placed_ids` maps every `Id` that is deserialized.
            for chunk in source_table.list_chunks() {
                let packed = chunk.pack(&built.limits)?;
                // A budget is the memory that decoding may use: a floor, plus an allowance for each byte of
                // the file. There is no file here, hence the size 0, and the chunk is already in memory, so
                // the floor is raised to what the chunk needs.
                let budget = raise_memory_floor(&built.limits, packed.memory_cost).budget(0);
                let (placed_chunk, _) =
                    decode_with_placed_ids(self.level_name, || (definition.unpack_chunk)(&packed, &budget))?;
                table.append_chunk(placed_chunk);
            }
        }
        Ok(())
    }
}
