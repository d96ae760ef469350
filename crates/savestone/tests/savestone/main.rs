//! Integration tests of slots (named saves), save files and worlds (game states with levels), through the
//! public API.

mod background;
mod cloud_sync;
mod faulty_store;
mod files;
mod frozen;
mod full_disk;
mod history;
mod large_files;
mod menu;
mod model;
mod paths;
mod placed;
mod playthroughs;
mod processes;
mod retention;
mod retention_model;
mod slots;
mod stores;
mod tree;
mod user_scenarios;
#[cfg(windows)]
mod windows;
mod worlds;

/// Adds the serde, `Debug`, `Clone` and `PartialEq` derives to each item.
macro_rules! define_serde_types {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        $item
    )*};
}
use define_serde_types;
