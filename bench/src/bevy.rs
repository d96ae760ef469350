//! The `bevy` suite: compares the Bevy plugin with moonshine-save, and with `DynamicWorld` serialized by
//! postcard.
//!
//! Four entities in five are walls of the reference world, with two asset paths and a health. The others are
//! its shots, with a velocity. A stall is the time for which a save blocks the main thread.
//!
//! The *reference world* is the generated data set in `reference_world.rs`. `Reflected` saves a component
//! through Bevy's reflection instead of serde, and `trust_change_detection` lets a save skip the components
//! that Bevy reports as unchanged. `directory` receives the save files, and `targets` collects the pass or
//! fail result of each threshold.

use std::path::Path;

use bevy::app::TaskPoolPlugin;
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::world_serialization::DynamicWorldBuilder;
use bevy::world_serialization::serde::{DynamicWorldSerializer, WorldDeserializer};
use bevy_savestone::prelude::{Reflected, Save, SaveApp, SaveCommands, SavePlugin, Savestone};
use moonshine_save::prelude as moonshine;
use serde::de::DeserializeSeed;
use serde::{Deserialize, Serialize};

use crate::chart::Panel;
use crate::reference_world;
use crate::targets::Targets;
use crate::timing::{compute_median, measure_ms, trim_heap};

macro_rules! components {
    ($($name:ident($type:ty);)*) => {$(
        /// Does not register `ReflectSerialize`, so `Reflected` uses reflection only.
        #[derive(Component, Reflect, Clone, Serialize, Deserialize)]
        #[reflect(Component)]
        #[type_path = "game"]
        struct $name($type);
    )*};
}
components! {
    MeshPath(String);
    MaterialPath(String);
    Health(u16);
    Velocity(Vec3);
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Implementation {
    Savestone,
    /// Savestone with `trust_change_detection` on every component.
    Trusting,
    /// Savestone with every component saved through `Reflected`.
    Reflecting,
    DynamicWorld,
    Moonshine,
}

/// The times in milliseconds, and the size of the save in bytes.
#[derive(Clone, Copy)]
struct Measurements {
    first_stall: f64,
    later_stall: f64,
    save: f64,
    load: f64,
    bytes: f64,
}

fn create_base_app() -> App {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default()));
    app.register_type::<Transform>().register_type::<Health>().register_type::<Velocity>();
    app.register_type::<MeshPath>().register_type::<MaterialPath>();
    app
}

fn create_app(implementation: Implementation, directory: &Path) -> App {
    let mut app = create_base_app();
    match implementation {
        Implementation::Savestone | Implementation::Trusting => {
            app.add_plugins(SavePlugin::in_folder(directory)).save_component::<Transform>("transform");
            app.save_component::<MeshPath>("mesh").save_component::<MaterialPath>("material");
            app.save_component::<Health>("health").save_component::<Velocity>("velocity");
        }
        Implementation::Reflecting => {
            app.add_plugins(SavePlugin::in_folder(directory))
                .save_component::<Reflected<Transform>>("transform");
            app.save_component::<Reflected<MeshPath>>("mesh")
                .save_component::<Reflected<MaterialPath>>("material");
            app.save_component::<Reflected<Health>>("health")
                .save_component::<Reflected<Velocity>>("velocity");
        }
        Implementation::DynamicWorld => {}
        Implementation::Moonshine => {
            _ = app
                .add_observer(moonshine::save_on_default_event)
                .add_observer(moonshine::load_on_default_event)
        }
    }
    if implementation == Implementation::Trusting {
        app.trust_change_detection::<Transform>()
            .trust_change_detection::<Health>()
            .trust_change_detection::<Velocity>();
        app.trust_change_detection::<MeshPath>().trust_change_detection::<MaterialPath>();
    }
    app.update();
    app
}

fn spawn_entities(world: &mut World, entity_count: usize, marker: impl Component + Clone) {
    let rng = &mut fastrand::Rng::with_seed(1);
    let convert_transform = |from: reference_world::Transform| Transform {
        translation: from.position.into(),
        rotation: Quat::from_array(from.rotation),
        scale: from.scale.into(),
    };
    let walls = reference_world::generate_walls(rng, entity_count / 5 * 4).into_iter();
    world.spawn_batch(walls.map(|wall| {
        (
            marker.clone(),
            convert_transform(wall.transform),
            MeshPath(wall.mesh),
            MaterialPath(wall.material),
            Health(wall.health),
        )
    }));
    let shots = (0..entity_count / 5).map(|_| reference_world::generate_shot(rng, 1));
    world.spawn_batch(
        shots.map(|shot| (marker.clone(), convert_transform(shot.transform), Velocity(shot.velocity.into()))),
    );
}

fn move_projectiles(world: &mut World) {
    for (mut transform, velocity) in world.query::<(&mut Transform, &Velocity)>().iter_mut(world) {
        transform.translation += velocity.0 / 60.0;
    }
}

/// Returns a checksum of the saved components that does not depend on the order of the entities.
fn compute_checksum(world: &mut World) -> u64 {
    type Row<'a> =
        (&'a Transform, Option<(&'a MeshPath, &'a MaterialPath, &'a Health)>, Option<&'a Velocity>);
    let mut query = world.query::<Row>();
    let hash_row = |(transform, wall, velocity): Row| {
        let wall = wall.map_or(0, |(mesh, material, health)| {
            mesh.0.bytes().chain(material.0.bytes()).map(u64::from).sum::<u64>() + u64::from(health.0)
        });
        u64::from(transform.translation.x.to_bits())
            + wall
            + velocity.map_or(0, |velocity| u64::from(velocity.0.z.to_bits()))
    };
    query.iter(world).map(hash_row).sum()
}

/// Runs frames until the plugin is idle. The sleep represents the time that a game spends rendering.
fn update_until_idle(app: &mut App) {
    while app.world().resource::<Savestone>().is_busy() {
        std::thread::sleep(std::time::Duration::from_micros(200));
        app.update();
    }
}

/// Saves once. Returns the stall and the total time in milliseconds, and the bytes if they are not in a file.
fn measure_save(implementation: Implementation, app: &mut App, file: &Path) -> (f64, f64, Vec<u8>) {
    trim_heap();
    match implementation {
        Implementation::DynamicWorld => {
            let world = app.world();
            let types = app.world().resource::<AppTypeRegistry>().read();
            let entities = world
                .try_query_filtered::<Entity, With<Transform>>()
                .unwrap()
                .iter(world)
                .collect::<Vec<_>>();
            let (stall, copy) = measure_ms(|| {
                DynamicWorldBuilder::from_world(world, &types).extract_entities(entities.into_iter()).build()
            });
            let (serialize_ms, bytes) =
                measure_ms(|| postcard::to_allocvec(&DynamicWorldSerializer::new(&copy, &types)).unwrap());
            (stall, stall + serialize_ms, bytes)
        }
        Implementation::Moonshine => {
            moonshine::TriggerSave::trigger_save(
                &mut app.world_mut().commands(),
                moonshine::SaveWorld::default_into_file(file),
            );
            let (stall, ()) = measure_ms(|| app.world_mut().flush());
            (stall, stall, Vec::new())
        }
        _ => {
            app.world_mut().commands().save("slot");
            app.world_mut().flush();
            let (stall, ()) = measure_ms(|| app.update());
            (stall, stall + measure_ms(|| update_until_idle(app)).0, Vec::new())
        }
    }
}

/// Returns the milliseconds of one load. `DynamicWorld` reads `bytes`, and the others read `file`.
fn measure_load(implementation: Implementation, app: &mut App, file: &Path, bytes: &[u8]) -> f64 {
    trim_heap();
    match implementation {
        Implementation::DynamicWorld => {
            let types = app.world().resource::<AppTypeRegistry>().clone();
            let mut server = app.world().resource::<AssetServer>().clone();
            let read = || {
                let reader = WorldDeserializer { type_registry: &types.read(), load_from_path: &mut server };
                let copy = reader.deserialize(&mut postcard::Deserializer::from_bytes(bytes)).unwrap();
                copy.write_to_world(app.world_mut(), &mut EntityHashMap::default()).unwrap();
                copy
            };
            measure_ms(read).0
        }
        Implementation::Moonshine => {
            moonshine::TriggerLoad::trigger_load(
                &mut app.world_mut().commands(),
                moonshine::LoadWorld::default_from_file(file),
            );
            measure_ms(|| app.world_mut().flush()).0
        }
        _ => {
            app.world_mut().commands().load("slot");
            app.world_mut().flush();
            measure_ms(|| (app.update(), update_until_idle(app))).0
        }
    }
}

/// Saves twice, with the shots moved in between, then loads into a new app and verifies the result.
fn measure_implementation(
    implementation: Implementation,
    entity_count: usize,
    directory: &Path,
) -> Measurements {
    let directory = tempfile::tempdir_in(directory).unwrap();
    let file = directory.path().join("slot.save");
    let mut game = create_app(implementation, directory.path());
    match implementation {
        Implementation::Moonshine => spawn_entities(game.world_mut(), entity_count, moonshine::Save),
        _ => spawn_entities(game.world_mut(), entity_count, Save),
    }
    let (first_stall, save_ms, _) = measure_save(implementation, &mut game, &file);
    move_projectiles(game.world_mut());
    let (later_stall, _, bytes) = measure_save(implementation, &mut game, &file);
    let expected = compute_checksum(game.world_mut());
    drop(game);
    let mut game = create_app(implementation, directory.path());
    let load = measure_load(implementation, &mut game, &file, &bytes);
    assert_eq!(
        compute_checksum(game.world_mut()),
        expected,
        "{implementation:?} loaded a world that differs from the saved one"
    );
    let bytes = std::fs::metadata(file).map_or(bytes.len() as u64, |file| file.len()) as f64;
    Measurements { first_stall, later_stall, save: save_ms, load, bytes }
}

/// Returns the microseconds that the plugin adds to a frame in which nothing is saved.
fn measure_idle_overhead(directory: &Path) -> f64 {
    let mut without = create_base_app();
    without.add_systems(Last, || {});
    let mut apps = [create_app(Implementation::Savestone, directory), without];
    for app in &mut apps {
        spawn_entities(app.world_mut(), 1_000_000, Save);
    }
    let frames: Vec<_> =
        (0..2000).map(|_| apps.each_mut().map(|app| measure_ms(|| app.update()).0 * 1e3)).collect();
    let [with, without] = [0, 1].map(|app| compute_median(frames.iter().map(|frame| frame[app])));
    println!("an idle frame: {with:.1} µs with the plugin, {without:.1} µs without\n");
    with - without
}

pub fn run_suite(directory: &Path, targets: &mut Targets) {
    use Implementation::*;
    for (name, entity_count) in [("15,000", 15_000), ("100,000", 100_000), ("1,000,000", 1_000_000)] {
        if !targets.matches_filter(name) {
            continue;
        }
        println!("{name} entities  first stall  later stall      save      load      bytes");
        let [savestone, trusting, reflecting, peer, moonshine] =
            [Savestone, Trusting, Reflecting, DynamicWorld, Moonshine].map(|implementation| {
                let run_count = if implementation == Moonshine && entity_count > 100_000 { 1 } else { 5 };
                let runs: Vec<Measurements> = (0..run_count)
                    .map(|_| measure_implementation(implementation, entity_count, directory))
                    .collect();
                let get_median = |metric: fn(&Measurements) -> f64| compute_median(runs.iter().map(metric));
                let first_stall = get_median(|run| run.first_stall);
                let later_stall = get_median(|run| run.later_stall);
                let save = get_median(|run| run.save);
                let load = get_median(|run| run.load);
                let bytes = get_median(|run| run.bytes);
                println!(
                    "{:16}{first_stall:10.2} ms{later_stall:10.2} ms{save:7.1} ms{load:7.1} ms{bytes:11}",
                    format!("{implementation:?}")
                );
                Measurements { first_stall, later_stall, save, load, bytes }
            });
        println!();
        if entity_count == 1_000_000 {
            let charted =
                [("savestone", savestone), ("DynamicWorld, postcard", peer), ("moonshine-save", moonshine)];
            let create_panel = |title, unit, metric: fn(&Measurements) -> f64| Panel {
                title,
                unit,
                bars: charted.map(|(name, run)| (name.to_owned(), metric(&run))).into(),
            };
            let panels = vec![
                create_panel("Stall of the game", "ms", |run| run.first_stall),
                create_panel("Save", "ms", |run| run.save),
                create_panel("Load", "ms", |run| run.load),
                create_panel("File", "MB", |run| run.bytes / 1e6),
            ];
            targets.chart = Some(("1,000,000 entities in Bevy", panels));
            let stall = peer.first_stall.min(peer.later_stall);
            targets.check_min("times shorter, the first stall", stall / savestone.first_stall, 30.0);
            targets.check_min("times shorter, a later stall", stall / savestone.later_stall, 30.0);
            targets.check_min(
                "times shorter, a later stall when change detection is trusted",
                stall / trusting.later_stall,
                200.0,
            );
            targets.check_min("times as fast, a durable save", peer.save / savestone.save, 10.0);
            targets.check_min("times as fast, a load", peer.load / savestone.load, 12.0);
            targets.check_max("of the size", savestone.bytes / peer.bytes, 0.1);
            targets.check_min(
                "times shorter, a stall by reflection",
                stall / reflecting.first_stall.max(reflecting.later_stall),
                2.0,
            );
            targets.check_min("times as fast, a save by reflection", peer.save / reflecting.save, 2.0);
            targets.check_min("times as fast, a load by reflection", peer.load / reflecting.load, 2.0);
            // 16 µs is 0.1% of a frame at 60 frames per second.
            targets.check_max("µs added to an idle frame", measure_idle_overhead(directory), 16.0);
        }
    }
}
