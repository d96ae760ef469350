//! The methods on `App` that register each saved type under the name that save files use for it.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::sync::Arc;

use bevy_app::App;
use bevy_ecs::component::ComponentMutability;
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::Relationship;
use bevy_ecs::resource::IsResource;
use savestone::{Patch, Registry};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::codec::{MutableAccess, SaveCodec};
use crate::context::{DetachedHandles, run_detached};
use crate::handler::{self, SavedType, TypeHandler, TypeRole};
use crate::migration::Detached;
use crate::schema::Schema;
use crate::state::Savestone;

/// Registers types under the names that saves use. `T` is any type with serde and `Clone`, or
/// [`Reflected<T>`](crate::Reflected).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// # use serde::{Deserialize, Serialize};
/// #[derive(Component, Clone, Serialize, Deserialize)]
/// struct Health(u32);
///
/// App::new()
///     .save_component::<Health>("health")
///     .rename_saved("hit points", "health")
///     .migrate_saved("health", "in tenths", |old: u32| old * 10);
/// ```
///
/// # Panics
/// If a name or a type is registered twice, or the app is already running.
pub trait SaveApp {
    /// Saves a component on each entity that has it and [`Save`](crate::Save).
    ///
    /// # Panics
    /// If `T` is a resource or is part of a relationship.
    fn save_component<T: SaveCodec<Value: Component<Mutability: MutableAccess>>>(
        &mut self,
        name: &str,
    ) -> &mut Self;
    /// Saves a resource. Loading a save from before it was registered gives it the value that it had after
    /// `Startup`, or leaves it as it is if it did not exist then.
    fn save_resource<T: SaveCodec<Value: Resource>>(&mut self, name: &str) -> &mut Self;
    /// Saves a relationship and the order of its sources. `ChildOf` is registered already.
    ///
    /// # Panics
    /// If it has a field besides its `Entity`. Put such data in a component of its own.
    fn save_relationship<R: Relationship>(&mut self, name: &str) -> &mut Self;
    /// Saves a state. A load enters it before any entity is restored.
    #[cfg(feature = "states")]
    fn save_state<T: SaveCodec<Value: bevy_state::state::FreelyMutableState>>(
        &mut self,
        name: &str,
    ) -> &mut Self;
    /// Saves the assets of this type that were made at run time, when a saved value has a handle to them.
    #[cfg(feature = "assets")]
    fn save_asset<T: SaveCodec<Value: bevy_asset::Asset>>(&mut self, name: &str) -> &mut Self;
    /// Declares that every change to the registered component `T` triggers Bevy's change detection, which one
    /// through `bypass_change_detection` or a `Mutex` does not. Saves then skip the values that did not
    /// change.
    ///
    /// # Panics
    /// If `T` is not registered yet.
    fn trust_change_detection<T: Component>(&mut self) -> &mut Self;
    /// Loads what older saves have under `old` as the type that is registered under `name`. If one `old` is
    /// renamed to several names, each of their types reads its own fields.
    fn rename_saved(&mut self, old: &str, name: &str) -> &mut Self;
    /// Applies `change` once to each value that is stored under `name`, as [`Registry::migration`] does.
    fn migrate_saved<Old: DeserializeOwned, New: Serialize>(
        &mut self,
        name: &str,
        migration: &str,
        change: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> &mut Self;
    /// Runs `change` once on each older save, as [`Registry::with_patch`] does: to split or merge components,
    /// or to move data between entities and resources.
    fn patch_saved(
        &mut self,
        name: &str,
        change: impl Fn(&mut Patch) -> savestone::Result<()> + Send + Sync + 'static,
    ) -> &mut Self;
    /// Loads the level that older saves have under `old` as `new`, with the state of its placed entities.
    fn rename_level(&mut self, old: &str, new: &str) -> &mut Self;
    /// Gives the entity that `level` places under the key `new` the state that older saves have under `old`.
    fn rename_key(&mut self, level: &str, old: &str, new: &str) -> &mut Self;
    /// Declares that the component or resource `T` is omitted from saves on purpose.
    fn never_save<T: Component>(&mut self) -> &mut Self;
    /// Declares the same for every unregistered type in the crate or module `module`, such as `avian2d` or
    /// `my_game::ui`.
    fn never_save_from(&mut self, module: &str) -> &mut Self;
}

fn get_schema_mut(app: &mut App) -> &mut Schema {
    assert!(!app.world().contains_resource::<Savestone>(), "register saved types before the app runs");
    app.world_mut().get_resource_or_init::<Schema>().into_inner()
}

fn update_registry(app: &mut App, update: impl FnOnce(Registry) -> Registry) -> &mut App {
    let registry = &mut get_schema_mut(app).registry;
    *registry = update(std::mem::take(registry));
    app
}

/// Returns the name of the table for the transition that is pending for the state `name`.
fn format_pending_name(name: &str) -> String {
    format!("savestone/next/{name}")
}

/// Returns [`format_pending_name`] if `name` is that of a registered state.
fn find_pending_name(app: &mut App, name: &str) -> Option<String> {
    Some(format_pending_name(name))
        .filter(|pending_name| get_schema_mut(app).type_index_by_name.contains_key(pending_name))
}

/// Registers the value type of the codec `T`, and the types that `T` needs in Bevy's type registry.
fn add_codec<'a, T: SaveCodec>(
    app: &'a mut App,
    name: &str,
    role: TypeRole,
    handler: impl TypeHandler,
) -> &'a mut App {
    T::register_types(&mut app.world_mut().get_resource_or_init::<AppTypeRegistry>().write());
    add_type::<T::Value>(app, name, role, handler)
}

fn add_type<'a, T: 'static>(
    app: &'a mut App,
    name: &str,
    role: TypeRole,
    handler: impl TypeHandler,
) -> &'a mut App {
    let schema = get_schema_mut(app);
    let type_id = TypeId::of::<T>();
    let is_registered = schema.iter_types(role).any(|saved_type| saved_type.type_id == type_id);
    assert!(!is_registered, "{} is registered twice", type_name::<T>());
    schema.type_index_by_name.insert(name.to_owned(), schema.types.len());
    schema.types.push(SavedType {
        name: name.to_owned(),
        role,
        type_id,
        trusts_change_detection: false,
        handler: Box::new(handler),
    });
    let add_table = if role.is_global() { Registry::engine_global } else { Registry::engine_table };
    update_registry(app, |registry| add_table(registry, name, type_name::<T>()))
}

impl SaveApp for App {
    fn save_component<T: SaveCodec<Value: Component<Mutability: MutableAccess>>>(
        &mut self,
        name: &str,
    ) -> &mut Self {
        let is_relationship = T::Value::relationship_accessor().is_some();
        assert!(
            !is_relationship,
            "{} is part of a relationship; use `save_relationship`",
            type_name::<T::Value>()
        );
        let component = self.world_mut().register_component::<T::Value>();
        let resource_marker = self.world_mut().register_component::<IsResource>();
        let info = self.world().components().get_info(component);
        let is_resource =
            info.is_some_and(|info| info.required_components().iter_ids().any(|id| id == resource_marker));
        assert!(!is_resource, "{} is a resource; use `save_resource`", type_name::<T::Value>());
        add_codec::<T>(self, name, TypeRole::Component, handler::ComponentHandler::<T>(PhantomData));
        if !<T::Value as Component>::Mutability::MUTABLE {
            self.trust_change_detection::<T::Value>();
        }
        self.never_save::<T::Value>()
    }

    fn save_resource<T: SaveCodec<Value: Resource>>(&mut self, name: &str) -> &mut Self {
        add_codec::<T>(self, name, TypeRole::Resource, handler::ResourceHandler::<T>(PhantomData))
            .never_save::<T::Value>()
    }

    fn save_relationship<R: Relationship>(&mut self, name: &str) -> &mut Self {
        assert!(size_of::<R>() == size_of::<Entity>(), "{} holds more than its `Entity`", type_name::<R>());
        add_type::<R>(self, name, TypeRole::Relationship, handler::RelationshipHandler::<R>(PhantomData));
        self.never_save::<R>().never_save::<R::RelationshipTarget>()
    }

    #[cfg(feature = "states")]
    fn save_state<T: SaveCodec<Value: bevy_state::state::FreelyMutableState>>(
        &mut self,
        name: &str,
    ) -> &mut Self {
        add_codec::<T>(self, name, TypeRole::State, handler::StateHandler::<T>(PhantomData));
        add_codec::<T>(
            self,
            &format_pending_name(name),
            TypeRole::PendingState,
            handler::PendingStateHandler::<T>(PhantomData),
        );
        self.init_resource::<handler::StateHistory<T::Value>>()
            .add_systems(bevy_app::First, handler::StateHistory::<T::Value>::record_current)
    }

    #[cfg(feature = "assets")]
    fn save_asset<T: SaveCodec<Value: bevy_asset::Asset>>(&mut self, name: &str) -> &mut Self {
        add_codec::<T>(self, name, TypeRole::Asset, handler::AssetHandler::<T>(PhantomData))
    }

    fn trust_change_detection<T: Component>(&mut self) -> &mut Self {
        let is_match = |saved_type: &&mut SavedType| {
            saved_type.type_id == TypeId::of::<T>() && saved_type.role == TypeRole::Component
        };
        let Some(saved_type) = get_schema_mut(self).types.iter_mut().find(is_match) else {
            panic!("call `save_component` for {} first", type_name::<T>());
        };
        saved_type.trusts_change_detection = true;
        self
    }

    fn rename_saved(&mut self, old: &str, name: &str) -> &mut Self {
        if let Some(pending_name) = find_pending_name(self, name) {
            update_registry(self, |registry| registry.renamed(&format_pending_name(old), &pending_name));
        }
        update_registry(self, |registry| registry.renamed(old, name))
    }

    fn migrate_saved<Old: DeserializeOwned, New: Serialize>(
        &mut self,
        name: &str,
        migration: &str,
        change: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> &mut Self {
        let change = Arc::new(change);
        for table in find_pending_name(self, name).into_iter().chain([name.to_owned()]) {
            let change = change.clone();
            update_registry(self, |registry| {
                registry.migration(&table, migration, move |old: Detached<Old>| old.map_value(&*change))
            });
        }
        self
    }

    fn patch_saved(
        &mut self,
        name: &str,
        change: impl Fn(&mut Patch) -> savestone::Result<()> + Send + Sync + 'static,
    ) -> &mut Self {
        update_registry(self, |registry| {
            registry.with_patch(name, move |patch| run_detached(DetachedHandles::new(), || change(patch)).0)
        })
    }

    fn rename_level(&mut self, old: &str, new: &str) -> &mut Self {
        update_registry(self, |registry| registry.renamed_level(old, new))
    }

    fn rename_key(&mut self, level: &str, old: &str, new: &str) -> &mut Self {
        update_registry(self, |registry| registry.renamed_key(level, old, new))
    }

    fn never_save_from(&mut self, module: &str) -> &mut Self {
        get_schema_mut(self).declared_modules.push(module.to_owned());
        self
    }

    fn never_save<T: Component>(&mut self) -> &mut Self {
        let component = self.world_mut().register_component::<T>();
        get_schema_mut(self).declared_components.push(component);
        self
    }
}
