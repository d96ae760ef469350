//! The state that selects which part of the game receives keyboard input.

use bevy::prelude::*;

/// The simulation runs only in `Focus::Play`.
#[derive(States, Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Focus {
    #[default]
    Play,
    Menu,
    Console,
}
