//! What all engines share: the request queue, events, the id map, the lifecycle of levels, and restore plans.
//!
//! An engine keeps entities in its own storage. To save them, implement [`EngineAdapter`], which captures,
//! spawns, patches and despawns them a chunk at a time, and [`RowDecoder`], which decodes chunks on any
//! thread. A [`Session`] does the rest:
//!
//! ```text
//! game -> Request -> Session -> Event -> game
//!                       |
//!                 EngineAdapter
//! ```
//!
//! `examples/toy_engine.rs` is a complete engine, and
//! [`testing::check_engine`](crate::testing::check_engine) tests one.

mod adapter;
mod build;
mod built_levels;
mod capture;
mod decode;
mod entity_index;
mod event;
mod execute;
mod jobs;
mod level;
mod lifecycle;
mod load;
mod membership;
mod placed;
mod plan;
mod references;
mod request;
mod restore;
mod session;
mod streaming;
mod tables;
mod tree;
mod update;

pub use crate::world::{CHUNK_ROWS, Ids, Rows};
pub use adapter::{
    AdapterContext, ApplyStatus, CaptureScope, CapturedRows, Chunks, EngineAdapter, LevelBuild, PlacedKey,
};
pub use decode::{RowDecoder, StoredChunk, decode_chunks, validate_world};
pub use entity_index::EntityIndex;
pub use event::{Action, Cause, Event};
pub use plan::{EntityMap, EntitySet, GlobalsPlan, RestoreKind, RestorePlan};
pub use references::ExternalReferences;
pub use request::Request;
pub use session::{Session, SessionSettings};
pub use tables::{ENTITY_TABLE, create_global_ids, create_registry};
pub use update::FramePhase;
/// The clock of [`EngineAdapter::apply_rows_until`], which also works in a browser.
pub use web_time::Instant;

use crate::platform::{Pool, map_in_pool};

/// Runs `work` on each of `jobs`, on all cores, and returns the results in order. It never queues behind a
/// save.
///
/// ```
/// assert_eq!(savestone::engine::map_in_parallel(vec![1, 2, 3], |number| number * 2), [2, 4, 6]);
/// ```
pub fn map_in_parallel<Job: Send, Output: Send>(
    jobs: Vec<Job>,
    work: impl Fn(Job) -> Output + Sync,
) -> Vec<Output> {
    map_in_pool(Pool::Foreground, jobs, work)
}
