//! The list of the types that the game has registered. It is fixed once the first frame has begun.

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use foldhash::HashMap;
use savestone::Registry;
use savestone::engine::create_registry;

use crate::handler::{SavedType, TypeRole};

/// The table with one row in each level: a map from the name of each component that was registered when the
/// level was saved, to whether another registered component required it.
pub(crate) const KNOWN_COMPONENTS_TABLE: &str = "savestone/known";

/// The table with a `Locator` for each unsaved entity that a level's saved entities refer to.
pub(crate) const LOCATOR_TABLE: &str = "savestone/unsaved";

#[derive(Resource)]
pub(crate) struct Schema {
    /// In the order of registration. A *type index* is an index into this list.
    pub types: Vec<SavedType>,
    pub type_index_by_name: HashMap<String, usize>,
    /// Has a table for each of `types`, and the renames and migrations.
    pub registry: Registry,
    /// The components that `unregistered` does not list, because they are saved or were passed to
    /// `never_save`.
    pub declared_components: Vec<ComponentId>,
    /// The modules whose types it does not list either.
    pub declared_modules: Vec<String>,
}

impl Default for Schema {
    fn default() -> Self {
        Self {
            types: Vec::new(),
            type_index_by_name: HashMap::default(),
            registry: create_registry()
                .engine_table(KNOWN_COMPONENTS_TABLE, "")
                .engine_table(LOCATOR_TABLE, "Locator"),
            declared_components: Vec::new(),
            declared_modules: Vec::new(),
        }
    }
}

impl Schema {
    pub fn iter_types(&self, role: TypeRole) -> impl Iterator<Item = &SavedType> {
        self.types.iter().filter(move |saved_type| saved_type.role == role)
    }

    /// Returns the type index and the component id of each registered component. Relationships are left out.
    pub fn list_components(&self, world: &mut World) -> Vec<(usize, ComponentId)> {
        let types = self.types.iter().enumerate();
        types
            .filter_map(|(index, saved_type)| Some((index, saved_type.handler.get_component_id(world)?)))
            .collect()
    }

    /// Returns the row of [`KNOWN_COMPONENTS_TABLE`] for this build.
    pub fn list_known_components(&self, world: &mut World) -> KnownComponents {
        let components = self.list_components(world);
        let infos = components.iter().filter_map(|&(_, id)| world.components().get_info(id));
        let required_ids: Vec<_> = infos.flat_map(|info| info.required_components().iter_ids()).collect();
        components
            .iter()
            .map(|(index, id)| (self.types[*index].name.clone(), required_ids.contains(id)))
            .collect()
    }
}

/// The row of [`KNOWN_COMPONENTS_TABLE`].
pub(crate) type KnownComponents = std::collections::BTreeMap<String, bool>;
