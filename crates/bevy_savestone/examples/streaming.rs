//! A road of cells, each a level, of which only those next to the hero are open.

mod headless;

use std::path::Path;

use bevy::prelude::*;
use bevy_savestone::prelude::*;
use headless::{list_components, run_commands};
use serde::{Deserialize, Serialize};

/// The index of the cell that the hero is in.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct HeroCell(i32);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Coin(String);

fn build_cell(level: Res<CurrentLevel>, mut commands: Commands) {
    commands.spawn((Placed::new("coin"), Coin(level.to_string())));
}

fn stream_cells(hero_cell: Res<HeroCell>, savestone: Res<Savestone>, mut commands: Commands) {
    let near_cells = [-1, 0, 1].map(|offset| format!("cell {}", hero_cell.0 + offset));
    for level in savestone.iter_open_levels().filter(|&level| near_cells.iter().all(|near| near != level)) {
        commands.close_level(level);
    }
    for level in near_cells {
        commands.open_level(level);
    }
}

fn create_app(directory: &Path) -> App {
    let mut app = App::new();
    app.add_plugins(SavePlugin::in_folder(directory))
        .init_resource::<HeroCell>()
        .save_resource::<HeroCell>("hero cell")
        .save_component::<Coin>("coin")
        // The current level, `main`, stays open and holds what is in no cell.
        .add_systems(BuildLevel, build_cell.run_if(not(in_level("main"))))
        .add_systems(Update, stream_cells.run_if(resource_changed::<HeroCell>));
    run_commands(&mut app, |_| {});
    app
}

fn main() -> std::io::Result<()> {
    let directory = tempfile::tempdir()?;
    let mut app = create_app(directory.path());
    let world = app.world_mut();
    for entity in Vec::from_iter(world.query_filtered::<Entity, With<Coin>>().iter(world)) {
        world.despawn(entity);
    }
    run_commands(&mut app, |commands| commands.insert_resource(HeroCell(10)));
    run_commands(&mut app, |commands| commands.save("road"));

    let mut app = create_app(directory.path());
    run_commands(&mut app, |commands| commands.load("road"));
    assert_eq!(list_components::<Coin>(&mut app).len(), 3);
    run_commands(&mut app, |commands| commands.insert_resource(HeroCell(1)));
    let coins = list_components::<Coin>(&mut app);
    println!("Back in cell 1, the hero sees {coins:?}");
    assert_eq!(coins, [Coin("cell 2".to_owned())]);
    Ok(())
}
