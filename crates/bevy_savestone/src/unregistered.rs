//! Finds the components and resources that the game has not registered, and that a save therefore omits.

use std::collections::BTreeSet;

use bevy_ecs::component::ComponentInfo;
use bevy_ecs::prelude::*;
use savestone::log_message;

use crate::markers::Save;
use crate::schema::Schema;

/// The types that the latest save omitted.
#[derive(Resource, Default)]
pub(crate) struct OmittedTypes {
    pub latest_names: BTreeSet<String>,
    logged_names: BTreeSet<String>,
}

/// Returns the type name of `info`, unless `schema` declares that type or it is this crate's own.
fn get_undeclared_name(info: &ComponentInfo, schema: &Schema) -> Option<String> {
    if schema.declared_components.contains(&info.id()) {
        return None;
    }
    let name = info.name().to_string();
    let is_in_module = |module: &str| name.strip_prefix(module).is_some_and(|rest| rest.starts_with("::"));
    let is_declared = is_in_module(env!("CARGO_CRATE_NAME"))
        || schema.declared_modules.iter().any(|module| is_in_module(module));
    if is_declared { None } else { Some(name) }
}

/// Returns whether the type `name` is from Bevy or one of its plugins. A game's own crate may begin with
/// `bevy_` too, but its executable is named after it.
fn is_engine_type(name: &str) -> bool {
    static EXECUTABLE_NAME: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
        let path = std::env::current_exe().unwrap_or_default();
        path.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_")
    });
    let crate_name = name.split("::").next().unwrap_or_default();
    crate_name.starts_with("bevy_") && !EXECUTABLE_NAME.starts_with(crate_name)
}

/// Returns the undeclared components of saved entities. Bevy's own are left out where another component
/// requires them.
pub(crate) fn find_unregistered_components(world: &World, schema: &Schema) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let Some(save) = world.component_id::<Save>() else { return names };
    for archetype in world.archetypes().iter() {
        if archetype.is_empty() || !archetype.contains(save) {
            continue;
        }
        let infos: Vec<_> =
            archetype.iter_components().filter_map(|id| world.components().get_info(id)).collect();
        let required_ids: Vec<_> =
            infos.iter().flat_map(|info| info.required_components().iter_ids()).collect();
        for info in infos {
            let Some(name) = get_undeclared_name(info, schema) else { continue };
            if !(required_ids.contains(&info.id()) && is_engine_type(&name)) {
                names.insert(name);
            }
        }
    }
    names
}

/// Returns those components, and the undeclared resources that are not Bevy's. It returns none without the
/// feature `names`, since the game's types cannot be told from Bevy's then.
pub(crate) fn find_unregistered_types(world: &World, schema: &Schema) -> BTreeSet<String> {
    if !cfg!(feature = "names") {
        return BTreeSet::new();
    }
    let mut names = find_unregistered_components(world, schema);
    let resource_names = world.iter_resources().filter_map(|(info, _)| get_undeclared_name(info, schema));
    names.extend(resource_names.filter(|name| !is_engine_type(name)));
    names
}

/// Updates [`OmittedTypes`], and logs the names that it has not logged before.
pub(crate) fn record_omitted_types(world: &mut World, schema: &Schema) {
    let names = find_unregistered_types(world, schema);
    let mut omitted = world.get_resource_or_init::<OmittedTypes>();
    let new_names = Vec::from_iter(names.difference(&omitted.logged_names).cloned());
    if !new_names.is_empty() {
        let advice = "register each, or call `never_save` or `never_save_from` for it";
        log_message(
            log::Level::Warn,
            format_args!("these types are not saved: {}; {advice}", new_names.join(", ")),
        );
    }
    omitted.logged_names.extend(new_names);
    omitted.latest_names = names;
}
