//! Despawns many entities at once, without losing the references that the remaining saved entities have to
//! them.
//!
//! The id of each despawned target is recorded in `ExternalReferences`, so a save still stores the reference,
//! and it is restored when the target returns.

use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::prelude::*;
use savestone::engine::{EntitySet, ExternalReferences};

use crate::handler::{EntityFilter, TypeRole};
use crate::hierarchy::{get_parent, iter_path_to_root};
use crate::hooks::has_removal_handler;
use crate::markers::{Placed, Save, SaveId, SceneMember};
use crate::query::create_query;
use crate::references::{get_saved_id, list_saved_entities};
use crate::schema::Schema;

/// With fewer children, the order in which they are despawned does not matter for speed.
const MIN_CHILDREN_FOR_SORTING: usize = 64;

/// Despawns `entities`, last child first. Bevy searches a parent's children from the end, so that takes
/// linear time.
pub(crate) fn despawn_in_reverse(world: &mut World, mut entities: Vec<Entity>) {
    let mut query = create_query::<&Children, ()>(world);
    let long_lists = query.iter(world).filter(|children| children.len() >= MIN_CHILDREN_FOR_SORTING);
    let sibling_indices: EntityHashMap<u32> =
        long_lists.flat_map(|children| children.iter().zip(0..)).collect();
    if !sibling_indices.is_empty() {
        entities.sort_by_cached_key(|entity| sibling_indices.get(entity).copied());
    }
    for entity in entities.into_iter().rev() {
        // It fails for a descendant of an entity that is already despawned.
        _ = world.try_despawn(entity);
    }
}

/// Runs `work`, which despawns entities or removes components, and then despawns the saved entities that
/// observers spawned in response, such as loot. Placed entities stay.
pub(crate) fn run_discarding_spawns(world: &mut World, work: impl FnOnce(&mut World)) {
    let start_tick = world.increment_change_tick();
    let mut query = create_query::<Entity, (Added<SaveId>, With<Save>, Without<Placed>)>(world);
    work(world);
    world.flush();
    let spawned_entities = world.last_change_tick_scope(start_tick, |world| query.iter(world).collect());
    despawn_in_reverse(world, spawned_entities);
}

/// Returns `roots` and all their descendants, saved or not.
pub(crate) fn collect_descendants(world: &World, roots: Vec<Entity>) -> EntitySet<Entity> {
    let mut descendants = EntitySet::default();
    let mut pending_entities = roots;
    while let Some(entity) = pending_entities.pop() {
        if descendants.insert(entity) {
            pending_entities.extend(world.get::<Children>(entity).into_iter().flatten());
        }
    }
    descendants
}

/// Detaches the saved entities that pass `is_staying` from those that pass `is_leaving`, in every saved
/// relationship.
fn suspend_links(
    world: &mut World,
    schema: &Schema,
    references: &mut ExternalReferences<Entity>,
    is_staying: EntityFilter,
    is_leaving: EntityFilter,
) {
    for saved_type in schema.iter_types(TypeRole::Relationship) {
        for target in saved_type.handler.suspend_links(world, is_staying, is_leaving) {
            if let Some(id) = get_saved_id(world, target) {
                references.insert(target, id);
            }
        }
    }
}

/// Removes the components that hold references, and that have a hook or an observer for their removal, from
/// the saved entities that pass `is_leaving`. That code then runs while the targets still exist, as a physics
/// joint needs.
fn remove_referring_components(world: &mut World, schema: &Schema, is_leaving: EntityFilter) {
    for (type_index, component) in schema.list_components(world) {
        if has_removal_handler(world, component) {
            let handler = &schema.types[type_index].handler;
            let entities = handler.find_referring_entities(world, is_leaving);
            handler.remove_values(world, &entities);
        }
    }
}

/// Despawns `entities`, after detaching the other saved entities from them, so that Bevy does not despawn
/// those too.
pub(crate) fn despawn_detached(
    world: &mut World,
    schema: &Schema,
    references: &mut ExternalReferences<Entity>,
    entities: &EntitySet<Entity>,
) {
    let is_leaving = |entity| entities.contains(&entity);
    suspend_links(world, schema, references, &|entity| !is_leaving(entity), &is_leaving);
    let mut sorted_entities = Vec::from_iter(entities.iter().copied());
    sorted_entities.sort_unstable_by_key(|entity| entity.index_u32());
    run_discarding_spawns(world, |world| {
        remove_referring_components(world, schema, &is_leaving);
        despawn_in_reverse(world, sorted_entities);
    });
}

/// Despawns every saved entity that is not in `kept_entities`, and returns whether there was any.
pub(crate) fn despawn_saved_entities(
    world: &mut World,
    schema: &Schema,
    references: &mut ExternalReferences<Entity>,
    kept_entities: &EntitySet<Entity>,
) -> bool {
    let is_kept = |entity| kept_entities.contains(&entity);
    let saved_entities = list_saved_entities(world).into_iter().map(|(_, entity)| entity);
    let leaving_entities: Vec<Entity> = saved_entities.filter(|&entity| !is_kept(entity)).collect();
    if leaving_entities.is_empty() {
        return false;
    }
    let mut record_target = |world: &World, target| {
        if !is_kept(target)
            && let Some(id) = get_saved_id(world, target)
        {
            references.insert(target, id);
        }
        target
    };
    for saved_type in &schema.types {
        saved_type.handler.redirect_references(world, &is_kept, &mut record_target);
    }
    if !kept_entities.is_empty() {
        let mut leaving_set: EntityHashSet = leaving_entities.iter().copied().collect();
        // A kept entity may be attached to an unsaved part, such as a bone, of one that leaves.
        for parent in kept_entities.iter().filter_map(|&entity| get_parent(world, entity)) {
            let saved_ancestor =
                iter_path_to_root(world, parent).find(|&entity| world.get::<Save>(entity).is_some());
            if saved_ancestor.is_some_and(|ancestor| !is_kept(ancestor)) {
                leaving_set.insert(parent);
            }
        }
        suspend_links(world, schema, references, &is_kept, &|entity| leaving_set.contains(&entity));
    }
    remove_referring_components(world, schema, &|entity| !is_kept(entity));
    despawn_in_reverse(world, leaving_entities);
    true
}

/// Prepares `carried_entities`, which travel with the player, for the despawning of their level. They lose
/// [`Placed`], and each root among them leaves its parent if an ancestor is saved or is in `level_entities`.
pub(crate) fn detach_carried_entities(
    world: &mut World,
    carried_entities: &EntitySet<Entity>,
    level_entities: &EntitySet<Entity>,
) {
    for &entity in carried_entities {
        let is_leaving = |ancestor: Entity| {
            !carried_entities.contains(&ancestor)
                && (world.get::<Save>(ancestor).is_some() || level_entities.contains(&ancestor))
        };
        let must_detach = get_parent(world, entity).is_some_and(|parent| {
            !carried_entities.contains(&parent) && iter_path_to_root(world, parent).any(is_leaving)
        });
        let Ok(mut entity) = world.get_entity_mut(entity) else { continue };
        if entity.contains::<Placed>() {
            entity.remove::<(Placed, SceneMember)>();
        }
        if must_detach {
            entity.remove::<ChildOf>();
        }
    }
}
