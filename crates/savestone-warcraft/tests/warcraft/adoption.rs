//! Tests the settings and hooks with which a Warcraft III map that already has players adopts the script.
//!
//! A `Fixture` has a schema's script in Lua and in JASS, which run in a simulated `Game`. A *hook* is a
//! callback of the map, and an *unknown code* is one that another save system has made.

use std::cell::RefCell;
use std::rc::Rc;

use serde_json::{Value as Json, json};
use warcraft_simulator::{Disk, Unit, Value};

use crate::support::*;

const OLD_CODE: &str = "a9$k-QQ|z-\"7\"";

#[test]
fn trigger_receives_each_unknown_code_and_no_other() {
    let fixture = Fixture::from_hero_settings("unknown_code_hook = true");
    let hero = json!({"hero": "Paladin", "experience": 0, "strength": 0, "items": ([(); 6]), "skills": [], "gold": 0});
    let [own_code, other_players_code] =
        [PLAYER_NAME, "Bob"].map(|name| fixture.codec.encode(&hero, name).unwrap());
    for map in [&fixture.lua_map, &fixture.jass_map, &fixture.build_vjass_map()] {
        let mut game = start_with_saved_hero(map, &make_hero("Hpal", 80));
        let received_codes = Rc::new(RefCell::new(Vec::new()));
        let hook_codes = received_codes.clone();
        game.set_hook("SavestoneOnUnknownCode", move |client| {
            assert_eq!(client.get_variable("SavestonePlayer", None), Value::Handle(0));
            let code = client.get_variable("SavestoneCode", None).as_str().to_owned();
            if code == OLD_CODE {
                client.add_unit(make_hero("Hamg", 40));
                client.set_variable("SavestoneCode", None, "".into());
            } else if code == "banned" {
                client.set_variable("SavestoneVeto", None, "That code was banned.".into());
            }
            hook_codes.borrow_mut().push(code);
        });
        assert_eq!(load_code(&mut game, 0, &own_code[1..])[2], "Did you mean:");
        assert_eq!(load_code(&mut game, 0, &other_players_code), ["This code is not yours, or was altered."]);
        assert_eq!(load_code(&mut game, 0, "banned"), ["That code was banned."]);
        assert_eq!(game.run_command(0, &format!("-LOAD  {OLD_CODE} ")), [""; 0]);
        assert_eq!(load_code(&mut game, 0, OLD_CODE), ["You have loaded once in this game already."]);
        // Each of the two clients runs the hook.
        let expected = [&*other_players_code, "banned", OLD_CODE].map(|code| [code; 2]).concat();
        assert_eq!(*received_codes.borrow(), expected);
        assert_eq!(save_hero(&mut game, "-save"), [format_slot_message(2)]);
    }
}

#[test]
fn unknown_code_setting_adds_one_variable_to_the_default_ones() {
    let list_variable_names = |settings: &str| {
        let text = format!("name = 'a'\nsecret = '{TEST_SECRET}'\nfields.wins.range = [0, 9]\n{settings}");
        let schema = savestone_code::Schema::parse(&text).unwrap();
        let lock = schema.release("").unwrap().lock;
        let script = savestone_warcraft::build(&schema, &lock, savestone_warcraft::Language::Jass).unwrap();
        std::collections::BTreeSet::from_iter(script.variables.into_iter().map(|variable| variable.name))
    };
    let mut expected = list_variable_names("");
    assert!(expected.insert("SavestoneOnUnknownCode".to_owned()));
    assert_eq!(list_variable_names("warcraft.unknown_code_hook = true"), expected);
}

#[test]
fn old_loader_does_not_lose_the_played_hero() {
    for map in Fixture::from_hero_settings("unknown_code_hook = true").get_maps() {
        let mut game = start_with_disk(map, Disk::new());
        game.set_hook("SavestoneOnUnknownCode", |client| {
            if client.get_variable("SavestoneCode", None).as_str() == OLD_CODE {
                client.set_variable("SavestoneCode", None, "".into());
            }
        });
        pick_hero(&mut game, make_hero("Hamg", 20));
        assert_eq!(load_code(&mut game, 0, "GEM-123"), ["This code is mistyped."]);
        assert_eq!(load_code(&mut game, 0, OLD_CODE), [format_hero_kept_message(1)]);
        assert_eq!(game.run_command(0, "-restore"), ["-restore 1: Object Hamg, level 20"]);
    }
}

#[test]
fn lua_hook_accepts_rejects_or_converts_an_unknown_code() {
    let fixture = Fixture::from_schema_body("fields.gold.range = [0, 999]\nwarcraft.bind.gold = 'gold'");
    for (result, expected_messages, expected_gold, can_load_again) in [
        ("true", &[][..], 0, false),
        ("'Too old.'", &["Too old."], 0, true),
        ("nil", &["This code is mistyped."], 0, true),
        ("{ gold = tonumber(code:sub(5)) }", &LOADED_MESSAGES, 123, false),
        ("{ gold = 1000 }", &["Not saved: gold does not fit in a code."], 0, true),
    ] {
        let mut game = start_single_player(&fixture.lua_map, PLAYER_NAME);
        game.clients[0]
            .run_lua(&format!("function Savestone.onUnknownCode(player, code) return {result} end"));
        assert_eq!(load_code(&mut game, 0, "GEM-123"), expected_messages, "{result}");
        assert_eq!(game.clients[0].state.resources[0][0], expected_gold);
        assert_eq!(game.run_command(0, "-load")[0].contains("no save in slot 1"), can_load_again, "{result}");
    }
}

#[test]
fn adoption_example_in_documentation_runs() {
    let guide = read_repository_file("docs/warcraft.md");
    let get_code_block = |language| find_code_block(&guide, "## A map with an older system", language);
    let template = savestone_warcraft::format_schema_template("hero", TEST_SECRET);
    let fixture = Fixture::new(&format!("{template}\n{}", get_code_block("toml title=\"settings\"")), "");
    let mut game = start_with_disk(&fixture.lua_map, Disk::new());
    game.run_on_all_clients(|client| {
        client.run_lua("function OldLoad(player, code) return code == 'OLD-1' and CreateUnit(player, 1215324524, 0, 0, 0) ~= nil end");
        client.run_lua(get_code_block("lua"));
    });
    assert_eq!(load_code(&mut game, 0, "OLD-2"), ["This code is mistyped."]);
    assert_eq!(load_code(&mut game, 0, "OLD-1"), [""; 0]);
    assert_eq!(save_hero(&mut game, "-save"), [format_slot_message(1)]);
}

#[test]
fn skipped_items_and_clamped_numbers_are_saved_and_reported() {
    let items = [make_item("I00Q", 1), make_item("hslv", 150), None, None, None, None];
    let hero = Unit { items, attributes: [1200, 0, 0], ..make_hero("Hpal", 2) };
    for settings in [
        "skip_items = ['I00Q']\nclamp = ['strength', 'items.charges']",
        "skip_items = 'unlisted'\nclamp = true",
    ] {
        for map in Fixture::from_hero_settings(settings).get_maps() {
            let mut game = start_with_disk(map, Disk::new());
            pick_hero(&mut game, hero.clone());
            assert_eq!(
                save_hero(&mut game, "-save")[1..],
                [
                    "Saved without Object I00Q.",
                    "Saved with the nearest strength that fits in a code.",
                    "Saved with the nearest items.charges that fits in a code."
                ]
            );
            let mut game = start_next_game(map, game);
            assert_eq!(game.run_command(0, "-load"), LOADED_MESSAGES);
            let items = [None, make_item("hslv", 99), None, None, None, None];
            assert_eq!(list_units(&game, 0), [Unit { items, attributes: [999, 0, 0], ..hero.clone() }]);
        }
    }
    for map in Fixture::from_hero_settings("skip_items = ['I00Q']\nclamp = ['gold']").get_maps() {
        let mut game = start_with_disk(map, Disk::new());
        pick_hero(&mut game, hero.clone());
        assert_eq!(game.run_command(0, "-save"), ["Not saved: strength does not fit in a code."]);
    }
}

#[test]
fn values_from_hooks_are_clamped_to_a_step() {
    let fixture =
        Fixture::from_schema_body("fields.speed = { range = [-2, 2], step = 0.5 }\nwarcraft.clamp = true");
    for map in fixture.get_maps() {
        for (speed, expected) in [(1.7, 1.5), (-0.2, -0.5), (3.0, 2.0), (-1e9, -2.0), (1e9, 2.0)] {
            let mut game = start_single_player(map, PLAYER_NAME);
            game.set_hook("SavestoneOnSave", move |client| {
                client.set_variable("CodeSpeed", None, Value::Real(speed))
            });
            let code = join_code_parts(&game.run_command(0, "-save")[1..2]);
            assert_eq!(fixture.codec.decode::<Json>(&code, PLAYER_NAME).unwrap().value["speed"], expected);
        }
    }
}

#[test]
fn single_player_setting_refuses_saves_but_not_loads() {
    const REFUSAL: &str = "Not saved: this map makes no codes in single player.";
    for map in Fixture::from_hero_settings("single_player = 'refuse'").get_maps() {
        let disk = start_with_saved_hero(map, &make_hero("Hpal", 9)).into_disks().remove(0);
        let mut game = warcraft_simulator::Game::start(map, &[PLAYER_NAME], vec![disk.clone()]);
        assert_eq!(game.run_command(0, "-load"), LOADED_MESSAGES);
        set_level(&mut game, 99);
        assert_eq!(game.run_command(0, "-save"), [REFUSAL]);
        if !map.is_jass {
            assert_eq!(
                game.clients[0].run_lua("return select(2, Savestone.encode({}, 'Ann'))").as_str(),
                REFUSAL
            );
        }
        assert!(game.into_disks() == [disk]);
    }
}
