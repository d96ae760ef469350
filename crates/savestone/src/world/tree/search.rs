//! Finds the values of a `SaveTree` by name, content or object id.
//!
//! A search is divided into *parts*, so that a tool can show progress and stop early. Part 0 is the *outline*:
//! a plain value, or the part of a world above its objects. Each later part is one chunk of objects.

use std::ops::{ControlFlow, Range};

use savestone_format::{Path, Query, Value};

use super::browse::TreeNode;
use super::structure::SaveTree;
use crate::error::Result;

/// Collects the matches whose index is in a range.
struct MatchCollector<'a> {
    range: Range<usize>,
    match_count: usize,
    matches: Vec<(Path, &'a Value)>,
}

impl<'a> MatchCollector<'a> {
    /// Counts the match at `child_indices` below `root`. Breaks at the end of the range.
    fn add_match(
        &mut self,
        root: &'a Value,
        get_root_path: impl Fn() -> Path,
        child_indices: &[usize],
    ) -> ControlFlow<()> {
        if self.range.contains(&self.match_count) {
            let mut path = get_root_path();
            let mut value = root;
            for &index in child_indices {
                path.0.push(value.get_child_step(index));
                value = value.get_child(index);
            }
            self.matches.push((path, value));
        }
        self.match_count += 1;
        if self.match_count < self.range.end { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    /// Adds `root` if `is_name_match` or its value matches, and then the matches below it.
    fn search_value(
        &mut self,
        query: &Query,
        root: &'a Value,
        get_root_path: impl Fn() -> Path,
        is_name_match: bool,
    ) -> ControlFlow<()> {
        if is_name_match || query.matches_value(root) {
            self.add_match(root, &get_root_path, &[])?;
        }
        query.search_children(root, &mut |child_indices| self.add_match(root, &get_root_path, child_indices))
    }
}

impl SaveTree {
    /// Returns the number of parts for [`Self::search_part`].
    pub fn count_search_parts(&self) -> usize {
        1 + self.tables.iter().map(|table| table.chunks.len()).sum::<usize>()
    }

    /// Returns those matches of `query` in one part of the save whose index in that part is in `range`. An
    /// object matches if its id equals the query.
    ///
    /// ```
    /// use savestone::{FileSettings, Query, SaveFile, SaveTree};
    ///
    /// let file = SaveFile::open(savestone::to_bytes(&["iron", "tin"])?, &FileSettings::default())?;
    /// let matches = SaveTree::new(file)?.search_part(&Query::new("TIN"), 0, 0..100)?;
    /// assert_eq!(matches[0].path.to_string(), "[1]");
    /// # Ok::<(), savestone::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`SaveFile::contents`](crate::SaveFile::contents).
    pub fn search_part(
        &self,
        query: &Query,
        part_index: usize,
        range: Range<usize>,
    ) -> Result<Vec<TreeNode>> {
        let Some(mut chunk_index) = part_index.checked_sub(1) else {
            let mut collector = MatchCollector { range, match_count: 0, matches: Vec::new() };
            _ = collector.search_value(query, &self.outline, Path::default, false);
            return collector
                .matches
                .into_iter()
                .map(|(path, value)| self.describe_outline_value(path, value))
                .collect();
        };
        for (table_index, table) in self.tables.iter().enumerate() {
            if chunk_index < table.chunks.len() {
                return self.search_chunk(query, table_index, chunk_index, range);
            }
            chunk_index -= table.chunks.len();
        }
        Ok(Vec::new())
    }

    fn search_chunk(
        &self,
        query: &Query,
        table_index: usize,
        chunk_index: usize,
        range: Range<usize>,
    ) -> Result<Vec<TreeNode>> {
        let table = &self.tables[table_index];
        let rows = self.get_rows(table_index, chunk_index)?;
        let mut collector = MatchCollector { range, match_count: 0, matches: Vec::new() };
        for (&id, row) in table.get_ids_by_chunk()?[chunk_index].iter().zip(rows.iter()) {
            let is_id_match = table.has_objects() && query.matches_value(&Value::U64(id.to_bits()));
            if collector.search_value(query, row, || table.get_row_path(id), is_id_match).is_break() {
                break;
            }
        }
        collector
            .matches
            .into_iter()
            .map(|(path, value)| self.describe_row_value(table, path, value))
            .collect()
    }
}
