//! Model-based test that no progress is lost under random saves, autosaves, new games, patches, downgrades,
//! damage, writes by another device, full disks and crashes.
//!
//! A *slot* is a named save. It retains each replaced file, either as a `.backup` or, if it may hold data
//! that the new save lacks, in its *archive* (`.kept`, `.damaged`). An *abandoned* file is progress that the
//! game left by loading an earlier save. A *build* is one version of the game, and a *playthrough* is all
//! saves from one new game. Even seeds save a `World`, and odd seeds a *plain value*, here a number.
//!
//! Every save contains a unique number, and the model records its parent and its build. After each step of
//! the game, a save may have disappeared only if a descendant from the same build replaced it, or if the
//! archive is at its documented bound.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use savestone::{FileSettings, Registry, SaveFile, SaveReport, Saves, Snapshot, World};

use crate::faulty_store::FaultyStore;

const MANUAL_SLOTS: [&str; 2] = ["quick", "manual"];
const MAX_BACKUPS: usize = 3;
const MAX_ARCHIVED_FILES: usize = 16;
const MAX_ABANDONED_FILES: usize = 3;
const MAX_AUTOSAVES_PER_PLAYTHROUGH: usize = 3;
/// Above 0, so that a sequence can begin with a downgrade.
const INITIAL_BUILD: u32 = 5;

/// What the model knows of a save. Its number is its index in [`Model::saves`].
struct SaveRecord {
    parent: Option<usize>,
    build: u32,
}

/// A running game on one device.
struct Game {
    saves: Saves,
    registry: Registry,
    build: u32,
    /// `None` if the game saves a plain value.
    world: Option<World>,
    /// The save that the running state descends from.
    parent: Option<usize>,
}

impl Game {
    /// A plain value's builds differ in version. A world's differ only in their registered tables.
    fn launch(store: &FaultyStore, build: u32, uses_world: bool) -> Self {
        let registry =
            Registry::default().global::<usize>("number").table::<u8>(&format!("added in {build}"));
        let saves = Saves::in_store(store.clone());
        let saves = if uses_world { saves } else { saves.with_game_version(&format!("1.{build}.0")) };
        let world = if uses_world { Some(World::new(&registry)) } else { None };
        saves.start_playthrough();
        Self { saves, registry, build, world, parent: None }
    }

    fn start_new_game(&mut self) {
        match &mut self.world {
            Some(world) => *world = World::new(&self.registry),
            None => self.saves.start_playthrough(),
        }
        self.parent = None;
    }

    /// Loads or recovers `slot`. If that fails, it starts a new game.
    fn load_slot(&mut self, slot: &str, recovers: bool) {
        let result = match (&mut self.world, recovers) {
            (None, false) => self.saves.load(slot),
            (None, true) => self.saves.recover(slot).map(|recovered| recovered.value),
            (Some(world), _) => {
                let loaded = match recovers {
                    true => self.saves.recover_world(slot, &self.registry).map(|recovered| recovered.value),
                    false => self.saves.load_world(slot, &self.registry),
                };
                loaded.map(|loaded| {
                    *world = loaded;
                    *world.global::<usize>()
                })
            }
        };
        match result {
            Ok(number) => self.parent = Some(number),
            Err(_) => self.start_new_game(),
        }
    }

    /// Saves to `slot`, or autosaves if it is `None`.
    fn save_slot(&mut self, records: &mut Vec<SaveRecord>, slot: Option<&str>) -> Option<SaveReport> {
        let number = records.len();
        records.push(SaveRecord { parent: self.parent, build: self.build });
        let snapshot = match &mut self.world {
            Some(world) => {
                *world.global_mut::<usize>() = number;
                world.snapshot()
            }
            None => Snapshot::of(number),
        };
        let snapshot = snapshot.title(number.to_string());
        let task = match slot {
            Some(slot) => self.saves.start_save(slot, snapshot),
            None => self.saves.start_autosave(snapshot),
        };
        self.parent = Some(number);
        task.wait().ok()
    }
}

#[derive(Default)]
struct Model {
    saves: Vec<SaveRecord>,
    /// The saves that were deleted because the archive was at its bound.
    evicted: BTreeSet<usize>,
}

/// Returns the number of the save in each intact file.
fn read_intact_files(store: &FaultyStore) -> BTreeMap<String, usize> {
    let read_number = |bytes: &savestone::store::Bytes| {
        SaveFile::open(bytes.clone(), &FileSettings::default()).ok()?.metadata.title.parse().ok()
    };
    store
        .lock_state()
        .files
        .iter()
        .filter_map(|(name, bytes)| Some((name.clone(), read_number(bytes)?)))
        .collect()
}

/// Counts the retained files of `slot` whose names end with one of `suffixes`.
fn count_retained_files(store: &FaultyStore, slot: &str, suffixes: &[&str]) -> usize {
    let (prefix, state) = (format!("{slot}.save."), store.lock_state());
    let own_names = state.files.keys().filter(|name| name.starts_with(&prefix));
    own_names.filter(|name| suffixes.iter().any(|suffix| name.ends_with(suffix))).count()
}

impl Model {
    /// Returns whether `descendant` is `number`, or continues it through saves of the same build.
    fn is_continued_by(&self, number: usize, descendant: usize) -> bool {
        let ancestors = std::iter::successors(Some(descendant), |&save| self.saves[save].parent);
        let mut same_build = ancestors.take_while(|&save| self.saves[save].build == self.saves[number].build);
        same_build.any(|save| save == number)
    }

    /// Checks each save in `files_before` that is no longer in `store`.
    fn check_nothing_is_lost(
        &mut self,
        store: &FaultyStore,
        files_before: &BTreeMap<String, usize>,
    ) -> Result<(), String> {
        let files = read_intact_files(store);
        // A backup can be deleted in the same step as the archived file that continues it, so those come
        // first.
        let (backups, others): (Vec<_>, Vec<_>) =
            files_before.iter().partition(|(name, _)| name.ends_with(".backup"));
        for (name, &number) in
            others.into_iter().chain(backups).filter(|(name, _)| files.get(*name) != files_before.get(*name))
        {
            let slot = name.split(".save").next().unwrap();
            let is_archive_full =
                count_retained_files(store, slot, &[".kept", ".damaged"]) >= MAX_ARCHIVED_FILES;
            let has_max_abandoned =
                count_retained_files(store, slot, &[".abandoned.kept"]) >= MAX_ABANDONED_FILES;
            if (name.ends_with(".kept") && is_archive_full)
                || (name.ends_with(".abandoned.kept") && has_max_abandoned)
            {
                self.evicted.insert(number);
            } else if !files.values().chain(&self.evicted).any(|&other| self.is_continued_by(number, other)) {
                let slot_files = Vec::from_iter(files.iter().filter(|(name, _)| name.starts_with(slot)));
                return Err(format!("save {number} in {name} was lost; the slot has {slot_files:?}"));
            }
        }
        Ok(())
    }
}

fn check_file_counts(store: &FaultyStore, game: &Game, slot: &str) -> Result<(), String> {
    let backup_count = count_retained_files(store, slot, &[".backup"]);
    let archived_count = count_retained_files(store, slot, &[".kept", ".damaged"]);
    let playthroughs = game.saves.list_playthroughs().unwrap();
    let count_autosaves = |found: &savestone::Playthrough| {
        found.slots.iter().filter(|slot| slot.autosave_number().is_some()).count()
    };
    let autosave_count = playthroughs.iter().map(count_autosaves).max().unwrap_or(0);
    if backup_count > MAX_BACKUPS
        || archived_count > MAX_ARCHIVED_FILES
        || autosave_count > MAX_AUTOSAVES_PER_PLAYTHROUGH
    {
        return Err(format!(
            "{backup_count} backups, {archived_count} archived files, {autosave_count} autosaves"
        ));
    }
    Ok(())
}

/// Another device continues `slot` or starts a new game, and cloud sync brings its file back.
fn write_from_other_device(store: &FaultyStore, model: &mut Model, game: &Game, slot: &str, rng: &mut Rng) {
    let (other_store, file_name) = (FaultyStore::default(), format!("{slot}.save"));
    if let Some(bytes) = store.lock_state().files.get(&file_name).filter(|_| rng.bool()) {
        other_store.set_file(&file_name, bytes.clone());
    }
    let mut other_game = Game::launch(&other_store, game.build, game.world.is_some());
    other_game.load_slot(slot, false);
    for _ in 0..rng.usize(1..=3) {
        other_game.save_slot(&mut model.saves, Some(slot)).unwrap();
    }
    store.set_file(&file_name, other_store.get_file(&file_name));
}

/// Runs one random sequence, and returns the number of evictions or the first violation.
fn run_sequence(seed: u64, discarded_suffix: Option<&'static str>) -> Result<usize, String> {
    let (rng, store, uses_world) =
        (&mut Rng::with_seed(seed), FaultyStore::default(), seed.is_multiple_of(2));
    store.lock_state().discarded_suffix = discarded_suffix;
    let (mut model, mut game) = (Model::default(), Game::launch(&store, INITIAL_BUILD, uses_world));
    for step in 0..200 {
        let existing_slots = Vec::from_iter(game.saves.list().unwrap().into_iter().map(|slot| slot.name));
        let any_slot = rng.choice(existing_slots).unwrap_or("quick".to_owned());
        let manual_slot = MANUAL_SLOTS[rng.usize(..2)];
        let save_target = if rng.u8(..3) > 0 { Some(manual_slot) } else { None };
        let (files_before, mut saved_slot) = (read_intact_files(&store), None);
        // The width of each range is the relative frequency of its operation.
        match rng.u8(..40) {
            0..=22 => saved_slot = game.save_slot(&mut model.saves, save_target).map(|report| report.slot),
            23 => game.start_new_game(),
            24..=27 => game.load_slot(&any_slot, rng.bool()),
            // A restart, a patch or a downgrade.
            28..=31 => {
                game = Game::launch(&store, game.build.saturating_add_signed(rng.i32(-1..=1)), uses_world);
                game.load_slot(&any_slot, rng.bool());
            }
            // One flipped bit, or in a quarter of the cases a deleted file.
            32 | 33 => {
                let (mut state, file_name) = (store.lock_state(), format!("{any_slot}.save"));
                let Some(mut bytes) = state.files.remove(&file_name).map(Vec::from) else { continue };
                let index = rng.usize(..bytes.len());
                bytes[index] ^= 1;
                if rng.u8(..4) > 0 {
                    state.files.insert(file_name, bytes.into());
                }
                continue;
            }
            34 | 35 => {
                write_from_other_device(&store, &mut model, &game, manual_slot, rng);
                continue;
            }
            // A save to a full disk.
            36 | 37 => {
                let used_bytes: usize = store.lock_state().files.values().map(|bytes| bytes.len()).sum();
                store.lock_state().capacity = Some(used_bytes.saturating_sub(rng.usize(..2000)));
                game.save_slot(&mut model.saves, save_target);
                store.lock_state().capacity = None;
            }
            // A crash during a save, and a restart.
            _ => {
                store.lock_state().steps_until_crash = Some(rng.usize(..4));
                game.save_slot(&mut model.saves, save_target);
                store.lock_state().steps_until_crash = None;
                game = Game::launch(&store, game.build, uses_world);
                game.load_slot(&any_slot, true);
            }
        }
        let add_context = |violation| format!("seed {seed}, step {step}: {violation}");
        model.check_nothing_is_lost(&store, &files_before).map_err(add_context)?;
        if let Some(slot) = saved_slot {
            check_file_counts(&store, &game, &slot).map_err(add_context)?;
        }
    }
    Ok(model.evicted.len())
}

#[test]
fn save_without_a_descendant_is_recoverable_and_file_counts_are_bounded() {
    let seed_count = std::env::var("SAVESTONE_SEED_COUNT").map_or(12, |count| count.parse().unwrap());
    let eviction_count: usize = (0..seed_count).map(|seed| run_sequence(seed, None).unwrap()).sum();
    assert!(eviction_count > 0, "no sequence reached the bound of the archive");
}

#[test]
fn model_detects_a_loss_if_any_kind_of_archived_file_is_discarded() {
    for suffix in [".build.kept", ".playthrough.kept", ".diverged.kept", ".lastgood.kept"] {
        let violation = (0..12).find_map(|seed| run_sequence(seed, Some(suffix)).err());
        assert!(violation.is_some_and(|violation| violation.contains("was lost")), "{suffix} was not needed");
    }
}
