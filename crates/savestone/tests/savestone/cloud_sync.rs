//! Two devices whose `.save` files a service such as Steam Auto-Cloud copies while the game is closed.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use savestone::{RetentionReason, Saves, Snapshot};
use tempfile::TempDir;

/// The name of the hero, and the hours played.
type Game = (String, u32);

struct Device(TempDir);

impl Device {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn launch_game(&self) -> Saves {
        Saves::open(&self.0).unwrap().with_cloud_sync()
    }

    /// Continues the latest save, or starts a game as `hero`, and saves and autosaves once for each hour.
    fn play_game(&self, hero: &str, hour_count: u32) {
        let saves = self.launch_game();
        let mut game = read_latest_game(&saves).unwrap_or_else(|| {
            saves.start_playthrough();
            (String::new(), 0)
        });
        for _ in 0..hour_count {
            game = (hero.to_owned(), game.1 + 1);
            saves.start_autosave(Snapshot::of(game.clone())).wait().unwrap();
            saves.save("quick", &game).unwrap();
        }
    }

    fn list_synced_files(&self) -> Vec<PathBuf> {
        let paths = fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "save")).collect()
    }

    /// Makes the synced files equal to those of `source`, by overwriting them in place.
    fn download_from(&self, source: &Self) {
        for path in self.list_synced_files() {
            if !source.0.path().join(path.file_name().unwrap()).exists() {
                fs::remove_file(path).unwrap();
            }
        }
        for path in source.list_synced_files() {
            fs::write(self.0.path().join(path.file_name().unwrap()), fs::read(&path).unwrap()).unwrap();
        }
    }

    /// Returns every game that a slot or its history has.
    fn collect_games(&self) -> BTreeSet<Game> {
        let saves = self.launch_game();
        let mut games = BTreeSet::new();
        for slot in saves.list().unwrap() {
            games.extend(saves.load::<Game>(&slot.name));
            for entry in saves.list_history(&slot.name).unwrap() {
                games.insert(saves.load_from_history(&entry).unwrap());
            }
        }
        games
    }
}

fn read_latest_game(saves: &Saves) -> Option<Game> {
    Some(saves.load(&saves.find_latest_slot().unwrap()?).unwrap())
}

/// Returns a laptop on which sync has replaced offline play as "mage" with the desktop's as "rogue".
fn create_conflict(shared_hour_count: u32, laptop_hour_count: u32) -> Device {
    let (laptop, desktop) = (Device::new(), Device::new());
    desktop.play_game("novice", shared_hour_count);
    laptop.download_from(&desktop);
    laptop.play_game("mage", laptop_hour_count);
    desktop.play_game("rogue", 2);
    laptop.download_from(&desktop);
    laptop
}

/// The hours before the devices went offline (0 for two new games), and those on the laptop afterwards.
const CONFLICT_CASES: [(u32, u32); 4] = [(0, 1), (0, 5), (4, 1), (4, 5)];

#[test]
fn player_can_continue_the_progress_that_sync_replaced() {
    for (shared_hour_count, laptop_hour_count) in CONFLICT_CASES {
        let case = format!("{shared_hour_count} hours, then {laptop_hour_count}");
        let laptop = create_conflict(shared_hour_count, laptop_hour_count);
        let saves = laptop.launch_game();
        let conflicts = saves.take_sync_conflicts().unwrap();
        assert_eq!(read_latest_game(&saves), Some(("rogue".into(), shared_hour_count + 2)), "{case}");
        assert_eq!(laptop.launch_game().take_sync_conflicts().unwrap(), [], "{case}");

        for entry in &conflicts {
            saves.restore(entry).unwrap();
        }
        let expected = ("mage".into(), shared_hour_count + laptop_hour_count);
        assert_eq!(read_latest_game(&saves), Some(expected), "{case}");
        assert_eq!(laptop.launch_game().take_sync_conflicts().unwrap(), [], "{case}");
        laptop.play_game("mage", 10);
        assert!(laptop.collect_games().contains(&("rogue".into(), shared_hour_count + 2)), "{case}");
    }
}

#[test]
fn replaced_progress_outlasts_later_saves_even_if_the_game_never_asks() {
    for (shared_hour_count, laptop_hour_count) in CONFLICT_CASES {
        let laptop = create_conflict(shared_hour_count, laptop_hour_count);
        laptop.play_game("rogue", 10);
        let expected = ("mage".into(), shared_hour_count + laptop_hour_count);
        assert!(laptop.collect_games().contains(&expected), "{expected:?}");
    }
}

#[test]
fn playing_on_each_device_in_turn_is_no_conflict_and_archives_nothing() {
    let devices = [Device::new(), Device::new()];
    for turn in 0..12 {
        let (device, other_device) = (&devices[turn % 2], &devices[1 - turn % 2]);
        device.download_from(other_device);
        assert_eq!(device.launch_game().take_sync_conflicts().unwrap(), [], "turn {turn}");
        device.play_game("mage", 1 + turn as u32 % 5);
    }
    for slot in devices[0].launch_game().list().unwrap() {
        let retained_files = slot.retained_files;
        assert!(retained_files.len() <= 4, "{retained_files:?}");
        assert!(retained_files.iter().all(|file| file.file_name.ends_with(".backup")), "{retained_files:?}");
    }
}

/// Returns two devices that are in sync, after an hour of play.
fn create_synced_devices() -> (Device, Device) {
    let (laptop, desktop) = (Device::new(), Device::new());
    laptop.play_game("novice", 1);
    desktop.download_from(&laptop);
    (laptop, desktop)
}

/// Loads `source_slot`, and saves as `hero` to each of `slots`, of which `None` is an autosave.
fn save_to_slots(device: &Device, source_slot: &str, hero: &str, slots: &[Option<&str>]) {
    let saves = device.launch_game();
    let mut game: Game = saves.load(source_slot).unwrap();
    for slot in slots {
        game = (hero.to_owned(), game.1 + 1);
        match slot {
            Some(slot) => saves.save(slot, &game).unwrap(),
            None => _ = saves.start_autosave(Snapshot::of(game.clone())).wait().unwrap(),
        }
    }
}

#[test]
fn continue_ignores_a_slot_that_sync_deleted_unless_the_player_restores_it() {
    let (laptop, desktop) = create_synced_devices();
    save_to_slots(&desktop, "quick", "rogue", &[Some("quick")]);
    save_to_slots(&laptop, "quick", "mage", &[None]);
    laptop.download_from(&desktop);
    let saves = laptop.launch_game();
    let [entry] = &saves.take_sync_conflicts().unwrap()[..] else { panic!("expected one conflict") };
    assert_eq!(entry.reason, RetentionReason::SyncConflict);
    assert_eq!(read_latest_game(&saves), Some(("rogue".into(), 2)));
    assert_eq!(saves.latest_autosave().unwrap().as_deref(), Some("autosave 1"));

    saves.restore(entry).unwrap();
    assert_eq!(read_latest_game(&saves), Some(("mage".into(), 2)));
}

#[test]
fn restoring_continues_from_the_latest_save_even_if_sync_left_that_one() {
    let (laptop, desktop) = create_synced_devices();
    save_to_slots(&laptop, "quick", "mage", &[Some("quick"), None]);
    save_to_slots(&desktop, "quick", "rogue", &[Some("quick")]);
    fs::copy(desktop.0.path().join("quick.save"), laptop.0.path().join("quick.save")).unwrap();
    let saves = laptop.launch_game();
    for entry in saves.take_sync_conflicts().unwrap() {
        saves.restore(&entry).unwrap();
    }
    assert_eq!(read_latest_game(&saves), Some(("mage".into(), 3)));
}

#[test]
fn save_that_this_device_abandoned_is_no_conflict_if_its_latest_save_was_continued() {
    for is_deleted in [false, true] {
        let (laptop, desktop) = create_synced_devices();
        save_to_slots(&laptop, "quick", "dead", &[None]);
        save_to_slots(&laptop, "quick", "mage", &[Some("manual")]);
        desktop.download_from(&laptop);
        save_to_slots(&desktop, "manual", "rogue", &[Some("manual"), None, None, None]);
        if is_deleted {
            desktop.launch_game().delete("manual").unwrap();
        }
        laptop.download_from(&desktop);
        let saves = laptop.launch_game();
        assert_eq!(saves.take_sync_conflicts().unwrap(), [], "is_deleted: {is_deleted}");
        assert_eq!(read_latest_game(&saves), Some(("rogue".into(), 6)));
    }
}
