//! Functions that examine a running app or its saves, mostly for a game's own tests and tools.

use std::cell::RefCell;
use std::collections::BTreeSet;

use bevy_ecs::prelude::*;
use savestone::engine::{EngineAdapter, validate_world};
use savestone::testing::{CompatibilityError, check_old_worlds_with};
use savestone::{Result, Saves};

use crate::state::{Savestone, run_with_session};
use crate::unregistered::find_unregistered_components;

/// Returns the whole game as it is now, for [`to_text`](savestone::World::to_text), a comparison in a test,
/// or [`restore`](crate::SaveCommands::restore).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// # let directory = tempfile::tempdir()?;
/// let mut app = App::new();
/// app.add_plugins(SavePlugin::in_folder(directory.path()).starting_in("town")).update();
/// assert_eq!(bevy_savestone::capture(app.world_mut())?.current(), Some("town"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If a value cannot be serialized, a level is still being restored, or the [`Savestone`] resource does not
/// exist.
pub fn capture(world: &mut World) -> Result<savestone::World> {
    run_with_session(world, |session, adapter| session.capture_world(adapter))?
}

/// Decodes every level of every slot in `saves` as this app's types, and returns each failure, unused field
/// and unknown name. It changes neither the slots nor the world.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::{prelude::*, savestone::Saves};
/// # let directory = tempfile::tempdir()?;
/// # let released_saves = directory.path();
/// let mut app = App::new();
/// app.add_plugins(SavePlugin::in_folder(released_saves)).update();
/// # Saves::open(released_saves)?.start_save("old", bevy_savestone::capture(app.world_mut())?.snapshot()).wait()?;
/// let errors = bevy_savestone::check_old_saves(app.world_mut(), &Saves::open(released_saves)?)?;
/// assert!(errors.is_empty(), "{errors:#?}");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the slots cannot be listed, or the [`Savestone`] resource does not exist.
pub fn check_old_saves(world: &mut World, saves: &Saves) -> Result<Vec<CompatibilityError>> {
    run_with_session(world, |_, adapter| {
        let registry = adapter.state.schema.registry.clone();
        let adapter = RefCell::new(adapter);
        check_old_worlds_with(saves, &registry, |saved| {
            validate_world(&adapter.borrow_mut().create_decoder(), saved)
        })
    })?
}

/// Returns the type names of the components that are on saved entities but are not saved.
///
/// Left out are those passed to [`never_save`](crate::SaveApp::never_save), and Bevy's own where another
/// component requires them, as `Transform` requires `GlobalTransform`.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// # let directory = tempfile::tempdir()?;
/// #[derive(Component)]
/// struct Mana;
///
/// let mut app = App::new();
/// app.add_plugins(SavePlugin::in_folder(directory.path())).update();
/// app.world_mut().spawn((Save, Mana));
/// assert_eq!(bevy_savestone::unregistered(app.world()).len(), 1);
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn unregistered(world: &World) -> BTreeSet<String> {
    match world.get_resource::<Savestone>() {
        Some(savestone) => find_unregistered_components(world, &savestone.adapter_state.schema),
        None => BTreeSet::new(),
    }
}

/// Checks, in a game's test, that every component of a saved entity and every resource is either registered
/// or passed to [`never_save`](crate::SaveApp::never_save). Bevy's own resources are exempt. Call it once the
/// game has been played a little.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// # let directory = tempfile::tempdir()?;
/// let mut app = App::new();
/// app.add_plugins(SavePlugin::in_folder(directory.path())).update();
/// bevy_savestone::assert_all_registered(app.world());
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// # Panics
/// With the names of the types that a save would omit, or if the [`Savestone`] resource does not exist.
#[cfg(feature = "names")]
#[track_caller]
pub fn assert_all_registered(world: &World) {
    let names = crate::unregistered::find_unregistered_types(
        world,
        &world.resource::<Savestone>().adapter_state.schema,
    );
    assert!(
        names.is_empty(),
        "register these types, or call `never_save` or `never_save_from` for them: {names:#?}"
    );
}
