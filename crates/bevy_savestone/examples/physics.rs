//! An avian2d pendulum that is saved in mid-swing, and swings on after a restart.

mod headless;

use std::path::Path;
use std::time::Duration;

use avian2d::prelude::*;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_savestone::prelude::*;
use headless::{list_components, run_commands};

const ROPE_LENGTH: f32 = 10.0;

fn build_level(mut commands: Commands) {
    let pivot = commands.spawn((Placed::new("pivot"), RigidBody::Static, Transform::default())).id();
    let transform = Transform::from_xyz(ROPE_LENGTH, 0.0, 0.0);
    let bob = commands.spawn((Save, RigidBody::Dynamic, Mass(1.0), transform)).id();
    commands.spawn((Save, DistanceJoint::new(pivot, bob).with_limits(ROPE_LENGTH, ROPE_LENGTH)));
}

fn create_app(directory: &Path) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, AssetPlugin::default(), TransformPlugin, PhysicsPlugins::default()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 64))
        .add_plugins(SavePlugin::in_folder(directory))
        .save_component::<Transform>("transform")
        .save_component::<Reflected<RigidBody>>("body")
        .save_component::<Reflected<Mass>>("mass")
        .save_component::<Reflected<LinearVelocity>>("velocity")
        .save_component::<Reflected<DistanceJoint>>("joint")
        // Avian computes its other components from these.
        .never_save_from("avian2d")
        .add_systems(BuildLevel, build_level);
    app.finish();
    app
}

fn run_half_a_second(app: &mut App) -> Vec3 {
    for _ in 0..32 {
        app.update();
    }
    let positions = list_components::<Transform>(app).into_iter().map(|transform| transform.translation);
    positions.max_by(|a, b| a.length().total_cmp(&b.length())).expect("the bob exists")
}

fn main() -> std::io::Result<()> {
    let directory = tempfile::tempdir()?;
    let mut app = create_app(directory.path());
    let saved_position = run_half_a_second(&mut app);
    run_commands(&mut app, |commands| commands.save("swing"));

    let mut app = create_app(directory.path());
    run_commands(&mut app, |commands| commands.load("swing"));
    let position = run_half_a_second(&mut app);
    println!("Saved at {saved_position:.2}; half a second after the load, at {position:.2}");
    assert!(position.y < saved_position.y - 2.0, "the bob has lost its velocity");
    assert!((position.length() - ROPE_LENGTH).abs() < 0.05, "the joint does not hold");
    Ok(())
}
