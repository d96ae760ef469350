//! Migrations: named conversions of stored data, for changes that matching fields by name cannot handle.
//!
//! A save records the names of the migrations that have been applied to it, so each runs at most once.
//!
//! The game adds them with `Saves::with_migration`, for a *plain value* (a save of one serde value), or with
//! `Registry::migration`, for one table of a `World`. A load calls `run_pending` on the stored *document*,
//! which is a value encoded by `savestone_format`. A `Budget` is the memory that decoding may still use.

use std::sync::Arc;

use savestone_format::{Budget, Encoded, Leftovers, Limits, decode, encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::file::raise_memory_floor;

/// Returns the converted document, and the stored fields that the migration's old type did not use.
type ConvertDocument =
    dyn Fn(&[u8], &Budget, &Limits) -> Result<(Encoded, Leftovers), savestone_format::Error> + Send + Sync;

#[derive(Clone)]
struct Migration {
    name: String,
    convert: Arc<ConvertDocument>,
}

/// The migrations of one plain value or one table, in the order in which they run.
#[derive(Clone, Default)]
pub(crate) struct Migrations(Vec<Migration>);

impl Migrations {
    fn contains_name(&self, name: &str) -> bool {
        self.0.iter().any(|migration| migration.name == name)
    }

    /// # Panics
    /// If there is already a migration named `name`.
    pub fn add_migration<Old: DeserializeOwned, New: Serialize>(
        &mut self,
        name: &str,
        change: impl Fn(Old) -> New + Send + Sync + 'static,
    ) {
        assert!(!self.contains_name(name), "two migrations are named {name:?}");
        let convert = move |document: &[u8], budget: &Budget, limits: &Limits| {
            let (old, leftovers) = decode(document, budget)?;
            Ok((encode(&change(old), limits)?, leftovers))
        };
        self.0.push(Migration { name: name.to_owned(), convert: Arc::new(convert) });
    }

    pub fn list_names(&self) -> Vec<String> {
        self.0.iter().map(|migration| migration.name.clone()).collect()
    }

    /// Runs the migrations that are not in `applied_names` on `document`, and returns the result, or `None`
    /// if there were none. `budget` limits only the decoding of `document`. Unused fields are added to
    /// `leftovers`.
    ///
    /// It fails if `applied_names` has a name that this build lacks, because a later build wrote that data.
    pub fn run_pending(
        &self,
        applied_names: &[String],
        document: &[u8],
        budget: &Budget,
        limits: &Limits,
        leftovers: &mut Leftovers,
    ) -> Result<Option<Encoded>> {
        if let Some(name) = applied_names.iter().find(|name| !self.contains_name(name)) {
            return Err(Error::UnknownMigration { name: name.clone() });
        }
        let mut migrated = None::<Encoded>;
        for Migration { name, convert } in
            self.0.iter().filter(|migration| !applied_names.contains(&migration.name))
        {
            let result = match &migrated {
                None => convert(document, budget, limits),
                Some(previous) => {
                    let previous_budget = raise_memory_floor(limits, previous.memory_cost).budget(0);
                    convert(&previous.pieces.concat(), &previous_budget, limits)
                }
            };
            let (encoded, unused) = result.map_err(|error| Error::Migration { name: name.clone(), error })?;
            leftovers.add(unused);
            migrated = Some(encoded);
        }
        Ok(migrated)
    }
}
