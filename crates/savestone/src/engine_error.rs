//! The errors that the plugins of all engines share.
//!
//! A plugin, such as `bevy_savestone`, returns them inside `Error::Engine`. A *slot* is a named save, and a
//! *checkpoint* is a copy of the game's state in memory, to rewind to. A *built* (or standalone) level is a
//! save of a single level, as from a level editor; to *place* it is to use its objects as a level's initial
//! content.

/// Why an engine's plugin could not execute a request.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EngineError {
    /// A rewind was requested before any checkpoint.
    #[error("there is no checkpoint")]
    NoCheckpoint,
    /// A new game was requested, but capturing the game's initial state had failed.
    #[error("the state in which the game started could not be captured")]
    NoInitialState,
    /// The world to restore has no current level.
    #[error("the save has no current level")]
    NoCurrentLevel,
    /// The entity to send to another level is not saved, or does not exist.
    #[error("{entity} is not a saved entity")]
    UnsavedEntity {
        /// The entity, as the engine formats it.
        entity: String,
    },
    /// The slot to place in a level is not a standalone level.
    #[error("{slot:?} is a playthrough, not a built level")]
    NotBuiltLevel {
        /// The slot.
        slot: String,
    },
    /// In a browser, the built level in `slot` was not read before the level that places it was built.
    #[error("the built level {slot:?} could not be read in advance: {reason}")]
    BuiltLevelUnavailable {
        /// The slot.
        slot: String,
        /// The message of the failed load, or that there is no such level.
        reason: String,
    },
    /// The slot to spawn an entity tree from holds something else.
    #[error("{slot:?} is not a saved entity tree")]
    NotEntityTree {
        /// The slot.
        slot: String,
    },
    /// The slot or the world to load as a game holds only an entity tree.
    #[error("the save holds one entity tree, which can be spawned but not loaded")]
    UnexpectedEntityTree,
    /// The game was captured directly while a level was still being restored. A requested save waits instead.
    #[error("a level is still being restored")]
    RestoreInProgress,
    /// An error of one engine's plugin, which documents the type to downcast it to.
    #[error(transparent)]
    Adapter(Box<dyn std::error::Error + Send + Sync>),
}

impl EngineError {
    /// Returns the number that [`Error::get_code`](crate::Error::get_code) gives for this error.
    pub fn get_code(&self) -> u16 {
        match self {
            Self::Adapter(_) => 100,
            Self::NoCheckpoint => 101,
            Self::NoInitialState => 102,
            Self::NoCurrentLevel => 103,
            Self::UnsavedEntity { .. } => 104,
            Self::NotBuiltLevel { .. } => 105,
            Self::BuiltLevelUnavailable { .. } => 106,
            Self::NotEntityTree { .. } => 107,
            Self::UnexpectedEntityTree => 108,
            Self::RestoreInProgress => 109,
        }
    }
}
