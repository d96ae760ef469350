//! A console for save codes: `-save` prints a code for the player's stats, and `-load CODE` restores them.
//!
//! A save code is a short text that encodes `Stats` and is valid only for one player name. `stats.toml`
//! declares its fields, and `stats.lock` records their released versions. Enter opens the console by setting
//! `Focus`, the state that selects what receives keyboard input. `Notice` is the message on the screen.

use bevy::input::keyboard::{Key, KeyboardInput};
use bevy::prelude::*;
use savestone_code::Codec;
use serde::{Deserialize, Serialize};

use crate::focus::Focus;
use crate::hud::{Notice, PANEL_COLOUR, create_panel_node, create_text};
use crate::model::*;
use crate::options::Options;

const PROMPT: &str = "> ";

#[derive(Serialize, Deserialize)]
struct Stats {
    score: u32,
    balls: u32,
    keys: u32,
}

#[derive(Resource)]
struct StatsCodec(Codec);

#[derive(Component)]
struct InputLine;

#[derive(Event)]
struct CommandEntered(String);

pub fn build_plugin(app: &mut App) {
    let codec = Codec::new(include_str!("../stats.toml"), include_str!("../stats.lock"))
        .expect("stats.lock must match stats.toml");
    app.insert_resource(StatsCodec(codec))
        .add_systems(OnEnter(Focus::Console), spawn_console)
        .add_systems(Update, handle_keyboard_input)
        .add_observer(run_command);
}

fn spawn_console(mut commands: Commands) {
    let node = Node {
        position_type: PositionType::Absolute,
        left: px(14),
        bottom: px(76),
        min_width: percent(50),
        ..create_panel_node()
    };
    commands.spawn((
        node,
        BackgroundColor(PANEL_COLOUR),
        DespawnOnExit(Focus::Console),
        children![(InputLine, create_text(PROMPT, 19.0, Color::WHITE))],
    ));
}

fn handle_keyboard_input(
    mut keys: MessageReader<KeyboardInput>,
    focus: Res<State<Focus>>,
    mut line: Option<Single<&mut Text, With<InputLine>>>,
    mut commands: Commands,
) {
    for key in keys.read().filter(|key| key.state.is_pressed()) {
        match (&key.logical_key, &mut line) {
            (Key::Enter, None) if *focus.get() == Focus::Play => commands.set_state(Focus::Console),
            (Key::Enter, Some(line)) => {
                commands.trigger(CommandEntered(line.0[PROMPT.len()..].to_owned()));
                commands.set_state(Focus::Play);
            }
            (Key::Backspace, Some(line)) if line.0.len() > PROMPT.len() => _ = line.0.pop(),
            (_, Some(line)) => line
                .0
                .extend(key.text.iter().flat_map(|text| text.chars()).filter(|typed| !typed.is_control())),
            _ => {}
        }
    }
}

fn run_command(
    entered: On<CommandEntered>,
    (codec, options): (Res<StatsCodec>, Res<Options>),
    mut score: ResMut<Score>,
    mut inventory: Single<&mut Inventory>,
    mut notice: ResMut<Notice>,
) {
    let line = entered.0.trim();
    let (command, code) = line.split_once(' ').unwrap_or((line, ""));
    notice.0 = match &*command.to_lowercase() {
        "-save" => {
            let stats = Stats { score: score.0, balls: inventory.balls, keys: inventory.keys };
            match codec.0.encode(&stats, &options.player) {
                Ok(code) => format!("Your code: {code}"),
                Err(error) => format!("No code: {error}"),
            }
        }
        "-load" => match codec.0.decode::<Stats>(code, &options.player).map(|loaded| loaded.value) {
            Ok(Stats { score: points, balls, keys }) => {
                score.0 = points;
                inventory.balls = balls;
                inventory.keys = keys;
                format!("Code loaded: score {points}, balls {balls}, keys {keys}")
            }
            Err(error) => format!("Code refused: {error}"),
        },
        _ => "Type -save, or -load and a code".to_owned(),
    };
    info!("{}", notice.0);
}
