//! The heads-up display: the player's stats, the key bindings, and the result of the last save or load.
//!
//! The observed events come from the Savestone plugin. A *slot* is a named save, and `stall` is the time for
//! which a save blocked the main thread. `Restored` follows a load, a rewind to an in-memory checkpoint, or a
//! change of level. The workshop is the level in which the player builds levels.

use bevy::prelude::*;
use bevy_savestone::prelude::*;

use crate::levels::WORKSHOP;
use crate::model::*;
use crate::tools::{Tool, ToolState};
use crate::visuals::{WALL_MATERIAL_NAMES, WALL_SHAPES};

pub const PANEL_COLOUR: Color = Color::srgba(0.05, 0.05, 0.12, 0.8);
pub const GOLD: Color = Color::srgb(1.0, 0.82, 0.4);

/// The message in the top right corner.
#[derive(Resource, Default, PartialEq)]
pub struct Notice(pub String);

#[derive(Component)]
enum Readout {
    Stats,
    Notice,
    Keys,
}

pub fn create_text(text: impl Into<String>, size: f32, colour: Color) -> impl Bundle {
    (Text::new(text), TextFont::from_font_size(size), TextColor(colour))
}

pub fn create_panel_node() -> Node {
    Node { padding: UiRect::axes(px(14), px(8)), border_radius: BorderRadius::all(px(8)), ..default() }
}

/// Displays `text` and logs it. `drive.sh` waits for these log lines.
fn show_notice(notice: &mut Notice, text: String) {
    info!("{text}");
    notice.0 = text;
}

pub fn build_plugin(app: &mut App) {
    app.init_resource::<Notice>().add_systems(Startup, spawn_readouts).add_systems(Update, update_readouts);
    app.add_observer(|on: On<Saved>, mut notice: ResMut<Notice>| {
        let milliseconds = on.stall.as_secs_f64() * 1e3;
        let kilobytes = on.bytes as f64 / 1e3;
        show_notice(
            &mut notice,
            format!("Saved {:?}: stall {milliseconds:.2} ms, {kilobytes:.1} kB", on.slot),
        );
    });
    app.add_observer(|on: On<Restored>, level: Res<CurrentLevel>, mut notice: ResMut<Notice>| {
        match &on.cause {
            Cause::Load { slot, .. } => show_notice(&mut notice, format!("Loaded {slot:?}")),
            Cause::Rewind => show_notice(&mut notice, "Rewound".to_owned()),
            Cause::OpenLevel { level } => show_notice(&mut notice, format!("Opened {level:?}")),
            _ => show_notice(&mut notice, format!("Entered {:?}", &**level)),
        }
    });
    app.add_observer(|on: On<LevelClosed>, mut notice: ResMut<Notice>| {
        show_notice(&mut notice, format!("Closed {:?}", on.level));
    });
    app.add_observer(|on: On<SaveFailed>, mut notice: ResMut<Notice>| {
        notice.0 = format!("Not saved: {}", on.error)
    });
    app.add_observer(|on: On<LoadFailed>, mut notice: ResMut<Notice>| {
        notice.0 = format!("Not loaded: {}", on.error)
    });
    app.add_observer(|on: On<Failed>, mut notice: ResMut<Notice>| {
        notice.0 = format!("Could not {}: {}", on.action, on.error)
    });
}

fn spawn_readouts(mut commands: Commands) {
    let base_node =
        Node { position_type: PositionType::Absolute, max_width: percent(98), ..create_panel_node() };
    let margin = px(14);
    for (readout, size, colour, node) in [
        (Readout::Stats, 19.0, Color::WHITE, Node { left: margin, top: margin, ..base_node.clone() }),
        (
            Readout::Notice,
            19.0,
            GOLD,
            Node { right: margin, top: margin, max_width: percent(55), ..base_node.clone() },
        ),
        (Readout::Keys, 14.0, Color::WHITE, Node { left: margin, bottom: margin, ..base_node }),
    ] {
        commands.spawn((
            node,
            BackgroundColor(PANEL_COLOUR),
            children![(readout, create_text("", size, colour))],
        ));
    }
}

fn update_readouts(
    mut readouts: Query<(&Readout, &mut Text)>,
    inventory: Single<&Inventory>,
    (score, level): (Res<Score>, Res<CurrentLevel>),
    notice: Res<Notice>,
    tool_state: Res<ToolState>,
) {
    let tool_description = match tool_state.tool {
        Tool::Wall => format!(
            "{} {} (Q shape, E material)",
            WALL_MATERIAL_NAMES[tool_state.material_index], WALL_SHAPES[tool_state.shape_index].0
        ),
        Tool::Platform => "moving platform".to_owned(),
        Tool::Pad => "pad for the nearest platform".to_owned(),
    };
    let save_label = if &**level == WORKSHOP { "save level" } else { "save" };
    for (readout, mut text) in &mut readouts {
        let content = match readout {
            Readout::Stats => format!(
                "{}   score {}   balls {}   keys {}",
                &**level, score.0, inventory.balls, inventory.keys
            ),
            Readout::Notice => notice.0.clone(),
            Readout::Keys => format!(
                "WASD walk   Space fire   1 2 3 tools   R turn   Click: {tool_description}\n\
                 F5 {save_label}   F9 load   Backspace rewind   Esc menu   Enter console"
            ),
        };
        text.set_if_neq(Text(content));
    }
}
