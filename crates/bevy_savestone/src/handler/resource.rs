//! Captures and restores a resource, as a table that has one row if the resource exists.

use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use savestone::Result;
use savestone::engine::{StoredChunk, create_global_ids};

use super::component::{clone_if_redirected, get_entity_mapper, map_stored_ids};
use super::type_handler::{
    DecodeContext, DecodedValues, EntityFilter, RedirectEntity, ResolveId, TickFilter, TypeHandler,
    downcast_values,
};
use crate::capture_source::{CachedChunks, CaptureJob, CaptureSource};
use crate::codec::{Deserialized, SaveCodec};

pub(crate) struct ResourceHandler<T>(pub PhantomData<fn() -> T>);

impl<T: SaveCodec<Value: Resource>> TypeHandler for ResourceHandler<T> {
    fn plan_capture<'w>(
        &self,
        source: &'w CaptureSource<'w>,
        _: Option<&'w CachedChunks>,
    ) -> Vec<CaptureJob<'w>> {
        let Some(value) = source.world.get_resource() else { return Vec::new() };
        vec![CaptureJob::new(move || {
            source.capture_components::<T>(create_global_ids(), std::iter::once(value)).map(Some)
        })]
    }

    fn decode_chunk(&self, chunk: StoredChunk, _: &DecodeContext) -> Result<DecodedValues> {
        Ok(Box::new(chunk.read_rows::<Deserialized<T>>()?))
    }

    fn insert_global(&self, world: &mut World, values: DecodedValues, resolve: ResolveId) {
        let mut values = downcast_values::<Deserialized<T>>(values);
        map_stored_ids(&mut values, |id, _| resolve(world, id));
        for value in values {
            world.insert_resource(value.0);
        }
    }

    fn remove_values(&self, world: &mut World, _: &[Entity]) {
        world.remove_resource::<T::Value>();
    }

    fn redirect_references(&self, world: &mut World, _: EntityFilter, redirect: RedirectEntity) {
        let Some(value) = world.get_resource() else { return };
        if let Some(clone) = clone_if_redirected::<T>(value, get_entity_mapper::<T>(), world, redirect) {
            world.insert_resource(clone);
        }
    }

    fn has_global_changed(&self, world: &World, filter: TickFilter) -> bool {
        world.get_resource_change_ticks::<T::Value>().is_none_or(filter)
    }
}
