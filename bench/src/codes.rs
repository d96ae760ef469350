//! The `codes` suite: measures the length of save codes, how typos are detected and repaired, and throughput.
//!
//! A *save code* is a short text that encodes a value for one player name, with the fields that a TOML
//! *schema* declares. Its *tag* is a keyed hash that prevents forgery. The baselines are *classic*, an older
//! format of Warcraft III maps, and Riot Games' deck codes for Legends of Runeterra. ORPG means online
//! role-playing game. `decks` is an optional file of real decks, one JSON object on each line, and `targets`
//! collects the pass or fail result of each threshold.

use std::path::Path;

use fastrand::Rng;
use savestone_code::{Codec, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::targets::Targets;
use crate::timing::{compute_median, measure_ms};

const PLAYER: &str = "Ann#1234";
const FACTIONS: [&str; 11] = ["DE", "FR", "IO", "NX", "PZ", "SI", "BW", "MT", "SH", "BC", "RU"];

#[derive(Serialize, Deserialize)]
struct Hero {
    hero: String,
    level: u8,
    items: [Option<String>; 6],
    gold: u32,
    lumber: u32,
}

/// Returns the codec of `examples/codes/{name}.toml`, with the TOML in `extra_settings` prepended.
fn load_example_codec(name: &str, extra_settings: &str) -> Codec {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../examples/codes/{name}.toml"));
    let schema =
        Schema::parse(&format!("{extra_settings}\n{}", std::fs::read_to_string(path).unwrap())).unwrap();
    schema.codec(&schema.release("").unwrap().lock).unwrap()
}

/// Returns the number of characters in the code for `value`, excluding dashes.
fn measure_code_length(codec: &Codec, value: &impl Serialize) -> f64 {
    codec.encode(value, PLAYER).unwrap().replace('-', "").len() as f64
}

fn compute_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

fn generate_hero(rng: &mut Rng) -> Hero {
    let heroes = ["Paladin", "Archmage", "Mountain King", "Blood Mage"];
    let items = [
        "Dust of Appearance",
        "Potion of Speed",
        "Ring of the Archmagi",
        "Mantle of Intelligence +3",
        "Healing Salve",
    ];
    Hero {
        hero: heroes[rng.usize(..4)].to_owned(),
        level: rng.u8(1..=10),
        items: std::array::from_fn(|_| items.get(rng.usize(..6)).map(ToString::to_string)),
        gold: rng.u32(..=1_000_000),
        lumber: rng.u32(..=1_000_000),
    }
}

/// Returns a deck of 40 cards from two factions and `set_count` sets, and the length of its code in Riot's
/// format.
fn generate_deck(rng: &mut Rng, set_count: u32, max_card_number: u32) -> (Json, f64) {
    let factions = rng.choose_multiple(FACTIONS, 2);
    let mut remaining_card_count = 40;
    let mut groups = std::collections::BTreeMap::<_, std::collections::BTreeMap<u32, u32>>::new();
    while remaining_card_count > 0 {
        let cards = groups.entry((rng.u32(1..=set_count), factions[rng.usize(..2)])).or_default();
        cards.entry(rng.u32(1..=max_card_number)).or_insert_with(|| {
            let copies = [3, 3, 3, 3, 2, 2, 1][rng.usize(..7)].min(remaining_card_count);
            remaining_card_count -= copies;
            copies
        });
    }
    // Riot's format: a version byte and three counts; then for each number of copies, a header of three bytes
    // for each set and faction, and a varint for each card. All in base 32.
    let bytes = groups.values().map(|cards| {
        let headers =
            (1..=3).filter(|copies| cards.values().any(|card_copies| card_copies == copies)).count();
        3 * headers + cards.keys().map(|&number| if number < 128 { 1 } else { 2 }).sum::<usize>()
    });
    let riot_length = ((4 + bytes.sum::<usize>()) * 8).div_ceil(5) as f64;
    let groups = groups.iter().map(|((set, faction), cards)| {
        let cards: Json =
            cards.iter().map(|(number, copies)| json!({"number": number, "copies": copies})).collect();
        json!({"set": set, "faction": faction, "cards": cards})
    });
    (json!({"groups": groups.collect::<Json>()}), riot_length)
}

fn measure_lengths(heroes: &[Hero], decks: Option<&Path>, targets: &mut Targets) {
    let find_max_length =
        |codec: Codec| heroes.iter().map(|hero| measure_code_length(&codec, hero)).fold(0.0, f64::max);
    println!("classic hero: {} characters", find_max_length(load_example_codec("classic", "")));
    targets.check_max("hero, longest code", find_max_length(load_example_codec("hero", "")), 23.0);
    targets.check_max(
        "hero with a tag of 5 bits, longest code",
        find_max_length(load_example_codec("hero", "tag_bits = 5")),
        18.0,
    );
    let new_hero = json!({
        "hero": 73, "position": {"x": 64_000, "y": 64_000}, "experience": 0, "gold": 0,
        "quests": vec![false; 60], "equipment": vec![(); 12], "bag": vec![(); 36],
    });
    targets.check_max(
        "new ORPG hero, longest code",
        measure_code_length(&load_example_codec("orpg", ""), &new_hero),
        28.0,
    );

    let codec = load_example_codec("deck", "");
    let rng = &mut Rng::with_seed(1);
    match decks.map(|path| std::fs::read_to_string(path).unwrap()) {
        Some(lines) => {
            let decks: Vec<Json> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
            println!(
                "real decks: Riot's mean is {:.1}",
                compute_mean(decks.iter().map(|deck| deck["riot_code"].as_str().unwrap().len() as f64))
            );
            targets.check_max(
                "real decks, mean length",
                compute_mean(decks.iter().map(|deck| measure_code_length(&codec, &deck["value"]))),
                36.0,
            );
        }
        None => println!("real decks: not measured; name a file of them with --decks"),
    }
    for (set_count, max_card_number) in [(1, 250), (4, 130), (9, 250), (20, 999)] {
        let decks: Vec<_> = (0..2000)
            .map(|_| generate_deck(rng, set_count, max_card_number))
            .map(|(deck, riot_length)| (measure_code_length(&codec, &deck), riot_length))
            .collect();
        let name = format!("generated decks of {set_count} sets, numbers to {max_card_number}");
        println!(
            "{name}: mean {:.1}, Riot's {:.1}",
            compute_mean(decks.iter().map(|deck| deck.0)),
            compute_mean(decks.iter().map(|deck| deck.1))
        );
        targets.check_max(
            &format!("{name}, worst length over Riot's"),
            decks.iter().map(|(length, riot_length)| length / riot_length).fold(0.0, f64::max),
            0.999,
        );
    }
}

/// Modifies a code at a random position. The last parameter is the alphabet.
type ApplyTypo = fn(&mut Vec<u8>, &mut Rng, &[u8]);

fn measure_typos(heroes: &[Hero], targets: &mut Targets) {
    fn replace_characters<const COUNT: usize>(code: &mut Vec<u8>, rng: &mut Rng, alphabet: &[u8]) {
        for index in rng.choose_multiple(0..code.len(), COUNT) {
            let others: Vec<u8> = alphabet.iter().copied().filter(|&other| other != code[index]).collect();
            code.splice(index..=index, rng.choice(others));
        }
    }
    fn swap_characters<const GAP: usize>(code: &mut Vec<u8>, rng: &mut Rng, _: &[u8]) {
        let index = rng.usize(GAP..code.len());
        code.splice(index - GAP..=index, code[index - GAP..=index].iter().rev().copied().collect::<Vec<_>>());
    }
    let typo_kinds: [(&str, ApplyTypo); 8] = [
        ("one wrong", replace_characters::<1>),
        ("two wrong", replace_characters::<2>),
        ("three wrong", replace_characters::<3>),
        ("neighbours swapped", swap_characters::<1>),
        ("swapped across one", swap_characters::<2>),
        ("one dropped", |code, rng, _| _ = code.remove(rng.usize(..code.len()))),
        ("one doubled", |code, rng, _| {
            let index = rng.usize(..code.len());
            code.insert(index, code[index]);
        }),
        ("one added at the end", |code, rng, alphabet| code.extend(rng.choice(alphabet))),
    ];
    let formats = [
        (load_example_codec("hero", "group = 0"), "0123456789ABCDEFGHJKMNPQRSTVWXYZ"),
        (load_example_codec("classic", "group = 0"), "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
    ];
    println!(
        "\n{:<22}{:>12}{:>12}{:>20}{:>20}",
        "typo", "accepted", "repaired", "classic: accepted", "classic: repaired"
    );
    for (name, apply_typo) in typo_kinds {
        let [[accepted, repaired], classic] = formats.each_ref().map(|(codec, alphabet)| {
            let rng = &mut Rng::with_seed(1);
            let mut typo_count = 0;
            let mut accepted_count = 0;
            let mut repaired_count = 0;
            for hero in heroes {
                let code = codec.encode(hero, PLAYER).unwrap();
                let mut typed = code.clone().into_bytes();
                apply_typo(&mut typed, rng, alphabet.as_bytes());
                // Swapping two equal characters changes nothing.
                if typed == code.as_bytes() {
                    continue;
                }
                typo_count += 1;
                match codec.decode::<Hero>(str::from_utf8(&typed).unwrap(), PLAYER) {
                    Ok(_) => accepted_count += 1,
                    Err(error) if error.suggestion() == Some(&code) => repaired_count += 1,
                    Err(_) => {}
                }
            }
            [accepted_count, repaired_count].map(|count| 100.0 * (f64::from(count) / f64::from(typo_count)))
        });
        println!("{name:<22}{accepted:>11.2}%{repaired:>11.2}%{:>19.2}%{:>19.2}%", classic[0], classic[1]);
        targets.check_max(&format!("{name}, per cent accepted"), accepted, 0.0);
    }
    println!();
}

pub fn run_suite(decks: Option<&Path>, targets: &mut Targets) {
    let rng = &mut Rng::with_seed(1);
    let heroes: Vec<Hero> = (0..20_000).map(|_| generate_hero(rng)).collect();
    if targets.matches_filter("lengths") {
        measure_lengths(&heroes, decks, targets);
    }
    if targets.matches_filter("typos") {
        measure_typos(&heroes, targets);
    }

    let codec = load_example_codec("hero", "");
    let codes: Vec<String> = heroes.iter().map(|hero| codec.encode(hero, PLAYER).unwrap()).collect();
    // Operations per millisecond, which is thousands per second.
    let measure_rate = |work: &dyn Fn() -> usize| {
        compute_median((0..9).map(|_| measure_ms(work)).map(|(time, count)| count as f64 / time))
    };
    let encode_rate = measure_rate(&|| heroes.iter().flat_map(|hero| codec.encode(hero, PLAYER)).count());
    let decode_rate =
        measure_rate(&|| codes.iter().flat_map(|code| codec.decode::<Hero>(code, PLAYER)).count());
    targets.check_min("thousands of hero codes written a second", encode_rate, 300.0);
    targets.check_min("thousands of hero codes read a second", decode_rate, 300.0);
}
