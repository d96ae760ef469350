//! Tests that no save or replay replaces a slot's hero without the player's order, and that a replaced code
//! can be restored.
//!
//! A *slot* is a numbered save on a player's disk, and the *history* has the replaced codes as numbered
//! entries. A `Fixture` has a schema's script in Lua and in JASS, which run in a simulated Warcraft III.

use warcraft_simulator::{Disk, Game, Map};

use crate::support::*;

#[test]
fn plain_save_of_another_hero_uses_a_free_slot() {
    let fixture = Fixture::from_hero_settings("");
    for map in [&fixture.lua_map, &fixture.jass_map, &fixture.build_vjass_map()] {
        let mut game = start_with_saved_hero(map, &make_hero("Hpal", 80));
        pick_hero(&mut game, make_hero("Hpal", 1));
        assert_eq!(save_hero(&mut game, "-save"), [format_slot_message(2)]);
        set_level(&mut game, 2);
        assert_eq!(save_hero(&mut game, "-save"), [format_slot_message(2)], "the same hero continues");
        pick_hero(&mut game, make_hero("Hamg", 3));
        assert_eq!(save_hero(&mut game, "-save"), [format_slot_message(3)], "the player has picked again");

        assert_eq!(game.run_command(0, "-load"), LOADED_MESSAGES);
        set_level(&mut game, 81);
        assert_eq!(save_hero(&mut game, "-save"), [format_slot_message(1)]);
        assert_eq!(
            start_next_game(map, game).run_command(0, "-list"),
            ["Slot 1: Object Hpal, level 81", "Slot 2: Object Hpal, level 2", "Slot 3: Object Hamg, level 3"]
        );
    }
}

#[test]
fn typed_code_continues_only_the_slot_that_has_it() {
    for map in Fixture::from_hero_settings("").get_maps() {
        let mut game = start_with_disk(map, Disk::new());
        pick_hero(&mut game, make_hero("Hpal", 10));
        let old_code = extract_code(&game.run_command(0, "-save"));
        set_level(&mut game, 20);
        let new_code = extract_code(&game.run_command(0, "-save"));
        let disk = game.into_disks().remove(0);
        for (code, expected_slot) in [(old_code, 2), (new_code.to_lowercase(), 1)] {
            let mut game = start_with_disk(map, disk.clone());
            assert_eq!(load_code(&mut game, 0, &code), LOADED_MESSAGES);
            set_level(&mut game, 21);
            assert_eq!(save_hero(&mut game, "-save"), [format_slot_message(expected_slot)]);
        }
    }
}

#[test]
fn save_with_no_free_slot_replaces_nothing() {
    for map in Fixture::from_hero_settings("slots = 1").get_maps() {
        let mut game = start_with_saved_hero(map, &make_hero("Hpal", 80));
        pick_hero(&mut game, make_hero("Hamg", 5));
        let no_free_slot =
            "No slot is free. To replace slot 1, or another that you name, with this code, type -restore 1 1";
        assert_eq!(save_hero(&mut game, "-save"), [no_free_slot]);

        let mut game = start_next_game(map, game);
        assert_eq!(game.run_command(0, "-list"), ["Slot 1: Object Hpal, level 80"]);
        assert_eq!(game.run_command(0, "-restore 1"), [no_free_slot]);
        assert_eq!(
            game.run_command(0, "-restore 1 1"),
            [
                "That code is now in slot 1. To load it, type -load 1",
                "Slot 1 held another save. To get that back, type -restore 2"
            ]
        );
        assert_eq!(game.run_command(0, "-load"), LOADED_MESSAGES);
        assert_eq!(list_units(&game, 0), [make_hero("Hamg", 5)]);
    }
}

#[test]
fn replaced_codes_are_listed_and_restored() {
    // A long tag gives each code several lines, and a short `line_length` gives it several files.
    let long_codes = Fixture::from_schema_body(&format!(
        "line_length = 30\ntag_bits = 256\nalphabet = '01'\n{HERO_SCHEMA_BODY}"
    ));
    for map in [Fixture::from_hero_settings("").get_maps(), long_codes.get_maps()].concat() {
        let mut game = start_with_disk(map, Disk::new());
        assert_eq!(game.run_command(0, "-list"), ["There are no saves on this computer."]);
        assert_eq!(game.run_command(0, "-restore"), ["No code has been replaced on this computer."]);
        pick_hero(&mut game, make_hero("Hpal", 80));
        game.run_command(0, "-save");

        let mut game = start_next_game(map, game);
        pick_hero(&mut game, make_hero("Hamg", 1));
        let messages = game.run_command(0, "-save 1");
        assert_eq!(messages.last().unwrap(), "Slot 1 held another save. To get that back, type -restore 1");
        for level in 2..=6 {
            set_level(&mut game, level);
            game.run_command(0, "-save");
        }

        let mut game = start_next_game(map, game);
        assert_eq!(
            game.run_command(0, "-LIST "),
            [
                "Slot 1: Object Hamg, level 6",
                "    Before that: Object Hpal, level 80. To get it back, type -restore 1"
            ]
        );
        assert_eq!(
            game.run_command(0, "-restore"),
            [
                "-restore 3: Object Hamg, level 5",
                "-restore 2: Object Hamg, level 1",
                "-restore 1: Object Hpal, level 80"
            ]
        );
        for number in [0, 4, 1_000_000] {
            assert!(
                game.run_command(0, &format!("-restore {number}"))[0]
                    .starts_with("There is no replaced code")
            );
        }
        assert_eq!(game.run_command(0, "-restore 1 10"), ["The slots are 1 to 9."]);
        assert_eq!([game.run_command(0, "-list items"), game.run_command(0, "-restore mana")], [[""; 0]; 2]);
        assert_eq!(
            game.run_command(0, "-restore 1"),
            ["That code is now in slot 2. To load it, type -load 2"]
        );

        let mut game = start_next_game(map, game);
        assert_eq!(game.run_command(0, "-load 2"), LOADED_MESSAGES);
        assert_eq!(list_units(&game, 0), [make_hero("Hpal", 80)]);
        assert!(game.clients.iter().all(|client| client.modified_tooltips.is_empty()));
    }
}

#[test]
fn list_shows_experience_or_the_problem_where_the_level_is_unknown() {
    for map in Fixture::from_hero_settings("slots = 99").get_maps() {
        let mut game = start_with_disk(map, Disk::new());
        pick_hero(&mut game, make_hero("Hpal", 2));
        game.run_command(0, "-save 99");
        set_level(&mut game, 3);
        let code = extract_code(&game.run_command(0, "-save 5"));
        let mut disk = game.into_disks().remove(0);
        for file in disk.values_mut() {
            // A released slot file has no level: the statement for that tooltip becomes a comment.
            *file = file.replace(&code, "#1@").replace("call BlzSetAbilityTooltip(1097231467", "//");
        }
        let mut game = start_with_disk(map, disk);
        assert_eq!(
            game.run_command(0, "-list"),
            ["Slot 5: This file was altered or damaged.", "Slot 99: Object Hpal, 200 experience"]
        );
    }
}

#[test]
fn replay_changes_no_file() {
    let play_game = |game: &mut Game| {
        game.run_command(0, "-load");
        set_level(game, 20);
        let messages = [save_hero(game, "-save"), save_hero(game, "-save 2")];
        game.run_command(0, "-restore 1 3");
        messages
    };
    for map in Fixture::from_hero_settings("").get_maps() {
        let mut game = start_with_saved_hero(map, &make_hero("Hpal", 10));
        assert_eq!(play_game(&mut game), [[format_slot_message(1)], [format_slot_message(2)]]);
        let recording = game.recording.clone();
        let disk_after_game = game.into_disks().remove(0);

        let mut later_game = start_with_disk(map, disk_after_game.clone());
        later_game.run_command(0, "-load");
        set_level(&mut later_game, 30);
        for command in ["-save", "-save 2", "-save 3"] {
            later_game.run_command(0, command);
        }
        for disk in [disk_after_game, later_game.into_disks().remove(0)] {
            let mut replay =
                Game::start_replay(map, &[PLAYER_NAME, "Bob"], vec![disk.clone()], recording.clone());
            for messages in play_game(&mut replay) {
                assert!(messages[0].starts_with("No slot was changed: this is a replay"), "{messages:?}");
            }
            assert_eq!(list_units(&replay, 0), [make_hero("Hpal", 20)], "the replay shows the recorded game");
            assert!(replay.into_disks() == [disk]);
        }
    }
}

#[test]
fn replay_from_another_computer_changes_no_file() {
    let play_game = |game: &mut Game| {
        game.run_command(0, "-load");
        set_level(game, 6);
        game.run_command(0, "-save 1");
    };
    for map in Fixture::from_hero_settings("").get_maps() {
        let disk = start_with_saved_hero(map, &make_hero("Hpal", 30)).into_disks().remove(0);
        let mut game_on_other_computer = start_with_saved_hero(map, &make_hero("Hpal", 5));
        play_game(&mut game_on_other_computer);
        let recording = game_on_other_computer.recording.clone();
        let mut replay = Game::start_replay(map, &[PLAYER_NAME, "Bob"], vec![disk.clone()], recording);
        play_game(&mut replay);
        for (path, contents) in replay.into_disks().remove(0) {
            assert!(path.contains("all codes") || disk.get(&path) == Some(&contents), "{path}");
        }
    }
}

#[test]
fn repeated_saves_with_no_free_slot_use_two_history_entries() {
    for map in Fixture::from_hero_settings("slots = 1").get_maps() {
        let mut game = start_with_saved_hero(map, &make_hero("Hpal", 80));
        pick_hero(&mut game, make_hero("Hamg", 1));
        for level in 2..=12 {
            set_level(&mut game, level);
            game.run_command(0, "-save");
        }
        assert_eq!(
            game.run_command(0, "-restore"),
            ["-restore 2: Object Hamg, level 12", "-restore 1: Object Hamg, level 2"]
        );
    }
}

#[test]
fn load_during_map_initialization_runs_when_the_game_starts() {
    let fixture = Fixture::from_hero_settings("gui = true");
    let lua_trigger = "local initialize = InitBlizzard
        function InitBlizzard() initialize() Savestone.load(Player(0)) end";
    let jass_trigger = "function InitTrig_Load takes nothing returns nothing
        set udg_SavestonePlayer = Player(0)
        call TriggerExecute(udg_SavestoneLoad)
        endfunction";
    for (map, trigger) in fixture.get_maps().into_iter().zip([lua_trigger, jass_trigger]) {
        let map_with_trigger = Map { script: format!("{}{trigger}", map.script), ..map.clone() };
        let game = start_next_game(&map_with_trigger, start_with_saved_hero(map, &make_hero("Hpal", 9)));
        assert_eq!(list_units(&game, 0), [make_hero("Hpal", 9)]);
    }
}
