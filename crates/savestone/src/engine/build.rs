//! Builds the current level, and despawns it again.
//!
//! To *build* a level is to run the game's code that spawns it, which may take several frames. It spawns
//! scenery, and *placed* entities, which are saved under a fixed key. It can also include *built levels*:
//! saves of one level alone, which players made. A level's *rows* are its stored values.

use foldhash::HashMap;

use super::adapter::{EngineAdapter, LevelBuild};
use super::decode::{decode_level_blocking, list_object_ids};
use super::event::Action;
use super::lifecycle::Lifecycle;
use super::plan::{EntitySet, RestoreKind, RestorePlan};
use crate::engine_error::EngineError;
use crate::error::Result;
use crate::world::Id;

/// Observers may answer a despawn by spawning saved entities, such as loot, so despawning is repeated.
const MAX_DESPAWN_PASSES: usize = 8;

impl<Adapter: EngineAdapter> Lifecycle<'_, Adapter> {
    /// Despawns every saved entity that is not in `kept`.
    pub fn despawn_saved_entities(&mut self, kept: &EntitySet<Adapter::Entity>) {
        for _ in 0..MAX_DESPAWN_PASSES {
            if !self.adapter.despawn_saved_entities(kept, self.state.create_context()) {
                break;
            }
        }
        self.state.placed.substitutes.retain(|entity| kept.contains(entity));
    }

    /// Despawns what the level's build spawned, except `kept`, and the saved entities that this causes.
    pub fn despawn_built_entities(&mut self, kept: &EntitySet<Adapter::Entity>) {
        let roots = std::mem::take(&mut self.state.build).entities.into_iter().collect();
        let mut built_entities = self.adapter.collect_descendants(roots);
        built_entities.retain(|entity| !kept.contains(entity));
        self.despawn_entities(&built_entities);

        self.poll_new_placed_entities();
        let mut remaining: EntitySet<_> = self.collect_live_placed_entities().into_values().collect();
        remaining.extend(kept.iter().chain(&self.state.unregistered_entities));
        self.despawn_saved_entities(&remaining);
    }

    /// Despawns those of `entities` that are saved and have no key.
    fn despawn_keyless_entities(&mut self, entities: impl Iterator<Item = Adapter::Entity>) {
        let adapter = &*self.adapter;
        let is_keyless =
            |&entity: &_| adapter.get_saved_id(entity).is_some() && adapter.get_placed_key(entity).is_none();
        let keyless_entities = entities.filter(is_keyless).collect();
        self.despawn_entities(&keyless_entities);
    }

    /// Runs the first step of the build if `is_first_step`, and otherwise the next. Adds the slots that it
    /// names to `slots`, and returns its progress unless it has finished.
    pub fn run_build_step(&mut self, is_first_step: bool, slots: &mut Vec<String>) -> Option<f32> {
        let name = self.state.get_level_name().to_owned();
        let LevelBuild { entities, built_level_slots, progress } =
            if is_first_step { self.adapter.build_level(&name) } else { self.adapter.continue_build(&name) };
        if self.state.visited_levels.contains(&name) {
            // The level's rows already have the saved entities without a key that its first build spawned.
            self.despawn_keyless_entities(entities.iter().copied());
        }
        self.state.add_members(entities.iter().copied());
        self.state.build.entities.extend(entities);
        slots.extend(built_level_slots);
        progress
    }

    /// Ends a build, and returns the entities that it spawns from the built levels in `slots`. Unless
    /// `is_complete`, the visit does not count, so the next build spawns the entities without a key again.
    pub fn finish_build(&mut self, slots: &[String], is_complete: bool) -> Vec<Adapter::Entity> {
        if is_complete {
            self.state.visited_levels.insert(self.state.get_level_name().to_owned());
        } else {
            self.despawn_keyless_entities(self.state.build.entities.clone().into_iter());
        }
        self.state.build.has_read_slots = !slots.is_empty();
        let mut entities = Vec::new();
        for slot in slots {
            match self.spawn_built_level(slot) {
                Ok(spawned_entities) => entities.extend(spawned_entities),
                Err(error) => {
                    self.state.build.has_failed_slot = true;
                    self.state.report_error(Action::PlaceBuilt, error);
                }
            }
        }
        self.state.add_members(entities.iter().copied());
        self.state.build.entities.extend(&entities);
        self.poll_new_placed_entities();
        self.state.unregistered_entities.extend(&entities);
        entities
    }

    /// Returns the id that the object `id` of a built level has in the current level. One that was placed
    /// before the level was renamed keeps its id.
    fn resolve_built_id(&self, id: Id, level_names: &[(String, Vec<u8>)]) -> Id {
        let level = self.state.world.get_current_level();
        let mut candidates = level_names.iter().map(|(name, _)| id.placed_in(name));
        candidates
            .find(|&id| level.was_placed(id))
            .unwrap_or_else(|| id.placed_in(self.state.get_level_name()))
    }

    /// Spawns the objects of the built level in `slot` as placed entities of the current level.
    fn spawn_built_level(&mut self, slot: &str) -> Result<Vec<Adapter::Entity>> {
        let mut world = self.jobs.load_built_level(slot)?;
        if !world.is_level_alone() {
            return Err(EngineError::NotBuiltLevel { slot: slot.to_owned() }.into());
        }
        let decoder = self.adapter.create_decoder();
        let limits = world.get_limits();
        let name = world.current().ok_or(EngineError::NoCurrentLevel)?.to_owned();
        let level = world.get_current_level_mut();
        let level_names = self.jobs.registry.list_placed_names(self.state.get_level_name(), &[]);
        let new_ids: HashMap<Id, Id> = list_object_ids(&decoder, level)
            .into_iter()
            .map(|id| (id, self.resolve_built_id(id, &level_names)))
            .collect();
        level.replace_ids(new_ids, &limits)?;

        // The objects that scenes spawn get their rows when they appear, like any other late placed entity.
        let owned_ids: foldhash::HashSet<Id> = level.list_owned_ids(|_| true).into_iter().collect();
        let current_level = self.state.world.get_current_level();
        let is_new = |id: Id| owned_ids.contains(&id) && !current_level.was_placed(id);
        let mut owned_rows = level.split_off(is_new)?;
        owned_rows.copy_placement_records(level, is_new);
        level.split_off(|id| owned_ids.contains(&id))?;

        let chunks = decode_level_blocking(&decoder, &world, &name)?;
        self.state.world.get_current_level_mut().append_with_records(owned_rows);
        let plan = RestorePlan::new(RestoreKind::BuiltLevel);
        let index =
            self.adapter.apply_rows(world.get_current_level(), chunks, &plan, self.state.create_context());
        Ok(index.iter_entities().collect())
    }
}
