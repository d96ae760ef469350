//! The public entry point, `Saves`: a game's slots (named saves), saved and loaded now or in the background.
//!
//! `setup` defines the type. `asynchronous` implements each operation once, as a future. `blocking` waits for
//! those futures, and `background` queues them.
//!
//! `history` has the methods for a slot's earlier files, `playthroughs` those for the saves that descend from
//! one new game, and `download` those for a browser's download and file picker. `readers` chooses how a load
//! decodes a file.

mod asynchronous;
mod background;
mod blocking;
#[cfg(target_family = "wasm")]
mod download;
mod history;
mod playthroughs;
mod readers;
mod setup;
#[cfg(test)]
mod tests;

pub use setup::Saves;
