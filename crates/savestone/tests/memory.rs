//! A server that serves many players must retain nothing for those it has finished with. This test has its
//! own binary, because it counts every allocation of the process.

use std::alloc::System;

use savestone::Saves;
use savestone::store::MemoryStore;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[derive(serde::Serialize)]
struct OldPlayer {
    gold: u32,
    removed_field: u32,
}

#[derive(serde::Deserialize)]
struct Player {
    gold: u32,
}

/// Loads a save with an unused field, and then fails to load it.
fn serve_player(gold: u32) {
    let saves = Saves::in_store(MemoryStore::default());
    saves.save("player", &OldPlayer { gold, removed_field: 1 }).unwrap();
    assert_eq!(saves.load::<Player>("player").unwrap().gold, gold);
    saves.load::<String>("player").unwrap_err();
}

#[test]
fn dropped_saves_retain_no_memory() {
    const PLAYER_COUNT: u32 = 1000;
    // The first calls start thread pools.
    (0..10).for_each(serve_player);
    let region = Region::new(ALLOCATOR);
    (0..PLAYER_COUNT).for_each(serve_player);
    let change = region.change();
    let retained_bytes = change.bytes_allocated.saturating_sub(change.bytes_deallocated);
    // Less than one pointer for each player, so that any allocation which is retained per player fails the
    // test.
    assert!(retained_bytes < 8 * PLAYER_COUNT as usize, "{retained_bytes} bytes");
}
