//! The background part of a load: finds the slot, reads it, and decodes its rows into the engine's types.
//!
//! A *slot* is a named save file, and its *history* is the earlier files that were kept when it was replaced.
//! A *tree* is one entity with its descendants, saved alone.

use std::sync::OnceLock;

use super::decode::{DecodeProgress, DecodedWorld, RowDecoder, decode_level, decode_world, list_object_ids};
use super::event::AUTOSAVE_LABEL;
use super::tables::SessionMetadata;
use crate::engine_error::EngineError;
use crate::error::{BackupInfo, Result};
use crate::saves::Saves;
use crate::slots::HistoryEntry;
use crate::world::{Id, Level, Registry, World};

pub(super) enum LoadSource {
    Slot(String),
    /// The slot, or its newest good backup if it is damaged.
    SlotOrBackup(String),
    LatestAutosave,
    LatestSlot,
    History(Box<HistoryEntry>),
    /// Unless `keeps_ids`, the objects get new ids.
    Tree {
        slot: String,
        keeps_ids: bool,
    },
}

impl LoadSource {
    /// Returns the slot that a failure names until the actual one has been found.
    pub fn get_label(&self) -> &str {
        match self {
            Self::Slot(slot) | Self::SlotOrBackup(slot) | Self::Tree { slot, .. } => slot,
            Self::History(entry) => &entry.slot,
            Self::LatestAutosave | Self::LatestSlot => AUTOSAVE_LABEL,
        }
    }
}

pub(super) enum Loaded<Chunk> {
    Game { decoded: Box<DecodedWorld<Chunk>>, backup: Option<BackupInfo> },
    Tree { level: Level, chunks: Vec<Chunk>, root_id: Id, keeps_ids: bool },
}

/// What the game's thread can see of a running load.
#[derive(Default)]
pub(super) struct LoadStatus {
    /// The slot that is being read, once it is known.
    pub slot: OnceLock<String>,
    pub progress: DecodeProgress,
}

pub(super) struct Load<Decoder> {
    pub source: LoadSource,
    pub decoder: Decoder,
    pub registry: Registry,
    /// Provides the globals that are newer than the save.
    pub initial_world: Option<World>,
}

impl<Decoder: RowDecoder> Load<Decoder> {
    pub async fn run(self, saves: Saves, status: &LoadStatus) -> Result<Loaded<Decoder::Chunk>> {
        let found_slot = match self.source {
            LoadSource::LatestAutosave => saves.latest_autosave_async().await?,
            LoadSource::LatestSlot => saves.find_latest_slot_async().await?,
            _ => None,
        };
        let slot =
            status.slot.get_or_init(|| found_slot.unwrap_or_else(|| self.source.get_label().to_owned()));
        let (world, backup) = match &self.source {
            LoadSource::SlotOrBackup(_) => {
                let recovered = saves.recover_world_async(slot, &self.registry).await?;
                (recovered.value, recovered.backup)
            }
            LoadSource::History(entry) => {
                (saves.load_world_from_history_async(entry, &self.registry).await?, None)
            }
            _ => (saves.load_world_async(slot, &self.registry).await?, None),
        };
        if let LoadSource::Tree { keeps_ids, .. } = self.source {
            return self.decode_tree(world, slot, keeps_ids, &status.progress).await;
        }
        let decoded =
            decode_world(&self.decoder, world, self.initial_world.as_ref(), &status.progress).await?;
        Ok(Loaded::Game { decoded: Box::new(decoded), backup })
    }

    async fn decode_tree(
        &self,
        mut world: World,
        slot: &str,
        keeps_ids: bool,
        progress: &DecodeProgress,
    ) -> Result<Loaded<Decoder::Chunk>> {
        let tree_root = SessionMetadata::read_from(&world)?.tree_root;
        let (Some(mut root_id), Some(name)) = (tree_root, world.current().map(str::to_owned)) else {
            return Err(EngineError::NotEntityTree { slot: slot.to_owned() }.into());
        };
        if !keeps_ids {
            let limits = world.get_limits();
            let level = world.get_current_level_mut();
            let new_ids: foldhash::HashMap<Id, Id> =
                list_object_ids(&self.decoder, level).into_iter().map(|id| (id, Id::spawn())).collect();
            root_id = new_ids.get(&root_id).copied().unwrap_or(root_id);
            level.replace_ids(new_ids, &limits)?;
        }
        let chunks = decode_level(&self.decoder, &world, &name, progress).await?;
        Ok(Loaded::Tree { level: world.get_current_level().clone(), chunks, root_id, keeps_ids })
    }
}
