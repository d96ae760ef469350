//! End-to-end tests of the `savestone` subcommands for save files, through the binary.
//!
//! `CommandRunner` runs the binary in a temporary directory: `capture_stdout` takes the expected exit code,
//! and `capture_error` takes the standard input and expects exit code 2. The library's `Saves` acts as the
//! game.
//!
//! A *slot* is a named save, stored as `NAME.save`, and its *history* is the files that it replaced. A
//! *world* is a save with levels and tables of objects. *Exact* JSON has type tags and metadata, and *plain*
//! JSON has neither.

mod common;

use std::collections::BTreeMap;
use std::fs;

use common::CommandRunner;
use savestone::Saves;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// A value with types that plain JSON does not preserve.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Game {
    gold: u16,
    speed: f32,
    doors: BTreeMap<(u8, u8), Option<Option<char>>>,
    plan: Result<i128, ()>,
}

fn make_game(gold: u16) -> Game {
    Game {
        gold,
        speed: 0.1,
        doors: [((1, 2), Some(None)), ((3, 4), Some(Some('k')))].into(),
        plan: Ok(i128::MIN),
    }
}

/// Creates the directory `saves`, and saves one `Game` to the slot `quick` for each of `gold_amounts`.
fn create_saves(gold_amounts: &[u16]) -> (CommandRunner, Saves) {
    let runner = CommandRunner::default();
    let saves = Saves::open(runner.resolve_path("saves")).unwrap();
    for &gold in gold_amounts {
        saves.save("quick", &make_game(gold)).unwrap();
    }
    (runner, saves)
}

#[test]
fn json_round_trips_in_each_text_encoding() {
    let value =
        json!({"name": "Zoë", "tiles": [[0, 16], [-3, 1.5e-7]], "next": null, "$odd": {"": u64::MAX}});
    let text = serde_json::to_string_pretty(&value).unwrap().replace('\n', "\r\n");
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let runner = CommandRunner::default();
    for bytes in [text.as_bytes(), format!("\u{feff}{text}").as_bytes(), &utf16] {
        let packed = runner.run_command("pack - -", bytes).stdout;
        assert_eq!(
            serde_json::from_slice::<Value>(&runner.run_command("dump -", &packed).stdout).unwrap(),
            value
        );
    }
    assert_eq!(
        runner.capture_error("pack - a.save", b"[1,\n\"\xe9\"]"),
        "standard input: line 2 is not valid UTF-8; save the file as UTF-8"
    );
    assert_eq!(
        runner.capture_error("pack - a.save", b"[1,]"),
        "standard input: trailing comma at line 1 column 4"
    );
}

#[test]
fn editing_one_value_changes_no_other_value_or_type() {
    let (runner, saves) = create_saves(&[120]);
    fs::copy(runner.resolve_path("saves/quick.save"), runner.resolve_path("before.save")).unwrap();
    let edited_json = runner
        .capture_stdout("dump --exact saves/quick.save", 0)
        .replace(r#"{"$u16": 120}"#, r#"{"$u16": 999}"#);
    assert!(runner.run_command("pack - saves/quick.save", edited_json.as_bytes()).status.success());
    assert_eq!(saves.load::<Game>("quick").unwrap(), make_game(999));
    assert_eq!(runner.capture_stdout("diff before.save saves/quick.save", 1), "gold: 120 -> 999\n");
    let difference: Value =
        serde_json::from_str(&runner.capture_stdout("diff --json before.save saves/quick.save", 1)).unwrap();
    assert_eq!(
        difference,
        json!({"path": "gold", "old": 120, "old_type": "u16", "new": 999, "new_type": "u16"})
    );
    assert_eq!(runner.capture_stdout("diff before.save before.save", 0), "");
}

#[test]
fn info_lists_field_paths_and_types() {
    let (runner, _) = create_saves(&[120]);
    assert!(runner.capture_stdout("info saves/quick.save", 0).contains("2  doors[key][0]: u8\n"));
    let info: Value =
        serde_json::from_str(&runner.capture_stdout("info --json --depth 1 saves/quick.save", 0)).unwrap();
    let paths: Vec<_> = info["fields"].as_array().unwrap().iter().map(|field| &field["path"]).collect();
    assert_eq!(paths, ["", "gold", "speed", "doors", "plan"]);
}

#[test]
fn damaged_slot_is_reported_and_recovered() {
    let (runner, saves) = create_saves(&[1, 2]);
    saves.save("other", &1).unwrap();
    assert_eq!(runner.capture_stdout("verify saves/quick.save", 0), "saves/quick.save: ok\n");
    let path = runner.resolve_path("saves/quick.save");
    let bytes = fs::read(&path).unwrap();
    let cases = [(&bytes[..bytes.len() - 1], "the save is damaged"), (b"junk", "this is not a save file")];
    for (contents, expected) in cases {
        fs::write(&path, contents).unwrap();
        let report = runner.capture_stdout("verify saves/other.save saves/quick.save", 1);
        assert!(report.contains(&format!("quick.save: {expected}")), "{report}");
    }
    let list: Value = serde_json::from_str(&runner.capture_stdout("list --json saves", 1)).unwrap();
    assert_eq!([&list[0]["ok"], &list[1]["ok"]], [true, false]);
    assert!(
        runner
            .capture_stdout("recover saves/quick.save", 0)
            .starts_with("restored \"quick\" from a backup from 20")
    );
    assert_eq!(saves.load::<Game>("quick").unwrap(), make_game(1));
    assert_eq!(runner.capture_stdout("recover saves quick", 0), "\"quick\" is good; nothing was changed\n");
    assert_eq!(runner.capture_stdout("list saves", 0).lines().count(), 3);
}

#[test]
fn reading_creates_no_directory_and_prints_no_control_character() {
    let (runner, saves) = create_saves(&[]);
    assert_eq!(runner.capture_error("list nowhere", b""), "nowhere is not a directory");
    assert!(!runner.resolve_path("nowhere").exists());
    saves.save("a", &json!({"\u{1b}[2J": "\u{9b}0m"})).unwrap();
    saves.save("b", &json!({})).unwrap();
    let cases = [("dump saves/a.save", 0), ("info saves/a.save", 0), ("diff saves/a.save saves/b.save", 1)];
    for (command, exit_code) in cases {
        assert!(!runner.capture_stdout(command, exit_code).contains(['\u{1b}', '\u{9b}']), "{command}");
    }
}

#[test]
fn an_encrypted_world_is_shown_by_level_and_table_and_can_be_edited() {
    use savestone::{Key, Registry, World};

    let (runner, saves) = create_saves(&[]);
    let saves = saves.with_key(Key::new([1; 32])).with_game_version("1.0.0");
    let key_option = format!("--key {}", "01".repeat(32));
    let registry = Registry::default().table::<(u16, bool)>("walls").migration(
        "walls",
        "once",
        |(health, is_active): (u16, bool)| (health + 1, is_active),
    );
    let mut world = World::new(&registry);
    let wall = world.enter("crypt").unwrap().spawn((777u16, true));
    world.enter("town").unwrap();
    saves.start_save("quick", world.snapshot().title("Dusk")).wait().unwrap();
    fs::copy(runner.resolve_path("saves/quick.save"), runner.resolve_path("before.save")).unwrap();

    assert!(runner.capture_error("dump saves/quick.save", b"").ends_with("needs the game's key"));
    assert!(runner.capture_stdout(&format!("list saves {key_option}"), 0).contains("ok  Dusk  town"));
    assert!(
        runner
            .capture_stdout(&format!("info saves/quick.save {key_option}"), 0)
            .contains("1  crypt.walls[][0]: u16")
    );
    let edited_json = runner
        .capture_stdout(&format!("dump --exact saves/quick.save {key_option}"), 0)
        .replace(r#"{"$u16": 777}"#, r#"{"$u16": 5}"#);
    assert!(
        runner
            .run_command(&format!("pack - saves/quick.save {key_option}"), edited_json.as_bytes())
            .status
            .success()
    );
    let difference = runner.capture_stdout(&format!("diff before.save saves/quick.save {key_option}"), 1);
    assert_eq!(difference, format!("levels.crypt.tables.walls.objects[{wall}][0]: 777 -> 5\n"));
    let mut world = saves.load_world("quick", &registry).unwrap();
    assert_eq!(world.enter("crypt").unwrap().table().get(wall), Some(&(5u16, true)));
    assert_eq!(saves.list().unwrap()[0].metadata.as_ref().unwrap().title, "Dusk");
}

#[test]
fn plain_json_never_makes_a_migration_run_twice() {
    let runner = CommandRunner::default();
    let saves =
        Saves::open(runner.resolve_path("saves")).unwrap().with_migration("cents", |gold: u32| 100 * gold);
    saves.save("quick", &700).unwrap();
    runner.capture_stdout("dump saves/quick.save -o plain.json", 0);
    assert!(runner.capture_error("pack plain.json saves/quick.SAVE", b"").contains("would run them again"));
    runner.capture_stdout("dump --exact saves/quick.save -o exact.json", 0);
    runner.capture_stdout("pack exact.json saves/quick.save", 0);
    assert_eq!(saves.load::<u32>("quick").unwrap(), 700);
}

#[test]
fn plain_json_of_a_world_is_never_packed() {
    let (runner, saves) = create_saves(&[]);
    let registry = savestone::Registry::default().table::<u8>("walls");
    let mut world = savestone::World::new(&registry);
    world.enter("crypt").unwrap().spawn(7u8);
    saves.start_save("quick", world.snapshot()).wait().unwrap();
    runner.capture_stdout("dump saves/quick.save -o plain.json", 0);
    for output in ["saves/quick.save", "saves/new.save", "-"] {
        assert!(
            runner.capture_error(&format!("pack plain.json {output}"), b"").contains("dump --exact"),
            "{output}"
        );
    }
    assert!(runner.capture_error("pack - saves/quick.save", b"{}").contains("it holds a world"));
    assert_eq!(saves.list().unwrap().len(), 1);
    assert_eq!(saves.load_world("quick", &registry).unwrap().get_current_level().table::<u8>().len(), 1);
}

#[test]
fn plain_json_replaces_a_slot_only_if_the_game_can_load_it() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Marker;

    /// Dumps `value` as plain JSON and packs that over its slot. Asserts that `pack` succeeds exactly if
    /// `is_accepted`, and that the slot loads as `value` in both cases.
    #[track_caller]
    fn check_round_trip<T: Serialize + serde::de::DeserializeOwned + std::fmt::Debug>(
        value: T,
        is_accepted: bool,
    ) {
        let (runner, saves) = create_saves(&[]);
        saves.save("quick", &value).unwrap();
        runner.capture_stdout("dump saves/quick.save -o plain.json", 0);
        runner.capture_stdout("pack plain.json saves/quick.save", if is_accepted { 0 } else { 2 });
        assert_eq!(format!("{:?}", saves.load::<T>("quick").unwrap()), format!("{value:?}"));
    }
    check_round_trip((7u16, -1i8, 1.5f32, 0.1f64, 'k', Some("text".to_owned()), None::<u8>, 9u128), true);
    check_round_trip(
        (Ok::<u8, ()>(1), Err::<u8, ()>(()), Marker, std::ffi::CString::new("bytes").unwrap()),
        true,
    );
    check_round_trip(BTreeMap::from([('k', vec![[1u8, 2]])]), true);
    check_round_trip(0.1f32, false);
    check_round_trip(f64::NAN, false);
    check_round_trip(BTreeMap::from([(1u8, 2u8)]), false);
    check_round_trip(BTreeMap::from([((1u8, 2u8), 3u8)]), false);
    check_round_trip(Some(None::<u8>), false);
    check_round_trip(u128::MAX, false);
}

#[test]
fn pack_without_the_key_does_not_replace_an_encrypted_slot() {
    let (runner, saves) = create_saves(&[]);
    let saves = saves.with_key(savestone::Key::new([1; 32]));
    saves.save("quick", &1).unwrap();
    assert!(runner.capture_error("pack - saves/quick.save", b"2").contains("--key"));
    assert_eq!(saves.load::<u32>("quick").unwrap(), 1);
}

#[test]
fn history_lists_retained_files_and_restore_makes_one_current() {
    let (runner, saves) = create_saves(&[1, 2, 3]);
    let updated_saves = Saves::open(runner.resolve_path("saves")).unwrap().with_game_version("1.1.0");
    updated_saves.load::<Game>("quick").unwrap();
    let snapshot = savestone::Snapshot::of(make_game(4)).play_time(std::time::Duration::from_secs(3725));
    updated_saves.start_save("quick", snapshot).wait().unwrap();

    assert!(
        runner
            .capture_stdout("restore saves/quick.save 3", 0)
            .starts_with("restored \"quick\" from \"quick.save.1-")
    );
    assert_eq!(saves.load::<Game>("quick").unwrap(), make_game(1));
    let table = runner.capture_stdout("history saves/quick.save", 0);
    let newest_row = table.lines().nth(1).unwrap();
    assert!(newest_row.contains("1:02:05    1.1.0    replaced by an import, a restore or a tool"), "{table}");
    let history: Value =
        serde_json::from_str(&runner.capture_stdout("history --json saves quick", 0)).unwrap();
    let reasons = Vec::from_iter(history.as_array().unwrap().iter().map(|entry| &entry["reason"]));
    assert_eq!(reasons, ["Replaced", "OtherBuild", "Backup", "Backup"]);

    runner.capture_stdout(&format!("restore saves/{}", history[0]["file"].as_str().unwrap()), 0);
    assert_eq!(updated_saves.load::<Game>("quick").unwrap(), make_game(4));
    assert!(runner.capture_error("restore saves/quick.save 0", b"").contains("has no entry"));
    assert!(runner.capture_error("restore saves/quick.save", b"").contains("savestone history"));
    assert_eq!(runner.capture_error("history saves/none.save", b""), "there is no save named \"none\"");
}

#[test]
fn dump_never_replaces_a_save_with_json() {
    let (runner, saves) = create_saves(&[7]);
    fs::copy(runner.resolve_path("saves/quick.save"), runner.resolve_path("copy.bin")).unwrap();
    for output_name in ["saves/quick.save", "saves/new.SAVE", "copy.bin"] {
        let message = runner.capture_error(&format!("dump saves/quick.save -o {output_name}"), b"");
        assert!(message.starts_with(&format!("{output_name} is a save")), "{message}");
    }
    assert_eq!(saves.load::<Game>("quick").unwrap(), make_game(7));

    // An empty file and an earlier dump are both replaced.
    fs::write(runner.resolve_path("quick.json"), b"").unwrap();
    for _ in 0..2 {
        assert!(runner.run_command("dump saves/quick.save -o quick.json", b"").status.success());
    }
}

#[test]
fn set_changes_one_value_and_keeps_the_previous_file() {
    let (runner, saves) = create_saves(&[10]);
    let old_bytes = fs::read(runner.resolve_path("saves/quick.save")).unwrap();
    assert_eq!(runner.capture_stdout("get saves/quick.save gold", 0), "10\n");
    assert_eq!(runner.capture_stdout("get saves/quick.save plan.Ok", 0), format!("{}\n", i128::MIN));
    let error = runner.capture_error("set saves/quick.save gold -1", b"");
    assert_eq!(error, "saves/quick.save: gold: expected an integer from 0 to 65535 (u16), but got -1");
    assert_eq!(runner.capture_stdout("set saves/quick.save gold 10", 0), "gold is 10 already\n");

    let report: Value =
        serde_json::from_str(&runner.capture_stdout("set saves/quick.save gold 500 --json", 0)).unwrap();
    let backup_path = report["backup"].as_str().unwrap();
    assert_eq!(fs::read(runner.resolve_path(backup_path)).unwrap(), old_bytes);
    assert_eq!(
        runner.capture_stdout(&format!("diff {backup_path} saves/quick.save"), 1),
        "gold: 10 -> 500\n"
    );
    assert_eq!(saves.load::<Game>("quick").unwrap(), make_game(500));
    assert_eq!(runner.run_command("set - gold 500", &old_bytes).stdout, saves.export("quick").unwrap());
}

#[test]
fn concurrent_and_repeated_sets_keep_every_edit_and_the_original() {
    const EDIT_COUNT: usize = 20;
    let (runner, saves) = create_saves(&[]);
    saves.save("quick", &[0u8; EDIT_COUNT]).unwrap();
    std::thread::scope(|scope| {
        for index in 0..EDIT_COUNT {
            let runner = &runner;
            scope.spawn(move || runner.capture_stdout(&format!("set saves/quick.save [{index}] 1"), 0));
        }
    });
    assert_eq!(saves.load::<[u8; EDIT_COUNT]>("quick").unwrap(), [1; EDIT_COUNT]);
    assert_eq!(saves.list().unwrap().len(), 1);
    saves.save("quick", &2).unwrap();
    let original = fs::read(runner.resolve_path("saves/quick.save.bak")).unwrap();
    assert_eq!(savestone::from_bytes::<[u8; EDIT_COUNT]>(&original).unwrap(), [0; EDIT_COUNT]);
    assert!(runner.resolve_path("saves/quick.save.20.bak").exists());
}
