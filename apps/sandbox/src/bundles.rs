//! Constructors for the saved entities that both levels and the player's tools spawn.
//!
//! In each, `base_position` is the point on the floor, or on another object, above which the entity is
//! centred.
//!
//! `Save` marks an entity for Savestone to save, and `Solid` gives it a rigid body. `Standing` is a wall's
//! initial position, from which the player scores by displacing it. A platform travels between two points,
//! and a pad is a floor switch that starts or stops one. `shape_index` and `material_index` select from
//! `WALL_SHAPES` and the wall materials in `VisualAssets`.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_savestone::prelude::*;

use crate::model::*;
use crate::visuals::{PLATFORM_SIZE, VisualAssets, WALL_SHAPES};

/// Returns a quarter turn about the vertical axis if `is_rotated`, and otherwise the identity.
pub fn get_rotation(is_rotated: bool) -> Quat {
    Quat::from_rotation_y(if is_rotated { FRAC_PI_2 } else { 0.0 })
}

pub fn create_wall(
    assets: &VisualAssets,
    shape_index: usize,
    material_index: usize,
    base_position: Vec3,
    is_rotated: bool,
) -> impl Bundle + use<> {
    let solid = WALL_SHAPES[shape_index].1;
    let centre = base_position + Vec3::Y * solid.size().y / 2.0;
    (
        Save,
        solid,
        Standing(centre),
        assets.create_wall_visual(shape_index, material_index),
        Transform::from_translation(centre).with_rotation(get_rotation(is_rotated)),
    )
}

pub fn create_platform(assets: &VisualAssets, base_position: Vec3, is_rotated: bool) -> impl Bundle + use<> {
    let from = base_position + Vec3::Y * 0.5;
    let platform = Platform {
        from,
        to: from + get_rotation(is_rotated) * Vec3::NEG_X * 5.0 + Vec3::Y * 2.5,
        phase: 0.0,
        is_on: true,
    };
    (
        Save,
        platform,
        Solid::Moving { size: PLATFORM_SIZE },
        assets.platform.clone(),
        Transform::from_translation(from),
    )
}

pub fn create_pad(
    assets: &VisualAssets,
    base_position: Vec3,
    platform: Option<Entity>,
) -> impl Bundle + use<> {
    (
        Save,
        Pad { platform, is_pressed: false },
        assets.pad.clone(),
        Transform::from_translation(base_position),
    )
}
