//! Property tests with random schemas and values, and with random edits of schemas, lock files and codes.
//!
//! A *schema* defines the fields of a save code, and a *release* records it as a version in its *lock file*.
//! `generate_random_type` returns the TOML of a type and a generator of its values. `Schema::explain`
//! predicts the length of a code, which includes its version, an authentication *tag* and check digits.

use fastrand::Rng;
use savestone_code::Schema;
use serde_json::{Value as Json, json};

use crate::support::{PLAYER, build_schema, count_digits, create_codec, decode_json};
use crate::types::{ValueGenerator, generate_random_type, get_seed_range};

/// The fragments that `mutate_text` inserts.
const MUTATION_FRAGMENTS: [&str; 18] = [
    "0",
    "9",
    "-",
    "/",
    " ",
    "\n",
    "é",
    "[",
    "{",
    "\"",
    "true",
    "1/2-",
    "-load ",
    "99999999999999999",
    "0.5",
    ", optional = true",
    ", default = 1",
    "",
];

fn generate_schema(rng: &mut Rng) -> (String, ValueGenerator) {
    let alphabet =
        ["0123456789ABCDEFGHJKMNPQRSTVWXYZ", "0123456789/", "abcABC!\\\"%", "01234"][rng.usize(..4)];
    let (keys, generate_field) = generate_random_type(rng, 3, 64);
    let text = format!(
        "alphabet = '{alphabet}'\nline_length = {}\ncatalogs.things = ['a', 'b', 'c']\n[fields]\nit = {{ {keys} }}",
        rng.usize(30..200)
    );
    (build_schema(&text), Box::new(move |rng| json!({"it": generate_field(rng)})))
}

/// Sorts each list in a field named `bag`, which is where `generate_random_type` puts unordered lists.
fn sort_unordered_lists(value: &mut Json) {
    match value {
        Json::Array(elements) => elements.iter_mut().for_each(sort_unordered_lists),
        Json::Object(fields) => {
            fields.values_mut().for_each(sort_unordered_lists);
            if let Some(Json::Array(elements)) = fields.get_mut("bag") {
                elements.sort_by_key(Json::to_string);
            }
        }
        _ => {}
    }
}

#[test]
fn random_schemas_round_trip_within_the_explained_length() {
    for seed in get_seed_range(400) {
        let rng = &mut Rng::with_seed(seed);
        let (text, generate_value) = generate_schema(rng);
        let codec = create_codec(&text);
        let lengths = Schema::parse(&text).unwrap().explain("").unwrap().length;
        for _ in 0..15 {
            let mut value = generate_value(rng);
            let code = codec.encode(&value, PLAYER).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            let mut decoded =
                decode_json(&codec, &code).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            sort_unordered_lists(&mut value);
            sort_unordered_lists(&mut decoded);
            assert_eq!(decoded, value, "seed {seed}");
            assert_eq!(codec.encode(&value, PLAYER).unwrap(), code, "seed {seed}: order must not matter");
            assert!(
                (lengths.min..=lengths.max).contains(&count_digits(&code)),
                "seed {seed}: {code}, {lengths:?}\n{text}"
            );
        }
    }
}

/// Returns the base-2 logarithm of the binomial coefficient "`n` choose `k`".
fn compute_log2_binomial(n: u32, k: u32) -> f64 {
    (0..k).map(|index| (f64::from(n - index) / f64::from(index + 1)).log2()).sum()
}

#[test]
fn unordered_lists_are_within_one_digit_of_their_information_content() {
    const VERSION_BITS: f64 = 3.0;
    const BITS_PER_DIGIT: f64 = 5.0;
    const TAG_DIGITS: usize = 6;
    for (value_count, length, is_unique) in
        [(60, 40, true), (1000, 20, true), (11, 6, false), (3, 50, false), (5000, 36, false)]
    {
        let list_keys = format!(
            "list = {{ range = [1, {value_count}] }}, length = {length}, unordered = true, unique = {is_unique}"
        );
        let codec =
            create_codec(&build_schema(&format!("line_length = 999\nfields.bag = {{ {list_keys} }}")));
        let mut rng = Rng::with_seed(1);
        let list_bits =
            compute_log2_binomial(if is_unique { value_count } else { value_count + length - 1 }, length);
        let ideal_digits = ((VERSION_BITS + list_bits) / BITS_PER_DIGIT).ceil() as usize;
        for _ in 0..200 {
            let elements = if is_unique {
                rng.choose_multiple(1..=value_count, length as usize)
            } else {
                (0..length).map(|_| rng.u32(1..=value_count)).collect()
            };
            let digit_count = count_digits(&codec.encode(&json!({"bag": elements}), PLAYER).unwrap());
            let check_digits = if digit_count > 34 { 4 } else { 3 };
            assert!(
                digit_count - TAG_DIGITS - check_digits <= ideal_digits + 1,
                "{length} of {value_count}: {digit_count} digits, ideal {ideal_digits}"
            );
        }
    }
}

/// Replaces one or two ranges of up to two characters in `text` with a random fragment.
fn mutate_text(rng: &mut Rng, text: &str) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    for _ in 0..rng.u8(1..3) {
        let start = rng.usize(..=characters.len());
        let end = characters.len().min(start + rng.usize(..3));
        let fragment = MUTATION_FRAGMENTS[rng.usize(..MUTATION_FRAGMENTS.len())];
        characters.splice(start..end, fragment.chars());
    }
    characters.into_iter().collect()
}

#[test]
fn mutated_schemas_locks_and_codes_never_panic_or_decode_to_a_wrong_value() {
    let mut release_count = 0;
    for seed in get_seed_range(150) {
        let rng = &mut Rng::with_seed(seed);
        let (text, generate_value) = generate_schema(rng);
        let schema = Schema::parse(&text).unwrap();
        let codec = create_codec(&text);
        let lock = schema.release("").unwrap().lock;
        let code = codec.encode(&generate_value(rng), PLAYER).unwrap();
        let expected = decode_json(&codec, &code).unwrap();
        for _ in 0..20 {
            if let Ok(actual) = decode_json(&codec, &mutate_text(rng, &code)) {
                assert_eq!(actual, expected, "seed {seed}: mutated code");
            }
            if let Ok(codec) = schema.codec(&mutate_text(rng, &lock)) {
                assert_eq!(decode_json(&codec, &code).as_ref(), Ok(&expected), "seed {seed}: mutated lock");
            }
            let Ok(mutated_schema) = Schema::parse(&mutate_text(rng, &text)) else { continue };
            mutated_schema.explain(&lock).unwrap();
            // After any accepted change, the old code must decode to a valid value of the new version.
            if let Ok(release) = mutated_schema.release(&lock) {
                let codec = mutated_schema.codec(&release.lock).unwrap();
                let upgraded = decode_json(&codec, &code).unwrap();
                codec.encode(&upgraded, PLAYER).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
                release_count += 1;
            }
        }
    }
    // The test is only meaningful if enough mutated schemas are valid.
    assert!(release_count > 50, "only {release_count} mutated schemas were released");
}
