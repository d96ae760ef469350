//! Compares two `SaveTree`s object by object, without decoding either one whole.
//!
//! A *chunk* is a separately encoded run of a table's rows. Chunks with equal bytes are skipped. The others
//! are decoded in step, and a row is retained only until the row with its id arrives from the other save.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use savestone_format::{Path, Value, diff};

use super::lazy_table::LazyTable;
use super::structure::SaveTree;
use crate::error::Result;
use crate::world::id::Id;

/// A value that differs between two saves. [`SaveTree::compare`] has an example.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct TreeDifference<'a> {
    /// The level of the object. It is `None` for a global, and outside every table.
    pub level: Option<&'a str>,
    /// The name of the table or the global. It is `None` for a level's placed ids, and outside every table.
    pub table: Option<&'a str>,
    /// The path of the table's objects, and the id of the object. It is `None` outside every table.
    pub object: Option<(&'a Path, Id)>,
    /// The path of the value in the object, or else from the root.
    pub path: &'a Path,
    /// The old value, or `None` if it was added.
    pub old: Option<&'a Value>,
    /// The new value, or `None` if it was removed.
    pub new: Option<&'a Value>,
}

type Report<'a> = &'a mut dyn FnMut(TreeDifference);

/// Reports the differences between two versions of the row `id` in a table, or of the value outside all tables.
fn compare_values(row: Option<(&LazyTable, Id)>, old: Option<&Value>, new: Option<&Value>, report: Report) {
    let whole_value = TreeDifference {
        level: row.and_then(|(table, _)| table.level.as_deref()),
        table: row.and_then(|(table, _)| table.name.as_deref()),
        object: row.map(|(table, id)| (&table.path, id)),
        path: &Path::default(),
        old,
        new,
    };
    match old.zip(new) {
        Some((old, new)) => {
            _ = diff(old, new, |difference| {
                report(TreeDifference {
                    path: difference.path,
                    old: difference.old,
                    new: difference.new,
                    ..whole_value
                });
                ControlFlow::<()>::Continue(())
            });
        }
        None => report(whole_value),
    }
}

/// Returns the indices of the chunks of `table` that `other` does not have.
fn list_changed_chunks(table: Option<&LazyTable>, other: Option<&LazyTable>) -> Vec<usize> {
    let other_chunks: foldhash::HashSet<_> =
        other.iter().flat_map(|other| &other.chunks).map(|chunk| (&chunk.ids[..], &chunk.rows[..])).collect();
    let chunks = table.iter().flat_map(|table| &table.chunks).enumerate();
    chunks
        .filter(|(_, chunk)| !other_chunks.contains(&(&chunk.ids[..], &chunk.rows[..])))
        .map(|(index, _)| index)
        .collect()
}

/// The old and the new version of one table. At least one exists.
struct TablePair<'a> {
    tables: [Option<&'a LazyTable>; 2],
    changed_chunks: [Vec<usize>; 2],
}

impl<'a> TablePair<'a> {
    fn new(tables @ [old, new]: [Option<&'a LazyTable>; 2]) -> Self {
        Self { tables, changed_chunks: [list_changed_chunks(old, new), list_changed_chunks(new, old)] }
    }

    fn count_steps(&self) -> usize {
        self.changed_chunks[0].len().max(self.changed_chunks[1].len())
    }

    /// Decodes the changed chunk with the index `step` of the old table (`side` 0) or the new one (`side` 1).
    fn decode_chunk(&self, side: usize, step: usize) -> Result<Vec<(Id, Value)>> {
        let Some((table, &chunk_index)) = self.tables[side].zip(self.changed_chunks[side].get(step)) else {
            return Ok(Vec::new());
        };
        let ids = &table.get_ids_by_chunk()?[chunk_index];
        Ok(ids.iter().copied().zip(table.decode_rows(chunk_index)?).collect())
    }

    fn compare_rows(&self, report: Report, finish_step: &mut dyn FnMut()) -> Result<()> {
        let Some(table) = self.tables[0].or(self.tables[1]) else { return Ok(()) };
        let mut unmatched_old = BTreeMap::<Id, Value>::new();
        let mut unmatched_new = BTreeMap::<Id, Value>::new();
        for step in 0..self.count_steps() {
            for (id, old) in self.decode_chunk(0, step)? {
                match unmatched_new.remove(&id) {
                    Some(new) => compare_values(Some((table, id)), Some(&old), Some(&new), report),
                    None => _ = unmatched_old.insert(id, old),
                }
            }
            for (id, new) in self.decode_chunk(1, step)? {
                match unmatched_old.remove(&id) {
                    Some(old) if old == new => {}
                    Some(old) => compare_values(Some((table, id)), Some(&old), Some(&new), report),
                    None => _ = unmatched_new.insert(id, new),
                }
            }
            finish_step();
        }
        for (&id, old) in &unmatched_old {
            compare_values(Some((table, id)), Some(old), None, report);
        }
        for (&id, new) in &unmatched_new {
            compare_values(Some((table, id)), None, Some(new), report);
        }
        Ok(())
    }
}

impl SaveTree {
    /// Calls `report` for each difference from this save to `new`, and `report_progress` with the completed
    /// fraction. The differences of one table are consecutive, and so are those of one object. Metadata is not
    /// compared.
    ///
    /// ```
    /// use savestone::{FileSettings, SaveFile, SaveTree};
    ///
    /// let open_tree = |gold: u8| SaveTree::new(SaveFile::open(savestone::to_bytes(&[gold])?, &FileSettings::default())?);
    /// let mut paths = Vec::new();
    /// open_tree(1)?.compare(&open_tree(2)?, |difference| paths.push(difference.path.to_string()), |_| {})?;
    /// assert_eq!(paths, ["[0]"]);
    /// # Ok::<(), savestone::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`SaveFile::contents`](crate::SaveFile::contents).
    pub fn compare(
        &self,
        new: &Self,
        mut report: impl FnMut(TreeDifference),
        mut report_progress: impl FnMut(f64),
    ) -> Result<()> {
        compare_values(None, Some(&self.outline), Some(&new.outline), &mut report);
        let table_paths: BTreeSet<&Path> =
            self.table_index_by_path.keys().chain(new.table_index_by_path.keys()).collect();
        let pairs = Vec::from_iter(table_paths.into_iter().map(|path| {
            TablePair::new(
                [self, new].map(|tree| tree.table_index_by_path.get(path).map(|&index| &tree.tables[index])),
            )
        }));
        let step_count: usize = pairs.iter().map(TablePair::count_steps).sum();
        let mut finished_count = 0;
        for pair in pairs {
            pair.compare_rows(&mut report, &mut || {
                finished_count += 1;
                report_progress(f64::from(finished_count) / step_count as f64);
            })?;
        }
        Ok(())
    }
}
