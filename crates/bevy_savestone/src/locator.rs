//! Describes where an unsaved entity is, so that it can be found again after a restart.
//!
//! A saved entity may be the child of an unsaved one, such as a level's root or a bone, or may refer to
//! scenery. A `Locator` identifies such a target by the names on the way down from its nearest saved
//! ancestor, its *anchor*, or from the top of its hierarchy. If several entities match equally, none is
//! chosen.

use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IsResource;
use bevy_math::Vec3;
use bevy_transform::components::Transform;
use foldhash::HashMap;
use savestone::Id;
use serde::{Deserialize, Serialize};

use crate::markers::{ParentPlaceholder, Save};
use crate::query::create_query;

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct PathStep {
    pub name: Option<String>,
    /// The number of earlier siblings with the same `name`.
    pub occurrence: u32,
}

/// Returns the step that leads to each of `siblings`.
pub(crate) fn list_steps(world: &World, siblings: impl Iterator<Item = Entity>) -> Vec<(Entity, PathStep)> {
    let mut counts_by_name = HashMap::<Option<&str>, u32>::default();
    let mut steps = Vec::new();
    for entity in siblings {
        let name = world.get::<Name>(entity).map(Name::as_str);
        let count = counts_by_name.entry(name).or_default();
        steps.push((entity, PathStep { name: name.map(str::to_owned), occurrence: *count }));
        *count += 1;
    }
    steps
}

fn list_child_steps(world: &World, parent: Entity) -> Vec<(Entity, PathStep)> {
    let children = world.get::<Children>(parent).into_iter().flatten().copied();
    list_steps(
        world,
        children.filter(|&child| {
            world.get::<Save>(child).is_none() && world.get::<ParentPlaceholder>(child).is_none()
        }),
    )
}

/// An unsaved entity without a parent.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RootDescription {
    name: Option<String>,
    translation: Option<Vec3>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum PathStart<Anchor> {
    Anchor(Anchor),
    Root(RootDescription),
}

/// `Anchor` is an [`Id`] in a save, and an `Entity` in memory.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Locator<Anchor = Id> {
    pub start: PathStart<Anchor>,
    path: Vec<PathStep>,
    /// The target's transform relative to its anchor, or to the world if it has none.
    pub offset: Transform,
    /// Whether the target is the parent of a saved entity.
    pub is_parent: bool,
    /// Its placed children that were spawned under another unsaved parent. While the target is missing, they
    /// wait for it, and any other placed child stays where it was spawned.
    pub moved_children: Vec<Id>,
}

impl<Anchor> Locator<Anchor> {
    pub fn map_anchor<Other>(self, convert: impl FnOnce(Anchor) -> Other) -> Locator<Other> {
        let start = match self.start {
            PathStart::Anchor(anchor) => PathStart::Anchor(convert(anchor)),
            PathStart::Root(root) => PathStart::Root(root),
        };
        Locator {
            start,
            path: self.path,
            offset: self.offset,
            is_parent: self.is_parent,
            moved_children: self.moved_children,
        }
    }
}

/// Creates locators. It lists the children of each parent only once.
#[derive(Default)]
pub(crate) struct LocatorBuilder {
    steps_by_entity: EntityHashMap<PathStep>,
}

impl LocatorBuilder {
    /// Describes the unsaved `target`.
    pub fn describe_entity(&mut self, world: &World, target: Entity) -> Locator<Entity> {
        let mut path = Vec::new();
        let mut offset = Transform::IDENTITY;
        let mut current = target;
        let start = loop {
            let transform = world.get::<Transform>(current);
            offset = transform.map_or(offset, |transform| transform.mul_transform(offset));
            let Some(parent) = world.get(current).map(ChildOf::parent) else {
                let name = world.get::<Name>(current).map(|name| name.as_str().to_owned());
                break PathStart::Root(RootDescription {
                    name,
                    translation: transform.map(|transform| transform.translation),
                });
            };
            if !self.steps_by_entity.contains_key(&current) {
                self.steps_by_entity.extend(list_child_steps(world, parent));
            }
            path.extend(self.steps_by_entity.get(&current).cloned());
            if world.get::<Save>(parent).is_some() {
                break PathStart::Anchor(parent);
            }
            current = parent;
        };
        path.reverse();
        let mut children = world.get::<Children>(target).into_iter().flatten();
        let is_parent = children.any(|&child| world.get::<Save>(child).is_some());
        Locator { start, path, offset, is_parent, moved_children: Vec::new() }
    }
}

type RootKey = (Option<String>, Option<[u32; 3]>);

fn create_root_key(name: Option<&str>, translation: Option<Vec3>) -> RootKey {
    (name.map(str::to_owned), translation.map(|translation| translation.to_array().map(f32::to_bits)))
}

/// Finds the targets of locators. It indexes the roots, and the children of each parent, only once.
#[derive(Default)]
pub(crate) struct LocatorResolver {
    /// Each unsaved root is listed under its name alone, and under its name with its translation.
    roots: Option<HashMap<RootKey, Vec<Entity>>>,
    children_by_parent: EntityHashMap<HashMap<PathStep, Entity>>,
}

fn index_roots(world: &mut World) -> HashMap<RootKey, Vec<Entity>> {
    type IsUnsavedRoot = (Without<ChildOf>, Without<Save>, Without<ParentPlaceholder>, Without<IsResource>);
    let mut roots = HashMap::<RootKey, Vec<Entity>>::default();
    for (entity, name, transform) in
        create_query::<(Entity, Option<&Name>, Option<&Transform>), IsUnsavedRoot>(world).iter(world)
    {
        let name = name.map(Name::as_str);
        roots.entry(create_root_key(name, None)).or_default().push(entity);
        if let Some(transform) = transform {
            roots.entry(create_root_key(name, Some(transform.translation))).or_default().push(entity);
        }
    }
    roots
}

fn get_only_entity(mut entities: impl Iterator<Item = Entity>) -> Option<Entity> {
    entities.next().filter(|_| entities.next().is_none())
}

impl LocatorResolver {
    fn find_root(
        &mut self,
        world: &mut World,
        root: &RootDescription,
        vacated_roots: &EntityHashSet,
    ) -> Option<Entity> {
        let roots = self.roots.get_or_insert_with(|| index_roots(world));
        let list_roots = |translation| {
            roots.get(&create_root_key(root.name.as_deref(), translation)).into_iter().flatten().copied()
        };
        let is_vacated = |entity: &Entity| vacated_roots.contains(entity);
        // Without a name, only a translation other than the default one is evidence.
        let is_distinctive =
            root.name.is_some() || root.translation.is_some_and(|translation| translation != Vec3::ZERO);
        if is_distinctive && let Some(entity) = get_only_entity(list_roots(root.translation)) {
            return Some(entity);
        }
        if root.name.is_some()
            && let Some(entity) = get_only_entity(list_roots(None))
        {
            return Some(entity);
        }
        get_only_entity(list_roots(root.translation).filter(is_vacated))
            .or_else(|| get_only_entity(list_roots(None).filter(is_vacated)))
    }

    /// Returns the entity that `locator` describes. `vacated_roots` are those from under which a restore has
    /// despawned saved entities, which makes them the likely parents of the restored ones.
    pub fn find_entity(
        &mut self,
        world: &mut World,
        locator: &Locator<Entity>,
        vacated_roots: &EntityHashSet,
    ) -> Option<Entity> {
        let mut current = match &locator.start {
            PathStart::Anchor(anchor) => *anchor,
            PathStart::Root(root) if locator.is_parent => self.find_root(world, root, vacated_roots)?,
            PathStart::Root(root) => self.find_root(world, root, &EntityHashSet::new())?,
        };
        for step in &locator.path {
            let index_children = || {
                list_child_steps(world, current).into_iter().map(|(entity, step)| (step, entity)).collect()
            };
            current = *self.children_by_parent.entry(current).or_insert_with(index_children).get(step)?;
        }
        // A malformed locator may have no steps below its anchor.
        let is_unsaved = world.get_entity(current).is_ok_and(|entity| !entity.contains::<Save>());
        if is_unsaved { Some(current) } else { None }
    }
}
