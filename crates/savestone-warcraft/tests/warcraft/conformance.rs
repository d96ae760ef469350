//! Tests that the Lua and JASS scripts encode, decode and correct typos exactly as the Rust codec does.
//!
//! A *schema* declares the fields of a save code. A `Fixture` has its Rust codec and two Warcraft III maps,
//! with the generated script in Lua and in JASS, which run in a simulated `Game`. A *hook* is a callback that
//! the script runs on a save or a load, and *field variables* are the globals, named `Code…`, through which
//! it accesses the fields. A *lock* records a schema's released versions, a *part* is one line of a long
//! code, and *classic* is an older, unauthenticated code format.

use std::cell::RefCell;
use std::rc::Rc;

use fastrand::Rng;
use savestone_code::{CodeError, Schema};
use serde_json::{Value as Json, json};
use warcraft_simulator::{Game, Map, Value};

use crate::support::*;
use crate::types::{generate_random_type, get_seed_range};

/// The number of elements that are captured from each array variable. No test value has more.
const MAX_ELEMENT_COUNT: i32 = 260;

/// The name, array index and value of each field variable, or of each element if it is an array.
type VariableSnapshot = Vec<(String, Option<i32>, Value)>;

/// Starts a game whose load hook captures the field variables, and whose save hook restores them.
fn start_echo_game(map: &Map, player_name: &str) -> (Game, Rc<RefCell<VariableSnapshot>>) {
    let mut field_variables = map.variables.clone();
    field_variables.retain(|variable| variable.name.starts_with("Code"));
    let mut game = start_single_player(map, player_name);
    let snapshot = Rc::<RefCell<VariableSnapshot>>::default();

    let snapshot_for_load = snapshot.clone();
    game.set_hook("SavestoneOnLoad", move |client| {
        let mut snapshot = snapshot_for_load.borrow_mut();
        snapshot.clear();
        for variable in &field_variables {
            let indices =
                if variable.is_array { (1..=MAX_ELEMENT_COUNT).map(Some).collect() } else { vec![None] };
            for index in indices {
                // An unassigned string is null in JASS and empty in Lua.
                let value = match client.get_variable(&variable.name, index) {
                    Value::Null => "".into(),
                    value => value,
                };
                snapshot.push((variable.name.clone(), index, value));
            }
        }
    });
    let snapshot_for_save = snapshot.clone();
    game.set_hook("SavestoneOnSave", move |client| {
        for (name, index, value) in &*snapshot_for_save.borrow() {
            client.set_variable(name, *index, value.clone());
        }
    });
    (game, snapshot)
}

/// Loads `code` through the `SavestoneLoad` trigger, which has no chat length limit. Returns the messages.
fn load_through_trigger(game: &mut Game, code: &str) -> Vec<String> {
    game.run_on_all_clients(|client| {
        client.set_variable("SavestonePlayer", None, Value::Handle(0));
        client.set_variable("SavestoneCode", None, code.into());
        let trigger = client.get_variable("SavestoneLoad", None);
        client.execute_trigger(&trigger);
    });
    game.clients[0].take_messages()
}

fn format_lua_literal(value: &Json) -> String {
    match value {
        Json::Null => "nil".to_owned(),
        Json::String(text) => format!("\"{}\"", text.escape_unicode()),
        Json::Array(elements) => {
            // The length of a Lua table that contains `nil` is undefined, so the runtime reads it from `n`.
            let length_field = if elements.iter().any(Json::is_null) {
                format!("n = {}, ", elements.len())
            } else {
                String::new()
            };
            let elements: Vec<String> = elements.iter().map(format_lua_literal).collect();
            format!("{{ {length_field}{} }}", elements.join(", "))
        }
        Json::Object(fields) => {
            let fields: Vec<String> = fields
                .iter()
                .map(|(name, value)| format!("[{name:?}] = {}", format_lua_literal(value)))
                .collect();
            format!("{{ {} }}", fields.join(", "))
        }
        other => other.to_string(),
    }
}

/// Asserts that `Savestone.decode` converts `code` to `value`, and `Savestone.encode` converts `value` to
/// `canonical_code`.
fn check_lua_table_api(game: &mut Game, code: &str, canonical_code: &str, player_name: &str, value: &Json) {
    let code = format_lua_literal(&json!(code));
    let name = format_lua_literal(&json!(player_name));
    let value = format_lua_literal(value);
    let lua = format!(
        "local value = {value}
         local decoded = assert(Savestone.decode({code}, {name}))
         assert(Savestone.encode(decoded, {name}) == Savestone.encode(value, {name}), 'decoded to another value')
         return assert(Savestone.encode(value, {name}))"
    );
    assert_eq!(game.clients[0].run_lua(&lua).as_str(), canonical_code);
}

/// Returns the start of the message that a script must display for a code that Rust rejects with `error`.
fn get_expected_message_prefix(error: &CodeError) -> String {
    match error {
        CodeError::Mistyped { position: Some(position), .. } => format!("You mistyped character {position}:"),
        CodeError::Mistyped { .. } => "This code is mistyped.".to_owned(),
        CodeError::BadCharacter { position, .. } => format!("Character {position} cannot"),
        CodeError::MissingPart { .. } => "Now type part".to_owned(),
        CodeError::MixedParts => "These parts belong".to_owned(),
        CodeError::MultipleCodes => "This line has more than one code".to_owned(),
        CodeError::NotYours => "This code is not yours".to_owned(),
        CodeError::TooNew { .. } => "This code is from a newer".to_owned(),
        CodeError::TooOld { .. } => "This code is from a version".to_owned(),
        CodeError::Empty => "There is no code".to_owned(),
        other => panic!("unexpected error: {other}"),
    }
}

/// Asserts that both scripts decode `code` to the same value or error as Rust, with the same suggested
/// correction, and that they encode that value as Rust does. Returns whether `code` is valid.
fn check_decoding(fixture: &Fixture, code: &str, player_name: &str) -> bool {
    let expected_result = fixture.codec.decode::<Json>(code, player_name).map(|decoded| decoded.value);
    let [lua_snapshot, jass_snapshot] = fixture.get_maps().map(|map| {
        let (mut game, snapshot) = start_echo_game(map, player_name);
        let messages = load_through_trigger(&mut game, code);
        let context = format!("{code:?} in {}", if map.is_jass { "JASS" } else { "Lua" });
        match &expected_result {
            Ok(value) => {
                let canonical_code = fixture.codec.encode(value, player_name).unwrap();
                assert_eq!(messages, LOADED_MESSAGES, "{context}");
                assert_eq!(extract_code(&game.run_command(0, "-save")), canonical_code, "{context}: {value}");
                if !map.is_jass {
                    check_lua_table_api(&mut game, code, &canonical_code, player_name, value);
                }
            }
            Err(error) => {
                let heading_index = messages.iter().position(|message| message == "Did you mean:");
                let suggestion = heading_index.map(|index| join_code_parts(&messages[index + 1..]));
                assert!(
                    messages[0].starts_with(&get_expected_message_prefix(error))
                        && suggestion.as_deref() == error.suggestion(),
                    "{context}: got {messages:?}, expected {error:?}"
                );
            }
        }
        snapshot.take()
    });
    assert!(lua_snapshot == jass_snapshot, "the Lua and JASS variables differ after loading {code:?}");
    expected_result.is_ok()
}

fn read_test_vectors(file_name: &str) -> Vec<Json> {
    read_repository_file(&format!("crates/savestone-code/tests/vectors/{file_name}"))
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Returns `code` with one or more random substitutions, insertions, deletions or transpositions.
fn add_typos(rng: &mut Rng, code: &str) -> String {
    let mut characters: Vec<char> = code.chars().collect();
    let typo_count = [1, 1, 1, 2, 5][rng.usize(..5)];
    for _ in 0..typo_count {
        let index = rng.usize(..characters.len() - 1);
        let candidates = [characters[rng.usize(..characters.len())], rng.alphanumeric(), 'é'];
        let new_character = candidates[rng.usize(..7) / 3];
        match rng.u8(..4) {
            0 => characters[index] = new_character,
            1 => characters.insert(index, new_character),
            2 if characters.len() > 3 => {
                characters.remove(index);
            }
            _ => characters.swap(index, index + 1),
        }
    }
    characters.into_iter().collect()
}

#[test]
fn scripts_match_test_vectors_of_every_version() {
    let fixture = Fixture::from_files("crates/savestone-code/tests/vectors/everything");
    let rng = &mut Rng::with_seed(1);
    for vector in read_test_vectors("everything.jsonl") {
        let [code, name] = ["code", "player"].map(|key| vector[key].as_str().unwrap());
        assert_eq!(check_decoding(&fixture, code, name), vector["error"].is_null(), "{code}");
        check_decoding(&fixture, &add_typos(rng, code), name);
    }
}

#[test]
fn scripts_match_classic_test_vectors() {
    let fixture = Fixture::from_files("examples/codes/classic");
    let rng = &mut Rng::with_seed(2);
    for vector in read_test_vectors("classic.jsonl") {
        assert!(check_decoding(&fixture, vector["code"].as_str().unwrap(), PLAYER_NAME));
        check_decoding(&fixture, &add_typos(rng, vector["code"].as_str().unwrap()), PLAYER_NAME);
    }
    let heroes = "list = { fields = { level = { range = [1, 99] }, pet = { range = [1, 9], optional = true } } }, length = [1, 3]";
    let classic = "alphabet = '01234ABCD', sets = ['ABCD01234', '4321DCBA0'], name_check = true";
    let fixture =
        Fixture::new(&format!("name = 'a'\nclassic = {{ {classic} }}\nfields.heroes = {{ {heroes} }}"), "");
    let code = fixture
        .codec
        .encode(&json!({"heroes": [{"level": 99, "pet": null}, {"level": 1, "pet": 9}]}), "dab#12")
        .unwrap();
    assert_eq!(["dab#12", "dab#13"].map(|name| check_decoding(&fixture, &code, name)), [true, false]);
}

#[test]
fn scripts_match_rust_on_random_schemas_values_and_typos() {
    for seed in get_seed_range(120) {
        let rng = &mut Rng::with_seed(seed);
        let alphabet = [
            "0123456789ABCDEFGHJKMNPQRSTVWXYZ",
            "0123456789ABCDEFGHJKMNPQRSTVWXYZ",
            "0123456789/",
            "abcABC!#$&*+",
            "01234",
        ][rng.usize(..5)];
        let (type_definition, generate_value) = generate_random_type(rng, 3, 32);
        let settings = format!(
            "alphabet = '{alphabet}'\nline_length = {}\ngroup = {}\ntag_bits = {}",
            rng.usize(30..=121),
            [0, 3, 4][rng.usize(..3)],
            [30, 30, 12, 130][rng.usize(..4)]
        );
        let fixture = Fixture::new(
            &format_schema(&format!(
                "{settings}\ncatalogs.things = ['a', 'b', 'c']\n[fields]\nit = {{ {type_definition} }}"
            )),
            "",
        );
        for _ in 0..3 {
            let name = [PLAYER_NAME, "Аня#77", "철수#1", "张伟#2", " Zoë😀 "][rng.usize(..5)];
            let code = fixture.codec.encode(&json!({"it": generate_value(rng)}), name).unwrap();
            println!("seed {seed}: {type_definition}");
            assert!(check_decoding(&fixture, &code, name));
            check_decoding(&fixture, &add_typos(rng, &code), name);
        }
    }
}

#[test]
fn scripts_apply_every_kind_of_upgrade_to_old_codes() {
    let versions = [
        "catalogs.items = ['Junk', 'Ring', 'Rag']
         [fields]
         speed = { range = [1, 9], step = 2 }
         word = { text = 3, characters = 'cba' }
         plan = { variants = { Idle = {}, Guard = { range = [2, 5] } } }
         bag = { list = { fields = { item = 'items', count = { range = [1, 3] } } }, length = [0, 4], unordered = true }
         row = { list = 'items', length = 2 }",
        "catalogs.items = ['Sword', { name = 'Band', was = 'Ring' }, { name = 'Rag', becomes = 'Sword' }, { name = 'Junk', retired = true }]
         [fields]
         row = { list = { choice = 'items', optional = true }, length = 3 }
         pace = { range = [-3, 20], step = 0.5, was = 'speed', optional = true }
         word = { text = 5 }
         plan = { variants = { Flee = {}, Watch = { range = [0, 9], was = 'Guard' }, Idle = {} } }
         bag = { list = { fields = { worn = { flag = true, default = true }, count = { range = [1, 9] }, item = 'items' } }, length = [0, 4], unordered = true }",
    ];
    let first_schema = Schema::parse(&format_schema(versions[0])).unwrap();
    let lock = first_schema.release("").unwrap().lock;
    let bag =
        json!([{"item": "Junk", "count": 1}, {"item": "Rag", "count": 3}, {"item": "Ring", "count": 2}]);
    let value = json!({"speed": 7, "word": "ab", "plan": {"Guard": 4}, "bag": bag, "row": ["Junk", "Ring"]});
    let code = first_schema.codec(&lock).unwrap().encode(&value, PLAYER_NAME).unwrap();
    assert!(check_decoding(&Fixture::new(&format_schema(versions[1]), &lock), &code, PLAYER_NAME));
    assert!(!check_decoding(
        &Fixture::new(&format_schema(&format!("oldest_version = 2\n{}", versions[1])), &lock),
        &code,
        PLAYER_NAME
    ));
}

#[test]
fn scripts_convert_numbers_as_rust_does() {
    let first_schema = Schema::parse(&format_schema(
        "[fields]
         money = { range = [0, 999999] }
         experience = { range = [0, 2000000000] }
         speeds = { list = { range = [-5, 5], step = 0.25, optional = true }, length = 3 }",
    ))
    .unwrap();
    let lock = first_schema.release("").unwrap().lock;
    let fixture = Fixture::new(
        &format_schema(
            "[fields]
             gold = { range = [0, 50], convert = { from_version = 1, field = 'money', divide = 10000, clamp = true } }
             silver = { range = [0, 99], convert = { from_version = 1, field = 'money', divide = 100, remainder = 100 } }
             experience = { range = [500, 900000], step = 2, convert = { from_version = 1, multiply = 7, divide = 3, add = -9, clamp = true } }
             speeds = { list = { range = [-9, 9], step = 0.5, optional = true }, length = 3, convert = { from_version = 1, multiply = 3, divide = 2, add = -1 } }",
        ),
        &lock,
    );
    let rng = &mut Rng::with_seed(4);
    for experience in [0, 218, 219, 385_718, 385_719, 2_000_000_000, rng.i32(0..400_000)] {
        let speeds = [Some(-5.0), None, Some(f64::from(rng.i32(-20..=20)) / 4.0)];
        let value = json!({"money": rng.i32(0..=999_999), "experience": experience, "speeds": speeds});
        let code = first_schema.codec(&lock).unwrap().encode(&value, PLAYER_NAME).unwrap();
        assert!(check_decoding(&fixture, &code, PLAYER_NAME));
    }
}

#[test]
fn scripts_extract_pasted_codes_as_rust_does() {
    let rng = &mut Rng::with_seed(5);
    for settings in ["", "line_length = 30", "alphabet = '#.!AB'"] {
        let fixture = Fixture::from_schema_body(&format!(
            "{settings}\nfields.a = {{ list.range = [0, 255], length = 12 }}"
        ));
        let [code, other_code] = [(); 2].map(|()| {
            fixture.codec.encode(&json!({"a": ([(); 12].map(|()| rng.u8(..)))}), PLAYER_NAME).unwrap()
        });
        for wrapper in [
            "`CODE`",
            "CODE,",
            "デッキはCODEです",
            "\u{201c}-load CODE\u{201d}",
            "Here is my latest hero: CODE, at last",
            "https://example.org/?code=CODE&language=en",
            "### Title\r\n# Class: Mage\r\nCODE\r\n#",
            "CODE or `CODE`",
        ] {
            assert!(check_decoding(&fixture, &wrapper.replace("CODE", &code), PLAYER_NAME), "{wrapper}");
            check_decoding(&fixture, &wrapper.replace("CODE", &add_typos(rng, &code)), PLAYER_NAME);
        }
        assert!(!check_decoding(&fixture, &format!("{code}, {other_code}"), PLAYER_NAME));
        assert!(!check_decoding(&fixture, &format!("({code})"), "Bob"));
    }
}

/// With three digits and a one-digit tag, a code without its last digit is often valid too.
#[test]
fn scripts_never_remove_a_wrong_character_as_punctuation() {
    let fixture =
        Fixture::from_schema_body("alphabet = 'ABC'\ntag_bits = 1\ngroup = 0\nfields.a.range = [0, 2999]");
    let codes = (0..3000).map(|number| fixture.codec.encode(&json!({"a": number}), PLAYER_NAME).unwrap());
    let mut prefixes = codes.map(|code| code[..code.len() - 1].to_owned());
    let valid_prefix =
        prefixes.find(|prefix| fixture.codec.decode::<Json>(prefix, PLAYER_NAME).is_ok()).unwrap();
    assert!(!check_decoding(&fixture, &format!("{valid_prefix}."), PLAYER_NAME));
}

#[test]
fn scripts_match_rust_on_orpg_and_deck_examples() {
    let stacks: Vec<Json> =
        (0..36).map(|index| json!({"item": 5000 - 97 * index, "count": 73 - index})).collect();
    let hero = json!({"hero": 73, "position": {"x": 64000, "y": 1}, "experience": 200_000, "gold": 199_999, "quests": vec![true; 60], "equipment": vec![4999; 12], "bag": stacks});
    let fixture = Fixture::from_files("examples/codes/orpg");
    let code = fixture.codec.encode(&hero, PLAYER_NAME).unwrap();
    assert!(check_decoding(&fixture, &code, PLAYER_NAME) && code.lines().count() > 1);

    let (mut game, _) = start_echo_game(&fixture.jass_map, PLAYER_NAME);
    let parts: Vec<&str> = code.lines().rev().collect();
    assert_eq!(load_code(&mut game, 0, parts[0]), [format!("Now type part 1 of {}.", parts.len())]);
    assert_eq!(load_code(&mut game, 0, &parts.join("\n")), LOADED_MESSAGES);
    assert_eq!(extract_code(&game.run_command(0, "-save")), code);
    println!(
        "the longest thread took {} of {} operations",
        game.clients[0].max_thread_operation_count, game.clients[0].total_operation_count
    );

    let build_cards = |set: u32| {
        Json::from_iter((1..=13).map(|card| json!({"number": card * (set + 3), "copies": 1 + card % 3})))
    };
    let deck = json!({"groups": Json::from_iter((1..=3).map(|set| json!({"set": set, "faction": "IO", "cards": build_cards(set)})))});
    let fixture = Fixture::from_files("examples/codes/deck");
    assert!(check_decoding(&fixture, &fixture.codec.encode(&deck, "").unwrap(), ""));
}

/// The simulator panics if a JASS thread exceeds 150,000 operations.
#[test]
fn maximum_length_code_round_trips_within_operation_limit() {
    let fixture = Fixture::new(
        &format_schema(
            "[fields]\nrows = { list = { list = { range = [-2000000000, 2000000000] }, length = 3 }, length = [0, 250] }",
        ),
        "",
    );
    let rng = &mut Rng::with_seed(3);
    // 208 rows of three 32-bit numbers need almost the maximum of 4,000 digits, at 5 bits each. With its
    // check digits and labels, the code is longer than that.
    let numbers: Vec<i32> = (0..3 * 208).map(|_| rng.i32(-2_000_000_000..2_000_000_000)).collect();
    let code = fixture.codec.encode(&json!({"rows": numbers.as_chunks::<3>().0}), PLAYER_NAME).unwrap();
    assert!(code.replace('-', "").len() > 4000);
    for map in fixture.get_maps() {
        let mut game = start_single_player(map, PLAYER_NAME);
        let saved_numbers = numbers.clone();
        game.set_hook("SavestoneOnSave", move |client| {
            client.set_variable("CodeRows_Count", None, Value::Integer(saved_numbers.len() as i32 / 3));
            for (index, &number) in (1..).zip(&saved_numbers) {
                client.set_variable("CodeRows", Some(index), Value::Integer(number));
            }
        });
        assert_eq!(extract_code(&game.run_command(0, "-save")), code);
        game.set_hook("SavestoneOnSave", |client| {
            client.set_variable("CodeRows_Count", None, Value::Integer(250))
        });
        assert_eq!(game.run_command(0, "-save"), ["This is too much for a code."]);

        let mut game = Game::start(map, &[PLAYER_NAME], game.into_disks());
        game.set_hook("SavestoneOnLoad", |_| {});
        assert_eq!(game.run_command(0, "-load"), LOADED_MESSAGES);
        for (index, &number) in (1..).zip(&numbers) {
            assert_eq!(game.clients[0].get_variable("CodeRows", Some(index)), Value::Integer(number));
        }
    }
}
