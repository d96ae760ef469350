//! Bodies and joints of avian2d, whose hooks and observers panic on a reference that is not valid.

use std::time::Duration;

use avian2d::prelude::*;
use bevy::time::{TimePlugin, TimeUpdateStrategy};

use crate::harness::*;
use crate::scenes::add_scene_plugins;

const ROPE_LENGTH: f32 = 10.0;

fn add_physics(app: &mut App) {
    add_scene_plugins(app);
    app.add_plugins((TimePlugin, PhysicsPlugins::default()));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 64));
    app.save_component::<Reflected<RigidBody>>("body")
        .save_component::<Reflected<LinearVelocity>>("velocity")
        .save_component::<Reflected<Mass>>("mass")
        .save_component::<Reflected<DistanceJoint>>("joint");
}

fn create_body(tag_name: &str, body: RigidBody, x: f32) -> impl Bundle {
    (Save, Tag::new(tag_name), body, Mass(1.0), Transform::from_xyz(x, 0.0, 0.0))
}

/// The joint's entity is spawned first, so that it is stored before its bodies.
fn spawn_pendulum(game: &mut Game, pivot: impl Bundle, bob: impl Bundle) {
    let joint = game.spawn((Save, Tag::new("joint"))).id();
    let pivot = game.spawn((create_body("pivot", RigidBody::Kinematic, 0.0), pivot)).id();
    let bob = game.spawn((create_body("bob", RigidBody::Dynamic, ROPE_LENGTH), bob)).id();
    game.entity_mut(joint).insert(DistanceJoint::new(pivot, bob).with_limits(ROPE_LENGTH, ROPE_LENGTH));
}

#[track_caller]
fn assert_joint_holds(game: &mut Game) {
    let get_position = |game: &mut Game| game.get_component::<Transform>("bob").unwrap().translation;
    let start_position = get_position(game);
    for _ in 0..40 {
        game.app.update();
    }
    let position = get_position(game);
    assert!(position.distance(start_position) > 0.5, "the bob has not moved from {start_position}");
    assert!((position.length() - ROPE_LENGTH).abs() < 0.05, "the bob is at {position}");
}

#[test]
fn joint_holds_after_a_load_a_restart_and_travel() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, add_physics);
    spawn_pendulum(&mut game, (), ());
    assert_joint_holds(&mut game);
    assert_joint_holds(game.save_slot().load_slot());
    assert_joint_holds(game.travel_to("cave").travel_to("main"));
    assert_joint_holds(Game::new(&store, add_physics).load_slot());
}

#[test]
fn joint_waits_for_bodies_that_appear_late() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, add_physics);
    spawn_pendulum(&mut game, Placed::new("pivot"), Placed::new("bob"));
    game.save_slot();

    let mut game = Game::new(&store, add_physics);
    assert_eq!(game.load_slot().get_component::<DistanceJoint>("joint"), None);
    game.save_slot().load_slot();
    game.spawn((create_body("pivot", RigidBody::Kinematic, 0.0), Placed::new("pivot")));
    game.spawn((create_body("bob", RigidBody::Dynamic, ROPE_LENGTH), Placed::new("bob")));
    assert_joint_holds(game.run_until_idle());
}
