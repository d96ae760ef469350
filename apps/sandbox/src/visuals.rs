//! Generates every mesh, texture and material at startup, and adds the child visuals that saves do not
//! contain.

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor};
use bevy::math::Affine2;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy_savestone::prelude::*;

use crate::model::*;

pub const WALL_SHAPES: [(&str, Solid); 3] = [
    ("brick", Solid::Block { size: Vec3::new(2.0, 1.0, 1.0) }),
    ("slab", Solid::Block { size: Vec3::new(4.0, 0.5, 1.0) }),
    ("column", Solid::Column { radius: 0.5, height: 2.0 }),
];
pub const WALL_MATERIAL_NAMES: [&str; 4] = ["clay", "sandstone", "timber", "jade"];
pub const PLATFORM_SIZE: Vec3 = Vec3::new(3.5, 0.4, 3.5);
pub const BALL_RADIUS: f32 = 0.45;

pub type Visual = (Mesh3d, MeshMaterial3d<StandardMaterial>);
type MaterialHandle = Handle<StandardMaterial>;

#[derive(Resource)]
pub struct VisualAssets {
    wall_meshes: [Handle<Mesh>; 3],
    wall_materials: [MaterialHandle; 4],
    pub ball: Visual,
    pub platform: Visual,
    pub pad: Visual,
    /// A unit cube, to be scaled by a `Transform`.
    pub cube: Handle<Mesh>,
    pub sphere: Handle<Mesh>,
    pub cone: Handle<Mesh>,
    ring: Handle<Mesh>,
    body: Handle<Mesh>,
    pub floor_materials: [MaterialHandle; 3],
    pub stone: MaterialHandle,
    pub foliage: MaterialHandle,
    pub preview_material: MaterialHandle,
    /// Gold, blue and red.
    pub emissive_materials: [MaterialHandle; 3],
    player_material: MaterialHandle,
}

pub fn create_visual(mesh: &Handle<Mesh>, material: &MaterialHandle) -> Visual {
    (Mesh3d(mesh.clone()), MeshMaterial3d(material.clone()))
}

impl VisualAssets {
    pub fn create_wall_visual(&self, shape_index: usize, material_index: usize) -> Visual {
        create_visual(&self.wall_meshes[shape_index], &self.wall_materials[material_index])
    }
}

/// Returns a repeating greyscale texture of bricks, with alternate rows offset by half a brick.
fn generate_brick_texture(column_count: u32, row_count: u32) -> Image {
    const SIDE: u32 = 128;
    let hash_cell = |x: u32, y: u32| {
        ((x.wrapping_mul(7919) ^ y.wrapping_mul(104_729)).wrapping_mul(2_654_435_761) >> 27) as u8
    };
    let get_pixel = |index: u32| {
        let width = SIDE / column_count;
        let height = SIDE / row_count;
        let y = index / SIDE;
        let x = (index % SIDE + y / height % 2 * width / 2) % SIDE;
        let grey = if x % width < 2 || y % height < 2 {
            150
        } else {
            255 - hash_cell(x / width + 1, y / height + 1) - hash_cell(x / 4, y / 4) / 3
        };
        [grey, grey, grey, 255]
    };
    let size = Extent3d { width: SIDE, height: SIDE, ..default() };
    let pixels = (0..SIDE * SIDE).flat_map(get_pixel).collect();
    let mut image = Image::new(
        size,
        TextureDimension::D2,
        pixels,
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::default(),
    );
    let address_mode_u = ImageAddressMode::Repeat;
    let address_mode_v = ImageAddressMode::Repeat;
    image.sampler = ImageSampler::Descriptor(ImageSamplerDescriptor {
        address_mode_u,
        address_mode_v,
        ..ImageSamplerDescriptor::linear()
    });
    image
}

impl FromWorld for VisualAssets {
    fn from_world(world: &mut World) -> Self {
        let [bricks, blocks, planks] = [(2, 4), (1, 1), (1, 4)].map(|(column_count, row_count)| {
            world.add_asset(generate_brick_texture(column_count, row_count))
        });
        let mut add_mesh = |mesh: Mesh| world.add_asset(mesh);
        let wall_meshes = WALL_SHAPES.map(|(_, solid)| match solid {
            Solid::Column { radius, height } => add_mesh(Cylinder::new(radius, height).into()),
            _ => add_mesh(Cuboid::from_size(solid.size()).into()),
        });
        let [ball, platform, pad] = [
            Sphere::new(BALL_RADIUS).into(),
            Cuboid::from_size(PLATFORM_SIZE).into(),
            Cylinder::new(0.9, 0.15).into(),
        ]
        .map(&mut add_mesh);
        let [cube, sphere, cone] =
            [Cuboid::default().into(), Sphere::default().into(), Cone::default().mesh().resolution(7).into()]
                .map(&mut add_mesh);
        let [ring, body] = [Torus::new(0.2, 0.42).into(), Capsule3d::new(0.45, 0.8).into()].map(add_mesh);

        let create_plain =
            |colour: u32| StandardMaterial { perceptual_roughness: 0.85, ..Color::srgb_u32(colour).into() };
        let create_textured = |colour, texture: &Handle<Image>| StandardMaterial {
            base_color_texture: Some(texture.clone()),
            ..create_plain(colour)
        };
        let create_emissive = |colour| StandardMaterial {
            emissive: Color::srgb_u32(colour).to_linear() * 0.9,
            ..create_plain(colour)
        };
        let create_floor = |colour| StandardMaterial {
            uv_transform: Affine2::from_scale(Vec2::new(7.0, 3.0)),
            ..create_textured(colour, &bricks)
        };
        let mut add_material = |material: StandardMaterial| world.add_asset(material);
        let jade = StandardMaterial { perceptual_roughness: 0.3, ..create_textured(0x2fb596, &blocks) };
        Self {
            wall_materials: [
                create_textured(0xd9603b, &bricks),
                create_textured(0xf2d29b, &blocks),
                create_textured(0xa86b3c, &planks),
                jade,
            ]
            .map(&mut add_material),
            ball: create_visual(&ball, &add_material(create_emissive(0xff4d0a))),
            platform: create_visual(&platform, &add_material(create_textured(0x4f86e8, &planks))),
            pad: create_visual(&pad, &add_material(create_emissive(0x2a9df4))),
            floor_materials: [0xb9b3a6, 0x57527a, 0x8fa9c4].map(create_floor).map(&mut add_material),
            stone: add_material(create_plain(0x6d6a7c)),
            foliage: add_material(create_plain(0x3f7d4e)),
            preview_material: add_material(StandardMaterial {
                unlit: true,
                ..Color::srgba(1.0, 1.0, 1.0, 0.25).into()
            }),
            emissive_materials: [0xffc233, 0x35b8ff, 0xff3b4e].map(create_emissive).map(&mut add_material),
            player_material: add_material(create_plain(0x3056d3)),
            wall_meshes,
            cube,
            sphere,
            cone,
            ring,
            body,
        }
    }
}

pub fn build_plugin(app: &mut App) {
    app.init_resource::<VisualAssets>()
        .add_systems(Update, (add_pickup_visuals, rotate_pickups, update_door_colours));
    // A load that respawns the player restores its saved components, but not its unsaved children.
    app.add_observer(
        |respawned: On<Respawned>,
         players: Query<&Player>,
         assets: Res<VisualAssets>,
         mut commands: Commands| {
            if players.contains(respawned.entity) {
                commands.entity(respawned.entity).insert(create_player_visuals(&assets));
            }
        },
    );
}

pub fn create_player_visuals(assets: &VisualAssets) -> impl Bundle + use<> {
    let visor = Transform::from_xyz(0.0, 0.4, -0.3).with_scale(Vec3::new(0.6, 0.2, 0.4));
    let hat = Transform::from_xyz(0.0, 1.15, 0.0).with_scale(Vec3::new(1.3, 0.9, 1.3));
    let parts = children![
        create_visual(&assets.body, &assets.player_material),
        (create_visual(&assets.cube, &assets.emissive_materials[1]), visor),
        (create_visual(&assets.cone, &assets.player_material), hat)
    ];
    (Visibility::default(), parts)
}

#[derive(Component)]
struct Spins;

fn add_pickup_visuals(
    pickups: Query<(Entity, &Pickup), Without<Children>>,
    assets: Res<VisualAssets>,
    mut commands: Commands,
) {
    for (entity, pickup) in &pickups {
        let mut pivot = commands.spawn((Spins, Transform::default(), Visibility::default(), ChildOf(entity)));
        let create_bar = |x, y, width, height| {
            (
                create_visual(&assets.cube, &assets.emissive_materials[0]),
                Transform::from_xyz(x, y, 0.0).with_scale(Vec3::new(width, height, 0.16)),
            )
        };
        let bow = Transform::from_xyz(0.0, 0.6, 0.0).looking_to(Vec3::Y, Vec3::Z);
        match pickup {
            Pickup::Key => pivot.insert(children![
                (create_visual(&assets.ring, &assets.emissive_materials[0]), bow),
                create_bar(0.0, -0.2, 0.16, 1.0),
                create_bar(0.2, -0.55, 0.4, 0.16)
            ]),
            Pickup::Balls => pivot.insert(children![
                (assets.ball.clone(), Transform::from_xyz(0.3, 0.0, 0.0).with_scale(Vec3::splat(0.6))),
                (assets.ball.clone(), Transform::from_xyz(-0.3, 0.0, 0.0).with_scale(Vec3::splat(0.6)))
            ]),
            Pickup::Gem => pivot.with_child((
                create_visual(&assets.cone, &assets.emissive_materials[1]),
                Transform::from_scale(Vec3::new(0.9, -1.0, -0.9)),
            )),
        };
        commands.entity(entity).insert(Visibility::default());
    }
}

fn rotate_pickups(mut spinning: Query<&mut Transform, With<Spins>>, time: Res<Time>) {
    for mut transform in &mut spinning {
        transform.rotate_y(time.delta_secs() * 1.5);
    }
}

fn update_door_colours(
    mut doors: Query<(&Door, &mut MeshMaterial3d<StandardMaterial>), Changed<Door>>,
    assets: Res<VisualAssets>,
) {
    for (door, mut material) in &mut doors {
        let material_index = if door.is_locked { 2 } else { 1 };
        material.0 = assets.emissive_materials[material_index].clone();
    }
}
