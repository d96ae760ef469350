//! Finds state that a game fails to save, by running a loaded copy beside the original and comparing them.
//!
//! It assumes that the game's `step` function is deterministic, and creates object ids (`Id::spawn`) only on
//! the calling thread, because they come from the thread-local counter `NEXT_ID`. One call of `step` is a
//! *tick*.

use std::ops::ControlFlow;

use savestone_format::{Path, Value, diff};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::file::{FileSettings, SaveFile, convert_value};
use crate::world::{NEXT_ID, Registry, World};

/// The error of [`check_resume`] and [`check_world_resume`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ResumeError {
    /// The loaded game diverged from the original. The fields describe the first difference.
    #[error("after {ticks} ticks the loaded game differs from the unsaved one: {difference}")]
    Differs {
        /// The number of ticks that had run.
        ticks: u32,
        /// The path of the value that differs, such as `lifts[0].height`.
        path: Path,
        /// The path, the original game's value and the loaded game's value, as text.
        difference: String,
    },
    /// The game could not be saved or loaded.
    #[error(transparent)]
    Failed(#[from] Error),
}

/// Runs `step` on each of `games` from the same id counter, so that both spawn the same ids.
fn step_with_same_ids<T>(games: [&mut T; 2], step: &mut impl FnMut(&mut T)) {
    let first_id = NEXT_ID.get();
    let mut next_unused_id = first_id;
    for game in games {
        NEXT_ID.set(first_id);
        step(game);
        next_unused_id = next_unused_id.max(NEXT_ID.get());
    }
    NEXT_ID.set(next_unused_id);
}

/// Compares the two games, as `to_value` converts them, before the first tick and after each.
fn compare_runs<T>(
    mut original: T,
    mut loaded: T,
    tick_count: u32,
    mut step: impl FnMut(&mut T),
    to_value: impl Fn(&T) -> Result<Value>,
) -> Result<(), ResumeError> {
    for ticks in 0..=tick_count {
        if ticks > 0 {
            step_with_same_ids([&mut original, &mut loaded], &mut step);
        }
        let first_difference = diff(&to_value(&original)?, &to_value(&loaded)?, |difference| {
            let path = difference.path.clone();
            ControlFlow::Break(ResumeError::Differs { ticks, path, difference: difference.to_string() })
        });
        if let ControlFlow::Break(error) = first_difference {
            return Err(error);
        }
    }
    Ok(())
}

/// Saves and loads `game`, runs `step` on both copies `ticks` times, and checks that they serialize equally
/// after every tick. A `HashSet` has no fixed order, so it is reported as a difference.
///
/// ```
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Lift { height: u32, #[serde(skip)] speed: u32 }
///
/// let lift = Lift { height: 0, speed: 2 };
/// let error = savestone::testing::check_resume(lift, 10, |lift| lift.height += lift.speed).unwrap_err();
/// assert!(error.to_string().contains("height"));
/// ```
///
/// # Errors
/// [`ResumeError::Differs`] with the first value that differs, or [`ResumeError::Failed`].
pub fn check_resume<T: Serialize + DeserializeOwned>(
    game: T,
    ticks: u32,
    step: impl FnMut(&mut T),
) -> Result<(), ResumeError> {
    let loaded = convert_value(&game)?;
    compare_runs(game, loaded, ticks, step, convert_value)
}

/// [`check_resume`] for a world.
///
/// # Errors
/// As for [`check_resume`].
pub fn check_world_resume(
    world: World,
    registry: &Registry,
    ticks: u32,
    step: impl FnMut(&mut World),
) -> Result<(), ResumeError> {
    let loaded = World::from_bytes(&world.to_bytes()?, registry)?;
    let to_value = |world: &World| SaveFile::open(world.to_bytes()?, &FileSettings::default())?.contents();
    compare_runs(world, loaded, ticks, step, to_value)
}
