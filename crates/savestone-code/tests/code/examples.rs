//! Checks the code lengths and the behaviour of the schemas in `examples/codes`, and the classic format.
//!
//! A *schema* defines the fields of a save code, and its *lock file* records its released versions. A code
//! has a *tag*, a keyed hash that binds it to a player, and `NotYours` is a tag mismatch. A long code is
//! split into *parts*, labelled as in `2/3`. The *classic* format is that of Effane's Warcraft III tutorial:
//! it has no tag, and writes a code in one of several alphabets (*sets*).

use savestone_code::{CodeError, Codec, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::support::{PLAYER, count_digits, create_codec, decode_json};

/// Expands to the text of an example schema and of its lock file.
macro_rules! include_example {
    ($name:literal) => {
        (
            include_str!(concat!("../../../../examples/codes/", $name, ".toml")),
            include_str!(concat!("../../../../examples/codes/", $name, ".lock")),
        )
    };
}

fn load_codec((schema, lock): (&str, &str)) -> Codec {
    Codec::new(schema, lock).unwrap()
}

fn load_classic_vectors() -> Vec<Json> {
    include_str!("../vectors/classic.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Hero {
    hero: Class,
    level: u8,
    items: [Option<String>; 6],
    gold: u32,
    lumber: u32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Class {
    #[serde(rename = "Blood Mage")]
    BloodMage,
}

/// Returns the hero whose fields all have their maximum value, which gives the longest code.
fn make_max_hero() -> Hero {
    let items = std::array::from_fn(|_| Some("Healing Salve".to_owned()));
    Hero { hero: Class::BloodMage, level: 10, items, gold: 1_000_000, lumber: 1_000_000 }
}

#[test]
fn hero_code_has_23_characters_or_18_with_a_small_tag() {
    let small_tag_schema = format!("tag_bits = 5\n{}", include_example!("hero").0);
    assert!(Schema::parse(&small_tag_schema).unwrap().explain("").unwrap().random_odds >= 1e6);
    for (codec, max_length) in
        [(load_codec(include_example!("hero")), 23), (create_codec(&small_tag_schema), 18)]
    {
        let code = codec.encode(&make_max_hero(), PLAYER).unwrap();
        assert_eq!(
            (count_digits(&code), codec.decode(&code, PLAYER).unwrap().value),
            (max_length, make_max_hero())
        );
        for vector in load_classic_vectors() {
            let code = codec.encode(&vector["value"], PLAYER).unwrap();
            assert!(
                count_digits(&code) <= max_length && decode_json(&codec, &code).unwrap() == vector["value"],
                "{vector}"
            );
        }
    }
}

#[test]
fn code_is_bound_to_its_player_and_its_secret() {
    let (schema, lock) = include_example!("hero");
    assert!(Schema::parse(schema).unwrap().explain(lock).unwrap().forgery_odds > 1e9);
    let codec = load_codec((schema, lock));
    let other_secret_codec = create_codec(&schema.replace("secret = \"", "secret = \"x"));
    let names = ["", "Ann#1234", "ann#1234", "Аня#1", "Ѱня#1", "철수#1", "영희#1", "一#1", "帀#1", "Zoë"];
    for owner in names {
        let code = codec.encode(&make_max_hero(), owner).unwrap();
        for player in names {
            let expected = if player == owner { None } else { Some(CodeError::NotYours) };
            assert_eq!(codec.decode::<Hero>(&code, player).err(), expected, "{owner}, {player}");
        }
        assert_eq!(other_secret_codec.decode::<Hero>(&code, owner), Err(CodeError::NotYours));
    }
    assert_eq!(codec.encode(&make_max_hero(), " Zoe\u{308}\r\n"), codec.encode(&make_max_hero(), "Zoë"));
}

#[test]
fn incrementing_a_field_changes_every_character_position() {
    let codec = load_codec(include_example!("hero"));
    let codes: Vec<String> = (0..200)
        .map(|gold| codec.encode(&Hero { gold, ..make_max_hero() }, PLAYER).unwrap().replace('-', ""))
        .collect();
    // A code has 23 characters. A random one of 32 characters differs in about 193 of the 199 adjacent pairs.
    for index in 0..23 {
        let change_count =
            codes.windows(2).filter(|pair| pair[0].as_bytes()[index] != pair[1].as_bytes()[index]).count();
        assert!(change_count > 180, "character {index} changed {change_count} times");
    }
}

#[test]
fn classic_vectors_encode_and_decode_exactly() {
    let codec = load_codec(include_example!("classic"));
    assert_eq!(load_classic_vectors().len(), 20);
    for vector in load_classic_vectors() {
        let code =
            codec.encode_in_set(&vector["value"], "", vector["set"].as_u64().unwrap() as usize).unwrap();
        assert_eq!(code, vector["code"]);
        let decoded = codec.decode::<Json>(&format!("-load {}", code.to_lowercase()), "").unwrap();
        assert_eq!((&decoded.value, decoded.is_authenticated), (&vector["value"], false));
    }
    // Effane's implementation accepts both. The first has an extra digit, and the second an unknown hero.
    for invalid_code in ["1-ABAB-AAAA-AAAA-AAAA-AAAA-AAAA-AC", "1-AFAB-AAAA-AAAA-AAAA-AAAA-AAAA-G"] {
        assert!(
            matches!(decode_json(&codec, invalid_code), Err(CodeError::Mistyped { .. })),
            "{invalid_code}"
        );
    }
}

#[test]
fn classic_format_supports_optional_records_variable_lists_and_a_name_check() {
    let codec = create_codec(
        r#"name = "party"
        classic = { alphabet = "0123456789", sets = ["9876543210"], name_check = "xABC" }
        catalogs = { items = ["Salve", "Ring"] }
        [types.item]
        fields = { kind = "items", charges = { range = [0, 20] } }
        optional = true
        [fields]
        heroes = { list = { fields = { level = { range = [1, 9] }, item = "item" } }, length = [1, 3] }"#,
    );
    let party = json!({"heroes": [{"level": 7, "item": {"kind": "Ring", "charges": 12}}, {"level": 1, "item": null}]});
    // The digits are 2 7212 1000, whose sum is 15; B and c add 2 and 3.
    assert_eq!(codec.encode(&party, "Bc?").unwrap(), "1-7278-7899-99");
    assert_eq!(codec.decode::<Json>("1-7278-7899-99", "Bc?").unwrap().value, party);
    codec.decode::<Json>("1-7278-7899-99", "A").unwrap_err();
}

#[test]
fn new_orpg_hero_has_28_characters_and_a_full_one_splits_into_parts() {
    let codec = load_codec(include_example!("orpg"));
    let make_hero = |is_full: bool| {
        let item = if is_full { Some(5000) } else { None };
        let amount = if is_full { 200_000 } else { 0 };
        json!({
            "hero": 73, "position": {"x": 64_000, "y": 64_000}, "experience": amount, "gold": amount,
            "quests": vec![is_full; 60], "equipment": vec![item; 12],
            "bag": vec![item.map(|item| json!({"item": item, "count": 73})); 36],
        })
    };
    assert!(count_digits(&codec.encode(&make_hero(false), PLAYER).unwrap()) <= 28);

    let code = codec.encode(&make_hero(true), PLAYER).unwrap();
    let [part1, part2, part3] = code.lines().collect::<Vec<_>>()[..] else { panic!("{code}") };
    // 121 is the default `line_length`.
    assert!([part1, part2, part3].iter().all(|part| part.len() <= 121) && part2.starts_with("2/3-"));
    assert_eq!(
        decode_json(&codec, &format!("-load {part3}\r\n-LOAD {part1} {part2} {part1}")),
        Ok(make_hero(true))
    );
    assert_eq!(
        decode_json(&codec, &format!("{part3} {part1}")),
        Err(CodeError::MissingPart { part: 2, parts: 3 })
    );
    let wrong_character = if &part2[4..5] == "A" { "B" } else { "A" };
    let mistyped = [&part2[..4], wrong_character, &part2[5..]].concat();
    assert_eq!(
        decode_json(&codec, &mistyped),
        Err(CodeError::Mistyped { position: Some(5), suggestion: None })
    );
    assert_eq!(
        decode_json(&codec, &format!("{part1} {mistyped} {part3}")).unwrap_err().suggestion(),
        Some(&*code)
    );
    assert_eq!(decode_json(&codec, &part2.replacen("2/3", "1/3", 1)).unwrap_err().position(), Some(1));
    for typed in [code.replace(['-', '\n'], ""), code.replace('1', "l").replace('/', " / ")] {
        assert_eq!(decode_json(&codec, &typed), Ok(make_hero(true)), "{typed}");
    }
    let other_code = codec.encode(&make_hero(true), "Bob").unwrap();
    assert_eq!(
        decode_json(&codec, &format!("{part1} {}", other_code.lines().next().unwrap())),
        Err(CodeError::MixedParts)
    );
}

#[test]
fn deck_code_does_not_depend_on_element_order() {
    let codec = load_codec(include_example!("deck"));
    let make_group = |set, faction, numbers: &[u32]| json!({"set": set, "faction": faction, "cards": Vec::from_iter(numbers.iter().map(|number| json!({"number": number, "copies": number % 3 + 1})))});
    let sorted = json!({"groups": [make_group(1, "FR", &[3, 4, 999]), make_group(20, "DE", &[1])]});
    let code = codec
        .encode(&json!({"groups": [make_group(20, "DE", &[1]), make_group(1, "FR", &[999, 3, 4])]}), "")
        .unwrap();
    assert_eq!(codec.encode(&sorted, "").unwrap(), code);
    assert_eq!(codec.decode::<Json>(&code, "").unwrap().value, sorted);
    let duplicate_key_error =
        codec.encode(&json!({"groups": [make_group(1, "FR", &[3, 4, 3])]}), "").unwrap_err();
    assert_eq!(duplicate_key_error.to_string(), "groups[0].cards: elements 0 and 2 have the same key");
}
