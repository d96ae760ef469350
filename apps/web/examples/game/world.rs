//! The example game's world: one level of rocks, generated from a fixed seed.
//!
//! The same rock count gives the same world on every platform, so that tests can compare the saves of the
//! WebAssembly build and the native build. The title and one ore name contain HTML, so that tests can check
//! that the web page escapes it.
//!
//! A Savestone `World` has levels, each with a table of objects by `Id` for every type in its `Registry`. A
//! `Snapshot` is a copy of it to save. `enter` makes a level current, and can run a *placement callback*,
//! which adds the level's initial objects.

use savestone::{Id, Registry, Snapshot, World};
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Rock {
    position: [f32; 3],
    spin: [f32; 4],
    ore: String,
    health: u16,
}

pub fn build_registry() -> Registry {
    Registry::default().table::<Rock>("rocks")
}

fn generate_rocks(rock_count: u32) -> impl Iterator<Item = (Id, Rock)> {
    let mut rng = fastrand::Rng::with_seed(1);
    (1..=rock_count).map(move |rock_number| {
        let mut generate_float = |_| rng.u32(..) as f32 / 1e6;
        let position = std::array::from_fn(&mut generate_float);
        let spin = std::array::from_fn(&mut generate_float);
        let ore = ["iron", "tin", "<img src=x onerror=alert(1)>"][rock_number as usize % 3].to_owned();
        (Id::from_bits(rock_number.into()), Rock { position, spin, ore, health: 100 })
    })
}

pub fn create_world(rock_count: u32) -> World {
    let mut world = World::new(&build_registry());
    let level = world.enter("quarry").expect("the registry has no placement callback that could fail");
    let table = level.table_mut::<Rock>();
    for (id, rock) in generate_rocks(rock_count) {
        _ = table.insert(id, rock);
    }
    world
}

pub fn take_snapshot(world: &World) -> Snapshot {
    world.snapshot().title("<b>The quarry</b>").play_time(std::time::Duration::from_secs(4000))
}

/// Returns the rock count of `world`, or `None` if any rock differs from what [`create_world`] generates.
pub fn verify_rocks(world: &World) -> Option<u32> {
    let table = world.get_current_level().table::<Rock>();
    let rock_count = table.len() as u32;
    let are_equal = generate_rocks(rock_count).all(|(id, rock)| table.get(id) == Some(&rock));
    if are_equal { Some(rock_count) } else { None }
}
