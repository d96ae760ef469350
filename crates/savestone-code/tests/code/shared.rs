//! Tests the preset for codes that are copied instead of typed, `shared = true`, on random decks of cards.

use std::collections::BTreeSet;

use fastrand::Rng;
use savestone_code::Schema;
use serde_json::{Value as Json, json};

use crate::support::{create_codec, release_versions};

/// Returns a deck for the shared template, with its cards in the order in which they decode.
fn generate_deck(rng: &mut Rng, card_count: usize) -> Json {
    let mut ids = BTreeSet::new();
    while ids.len() < card_count {
        ids.insert(rng.u32(1..=131_071));
    }
    let cards: Vec<Json> = ids.into_iter().map(|id| json!({"id": id, "copies": rng.u8(1..=2)})).collect();
    json!({"format": rng.u8(..=4), "hero": rng.u32(..=131_071), "cards": cards})
}

#[test]
fn random_decks_are_short_and_url_safe() {
    let codec = create_codec(&Schema::format_shared_template("deck"));
    let rng = &mut Rng::with_seed(1);
    for (card_count, max_length) in [(0, 12), (18, 56), (30, 84), (40, 106)] {
        for _ in 0..300 {
            let deck = generate_deck(rng, card_count);
            let code = codec.encode(&deck, "").unwrap();
            assert!(
                code.len() <= max_length && code.bytes().all(|byte| byte.is_ascii_alphanumeric()),
                "{code}"
            );
            assert_eq!(codec.decode::<Json>(&code, "").unwrap().value, deck);
        }
    }
}

#[test]
fn any_one_wrong_character_is_an_error() {
    let codec = create_codec(&Schema::format_shared_template("deck"));
    let code = codec.encode(&generate_deck(&mut Rng::with_seed(2), 18), "").unwrap();
    for (index, original) in code.char_indices() {
        for substitute in (' '..='~').chain(['\n', '。']).filter(|&substitute| substitute != original) {
            let typed = format!("{}{substitute}{}", &code[..index], &code[index + 1..]);
            assert!(codec.decode::<Json>(&typed, "").is_err(), "{typed:?}");
        }
    }
}

#[test]
fn shared_codes_are_stable_and_load_after_a_secret_is_added() {
    let shared = "name = 'deck'\nshared = true\nfields.hero.range = [0, 999]";
    let private = shared.replace("shared = true", "secret = 'sixteen letters or more'");
    let codecs = release_versions([shared, &private]).unwrap();
    let code = "JQ8GJAJ";
    assert_eq!(codecs[0].encode(&json!({"hero": 637}), "").unwrap(), code);
    assert_eq!(codecs[1].decode::<Json>(code, "").unwrap().value, json!({"hero": 637}));
}
