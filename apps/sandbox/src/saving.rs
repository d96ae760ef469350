//! Configures Savestone: the saved types, autosaves, checkpoints, and the keys that save, load and rewind.
//!
//! A *slot* is a named save. A *checkpoint* is a copy of the game in memory, to which `rewind` returns.
//! `save_level` saves only the current level, which the player built in the workshop. Each type is stored
//! under the name that it is registered with; `Reflected` saves it through Bevy's reflection instead of
//! serde, and `never_save` declares that a component is omitted on purpose. `Tick` counts physics steps, 64
//! each second.

use std::time::Duration;

use bevy::prelude::*;
use bevy_savestone::prelude::*;

use crate::focus::Focus;
use crate::hud::Notice;
use crate::levels::{WORKSHOP, YARD};
use crate::model::*;
use crate::options::Options;
use crate::physics::Scenes;
use crate::tools::ToolState;
use crate::visuals::VisualAssets;

const QUICK_SLOT: &str = "quick";
const BUILT_LEVEL_SLOT: &str = "my level";

pub fn build_plugin(app: &mut App) {
    let save_plugin = match app.world().resource::<Options>().saves.clone() {
        Some(directory) => SavePlugin::in_folder(directory),
        None => SavePlugin::for_game("Savestone sandbox"),
    };
    app.add_plugins(
        save_plugin
            .starting_in(YARD)
            .with_restore_budget(Duration::from_millis(4))
            .describing(|world, save| save.title(format!("Score {}", world.resource::<Score>().0))),
    )
    .init_resource::<Score>()
    .init_resource::<Tick>()
    .init_resource::<Scenes>()
    .save_resource::<Score>("score")
    .save_resource::<Tick>("tick")
    .save_resource::<Scenes>("physics")
    .save_component::<Transform>("transform")
    .save_component::<Reflected<Mesh3d>>("mesh")
    .save_component::<Reflected<MeshMaterial3d<StandardMaterial>>>("material")
    .save_component::<Player>("player")
    .save_component::<Inventory>("inventory")
    .save_component::<Solid>("solid")
    .save_component::<Standing>("standing")
    .save_component::<Ball>("ball")
    .save_component::<Platform>("platform")
    .save_component::<Pad>("pad")
    .save_component::<Pickup>("pickup")
    .save_component::<Door>("door")
    .never_save::<Visibility>()
    .never_save::<Options>()
    .never_save::<Notice>()
    .never_save::<ToolState>()
    .never_save::<VisualAssets>()
    .never_save_from("savestone_sandbox::console")
    .never_save_from("savestone_sandbox::menu")
    .add_systems(
        Update,
        (
            handle_save_keys.run_if(in_state(Focus::Play)),
            autosave_every(Duration::from_secs(120), in_state(Focus::Play)),
        ),
    )
    .add_systems(FixedLast, push_checkpoint_each_second.run_if(resource_changed::<Tick>));
}

fn handle_save_keys(keys: Res<ButtonInput<KeyCode>>, level: Res<CurrentLevel>, mut commands: Commands) {
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::F5 if &**level == WORKSHOP => commands.save_level(BUILT_LEVEL_SLOT),
            KeyCode::F5 => commands.save(QUICK_SLOT),
            KeyCode::F9 => commands.load(QUICK_SLOT),
            KeyCode::Backspace => commands.rewind(),
            _ => {}
        }
    }
}

fn push_checkpoint_each_second(tick: Res<Tick>, mut commands: Commands) {
    if tick.0 % 64 == 1 {
        commands.checkpoint();
    }
}
