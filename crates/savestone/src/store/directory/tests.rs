//! Tests that a save to a directory loses no data if any disk call fails, or if the power is cut at any step.
//!
//! A *slot* is a named save; the one here is the file `slot.save`. A save retains the file that it replaces,
//! as one of three `.backup` files if the game had loaded or saved it, and otherwise as an *archived* `.kept`
//! or `.damaged` file. `FakeDisk` records each disk call, makes chosen calls fail, and lists the states that
//! a power cut may leave.

use super::disk_store::DiskStore;
use super::fake_disk::{DiskContents, DiskState, FakeDisk, IO_ERROR};
use crate::{Error, Saves, from_bytes};

const NEW_VALUE: u32 = 100;
const DAMAGED_BYTES: &[u8] = b"what a bad sector left";
/// `ENOSPC`.
const DISK_FULL: i32 = 28;

fn open_saves(disk: &FakeDisk) -> Saves {
    Saves::in_store(DiskStore { location: "fake".to_owned(), disk: disk.clone() })
}

/// The state of the slot before the save of `NEW_VALUE`.
#[derive(Debug, Clone, Copy)]
struct Case {
    /// The values from 1 to `save_count` have been saved in it, in order.
    save_count: u32,
    is_damaged: bool,
    /// Whether `NEW_VALUE` descends from the slot's file, which then becomes a backup and is not archived.
    is_loaded: bool,
    has_no_links: bool,
}

fn list_cases() -> impl Iterator<Item = Case> {
    let slots = [(0, false, false), (1, false, true), (5, false, true), (5, false, false), (5, true, false)];
    slots.into_iter().flat_map(|(save_count, is_damaged, is_loaded)| {
        [false, true].map(|has_no_links| Case { save_count, is_damaged, is_loaded, has_no_links })
    })
}

impl Case {
    fn create_disk(self) -> FakeDisk {
        let disk = FakeDisk::new(DiskState { has_no_links: self.has_no_links, ..DiskState::default() });
        let saves = open_saves(&disk);
        for value in 1..=self.save_count {
            saves.save("slot", &value).unwrap();
        }
        if self.is_damaged {
            disk.lock_state().contents.overwrite_file("slot.save", DAMAGED_BYTES);
        }
        disk.lock_state().calls.clear();
        disk
    }

    /// Saves `NEW_VALUE`. The calls of the load before it are neither recorded nor made to fail.
    fn save_new_value(self, disk: &FakeDisk) -> crate::Result<()> {
        let saves = open_saves(disk);
        if self.is_loaded {
            let failing_calls = disk.lock_state().failing_calls.take();
            let skipped_call = disk.lock_state().skipped_call.take();
            saves.load::<u32>("slot").unwrap();
            let mut state = disk.lock_state();
            state.calls.clear();
            state.failing_calls = failing_calls;
            state.skipped_call = skipped_call;
        }
        saves.save("slot", &NEW_VALUE)
    }

    /// Returns a description of the data that `contents` has lost, or `None` if there is no loss.
    fn find_data_loss(self, contents: DiskContents, save_succeeded: bool) -> Option<String> {
        let files = contents.read_all_files();
        let saves = open_saves(&FakeDisk::new(DiskState { contents, ..DiskState::default() }));
        let is_intact = match saves.load::<u32>("slot") {
            Ok(NEW_VALUE) => true,
            _ if save_succeeded => false,
            Ok(value) => value == self.save_count && !self.is_damaged,
            Err(Error::Damaged { .. }) => {
                self.is_damaged
                    && saves
                        .recover::<u32>("slot")
                        .is_ok_and(|recovered| [4, NEW_VALUE].contains(&recovered.value))
            }
            Err(error) => self.save_count == 0 && matches!(error, Error::NotFound { .. }),
        };
        let backups = files.iter().filter(|(name, _)| name.ends_with(".backup") || name.ends_with(".kept"));
        // A damaged file that fails to be read is archived as unreadable.
        let backups = backups.filter(|(_, bytes)| *bytes != DAMAGED_BYTES);
        let backups: Vec<Option<u32>> = backups.map(|(_, bytes)| from_bytes(bytes).ok()).collect();
        let must_archive = self.save_count == 5 && !self.is_loaded && !self.is_damaged;
        let has_replaced_file =
            files.values().any(|bytes| from_bytes::<u32>(bytes).is_ok_and(|value| value == 5));
        let has_backups = !backups.contains(&None)
            && (self.save_count < 5 || backups.contains(&Some(4)))
            && (has_replaced_file || !must_archive);
        let has_damaged_file = !self.is_damaged || files.values().any(|bytes| bytes == DAMAGED_BYTES);
        let can_save_again =
            saves.save("slot", &7).is_ok() && saves.load::<u32>("slot").is_ok_and(|value| value == 7);
        if is_intact && has_backups && has_damaged_file && can_save_again {
            return None;
        }
        Some(format!(
            "{self:?}: is_intact={is_intact}, has_backups={has_backups}, has_damaged_file={has_damaged_file}, \
             can_save_again={can_save_again}, files={:?}",
            files.keys()
        ))
    }

    /// Saves `NEW_VALUE`, and returns the first loss that a power cut before any call, or after the last, can
    /// cause.
    fn find_loss_in_power_cuts(self, disk: &FakeDisk) -> Option<String> {
        let save_succeeded = self.save_new_value(disk).is_ok();
        let DiskState { contents, calls, .. } = disk.lock_state().clone();
        let mut cut_points =
            Vec::from_iter(calls.into_iter().map(|(call, contents)| (call, contents, false)));
        cut_points.push(("the end", contents, save_succeeded));
        let mut checked_states = std::collections::HashSet::new();
        for (call, contents, save_succeeded) in cut_points {
            for state in contents.list_power_cut_states() {
                if checked_states.insert((state.read_all_files(), save_succeeded))
                    && let Some(loss) = self.find_data_loss(state, save_succeeded)
                {
                    return Some(format!("before {call}: {loss}"));
                }
            }
        }
        None
    }

    /// Returns the names of the disk calls that saving `NEW_VALUE` makes.
    fn list_calls(self) -> Vec<&'static str> {
        let disk = self.create_disk();
        self.save_new_value(&disk).unwrap();
        disk.lock_state().calls.iter().map(|(call, _)| *call).collect()
    }
}

#[test]
fn power_cut_at_any_step_loses_no_data() {
    for case in list_cases() {
        assert_eq!(case.find_loss_in_power_cuts(&case.create_disk()), None);
    }
}

#[test]
fn skipping_any_sync_can_lose_data() {
    for case in list_cases() {
        let syncs: Vec<_> =
            case.list_calls().into_iter().enumerate().filter(|(_, call)| call.starts_with("sync")).collect();
        assert!(syncs.len() >= 2, "{case:?}");
        for (call_index, call) in syncs {
            let disk = case.create_disk();
            disk.lock_state().skipped_call = Some(call_index);
            assert!(
                case.find_loss_in_power_cuts(&disk).is_some(),
                "{case:?} loses no data without call {call_index}, {call}"
            );
        }
    }
}

#[test]
fn failure_of_any_call_followed_by_power_cut_loses_no_data() {
    for case in list_cases() {
        for (call_index, call) in case.list_calls().into_iter().enumerate() {
            let disk = case.create_disk();
            disk.lock_state().failing_calls = Some((call_index..call_index + 1, DISK_FULL));
            assert_eq!(case.find_loss_in_power_cuts(&disk), None, "call {call_index}, {call}, failed");
            let files = disk.lock_state().contents.read_all_files();
            assert!(
                files.keys().all(|name| name.starts_with("slot.save")),
                "{case:?} left {:?}",
                files.keys()
            );
        }
    }
}

#[test]
fn repeatedly_failing_saves_evict_no_backup_and_leave_no_extra_file() {
    let case = Case { save_count: 5, is_damaged: false, is_loaded: true, has_no_links: false };
    let disk = case.create_disk();
    let rename_index = case.list_calls().iter().position(|&call| call == "rename").unwrap();
    for _ in 0..10 {
        disk.lock_state().failing_calls = Some((rename_index..usize::MAX, DISK_FULL));
        case.save_new_value(&disk).unwrap_err();
        disk.lock_state().calls.clear();
    }
    disk.lock_state().failing_calls = None;
    case.save_new_value(&disk).unwrap();
    let values: Vec<u32> = disk
        .lock_state()
        .contents
        .read_all_files()
        .values()
        .map(|bytes| from_bytes(bytes).unwrap())
        .collect();
    assert_eq!(values, [NEW_VALUE, 3, 4, 5]);
}

#[test]
fn rename_is_retried_while_windows_reports_the_file_as_busy() {
    let case = Case { save_count: 1, is_damaged: false, is_loaded: true, has_no_links: false };
    let rename_index = case.list_calls().iter().position(|&call| call == "rename").unwrap();
    for error_code in [5, 32, 33] {
        let disk = case.create_disk();
        disk.lock_state().failing_calls = Some((rename_index..rename_index + 4, error_code));
        case.save_new_value(&disk).unwrap();
        assert_eq!(open_saves(&disk).load::<u32>("slot").unwrap(), NEW_VALUE);
    }
}

#[test]
fn one_transient_read_error_does_not_mark_a_good_file_as_damaged() {
    let case = Case { save_count: 5, is_damaged: false, is_loaded: true, has_no_links: false };
    let disk = case.create_disk();
    // Call 0 is the listing.
    disk.lock_state().failing_calls = Some((1..2, IO_ERROR));
    let recovered = open_saves(&disk).recover::<u32>("slot").unwrap();
    assert_eq!((recovered.value, recovered.backup, disk.lock_state().calls[1].0), (5, None, "read"));

    let disk = case.create_disk();
    disk.lock_state().failing_calls = Some((1..5, IO_ERROR));
    let result = open_saves(&disk).load::<u32>("slot");
    assert!(
        matches!(result, Err(Error::Damaged { good_backup: Some(_), .. })),
        "a bad sector gave {result:?}"
    );
}

#[test]
fn rename_that_fails_at_any_step_leaves_one_slot_with_its_history() {
    let case = Case { save_count: 5, is_damaged: false, is_loaded: false, has_no_links: false };
    let disk = case.create_disk();
    open_saves(&disk).rename("slot", "other").unwrap();
    let call_count = disk.lock_state().calls.len();
    assert!(disk.lock_state().calls.iter().all(|(call, _)| *call != "write"), "a rename must need no space");
    for call_index in 0..call_count {
        let disk = case.create_disk();
        disk.lock_state().failing_calls = Some((call_index..call_index + 1, DISK_FULL));
        let expected_name = if open_saves(&disk).rename("slot", "other").is_ok() { "other" } else { "slot" };
        disk.lock_state().failing_calls = None;
        let slots = open_saves(&disk).list().unwrap();
        let actual = Vec::from_iter(slots.iter().map(|slot| (&*slot.name, slot.retained_files.len())));
        assert_eq!(actual, [(expected_name, 3)], "call {call_index}");
    }
}
