//! Gives placed entities their ids, and the values that the save has for them.
//!
//! A *placed* entity is one that the game spawns with its level, under a key from which its id is derived.
//! Its *rows* are its stored values. A *substitute* is an entity that a load spawned from those, in place of
//! a missing one.
//!
//! A placed entity may appear after its level was restored, as from a scene that is still loading. Until then
//! its rows stay in the level, dormant, and saves include them. So do the rows of a key that a patch removed.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::adapter::{CaptureScope, EngineAdapter, PlacedKey};
use super::event::Action;
use super::lifecycle::Lifecycle;
use super::plan::{EntityMap, EntitySet, RestoreKind, RestorePlan};
use crate::error::Error;
use crate::world::{Id, Level, Ownership};

/// An entity of a level that a player built has no key.
type EntityWithKey<Entity> = (Entity, Option<PlacedKey<Entity>>);

impl<Adapter: EngineAdapter> Lifecycle<'_, Adapter> {
    /// Moves the adapter's new placed entities to `unregistered_entities`, and returns whether that has any.
    pub fn poll_new_placed_entities(&mut self) -> bool {
        self.state.unregistered_entities.extend(self.adapter.take_new_placed_entities());
        !self.state.unregistered_entities.is_empty()
    }

    /// Returns the placed entities of the current level that still exist.
    pub fn collect_live_placed_entities(&self) -> EntityMap<Adapter::Entity> {
        let entities = self.state.placed.entities.iter().map(|(&id, &entity)| (id, entity));
        entities.filter(|&(id, entity)| self.adapter.get_saved_id(entity) == Some(id)).collect()
    }

    /// Keeps the records and the initial rows of the placed objects that pass `filter`, and drops the others.
    pub fn retain_placed_entities(&mut self, filter: impl Fn(Id) -> bool) {
        let placed = &mut self.state.placed;
        // This process wrote these rows, so splitting them cannot fail.
        _ = placed.initial_rows.split_off(|id| !filter(id));
        placed.entities.retain(|&id, _| filter(id));
        placed.ownerships.retain(|&id, _| filter(id));
        if placed.entities.is_empty() && self.state.streamed_levels.is_empty() {
            self.adapter.release_initial_rows();
        }
    }

    /// Returns the key of `entity` if it is placed, and has not been given its id yet.
    fn get_unregistered_key(&self, entity: Adapter::Entity) -> Option<PlacedKey<Adapter::Entity>> {
        if self.adapter.get_saved_id(entity)?.is_placed() {
            None
        } else {
            self.adapter.get_placed_key(entity)
        }
    }

    /// Returns the id that the saved `entity` has, or that it is going to get for its key.
    pub fn get_final_id(&self, entity: Adapter::Entity) -> Option<Id> {
        match self.get_unregistered_key(entity) {
            Some(key) => Some(self.resolve_placed_id(&key)),
            None => self.adapter.get_saved_id(entity),
        }
    }

    /// Returns the streamed level in which `entity`, which has or may get `key`, is placed. `None` is the
    /// current level.
    pub fn find_placement_level(
        &self,
        entity: Adapter::Entity,
        key: Option<&PlacedKey<Adapter::Entity>>,
    ) -> Option<&str> {
        match key.and_then(|key| key.owner) {
            Some(owner) if self.get_unregistered_key(owner).is_none() => self.state.get_recorded_level(owner),
            _ => self.find_streamed_level(entity),
        }
    }

    /// Returns the id that `key` has in the current level, and then those that it had before the game's
    /// renames.
    fn list_candidate_ids(&self, key: &PlacedKey<Adapter::Entity>) -> Vec<Id> {
        let Some(owner) = key.owner.and_then(|owner| Some((owner, self.get_final_id(owner)?))) else {
            let names =
                self.jobs.registry.list_placed_names(self.state.get_level_name(), key.name.as_bytes());
            return names.iter().map(|(level, key)| Id::placed(level, key)).collect();
        };
        let (owner_entity, owner_id) = owner;
        let earlier_ids = self.adapter.get_placed_key(owner_entity).map(|key| self.list_candidate_ids(&key));
        let owner_ids = std::iter::once(owner_id).chain(earlier_ids.into_iter().flatten());
        owner_ids.map(|owner_id| owner_id.derive_owned_id(&key.name)).collect()
    }

    /// Returns the id of the object that `key` stands for in the current level. One that was placed under an
    /// earlier name keeps the id of that name.
    pub fn resolve_placed_id(&self, key: &PlacedKey<Adapter::Entity>) -> Id {
        let ids = self.list_candidate_ids(key);
        let level = self.state.world.get_current_level();
        ids.iter().copied().find(|&id| level.was_placed(id)).unwrap_or(ids[0])
    }

    /// Adds the rows of `initial_rows` that the current level has never had, and records their objects as
    /// placed.
    pub fn add_placed_rows(&mut self, initial_rows: &Level) {
        let level = self.state.world.get_current_level_mut();
        level.add_placed_rows(initial_rows);
        for id in initial_rows.collect_placed_ids() {
            if let Some((owner, key)) = self.state.placed.ownerships.get(&id) {
                level.record_ownership(id, &Ownership { owner: *owner, key });
            }
        }
    }

    /// Returns the saved entities that may already have the id of a new placed entity: those that were
    /// carried here, and substitutes.
    fn collect_possible_duplicates(&mut self) -> EntityMap<Adapter::Entity> {
        let state = &*self.state;
        let is_candidate = |(id, entity): &(Id, Adapter::Entity)| {
            (id.is_placed() && !state.build.entities.contains(entity))
                || state.placed.substitutes.contains(entity)
        };
        self.adapter.list_saved_entities().into_iter().filter(is_candidate).collect()
    }

    /// Removes the new placed entities of the current level from `unregistered_entities`, and returns them
    /// with their keys.
    fn take_unregistered_entities(&mut self) -> Vec<EntityWithKey<Adapter::Entity>> {
        self.poll_new_placed_entities();
        let mut taken = Vec::new();
        let mut remaining = Vec::new();
        for &entity in &self.state.unregistered_entities {
            let key = self.adapter.get_placed_key(entity);
            if self.state.streamed_levels.is_empty()
                || self.find_placement_level(entity, key.as_ref()) == self.state.get_focused_level()
            {
                taken.push((entity, key));
            } else {
                remaining.push(entity);
            }
        }
        self.state.unregistered_entities = remaining;
        taken
    }

    /// Gives the new placed entities of the current level their ids, and captures their initial rows. Returns
    /// those entities and rows.
    pub fn register_placed_entities(&mut self) -> (Vec<(Id, Adapter::Entity)>, Level) {
        let mut registered = Vec::new();
        let mut replaced_substitutes = Vec::new();
        let mut possible_duplicates = None;
        for (entity, key) in self.take_unregistered_entities() {
            let Some(current_id) = self.adapter.get_saved_id(entity) else { continue };
            // An entity of a level that a player built has no key, and already has its placed id.
            let id = key.as_ref().map_or(current_id, |key| self.resolve_placed_id(key));
            let holder = self.state.placed.entities.get(&id).copied();
            if let Some(holder) = holder.filter(|&holder| self.adapter.get_saved_id(holder) == Some(id)) {
                if holder != entity {
                    self.reject_duplicate_key(entity, holder, key);
                }
                continue;
            }
            if self.state.world.get_current_level().was_placed(id) {
                let duplicates =
                    possible_duplicates.get_or_insert_with(|| self.collect_possible_duplicates());
                match duplicates.get(&id).copied() {
                    Some(other) if self.state.placed.substitutes.remove(&other) => {
                        replaced_substitutes.push((id, other))
                    }
                    // The player has carried this object back into its level.
                    Some(_) => {
                        self.state.placed.entities.insert(id, entity);
                        self.adapter
                            .discard_entities(&EntitySet::from_iter([entity]), self.state.create_context());
                        continue;
                    }
                    None => {}
                }
            }
            self.state.placed.entities.insert(id, entity);
            if !self.state.build.entities.contains(&entity)
                && !key.as_ref().is_some_and(|key| key.is_in_scene)
            {
                self.state.ids_placed_outside_build.insert(id);
            }
            if let Some(PlacedKey { name, owner: Some(owner), .. }) = key
                && let Some(owner_id) = self.get_final_id(owner)
            {
                self.state.placed.ownerships.insert(id, (owner_id, name));
            }
            self.adapter.set_placed_id(entity, Some(id));
            registered.push((id, entity));
        }
        self.state.add_members(registered.iter().map(|&(_, entity)| entity));
        self.convert_to_dormant(&replaced_substitutes);
        let initial_rows = self.capture_initial_rows(&registered);
        (registered, initial_rows)
    }

    /// Handles the new `entity`, whose `key` stands for the object that `holder` is already.
    fn reject_duplicate_key(
        &mut self,
        entity: Adapter::Entity,
        holder: Adapter::Entity,
        key: Option<PlacedKey<Adapter::Entity>>,
    ) {
        let key = key.unwrap_or_else(|| PlacedKey::new(""));
        // A scene that is spawned again has a part that the game has moved out of it.
        if key.is_in_scene && self.adapter.get_placed_key(holder).is_none() {
            return self
                .adapter
                .discard_entities(&EntitySet::from_iter([entity]), self.state.create_context());
        }
        let error = format!("two entities are placed under the key {:?}", key.name).into();
        let level = self.state.get_level_name().to_owned();
        self.state.report_error(Action::Place, Error::Level { level, error });
        self.adapter.set_placed_id(entity, None);
    }

    /// Despawns `entities`, and keeps their rows in the current level until their keys are placed again.
    pub fn convert_to_dormant(&mut self, entities: &[(Id, Adapter::Entity)]) {
        if !entities.is_empty()
            && let Err(error) = self.convert_entities_to_rows(CaptureScope::Dormant(entities), None)
        {
            self.state.report_error(Action::Place, error);
        }
    }

    /// Captures `entities`, and records the rows as their initial ones.
    fn capture_initial_rows(&mut self, entities: &[(Id, Adapter::Entity)]) -> Level {
        let rows = match self.capture_rows(CaptureScope::Initial(entities)) {
            Ok(captured) => captured.level,
            Err(error) => {
                self.state.report_error(Action::Place, error);
                self.state.placed.initial_rows.create_empty()
            }
        };
        let ids: HashSet<Id> = entities.iter().map(|&(id, _)| id).collect();
        _ = self.state.placed.initial_rows.split_off(|id| ids.contains(&id));
        self.state.placed.initial_rows.append(rows.clone());
        rows
    }

    /// Despawns the new placed entities whose key the save has only in another level. Applying the globals
    /// of a load can spawn such entities, as when it enters a state.
    pub fn despawn_entities_of_other_levels(&mut self) {
        self.poll_new_placed_entities();
        let mut unknown_entities = Vec::new();
        for &entity in &self.state.unregistered_entities {
            let Some(key) = self.adapter.get_placed_key(entity) else { continue };
            if !self.state.world.get_current_level().was_placed(self.resolve_placed_id(&key)) {
                unknown_entities.push((entity, key.name));
            }
        }
        let mut foreign_entities = EntitySet::default();
        for name in self.state.visited_levels.iter().filter(|&name| name != self.state.get_level_name()) {
            if unknown_entities.is_empty() {
                break;
            }
            let mut world = self.state.world.clone();
            let Ok(level) = world.open(name) else { continue };
            let found = unknown_entities.extract_if(.., |(_, key)| level.was_placed(Id::placed(name, key)));
            foreign_entities.extend(found.map(|(entity, _)| entity));
        }
        if !foreign_entities.is_empty() {
            self.adapter.discard_entities(&foreign_entities, self.state.create_context());
        }
    }

    /// Restores the placed entities that have appeared since their level was restored, except in
    /// `skipped_level`.
    pub fn restore_late_placed_entities(&mut self, skipped_level: Option<&str>) {
        if !self.poll_new_placed_entities() {
            return;
        }
        self.delete_rows_of_despawned_entities();
        let mut levels = BTreeSet::new();
        for &entity in &self.state.unregistered_entities {
            let level = self.find_placement_level(entity, self.adapter.get_placed_key(entity).as_ref());
            if level.is_none() || level != skipped_level {
                levels.insert(level.map(str::to_owned));
            }
        }
        for name in levels {
            self.run_in_level(name.as_deref(), |lifecycle| {
                let (registered, initial_rows) = lifecycle.register_placed_entities();
                let level = lifecycle.state.world.get_current_level();
                let (known, new): (Vec<_>, Vec<_>) =
                    registered.into_iter().partition(|&(id, _)| level.was_placed(id));
                lifecycle.add_placed_rows(&initial_rows);
                lifecycle.apply_stored_rows(&known, &new);
                lifecycle.adopt_predecessors(&new);
            });
        }
    }

    /// Takes the rows of placed entities out of the current level. The `known` entities get theirs, or are
    /// despawned if they have none. The `new` ones already have their values.
    fn apply_stored_rows(&mut self, known: &[(Id, Adapter::Entity)], new: &[(Id, Adapter::Entity)]) {
        let ids: HashSet<Id> = known.iter().chain(new).map(|&(id, _)| id).collect();
        let mut rows = match self.state.world.get_current_level_mut().split_off(|id| ids.contains(&id)) {
            Ok(rows) => rows,
            Err(error) => return self.state.report_error(Action::Place, error),
        };
        if !known.is_empty() {
            let stored_ids = rows.collect_placed_ids();
            let (patched, destroyed): (EntityMap<_>, EntityMap<_>) =
                known.iter().copied().partition(|(id, _)| stored_ids.contains(id));
            self.run_preserving_globals(|lifecycle| {
                lifecycle.despawn_entities(&destroyed.into_values().collect());
                let saved_entities = lifecycle.adapter.list_saved_entities().into_iter();
                let untouched = saved_entities.filter(|(id, _)| !patched.contains_key(id)).collect();
                let plan = RestorePlan { patched, untouched, ..RestorePlan::new(RestoreKind::LatePlacement) };
                let chunks = lifecycle.decode_known_rows(&rows, |_| true);
                lifecycle.adapter.apply_rows(&rows, chunks, &plan, lifecycle.state.create_context());
            });
        }
        // The entities hold these rows now. Only those of unknown tables go back.
        rows.clear_rows();
        self.state.world.get_current_level_mut().append(rows);
    }

    /// Gives each of `new_entities`, whose key the save had never had, the state of the entity that an older
    /// build spawned without a key in its place, and despawns that one.
    pub fn adopt_predecessors(&mut self, new_entities: &[(Id, Adapter::Entity)]) {
        let mut successors = Vec::new();
        let mut predecessors = Vec::new();
        if new_entities.is_empty() {
            return;
        }
        for (entity, predecessor) in self.adapter.find_predecessors(self.state.get_level_name(), new_entities)
        {
            let Some(id) = self.adapter.get_saved_id(entity) else { continue };
            self.adapter.set_placed_id(predecessor, Some(id));
            successors.push((id, entity));
            predecessors.push((id, predecessor));
        }
        if !successors.is_empty() {
            self.run_preserving_globals(|lifecycle| lifecycle.convert_to_dormant(&predecessors));
            self.apply_stored_rows(&successors, &[]);
        }
    }
}
