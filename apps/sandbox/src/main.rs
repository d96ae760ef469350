//! A 3D sandbox game that can be saved at any tick, even while bodies collide.
//!
//! Start with `saving.rs`, which configures Savestone and registers every saved type.

mod bundles;
mod console;
mod focus;
mod garden;
mod hud;
mod levels;
mod loading_screen;
mod menu;
mod model;
mod options;
mod physics;
mod player;
mod saving;
mod tools;
mod visuals;

use bevy::prelude::*;
use clap::Parser;

use focus::Focus;
use options::Options;

fn main() -> AppExit {
    let window =
        Window { title: "Savestone sandbox".to_owned(), resolution: (1280, 720).into(), ..default() };
    App::new()
        .insert_resource(Options::parse())
        .add_plugins(DefaultPlugins.set(WindowPlugin { primary_window: Some(window), ..default() }))
        .init_state::<Focus>()
        .add_plugins((
            saving::build_plugin,
            visuals::build_plugin,
            levels::build_plugin,
            garden::build_plugin,
            physics::build_plugin,
            player::build_plugin,
        ))
        .add_plugins((tools::build_plugin, hud::build_plugin, menu::build_plugin, console::build_plugin))
        .add_plugins(loading_screen::build_plugin)
        .run()
}
