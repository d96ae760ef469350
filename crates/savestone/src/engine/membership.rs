//! Decides which open level each entity belongs to.
//!
//! One level is *current*, and any number of *streamed* levels are open besides it. A streamed level records
//! its members; every other entity belongs to the current level. A hierarchy is never divided: an entity is
//! in the level of its topmost ancestor that is saved or is a member. *Carried* entities, which travel with
//! the player, are always in the current level.

use std::collections::BTreeMap;
use std::hash::Hash;

use foldhash::HashSet;

use super::adapter::EngineAdapter;
use super::event::Action;
use super::lifecycle::{BuildRecord, GameState, Lifecycle, PlacedEntities, StreamedLevel};
use super::plan::EntitySet;
use crate::error::Result;
use crate::world::Id;

impl<Entity: Eq + Hash> GameState<Entity> {
    /// Returns the streamed level that has recorded `entity` as a member.
    pub fn get_recorded_level(&self, entity: Entity) -> Option<&str> {
        let found = self.streamed_levels.iter().find(|(_, level)| level.members.contains(&entity));
        found.map(|(name, _)| name.as_str())
    }

    /// Within [`Lifecycle::run_in_level`], returns the name of the level if it is a streamed one.
    pub fn get_focused_level(&self) -> Option<&str> {
        Some(self.get_level_name()).filter(|name| self.streamed_levels.contains_key(*name))
    }

    /// Records `entities` as members of the level that [`Self::get_focused_level`] returns, if any.
    pub fn add_members(&mut self, entities: impl IntoIterator<Item = Entity>) {
        if let Some(level) = self.streamed_levels.get_mut(self.world.current().unwrap_or_default()) {
            level.members.extend(entities);
        }
    }

    /// Adds an empty record for the level `name`, which must be open in `self.world`.
    pub fn add_streamed_level(&mut self, name: &str) {
        let placed = PlacedEntities::for_level(self.world.get_current_level());
        let level = StreamedLevel { placed, build: BuildRecord::default(), members: EntitySet::default() };
        self.streamed_levels.insert(name.to_owned(), level);
    }

    /// Forgets the streamed levels, and counts what their builds spawned as the current level's, to despawn
    /// it too.
    pub fn merge_streamed_levels(&mut self) {
        for level in std::mem::take(&mut self.streamed_levels).into_values() {
            self.build.entities.extend(level.build.entities);
        }
    }

    fn swap_level_records(&mut self, name: &str) {
        if let Some(level) = self.streamed_levels.get_mut(name) {
            std::mem::swap(&mut self.placed, &mut level.placed);
            std::mem::swap(&mut self.build, &mut level.build);
        }
    }

    /// Moves the rows that no entity holds, of the objects `ids` and of what they own, between two open
    /// levels.
    fn move_stored_rows(&mut self, ids: &HashSet<Id>, source: &str, destination: &str) -> Result<()> {
        let rows = self.world.open(source)?.split_off_with_owned(ids)?;
        self.world.open(destination)?.append_with_records(rows);
        Ok(())
    }
}

impl<Adapter: EngineAdapter> Lifecycle<'_, Adapter> {
    /// Runs `work` as if the streamed level `name` were the current one. For `None`, it only runs `work`.
    pub fn run_in_level<T>(&mut self, name: Option<&str>, work: impl FnOnce(&mut Self) -> T) -> T {
        let Some(name) = name else { return work(self) };
        let current_name = self.state.get_level_name().to_owned();
        self.state.swap_level_records(name);
        self.state.world.set_current_level(name);
        let result = work(self);
        self.state.world.set_current_level(&current_name);
        self.state.swap_level_records(name);
        result
    }

    /// Returns the streamed level that the ancestors of `entity` put it in, whether or not it is carried.
    pub fn find_streamed_level(&self, entity: Adapter::Entity) -> Option<&str> {
        let mut level = None;
        if self.state.streamed_levels.is_empty() {
            return level;
        }
        for ancestor in std::iter::successors(Some(entity), |&child| self.adapter.get_parent(child)) {
            let recorded_level = self.state.get_recorded_level(ancestor);
            if recorded_level.is_some() || self.adapter.get_saved_id(ancestor).is_some() {
                level = recorded_level;
            }
        }
        level
    }

    /// Recomputes the members of each streamed level, after the game has changed hierarchies.
    pub fn update_membership(&mut self) {
        if self.state.streamed_levels.is_empty() {
            return;
        }
        let carried = self.collect_carried_entities();
        let mut members_by_level = BTreeMap::new();
        for (name, level) in &self.state.streamed_levels {
            let is_member =
                |&entity: &_| self.adapter.is_alive(entity) && self.find_streamed_level(entity) == Some(name);
            let mut members =
                self.adapter.collect_descendants(level.members.iter().copied().filter(is_member).collect());
            members.retain(|entity| !carried.contains(entity));
            members_by_level.insert(name.clone(), members);
        }
        self.replace_members(members_by_level);
    }

    /// Replaces the members of every streamed level, and moves the stored rows of each entity whose level
    /// changes.
    pub fn replace_members(&mut self, mut members_by_level: BTreeMap<String, EntitySet<Adapter::Entity>>) {
        let current_name = self.state.get_level_name();
        let mut ids_by_route = BTreeMap::<(String, String), HashSet<Id>>::new();
        for (name, level) in &self.state.streamed_levels {
            for &entity in level.members.symmetric_difference(&members_by_level[name]) {
                let Some(id) = self.adapter.get_saved_id(entity) else { continue };
                let source = self.state.get_recorded_level(entity).unwrap_or(current_name);
                let new_level = members_by_level.iter().find(|(_, members)| members.contains(&entity));
                let destination = new_level.map_or(current_name, |(name, _)| name);
                ids_by_route.entry((source.to_owned(), destination.to_owned())).or_default().insert(id);
            }
        }
        for (name, level) in &mut self.state.streamed_levels {
            level.members = members_by_level.remove(name).unwrap_or_default();
        }
        for ((source, destination), ids) in ids_by_route {
            if let Err(error) = self.state.move_stored_rows(&ids, &source, &destination) {
                self.state.report_error(Action::SendToLevel, error);
            }
        }
    }

    /// Returns the saved entities of the streamed level `name`, or of the current level for `None`.
    pub fn list_level_entities(&mut self, name: Option<&str>) -> Vec<(Id, Adapter::Entity)> {
        let mut entities = self.adapter.list_saved_entities();
        entities.retain(|&(_, entity)| self.state.get_recorded_level(entity) == name);
        entities
    }
}
