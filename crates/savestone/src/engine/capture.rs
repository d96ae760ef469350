//! Turns entities into rows: the whole game for a save, or some entities that are then despawned.
//!
//! A *row* is one serialized value under the id of its entity. Besides the rows captured from entities, a
//! level keeps those of *unknown tables* (types that this build does not register) and of *dormant* objects
//! (which have no entity). *Globals* belong to no level, *carried* entities travel with the player, and a
//! *streamed* level is one that is open besides the current one.

use foldhash::HashSet;

use super::adapter::{CaptureScope, CapturedRows, EngineAdapter};
use super::lifecycle::Lifecycle;
use super::plan::EntitySet;
use super::tables::{METADATA_GLOBAL, SessionMetadata};
use crate::error::Result;
use crate::world::{Id, World};

impl<Adapter: EngineAdapter> Lifecycle<'_, Adapter> {
    pub fn capture_rows(&mut self, scope: CaptureScope<Adapter::Entity>) -> Result<CapturedRows> {
        let mut rows = CapturedRows::for_world(&self.state.world);
        self.adapter.capture(scope, &mut rows, self.state.create_context())?;
        Ok(rows)
    }

    /// Deletes the rows that unknown tables have for entities which the game has despawned.
    pub fn delete_rows_of_despawned_entities(&mut self) {
        let mut ids: HashSet<Id> = self.state.despawned_ids.drain(..).collect();
        ids.extend(self.adapter.take_despawned_ids());
        if ids.is_empty() {
            return;
        }
        for level in self.state.world.iter_open_levels_mut() {
            level.delete_unknown_rows(|id| ids.contains(&id));
        }
    }

    /// Captures the entities of the streamed level `name`, and adds them to that level of `world`.
    pub fn capture_streamed_level(&mut self, name: &str, world: &mut World) -> Result<()> {
        let entities = self.list_level_entities(Some(name));
        let rows = self
            .run_in_level(Some(name), |lifecycle| lifecycle.capture_rows(CaptureScope::Level(&entities)))?;
        world.open(name)?.append(rows.level);
        Ok(())
    }

    /// Returns the whole game as a world.
    pub fn capture_world(&mut self) -> Result<World> {
        self.delete_rows_of_despawned_entities();
        self.update_membership();
        let members = self.state.streamed_levels.values().flat_map(|level| &level.members);
        let excluded: EntitySet<_> = members.copied().collect();
        let rows = self.capture_rows(CaptureScope::All { excluded: &excluded })?;
        let empty_globals = rows
            .globals
            .iter_engine_tables()
            .filter(|&(name, chunks)| chunks.is_empty() && name != METADATA_GLOBAL);
        let metadata = SessionMetadata {
            absent_globals: empty_globals.map(|(name, _)| name.to_owned()).collect(),
            visited_levels: self.state.visited_levels.clone(),
            guest_level: self.state.guest_level.clone(),
            ..SessionMetadata::default()
        };
        let mut world = self.state.world.clone();
        world.get_current_level_mut().append(rows.level);
        world.get_globals_mut().append(rows.globals);
        metadata.write_to(&mut world)?;
        for name in Vec::from_iter(self.state.streamed_levels.keys().cloned()) {
            self.capture_streamed_level(&name, &mut world)?;
        }
        Ok(world)
    }

    /// Returns the current level alone, without the carried entities.
    pub fn capture_standalone_level(&mut self) -> Result<World> {
        let mut level = self.capture_world()?.get_current_level().clone();
        let carried = self.collect_carried_entities();
        level.split_off_with_owned(&self.index_saved_entities(&carried).into_keys().collect())?;
        let mut world = self.state.world.create_standalone(self.state.get_level_name(), level);
        let author = if self.state.guest_level.is_some() { None } else { self.state.world.get_playthrough() };
        SessionMetadata { author, ..SessionMetadata::default() }.write_to(&mut world)?;
        Ok(world)
    }

    /// Captures the entities of `scope`, stores their rows in the closed level `destination`, and despawns
    /// them. If `destination` is `None`, the rows stay in the current level. If it fails, no entity is
    /// despawned.
    pub fn convert_entities_to_rows(
        &mut self,
        scope: CaptureScope<Adapter::Entity>,
        destination: Option<&str>,
    ) -> Result<()> {
        let entities = scope.get_entities().unwrap_or_default();
        let mut rows = self.capture_rows(scope)?.level;
        match destination {
            Some(name) => {
                let mut world = self.state.world.clone();
                let ids = entities.iter().map(|&(id, _)| id).collect();
                rows.append_with_records(world.get_current_level_mut().split_off_with_owned(&ids)?);
                world.open(name)?.append_with_records(rows);
                world.close(name)?;
                self.state.world = world;
            }
            None => self.state.world.get_current_level_mut().append(rows),
        }
        for &(id, entity) in entities {
            self.state.references.insert(entity, id);
        }
        self.run_keeping_unknown_rows(|lifecycle| {
            lifecycle.despawn_entities(&entities.iter().map(|&(_, entity)| entity).collect());
        });
        Ok(())
    }

    /// Runs `work`, which despawns entities whose objects still exist, without deleting their unknown rows.
    pub fn run_keeping_unknown_rows(&mut self, work: impl FnOnce(&mut Self)) {
        self.state.despawned_ids.extend(self.adapter.take_despawned_ids());
        work(self);
        self.adapter.take_despawned_ids();
    }
}
