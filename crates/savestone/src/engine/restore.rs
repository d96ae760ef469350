//! Begins to replace the whole game, or to go to another level.
//!
//! Each function performs every step that can fail before it changes any entity. It despawns the old
//! entities, and returns the restores of the new levels for the session to advance.
//!
//! *Rows* are stored values, and *globals* those that belong to no level. A level is *built* by the game's
//! own code, which spawns its *placed* entities under fixed keys. *Carried* entities travel with the player.
//! A *standalone level* is a save of one level alone, and a *streamed* level is one that is open besides the
//! current one.

use foldhash::{HashMap, HashSet};

use super::adapter::EngineAdapter;
use super::decode::{DecodedWorld, RowDecoder, decode_level_blocking};
use super::event::Cause;
use super::level::{LevelRestore, LevelRestoreOf, RestoreMode};
use super::lifecycle::Lifecycle;
use super::plan::{EntitySet, GlobalsPlan};
use super::tables::{ENTITY_TABLE, GuestLevel, SessionMetadata};
use crate::error::Result;
use crate::world::{Id, Level, World};

/// The name under which a playthrough's own level is stored while a [`GuestLevel`] uses its name.
const DISPLACED_LEVEL: &str = "savestone/displaced";

/// A standalone level that the game travels to.
pub(super) struct StandaloneLevel {
    pub level: Level,
    /// `None` if it replaces the level of its name. Otherwise it is a [`GuestLevel`] with this
    /// `archive_name`.
    pub archive_name: Option<String>,
}

impl<Adapter: EngineAdapter> Lifecycle<'_, Adapter> {
    /// Returns whether the current rows need a placed entity that has been despawned, so that the level must
    /// be built again.
    fn is_placed_entity_missing(&self) -> bool {
        let level = self.state.world.get_current_level();
        let live_entities = self.collect_live_placed_entities();
        let stored_ids = level.collect_placed_ids();
        // An owned object is spawned by its owner's scene, not by the build.
        let is_needed = |id: &Id| {
            !self.state.placed.ownerships.contains_key(id)
                && (stored_ids.contains(id) || !level.was_placed(*id))
        };
        self.state.placed.entities.keys().any(|id| !live_entities.contains_key(id) && is_needed(id))
    }

    /// Despawns every saved entity except the placed ones of the current level. An entity of a scene is
    /// despawned with the scene's owner.
    fn despawn_keyless_saved_entities(&mut self) {
        let live_entities = self.collect_live_placed_entities();
        let get_owner = |id: &Id| self.state.placed.ownerships.get(id).map(|&(owner, _)| owner);
        let is_kept =
            |id: Id| std::iter::successors(Some(id), get_owner).all(|id| live_entities.contains_key(&id));
        let kept_entities =
            live_entities.iter().filter(|&(&id, _)| is_kept(id)).map(|(_, &entity)| entity).collect();
        self.despawn_saved_entities(&kept_entities);
    }

    /// Despawns the game, and applies the globals of `decoded`, which is a playthrough. The caller must call
    /// [`Self::finish_replacing_game`] once the returned restores have finished.
    pub fn begin_replacing_game(
        &mut self,
        decoded: DecodedWorld<<Adapter::Decoder as RowDecoder>::Chunk>,
        cause: &Cause,
    ) -> Vec<LevelRestoreOf<Adapter>> {
        let DecodedWorld { world, level_chunks, streamed_chunks, global_chunks, metadata } = decoded;
        self.adapter.prepare_replacement(cause);
        // In the same level, placed entities stay and are patched, so they keep what is not saved. With
        // streamed levels they may have changed levels, so everything is built again.
        let is_same_level = world.current() == self.state.world.current()
            && self.state.streamed_levels.is_empty()
            && streamed_chunks.is_empty();
        self.state.merge_streamed_levels();
        if is_same_level {
            self.register_placed_entities();
            self.despawn_keyless_saved_entities();
        } else {
            self.despawn_saved_entities(&EntitySet::default());
            self.despawn_built_entities(&EntitySet::default());
            self.retain_placed_entities(|_| false);
        }
        self.state.references.remove_despawned_entries(|entity| self.adapter.is_alive(entity));
        let SessionMetadata { absent_globals, visited_levels, guest_level, .. } = metadata;
        self.state.world = world;
        self.state.visited_levels = visited_levels;
        self.state.guest_level = guest_level;
        self.adapter.set_current_level(self.state.get_level_name());

        // Globals come first, because the game may build its level from them. Applying them can spawn
        // entities, of which only the placed ones of this level stay.
        let plan = GlobalsPlan { cause: cause.clone(), absent_globals };
        self.adapter.apply_globals(global_chunks, &plan, self.state.create_context());
        self.despawn_entities_of_other_levels();
        self.register_placed_entities();
        self.despawn_keyless_saved_entities();

        let must_build = !is_same_level
            || !self.state.visited_levels.contains(self.state.get_level_name())
            || (self.state.build.has_read_slots && *cause != Cause::Rewind)
            || self.is_placed_entity_missing();
        let mut current_level = LevelRestore::new(None, RestoreMode::ReplaceGame, level_chunks);
        if must_build {
            self.despawn_built_entities(&EntitySet::default());
        } else {
            current_level.skip_build();
        }
        let live_entities = self.collect_live_placed_entities();
        let owned_ids: HashSet<Id> = self.state.placed.ownerships.keys().copied().collect();
        self.retain_placed_entities(|id| {
            live_entities.contains_key(&id) || !(must_build || owned_ids.contains(&id))
        });

        let mut restores = vec![current_level];
        for (name, chunks) in streamed_chunks {
            self.state.add_streamed_level(&name);
            restores.push(LevelRestore::new(Some(name), RestoreMode::ReplaceGame, chunks));
        }
        restores
    }

    pub fn finish_replacing_game(&mut self) {
        self.adapter.revert_globals(self.state.create_context());
        self.state.world.get_globals_mut().clear_rows();
    }

    /// Stores the open levels, and goes to the level `name` with the carried entities. If `standalone` is
    /// given, it provides that level's rows.
    pub fn begin_travel(
        &mut self,
        name: &str,
        standalone: Option<StandaloneLevel>,
    ) -> Result<LevelRestoreOf<Adapter>> {
        let mut world = self.capture_world()?;
        let carried = self.collect_carried_entities();
        let carried_ids: HashSet<Id> = self.index_saved_entities(&carried).into_keys().collect();
        // The carried entities keep their components, so only the rows that no entity holds move with them.
        let carried_rows = self.state.world.get_current_level().clone().split_off_with_owned(&carried_ids)?;
        let level = world.get_current_level_mut();
        let moved_ids = carried_rows.collect_placed_ids();
        level.split_off(|id| carried_ids.contains(&id) || moved_ids.contains(&id))?;
        level.delete_placement_records(|id| carried_rows.was_placed(id));

        let mut visited_levels = self.state.visited_levels.clone();
        if let Some(GuestLevel { archive_name, was_visited }) = &self.state.guest_level {
            let guest_name = self.state.get_level_name();
            world.move_level(guest_name, archive_name);
            world.move_level(DISPLACED_LEVEL, guest_name);
            visited_levels.insert(archive_name.clone());
            if !was_visited {
                visited_levels.remove(guest_name);
            }
        }
        let mut guest_level = None;
        if let Some(StandaloneLevel { mut level, archive_name }) = standalone {
            resolve_id_conflicts(&mut level, name, &world, &carried_ids)?;
            let was_visited = !visited_levels.insert(name.to_owned());
            if let Some(archive_name) = archive_name {
                world.move_level(name, DISPLACED_LEVEL);
                guest_level = Some(GuestLevel { archive_name, was_visited });
            }
            *world.open(name)? = level;
        }
        world.enter(name)?;
        let chunks = decode_level_blocking(&self.adapter.create_decoder(), &world, name)?;
        world.get_current_level_mut().append_with_records(carried_rows);
        world.get_globals_mut().clear_rows();

        self.state.merge_streamed_levels();
        self.adapter.detach_carried_entities(&carried, &self.state.build.entities);
        self.run_preserving_globals(|lifecycle| {
            lifecycle.despawn_saved_entities(&carried);
            lifecycle.despawn_built_entities(&carried);
        });
        self.state.world = world;
        self.state.visited_levels = visited_levels;
        self.state.guest_level = guest_level;
        self.retain_placed_entities(|_| false);
        self.adapter.set_current_level(name);
        Ok(LevelRestore::new(None, RestoreMode::ReplaceLevel, chunks))
    }
}

/// Changes the standalone `level`, which is about to get the name `name` in `world`, so that none of its
/// objects has the id of a carried one or of one in another level. A placed object stays where it is now; any
/// other gets a new id.
fn resolve_id_conflicts(
    level: &mut Level,
    name: &str,
    world: &World,
    carried_ids: &HashSet<Id>,
) -> Result<()> {
    // Earlier copies of this level keep their ids, by which playthroughs that include it identify its
    // objects.
    let copy_prefix = format!("{name}/");
    let mut used_ids = world.collect_row_ids(|other| other != name && !other.starts_with(&copy_prefix))?;
    used_ids.extend(carried_ids);
    let ids = level.get_rows(ENTITY_TABLE).iter().flat_map(|rows| rows.ids().iter().copied());
    let (placed_ids, spawned_ids): (HashSet<Id>, HashSet<Id>) =
        ids.filter(|id| used_ids.contains(id)).partition(|id| id.is_placed());
    level.split_off(|id| placed_ids.contains(&id))?;
    for id in placed_ids {
        level.record_placement(id, ENTITY_TABLE);
    }
    if !spawned_ids.is_empty() {
        let new_ids: HashMap<Id, Id> = spawned_ids.into_iter().map(|id| (id, Id::spawn())).collect();
        level.replace_ids(new_ids, &world.get_limits())?;
    }
    Ok(())
}
