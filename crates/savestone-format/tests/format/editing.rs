//! Tests that a displayed path finds its value, and that a replacement from text keeps the stored types.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use fastrand::Rng;
use savestone_format::json::{self, Notation};
use savestone_format::{EditError, Limits, Path, Query, Value};

use crate::random::generate_value;
use crate::{convert_value, define_serde_types};

define_serde_types! {
    enum Order { Idle, Guard(u8), Walk { speed: f32 } }
    struct Item { name: String, charges: u8 }
    struct Hero {
        gold: u16,
        id: u64,
        speed: f32,
        name: String,
        initial: char,
        is_alive: bool,
        pet: Option<u8>,
        bag: [Option<Item>; 2],
        orders: Vec<Order>,
        doors: BTreeMap<(i8, String), i128>,
        scores: BTreeMap<u8, u8>,
    }
}

fn create_hero() -> Hero {
    Hero {
        gold: 1,
        id: 2,
        speed: 0.5,
        name: "Ann".into(),
        initial: 'A',
        is_alive: true,
        pet: None,
        bag: [None, Some(Item { name: "salve".into(), charges: 3 })],
        orders: vec![Order::Idle, Order::Guard(1), Order::Walk { speed: 1.0 }],
        doors: [((-1, "a]\"".into()), 0)].into(),
        scores: [(7, 1)].into(),
    }
}

fn set_from_text(root: &mut Value, path: &Path, text: &str) -> Result<(), EditError> {
    let mut child_indices = Vec::new();
    let mut value = &*root;
    for step_index in 0..path.0.len() {
        child_indices.push(value.find_child_index(path, step_index)?);
        value = value.get_child(child_indices[step_index]);
    }
    let replacement = json::parse_replacement(text, value, &Limits::DEFAULT).unwrap();
    root.replace_value(&child_indices, path, replacement)
}

fn edit_hero(path: &str, text: &str) -> Result<Value, EditError> {
    let mut value: Value = convert_value(&create_hero()).unwrap();
    set_from_text(&mut value, &path.parse()?, text)?;
    Ok(value)
}

#[test]
fn replacement_has_the_stored_types() {
    type Change = fn(&mut Hero);
    let cases: [(&str, &str, Change); 20] = [
        ("gold", " 65535 ", |hero| hero.gold = u16::MAX),
        (".id", "18446744073709551615", |hero| hero.id = u64::MAX),
        ("speed", "0.1", |hero| hero.speed = 0.1),
        ("speed", "-inf", |hero| hero.speed = f32::NEG_INFINITY),
        ("name", "007", |hero| hero.name = "007".into()),
        ("name", "null", |hero| hero.name = "null".into()),
        ("[\"name\"]", "\"a\\nb\"", |hero| hero.name = "a\nb".into()),
        ("initial", "é", |hero| hero.initial = 'é'),
        ("is_alive", "False", |hero| hero.is_alive = false),
        ("pet", r#"{"$savestone": {"$some": {"$u8": 4}}}"#, |hero| hero.pet = Some(4)),
        ("bag[1]", "null", |hero| hero.bag[1] = None),
        ("bag.1.charges", "9", |hero| hero.bag[1].as_mut().unwrap().charges = 9),
        ("bag[0]", r#"{"charges": 2, "name": "wand"}"#, |hero| {
            hero.bag[0] = Some(Item { name: "wand".into(), charges: 2 });
        }),
        ("orders[1]", "Idle", |hero| hero.orders[1] = Order::Idle),
        ("orders[0]", r#"{"Walk": {"speed": 0.1}}"#, |hero| hero.orders[0] = Order::Walk { speed: 0.1 }),
        ("orders", r#"["Idle", "Idle", "Idle", {"Guard": 5}]"#, |hero| {
            hero.orders = vec![Order::Idle, Order::Idle, Order::Idle, Order::Guard(5)];
        }),
        (r#"doors[(-1, "a]\"")]"#, "-170141183460469231731687303715884105728", |hero| {
            *hero.doors.values_mut().next().unwrap() = i128::MIN;
        }),
        ("doors", r#"[[[1, "b"], 18446744073709551616]]"#, |hero| {
            hero.doors = [((1, "b".into()), 1 << 64)].into()
        }),
        ("scores[7]", "2", |hero| hero.scores = [(7, 2)].into()),
        ("scores", r#"{"7": 3, "8": 4}"#, |hero| hero.scores = [(7, 3), (8, 4)].into()),
    ];
    for (path, text, change) in cases {
        let mut expected = create_hero();
        change(&mut expected);
        assert_eq!(edit_hero(path, text), Ok(convert_value(&expected).unwrap()), "{path} = {text}");
    }
}

#[test]
fn invalid_path_or_replacement_names_the_cause() {
    for (path, text, expected_start) in [
        ("gold", "65536", "gold: expected an integer from 0 to 65535 (u16), but got 65536"),
        ("gold", "1.5", "gold: expected an integer from 0 to 65535 (u16), but got 1.5"),
        ("gold", "null", "gold: expected an integer"),
        ("speed", "1e39", "speed: expected a number from -3.4028235e38"),
        ("orders[0]", "Guard", "orders[0]: expected the exact name of a variant"),
        ("orders[0]", "idle", "orders[0]: expected the exact name of a variant"),
        ("initial", "AB", "initial: expected one character"),
        (
            "bag[0]",
            r#"{"name": "wand", "charges": 256}"#,
            "bag[0].charges: expected an integer from 0 to 255",
        ),
        ("bag[1]", r#"{"name": "wand"}"#, "bag[1]: expected an object with the fields name, charges"),
        ("bag", "[null]", "bag: expected an array of 2 elements"),
        ("scores", r#"{"7": 1, "07": 2}"#, "scores: expected an object with distinct keys"),
        ("pet", "4", "pet: the save has no such value from which to take the type"),
        ("glod", "1", "the save has no value at glod; its parent has gold, id,"),
        ("orders[3].x", "1", "the save has no value at orders[3]; its parent has the indices 0 to 2"),
        ("bag[1", "1", "the path is invalid: expected `]` at character 6"),
        ("bag..name", "1", "the path is invalid: expected a name at character 5"),
    ] {
        let message = edit_hero(path, text).unwrap_err().to_string();
        assert!(message.starts_with(expected_start), "{path} = {text}: {message}");
    }
}

/// Returns the path of every value below `root`, with that value.
fn list_descendants(root: &Value) -> Vec<(Path, &Value)> {
    let mut descendants = vec![(Path::default(), root)];
    let mut next_index = 0;
    while let Some((path, value)) = descendants.get(next_index).cloned() {
        let child_indices = 0..value.count_children().min(20);
        descendants.extend(
            child_indices.map(|index| (path.join(value.get_child_step(index)), value.get_child(index))),
        );
        next_index += 1;
    }
    descendants
}

#[test]
fn displayed_path_finds_its_value_and_printed_scalar_replaces_itself() {
    let mut checked_count = 0;
    for seed in 0..1000 {
        let root = generate_value(&mut Rng::with_seed(seed), 3);
        for (path, value) in list_descendants(&root).into_iter().take(100) {
            let parsed_path: Path =
                path.to_string().parse().unwrap_or_else(|error| panic!("{path}: {error}"));
            match root.find_value(&parsed_path, 0) {
                Err(EditError::Ambiguous { .. }) => continue,
                result => assert_eq!(result, Ok(value), "seed {seed}: {path}"),
            }
            if value.count_children() == 0 {
                let mut text = Vec::new();
                json::write(&mut text, value, Notation::Plain).unwrap();
                if text == b"null" && matches!(value, Value::Option(Some(_))) {
                    continue;
                }
                let mut edited = root.clone();
                let result = set_from_text(&mut edited, &parsed_path, str::from_utf8(&text).unwrap());
                assert_eq!((result, &edited), (Ok(()), &root), "seed {seed}: {path}");
                checked_count += 1;
            }
        }
    }
    assert!(checked_count > 1000, "only {checked_count} values were checked");
}

#[test]
fn query_matches_names_text_and_equal_numbers() {
    let hero: Value = convert_value(&create_hero()).unwrap();
    for (term, expected) in [
        ("SPEED", &[&[2][..], &[8, 2, 0, 0]][..]),
        ("alv", &[&[7, 1, 0]]),
        (" 0.5", &[&[2]]),
        ("7", &[&[10, 0]]),
        ("charges = 3", &[&[7, 1, 1]]),
        ("0.", &[&[2]]),
        ("guard", &[&[8, 1]]),
    ] {
        let mut matches = Vec::new();
        _ = Query::new(term).search_children(&hero, &mut |indices| {
            matches.push(indices.to_vec());
            ControlFlow::<()>::Continue(())
        });
        assert_eq!(matches, expected, "{term}");
    }
}
