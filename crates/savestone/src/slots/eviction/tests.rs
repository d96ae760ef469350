//! Tests which archived files are deleted when there are too many, as tables of cases.
//!
//! A file is *archived* when a save replaces it although it may hold data that the new save lacks; ordinary
//! backups are not counted here. `choose_evictions` returns the indices of the files to delete so that
//! `capacity` remain for one *slot* (a named save). The reason of a file says why it was archived:
//!
//! - `OtherBuild`: another version of the game wrote it. `UnusedFields`: a load dropped some of its fields.
//! - `Diverged`: the game had not loaded it. `OtherPlaythrough`: it descends from another new game.
//! - `LastGoodBackup`: the file after it was lost.
//! - `Abandoned`: the player went back to an earlier save. `Damaged`: it failed verification.
//! - `Kept` and `Doubtful`: Savestone 0.1.0 retained it.

use super::RetentionReason::*;
use super::*;
use crate::file::{BuildId, FileId, Lineage};
use crate::slots::name::SlotName;

/// A file's reason, its build, and its play time in hours.
type FileCase = (RetentionReason, u64, u64);

fn create_files(cases: &[FileCase]) -> Vec<ArchivedFile> {
    let slot = SlotName::new("quick").unwrap();
    let create_file = |(index, &(reason, build, hours)): (usize, &FileCase)| {
        let lineage = Some(Lineage { build: BuildId(build), ..Lineage::default() });
        let metadata =
            Metadata { lineage, play_time: Duration::from_secs(3600 * hours), ..Metadata::default() };
        let number = (cases.len() - index) as u64;
        (RetainedFile::new(&slot, number, Some(FileId(number)), reason), Some(metadata))
    };
    cases.iter().enumerate().map(create_file).collect()
}

#[test]
fn least_needed_files_are_evicted_first() {
    // Each case is a description, the files (newest first), the capacity, and the expected evicted indices.
    let cases: [(&str, &[FileCase], usize, &[usize]); 11] = [
        ("within capacity", &[(OtherBuild, 2, 0), (Diverged, 1, 0)], 3, &[]),
        ("oldest build", &[(OtherBuild, 3, 0), (OtherBuild, 2, 0), (OtherBuild, 1, 0)], 2, &[2]),
        ("known loss stays", &[(OtherBuild, 3, 0), (OtherBuild, 2, 0), (UnusedFields, 1, 0)], 2, &[1]),
        ("repeat of a build", &[(OtherBuild, 2, 0), (OtherBuild, 2, 0), (OtherBuild, 1, 0)], 2, &[1]),
        (
            "last file of a build stays with a loss that was found later",
            &[(OtherBuild, 4, 0), (OtherBuild, 3, 0), (UnusedFields, 2, 0), (OtherBuild, 1, 0)],
            3,
            &[1],
        ),
        ("least play time", &[(Diverged, 1, 9), (Diverged, 1, 2), (OtherPlaythrough, 1, 50)], 2, &[1]),
        (
            "new last good backup stays",
            &[(Diverged, 1, 1), (LastGoodBackup, 1, 1), (Diverged, 1, 5), (Diverged, 1, 9)],
            3,
            &[2],
        ),
        ("newest stays", &[(Diverged, 1, 1), (Diverged, 1, 5), (Diverged, 1, 50)], 2, &[1]),
        (
            "larger category",
            &[(Diverged, 2, 9), (Diverged, 2, 8), (Diverged, 2, 7), (OtherBuild, 1, 0)],
            3,
            &[2],
        ),
        (
            "damaged and abandoned files before any other",
            &[(Diverged, 2, 1), (Abandoned, 2, 50), (Damaged, 2, 0), (OtherBuild, 1, 0)],
            2,
            &[1, 2],
        ),
        (
            "at most three abandoned files",
            &[(Abandoned, 1, 1), (Abandoned, 1, 2), (Abandoned, 1, 3), (Abandoned, 1, 9)],
            16,
            &[1],
        ),
    ];
    for (name, files, capacity, expected) in cases {
        let mut actual = choose_evictions(&create_files(files), capacity);
        actual.sort_unstable();
        assert_eq!(actual, expected, "{name}");
    }
}

#[test]
fn file_that_was_archived_twice_counts_once() {
    let mut files = create_files(&[(Diverged, 1, 50), (Diverged, 1, 50), (Diverged, 1, 1)]);
    files[1].0.fingerprint = files[0].0.fingerprint;
    assert_eq!(choose_evictions(&files, 2), [1]);
}

#[test]
fn files_of_version_0_1_0_are_never_evicted() {
    let files = create_files(&[(OtherBuild, 1, 0), (Kept, 0, 0), (Doubtful, 0, 0), (Kept, 0, 0)]);
    assert_eq!(choose_evictions(&files, 1), [0usize; 0]);
}

#[test]
fn slot_capacity_falls_as_the_store_fills() {
    // The file count of each slot, and the largest capacity from 3 to 16 that keeps the total within 100.
    let cases = [(vec![40], 16), (vec![16; 6], 16), (vec![16; 10], 10), (vec![9; 23], 4), (vec![9; 1000], 3)];
    for (file_counts, expected) in cases {
        assert_eq!(compute_slot_capacity(&file_counts), expected, "{} slots", file_counts.len());
    }
}

#[test]
fn only_file_of_a_playthrough_is_evicted_after_additional_files_of_another() {
    let mut files = create_files(&[(Diverged, 1, 60), (Diverged, 1, 50), (OtherPlaythrough, 1, 10)]);
    files[2].1.as_mut().unwrap().lineage.as_mut().unwrap().playthrough = Some(crate::file::PlaythroughId(2));
    assert_eq!(choose_evictions(&files, 2), [1]);
}
