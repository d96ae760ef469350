//! A title screen with New Game and Continue, and a pause menu with Save and Quit.

mod headless;

use std::path::Path;

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_savestone::prelude::*;
use headless::{list_components, run_commands};
use serde::{Deserialize, Serialize};

#[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Screen {
    #[default]
    Title,
    Gameplay,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Gold(u32);

fn spawn_level(mut commands: Commands) {
    commands.spawn((Name::new("level"), DespawnOnExit(Screen::Gameplay), children![(Save, Gold(0))]));
}

// A button's `On<Pointer<Click>>` observer would call each of these three.

fn start_new_game(commands: &mut Commands) {
    commands.new_game();
    commands.set_state(Screen::Gameplay);
}

fn save_and_quit(commands: &mut Commands) {
    commands.autosave();
    commands.set_state(Screen::Title);
}

/// The load enters the saved state, so the game stays on the title screen if it fails.
fn continue_game(commands: &mut Commands) {
    commands.continue_game();
}

fn create_app(directory: &Path) -> App {
    let mut app = App::new();
    app.add_plugins((StatesPlugin, SavePlugin::in_folder(directory)))
        .init_state::<Screen>()
        .save_state::<Screen>("screen")
        .save_component::<Gold>("gold")
        .add_systems(OnEnter(Screen::Gameplay), spawn_level)
        .add_observer(|listed: On<PlaythroughsListed>| {
            for playthrough in &listed.playthroughs {
                println!("A playthrough continues from {:?}", playthrough.get_latest_slot().name);
            }
        });
    app
}

fn main() -> std::io::Result<()> {
    let directory = tempfile::tempdir()?;
    let mut app = create_app(directory.path());
    run_commands(&mut app, start_new_game);
    let world = app.world_mut();
    world.query::<&mut Gold>().iter_mut(world).for_each(|mut gold| gold.0 += 25);
    run_commands(&mut app, save_and_quit);
    assert_eq!(list_components::<Gold>(&mut app), []);

    let mut app = create_app(directory.path());
    run_commands(&mut app, |commands| commands.list_playthroughs());
    run_commands(&mut app, continue_game);
    assert_eq!(*app.world().resource::<State<Screen>>().get(), Screen::Gameplay);
    assert_eq!(list_components::<Gold>(&mut app), [Gold(25)]);
    Ok(())
}
