//! Fixtures and helper functions that the test modules share.
//!
//! A *schema* is the TOML that declares the fields of a save code, and *releasing* it appends a version to
//! its *lock* file. A *script* is the save system that is generated from both, in Lua or JASS. `Map` and
//! `Game` belong to the Warcraft III simulator that runs it. A *part* is one line of a long code.

use savestone_code::{Codec, Schema};
use savestone_warcraft::{Language, build};
use warcraft_simulator::{Disk, EditorVariable, Game, Item, Map, Unit, get_required_experience};

pub const PLAYER_NAME: &str = "Ann#1234";
pub const TEST_SECRET: &str = "the public secret of the tests";
/// The messages that a player sees after a successful load.
pub const LOADED_MESSAGES: [&str; 1] = ["Your code is loaded."];

pub const HERO_SCHEMA_BODY: &str = "[catalogs]
    heroes = [{ name = 'Paladin', id = 'Hpal' }, { name = 'Archmage', id = 'Hamg' }, { name = 'Demon', id = 'H001' }]
    items = [{ name = 'Salve', id = 'hslv' }, { name = 'Wand', id = 'will' }, { name = 'Tome', id = 'tstr' }]
    skills = [{ name = 'Light', id = 'AHhb' }, { name = 'Shield', id = 'AHds' }]
    [fields]
    hero = 'heroes'
    experience = { range = [0, 999999] }
    strength = { range = [0, 999] }
    items = { list = { fields = { item = 'items', charges = { range = [0, 99] } }, optional = true }, length = 6 }
    skills = { list = { fields = { skill = 'skills', level = { range = [1, 9] } } }, length = [0, 2] }
    gold = { range = [0, 2000000] }
    [warcraft.bind]
    hero = 'type'
    experience = 'experience'
    strength = 'strength'
    items = { item = 'item', charges = 'charges' }
    skills = { skill = 'ability', level = 'ability level' }
    gold = 'gold'";

/// A released schema: its Rust codec, and a map with its script in each language.
pub struct Fixture {
    pub codec: Codec,
    pub lua_map: Map,
    pub jass_map: Map,
    schema: Schema,
    /// The text of the lock file.
    pub lock: String,
}

fn build_map(schema: &Schema, lock: &str, language: Language) -> Map {
    let script = build(schema, lock, language).unwrap();
    let variables = script.variables.iter().map(|variable| EditorVariable {
        name: variable.name.clone(),
        jass_type: variable.get_jass_type(),
        is_array: variable.is_array,
    });
    Map {
        variables: variables.collect(),
        script: script.text,
        is_jass: language != Language::Lua,
        has_jass_helper: language == Language::VJass,
    }
}

impl Fixture {
    /// Releases `schema_text` after the versions in `previous_lock`, and builds both scripts.
    pub fn new(schema_text: &str, previous_lock: &str) -> Self {
        let schema = Schema::parse(schema_text).unwrap();
        let lock = schema.release(previous_lock).unwrap().lock;
        Self {
            codec: schema.codec(&lock).unwrap(),
            lua_map: build_map(&schema, &lock, Language::Lua),
            jass_map: build_map(&schema, &lock, Language::Jass),
            schema,
            lock,
        }
    }

    /// Builds the first version of the schema that [`format_schema`] returns for `body`.
    pub fn from_schema_body(body: &str) -> Self {
        Self::new(&format_schema(body), "")
    }

    /// Reads `<path_stem>.toml` and `<path_stem>.lock`, relative to the repository root.
    pub fn from_files(path_stem: &str) -> Self {
        Self::new(
            &read_repository_file(&format!("{path_stem}.toml")),
            &read_repository_file(&format!("{path_stem}.lock")),
        )
    }

    pub fn build_vjass_map(&self) -> Map {
        build_map(&self.schema, &self.lock, Language::VJass)
    }

    pub fn get_maps(&self) -> [&Map; 2] {
        [&self.lua_map, &self.jass_map]
    }

    /// Builds a schema for one hero with experience, strength, items, abilities and gold. `settings` are lines
    /// of its `[warcraft]` section.
    pub fn from_hero_settings(settings: &str) -> Self {
        Self::from_schema_body(&format!("{HERO_SCHEMA_BODY}\n[warcraft]\n{settings}"))
    }
}

pub fn read_repository_file(relative_path: &str) -> String {
    std::fs::read_to_string(format!("{}/../../{relative_path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Returns the first code block in `language` after `heading` in the Markdown text `page`.
pub fn find_code_block<'a>(page: &'a str, heading: &str, language: &str) -> &'a str {
    let (_, section) = page.split_once(heading).unwrap();
    section.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap()
}

/// Returns a schema that consists of two lines for the name and the secret, followed by `body`.
pub fn format_schema(body: &str) -> String {
    format!("name = 'test'\nsecret = '{TEST_SECRET}'\n{body}")
}

pub fn start_single_player(map: &Map, player_name: &str) -> Game {
    Game::start(map, &[player_name], vec![Disk::new()])
}

/// Starts a game in which player 0 has `disk`. A second client detects any desync that the files cause.
pub fn start_with_disk(map: &Map, disk: Disk) -> Game {
    Game::start(map, &[PLAYER_NAME, "Bob"], vec![disk, Disk::new()])
}

/// Ends `game`, and starts another with the files of player 0.
pub fn start_next_game(map: &Map, game: Game) -> Game {
    start_with_disk(map, game.into_disks().remove(0))
}

/// Returns a hero of player 0, at the position where a load creates one.
pub fn make_hero(raw_code: &str, level: i32) -> Unit {
    let experience = get_required_experience(level);
    Unit { type_id: parse_raw_code(raw_code), level, experience, position: [0.0, -500.0], ..Unit::default() }
}

pub fn make_item(raw_code: &str, charges: i32) -> Option<Item> {
    Some(Item { type_id: parse_raw_code(raw_code), charges })
}

pub fn spawn_unit(game: &mut Game, unit: Unit) {
    game.run_on_all_clients(|client| {
        client.add_unit(unit.clone());
    });
}

/// Replaces all units with `hero`, as a map does when the player picks again.
pub fn pick_hero(game: &mut Game, hero: Unit) {
    game.run_on_all_clients(|client| client.state.units.clear());
    spawn_unit(game, hero);
}

/// Sets the level of every unit.
pub fn set_level(game: &mut Game, level: i32) {
    game.run_on_all_clients(|client| {
        for unit in client.state.units.values_mut() {
            (unit.level, unit.experience) = (level, get_required_experience(level));
        }
    });
}

/// Morphs the first unit into the type `raw_code`.
pub fn morph_hero(game: &mut Game, raw_code: &str) {
    game.run_on_all_clients(|client| {
        let handle = *client.state.units.keys().next().unwrap();
        client.morph_unit(handle, parse_raw_code(raw_code));
    });
}

pub fn list_units(game: &Game, owner: usize) -> Vec<Unit> {
    game.clients[0].state.units.values().filter(|unit| unit.owner == owner).cloned().collect()
}

/// Returns a new game in which slot 1 of player 0 has `hero`.
pub fn start_with_saved_hero(map: &Map, hero: &Unit) -> Game {
    let mut game = start_with_disk(map, Disk::new());
    spawn_unit(&mut game, hero.clone());
    assert_eq!(save_hero(&mut game, "-save"), [format_slot_message(1)]);
    start_next_game(map, game)
}

/// Runs the save `command` for player 0, and returns the messages that follow its one-line code.
#[track_caller]
pub fn save_hero(game: &mut Game, command: &str) -> Vec<String> {
    let messages = game.run_command(0, command);
    assert_eq!(messages[0], "Your save code:");
    messages[2..].to_vec()
}

pub fn format_slot_message(slot: usize) -> String {
    format!("It is also in slot {slot}. In your next game, just type -load {slot}")
}

pub fn format_hero_kept_message(entry: usize) -> String {
    format!("The hero that you were playing is kept. To put it in a slot, type -restore {entry}")
}

/// Converts a four-character raw code, such as `Hpal`, to the game's integer form.
pub fn parse_raw_code(raw_code: &str) -> i32 {
    i32::from_be_bytes(raw_code.as_bytes().try_into().unwrap())
}

/// Converts messages that show `-load <part>` commands to a code with one line for each part.
pub fn join_code_parts(messages: &[String]) -> String {
    messages.concat().replace("-load ", "\n").trim().to_owned()
}

/// Returns the code in the messages of a successful `-save`. Panics on any other messages.
#[track_caller]
pub fn extract_code(messages: &[String]) -> String {
    let [heading, code_messages @ .., _slot_message] = messages else {
        panic!("expected a save code, got {messages:?}")
    };
    assert_eq!(heading, "Your save code:");
    join_code_parts(code_messages)
}

/// Sends a `-load` command for each line of `code`, and returns the response to the last.
pub fn load_code(game: &mut Game, player: usize, code: &str) -> Vec<String> {
    let mut response = Vec::new();
    for line in code.lines() {
        response = game.run_command(player, &format!("-load {line}"));
    }
    response
}
