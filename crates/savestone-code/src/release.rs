//! Releases a schema: checks that existing codes remain valid, and appends the schema to its lock file.
//!
//! A *schema* is the TOML file that defines the fields of a game's save codes. Its *lock file* records every
//! released version, so that old codes stay decodable, and codes can be encoded only with a released schema.
//! `savestone code release` calls this module. The older *classic* format stores no version number, so only
//! version 1 can use it.

use crate::error::{BreakingChange, BreakingChangeKind, SchemaError};
use crate::lock::{ReleasedVersion, append_version, format_lock_header};
use crate::schema::Schema;
use crate::upgrade::plan_upgrade;

/// The result of [`Schema::release`], which has an example.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Release {
    /// The text to write to the lock file.
    pub lock: String,
    /// The text to write to the schema file. Its `last_release` key identifies the newest version, so that a
    /// later release rejects a lock file that lacks it.
    pub schema: String,
    /// The version that new codes will have.
    pub version: u32,
    /// False if the schema was already released, in which case `lock` is unchanged.
    pub is_new: bool,
}

impl Schema {
    /// Records the schema as a new version, unless it equals the newest version in `lock`.
    ///
    /// `lock` is the text of the lock file, or `""` for the first release. No file is written.
    ///
    /// ```
    /// let text = "name = 'hero'\nsecret = 'only for this example'\nfields.gold = { range = [0, 99] }";
    /// let schema = savestone_code::Schema::parse(text)?;
    /// let release = schema.release("")?;
    /// assert_eq!(release.version, 1);
    /// assert!(release.is_new);
    /// assert!(!schema.release(&release.lock)?.is_new);
    /// # Ok::<(), savestone_code::SchemaError>(())
    /// ```
    ///
    /// # Errors
    /// Returns [`SchemaError::Breaking`] if an existing code would be rejected or decoded incorrectly. Its
    /// message explains how to declare the change. Also returns the lock file, secret and `oldest_version`
    /// errors of [`Self::codec`].
    pub fn release(&self, lock: &str) -> Result<Release, SchemaError> {
        let (lock, is_new) = match self.parse_matching_lock(lock)?.last() {
            None => (append_version(&format_lock_header(), self, 1)?, true),
            Some(newest) if self.is_released_as(newest)? => (lock.to_owned(), false),
            Some(newest) => {
                self.check_compatibility(newest)
                    .map_err(|reason| SchemaError::Breaking { version: newest.number, reason })?;
                (append_version(lock, self, newest.number + 1)?, true)
            }
        };
        // Verifies that the lock file parses, and that the secret of every accepted version is known.
        let codec = self.codec(&lock)?;
        let (newest, _) = &codec.versions[codec.versions.len() - 1];
        Ok(Release { lock, schema: self.format_with_last_release(newest), version: newest.number, is_new })
    }

    /// Checks that this schema can be released as the successor of `previous`.
    fn check_compatibility(&self, previous: &ReleasedVersion) -> Result<(), BreakingChange> {
        if self.version.format.is_classic() {
            return Err(BreakingChangeKind::ClassicSchemaChanged.into());
        }
        plan_upgrade(&previous.version.root, &self.version.root, previous.number)?;
        if previous.version.format.is_classic() && self.accepts_classic.is_none() {
            return Err(BreakingChangeKind::MissingAcceptClassic.into());
        }
        Ok(())
    }
}
