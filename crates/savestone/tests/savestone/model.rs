//! Model-based test: applies random operations to a `World` and to `Model`, and compares them after each.
//!
//! The operations are spawn, modify, destroy, carry, travel, save, load, checkpoint, rewind and new game.
//!
//! A `World` has levels of objects, and *globals* that belong to no level. Every level starts with one
//! *placed* (authored) object for each of `KEYS`, whose id is derived from the level and the key. To *carry*
//! an object is to move it to another level, and to *travel* is to enter one. A *checkpoint* is a copy of the
//! world in memory, and a *slot* is a named save.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use savestone::store::MemoryStore;
use savestone::{Checkpoints, Id, ObjectLocation, Registry, Saves, World};

const LEVELS: [&str; 3] = ["town", "crypt", "cave"];
const KEYS: [&str; 3] = ["door", "key", "crate"];

/// A value, and a reference to another object.
type TestObject = (u32, Option<Id>);

#[derive(Clone, Default)]
struct Model {
    current_level: &'static str,
    visited: BTreeSet<&'static str>,
    objects: BTreeMap<Id, (&'static str, TestObject)>,
    gold: u32,
}

impl Model {
    fn visit_level(&mut self, level: &'static str) {
        if self.visited.insert(level) {
            self.objects.extend(KEYS.map(|key| (Id::placed(level, key), (level, (0, None)))));
        }
    }

    fn get_current_objects(&self) -> BTreeMap<Id, TestObject> {
        self.objects
            .iter()
            .filter(|(_, (level, _))| *level == self.current_level)
            .map(|(&id, &(_, object))| (id, object))
            .collect()
    }
}

fn enter_level(world: &mut World, model: &mut Model, level: &'static str) {
    world.enter(level).unwrap();
    model.visit_level(level);
    model.current_level = level;
}

#[test]
fn world_matches_the_model_under_random_operations() {
    let registry = Registry::default().table::<TestObject>("things").global::<u32>("gold").levels(|placed| {
        for key in KEYS {
            placed.add::<TestObject>(key, (0, None));
        }
        Ok(())
    });
    for seed in 0..30 {
        let rng = &mut Rng::with_seed(seed);
        let saves = Saves::in_store(MemoryStore::default());
        let mut world = World::new(&registry);
        let mut model = Model::default();
        let mut slots = BTreeMap::new();
        let mut checkpoints = Checkpoints::within(u64::MAX);
        let mut checkpoint_models = Vec::new();
        let mut ids = Vec::from_iter(LEVELS.iter().flat_map(|level| KEYS.map(|key| Id::placed(level, key))));
        enter_level(&mut world, &mut model, "town");
        for step in 0..150 {
            let level = LEVELS[rng.usize(..3)];
            let slot = ["a", "b"][rng.usize(..2)];
            let random_id = ids[rng.usize(..ids.len())];
            let object = (rng.u32(..), Some(random_id));
            let local_id = rng.choice(model.get_current_objects().into_keys());
            match (rng.u8(..12), local_id) {
                (0 | 1, _) => {
                    // For seeds 0 and 1, the first spawn is large enough for the table to span two chunks,
                    // which have up to 8,192 rows each.
                    let spawn_count = if seed < 2 && ids.len() < 20 { 8190 } else { 1 };
                    for _ in 0..spawn_count {
                        let id = world.get_current_level_mut().spawn(object);
                        assert!(
                            ids.last() < Some(&id) || ids.last().unwrap().is_placed(),
                            "spawned ids must increase"
                        );
                        ids.push(id);
                        model.objects.insert(id, (model.current_level, object));
                    }
                }
                (2, Some(id)) => {
                    *world.get_current_level_mut().table_mut().get_mut(id).unwrap() = object;
                    model.objects.insert(id, (model.current_level, object));
                }
                (3, Some(id)) => {
                    assert!(world.get_current_level_mut().destroy(id) && model.objects.remove(&id).is_some())
                }
                (4, Some(id)) => {
                    assert!(world.carry(id, level).unwrap());
                    model.visit_level(level);
                    model.objects.get_mut(&id).unwrap().0 = level;
                }
                (5, _) => enter_level(&mut world, &mut model, level),
                (6, _) => {
                    drop(saves.start_save(slot, world.snapshot()));
                    slots.insert(slot, model.clone());
                }
                (7, _) if slots.contains_key(slot) => {
                    world = saves.start_load_world(slot, &registry).wait().unwrap();
                    model = slots[slot].clone();
                }
                (8, _) => {
                    checkpoints.push(&world);
                    checkpoint_models.push(model.clone());
                }
                (9, _) => {
                    if let (Some(rewound), Some(rewound_model)) =
                        (checkpoints.rewind(), checkpoint_models.pop())
                    {
                        world = rewound;
                        model = rewound_model;
                    }
                }
                (10, _) if rng.u8(..4) == 0 => {
                    world = World::new(&registry);
                    model = Model::default();
                    enter_level(&mut world, &mut model, level);
                }
                _ => {
                    *world.global_mut::<u32>() = object.0;
                    model.gold = object.0;
                }
            }
            let table = world.get_current_level().table::<TestObject>();
            let actual = (
                world.current(),
                *world.global::<u32>(),
                table.len(),
                BTreeMap::from_iter(table.iter().map(|(id, &object)| (id, object))),
            );
            let objects = model.get_current_objects();
            let expected = (Some(model.current_level), model.gold, objects.len(), objects);
            assert!(actual == expected, "seed {seed}, step {step}");
            let is_unvisited = LEVELS.iter().any(|level| {
                !model.visited.contains(level) && KEYS.iter().any(|key| Id::placed(level, key) == random_id)
            });
            let location_if_absent =
                if is_unvisited { ObjectLocation::Unvisited } else { ObjectLocation::Gone };
            let expected = model
                .objects
                .get(&random_id)
                .map_or(location_if_absent, |(level, _)| ObjectLocation::In(level));
            assert_eq!(world.locate(random_id).unwrap(), expected, "seed {seed}, step {step}");
        }
        saves.finish().unwrap();
    }
}
