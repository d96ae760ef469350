//! Tests that ordinary use under default settings leaves older progress in a file that the game can find.
//!
//! A *slot* is a named save. A file that a save replaces becomes one of its three *backups* if the new save
//! descends from it and the same *build* (game version and saved types) wrote both. Any other file is
//! *archived* (`.kept`), up to 16 for each slot, with a `RetentionReason`. The *last good backup* is the
//! newest intact one of a slot whose file was lost. `unloaded_progress` reports a replaced save that the game
//! had never loaded. A *session* is one launch of the game.

use std::collections::BTreeSet;
use std::time::Duration;

use savestone::{Error, Registry, RetentionReason, Saves, Snapshot, World};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::define_serde_types;
use crate::faulty_store::FaultyStore;

const MAX_BACKUPS: usize = 3;
const MAX_ARCHIVED_FILES: usize = 16;
const SECONDS_PER_HOUR: u64 = 3600;

/// Opens `store` as a game does after a restart.
fn launch_game(store: &FaultyStore) -> Saves {
    Saves::in_store(store.clone())
}

/// Returns the reason and the value of each archived file of `quick` that loads as `T`, newest first.
fn list_archived<T: DeserializeOwned>(store: &FaultyStore) -> Vec<(RetentionReason, T)> {
    let saves = launch_game(store);
    let history = saves.list_history("quick").unwrap().into_iter();
    let archived = history.filter(|entry| entry.reason != RetentionReason::Backup);
    archived.filter_map(|entry| Some((entry.reason, saves.load_from_history(&entry).ok()?))).collect()
}

fn create_snapshot_at_hour(hour: u32) -> Snapshot {
    Snapshot::of(hour).play_time(Duration::from_secs(SECONDS_PER_HOUR * u64::from(hour)))
}

#[test]
fn last_good_backup_is_archived_when_a_new_game_follows_damage_or_deletion() {
    for (is_deleted, is_restarted) in [(false, false), (false, true), (true, false), (true, true)] {
        let store = FaultyStore::default();
        let mut saves = launch_game(&store);
        for value in 1..=5u32 {
            saves.save("quick", &value).unwrap();
        }
        store.set_file("quick.save", "junk");
        if is_deleted {
            store.lock_state().files.remove("quick.save");
        }
        saves.load::<u32>("quick").unwrap_err();
        if is_restarted {
            saves = launch_game(&store);
        }
        let report = saves.save_with_report("quick", &100u32).unwrap();
        assert_eq!(report.unloaded_progress.unwrap().reason, RetentionReason::LastGoodBackup);
        for value in 101..140u32 {
            saves.save("quick", &value).unwrap();
        }
        assert_eq!(
            list_archived(&store),
            [(RetentionReason::LastGoodBackup, 4u32)],
            "{is_deleted} {is_restarted}"
        );
    }
}

#[test]
fn progress_from_another_device_is_archived_and_reported_once() {
    let (store, other_store) = (FaultyStore::default(), FaultyStore::default());
    launch_game(&store).start_save("quick", create_snapshot_at_hour(10)).wait().unwrap();
    let saves = launch_game(&store);
    saves.load::<u32>("quick").unwrap();

    other_store.set_file("quick.save", store.get_file("quick.save"));
    let other_device = launch_game(&other_store);
    other_device.load::<u32>("quick").unwrap();
    other_device.start_save("quick", create_snapshot_at_hour(50)).wait().unwrap();
    store.set_file("quick.save", other_store.get_file("quick.save"));

    let reports = Vec::from_iter(
        (11..45).map(|hour| saves.start_save("quick", create_snapshot_at_hour(hour)).wait().unwrap()),
    );
    let archived_entry = reports[0].unloaded_progress.as_ref().unwrap();
    assert_eq!(archived_entry.metadata.as_ref().unwrap().play_time.as_secs(), 50 * SECONDS_PER_HOUR);
    assert!(reports[1..].iter().all(|report| report.unloaded_progress.is_none()));
    assert_eq!(list_archived(&store), [(RetentionReason::Diverged, 50u32)]);
    saves.restore(archived_entry).unwrap();
    assert_eq!(saves.load::<u32>("quick").unwrap(), 50);
}

#[test]
fn newest_local_backup_is_archived_after_cloud_sync_replaces_the_slot() {
    let (store, other_store) = (FaultyStore::default(), FaultyStore::default());
    let saves = launch_game(&store);
    for value in 1..=5u32 {
        saves.save("quick", &value).unwrap();
    }
    launch_game(&other_store).save("quick", &100u32).unwrap();
    store.set_file("quick.save", other_store.get_file("quick.save"));

    let saves = launch_game(&store);
    saves.load::<u32>("quick").unwrap();
    for value in 101..110u32 {
        saves.save("quick", &value).unwrap();
    }
    assert_eq!(list_archived(&store), [(RetentionReason::LastGoodBackup, 4u32)]);
}

#[test]
fn ordinary_play_across_restarts_archives_and_reports_nothing() {
    let store = FaultyStore::default();
    for session in 0..20u32 {
        let saves = launch_game(&store);
        let slot = saves.find_latest_slot().unwrap().unwrap_or("quick".to_owned());
        assert_eq!(saves.load_or_else(&slot, || 0u32).unwrap(), session);
        let settings: (u8, bool) =
            saves.clone().without_playthroughs().load_or_else("settings", || (1, true)).unwrap();
        let reports = [
            saves.start_autosave(Snapshot::of(Box::new(session)).level("crypt")).wait(),
            saves.save_with_report(&format!("manual {}", session % 5), &session),
            saves.save_with_report("quick", &(session + 1)),
            saves.clone().without_playthroughs().save_with_report("settings", &settings),
        ];
        assert!(
            reports.into_iter().all(|report| report.unwrap().unloaded_progress.is_none()),
            "session {session}"
        );
    }
    assert_eq!(store.lock_state().files.keys().find(|name| name.ends_with(".kept")), None);
    assert_eq!(launch_game(&store).list_playthroughs().unwrap().len(), 1);
}

/// Saves `old`, and then loads and saves it as `New` in 30 sessions. Each session also continues from an
/// earlier save, which archives the abandoned one. Returns the archived files that load as `Old`.
fn run_sessions_after_patch<Old: Serialize + DeserializeOwned, New: Serialize + DeserializeOwned>(
    old: &Old,
) -> Vec<Old> {
    let store = FaultyStore::default();
    launch_game(&store).save("quick", old).unwrap();
    for session in 0..30 {
        let saves = launch_game(&store);
        let game: New = saves.load(if session == 0 { "quick" } else { "manual" }).unwrap();
        for slot in ["quick", "manual", "quick"] {
            saves.save(slot, &game).unwrap();
        }
        saves.save("quick", &saves.load::<New>("manual").unwrap()).unwrap();
    }
    // Two slots, each with a current file and backups, and one full archive.
    assert!(store.count_files() <= 2 * (1 + MAX_BACKUPS) + MAX_ARCHIVED_FILES, "{}", store.count_files());
    let archived = list_archived(&store).into_iter();
    archived.filter(|(reason, _)| *reason == RetentionReason::OtherBuild).map(|(_, value)| value).collect()
}

#[test]
fn data_that_serde_drops_silently_remains_in_the_last_file_of_the_old_build() {
    define_serde_types! {
        #[serde(tag = "type")] enum OldPet { Cat, Dodo }
        #[serde(tag = "type")] enum Pet { Cat, #[serde(other)] Unknown }
        #[serde(tag = "type")] enum OldUnit { Hero { hp: u8 } }
        #[serde(tag = "type")] enum Unit { Hero { #[serde(default)] health: u8 } }
    }
    assert_eq!(run_sessions_after_patch::<_, Pet>(&OldPet::Dodo), [OldPet::Dodo]);
    assert_eq!(run_sessions_after_patch::<_, BTreeSet<u8>>(&vec![7u8, 7, 7]), [[7, 7, 7]]);
    assert_eq!(run_sessions_after_patch::<_, Unit>(&OldUnit::Hero { hp: 50 }), [OldUnit::Hero { hp: 50 }]);
}

#[test]
fn removed_field_in_200_levels_keeps_few_files_and_all_its_values() {
    define_serde_types! {
        struct OldWall { height: u8, colour: u8 }
        struct Wall { height: u8 }
    }
    let (store, old_registry) = (FaultyStore::default(), Registry::default().table::<OldWall>("walls"));
    let level_names = Vec::from_iter((0..200).map(|number| format!("level {number}")));
    let mut world = World::new(&old_registry);
    for name in &level_names {
        world.enter(name).unwrap().spawn(OldWall { height: 1, colour: 9 });
    }
    world.enter("menu").unwrap();
    launch_game(&store).start_autosave(world.snapshot()).wait().unwrap();

    for session_levels in level_names.chunks(20) {
        let saves = launch_game(&store);
        let slot = saves.latest_autosave().unwrap().unwrap();
        let mut world = saves.load_world(&slot, &Registry::default().table::<Wall>("walls")).unwrap();
        for name in session_levels {
            world.enter(name).unwrap();
            saves.start_autosave(world.snapshot()).wait().unwrap();
        }
    }
    // Three autosave slots with one backup each, plus a few archived files for each: far fewer than one per
    // level.
    assert!(store.count_files() <= 24, "{}", store.count_files());
    let saves = launch_game(&store);
    let oldest = saves.list_history("autosave 1").unwrap().pop().unwrap();
    let mut world = saves.load_world_from_history(&oldest, &old_registry).unwrap();
    for name in &level_names {
        assert_eq!(world.enter(name).unwrap().table::<OldWall>().values().next().unwrap().colour, 9);
    }
}

#[test]
fn twenty_slots_and_autosaves_over_ten_patches_fit_a_quota_of_200_files() {
    let store = FaultyStore::default();
    for patch in 0..=10u32 {
        let saves = launch_game(&store).with_game_version(&format!("1.{patch}.0"));
        // Every other patch continues from an old slot, so that the others have diverged from it.
        saves.load_or_else(if patch % 2 == 0 { "slot 0" } else { "slot 19" }, || 0u32).unwrap();
        for slot_number in 0..20 {
            for _ in 0..5 {
                saves.save(&format!("slot {slot_number}"), &patch).unwrap();
            }
            saves.start_autosave(Snapshot::of(patch)).wait().unwrap();
            assert!(
                store.count_files() < 200,
                "patch {patch}: {} files, excluding the lock file",
                store.count_files()
            );
        }
    }
    let history = launch_game(&store).list_history("slot 7").unwrap();
    let mut versions = history.into_iter().filter_map(|entry| entry.metadata?.game_version);
    assert!(versions.any(|version| version == "1.9.0"), "the previous build's file must stay");
}

#[test]
fn damage_error_gives_the_time_and_play_time_of_the_backup() {
    let store = FaultyStore::default();
    let saves = launch_game(&store);
    for hour in [2, 3] {
        saves.start_save("quick", create_snapshot_at_hour(hour)).wait().unwrap();
    }
    store.set_file("quick.save", "a download of hour 50 that was cut short");
    let error = saves.load::<u32>("quick").unwrap_err();
    let Error::Damaged { good_backup: Some(backup), .. } = &error else { panic!("{error}") };
    let time = humantime::format_rfc3339_seconds(backup.saved_at.unwrap());
    let expected = format!(
        "; a backup from {time} with a play time of 2:00:00 can be recovered, and any later progress is not in it"
    );
    assert!(error.to_string().ends_with(&expected), "{error}");
}

#[test]
fn load_or_else_starts_a_new_game_only_if_the_slot_was_never_saved() {
    let store = FaultyStore::default();
    let saves = launch_game(&store);
    assert_eq!(saves.load_or_else("quick", || 7u32).unwrap(), 7);
    for value in 300..302u32 {
        saves.save("quick", &value).unwrap();
    }
    assert_eq!(saves.load_or_else("quick", || 7u32).unwrap(), 301);
    assert!(matches!(saves.load_or_else("quick", || 7u8), Err(Error::Value(_))));
    store.set_file("quick.save", "junk");
    assert!(matches!(saves.load_or_else("quick", || 7u32), Err(Error::Damaged { .. })));
    store.lock_state().files.remove("quick.save");
    assert!(matches!(
        saves.load_or_else("quick", || 7u32),
        Err(Error::NotFound { good_backup: Some(_), .. })
    ));

    let registry = Registry::default().global::<u32>("gold");
    assert!(matches!(saves.load_world_or_else("quick", &registry, World::new), Err(Error::NotFound { .. })));
    assert_eq!(*saves.load_world_or_else("other", &registry, World::new).unwrap().global::<u32>(), 0);
}
