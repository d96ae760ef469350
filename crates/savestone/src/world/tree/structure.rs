//! The `SaveTree` type, and the resolution of a path to a value in it.
//!
//! The *outline* is a plain value itself, or a world with an empty map in place of each table's objects. A
//! *chunk* is a separately encoded run of a table's rows.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use savestone_format::{EditError, Path, Value};

use super::lazy_table::{LazyTable, RowAddress};
use crate::error::Result;
use crate::file::{SaveFile, convert_value};
use crate::world::id::Id;
use crate::world::stored::{PackedWorld, StoredWorld};

/// The number of decoded chunks that a tree retains.
const CACHED_CHUNK_COUNT: usize = 8;

/// A save as a tree of values that are addressed by the paths which `savestone diff` prints.
///
/// It decodes only the parts of a world that are read. A plain value is decoded whole.
///
/// ```
/// use savestone::{FileSettings, Replacement, SaveFile, SaveTree, Value};
///
/// let settings = FileSettings::default();
/// let bytes = savestone::to_bytes(&("mage", 12u8))?;
/// let mut tree = SaveTree::new(SaveFile::open(bytes, &settings)?)?;
/// let path = "[1]".parse()?;
/// assert_eq!(tree.get_value(&path)?, Value::U8(12));
///
/// tree.set_value(&path, Replacement::Plain(Value::I64(13)))?;
/// assert_eq!(savestone::from_bytes::<(String, u8)>(&tree.to_bytes(&settings)?)?.1, 13);
/// # Ok::<(), savestone::Error>(())
/// ```
pub struct SaveTree {
    pub(super) file: SaveFile,
    pub(super) outline: Value,
    /// For a world, its structure, with an index into `tables` in place of each table's rows.
    pub(super) world: Option<StoredWorld<usize>>,
    pub(super) tables: Vec<LazyTable>,
    pub(super) table_index_by_path: BTreeMap<Path, usize>,
    /// The ids of the objects in all levels.
    pub(super) sorted_object_ids: OnceCell<Vec<Id>>,
    /// The most recently decoded chunk is first.
    pub(super) cached_chunks: RefCell<VecDeque<CachedChunk>>,
}

pub(super) struct CachedChunk {
    table_index: usize,
    chunk_index: usize,
    rows: Rc<[Value]>,
}

impl std::fmt::Debug for SaveTree {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("SaveTree").field(&self.file.metadata).finish()
    }
}

/// The part of a tree that a path leads to.
pub(super) enum Location<'a> {
    /// A value of the outline, with the child index of each step to it.
    Outline { value: &'a Value, path: Path, child_indices: Vec<usize> },
    /// The map from id to row of the table with this index.
    Table(usize),
    /// A row or a value in it. The first `step_count` steps of the path lead to the row.
    Row { address: RowAddress, step_count: usize },
}

impl SaveTree {
    /// Decodes the outline of a world, or a plain value.
    ///
    /// # Errors
    /// As for [`SaveFile::contents`].
    pub fn new(file: SaveFile) -> Result<Self> {
        let mut tables = Vec::new();
        let mut world = None;
        let outline = if file.is_world {
            let structure = PackedWorld::from_file(&file)?.map_contents(|path, chunks| {
                tables.push(LazyTable::new(path, chunks, file.limits));
                Ok(tables.len() - 1)
            })?;
            world = Some(structure.clone());
            convert_value(&structure.map_contents(|_, _| Ok(Value::Map(Vec::new())))?)?
        } else {
            file.decode()?.0
        };
        Ok(Self {
            table_index_by_path: tables.iter().map(|table| table.path.clone()).zip(0..).collect(),
            file,
            outline,
            world,
            tables,
            sorted_object_ids: OnceCell::new(),
            cached_chunks: RefCell::default(),
        })
    }

    /// Returns the file that the tree was created from. Edits do not change it.
    pub fn get_file(&self) -> &SaveFile {
        &self.file
    }

    /// Returns a copy of the value at `path`, with all objects that it contains.
    ///
    /// # Errors
    /// [`Error::Edit`](crate::Error::Edit) if there is no such value, or as for [`SaveFile::contents`].
    pub fn get_value(&self, path: &Path) -> Result<Value> {
        match self.resolve_path(path)? {
            Location::Outline { value, path, .. } => {
                let mut value = value.clone();
                self.fill_tables(&mut value, &path)?;
                Ok(value)
            }
            Location::Table(table_index) => self.tables[table_index].decode_objects(),
            Location::Row { address, step_count } => {
                let rows = self.get_rows(address.table_index, address.chunk_index)?;
                Ok(rows[address.row_index].find_value(path, step_count)?.clone())
            }
        }
    }

    /// Decodes each table in `value`, which is a copy of the outline at `path`.
    fn fill_tables(&self, value: &mut Value, path: &Path) -> Result<()> {
        if let Some(&table_index) = self.table_index_by_path.get(path) {
            *value = self.tables[table_index].decode_objects()?;
        } else if self.has_tables_below(path) {
            for index in 0..value.count_children() {
                let child_path = path.join(value.get_child_step(index));
                self.fill_tables(value.get_child_mut(index), &child_path)?;
            }
        }
        Ok(())
    }

    /// Returns whether the path of any table starts with `prefix`.
    pub(super) fn has_tables_below(&self, prefix: &Path) -> bool {
        let mut later_tables = self.table_index_by_path.range::<Path, _>(prefix..);
        later_tables.next().is_some_and(|(path, _)| path.0.starts_with(&prefix.0))
    }

    pub(super) fn resolve_path(&self, path: &Path) -> Result<Location<'_>> {
        let mut value = &self.outline;
        // A step can be spelled in several ways, and `table_index_by_path` has only the one that `diff` uses.
        let mut canonical_path = Path::default();
        let mut child_indices = Vec::new();
        for step_index in 0..path.0.len() {
            let child_index = value.find_child_index(path, step_index)?;
            canonical_path.0.push(value.get_child_step(child_index));
            child_indices.push(child_index);
            value = value.get_child(child_index);
            if let Some(&table_index) = self.table_index_by_path.get(&canonical_path) {
                return self.resolve_in_table(table_index, path);
            }
        }
        Ok(Location::Outline { value, path: canonical_path, child_indices })
    }

    fn resolve_in_table(&self, table_index: usize, path: &Path) -> Result<Location<'_>> {
        let table = &self.tables[table_index];
        let step_count = table.path.0.len() + 1;
        let Some(id_step) = path.0.get(step_count - 1) else { return Ok(Location::Table(table_index)) };
        if let Ok(bits) = id_step.get_label().parse()
            && let Some((chunk_index, row_index)) = table.find_row(Id::from_bits(bits))?
        {
            return Ok(Location::Row {
                address: RowAddress { table_index, chunk_index, row_index },
                step_count,
            });
        }
        let children = match table.get_ids_by_chunk()?.iter().flatten().next() {
            Some(first_id) => format!("object ids, such as [{first_id}]"),
            None => "no objects".to_owned(),
        };
        Err(EditError::NotFound { path: Path(path.0[..step_count].to_vec()), children }.into())
    }

    /// Returns the rows of a chunk, from the cache if possible.
    pub(super) fn get_rows(&self, table_index: usize, chunk_index: usize) -> Result<Rc<[Value]>> {
        let mut cache = self.cached_chunks.borrow_mut();
        let is_requested =
            |chunk: &&CachedChunk| (chunk.table_index, chunk.chunk_index) == (table_index, chunk_index);
        if let Some(chunk) = cache.iter().find(is_requested) {
            return Ok(chunk.rows.clone());
        }
        cache.truncate(CACHED_CHUNK_COUNT - 1);
        let rows: Rc<[Value]> = self.tables[table_index].decode_rows(chunk_index)?.into();
        cache.push_front(CachedChunk { table_index, chunk_index, rows: rows.clone() });
        Ok(rows)
    }
}
