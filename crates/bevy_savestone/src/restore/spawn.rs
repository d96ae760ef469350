//! Puts the decoded rows of a level on entities, as a `RestorePlan` specifies.
//!
//! Each stored object either gets a new entity, is *patched* (its existing entity receives the rows), or is
//! skipped. The work is a list of `Step`s, which may be spread over several frames.

use std::collections::VecDeque;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::prelude::*;
use foldhash::{HashMap, HashSet};
use savestone::engine::{Action, AdapterContext, EntityIndex, Instant, RestoreKind, RestorePlan};
use savestone::{Id, Level};

use super::despawn::run_discarding_spawns;
use super::steps::{Batch, Step, plan_steps};
use crate::batch::BatchSpawners;
use crate::context::UsedAssets;
use crate::decode::{DecodedChunk, Decoder};
use crate::events::Respawned;
use crate::handler::{InsertMode, Insertion, TypeRole, reattach_to_parent};
use crate::hooks::has_insertion_handler;
use crate::locator::Locator;
use crate::markers::{Save, SaveId};
use crate::references::resolve_external_id;
use crate::schema::LOCATOR_TABLE;
use crate::spawn_watch::SpawnWatch;
use crate::unsaved_targets::UnsavedTargets;

/// The observers of `Respawned` may be slow, so the deadline is checked after this many entities.
const RESPAWNED_ENTITIES_PER_STEP: usize = 64;

/// The world's change tick at certain steps, by which later code tells the restore's own changes from those
/// of observers.
#[derive(Default)]
pub(super) struct RestoreTicks {
    pub before_spawning: Tick,
    /// The ticks at which components were inserted. No command ran at any of them.
    pub insertions: HashSet<u32>,
    pub after_inserting: Tick,
    pub after_linking: Tick,
}

/// The state of applying the rows of one level, which lasts from the first step to the last.
pub(crate) struct RestoreProgress {
    /// The entity that receives the rows of each object.
    pub index: EntityIndex<Entity>,
    /// The assets without a path that the level stores.
    pub assets: UsedAssets,
    pub(super) spawned_entities: Vec<Entity>,
    /// For each relationship, by its type index: the stored index of each source among its siblings.
    pub(super) sibling_indices: HashMap<usize, Vec<(Entity, u32)>>,
    pub(super) ticks: RestoreTicks,
    /// The saved entities that the game has spawned between two frames of the restore, and that are not
    /// duplicates.
    pub game_entities: EntityHashSet,
    /// Started at the end of the last frame's steps.
    pub spawn_watch: SpawnWatch,
    steps: VecDeque<Step>,
    step_count: usize,
}

impl RestoreProgress {
    /// Inserts the assets among `chunks`, removes from patched entities what has no row, and plans the
    /// remaining steps.
    pub fn start(
        world: &mut World,
        decoder: &Decoder,
        level: &Level,
        plan: &RestorePlan<Entity>,
        chunks: Vec<DecodedChunk>,
        is_sliced: bool,
    ) -> Self {
        let types = &decoder.schema.types;
        let (asset_chunks, chunks): (Vec<_>, Vec<_>) =
            chunks.into_iter().partition(|chunk| types[chunk.type_index].role == TypeRole::Asset);
        let overwrites_assets = matches!(plan.kind, RestoreKind::Level { replaces_game: true, .. });
        let mut assets = UsedAssets::new();
        for chunk in asset_chunks {
            assets.extend(types[chunk.type_index].handler.insert_assets(
                world,
                chunk.values,
                overwrites_assets,
            ));
        }
        let mut index = EntityIndex::from_level(level);
        for chunk in &chunks {
            index.include_ids(&chunk.ids);
        }
        if !plan.patched.is_empty() {
            run_discarding_spawns(world, |world| remove_values_without_rows(world, decoder, plan, &chunks));
        }
        let steps = plan_steps(&decoder.schema, level, plan, &index, chunks, is_sliced);
        Self {
            index,
            assets,
            spawned_entities: Vec::new(),
            sibling_indices: HashMap::default(),
            ticks: RestoreTicks { before_spawning: world.increment_change_tick(), ..RestoreTicks::default() },
            game_entities: EntityHashSet::new(),
            spawn_watch: SpawnWatch::default(),
            step_count: steps.len(),
            steps,
        }
    }

    /// Returns a number from 0 to 1.
    pub fn get_fraction(&self) -> f32 {
        let respawned_fraction = match self.steps.front() {
            Some(&Step::TriggerRespawned(start)) => {
                start as f32 / self.spawned_entities.len().max(start + 1) as f32
            }
            _ => 0.0,
        };
        let step_fraction = self.step_count.saturating_sub(self.steps.len()) as f32 / self.step_count as f32;
        (step_fraction + respawned_fraction) / 2.0
    }
}

/// Removes from each patched entity the saved components and relationships for which it has no row.
fn remove_values_without_rows(
    world: &mut World,
    decoder: &Decoder,
    plan: &RestorePlan<Entity>,
    chunks: &[DecodedChunk],
) {
    for (type_index, saved_type) in decoder.schema.types.iter().enumerate() {
        if !saved_type.role.is_on_entities() {
            continue;
        }
        let ids =
            chunks.iter().filter(|chunk| chunk.type_index == type_index).flat_map(|chunk| chunk.ids.iter());
        let ids_with_row: HashSet<&Id> = ids.filter(|id| id.is_placed()).collect();
        let without_row = plan.patched.iter().filter(|(id, _)| !ids_with_row.contains(id));
        let mut entities: Vec<Entity> = without_row.map(|(_, &entity)| entity).collect();
        entities.sort_unstable();
        saved_type.handler.remove_values(world, &entities);
    }
}

/// What the steps of one frame use.
pub(crate) struct RowApplier<'a> {
    pub decoder: &'a Decoder,
    pub level: &'a Level,
    pub plan: &'a RestorePlan<Entity>,
    pub context: AdapterContext<'a, Entity>,
    pub progress: &'a mut RestoreProgress,
    pub batch_spawners: &'a mut BatchSpawners,
    pub unsaved_targets: &'a mut UnsavedTargets,
    /// For each placed entity that was spawned as the child of an unsaved entity, that parent.
    pub unsaved_parents: &'a EntityHashMap<Entity>,
}

impl RowApplier<'_> {
    /// Runs at least one step, and further ones until `deadline`. Returns whether none is left.
    pub fn run_steps(&mut self, world: &mut World, deadline: Option<Instant>) -> bool {
        while let Some(step) = self.progress.steps.pop_front() {
            match step {
                Step::SpawnBatch(batch) => self.spawn_batch(world, batch),
                Step::AssignEntities => {
                    self.assign_remaining_entities(world);
                    self.find_unsaved_targets(world);
                    for entity in self.list_moved_children() {
                        if let Ok(mut entity) = world.get_entity_mut(entity) {
                            entity.remove::<ChildOf>();
                        }
                    }
                }
                Step::InsertComponents(chunk) => self.insert_components(world, chunk),
                Step::InsertLinks(chunk) => self.insert_links(world, chunk),
                Step::FinishLinks => {
                    let moved_children = self.list_moved_children();
                    for (&entity, &parent) in
                        self.unsaved_parents.iter().filter(|(entity, _)| !moved_children.contains(*entity))
                    {
                        reattach_to_parent(world, entity, parent);
                    }
                    self.progress.ticks.after_linking = world.increment_change_tick();
                    world.flush();
                }
                Step::RedirectReferences => {
                    self.progress.ticks.after_inserting = world.increment_change_tick();
                    world.flush();
                    self.redirect_references(world);
                }
                Step::TriggerRespawned(start) => self.trigger_respawned(world, start),
            }
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break;
            }
        }
        self.progress.steps.is_empty()
    }

    fn spawn_batch(&mut self, world: &mut World, Batch { range, type_indices, mut chunks }: Batch) {
        let Some(spawner) = self.batch_spawners.get_or_assign(&type_indices) else {
            let steps = &mut self.progress.steps;
            let assignment_index =
                steps.iter().position(|step| matches!(step, Step::AssignEntities)).unwrap_or_default();
            for chunk in chunks.into_iter().rev() {
                steps.insert(assignment_index + 1, Step::InsertComponents(chunk));
            }
            return;
        };
        let mut columns = Vec::new();
        for type_index in type_indices {
            let values =
                chunks.extract_if(.., |chunk| chunk.type_index == type_index).map(|chunk| chunk.values);
            columns
                .extend(self.decoder.schema.types[type_index].handler.create_batch_column(values.collect()));
        }
        // The commands that observers queue must run at a later tick than the spawn that triggered them.
        world.commands().queue(|world: &mut World| _ = world.increment_change_tick());
        let (ids, entities) = self.progress.index.get_columns_mut();
        let spawned_entities =
            spawner.spawn_batch(world, &mut ids[range.clone()].iter().map(|&id| SaveId(id)), columns);
        for (entity, &spawned_entity) in entities[range].iter_mut().zip(&spawned_entities) {
            *entity = Some(spawned_entity);
        }
        self.progress.spawned_entities.extend(spawned_entities);
    }

    /// Enters the patched entities in the index, and spawns an empty entity for each new object that has none
    /// yet.
    fn assign_remaining_entities(&mut self, world: &mut World) {
        let (ids, entities) = self.progress.index.get_columns_mut();
        let mut new_objects = Vec::new();
        for (&id, entity) in ids.iter().zip(entities).filter(|(_, entity)| entity.is_none()) {
            if self.plan.needs_spawn(id) {
                new_objects.push((id, entity));
            } else {
                *entity = self.plan.patched.get(&id).copied();
            }
        }
        let spawned_entities: Vec<Entity> =
            world.spawn_batch(new_objects.iter().map(|&(id, _)| (Save, SaveId(id)))).collect();
        for ((_, entity), &spawned_entity) in new_objects.into_iter().zip(&spawned_entities) {
            *entity = Some(spawned_entity);
        }
        self.progress.spawned_entities.extend(spawned_entities);
    }

    fn find_unsaved_targets(&mut self, world: &mut World) {
        let saved = self.context.world;
        let chunks = self.level.get_rows(LOCATOR_TABLE);
        let mut locators = Vec::new();
        for (chunk_index, rows) in chunks.iter().enumerate() {
            match saved.read_rows::<Locator>(saved.current(), LOCATOR_TABLE, chunks, chunk_index) {
                Ok(values) => {
                    for (&id, locator) in rows.ids().iter().zip(values) {
                        locators.push((id, locator.map_anchor(|anchor| self.resolve_id(world, anchor))));
                    }
                }
                Err(error) => self.context.report_error(Action::Restore, error),
            }
        }
        self.unsaved_targets.add_stored_targets(world, self.context.references, locators);
    }

    /// Returns the restored entities that must wait for their saved parent, and not stay under the one they
    /// were spawned with.
    fn list_moved_children(&self) -> EntityHashSet {
        self.unsaved_targets
            .iter_moved_children()
            .filter_map(|id| self.progress.index.get_entity(id))
            .collect()
    }

    fn insert_components(&mut self, world: &mut World, chunk: DecodedChunk) {
        // Resolving an absent id runs the queued commands, which must not happen at the tick of the
        // insertion.
        for &id in &chunk.referenced_ids {
            self.resolve_id(world, id);
        }
        let is_patch = !self.plan.patched.is_empty() && chunk.ids.iter().any(|id| id.is_placed());
        world.increment_change_tick();
        self.insert_chunk(
            world,
            chunk,
            if is_patch { InsertMode::Patch } else { InsertMode::Insert },
            |_| true,
        );
        self.progress.ticks.insertions.insert(world.increment_change_tick().get());
    }

    fn insert_links(&mut self, world: &mut World, chunk: DecodedChunk) {
        let sources = self.progress.index.get_entities(&chunk.ids).into_iter().zip(chunk.get_links());
        let sibling_indices = sources.filter_map(|(source, link)| Some((source?, link.sibling_index)));
        self.progress.sibling_indices.entry(chunk.type_index).or_default().extend(sibling_indices);
        self.insert_chunk(world, chunk, InsertMode::Insert, |_| true);
    }

    fn redirect_references(&mut self, world: &mut World) {
        let references = &*self.context.references;
        if references.is_empty() {
            return;
        }
        let mut redirect = |world: &World, target| {
            let Some(id) = references.get_id(target).filter(|_| world.get_entity(target).is_err()) else {
                return target;
            };
            // An unsaved target that has been found again is in `references`.
            let found_target = references.get_entity(id).filter(|&entity| world.get_entity(entity).is_ok());
            self.plan.find_entity(&self.progress.index, id).or(found_target).unwrap_or(target)
        };
        self.unsaved_targets.redirect_anchors(|anchor| redirect(world, anchor));
        // In a whole level, only the entities that existed before can have such references.
        let is_level = matches!(self.plan.kind, RestoreKind::Level { .. });
        let untouched_entities: EntityHashSet =
            self.plan.untouched.values().copied().filter(|_| is_level).collect();
        for saved_type in &self.decoder.schema.types {
            if !is_level || !untouched_entities.is_empty() || saved_type.role.is_global() {
                saved_type.handler.redirect_references(
                    world,
                    &|entity| !is_level || untouched_entities.contains(&entity),
                    &mut redirect,
                );
            }
        }
    }

    fn trigger_respawned(&mut self, world: &mut World, start: usize) {
        let built_entities = match &self.plan.kind {
            RestoreKind::Level { built_entities, .. } => built_entities.as_slice(),
            RestoreKind::Tree => &[],
            _ => return,
        };
        if world.event_key::<Respawned>().is_none_or(|key| world.observers().try_get_observers(key).is_none())
        {
            return;
        }
        let entities = self.progress.spawned_entities.iter().chain(built_entities);
        for &entity in entities.skip(start).take(RESPAWNED_ENTITIES_PER_STEP) {
            if world.get_entity(entity).is_ok() {
                world.trigger(Respawned { entity });
                world.flush();
            }
        }
        let end = start + RESPAWNED_ENTITIES_PER_STEP;
        if end < self.progress.spawned_entities.len() + built_entities.len() {
            self.progress.steps.push_front(Step::TriggerRespawned(end));
        }
    }

    fn resolve_id(&mut self, world: &mut World, id: Id) -> Entity {
        let entity = self.plan.find_entity(&self.progress.index, id);
        entity.unwrap_or_else(|| resolve_external_id(world, self.context.references, id))
    }

    /// Returns the despawned entities that `chunk` refers to in place of objects that will appear later, if
    /// inserting it runs a hook or an observer, which must not see those.
    fn find_awaited_targets(&mut self, world: &mut World, chunk: &DecodedChunk) -> EntityHashSet {
        let mut awaited_targets = EntityHashSet::new();
        let component = self.decoder.schema.types[chunk.type_index].handler.get_component_id(world);
        if chunk.referenced_ids.is_empty()
            || !component.is_some_and(|component| has_insertion_handler(world, component))
        {
            return awaited_targets;
        }
        awaited_targets.extend(self.unsaved_targets.iter_absent_entities());
        for &id in &chunk.referenced_ids {
            let target = self.resolve_id(world, id);
            if world.get_entity(target).is_err() && self.context.world.is_in_open_level(id) {
                awaited_targets.insert(target);
            }
        }
        awaited_targets
    }

    /// Inserts the values of `chunk` on those of their entities that pass `filter`.
    pub(super) fn insert_chunk(
        &mut self,
        world: &mut World,
        chunk: DecodedChunk,
        mode: InsertMode,
        filter: impl Fn(&Entity) -> bool,
    ) {
        let mut entities = self.progress.index.get_entities(&chunk.ids);
        for entity in &mut entities {
            *entity = entity.filter(&filter);
        }
        let awaited_targets = self.find_awaited_targets(world, &chunk);
        let decoder = self.decoder;
        let insertion = Insertion {
            entities: &entities,
            mode,
            awaited_targets: &awaited_targets,
            serde_context: decoder.get_serde_context(),
            resolve: &mut |world, id| self.resolve_id(world, id),
        };
        decoder.schema.types[chunk.type_index].handler.insert_values(world, chunk.values, insertion);
    }
}
