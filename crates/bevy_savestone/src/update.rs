//! Runs the session at one point of a frame: passes it the game's requests, and triggers the events that
//! result.

use bevy_ecs::prelude::*;
use savestone::engine::{Event, FramePhase};

use crate::commands::PendingRequests;
use crate::error::PluginError;
use crate::events::trigger_event;
use crate::markers::{MarkerChanges, RequestedBeforeTransition};
#[cfg(feature = "scenes")]
use crate::query::create_query;
use crate::restore::propagate_transforms;
#[cfg(feature = "scenes")]
use crate::scene_members::{list_unsaved_members, mark_recorded_members, place_marked_members};
use crate::state::{Savestone, run_with_session};
use crate::timing::{limit_next_deltas, update_pause};

/// On exit there is no next frame, so the requests that observers make are executed at once, this many levels
/// deep.
const MAX_EXIT_PASSES: usize = 1000;
/// The same on suspension. It is lower, because a level that waits for a scene uses up every pass.
const MAX_SUSPEND_PASSES: usize = 8;

fn has_new_entities(world: &World, savestone: &Savestone) -> bool {
    !world.resource::<MarkerChanges>().new_placed_entities.is_empty()
        || savestone.adapter_state.unsaved_targets.has_pending_targets()
}

fn has_work(world: &World, savestone: &Savestone) -> bool {
    let requests = world.resource::<PendingRequests>();
    !savestone.session.is_idle() || !requests.requests.is_empty() || requests.outdated_count.is_some()
}

/// Connects the entities that have appeared since the last call with the save: the unsaved ones that saved
/// entities refer to, and the placed ones, which get their saved values.
pub(crate) fn restore_new_entities(world: &mut World) {
    if !world.get_resource::<Savestone>().is_some_and(|savestone| has_new_entities(world, savestone)) {
        return;
    }
    _ = run_with_session(world, |session, adapter| {
        if session.is_level_incomplete() {
            return;
        }
        let state = &mut *adapter.state;
        if state.unsaved_targets.resolve_pending_targets(
            adapter.world,
            &state.schema,
            session.get_references_mut(),
        ) {
            propagate_transforms(adapter.world);
        }
        session.restore_new_placed_entities(adapter);
    });
}

/// Does all the work that `phase` allows. Requests that observers make meanwhile wait for the next call.
pub(crate) fn update_session(world: &mut World, phase: FramePhase) {
    restore_new_entities(world);
    let max_pass_count = match phase {
        FramePhase::Start | FramePhase::End => 1,
        FramePhase::Suspend => MAX_SUSPEND_PASSES,
        FramePhase::Exit => MAX_EXIT_PASSES,
    };
    for _ in 0..max_pass_count {
        if !world.get_resource::<Savestone>().is_some_and(|savestone| has_work(world, savestone)) {
            return;
        }
        #[cfg(feature = "render")]
        if phase == FramePhase::End {
            world.resource_mut::<Savestone>().adapter_state.thumbnail_request.count_frame();
        }
        #[cfg(feature = "scenes")]
        {
            let mut query = create_query(world);
            place_marked_members(world, &mut query);
            restore_new_entities(world);
        }
        submit_requests(world, phase);
        // The events of each step are triggered before the next one, while the world is as they describe it.
        loop {
            trigger_events(world);
            let step_result = run_with_session(world, |session, adapter| session.step(adapter, phase));
            if !matches!(step_result, Ok(true)) {
                break;
            }
        }
        trigger_events(world);
    }
}

fn submit_requests(world: &mut World, phase: FramePhase) {
    let PendingRequests { mut requests, outdated_count } =
        std::mem::take(&mut *world.resource_mut::<PendingRequests>());
    let is_before_transition = phase == FramePhase::Start;
    if !requests.is_empty() || !is_before_transition {
        world.resource_mut::<RequestedBeforeTransition>().0 = is_before_transition;
    }
    let session = &mut world.resource_mut::<Savestone>().into_inner().session;
    if let Some(outdated_count) = outdated_count {
        for request in requests.drain(..outdated_count) {
            session.push_request(request);
        }
        session.fail_queued_saves(|| PluginError::SavedOnStateExit.into());
    }
    for request in requests {
        session.push_request(request);
    }
}

/// A restore keeps the scenes that exist, though the restored game may have marked more of their entities
/// with `Save`.
#[cfg(feature = "scenes")]
fn restore_unsaved_members(world: &mut World) {
    if world.get_resource::<Savestone>().is_some_and(|savestone| savestone.adapter_state.has_stored_rows) {
        let entities = list_unsaved_members(world);
        mark_recorded_members(world, entities);
        restore_new_entities(world);
    }
}

fn trigger_events(world: &mut World) {
    let Some(mut savestone) = world.get_resource_mut::<Savestone>() else { return };
    let events = savestone.session.take_events();
    let is_level_incomplete = savestone.session.is_level_incomplete();
    update_pause(world, is_level_incomplete);
    for event in events {
        if let Event::Restored { .. } = event {
            limit_next_deltas(world);
            #[cfg(feature = "scenes")]
            restore_unsaved_members(world);
        }
        trigger_event(world, event);
    }
    world.flush();
}
