//! Streams the garden: a level that is open besides the yard only while the player is near it.
//!
//! The Savestone plugin runs `BuildLevel` for it when it is opened, and stores its `Placed` gems when it is
//! closed, so a gem that was collected does not come back.

use bevy::prelude::*;
use bevy_savestone::prelude::*;

use crate::levels::{GARDEN, YARD, create_pickup};
use crate::model::*;
use crate::visuals::{VisualAssets, create_visual};

/// The garden opens when the player's x coordinate exceeds the first, and closes below the second.
const OPENING_X: f32 = 8.0;
const CLOSING_X: f32 = 6.0;

pub fn build_plugin(app: &mut App) {
    app.add_systems(BuildLevel, spawn_garden.run_if(in_level(GARDEN)))
        .add_systems(Update, stream_garden.run_if(in_level(YARD)));
}

fn spawn_garden(assets: Res<VisualAssets>, mut commands: Commands) {
    for (index, z) in [-9.0, -6.0, -3.0].into_iter().enumerate() {
        commands.spawn(create_pickup(format!("gem {index}"), Pickup::Gem, 14.0, z));
        commands.spawn((
            create_visual(&assets.sphere, &assets.foliage),
            Transform::from_xyz(17.0, 0.3, z).with_scale(Vec3::splat(2.4)),
        ));
    }
}

fn stream_garden(
    player: Single<&Transform, With<Player>>,
    savestone: Res<Savestone>,
    mut commands: Commands,
) {
    if savestone.is_busy() {
        return;
    }
    let is_open = savestone.iter_open_levels().any(|level| level == GARDEN);
    if !is_open && player.translation.x > OPENING_X {
        commands.open_level(GARDEN);
    } else if is_open && player.translation.x < CLOSING_X {
        commands.close_level(GARDEN);
    }
}
