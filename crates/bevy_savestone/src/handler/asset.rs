//! Captures and restores assets that the game made at run time, and that therefore have no path.
//!
//! Assets with equal content share one row in the file. A load clones it, so they are separate assets again.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

use bevy_asset::{Asset, AssetHandleProvider, AssetServer, Assets, UntypedHandle};
use bevy_ecs::prelude::*;
use foldhash::HashMap;
use savestone::engine::StoredChunk;
use savestone::{Damage, Id, Result};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::type_handler::{DecodeContext, DecodedValues, TypeHandler, downcast_values};
use crate::capture_source::{CaptureJob, CaptureSource};
use crate::codec::scan::{ScanObserver, scan_value};
use crate::codec::{Deserialized, SaveCodec, Serializable};
use crate::context::UsedAssets;
use crate::error::PluginError;

/// Assets are large, so their chunks have fewer rows than those of components.
const ASSETS_PER_CHUNK: usize = 256;

#[derive(Serialize, Deserialize)]
struct AssetRow<A> {
    asset: A,
    /// The ids of the other assets with this content.
    copies: Vec<Id>,
}

/// The hash and the approximate size of an asset's serialized content.
#[derive(Default)]
struct ContentDigest {
    hasher: Xxh3Default,
    byte_count: u64,
}

impl ScanObserver for ContentDigest {
    fn on_bytes(&mut self, bytes: &[u8]) {
        self.hasher.update(bytes);
        self.byte_count += bytes.len() as u64;
    }
}

pub(crate) struct AssetHandler<T>(pub PhantomData<fn() -> T>);

/// Counts `byte_count` of cloned assets against `max_byte_count`. The file's own memory limit does not cover
/// clones.
fn count_cloned_bytes(context: &DecodeContext, byte_count: u64, max_byte_count: u64) -> Result<()> {
    let add_within_limit =
        |total: u64| total.checked_add(byte_count).filter(|&total| total <= max_byte_count);
    if context.cloned_byte_count.fetch_update(Relaxed, Relaxed, add_within_limit).is_err() {
        let reason = format!("the copies of its assets exceed the limit of {max_byte_count} bytes");
        return Err(Damage::InvalidEngineData { reason }.into());
    }
    Ok(())
}

impl<T: SaveCodec<Value: Asset>> TypeHandler for AssetHandler<T> {
    fn plan_assets<'w>(&self, source: &'w CaptureSource, used_assets: UsedAssets) -> Vec<CaptureJob<'w>> {
        let assets = source.world.get_resource::<Assets<T::Value>>();
        let mut ids = Vec::new();
        let mut rows = Vec::<AssetRow<Serializable<T>>>::new();
        let mut row_index_by_hash = HashMap::<u128, usize>::default();
        let mut shared_byte_count = 0;
        for (id, handle) in used_assets {
            let Some(asset) = assets.and_then(|assets| assets.get(handle.id().typed())) else {
                let server = source.world.get_resource::<AssetServer>();
                if server.is_some_and(|server| server.load_state(handle.id()).is_loading()) {
                    let error = PluginError::AssetPending { type_name: type_name::<T::Value>() };
                    return vec![CaptureJob::new(|| Err(error.into()))];
                }
                continue;
            };
            let asset = Serializable::<T>(asset, source.type_registry);
            let (digest, _) = source.serde_context.run_serde(|| scan_value(&asset, ContentDigest::default()));
            let hash = digest.hasher.digest128();
            // A load limits the memory of clones, so content past that limit is stored again.
            let can_share = shared_byte_count + digest.byte_count <= source.limits.memory_floor;
            match row_index_by_hash.get(&hash) {
                Some(&row_index) if can_share => {
                    rows[row_index].copies.push(id);
                    shared_byte_count += digest.byte_count;
                }
                _ => {
                    row_index_by_hash.insert(hash, rows.len());
                    ids.push(id);
                    rows.push(AssetRow { asset, copies: Vec::new() });
                }
            }
        }
        let mut remaining_rows = rows.into_iter();
        let mut jobs = Vec::new();
        for chunk_ids in ids.chunks(ASSETS_PER_CHUNK).map(<[Id]>::to_vec) {
            let rows: Vec<_> = remaining_rows.by_ref().take(chunk_ids.len()).collect();
            jobs.push(CaptureJob::new(move || source.capture_rows(chunk_ids.into(), rows.iter()).map(Some)));
        }
        jobs
    }

    fn decode_chunk(&self, chunk: StoredChunk, context: &DecodeContext) -> Result<DecodedValues> {
        let type_name = type_name::<T::Value>();
        let get_handle = |id| {
            let handle =
                context.serde_context.asset_library.get_or_reserve_handle(TypeId::of::<T::Value>(), id);
            handle.ok_or(PluginError::MissingAssetStorage { type_name })
        };
        let rows = chunk.read_rows::<AssetRow<Deserialized<T>>>()?;
        let mut assets: Vec<(Id, UntypedHandle, T::Value)> = Vec::new();
        for (&id, AssetRow { asset: Deserialized(asset), copies }) in chunk.get_ids().iter().zip(rows) {
            if !copies.is_empty() {
                let type_registry = context.serde_context.type_registry.read();
                let digest = scan_value(&Serializable::<T>(&asset, &type_registry), ContentDigest::default());
                let byte_count = digest.byte_count.saturating_mul(copies.len() as u64);
                count_cloned_bytes(context, byte_count, chunk.get_limits().memory_floor)?;
            }
            for copy_id in copies {
                let clone = T::clone_value(&asset).ok_or(PluginError::AssetNotCloneable { type_name })?;
                assets.push((copy_id, get_handle(copy_id)?, clone));
            }
            assets.push((id, get_handle(id)?, asset));
        }
        Ok(Box::new(assets))
    }

    fn insert_assets(&self, world: &mut World, values: DecodedValues, overwrites: bool) -> UsedAssets {
        let Some(mut assets) = world.get_resource_mut::<Assets<T::Value>>() else { return Vec::new() };
        let mut used_assets = UsedAssets::new();
        for (id, handle, asset) in downcast_values::<(Id, UntypedHandle, T::Value)>(values) {
            if overwrites || !assets.contains(handle.id().typed()) {
                // It fails only for an id that no handle holds, and `handle` holds this one.
                _ = assets.insert(handle.id().typed(), asset);
            }
            used_assets.push((id, handle));
        }
        used_assets
    }

    fn get_handle_provider(&self, world: &World) -> Option<AssetHandleProvider> {
        world.get_resource().map(Assets::<T::Value>::get_handle_provider)
    }
}
