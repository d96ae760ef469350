//! The entity of each object in a level that is being restored.
//!
//! An *object* is a stored id. Its values are *rows* in one or more tables, which are split into *chunks*. An
//! engine's adapter fills this index as it spawns entities, and uses it to find the entity for each row and
//! each reference.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::tables::ENTITY_TABLE;
use crate::world::{Id, Ids, Level};

/// Lists the objects of a level in stored order, each with the entity that receives its rows.
///
/// Most chunks have exactly the ids of a chunk of [`ENTITY_TABLE`], and are looked up as one range. A map
/// of every id is built only if a single id is looked up.
#[derive(Debug)]
pub struct EntityIndex<Entity> {
    ids: Vec<Id>,
    /// Parallel to `ids`. `None` for an object that has no entity, or whose rows are skipped.
    entities: Vec<Option<Entity>>,
    /// For the first id of each chunk that was added: its index in `ids`, and the chunk's ids.
    chunks_by_first_id: HashMap<Id, (usize, Ids)>,
    index_by_id: OnceLock<HashMap<Id, usize>>,
}

impl<Entity: Copy> EntityIndex<Entity> {
    /// Lists the objects in the [`ENTITY_TABLE`] of `level`, with no entities yet.
    pub fn from_level(level: &Level) -> Self {
        let mut index = Self {
            ids: Vec::new(),
            entities: Vec::new(),
            chunks_by_first_id: HashMap::default(),
            index_by_id: OnceLock::new(),
        };
        for chunk in level.get_rows(ENTITY_TABLE) {
            index.append_ids(chunk.ids());
        }
        index
    }

    fn append_ids(&mut self, ids: &Ids) {
        let start = self.ids.len();
        if let Some(&first_id) = ids.first() {
            self.chunks_by_first_id.insert(first_id, (start, ids.clone()));
        }
        if let Some(index_by_id) = self.index_by_id.get_mut() {
            index_by_id.extend(ids.iter().copied().zip(start..));
        }
        self.ids.extend(&**ids);
        self.entities.resize(self.ids.len(), None);
    }

    /// Adds those of `ids` that are not listed. Placed objects can have rows without one in [`ENTITY_TABLE`].
    pub fn include_ids(&mut self, ids: &Ids) {
        if self.find_range(ids).is_none() {
            let new_ids: Vec<Id> = ids.iter().copied().filter(|&id| self.find_index(id).is_none()).collect();
            self.append_ids(&new_ids.into());
        }
    }

    /// Returns the indices of `ids`, if they were added together as one chunk.
    pub fn find_range(&self, ids: &Ids) -> Option<Range<usize>> {
        let (start, known_ids) = self.chunks_by_first_id.get(ids.first()?)?;
        (known_ids == ids).then(|| *start..*start + ids.len())
    }

    fn find_index(&self, id: Id) -> Option<usize> {
        self.index_by_id.get_or_init(|| self.ids.iter().copied().zip(0..).collect()).get(&id).copied()
    }

    /// Returns the entity that receives the rows of the object `id`.
    pub fn get_entity(&self, id: Id) -> Option<Entity> {
        self.entities[self.find_index(id)?]
    }

    /// Returns [`Self::get_entity`] for each of `ids`.
    pub fn get_entities(&self, ids: &Ids) -> Vec<Option<Entity>> {
        match self.find_range(ids) {
            Some(range) => self.entities[range].to_vec(),
            None => ids.iter().map(|&id| self.get_entity(id)).collect(),
        }
    }

    /// Returns every entity that has been assigned.
    pub fn iter_entities(&self) -> impl Iterator<Item = Entity> {
        self.entities.iter().flatten().copied()
    }

    /// Returns all ids, and the entity of each, so that an adapter can assign the entities.
    pub fn get_columns_mut(&mut self) -> (&[Id], &mut [Option<Entity>]) {
        (&self.ids, &mut self.entities)
    }
}
