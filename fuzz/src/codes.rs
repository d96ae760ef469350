//! The fuzz targets `code`, `schema` and `lock`: the parsers of save codes, schemas and lock files.
//!
//! A *save code* is a short text that a player types to restore progress: a value as one integer (the
//! *payload*), and a *tag*, which is a keyed hash. A *schema* is the TOML that defines its fields, and a
//! *release* appends it as a version to the *lock file*. Each `check_*` function takes one fuzzer input,
//! returns whether it was accepted, and panics if an invariant is violated.

use std::sync::LazyLock;

use savestone_code::{CodeError, Codec, Schema};
use savestone_warcraft::Language;
use serde_json::{Value as Json, json};

use crate::input_parts::{PART_SEPARATOR, split_parts};

const PLAYER: &str = "Ann#1234";
/// The limit on the size of the number that [`check_code`] signs.
const MAX_PAYLOAD_BYTES: usize = 200;
/// The schema of the test vectors.
const VECTOR_SCHEMA: &str = include_str!("../../crates/savestone-code/tests/vectors/everything.toml");
const VECTOR_LOCK: &str = include_str!("../../crates/savestone-code/tests/vectors/everything.lock");
const VECTOR_LINES: &str = include_str!("../../crates/savestone-code/tests/vectors/everything.jsonl");
const EXAMPLE_SCHEMAS: [&str; 3] = [
    include_str!("../../examples/codes/hero.toml"),
    include_str!("../../examples/codes/deck.toml"),
    include_str!("../../examples/codes/classic.toml"),
];

/// Releases `schema_text` as version 1. Returns its codec and lock file, or `None` if it is invalid.
fn release_first_version(schema_text: &str) -> Option<(Codec, String)> {
    let lock_text = Schema::parse(schema_text).ok()?.release("").ok()?.lock;
    Some((Codec::new(schema_text, &lock_text).unwrap(), lock_text))
}

fn parse_vectors() -> impl Iterator<Item = Json> {
    VECTOR_LINES.lines().map(|line| serde_json::from_str(line).unwrap())
}

/// Returns the value of `code`, or `None` if it is rejected.
///
/// Invariants: a decoded value is equal after it is encoded and decoded again, and a suggested correction
/// of a rejected code decodes.
fn decode_and_check(codec: &Codec, code: &str) -> Option<Json> {
    match codec.decode::<Json>(code, PLAYER) {
        Ok(decoded) => {
            let reencoded = codec.encode(&decoded.value, PLAYER).unwrap();
            assert_eq!(codec.decode::<Json>(&reencoded, PLAYER).unwrap().value, decoded.value);
            Some(decoded.value)
        }
        Err(error) => {
            if let Some(suggestion) = error.suggestion() {
                codec.decode::<Json>(suggestion, PLAYER).unwrap();
            }
            None
        }
    }
}

/// Decodes `input` as typed text, and also as the payload of a code with a valid tag.
///
/// Anyone with the secret can sign any payload, and mutated text almost never passes the tag check.
pub fn check_code(input: &[u8]) -> bool {
    static CODEC: LazyLock<Codec> = LazyLock::new(|| Codec::new(VECTOR_SCHEMA, VECTOR_LOCK).unwrap());
    let payload = &input[..input.len().min(MAX_PAYLOAD_BYTES)];
    let signed_code = savestone_code::parts::sign_raw_number(&CODEC, payload, PLAYER).unwrap();
    decode_and_check(&CODEC, &signed_code);
    decode_and_check(&CODEC, &String::from_utf8_lossy(input)).is_some()
}

pub fn generate_code_seeds() -> Vec<Vec<u8>> {
    let codec = Codec::new(VECTOR_SCHEMA, VECTOR_LOCK).unwrap();
    let new_codes = parse_vectors().filter_map(|vector| codec.encode(&vector["value"], PLAYER).ok());
    let stored_codes = parse_vectors()
        .map(|vector| vector["code"].as_str().unwrap().to_owned())
        .filter(|code| decode_and_check(&codec, code).is_some());
    let mut codes: Vec<String> = new_codes.chain(stored_codes).collect();
    for wrapper in ["# Title\n`CODE`.", "Try https://example.org/?a=%20&code=CODE#top"] {
        codes.push(wrapper.replace("CODE", &codes[0]));
    }
    codes.into_iter().map(String::into_bytes).collect()
}

/// Reads the three parts of `input` as a schema, its next version, and a JSON value.
///
/// Invariant: if the next version can be released, its codec decodes the value's code from the first version,
/// or rejects that code with `CodeError::TooOld`.
pub fn check_schema(input: &[u8]) -> bool {
    let [old_text, new_text, value_json] = split_parts(input)[..] else { return false };
    let old_release = release_first_version(&String::from_utf8_lossy(old_text));
    let Ok(new_schema) = Schema::parse(&String::from_utf8_lossy(new_text)) else { return false };
    let Some((old_codec, lock_text)) = old_release else { return false };
    new_schema.explain(&lock_text).unwrap();
    let old_code = match serde_json::from_slice::<Json>(value_json) {
        Ok(value) => old_codec.encode(&value, PLAYER).ok(),
        Err(_) => None,
    };
    if let Some(old_code) = &old_code {
        assert!(decode_and_check(&old_codec, old_code).is_some());
    }
    let Ok(release) = new_schema.release(&lock_text) else { return false };
    if let Some(old_code) = &old_code {
        let upgraded = new_schema.codec(&release.lock).unwrap().decode::<Json>(old_code, PLAYER);
        assert!(matches!(upgraded, Ok(_) | Err(CodeError::TooOld { .. })), "{upgraded:?}");
    }
    let released_schema = Schema::parse(&release.schema).unwrap();
    assert!(!released_schema.release(&release.lock).unwrap().is_new);
    // Script generation may return an error, but must not panic.
    _ = savestone_warcraft::build(&new_schema, &release.lock, Language::Lua);
    true
}

pub fn generate_schema_seeds() -> Vec<Vec<u8>> {
    let encode_seed = |schema_text: &str, value: &Json| {
        [schema_text, schema_text, &value.to_string()].map(str::as_bytes).join(PART_SEPARATOR)
    };
    let hero = json!({"hero": "Paladin", "level": 3, "gold": 50, "lumber": 0, "items": vec![Json::Null; 6]});
    let mut seeds = vec![encode_seed(VECTOR_SCHEMA, &parse_vectors().nth(4).unwrap()["value"])];
    for schema_text in EXAMPLE_SCHEMAS {
        seeds.push(encode_seed(schema_text, &hero));
    }
    let conversion =
        "convert = { from_version = 1, multiply = 3, divide = 2, add = -1, remainder = 7, clamp = true }";
    let converted_schema = EXAMPLE_SCHEMAS[0].replace("[1, 10] }", &format!("[1, 5], {conversion} }}"));
    seeds.push(
        [EXAMPLE_SCHEMAS[0], &converted_schema, &hero.to_string()].map(str::as_bytes).join(PART_SEPARATOR),
    );
    seeds
}

/// Reads `input` as the lock file of [`VECTOR_SCHEMA`].
///
/// Invariant: with an accepted lock file, each test vector decodes to its recorded value or is rejected.
pub fn check_lock(input: &[u8]) -> bool {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::parse(VECTOR_SCHEMA).unwrap());
    static VECTORS: LazyLock<Vec<Json>> = LazyLock::new(|| parse_vectors().collect());
    let lock_text = String::from_utf8_lossy(input);
    _ = SCHEMA.explain(&lock_text);
    let Ok(codec) = SCHEMA.codec(&lock_text) else { return false };
    for vector in VECTORS.iter().filter(|vector| vector["version"].is_number()) {
        let code = vector["code"].as_str().unwrap();
        let player = vector["player"].as_str().unwrap();
        if let Ok(decoded) = codec.decode::<Json>(code, player) {
            assert_eq!(decoded.value, vector["value"], "{code}");
        }
    }
    true
}

pub fn generate_lock_seeds() -> Vec<Vec<u8>> {
    let (_, first_lock_text) = release_first_version(VECTOR_SCHEMA).unwrap();
    vec![VECTOR_LOCK.into(), first_lock_text.into()]
}
