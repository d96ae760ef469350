//! Tests the APIs for tools: `diff`, `inspect` and JSON conversion.
//!
//! `inspect` reports the stored size of each field. *Exact* JSON has type tags such as `{"$u8": 7}`, and
//! *plain* JSON has none. `convert_value` encodes a value and decodes it, here as the dynamically typed
//! `Value`.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use fastrand::Rng;
use savestone_format::json::{self, Notation};
use savestone_format::{Limits, Value, diff, inspect};

use crate::{convert_value, define_serde_types, encode_to_bytes, random};

define_serde_types! {
    struct Game { walls: Vec<Wall>, doors: BTreeMap<u8, bool>, name: Option<String> }
    struct Wall { noise: u32, health: u16 }
}

fn create_game(wall_count: usize) -> Game {
    let rng = &mut Rng::with_seed(1);
    let walls = (0..wall_count).map(|_| Wall { noise: rng.u32(..), health: 9 }).collect();
    Game { walls, doors: [(1, true), (2, true)].into(), name: Some("Ann".into()) }
}

fn format_json(value: &Value, notation: Notation) -> String {
    let mut text = Vec::new();
    json::write(&mut text, value, notation).unwrap();
    String::from_utf8(text).unwrap()
}

fn parse_json(text: &str) -> Result<Value, String> {
    json::parse(text, &Limits::default()).map_err(|error| error.to_string())
}

#[test]
fn differences_have_paths() {
    let mut new = create_game(3);
    new.walls[1].health = 7;
    new.doors = [(0, true), (2, false)].into();
    new.name = None;
    let mut lines = Vec::new();
    _ = diff(&convert_value(&create_game(3)).unwrap(), &convert_value(&new).unwrap(), |difference| {
        lines.push(difference.to_string());
        ControlFlow::<()>::Continue(())
    });
    let expected = [
        "walls[1].health: 9 -> 7",
        "doors[1]: removed true",
        "doors[2]: true -> false",
        "doors[0]: added true",
        "name: Some(\"Ann\") -> None",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn inspect_attributes_sizes_to_fields() {
    let bytes = encode_to_bytes(&create_game(200_000));
    let fields = inspect(&bytes, &Limits::default().budget(0)).unwrap();
    let find_field = |path: &str| fields.iter().find(|field| field.path.to_string() == path).unwrap();
    assert_eq!(
        (find_field("walls").count, find_field("walls[].noise").count, find_field("name").count),
        (1, 200_000, 1)
    );
    // `noise` is 4 incompressible bytes for each of the 200,000 walls, and `health` compresses to almost
    // nothing.
    assert!(
        (795_000..805_000).contains(&find_field("walls[].noise").bytes)
            && find_field("walls[].health").bytes < 500
    );
    // The root accounts for the entire document, except for rounding and framing.
    assert!(find_field("").bytes.abs_diff(bytes.len() as u64) < 50);
}

#[test]
fn exact_json_keeps_every_type_and_bit() {
    for seed in 0..2000 {
        let value = random::generate_value(&mut Rng::with_seed(seed), 4);
        let text = format_json(&value, Notation::Exact);
        assert_eq!(parse_json(&text), Ok(value.clone()), "seed {seed}: {text}");
        let plain = format_json(&value, Notation::Plain);
        serde_json::from_str::<serde::de::IgnoredAny>(&plain).unwrap();
        assert!(!(plain + &text).contains('\u{9b}'), "seed {seed}: a control character is not escaped");
    }
}

#[test]
fn plain_json_is_what_serde_json_writes() {
    let value = (create_game(2), Ok::<f32, ()>(0.1), 'x', ());
    let text = format_json(&convert_value(&value).unwrap(), Notation::Plain);
    assert_eq!(text.replace([' ', '\n'], ""), serde_json::to_string(&value).unwrap());
}

#[test]
fn lossy_or_too_deep_json_is_rejected() {
    assert_eq!(
        parse_json(r#"{"$savestone": {"hp": [{"$u8": 300}]}}"#).unwrap_err(),
        "300 does not fit u8 at line 1 column 35"
    );
    assert_eq!(
        parse_json(r#"{"$savestone": {"$f32": 1e60}}"#).unwrap_err(),
        "1e60 does not fit f32 at line 1 column 29"
    );
    assert!(
        parse_json("[\"1\\\"\",\n18446744073709551616]")
            .unwrap_err()
            .starts_with("line 2 has an integer beyond 64 bits")
    );
    assert_eq!(
        parse_json(&"[".repeat(1_000_000)).unwrap_err(),
        "line 1 is nested more than 2048 levels deep"
    );
    parse_json(&("[".repeat(2048) + &"]".repeat(2048))).unwrap();
}

#[test]
fn long_list_is_printed_in_order_and_an_output_error_is_returned() {
    let game = create_game(10_000);
    let value: Value = convert_value(&game).unwrap();
    let text = format_json(&value, Notation::Plain);
    assert!(text == serde_json::to_string_pretty(&game).unwrap());
    assert!(parse_json(&format_json(&value, Notation::Exact)).unwrap() == value);

    let mut short_buffer = vec![0; text.len() / 2];
    let error = json::write(&mut &mut short_buffer[..], &value, Notation::Plain).unwrap_err();
    assert_eq!(error.kind(), std::io::ErrorKind::WriteZero);
}
