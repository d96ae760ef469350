//! Copies saved values out of the Bevy world into rows, on all cores. This is all that a save blocks the game
//! for.
//!
//! Each registered type plans one job for each chunk of its values. This file runs those jobs, and then the
//! jobs for the assets that the values refer to.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use foldhash::HashMap;
use savestone::engine::{AdapterContext, CHUNK_ROWS, CapturedRows, ENTITY_TABLE, Ids, map_in_parallel};
use savestone::{Id, Result};

use crate::capture_source::{CaptureCache, CaptureJob, CaptureSource, CapturedChunk};
use crate::context::{SerdeContext, UsedAssets};
use crate::handler::SavedType;
use crate::markers::{InStreamedLevel, IsInCurrentLevel, SaveId};
use crate::query::run_including_disabled;
use crate::schema::Schema;

/// With fewer entities, using threads costs more time than it saves.
const MIN_ENTITIES_FOR_THREADS: usize = 2000;
/// With this many entities there are enough chunks for every core, so one thread serializes all components of
/// a chunk's entities. What an entity owns, such as its strings, is mostly adjacent on the heap, and is
/// fetched once.
const MIN_ENTITIES_FOR_GROUPED_JOBS: usize = 32 * CHUNK_ROWS;

/// What one capture copies.
#[derive(Clone, Copy, Default)]
pub(crate) struct Selection<'a> {
    /// `None` for every saved entity of the current level.
    pub entities: Option<&'a [(Id, Entity)]>,
    /// An entity whose link to its parent is left out.
    pub tree_root: Option<Entity>,
    /// Whether it includes the resources and states.
    pub has_globals: bool,
    /// If it is `Some`, it includes these runtime assets and those that the captured values use.
    #[cfg_attr(not(feature = "assets"), expect(dead_code))]
    pub assets: Option<&'a UsedAssets>,
}

/// What the values of one capture refer to, besides saved entities.
pub(crate) struct CaptureTargets {
    /// The assets without a path.
    pub assets: UsedAssets,
    /// The unsaved or despawned entities.
    pub entities: EntityHashSet,
}

/// The table that a job's chunk belongs to.
#[derive(Clone, Copy)]
struct Destination<'a> {
    table: &'a str,
    is_global: bool,
    /// Whether the next capture may reuse the chunk if Bevy reports no change.
    is_cached: bool,
}

type PlannedJob<'a, 'w> = (Destination<'a>, CaptureJob<'w>);
type FinishedJob<'a> = (Destination<'a>, CapturedChunk);

fn assign_destination<'a, 'w>(
    saved_type: &'a SavedType,
    jobs: Vec<CaptureJob<'w>>,
) -> impl Iterator<Item = PlannedJob<'a, 'w>> {
    let destination = Destination {
        table: &saved_type.name,
        is_global: saved_type.role.is_global(),
        is_cached: saved_type.trusts_change_detection,
    };
    jobs.into_iter().map(move |job| (destination, job))
}

/// Plans the rows of [`ENTITY_TABLE`], for `id_chunks` and for the source's selected entities.
fn plan_entity_table<'w>(
    source: &'w CaptureSource,
    id_chunks: Vec<&'w [SaveId]>,
) -> Vec<PlannedJob<'static, 'w>> {
    let capture_ids = move |ids: Ids| {
        let cached_chunks = source.cache.chunks_by_table.get(ENTITY_TABLE);
        match source.find_unchanged_chunk(cached_chunks, &ids, &[]) {
            Some(chunk) => Ok(Some(chunk)),
            None => source.capture_rows(ids.clone(), std::iter::repeat_n((), ids.len())).map(Some),
        }
    };
    let mut jobs = Vec::new();
    for save_ids in id_chunks {
        jobs.push(CaptureJob::for_entities(save_ids, move || capture_ids(source.get_shared_ids(save_ids))));
    }
    for entities in source.selected_entities.unwrap_or_default().chunks(CHUNK_ROWS) {
        jobs.push(CaptureJob::new(move || {
            capture_ids(Vec::from_iter(entities.iter().map(|&(id, _)| id)).into())
        }));
    }
    let destination = Destination { table: ENTITY_TABLE, is_global: false, is_cached: true };
    jobs.into_iter().map(|job| (destination, job)).collect()
}

/// Runs `jobs` in parallel, and returns their chunks in the order of `jobs`, or the error of the first that
/// fails.
fn run_jobs<'a>(
    source: &CaptureSource,
    level_name: &str,
    jobs: Vec<PlannedJob<'a, '_>>,
) -> Result<Vec<FinishedJob<'a>>> {
    let entity_count = source.selected_entities.map_or(source.world.entities().len() as usize, <[_]>::len);
    // The jobs of one group run on one thread.
    let mut groups = Vec::<Vec<_>>::new();
    let mut group_index_by_first_id = HashMap::default();
    for (job_index, (destination, job)) in jobs.into_iter().enumerate() {
        let group_index = match job.first_id {
            _ if entity_count < MIN_ENTITIES_FOR_THREADS => 0,
            Some(id) if entity_count >= MIN_ENTITIES_FOR_GROUPED_JOBS => {
                *group_index_by_first_id.entry(id).or_insert(groups.len())
            }
            _ => groups.len(),
        };
        if group_index == groups.len() {
            groups.push(Vec::new());
        }
        groups[group_index].push((job_index, destination, job));
    }
    let results = map_in_parallel(groups, |group| {
        Vec::from_iter(
            group.into_iter().map(|(job_index, destination, job)| (job_index, (destination, (job.work)()))),
        )
    });

    let mut finished_jobs = Vec::new();
    for (destination, result) in BTreeMap::from_iter(results.into_iter().flatten()).into_values() {
        let level = if destination.is_global { None } else { Some(level_name) };
        if let Some(chunk) = result.map_err(|error| error.in_table(level, destination.table))? {
            finished_jobs.push((destination, chunk));
        }
    }
    Ok(finished_jobs)
}

/// Appends chunks for `pending_assets`, for the assets that `finished_jobs` use, and for those that these use
/// in turn.
#[cfg(feature = "assets")]
fn capture_assets<'a>(
    source: &CaptureSource,
    level_name: &str,
    schema: &'a Schema,
    finished_jobs: &mut Vec<FinishedJob<'a>>,
    mut pending_assets: UsedAssets,
) -> Result<()> {
    let mut seen_assets = foldhash::HashSet::default();
    let mut searched_count = 0;
    loop {
        for (_, chunk) in &finished_jobs[searched_count..] {
            pending_assets.extend(chunk.used_assets.iter().cloned());
        }
        searched_count = finished_jobs.len();
        pending_assets.retain(|(_, handle)| seen_assets.insert(handle.id()));

        let mut jobs = Vec::new();
        for saved_type in schema.iter_types(crate::handler::TypeRole::Asset) {
            let assets = pending_assets.extract_if(.., |(_, handle)| handle.type_id() == saved_type.type_id);
            jobs.extend(assign_destination(
                saved_type,
                saved_type.handler.plan_assets(source, assets.collect()),
            ));
        }
        // What remains has a type that is not registered.
        if let Some((_, handle)) = pending_assets.first() {
            let type_info = source.type_registry.get_type_info(handle.type_id());
            let uses_handle =
                |chunk: &CapturedChunk| chunk.used_assets.iter().any(|(_, used)| used == handle);
            let user = finished_jobs.iter().find(|(_, chunk)| uses_handle(chunk));
            return Err(crate::error::PluginError::UnregisteredAsset {
                table: user.map_or("", |(destination, _)| destination.table).to_owned(),
                type_name: type_info.map_or("its type", |info| info.type_path()),
            }
            .into());
        }
        if jobs.is_empty() {
            return Ok(());
        }
        finished_jobs.extend(run_jobs(source, level_name, jobs)?);
    }
}

/// One capture of `selection`.
pub(crate) struct Capture<'a> {
    pub selection: Selection<'a>,
    pub schema: &'a Schema,
    pub serde_context: &'a SerdeContext,
    /// It is replaced if `selection` has every entity.
    pub cache: &'a mut CaptureCache,
}

impl<'a> Capture<'a> {
    /// Adds the captured chunks to `rows`, and returns what they refer to.
    pub fn run(
        self,
        world: &mut World,
        rows: &mut CapturedRows,
        context: &mut AdapterContext<Entity>,
    ) -> Result<CaptureTargets> {
        let (finished_jobs, entities) =
            run_including_disabled(world, |world| self.capture_chunks(world, context))?;
        let mut used_assets = UsedAssets::new();
        let mut chunks_by_table = HashMap::<String, HashMap<_, _>>::default();
        for (destination, chunk) in finished_jobs {
            let tables = if destination.is_global { &mut rows.globals } else { &mut rows.level };
            tables.get_rows_mut(destination.table).push(chunk.rows.clone());
            used_assets.extend(chunk.used_assets.iter().cloned());
            if destination.is_cached {
                chunks_by_table
                    .entry(destination.table.to_owned())
                    .or_default()
                    .insert(chunk.rows.ids()[0], chunk);
            }
        }
        if self.selection.entities.is_none() {
            *self.cache = CaptureCache { chunks_by_table, tick: world.increment_change_tick() };
        }
        Ok(CaptureTargets { assets: used_assets, entities })
    }

    fn capture_chunks(
        &self,
        world: &mut World,
        context: &mut AdapterContext<Entity>,
    ) -> Result<(Vec<FinishedJob<'a>>, EntityHashSet)> {
        let Selection { entities: selected_entities, tree_root, has_globals, .. } = self.selection;
        let mut streamed_query = world.query_filtered::<(), With<InStreamedLevel>>();
        let excludes_streamed_levels =
            selected_entities.is_none() && streamed_query.iter(world).next().is_some();
        let mut id_query = world.query_filtered::<&SaveId, IsInCurrentLevel>();
        let mut id_chunks: Vec<&[SaveId]> = Vec::new();
        if selected_entities.is_none() {
            id_chunks.extend(
                id_query.contiguous_iter(world).into_iter().flatten().flat_map(|ids| ids.chunks(CHUNK_ROWS)),
            );
        }
        let source = &CaptureSource {
            world,
            selected_entities,
            excludes_streamed_levels,
            tree_root,
            external_targets: Mutex::default(),
            serde_context: self.serde_context,
            type_registry: &self.serde_context.type_registry.read(),
            limits: context.world.get_limits(),
            references: Mutex::new(context.references),
            cache: self.cache,
            shared_ids_by_address: id_chunks
                .iter()
                .map(|ids| (ids.as_ptr().addr(), OnceLock::new()))
                .collect(),
        };
        let mut jobs = plan_entity_table(source, id_chunks);
        for saved_type in &self.schema.types {
            if has_globals || !saved_type.role.is_global() {
                let cached_chunks = source.cache.chunks_by_table.get(&saved_type.name);
                jobs.extend(assign_destination(
                    saved_type,
                    saved_type.handler.plan_capture(source, cached_chunks),
                ));
            }
        }
        let level_name = context.world.current().unwrap_or_default();
        #[cfg_attr(not(feature = "assets"), expect(unused_mut))]
        let mut finished_jobs = run_jobs(source, level_name, jobs)?;
        #[cfg(feature = "assets")]
        if let Some(assets) = self.selection.assets {
            capture_assets(source, level_name, self.schema, &mut finished_jobs, assets.clone())?;
        }
        let external_targets =
            std::mem::take(&mut *source.external_targets.lock().unwrap_or_else(PoisonError::into_inner));
        Ok((finished_jobs, external_targets))
    }
}
