//! Generates random types in the TOML syntax of save code schemas, each with a generator of valid JSON
//! values, for property tests. A *hint* (`usually`, `odds`) declares which values are probable, and a
//! *catalog* lists the names that a `choice` can have.
//!
//! The schema must define the catalog `things = ["a", "b", "c"]`. An unordered list is always in a field
//! named `bag`, so that a test can find and sort it. The tests of `savestone-warcraft` include this file too.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value as Json, json};

pub type ValueGenerator = Box<dyn Fn(&mut Rng) -> Json>;

/// Returns the seeds of a randomized test. `SAVESTONE_FUZZ_SEEDS` overrides `default_count`, for long runs.
pub fn get_seed_range(default_count: u64) -> std::ops::Range<u64> {
    match std::env::var("SAVESTONE_FUZZ_SEEDS") {
        Ok(count) => 0..count.parse().unwrap(),
        Err(_) => 0..default_count,
    }
}

/// Returns the TOML keys of a random type, and a generator of its values.
///
/// The type is nested at most `depth` levels deep, and its numbers fit in signed integers of `bit_count`
/// bits.
pub fn generate_random_type(rng: &mut Rng, depth: u32, bit_count: u32) -> (String, ValueGenerator) {
    // The first six kinds contain no nested type.
    let kind_count = if depth == 0 { 6 } else { 13 };
    match rng.u8(..kind_count) {
        0 | 1 => generate_integer_type(rng, bit_count),
        2 => ("flag = true".to_owned(), Box::new(|rng| json!(rng.bool()))),
        3 => (
            "range = [-1.5, 2.5], step = 0.05".to_owned(),
            Box::new(|rng| json!(f64::from(rng.i32(-30..=50) * 5) / 100.0)),
        ),
        4 => ("choice = \"things\"".to_owned(), Box::new(|rng| json!(["a", "b", "c"][rng.usize(..3)]))),
        5 => ("text = 3".to_owned(), Box::new(generate_text)),
        6 => generate_optional_type(rng, bit_count),
        7 => generate_record_type(rng, depth, bit_count),
        8 => generate_variants_type(rng, depth, bit_count),
        9 | 10 => generate_list_type(rng, depth, bit_count),
        _ => generate_keyed_list_type(rng, depth, bit_count),
    }
}

/// Returns the keys of a random hint for `min..=max` after a comma, or an empty string.
fn generate_hint(rng: &mut Rng, min: i64, max: i64) -> String {
    let first = rng.i64(min..=max);
    match rng.u8(..6) {
        0 if (0..max).contains(&min) => ", usually = \"small\"".to_owned(),
        1 if min < max => {
            format!(", usually = [{first}, {}], odds = {}", rng.i64(first..=max), rng.u32(1..100))
        }
        _ => String::new(),
    }
}

fn generate_text(rng: &mut Rng) -> Json {
    let length = rng.u8(..4);
    json!(String::from_iter((0..length).map(|_| [rng.alphabetic(), rng.char(..)][rng.usize(..2)])))
}

fn generate_integer_type(rng: &mut Rng, bit_count: u32) -> (String, ValueGenerator) {
    let min = rng.i64(-9..9);
    let random_bits = rng.i64(0..);
    let shift = [0, 30, 45, 58, 61, 63][rng.usize(..6)].max(64 - bit_count);
    let max = min.saturating_add(random_bits >> shift).min(i64::MAX >> (64 - bit_count));
    let generate_value = move |rng: &mut Rng| json!([min, max, rng.i64(min..=max)][rng.usize(..3)]);
    (format!("range = [{min}, {max}]{}", generate_hint(rng, min, max)), Box::new(generate_value))
}

fn generate_optional_type(rng: &mut Rng, bit_count: u32) -> (String, ValueGenerator) {
    let (inner_keys, generate_inner) = generate_random_type(rng, 0, bit_count);
    let hint = [", usually = \"empty\"", ", usually = \"present\"", ""][rng.usize(..3)];
    let generate_value = move |rng: &mut Rng| if rng.bool() { generate_inner(rng) } else { Json::Null };
    (format!("type = {{ {inner_keys} }}, optional = true{hint}"), Box::new(generate_value))
}

fn generate_record_type(rng: &mut Rng, depth: u32, bit_count: u32) -> (String, ValueGenerator) {
    let (z_keys, generate_z) = generate_random_type(rng, depth - 1, bit_count);
    let (y_keys, generate_y) = generate_random_type(rng, depth - 1, bit_count);
    let generate_value = move |rng: &mut Rng| json!({"z": generate_z(rng), "y": generate_y(rng)});
    (format!("fields = {{ z = {{ {z_keys} }}, y = {{ {y_keys} }} }}"), Box::new(generate_value))
}

fn generate_variants_type(rng: &mut Rng, depth: u32, bit_count: u32) -> (String, ValueGenerator) {
    let (payload_keys, generate_payload) = generate_random_type(rng, depth - 1, bit_count);
    let hint = [", usually = \"Off\"", ""][rng.usize(..2)];
    let generate_value =
        move |rng: &mut Rng| if rng.bool() { json!("Off") } else { json!({"On": generate_payload(rng)}) };
    (format!("variants = {{ On = {{ {payload_keys} }}, Off = {{}} }}{hint}"), Box::new(generate_value))
}

/// Generates a record with one list field, which is `bag` if the list is unordered and `row` otherwise.
fn generate_list_type(rng: &mut Rng, depth: u32, bit_count: u32) -> (String, ValueGenerator) {
    let (element_keys, generate_element) = generate_random_type(rng, depth - 1, bit_count);
    let min_length = rng.i64(0..3);
    let is_unordered = rng.bool();
    let max_length = min_length + rng.i64(0..5);
    let field_name = if is_unordered { "bag" } else { "row" };
    let hint = generate_hint(rng, min_length, max_length);
    let list_keys = format!(
        "list = {{ {element_keys} }}, length = [{min_length}, {max_length}], unordered = {is_unordered}"
    );
    let generate_value = move |rng: &mut Rng| {
        let list: Json = (0..rng.i64(min_length..=max_length)).map(|_| generate_element(rng)).collect();
        json!({ field_name: list })
    };
    (format!("fields.{field_name} = {{ {list_keys}{hint} }}"), Box::new(generate_value))
}

/// Generates a record whose field `bag` is an unordered list of records with unique keys.
fn generate_keyed_list_type(rng: &mut Rng, depth: u32, bit_count: u32) -> (String, ValueGenerator) {
    let (rest_keys, generate_rest) = generate_random_type(rng, depth - 1, bit_count);
    let max_id = [5, 6, 40, 1 << 40.min(bit_count - 2)][rng.usize(..4)];
    let key = ["\"id\"", "[\"id\", \"side\"]", "[\"id\", \"rest\"]"][rng.usize(..3)];
    let id_hint = generate_hint(rng, 0, max_id);
    let fields =
        format!("rest = {{ {rest_keys} }}, id = {{ range = [0, {max_id}]{id_hint} }}, side = \"flag\"");
    let list_keys = format!("list.fields = {{ {fields} }}, length = [0, 6], unordered = true, key = {key}");
    let generate_value = move |rng: &mut Rng| {
        let ids: BTreeSet<i64> = (0..rng.u8(..7)).map(|_| rng.i64(0..=max_id)).collect();
        let elements =
            ids.into_iter().map(|id| json!({"id": id, "side": rng.bool(), "rest": generate_rest(rng)}));
        json!({"bag": Json::from_iter(elements)})
    };
    (format!("fields.bag = {{ {list_keys} }}"), Box::new(generate_value))
}
