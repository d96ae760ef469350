//! Captures and restores one of Bevy's `States`, and the transition that is pending for it. Each is a table
//! of one row.
//!
//! A pending transition is part of the game, as when a system sets `GameOver` and saves. It is not saved if
//! it leaves the game, as when a menu saves and quits: if the save was requested in `PreUpdate`, as by a
//! click, or if the transition returns to a state that the app passed through on its way to the current one.

use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use bevy_state::state::{FreelyMutableState, NextState, State, StateTransition, States};
use savestone::Result;
use savestone::engine::{StoredChunk, create_global_ids};

use super::type_handler::{
    DecodeContext, DecodedValues, ResolveId, TickFilter, TypeHandler, downcast_values,
};
use crate::capture_source::{CachedChunks, CaptureJob, CaptureSource};
use crate::codec::{Deserialized, SaveCodec};
use crate::markers::RequestedBeforeTransition;
use crate::scenery::Scenery;

/// The values that the state `S` has had, in the order of their first occurrence.
#[derive(Resource)]
pub(crate) struct StateHistory<S: States> {
    values: Vec<S>,
    /// Set by the first load, which may jump to any state, so that the order means nothing afterwards.
    is_closed: bool,
}

impl<S: States> Default for StateHistory<S> {
    fn default() -> Self {
        Self { values: Vec::new(), is_closed: false }
    }
}

impl<S: States> StateHistory<S> {
    /// A state with data may have any number of values, and only those of the first menus matter.
    const MAX_LENGTH: usize = 64;

    pub fn record_current(mut history: ResMut<Self>, state: Option<Res<State<S>>>) {
        if let Some(state) = state.filter(|_| !history.is_closed && history.values.len() < Self::MAX_LENGTH)
            && !history.values.contains(&state)
        {
            history.values.push(state.get().clone());
        }
    }

    fn is_earlier(&self, value: &S, current: &S) -> bool {
        self.values.iter().take_while(|&other| other != current).any(|other| other == value)
    }
}

fn plan_state<'w, T: SaveCodec>(source: &'w CaptureSource<'w>, value: &'w T::Value) -> Vec<CaptureJob<'w>> {
    vec![CaptureJob::new(move || {
        source.capture_values::<T>(create_global_ids(), std::iter::once(value), |_, _| {}).map(Some)
    })]
}

pub(crate) struct StateHandler<T>(pub PhantomData<fn() -> T>);

impl<T: SaveCodec<Value: FreelyMutableState>> TypeHandler for StateHandler<T> {
    fn plan_capture<'w>(
        &self,
        source: &'w CaptureSource<'w>,
        _: Option<&'w CachedChunks>,
    ) -> Vec<CaptureJob<'w>> {
        source
            .world
            .get_resource::<State<T::Value>>()
            .map_or_else(Vec::new, |state| plan_state::<T>(source, state.get()))
    }

    fn decode_chunk(&self, chunk: StoredChunk, _: &DecodeContext) -> Result<DecodedValues> {
        Ok(Box::new(chunk.read_rows::<Deserialized<T>>()?))
    }

    /// Runs the transition to the saved value at once. It has no effect on a sub-state whose parent state has
    /// not been entered yet, so the caller repeats it while any state changes. The current state is entered
    /// again if that brings back a scene.
    fn insert_global(&self, world: &mut World, values: DecodedValues, _: ResolveId) {
        world.resource_mut::<StateHistory<T::Value>>().is_closed = true;
        for Deserialized(saved_state) in downcast_values::<Deserialized<T>>(values) {
            let current_state = world.get_resource::<State<T::Value>>().map(State::get);
            if current_state == Some(&saved_state) && !world.resource::<Scenery>().has_lost_scene {
                world.insert_resource(NextState::<T::Value>::Unchanged);
            } else {
                world.insert_resource(NextState::Pending(saved_state));
                _ = world.try_run_schedule(StateTransition);
            }
        }
    }

    fn has_global_changed(&self, world: &World, filter: TickFilter) -> bool {
        world.get_resource_change_ticks::<State<T::Value>>().is_some_and(filter)
    }
}

pub(crate) struct PendingStateHandler<T>(pub PhantomData<fn() -> T>);

impl<T: SaveCodec<Value: FreelyMutableState>> TypeHandler for PendingStateHandler<T> {
    fn plan_capture<'w>(
        &self,
        source: &'w CaptureSource<'w>,
        _: Option<&'w CachedChunks>,
    ) -> Vec<CaptureJob<'w>> {
        let world = source.world;
        let (Some(current), Some(NextState::Pending(next) | NextState::PendingIfNeq(next))) = (
            world.get_resource::<State<T::Value>>().map(State::get),
            world.get_resource::<NextState<T::Value>>(),
        ) else {
            return Vec::new();
        };
        let is_sub_state = T::Value::DEPENDENCY_DEPTH > 1;
        let leaves_game = world.resource::<RequestedBeforeTransition>().0
            || world.resource::<StateHistory<T::Value>>().is_earlier(next, current);
        if next == current || (leaves_game && !is_sub_state) {
            Vec::new()
        } else {
            plan_state::<T>(source, next)
        }
    }

    fn decode_chunk(&self, chunk: StoredChunk, _: &DecodeContext) -> Result<DecodedValues> {
        Ok(Box::new(chunk.read_rows::<Deserialized<T>>()?))
    }

    /// Requests the transition, which then runs as it would have in the saved game.
    fn insert_global(&self, world: &mut World, values: DecodedValues, _: ResolveId) {
        for Deserialized(next_state) in downcast_values::<Deserialized<T>>(values) {
            world.insert_resource(NextState::Pending(next_state));
        }
    }
}
