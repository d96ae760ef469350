//! The settings of the Bevy adapter, and what it keeps between the calls of the engine-neutral `Session`.
//!
//! *Rows* are stored values, and *globals* are the saved resources and states. A *placed* entity is one that
//! its level spawns under a key. A *runtime asset* has no path, so saves store its content.

use std::sync::{Arc, Mutex};

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use savestone::Snapshot;
use savestone::engine::Rows;

use crate::batch::BatchSpawners;
use crate::capture_source::CaptureCache;
use crate::context::{AssetLibrary, SerdeContext, UsedAssets};
use crate::restore::{GlobalsBackup, RestoreProgress};
use crate::schema::Schema;
use crate::unsaved_targets::UnsavedTargets;

/// The game's callback that adds metadata to a save.
type DescribeFn = Arc<dyn Fn(&World, Snapshot) -> Snapshot + Send + Sync>;

/// The settings of the plugin that are particular to Bevy.
#[derive(Clone, Default)]
pub(crate) struct AdapterSettings {
    pub describe: Option<DescribeFn>,
    pub asset_library: AssetLibrary,
}

/// What the adapter keeps between calls.
pub(crate) struct AdapterState {
    pub schema: Arc<Schema>,
    pub capture_cache: CaptureCache,
    #[cfg(feature = "render")]
    pub thumbnail_request: crate::thumbnail::ThumbnailRequest,
    pub unsaved_targets: UnsavedTargets,
    /// Whether an open level has stored rows without an entity.
    pub has_stored_rows: bool,
    pub describe: Option<DescribeFn>,
    pub serde_context: SerdeContext,
    pub batch_spawners: BatchSpawners,
    /// The row of `KNOWN_COMPONENTS_TABLE`, once it has been captured.
    pub known_components_row: Option<Rows>,
    /// Keeps loaded the runtime assets that stored rows without an entity may refer to, so that saves include
    /// them.
    pub assets_of_stored_rows: UsedAssets,
    /// Keeps loaded the runtime assets that placed entities had when they were spawned.
    pub assets_of_initial_rows: UsedAssets,
    /// For each placed entity that was spawned as the child of an unsaved entity, that parent.
    pub unsaved_parents: EntityHashMap<Entity>,
    /// One for each call that `revert_globals` has not matched yet. `None` if the capture failed.
    pub globals_backups: Vec<Option<GlobalsBackup>>,
    /// The restore that the last frame left unfinished. The mutex only makes this type `Sync`.
    pub unfinished_restore: Mutex<Option<RestoreProgress>>,
    /// Whether entities have been restored since `GlobalTransform`s were last updated.
    pub has_stale_transforms: bool,
    /// Whether the running restore replaces the game with a saved one, which overrides whatever the game does
    /// meanwhile.
    pub is_loading: bool,
}

impl AdapterState {
    pub fn new(world: &World, schema: Schema, settings: AdapterSettings) -> Self {
        Self {
            schema: Arc::new(schema),
            capture_cache: CaptureCache::default(),
            #[cfg(feature = "render")]
            thumbnail_request: Default::default(),
            unsaved_targets: UnsavedTargets::default(),
            describe: settings.describe,
            serde_context: SerdeContext::new(world, settings.asset_library),
            batch_spawners: BatchSpawners::default(),
            known_components_row: None,
            assets_of_stored_rows: UsedAssets::new(),
            assets_of_initial_rows: UsedAssets::new(),
            unsaved_parents: EntityHashMap::new(),
            globals_backups: Vec::new(),
            has_stored_rows: false,
            unfinished_restore: Mutex::new(None),
            has_stale_transforms: false,
            is_loading: false,
        }
    }

    /// Keeps the changes to saved resources that a state transition has made at `ticks`, in the middle of a
    /// new game or travel.
    #[cfg(feature = "states")]
    pub fn keep_transition_changes(&mut self, ticks: std::ops::RangeInclusive<u32>) {
        for backup in self.globals_backups.iter_mut().flatten().filter(|_| !self.is_loading) {
            backup.transition_ticks.push(ticks.clone());
        }
    }
}
