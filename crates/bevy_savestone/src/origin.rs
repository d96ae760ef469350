//! Recognises a saved entity when a later build of the game spawns it as `Placed`, so that it is not doubled.
//!
//! Each entity with only `Save` that is spawned by `Startup`, `BuildLevel`, a state transition or a scene's
//! observers gets an `Origin`: a hash of its level and of the saved components that it was spawned with. If a
//! placed entity with a new key has that hash, and this build spawns no such entity without a key, it is that
//! entity's successor.

use std::any::TypeId;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::context::{DetachedHandles, run_detached};
use crate::markers::{Placed, Save};
use crate::query::create_query;
use crate::schema::Schema;

/// A larger group is generated and not authored. Its hashes would enlarge every save, so it gets none.
const MAX_ENTITIES_PER_GROUP: usize = 1024;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(immutable, clone_behavior = Ignore)]
pub(crate) struct Origin(u64);

#[derive(Resource)]
pub(crate) struct Origins {
    schema: Arc<Schema>,
    /// The hashes of the entities without a key that this process has spawned.
    current_hashes: HashSet<u64>,
}

impl Origins {
    pub fn new(schema: Arc<Schema>) -> Self {
        Self { schema, current_hashes: HashSet::default() }
    }

    fn compute_hash(&self, world: &World, level: &str, entity: Entity) -> u64 {
        let mut hash = xxh3_64(level.as_bytes());
        for saved_type in
            self.schema.types.iter().filter(|saved_type| saved_type.type_id != TypeId::of::<Origin>())
        {
            let encode = || saved_type.handler.encode_for_hashing(world, entity);
            if let (Some(bytes), _) = run_detached(DetachedHandles::new(), encode) {
                // A sum does not depend on the order of registration.
                hash = hash.wrapping_add(xxh3_64_with_seed(&bytes, xxh3_64(saved_type.name.as_bytes())));
            }
        }
        hash
    }
}

/// Gives an [`Origin`] to each of `entities`, just spawned in `level`, that is saved and has no key.
pub(crate) fn record_origins(world: &mut World, level: &str, entities: impl Iterator<Item = Entity>) {
    let is_keyless =
        |&entity: &Entity| world.get::<Save>(entity).is_some() && world.get::<Placed>(entity).is_none();
    let entities: Vec<Entity> = entities.filter(is_keyless).take(MAX_ENTITIES_PER_GROUP + 1).collect();
    if entities.is_empty() || entities.len() > MAX_ENTITIES_PER_GROUP {
        return;
    }
    let Some(origins) = world.get_resource::<Origins>() else { return };
    let batch: Vec<_> = entities
        .into_iter()
        .map(|entity| (entity, Origin(origins.compute_hash(world, level, entity))))
        .collect();
    world.resource_mut::<Origins>().current_hashes.extend(batch.iter().map(|(_, origin)| origin.0));
    world.insert_batch(batch);
}

/// Pairs each of `placed_entities` of `level` that is the successor of a saved entity with that entity.
pub(crate) fn find_predecessors(
    world: &mut World,
    level: &str,
    placed_entities: impl Iterator<Item = Entity>,
) -> Vec<(Entity, Entity)> {
    let mut query = create_query::<(Entity, &Origin), (With<Save>, Without<Placed>)>(world);
    let origins = world.resource::<Origins>();
    let mut candidates_by_hash = HashMap::<u64, Vec<Entity>>::default();
    for (entity, origin) in
        query.iter(world).filter(|(_, origin)| !origins.current_hashes.contains(&origin.0))
    {
        candidates_by_hash.entry(origin.0).or_default().push(entity);
    }
    if candidates_by_hash.is_empty() {
        return Vec::new();
    }
    let find_predecessor = |entity| {
        Some((entity, candidates_by_hash.get_mut(&origins.compute_hash(world, level, entity))?.pop()?))
    };
    placed_entities.filter_map(find_predecessor).collect()
}
