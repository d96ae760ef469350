//! A save of version 1 of a game is loaded by version 2, which has renamed a level and a key, and moved the
//! gold from a component into a resource.

mod headless;

use std::path::Path;

use bevy::prelude::*;
use bevy_savestone::prelude::*;
use bevy_savestone::savestone::{self, Patch};
use headless::{list_components, run_commands};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Door {
    is_open: bool,
}

/// Version 1's component.
#[derive(Component, Clone, Serialize, Deserialize)]
struct Purse(u32);

/// Version 2's resource.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct Treasury(u32);

fn create_version_1(directory: &Path) -> App {
    let mut app = App::new();
    app.add_plugins(SavePlugin::in_folder(directory).starting_in("crypt"))
        .save_component::<Door>("door")
        .save_component::<Purse>("purse")
        .add_systems(BuildLevel, |mut commands: Commands| {
            commands.spawn((Placed::new("door 1"), Door { is_open: false }));
            commands.spawn((Carried, Purse(120)));
        });
    app
}

fn move_gold_to_treasury(patch: &mut Patch) -> savestone::Result<()> {
    let mut gold = 0;
    for level in patch.list_levels() {
        gold += patch.take_rows::<Purse>(&level, "purse")?.iter().map(|(_, purse)| purse.0).sum::<u32>();
    }
    patch.put_global("treasury", Treasury(gold))
}

fn create_version_2(directory: &Path) -> App {
    let mut app = App::new();
    app.add_plugins(SavePlugin::in_folder(directory).starting_in("tomb"))
        .init_resource::<Treasury>()
        .save_component::<Door>("door")
        .save_resource::<Treasury>("treasury")
        .rename_level("crypt", "tomb")
        .rename_key("tomb", "door 1", "north door")
        .patch_saved("gold to treasury", move_gold_to_treasury)
        .add_systems(BuildLevel, |mut commands: Commands| {
            commands.spawn((Placed::new("north door"), Door { is_open: false }));
        });
    app
}

fn main() -> std::io::Result<()> {
    let directory = tempfile::tempdir()?;
    let mut app = create_version_1(directory.path());
    app.update();
    let world = app.world_mut();
    world.query::<&mut Door>().iter_mut(world).for_each(|mut door| door.is_open = true);
    run_commands(&mut app, |commands| commands.save("old"));

    let mut app = create_version_2(directory.path());
    run_commands(&mut app, |commands| commands.load("old"));
    let gold = app.world().resource::<Treasury>().0;
    println!("The treasury has {gold} gold");
    assert_eq!(gold, 120);
    assert_eq!(list_components::<Door>(&mut app), [Door { is_open: true }]);
    Ok(())
}
