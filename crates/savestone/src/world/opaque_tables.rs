//! Tables that an open level holds without decoding their rows: unregistered tables, such as those of a
//! disabled mod, and dormant rows.
//!
//! A level is *open* while the game uses it. A *table* holds its values of one type, as a *row* for each
//! object id, in separately encoded (*packed*) runs of rows called *chunks*. *Dormant* rows are the saved
//! state of objects that the level's author defined and a patch has removed. `Level` has one `OpaqueTables`
//! for each of the two uses.
//!
//! Their chunks pass through loads and saves unchanged. A chunk is encoded again only when some of its rows
//! are removed, as when an object is destroyed or moved to another level. A chunk that cannot be decoded is
//! treated as containing no object, and is kept.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use foldhash::HashSet;
use savestone_format::{Budget, Limits};

use super::id::Id;
use super::packed_chunk::{PackedChunk, create_budget};
use super::stored::{PackedTable, StoredTable};

#[derive(Default)]
pub(super) struct OpaqueTables {
    pub tables: BTreeMap<String, PackedTable>,
    /// The ids of all rows in `tables`, decoded on first use.
    ids: OnceLock<HashSet<Id>>,
}

/// `ids` is not copied, because a clone is made only in order to change it.
impl Clone for OpaqueTables {
    fn clone(&self) -> Self {
        Self::new(self.tables.clone())
    }
}

/// Returns the rows of `chunk` whose id passes `filter`, and then the others.
fn split_chunk(chunk: PackedChunk, filter: &dyn Fn(Id) -> bool, budget: &Budget) -> [Option<PackedChunk>; 2] {
    if let Ok(ids) = chunk.decode_ids(budget)
        && ids.iter().any(|&id| filter(id))
        && let Ok(parts) = chunk.split(&ids, filter)
    {
        return parts.map(|part| Some(part?.chunk));
    }
    [None, Some(chunk)]
}

impl OpaqueTables {
    pub fn new(tables: BTreeMap<String, PackedTable>) -> Self {
        Self { tables, ids: OnceLock::new() }
    }

    pub fn iter_chunks(&self) -> impl Iterator<Item = &PackedChunk> {
        self.tables.values().flat_map(|table| &table.objects)
    }

    pub fn contains(&self, id: Id) -> bool {
        self.get_ids().contains(&id)
    }

    pub fn get_ids(&self) -> &HashSet<Id> {
        self.ids.get_or_init(|| {
            let budget = create_budget(&Limits::default(), self.iter_chunks());
            self.iter_chunks().flat_map(|chunk| chunk.decode_ids(&budget).unwrap_or_default()).collect()
        })
    }

    /// Removes and returns all rows of the objects whose id passes `filter`.
    pub fn take_objects(&mut self, filter: &dyn Fn(Id) -> bool) -> BTreeMap<String, PackedTable> {
        self.take_rows(&|_, id| filter(id))
    }

    /// Removes and returns the rows for which `filter`, given the table's name and the id, is true.
    pub fn take_rows(&mut self, filter: &dyn Fn(&str, Id) -> bool) -> BTreeMap<String, PackedTable> {
        let budget = create_budget(&Limits::default(), self.iter_chunks());
        let mut taken = BTreeMap::new();
        for (name, table) in &mut self.tables {
            let mut objects = Vec::new();
            for chunk in std::mem::take(&mut table.objects) {
                let [selected, remaining] = split_chunk(chunk, &|id| filter(name, id), &budget);
                objects.extend(selected);
                table.objects.extend(remaining);
            }
            if !objects.is_empty() {
                taken.insert(name.clone(), StoredTable { migrations: table.migrations.clone(), objects });
            }
        }
        self.ids.take();
        taken
    }

    /// Appends the chunks of `tables`. It assumes that tables of the same name have had the same migrations,
    /// which holds within a world because a load applies the game's migrations (its conversions of old rows)
    /// to all levels together.
    pub fn append_tables(&mut self, tables: BTreeMap<String, PackedTable>) {
        for (name, StoredTable { migrations, objects }) in tables {
            let table = self.tables.entry(name).or_insert(StoredTable { migrations, objects: Vec::new() });
            table.objects.extend(objects);
        }
        self.ids.take();
    }
}
