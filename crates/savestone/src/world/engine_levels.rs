//! The operations on whole levels that only an engine's session needs.
//!
//! A level is *open* while its tables are in memory, and *closed* while it is only encoded bytes. A
//! *standalone* world has one level and is not a playthrough.

use std::sync::Arc;

use foldhash::HashSet;

use super::id::Id;
use super::level::Level;
use super::packed_chunk::create_budget;
use super::state::World;
use crate::error::Result;

impl World {
    /// Makes the open level `name` the current one, and closes no other.
    pub(crate) fn set_current_level(&mut self, name: &str) {
        self.current_level_name = Some(name.to_owned());
    }

    pub(crate) fn iter_open_levels(&self) -> impl Iterator<Item = (&str, &Level)> {
        self.open_levels.iter().map(|(name, level)| (name.as_str(), level))
    }

    pub(crate) fn iter_open_levels_mut(&mut self) -> impl Iterator<Item = &mut Level> {
        self.open_levels.values_mut()
    }

    /// Moves the level `old`, if there is one, to the name `new`. It replaces any level of that name, and
    /// changes no id.
    pub(crate) fn move_level(&mut self, old: &str, new: &str) {
        let closed_levels = Arc::make_mut(&mut self.closed_levels);
        closed_levels.remove(new);
        self.open_levels.remove(new);
        if let Some(level) = closed_levels.remove(old) {
            closed_levels.insert(new.to_owned(), level);
        }
        if let Some(level) = self.open_levels.remove(old) {
            self.open_levels.insert(new.to_owned(), level);
        }
        if self.current() == Some(old) {
            self.set_current_level(new);
        }
    }

    /// Returns the id of every row in the levels whose name passes `filter`.
    ///
    /// # Errors
    /// If a closed level is malformed.
    pub(crate) fn collect_row_ids(&self, filter: impl Fn(&str) -> bool) -> Result<HashSet<Id>> {
        let mut ids = HashSet::default();
        for (_, level) in self.open_levels.iter().filter(|(name, _)| filter(name)) {
            ids.extend(level.tables.iter().flat_map(|table| table.list_ids()));
        }
        for (_, level) in self.closed_levels.iter().filter(|(name, _)| filter(name)) {
            let budget = create_budget(&self.limits, level.iter_chunks());
            for chunk in level.tables.values().flat_map(|table| &table.objects) {
                ids.extend(chunk.decode_ids(&budget)?);
            }
        }
        Ok(ids)
    }

    /// Returns a standalone world with this registry, whose only level is `level`, under `name`.
    pub(crate) fn create_standalone(&self, name: &str, level: Level) -> Self {
        Self {
            open_levels: [(name.to_owned(), level)].into(),
            current_level_name: Some(name.to_owned()),
            is_standalone: true,
            limits: self.limits,
            ..Self::new(&self.registry)
        }
    }
}
