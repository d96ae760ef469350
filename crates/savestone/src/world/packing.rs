//! Converts between open levels and packed levels.
//!
//! `World` calls this module to save, load, close and open levels. A level has a *table* for each type, split
//! into *chunks* of consecutive rows. They are decoded in an *open* level, and encoded in a *packed* (or
//! closed) one.
//!
//! Chunks are independent of each other, so they are encoded and decoded in parallel. If several fail, the
//! error of the first one in order is returned, whatever the timing of the threads.
//!
//! An open level leaves two kinds of table encoded (*opaque*): *unknown* ones, whose type the game has not
//! registered, and *dormant* ones, with the rows of authored objects that a patch removed. Its `placed` table
//! records which authored objects it has received. The *globals*, values that belong to no level, are handled
//! as a level without a name. *Leftovers* are stored fields that a row's type did not use.

use std::sync::Arc;

use savestone_format::{Budget, Leftovers, Limits, Path, Step};

use super::any_table::{AnyChunk, AnyTable};
use super::definition::{TableDefinition, find_table_index_by_name};
use super::level::Level;
use super::opaque_tables::OpaqueTables;
use super::packed_chunk::PackedChunk;
use super::stored::{
    DORMANT_PREFIX, PackedLevel, PackedTable, PackedWorld, StoredLevel, StoredTable, StoredWorld,
    split_off_dormant_tables,
};
use crate::error::{Damage, Error, Result};
use crate::platform::{Pool, map_between_frames, map_in_pool};
use crate::sync::Progress;

/// A chunk in the input of [`pack_world`].
pub(super) enum ChunkToPack {
    Packed(PackedChunk),
    Open(Arc<dyn AnyChunk>),
}

fn wrap_packed_chunks(chunks: &[PackedChunk]) -> Vec<ChunkToPack> {
    chunks.iter().cloned().map(ChunkToPack::Packed).collect()
}

fn wrap_packed_table(table: &PackedTable) -> StoredTable<Vec<ChunkToPack>> {
    StoredTable { migrations: table.migrations.clone(), objects: wrap_packed_chunks(&table.objects) }
}

fn wrap_open_chunks(table: &dyn AnyTable) -> Vec<ChunkToPack> {
    table.list_chunks().into_iter().map(ChunkToPack::Open).collect()
}

/// Returns the closed level `level` as input for [`pack_world`].
pub(super) fn prepare_closed_level(level: &PackedLevel) -> StoredLevel<Vec<ChunkToPack>> {
    let tables = level.tables.iter().map(|(name, table)| (name.clone(), wrap_packed_table(table))).collect();
    StoredLevel { is_open: false, tables, placed: wrap_packed_chunks(&level.placed) }
}

/// Returns `level` as input for [`pack_world`]. Empty tables are omitted, unless they are unknown.
pub(super) fn prepare_open_level(level: &Level) -> StoredLevel<Vec<ChunkToPack>> {
    let registered = level.iter_tables().map(|(definition, table)| {
        let migrations = definition.migrations.list_names();
        (definition.name.clone(), StoredTable { migrations, objects: wrap_open_chunks(table) })
    });
    let dormant = level.dormant.tables.iter();
    let dormant = dormant.map(|(name, table)| (format!("{DORMANT_PREFIX}{name}"), wrap_packed_table(table)));
    let unknown = level.unknown.tables.iter().map(|(name, table)| (name.clone(), wrap_packed_table(table)));
    let tables = registered.chain(dormant).filter(|(_, table)| !table.objects.is_empty()).chain(unknown);
    StoredLevel { is_open: true, tables: tables.collect(), placed: wrap_open_chunks(&level.placed) }
}

/// Encodes the chunks of `world` that have no cached encoding.
///
/// Each chunk's `Arc` is dropped as soon as the chunk is encoded, so that the game can change its rows
/// without a copy.
pub(super) fn pack_world(
    world: StoredWorld<Vec<ChunkToPack>>,
    limits: &Limits,
    pool: Pool,
) -> Result<PackedWorld> {
    // The first pass moves the chunks that need encoding to `changed_chunks`, and leaves `None` for each.
    let mut changed_chunks = Vec::new();
    let partial_world = world.map_contents(|_, chunks| {
        let mut entries = Vec::with_capacity(chunks.len());
        for chunk in chunks {
            match chunk {
                ChunkToPack::Packed(packed) => entries.push(Some(packed)),
                ChunkToPack::Open(chunk) => {
                    let cached = chunk.get_packed().cloned();
                    if cached.is_none() {
                        changed_chunks.push(chunk);
                    }
                    entries.push(cached);
                }
            }
        }
        Ok(entries)
    })?;
    let results: Vec<Result<PackedChunk>> = map_in_pool(pool, changed_chunks, |chunk| chunk.pack(limits));
    // The second pass visits the entries in the same order.
    let mut results = results.into_iter();
    partial_world.map_contents(|_, entries| {
        let fill_entry = |entry| match entry {
            Some(packed) => Ok(packed),
            None => results.next().expect("there is one result for each `None`"),
        };
        entries.into_iter().map(fill_entry).collect()
    })
}

/// A level in the input of [`unpack_levels`].
pub(super) struct LevelToUnpack<'a> {
    /// `None` for the globals.
    pub name: Option<&'a str>,
    pub packed: &'a PackedLevel,
    pub definitions: &'a Arc<Vec<TableDefinition>>,
}

/// One chunk to decode, and its destination.
struct UnpackJob<'a> {
    level_index: usize,
    /// An index into `Level::tables`, or `None` for `Level::placed`.
    table_index: Option<usize>,
    chunk_index: usize,
    definition: &'a TableDefinition,
    chunk: &'a PackedChunk,
}

/// Returns a job for each chunk of the registered tables and the `placed` tables of `inputs`.
fn list_unpack_jobs<'a>(
    inputs: &[LevelToUnpack<'a>],
    placed_definition: &'a TableDefinition,
) -> Vec<UnpackJob<'a>> {
    let mut jobs = Vec::new();
    for (level_index, input) in inputs.iter().enumerate() {
        let mut add_jobs = |table_index, definition, chunks: &'a [PackedChunk]| {
            for (chunk_index, chunk) in chunks.iter().enumerate() {
                jobs.push(UnpackJob { level_index, table_index, chunk_index, definition, chunk });
            }
        };
        for (table_index, definition) in input.definitions.iter().enumerate() {
            if let Some(table) = input.packed.tables.get(&definition.name) {
                add_jobs(Some(table_index), definition, &table.objects);
            }
        }
        add_jobs(None, placed_definition, &input.packed.placed);
    }
    jobs
}

/// Returns a new level that has the unknown and the dormant tables of `input`.
fn create_level_with_opaque_tables(input: &LevelToUnpack) -> Level {
    let tables = input.packed.tables.iter();
    let unregistered = tables.filter(|(name, _)| find_table_index_by_name(input.definitions, name).is_none());
    let mut unknown = unregistered.map(|(name, table)| (name.clone(), table.clone())).collect();
    let dormant = split_off_dormant_tables(&mut unknown);
    Level {
        unknown: Arc::new(OpaqueTables::new(unknown)),
        dormant: Arc::new(OpaqueTables::new(dormant)),
        ..Level::new(input.definitions)
    }
}

/// Decodes `inputs`, which must already be migrated. Returns one level for each, in order, and the stored
/// fields that were not used. `progress` advances by one step for each chunk.
pub(super) async fn unpack_levels(
    inputs: &[LevelToUnpack<'_>],
    budget: &Budget,
    progress: &Progress,
) -> Result<(Vec<Level>, Leftovers)> {
    let placed_definition = TableDefinition::for_table::<Vec<String>>("placed");
    let jobs = list_unpack_jobs(inputs, &placed_definition);
    progress.set_step_count(jobs.len());
    let run_job = |job: &UnpackJob| {
        let unpacked = (job.definition.unpack_chunk)(job.chunk, budget)?;
        progress.complete_step();
        Ok(unpacked)
    };
    let results: Vec<Result<_>> = map_between_frames(jobs.iter().collect(), run_job).await;

    let mut levels: Vec<Level> = inputs.iter().map(create_level_with_opaque_tables).collect();
    let mut leftovers = Leftovers::default();
    for (job, result) in jobs.iter().zip(results) {
        let level_name = inputs[job.level_index].name;
        let level = &mut levels[job.level_index];
        let table_name = &job.definition.name;
        let table: &mut dyn AnyTable = match job.table_index {
            Some(table_index) => {
                // A stored global replaces the default value.
                if job.chunk_index == 0 {
                    level.tables[table_index] = (job.definition.create_empty)();
                }
                &mut *level.tables[table_index]
            }
            None => &mut level.placed,
        };
        let (chunk, chunk_leftovers) = result.map_err(|error| {
            offset_row_index(error, table.list_ids().len()).in_table(level_name, table_name)
        })?;
        if level_name.is_none() && job.chunk_index > 0 {
            return Err(Damage::MultipleGlobalValues { global: table_name.clone() }.into());
        }
        table.append_chunk(chunk);
        leftovers.add(prefix_leftovers(chunk_leftovers, table_name));
    }
    Ok((levels, leftovers))
}

/// Prepends `table_name` to the path of each unused field in `leftovers`.
pub(super) fn prefix_leftovers(mut leftovers: Leftovers, table_name: &str) -> Leftovers {
    let add_prefix = |path: Path| std::iter::once(Step::Field(table_name.to_owned())).chain(path.0).collect();
    leftovers.unused = std::mem::take(&mut leftovers.unused).into_iter().map(add_prefix).collect();
    leftovers
}

/// Makes the row index in the path of `error` relative to its table instead of its chunk.
pub(super) fn offset_row_index(error: Error, earlier_row_count: usize) -> Error {
    match error {
        Error::Value(error) => Error::Value(error.offset_element_index(earlier_row_count)),
        other => other,
    }
}
