//! Runs a map's Lua or JASS script against a small model of Warcraft III, for tests.
//!
//! The model is stricter than the game: it panics on anything that would terminate a JASS thread, crash the
//! game, or cause a desync (a difference between the clients' game states). Start with [`Game`].

mod client; // One player's computer: its copy of the game state, its triggers and its files.
mod game; // Runs each event on every client, and checks for a desync.
mod jass; // An interpreter for JASS, the game's own script language.
mod lua; // Runs a script in the Lua 5.3 interpreter.
mod map; // The input of a game: a script and its World Editor variables.
mod natives; // The game's built-in functions that a save system calls.
mod rules; // The limits of a map, such as its maximum level.
mod state; // The game state that must be equal on all clients.
mod unit_natives; // The built-in functions for units, abilities and items.
mod value; // The dynamically typed value that scripts and natives exchange.

pub use client::{Client, Disk};
pub use game::{Game, Recording};
pub use map::{EditorVariable, Map};
pub use rules::{Rules, get_required_experience};
pub use state::{Item, SharedState, Unit};
pub use value::Value;
