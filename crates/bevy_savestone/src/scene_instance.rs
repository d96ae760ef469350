//! Names the entities of a scene, so that each has the same key in every run of the game.
//!
//! A *scene root* has a `WorldAssetRoot` or a `DynamicWorldRoot`, and the entities that Bevy spawns for it
//! are its *members*. A member's key is its `Placed` key from the scene file, or else the path of names down
//! to it. That is qualified by the instance: by its *owner*, the nearest saved entity at or above the root,
//! and by the names from there down to the root.

use bevy_asset::UntypedHandle;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use bevy_transform::components::Transform;
use bevy_world_serialization::{DynamicWorldRoot, WorldAssetRoot};
use foldhash::HashMap;
use savestone::Id;

use crate::hierarchy::iter_path_to_root;
use crate::locator::list_steps;
use crate::markers::{Placed, Restoring, Save, SceneMember};
use crate::query::create_query;
use crate::scenery::{Scenery, ScenerySource};

/// The plugin's record on a scene root.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore, on_despawn = record_lost_scene)]
pub(crate) struct SceneInstance {
    pub owner: Option<Entity>,
    /// Begins the key of each member.
    pub key_prefix: String,
    /// `key_prefix` before anything was added to tell it from an equally named instance.
    base_prefix: String,
    /// Empty until the scene has been spawned.
    pub members: Vec<Entity>,
    /// The saved ones among `members`, including those that have been despawned.
    pub placed_members: Vec<(Entity, Id)>,
    /// The id that records that observers have spawned saved entities for this instance.
    pub spawn_record: Option<Id>,
}

fn record_lost_scene(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let instance = world.get::<SceneInstance>(entity);
    let has_saved_members =
        instance.is_some_and(|instance| instance.owner.is_none() && !instance.placed_members.is_empty());
    let is_in_play = !world.contains_resource::<Restoring>();
    if has_saved_members
        && is_in_play
        && let Some(mut scenery) = world.get_resource_mut::<Scenery>()
    {
        scenery.has_lost_scene |= scenery.sources.get(&entity) == Some(&ScenerySource::StateTransition);
    }
}

pub(crate) fn get_scene_handle(world: &World, root: Entity) -> Option<UntypedHandle> {
    let static_scene = world.get::<WorldAssetRoot>(root).map(|root| root.0.clone().untyped());
    static_scene.or_else(|| Some(world.get::<DynamicWorldRoot>(root)?.0.clone().untyped()))
}

/// Makes Bevy replace the instance under `root`.
pub(crate) fn respawn_scene(world: &mut World, root: Entity) {
    if let Some(mut root) = world.get_mut::<WorldAssetRoot>(root) {
        root.set_changed();
    }
    if let Some(mut root) = world.get_mut::<DynamicWorldRoot>(root) {
        root.set_changed();
    }
}

fn format_position(world: &World, entity: Entity) -> String {
    match world.get::<Transform>(entity) {
        Some(transform) => format!("@{:.2}", transform.translation),
        None => String::new(),
    }
}

/// Returns the part of a key that stands for the unsaved `entity`: its name, or else its scene's path and its
/// position.
fn format_label(world: &World, entity: Entity) -> String {
    if let Some(name) = world.get::<Name>(entity) {
        return name.as_str().to_owned();
    }
    let path = get_scene_handle(world, entity).and_then(|handle| handle.path().map(ToString::to_string));
    path.unwrap_or_default() + &format_position(world, entity)
}

/// Returns the owner of the instance under `root`, and the start of its members' keys.
fn describe_instance(world: &World, root: Entity) -> (Option<Entity>, String) {
    let mut key_prefix = String::new();
    for entity in iter_path_to_root(world, root) {
        if world.get::<Save>(entity).is_some() {
            return (Some(entity), key_prefix);
        }
        if let Some(member) = world.get::<SceneMember>(entity) {
            return (member.owner, format!("{}/{key_prefix}", member.key));
        }
        key_prefix = format!("{}/{key_prefix}", format_label(world, entity));
    }
    (None, key_prefix)
}

/// Gives each of the new scene `roots` a [`SceneInstance`]. Instances with equal names are told apart by
/// their positions, and those with equal positions too by the order in which they were spawned.
pub(crate) fn name_instances(world: &mut World, mut roots: Vec<Entity>) {
    roots.sort_unstable_by_key(|entity| entity.index_u32());
    let descriptions: Vec<_> = roots.iter().map(|&root| describe_instance(world, root)).collect();
    let mut counts = HashMap::<(Option<Entity>, &str), usize>::default();
    let mut used_prefixes = foldhash::HashSet::default();
    let mut query = create_query::<&SceneInstance, ()>(world);
    for instance in query.iter(world) {
        *counts.entry((instance.owner, &instance.base_prefix)).or_default() += 1;
        used_prefixes.insert((instance.owner, instance.key_prefix.clone()));
    }
    for (owner, base_prefix) in &descriptions {
        *counts.entry((*owner, base_prefix)).or_default() += 1;
    }
    let mut next_numbers = HashMap::<(Option<Entity>, String), usize>::default();
    let mut instances = Vec::new();
    for (&root, (owner, base_prefix)) in roots.iter().zip(&descriptions) {
        let mut positioned_prefix = base_prefix.clone();
        if counts[&(*owner, base_prefix.as_str())] > 1 && world.get::<Name>(root).is_some() {
            positioned_prefix += &format!("{}/", format_position(world, root));
        }
        let number = next_numbers.entry((*owner, positioned_prefix.clone())).or_default();
        let key_prefix = loop {
            let candidate = if *number == 0 {
                positioned_prefix.clone()
            } else {
                format!("{positioned_prefix}#{number}/")
            };
            *number += 1;
            if used_prefixes.insert((*owner, candidate.clone())) {
                break candidate;
            }
        };
        let instance = SceneInstance {
            owner: *owner,
            key_prefix,
            base_prefix: base_prefix.clone(),
            ..SceneInstance::default()
        };
        instances.push((root, instance));
    }
    world.insert_batch(instances);
}

/// Returns a [`SceneMember`] for each of `entities`, which Bevy has just spawned under `root`.
pub(crate) fn name_members(
    world: &World,
    root: Entity,
    instance: &SceneInstance,
    entities: &EntityHashSet,
) -> Vec<(Entity, SceneMember)> {
    let mut members = Vec::new();
    let mut pending_parents = vec![(root, instance.key_prefix.clone())];
    while let Some((parent, parent_prefix)) = pending_parents.pop() {
        let children = world.get::<Children>(parent).into_iter().flatten().copied();
        for (entity, step) in list_steps(world, children.filter(|child| entities.contains(child))) {
            let key = match world.get::<Placed>(entity).and_then(Placed::get_scene_key) {
                Some(key) => format!("{}{key}", instance.key_prefix),
                None => format!("{parent_prefix}{}#{}", step.name.unwrap_or_default(), step.occurrence),
            };
            pending_parents.push((entity, format!("{key}/")));
            members.push((entity, SceneMember { root, owner: instance.owner, key }));
        }
    }
    members
}

/// Spawns again each scene that lacks an entity which the restored game `saved` has, or has never destroyed.
pub(crate) fn respawn_incomplete_scenes(world: &mut World, saved: &savestone::World) {
    let mut query = create_query::<(Entity, &SceneInstance), ()>(world);
    let is_missing = |&(entity, id): &(Entity, Id)| {
        world.get_entity(entity).is_err()
            && (!saved.was_placed_in_open_level(id) || saved.is_in_open_level(id))
    };
    let is_incomplete = |instance: &SceneInstance| {
        instance.placed_members.iter().any(is_missing)
            || instance.spawn_record.is_some_and(|id| !saved.was_placed_in_open_level(id))
    };
    let roots: Vec<Entity> =
        query.iter(world).filter(|(_, instance)| is_incomplete(instance)).map(|(root, _)| root).collect();
    for root in roots {
        respawn_scene(world, root);
    }
}
