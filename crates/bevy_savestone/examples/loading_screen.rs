//! A level that takes ten frames to build, and a load that spawns for 2 ms in each frame, behind a progress
//! display.

mod headless;

use std::path::Path;
use std::time::Duration;

use bevy::prelude::*;
use bevy_savestone::prelude::*;
use headless::{list_components, run_commands};
use serde::{Deserialize, Serialize};

const TERRAIN_TILE_COUNT: usize = 10;
const TREE_COUNT: u32 = 50_000;

#[derive(Component)]
struct TerrainTile;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Tree(u32);

fn generate_terrain(tiles: Query<(), With<TerrainTile>>, mut commands: Commands) {
    commands.spawn(TerrainTile);
    let tile_count = tiles.count() + 1;
    if tile_count < TERRAIN_TILE_COUNT {
        commands.keep_building(tile_count as f32 / TERRAIN_TILE_COUNT as f32);
    }
}

/// A game would show a node that covers the window, with a bar of this length.
fn show_progress(savestone: Res<Savestone>, mut shown_percent: Local<u32>) {
    let Some(fraction) = savestone.load_progress() else { return };
    let percent = (fraction * 100.0) as u32;
    if std::mem::replace(&mut *shown_percent, percent) != percent {
        println!("Loading: {percent}%");
    }
}

fn create_app(directory: &Path) -> App {
    let mut app = App::new();
    app.add_plugins(SavePlugin::in_folder(directory).with_restore_budget(Duration::from_millis(2)))
        .save_component::<Tree>("tree")
        .add_systems(ContinueBuild, generate_terrain.run_if(in_level("forest")))
        .add_systems(Update, show_progress);
    app
}

fn main() -> std::io::Result<()> {
    let directory = tempfile::tempdir()?;
    let mut app = create_app(directory.path());
    run_commands(&mut app, |commands| commands.travel("forest"));
    app.world_mut().spawn_batch((0..TREE_COUNT).map(|height| (Save, Tree(height))));
    run_commands(&mut app, |commands| commands.save("forest"));

    let mut app = create_app(directory.path());
    run_commands(&mut app, |commands| commands.load("forest"));
    assert_eq!(list_components::<Tree>(&mut app).len(), TREE_COUNT as usize);
    Ok(())
}
