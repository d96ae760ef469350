//! Tests the plugin through its public API. Most tests load into a new `App`, whose entity ids may differ.

mod assets;
mod changes;
mod commands;
mod conformance;
mod defaults;
mod frame_order;
mod frozen;
mod harness;
mod hierarchy;
mod history;
mod hooks;
mod levels;
mod loading_screen;
mod model;
mod patches;
mod physics;
mod placed;
mod references;
mod registration;
#[cfg(feature = "render")]
mod render;
mod scenes;
mod streaming;
mod trees;
mod types;
