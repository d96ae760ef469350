//! Makes Bevy's type registry and the asset handles available to `Serialize` and `Deserialize`
//! implementations.
//!
//! serde has no parameter for them, so they are in a thread-local while the plugin runs serde code.

use std::cell::RefCell;

use bevy_ecs::prelude::*;
use bevy_reflect::TypeRegistryArc;

#[cfg(feature = "assets")]
pub(crate) use crate::asset_library::{AssetLibrary, DetachedHandles, HandleCache, UsedAssets};
#[cfg(not(feature = "assets"))]
pub(crate) use without_assets::{AssetLibrary, DetachedHandles, HandleCache, UsedAssets};

/// Empty substitutes for the types of `asset_library`.
#[cfg(not(feature = "assets"))]
mod without_assets {
    pub(crate) type UsedAssets = Vec<()>;
    pub(crate) type DetachedHandles = Vec<()>;

    #[derive(Clone, Default)]
    pub(crate) struct AssetLibrary;

    pub(crate) struct HandleCache;

    impl AssetLibrary {
        pub fn create_handle_cache(&self) -> HandleCache {
            HandleCache
        }
    }

    impl HandleCache {
        pub fn into_used_assets(self) -> UsedAssets {
            Vec::new()
        }
    }
}

/// It does not borrow the `World`, so a load can use a clone on another thread.
#[derive(Clone)]
pub(crate) struct SerdeContext {
    pub type_registry: TypeRegistryArc,
    pub asset_library: AssetLibrary,
}

thread_local! {
    static CURRENT_CONTEXT: RefCell<Option<(TypeRegistryArc, HandleCache)>> = const { RefCell::new(None) };
    /// `Some` during [`run_detached`].
    static DETACHED_HANDLES: RefCell<Option<DetachedHandles>> = const { RefCell::new(None) };
}

impl SerdeContext {
    pub fn new(world: &World, asset_library: AssetLibrary) -> Self {
        let type_registry = world.resource::<AppTypeRegistry>().0.clone();
        Self { type_registry, asset_library }
    }

    /// Runs `work` with this context as the thread's current one. Also returns the assets without a path
    /// whose handles `work` serialized.
    pub fn run_serde<T>(&self, work: impl FnOnce() -> T) -> (T, UsedAssets) {
        CURRENT_CONTEXT.set(Some((self.type_registry.clone(), self.asset_library.create_handle_cache())));
        let result = work();
        let used_assets = CURRENT_CONTEXT.take().map(|(_, handles)| handles.into_used_assets());
        (result, used_assets.unwrap_or_default())
    }
}

/// Calls `work` with the thread's current context. It fails outside [`SerdeContext::run_serde`].
pub(crate) fn with_serde_context<T>(
    work: impl FnOnce(&TypeRegistryArc, &mut HandleCache) -> Result<T, String>,
) -> Result<T, String> {
    CURRENT_CONTEXT.with_borrow_mut(|current| {
        let (type_registry, handles) =
            current.as_mut().ok_or("only the `SavePlugin` can serialize and deserialize this type")?;
        work(type_registry, handles)
    })
}

/// Runs `work` without an `AssetServer`: a handle that it deserializes is a placeholder for an entry that is
/// appended to `handles`, and serializes as that entry. Also returns the extended `handles`.
pub(crate) fn run_detached<T>(handles: DetachedHandles, work: impl FnOnce() -> T) -> (T, DetachedHandles) {
    DETACHED_HANDLES.set(Some(handles));
    let result = work();
    (result, DETACHED_HANDLES.take().unwrap_or_default())
}

/// Calls `work` with the handles of the thread's [`run_detached`], or returns `None` outside one.
#[cfg(feature = "assets")]
pub(crate) fn with_detached_handles<T>(work: impl FnOnce(&mut DetachedHandles) -> T) -> Option<T> {
    DETACHED_HANDLES.with_borrow_mut(|handles| handles.as_mut().map(work))
}
