//! The `worlds` suite: measures snapshots, background saves, checkpoints, levels and slot listing with
//! `World`.
//!
//! Each tick modifies every object except the walls.
//!
//! `World` is Savestone's container of levels, each with a table for every object type in its `Registry`;
//! `plain::World` has the same generated objects in ordinary `Vec`s. An *open* level is decoded in memory,
//! and `enter` opens one and closes the others. A *snapshot* is a copy-on-write copy to save, and a
//! *checkpoint* is one that is kept in memory for rewinding. A *slot* is a named save, and a *peer* is
//! another serialization library. `targets` collects the pass or fail result of each threshold.

use std::hint::black_box;
use std::path::Path;

use savestone::{Checkpoints, Object, Registry, Saves, World};

use crate::reference_world::{self as plain, Character, Platform, Shot, Transform, Wall, generate_world};
use crate::slots::compare_backends;
use crate::targets::Targets;
use crate::timing::{compute_median, measure_ms, trim_heap};

const ROUND_COUNT: usize = 9;

pub fn create_registry() -> Registry {
    Registry::default()
        .table::<Wall>("walls")
        .table::<Shot>("shots")
        .table::<Platform>("platforms")
        .table::<Character>("characters")
}

/// Returns a world with `objects` divided evenly among `level_count` levels, all of them open.
pub fn create_world(objects: &plain::World, level_count: usize) -> World {
    fn spawn_across_levels<T: Object>(world: &mut World, objects: &[T], level_count: usize) {
        for (level, objects) in objects.chunks(objects.len() / level_count).enumerate() {
            let level = world.open(&format!("level {level}")).unwrap();
            for object in objects.iter() {
                level.spawn(object.clone());
            }
        }
    }
    let mut world = World::new(&create_registry());
    world.enter("level 0").unwrap();
    spawn_across_levels(&mut world, &objects.walls, level_count);
    spawn_across_levels(&mut world, &objects.shots, level_count);
    spawn_across_levels(&mut world, &objects.platforms, level_count);
    spawn_across_levels(&mut world, &objects.characters, level_count);
    world
}

fn run_tick(world: &mut World) {
    let move_object = |transform: &mut Transform| transform.position[0] += 0.013;
    let level = world.get_current_level_mut();
    for shot in level.table_mut::<Shot>().values_mut() {
        move_object(&mut shot.transform);
    }
    for platform in level.table_mut::<Platform>().values_mut() {
        move_object(&mut platform.transform);
    }
    for character in level.table_mut::<Character>().values_mut() {
        move_object(&mut character.transform);
    }
}

fn measure_median_ms<T>(mut work: impl FnMut() -> T) -> f64 {
    compute_median((0..ROUND_COUNT).map(|_| measure_ms(&mut work).0))
}

/// Like [`measure_median_ms`], but trims the heap before each run.
fn measure_cold_median_ms<T>(work: impl Fn() -> T) -> f64 {
    compute_median((0..ROUND_COUNT).map(|_| {
        trim_heap();
        measure_ms(&work).0
    }))
}

/// Returns the longest tick while a background save runs. The first tick includes the time to start the save.
fn measure_worst_tick_ms(world: &mut World, saves: &Saves) -> f64 {
    let mut worst_tick_ms = 0f64;
    for _ in 0..ROUND_COUNT {
        run_tick(world);
        let (mut stall_ms, mut task) = measure_ms(|| saves.start_save("slot", world.snapshot()).poll());
        while let Err(pending) = task {
            let (tick_ms, ()) = measure_ms(|| run_tick(world));
            worst_tick_ms = worst_tick_ms.max(stall_ms + tick_ms);
            stall_ms = 0.0;
            std::thread::sleep(std::time::Duration::from_millis(8));
            task = pending.poll();
        }
    }
    worst_tick_ms
}

/// Returns the time to iterate over the wall table, by `fold` or `for`, whichever is slower, divided by the
/// time to iterate over `walls`.
fn measure_iteration_ratio(world: &World, walls: &[Wall]) -> f64 {
    let add_health = |sum: u64, wall: &Wall| sum + u64::from(wall.health);
    compute_median((0..101).map(|_| {
        let (fold_ms, _) =
            measure_ms(|| black_box(world.get_current_level().table::<Wall>()).values().fold(0, add_health));
        let mut sum = 0;
        let (loop_ms, _) = measure_ms(|| {
            for (_, wall) in black_box(world.get_current_level().table::<Wall>()).iter() {
                sum = add_health(sum, wall);
            }
            sum
        });
        let (vec_ms, _) = measure_ms(|| black_box(walls).iter().fold(0, add_health));
        fold_ms.max(loop_ms) / vec_ms
    }))
}

fn measure_world(object_count: usize, directory: &Path, targets: &mut Targets) {
    let objects = generate_world(object_count, 1);
    let saves = Saves::open(directory.join("worlds")).unwrap();
    let registry = create_registry();
    let comparison =
        compare_backends(&format!("{object_count} objects, as one plain struct"), &objects, 5, directory);
    let mut world = create_world(&objects, 1);
    let clone_ms = measure_median_ms(|| objects.clone());
    let plain_tick_ms = measure_median_ms(|| run_tick(&mut world));
    let snapshot_ms = measure_median_ms(|| world.snapshot());
    // The snapshot is held throughout, so every chunk that changes is copied.
    let with_copies_ms = measure_median_ms(|| (world.snapshot(), run_tick(&mut world))) - plain_tick_ms;

    let first_save_ms = measure_ms(|| saves.start_save("slot", world.snapshot()).wait().unwrap()).0;
    let save_ms = compute_median((0..ROUND_COUNT).map(|_| {
        run_tick(&mut world);
        measure_ms(|| saves.start_save("slot", world.snapshot()).wait().unwrap()).0
    }));
    let worst_tick_ms = measure_worst_tick_ms(&mut world, &saves);
    let load_ms = measure_cold_median_ms(|| saves.load_world("slot", &registry).unwrap());
    let mut checkpoints = Checkpoints::within(1 << 30);
    let checkpoint_ms =
        measure_median_ms(|| (checkpoints.push(&world), run_tick(&mut world))) - plain_tick_ms;
    drop(checkpoints);

    let iteration_ratio = measure_iteration_ratio(&world, &objects.walls);

    let mut multilevel_world = create_world(&objects, 100);
    saves.start_save("all open", multilevel_world.snapshot()).wait().unwrap();
    multilevel_world.enter("level 7").unwrap();
    saves.start_save("one open", multilevel_world.snapshot()).wait().unwrap();
    let all_levels_ms = measure_cold_median_ms(|| saves.load_world("all open", &registry).unwrap());
    let one_level_ms = measure_cold_median_ms(|| {
        let mut world = saves.load_world("one open", &registry).unwrap();
        world.enter("level 7").unwrap();
        world
    });
    let mut level_number = 0;
    let travel_ms = measure_median_ms(|| {
        level_number += 1;
        multilevel_world.enter(&format!("level {level_number}")).unwrap();
    });

    let timings = [
        ("cloning the plain struct", clone_ms),
        ("snapshot", snapshot_ms),
        ("snapshot with its copy-on-write", with_copies_ms),
        ("tick", plain_tick_ms),
        ("worst tick during a save", worst_tick_ms),
        ("first durable save", first_save_ms),
        ("repeated durable save", save_ms),
        ("load", load_ms),
        ("checkpoint with its copy-on-write", checkpoint_ms),
        ("load of 100 levels, all open", all_levels_ms),
        ("load of 100 levels, entering one", one_level_ms),
        ("travel between two of them", travel_ms),
    ];
    println!("{object_count} objects, as a world");
    for (label, time) in timings {
        println!("{label:<36}{time:>10.4} ms");
    }
    println!("{:<36}{iteration_ratio:>10.2}\n", "iterating a table, over a Vec");
    if object_count == 1_000_000 {
        targets.check_min("cloning over a snapshot", clone_ms / snapshot_ms, 100.0);
        targets.check_min("cloning over a snapshot with its copy-on-write", clone_ms / with_copies_ms, 5.0);
        targets.check_min(
            "repeated save, speed over the best peer's",
            comparison.find_best_peer(|row| row.save_ms).save_ms / save_ms,
            6.0,
        );
        targets.check_min(
            "load, speed over the best peer's",
            comparison.find_best_peer(|row| row.load_ms).load_ms / load_ms,
            1.75,
        );
        targets.check_max("worst tick during a save, over a normal tick", worst_tick_ms / plain_tick_ms, 2.0);
        targets.check_max("iterating a table, time over a Vec's", iteration_ratio, 1.2);
        targets.check_min("loading all levels over entering one", all_levels_ms / one_level_ms, 10.0);
    }
}

/// Checks that the time to list 200 slots does not depend on the size of their worlds.
fn measure_listing(directory: &Path, targets: &mut Targets) {
    let saves_by_size = [1_000, 200_000].map(|object_count| {
        let saves = Saves::open(directory.join(format!("list {object_count}"))).unwrap();
        let world = create_world(&generate_world(object_count, 1), 1);
        for slot in 0..200 {
            saves.start_save(&format!("slot {slot}"), world.snapshot().title("Dusk")).wait().unwrap();
        }
        saves
    });
    let times: Vec<_> = (0..41)
        .map(|_| {
            saves_by_size
                .each_ref()
                .map(|saves| measure_ms(|| assert_eq!(saves.list().unwrap().len(), 200)).0)
        })
        .collect();
    let [small, large] = [0, 1].map(|index| compute_median(times.iter().map(|pair| pair[index])));
    println!("listing 200 slots: {small:.2} ms with worlds of 1,000 objects, {large:.2} ms with 200,000\n");
    targets.check_max("listing, time for large worlds over small", large / small, 1.2);
}

pub fn run_suite(directory: &Path, targets: &mut Targets) {
    for (name, object_count) in [("15,000", 15_000), ("1,000,000", 1_000_000)] {
        if targets.matches_filter(name) {
            measure_world(object_count, directory, targets);
        }
    }
    if targets.matches_filter("listing") {
        measure_listing(directory, targets);
    }
}
