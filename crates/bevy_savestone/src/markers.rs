//! The components that mark entities for saving, and the resources through which a game observes the plugin.

use std::borrow::Cow;
use std::time::Duration;

use bevy_ecs::entity::{ComponentCloneCtx, SourceComponent};
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use bevy_reflect::prelude::*;
use savestone::Id;
use serde::{Deserialize, Serialize};

/// Saves this entity, with each of its components that is [registered](crate::SaveApp).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// fn spawn_arrow(mut commands: Commands) {
///     commands.spawn((Save, Transform::default()));
/// }
/// ```
#[derive(Component, Reflect, Debug, Clone, Copy, Default)]
#[reflect(Component, Default)]
#[type_path = "bevy_savestone"]
#[require(SaveId = SaveId(Id::spawn()))]
#[component(on_remove = record_removed_save)]
pub struct Save;

/// Identifies a saved entity across loads, which change its `Entity`. A clone of the entity gets a new id.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::{Save, SaveId};
/// let mut world = World::new();
/// let first = *world.spawn(Save).get::<SaveId>().unwrap();
/// let second = *world.spawn(Save).get::<SaveId>().unwrap();
/// assert_ne!(first.get(), second.get());
/// ```
#[derive(Component, Debug, Copy, Clone, PartialEq, Eq, Hash)]
#[component(immutable, clone_behavior = Ignore)]
pub struct SaveId(pub(crate) Id);

impl SaveId {
    /// Returns the id that the entity has in a [`savestone::World`].
    pub fn get(self) -> Id {
        self.0
    }
}

/// Marks a saved entity that its level spawns, under a key that stays the same in every version of the game.
///
/// A load does not respawn it, but overwrites its saved components, so it keeps the unsaved ones. If the game
/// despawns it, it is not spawned again in that playthrough.
///
/// In a scene file, the key need only be unique within that scene, and may be empty: the entity's names
/// identify it then.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// fn build_crypt(mut commands: Commands) {
///     commands.spawn((Placed::new("north gate"), Transform::from_xyz(0.0, 0.0, 12.0)));
/// }
/// ```
#[derive(Component, Reflect, Debug, Clone, Default)]
#[reflect(Component, Default)]
#[type_path = "bevy_savestone"]
#[require(Save)]
#[component(immutable, clone_behavior = Custom(skip_clone), on_add = record_added_placed)]
pub struct Placed(
    pub(crate) String,
    /// Whether it comes from [`Placed::new`]. A scene creates it by reflection, which leaves this `false`.
    #[reflect(ignore)]
    pub(crate) bool,
);

/// A clone of an entity must not have its key. With `ComponentCloneBehavior::Ignore`, scenes would skip it
/// too.
fn skip_clone(_: &SourceComponent, _: &mut ComponentCloneCtx) {}

impl Placed {
    /// `key` must be unique within the level.
    pub fn new(key: impl Into<Cow<'static, str>>) -> Self {
        Self(key.into().into_owned(), true)
    }

    /// Returns the key if a scene has given one, which is unique only within that scene.
    #[cfg(feature = "scenes")]
    pub(crate) fn get_scene_key(&self) -> Option<&str> {
        let Self(key, is_from_code) = self;
        if *is_from_code || key.is_empty() { None } else { Some(key) }
    }
}

/// Marks a saved entity that moves to the next level on [travel](crate::SaveCommands::travel), with its
/// descendants.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// fn spawn_hero(mut commands: Commands) {
///     commands.spawn((Carried, Name::new("hero"), children![(Save, Name::new("hat"))]));
/// }
/// ```
#[derive(Component, Reflect, Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[reflect(Component, Default)]
#[type_path = "bevy_savestone"]
#[require(Save)]
pub struct Carried;

/// The virtual time that this playthrough has run. It is also in each slot's metadata, for menus.
#[derive(Resource, Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct PlayTime(pub Duration);

/// Exists while a load, a rewind or travel despawns and spawns entities, which may take several frames.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::Restoring;
/// # #[derive(Component)]
/// # struct Enemy;
/// fn play_death_sound(_: On<Remove, Enemy>, restoring: Option<Res<Restoring>>) {
///     if restoring.is_none() {
///         // The enemy was killed in play.
///     }
/// }
/// ```
#[derive(Resource, Debug)]
pub struct Restoring;

/// Marks an entity that the last capture found in an open level other than the current one.
#[derive(Component, Clone, Copy)]
pub(crate) struct InStreamedLevel;

pub(crate) type IsInCurrentLevel = (With<Save>, Without<InStreamedLevel>);

/// Marks an entity that Bevy has spawned for the scene under `root`.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
#[cfg_attr(not(feature = "scenes"), expect(dead_code))]
pub(crate) struct SceneMember {
    pub root: Entity,
    /// The nearest saved entity at or above `root`.
    pub owner: Option<Entity>,
    /// Unique within `owner`, or within the level if there is none.
    pub key: String,
}

/// Marks a saved entity that an observer has spawned for a scene, the first time that this scene was spawned.
#[derive(Component)]
pub(crate) struct SpawnedForScene;

/// Marks an unsaved entity that stands in for the parent of saved ones until that parent exists.
#[derive(Component)]
pub(crate) struct ParentPlaceholder;

/// Whether the requests that are being executed were made before this frame's state transition, as by a
/// click.
#[derive(Resource, Default)]
pub(crate) struct RequestedBeforeTransition(pub bool);

/// What the hooks of [`Save`] and [`Placed`] have recorded for the plugin.
#[derive(Resource, Default)]
pub(crate) struct MarkerChanges {
    /// The entities that have received `Placed` since the plugin last took this list.
    pub new_placed_entities: Vec<Entity>,
    /// The ids of the entities that have lost `Save`. It is `Some` only while the level has stored data of
    /// unregistered types, which must be deleted with its entity.
    pub despawned_ids: Option<Vec<Id>>,
    /// The number of entities that have ever lost `Save`.
    pub despawn_count: u64,
}

fn record_added_placed(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut changes) = world.get_resource_mut::<MarkerChanges>() {
        changes.new_placed_entities.push(context.entity);
    }
}

fn record_removed_save(mut world: DeferredWorld, context: HookContext) {
    let Some(mut changes) = world.get_resource_mut::<MarkerChanges>() else { return };
    changes.despawn_count += 1;
    if changes.despawned_ids.is_none() {
        return;
    }
    let id = world.get::<SaveId>(context.entity).map(|id| id.0);
    if let Some(despawned_ids) = &mut world.resource_mut::<MarkerChanges>().despawned_ids {
        despawned_ids.extend(id);
    }
}
