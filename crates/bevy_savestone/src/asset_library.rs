//! Converts between asset handles and the form in which a save stores them.
//!
//! An asset from a file is stored as its path. A *runtime asset*, which the game created and which has no
//! path, is stored as an `Id`; its content is saved separately under that id.

use std::any::TypeId;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use bevy_asset::uuid::Uuid;
use bevy_asset::{AssetHandleProvider, AssetPath, AssetServer, StrongHandle, UntypedAssetId, UntypedHandle};
use foldhash::HashMap;
use savestone::Id;
use serde::{Deserialize, Serialize};

/// A handle as a save stores it. Use it as the type of a field in a migration that must read or change a
/// path.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::{handle::StoredHandle, prelude::*};
/// # #[derive(Asset, TypePath)]
/// # struct Song;
/// #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
/// struct Jukebox(#[serde(with = "bevy_savestone::handle")] Handle<Song>);
///
/// App::new().save_component::<Jukebox>("jukebox").migrate_saved("jukebox", "songs moved", |song| match song {
///     StoredHandle::Path(path) => StoredHandle::Path(format!("music/{path}")),
///     other => other,
/// });
/// ```
#[derive(Debug, Clone, Serialize, Deserialize, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StoredHandle {
    /// An asset from a file, with its source and label.
    Path(String),
    /// An asset with a fixed UUID, such as the default one.
    Uuid(Uuid),
    /// An asset that the game made at run time, whose content the save has under this id.
    #[serde(rename = "Made")]
    Runtime(Id),
}

/// The stored handles that a migration has read.
pub(crate) type DetachedHandles = Vec<StoredHandle>;

/// The game's test for paths that are refused by default.
pub(crate) type PathFilter = Arc<dyn Fn(&AssetPath) -> bool + Send + Sync>;

/// Runtime assets with their ids. The strong handles keep them loaded.
pub(crate) type UsedAssets = Vec<(Id, UntypedHandle)>;

/// A runtime asset keeps its id while any strong handle to it exists, so a load reuses it and creates no
/// copy.
#[derive(Default)]
struct RuntimeAssetIds {
    ids_by_asset: HashMap<UntypedAssetId, Id>,
    handles_by_id: HashMap<(TypeId, Id), Weak<StrongHandle>>,
}

impl RuntimeAssetIds {
    fn insert(&mut self, id: Id, handle: &UntypedHandle) {
        if let UntypedHandle::Strong(strong) = handle {
            self.ids_by_asset.insert(handle.id(), id);
            self.handles_by_id.insert((handle.type_id(), id), Arc::downgrade(strong));
        }
    }
}

/// Creates handles on any thread, without the `World`. Clones share the ids of runtime assets.
#[derive(Clone, Default)]
pub(crate) struct AssetLibrary {
    path_filter: Option<PathFilter>,
    server: Option<AssetServer>,
    /// For each asset type that is registered with `save_asset`.
    providers: Arc<HashMap<TypeId, AssetHandleProvider>>,
    runtime_ids: Arc<Mutex<RuntimeAssetIds>>,
}

impl AssetLibrary {
    pub fn new(path_filter: Option<PathFilter>) -> Self {
        Self { path_filter, ..Self::default() }
    }

    fn lock_runtime_ids(&self) -> MutexGuard<'_, RuntimeAssetIds> {
        self.runtime_ids.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Replaces the sources of handles, and forgets the ids of runtime assets that have been dropped.
    pub fn refresh(&mut self, server: Option<AssetServer>, providers: HashMap<TypeId, AssetHandleProvider>) {
        self.server = server;
        self.providers = Arc::new(providers);
        let RuntimeAssetIds { ids_by_asset, handles_by_id } = &mut *self.lock_runtime_ids();
        handles_by_id.retain(|_, handle| handle.strong_count() > 0);
        ids_by_asset.retain(|asset, id| handles_by_id.contains_key(&(asset.type_id(), *id)));
    }

    pub fn create_handle_cache(&self) -> HandleCache {
        HandleCache {
            library: self.clone(),
            serialized: HashMap::default(),
            deserialized: HashMap::default(),
            used_assets: Vec::new(),
        }
    }

    fn get_or_assign_id(&self, handle: &UntypedHandle) -> Id {
        let mut runtime_ids = self.lock_runtime_ids();
        let id = runtime_ids.ids_by_asset.get(&handle.id()).copied().unwrap_or_else(Id::spawn);
        runtime_ids.insert(id, handle);
        id
    }

    /// Returns the handle of the live runtime asset `id`, or reserves a new handle for it. Returns `None` if
    /// `asset_type` has no provider.
    pub fn get_or_reserve_handle(&self, asset_type: TypeId, id: Id) -> Option<UntypedHandle> {
        let mut runtime_ids = self.lock_runtime_ids();
        if let Some(strong) = runtime_ids.handles_by_id.get(&(asset_type, id)).and_then(Weak::upgrade) {
            return Some(UntypedHandle::Strong(strong));
        }
        let handle = self.providers.get(&asset_type)?.reserve_handle();
        runtime_ids.insert(id, &handle);
        Some(handle)
    }

    /// A save may come from anyone, so it must not make the game read a file outside its asset sources or
    /// contact a server, whatever the game's `UnapprovedPathMode` is. A save that could not be loaded for
    /// this reason is not written either.
    fn check_path(&self, path: &AssetPath) -> Result<(), String> {
        let is_web_source =
            |source: &str| ["http", "https"].iter().any(|scheme| source.eq_ignore_ascii_case(scheme));
        let is_outside = path.is_unapproved() || path.source().as_str().is_some_and(is_web_source);
        if is_outside && !self.path_filter.as_ref().is_some_and(|filter| filter(path)) {
            let advice = "`SavePlugin::allowing_asset_paths` can allow it";
            return Err(format!(
                "the asset path {:?} is outside the game's asset sources; {advice}",
                path.to_string()
            ));
        }
        Ok(())
    }

    fn load_path(&self, asset_type: TypeId, path: &str) -> Result<UntypedHandle, String> {
        let parsed_path =
            AssetPath::try_parse(path).map_err(|error| format!("the asset path {path:?}: {error}"))?;
        self.check_path(&parsed_path)?;
        let server = self.server.as_ref().ok_or("the app has no `AssetServer`")?;
        Ok(server.load_builder().load_erased(asset_type, parsed_path.into_owned()))
    }
}

/// Caches the conversions of one thread for one chunk of rows, whose handles mostly repeat.
pub(crate) struct HandleCache {
    library: AssetLibrary,
    serialized: HashMap<UntypedAssetId, StoredHandle>,
    deserialized: HashMap<(TypeId, StoredHandle), UntypedHandle>,
    used_assets: UsedAssets,
}

impl HandleCache {
    /// Returns the runtime assets that were passed to [`Self::convert_to_stored`].
    pub fn into_used_assets(self) -> UsedAssets {
        self.used_assets
    }

    pub fn convert_to_stored(&mut self, handle: UntypedHandle) -> Result<&StoredHandle, String> {
        let entry = match self.serialized.entry(handle.id()) {
            Entry::Occupied(entry) => return Ok(entry.into_mut()),
            Entry::Vacant(entry) => entry,
        };
        Ok(entry.insert(match (handle.path(), &handle) {
            (Some(path), _) => {
                self.library.check_path(path)?;
                StoredHandle::Path(path.to_string())
            }
            (None, UntypedHandle::Uuid { uuid, .. }) => StoredHandle::Uuid(*uuid),
            (None, UntypedHandle::Strong(_)) => {
                let id = self.library.get_or_assign_id(&handle);
                self.used_assets.push((id, handle));
                StoredHandle::Runtime(id)
            }
        }))
    }

    /// Returns a handle for `stored`. If that is a path, the asset starts loading.
    pub fn resolve_stored(
        &mut self,
        asset_type: TypeId,
        stored: StoredHandle,
    ) -> Result<UntypedHandle, String> {
        let key = (asset_type, stored);
        if let Some(handle) = self.deserialized.get(&key) {
            return Ok(handle.clone());
        }
        let handle = match &key.1 {
            StoredHandle::Path(path) => self.library.load_path(asset_type, path)?,
            StoredHandle::Uuid(uuid) => UntypedHandle::Uuid { type_id: asset_type, uuid: *uuid },
            StoredHandle::Runtime(id) => self
                .library
                .get_or_reserve_handle(asset_type, *id)
                .ok_or("it is an asset made at run time, of a type that lacks `save_asset`")?,
        };
        self.deserialized.insert(key, handle.clone());
        Ok(handle)
    }
}
