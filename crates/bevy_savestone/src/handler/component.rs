//! Captures and restores a component, as a table with one row for each saved entity that has it.
//!
//! Bevy's resources are components too, so the handler of resources shares the functions that map references.

use std::marker::PhantomData;

use bevy_ecs::change_detection::{ComponentTicks, ContiguousRef};
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use savestone::engine::{CHUNK_ROWS, StoredChunk};
use savestone::{Id, Result};

use super::type_handler::{
    DecodeContext, DecodedValues, EntityFilter, InsertMode, Insertion, RedirectEntity, TickFilter,
    TypeHandler, downcast_values,
};
use super::withheld::{Withheld, redirect_withheld_values};
use crate::batch::BatchColumn;
use crate::capture_source::{CachedChunks, CaptureJob, CaptureSource};
use crate::codec::scan::scan_value;
use crate::codec::{
    CallbackMapper, Deserialized, MapEntitiesFn, MutableAccess, SaveCodec, Serializable,
    clone_with_mapped_entities,
};
use crate::context::SerdeContext;
use crate::markers::{IsInCurrentLevel, Save, SaveId};
use crate::query::create_query;
use crate::references::decode_id_from_entity;

pub(crate) struct ComponentHandler<T>(pub PhantomData<fn() -> T>);

/// Returns the function that visits each `Entity` in a value, or `None` if the type cannot contain one.
pub(super) fn get_entity_mapper<T: SaveCodec<Value: Component>>() -> Option<MapEntitiesFn<T::Value>> {
    T::select_entity_mapper(|value, mapper| Component::map_entities(value, mapper))
}

/// Calls `visit` with each stored id in the decoded `values`, and replaces it with the result.
pub(super) fn map_stored_ids<T: SaveCodec<Value: Component>>(
    values: &mut [Deserialized<T>],
    mut visit: impl FnMut(Id, Entity) -> Entity,
) {
    let Some(map_entities) = get_entity_mapper::<T>() else { return };
    let mut visit_stored = |stored| {
        if stored == Entity::PLACEHOLDER { stored } else { visit(decode_id_from_entity(stored), stored) }
    };
    for value in values {
        map_entities(&mut value.0, &mut CallbackMapper(&mut visit_stored));
    }
}

/// Returns a clone of `value` with its references redirected, or `None` if `redirect` changes none of them.
/// A value whose references cannot be mapped also gives `None`; the next save reports it.
pub(super) fn clone_if_redirected<T: SaveCodec>(
    value: &T::Value,
    map_entities: Option<MapEntitiesFn<T::Value>>,
    world: &World,
    redirect: RedirectEntity,
) -> Option<T::Value> {
    let mut has_changed = false;
    let clone = clone_with_mapped_entities::<T>(value, map_entities, &mut |entity| {
        let target = redirect(world, entity);
        has_changed |= target != entity;
        target
    });
    if has_changed { clone.ok()? } else { None }
}

/// Returns the saved entities on which the ticks of `C` pass `filter`.
pub(super) fn find_changed_entities<C: Component>(world: &mut World, filter: TickFilter) -> EntityHashSet {
    let mut query = create_query::<(Entity, Ref<C>), With<Save>>(world);
    let mut changed_entities = EntityHashSet::new();
    // Adjacent entities mostly have equal ticks, so the last result of `filter` is reused.
    let mut last_ticks = None;
    let mut is_changed = false;
    query.iter(world).for_each(|(entity, value)| {
        let (added, changed) = (value.added(), value.last_changed());
        if last_ticks != Some((added, changed)) {
            last_ticks = Some((added, changed));
            is_changed = filter(ComponentTicks { added, changed });
        }
        if is_changed {
            changed_entities.insert(entity);
        }
    });
    changed_entities
}

/// Plans jobs for values that are not contiguous in memory: those of selected entities, or of a sparse set.
fn plan_scattered_values<'w, T: SaveCodec<Value: Component>>(
    source: &'w CaptureSource<'w>,
    rows: Vec<(Id, &'w T::Value)>,
) -> Vec<CaptureJob<'w>> {
    let plan_chunk = |rows: &[(Id, &'w T::Value)]| {
        let (ids, values): (Vec<Id>, Vec<&T::Value>) = rows.iter().copied().unzip();
        CaptureJob::new(move || source.capture_components::<T>(ids.into(), values.iter().copied()).map(Some))
    };
    rows.chunks(CHUNK_ROWS).map(plan_chunk).collect()
}

/// Returns whether `entity` has a component that serializes as `value` does.
fn has_equal_value<T: SaveCodec<Value: Component>>(
    world: &World,
    entity: Entity,
    value: &T::Value,
    context: &SerdeContext,
) -> bool {
    let Some(current_value) = world.get::<T::Value>(entity) else { return false };
    let type_registry = context.type_registry.read();
    let encode = |value| scan_value(&Serializable::<T>(value, &type_registry), Vec::new());
    context.run_serde(|| encode(current_value) == encode(value)).0
}

/// Withholds the values of `batch` that refer to one of `awaited_targets`, and returns the others.
fn withhold_values<T: SaveCodec<Value: Component>>(
    world: &mut World,
    batch: impl Iterator<Item = (Entity, T::Value)>,
    awaited_targets: &EntityHashSet,
) -> Vec<(Entity, T::Value)> {
    let Some(map_entities) = get_entity_mapper::<T>().filter(|_| !awaited_targets.is_empty()) else {
        return batch.collect();
    };
    let mut ready_values = Vec::new();
    for (entity, mut value) in batch {
        let mut targets = Vec::new();
        map_entities(
            &mut value,
            &mut CallbackMapper(&mut |target| {
                targets.extend(awaited_targets.get(&target));
                target
            }),
        );
        if targets.is_empty() {
            ready_values.push((entity, value));
        } else if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.remove::<T::Value>().insert(Withheld { value, awaited_targets: targets });
        }
    }
    ready_values
}

impl<T: SaveCodec<Value: Component<Mutability: MutableAccess>>> TypeHandler for ComponentHandler<T> {
    fn plan_capture<'w>(
        &self,
        source: &'w CaptureSource<'w>,
        cached_chunks: Option<&'w CachedChunks>,
    ) -> Vec<CaptureJob<'w>> {
        let world = source.world;
        let get_withheld = |entity| Some(&world.get::<Withheld<T::Value>>(entity)?.value);
        if let Some(entities) = source.selected_entities {
            let rows = entities
                .iter()
                .filter_map(|&(id, entity)| Some((id, world.get(entity).or_else(|| get_withheld(entity))?)));
            return plan_scattered_values::<T>(source, rows.collect());
        }
        let mut jobs = Vec::new();
        if let Some(mut query) = world
            .try_query_filtered::<(&SaveId, &Withheld<T::Value>), (IsInCurrentLevel, Without<T::Value>)>()
        {
            jobs = plan_scattered_values::<T>(
                source,
                query.iter(world).map(|(id, withheld)| (id.0, &withheld.value)).collect(),
            );
        }
        let Some(mut query) = world.try_query_filtered::<(&SaveId, Ref<T::Value>), IsInCurrentLevel>() else {
            return jobs;
        };
        let Ok(tables) = query.contiguous_iter(world) else {
            let rows = query.iter(world).map(|(id, value)| (id.0, value.into_inner()));
            jobs.extend(plan_scattered_values::<T>(source, rows.collect()));
            return jobs;
        };
        for (save_ids, column) in tables {
            let (values, ticks) = ContiguousRef::split(column);
            let chunks = save_ids.chunks(CHUNK_ROWS).zip(values.chunks(CHUNK_ROWS));
            for ((save_ids, values), changed_ticks) in chunks.zip(ticks.changed().chunks(CHUNK_ROWS)) {
                jobs.push(CaptureJob::for_entities(save_ids, move || {
                    let ids = source.get_shared_ids(save_ids);
                    match source.find_unchanged_chunk(cached_chunks, &ids, changed_ticks) {
                        Some(chunk) => Ok(Some(chunk)),
                        None => source.capture_components::<T>(ids, values.iter()).map(Some),
                    }
                }));
            }
        }
        jobs
    }

    fn decode_chunk(&self, chunk: StoredChunk, _: &DecodeContext) -> Result<DecodedValues> {
        Ok(Box::new(chunk.read_rows::<Deserialized<T>>()?))
    }

    fn insert_values(&self, world: &mut World, values: DecodedValues, insertion: Insertion) {
        let Insertion { entities, mode, awaited_targets, serde_context, resolve } = insertion;
        let mut values = downcast_values::<Deserialized<T>>(values);
        map_stored_ids(&mut values, |id, _| resolve(world, id));
        let batch = entities.iter().zip(values).filter_map(|(entity, value)| Some(((*entity)?, value.0)));
        if mode == InsertMode::Insert && awaited_targets.is_empty() {
            // It fails only for entities that an observer has despawned.
            _ = world.try_insert_batch(batch);
            return;
        }
        let mut batch = withhold_values::<T>(world, batch, awaited_targets);
        batch.retain(|(entity, value)| !has_equal_value::<T>(world, *entity, value, serde_context));
        if mode != InsertMode::Overwrite {
            _ = world.try_insert_batch(batch);
            return;
        }
        let clones = batch.iter().filter_map(|(entity, value)| Some((*entity, T::clone_value(value)?)));
        _ = world.try_insert_batch(Vec::from_iter(clones));
        world.flush();
        for (entity, value) in batch {
            if !has_equal_value::<T>(world, entity, &value, serde_context)
                && let Some(mut component) = MutableAccess::get_component_mut::<T::Value>(world, entity)
            {
                *component = value;
            }
        }
    }

    fn remove_values(&self, world: &mut World, entities: &[Entity]) {
        for &entity in entities {
            if world.get::<T::Value>(entity).is_some() || world.get::<Withheld<T::Value>>(entity).is_some() {
                world.entity_mut(entity).remove::<(T::Value, Withheld<T::Value>)>();
            }
        }
    }

    fn redirect_references(&self, world: &mut World, filter: EntityFilter, redirect: RedirectEntity) {
        let Some(map_entities) = get_entity_mapper::<T>() else { return };
        let mut query = create_query::<(Entity, &T::Value), With<Save>>(world);
        let mut redirected_values = Vec::new();
        for (entity, value) in query.iter(world).filter(|&(entity, _)| filter(entity)) {
            if let Some(clone) = clone_if_redirected::<T>(value, Some(map_entities), world, redirect) {
                redirected_values.push((entity, clone));
            }
        }
        _ = world.try_insert_batch(redirected_values);
        redirect_withheld_values(world, map_entities, filter, redirect);
    }

    fn find_changed_entities(&self, world: &mut World, filter: TickFilter) -> EntityHashSet {
        find_changed_entities::<T::Value>(world, filter)
    }

    fn get_component_id(&self, world: &mut World) -> Option<ComponentId> {
        Some(world.register_component::<T::Value>())
    }

    fn list_referenced_ids(&self, values: &mut DecodedValues) -> Vec<Id> {
        let mut ids = Vec::new();
        if let Some(values) = values.downcast_mut::<Vec<Deserialized<T>>>() {
            map_stored_ids(values, |id, stored| {
                ids.push(id);
                stored
            });
        }
        ids
    }

    fn find_referring_entities(&self, world: &mut World, filter: EntityFilter) -> Vec<Entity> {
        let map_entities = get_entity_mapper::<T>();
        let mut query = create_query::<(Entity, &T::Value), With<Save>>(world);
        let has_reference = |value| {
            matches!(clone_with_mapped_entities::<T>(value, map_entities, &mut |target| target), Ok(Some(_)))
        };
        query
            .iter(world)
            .filter(|&(entity, value)| filter(entity) && has_reference(value))
            .map(|(entity, _)| entity)
            .collect()
    }

    fn encode_for_hashing(&self, world: &World, entity: Entity) -> Option<Vec<u8>> {
        let value = world.get::<T::Value>(entity)?;
        let clone =
            clone_with_mapped_entities::<T>(value, get_entity_mapper::<T>(), &mut |_| Entity::PLACEHOLDER)
                .ok()?;
        let type_registry = world.resource::<AppTypeRegistry>().read();
        Some(scan_value(&Serializable::<T>(clone.as_ref().unwrap_or(value), &type_registry), Vec::new()))
    }

    fn create_batch_column(&self, chunks: Vec<DecodedValues>) -> Option<BatchColumn> {
        Some(BatchColumn::new::<T>(chunks.into_iter().map(downcast_values).collect()))
    }
}
