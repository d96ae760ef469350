//! What the jobs of one capture share, and how one job serializes its values.
//!
//! A *capture* copies the saved values out of the Bevy world, and is the only part of a save that blocks the
//! game. It runs as parallel jobs, each of which serializes one *chunk*: up to `CHUNK_ROWS` values of one
//! type, each under its entity's id. Serializing into the format's uncompressed columns is cheaper than
//! cloning values that own memory.

use std::cell::Cell;
use std::sync::{Mutex, OnceLock, PoisonError};

use bevy_ecs::change_detection::Tick;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use bevy_reflect::TypeRegistry;
use foldhash::HashMap;
use savestone::engine::{ENTITY_TABLE, ExternalReferences, Ids, Rows};
use savestone::{Id, Limits, Result};
use serde::{Serialize, Serializer};

use crate::codec::{
    MapEntitiesFn, SaveCodec, clone_with_mapped_entities, find_entity_candidates,
    format_unmapped_entity_error, is_any_candidate_an_entity,
};
use crate::context::{SerdeContext, UsedAssets};
use crate::markers::SaveId;
use crate::references::{encode_id_as_entity, get_saved_id};

#[derive(Clone)]
pub(crate) struct CapturedChunk {
    pub rows: Rows,
    /// The assets without a path that the values refer to.
    pub used_assets: UsedAssets,
    /// Whether a value refers to an unsaved entity. That entity's id can change while the value does not, so
    /// a later capture must not reuse the chunk.
    has_external_reference: bool,
}

/// Serializes one chunk, or yields `None` if it has no values.
pub(crate) struct CaptureJob<'w> {
    pub work: Box<dyn FnOnce() -> Result<Option<CapturedChunk>> + Send + 'w>,
    /// The id of its first entity, if other jobs serialize other components of the same entities.
    pub first_id: Option<Id>,
}

impl<'w> CaptureJob<'w> {
    pub fn new(work: impl FnOnce() -> Result<Option<CapturedChunk>> + Send + 'w) -> Self {
        Self { work: Box::new(work), first_id: None }
    }

    /// Returns a job for one component of the entities `ids`, which are consecutive in one of Bevy's tables.
    pub fn for_entities(
        ids: &[SaveId],
        work: impl FnOnce() -> Result<Option<CapturedChunk>> + Send + 'w,
    ) -> Self {
        Self { first_id: ids.first().map(|id| id.0), ..Self::new(work) }
    }
}

/// The chunks of one type at the previous capture, by their first id.
pub(crate) type CachedChunks = HashMap<Id, CapturedChunk>;

/// The chunks of the previous full capture, for the types whose change detection is trusted.
#[derive(Default)]
pub(crate) struct CaptureCache {
    /// By the name under which the type is saved.
    pub chunks_by_table: HashMap<String, CachedChunks>,
    /// A component that changed after that capture has a newer tick.
    pub tick: Tick,
}

pub(crate) struct CaptureSource<'w> {
    pub world: &'w World,
    /// The entities to capture, or `None` for every saved entity.
    pub selected_entities: Option<&'w [(Id, Entity)]>,
    /// Whether all entities are captured, and some are in other open levels than the current one.
    pub excludes_streamed_levels: bool,
    /// An entity whose link to its parent is left out.
    pub tree_root: Option<Entity>,
    pub serde_context: &'w SerdeContext,
    pub type_registry: &'w TypeRegistry,
    pub limits: Limits,
    pub references: Mutex<&'w mut ExternalReferences<Entity>>,
    /// The unsaved or despawned entities that the captured values refer to.
    pub external_targets: Mutex<EntityHashSet>,
    pub cache: &'w CaptureCache,
    /// The result of [`Self::get_shared_ids`], by the address of its argument.
    pub shared_ids_by_address: HashMap<usize, OnceLock<Ids>>,
}

impl CaptureSource<'_> {
    /// Returns `save_ids` as a list that the chunks of all components of these entities share. It is the list
    /// of the previous capture if that is equal, so that a save encodes it only once.
    pub fn get_shared_ids(&self, save_ids: &[SaveId]) -> Ids {
        match self.shared_ids_by_address.get(&save_ids.as_ptr().addr()) {
            Some(ids) => ids.get_or_init(|| self.reuse_or_copy_ids(save_ids)).clone(),
            None => self.reuse_or_copy_ids(save_ids),
        }
    }

    fn reuse_or_copy_ids(&self, save_ids: &[SaveId]) -> Ids {
        let cached_chunks = self.cache.chunks_by_table.get(ENTITY_TABLE);
        if let Some(cached) = cached_chunks.and_then(|chunks| chunks.get(&save_ids[0].0)) {
            let ids = cached.rows.ids();
            // `fold` with `&` has no early exit, so the compiler vectorizes it.
            if ids.len() == save_ids.len()
                && ids
                    .iter()
                    .zip(save_ids)
                    .fold(true, |is_equal, (id, save_id)| is_equal & (*id == save_id.0))
            {
                return ids.clone();
            }
        }
        Vec::from_iter(save_ids.iter().map(|id| id.0)).into()
    }

    /// Returns the chunk of `cached_chunks` that has exactly `ids`, unless one of `changed_ticks` is newer
    /// than it.
    pub fn find_unchanged_chunk(
        &self,
        cached_chunks: Option<&CachedChunks>,
        ids: &Ids,
        changed_ticks: &[Tick],
    ) -> Option<CapturedChunk> {
        let cached = cached_chunks?.get(&ids[0])?;
        if cached.rows.ids() != ids || cached.has_external_reference {
            return None;
        }
        let now = self.world.read_change_tick();
        let has_changed = changed_ticks
            .iter()
            .fold(false, |has_changed, tick| has_changed | tick.is_newer_than(self.cache.tick, now));
        if has_changed { None } else { Some(cached.clone()) }
    }

    /// Returns the id to store for a reference to the unsaved or despawned `entity`.
    fn get_external_id(&self, entity: Entity) -> Id {
        self.external_targets.lock().unwrap_or_else(PoisonError::into_inner).insert(entity);
        self.references.lock().unwrap_or_else(PoisonError::into_inner).get_or_assign_id(entity)
    }

    /// Returns the id to store for a reference to `entity`.
    pub fn get_reference_id(&self, entity: Entity) -> Id {
        get_saved_id(self.world, entity).unwrap_or_else(|| self.get_external_id(entity))
    }

    /// Serializes `rows`, which contain no `Entity`.
    pub fn capture_rows(
        &self,
        ids: Ids,
        rows: impl ExactSizeIterator<Item: Serialize> + Clone,
    ) -> Result<CapturedChunk> {
        let (rows, used_assets) = self.serde_context.run_serde(|| Rows::copy(ids, rows, &self.limits));
        Ok(CapturedChunk { rows: rows?, used_assets, has_external_reference: false })
    }

    /// Serializes components or resources, with an id in place of each `Entity`.
    pub fn capture_components<'a, T: SaveCodec<Value: Component>>(
        &self,
        ids: Ids,
        values: impl ExactSizeIterator<Item = &'a T::Value> + Clone,
    ) -> Result<CapturedChunk> {
        self.capture_values::<T>(ids, values, |value, mapper| Component::map_entities(value, mapper))
    }

    /// Serializes `values`, with an id in place of each `Entity`. `map_entities` is the type's own way to
    /// visit those.
    pub fn capture_values<'a, T: SaveCodec>(
        &self,
        ids: Ids,
        values: impl ExactSizeIterator<Item = &'a T::Value> + Clone,
        map_entities: MapEntitiesFn<T::Value>,
    ) -> Result<CapturedChunk> {
        let chunk_state = &ChunkState::<T> {
            source: self,
            map_entities: T::select_entity_mapper(map_entities),
            has_external_reference: Cell::new(false),
        };
        let chunk = self.capture_rows(ids, values.map(|value| MappedValue { value, chunk_state }))?;
        Ok(CapturedChunk { has_external_reference: chunk_state.has_external_reference.get(), ..chunk })
    }
}

/// What the values of one chunk share while they are serialized.
struct ChunkState<'a, 'w, T: SaveCodec> {
    source: &'a CaptureSource<'w>,
    /// `None` if the type cannot contain an `Entity`.
    map_entities: Option<MapEntitiesFn<T::Value>>,
    has_external_reference: Cell<bool>,
}

/// Serializes as `value` with an id in place of each `Entity`.
struct MappedValue<'a, 'w, T: SaveCodec> {
    value: &'a T::Value,
    chunk_state: &'a ChunkState<'a, 'w, T>,
}

impl<T: SaveCodec> Serialize for MappedValue<'_, '_, T> {
    #[inline(always)]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ChunkState { source, map_entities, has_external_reference } = self.chunk_state;
        let mut replace_with_id = |entity| {
            if entity == Entity::PLACEHOLDER {
                return entity;
            }
            let id = get_saved_id(source.world, entity).unwrap_or_else(|| {
                has_external_reference.set(true);
                source.get_external_id(entity)
            });
            encode_id_as_entity(id)
        };
        let mapped_clone = clone_with_mapped_entities::<T>(self.value, *map_entities, &mut replace_with_id)
            .map_err(serde::ser::Error::custom)?;
        let value = mapped_clone.as_ref().unwrap_or(self.value);
        if map_entities.is_some() {
            let candidates = find_entity_candidates::<T>(value, source.type_registry);
            if !candidates.is_empty() && self.has_hidden_entity(value, candidates) {
                return Err(serde::ser::Error::custom(format_unmapped_entity_error::<T>()));
            }
        }
        T::serialize_value(value, source.type_registry, serializer)
    }
}

impl<T: SaveCodec> MappedValue<'_, '_, T> {
    /// Returns whether one of `candidates`, numbers in `mapped_value` that look like entities, is an unmapped
    /// `Entity`.
    #[cold]
    fn has_hidden_entity(&self, mapped_value: &T::Value, mut candidates: Vec<u64>) -> bool {
        let ChunkState { source, map_entities, .. } = self.chunk_state;
        // An id that has replaced an entity looks like one by chance.
        let mut ids = foldhash::HashSet::default();
        _ = clone_with_mapped_entities::<T>(mapped_value, *map_entities, &mut |id| {
            ids.insert(id.to_bits());
            id
        });
        candidates.retain(|bits| !ids.contains(bits));
        !candidates.is_empty()
            && is_any_candidate_an_entity::<T>(mapped_value, candidates, source.type_registry, &source.limits)
    }
}
