//! Serializes an asset handle in a type that derives serde's traits.
//!
//! A handle is saved as its path. If its asset was made at run time, it is saved as a reference to the
//! content that [`save_asset`](crate::SaveApp::save_asset) stores. [`Reflected`](crate::Reflected) types need
//! no attribute.
//!
//! ```
//! # use bevy::prelude::*;
//! # #[derive(Asset, TypePath)]
//! # struct Song;
//! #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
//! struct Jukebox {
//!     #[serde(with = "bevy_savestone::handle")]
//!     song: Handle<Song>,
//! }
//! ```

use std::any::TypeId;

use bevy_asset::uuid::Uuid;
use bevy_asset::{Asset, Handle, UntypedHandle};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

pub use crate::asset_library::StoredHandle;
use crate::context::{DetachedHandles, with_detached_handles, with_serde_context};

/// Serializes `handle`.
///
/// # Errors
/// If it is not called by the plugin, during a save or a migration, or if the path is outside the game's
/// asset sources.
pub fn serialize<A: Asset, S: Serializer>(handle: &Handle<A>, serializer: S) -> Result<S::Ok, S::Error> {
    serialize_untyped(handle.clone().untyped(), serializer)
}

/// Deserializes a handle, and starts loading its asset if it has a path.
///
/// # Errors
/// If it is not called by the plugin, during a load or a migration, or if the path is malformed or outside
/// the game's asset sources.
pub fn deserialize<'de, A: Asset, D: Deserializer<'de>>(deserializer: D) -> Result<Handle<A>, D::Error> {
    deserialize_untyped(TypeId::of::<A>(), deserializer).map(UntypedHandle::typed)
}

/// The high half of the UUID of a placeholder handle. The low half is an index into the [`DetachedHandles`].
const PLACEHOLDER_UUID_PREFIX: u64 = u64::from_be_bytes(*b"savestne");

fn convert_detached(handle: &UntypedHandle, handles: &DetachedHandles) -> Option<StoredHandle> {
    match handle {
        UntypedHandle::Uuid { uuid, .. } => match uuid.as_u64_pair() {
            (PLACEHOLDER_UUID_PREFIX, index) => handles.get(index as usize).cloned(),
            _ => Some(StoredHandle::Uuid(*uuid)),
        },
        UntypedHandle::Strong(_) => handle.path().map(|path| StoredHandle::Path(path.to_string())),
    }
}

pub(crate) fn serialize_untyped<S: Serializer>(
    handle: UntypedHandle,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    if let Some(stored) = with_detached_handles(|handles| convert_detached(&handle, handles)) {
        let stored =
            stored.ok_or_else(|| ser::Error::custom("a migration cannot add an asset that has no path"))?;
        return stored.serialize(serializer);
    }
    with_serde_context(|_, handles| Ok(handles.convert_to_stored(handle)?.serialize(serializer)))
        .map_err(ser::Error::custom)?
}

pub(crate) fn deserialize_untyped<'de, D: Deserializer<'de>>(
    asset_type: TypeId,
    deserializer: D,
) -> Result<UntypedHandle, D::Error> {
    let stored = StoredHandle::deserialize(deserializer)?;
    let create_placeholder = |handles: &mut DetachedHandles| {
        let uuid = Uuid::from_u64_pair(PLACEHOLDER_UUID_PREFIX, handles.len() as u64);
        handles.push(stored.clone());
        UntypedHandle::Uuid { type_id: asset_type, uuid }
    };
    match with_detached_handles(create_placeholder) {
        Some(placeholder) => Ok(placeholder),
        None => with_serde_context(|_, handles| handles.resolve_stored(asset_type, stored))
            .map_err(de::Error::custom),
    }
}
