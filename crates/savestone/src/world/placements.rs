//! The collector that the game's `Registry::levels` callback fills with the placed objects of one level.
//!
//! A *placed* object is part of the level's design, such as a chest. Its *key* is a name from which its id is
//! derived, so that a save can match its state to it after a patch. The callback runs whenever a level is
//! opened or loaded.
//!
//! `placement_sync` applies the result to a saved level. `standalone` adds the method `add_built`.

use std::sync::Arc;

use super::definition::TableDefinition;
use super::id::Id;
use super::level::Level;
use super::table::Object;

/// Collects the placed objects of one level: those that its author defined, as opposed to spawned ones.
///
/// ```
/// # use savestone::{Id, Registry, World};
/// let registry = Registry::default().table::<u32>("chests").levels(|placed| {
///     if placed.level() == "crypt" {
///         placed.add("altar chest", 50u32);
///     }
///     Ok(())
/// });
/// let mut world = World::new(&registry);
/// let chests = world.enter("crypt")?.table::<u32>();
/// assert_eq!(chests.get(Id::placed("crypt", "altar chest")), Some(&50));
/// # Ok::<(), savestone::Error>(())
/// ```
#[derive(Debug)]
pub struct Placements<'a> {
    pub(super) level_name: &'a str,
    pub(super) objects: Level,
    /// A key that was added twice with the same type, which fails the level.
    pub(super) duplicate_key: Option<String>,
    /// Whether [`Self::nothing`] was called.
    is_declared_empty: bool,
    /// The key of each object. `None` unless `records_keys` was set, as it is by
    /// `Registry::list_placed_keys`.
    pub(super) keys: Option<Vec<Vec<u8>>>,
}

impl<'a> Placements<'a> {
    pub(super) fn new(
        level_name: &'a str,
        definitions: &Arc<Vec<TableDefinition>>,
        records_keys: bool,
    ) -> Self {
        Self {
            level_name,
            objects: Level::new(definitions),
            duplicate_key: None,
            is_declared_empty: false,
            keys: if records_keys { Some(Vec::new()) } else { None },
        }
    }

    /// Returns whether the callback added an object or called [`Self::nothing`].
    pub(super) fn defines_level(&self) -> bool {
        self.is_declared_empty || self.objects.tables.iter().any(|table| !table.list_chunks().is_empty())
    }

    /// Returns the name of the level whose objects are requested.
    pub fn level(&self) -> &str {
        self.level_name
    }

    /// Places `object` under `key`, and returns its id. The key must be the same in every version of the
    /// game. One key may have one object of each type.
    ///
    /// # Panics
    /// If `T` is not a table in the registry.
    #[track_caller]
    pub fn add<T: Object>(&mut self, key: &str, object: T) -> Id {
        let id = Id::placed(self.level_name, key);
        if let Some(keys) = &mut self.keys {
            keys.push(key.into());
        }
        if self.objects.table_mut().insert(id, object).is_some() {
            self.duplicate_key = Some(key.to_owned());
        }
        id
    }

    /// Declares that the level has no placed objects, so that those in old saves become dormant: hidden from
    /// the game, but kept in case they are placed again. If the callback neither adds an object nor calls
    /// this, the level stays as it was saved.
    pub fn nothing(&mut self) {
        self.is_declared_empty = true;
    }
}
