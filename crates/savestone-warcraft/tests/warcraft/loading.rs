//! Tests that a load reproduces a hero under the limits of a map, or says what it could not reproduce, and
//! that it keeps the hero that it replaces.
//!
//! A `Fixture` has a schema's script in Lua and in JASS, which run in a simulated Warcraft III. Its `Rules`
//! are the map's limits. A *slot* is a numbered save on a player's disk.

use savestone_code::Schema;
use serde_json::json;
use warcraft_simulator::{Disk, Game, Rules, Unit};

use crate::support::*;

fn set_rules(game: &mut Game, rules: &Rules) {
    game.run_on_all_clients(|client| client.state.rules = rules.clone());
}

fn format_reduced_message(subject: &str) -> String {
    format!("Your code has {subject}, but this game allows less. Your saved code is unchanged.")
}

fn format_incomplete_message(raw_code: &str) -> String {
    format!("Your code was loaded without Object {raw_code}, which this map could not give you.")
}

#[test]
fn load_that_loses_anything_is_reported_and_protects_the_slot() {
    let [light, tome] = ["AHhb", "tstr"].map(parse_raw_code);
    let hero = Unit {
        abilities: [(light, 5)].into(),
        items: [make_item("tstr", 0), make_item("will", 1), make_item("will", 2), None, None, None],
        ..make_hero("Hpal", 80)
    };
    let cases = [
        (Rules { max_hero_level: Some(50), ..Rules::default() }, format_reduced_message("experience 323900")),
        (
            Rules { max_ability_levels: [(light, 3)].into(), ..Rules::default() },
            format_reduced_message("Object AHhb 5"),
        ),
        (Rules { deleted_types: [light].into(), ..Rules::default() }, format_incomplete_message("AHhb")),
        (Rules { power_ups: [tome].into(), ..Rules::default() }, format_incomplete_message("tstr")),
        (
            Rules { unique_items: [parse_raw_code("will")].into(), ..Rules::default() },
            format_incomplete_message("will"),
        ),
    ];
    for map in Fixture::from_hero_settings("").get_maps() {
        for (rules, expected_message) in &cases {
            let mut game = start_with_saved_hero(map, &hero);
            set_rules(&mut game, rules);
            assert_eq!(game.run_command(0, "-load"), [expected_message.as_str()]);
            assert!(game.run_command(0, "-save")[0].ends_with("type -save 2"), "{expected_message}");
            assert_eq!(save_hero(&mut game, "-save 2"), [format_slot_message(2)]);
            assert_eq!(save_hero(&mut game, "-save"), [format_slot_message(2)]);

            let mut game = start_next_game(map, game);
            assert_eq!(game.run_command(0, "-load"), LOADED_MESSAGES);
            assert_eq!(list_units(&game, 0), std::slice::from_ref(&hero));
        }
    }
}

#[test]
fn reduced_level_and_gold_are_reported_for_a_typed_code() {
    let fixture = Fixture::from_schema_body(
        "fields = { level.range = [1, 99], gold.range = [0, 2000000] }\nwarcraft.bind = { level = 'level', gold = 'gold' }",
    );
    let code = fixture.codec.encode(&json!({"level": 80, "gold": 1_000_001}), PLAYER_NAME).unwrap();
    for map in fixture.get_maps() {
        let mut game = start_with_disk(map, Disk::new());
        pick_hero(&mut game, make_hero("Hpal", 1));
        set_rules(&mut game, &Rules { max_hero_level: Some(50), ..Rules::default() });
        assert_eq!(load_code(&mut game, 0, &code), ["level 80", "gold 1000001"].map(format_reduced_message));
    }
}

#[test]
fn load_keeps_the_hero_that_it_replaces() {
    let shopper =
        Unit { items: [make_item("hslv", 2), None, None, None, None, None], ..make_hero("Hamg", 1) };
    for map in Fixture::from_hero_settings("").get_maps() {
        let tome_reader = Unit { attributes: [500, 0, 0], ..make_hero("Hamg", 1) };
        for played_hero in [make_hero("Hamg", 7), shopper.clone(), tome_reader] {
            let mut game = start_with_saved_hero(map, &make_hero("Hpal", 80));
            pick_hero(&mut game, played_hero.clone());
            assert_eq!(game.run_command(0, "-load"), [&format_hero_kept_message(1), LOADED_MESSAGES[0]]);
            assert_eq!(list_units(&game, 0), [make_hero("Hpal", 80)]);
            assert_eq!(save_hero(&mut game, "-save"), [format_slot_message(1)]);

            let mut game = start_next_game(map, game);
            game.run_command(0, "-restore 1");
            assert_eq!(game.run_command(0, "-load 2"), LOADED_MESSAGES);
            assert_eq!(list_units(&game, 0), [played_hero]);
        }
    }
}

#[test]
fn load_keeps_the_gold_that_it_replaces() {
    for map in Fixture::from_hero_settings("").get_maps() {
        let mut game = start_with_saved_hero(map, &make_hero("Hpal", 80));
        pick_hero(&mut game, make_hero("Hamg", 1));
        game.run_on_all_clients(|client| client.state.resources[0][0] = 5000);
        assert_eq!(game.run_command(0, "-load"), [&format_hero_kept_message(1), LOADED_MESSAGES[0]]);

        let mut game = start_next_game(map, game);
        game.run_command(0, "-restore 1");
        game.run_command(0, "-load 2");
        assert_eq!(game.clients[0].state.resources[0][0], 5000);
    }
}

#[test]
fn slot_that_a_partial_load_suggests_is_free() {
    for (settings, expected_ending) in [("", "type -save 3"), ("slots = 2", "-save 2 replaces that slot.")] {
        for map in Fixture::from_hero_settings(settings).get_maps() {
            let mut game = start_with_saved_hero(map, &make_hero("Hpal", 5));
            pick_hero(&mut game, make_hero("Hamg", 50));
            game.run_command(0, "-save");
            let mut game = start_next_game(map, game);
            set_rules(&mut game, &Rules { max_hero_level: Some(10), ..Rules::default() });
            game.run_command(0, "-load 2");
            assert!(game.run_command(0, "-save")[0].ends_with(expected_ending), "{settings}");
        }
    }
}

#[test]
fn load_over_a_hero_that_cannot_be_saved_must_be_repeated() {
    let played_hero = Unit { items: [make_item("ankh", 1); 6], ..make_hero("Hamg", 7) };
    for map in Fixture::from_hero_settings("").get_maps() {
        let mut game = start_with_saved_hero(map, &make_hero("Hpal", 80));
        pick_hero(&mut game, played_hero.clone());
        assert_eq!(
            game.run_command(0, "-load"),
            [
                "Not saved: a code cannot hold Object ankh.",
                "Loading would replace your hero, which cannot be saved. To load all the same, load it again."
            ]
        );
        assert_eq!(list_units(&game, 0), std::slice::from_ref(&played_hero));
        set_level(&mut game, 60);
        assert!(game.run_command(0, "-load")[1].starts_with("Loading would replace"), "after more progress");
        assert_eq!(game.run_command(0, "-load"), LOADED_MESSAGES);

        let mut game = start_next_game(map, game);
        pick_hero(&mut game, Unit { items: played_hero.items, ..make_hero("H999", 1) });
        assert_eq!(game.run_command(0, "-load"), LOADED_MESSAGES, "a helper hero has no progress");
    }
}

#[test]
fn morphed_hero_is_saved_as_its_base_type() {
    // H001 is in the catalog, and H002 is not.
    for (settings, form, expected_type) in [
        ("morphs.H001 = 'Hpal'", "H001", "Hpal"),
        ("", "H002", "Hpal"),
        ("heroes = 'listed'", "H002", "Hpal"),
        ("", "H001", "H001"),
    ] {
        for map in Fixture::from_hero_settings(settings).get_maps() {
            let mut game = start_with_disk(map, Disk::new());
            pick_hero(&mut game, make_hero("Hpal", 6));
            morph_hero(&mut game, form);
            assert_eq!(save_hero(&mut game, "-save"), [format_slot_message(1)], "{settings}");
            let mut game = start_next_game(map, game);
            game.run_command(0, "-load");
            assert_eq!(list_units(&game, 0), [make_hero(expected_type, 6)], "{settings}");
        }
    }
}

#[test]
fn code_that_was_saved_in_an_alternate_form_loads_as_the_base_type() {
    let fixture = Fixture::from_hero_settings("morphs.H001 = 'Hpal'");
    let value = json!({"hero": "Demon", "experience": 200, "strength": 0, "items": ([(); 6]), "skills": [], "gold": 0});
    for map in fixture.get_maps() {
        let mut game = start_with_disk(map, Disk::new());
        load_code(&mut game, 0, &fixture.codec.encode(&value, PLAYER_NAME).unwrap());
        assert_eq!(list_units(&game, 0), [make_hero("Hpal", 2)]);
    }
}

#[test]
fn added_abilities_survive_a_morph() {
    // The hero has one skill point, so the load must add the second ability.
    let hero = Unit {
        abilities: [("AHhb", 1), ("AHds", 3)].map(|(id, level)| (parse_raw_code(id), level)).into(),
        ..make_hero("Hpal", 1)
    };
    for map in Fixture::from_hero_settings("").get_maps() {
        let mut game = start_with_saved_hero(map, &hero);
        game.run_command(0, "-load");
        morph_hero(&mut game, "H002");
        assert_eq!(list_units(&game, 0)[0].abilities, hero.abilities);
    }
}

#[test]
fn charges_are_exact_with_merging_and_default_charges() {
    let [salve, wand] = ["hslv", "will"].map(parse_raw_code);
    let items =
        [make_item("hslv", 7), make_item("will", 0), None, make_item("hslv", 9), make_item("will", 5), None];
    let merged_items = [make_item("hslv", 16), make_item("will", 0), None, None, make_item("will", 5), None];
    for map in Fixture::from_hero_settings("").get_maps() {
        for (stacking_items, expected) in [([].into(), items), ([salve].into(), merged_items)] {
            let mut game = start_with_saved_hero(map, &Unit { items, ..make_hero("Hpal", 1) });
            set_rules(
                &mut game,
                &Rules {
                    stacking_items,
                    default_charges: [(salve, 3), (wand, 3)].into(),
                    ..Rules::default()
                },
            );
            assert_eq!(game.run_command(0, "-load"), LOADED_MESSAGES);
            assert_eq!(list_units(&game, 0)[0].items, expected);
        }
    }
}

#[test]
fn code_without_charges_gives_items_their_default_charges() {
    let format_version = |bag_name: &str, bag_keys: &str, charges_field: &str| {
        let charges_binding = if charges_field.is_empty() { "" } else { ", charges = 'charges'" };
        format_schema(&format!(
            "catalogs.items = [{{ name = 'Wand', id = 'will' }}]
             fields.{bag_name} = {{ list.fields = {{ item = 'items'{charges_field} }}, length = [0, 6]{bag_keys} }}
             warcraft.bind.{bag_name} = {{ item = 'item'{charges_binding} }}"
        ))
    };
    let charges_field = ", charges = { range = [0, 9], default = 0, optional = true }";
    let first = Fixture::new(&format_version("bag", "", ""), "");
    let lock =
        Schema::parse(&format_version("bag", "", charges_field)).unwrap().release(&first.lock).unwrap().lock;
    let third = Fixture::new(&format_version("pack", ", was = 'bag'", charges_field), &lock);
    for (fixture, value, expected_charges) in [
        (&first, json!({"bag": [{"item": "Wand"}]}), 3),
        (&third, json!({"pack": [{"item": "Wand", "charges": null}]}), 3),
        (&third, json!({"pack": [{"item": "Wand", "charges": 0}]}), 0),
    ] {
        for map in third.get_maps() {
            let mut game = start_with_disk(map, Disk::new());
            pick_hero(&mut game, make_hero("Hpal", 1));
            set_rules(
                &mut game,
                &Rules { default_charges: [(parse_raw_code("will"), 3)].into(), ..Rules::default() },
            );
            load_code(&mut game, 0, &fixture.codec.encode(&value, PLAYER_NAME).unwrap());
            assert_eq!(list_units(&game, 0)[0].items[0], make_item("will", expected_charges), "{value}");
        }
    }
}

#[test]
fn no_code_can_be_loaded_in_the_game_that_made_it() {
    const SAME_GAME: [&str; 1] = ["This code was made in this game. Load it in your next one."];
    let fixture = Fixture::from_schema_body("fields.gold.range = [0, 99]\nwarcraft.bind.gold = 'gold'");
    let mut game = start_single_player(&fixture.lua_map, PLAYER_NAME);
    let code = game.clients[0].run_lua(&format!("return Savestone.encode({{ gold = 50 }}, '{PLAYER_NAME}')"));
    assert_eq!(load_code(&mut game, 0, code.as_str()), SAME_GAME);
    assert_eq!(
        load_code(&mut start_single_player(&fixture.lua_map, PLAYER_NAME), 0, code.as_str()),
        LOADED_MESSAGES
    );

    // JASS has no `encode`, but a restored history entry is another way to reach a code of this game.
    for map in fixture.get_maps() {
        let mut game = start_with_disk(map, Disk::new());
        for gold in [50, 0] {
            game.run_on_all_clients(|client| client.state.resources[0][0] = gold);
            game.run_command(0, "-save");
        }
        game.run_command(0, "-restore 1");
        assert_eq!(game.run_command(0, "-load 2"), SAME_GAME);
    }
}
