//! Executes one request of the game, or applies the result of one background load.
//!
//! To *capture* is to copy entities into stored values. A request that restores levels only begins here: it
//! leaves a `Transition`, which `update` advances. A *slot* is a named save file, a *checkpoint* is a capture
//! that is kept in memory, and a *standalone* world is one level, or one entity tree, without a playthrough.

use std::hash::Hash;

use web_time::Instant;

use super::adapter::EngineAdapter;
use super::decode::{DecodeProgress, DecodedWorld, RowDecoder, decode_world};
use super::event::{Action, Cause, Event};
use super::jobs::CapturedSave;
use super::lifecycle::Lifecycle;
use super::load::{LoadSource, Loaded};
use super::request::Request;
use super::restore::StandaloneLevel;
use super::session::{Session, Transition};
use crate::engine_error::EngineError;
use crate::error::Result;
use crate::platform::block_on;
use crate::saves::Saves;
use crate::slots::HistoryEntry;
use crate::world::{Checkpoints, World};

async fn list_slots<Entity>(saves: Saves) -> Result<Event<Entity>> {
    saves.list_async().await.map(Event::Listed)
}

async fn list_playthroughs<Entity>(saves: Saves) -> Result<Event<Entity>> {
    saves.list_playthroughs_async().await.map(Event::PlaythroughsListed)
}

async fn list_history<Entity>(saves: Saves, slot: String) -> Result<Event<Entity>> {
    let entries: Vec<HistoryEntry> = saves.list_history_async(&slot).await?;
    Ok(Event::HistoryListed { slot, entries })
}

impl<Entity: Copy + Eq + Hash + Send + 'static, Decoder: RowDecoder> Session<Entity, Decoder> {
    pub(super) fn execute_request<Adapter>(&mut self, adapter: &mut Adapter, request: Request<Entity>)
    where
        Adapter: EngineAdapter<Entity = Entity, Decoder = Decoder>,
    {
        match request {
            Request::Save(slot) => {
                self.capture_save(adapter, Some(slot), |lifecycle| lifecycle.capture_world())
            }
            Request::Autosave => self.capture_save(adapter, None, |lifecycle| lifecycle.capture_world()),
            Request::SaveLevel(slot) => {
                self.capture_save(adapter, Some(slot), |lifecycle| lifecycle.capture_standalone_level())
            }
            Request::SaveTree(root, slot) => {
                self.capture_save(adapter, Some(slot), |lifecycle| lifecycle.capture_tree(root))
            }
            Request::Load(slot) => self.start_load(adapter, LoadSource::Slot(slot)),
            Request::LoadAutosave => self.start_load(adapter, LoadSource::LatestAutosave),
            Request::LoadLatest => self.start_load(adapter, LoadSource::LatestSlot),
            Request::LoadFromHistory(entry) => self.start_load(adapter, LoadSource::History(entry)),
            Request::Recover(slot) => self.start_load(adapter, LoadSource::SlotOrBackup(slot)),
            Request::SpawnTree(slot) => self.start_load(adapter, LoadSource::Tree { slot, keeps_ids: false }),
            Request::RestoreTree(slot) => {
                self.start_load(adapter, LoadSource::Tree { slot, keeps_ids: true })
            }
            Request::Checkpoint => match self.with_adapter(adapter).capture_world() {
                Ok(world) => self.checkpoints.push(&world),
                Err(error) => self.state.report_error(Action::Checkpoint, error),
            },
            Request::Rewind => self.change_game(adapter, Action::Rewind, Self::rewind_to_checkpoint),
            Request::NewGame => self.change_game(adapter, Action::NewGame, Self::start_new_game),
            Request::Restore(world) => self.change_game(adapter, Action::Restore, |session, adapter| {
                let is_compatible = world.get_registry().has_same_tables(&session.jobs.registry);
                let world = if is_compatible {
                    *world
                } else {
                    World::from_bytes(&world.to_bytes()?, &session.jobs.registry)?
                };
                session.restore_world(adapter, world, Cause::Restore)
            }),
            Request::Travel(name) => self.change_game(adapter, Action::Travel, |session, adapter| {
                let restore = session.with_adapter(adapter).begin_travel(&name, None)?;
                session.transition = Some(Transition::new(vec![restore], Cause::Travel, None));
                Ok(())
            }),
            Request::OpenLevel(level) => self.change_game(adapter, Action::OpenLevel, |session, adapter| {
                let mut lifecycle = session.with_adapter(adapter);
                if !lifecycle.is_level_open(&level) {
                    let restore = lifecycle.begin_opening_level(&level)?;
                    session.transition =
                        Some(Transition::new(vec![restore], Cause::OpenLevel { level }, None));
                }
                Ok(())
            }),
            Request::CloseLevel(level) => {
                self.change_game(adapter, Action::CloseLevel, |session, adapter| {
                    let mut lifecycle = session.with_adapter(adapter);
                    if lifecycle.is_level_open(&level) {
                        lifecycle.close_level(&level)?;
                        session.state.events.push(Event::LevelClosed { level });
                    }
                    Ok(())
                })
            }
            Request::ResetLevel(level) => {
                self.change_game(adapter, Action::ResetLevel, |session, adapter| {
                    let restores =
                        session.with_adapter(adapter).begin_resetting_level(&level)?.into_iter().collect();
                    session.transition = Some(Transition::new(restores, Cause::ResetLevel { level }, None));
                    Ok(())
                })
            }
            Request::SendToLevel(entity, name) => {
                self.change_game(adapter, Action::SendToLevel, |session, adapter| {
                    session.with_adapter(adapter).send_to_level(entity, &name)
                })
            }
            Request::ListSlots => self.start_slot_call(Action::ListSlots, list_slots),
            Request::DeleteSlot(slot) => self.start_slot_call(Action::DeleteSlot, async move |saves| {
                saves.delete_async(&slot).await?;
                list_slots(saves).await
            }),
            Request::CopySlot(from, to) => self.start_slot_call(Action::CopySlot, async move |saves| {
                saves.copy_async(&from, &to).await?;
                list_slots(saves).await
            }),
            Request::RenameSlot(from, to) => self.start_slot_call(Action::RenameSlot, async move |saves| {
                saves.rename_async(&from, &to).await?;
                list_slots(saves).await
            }),
            Request::ListPlaythroughs => self.start_slot_call(Action::ListPlaythroughs, list_playthroughs),
            Request::DeletePlaythrough(id) => {
                self.start_slot_call(Action::DeletePlaythrough, async move |saves| {
                    saves.delete_playthrough_async(id).await?;
                    list_playthroughs(saves).await
                })
            }
            Request::ListHistory(slot) => {
                self.start_slot_call(Action::ListHistory, |saves| list_history(saves, slot))
            }
            Request::RestoreFromHistory(entry) => {
                self.start_slot_call(Action::RestoreFromHistory, async move |saves| {
                    saves.restore_async(&entry).await?;
                    list_history(saves, entry.slot).await
                })
            }
            Request::DeleteFromHistory(entry) => {
                self.start_slot_call(Action::DeleteFromHistory, async move |saves| {
                    saves.delete_from_history_async(&entry).await?;
                    list_history(saves, entry.slot).await
                })
            }
        }
    }

    /// Runs `change`, which may spawn and despawn entities, and reports its failure as that of `action`.
    fn change_game<Adapter>(
        &mut self,
        adapter: &mut Adapter,
        action: Action,
        change: impl FnOnce(&mut Self, &mut Adapter) -> Result<()>,
    ) where
        Adapter: EngineAdapter<Entity = Entity, Decoder = Decoder>,
    {
        if let Err(error) = self.run_restore(adapter, change) {
            self.state.report_error(action, error);
        }
    }

    /// Applies the result of a background load of `slot`.
    pub(super) fn apply_load<Adapter>(
        &mut self,
        adapter: &mut Adapter,
        slot: String,
        result: Result<Loaded<Decoder::Chunk>>,
    ) where
        Adapter: EngineAdapter<Entity = Entity, Decoder = Decoder>,
    {
        let result = result.and_then(|loaded| {
            self.run_restore(adapter, |session, adapter| match loaded {
                Loaded::Game { decoded, backup } => {
                    session.replace_game(adapter, *decoded, Cause::Load { slot: slot.clone(), backup })
                }
                Loaded::Tree { level, chunks, root_id, keeps_ids } => {
                    let root =
                        session.with_adapter(adapter).spawn_tree(&level, chunks, root_id, keeps_ids)?;
                    let root = root.ok_or_else(|| EngineError::NotEntityTree { slot: slot.clone() })?;
                    session.state.events.push(Event::TreeSpawned { slot: slot.clone(), root });
                    Ok(())
                }
            })
        });
        if let Err(error) = result {
            self.state.events.push(Event::LoadFailed { slot, error });
        }
    }

    /// Begins to replace the game with `decoded`, or to travel to it if it is a standalone level.
    fn replace_game<Adapter>(
        &mut self,
        adapter: &mut Adapter,
        decoded: DecodedWorld<Decoder::Chunk>,
        cause: Cause,
    ) -> Result<()>
    where
        Adapter: EngineAdapter<Entity = Entity, Decoder = Decoder>,
    {
        let transition = if decoded.world.is_level_alone() {
            let name = decoded.world.current().unwrap_or_default();
            let is_own = decoded.metadata.author.is_some()
                && decoded.metadata.author == self.state.world.get_playthrough();
            let source = if let Cause::Load { slot, .. } = &cause { slot } else { "shared" };
            let archive_name = if is_own { None } else { Some(format!("{name}/{source}")) };
            let standalone =
                StandaloneLevel { level: decoded.world.get_current_level().clone(), archive_name };
            let restore = self.with_adapter(adapter).begin_travel(name, Some(standalone))?;
            Transition::new(vec![restore], cause, None)
        } else {
            let leftovers = decoded.world.leftovers();
            let restores = self.with_adapter(adapter).begin_replacing_game(decoded, &cause);
            Transition::new(restores, cause, Some(leftovers))
        };
        if transition.cause != Cause::Rewind {
            self.checkpoints = Checkpoints::within(self.settings.checkpoint_memory);
        }
        self.transition = Some(transition);
        Ok(())
    }

    /// Decodes `world` on this thread, and begins to replace the game with it.
    fn restore_world<Adapter>(&mut self, adapter: &mut Adapter, world: World, cause: Cause) -> Result<()>
    where
        Adapter: EngineAdapter<Entity = Entity, Decoder = Decoder>,
    {
        let decoded = block_on(decode_world(
            &adapter.create_decoder(),
            world,
            self.initial_world.as_ref(),
            &DecodeProgress::default(),
        ))?;
        self.replace_game(adapter, decoded, cause)
    }

    fn rewind_to_checkpoint<Adapter>(&mut self, adapter: &mut Adapter) -> Result<()>
    where
        Adapter: EngineAdapter<Entity = Entity, Decoder = Decoder>,
    {
        let world = self.checkpoints.latest().cloned().ok_or(EngineError::NoCheckpoint)?;
        self.restore_world(adapter, world, Cause::Rewind)?;
        // The oldest checkpoint stays, so that the player can always rewind again.
        if self.checkpoints.len() > 1 {
            self.checkpoints.rewind();
        }
        Ok(())
    }

    fn start_new_game<Adapter>(&mut self, adapter: &mut Adapter) -> Result<()>
    where
        Adapter: EngineAdapter<Entity = Entity, Decoder = Decoder>,
    {
        let mut world = self.initial_world.clone().ok_or(EngineError::NoInitialState)?;
        world.start_playthrough();
        self.restore_world(adapter, world, Cause::NewGame)
    }

    /// Queues the world that `capture` returns as a save to `slot`, or as an autosave if that is `None`.
    fn capture_save<Adapter>(
        &mut self,
        adapter: &mut Adapter,
        slot: Option<String>,
        capture: impl FnOnce(&mut Lifecycle<Adapter>) -> Result<World>,
    ) where
        Adapter: EngineAdapter<Entity = Entity, Decoder = Decoder>,
    {
        let start_time = Instant::now();
        let saves = self.jobs.get_saves().cloned();
        match saves.and_then(|saves| Ok((saves, capture(&mut self.with_adapter(adapter))?))) {
            Ok((saves, world)) => {
                let snapshot = adapter.describe_snapshot(world.snapshot());
                self.jobs.add_captured_save(CapturedSave {
                    saves,
                    slot,
                    snapshot,
                    stall: start_time.elapsed(),
                });
            }
            Err(error) => {
                self.state.events.push(Event::SaveFailed { slot: CapturedSave::get_label(slot), error })
            }
        }
    }

    fn start_load<Adapter>(&mut self, adapter: &mut Adapter, source: LoadSource)
    where
        Adapter: EngineAdapter<Entity = Entity, Decoder = Decoder>,
    {
        let slot = source.get_label().to_owned();
        if let Err(error) = self.jobs.start_load(source, adapter.create_decoder(), self.initial_world.clone())
        {
            self.state.events.push(Event::LoadFailed { slot, error });
        }
    }

    fn start_slot_call<F: Future<Output = Result<Event<Entity>>> + Send + 'static>(
        &mut self,
        action: Action,
        call: impl FnOnce(Saves) -> F + Send + 'static,
    ) {
        if let Err(error) = self.jobs.start_slot_call(action, call) {
            self.state.report_error(action, error);
        }
    }
}
