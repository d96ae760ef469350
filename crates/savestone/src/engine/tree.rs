//! Saves one entity with its descendants alone, and spawns such a tree into the running game.
//!
//! A tree is stored as a *standalone* world: one level that is not a playthrough. Its *rows* are the stored
//! values of its objects. An *owned* object is one that a scene of another object spawns, and gets its rows
//! when it appears.

use foldhash::HashSet;

use super::adapter::{CaptureScope, Chunks, EngineAdapter};
use super::lifecycle::Lifecycle;
use super::plan::{RestoreKind, RestorePlan};
use super::tables::{ENTITY_TABLE, SessionMetadata};
use crate::error::Result;
use crate::world::{Id, Level, World};

const TREE_LEVEL: &str = "tree";

impl<Adapter: EngineAdapter> Lifecycle<'_, Adapter> {
    pub fn capture_tree(&mut self, root: Adapter::Entity) -> Result<World> {
        let entities = self.list_saved_tree(root)?;
        self.delete_rows_of_despawned_entities();
        self.update_membership();
        let ids = entities.iter().map(|&(id, _)| id).collect();
        let source = self.state.get_recorded_level(root).map(str::to_owned);
        let level = self.run_in_level(source.as_deref(), |lifecycle| -> Result<Level> {
            let mut level = lifecycle.state.world.get_current_level().clone().split_off_with_owned(&ids)?;
            level.append(lifecycle.capture_rows(CaptureScope::Tree { root, entities: &entities })?.level);
            Ok(level)
        })?;
        // The game may despawn the tree next. A reference to it must then keep its id, for when it is
        // restored.
        for &(id, entity) in &entities {
            self.state.references.insert(entity, id);
        }
        let mut world = self.state.world.create_standalone(TREE_LEVEL, level);
        SessionMetadata { tree_root: self.adapter.get_saved_id(root), ..SessionMetadata::default() }
            .write_to(&mut world)?;
        Ok(world)
    }

    /// Spawns the objects of `level`, whose decoded rows are `chunks`, into the current level. Returns the
    /// entity of the object `root_id`. If `replaces_existing`, objects with the same ids are removed from
    /// every level first.
    pub fn spawn_tree(
        &mut self,
        level: &Level,
        chunks: Chunks<Adapter::Decoder>,
        root_id: Id,
        replaces_existing: bool,
    ) -> Result<Option<Adapter::Entity>> {
        self.delete_rows_of_despawned_entities();
        let ids: HashSet<Id> =
            level.get_rows(ENTITY_TABLE).iter().flat_map(|rows| rows.ids().iter().copied()).collect();
        let owned_ids: HashSet<Id> = level.list_owned_ids(|owner| ids.contains(&owner)).into_iter().collect();
        let mut stored_rows = level.clone();
        let owned_rows = stored_rows.split_off(|id| owned_ids.contains(&id))?;
        stored_rows.clear_rows();
        stored_rows.append(owned_rows);
        if replaces_existing {
            self.remove_objects(&ids)?;
        }
        self.state.world.get_current_level_mut().append_with_records(stored_rows);
        let plan = RestorePlan {
            untouched: self.adapter.list_saved_entities().into_iter().collect(),
            dormant: owned_ids,
            ..RestorePlan::new(RestoreKind::Tree)
        };
        let index = self.run_preserving_globals(|lifecycle| {
            lifecycle.adapter.apply_rows(level, chunks, &plan, lifecycle.state.create_context())
        });
        Ok(index.get_entity(root_id))
    }

    /// Removes the objects `ids` from all levels. References to them are kept, for when they return.
    fn remove_objects(&mut self, ids: &HashSet<Id>) -> Result<()> {
        let mut world = self.state.world.clone();
        for name in self.state.world.levels() {
            if !world.collect_row_ids(|other| other == name)?.is_disjoint(ids) || self.is_level_open(name) {
                world.open(name)?.split_off_with_owned(ids)?;
            }
            if !self.is_level_open(name) {
                world.close(name)?;
            }
        }
        self.state.world = world;
        let saved_entities = self.adapter.list_saved_entities().into_iter();
        let kept = saved_entities.filter(|(id, _)| !ids.contains(id)).map(|(_, entity)| entity).collect();
        self.run_preserving_globals(|lifecycle| {
            lifecycle.run_keeping_unknown_rows(|lifecycle| lifecycle.despawn_saved_entities(&kept));
        });
        Ok(())
    }
}
