//! Makes saved values win over the game's defaults, after the rows of a level have been put on entities.
//!
//! Required components, hooks and observers run during a restore as they do in play. They may overwrite a
//! saved component, add one that the entity had lost, or spawn a saved entity that the save already has. This
//! file lets them run, and then undoes those three effects. What they do to unsaved components stays.

use bevy_ecs::archetype::Archetype;
use bevy_ecs::change_detection::ComponentTicks;
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;

use super::despawn::{despawn_in_reverse, run_discarding_spawns};
use super::spawn::RowApplier;
use crate::handler::{InsertMode, TypeRole};
use crate::hooks::has_insertion_handler;
use crate::markers::{Placed, Save, SaveId, SpawnedForScene};
use crate::query::{create_change_filter, create_query};
use crate::schema::{KNOWN_COMPONENTS_TABLE, KnownComponents, Schema};

/// Undoes the effects that hooks and observers have had on saved state since the first step of `applier`.
pub(crate) fn reconcile_with_rows(world: &mut World, applier: &mut RowApplier) {
    world.flush();
    despawn_duplicates(world, applier);
    reinsert_overwritten_values(world, applier);
    remove_lost_components(world, applier);
    for (type_index, sibling_indices) in applier.progress.sibling_indices.drain() {
        applier.decoder.schema.types[type_index].handler.sort_siblings(world, &sibling_indices);
    }
}

/// Despawns the saved entities that observers have spawned, since the save has its own copies of them.
fn despawn_duplicates(world: &mut World, applier: &RowApplier) {
    let mut query =
        create_query::<Entity, (With<Save>, Added<SaveId>, Without<Placed>, Without<SpawnedForScene>)>(world);
    let start_tick = applier.progress.ticks.before_spawning;
    let restored_entities = &applier.progress.spawned_entities;
    // Counting avoids building a set in the usual case, in which observers have spawned and despawned
    // nothing.
    let added_count = world.last_change_tick_scope(start_tick, |world| query.iter(world).count());
    if added_count == restored_entities.len()
        && restored_entities.iter().all(|&entity| world.entities().contains_spawned(entity))
    {
        return;
    }
    let kept_entities: EntityHashSet =
        restored_entities.iter().chain(&applier.progress.game_entities).copied().collect();
    let duplicates = world.last_change_tick_scope(start_tick, |world| {
        query.iter(world).filter(|entity| !kept_entities.contains(entity)).collect()
    });
    despawn_in_reverse(world, duplicates);
}

/// Returns the archetypes of the saved entities that have `component`.
fn iter_saved_archetypes(world: &World, component: ComponentId) -> impl Iterator<Item = &Archetype> {
    let save = world.component_id::<Save>();
    let is_saved = move |archetype: &Archetype| save.is_some_and(|save| archetype.contains(save));
    world.archetypes().iter().filter(move |archetype| is_saved(archetype) && archetype.contains(component))
}

/// Returns the saved entities for which a hook or an observer ran when they got a component. It may have
/// changed any of their components at the tick of the insertion itself, where change detection cannot see it.
fn find_observed_entities(world: &mut World, schema: &Schema) -> EntityHashSet {
    let save = world.register_component::<Save>();
    let mut observed_components: Vec<_> =
        schema.list_components(world).into_iter().map(|(_, id)| id).collect();
    let infos = observed_components.iter().filter_map(|&id| world.components().get_info(id));
    let required_infos = infos
        .flat_map(|info| info.required_components().iter_ids())
        .filter_map(|id| world.components().get_info(id));
    // Bevy's own required components have hooks too, but those change no saved value.
    let required_ids: Vec<_> =
        required_infos.filter(|info| !info.name().starts_with("bevy_")).map(|info| info.id()).collect();
    observed_components.extend(required_ids);
    observed_components.push(save);
    observed_components.retain(|&id| has_insertion_handler(world, id));
    let archetypes = observed_components.into_iter().flat_map(|id| iter_saved_archetypes(world, id));
    archetypes.flat_map(Archetype::entities).map(|entity| entity.id()).collect()
}

/// Decodes and inserts again each saved value that may have changed since the restore inserted it.
fn reinsert_overwritten_values(world: &mut World, applier: &mut RowApplier) {
    let schema = &{ applier.decoder }.schema;
    let observed_entities = find_observed_entities(world, schema);
    let changed_since_spawning = create_change_filter(applier.progress.ticks.before_spawning, world);
    let changed_after_inserting = create_change_filter(applier.progress.ticks.after_inserting, world);
    let changed_after_linking = create_change_filter(applier.progress.ticks.after_linking, world);
    let is_overwritten = |ticks: ComponentTicks| {
        let was_replaced = ticks.changed != ticks.added && changed_since_spawning(ticks);
        // Without observers, only the restore itself replaces a component while it inserts.
        let is_own_change =
            applier.progress.ticks.insertions.contains(&ticks.changed.get()) && observed_entities.is_empty();
        changed_after_inserting(ticks) || (was_replaced && !is_own_change)
    };
    let changed_entities_by_type: Vec<EntityHashSet> = schema
        .types
        .iter()
        .map(|saved_type| match saved_type.role {
            TypeRole::Relationship => saved_type.handler.find_changed_entities(world, &changed_after_linking),
            _ => saved_type.handler.find_changed_entities(world, &is_overwritten),
        })
        .collect();

    let is_component = |type_index: usize| schema.types[type_index].role == TypeRole::Component;
    let may_differ = |type_index: usize, entity: &Entity| {
        changed_entities_by_type[type_index].contains(entity)
            || (is_component(type_index) && observed_entities.contains(entity))
    };
    let index = &applier.progress.index;
    let chunks = applier.decoder.decode_again(&mut applier.context, applier.level, |type_index, ids| {
        let has_candidates = !changed_entities_by_type[type_index].is_empty()
            || (is_component(type_index) && !observed_entities.is_empty());
        has_candidates
            && index.get_entities(ids).iter().flatten().any(|entity| may_differ(type_index, entity))
    });
    for chunk in chunks {
        let type_index = chunk.type_index;
        applier.insert_chunk(world, chunk, InsertMode::Overwrite, |entity| may_differ(type_index, entity));
    }
    world.flush();
}

/// Returns the components that were registered when the level was saved, or `None` if it does not record
/// them.
fn read_known_components(applier: &RowApplier) -> Option<KnownComponents> {
    let chunks = applier.level.get_rows(KNOWN_COMPONENTS_TABLE);
    if chunks.is_empty() {
        return None;
    }
    let world = applier.context.world;
    world.read_rows(world.current(), KNOWN_COMPONENTS_TABLE, chunks, 0).ok()?.pop()
}

/// Removes each saved component from the restored entities that have no row for it, since they lost it in
/// play. A component that is new in this build, or newly required, stays: that is how it reaches old saves.
fn remove_lost_components(world: &mut World, applier: &RowApplier) {
    let Some(stored_components) = read_known_components(applier) else { return };
    let schema = &applier.decoder.schema;
    let current_components = schema.list_known_components(world);
    for (type_index, component) in schema.list_components(world) {
        let saved_type = &schema.types[type_index];
        let is_same_type =
            |(name, _): &(&String, &bool)| schema.registry.has_table_name(&saved_type.name, name);
        let stored_component = stored_components
            .get_key_value(&saved_type.name)
            .or_else(|| stored_components.iter().find(is_same_type));
        let Some((_, &was_required)) = stored_component else { continue };
        if current_components[&saved_type.name] && !was_required {
            continue;
        }
        let chunks = applier.level.get_rows(&saved_type.name).iter();
        let owners: Vec<Vec<Option<Entity>>> =
            chunks.map(|rows| applier.progress.index.get_entities(rows.ids())).collect();
        let untouched_entities = applier.plan.untouched.values();
        let untouched_count =
            untouched_entities.filter(|&&entity| world.get_by_id(entity, component).is_some()).count();
        let expected_count = owners.iter().flatten().flatten().count() + untouched_count;
        let actual_count: usize =
            iter_saved_archetypes(world, component).map(|archetype| archetype.entities().len()).sum();
        if actual_count != expected_count {
            let owners: EntityHashSet = owners.into_iter().flatten().flatten().collect();
            let entities: Vec<Entity> =
                applier.progress.index.iter_entities().filter(|entity| !owners.contains(entity)).collect();
            run_discarding_spawns(world, |world| saved_type.handler.remove_values(world, &entities));
        }
    }
}
