//! The types, registry and sample data of the game whose saves the targets `save` and `json` load.
//!
//! A `World` is a save with named levels. A level has a *table* for each type, with a *row* for each object,
//! and a *global* is a value outside all levels. The `Registry` declares those types. A *placed* object is
//! one that the level's author defined, with an id derived from the level's name and a key. A *standalone*
//! level is a world that contains only one extracted level.

use std::collections::BTreeMap;

use savestone::{Id, Registry, World};
use serde::{Deserialize, Serialize};

/// A recursive row type with scalars, a string, an array, an enum, sequences and a map.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Actor {
    is_open: bool,
    keys: Vec<u16>,
    position: [f32; 3],
    name: String,
    action: Option<Action>,
    children: Vec<Actor>,
    counts: BTreeMap<String, i64>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Action {
    Idle,
    Move(u8, char),
    Chase { target: Id },
}

fn generate_actor(index: u16) -> Actor {
    Actor {
        is_open: index.is_multiple_of(3),
        keys: (index..index + index % 4).collect(),
        position: [f32::from(index) / 4.0, 0.1 * f32::from(index), 7.0],
        name: format!("actor {}", index % 3),
        action: match index % 4 {
            0 => Some(Action::Idle),
            1 => Some(Action::Move(1, 'é')),
            2 => Some(Action::Chase { target: Id::placed("a", "gate") }),
            _ => None,
        },
        children: vec![Actor::default(); usize::from(index % 2)],
        counts: [(format!("k{}", index % 2), -i64::from(index))].into(),
    }
}

pub fn generate_actors() -> Vec<Actor> {
    (0..12).map(generate_actor).collect()
}

/// Returns a registry with a table, a global, a rename, a migration, and the placed object `gate` in every
/// level.
pub fn build_registry() -> Registry {
    Registry::default()
        .table::<Actor>("actors")
        .global::<u32>("gold")
        .renamed("doors", "actors")
        .migration("actors", "identity", |actor: Actor| actor)
        .levels(|placements| {
            placements.add("gate", Actor::default());
            Ok(())
        })
}

/// Returns a standalone level, a world with the level `a`, and a world with the levels `a` and `b`.
///
/// Each has a table that [`build_registry`] does not register.
pub fn generate_worlds() -> Vec<World> {
    let mut world = World::new(&build_registry().table::<u8>("unregistered"));
    let level = world.enter("a").unwrap();
    for actor in generate_actors().into_iter().take(2) {
        level.spawn(actor);
    }
    level.table_mut::<u8>().insert(Id::placed("a", "gate"), 1);
    let single_level_world = world.clone();
    world.enter("b").unwrap();
    vec![single_level_world.level_alone("a").unwrap(), single_level_world, world]
}
