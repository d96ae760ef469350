//! The game's version and its migrations of plain values.
//!
//! `Saves::with_game_version` and `Saves::with_migration` set them, each save records them, and each load
//! checks them. A *plain value* is any saved serde value other than a `World`. A *migration* is a named
//! conversion of old data, which runs once. `Leftovers` lists the stored fields that a load did not use.

use savestone_format::{Leftovers, decode};
use semver::Version;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::migration::Migrations;
use crate::error::{Error, Result};
use crate::file::{BuildId, Metadata, SaveFile, raise_memory_floor};

#[derive(Clone, Default)]
pub(crate) struct Game {
    pub version: Option<Version>,
    /// The migrations of plain values. Those of a world are in its registry.
    pub migrations: Migrations,
}

impl Game {
    /// Records the version and the migration names in `metadata`.
    pub fn write_to_metadata(&self, metadata: &mut Metadata) {
        metadata.game_version = self.version.as_ref().map(ToString::to_string);
        metadata.migrations = self.migrations.list_names();
    }

    /// Returns the id by which a save tells this build of the game from others: `type_build`, the hash of the
    /// executable and the saved types from `compute_build_id`, combined with the version and the migration
    /// names.
    pub fn extend_build_id(&self, type_build: BuildId) -> BuildId {
        let description = format!(
            "{:?} {:?}",
            self.version.as_ref().map(ToString::to_string),
            self.migrations.list_names()
        );
        BuildId(xxh3_64_with_seed(description.as_bytes(), type_build.0))
    }

    /// Rejects a file from a newer version of the game, because a load would drop its new fields.
    pub fn check_version(&self, metadata: &Metadata) -> Result<()> {
        let (Some(running), Some(found)) = (&self.version, &metadata.game_version) else { return Ok(()) };
        if Version::parse(found).is_ok_and(|found| found.cmp_precedence(running).is_le()) {
            return Ok(());
        }
        Err(Error::NewerGame { found: found.clone(), running: running.to_string() })
    }

    /// Runs the migrations that `file` lacks, and decodes its plain value.
    pub fn decode_plain_value<T: DeserializeOwned>(&self, file: &SaveFile) -> Result<(T, Leftovers)> {
        if file.is_world {
            return file.decode();
        }
        let mut leftovers = Leftovers::default();
        let budget = file.limits.budget(file.body.len());
        let migrated = self.migrations.run_pending(
            &file.metadata.migrations,
            &file.body,
            &budget,
            &file.limits,
            &mut leftovers,
        )?;
        let (value, final_leftovers) = match migrated {
            Some(encoded) => decode(
                &encoded.pieces.concat(),
                &raise_memory_floor(&file.limits, encoded.memory_cost).budget(0),
            )?,
            None => file.decode()?,
        };
        leftovers.add(final_leftovers);
        Ok((value, leftovers))
    }
}
