//! The description of a save, which is stored before the game's state so that a menu can read it alone.
//!
//! A *slot* is a named save. The state, or *body*, is a `World` (levels and their objects) or a *plain value*
//! (any other serde value). A *playthrough* is all saves that descend from one new game, and a *build* is one
//! version of the game's executable.

use std::time::{Duration, SystemTime};

use savestone_format::{Limits, Value};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::convert::convert_value;
use super::header::FileId;
use super::lineage::{Lineage, PlaythroughId};
use crate::error::Result;

/// A menu decodes the metadata of every slot, so its limits are lower than those of a body.
pub(super) const METADATA_LIMITS: Limits =
    Limits::DEFAULT.with_memory_floor(16 << 20).with_memory_per_byte(4).with_depth(64);

/// Describes a save. [`Saves::list`](crate::Saves::list) reads it without reading the body of the file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Metadata {
    /// From [`Snapshot::title`](crate::Snapshot::title).
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// When the snapshot was taken, by the system clock, which the player may have changed.
    pub saved_at: Option<SystemTime>,
    /// From [`Snapshot::play_time`](crate::Snapshot::play_time), or zero if the game gave none.
    #[serde(skip_serializing_if = "Duration::is_zero")]
    pub play_time: Duration,
    /// From [`Saves::with_game_version`](crate::Saves::with_game_version).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub game_version: Option<String>,
    /// A world's current level, or from [`Snapshot::level`](crate::Snapshot::level).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<String>,
    /// Whether the file is a standalone level (one level without a playthrough), from
    /// [`World::level_alone`](crate::World::level_alone).
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_level_alone: bool,
    /// An image, in the format that the game gave.
    #[serde(with = "serde_bytes", skip_serializing_if = "Vec::is_empty")]
    pub thumbnail: Vec<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) fields: Option<Value>,
    /// The sequence number of an autosave, and its slot. A copy in another slot is not an autosave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) autosave: Option<(u64, String)>,
    /// The autosave slots that were damaged when this autosave was written, and are therefore older.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) damaged_autosaves: Vec<String>,
    /// When the file was restored from its slot's earlier files. `Saves::find_latest_slot` then treats it as
    /// saved at that time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) restored_at: Option<SystemTime>,
    /// The names of the migrations that have been applied to a plain value.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub migrations: Vec<String>,
    /// The playthrough, the earlier saves and the build that this save came from. `None` if Savestone 0.1.0
    /// wrote the file, or if it was not written to a slot by a game.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) lineage: Option<Lineage>,
}

impl Metadata {
    /// Returns metadata with only `saved_at` set. serde cannot write a time before 1970, so that is left out.
    pub(crate) fn with_current_time() -> Self {
        // `std::time::SystemTime::now` panics in a browser.
        let unix_time = web_time::SystemTime::now().duration_since(web_time::UNIX_EPOCH);
        let saved_at = unix_time.ok().map(|unix_time| SystemTime::UNIX_EPOCH + unix_time);
        Self { saved_at, ..Self::default() }
    }

    /// Decodes the game's own fields, from [`Snapshot::fields`](crate::Snapshot::fields).
    ///
    /// # Errors
    /// [`Error::Value`](crate::Error::Value) if they do not fit `T`.
    pub fn fields<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        self.fields.as_ref().map(convert_value).transpose()
    }

    /// Returns the playthrough of the save. A standalone level has none, and neither has a save from
    /// [`Saves::without_playthroughs`](crate::Saves::without_playthroughs).
    pub fn get_playthrough(&self) -> Option<PlaythroughId> {
        match &self.lineage {
            Some(lineage) => lineage.playthrough,
            None if self.is_level_alone => None,
            None => Some(PlaythroughId::UNRECORDED),
        }
    }

    /// Returns whether the save has [`Lineage::is_implicit_start`] set: it began a playthrough only because
    /// the game had loaded nothing.
    pub(crate) fn is_implicit_start(&self) -> bool {
        self.lineage.as_ref().is_some_and(|lineage| lineage.is_implicit_start)
    }

    /// Returns whether this save is known to descend from the file `id`, which has the metadata `other`.
    pub(crate) fn descends_from(&self, id: FileId, other: &Self) -> bool {
        self.lineage.as_ref().is_some_and(|lineage| lineage.descends_from(id, other.lineage.as_ref()))
    }

    /// Returns whether one build wrote `ancestor`, this save, and every save in between.
    pub(crate) fn has_same_build_history(&self, ancestor: &Self) -> bool {
        let get_change_count =
            |metadata: &Self| metadata.lineage.as_ref().map(|lineage| lineage.build_change_count);
        self.has_same_build(ancestor) && get_change_count(self) == get_change_count(ancestor)
    }

    /// Returns whether `other` has the same game version, migrations and build id.
    pub(crate) fn has_same_build(&self, other: &Self) -> bool {
        let get_build_id = |metadata: &Self| metadata.lineage.as_ref().map(|lineage| lineage.build);
        self.game_version == other.game_version
            && self.migrations == other.migrations
            && get_build_id(self) == get_build_id(other)
    }
}
