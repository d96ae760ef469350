//! Tests several scripts in one Warcraft III map, and the variables that each script language needs.
//!
//! A script's *namespace* prefixes its functions, variables and chat commands. JASS is the game's own script
//! language, and vJASS is the dialect of its preprocessor. An *editor variable* is one that the map maker
//! creates by hand.

use warcraft_simulator::{Disk, Map, Value};

use crate::support::*;

const PROFILE_SCHEMA: &str =
    "name = 'profile'\nsecret = 'the secret of the profile'\nfields.wins.range = [0, 999]";

fn merge_maps(first: &Map, second: &Map) -> Map {
    let mut map = first.clone();
    map.script += &second.script;
    map.has_jass_helper |= second.has_jass_helper;
    map.variables
        .extend(second.variables.iter().filter(|variable| variable.name != "SavestoneTable").cloned());
    map
}

fn list_variable_names(map: &Map) -> String {
    Vec::from_iter(map.variables.iter().map(|variable| variable.name.as_str())).join(" ")
}

#[test]
fn hero_and_profile_coexist_in_one_map() {
    let hero = Fixture::from_hero_settings("");
    let profile = Fixture::new(&format!("{PROFILE_SCHEMA}\nwarcraft.namespace = 'Profile'"), "");
    for map in [
        merge_maps(&hero.lua_map, &profile.lua_map),
        merge_maps(&hero.jass_map, &profile.jass_map),
        merge_maps(&hero.build_vjass_map(), &profile.build_vjass_map()),
        merge_maps(&hero.jass_map, &profile.build_vjass_map()),
    ] {
        let mut game = start_with_saved_hero(&map, &make_hero("Hpal", 9));
        game.set_hook("ProfileOnSave", |client| {
            client.set_variable("ProfileCodeWins", None, Value::Integer(42))
        });
        let messages = game.run_command(0, "-saveprofile");
        assert_eq!(messages[2..], ["It is also in slot 1. In your next game, just type -loadprofile 1"]);

        for load_command in ["-loadprofile", &messages[1]] {
            game = start_next_game(&map, game);
            game.set_hook("ProfileOnLoad", |_| {});
            // The two transfers are in progress at the same time.
            game.send_chat(0, load_command);
            assert_eq!(game.run_command(0, "-load"), [LOADED_MESSAGES[0]; 2]);
            assert_eq!(game.clients[0].get_variable("ProfileCodeWins", None), Value::Integer(42));
            assert_eq!(list_units(&game, 0), [make_hero("Hpal", 9)]);
        }
        assert_eq!(game.run_command(0, "-listprofile"), ["Slot 1: Saved progress"]);
    }
}

#[test]
fn second_lua_script_with_the_same_namespace_is_reported_and_inactive() {
    let map = merge_maps(&Fixture::from_hero_settings("").lua_map, &Fixture::new(PROFILE_SCHEMA, "").lua_map);
    let mut game = start_single_player(&map, PLAYER_NAME);
    assert!(game.clients[0].take_messages()[0].ends_with("Give each schema its own `namespace`."));
    assert_eq!(game.run_command(0, "-save"), ["You have no hero."]);
}

#[test]
fn commands_can_be_renamed() {
    for map in Fixture::from_hero_settings("commands = { save = '!S', load = '!l' }").get_maps() {
        let mut game = start_with_disk(map, Disk::new());
        pick_hero(&mut game, make_hero("Hpal", 9));
        assert_eq!([game.run_command(0, "-save"), game.run_command(0, "-load")], [[""; 0]; 2]);
        let messages = game.run_command(0, "!s");
        assert!(messages[2].ends_with("just type !l 1"), "{messages:?}");

        let mut game = start_next_game(map, game);
        let typo_messages = game.run_command(0, &format!("!l U{}", &messages[1][4..]));
        assert_eq!(
            [&typo_messages[0], &typo_messages[3]],
            ["Character 4 cannot be part of a code:", &messages[1]]
        );
        assert_eq!(game.run_command(0, &messages[1]), LOADED_MESSAGES);
    }
}

#[test]
fn jass_needs_only_the_editor_variables_that_the_map_uses() {
    let fixture = Fixture::from_hero_settings("");
    assert_eq!(list_variable_names(&fixture.jass_map), "SavestoneTable");

    let body = HERO_SCHEMA_BODY.replace("[fields]", "[fields]\nwins.range = [0, 999]");
    let fixture = Fixture::from_schema_body(&format!("{body}\n[warcraft]\ngui = ['CodeGold']"));
    assert_eq!(
        list_variable_names(&fixture.jass_map),
        "SavestoneTable SavestoneOnSave SavestoneOnLoad SavestonePlayer CodeWins CodeGold"
    );
    let vjass_map = Fixture::from_schema_body(&body).build_vjass_map();
    assert_eq!(list_variable_names(&vjass_map), "");
    let lua_map = Map { variables: fixture.jass_map.variables[1..].to_vec(), ..fixture.lua_map.clone() };

    let hero = warcraft_simulator::Unit { items: [make_item("hslv", 4); 6], ..make_hero("Hamg", 9) };
    for map in [&fixture.jass_map, &vjass_map, &lua_map] {
        let mut game = start_with_disk(map, Disk::new());
        pick_hero(&mut game, hero.clone());
        game.set_hook("SavestoneOnSave", |client| client.set_variable("CodeWins", None, Value::Integer(7)));
        assert_eq!(save_hero(&mut game, "-save"), [format_slot_message(1)]);
        let mut game = start_next_game(map, game);
        game.set_hook("SavestoneOnLoad", |_| {});
        assert_eq!(game.run_command(0, "-load"), LOADED_MESSAGES);
        assert_eq!(game.clients[0].get_variable("CodeWins", None), Value::Integer(7));
        assert_eq!(list_units(&game, 0), std::slice::from_ref(&hero));
    }
}

#[test]
fn default_jass_variables_are_those_of_the_first_release() {
    let map = Fixture::new(PROFILE_SCHEMA, "").jass_map;
    let expected = "Table OnSave OnCheck OnLoad Veto Player Heroes Save Load Slot Code CodeWins";
    assert_eq!(list_variable_names(&map).replace("Savestone", ""), expected);
}
