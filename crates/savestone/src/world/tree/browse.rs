//! Describes the values of a `SaveTree` one level at a time, and finds objects by their id.
//!
//! The *outline* is the part of a world above its objects, or all of a plain value.

use std::ops::Range;

use savestone_format::{Path, Step, Value};

use super::lazy_table::LazyTable;
use super::structure::{Location, SaveTree};
use crate::error::Result;
use crate::world::id::Id;

/// Describes one value of a [`SaveTree`], without its children.
///
/// ```
/// use savestone::{FileSettings, SaveFile, SaveTree, ValuePath};
///
/// let file = SaveFile::open(savestone::to_bytes(&vec![[1u8, 2]; 500])?, &FileSettings::default())?;
/// let nodes = SaveTree::new(file)?.list_children(&ValuePath::default(), 498..600)?;
/// assert_eq!(nodes.len(), 2);
/// assert_eq!(nodes[0].path.to_string(), "[498]");
/// assert_eq!((nodes[0].child_count, nodes[0].preview.as_str()), (2, "(1, 2)"));
/// # Ok::<(), savestone::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TreeNode {
    /// The path from the root of the save.
    pub path: Path,
    /// From [`Value::kind`], for the content of a `Some`.
    pub kind: &'static str,
    /// From [`Value::describe_type`].
    pub type_description: String,
    /// The number of elements, entries, fields or objects.
    pub child_count: usize,
    /// The value on one line, truncated if it is long.
    pub preview: String,
    /// Whether [`SaveTree::set_value`] accepts the path.
    pub is_editable: bool,
    /// The value, if it is a `u64` that equals the id of an object in the save.
    pub referenced_id: Option<Id>,
}

fn describe_value(path: Path, value: &Value, is_editable: bool) -> TreeNode {
    TreeNode {
        path,
        kind: value.unwrap_options().kind(),
        type_description: value.describe_type(),
        child_count: value.count_children(),
        preview: value.to_string(),
        is_editable,
        referenced_id: None,
    }
}

fn describe_table(table: &LazyTable) -> Result<TreeNode> {
    let node = describe_value(table.path.clone(), &Value::Map(Vec::new()), false);
    Ok(TreeNode { child_count: table.count_rows()?, preview: String::new(), ..node })
}

fn clamp_range(range: Range<usize>, length: usize) -> Range<usize> {
    range.start..range.end.min(length)
}

impl SaveTree {
    /// Describes the value at `path`.
    ///
    /// # Errors
    /// As for [`Self::get_value`].
    pub fn get_node(&self, path: &Path) -> Result<TreeNode> {
        match self.resolve_path(path)? {
            Location::Outline { value, path, .. } => self.describe_outline_value(path, value),
            Location::Table(table_index) => describe_table(&self.tables[table_index]),
            Location::Row { address, step_count } => {
                let rows = self.get_rows(address.table_index, address.chunk_index)?;
                let value = rows[address.row_index].find_value(path, step_count)?;
                self.describe_row_value(&self.tables[address.table_index], path.clone(), value)
            }
        }
    }

    /// Describes the children of the value at `path` whose index is in `range`.
    ///
    /// # Errors
    /// As for [`Self::get_value`].
    pub fn list_children(&self, path: &Path, range: Range<usize>) -> Result<Vec<TreeNode>> {
        match self.resolve_path(path)? {
            Location::Outline { value, path, .. } => clamp_range(range, value.count_children())
                .map(|index| {
                    self.describe_outline_value(
                        path.join(value.get_child_step(index)),
                        value.get_child(index),
                    )
                })
                .collect(),
            Location::Table(table_index) => self.list_rows(table_index, range),
            Location::Row { address, step_count } => {
                let table = &self.tables[address.table_index];
                let rows = self.get_rows(address.table_index, address.chunk_index)?;
                let value = rows[address.row_index].find_value(path, step_count)?;
                clamp_range(range, value.count_children())
                    .map(|index| {
                        self.describe_row_value(
                            table,
                            path.join(value.get_child_step(index)),
                            value.get_child(index),
                        )
                    })
                    .collect()
            }
        }
    }

    /// Returns the path of the object `id` in each table that has it.
    ///
    /// # Errors
    /// As for [`SaveFile::contents`](crate::SaveFile::contents).
    pub fn find_object(&self, id: Id) -> Result<Vec<Path>> {
        let mut paths = Vec::new();
        for table in self.tables.iter().filter(|table| table.has_objects()) {
            if table.find_row(id)?.is_some() {
                paths.push(table.get_row_path(id));
            }
        }
        Ok(paths)
    }

    fn list_rows(&self, table_index: usize, range: Range<usize>) -> Result<Vec<TreeNode>> {
        let table = &self.tables[table_index];
        let mut nodes = Vec::new();
        let mut chunk_start = 0;
        for (chunk_index, ids) in table.get_ids_by_chunk()?.iter().enumerate() {
            let range_in_chunk =
                range.start.saturating_sub(chunk_start)..range.end.saturating_sub(chunk_start);
            for row_index in clamp_range(range_in_chunk, ids.len()) {
                let rows = self.get_rows(table_index, chunk_index)?;
                nodes.push(self.describe_row_value(
                    table,
                    table.get_row_path(ids[row_index]),
                    &rows[row_index],
                )?);
            }
            chunk_start += ids.len();
        }
        Ok(nodes)
    }

    pub(super) fn describe_outline_value(&self, path: Path, value: &Value) -> Result<TreeNode> {
        if let Some(&table_index) = self.table_index_by_path.get(&path) {
            return describe_table(&self.tables[table_index]);
        }
        let has_tables = self.has_tables_below(&path);
        let own_table = self.table_index_by_path.get(&path.join(Step::Field("objects".to_owned())));
        let mut node = describe_value(path, value, self.world.is_none());
        // The outline's own text would show each table as empty.
        if let Some(&table_index) = own_table {
            node.preview = match &self.tables[table_index] {
                global if global.level.is_none() && global.count_rows()? == 1 => {
                    self.get_rows(table_index, 0)?[0].to_string()
                }
                table => format!("objects: {}", table.count_rows()?),
            };
        } else if has_tables {
            node.preview = value.summarize_children();
        }
        Ok(node)
    }

    pub(super) fn describe_row_value(
        &self,
        table: &LazyTable,
        path: Path,
        value: &Value,
    ) -> Result<TreeNode> {
        let mut node = describe_value(path, value, table.name.is_some());
        if let Value::U64(bits) = *value.unwrap_options()
            && self.get_sorted_object_ids()?.binary_search(&Id::from_bits(bits)).is_ok()
        {
            node.referenced_id = Some(Id::from_bits(bits));
        }
        Ok(node)
    }

    fn get_sorted_object_ids(&self) -> Result<&[Id]> {
        if let Some(ids) = self.sorted_object_ids.get() {
            return Ok(ids);
        }
        let mut ids = Vec::new();
        for table in self.tables.iter().filter(|table| table.has_objects()) {
            ids.extend(table.get_ids_by_chunk()?.iter().flatten());
        }
        // The stable sort merges the runs that are sorted already.
        ids.sort();
        ids.dedup();
        Ok(self.sorted_object_ids.get_or_init(|| ids))
    }
}
