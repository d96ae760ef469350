//! What the registry records about one table or global: its names, its migrations, and the functions that
//! create and decode it without a type parameter.
//!
//! The *registry* is the game's list of saved types. A *table* holds one level's values of one type, as a row
//! for each object id, in *chunks* of consecutive rows; a `PackedChunk` is an encoded one. A *global* is a
//! single value of the whole world, stored as a table of one row. Either is *typed*, with rows of a Rust type
//! `T`, or belongs to an *engine*, whose plugin serializes the rows itself. A *migration* is a named
//! conversion of old rows.

use std::any::{TypeId, type_name};
use std::sync::Arc;

use savestone_format::{Budget, Leftovers};

use super::any_table::{AnyChunk, AnyTable};
use super::id::Id;
use super::packed_chunk::PackedChunk;
use super::rows::{self, EngineTable};
use super::table::{self, Object, Table};
use crate::error::Result;
use crate::slots::Migrations;

/// The id of the only row of a typed global.
const GLOBAL_ID: Id = Id::from_bits(0);

/// Returns a decoded chunk, and the stored fields that its type did not use.
type UnpackChunk = fn(&PackedChunk, &Budget) -> Result<(Arc<dyn AnyChunk>, Leftovers)>;

#[derive(Clone)]
pub(super) struct TableDefinition {
    /// The name under which saves store the table.
    pub name: String,
    /// The names under which older saves stored it.
    pub old_names: Vec<String>,
    pub migrations: Migrations,
    /// `None` for an engine table.
    pub type_id: Option<TypeId>,
    pub type_name: &'static str,
    /// Creates the table as it is in a new game: empty, or with the default value of a typed global.
    pub create_initial: fn() -> Box<dyn AnyTable>,
    pub create_empty: fn() -> Box<dyn AnyTable>,
    pub unpack_chunk: UnpackChunk,
}

impl TableDefinition {
    pub fn for_table<T: Object>(name: &str) -> Self {
        let create_empty = || Box::new(Table::<T>::default()) as _;
        Self {
            name: name.to_owned(),
            old_names: Vec::new(),
            migrations: Migrations::default(),
            type_id: Some(TypeId::of::<T>()),
            type_name: type_name::<T>(),
            create_initial: create_empty,
            create_empty,
            unpack_chunk: table::unpack_chunk::<T>,
        }
    }

    pub fn for_global<T: Object + Default>(name: &str) -> Self {
        let create_initial = || Box::new(Table::from_iter([(GLOBAL_ID, T::default())])) as _;
        Self { create_initial, ..Self::for_table::<T>(name) }
    }

    /// Defines an engine table or an engine global.
    pub fn for_engine(name: &str, type_name: &'static str) -> Self {
        let create_empty = || Box::new(EngineTable::default()) as _;
        Self {
            name: name.to_owned(),
            old_names: Vec::new(),
            migrations: Migrations::default(),
            type_id: None,
            type_name,
            create_initial: create_empty,
            create_empty,
            unpack_chunk: rows::unpack_chunk,
        }
    }

    /// Returns whether `name` is the table's current name or an old one.
    pub fn has_name(&self, name: &str) -> bool {
        self.name == name || self.old_names.iter().any(|old_name| old_name == name)
    }
}

/// Returns the index in `definitions` of the table whose rows have the type `T`.
///
/// # Panics
/// If there is none.
#[track_caller]
pub(super) fn find_table_index<T: 'static>(definitions: &[TableDefinition]) -> usize {
    match definitions.iter().position(|definition| definition.type_id == Some(TypeId::of::<T>())) {
        Some(index) => index,
        None => panic!("{} is not in the registry; add it with `table` or `global`", type_name::<T>()),
    }
}

/// Returns the index in `definitions` of the table whose current name is `name`.
pub(super) fn find_table_index_by_name(definitions: &[TableDefinition], name: &str) -> Option<usize> {
    definitions.iter().position(|definition| definition.name == name)
}
