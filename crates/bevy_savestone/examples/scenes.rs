//! Two instances of one scene, each with a gate that keeps its own health.

mod headless;

use std::path::Path;

use bevy::asset::uuid_handle;
use bevy::prelude::*;
use bevy::world_serialization::WorldSerializationPlugin;
use bevy_savestone::prelude::*;
use headless::{list_components, run_commands};
use serde::{Deserialize, Serialize};

/// A game would load this from a glTF file or a scene file.
const TOWER: Handle<WorldAsset> = uuid_handle!("0b1f6a52-7c43-4d0e-9a55-1f2d3c4b5a69");

#[derive(Component, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Health(u32);

fn build_level(mut commands: Commands) {
    commands.spawn((Name::new("north tower"), WorldAssetRoot(TOWER)));
    commands.spawn((Name::new("south tower"), WorldAssetRoot(TOWER)));
}

/// A glTF node has only its name. A scene file can have `Save` and `Health` in it instead.
fn add_gate_health(added: On<Add, Name>, names: Query<&Name>, mut commands: Commands) {
    if names.get(added.entity).is_ok_and(|name| name.as_str() == "gate") {
        commands.entity(added.entity).insert((Save, Health(100)));
    }
}

fn create_app(directory: &Path) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, AssetPlugin::default(), WorldSerializationPlugin))
        .add_plugins(SavePlugin::in_folder(directory))
        .register_type::<Name>()
        .save_component::<Health>("health")
        .never_save::<Name>()
        .add_systems(BuildLevel, build_level)
        .add_systems(ContinueBuild, wait_for_scenes)
        .add_observer(add_gate_health);
    let mut tower = World::new();
    tower.spawn(Name::new("gate"));
    let mut scenes = app.world_mut().resource_mut::<Assets<WorldAsset>>();
    scenes.insert(&TOWER, WorldAsset::new(tower)).expect("a UUID handle is always valid");
    run_commands(&mut app, |_| {});
    app
}

fn main() -> std::io::Result<()> {
    let directory = tempfile::tempdir()?;
    let mut app = create_app(directory.path());
    let world = app.world_mut();
    world.query::<&mut Health>().iter_mut(world).take(1).for_each(|mut health| health.0 = 40);
    run_commands(&mut app, |commands| commands.save("siege"));

    let mut app = create_app(directory.path());
    run_commands(&mut app, |commands| commands.load("siege"));
    let mut gates = list_components::<Health>(&mut app);
    gates.sort();
    println!("The gates have {gates:?}");
    assert_eq!(gates, [Health(40), Health(100)]);
    Ok(())
}
