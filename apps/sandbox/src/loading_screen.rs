//! Covers the window with a progress bar while the Savestone plugin loads a save or builds a level over
//! several frames.

use bevy::prelude::*;
use bevy_savestone::prelude::*;

use crate::hud::{GOLD, create_text};

#[derive(Component)]
struct LoadingScreen;

#[derive(Component)]
struct ProgressBar;

pub fn build_plugin(app: &mut App) {
    app.add_systems(Startup, spawn_loading_screen).add_systems(Update, update_loading_screen);
}

fn spawn_loading_screen(mut commands: Commands) {
    let page = Node {
        width: percent(100),
        height: percent(100),
        flex_direction: FlexDirection::Column,
        justify_content: JustifyContent::End,
        row_gap: px(12),
        padding: px(48).all(),
        ..default()
    };
    commands.spawn((
        LoadingScreen,
        page,
        BackgroundColor(Color::srgb(0.1, 0.1, 0.2)),
        GlobalZIndex(2),
        children![
            create_text("Loading", 28.0, Color::WHITE),
            (ProgressBar, Node { height: px(10), ..default() }, BackgroundColor(GOLD)),
        ],
    ));
}

fn update_loading_screen(
    savestone: Res<Savestone>,
    mut visibility: Single<&mut Visibility, With<LoadingScreen>>,
    mut bar: Single<&mut Node, With<ProgressBar>>,
) {
    let progress = savestone.load_progress();
    visibility.set_if_neq(if progress.is_some() { Visibility::Visible } else { Visibility::Hidden });
    if let Some(fraction) = progress {
        bar.width = percent(fraction * 100.0);
    }
}
