//! An open level: one table for each registered type, and the stored rows that this build does not decode.
//!
//! A level is *open* while its objects are decoded, so that the game can use them. A *table* holds the values
//! of one type, as a *row* for each object id. A *placed* object is one that the level's author defined under
//! a key, unlike one spawned at run time. If a patch removes it, its rows become *dormant*: they are kept,
//! but hidden from the game. `OpaqueTables` holds rows in encoded form.
//!
//! A world's globals, its values that belong to no level, are a `Level` too, whose tables have one row.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::any_table::AnyTable;
use super::definition::{TableDefinition, find_table_index};
use super::id::Id;
use super::opaque_tables::OpaqueTables;
use super::table::{Object, Table};

/// The objects of a level. An object is an [`Id`] with a row in one or more of its tables.
///
/// ```
/// # use savestone::{Registry, World};
/// let mut world = World::new(&Registry::default().table::<String>("names").table::<u32>("health"));
/// let level = world.enter("crypt")?;
/// let id = level.spawn("ghoul".to_owned());
/// level.table_mut::<u32>().insert(id, 30);
/// assert!(level.destroy(id));
/// assert!(level.table::<u32>().is_empty());
/// # Ok::<(), savestone::Error>(())
/// ```
///
/// # Panics
/// The generic methods panic on a type that is not a table in the [`Registry`](crate::Registry).
#[derive(Clone)]
pub struct Level {
    pub(super) definitions: Arc<Vec<TableDefinition>>,
    /// `tables[index]` was created by `definitions[index]`.
    pub(super) tables: Vec<Box<dyn AnyTable>>,
    /// The stored tables that are not in `definitions`.
    pub(super) unknown: Arc<OpaqueTables>,
    /// The rows of placed objects whose key or type the game no longer places, by the name of their table.
    pub(super) dormant: Arc<OpaqueTables>,
    /// For each object that was ever placed here, the names of the tables that it was placed in.
    pub(super) placed: Table<Vec<String>>,
}

impl fmt::Debug for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row_counts =
            self.iter_tables().map(|(definition, table)| (&definition.name, table.list_ids().len()));
        formatter.debug_map().entries(row_counts).finish()
    }
}

impl Level {
    pub(super) fn new(definitions: &Arc<Vec<TableDefinition>>) -> Self {
        Self {
            definitions: definitions.clone(),
            tables: definitions.iter().map(|definition| (definition.create_initial)()).collect(),
            unknown: Arc::default(),
            dormant: Arc::default(),
            placed: Table::default(),
        }
    }

    /// Iterates over the registered tables, in the order of registration.
    pub(super) fn iter_tables(&self) -> impl Iterator<Item = (&TableDefinition, &dyn AnyTable)> {
        self.definitions.iter().zip(self.tables.iter().map(|table| &**table))
    }

    /// Returns the table of `T`.
    #[track_caller]
    pub fn table<T: Object>(&self) -> &Table<T> {
        let table = &*self.tables[find_table_index::<T>(&self.definitions)] as &dyn Any;
        table.downcast_ref().expect("a table has the type of its definition")
    }

    /// Returns the table of `T` mutably. Assign to it to replace the whole table.
    #[track_caller]
    pub fn table_mut<T: Object>(&mut self) -> &mut Table<T> {
        downcast_table(&mut self.tables[find_table_index::<T>(&self.definitions)])
    }

    /// Returns the tables of `A` and `B` mutably, as for projectiles that damage walls.
    ///
    /// # Panics
    /// If `A` and `B` are the same type.
    #[track_caller]
    pub fn tables_mut<A: Object, B: Object>(&mut self) -> (&mut Table<A>, &mut Table<B>) {
        let indices = [find_table_index::<A>(&self.definitions), find_table_index::<B>(&self.definitions)];
        let [first, second] = self.tables.get_disjoint_mut(indices).expect("the two types must differ");
        (downcast_table(first), downcast_table(second))
    }

    /// Adds `object` to the table of `T` under a new id, and returns that id.
    #[track_caller]
    pub fn spawn<T: Object>(&mut self, object: T) -> Id {
        self.table_mut().spawn(object)
    }

    /// Returns whether `id` has a row in any table, registered or not. Dormant rows do not count.
    pub fn contains(&self, id: Id) -> bool {
        self.tables.iter().any(|table| table.contains(id)) || self.unknown.contains(id)
    }

    /// Removes `id` from every table, and returns whether the level contained it.
    pub fn destroy(&mut self, id: Id) -> bool {
        let mut was_removed = false;
        if self.unknown.contains(id) {
            was_removed = !Arc::make_mut(&mut self.unknown).take_objects(&|other| other == id).is_empty();
        }
        for table in &mut self.tables {
            was_removed |= table.remove_row(id);
        }
        if was_removed && self.dormant.contains(id) {
            Arc::make_mut(&mut self.dormant).take_objects(&|other| other == id);
        }
        was_removed
    }

    /// Moves every row of `id`, including unknown and dormant ones, to `target`, which has the same registry.
    pub(super) fn move_object(&mut self, id: Id, target: &mut Self) {
        for (target_table, source_table) in target.tables.iter_mut().zip(&self.tables) {
            target_table.copy_rows_from(&**source_table, &[id]);
        }
        for (source, target) in
            [(&mut self.unknown, &mut target.unknown), (&mut self.dormant, &mut target.dormant)]
        {
            if source.contains(id) {
                let rows = Arc::make_mut(source).take_objects(&|other| other == id);
                Arc::make_mut(target).append_tables(rows);
            }
        }
        self.destroy(id);
    }
}

fn downcast_table<T: Object>(table: &mut Box<dyn AnyTable>) -> &mut Table<T> {
    (&mut **table as &mut dyn Any).downcast_mut().expect("a table has the type of its definition")
}
