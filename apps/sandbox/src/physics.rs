//! Simulates one rapier scene for each level, and the game rules that run on each tick.
//!
//! Each scene is saved in full, including its contacts, so that a loaded game continues bit for bit.
//!
//! `Scenes` is a saved resource, keyed by level name. `Solid` describes an entity's rigid body, and `SaveId`
//! has its `Id`, which unlike its `Entity` stays the same after a load. A `Pad` is a floor switch for a
//! moving `Platform`, and `Standing` is a wall's initial position. `drive.sh` is the end-to-end test.

use std::collections::{BTreeMap, BTreeSet};
use std::f32::consts::TAU;
use std::hash::{DefaultHasher, Hash, Hasher};

use bevy::prelude::*;
use bevy_savestone::SaveId;
use bevy_savestone::prelude::*;
use bevy_savestone::savestone::Id;
use rapier3d::prelude::{
    ColliderBuilder, PhysicsWorld, Pose, RigidBodyBuilder, RigidBodyHandle, Rotation, Vector,
};
use serde::{Deserialize, Serialize};

use crate::focus::Focus;
use crate::levels::{FLOOR_HALF_SIZE, WORKSHOP};
use crate::model::*;
use crate::options::Options;

const SECONDS_PER_TICK: f32 = 1.0 / 64.0;

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub struct Scenes(BTreeMap<String, Scene>);

#[derive(Serialize, Deserialize)]
struct Scene {
    rapier: PhysicsWorld,
    bodies: BTreeMap<Id, RigidBodyHandle>,
}

/// Rapier's pipelines do not implement `Clone`. They keep no state between steps, so the clone gets new ones.
impl Clone for Scene {
    fn clone(&self) -> Self {
        let from = &self.rapier;
        let rapier = PhysicsWorld {
            gravity: from.gravity,
            integration_parameters: from.integration_parameters,
            islands: from.islands.clone(),
            broad_phase: from.broad_phase.clone(),
            narrow_phase: from.narrow_phase.clone(),
            bodies: from.bodies.clone(),
            colliders: from.colliders.clone(),
            ..default()
        };
        Self { rapier, bodies: self.bodies.clone() }
    }
}

impl Default for Scene {
    fn default() -> Self {
        let mut rapier = PhysicsWorld::new();
        rapier.integration_parameters.dt = SECONDS_PER_TICK;
        rapier.insert(
            RigidBodyBuilder::fixed().translation(Vector::NEG_Y),
            ColliderBuilder::cuboid(FLOOR_HALF_SIZE.x, 1.0, FLOOR_HALF_SIZE.y),
        );
        Self { rapier, bodies: BTreeMap::new() }
    }
}

pub fn build_plugin(app: &mut App) {
    let tick_systems = (
        press_pads,
        move_platforms,
        step_scene,
        despawn_expired_solids,
        score_displaced_walls,
        print_state_hash.run_if(|options: Res<Options>| options.trace),
    );
    // The workshop has no physics, so objects stay where the player builds them.
    app.add_systems(
        FixedUpdate,
        tick_systems.chain().run_if(in_state(Focus::Play)).run_if(not(in_level(WORKSHOP))),
    );
}

fn add_body(rapier: &mut PhysicsWorld, solid: Solid, transform: &Transform) -> RigidBodyHandle {
    let half_size = solid.size() / 2.0;
    let dynamic = RigidBodyBuilder::dynamic();
    let (body, collider) = match solid {
        Solid::Block { .. } => (dynamic, ColliderBuilder::cuboid(half_size.x, half_size.y, half_size.z)),
        Solid::Column { radius, .. } => (dynamic, ColliderBuilder::cylinder(half_size.y, radius)),
        Solid::Ball { radius, launch } => (
            dynamic.linvel(launch.to_array().into()),
            ColliderBuilder::ball(radius).density(9.0).restitution(0.4),
        ),
        Solid::Moving { .. } => (
            RigidBodyBuilder::kinematic_position_based(),
            ColliderBuilder::cuboid(half_size.x, half_size.y, half_size.z),
        ),
    };
    let pose = Pose::from_parts(
        transform.translation.to_array().into(),
        Rotation::from_array(transform.rotation.to_array()),
    );
    rapier.insert(body.pose(pose), collider).0
}

/// Adds and removes rigid bodies to match the `Solid` entities, steps the scene, and copies the poses back.
fn step_scene(
    mut scenes: ResMut<Scenes>,
    level: Res<CurrentLevel>,
    mut tick: ResMut<Tick>,
    mut solids: Query<(&SaveId, &Solid, &mut Transform)>,
) {
    let Scene { rapier, bodies } = scenes.0.entry(level.to_string()).or_default();
    // Sorted by id, since the order of a query may differ after a restart.
    let mut solids: BTreeMap<_, _> =
        solids.iter_mut().map(|(id, solid, transform)| (id.get(), (*solid, transform))).collect();
    for (_, body) in bodies.extract_if(.., |id, _| !solids.contains_key(id)) {
        drop(rapier.remove_body(body));
    }
    for (id, (solid, transform)) in &solids {
        let body = *bodies.entry(*id).or_insert_with(|| add_body(rapier, *solid, transform));
        if let (Solid::Moving { .. }, Some(body)) = (solid, rapier.bodies.get_mut(body)) {
            body.set_next_kinematic_translation(transform.translation.to_array().into());
        }
    }
    rapier.step();
    for (id, (_, transform)) in &mut solids {
        if let Some(body) = rapier.bodies.get(bodies[id]) {
            transform.translation = body.translation().to_array().into();
            transform.rotation = Quat::from_array(body.rotation().to_array());
        }
    }
    tick.0 += 1;
}

fn move_platforms(mut platforms: Query<(&mut Platform, &mut Transform)>) {
    for (mut platform, mut transform) in platforms.iter_mut().filter(|(platform, _)| platform.is_on) {
        platform.phase = (platform.phase + SECONDS_PER_TICK / 6.0).fract();
        transform.translation = platform.from.lerp(platform.to, 0.5 - 0.5 * (platform.phase * TAU).cos());
    }
}

type CanPressPad = Or<(With<Player>, With<Ball>)>;

fn press_pads(
    mut pads: Query<(&mut Pad, &Transform)>,
    pressers: Query<&Transform, CanPressPad>,
    mut platforms: Query<&mut Platform>,
) {
    for (mut pad, transform) in &mut pads {
        let is_pressed =
            pressers.iter().any(|presser| presser.translation.distance(transform.translation) < 1.3);
        if is_pressed
            && !pad.is_pressed
            && let Some(mut platform) = pad.platform.and_then(|platform| platforms.get_mut(platform).ok())
        {
            platform.is_on = !platform.is_on;
        }
        pad.is_pressed = is_pressed;
    }
}

fn despawn_expired_solids(
    mut solids: Query<(Entity, &Transform, Option<&mut Ball>), With<Solid>>,
    mut commands: Commands,
) {
    for (entity, transform, ball) in &mut solids {
        let mut is_expired = false;
        if let Some(mut ball) = ball {
            ball.ticks_left = ball.ticks_left.saturating_sub(1);
            is_expired = ball.ticks_left == 0;
        }
        if is_expired || transform.translation.y < -30.0 {
            commands.entity(entity).despawn();
        }
    }
}

fn score_displaced_walls(
    walls: Query<(Entity, &Standing, &Transform)>,
    mut score: ResMut<Score>,
    mut commands: Commands,
) {
    for (wall, ..) in
        walls.iter().filter(|(_, standing, transform)| transform.translation.distance(standing.0) > 0.8)
    {
        score.0 = score.0.saturating_add(10);
        commands.entity(wall).remove::<Standing>();
    }
}

/// Prints a line for `drive.sh` to compare between runs. The hash does not depend on the order of the
/// entities.
fn print_state_hash(
    tick: Res<Tick>,
    score: Res<Score>,
    solids: Query<(&Transform, Has<Ball>), With<Solid>>,
    platforms: Query<&Platform>,
) {
    let get_pose_bits = |transform: &Transform| {
        (transform.translation.to_array().map(f32::to_bits), transform.rotation.to_array().map(f32::to_bits))
    };
    let mut hasher = DefaultHasher::new();
    solids.iter().map(|(transform, _)| get_pose_bits(transform)).collect::<BTreeSet<_>>().hash(&mut hasher);
    let flying =
        solids.iter().filter(|(transform, is_ball)| *is_ball && transform.translation.y > 1.0).count();
    println!(
        "tick {} score {} flying {flying} platforms {} hash {:x}",
        tick.0,
        score.0,
        platforms.count(),
        hasher.finish()
    );
}
