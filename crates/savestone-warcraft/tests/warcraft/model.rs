//! A seeded model test: random games of picks, saves, loads, restores and replays must lose no hero.
//!
//! Each hero that the player picks has its own strength, which identifies it in every code. After each
//! command, the test reads the player's files and checks them against the model. A *slot* is a numbered save,
//! and the *history* has the replaced codes as numbered entries. At the end, each hero's best code is loaded
//! with chat commands alone.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::Value as Json;
use warcraft_simulator::{Disk, Game, Map, Recording, Unit};

use crate::support::*;
use crate::types::get_seed_range;

const SLOT_COUNT: usize = 3;
/// The maximum level in the games that have one.
const LEVEL_CAP: i32 = 10;

#[derive(Debug, Clone)]
enum Step {
    Pick(Unit),
    GainLevels(i32),
    Morph,
    Chat(String),
}

/// A hero's strength, which identifies it, and its experience.
type Progress = (i64, i64);

/// Returns the code in each file whose path has `prefix` before a number, by that number.
fn read_codes(disk: &Disk, prefix: &str) -> BTreeMap<usize, String> {
    let parse_file = |(path, script): (&String, &String)| {
        let number = path.split_once(prefix)?.1.strip_suffix("-1.pld")?.parse().ok()?;
        Some((number, script.split_once("\"=")?.1.split_once('"')?.0.to_owned()))
    };
    disk.iter().filter_map(parse_file).collect()
}

fn read_slots(disk: &Disk) -> BTreeMap<usize, String> {
    read_codes(disk, "\\slot ")
}

fn read_history(disk: &Disk) -> BTreeMap<usize, String> {
    read_codes(disk, "\\history\\Savestone ")
}

fn get_progress(hero: &Unit) -> Progress {
    (hero.attributes[0].into(), hero.experience.into())
}

fn apply_step(game: &mut Game, step: &Step) -> Vec<String> {
    let hero = list_units(game, 0).pop();
    match (step, hero) {
        (Step::Chat(line), _) => return game.run_command(0, line),
        (Step::Pick(new_hero), _) => pick_hero(game, new_hero.clone()),
        (Step::GainLevels(count), Some(hero)) => {
            let max_level = game.clients[0].state.rules.max_hero_level.unwrap_or(100);
            set_level(game, max_level.min(hero.level + count));
        }
        (Step::Morph, Some(_)) => morph_hero(game, "H002"),
        (_, None) => {}
    }
    Vec::new()
}

struct Model<'a> {
    fixture: &'a Fixture,
    map: &'a Map,
    rng: Rng,
    disk: Disk,
    hero_count: i32,
    shown_codes: Vec<String>,
    /// By strength: the most experience with which a hero has been saved, or replaced by a load.
    best_experience: BTreeMap<i64, i64>,
    /// The level cap, steps and sync messages of each finished game.
    replays: Vec<(Option<i32>, Vec<Step>, Recording)>,
}

impl Model<'_> {
    fn decode_progress(&self, code: &str) -> Progress {
        let value = self.fixture.codec.decode::<Json>(code, PLAYER_NAME).unwrap().value;
        (value["strength"].as_i64().unwrap(), value["experience"].as_i64().unwrap())
    }

    fn generate_step(&mut self) -> Step {
        let slot = self.rng.usize(1..=SLOT_COUNT);
        let entry = self.rng.usize(1..=read_history(&self.disk).len() + 1);
        Step::Chat(match self.rng.u8(..20) {
            0..3 => {
                self.hero_count += 1;
                return Step::Pick(Unit { attributes: [self.hero_count, 0, 0], ..make_hero("Hpal", 1) });
            }
            3..8 => return Step::GainLevels(self.rng.i32(1..8)),
            8 => return Step::Morph,
            9..14 => "-save".to_owned(),
            14 => format!("-save {slot}"),
            15 | 16 => format!("-load {slot}"),
            17 => format!("-load {}", self.rng.choice(&self.shown_codes).map_or("", String::as_str)),
            18 => format!("-restore {entry}"),
            _ => format!("-restore {entry} {slot}"),
        })
    }

    fn require_progress(&mut self, (strength, experience): Progress) {
        let best_experience = self.best_experience.entry(strength).or_default();
        *best_experience = experience.max(*best_experience);
    }

    /// Checks the slots that `step` has changed from `self.disk` to `new_disk`.
    fn check_slot_changes(&self, step: &Step, new_disk: &Disk) {
        let new_slots = read_slots(new_disk);
        for (slot, old_code) in read_slots(&self.disk) {
            if new_slots[&slot] == old_code {
                continue;
            }
            assert!(
                read_history(new_disk).values().any(|code| *code == old_code),
                "{step:?} discarded slot {slot}"
            );
            let Step::Chat(line) = step else { panic!("{step:?} changed slot {slot}") };
            let is_named = *line == format!("-save {slot}")
                || (line.starts_with("-restore") && line.split(' ').nth(2) == Some(&slot.to_string()));
            let [(old_hero, old_experience), (new_hero, new_experience)] =
                [&old_code, &new_slots[&slot]].map(|code| self.decode_progress(code));
            let is_continuation = line == "-save" && new_hero == old_hero && new_experience >= old_experience;
            assert!(is_named || is_continuation, "{line} replaced the hero in slot {slot}");
        }
    }

    fn play_game(&mut self) {
        let level_cap = if self.rng.u8(..3) == 0 { Some(LEVEL_CAP) } else { None };
        let mut game = start_with_disk(self.map, self.disk.clone());
        game.run_on_all_clients(|client| client.state.rules.max_hero_level = level_cap);
        let mut steps = Vec::new();
        for _ in 0..self.rng.usize(3..16) {
            let step = self.generate_step();
            let old_units = game.clients[0].state.units.clone();
            let messages = apply_step(&mut game, &step);
            for (handle, hero) in old_units {
                let is_saved = messages.first().is_some_and(|message| message == "Your save code:");
                let is_replaced =
                    matches!(step, Step::Chat(_)) && !game.clients[0].state.units.contains_key(&handle);
                if is_saved {
                    self.shown_codes.push(join_code_parts(&messages[1..2]));
                }
                if is_saved || (is_replaced && hero.experience > 0) {
                    self.require_progress(get_progress(&hero));
                }
            }
            self.check_slot_changes(&step, &game.clients[0].disk);
            self.disk = game.clients[0].disk.clone();
            steps.push(step);
        }
        self.replays.push((level_cap, steps, game.recording));
    }

    fn watch_replay(&mut self) {
        let Some((level_cap, steps, recording)) = self.rng.choice(&self.replays) else { return };
        let mut game =
            Game::start_replay(self.map, &[PLAYER_NAME, "Bob"], vec![self.disk.clone()], recording.clone());
        game.run_on_all_clients(|client| client.state.rules.max_hero_level = *level_cap);
        for step in steps {
            apply_step(&mut game, step);
        }
        assert!(game.clients[0].disk == self.disk, "the replay of {steps:?} changed a file");
    }

    /// Loads the best code of each hero, from a slot or from the history.
    fn check_heroes_are_loadable(&self) {
        for (&strength, &experience) in &self.best_experience {
            let find_number = |codes: BTreeMap<usize, String>| {
                let mut matches = codes
                    .into_iter()
                    .filter(|(_, code)| self.decode_progress(code) == (strength, experience));
                matches.next().map(|(number, _)| number)
            };
            let mut game = start_with_disk(self.map, self.disk.clone());
            let slot = find_number(read_slots(&self.disk)).unwrap_or_else(|| {
                let entry = find_number(read_history(&self.disk))
                    .unwrap_or_else(|| panic!("hero {strength} is lost"));
                game.run_command(0, &format!("-restore {entry} 1"));
                1
            });
            assert_eq!(game.run_command(0, &format!("-load {slot}")), LOADED_MESSAGES);
            assert_eq!(get_progress(&list_units(&game, 0)[0]), (strength, experience));
        }
    }
}

#[test]
fn random_games_lose_no_hero() {
    let fixture = Fixture::from_hero_settings(&format!("slots = {SLOT_COUNT}"));
    let mut checked_hero_count = 0;
    for seed in get_seed_range(16) {
        println!("seed {seed}");
        let [lua_disk, jass_disk] = fixture.get_maps().map(|map| {
            let mut model = Model {
                fixture: &fixture,
                map,
                rng: Rng::with_seed(seed),
                disk: Disk::new(),
                hero_count: 0,
                shown_codes: Vec::new(),
                best_experience: BTreeMap::new(),
                replays: Vec::new(),
            };
            for _ in 0..10 {
                model.play_game();
                if model.rng.u8(..3) == 0 {
                    model.watch_replay();
                }
            }
            model.check_heroes_are_loadable();
            checked_hero_count += model.best_experience.len();
            model.disk
        });
        assert!(lua_disk == jass_disk, "the two scripts wrote different files");
    }
    assert!(checked_hero_count > 100, "only {checked_hero_count} heroes were checked");
}
