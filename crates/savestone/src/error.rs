//! The errors of this crate.
//!
//! The messages of errors that can occur in a shipped game are plain enough to show to a player. Each variant
//! of `Error` has a numeric code, which `docs/help.md` lists and which never changes.
//!
//! Terms in the variants:
//!
//! - A *slot* is a named save. Its replaced files are retained, and a *good backup* is an intact one of
//!   those.
//! - A *store* holds the files. It is *shared* if other machines may write to it, as with S3.
//! - A save contains a *plain value* (any one serde value) or a *world*: levels, which have tables of
//!   objects, and *globals*, which are single values. A table is stored in *chunks* of consecutive rows.
//! - A *migration* is a named conversion of old data, and a *playthrough* is all saves from one new game.
//! - A *built level* is a world that contains only one level, as from a level editor.

use std::time::{Duration, SystemTime};
use std::{fmt, io};

use savestone_format::{ErrorKind, MalformedError, Printable};

use crate::engine_error::EngineError;

/// The result of saving or loading.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error of the game's own code, as returned by the [`Registry::levels`](crate::Registry::levels)
/// callback.
pub type GameError = Box<dyn std::error::Error + Send + Sync>;

/// The reason why an operation failed. A failed operation loses no stored save.
///
/// ```
/// # use savestone::{Error, Saves, store::MemoryStore};
/// # let saves = Saves::in_store(MemoryStore::default());
/// let error = saves.load::<u32>("quick").unwrap_err();
/// assert!(matches!(error, Error::NotFound { good_backup: None, .. }));
/// assert_eq!(error.get_code(), 2);
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A slot name is not a valid file name on every supported system.
    #[error("{name:?} cannot be the name of a save: {reason}")]
    BadName {
        /// The name as it was given.
        name: String,
        /// The rule that it breaks.
        reason: SlotNameError,
    },
    /// The slot has no file.
    #[error("there is no save named {slot:?}{}", describe_backup(good_backup.as_deref(), ""))]
    NotFound {
        /// The slot.
        slot: String,
        /// The file that [`Saves::recover`](crate::Saves::recover) would restore.
        good_backup: Option<Box<BackupInfo>>,
    },
    /// A save is corrupt, or a slot's file is not a save.
    #[error("{} is damaged: {damage}{}", describe_save(slot.as_deref()), describe_backup(good_backup.as_deref(), slot.as_ref().map_or("", |_| "; there is no good backup")))]
    Damaged {
        /// The slot, or `None` if the caller passed the bytes.
        slot: Option<String>,
        /// What is wrong with the file.
        damage: Damage,
        /// The file that [`Saves::recover`](crate::Saves::recover) would restore.
        good_backup: Option<Box<BackupInfo>>,
    },
    /// A later version of Savestone wrote the file.
    #[error("the save was written by a newer version of Savestone than this program has")]
    NewerFormat,
    /// A later version of the game wrote the file.
    #[error("the save is from version {} of the game, which is newer than {running}", Printable(found))]
    NewerGame {
        /// The version that wrote it.
        found: String,
        /// This version.
        running: String,
    },
    /// The file records a migration that this build lacks.
    #[error("the save is from a newer version of the game: it has been through the migration {name:?}")]
    UnknownMigration {
        /// The migration.
        name: String,
    },
    /// A stored value does not fit a migration's old type.
    #[error("the migration {name:?} failed: {error}")]
    Migration {
        /// The migration.
        name: String,
        /// The value and its path.
        error: savestone_format::Error,
    },
    /// The file is encrypted, and no key was given or the feature `encryption` is off.
    #[error("the save is encrypted, and needs the game's key")]
    NeedsKey,
    /// The file does not match the key.
    #[error("the save was encrypted with another key, or was altered")]
    WrongKey,
    /// The game has a key, but the file is not encrypted.
    #[error("the save is not encrypted with the game's key")]
    NotEncrypted,
    /// A [`HistoryEntry`](crate::HistoryEntry) names a file that its slot does not have, or no longer has.
    #[error("the save {slot:?} has no earlier file named {file_name:?}")]
    NotInHistory {
        /// The slot.
        slot: String,
        /// The file.
        file_name: String,
    },
    /// A copy or a rename would replace another slot.
    #[error("there is a save named {slot:?} already, or backups of one")]
    Exists {
        /// That slot.
        slot: String,
    },
    /// In a shared store, the slot does not hold what this [`Saves`](crate::Saves) last loaded or saved.
    #[error("the save {slot:?} was changed elsewhere, and was not replaced; load it first")]
    Conflict {
        /// The slot.
        slot: String,
    },
    /// The game's callback that lists a level's initial objects failed, or added two objects of one type
    /// under one key.
    #[error("the level {level:?} could not be set up: {error}")]
    Level {
        /// The level.
        level: String,
        /// The game's own error.
        error: GameError,
    },
    /// Bytes or text that the caller passed are not a Savestone save. A slot whose own file is not a save
    /// gives [`Self::Damaged`] instead, because it can be recovered.
    #[error("this is not a save file")]
    NotASave,
    /// A world was loaded as a plain value.
    #[error("the save holds a world, not a plain value")]
    NotAPlainValue,
    /// A plain value was loaded as a world.
    #[error("the save holds a plain value, not a world")]
    NotAWorld,
    /// The encoded metadata, which includes the thumbnail, is too large.
    #[error("the metadata and thumbnail take {size} bytes, which is more than {} MiB", max_size >> 20)]
    MetadataTooLarge {
        /// Its size in bytes.
        size: usize,
        /// The limit in bytes.
        max_size: usize,
    },
    /// [`World::close`](crate::World::close) was called for the current level.
    #[error("{level:?} is the current level; enter another instead")]
    CannotCloseCurrentLevel {
        /// The level.
        level: String,
    },
    /// The world passed to [`Placements::add_built`](crate::Placements::add_built) has no current level.
    #[error("the built level has no current level")]
    EmptyBuiltLevel,
    /// [`Rows::copy`](crate::engine::Rows::copy) was given no ids, or not one row for each id.
    #[error("{id_count} ids were given for {row_count} rows")]
    InvalidRowCount {
        /// The number of ids.
        id_count: usize,
        /// The number of rows.
        row_count: usize,
    },
    /// In the world passed to [`Snapshot::from_value`](crate::Snapshot::from_value), a table's `objects` is
    /// not a map.
    #[error("the objects of {table:?} in {level:?} must be a map by id")]
    ObjectsNotAMap {
        /// The level, or `globals`.
        level: String,
        /// The table.
        table: String,
    },
    /// [`check_old_worlds`](crate::testing::check_old_worlds) was given the registry of an engine.
    #[error(
        "only the engine knows the type of {global:?}; use its check, such as `bevy_savestone::check_old_saves`"
    )]
    NeedsEngine {
        /// The first engine global in the registry.
        global: String,
    },
    /// A blocking method was called in a browser. No file was changed.
    #[error("a browser cannot wait; use the call that ends in `_async`, or poll a `Task`")]
    WouldBlock,
    /// The game's code, such as a `Serialize` or a migration, panicked in a background job.
    #[error("the game's own code panicked")]
    Panicked {
        /// The panic's message, if its payload was a string.
        message: Option<String>,
    },
    /// This save was dropped in favour of a later save to the same slot, and that save failed.
    #[error("{message}")]
    SupersedingSaveFailed {
        /// The [code](Self::get_code) of the later save's error.
        code: u16,
        /// The message of that error.
        message: String,
    },
    /// A path does not identify a value of a [`SaveTree`](crate::SaveTree), or that value cannot be replaced.
    #[error(transparent)]
    Edit(#[from] savestone_format::EditError),
    /// An engine's plugin could not carry out a request.
    #[error(transparent)]
    Engine(#[from] EngineError),
    /// A value does not fit the game's type or the [`Limits`](crate::Limits), or its serde code failed.
    #[error(transparent)]
    Value(savestone_format::Error),
    /// The [`Store`](crate::store::Store) reported an I/O error.
    #[error("could not {action} {}: {error}", Printable(location))]
    Store {
        /// Such as "read" or "write".
        action: &'static str,
        /// The path or URL of the file or directory.
        location: String,
        /// The error that the store returned.
        error: io::Error,
    },
}

/// The rule that a slot name breaks, in [`Error::BadName`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SlotNameError {
    /// The name is empty.
    #[error("it is empty")]
    Empty,
    /// The name takes more than 200 bytes of UTF-8.
    #[error("it is longer than 200 bytes")]
    TooLong,
    /// Some system does not allow this character in a file name.
    #[error("it contains {0:?}")]
    ForbiddenCharacter(char),
    /// A leading dot hides a file, and leading or trailing whitespace is invisible in a list.
    #[error("it begins with a dot, or begins or ends with a space")]
    InvalidStartOrEnd,
    /// The name is that of a Windows device, such as `CON` or `lpt1`.
    #[error("Windows reserves it for a device")]
    ReservedDeviceName,
    /// Windows and macOS would treat it as the name of this existing slot.
    #[error("it differs only in case from the save {0:?}")]
    CaseCollision(String),
}

/// The earlier file that [`Saves::recover`](crate::Saves::recover) uses for a damaged or missing slot.
///
/// It is the newest intact file that is known. The lost file may have been much further ahead.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct BackupInfo {
    /// Its name in the store.
    pub file_name: String,
    /// When the backup was saved, if its metadata records that.
    pub saved_at: Option<SystemTime>,
    /// Its play time, or zero if the game gave none.
    pub play_time: Duration,
    /// Whether the backup was archived because a save of another playthrough replaced it.
    pub is_from_other_playthrough: bool,
}

impl fmt::Display for BackupInfo {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // `humantime` fails on later times, and a file can contain any.
        const YEAR_10000: Duration = Duration::from_secs(253_402_300_800);
        let printable_range = SystemTime::UNIX_EPOCH..SystemTime::UNIX_EPOCH + YEAR_10000;
        match self.saved_at.filter(|time| printable_range.contains(time)) {
            Some(time) => write!(formatter, "a backup from {}", humantime::format_rfc3339_seconds(time))?,
            None => formatter.write_str("a backup from an unknown time")?,
        }
        let seconds = self.play_time.as_secs();
        if seconds > 0 {
            let (hours, minutes) = (seconds / 3600, seconds / 60 % 60);
            write!(formatter, " with a play time of {hours}:{minutes:02}:{:02}", seconds % 60)?;
        }
        if self.is_from_other_playthrough {
            formatter.write_str(" (of the playthrough that had the slot before)")?;
        }
        Ok(())
    }
}

/// The way in which a file is damaged, in [`Error::Damaged`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Damage {
    /// A slot's file lacks the magic bytes: it is another kind of file, or its start was overwritten.
    #[error("it is not a save file")]
    NotASave,
    /// The file has the magic bytes, but ends inside its header.
    #[error("it has only {size} bytes, and ends inside its header")]
    TruncatedHeader {
        /// The size of the file.
        size: usize,
    },
    /// The file was truncated or extended.
    #[error("it has {found} bytes instead of {expected}")]
    WrongSize {
        /// The size of the file.
        found: u64,
        /// The size that its header declares.
        expected: u64,
    },
    /// A checksum does not match the bytes that it covers.
    #[error("its checksum does not match")]
    Checksum,
    /// The checksums match, but an encoded value in the file breaks the format.
    #[error("{0}")]
    MalformedDocument(MalformedError),
    /// A chunk of a world's table has no rows, or not one row for each id.
    #[error("a table has {row_count} rows for {id_count} ids")]
    RowCountMismatch {
        /// The number of ids in the chunk.
        id_count: usize,
        /// The number of rows in the chunk.
        row_count: usize,
    },
    /// A world's index, or a chunk that it lists, extends past the end of the file.
    #[error("a part of the world needs {required_size} bytes, but only {remaining_size} remain")]
    TruncatedWorld {
        /// The declared size of that part.
        required_size: usize,
        /// The number of bytes from its start to the end of the file.
        remaining_size: usize,
    },
    /// A global has more than one row.
    #[error("the global {global:?} has several values")]
    MultipleGlobalValues {
        /// The name of the global.
        global: String,
    },
    /// A world's current level is missing or is stored as closed.
    #[error("the current level {level:?} is not open")]
    CurrentLevelNotOpen {
        /// The name of the level.
        level: String,
    },
    /// An engine's adapter found rows that contradict each other, such as a cycle of parents.
    #[error("{reason}")]
    InvalidEngineData {
        /// The adapter's description, which follows "the save is damaged: ".
        reason: String,
    },
    /// The storage medium failed to read the file. The string is the message of the I/O error.
    #[error("it cannot be read: {0}")]
    Unreadable(String),
}

fn describe_save(slot: Option<&str>) -> String {
    slot.map_or_else(|| "the save".to_owned(), |slot| format!("the save {slot:?}"))
}

fn describe_backup(good_backup: Option<&BackupInfo>, text_if_none: &str) -> String {
    match good_backup {
        Some(backup) => format!("; {backup} can be recovered, and any later progress is not in it"),
        None => text_if_none.to_owned(),
    }
}

impl From<Damage> for Error {
    fn from(damage: Damage) -> Self {
        Self::Damaged { slot: None, damage, good_backup: None }
    }
}

impl From<savestone_format::Error> for Error {
    fn from(error: savestone_format::Error) -> Self {
        match error.kind() {
            ErrorKind::Malformed(reason) => Damage::MalformedDocument(reason.clone()).into(),
            _ => Self::Value(error),
        }
    }
}

impl Error {
    /// Returns a number that identifies the variant, for bindings and logs. A number is never changed or
    /// reused. Those of [`Self::Engine`] start at 100, and all others are from 1 to 99.
    pub fn get_code(&self) -> u16 {
        match self {
            Self::BadName { .. } => 1,
            Self::NotFound { .. } => 2,
            Self::Damaged { .. } => 3,
            Self::NewerFormat => 4,
            Self::NewerGame { .. } => 5,
            Self::UnknownMigration { .. } => 6,
            Self::Migration { .. } => 7,
            Self::NeedsKey => 8,
            Self::WrongKey => 9,
            Self::NotEncrypted => 10,
            Self::NotInHistory { .. } => 11,
            Self::Exists { .. } => 12,
            Self::Conflict { .. } => 13,
            Self::Level { .. } => 14,
            Self::Value(_) => 15,
            Self::Store { .. } => 16,
            Self::NotASave => 17,
            Self::NotAPlainValue => 18,
            Self::NotAWorld => 19,
            Self::MetadataTooLarge { .. } => 20,
            Self::CannotCloseCurrentLevel { .. } => 21,
            Self::EmptyBuiltLevel => 22,
            Self::InvalidRowCount { .. } => 23,
            Self::ObjectsNotAMap { .. } => 24,
            Self::NeedsEngine { .. } => 25,
            Self::WouldBlock => 26,
            Self::Panicked { .. } => 27,
            Self::SupersedingSaveFailed { .. } => 28,
            Self::Edit(_) => 29,
            Self::Engine(error) => error.get_code(),
        }
    }

    /// Prepends `level` (`None` for the globals) and `table` to the path of the value that failed.
    #[must_use]
    pub fn in_table(self, level: Option<&str>, table: &str) -> Self {
        let add_prefix =
            |error: savestone_format::Error| error.in_field(table).in_field(level.unwrap_or("globals"));
        match self {
            Self::Value(error) => Self::Value(add_prefix(error)),
            Self::Migration { name, error } => Self::Migration { name, error: add_prefix(error) },
            other => other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn make_value_error() -> savestone_format::Error {
        savestone_format::decode::<u8>(&[], &savestone_format::Limits::default().budget(0)).unwrap_err()
    }

    #[test]
    fn error_codes_do_not_change() {
        let text = String::new;
        let cases = [
            (1, Error::BadName { name: text(), reason: SlotNameError::Empty }),
            (2, Error::NotFound { slot: text(), good_backup: None }),
            (3, Error::Damaged { slot: None, damage: Damage::Checksum, good_backup: None }),
            (4, Error::NewerFormat),
            (5, Error::NewerGame { found: text(), running: text() }),
            (6, Error::UnknownMigration { name: text() }),
            (7, Error::Migration { name: text(), error: make_value_error() }),
            (8, Error::NeedsKey),
            (9, Error::WrongKey),
            (10, Error::NotEncrypted),
            (11, Error::NotInHistory { slot: text(), file_name: text() }),
            (12, Error::Exists { slot: text() }),
            (13, Error::Conflict { slot: text() }),
            (14, Error::Level { level: text(), error: text().into() }),
            (15, Error::Value(make_value_error())),
            (16, Error::Store { action: "read", location: text(), error: io::ErrorKind::Other.into() }),
            (17, Error::NotASave),
            (18, Error::NotAPlainValue),
            (19, Error::NotAWorld),
            (20, Error::MetadataTooLarge { size: 0, max_size: 0 }),
            (21, Error::CannotCloseCurrentLevel { level: text() }),
            (22, Error::EmptyBuiltLevel),
            (23, Error::InvalidRowCount { id_count: 0, row_count: 0 }),
            (24, Error::ObjectsNotAMap { level: text(), table: text() }),
            (25, Error::NeedsEngine { global: text() }),
            (26, Error::WouldBlock),
            (27, Error::Panicked { message: None }),
            (28, Error::SupersedingSaveFailed { code: 0, message: text() }),
            (29, Error::Edit(savestone_format::EditError::UnknownType { path: Default::default() })),
        ];
        for (expected_code, error) in cases {
            assert_eq!(error.get_code(), expected_code, "{error:?}");
        }
        let engine_cases = [
            (100, EngineError::Adapter(text().into())),
            (101, EngineError::NoCheckpoint),
            (102, EngineError::NoInitialState),
            (103, EngineError::NoCurrentLevel),
            (104, EngineError::UnsavedEntity { entity: text() }),
            (105, EngineError::NotBuiltLevel { slot: text() }),
            (106, EngineError::BuiltLevelUnavailable { slot: text(), reason: text() }),
            (107, EngineError::NotEntityTree { slot: text() }),
            (108, EngineError::UnexpectedEntityTree),
            (109, EngineError::RestoreInProgress),
        ];
        for (expected_code, error) in engine_cases {
            assert_eq!(Error::Engine(error).get_code(), expected_code);
        }
    }
}
