//! Divides the application of a level's decoded rows into steps, so that it can stop between any two.
//!
//! The order of the steps makes references valid before anything reads them. First every entity exists and
//! has its components without references. Then relationships are inserted and queued commands run. Components
//! with references come last, so their hooks and observers find the targets complete, as a physics joint
//! needs its bodies.

use std::collections::VecDeque;
use std::ops::Range;

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use savestone::Level;
use savestone::engine::{ENTITY_TABLE, EntityIndex, RestorePlan};

use crate::decode::DecodedChunk;
use crate::handler::TypeRole;
use crate::schema::Schema;

/// A smaller batch is not worth one of the 16 markers of `BatchSpawners`.
const MIN_BATCH_SIZE: usize = 256;

/// Consecutive objects with the same components, which Bevy spawns at once.
pub(super) struct Batch {
    /// Their indices in the [`EntityIndex`].
    pub range: Range<usize>,
    /// The indices of their component types in the schema, ascending.
    pub type_indices: Vec<usize>,
    pub chunks: Vec<DecodedChunk>,
}

pub(super) enum Step {
    SpawnBatch(Batch),
    /// Finds or spawns the entity of every object that no batch has spawned, and finds the unsaved targets of
    /// references.
    AssignEntities,
    InsertComponents(DecodedChunk),
    InsertLinks(DecodedChunk),
    FinishLinks,
    /// Redirects the references that existing entities and resources have to objects which now have an
    /// entity.
    RedirectReferences,
    /// Triggers `Respawned` for some of the new entities, starting at this index. It repeats until none is
    /// left.
    TriggerRespawned(usize),
}

/// Groups the long runs of new objects into batches. A batch takes the chunks that have exactly the ids of
/// its runs and no reference. The other chunks are returned. Unless `merges_runs`, each run is a batch of its
/// own.
fn plan_batches(
    level: &Level,
    plan: &RestorePlan<Entity>,
    index: &EntityIndex<Entity>,
    chunks: Vec<DecodedChunk>,
    merges_runs: bool,
) -> (Vec<Batch>, Vec<DecodedChunk>) {
    let mut chunks_by_start = HashMap::<Option<usize>, Vec<DecodedChunk>>::default();
    for chunk in chunks {
        let start = index.find_range(&chunk.ids).map(|range| range.start);
        chunks_by_start.entry(start).or_default().push(chunk);
    }
    let mut batches = Vec::<Batch>::new();
    let mut range = 0..0;
    for ids in level.get_rows(ENTITY_TABLE).iter().map(|rows| rows.ids()) {
        range = range.end..range.end + ids.len();
        if ids.len() < MIN_BATCH_SIZE || !ids.iter().all(|&id| plan.needs_spawn(id)) {
            continue;
        }
        let mut type_indices = Vec::new();
        let accept_chunk = |chunk: &mut DecodedChunk| {
            // A malformed file may have two chunks of one type for the same ids.
            let is_new_type = type_indices.last() < Some(&chunk.type_index);
            let is_accepted = chunk.referenced_ids.is_empty() && is_new_type && chunk.ids == *ids;
            if is_accepted {
                type_indices.push(chunk.type_index);
            }
            is_accepted
        };
        let chunks: Vec<_> =
            chunks_by_start.entry(Some(range.start)).or_default().extract_if(.., accept_chunk).collect();
        match batches.last_mut() {
            Some(batch)
                if merges_runs && batch.range.end == range.start && batch.type_indices == type_indices =>
            {
                batch.range.end = range.end;
                batch.chunks.extend(chunks);
            }
            _ => batches.push(Batch { range: range.clone(), type_indices, chunks }),
        }
    }
    (batches, chunks_by_start.into_values().flatten().collect())
}

/// Returns the steps that apply `chunks`, the components and relationships of `level`. If `is_sliced`, no
/// step spawns entities with the components of more than one chunk of objects.
pub(super) fn plan_steps(
    schema: &Schema,
    level: &Level,
    plan: &RestorePlan<Entity>,
    index: &EntityIndex<Entity>,
    chunks: Vec<DecodedChunk>,
    is_sliced: bool,
) -> VecDeque<Step> {
    let (link_chunks, component_chunks): (Vec<_>, Vec<_>) =
        chunks.into_iter().partition(|chunk| schema.types[chunk.type_index].role == TypeRole::Relationship);
    let (batches, mut component_chunks) = plan_batches(level, plan, index, component_chunks, !is_sliced);
    // A run of entities gets all its components before the next run, so its intermediate tables stay in
    // cache.
    component_chunks.sort_by_cached_key(|chunk| {
        (index.find_range(&chunk.ids).map(|range| range.start), chunk.type_index)
    });
    let (plain_chunks, referring_chunks): (Vec<_>, Vec<_>) =
        component_chunks.into_iter().partition(|chunk| chunk.referenced_ids.is_empty());

    let mut steps: VecDeque<Step> = batches.into_iter().map(Step::SpawnBatch).collect();
    steps.push_back(Step::AssignEntities);
    steps.extend(plain_chunks.into_iter().map(Step::InsertComponents));
    steps.extend(link_chunks.into_iter().map(Step::InsertLinks));
    steps.push_back(Step::FinishLinks);
    steps.extend(referring_chunks.into_iter().map(Step::InsertComponents));
    steps.extend([Step::RedirectReferences, Step::TriggerRespawned(0)]);
    steps
}
