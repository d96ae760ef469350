//! The systems that run before and after Bevy spawns scenes, and connect their entities with the save.
//!
//! A *scene root* has a `WorldAssetRoot` or a `DynamicWorldRoot`, and the entities that Bevy spawns for it
//! are its *members*. A member with `Save` is *placed*: it has a key, and gets its saved values each time
//! that the scene is spawned. A saved entity that an observer spawns for a scene is kept only the first time,
//! since the level stores it from then on.

use bevy_app::{App, SceneSpawnerSystems, SpawnScene};
use bevy_asset::{Asset, AssetEvent, AssetServer, Assets, UntypedAssetId};
use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::message::MessageCursor;
use bevy_ecs::prelude::*;
use bevy_world_serialization::{
    DynamicWorld, DynamicWorldRoot, InstanceId, WorldAsset, WorldAssetRoot, WorldInstance,
    WorldInstanceReady, WorldInstanceSpawner,
};
use savestone::engine::PlacedKey;

use crate::commands::SaveCommands;
use crate::hierarchy::iter_path_to_root;
use crate::level::CurrentLevel;
use crate::markers::{Placed, SpawnedForScene};
use crate::origin::record_origins;
use crate::query::create_query;
use crate::register::SaveApp;
use crate::restore::{despawn_in_reverse, run_discarding_spawns};
use crate::scene_instance::{SceneInstance, get_scene_handle, name_instances, name_members, respawn_scene};
use crate::scene_members::{LacksKey, mark_recorded_members, place_marked_members};
use crate::spawn_watch::SpawnWatch;
use crate::state::run_with_session;
use crate::update::restore_new_entities;

/// The key, within an instance, that records that observers have spawned saved entities for it.
const SPAWN_RECORD_KEY: &str = "#spawned";

type IsChangedRoot = Or<(Changed<WorldAssetRoot>, Changed<DynamicWorldRoot>)>;
type IsSceneRoot = Or<(With<WorldAssetRoot>, With<DynamicWorldRoot>)>;

/// What happens while Bevy spawns the scenes of one frame.
#[derive(Resource, Default)]
struct SceneSpawning {
    watch: SpawnWatch,
    ready_instances: Vec<(Entity, InstanceId)>,
}

pub(crate) fn register_scene_types(app: &mut App) {
    app.never_save::<WorldInstance>();
}

/// Call it once the app runs, when it is known whether Bevy spawns scenes in it.
pub(crate) fn add_scene_systems(world: &mut World) {
    if !world.contains_resource::<WorldInstanceSpawner>() {
        return;
    }
    world.init_resource::<SceneSpawning>();
    world.resource_mut::<Schedules>().add_systems(
        SpawnScene,
        (
            prepare_scenes.before(SceneSpawnerSystems::WorldInstanceSpawn),
            connect_scenes.after(SceneSpawnerSystems::WorldInstanceSpawn),
        ),
    );
    world.add_observer(|ready: On<WorldInstanceReady>, mut spawning: ResMut<SceneSpawning>| {
        spawning.ready_instances.push((ready.entity, ready.instance_id));
    });
}

fn list_modified_assets<A: Asset>(
    world: &World,
    cursor: &mut MessageCursor<AssetEvent<A>>,
) -> Vec<UntypedAssetId> {
    let Some(events) = world.get_resource::<Messages<AssetEvent<A>>>() else { return Vec::new() };
    let get_modified_id = |event: &AssetEvent<A>| {
        if let AssetEvent::Modified { id } = event { Some(id.untyped()) } else { None }
    };
    cursor.read(events).filter_map(get_modified_id).collect()
}

/// Names the new instances, and stores the state of those that Bevy is about to replace.
fn prepare_scenes(
    world: &mut World,
    changed_roots: &mut QueryState<Entity, IsChangedRoot>,
    mut static_cursor: Local<MessageCursor<AssetEvent<WorldAsset>>>,
    mut dynamic_cursor: Local<MessageCursor<AssetEvent<DynamicWorld>>>,
) {
    // A placed root may turn out to be destroyed, or to have another scene in the save.
    restore_new_entities(world);
    let modified_assets =
        [list_modified_assets(world, &mut static_cursor), list_modified_assets(world, &mut dynamic_cursor)]
            .concat();
    if !modified_assets.is_empty() {
        // Bevy may reload such an instance without notice, so it is replaced in the usual way instead.
        let is_modified =
            |root| get_scene_handle(world, root).is_some_and(|handle| modified_assets.contains(&handle.id()));
        let Some(mut query) = world.try_query::<(Entity, &SceneInstance)>() else { return };
        let instances = query
            .iter(world)
            .filter(|&(root, instance)| !instance.placed_members.is_empty() && is_modified(root));
        for root in Vec::from_iter(instances.map(|(root, _)| root)) {
            respawn_scene(world, root);
        }
    }
    let (known_roots, new_roots): (Vec<Entity>, Vec<Entity>) =
        changed_roots.iter(world).partition(|&root| world.get::<SceneInstance>(root).is_some());
    if !new_roots.is_empty() {
        name_instances(world, new_roots);
    }
    for root in known_roots {
        unload_scene(world, root);
    }
    world.resource_mut::<SceneSpawning>().watch = SpawnWatch::start(world);
}

/// Keeps the state of the saved members of the instance under `root`, and of the saved entities attached to
/// it.
fn unload_scene(world: &mut World, root: Entity) {
    let Some(mut instance) = world.get_mut::<SceneInstance>(root) else { return };
    let members = std::mem::take(&mut instance.members);
    instance.placed_members.clear();
    instance.spawn_record = None;
    for &member in &members {
        unload_scene(world, member);
    }
    _ = run_with_session(world, |session, adapter| {
        adapter.state.unsaved_targets.detach_from_scene(
            adapter.world,
            session.get_references_mut(),
            root,
            &members,
        );
        session.unload_placed_entities(adapter, &members);
    });
}

/// Gives the members of the instances that have just been spawned their keys, and then their saved values.
fn connect_scenes(world: &mut World, keyless_members: &mut QueryState<Entity, LacksKey>) {
    world.flush();
    let ready_instances = std::mem::take(&mut world.resource_mut::<SceneSpawning>().ready_instances);
    let mut roots = Vec::new();
    for (root, instance_id) in ready_instances {
        if world.get::<WorldInstance>(root).is_some_and(|instance| **instance == instance_id) {
            add_members(world, root, instance_id);
            roots.push(root);
        }
    }
    // The game may insert `Save` on a member at any time.
    place_marked_members(world, keyless_members);
    if !roots.is_empty() {
        keep_first_spawns(world, &roots);
    }
    restore_new_entities(world);
}

fn add_members(world: &mut World, root: Entity, instance_id: InstanceId) {
    let Some(instance) = world.get::<SceneInstance>(root) else { return };
    let entities: EntityHashSet =
        world.resource::<WorldInstanceSpawner>().iter_instance_entities(instance_id).collect();
    let members = name_members(world, root, instance, &entities);
    let entities: Vec<Entity> = members.iter().map(|&(entity, _)| entity).collect();
    if let Some(mut instance) = world.get_mut::<SceneInstance>(root) {
        instance.members.clone_from(&entities);
    }
    world.insert_batch(members);
    mark_recorded_members(world, entities);
}

/// Despawns the saved entities that observers have spawned for the instances under `roots`, unless it is the
/// first time.
fn keep_first_spawns(world: &mut World, roots: &[Entity]) {
    let watch = world.resource::<SceneSpawning>().watch;
    let mut entities = watch.list_new_entities(world);
    entities.retain(|&entity| world.get::<Placed>(entity).is_none());
    if entities.is_empty() {
        return;
    }
    let level = world.resource::<CurrentLevel>().clone();
    record_origins(world, &level, entities.iter().copied());
    let mut is_first_by_root: EntityHashMap<bool> = roots.iter().map(|&root| (root, false)).collect();
    let find_root = |entity| {
        let mut ancestors = iter_path_to_root(world, entity);
        ancestors.find(|ancestor| is_first_by_root.contains_key(ancestor))
    };
    // An entity outside every instance may be due to any of them.
    let entities: Vec<(Entity, Option<Entity>)> =
        entities.into_iter().map(|entity| (entity, find_root(entity))).collect();
    let mut source_roots: EntityHashSet = entities.iter().filter_map(|&(_, root)| root).collect();
    if entities.iter().any(|(_, root)| root.is_none()) {
        source_roots.extend(roots);
    }
    for root in source_roots {
        is_first_by_root.insert(root, record_spawn(world, root));
    }
    let is_any_first = is_first_by_root.values().any(|&is_first| is_first);
    let (kept, duplicates): (Vec<_>, Vec<_>) =
        entities.into_iter().partition(|(_, root)| root.map_or(is_any_first, |root| is_first_by_root[&root]));
    world.insert_batch(kept.into_iter().map(|(entity, _)| (entity, SpawnedForScene)));
    run_discarding_spawns(world, |world| {
        despawn_in_reverse(world, duplicates.into_iter().map(|(entity, _)| entity).collect())
    });
}

/// Records that observers have spawned saved entities for the instance under `root`. Returns whether it is
/// the first time.
fn record_spawn(world: &mut World, root: Entity) -> bool {
    let Some(instance) = world.get::<SceneInstance>(root) else { return true };
    let key = PlacedKey::in_scene(format!("{}{SPAWN_RECORD_KEY}", instance.key_prefix), instance.owner);
    let result = run_with_session(world, |session, adapter| {
        let found = session.find_placed_id(adapter, root, &key);
        session.record_placed_key(adapter, root, &key);
        found
    });
    let Ok((id, was_recorded)) = result else { return true };
    if let Some(mut instance) = world.get_mut::<SceneInstance>(root) {
        instance.spawn_record = Some(id);
    }
    !was_recorded
}

/// A system for [`ContinueBuild`](crate::ContinueBuild) that keeps the level building until every scene has
/// been spawned. A scene that fails to load does not count.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_savestone::prelude::*;
/// App::new().add_systems(ContinueBuild, wait_for_scenes);
/// ```
pub fn wait_for_scenes(world: &mut World) {
    let mut query = create_query::<(Entity, Option<&WorldInstance>), IsSceneRoot>(world);
    let Some(spawner) = world.get_resource::<WorldInstanceSpawner>() else { return };
    let will_spawn = |root| {
        let Some(id) = get_scene_handle(world, root).map(|handle| handle.id()) else { return false };
        is_asset_present::<WorldAsset>(world, id)
            || is_asset_present::<DynamicWorld>(world, id)
            || world.get_resource::<AssetServer>().is_some_and(|server| server.load_state(id).is_loading())
    };
    let mut scene_count = 0;
    let mut waiting_count = 0;
    for (root, instance) in query.iter(world) {
        let is_spawned = instance.is_some_and(|instance| spawner.instance_is_ready(**instance));
        scene_count += 1;
        waiting_count += usize::from(!is_spawned && will_spawn(root));
    }
    if waiting_count > 0 {
        world.commands().keep_building(1.0 - waiting_count as f32 / scene_count as f32);
    }
}

fn is_asset_present<A: Asset>(world: &World, id: UntypedAssetId) -> bool {
    id.try_typed::<A>()
        .is_ok_and(|id| world.get_resource::<Assets<A>>().is_some_and(|assets| assets.contains(id)))
}
