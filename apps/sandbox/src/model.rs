//! The components and resources of the game's state. `saving.rs` registers all of them.
//!
//! Field and variant names are stored in save files.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Player;

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Inventory {
    pub balls: u32,
    pub keys: u32,
}

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub struct Score(pub u32);

/// The number of physics steps so far.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub struct Tick(pub u64);

/// The shape and the type of an entity's rigid body. `Moving` is kinematic, and the others are dynamic.
/// `launch` is the initial velocity.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub enum Solid {
    Block { size: Vec3 },
    Column { radius: f32, height: f32 },
    Ball { radius: f32, launch: Vec3 },
    Moving { size: Vec3 },
}

impl Solid {
    pub fn size(self) -> Vec3 {
        match self {
            Self::Block { size } | Self::Moving { size } => size,
            Self::Column { radius, height } => Vec3::new(2.0 * radius, height, 2.0 * radius),
            Self::Ball { radius, .. } => Vec3::splat(2.0 * radius),
        }
    }
}

/// The initial position of a wall. Once the wall is displaced, the player scores and this component is
/// removed.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Standing(pub Vec3);

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Ball {
    pub ticks_left: u32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Platform {
    pub from: Vec3,
    pub to: Vec3,
    /// The fraction of the round trip between `from` and `to`, in `0.0..1.0`.
    pub phase: f32,
    pub is_on: bool,
}

/// A pad that starts or stops a platform when something touches it.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Pad {
    #[entities]
    pub platform: Option<Entity>,
    pub is_pressed: bool,
}

#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Pickup {
    Key,
    Balls,
    Gem,
}

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Door {
    /// The name of the destination level.
    pub to: String,
    pub is_locked: bool,
}
