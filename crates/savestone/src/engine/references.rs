//! The ids of entities that saved values refer to, but that are not saved entities of the current level.

use std::hash::Hash;

use foldhash::HashMap;

use crate::world::Id;

/// Maps between ids and the entities that are unsaved, despawned, or in another level.
///
/// A live value refers to an object of the last two kinds through a despawned entity. This map keeps the
/// object's id, so that a save stores it, and the reference can be redirected when the object returns. It
/// assumes that the engine never reuses the handle of a despawned entity.
///
/// ```
/// let mut references = savestone::engine::ExternalReferences::<u64>::default();
/// let id = references.get_or_assign_id(7);
/// assert_eq!(references.get_or_create_entity(id, || unreachable!()), 7);
/// ```
#[derive(Debug)]
pub struct ExternalReferences<Entity> {
    ids_by_entity: HashMap<Entity, Id>,
    entities_by_id: HashMap<Id, Entity>,
}

impl<Entity> Default for ExternalReferences<Entity> {
    fn default() -> Self {
        Self { ids_by_entity: HashMap::default(), entities_by_id: HashMap::default() }
    }
}

impl<Entity: Copy + Eq + Hash> ExternalReferences<Entity> {
    /// Records that `entity`, which is unsaved or is about to be despawned, stands for the object `id`.
    pub fn insert(&mut self, entity: Entity, id: Id) {
        self.ids_by_entity.insert(entity, id);
        self.entities_by_id.insert(id, entity);
    }

    /// Returns the id that `entity` stands for, if one is recorded.
    pub fn get_id(&self, entity: Entity) -> Option<Id> {
        self.ids_by_entity.get(&entity).copied()
    }

    /// Returns the id to store for a reference to `entity`, and assigns a new one if none is recorded.
    pub fn get_or_assign_id(&mut self, entity: Entity) -> Id {
        if let Some(id) = self.get_id(entity) {
            return id;
        }
        let id = Id::spawn();
        self.insert(entity, id);
        id
    }

    /// Returns the entity for a stored reference to `id`. If none is recorded, `create_despawned_entity`
    /// must return a new handle that refers to no live entity.
    pub fn get_or_create_entity(
        &mut self,
        id: Id,
        create_despawned_entity: impl FnOnce() -> Entity,
    ) -> Entity {
        if let Some(&entity) = self.entities_by_id.get(&id) {
            return entity;
        }
        let entity = create_despawned_entity();
        self.insert(entity, id);
        entity
    }

    /// Returns the entity that stands for `id`, if one is recorded.
    pub fn get_entity(&self, id: Id) -> Option<Entity> {
        self.entities_by_id.get(&id).copied()
    }

    /// Returns whether nothing is recorded.
    pub fn is_empty(&self) -> bool {
        self.ids_by_entity.is_empty()
    }

    /// Drops the entries of despawned entities. Call it only when no saved value refers to them any more.
    pub(super) fn remove_despawned_entries(&mut self, is_alive: impl Fn(Entity) -> bool) {
        self.ids_by_entity.retain(|&entity, _| is_alive(entity));
        self.entities_by_id.retain(|_, entity| self.ids_by_entity.contains_key(entity));
    }
}
