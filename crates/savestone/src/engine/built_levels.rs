//! Reads *standalone levels*: saves of one level alone, which a player has built. The game's code that spawns
//! a level can name the slots of such levels, to spawn their objects too.
//!
//! A level is built in one step, so it needs them at once. A browser cannot block on a read, so there all
//! standalone levels are read before each request that may build a level.

use std::collections::BTreeMap;

use crate::engine_error::EngineError;
use crate::error::Result;
use crate::saves::Saves;
use crate::task::Task;
use crate::world::{Registry, World};

pub(super) const NEEDS_PREFETCH: bool = cfg!(target_family = "wasm");

/// For each slot, its level or the message of the error that loading it gave.
type LevelsBySlot = BTreeMap<String, Result<World, String>>;

#[derive(Default)]
pub(super) struct BuiltLevels {
    prefetch_task: Option<Task<LevelsBySlot>>,
    prefetched_levels: LevelsBySlot,
}

async fn load_standalone_levels(saves: Saves, registry: Registry) -> Result<LevelsBySlot> {
    let mut levels = LevelsBySlot::new();
    for slot in saves.list_async().await? {
        if slot.metadata.is_ok_and(|metadata| metadata.is_level_alone) {
            let level = saves.load_world_async(&slot.name, &registry).await;
            levels.insert(slot.name, level.map_err(|error| error.to_string()));
        }
    }
    Ok(levels)
}

impl BuiltLevels {
    pub fn is_prefetching(&self) -> bool {
        self.prefetch_task.is_some()
    }

    /// Starts or polls the prefetch. Returns `None` until it has finished; the next call starts another.
    pub fn poll_prefetch(&mut self, saves: &Saves, registry: &Registry) -> Option<Result<()>> {
        let Some(task) = self.prefetch_task.take() else {
            let registry = registry.clone();
            self.prefetch_task = Some(saves.start(move |saves| load_standalone_levels(saves, registry)));
            return None;
        };
        match task.poll() {
            Ok(result) => Some(result.map(|levels| self.prefetched_levels = levels)),
            Err(task) => {
                self.prefetch_task = Some(task);
                None
            }
        }
    }

    /// Returns the world in `slot`.
    pub fn load_level(&self, saves: &Saves, registry: &Registry, slot: &str) -> Result<World> {
        if !NEEDS_PREFETCH {
            return saves.load_world(slot, registry);
        }
        let reason = match self.prefetched_levels.get(slot) {
            Some(Ok(level)) => return Ok(level.clone()),
            Some(Err(message)) => message.clone(),
            None => "it does not exist, or the game has only just started".to_owned(),
        };
        Err(EngineError::BuiltLevelUnavailable { slot: slot.to_owned(), reason }.into())
    }
}
