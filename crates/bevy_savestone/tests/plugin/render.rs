//! Tests saving of meshes, images, materials and thumbnails. The tests need no GPU.

use bevy::app::TaskPoolPlugin;
use bevy::asset::RenderAssetUsages;
use bevy_camera::RenderTarget;
use bevy_image::Image;
use bevy_mesh::{Mesh, Mesh3d, MeshVertexAttribute, VertexFormat};
use bevy_render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy_render::view::screenshot::{Screenshot, ScreenshotCaptured};

use crate::harness::*;

#[derive(Component, Reflect, Clone)]
struct Picture(Handle<Image>);

fn register_render_types(app: &mut App) {
    app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default()))
        .init_asset::<Mesh>()
        .init_asset::<Image>();
    app.save_component::<Reflected<Mesh3d>>("mesh").save_component::<Reflected<Picture>>("picture");
}

fn create_red_image(width: u32, height: u32) -> Image {
    let size = Extent3d { width, height, depth_or_array_layers: 1 };
    Image::new_fill(
        size,
        TextureDimension::D2,
        &[255, 0, 0, 255],
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::default(),
    )
}

#[test]
fn meshes_and_images_round_trip() {
    let wind = MeshVertexAttribute::new("Wind", 900, VertexFormat::Float32);
    let store = MemoryStore::default();
    let mesh = Mesh::from(Cuboid::default()).with_inserted_attribute(wind, vec![0.5; 24]);
    let mut game = Game::new(&store, register_render_types);
    let handles = (Mesh3d(game.add_asset(mesh.clone())), Picture(game.add_asset(create_red_image(4, 2))));
    game.spawn((Save, Tag::new("a"), handles));
    game.save_slot();
    let mut game = Game::new(&store, register_render_types);
    let Mesh3d(loaded) = game.load_slot().get_component("a").unwrap();
    let Picture(picture) = game.get_component("a").unwrap();
    assert_eq!(game.resource::<Assets<Mesh>>().get(&loaded), Some(&mesh));
    assert_eq!(game.resource::<Assets<Image>>().get(&picture), Some(&create_red_image(4, 2)));

    game.resource_mut::<Assets<Image>>().get_mut(&picture).unwrap().data = Some(vec![0]);
    let failure = game.save_slot().take_failures().remove(0);
    assert!(
        failure.ends_with("the image's pixel data has length 1, but its size requires 32 bytes"),
        "{failure}"
    );
}

#[test]
fn save_waits_for_its_thumbnail_until_the_timeout() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    game.spawn((ThumbnailCamera, RenderTarget::default()));
    game.commands().save("captured");
    game.flush();
    game.app.update();
    let entity = game.query_filtered::<Entity, With<Screenshot>>().single(&game).unwrap();
    game.trigger(ScreenshotCaptured { entity, image: create_red_image(1280, 720) });
    game.run_until_idle().run_commands(|commands| commands.save("timed out"));
    let slots = open_saves(&store).list().unwrap();
    let thumbnails: Vec<_> =
        slots.iter().map(|slot| bevy_savestone::thumbnail_image(slot.metadata.as_ref().unwrap())).collect();
    assert_eq!(thumbnails, [Some(create_red_image(320, 180)), None]);
}

#[cfg(feature = "pbr")]
#[test]
fn material_round_trips_with_its_texture() {
    use bevy_pbr::{MeshMaterial3d, StandardMaterial};
    type MaterialComponent = MeshMaterial3d<StandardMaterial>;
    let register_material_types = |app: &mut App| {
        register_render_types(app);
        app.init_asset::<StandardMaterial>().save_component::<Reflected<MaterialComponent>>("material");
    };
    let store = MemoryStore::default();
    let mut game = Game::new(&store, register_material_types);
    let untextured = StandardMaterial { metallic: 0.7, cull_mode: None, ..default() };
    let texture = game.add_asset(create_red_image(2, 2));
    let material: Handle<StandardMaterial> =
        game.add_asset(StandardMaterial { base_color_texture: Some(texture), ..untextured.clone() });
    game.spawn((Save, Tag::new("a"), MeshMaterial3d(material)));
    game.save_slot();
    let mut game = Game::new(&store, register_material_types);
    let material_component: MaterialComponent = game.load_slot().get_component("a").unwrap();
    let mut loaded = game.resource::<Assets<StandardMaterial>>().get(&material_component.0).unwrap().clone();
    assert_eq!(
        game.resource::<Assets<Image>>().get(&loaded.base_color_texture.take().unwrap()),
        Some(&create_red_image(2, 2))
    );
    assert_eq!(format!("{loaded:?}"), format!("{untextured:?}"));
}

#[test]
fn built_level_can_be_entered_while_its_thumbnail_is_pending() {
    let mut game = Game::new(&MemoryStore::default(), |app| {
        app.add_systems(
            BuildLevel,
            (|mut commands: Commands| commands.place_built("built")).run_if(in_level("arena")),
        );
    });
    game.spawn((ThumbnailCamera, RenderTarget::default()));
    game.spawn((Save, Tag::new("wall")));
    game.run_commands(|commands| {
        commands.save_level("built");
        commands.travel("arena");
    });
    assert_eq!(game.format_tags(), "wall");
}

#[cfg(feature = "pbr")]
#[test]
fn frozen_mesh_image_and_material_load() {
    use bevy_pbr::{MeshMaterial3d, StandardMaterial};
    type MaterialComponent = MeshMaterial3d<StandardMaterial>;
    let register_material_types = |app: &mut App| {
        register_render_types(app);
        app.init_asset::<StandardMaterial>().save_component::<Reflected<MaterialComponent>>("material");
    };
    let triangle = Mesh::from(Triangle3d::new(Vec3::X, Vec3::Y, Vec3::Z));
    let mut game = crate::frozen::load_frozen_save("render.save", register_material_types, |game| {
        let base_color_texture = Some(game.add_asset(create_red_image(2, 2)));
        let material_component: MaterialComponent = MeshMaterial3d(game.add_asset(StandardMaterial {
            base_color_texture,
            metallic: 0.7,
            ..default()
        }));
        let mesh = Mesh3d(game.add_asset(triangle.clone()));
        game.spawn((Save, Tag::new("a"), mesh, material_component));
    });
    let Mesh3d(mesh) = game.get_component("a").unwrap();
    let material_component: MaterialComponent = game.get_component("a").unwrap();
    let material = game.resource::<Assets<StandardMaterial>>().get(&material_component.0).unwrap();
    let texture = game.resource::<Assets<Image>>().get(material.base_color_texture.as_ref().unwrap());
    assert_eq!(game.resource::<Assets<Mesh>>().get(&mesh), Some(&triangle));
    assert_eq!(material.metallic, 0.7);
    assert_eq!(texture, Some(&create_red_image(2, 2)));

    game.resource_mut::<Assets<Mesh>>().get_mut(&mesh).unwrap().set_morph_targets(vec![default(); 3]);
    assert!(game.save_slot().take_failures()[0].contains("morph targets cannot be saved"));
}
