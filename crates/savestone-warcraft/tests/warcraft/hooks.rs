//! Tests for unbound fields, which a map's hooks read and write through editor variables or Lua tables.
//!
//! A schema declares the fields of a Warcraft III save code. The generated script copies a *bound* field to
//! and from the game itself. For the others it runs *hooks*, the map's callbacks: on a save, to check a load,
//! and to apply it. A *GUI hook* is a trigger made in the map editor, and finds each field in a global named
//! `Code…`. A `Fixture` has the Rust codec and two maps, Lua and JASS, which run in a simulated `Game`.

use serde_json::{Value as Json, json};
use warcraft_simulator::Value::{self, Boolean, Integer, Real};
use warcraft_simulator::{Disk, Game, Map, Unit};

use crate::support::*;

const SCHEMA_BODY: &str = r#"catalogs.pets = ['Cat', 'a "b" |cffff0000 \ ]] 5% c']
    [fields]
    gold = { range = [0, 999] }
    speed = { range = [-2.5, 2.5], step = 0.25, default = 1 }
    pet = { choice = 'pets', optional = true }
    plan = { variants = { Idle = {}, Say = { text = 4 } } }
    bags = { list = { fields = { open = 'flag', coins = { list = { range = [1, 9] }, length = [0, 3] } } }, length = [0, 2] }
    [warcraft]
    bind.gold = 'gold'
    messages.loaded = 'Загружено на 100% |r "\'
    messages.vetoed = 'Нет: {reason}!'"#;

fn build_sample_value() -> Json {
    json!({"gold": 40, "speed": -1.25, "pet": "Cat", "plan": {"Say": "é|철\""}, "bags": [{"open": true, "coins": [4, 5]}, {"open": false, "coins": [6]}]})
}

/// Returns the name, array index and value of each variable that represents `build_sample_value`.
fn list_sample_variables() -> Vec<(&'static str, Option<i32>, Value)> {
    let scalars = [
        ("CodeGold", Integer(40)),
        ("CodeSpeed", Real(-1.25)),
        ("CodePet_Present", Boolean(true)),
        ("CodePet", "Cat".into()),
        ("CodePlan", "Say".into()),
        ("CodePlanSay", "é|철\"".into()),
        ("CodeBags_Count", Integer(2)),
    ];
    let arrays = [
        ("CodeBagsOpen", vec![Boolean(true), Boolean(false)]),
        ("CodeBagsCoins_Count", vec![Integer(2), Integer(1)]),
        ("CodeBagsCoins", vec![Integer(4), Integer(5), Integer(6)]),
    ];
    let elements = arrays
        .into_iter()
        .flat_map(|(name, values)| (1..).zip(values).map(move |(index, value)| (name, Some(index), value)));
    scalars.into_iter().map(|(name, value)| (name, None, value)).chain(elements).collect()
}

#[test]
fn gui_hooks_write_and_read_field_variables() {
    let fixture = Fixture::from_schema_body(SCHEMA_BODY);
    let code = fixture.codec.encode(&build_sample_value(), PLAYER_NAME).unwrap();
    for map in fixture.get_maps() {
        let mut game = start_single_player(map, PLAYER_NAME);
        assert_eq!(
            [game.run_command(0, "-save"), load_code(&mut game, 0, &code)],
            [["This map has not set up its hooks for saving and loading."]; 2]
        );
        game.set_hook("SavestoneOnSave", |client| {
            assert_eq!(client.get_variable("CodeSpeed", None), Real(1.0));
            assert_eq!(client.get_variable("SavestonePlayer", None), Value::Handle(0));
            for (name, index, value) in list_sample_variables() {
                client.set_variable(name, index, value);
            }
        });
        game.run_on_all_clients(|client| {
            client.set_variable("SavestonePlayer", None, Value::Handle(0));
            let trigger = client.get_variable("SavestoneSave", None);
            client.execute_trigger(&trigger);
        });
        assert_eq!(extract_code(&game.clients[0].take_messages()), code);
        game.set_hook("SavestoneOnSave", |client| client.set_variable("CodeSpeed", None, Real(0.3)));
        assert_eq!(game.run_command(0, "-save"), ["Not saved: speed does not fit in a code."]);

        let mut game = start_single_player(map, PLAYER_NAME);
        game.set_hook("SavestoneOnCheck", |client| {
            client.set_variable("SavestoneVeto", None, "too |rich".into())
        });
        game.set_hook("SavestoneOnLoad", |_| panic!("a vetoed load is not applied"));
        assert_eq!(load_code(&mut game, 0, &code), ["Нет: too |rich!"]);
        assert_eq!(game.clients[0].state.resources[0], [0, 0]);
        game.set_hook("SavestoneOnCheck", |_| {});
        game.set_hook("SavestoneOnLoad", |client| assert_eq!(client.state.resources[0], [40, 0]));
        assert_eq!(
            load_code(&mut game, 0, &code),
            [format!("Загружено на 100{} |r \"\\", if map.is_jass { '％' } else { '%' })]
        );
        for (name, index, expected) in list_sample_variables() {
            assert_eq!(game.clients[0].get_variable(name, index), expected, "{name}");
        }
    }
}

#[test]
fn special_characters_in_catalog_names_are_escaped() {
    let fixture = Fixture::from_schema_body(SCHEMA_BODY);
    let name = r#"a "b" |cffff0000 \ ]] 5% c"#;
    let code = fixture
        .codec
        .encode(&json!({"gold": 0, "speed": 0, "pet": name, "plan": "Idle", "bags": []}), PLAYER_NAME)
        .unwrap();
    for map in fixture.get_maps() {
        let mut game = start_single_player(map, PLAYER_NAME);
        game.set_hook("SavestoneOnLoad", |_| {});
        load_code(&mut game, 0, &code);
        assert_eq!(
            game.clients[0].get_variable("CodePet", None).as_str(),
            if map.is_jass { name.replace('%', "％") } else { name.to_owned() }
        );
    }
}

#[test]
fn lua_hooks_receive_tables_without_editor_variables() {
    let fixture = Fixture::from_schema_body(SCHEMA_BODY);
    let map = Map { variables: Vec::new(), ..fixture.lua_map.clone() };
    let mut game = start_single_player(&map, PLAYER_NAME);
    game.clients[0].state.resources[0][0] = 40;
    game.clients[0].run_lua(
        r#"function Savestone.onSave(player, value)
        value.speed, value.pet, value.plan = -1.25, "Cat", { Say = "é|철\"" }
        value.bags = { { open = true, coins = { 4, 5 } }, { open = false, coins = { 6 } } }
    end
    Savestone.save(Player(0), 2)"#,
    );
    let code = extract_code(&game.clients[0].take_messages());
    assert_eq!(fixture.codec.decode::<Json>(&code, PLAYER_NAME).unwrap().value, build_sample_value());
    game.clients[0].run_lua("function Savestone.onSave(_, value) value.bags = 'none' end");
    assert_eq!(game.run_command(0, "-save"), ["Not saved: bags does not fit in a code."]);

    let mut game = Game::start(&map, &[PLAYER_NAME], game.into_disks());
    game.clients[0].run_lua("function Savestone.onLoad(_, value) loaded = value end function Savestone.onCheck() error('oops') end");
    assert!(game.run_command(0, "-load 2")[0].contains("oops"));
    game.clients[0]
        .run_lua("function Savestone.onCheck(_, value) if value.gold > 10 then return 'too rich' end end");
    assert_eq!(game.run_command(0, "-load 2"), ["Нет: too rich!"]);
    game.clients[0].run_lua("Savestone.onCheck = nil Savestone.load(Player(0), 2)");
    game.deliver_sync_messages();
    let lua = "return loaded.speed .. loaded.pet .. loaded.plan.Say .. #loaded.bags .. loaded.bags[1].coins[2] .. tostring(loaded.bags[2].open)";
    assert_eq!(game.clients[0].run_lua(lua).as_str(), "-1.25Caté|철\"25false");
    assert_eq!(
        game.clients[0].run_lua("return heap or errorCode or save"),
        Value::Null,
        "the script's globals must not be visible in `_G`"
    );
}

#[test]
fn lua_example_in_documentation_runs() {
    let guide = read_repository_file("docs/warcraft.md");
    let get_code_block = |language| find_code_block(&guide, "## Fields of your own", language);
    let schema_text = savestone_warcraft::format_schema_template("hero", TEST_SECRET)
        .replace("[fields]\n", &format!("[fields]\n{}", get_code_block("toml title=\"fields\"")));
    let fixture = Fixture::new(&schema_text, "");
    let mut game = start_single_player(&fixture.lua_map, PLAYER_NAME);
    game.clients[0].run_lua(get_code_block("lua"));
    game.clients[0].run_lua("Wins[0] = 3");
    game.clients[0].add_unit(Unit { type_id: parse_raw_code("Hpal"), level: 1, ..Default::default() });
    game.run_command(0, "-save");
    let mut game = Game::start(&fixture.lua_map, &[PLAYER_NAME], game.into_disks());
    game.clients[0].run_lua(get_code_block("lua"));
    game.run_command(0, "-load");
    assert_eq!(game.clients[0].run_lua("return Wins[0]"), Integer(3));
}

#[test]
fn variables_are_reset_between_players() {
    let fields = "fields.pets = { list = { fields = { kind = { range = [0, 9] }, level = { range = [0, 99], default = 1 } } }, length = [0, 3] }";
    let fixture = Fixture::from_schema_body(fields);
    let code = fixture.codec.encode(&json!({"pets": [{"kind": 2, "level": 50}]}), PLAYER_NAME).unwrap();
    for map in fixture.get_maps() {
        let mut game = Game::start(map, &[PLAYER_NAME, "Bob"], vec![Disk::new(); 2]);
        game.set_hook("SavestoneOnLoad", |_| {});
        game.set_hook("SavestoneOnSave", |client| client.set_variable("CodePets_Count", None, Integer(1)));
        load_code(&mut game, 0, &code);
        let saved_value =
            fixture.codec.decode::<Json>(&extract_code(&game.run_command(1, "-save")), "Bob").unwrap().value;
        assert_eq!(saved_value, json!({"pets": [{"kind": 0, "level": 1}]}));
    }
}

#[test]
fn adding_fields_does_not_rename_existing_variables() {
    let get_last_two_variable_names = |fields: &[&str]| {
        let fields: String = fields.iter().map(|name| format!("fields.'{name}' = 'flag'\n")).collect();
        let map = Fixture::from_schema_body(&fields).lua_map;
        Vec::from_iter(map.variables.into_iter().rev().take(2).map(|variable| variable.name))
    };
    let fields =
        ["ранг", "the number of games that were lost", "победы", "the number of games that were won"];
    assert_eq!(get_last_two_variable_names(&fields), get_last_two_variable_names(&fields[2..]));
}
