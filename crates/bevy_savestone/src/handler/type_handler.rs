//! The interface through which the plugin handles a registered type without knowing it.
//!
//! Each type is saved as a *table*, with a row for each value. A resource or a state is a *global*: a table
//! with at most one row. Tables are captured and decoded in chunks of rows.

use std::any::{Any, TypeId};
use std::sync::atomic::AtomicU64;

use bevy_ecs::change_detection::ComponentTicks;
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use savestone::engine::StoredChunk;
use savestone::{Id, Result};

use crate::batch::BatchColumn;
use crate::capture_source::{CachedChunks, CaptureJob, CaptureSource};
use crate::context::{SerdeContext, UsedAssets};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(all(feature = "assets", feature = "states")), allow(dead_code))]
pub(crate) enum TypeRole {
    Component,
    Relationship,
    Resource,
    State,
    /// The transition that is pending for a state.
    PendingState,
    Asset,
}

impl TypeRole {
    pub fn is_global(self) -> bool {
        matches!(self, Self::Resource | Self::State | Self::PendingState)
    }

    pub fn is_on_entities(self) -> bool {
        matches!(self, Self::Component | Self::Relationship)
    }
}

/// A type that the game has registered.
pub(crate) struct SavedType {
    /// The name of its table.
    pub name: String,
    pub role: TypeRole,
    pub type_id: TypeId,
    /// Whether every change to a value updates Bevy's change tick, so that a capture may skip unchanged
    /// chunks.
    pub trusts_change_detection: bool,
    pub handler: Box<dyn TypeHandler>,
}

/// What the chunks of one load share while they are decoded.
pub(crate) struct DecodeContext {
    pub serde_context: SerdeContext,
    /// The memory taken so far by clones of assets that are stored once and used several times.
    #[cfg_attr(not(feature = "assets"), expect(dead_code))]
    pub cloned_byte_count: AtomicU64,
}

/// The decoded rows of one chunk: a `Vec` whose element type only the chunk's handler knows.
pub(crate) type DecodedValues = Box<dyn Any + Send>;

pub(super) fn downcast_values<T: 'static>(values: DecodedValues) -> Vec<T> {
    *values.downcast().expect("a handler receives only the values that it decoded")
}

/// Returns the entity for a stored reference to an id.
pub(crate) type ResolveId<'a> = &'a mut dyn FnMut(&mut World, Id) -> Entity;
/// Returns the new target for a live reference to an entity, which may be the same.
pub(crate) type RedirectEntity<'a> = &'a mut dyn FnMut(&World, Entity) -> Entity;
pub(crate) type EntityFilter<'a> = &'a dyn Fn(Entity) -> bool;
pub(crate) type TickFilter<'a> = &'a dyn Fn(ComponentTicks) -> bool;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InsertMode {
    Insert,
    /// An entity that has an equal value is skipped, so its hooks do not run and Bevy detects no change.
    Patch,
    /// As `Patch`, and if a hook changes the inserted value, the saved one is written over it without hooks.
    Overwrite,
}

/// Specifies how the values of one chunk are put on entities.
pub(crate) struct Insertion<'a> {
    /// The entity for each value, or `None` to skip it.
    pub entities: &'a [Option<Entity>],
    pub mode: InsertMode,
    /// A value that refers to one of these despawned entities is withheld until that has been redirected.
    pub awaited_targets: &'a EntityHashSet,
    pub serde_context: &'a SerdeContext,
    pub resolve: ResolveId<'a>,
}

/// A method that does not apply to a [`TypeRole`] keeps its default, which does nothing.
pub(crate) trait TypeHandler: Send + Sync + 'static {
    /// Returns the jobs that serialize its values. `cached_chunks` are those of the previous capture.
    fn plan_capture<'w>(
        &self,
        _source: &'w CaptureSource<'w>,
        _cached_chunks: Option<&'w CachedChunks>,
    ) -> Vec<CaptureJob<'w>> {
        Vec::new()
    }

    /// Decodes `chunk`. Each `Entity` in the result still has the bits of a stored id.
    fn decode_chunk(&self, chunk: StoredChunk, context: &DecodeContext) -> Result<DecodedValues>;

    /// For a component or a relationship: inserts the decoded `values`.
    fn insert_values(&self, _: &mut World, _values: DecodedValues, _: Insertion) {}

    /// For a global: replaces it with the one value in `values`.
    fn insert_global(&self, _: &mut World, _values: DecodedValues, _: ResolveId) {}

    /// Removes it from `entities`. A resource is removed from the world, and ignores `entities`.
    fn remove_values(&self, _: &mut World, _entities: &[Entity]) {}

    /// Passes each reference in its values through `redirect`. Of entities, it visits those that pass
    /// `filter`.
    fn redirect_references(&self, _: &mut World, _filter: EntityFilter, _redirect: RedirectEntity) {}

    /// For a component or a relationship: returns the saved entities on which its ticks pass `filter`.
    fn find_changed_entities(&self, _: &mut World, _filter: TickFilter) -> EntityHashSet {
        EntityHashSet::new()
    }

    /// For a global: returns whether its ticks pass `filter`. A resource that does not exist counts as
    /// changed.
    fn has_global_changed(&self, _: &World, _filter: TickFilter) -> bool {
        false
    }

    /// For a component: returns its id.
    fn get_component_id(&self, _: &mut World) -> Option<ComponentId> {
        None
    }

    /// For a component: returns the ids that the decoded `values` refer to.
    fn list_referenced_ids(&self, _values: &mut DecodedValues) -> Vec<Id> {
        Vec::new()
    }

    /// For a component: returns the saved entities that pass `filter` and whose value contains an `Entity`.
    fn find_referring_entities(&self, _: &mut World, _filter: EntityFilter) -> Vec<Entity> {
        Vec::new()
    }

    /// For a component: returns bytes that identify the value of `entity` apart from its references, if it
    /// has one.
    fn encode_for_hashing(&self, _: &World, _entity: Entity) -> Option<Vec<u8>> {
        None
    }

    /// For a component: joins decoded `chunks`, to spawn entities with them.
    fn create_batch_column(&self, _chunks: Vec<DecodedValues>) -> Option<BatchColumn> {
        None
    }

    /// For a relationship: removes each link from a saved entity that passes `is_staying` to one that passes
    /// `is_leaving`, and records it on the source, so that it is saved and [`Self::redirect_references`] can
    /// restore it. Returns the targets of those links.
    fn suspend_links(
        &self,
        _: &mut World,
        _is_staying: EntityFilter,
        _is_leaving: EntityFilter,
    ) -> EntityHashSet {
        EntityHashSet::new()
    }

    /// For a relationship: moves each source to the given index among the sources of its target.
    fn sort_siblings(&self, _: &mut World, _sibling_indices: &[(Entity, u32)]) {}

    /// For an asset: returns the jobs that serialize `assets`, which all have this type.
    #[cfg(feature = "assets")]
    fn plan_assets<'w>(&self, _source: &'w CaptureSource, _assets: UsedAssets) -> Vec<CaptureJob<'w>> {
        Vec::new()
    }

    /// For an asset: adds the decoded `values` to its `Assets`, and returns their handles. An asset that is
    /// already there is replaced only if `overwrites`.
    fn insert_assets(&self, _: &mut World, _values: DecodedValues, _overwrites: bool) -> UsedAssets {
        Vec::new()
    }

    /// For an asset: returns the source of new handles, if its `Assets` exists.
    #[cfg(feature = "assets")]
    fn get_handle_provider(&self, _: &World) -> Option<bevy_asset::AssetHandleProvider> {
        None
    }
}
