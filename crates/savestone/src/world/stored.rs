//! The structure of a world in a file, and the conversion between a packed world and a file's body.
//!
//! A world is *globals* (values that belong to no level) and levels. A level has a *table* for each type,
//! with a *row* for each object id. A *packed chunk* is an encoded run of rows. A *placed* object is one that
//! the level's author defined under a key, and its rows become *dormant* (kept, but hidden from the game) if
//! a patch removes it. A *memory cost* is the memory that decoding is charged against the load's `Limits`.
//!
//! The `Stored*` types are generic over `Content`, the representation of one table's rows: packed chunks in
//! memory, chunk sizes in a file's index, or a `Value` for tools. Their field names are part of the file
//! format, which `docs/save-format.md` specifies.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use savestone_format::{Limits, decode, encode_on_this_thread};
use serde::{Deserialize, Serialize};

use super::id::Id;
use super::id_list::IdCache;
use super::packed_chunk::PackedChunk;
use crate::error::{Damage, Error, Result};
use crate::file::{Body, SaveFile};

/// Begins the stored name of a table of dormant rows. The rest is the name of the table that they left.
/// Savestone 0.1.0 treats it as an unknown table, and so keeps it.
pub(super) const DORMANT_PREFIX: &str = "savestone/dormant/";

pub(super) type PackedTable = StoredTable<Vec<PackedChunk>>;
pub(super) type PackedLevel = StoredLevel<Vec<PackedChunk>>;
pub(super) type PackedWorld = StoredWorld<Vec<PackedChunk>>;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct StoredTable<Content> {
    /// The names of the migrations that have been applied to `objects`.
    pub migrations: Vec<String>,
    pub objects: Content,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct StoredLevel<Content> {
    /// Whether a load decodes the level at once.
    pub is_open: bool,
    pub tables: BTreeMap<String, StoredTable<Content>>,
    /// For each object that was ever placed here, the names of the tables that it was placed in.
    pub placed: Content,
}

/// A change of a name from which the ids of placed objects are derived.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Rename {
    Level { old: String, new: String },
    Key { level: String, old: String, new: String },
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct StoredWorld<Content> {
    /// The name of the current level.
    pub current: Option<String>,
    /// Whether the world is a standalone level (one level alone, as from an editor), from
    /// `World::level_alone`.
    #[serde(rename = "is_alone")]
    pub is_standalone: bool,
    /// Each global is a table of one row.
    pub globals: BTreeMap<String, StoredTable<Content>>,
    pub levels: BTreeMap<String, StoredLevel<Content>>,
    /// The renames of levels and placed keys that have been applied.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub renames: Vec<Rename>,
    /// Placed objects of renamed levels that still have their old id, because their key was not placed when
    /// the rename was applied. They get the new id once it is placed again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unrenamed_ids: Vec<Id>,
    /// The names of the game's patches, conversions that span tables, that have been applied.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patches: Vec<String>,
}

/// Identifies one `Content` of a [`StoredWorld`].
#[derive(Clone, Copy)]
pub(super) struct TablePath<'a> {
    /// `None` for a global.
    pub level: Option<&'a str>,
    /// `None` for [`StoredLevel::placed`].
    pub table: Option<&'a str>,
}

/// Removes the tables of dormant rows from `tables`, and returns them without the prefix in their names.
pub(super) fn split_off_dormant_tables(
    tables: &mut BTreeMap<String, PackedTable>,
) -> BTreeMap<String, PackedTable> {
    let dormant = tables.extract_if(.., |name, _| name.starts_with(DORMANT_PREFIX));
    dormant.map(|(name, table)| (name[DORMANT_PREFIX.len()..].to_owned(), table)).collect()
}

fn map_tables<Content, Output>(
    level: Option<&str>,
    tables: BTreeMap<String, StoredTable<Content>>,
    convert: &mut impl FnMut(TablePath, Content) -> Result<Output>,
) -> Result<BTreeMap<String, StoredTable<Output>>> {
    let mut converted = BTreeMap::new();
    for (name, StoredTable { migrations, objects }) in tables {
        let path = TablePath { level, table: Some(&name) };
        let objects = convert(path, objects).map_err(|error| error.in_table(level, &name))?;
        converted.insert(name, StoredTable { migrations, objects });
    }
    Ok(converted)
}

impl<Content> StoredWorld<Content> {
    /// Applies `convert` to every `Content`, in file order: the globals, and then each level's tables
    /// followed by its `placed`. It stops at the first error, and adds the level and the table to that
    /// error's path.
    pub fn map_contents<Output>(
        self,
        mut convert: impl FnMut(TablePath, Content) -> Result<Output>,
    ) -> Result<StoredWorld<Output>> {
        let globals = map_tables(None, self.globals, &mut convert)?;
        let mut levels = BTreeMap::new();
        for (name, level) in self.levels {
            let tables = map_tables(Some(&name), level.tables, &mut convert)?;
            let placed = convert(TablePath { level: Some(&name), table: None }, level.placed)?;
            levels.insert(name, StoredLevel { is_open: level.is_open, tables, placed });
        }
        let Self { current, is_standalone, renames, unrenamed_ids, patches, .. } = self;
        Ok(StoredWorld { current, is_standalone, globals, levels, renames, unrenamed_ids, patches })
    }
}

impl PackedLevel {
    pub fn iter_chunks(&self) -> impl Iterator<Item = &PackedChunk> {
        self.tables.values().flat_map(|table| &table.objects).chain(&self.placed)
    }
}

/// Describes one chunk in a file's index. Sizes are in bytes.
#[derive(Serialize, Deserialize)]
struct ChunkEntry {
    #[serde(rename = "ids")]
    ids_size: usize,
    #[serde(rename = "rows")]
    rows_size: usize,
    #[serde(rename = "weight")]
    memory_cost: u64,
}

/// Removes the first `size` bytes from `remaining`, and returns them.
fn take_bytes(remaining: &mut Bytes, size: usize) -> Result<Bytes> {
    if size > remaining.len() {
        return Err(Damage::TruncatedWorld { required_size: size, remaining_size: remaining.len() }.into());
    }
    Ok(remaining.split_to(size))
}

impl PackedWorld {
    /// Returns a file's body: the size of the index as 8 bytes, the index, and then the bytes of every chunk.
    pub fn into_body(self, limits: &Limits) -> Result<Body> {
        let mut body = Body { is_world: true, ..Body::default() };
        let index = self.map_contents(|_, chunks| {
            let mut entries = Vec::with_capacity(chunks.len());
            for PackedChunk { ids, rows, memory_cost, .. } in chunks {
                entries.push(ChunkEntry { ids_size: ids.len(), rows_size: rows.len(), memory_cost });
                body.memory_cost = body.memory_cost.saturating_add(memory_cost);
                body.pieces.extend([ids, rows]);
            }
            Ok(entries)
        })?;
        let index = encode_on_this_thread(&index, limits)?;
        body.memory_cost = body.memory_cost.saturating_add(index.memory_cost);
        let index_size = (index.get_size() as u64).to_le_bytes();
        body.pieces.insert(0, [&index_size[..], &index.pieces.concat()].concat().into());
        Ok(body)
    }

    /// Decodes the index of `file`, and slices its body into chunks. No chunk is decoded, but the sum of
    /// their declared memory costs must fit `file.limits`.
    pub fn from_file(file: &SaveFile) -> Result<Self> {
        if !file.is_world {
            return Err(Error::NotAWorld);
        }
        let budget = file.limits.budget(file.body.len());
        let mut remaining = file.body.clone();
        let index_size = take_bytes(&mut remaining, size_of::<u64>())?.get_u64_le();
        let index_bytes = take_bytes(&mut remaining, index_size.try_into().unwrap_or(usize::MAX))?;
        let (index, _) = decode::<StoredWorld<Vec<ChunkEntry>>>(&index_bytes, &budget)?;

        let mut cache_by_ids = foldhash::HashMap::<Bytes, Arc<IdCache>>::default();
        index.map_contents(|_, entries| {
            let mut chunks = Vec::new();
            for ChunkEntry { ids_size, rows_size, memory_cost } in entries {
                budget.charge(memory_cost)?;
                let ids = take_bytes(&mut remaining, ids_size)?;
                let rows = take_bytes(&mut remaining, rows_size)?;
                let id_cache = cache_by_ids.entry(ids.clone()).or_default().clone();
                chunks.push(PackedChunk { ids, rows, memory_cost, id_cache });
            }
            Ok(chunks)
        })
    }
}
