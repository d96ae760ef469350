//! Implements `EngineAdapter` for a Bevy `World`, through which the engine-neutral `Session` reaches the
//! entities.
//!
//! The session decides what is saved, spawned and despawned, and when. Each method here passes one such step
//! to the module that performs it.

use std::sync::PoisonError;

use bevy_ecs::prelude::*;
use savestone::engine::{
    AdapterContext, ApplyStatus, CHUNK_ROWS, CaptureScope, CapturedRows, Cause, EngineAdapter, EntityIndex,
    EntitySet, GlobalsPlan, Instant, LevelBuild, PlacedKey, RestoreKind, RestorePlan, Rows,
    create_global_ids,
};
use savestone::{Id, Level, Result, Snapshot};

use crate::adapter_state::AdapterState;
use crate::capture::{Capture, CaptureTargets, Selection};
use crate::capture_source::CaptureCache;
use crate::context::UsedAssets;
use crate::decode::{DecodedChunk, Decoder};
use crate::level::{CurrentLevel, run_build_step};
use crate::markers::{
    Carried, InStreamedLevel, MarkerChanges, Placed, PlayTime, Restoring, Save, SaveId, SceneMember,
};
use crate::origin::{find_predecessors, record_origins};
use crate::query::create_query;
use crate::references::{get_saved_id, list_saved_entities};
use crate::restore::{self, GlobalsBackup, RestoreProgress, RowApplier};
use crate::scenery::{ScenerySource, record_scenery};
use crate::schema::{KNOWN_COMPONENTS_TABLE, LOCATOR_TABLE};
use crate::spawn_watch::SpawnWatch;
use crate::unregistered::record_omitted_types;

pub(crate) struct BevyAdapter<'a> {
    pub world: &'a mut World,
    pub state: &'a mut AdapterState,
}

impl BevyAdapter<'_> {
    /// The app may add its `AssetServer` and `Assets` at any time, so they are looked up before each use.
    fn refresh_asset_library(&mut self) {
        #[cfg(feature = "assets")]
        {
            let types = self.state.schema.types.iter();
            let providers = types.filter_map(|saved_type| {
                Some((saved_type.type_id, saved_type.handler.get_handle_provider(self.world)?))
            });
            self.state
                .serde_context
                .asset_library
                .refresh(self.world.get_resource().cloned(), providers.collect());
        }
    }

    fn capture_selection(
        &mut self,
        selection: Selection,
        rows: &mut CapturedRows,
        context: &mut AdapterContext<Entity>,
    ) -> Result<CaptureTargets> {
        self.refresh_asset_library();
        let AdapterState { schema, serde_context, capture_cache, .. } = self.state;
        Capture { selection, schema, serde_context, cache: capture_cache }.run(self.world, rows, context)
    }

    fn capture_known_components(&mut self, context: &AdapterContext<Entity>) -> Result<Rows> {
        if let Some(row) = &self.state.known_components_row {
            return Ok(row.clone());
        }
        let components = self.state.schema.list_known_components(self.world);
        let row = Rows::copy(create_global_ids(), [components].iter(), &context.world.get_limits())?;
        Ok(self.state.known_components_row.insert(row).clone())
    }

    /// Captures `selection` as entities that are stored together, with all that a restore needs besides their
    /// components.
    fn capture_with_dependencies(
        &mut self,
        selection: Selection,
        rows: &mut CapturedRows,
        context: &mut AdapterContext<Entity>,
    ) -> Result<()> {
        let includes_stored_rows = self.state.has_stored_rows && selection.tree_root.is_none();
        let held_assets =
            if includes_stored_rows { self.state.assets_of_stored_rows.clone() } else { UsedAssets::new() };
        let targets =
            self.capture_selection(Selection { assets: Some(&held_assets), ..selection }, rows, context)?;
        rows.level.get_rows_mut(KNOWN_COMPONENTS_TABLE).push(self.capture_known_components(context)?);
        let locators = self.state.unsaved_targets.list_locators(
            self.world,
            context.references,
            &targets.entities,
            &self.state.unsaved_parents,
            includes_stored_rows,
        );
        for chunk in locators.chunks(CHUNK_ROWS) {
            let (ids, locators): (Vec<Id>, Vec<_>) = chunk.iter().cloned().unzip();
            rows.add_chunk(LOCATOR_TABLE, &ids.into(), &locators)?;
        }
        Ok(())
    }

    /// Gives [`InStreamedLevel`] to exactly the saved ones among `entities`, which puts them in tables of
    /// their own.
    fn mark_streamed_entities(&mut self, entities: &EntitySet<Entity>) {
        let mut query = create_query::<Entity, With<InStreamedLevel>>(self.world);
        for entity in Vec::from_iter(query.iter(self.world).filter(|entity| !entities.contains(entity))) {
            self.world.entity_mut(entity).remove::<InStreamedLevel>();
        }
        if !entities.is_empty() {
            let mut query = create_query::<Entity, (With<Save>, Without<InStreamedLevel>)>(self.world);
            let unmarked = query.iter(self.world).filter(|entity| entities.contains(entity));
            self.world.insert_batch(Vec::from_iter(unmarked.map(|entity| (entity, InStreamedLevel))));
        }
    }

    fn run_build_step(&mut self, name: &str, is_first_step: bool) -> LevelBuild<Entity> {
        let build = run_build_step(self.world, name, is_first_step);
        record_origins(self.world, name, build.entities.iter().copied());
        record_scenery(self.world, ScenerySource::Build, &build.entities);
        build
    }

    /// Keeps what the rows of `level` that have no entity need. `assets` are those that `level` stores.
    fn retain_stored_rows(&mut self, level: &Level, plan: &RestorePlan<Entity>, assets: UsedAssets) {
        let mut changes = self.world.resource_mut::<MarkerChanges>();
        if let RestoreKind::Level { keeps_other_levels: false, .. } = plan.kind {
            self.state.assets_of_stored_rows.clear();
            self.state.has_stored_rows = false;
            changes.despawned_ids = None;
        }
        if level.has_unknown_rows() {
            changes.despawned_ids.get_or_insert_default();
        }
        if level.has_unknown_rows() || !plan.dormant.is_empty() {
            self.state.assets_of_stored_rows.extend(assets);
            self.state.has_stored_rows = true;
        }
    }
}

impl EngineAdapter for BevyAdapter<'_> {
    type Entity = Entity;
    type Decoder = Decoder;

    fn is_alive(&self, entity: Entity) -> bool {
        self.world.get_entity(entity).is_ok()
    }

    fn get_saved_id(&self, entity: Entity) -> Option<Id> {
        get_saved_id(self.world, entity)
    }

    fn get_placed_key(&self, entity: Entity) -> Option<PlacedKey<Entity>> {
        let Placed(key, is_from_code) = self.world.get(entity)?;
        match self.world.get::<SceneMember>(entity) {
            Some(member) if !is_from_code => Some(PlacedKey::in_scene(&member.key, member.owner)),
            _ => Some(PlacedKey::new(key)),
        }
    }

    fn set_placed_id(&mut self, entity: Entity, id: Option<Id>) {
        let Some(id) = id else {
            self.world.entity_mut(entity).remove::<(Placed, Save, SaveId)>();
            return;
        };
        if let Some(parent) = self.world.get(entity).map(ChildOf::parent)
            && self.world.get::<Save>(parent).is_none()
        {
            self.state.unsaved_parents.insert(entity, parent);
        }
        #[cfg(feature = "scenes")]
        if let Some(root) = self.world.get::<SceneMember>(entity).map(|member| member.root)
            && let Some(mut instance) = self.world.get_mut::<crate::scene_instance::SceneInstance>(root)
        {
            instance.placed_members.push((entity, id));
        }
        if let Ok(mut entity) = self.world.get_entity_mut(entity) {
            entity.insert(SaveId(id));
        }
    }

    fn list_saved_entities(&mut self) -> Vec<(Id, Entity)> {
        list_saved_entities(self.world)
    }

    fn list_carried_entities(&mut self) -> Vec<Entity> {
        create_query::<Entity, (With<Carried>, With<Save>)>(self.world).iter(self.world).collect()
    }

    fn take_new_placed_entities(&mut self) -> Vec<Entity> {
        std::mem::take(&mut self.world.resource_mut::<MarkerChanges>().new_placed_entities)
    }

    fn build_level(&mut self, name: &str) -> LevelBuild<Entity> {
        self.run_build_step(name, true)
    }

    fn continue_build(&mut self, name: &str) -> LevelBuild<Entity> {
        self.run_build_step(name, false)
    }

    fn capture(
        &mut self,
        scope: CaptureScope<Entity>,
        rows: &mut CapturedRows,
        mut context: AdapterContext<Entity>,
    ) -> Result<()> {
        let selection = Selection { entities: scope.get_entities(), ..Selection::default() };
        match scope {
            CaptureScope::All { excluded } => {
                self.mark_streamed_entities(excluded);
                self.capture_with_dependencies(
                    Selection { has_globals: true, ..selection },
                    rows,
                    &mut context,
                )?;
            }
            CaptureScope::Level(_) => self.capture_with_dependencies(selection, rows, &mut context)?,
            CaptureScope::Tree { root, .. } => {
                self.capture_with_dependencies(
                    Selection { tree_root: Some(root), ..selection },
                    rows,
                    &mut context,
                )?;
            }
            CaptureScope::Dormant(_) => {
                let targets = self.capture_selection(selection, rows, &mut context)?;
                self.state.assets_of_stored_rows.extend(targets.assets);
                self.state.has_stored_rows = true;
            }
            CaptureScope::Initial(_) => {
                let targets = self.capture_selection(selection, rows, &mut context)?;
                self.state.assets_of_initial_rows.extend(targets.assets);
            }
        }
        Ok(())
    }

    fn create_decoder(&mut self) -> Decoder {
        self.refresh_asset_library();
        Decoder::new(self.state.schema.clone(), self.state.serde_context.clone())
    }

    fn apply_globals(
        &mut self,
        chunks: Vec<DecodedChunk>,
        plan: &GlobalsPlan,
        mut context: AdapterContext<Entity>,
    ) {
        let decoder = self.create_decoder();
        let backup = restore::apply_globals(self.world, &decoder, chunks, plan, &mut context);
        self.state.globals_backups.push(Some(backup));
    }

    fn apply_rows(
        &mut self,
        level: &Level,
        chunks: Vec<DecodedChunk>,
        plan: &RestorePlan<Entity>,
        context: AdapterContext<Entity>,
    ) -> EntityIndex<Entity> {
        match self.apply_rows_until(level, chunks, plan, None, context) {
            ApplyStatus::Finished(index) => index,
            ApplyStatus::Unfinished { .. } => unreachable!("without a deadline, every step runs"),
        }
    }

    fn apply_rows_until(
        &mut self,
        level: &Level,
        chunks: Vec<DecodedChunk>,
        plan: &RestorePlan<Entity>,
        deadline: Option<Instant>,
        context: AdapterContext<Entity>,
    ) -> ApplyStatus<Entity> {
        let decoder = self.create_decoder();
        let Self { world, state } = self;
        let unfinished_restore = state.unfinished_restore.get_mut().unwrap_or_else(PoisonError::into_inner);
        if let Some(progress) = unfinished_restore.as_mut().filter(|_| !state.is_loading) {
            progress.game_entities.extend(progress.spawn_watch.list_new_entities(world));
        }
        let mut progress = unfinished_restore.take().unwrap_or_else(|| {
            state.unsaved_parents.retain(|&entity, _| world.get_entity(entity).is_ok());
            if let RestoreKind::Level { keeps_other_levels: false, .. } = plan.kind {
                state.unsaved_targets.forget_despawned_levels(world);
            }
            RestoreProgress::start(world, &decoder, level, plan, chunks, deadline.is_some())
        });
        let mut applier = RowApplier {
            decoder: &decoder,
            level,
            plan,
            context,
            progress: &mut progress,
            batch_spawners: &mut state.batch_spawners,
            unsaved_targets: &mut state.unsaved_targets,
            unsaved_parents: &state.unsaved_parents,
        };
        if !applier.run_steps(world, deadline) {
            world.flush();
            progress.spawn_watch = SpawnWatch::start(world);
            return ApplyStatus::Unfinished { progress: unfinished_restore.insert(progress).get_fraction() };
        }
        restore::reconcile_with_rows(world, &mut applier);
        let RowApplier { context, unsaved_targets, .. } = applier;
        // The observers of `Respawned` may have spawned the unsaved parents that are missing.
        unsaved_targets.resolve_pending_targets(world, &decoder.schema, context.references);
        unsaved_targets.attach_placeholders(world, &decoder.schema, context.references);
        if let RestoreKind::Level { .. } = plan.kind {
            state.capture_cache = CaptureCache::default();
            #[cfg(feature = "scenes")]
            crate::scene_instance::respawn_incomplete_scenes(world, context.world);
        }
        state.has_stale_transforms = true;
        self.retain_stored_rows(level, plan, progress.assets);
        ApplyStatus::Finished(progress.index)
    }

    fn despawn_entities(&mut self, entities: &EntitySet<Entity>, context: AdapterContext<Entity>) {
        self.state.unsaved_targets.record_vacated_roots(self.world, |entity| entities.contains(&entity));
        restore::despawn_detached(self.world, &self.state.schema, context.references, entities);
    }

    fn discard_entities(&mut self, entities: &EntitySet<Entity>, _: AdapterContext<Entity>) {
        let entities = entities.iter().copied().collect();
        restore::run_discarding_spawns(self.world, |world| restore::despawn_in_reverse(world, entities));
    }

    fn despawn_saved_entities(&mut self, kept: &EntitySet<Entity>, context: AdapterContext<Entity>) -> bool {
        self.state.unsaved_targets.record_vacated_roots(self.world, |entity| !kept.contains(&entity));
        restore::despawn_saved_entities(self.world, &self.state.schema, context.references, kept)
    }

    fn get_parent(&self, entity: Entity) -> Option<Entity> {
        self.world.get(entity).map(ChildOf::parent)
    }

    fn detach_from_parent(&mut self, entity: Entity) {
        self.world.entity_mut(entity).remove::<ChildOf>();
    }

    fn find_predecessors(&mut self, level: &str, placed_entities: &[(Id, Entity)]) -> Vec<(Entity, Entity)> {
        find_predecessors(self.world, level, placed_entities.iter().map(|&(_, entity)| entity))
    }

    /// A menu sets its next state together with a load. That transition must not run afterwards, when its
    /// `OnEnter` systems would add a second player to the loaded one. For a new game it must, to spawn the
    /// first.
    fn prepare_replacement(&mut self, cause: &Cause) {
        self.state.is_loading = *cause != Cause::NewGame;
        #[cfg(feature = "states")]
        if self.state.is_loading {
            _ = self.world.try_run_schedule(bevy_state::state::StateTransition);
        }
    }

    fn collect_descendants(&self, roots: Vec<Entity>) -> EntitySet<Entity> {
        restore::collect_descendants(self.world, roots)
    }

    fn detach_carried_entities(&mut self, carried: &EntitySet<Entity>, level_entities: &EntitySet<Entity>) {
        record_omitted_types(self.world, &self.state.schema);
        restore::detach_carried_entities(self.world, carried, level_entities);
    }

    fn take_despawned_ids(&mut self) -> Vec<Id> {
        let mut changes = self.world.resource_mut::<MarkerChanges>();
        changes.despawned_ids.as_mut().map(std::mem::take).unwrap_or_default()
    }

    fn set_current_level(&mut self, name: &str) {
        self.world.insert_resource(CurrentLevel(name.to_owned()));
    }

    fn release_initial_rows(&mut self) {
        self.state.assets_of_initial_rows.clear();
        self.state.unsaved_parents.clear();
    }

    fn set_restoring(&mut self, is_restoring: bool) {
        if is_restoring {
            self.world.insert_resource(Restoring);
        } else {
            self.world.remove_resource::<Restoring>();
            self.state.is_loading = false;
            // A restored world may have had no play time, and the plugin's own system needs it.
            self.world.init_resource::<PlayTime>();
            if std::mem::take(&mut self.state.has_stale_transforms) {
                restore::propagate_transforms(self.world);
            }
        }
    }

    fn protect_globals(&mut self, mut context: AdapterContext<Entity>) {
        let mut rows = CapturedRows::for_world(context.world);
        // A resource that cannot be captured fails the next save, which reports it.
        let result = self.capture_selection(
            Selection { entities: Some(&[]), has_globals: true, ..Selection::default() },
            &mut rows,
            &mut context,
        );
        let backup = GlobalsBackup {
            rows: rows.globals,
            tick: self.world.increment_change_tick(),
            resumes_transitions: false,
            transition_ticks: Vec::new(),
        };
        self.state.globals_backups.push(result.is_ok().then_some(backup));
    }

    fn revert_globals(&mut self, mut context: AdapterContext<Entity>) {
        if let Some(backup) = self.state.globals_backups.pop().flatten() {
            let decoder = self.create_decoder();
            restore::revert_globals(self.world, &decoder, &backup, &mut context);
        }
    }

    fn describe_snapshot(&mut self, snapshot: Snapshot) -> Snapshot {
        record_omitted_types(self.world, &self.state.schema);
        let play_time = self.world.get_resource::<PlayTime>().copied().unwrap_or_default();
        let mut snapshot = snapshot.play_time(play_time.0);
        if let Some(describe) = &self.state.describe {
            snapshot = describe(self.world, snapshot);
        }
        #[cfg(feature = "render")]
        let snapshot = self.state.thumbnail_request.attach_thumbnail(self.world, snapshot);
        snapshot
    }

    #[cfg(feature = "render")]
    fn should_delay_saves(&self) -> bool {
        self.state.thumbnail_request.is_pending()
    }
}
