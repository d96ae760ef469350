//! The command-line options, which are also a resource.

use std::path::PathBuf;

use bevy::prelude::*;
use clap::Parser;

/// Build, knock down, save, load and rewind. The keys are on the screen.
#[derive(Parser, Resource, Clone)]
pub struct Options {
    /// The directory for saves, instead of the user's data directory
    #[arg(long)]
    pub saves: Option<PathBuf>,
    /// The name that save codes are bound to
    #[arg(long, default_value = "player")]
    pub player: String,
    /// Print the player's position at each frame and a hash of the world at each tick, to compare two runs
    #[arg(long)]
    pub trace: bool,
}
