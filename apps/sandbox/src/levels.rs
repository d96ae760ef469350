//! Spawns the levels: the yard, the vault behind its door, the workshop, and the levels that the player built
//! there.
//!
//! Entities with a `Placed` key are restored from saves. The scenery is not saved, and is spawned on each
//! entry.
//!
//! The Savestone plugin runs the `BuildLevel` schedule whenever it needs the level `CurrentLevel`. `Placed`
//! gives an entity a stable key, by which its saved state is applied to it afterwards. A *built level* is one
//! that the player made in the workshop and saved to a *slot*, a named save; `place_built` spawns its
//! entities.

use bevy::light::{CascadeShadowConfigBuilder, GlobalAmbientLight};
use bevy::prelude::*;
use bevy_savestone::prelude::*;

use crate::bundles::{create_pad, create_platform, create_wall};
use crate::model::*;
use crate::visuals::{VisualAssets, create_visual};

pub const YARD: &str = "yard";
pub const WORKSHOP: &str = "workshop";
pub const GARDEN: &str = "garden";
const VAULT: &str = "vault";
/// A built level is played in the level whose name is this prefix followed by the built level's slot name.
pub const BUILT_LEVEL_PREFIX: &str = "playing ";
/// Half of the floor's width and depth.
pub const FLOOR_HALF_SIZE: Vec2 = Vec2::new(16.0, 11.0);
const TREE_COUNT: usize = 70;
const TREES_PER_FRAME: usize = 10;

#[derive(Component)]
struct Tree;

pub fn build_plugin(app: &mut App) {
    app.add_systems(
        BuildLevel,
        (
            spawn_scenery.run_if(not(in_level(GARDEN))),
            spawn_yard.run_if(in_level(YARD)),
            spawn_vault.run_if(in_level(VAULT)),
            spawn_built_level,
        ),
    )
    .add_systems(ContinueBuild, plant_trees.run_if(has_trees));
}

fn spawn_scenery(
    level: Res<CurrentLevel>,
    assets: Res<VisualAssets>,
    mut fog: Single<&mut DistanceFog>,
    mut commands: Commands,
) {
    let (floor_index, sky_colour, sun_colour, sun_illuminance) = match &**level {
        VAULT => (1, 0x14122b, 0x9fa8ff, 2500.0),
        WORKSHOP => (2, 0xb4d0ea, 0xffffff, 7000.0),
        _ => (0, 0xf0a878, 0xffdcb0, 8000.0),
    };
    fog.color = Color::srgb_u32(sky_colour);
    commands.insert_resource(ClearColor(fog.color));
    commands.insert_resource(GlobalAmbientLight {
        color: Color::srgb_u32(0xa9b4ff),
        brightness: 420.0,
        ..default()
    });
    commands.spawn((
        DirectionalLight {
            color: Color::srgb_u32(sun_colour),
            illuminance: sun_illuminance,
            shadow_maps_enabled: true,
            ..default()
        },
        CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 48.0, ..default() }.build(),
        Transform::from_xyz(-9.0, 8.0, 6.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    let create_transform =
        |position: Vec3, size: Vec3| Transform::from_translation(position).with_scale(size);
    commands.spawn((
        create_visual(&assets.cube, &assets.floor_materials[floor_index]),
        create_transform(Vec3::NEG_Y * 0.5, Vec3::new(2.0 * FLOOR_HALF_SIZE.x, 1.0, 2.0 * FLOOR_HALF_SIZE.y)),
    ));
    commands.spawn((
        create_visual(&assets.cube, if floor_index == 0 { &assets.foliage } else { &assets.stone }),
        create_transform(Vec3::NEG_Y * 1.2, Vec3::new(400.0, 1.0, 400.0)),
    ));
    // A backdrop beyond the end of the fog, which is therefore drawn in the colour of the sky.
    commands.spawn((
        create_visual(&assets.cube, &assets.stone),
        create_transform(Vec3::NEG_Z * 120.0, Vec3::new(400.0, 60.0, 1.0)),
    ));
    for step in -3..=3_i8 {
        let base_position = Vec3::new(f32::from(step) * 5.0 + 2.5, 0.0, -FLOOR_HALF_SIZE.y - 0.6);
        commands.spawn((
            create_visual(&assets.cube, &assets.stone),
            create_transform(base_position + Vec3::Y * 1.2, Vec3::new(0.7, 4.0, 0.7)),
        ));
        commands.spawn((
            create_visual(&assets.sphere, &assets.emissive_materials[0]),
            create_transform(base_position + Vec3::Y * 3.55, Vec3::splat(0.7)),
        ));
    }
}

/// Spawns the next trees. It runs in each frame until all exist, as slow terrain generation would, behind the
/// loading screen.
fn plant_trees(trees: Query<(), With<Tree>>, assets: Res<VisualAssets>, mut commands: Commands) {
    let tree_count = trees.count();
    for index in tree_count..tree_count + TREES_PER_FRAME {
        let tree = index as f32;
        let distance = 23.0 + (tree * 7.3) % 30.0;
        let height = 4.0 + (tree * 3.7) % 4.0;
        let base_position =
            Quat::from_rotation_y(tree / TREE_COUNT as f32 * 3.4 - 1.7) * Vec3::NEG_Z * distance;
        commands.spawn((
            Tree,
            create_visual(&assets.cone, &assets.foliage),
            Transform::from_translation(base_position + Vec3::Y * (height / 2.0 - 0.7))
                .with_scale(Vec3::new(3.0, height, 3.0)),
        ));
    }
    if tree_count + TREES_PER_FRAME < TREE_COUNT {
        commands.keep_building(tree_count as f32 / TREE_COUNT as f32);
    }
}

fn has_trees(level: Res<CurrentLevel>) -> bool {
    &**level == YARD || level.starts_with(BUILT_LEVEL_PREFIX)
}

fn spawn_door(commands: &mut Commands, assets: &VisualAssets, to: &str, is_locked: bool) {
    let transform = Transform::from_xyz(0.0, 1.7, -FLOOR_HALF_SIZE.y).with_scale(Vec3::new(2.4, 3.4, 0.3));
    commands.spawn((
        Placed::new("door"),
        Door { to: to.to_owned(), is_locked },
        create_visual(&assets.cube, &assets.emissive_materials[1]),
        transform,
    ));
    commands.spawn((
        create_visual(&assets.cube, &assets.stone),
        Transform::from_xyz(0.0, 1.7, -FLOOR_HALF_SIZE.y - 0.4).with_scale(Vec3::new(3.6, 4.6, 0.8)),
    ));
}

pub fn create_pickup(key: impl Into<String>, pickup: Pickup, x: f32, z: f32) -> impl Bundle {
    (Placed::new(key.into()), pickup, Transform::from_xyz(x, 1.1, z))
}

fn spawn_yard(assets: Res<VisualAssets>, mut commands: Commands) {
    spawn_door(&mut commands, &assets, VAULT, true);
    commands.spawn(create_pickup("key", Pickup::Key, -12.0, 1.0));
    commands.spawn(create_pickup("balls", Pickup::Balls, 11.0, 5.0));
    for row in 0..5_u8 {
        for index in 0..5 - row {
            let base_position = Vec3::new(f32::from(2 * index + row) * 1.02 + 1.5, f32::from(row), -4.0);
            commands.spawn((
                Placed::new(format!("pyramid {row} {index}")),
                create_wall(&assets, 0, usize::from(row % 2), base_position, false),
            ));
        }
    }
    for (key, shape_index, x, y) in [
        ("left post", 2, -7.5, 0.0),
        ("right post", 2, -4.5, 0.0),
        ("lintel", 1, -6.0, 2.0),
        ("finial", 2, -6.0, 2.5),
    ] {
        commands.spawn((
            Placed::new(key),
            create_wall(&assets, shape_index, 4 - shape_index.max(1), Vec3::new(x, y, -5.0), false),
        ));
    }
    let ferry = commands
        .spawn((Placed::new("ferry"), create_platform(&assets, Vec3::new(-11.5, 0.0, -7.0), true)))
        .id();
    commands.spawn((Placed::new("ferry pad"), create_pad(&assets, Vec3::new(-7.0, 0.0, 5.0), Some(ferry))));
}

fn spawn_vault(assets: Res<VisualAssets>, mut commands: Commands) {
    spawn_door(&mut commands, &assets, YARD, false);
    for (index, x) in [-9.0, -4.5, 4.5, 9.0].into_iter().enumerate() {
        commands.spawn(create_pickup(format!("gem {index}"), Pickup::Gem, x, -6.0));
        for storey in 0..2_u8 {
            commands.spawn((
                Placed::new(format!("column {index} {storey}")),
                create_wall(&assets, 2, 3, Vec3::new(x, 2.0 * f32::from(storey), -2.0), false),
            ));
        }
    }
}

fn spawn_built_level(level: Res<CurrentLevel>, assets: Res<VisualAssets>, mut commands: Commands) {
    if let Some(slot) = level.strip_prefix(BUILT_LEVEL_PREFIX) {
        spawn_door(&mut commands, &assets, YARD, false);
        commands.place_built(slot);
    }
}
