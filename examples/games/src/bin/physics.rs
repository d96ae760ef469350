//! Saves a rapier scene during a collision, to show that a loaded scene continues bit for bit.
//!
//! `physics new DIRECTORY` saves as a ball hits a stack of boxes, and `physics load DIRECTORY` loads that
//! save. Both then print the state of every body for 1,000 steps, and their outputs are identical.

use std::io::Write;

use rapier3d::prelude::*;
use savestone::{GameError, Saves};

/// Returns the scene at the first step in which the ball has slowed.
fn simulate_until_impact() -> PhysicsWorld {
    let mut scene = PhysicsWorld::new();
    scene.insert(RigidBodyBuilder::fixed(), ColliderBuilder::cuboid(50.0, 0.1, 50.0));
    for index in 0..12 {
        let position = Vector::new(0.0, 0.6 + (index / 3) as f32, (index % 3) as f32 * 1.05 - 1.05);
        scene.insert(
            RigidBodyBuilder::dynamic().translation(position),
            ColliderBuilder::cuboid(0.5, 0.5, 0.5),
        );
    }
    let ball_body = RigidBodyBuilder::dynamic()
        .translation(Vector::new(-6.0, 3.0, 0.3))
        .linvel(Vector::new(15.0, 0.0, 0.0));
    let (ball, _) = scene.insert(ball_body, ColliderBuilder::ball(0.7).density(3.0));
    while scene.bodies[ball].linvel().x > 14.0 {
        scene.step();
    }
    scene
}

fn main() -> Result<(), GameError> {
    let [_, command, directory] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: physics new|load DIRECTORY".into());
    };
    let saves = Saves::open(directory)?;
    let mut scene = if command == "load" { saves.load("physics")? } else { simulate_until_impact() };
    if command != "load" {
        saves.save("physics", &scene)?;
    }
    let mut stdout = std::io::stdout().lock();
    for _ in 0..1000 {
        scene.step();
        let bodies = scene.bodies.iter().map(|(_, body)| {
            let vectors = [body.translation(), body.linvel(), body.angvel()]
                .map(|vector| vector.to_array().map(f32::to_bits));
            (vectors, body.rotation().to_array().map(f32::to_bits))
        });
        writeln!(stdout, "{:x?}", bodies.collect::<Vec<_>>())?;
    }
    Ok(())
}
