//! Checks that the current build loads the saves of earlier releases completely. No file is changed.
//!
//! A game calls these from its own tests, on a directory of old saves. A *slot* is one named save. A *world*
//! is a save of levels and their objects, whose types the game's `Registry` lists; *unclaimed* state is what
//! it no longer lists. An *engine global* is a saved value that only an engine's plugin can decode.

use savestone_format::{Leftovers, Path};
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::saves::Saves;
use crate::world::{Registry, Unclaimed, World};

/// One finding of [`check_old_saves`] or [`check_old_worlds`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CompatibilityError {
    /// A save cannot be loaded.
    #[error("{slot:?} does not load: {error}")]
    LoadFailed {
        /// The slot of the save.
        slot: String,
        /// The error of the load.
        error: Error,
    },
    /// A save has a field that the game's types do not use, so the next save would drop it.
    #[error("{slot:?} holds {path}, which the game does not use")]
    UnusedField {
        /// The slot of the save.
        slot: String,
        /// The path of the field.
        path: Path,
    },
    /// A world has a table, a level or objects that the registry does not claim.
    #[error("{slot:?} holds {state}")]
    Unclaimed {
        /// The slot of the save.
        slot: String,
        /// The unclaimed state.
        state: Unclaimed,
    },
    /// The store has no slot, so nothing was checked.
    #[error("{location} holds no save to check")]
    NoSaves {
        /// From [`Saves::location`].
        location: String,
    },
}

/// Calls `load_slot`, which returns the data that a load did not use, for every slot of `saves`.
fn check_each_slot(
    saves: &Saves,
    load_slot: impl Fn(&Saves, &str) -> Result<(Leftovers, Vec<Unclaimed>)>,
) -> Result<Vec<CompatibilityError>> {
    let slots = saves.list()?;
    if slots.is_empty() {
        return Ok(vec![CompatibilityError::NoSaves { location: saves.location().to_owned() }]);
    }
    let untracked_saves = saves.without_load_tracking();
    let mut errors = Vec::new();
    for slot in slots.into_iter().map(|slot| slot.name) {
        match load_slot(&untracked_saves, &slot) {
            Ok((leftovers, unclaimed)) => {
                for path in leftovers.unused {
                    errors.push(CompatibilityError::UnusedField { slot: slot.clone(), path });
                }
                for state in unclaimed {
                    errors.push(CompatibilityError::Unclaimed { slot: slot.clone(), state });
                }
            }
            Err(error) => errors.push(CompatibilityError::LoadFailed { slot, error }),
        }
    }
    Ok(errors)
}

/// Loads every slot as `T`, with the migrations and the key of `saves`, and returns each failure and unused
/// field.
///
/// ```
/// # use savestone::{Saves, store::MemoryStore, testing::check_old_saves};
/// # let saves = Saves::in_store(MemoryStore::default());
/// saves.save("release 1", &300)?;
/// assert!(check_old_saves::<u32>(&saves)?.is_empty());
/// assert_eq!(check_old_saves::<u8>(&saves)?.len(), 1);
/// # Ok::<(), savestone::Error>(())
/// ```
///
/// # Errors
/// [`Error::Store`] if the slots cannot be listed.
pub fn check_old_saves<T: DeserializeOwned>(saves: &Saves) -> Result<Vec<CompatibilityError>> {
    check_each_slot(saves, |saves, slot| Ok((saves.load_with_leftovers::<T>(slot)?.1, Vec::new())))
}

/// [`check_old_saves`] for worlds. It opens every level, and also reports [unclaimed](World::list_unclaimed)
/// state.
///
/// # Errors
/// [`Error::Store`] if the slots cannot be listed. [`Error::NeedsEngine`] if `registry` has an engine global,
/// as Bevy's does; use that engine's own check.
pub fn check_old_worlds(saves: &Saves, registry: &Registry) -> Result<Vec<CompatibilityError>> {
    if let Some((name, _)) = World::new(registry).get_globals().iter_engine_tables().next() {
        return Err(Error::NeedsEngine { global: name.to_owned() });
    }
    check_old_worlds_with(saves, registry, |_| Ok(()))
}

/// [`check_old_worlds`] for an engine. `read` is called once for each level, with that level as the current
/// one, and must decode its rows.
///
/// # Errors
/// [`Error::Store`] if the slots cannot be listed.
pub fn check_old_worlds_with(
    saves: &Saves,
    registry: &Registry,
    read: impl Fn(&World) -> Result<()>,
) -> Result<Vec<CompatibilityError>> {
    check_each_slot(saves, |saves, slot| {
        let mut world = saves.load_world(slot, registry)?;
        let unclaimed = world.list_unclaimed()?;
        for level in world.clone().levels() {
            world.enter(level)?;
            read(&world)?;
        }
        Ok((world.leftovers(), unclaimed))
    })
}
