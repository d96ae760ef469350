//! Opens, closes and resets single levels while the others keep running, and moves entities between levels.
//!
//! A *streamed* level is one that is open besides the current one. A closed level is only its stored values,
//! its *rows*. A *placed* entity is one that its level's build spawns under a fixed key, and a *carried* one
//! travels with the player. Each function performs every step that can fail before it changes any entity.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::adapter::{CaptureScope, EngineAdapter};
use super::decode::decode_level_blocking;
use super::level::{LevelRestore, LevelRestoreOf, RestoreMode};
use super::lifecycle::Lifecycle;
use super::plan::{EntityMap, EntitySet};
use crate::engine_error::EngineError;
use crate::error::{Error, Result};
use crate::world::{Id, Level};

impl<Adapter: EngineAdapter> Lifecycle<'_, Adapter> {
    pub fn is_level_open(&self, name: &str) -> bool {
        name == self.state.get_level_name() || self.state.streamed_levels.contains_key(name)
    }

    /// Returns `name` if it is a streamed level, and `None` if it is the current one or is closed.
    fn filter_streamed<'a>(&self, name: &'a str) -> Option<&'a str> {
        Some(name).filter(|name| self.state.streamed_levels.contains_key(*name))
    }

    /// Opens the closed level `name` as a streamed one.
    pub fn begin_opening_level(&mut self, name: &str) -> Result<LevelRestoreOf<Adapter>> {
        self.delete_rows_of_despawned_entities();
        let mut world = self.state.world.clone();
        world.open(name)?;
        let chunks = decode_level_blocking(&self.adapter.create_decoder(), &world, name)?;
        self.state.world = world;
        self.state.add_streamed_level(name);
        Ok(LevelRestore::new(Some(name.to_owned()), RestoreMode::ReplaceLevel, chunks))
    }

    /// Returns the carried entities and the saved ones that are not in the open level `name`, with their
    /// descendants.
    fn collect_entities_outside(&mut self, name: &str) -> EntitySet<Adapter::Entity> {
        let level = self.filter_streamed(name);
        let saved_entities = self.adapter.list_saved_entities().into_iter().map(|(_, entity)| entity);
        let mut roots: Vec<_> =
            saved_entities.filter(|&entity| self.state.get_recorded_level(entity) != level).collect();
        roots.extend(self.adapter.list_carried_entities());
        self.adapter.collect_descendants(roots)
    }

    /// Stores the streamed level `name`, and despawns it. It does nothing if that level is closed.
    pub fn close_level(&mut self, name: &str) -> Result<()> {
        if name == self.state.get_level_name() {
            return Err(Error::CannotCloseCurrentLevel { level: name.to_owned() });
        }
        if !self.is_level_open(name) {
            return Ok(());
        }
        self.delete_rows_of_despawned_entities();
        self.update_membership();
        let mut world = self.state.world.clone();
        self.capture_streamed_level(name, &mut world)?;
        world.close(name)?;

        for entity in self.adapter.list_carried_entities() {
            if self
                .adapter
                .get_parent(entity)
                .is_some_and(|parent| self.state.get_recorded_level(parent) == Some(name))
            {
                self.adapter.detach_from_parent(entity);
            }
        }
        let kept = self.collect_entities_outside(name);
        self.run_in_level(Some(name), |lifecycle| {
            lifecycle.run_preserving_globals(|lifecycle| {
                lifecycle.despawn_saved_entities(&kept);
                lifecycle.despawn_built_entities(&kept);
            });
        });
        self.state.streamed_levels.remove(name);
        self.state.world = world;
        Ok(())
    }

    /// Returns what remains of `level`, named `name`, after a reset: the stored rows of the `living`
    /// entities, which are outside it or carried, and the records of its placed objects that exist elsewhere.
    fn create_reset_level(
        &self,
        name: &str,
        level: &Level,
        living: &EntityMap<Adapter::Entity>,
    ) -> Result<Level> {
        let living_ids: HashSet<Id> = living.keys().copied().collect();
        let mut reset_level = level.clone().split_off_with_owned(&living_ids)?;
        let stored_ids = self.state.world.collect_row_ids(|other| other != name)?;
        reset_level.copy_placement_records(level, |id| living_ids.contains(&id) || stored_ids.contains(&id));
        Ok(reset_level)
    }

    /// Returns the level `name` to the state of a first visit. If it is open, returns the restore that builds
    /// it again.
    pub fn begin_resetting_level(&mut self, name: &str) -> Result<Option<LevelRestoreOf<Adapter>>> {
        self.delete_rows_of_despawned_entities();
        self.update_membership();
        let mut world = self.state.world.clone();
        let level = world.open(name)?;
        if !self.is_level_open(name) {
            let living = self.adapter.list_saved_entities().into_iter().collect();
            *level = self.create_reset_level(name, level, &living)?;
            world.close(name)?;
            self.state.world = world;
            self.state.visited_levels.remove(name);
            return Ok(None);
        }
        let kept = self.collect_entities_outside(name);
        let living = self.index_saved_entities(&kept);
        *level = self.create_reset_level(name, level, &living)?;

        self.state.world = world;
        self.state.visited_levels.remove(name);
        let streamed_level = self.filter_streamed(name);
        self.run_in_level(streamed_level, |lifecycle| {
            lifecycle.retain_placed_entities(|id| !living.contains_key(&id));
            lifecycle.run_preserving_globals(|lifecycle| {
                let placed_entities = lifecycle.collect_live_placed_entities().into_values();
                lifecycle.despawn_saved_entities(&kept.iter().copied().chain(placed_entities).collect());
                lifecycle.despawn_built_entities(&kept);
            });
            // No build spawns an object that was placed outside one, so it returns from its initial rows.
            let mut retained_ids = lifecycle.state.ids_placed_outside_build.clone();
            retained_ids.extend(lifecycle.collect_live_placed_entities().into_keys());
            lifecycle.retain_placed_entities(|id| retained_ids.contains(&id));
        });
        Ok(Some(LevelRestore::new(streamed_level.map(str::to_owned), RestoreMode::ReplaceLevel, Vec::new())))
    }

    /// Returns `root` and its saved descendants, in order of id.
    pub fn list_saved_tree(&self, root: Adapter::Entity) -> Result<Vec<(Id, Adapter::Entity)>> {
        if self.adapter.get_saved_id(root).is_none() {
            return Err(EngineError::UnsavedEntity { entity: format!("{root:?}") }.into());
        }
        let mut entities =
            Vec::from_iter(self.index_saved_entities(&self.adapter.collect_descendants(vec![root])));
        entities.sort_unstable();
        Ok(entities)
    }

    /// Moves `root` and its descendants to the level `name`. If that is closed, they are rows until it is
    /// opened.
    pub fn send_to_level(&mut self, root: Adapter::Entity, name: &str) -> Result<()> {
        let entities = self.list_saved_tree(root)?;
        self.update_membership();
        let source = self.state.get_recorded_level(root).map(str::to_owned);
        if !self.is_level_open(name) {
            // If the level cannot be opened, this fails before `root` leaves its parent.
            self.state.world.clone().open(name)?;
            let scope = CaptureScope::Tree { root, entities: &entities };
            return self.run_in_level(source.as_deref(), |lifecycle| {
                lifecycle
                    .run_preserving_globals(|lifecycle| lifecycle.convert_entities_to_rows(scope, Some(name)))
            });
        }
        if source.as_deref() == self.filter_streamed(name) {
            return Ok(());
        }
        self.adapter.detach_from_parent(root);
        let tree = self.adapter.collect_descendants(vec![root]);
        let mut members_by_level = BTreeMap::new();
        for (level_name, level) in &self.state.streamed_levels {
            let members = if level_name == name { &level.members | &tree } else { &level.members - &tree };
            members_by_level.insert(level_name.clone(), members);
        }
        self.replace_members(members_by_level);
        Ok(())
    }
}
