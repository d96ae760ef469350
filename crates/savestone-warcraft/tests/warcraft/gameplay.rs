//! Tests for saving and loading bound fields with chat commands, mostly in games with several clients.
//!
//! The simulator asserts after each step that the clients have not desynced.
//!
//! A *client* is one player's simulated Warcraft III, with its own `Disk`, and a *desync* is a difference
//! between the clients' game states. A `Fixture` has a schema's Rust codec and two maps, with the generated
//! save script in Lua and in JASS. A *bound* field is one that the script copies to and from the game, such
//! as gold. `-save` shows a *code*, text that `-load` accepts in a later game, and writes it to a *slot*, a
//! numbered save on the player's disk. A *raw code*, such as `Hpal`, is the id of a unit or item type.

use savestone_code::Schema;
use serde_json::{Value as Json, json};
use warcraft_simulator::{Disk, Game, Item, Map, Unit};

use crate::support::*;

const HERO_SCHEMA: &str = "examples/codes/hero";
const PLAYER_NAMES: [&str; 4] = [PLAYER_NAME, "Аня#1234", "철수#1234", "张伟#1234"];

fn start_four_players(map: &Map, disks: Vec<Disk>) -> Game {
    Game::start(map, &PLAYER_NAMES, disks)
}

/// Returns a paladin with two items, whose level depends on `owner`.
fn make_paladin(owner: usize) -> Unit {
    let salve = Some(Item { type_id: parse_raw_code("hslv"), charges: 1 });
    let level = owner as i32 % 9 + 2;
    Unit {
        owner,
        type_id: parse_raw_code("Hpal"),
        level,
        experience: 50 * level * (level + 1) - 100,
        items: [None, salve, None, None, None, salve],
        ..Unit::default()
    }
}

/// Starts a game in which each of four players saves a paladin. Returns the game and each player's code.
fn start_and_save_paladins(map: &Map) -> (Game, Vec<String>) {
    let mut game = start_four_players(map, vec![Disk::new(); 4]);
    let mut codes = Vec::new();
    for player in 0..4 {
        spawn_unit(&mut game, make_paladin(player));
        game.run_on_all_clients(|client| client.state.resources[player] = [900 + player as i32, 7]);
        codes.push(extract_code(&game.run_command(player, "-save")));
    }
    (game, codes)
}

#[test]
fn heroes_round_trip_through_chat_and_files() {
    let fixture = Fixture::from_files(HERO_SCHEMA);
    for map in fixture.get_maps() {
        let (mut game, codes) = start_and_save_paladins(map);
        let salve = "Healing Salve";
        let value = json!({"hero": "Paladin", "level": 3, "items": [null, salve, null, null, null, salve], "gold": 901, "lumber": 7});
        assert_eq!(fixture.codec.decode::<Json>(&codes[1], PLAYER_NAMES[1]).unwrap().value, value);
        assert!(
            game.clients.iter().all(|client| client.messages.is_empty()),
            "a code must be displayed only to its owner"
        );
        assert_eq!(
            load_code(&mut game, 0, &codes[0]),
            ["This code was made in this game. Load it in your next one."]
        );
        assert!(game.run_command(0, "-load")[0].contains("made in this game"));

        let mut game = start_four_players(map, game.into_disks());
        game.run_on_all_clients(|client| client.state.player_names[1] = "renamed by the map".to_owned());
        spawn_unit(
            &mut game,
            Unit {
                owner: 1,
                type_id: parse_raw_code("Hamg"),
                level: 1,
                position: [3.0, 4.0],
                ..Unit::default()
            },
        );
        assert_eq!(load_code(&mut game, 2, &codes[3]), ["This code is not yours, or was altered."]);
        assert_eq!(
            [
                game.run_command(0, "-load"),
                load_code(&mut game, 1, &codes[1].to_lowercase()),
                game.run_command(2, "-LOAD  1 "),
                load_code(&mut game, 3, &codes[3])
            ],
            [LOADED_MESSAGES; 4]
        );
        for player in 0..4 {
            let position = if player == 1 { [3.0, 4.0] } else { [1000.0 * player as f32, -500.0] };
            assert_eq!(list_units(&game, player), [Unit { position, ..make_paladin(player) }]);
            assert_eq!(game.clients[0].state.resources[player], [900 + player as i32, 7]);
        }
        assert_eq!(
            [game.run_command(0, "-load"), load_code(&mut game, 1, &codes[1])],
            [["You have loaded once in this game already."]; 2]
        );
        assert!(game.clients.iter().all(|client| client.modified_tooltips.is_empty()));
    }
}

#[test]
fn all_24_players_can_load_concurrently() {
    let fixture = Fixture::new(
        &format!("line_length = 30\ntag_bits = 200\n{}", read_repository_file("examples/codes/hero.toml")),
        "",
    );
    let names: Vec<String> = (0..24).map(|player| format!("Игрок#{player}")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    for map in fixture.get_maps() {
        let mut game = Game::start(map, &names, vec![Disk::new(); 3]);
        let mut codes = Vec::new();
        for (player, name) in names.iter().enumerate() {
            spawn_unit(&mut game, make_paladin(player));
            game.send_chat(player, "-save");
            let salve = "Healing Salve";
            let hero = json!({"hero": "Paladin", "level": player % 9 + 2, "items": [null, salve, null, null, null, salve], "gold": 0, "lumber": 0});
            codes.push(fixture.codec.encode(&hero, name).unwrap());
        }
        let mut game = Game::start(map, &names, game.into_disks());
        // The first three players have clients, and load from their files. The others type their codes.
        for player in 0..3 {
            game.send_chat(player, "-load");
        }
        for part_index in 0..codes[0].lines().count() {
            for (player, code) in codes.iter().enumerate().skip(3) {
                game.send_chat(player, &format!("-load {}", code.lines().nth(part_index).unwrap()));
            }
        }
        game.deliver_sync_messages();
        for player in 0..24 {
            let levels: Vec<i32> = list_units(&game, player).iter().map(|hero| hero.level).collect();
            assert_eq!(levels, [make_paladin(player).level], "player {player}");
        }
    }
}

#[test]
fn names_that_differ_only_in_a_first_byte_or_in_case_do_not_share_codes() {
    let fixture = Fixture::from_files(HERO_SCHEMA);
    for map in fixture.get_maps() {
        let codes = ["Ѐ#1", "Ā#1", "一#1", "帀#1", "가#1", "ann#1", "Ann#1"].map(|name| {
            let mut game = start_single_player(map, name);
            spawn_unit(&mut game, make_paladin(0));
            let code = extract_code(&game.run_command(0, "-save"));
            assert!(fixture.codec.decode::<Json>(&code, name).is_ok(), "{name}");
            code
        });
        assert_eq!(std::collections::BTreeSet::from(codes).len(), 7);
    }
}

#[test]
fn typo_position_is_reported_and_commands_match_only_at_line_start() {
    for map in Fixture::from_files(HERO_SCHEMA).get_maps() {
        let (game, codes) = start_and_save_paladins(map);
        let mut game = start_four_players(map, game.into_disks());
        let prefix = &codes[0][..5];
        let suffix = &codes[0][6..];
        let corrected_command = format!("-load {}", codes[0]);
        assert_eq!(
            load_code(&mut game, 0, &format!("{prefix}|{suffix}")),
            [
                "Character 12 cannot be part of a code:",
                &format!("-load {prefix}[|]{suffix}"),
                "Did you mean:",
                &corrected_command
            ]
        );
        for line in [
            format!("try {corrected_command}"),
            "-loader".to_owned(),
            "-saved".to_owned(),
            "-".to_owned(),
            "-loaя".to_owned(),
        ] {
            assert_eq!(game.run_command(0, &line), [""; 0]);
        }
        assert_eq!(list_units(&game, 0), []);
        spawn_unit(&mut game, make_paladin(0));
        game.send_chat(0, "-save");
        let code_message = &game.clients[0].messages[1];
        assert!(
            code_message.contains("|cffffcc00") && code_message.contains("|cff66ccff"),
            "digits and letters must have different colours in {code_message}"
        );
    }
}

#[test]
fn slots_are_independent_and_invalid_files_are_reported() {
    for map in Fixture::from_files(HERO_SCHEMA).get_maps() {
        let (mut game, codes) = start_and_save_paladins(map);
        game.run_on_all_clients(|client| client.state.resources[0] = [5, 5]);
        assert!(game.run_command(0, "-save 2")[2].ends_with("-load 2"));
        game.run_on_all_clients(|client| client.state.resources[0] = [6, 6]);
        assert!(
            game.run_command(0, "-save")[2].ends_with("-load 2"),
            "the most recently used slot is the default"
        );
        game.run_command(0, "-save 1");
        assert_eq!(
            [
                game.run_command(0, "-save 10"),
                game.run_command(0, "-save me"),
                game.run_command(0, "-load 0")
            ],
            [["The slots are 1 to 9."]; 3]
        );

        let mut disks = game.into_disks();
        assert!(
            disks[0].values().any(|file| file.contains(&codes[0])),
            "an overwritten code must remain on the disk"
        );
        let altered_code = format!("{}{}", if codes[1].starts_with('0') { 1 } else { 0 }, &codes[1][1..]);
        for file in disks[1].values_mut() {
            *file = file.replace(&codes[1], &altered_code);
        }
        for file in disks[2].values_mut() {
            *file = file.replace(&codes[2], &codes[3]);
        }
        let mut game = start_four_players(map, disks);
        assert_eq!(game.run_command(0, "-load 3"), ["There is no save in slot 3 on this computer."]);
        assert_eq!(game.run_command(1, "-load"), ["The file of slot 1 was altered or damaged."]);
        assert_eq!(game.run_command(2, "-load"), ["This code is not yours, or was altered."]);
        assert!(game.clients[0].state.units.is_empty());
        assert_eq!(game.run_command(0, "-load 2"), LOADED_MESSAGES);
        assert_eq!(game.clients[0].state.resources[0], [6, 6]);
    }
}

#[test]
fn save_is_rejected_if_schema_cannot_represent_game_state() {
    for map in Fixture::from_files(HERO_SCHEMA).get_maps() {
        let get_save_error = |heroes: &[Unit], gold| {
            let mut game = start_single_player(map, PLAYER_NAME);
            for hero in heroes {
                spawn_unit(&mut game, hero.clone());
            }
            game.run_on_all_clients(|client| client.state.resources[0][0] = gold);
            let messages = game.run_command(0, "-save");
            assert!(game.clients[0].disk.is_empty() && messages.len() == 1);
            messages.concat()
        };
        let ineligible_units = [
            Unit { is_illusion: true, ..make_paladin(0) },
            Unit { type_id: parse_raw_code("hfoo"), ..make_paladin(0) },
            make_paladin(1),
        ];
        assert_eq!(get_save_error(&ineligible_units, 0), "You have no hero.");
        assert_eq!(
            get_save_error(&[make_paladin(0), make_paladin(0)], 0),
            "Not saved: you have more heroes than a code holds (1)."
        );
        assert_eq!(
            get_save_error(&[Unit { type_id: parse_raw_code("Obla"), ..make_paladin(0) }], 0),
            "Not saved: a code cannot hold Object Obla."
        );
        assert_eq!(
            get_save_error(
                &[Unit {
                    items: [Some(Item { type_id: parse_raw_code("ankh"), charges: 1 }); 6],
                    ..make_paladin(0)
                }],
                0
            ),
            "Not saved: a code cannot hold Object ankh."
        );
        assert_eq!(get_save_error(&[make_paladin(0)], 1_000_001), "Not saved: gold does not fit in a code.");
        assert_eq!(
            get_save_error(&[Unit { level: 11, ..make_paladin(0) }], 0),
            "Not saved: level does not fit in a code."
        );
    }
}

#[test]
fn multiple_heroes_round_trip_every_bound_field() {
    let schema_body = "[catalogs]
        heroes = [{ name = 'Paladin', id = 'Hpal' }, { name = 'Archmage', id = 'Hamg' }]
        items = [{ name = 'Salve', id = 'hslv' }]
        skills = [{ name = 'Light', id = 'AHhb' }, { name = 'Shield', id = 'AHds' }]
        [types.hero.fields]
        kind = 'heroes'
        xp = { range = [0, 99999] }
        level = { range = [1, 20] }
        stats = { fields = { s = { range = [0, 999] }, a = { range = [0, 999] }, i = { range = [0, 999] } } }
        bag = { list = { fields = { charges = { range = [0, 9] }, item = 'items' } }, length = [0, 6] }
        skills = { list = { fields = { skill = 'skills', level = { range = [1, 9] } } }, length = [0, 2], unordered = true, key = 'skill' }
        [fields]
        party = { list = 'hero', length = [1, 2] }
        [warcraft]
        heroes = 'listed'
        existing = 'keep'
        appear = [-512, 64]
        [warcraft.bind.party]
        kind = 'type'
        xp = 'experience'
        level = 'level'
        stats = { s = 'strength', a = 'agility', i = 'intelligence' }
        'bag.item' = 'item'
        bag.charges = 'charges'
        skills = { skill = 'ability', level = 'ability level' }";
    let make_salve = |charges| Some(Item { type_id: parse_raw_code("hslv"), charges });
    let party = [
        Unit {
            experience: 260,
            attributes: [30, 20, 10],
            items: [make_salve(3), make_salve(0), None, None, None, None],
            abilities: [(parse_raw_code("AHhb"), 1), (parse_raw_code("AHds"), 4)].into(),
            ..make_paladin(0)
        },
        Unit { type_id: parse_raw_code("Hamg"), attributes: [1, 2, 3], items: [None; 6], ..make_paladin(0) },
    ];
    let unlisted_hero = Unit { type_id: parse_raw_code("H000"), ..make_paladin(0) };
    for map in Fixture::from_schema_body(schema_body).get_maps() {
        let mut game = start_single_player(map, PLAYER_NAME);
        for hero in [&party[0], &unlisted_hero, &party[1]] {
            spawn_unit(&mut game, hero.clone());
        }
        let code = extract_code(&game.run_command(0, "-save"));
        let mut game = start_single_player(map, PLAYER_NAME);
        spawn_unit(&mut game, make_paladin(0));
        assert_eq!(load_code(&mut game, 0, &code), LOADED_MESSAGES);
        let [first, second] = party.clone().map(|hero| Unit { position: [-512.0, 64.0], ..hero });
        assert_eq!(list_units(&game, 0), [make_paladin(0), first, second]);
    }
}

#[test]
fn load_updates_existing_hero_if_type_is_unbound() {
    let fixture =
        Fixture::from_schema_body("fields.level = { range = [1, 10] }\nwarcraft.bind.level = 'level'");
    let code = fixture.codec.encode(&json!({"level": 1}), PLAYER_NAME).unwrap();
    for map in fixture.get_maps() {
        let mut game = start_single_player(map, PLAYER_NAME);
        assert_eq!(load_code(&mut game, 0, &code), ["You have no hero."]);
        spawn_unit(&mut game, make_paladin(0));
        assert_eq!(load_code(&mut game, 0, &code), [&format_hero_kept_message(1), LOADED_MESSAGES[0]]);
        assert_eq!(list_units(&game, 0), [Unit { level: 1, experience: 0, ..make_paladin(0) }]);
    }
}

#[test]
fn maps_with_same_name_use_separate_directories_that_survive_secret_rotation() {
    let format_schema_with_secrets = |secrets: &str| {
        format!("name = 'hero'\n{secrets}\nfields.gold = {{ range = [0, 99] }}\nwarcraft.bind.gold = 'gold'")
    };
    let first_schema = format_schema_with_secrets("secret = 'the secret of the first map'");
    let mut disks = vec![Disk::new()];
    for (gold, schema_text) in
        [(7, &first_schema), (8, &format_schema_with_secrets("secret = 'the secret of the second map'"))]
    {
        let mut game = Game::start(&Fixture::new(schema_text, "").lua_map, &[PLAYER_NAME], disks);
        game.clients[0].state.resources[0][0] = gold;
        game.run_command(0, "-save");
        disks = game.into_disks();
    }
    let rotated_schema = format_schema_with_secrets(
        "secret = 'the first map has a new one'\nold_secrets = ['the secret of the first map']",
    );
    let lock = Schema::parse(&first_schema).unwrap().release("").unwrap().lock;
    let mut game = Game::start(&Fixture::new(&rotated_schema, &lock).lua_map, &[PLAYER_NAME], disks);
    game.run_command(0, "-load");
    assert_eq!(game.clients[0].state.resources[0][0], 7);
}

#[test]
fn load_is_rejected_while_hero_is_dead() {
    let fixture =
        Fixture::from_schema_body("fields.level = { range = [1, 9] }\nwarcraft.bind.level = 'level'");
    let code = fixture.codec.encode(&json!({"level": 5}), PLAYER_NAME).unwrap();
    for map in fixture.get_maps() {
        let mut game = start_single_player(map, PLAYER_NAME);
        game.clients[0].add_unit(Unit {
            type_id: parse_raw_code("Hpal"),
            level: 1,
            is_dead: true,
            ..Default::default()
        });
        assert_eq!(load_code(&mut game, 0, &code), ["Load when your hero is alive."]);
    }
}

#[test]
fn incomplete_load_is_reported_and_next_save_requires_explicit_slot() {
    for map in Fixture::from_files(HERO_SCHEMA).get_maps() {
        let (previous_game, _) = start_and_save_paladins(map);
        let mut game = start_four_players(map, previous_game.into_disks());
        let archmage = Unit { owner: 1, type_id: parse_raw_code("Hamg"), level: 1, ..Unit::default() };
        spawn_unit(&mut game, archmage.clone());
        for (player, deleted_type) in [(0, "hslv"), (1, "Hpal")] {
            game.run_on_all_clients(|client| {
                client.state.rules.deleted_types = [parse_raw_code(deleted_type)].into()
            });
            let expected = format!(
                "Your code was loaded without Object {deleted_type}, which this map could not give you."
            );
            assert_eq!(game.run_command(player, "-load"), [expected]);
            assert!(game.run_command(player, "-save")[0].contains("name a slot"));
            extract_code(&game.run_command(player, "-save 2"));
        }
        assert_eq!(list_units(&game, 1), [archmage]);
        assert!(game.into_disks()[0].keys().any(|path| path.contains("all codes\\level 2 ")));
    }
}

#[test]
fn slot_file_in_released_format_still_loads() {
    let path = r"Savestone\map hero ea104faf saves\717444861\slot 1-1.pld";
    let file = "function PreloadFiles takes nothing returns nothing\n\n\tcall PreloadStart()\n\tcall Preload( \"\")\n\
                call BlzSetAbilityTooltip(1097690227, \"=592D-G26D-X7XY-6PRS-5W83\", 0)\n\
                //\" )\n\tcall PreloadEnd( 0.0 )\n\nendfunction\n";
    for map in Fixture::from_files(HERO_SCHEMA).get_maps() {
        let mut game = Game::start(map, &[PLAYER_NAME], vec![[(path.to_owned(), file.to_owned())].into()]);
        assert_eq!(game.run_command(0, "-list"), ["Slot 1: Object Hpal, level 2"]);
        assert_eq!(game.run_command(0, "-load"), LOADED_MESSAGES);
        assert_eq!(list_units(&game, 0), [Unit { position: [0.0, -500.0], ..make_paladin(0) }]);
        game.clients[0].state.resources[0][0] += 1;
        assert!(game.run_command(0, "-save")[2].ends_with("-load 1"), "the save continues the released slot");
    }
}
