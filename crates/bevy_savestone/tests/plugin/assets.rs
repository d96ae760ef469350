//! Tests that handles are saved by path or UUID, and assets created at run time by content.

use bevy::app::TaskPoolPlugin;

use crate::harness::*;

#[derive(Asset, Reflect, Clone, Debug, PartialEq)]
pub struct Texture(pub Vec<u32>);

#[derive(Asset, Reflect, Clone)]
pub struct Paint {
    pub gloss: u8,
    pub texture: Option<Handle<Texture>>,
}

#[derive(Component, Reflect, Clone)]
pub struct Painted(pub Handle<Paint>);

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Decal(#[serde(with = "bevy_savestone::handle")] pub Handle<Texture>);

/// Registers the components that hold handles, without calling `save_asset` for their assets.
fn register_handle_components(app: &mut App) {
    app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default()))
        .init_asset::<Texture>()
        .init_asset::<Paint>();
    app.save_component::<Reflected<Painted>>("painted").save_component::<Decal>("decal");
}

/// Registers the components that hold handles, and their assets.
pub fn register_asset_types(app: &mut App) {
    register_handle_components(app);
    app.save_asset::<Reflected<Texture>>("textures").save_asset::<Reflected<Paint>>("paints");
}

fn generate_noise_texture() -> Texture {
    let mut random = fastrand::Rng::with_seed(1);
    Texture((0..5000).map(|_| random.u32(..)).collect())
}

#[test]
fn handles_are_saved_by_path_or_uuid() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, register_handle_components);
    let server = game.resource::<AssetServer>().clone();
    game.spawn((
        Save,
        Tag::new("a"),
        Painted(server.load("paints/red.paint#wet")),
        Decal(server.load("moss.png")),
    ));
    game.spawn((Save, Tag::new("b"), Painted(Handle::default())));
    game.save_slot();
    let mut game = Game::new(&store, register_handle_components);
    assert_eq!(
        game.load_slot().get_component::<Painted>("a").unwrap().0.path().unwrap().to_string(),
        "paints/red.paint#wet"
    );
    assert_eq!(game.get_component::<Decal>("a").unwrap().0.path().unwrap().to_string(), "moss.png");
    assert_eq!(game.get_component::<Painted>("b").unwrap().0, Handle::default());
}

#[test]
fn runtime_assets_are_deduplicated_and_shared_handles_stay_shared() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, register_asset_types);
    let texture = game.add_asset(generate_noise_texture());
    let paint = game.add_asset(Paint { gloss: 1, texture: Some(texture.clone()) });
    game.spawn((Save, Tag::new("a"), Painted(paint.clone()), Decal(texture)));
    game.spawn((Save, Tag::new("b"), Painted(paint)));
    for _ in 0..300 {
        let duplicate = game.add_asset(generate_noise_texture());
        game.spawn((Save, Decal(duplicate)));
    }
    game.save_slot();
    assert!(open_saves(&store).list().unwrap()[0].bytes < 25_000);

    let mut game = Game::new(&store, register_asset_types);
    game.load_slot().load_slot().load_slot();
    let paint = game.get_component::<Painted>("a").unwrap().0;
    assert_eq!(paint, game.get_component::<Painted>("b").unwrap().0);
    let texture = game.resource::<Assets<Paint>>().get(&paint).unwrap().texture.clone().unwrap();
    assert_eq!(texture, game.get_component::<Decal>("a").unwrap().0);
    assert_eq!(game.resource::<Assets<Texture>>().get(&texture), Some(&generate_noise_texture()));
    assert_eq!(game.resource::<Assets<Paint>>().len(), 1);
    assert_eq!(game.resource::<Assets<Texture>>().len(), 301);
}

#[test]
fn load_resets_a_live_asset_and_an_inactive_level_retains_its_assets() {
    let mut game = Game::new(&MemoryStore::default(), register_asset_types);
    let paint = game.add_asset(Paint { gloss: 1, texture: None });
    game.spawn((Save, Tag::new("a"), Painted(paint.clone())));
    let get_gloss = |game: &mut Game| {
        let Painted(handle) = game.get_component::<Painted>("a")?;
        Some(game.resource::<Assets<Paint>>().get(&handle).unwrap().gloss)
    };
    game.save_slot().resource_mut::<Assets<Paint>>().get_mut(&paint).unwrap().gloss = 2;
    assert_eq!(get_gloss(game.load_slot()), Some(1));
    assert_eq!(game.get_component::<Painted>("a").unwrap().0, paint);
    drop(paint);
    assert!(game.travel_to("cave").resource::<Assets<Paint>>().is_empty());
    assert_eq!(get_gloss(game.save_slot().load_slot().travel_to("main")), Some(1));
}

#[test]
fn runtime_asset_of_an_unregistered_type_fails_the_save() {
    let mut game = Game::new(&MemoryStore::default(), register_handle_components);
    let texture = game.add_asset(generate_noise_texture());
    game.spawn((Save, Decal(texture)));
    assert!(
        game.save_slot().take_failures()[0]
            .starts_with("save slot: \"decal\" uses an asset that was made at run time; call `save_asset`")
    );
}
