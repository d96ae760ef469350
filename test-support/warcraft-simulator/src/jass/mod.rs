//! A JASS interpreter that enforces the game's limits.
//!
//! JASS is Warcraft III's own script language. The simulator uses `JassEngine` to run a map's script, and
//! `run_preload_file` to run a save file, which is also JASS.

mod interpreter; // Executes a syntax tree.
mod libraries;
mod parser; // Parses JASS source into a syntax tree.

pub(crate) use interpreter::{JassEngine, run_preload_file};
