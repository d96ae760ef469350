//! The player character: movement, pickups and doors; and the camera that follows it.
//!
//! From the Savestone plugin: `travel` changes the level, after which `Restored` has `Cause::Travel`;
//! `Carried` saves an entity and takes it along to the new level; and `ThumbnailCamera` marks the camera for
//! a save's thumbnail. `drive.sh` is the end-to-end test.

use bevy::prelude::*;
use bevy_savestone::prelude::*;

use crate::focus::Focus;
use crate::hud::Notice;
use crate::levels::FLOOR_HALF_SIZE;
use crate::model::*;
use crate::options::Options;
use crate::visuals::{VisualAssets, create_player_visuals};

const START_POSITION: Vec3 = Vec3::new(-2.0, 0.85, 7.0);
const SPEED: f32 = 7.0;

pub fn build_plugin(app: &mut App) {
    app.add_systems(Startup, spawn_player)
        .add_systems(Update, (move_player, collect_pickups, use_doors).chain().run_if(in_state(Focus::Play)));
    app.add_systems(
        Update,
        (move_camera.after(move_player), print_position.run_if(|options: Res<Options>| options.trace)),
    );
    app.add_observer(|restored: On<Restored>, mut player: Single<&mut Transform, With<Player>>| {
        if restored.cause == Cause::Travel {
            player.translation = START_POSITION;
        }
    });
}

fn spawn_player(assets: Res<VisualAssets>, mut commands: Commands) {
    commands.spawn((
        Carried,
        Player,
        Inventory { balls: 30, keys: 0 },
        Transform::from_translation(START_POSITION),
        create_player_visuals(&assets),
    ));
    let fog = DistanceFog { falloff: FogFalloff::Linear { start: 28.0, end: 75.0 }, ..default() };
    commands.spawn((Camera3d::default(), ThumbnailCamera, fog));
}

fn move_player(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    mut player: Single<&mut Transform, With<Player>>,
) {
    let key_directions = [
        (KeyCode::KeyW, Vec3::NEG_Z),
        (KeyCode::KeyS, Vec3::Z),
        (KeyCode::KeyA, Vec3::NEG_X),
        (KeyCode::KeyD, Vec3::X),
    ];
    let direction: Vec3 = key_directions
        .into_iter()
        .filter(|(key, _)| keys.pressed(*key))
        .map(|(_, direction)| direction)
        .sum();
    if let Some(direction) = direction.try_normalize() {
        let max_position = Vec3::new(FLOOR_HALF_SIZE.x - 0.5, START_POSITION.y, FLOOR_HALF_SIZE.y - 0.5);
        player.translation =
            (player.translation + direction * SPEED * time.delta_secs()).clamp(-max_position, max_position);
        player.look_to(direction, Vec3::Y);
    }
}

fn move_camera(
    player: Single<&Transform, With<Player>>,
    mut camera: Single<&mut Transform, (With<Camera3d>, Without<Player>)>,
) {
    let look_target = (player.translation * 0.3).with_y(1.5) + Vec3::new(0.6, 0.0, -2.5);
    **camera =
        Transform::from_translation(look_target + Vec3::new(0.0, 8.5, 21.0)).looking_at(look_target, Vec3::Y);
}

fn collect_pickups(
    player: Single<(&Transform, &mut Inventory)>,
    pickups: Query<(Entity, &Pickup, &Transform)>,
    mut score: ResMut<Score>,
    mut commands: Commands,
) {
    let (player, mut inventory) = player.into_inner();
    for (entity, pickup, transform) in &pickups {
        if transform.translation.distance(player.translation) >= 1.5 {
            continue;
        }
        match pickup {
            Pickup::Key => inventory.keys = inventory.keys.saturating_add(1).min(9),
            Pickup::Balls => inventory.balls = inventory.balls.saturating_add(20).min(99),
            Pickup::Gem => score.0 = score.0.saturating_add(100),
        }
        commands.entity(entity).despawn();
    }
}

fn use_doors(
    player: Single<(&Transform, &mut Inventory)>,
    mut doors: Query<(&mut Door, &Transform)>,
    mut notice: ResMut<Notice>,
    mut commands: Commands,
) {
    let (player, mut inventory) = player.into_inner();
    for (mut door, transform) in &mut doors {
        if transform.translation.xz().distance(player.translation.xz()) >= 1.5 {
            continue;
        }
        if door.is_locked && inventory.keys == 0 {
            notice.set_if_neq(Notice("The door is locked. Find its key.".to_owned()));
        } else {
            if door.is_locked {
                door.is_locked = false;
                inventory.keys -= 1;
            }
            commands.travel(&door.to);
        }
    }
}

/// Prints a line for `drive.sh` to parse.
fn print_position(player: Single<&Transform, With<Player>>) {
    println!("frame {:.1} {:.1}", player.translation.x, player.translation.z);
}
