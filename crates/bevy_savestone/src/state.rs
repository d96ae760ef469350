//! The resource that holds the plugin's state: the engine-neutral session, and what its Bevy adapter keeps.

use std::collections::BTreeSet;

use bevy_ecs::prelude::*;
use savestone::engine::{Session, SessionSettings};
use savestone::{ObjectLocation, Registry, Result, Saves};

use crate::adapter::BevyAdapter;
use crate::adapter_state::{AdapterSettings, AdapterState};
use crate::decode::Decoder;
use crate::error::PluginError;
use crate::origin::{Origins, record_origins};
use crate::query::create_query;
use crate::references::list_saved_entities;
use crate::scenery::{ScenerySource, record_scenery};
use crate::schema::Schema;

/// The plugin's state. It exists from the first `PreUpdate` on, except while the plugin itself runs the
/// game's code, as in [`BuildLevel`](crate::BuildLevel) and for [`Respawned`](crate::Respawned).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// fn print_load_progress(savestone: Res<Savestone>) {
///     if let Some(fraction) = savestone.load_progress() {
///         println!("Loading: {:.0}%", fraction * 100.0);
///     }
/// }
/// ```
#[derive(Resource)]
pub struct Savestone {
    pub(crate) session: Session<Entity, Decoder>,
    pub(crate) adapter_state: AdapterState,
}

impl std::fmt::Debug for Savestone {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Savestone").field("session", &self.session).finish_non_exhaustive()
    }
}

impl Savestone {
    /// Returns the slots. Their calls block until the disk has answered, unlike
    /// [commands](crate::SaveCommands).
    ///
    /// # Errors
    /// If they cannot be opened.
    pub fn saves(&self) -> Result<&Saves> {
        self.session.get_saves()
    }

    /// Returns the registered types, for calls such as [`savestone::World::from_bytes`].
    pub fn registry(&self) -> &Registry {
        &self.adapter_state.schema.registry
    }

    /// Returns the progress of the running load, or of a restore that takes several frames, from 0 to 1.
    pub fn load_progress(&self) -> Option<f32> {
        self.session.get_load_progress()
    }

    /// Returns whether a save, a load or a command on slots is in progress, or a level is still being
    /// restored.
    pub fn is_busy(&self) -> bool {
        self.session.is_busy()
    }

    /// Returns the number of checkpoints.
    pub fn checkpoint_count(&self) -> usize {
        self.session.get_checkpoint_count()
    }

    /// Returns the names of the levels that are open besides the current one.
    pub fn iter_open_levels(&self) -> impl Iterator<Item = &str> {
        self.session.iter_streamed_levels()
    }

    /// Returns the level of `entity`, unless that is the current one. It may be an entity of another open
    /// level, or the despawned entity through which a saved value refers to an object in a closed level.
    ///
    /// # Errors
    /// If a stored level is malformed.
    pub fn level_of(&self, entity: Entity) -> Result<Option<&str>> {
        if let Some(level) = self.session.get_streamed_level(entity) {
            return Ok(Some(level));
        }
        let Some(id) = self.session.get_references().get_id(entity) else { return Ok(None) };
        match self.session.get_stored_world().locate(id)? {
            ObjectLocation::In(level) => Ok(Some(level)),
            _ => Ok(None),
        }
    }

    /// Returns the stored names under which no type is registered, such as those of a disabled mod.
    pub fn unknown_names(&self) -> BTreeSet<&str> {
        self.session.get_stored_world().unknown_tables()
    }

    /// Deletes what is stored under one of the [unknown names](Self::unknown_names), and returns whether
    /// there was any.
    pub fn purge(&mut self, name: &str) -> bool {
        self.session.purge_table(name)
    }
}

/// Fixes the registered types, builds the first level, and inserts the [`Savestone`] resource.
pub(crate) fn start_session(world: &mut World, settings: SessionSettings, adapter_settings: AdapterSettings) {
    let schema = world.remove_resource::<Schema>().unwrap_or_default();
    let registry = schema.registry.clone();
    let mut adapter_state = AdapterState::new(world, schema, adapter_settings);
    world.insert_resource(Origins::new(adapter_state.schema.clone()));
    let entities = list_saved_entities(world).into_iter().map(|(_, entity)| entity);
    record_origins(world, &settings.first_level, entities);
    let entities = Vec::from_iter(create_query::<Entity, ()>(world).iter(world));
    record_scenery(world, ScenerySource::Startup, &entities);
    let session = Session::start(&mut BevyAdapter { world, state: &mut adapter_state }, registry, settings);
    world.insert_resource(Savestone { session, adapter_state });
}

/// Runs `work` with the session and its adapter. The [`Savestone`] resource is out of `world` meanwhile.
pub(crate) fn run_with_session<T>(
    world: &mut World,
    work: impl FnOnce(&mut Session<Entity, Decoder>, &mut BevyAdapter) -> T,
) -> Result<T> {
    let result = world.try_resource_scope(|world, savestone: Mut<Savestone>| {
        let Savestone { session, adapter_state } = savestone.into_inner();
        work(session, &mut BevyAdapter { world, state: adapter_state })
    });
    result.ok_or_else(|| PluginError::Unavailable.into())
}
