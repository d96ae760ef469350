//! Restores the saved resources and states, which together are the save's *globals*.
//!
//! `world` is always Bevy's. `context.world` is the save, which holds each global as a table of one *row*, in
//! a container of the same type as a level. A *chunk* is such a row, decoded.
//!
//! Entering a state, and spawning or despawning entities, run the game's systems and observers. What those do
//! to saved resources during a restore, such as scoring each enemy that is despawned, is a side effect, so it
//! is reverted.

use std::ops::RangeInclusive;

use bevy_ecs::change_detection::{ComponentTicks, Tick};
use bevy_ecs::prelude::*;
use foldhash::HashMap;
use savestone::engine::{AdapterContext, Cause, GlobalsPlan};
use savestone::{Id, Level};

use crate::decode::{DecodedChunk, Decoder};
use crate::handler::TypeRole;
use crate::query::create_change_filter;
use crate::references::{list_saved_entities, resolve_external_id};
use crate::scenery::Scenery;

/// The values that the globals had at `tick`.
pub(crate) struct GlobalsBackup {
    pub rows: Level,
    pub tick: Tick,
    /// Whether the state transitions that `rows` has as pending are to be requested again when the restore
    /// ends.
    pub resumes_transitions: bool,
    /// The first and the last tick of each state transition that the game has run since. Their changes are
    /// not reverted.
    pub transition_ticks: Vec<RangeInclusive<u32>>,
}

/// Replaces the saved resources with `chunks`, and runs the transitions to the saved states, except for a new
/// game.
pub(crate) fn apply_globals(
    world: &mut World,
    decoder: &Decoder,
    chunks: Vec<DecodedChunk>,
    plan: &GlobalsPlan,
    context: &mut AdapterContext<Entity>,
) -> GlobalsBackup {
    let schema = &decoder.schema;
    for saved_type in schema.iter_types(TypeRole::Resource) {
        if plan.absent_globals.contains(&saved_type.name) {
            saved_type.handler.remove_values(world, &[]);
        }
    }
    let mut state_chunks = Vec::new();
    for chunk in chunks {
        let saved_type = &schema.types[chunk.type_index];
        match saved_type.role {
            TypeRole::State => state_chunks.push(chunk),
            TypeRole::Resource => {
                // The level's entities do not exist yet, so each `Entity` in the resource is a despawned one
                // for now. Applying the level's rows replaces those.
                let mut resolve = |world: &mut World, id| resolve_external_id(world, context.references, id);
                saved_type.handler.insert_global(world, chunk.values, &mut resolve);
            }
            _ => {}
        }
    }
    let should_enter_states = plan.cause != Cause::NewGame;
    let backup = GlobalsBackup {
        rows: context.world.get_globals().clone(),
        tick: world.increment_change_tick(),
        resumes_transitions: should_enter_states,
        transition_ticks: Vec::new(),
    };
    if should_enter_states {
        enter_states(world, decoder, state_chunks, &backup, context);
        // An `OnEnter` system may have reset a resource that the level is built from, such as a seed.
        revert_resources(world, decoder, &backup, context);
    }
    backup
}

fn decode_globals(
    decoder: &Decoder,
    backup: &GlobalsBackup,
    role: TypeRole,
    context: &mut AdapterContext<Entity>,
) -> Vec<DecodedChunk> {
    decoder.decode_again(context, &backup.rows, |type_index, _| decoder.schema.types[type_index].role == role)
}

/// Passes each of `chunks` to its handler, which for a state runs or requests the transition. States hold no
/// `Entity`.
fn insert_states(world: &mut World, decoder: &Decoder, chunks: Vec<DecodedChunk>) {
    for chunk in chunks {
        decoder.schema.types[chunk.type_index]
            .handler
            .insert_global(world, chunk.values, &mut |_, _| Entity::PLACEHOLDER);
    }
}

/// Entering one state can reset another, as it does a sub-state, so all are set again until none changes.
fn enter_states(
    world: &mut World,
    decoder: &Decoder,
    mut chunks: Vec<DecodedChunk>,
    backup: &GlobalsBackup,
    context: &mut AdapterContext<Entity>,
) {
    let max_pass_count = chunks.len();
    for _ in 0..max_pass_count {
        let start_tick = world.increment_change_tick();
        insert_states(world, decoder, chunks);
        world.resource_mut::<Scenery>().has_lost_scene = false;
        let change_filter = create_change_filter(start_tick, world);
        if !decoder
            .schema
            .iter_types(TypeRole::State)
            .any(|state| state.handler.has_global_changed(world, &change_filter))
        {
            return;
        }
        chunks = decode_globals(decoder, backup, TypeRole::State, context);
    }
}

/// Gives each saved resource that was changed or removed after `backup.tick` its value in `backup`.
fn revert_resources(
    world: &mut World,
    decoder: &Decoder,
    backup: &GlobalsBackup,
    context: &mut AdapterContext<Entity>,
) {
    let is_changed = create_change_filter(backup.tick, world);
    let change_filter = |ticks: ComponentTicks| {
        is_changed(ticks) && !backup.transition_ticks.iter().any(|range| range.contains(&ticks.changed.get()))
    };
    let chunks = decoder.decode_again(context, &backup.rows, |type_index, _| {
        let saved_type = &decoder.schema.types[type_index];
        saved_type.role == TypeRole::Resource && saved_type.handler.has_global_changed(world, &change_filter)
    });
    let mut entities_by_id = None::<HashMap<Id, Entity>>;
    let mut resolve = |world: &mut World, id| {
        let entities_by_id =
            entities_by_id.get_or_insert_with(|| list_saved_entities(world).into_iter().collect());
        entities_by_id.get(&id).copied().unwrap_or_else(|| resolve_external_id(world, context.references, id))
    };
    for chunk in chunks {
        decoder.schema.types[chunk.type_index].handler.insert_global(world, chunk.values, &mut resolve);
    }
}

/// Ends the restore that `backup` was made for.
pub(crate) fn revert_globals(
    world: &mut World,
    decoder: &Decoder,
    backup: &GlobalsBackup,
    context: &mut AdapterContext<Entity>,
) {
    revert_resources(world, decoder, backup, context);
    if backup.resumes_transitions {
        insert_states(world, decoder, decode_globals(decoder, backup, TypeRole::PendingState, context));
    }
}
