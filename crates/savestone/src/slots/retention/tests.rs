//! Tests the decision of what happens to a file that a save replaces, as tables of cases.
//!
//! The file is an ordinary `Backup` only if the new save (its *successor*) descends from it and the same
//! *build* of the game wrote both. Every other reason *archives* it, so that newer backups do not displace
//! it. A file's `Lineage` records its ancestors, its build, its *playthrough* (the new game that it came
//! from) and its *branch* (the saves since one load). Files of Savestone 0.1.0 have no lineage.
//!
//! Backups are *orphaned* if the file that followed them is lost, so that they hold the only copy of that
//! progress.

use std::time::Duration;

use super::LoadStatus::{Failed, LoadedOrSaved, NotLoaded};
use super::RetentionReason::*;
use super::*;
use crate::file::{BuildId, Lineage, PlaythroughId};
use crate::slots::name::SlotName;

const REPLACED_ID: FileId = FileId(7);

/// A change to the metadata of the replaced file and of its successor.
type Change = fn(&mut Metadata, &mut Metadata);

fn create_metadata(ancestor_ids: &[FileId]) -> Metadata {
    let ancestors = ancestor_ids.iter().map(|&id| (0, id)).collect();
    let lineage = Lineage { playthrough: Some(PlaythroughId(1)), ancestors, ..Lineage::default() };
    Metadata { lineage: Some(lineage), play_time: Duration::from_secs(100), ..Metadata::default() }
}

fn get_lineage(metadata: &mut Metadata) -> &mut Lineage {
    metadata.lineage.as_mut().unwrap()
}

fn create_intact_file(metadata: Metadata) -> ReplacedFile {
    ReplacedFile::Intact { id: REPLACED_ID, metadata: Box::new(metadata) }
}

#[test]
fn save_of_the_game_retains_the_replaced_file_by_descent_and_build() {
    let no_change: Change = |_, _| {};
    let other_executable: Change = |_, new| get_lineage(new).build = BuildId(2);
    let other_version: Change = |_, new| new.game_version = Some("2.0.0".to_owned());
    let other_migrations: Change = |_, new| new.migrations = vec!["split coins".to_owned()];
    let other_build_in_between: Change = |_, new| get_lineage(new).build_change_count = 2;
    let ancestor_on_earlier_branch: Change = |old, new| {
        (get_lineage(old).branch_id, get_lineage(old).save_count) = (1, 4);
        get_lineage(new).earlier_branches = vec![(1, 4)];
    };
    let later_on_earlier_branch: Change = |old, new| {
        (get_lineage(old).branch_id, get_lineage(old).save_count) = (1, 5);
        get_lineage(new).earlier_branches = vec![(1, 4)];
    };
    let legacy_file: Change = |old, _| old.lineage = None;
    let other_playthrough: Change = |_, new| get_lineage(new).playthrough = Some(PlaythroughId(2));
    let rewound: Change = |_, new| new.play_time = Duration::from_secs(90);
    let restarted: Change = |_, new| new.play_time = Duration::from_secs(5);
    let new_unused_field: Change = |_, new| get_lineage(new).unused_fields = vec![1];
    let known_unused_field: Change = |old, new| {
        get_lineage(old).unused_fields = vec![1];
        get_lineage(new).unused_fields = vec![1];
    };
    let single_save_of_other_build: Change = |old, new| {
        get_lineage(old).is_implicit_start = true;
        *get_lineage(new) =
            Lineage { build: BuildId(2), playthrough: Some(PlaythroughId(2)), ..Lineage::default() };
    };
    let cases = [
        ("parent", true, LoadedOrSaved, no_change, Backup),
        ("ancestor from before a restart", true, NotLoaded, no_change, Backup),
        ("rewind", true, LoadedOrSaved, rewound, Backup),
        ("field that is always skipped", true, LoadedOrSaved, known_unused_field, Backup),
        ("other executable", true, LoadedOrSaved, other_executable, OtherBuild),
        ("other version", true, LoadedOrSaved, other_version, OtherBuild),
        ("other migrations", true, LoadedOrSaved, other_migrations, OtherBuild),
        ("other build in between", true, NotLoaded, other_build_in_between, OtherBuild),
        ("file of 0.1.0", true, LoadedOrSaved, legacy_file, OtherBuild),
        ("field that went unused", true, LoadedOrSaved, new_unused_field, UnusedFields),
        ("new game in a plain value", true, LoadedOrSaved, restarted, MorePlayTime),
        ("ancestor that failed to load", true, Failed, no_change, LoadFailed),
        ("file that failed to load", false, Failed, other_playthrough, LoadFailed),
        ("new game", false, LoadedOrSaved, other_playthrough, OtherPlaythrough),
        ("file of 0.1.0 that was not loaded", false, NotLoaded, legacy_file, OtherPlaythrough),
        ("ancestor that only its branch shows", false, NotLoaded, ancestor_on_earlier_branch, Backup),
        ("saved after the branch was left", false, NotLoaded, later_on_earlier_branch, Diverged),
        ("other device", false, NotLoaded, no_change, Diverged),
        ("earlier save was loaded", false, LoadedOrSaved, rewound, Abandoned),
        ("much earlier save was loaded", false, LoadedOrSaved, restarted, MorePlayTime),
        ("earlier save was loaded after a patch", false, LoadedOrSaved, other_executable, OtherBuild),
        (
            "new `Saves` for each call, after a patch",
            false,
            NotLoaded,
            single_save_of_other_build,
            OtherBuild,
        ),
    ];
    for (name, is_ancestor, load_status, change, expected) in cases {
        let ancestor_id = if is_ancestor { REPLACED_ID } else { FileId(8) };
        let (mut replaced, mut successor) = (create_metadata(&[]), create_metadata(&[ancestor_id]));
        change(&mut replaced, &mut successor);
        let actual =
            choose_retention(&create_intact_file(replaced), load_status, Successor::Game(&successor));
        assert_eq!(actual, expected, "{name}");
    }
}

#[test]
fn unusable_files_and_files_that_the_game_did_not_replace_are_archived() {
    let (of_game, of_tool) = (create_metadata(&[REPLACED_ID]), Metadata::default());
    let cases = [
        ("damaged", ReplacedFile::Damaged, Successor::Game(&of_game), Damaged),
        ("unreadable", ReplacedFile::Unreadable, Successor::Copy, Unreadable),
        ("import", create_intact_file(of_game.clone()), Successor::Copy, Replaced),
        ("edit of the game's save", create_intact_file(of_game.clone()), Successor::Tool(&of_game), Replaced),
        ("tool over its own output", create_intact_file(of_tool.clone()), Successor::Tool(&of_tool), Backup),
    ];
    for (name, replaced, successor, expected) in cases {
        assert_eq!(choose_retention(&replaced, LoadedOrSaved, successor), expected, "{name}");
    }
}

#[test]
fn backups_are_orphaned_unless_the_current_file_or_the_archive_continues_them() {
    let (parent_id, other_id) = (FileId(1), FileId(2));
    let current = create_intact_file(create_metadata(&[parent_id]));
    let cases = [
        ("continued", Some(&current), vec![(Backup, parent_id)], false),
        ("interrupted save", Some(&current), vec![(Backup, REPLACED_ID), (Backup, parent_id)], false),
        ("successor is archived", Some(&current), vec![(Diverged, FileId(3)), (Backup, other_id)], false),
        ("replaced from outside", Some(&current), vec![(Backup, other_id)], true),
        (
            "replaced from outside after a recovery",
            Some(&current),
            vec![(Damaged, FileId(3)), (Backup, other_id)],
            true,
        ),
        ("damaged", Some(&ReplacedFile::Damaged), vec![(Backup, parent_id)], true),
        ("missing", None, vec![(Backup, parent_id)], true),
    ];
    let slot = SlotName::new("quick").unwrap();
    for (name, current, files, expected) in cases {
        let history = Vec::from_iter(
            files.into_iter().map(|(reason, id)| RetainedFile::new(&slot, 1, Some(id), reason)),
        );
        assert_eq!(has_orphaned_backups(current, &history), expected, "{name}");
    }
}
