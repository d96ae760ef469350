//! Restores the references that saved entities have to unsaved ones: to their parents, and to a level's
//! scenery.
//!
//! A save stores a `Locator` for each such target, under the id that the references use. A target that does
//! not exist when the level is restored, such as a bone of a scene that is still loading, is *pending*, and
//! is looked for in each frame. Until then its saved children hang from a `ParentPlaceholder` with its
//! transform, so their global transforms are right.

use std::any::TypeId;

use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use savestone::Id;
use savestone::engine::ExternalReferences;

use crate::hierarchy::iter_path_to_root;
use crate::locator::{Locator, LocatorBuilder, LocatorResolver, PathStart};
use crate::markers::{ParentPlaceholder, Save, SceneMember};
use crate::query::create_query;
use crate::references::{get_saved_id, resolve_external_id};
use crate::scenery::is_scenery;
use crate::schema::Schema;

struct PendingTarget {
    id: Id,
    locator: Locator<Entity>,
    /// The despawned entity that references to it hold.
    absent_entity: Entity,
    placeholder: Option<Entity>,
}

#[derive(Default)]
pub(crate) struct UnsavedTargets {
    pending_targets: Vec<PendingTarget>,
    /// The unsaved roots from under which a restore has despawned saved entities.
    vacated_roots: EntityHashSet,
}

fn spawn_placeholder(world: &mut World, parent: Option<Entity>, transform: Transform) -> Entity {
    let mut placeholder = world.spawn((ParentPlaceholder, transform));
    if let Some(parent) = parent {
        placeholder.insert(ChildOf(parent));
    }
    #[cfg(feature = "scenes")]
    placeholder.insert(bevy_camera::visibility::Visibility::default());
    placeholder.id()
}

/// Makes the saved children of `old_parent`, other than those of a scene, children of `new_parent`.
fn move_saved_children(
    world: &mut World,
    old_parent: Entity,
    new_parent: Entity,
    includes_scene_members: bool,
) {
    let children = world.get::<Children>(old_parent).into_iter().flatten().copied();
    let is_moved = |&child: &Entity| {
        world.get::<Save>(child).is_some()
            && (includes_scene_members || world.get::<SceneMember>(child).is_none())
    };
    let children: Vec<Entity> = children.filter(is_moved).collect();
    world.entity_mut(new_parent).add_children(&children);
}

impl UnsavedTargets {
    pub fn has_pending_targets(&self) -> bool {
        !self.pending_targets.is_empty()
    }

    /// Returns the despawned entities that stand for the pending targets.
    pub fn iter_absent_entities(&self) -> impl Iterator<Item = Entity> {
        self.pending_targets.iter().map(|target| target.absent_entity)
    }

    /// Returns the placed objects that the game has moved under a pending target.
    pub fn iter_moved_children(&self) -> impl Iterator<Item = Id> {
        self.pending_targets.iter().flat_map(|target| target.locator.moved_children.iter().copied())
    }

    /// Records the roots above those saved entities that pass `is_leaving` and have an unsaved parent.
    pub fn record_vacated_roots(&mut self, world: &mut World, is_leaving: impl Fn(Entity) -> bool) {
        self.vacated_roots.retain(|&entity| world.get_entity(entity).is_ok());
        let mut query = create_query::<(Entity, &Children), Without<Save>>(world);
        for (parent, children) in query.iter(world) {
            if children.iter().any(|child| world.get::<Save>(child).is_some() && is_leaving(child)) {
                self.vacated_roots.extend(iter_path_to_root(world, parent).last());
            }
        }
    }

    /// Returns the rows to store for `targets`, the unsaved or despawned entities that a capture has referred
    /// to. If `includes_all_pending`, it has every pending target, for stored rows that were not captured
    /// again. `unsaved_parents` has the parent with which each placed entity was spawned.
    pub fn list_locators(
        &self,
        world: &World,
        references: &mut ExternalReferences<Entity>,
        targets: &EntityHashSet,
        unsaved_parents: &EntityHashMap<Entity>,
        includes_all_pending: bool,
    ) -> Vec<(Id, Locator)> {
        let mut locators = Vec::new();
        for target in &self.pending_targets {
            let is_referenced = targets.contains(&target.absent_entity)
                || target.placeholder.is_some_and(|entity| targets.contains(&entity));
            if is_referenced || includes_all_pending {
                locators.push((target.id, target.locator.clone()));
            }
        }
        let mut builder = LocatorBuilder::default();
        for &target in targets {
            if world.get_entity(target).is_err() || world.get::<ParentPlaceholder>(target).is_some() {
                continue;
            }
            let mut locator = builder.describe_entity(world, target);
            let children = world.get::<Children>(target).into_iter().flatten();
            let moved_children =
                children.filter(|&child| unsaved_parents.get(child).is_some_and(|&parent| parent != target));
            locator.moved_children = moved_children.filter_map(|&child| get_saved_id(world, child)).collect();
            if locator.is_parent || is_scenery(world, target) {
                locators.push((references.get_or_assign_id(target), locator));
            }
        }
        locators.sort_unstable_by_key(|&(id, _)| id);
        let mut get_anchor_id =
            |anchor| get_saved_id(world, anchor).unwrap_or_else(|| references.get_or_assign_id(anchor));
        locators.into_iter().map(|(id, locator)| (id, locator.map_anchor(&mut get_anchor_id))).collect()
    }

    /// Forgets the pending targets of the levels that have been despawned.
    pub fn forget_despawned_levels(&mut self, world: &mut World) {
        self.despawn_empty_placeholders(world);
        self.pending_targets.retain(|target| target.placeholder.is_some());
    }

    fn despawn_empty_placeholders(&mut self, world: &mut World) {
        for target in &mut self.pending_targets {
            if let Some(placeholder) =
                target.placeholder.take_if(|&mut entity| world.get::<Children>(entity).is_none())
            {
                _ = world.try_despawn(placeholder);
            }
        }
    }

    /// Enters the target of each of `locators` in `references`, or makes it pending.
    pub fn add_stored_targets(
        &mut self,
        world: &mut World,
        references: &mut ExternalReferences<Entity>,
        locators: Vec<(Id, Locator<Entity>)>,
    ) {
        let pending_ids: foldhash::HashSet<Id> =
            self.pending_targets.iter().map(|target| target.id).collect();
        let mut resolver = LocatorResolver::default();
        for (id, locator) in locators {
            if pending_ids.contains(&id)
                || references.get_entity(id).is_some_and(|entity| world.get_entity(entity).is_ok())
            {
                continue;
            }
            match resolver.find_entity(world, &locator, &self.vacated_roots) {
                Some(entity) => references.insert(entity, id),
                None => {
                    let absent_entity = resolve_external_id(world, references, id);
                    self.pending_targets.push(PendingTarget {
                        id,
                        locator,
                        absent_entity,
                        placeholder: None,
                    });
                }
            }
        }
    }

    /// Passes the anchor of each pending target through `redirect`.
    pub fn redirect_anchors(&mut self, mut redirect: impl FnMut(Entity) -> Entity) {
        for target in &mut self.pending_targets {
            if let PathStart::Anchor(anchor) = &mut target.locator.start {
                *anchor = redirect(*anchor);
            }
        }
    }

    /// Redirects the references to each pending target that exists now. Returns whether there was any.
    pub fn resolve_pending_targets(
        &mut self,
        world: &mut World,
        schema: &Schema,
        references: &mut ExternalReferences<Entity>,
    ) -> bool {
        self.despawn_empty_placeholders(world);
        let mut resolver = LocatorResolver::default();
        let mut replacements = EntityHashMap::new();
        let mut placeholders = Vec::new();
        self.pending_targets.retain(|target| {
            let Some(entity) = resolver.find_entity(world, &target.locator, &self.vacated_roots) else {
                return true;
            };
            references.insert(entity, target.id);
            replacements.extend(
                target.placeholder.into_iter().chain([target.absent_entity]).map(|old| (old, entity)),
            );
            placeholders.extend(target.placeholder);
            false
        });
        if replacements.is_empty() {
            return false;
        }
        for placeholder in placeholders {
            move_saved_children(world, placeholder, replacements[&placeholder], true);
            world.despawn(placeholder);
        }
        for saved_type in &schema.types {
            let mut redirect = |_: &World, entity| replacements.get(&entity).copied().unwrap_or(entity);
            saved_type.handler.redirect_references(world, &|_| true, &mut redirect);
        }
        true
    }

    /// Gives a placeholder parent to the saved entities whose parent is pending, where that affects their
    /// position.
    pub fn attach_placeholders(
        &mut self,
        world: &mut World,
        schema: &Schema,
        references: &mut ExternalReferences<Entity>,
    ) {
        let mut placeholders = EntityHashMap::new();
        for target in self
            .pending_targets
            .iter_mut()
            .filter(|target| target.locator.is_parent && target.placeholder.is_none())
        {
            let parent = match target.locator.start {
                PathStart::Anchor(anchor) if world.get_entity(anchor).is_ok() => Some(anchor),
                PathStart::Root(_) if target.locator.offset != Transform::IDENTITY => None,
                _ => continue,
            };
            let placeholder = spawn_placeholder(world, parent, target.locator.offset);
            references.insert(placeholder, target.id);
            references.insert(target.absent_entity, target.id);
            placeholders.insert(target.absent_entity, placeholder);
            target.placeholder = Some(placeholder);
        }
        if placeholders.is_empty() {
            return;
        }
        for saved_type in
            schema.types.iter().filter(|saved_type| saved_type.type_id == TypeId::of::<ChildOf>())
        {
            let mut redirect = |_: &World, entity| placeholders.get(&entity).copied().unwrap_or(entity);
            saved_type.handler.redirect_references(world, &|_| true, &mut redirect);
        }
        self.despawn_empty_placeholders(world);
    }

    /// Makes pending each of `members`, the entities of the scene under `root`, that is unsaved and to which
    /// the game has attached saved entities. Call it before that scene is despawned and spawned again.
    #[cfg(feature = "scenes")]
    pub fn detach_from_scene(
        &mut self,
        world: &mut World,
        references: &mut ExternalReferences<Entity>,
        root: Entity,
        members: &[Entity],
    ) {
        let mut builder = LocatorBuilder::default();
        for &member in members {
            if world.get::<Save>(member).is_some() || world.get::<Children>(member).is_none() {
                continue;
            }
            let locator = builder.describe_entity(world, member);
            if !locator.is_parent {
                continue;
            }
            let transforms = iter_path_to_root(world, member)
                .take_while(|&entity| entity != root)
                .filter_map(|entity| world.get::<Transform>(entity));
            let offset =
                transforms.fold(Transform::IDENTITY, |offset, transform| transform.mul_transform(offset));
            let placeholder = spawn_placeholder(world, Some(root), offset);
            move_saved_children(world, member, placeholder, false);
            let id = references.get_or_assign_id(member);
            references.insert(placeholder, id);
            references.insert(member, id);
            self.pending_targets.push(PendingTarget {
                id,
                locator,
                absent_entity: member,
                placeholder: Some(placeholder),
            });
        }
    }
}
