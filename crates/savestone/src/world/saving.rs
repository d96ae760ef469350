//! Converts a whole `World` to the packed form that a file holds, and builds one from a file.
//!
//! `Snapshot::encode` calls `into_packed`, and every load of a world calls `from_file`. A world is *globals*
//! (values that belong to no level) and levels, whose tables of objects are split into *chunks* of
//! consecutive rows. A *packed* chunk is encoded. An *open* level is decoded for the game's use, and a
//! *closed* one stays packed. *Leftovers* are the stored fields that the game's types did not use.

use std::collections::BTreeMap;
use std::sync::Arc;

use savestone_format::{Leftovers, Limits};

use super::packed_chunk::create_budget;
use super::packing::{LevelToUnpack, pack_world, prepare_closed_level, prepare_open_level, unpack_levels};
use super::registry::Registry;
use super::rename::apply_renames;
use super::state::World;
use super::stored::{PackedLevel, PackedWorld, StoredWorld};
use super::upgrade::Upgrader;
use crate::error::{Damage, Result};
use crate::file::SaveFile;
use crate::platform::Pool;
use crate::slots::Branch;
use crate::sync::Progress;

impl World {
    /// Fills the encoding cache of each changed chunk, between the browser's frames. Errors are
    /// ignored, because [`Self::into_packed`] encodes such a chunk again and reports them.
    #[cfg(target_family = "wasm")]
    pub(super) async fn encode_between_frames(&self, limits: &Limits) {
        let mut chunks = Vec::new();
        for level in self.iter_open_levels_and_globals() {
            chunks.extend(level.tables.iter().flat_map(|table| table.list_chunks()));
        }
        chunks.retain(|chunk| chunk.get_packed().is_none());
        // The frame that started the save ends first.
        crate::platform::yield_to_event_loop().await;
        crate::platform::map_between_frames(chunks, |chunk| _ = chunk.pack(limits)).await;
    }

    pub(super) fn into_packed(self, limits: &Limits) -> Result<PackedWorld> {
        let closed =
            self.closed_levels.iter().map(|(name, level)| (name.clone(), prepare_closed_level(level)));
        let open = self.open_levels.iter().map(|(name, level)| (name.clone(), prepare_open_level(level)));
        let prepared = StoredWorld {
            current: self.current_level_name.clone(),
            is_standalone: self.is_standalone,
            globals: prepare_open_level(&self.globals).tables,
            levels: closed.chain(open).collect(),
            renames: self.renames.to_vec(),
            unrenamed_ids: self.unrenamed_ids.to_vec(),
            patches: self.registry.patches.iter().map(|patch| patch.name.clone()).collect(),
        };
        // Otherwise `self` would keep every chunk shared until the last one is encoded.
        drop(self);
        pack_world(prepared, limits, Pool::Saving)
    }

    /// Decodes the globals and the levels that were open. Renames and migrations are applied to closed levels
    /// too, so that none can fail later. Each open level is then updated to the objects that the game now
    /// defines for it. `branch` records the saves that the world's next save descends from.
    pub(crate) async fn from_file(
        file: &SaveFile,
        branch: &Branch,
        registry: &Registry,
        progress: &Progress,
    ) -> Result<Self> {
        let limits = &file.limits;
        let mut packed = apply_renames(PackedWorld::from_file(file)?, registry, limits)?;
        let mut upgrader =
            Upgrader { budget: limits.budget(file.body.len()), limits, leftovers: Leftovers::default() };
        upgrader.upgrade_world(&mut packed, registry)?;
        let StoredWorld { current, is_standalone, globals, levels, renames, unrenamed_ids, .. } = packed;
        let (open_levels, closed_levels): (BTreeMap<_, _>, BTreeMap<_, _>) =
            levels.into_iter().partition(|(_, level)| level.is_open);
        if let Some(name) = &current
            && !open_levels.contains_key(name)
        {
            return Err(Damage::CurrentLevelNotOpen { level: name.clone() }.into());
        }

        let globals = PackedLevel { is_open: true, tables: globals, placed: Vec::new() };
        let mut inputs = vec![LevelToUnpack { name: None, packed: &globals, definitions: &registry.globals }];
        for (name, packed) in &open_levels {
            inputs.push(LevelToUnpack { name: Some(name), packed, definitions: &registry.tables });
        }
        let budget = create_budget(limits, inputs.iter().flat_map(|input| input.packed.iter_chunks()));
        let (decoded_levels, decoding_leftovers) = unpack_levels(&inputs, &budget, progress).await?;

        let mut world = Self {
            limits: *limits,
            closed_levels: Arc::new(closed_levels),
            current_level_name: current,
            is_standalone,
            renames: Arc::new(renames),
            unrenamed_ids: Arc::new(unrenamed_ids),
            branch: branch.clone(),
            ..Self::new(registry)
        };
        for (mut level, input) in decoded_levels.into_iter().zip(inputs) {
            match input.name {
                Some(name) => {
                    world.sync_placements(name, &mut level)?;
                    world.open_levels.insert(name.to_owned(), level);
                }
                None => world.globals = level,
            }
        }
        let mut leftovers = upgrader.leftovers;
        leftovers.add(decoding_leftovers);
        world.record_leftovers(leftovers);
        Ok(world)
    }
}
