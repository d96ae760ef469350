//! Keeps the duration of a restore out of the game's virtual time.
//!
//! Virtual time is paused while a level is incomplete. After a restore, the next deltas are limited to that
//! of the frame before it, or to the fixed timestep if that is longer, so that physics and timers do not
//! jump.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Real, Time, Virtual};

/// With pipelined rendering, Bevy measures a frame one frame later, so a long one can show in either of the
/// next two.
const LIMITED_FRAME_COUNT: u8 = 2;

#[derive(Resource, Default)]
pub(crate) struct RestoreTiming {
    /// Whether the plugin, and not the game, has paused virtual time.
    has_paused: bool,
    max_delta: Duration,
    remaining_frame_count: u8,
    /// The game's own limit, while `max_delta` replaces it.
    game_max_delta: Option<Duration>,
}

/// Call it at the end of each frame, before Bevy measures the next delta.
pub(crate) fn apply_delta_limit(world: &mut World) {
    if world.resource::<RestoreTiming>().remaining_frame_count == 0 {
        return;
    }
    world.resource_scope(|world, mut timing: Mut<RestoreTiming>| {
        timing.remaining_frame_count -= 1;
        if let Some(mut time) = world.get_resource_mut::<Time<Virtual>>() {
            let game_max_delta = *timing.game_max_delta.insert(time.max_delta());
            time.set_max_delta(timing.max_delta.min(game_max_delta));
        }
    });
}

/// Call it at the start of each frame, after Bevy has measured its delta.
pub(crate) fn remove_delta_limit(world: &mut World) {
    if let Some(max_delta) = world.resource_mut::<RestoreTiming>().game_max_delta.take()
        && let Some(mut time) = world.get_resource_mut::<Time<Virtual>>()
    {
        time.set_max_delta(max_delta);
    }
}

/// Limits the deltas that include this frame.
pub(crate) fn limit_next_deltas(world: &mut World) {
    let previous_delta = world.get_resource::<Time<Real>>().map(Time::delta).unwrap_or_default();
    let fixed_timestep = world.get_resource::<Time<Fixed>>().map(Time::<Fixed>::timestep).unwrap_or_default();
    let mut timing = world.resource_mut::<RestoreTiming>();
    // The first frame has no predecessor. While a limit applies, the predecessor may be a long frame itself.
    if timing.remaining_frame_count == 0 && !timing.has_paused {
        timing.max_delta =
            if previous_delta.is_zero() { Duration::MAX } else { previous_delta.max(fixed_timestep) };
    }
    timing.remaining_frame_count = LIMITED_FRAME_COUNT;
}

/// Pauses virtual time while `is_level_incomplete`, unless the game has paused it.
pub(crate) fn update_pause(world: &mut World, is_level_incomplete: bool) {
    if is_level_incomplete == world.resource::<RestoreTiming>().has_paused {
        return;
    }
    if world.get_resource::<Time<Virtual>>().is_none_or(|time| is_level_incomplete && time.is_paused()) {
        return;
    }
    limit_next_deltas(world);
    world.resource_mut::<RestoreTiming>().has_paused = is_level_incomplete;
    let mut time = world.resource_mut::<Time<Virtual>>();
    if !is_level_incomplete {
        return time.unpause();
    }
    time.pause();
    // This frame's delta has been measured already, and would still advance the incomplete level.
    time.advance_by(Duration::ZERO);
    let generic_time = time.as_generic();
    world.insert_resource(generic_time);
}
