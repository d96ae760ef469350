//! Captures and restores one of Bevy's relationships, such as `ChildOf`, with the order of each target's
//! sources.
//!
//! Bevy removes a relationship whose target does not exist. So a link to an entity that is absent, as when it
//! is in another level, is *suspended*: it is kept in a component of its own, is saved, and is restored when
//! the target returns.

use std::any::TypeId;
use std::marker::PhantomData;

use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::{Relationship, RelationshipSourceCollection};
use savestone::engine::{CHUNK_ROWS, StoredChunk};
use savestone::{Id, Result};
use serde::{Deserialize, Serialize};

use super::component::find_changed_entities;
use super::type_handler::{
    DecodeContext, DecodedValues, EntityFilter, Insertion, RedirectEntity, TickFilter, TypeHandler,
    downcast_values,
};
use crate::capture_source::{CachedChunks, CaptureJob, CaptureSource, CapturedChunk};
use crate::hierarchy::iter_path_to_root;
use crate::markers::{InStreamedLevel, Save};
use crate::query::create_query;
use crate::references::get_saved_id;

/// The row that is stored for a source.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct StoredLink {
    #[serde(rename = "to")]
    pub target: Id,
    /// The index of the source among all sources of `target`, saved or not.
    #[serde(rename = "place")]
    pub sibling_index: u32,
}

#[derive(Clone, Copy)]
struct Link {
    source: Entity,
    target: Entity,
    sibling_index: u32,
}

#[derive(Component)]
struct SuspendedLink<R: Relationship> {
    /// A despawned entity that stands for the absent target.
    target: Entity,
    sibling_index: u32,
    relationship: PhantomData<R>,
}

impl<R: Relationship> SuspendedLink<R> {
    fn from_link(link: Link) -> Self {
        Self { target: link.target, sibling_index: link.sibling_index, relationship: PhantomData }
    }

    fn to_link(&self, source: Entity) -> Link {
        Link { source, target: self.target, sibling_index: self.sibling_index }
    }
}

pub(crate) struct RelationshipHandler<R>(pub PhantomData<fn() -> R>);

fn iter_links_to<R: Relationship>(world: &World, target: Entity) -> impl Iterator<Item = Link> {
    let sources = world.get::<R::RelationshipTarget>(target).into_iter().flat_map(RelationshipTarget::iter);
    sources.zip(0..).map(move |(source, sibling_index)| Link { source, target, sibling_index })
}

/// Inserts `link`, or suspends it if its target does not exist. The order of siblings is left to the caller.
fn insert_link<R: Relationship>(world: &mut World, link: Link) {
    let target_exists = world.get_entity(link.target).is_ok();
    let current_target = world.get::<R>(link.source).map(R::get);
    let has_unsaved_target = current_target.is_some_and(|target| world.get::<Save>(target).is_none());
    // An unsaved parent that was found by its name may be a descendant of the source.
    if target_exists
        && TypeId::of::<R>() == TypeId::of::<ChildOf>()
        && world.get::<Save>(link.target).is_none()
    {
        let mut ancestors = iter_path_to_root(world, link.target);
        if ancestors.any(|ancestor| ancestor == link.source) {
            return;
        }
    }
    let Ok(mut source) = world.get_entity_mut(link.source) else { return };
    if target_exists && current_target != Some(link.target) {
        source.remove::<SuspendedLink<R>>().insert(<R as Relationship>::from(link.target));
    } else if target_exists || has_unsaved_target {
        // A placed entity keeps the unsaved target that its level gave it.
        source.remove::<SuspendedLink<R>>();
    } else {
        source.remove::<R>().insert(SuspendedLink::<R>::from_link(link));
    }
}

/// Makes `entity` a child of `parent` if its `ChildOf` is suspended, unless that would create a cycle.
///
/// A stored id cannot identify an unsaved parent after a restart, so a placed entity returns to the one that
/// it was spawned with.
pub(crate) fn reattach_to_parent(world: &mut World, entity: Entity, parent: Entity) {
    if world.get::<SuspendedLink<ChildOf>>(entity).is_none() || world.get::<ChildOf>(entity).is_some() {
        return;
    }
    if iter_path_to_root(world, parent).all(|ancestor| ancestor != entity) {
        insert_link::<ChildOf>(world, Link { source: entity, target: parent, sibling_index: 0 });
    }
}

/// Returns the links, suspended ones included, whose source is in `selected_sources`, or all if that is
/// `None`.
fn list_links<R: Relationship>(world: &World, selected_sources: Option<&EntityHashSet>) -> Vec<Link> {
    let mut targets = Vec::new();
    if let Some(sources) = selected_sources {
        targets.extend(sources.iter().filter_map(|&source| world.get(source).map(R::get)));
        targets.sort_unstable();
        targets.dedup();
    } else if let Some(mut query) = world.try_query_filtered::<Entity, With<R::RelationshipTarget>>() {
        targets.extend(query.iter(world));
    }
    let mut links: Vec<Link> =
        targets.into_iter().flat_map(|target| iter_links_to::<R>(world, target)).collect();
    if let Some(mut query) = world.try_query::<(Entity, &SuspendedLink<R>)>() {
        let suspended = query.iter(world).filter(|&(source, _)| world.get::<R>(source).is_none());
        links.extend(suspended.map(|(source, link)| link.to_link(source)));
    }
    if let Some(sources) = selected_sources {
        links.retain(|link| sources.contains(&link.source));
    }
    links
}

/// Serializes those of `links` whose source is saved.
fn capture_links(source: &CaptureSource, links: &[Link]) -> Result<Option<CapturedChunk>> {
    let mut ids = Vec::new();
    let mut rows = Vec::new();
    for link in links {
        if let Some(id) = get_saved_id(source.world, link.source) {
            ids.push(id);
            rows.push(StoredLink {
                target: source.get_reference_id(link.target),
                sibling_index: link.sibling_index,
            });
        }
    }
    if ids.is_empty() {
        return Ok(None);
    }
    source.capture_rows(ids.into(), rows.iter()).map(Some)
}

/// Returns `siblings` with each of `indexed_siblings` at its index, which are in ascending order. The others,
/// such as unsaved visuals, fill the gaps in their current order.
fn merge_sibling_order(siblings: &[Entity], indexed_siblings: &[(u32, Entity)]) -> Vec<Entity> {
    let indexed_entities: EntityHashSet = indexed_siblings.iter().map(|&(_, entity)| entity).collect();
    let mut other_siblings = siblings.iter().copied().filter(|entity| !indexed_entities.contains(entity));
    let mut order = Vec::new();
    for &(sibling_index, entity) in indexed_siblings {
        let gap_length = (sibling_index as usize).saturating_sub(order.len());
        order.extend(other_siblings.by_ref().take(gap_length));
        order.push(entity);
    }
    order.extend(other_siblings);
    // A malformed file may list a source twice.
    let mut seen_entities = EntityHashSet::new();
    order.retain(|&entity| seen_entities.insert(entity));
    order
}

impl<R: Relationship> TypeHandler for RelationshipHandler<R> {
    fn plan_capture<'w>(
        &self,
        source: &'w CaptureSource<'w>,
        _: Option<&'w CachedChunks>,
    ) -> Vec<CaptureJob<'w>> {
        let selected_sources: Option<EntityHashSet> =
            source.selected_entities.map(|entities| entities.iter().map(|&(_, entity)| entity).collect());
        let mut links = list_links::<R>(source.world, selected_sources.as_ref());
        if source.excludes_streamed_levels {
            links.retain(|link| source.world.get::<InStreamedLevel>(link.source).is_none());
        }
        if let Some(root) = source.tree_root.filter(|_| TypeId::of::<R>() == TypeId::of::<ChildOf>()) {
            links.retain(|link| link.source != root);
        }
        let chunks = links.chunks(CHUNK_ROWS).map(<[Link]>::to_vec);
        chunks.map(|links| CaptureJob::new(move || capture_links(source, &links))).collect()
    }

    fn decode_chunk(&self, chunk: StoredChunk, _: &DecodeContext) -> Result<DecodedValues> {
        Ok(Box::new(chunk.read_rows::<StoredLink>()?))
    }

    fn insert_values(&self, world: &mut World, values: DecodedValues, insertion: Insertion) {
        for (&source, stored) in insertion.entities.iter().zip(downcast_values::<StoredLink>(values)) {
            let Some(source) = source else { continue };
            let target = (insertion.resolve)(world, stored.target);
            insert_link::<R>(world, Link { source, target, sibling_index: stored.sibling_index });
        }
    }

    fn remove_values(&self, world: &mut World, entities: &[Entity]) {
        for &entity in entities {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.remove::<(R, SuspendedLink<R>)>();
            }
        }
    }

    fn redirect_references(&self, world: &mut World, filter: EntityFilter, redirect: RedirectEntity) {
        let mut query = create_query::<(Entity, &SuspendedLink<R>), ()>(world);
        let suspended = query.iter(world).filter(|&(source, _)| filter(source));
        let links: Vec<Link> = suspended
            .map(|(source, link)| Link { target: redirect(world, link.target), ..link.to_link(source) })
            .collect();
        let mut sibling_indices = Vec::new();
        for link in links {
            if world.get::<R>(link.source).is_some() {
                // The game has given it another target since the link was suspended.
                world.entity_mut(link.source).remove::<SuspendedLink<R>>();
            } else {
                insert_link::<R>(world, link);
                sibling_indices.push((link.source, link.sibling_index));
            }
        }
        self.sort_siblings(world, &sibling_indices);
    }

    fn find_changed_entities(&self, world: &mut World, filter: TickFilter) -> EntityHashSet {
        find_changed_entities::<R>(world, filter)
    }

    fn suspend_links(
        &self,
        world: &mut World,
        is_staying: EntityFilter,
        is_leaving: EntityFilter,
    ) -> EntityHashSet {
        let mut targets = EntityHashSet::new();
        for (source, relationship) in create_query::<(Entity, &R), With<Save>>(world).iter(world) {
            if is_staying(source) && is_leaving(relationship.get()) {
                targets.insert(relationship.get());
            }
        }
        let mut links: Vec<Link> =
            targets.iter().flat_map(|&target| iter_links_to::<R>(world, target)).collect();
        links.retain(|link| is_staying(link.source) && world.get::<Save>(link.source).is_some());
        // Bevy searches a target's sources from the end, so removing in reverse takes linear time.
        for link in links.into_iter().rev() {
            if let Ok(mut source) = world.get_entity_mut(link.source) {
                source.remove::<R>().insert(SuspendedLink::<R>::from_link(link));
            }
        }
        targets
    }

    fn sort_siblings(&self, world: &mut World, sibling_indices: &[(Entity, u32)]) {
        let mut indexed_siblings_by_target = EntityHashMap::<Vec<(u32, Entity)>>::new();
        for &(source, sibling_index) in sibling_indices {
            if let Some(relationship) = world.get::<R>(source) {
                indexed_siblings_by_target
                    .entry(relationship.get())
                    .or_default()
                    .push((sibling_index, source));
            }
        }
        for (target, mut indexed_siblings) in indexed_siblings_by_target {
            let Some(mut sources) = world.get_mut::<R::RelationshipTarget>(target) else { continue };
            indexed_siblings.sort_unstable();
            if sources.iter().eq(indexed_siblings.iter().map(|&(_, source)| source)) {
                continue;
            }
            let order = merge_sibling_order(&Vec::from_iter(sources.iter()), &indexed_siblings);
            let collection = sources.collection_mut_risky();
            collection.clear();
            collection.extend_from_iter(order);
        }
    }
}
