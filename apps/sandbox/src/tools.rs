//! The building tools and ball firing, both aimed with the mouse cursor.
//!
//! A click builds a wall, a moving platform, or a pad (a floor switch for the nearest platform), and Space
//! fires a ball, except in the workshop level, which has no physics. `Save` marks an entity for Savestone to
//! save, `Solid` describes its rigid body, and `Focus::Play` means that no menu or console is open.

use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use bevy_savestone::prelude::*;

use crate::bundles::{create_pad, create_platform, create_wall, get_rotation};
use crate::focus::Focus;
use crate::levels::{FLOOR_HALF_SIZE, WORKSHOP};
use crate::model::*;
use crate::visuals::{
    BALL_RADIUS, PLATFORM_SIZE, VisualAssets, WALL_MATERIAL_NAMES, WALL_SHAPES, create_visual,
};

const SECONDS_IN_FLIGHT: f32 = 1.1;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Tool {
    #[default]
    Wall,
    Platform,
    Pad,
}

#[derive(Resource, Default)]
pub struct ToolState {
    pub tool: Tool,
    pub shape_index: usize,
    pub material_index: usize,
    is_rotated: bool,
    /// The grid point under the cursor, at the height of the floor or of the highest object there.
    target: Option<Vec3>,
}

#[derive(Component)]
struct Preview;

pub fn build_plugin(app: &mut App) {
    app.init_resource::<ToolState>().add_systems(
        Startup,
        |assets: Res<VisualAssets>, mut commands: Commands| {
            commands.spawn((Preview, create_visual(&assets.cube, &assets.preview_material), NotShadowCaster));
        },
    );
    app.add_systems(
        Update,
        (select_tool, update_target, update_preview, build_object, fire_ball.run_if(not(in_level(WORKSHOP))))
            .chain()
            .run_if(in_state(Focus::Play)),
    );
}

fn select_tool(keys: Res<ButtonInput<KeyCode>>, mut tool_state: ResMut<ToolState>) {
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::Digit1 => tool_state.tool = Tool::Wall,
            KeyCode::Digit2 => tool_state.tool = Tool::Platform,
            KeyCode::Digit3 => tool_state.tool = Tool::Pad,
            KeyCode::KeyQ => tool_state.shape_index = (tool_state.shape_index + 1) % WALL_SHAPES.len(),
            KeyCode::KeyE => {
                tool_state.material_index = (tool_state.material_index + 1) % WALL_MATERIAL_NAMES.len()
            }
            KeyCode::KeyR => tool_state.is_rotated = !tool_state.is_rotated,
            _ => {}
        }
    }
}

fn update_target(
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform)>,
    walls: Query<(&Solid, &Transform), Without<Ball>>,
    mut tool_state: ResMut<ToolState>,
) {
    tool_state.target = None;
    let (camera, camera_transform) = camera.into_inner();
    let Some(cursor) = window.cursor_position() else { return };
    let Ok(ray) = camera.viewport_to_world(camera_transform, cursor) else { return };
    let Some(floor_point) = ray.plane_intersection_point(Vec3::ZERO, InfinitePlane3d::new(Vec3::Y)) else {
        return;
    };
    let grid_point = floor_point.xz().round();
    if !grid_point.abs().cmplt(FLOOR_HALF_SIZE).all() {
        return;
    }
    let mut height = 0.0_f32;
    for (solid, transform) in &walls {
        let centre = transform.translation;
        let half_size = (transform.rotation * solid.size()).abs() / 2.0;
        if (centre.xz() - grid_point).abs().cmplt(half_size.xz() + 0.2).all() {
            height = height.max(centre.y + half_size.y);
        }
    }
    tool_state.target = Some(Vec3::new(grid_point.x, height, grid_point.y));
}

fn update_preview(
    tool_state: Res<ToolState>,
    preview: Single<(&mut Transform, &mut Visibility), With<Preview>>,
) {
    let (mut transform, mut visibility) = preview.into_inner();
    let size = match tool_state.tool {
        Tool::Wall => WALL_SHAPES[tool_state.shape_index].1.size(),
        Tool::Platform => PLATFORM_SIZE,
        Tool::Pad => Vec3::new(1.6, 0.2, 1.6),
    };
    *transform = Transform {
        translation: tool_state.target.unwrap_or_default() + Vec3::Y * size.y / 2.0,
        rotation: get_rotation(tool_state.is_rotated),
        scale: size,
    };
    *visibility = if tool_state.target.is_some() { Visibility::Visible } else { Visibility::Hidden };
}

fn build_object(
    mouse: Res<ButtonInput<MouseButton>>,
    tool_state: Res<ToolState>,
    assets: Res<VisualAssets>,
    platforms: Query<(Entity, &Platform)>,
    mut commands: Commands,
) {
    if !mouse.just_pressed(MouseButton::Left) {
        return;
    }
    let Some(base_position) = tool_state.target else { return };
    let nearest = platforms
        .iter()
        .min_by(|(_, a), (_, b)| a.from.distance(base_position).total_cmp(&b.from.distance(base_position)));
    match tool_state.tool {
        Tool::Wall => commands.spawn(create_wall(
            &assets,
            tool_state.shape_index,
            tool_state.material_index,
            base_position,
            tool_state.is_rotated,
        )),
        Tool::Platform => commands.spawn(create_platform(&assets, base_position, tool_state.is_rotated)),
        Tool::Pad => commands.spawn(create_pad(&assets, base_position, nearest.map(|(entity, _)| entity))),
    };
}

fn fire_ball(
    keys: Res<ButtonInput<KeyCode>>,
    tool_state: Res<ToolState>,
    assets: Res<VisualAssets>,
    player: Single<(&Transform, &mut Inventory)>,
    mut commands: Commands,
) {
    let (player, mut inventory) = player.into_inner();
    if !keys.just_pressed(KeyCode::Space) || inventory.balls == 0 {
        return;
    }
    let Some(target) = tool_state.target else { return };
    inventory.balls -= 1;
    let from = player.translation + Vec3::Y;
    // The initial velocity of a ballistic arc that reaches the target after `SECONDS_IN_FLIGHT`.
    let launch = (target.with_y(0.5 + target.y / 2.0) - from) / SECONDS_IN_FLIGHT
        + Vec3::Y * 9.81 * SECONDS_IN_FLIGHT / 2.0;
    commands.spawn((
        Save,
        Ball { ticks_left: 640 },
        Solid::Ball { radius: BALL_RADIUS, launch },
        assets.ball.clone(),
        Transform::from_translation(from),
    ));
}
