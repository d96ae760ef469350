//! Decodes stored rows into the engine's types, on all cores, before any entity is changed.
//!
//! Every step of a load that can fail is here, so a bad file leaves the running game as it is.
//!
//! A level stores each type as a *table* of rows, split into *chunks* that decode independently. A *global*
//! is a table with at most one row, which belongs to no level.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use savestone_format::Limits;
use serde::de::DeserializeOwned;

use super::tables::{ENTITY_TABLE, METADATA_GLOBAL, SessionMetadata};
use crate::engine_error::EngineError;
use crate::error::{Error, Result};
use crate::platform::{block_on, map_between_frames};
use crate::world::{Id, Ids, Level, Rows, World};

/// One chunk of one table, for a [`RowDecoder`] to decode.
#[derive(Debug, Clone, Copy)]
pub struct StoredChunk<'a> {
    world: &'a World,
    /// `None` for a global.
    level_name: Option<&'a str>,
    table: &'a str,
    table_chunks: &'a [Rows],
    index: usize,
}

impl StoredChunk<'_> {
    /// Returns the name under which its table or global is registered.
    pub fn get_table(&self) -> &str {
        self.table
    }

    /// Returns the id of each row. The row of a global has the id 0.
    pub fn get_ids(&self) -> &Ids {
        self.table_chunks[self.index].ids()
    }

    /// Returns the limits within which it is decoded.
    pub fn get_limits(&self) -> Limits {
        self.world.get_limits()
    }

    /// Decodes the rows as `T`.
    ///
    /// # Errors
    /// If they do not fit `T`, or are malformed.
    pub fn read_rows<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        self.world.read_rows(self.level_name, self.table, self.table_chunks, self.index)
    }

    /// Returns its position among the chunks of its table.
    pub(super) fn get_index(&self) -> usize {
        self.index
    }
}

/// Decodes chunks for an [`EngineAdapter`](super::EngineAdapter). It runs on other threads, without the
/// engine.
pub trait RowDecoder: Send + Sync + 'static {
    /// The decoded rows of one chunk.
    type Chunk: Send + 'static;

    /// Decodes `chunk`, or returns `None` if its table has nothing to apply.
    ///
    /// # Errors
    /// If the rows do not fit their type. The load then fails.
    fn decode_chunk(&self, chunk: StoredChunk) -> Result<Option<Self::Chunk>>;

    /// Checks the decoded `chunks` of a whole level for what the engine cannot apply, such as a cycle of
    /// parents.
    ///
    /// # Errors
    /// If they must not be applied. Return [`Damage::InvalidEngineData`](crate::Damage::InvalidEngineData),
    /// with `into`.
    fn validate_level(&self, chunks: &[Self::Chunk]) -> Result<()> {
        _ = chunks;
        Ok(())
    }

    /// Returns whether the rows of `table` belong to no entity, and keep their ids in a copy of a level or a
    /// tree, as those of assets do.
    fn is_shared_table(&self, table: &str) -> bool {
        _ = table;
        false
    }

    /// Returns whether `global` gets its initial value when a save from before it existed is loaded.
    fn uses_initial_value(&self, global: &str) -> bool {
        _ = global;
        true
    }
}

/// Counts the chunks of one load.
#[derive(Debug, Default)]
pub(super) struct DecodeProgress {
    decoded_count: AtomicUsize,
    total_count: AtomicUsize,
}

impl DecodeProgress {
    /// Returns a fraction that stays below 1, because the rows still have to be applied.
    pub fn get_fraction(&self) -> f32 {
        self.decoded_count.load(Relaxed) as f32 / (self.total_count.load(Relaxed) + 1) as f32
    }
}

/// A world whose open levels and globals are ready to be applied.
pub(super) struct DecodedWorld<Chunk> {
    pub world: World,
    /// Those of the current level.
    pub level_chunks: Vec<Chunk>,
    /// The name and the chunks of each other open level.
    pub streamed_chunks: Vec<(String, Vec<Chunk>)>,
    pub global_chunks: Vec<Chunk>,
    pub metadata: SessionMetadata,
}

async fn decode_with_progress<Decoder: RowDecoder>(
    decoder: &Decoder,
    world: &World,
    level_name: Option<&str>,
    tables: &Level,
    filter: impl Fn(&StoredChunk) -> bool,
    progress: &DecodeProgress,
) -> Result<Vec<Decoder::Chunk>> {
    let mut stored_chunks = Vec::new();
    for (table, table_chunks) in tables.iter_engine_tables() {
        if table != ENTITY_TABLE && table != METADATA_GLOBAL {
            let chunks = (0..table_chunks.len()).map(|index| StoredChunk {
                world,
                level_name,
                table,
                table_chunks,
                index,
            });
            stored_chunks.extend(chunks.filter(&filter));
        }
    }
    progress.total_count.fetch_add(stored_chunks.len(), Relaxed);
    let decode_chunk = |chunk| {
        let result = decoder.decode_chunk(chunk);
        progress.decoded_count.fetch_add(1, Relaxed);
        result
    };
    // The results are collected first, so that the error is that of the first chunk that fails.
    let results = map_between_frames(stored_chunks, decode_chunk).await;
    results.into_iter().filter_map(Result::transpose).collect()
}

/// Decodes the chunks that pass `filter`, in the order of the registry. `level` is the current level of
/// `world` or a part of it. If it is `None`, the globals of `world` are decoded.
///
/// # Errors
/// The first error of `decoder`.
pub fn decode_chunks<Decoder: RowDecoder>(
    decoder: &Decoder,
    world: &World,
    level: Option<&Level>,
    filter: impl Fn(&StoredChunk) -> bool,
) -> Result<Vec<Decoder::Chunk>> {
    let level_name = level.and(world.current());
    block_on(decode_with_progress(
        decoder,
        world,
        level_name,
        level.unwrap_or(world.get_globals()),
        filter,
        &DecodeProgress::default(),
    ))
}

/// Decodes and validates the open level `name` of `world`.
pub(super) async fn decode_level<Decoder: RowDecoder>(
    decoder: &Decoder,
    world: &World,
    name: &str,
    progress: &DecodeProgress,
) -> Result<Vec<Decoder::Chunk>> {
    let level = world.level(name).ok_or(EngineError::NoCurrentLevel)?;
    let chunks = decode_with_progress(decoder, world, Some(name), level, |_| true, progress).await?;
    decoder.validate_level(&chunks)?;
    Ok(chunks)
}

/// [`decode_level`] within the current frame.
pub(super) fn decode_level_blocking<Decoder: RowDecoder>(
    decoder: &Decoder,
    world: &World,
    name: &str,
) -> Result<Vec<Decoder::Chunk>> {
    block_on(decode_level(decoder, world, name, &DecodeProgress::default()))
}

/// Returns the id of each object of `level` that a copy of the level must replace.
pub(super) fn list_object_ids(decoder: &impl RowDecoder, level: &Level) -> Vec<Id> {
    let tables = level.iter_engine_tables().filter(|(table, _)| !decoder.is_shared_table(table));
    let mut ids: Vec<Id> =
        tables.flat_map(|(_, chunks)| chunks).flat_map(|rows| rows.ids().iter().copied()).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

/// Decodes the open levels and the globals of `world`. A global that its build did not know gets its row
/// from `initial_world`.
pub(super) async fn decode_world<Decoder: RowDecoder>(
    decoder: &Decoder,
    mut world: World,
    initial_world: Option<&World>,
    progress: &DecodeProgress,
) -> Result<DecodedWorld<Decoder::Chunk>> {
    let metadata = SessionMetadata::read_from(&world)?;
    if metadata.tree_root.is_some() {
        return Err(EngineError::UnexpectedEntityTree.into());
    }
    let current_name = world.current().ok_or(EngineError::NoCurrentLevel)?;
    let level_chunks = decode_level(decoder, &world, current_name, progress).await?;
    let mut streamed_chunks = Vec::new();
    for (name, _) in world.iter_open_levels().filter(|&(name, _)| name != current_name) {
        streamed_chunks.push((name.to_owned(), decode_level(decoder, &world, name, progress).await?));
    }
    let mut global_chunks = Vec::new();
    if !world.is_level_alone() {
        for (global, initial_rows) in
            initial_world.iter().flat_map(|initial| initial.get_globals().iter_engine_tables())
        {
            let rows = world.get_globals_mut().get_rows_mut(global);
            if rows.is_empty()
                && !metadata.absent_globals.contains(global)
                && decoder.uses_initial_value(global)
            {
                rows.extend_from_slice(initial_rows);
            }
        }
        global_chunks =
            decode_with_progress(decoder, &world, None, world.get_globals(), |_| true, progress).await?;
    }
    Ok(DecodedWorld { world, level_chunks, streamed_chunks, global_chunks, metadata })
}

/// Decodes the open levels and the globals of `world` as a load would, and discards the result. To test every
/// level of old saves, pass it to [`check_old_worlds_with`](crate::testing::check_old_worlds_with).
///
/// # Errors
/// If a load of `world` would fail.
pub fn validate_world(decoder: &impl RowDecoder, world: &World) -> Result<()> {
    match block_on(decode_world(decoder, world.clone(), None, &DecodeProgress::default())) {
        Err(Error::Engine(EngineError::UnexpectedEntityTree)) => {
            decode_level_blocking(decoder, world, world.current().unwrap_or_default())?;
        }
        result => _ = result?,
    }
    Ok(())
}
