//! Checks the published test vectors. They never change, so a failure means that the format has changed.
//!
//! Each line of `everything.jsonl` has a save code and a player, with either the expected value and schema
//! version or the expected error. A `canonical` code is also exactly what encoding that value returns.
//! `everything.toml` is the schema, and `everything.lock` records its released versions.

use savestone_code::Codec;
use serde_json::{Value as Json, json};

#[test]
fn published_vectors_decode_to_their_expected_results() {
    let codec =
        Codec::new(include_str!("../vectors/everything.toml"), include_str!("../vectors/everything.lock"))
            .unwrap();
    let vectors: Vec<Json> = include_str!("../vectors/everything.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(vectors.len() > 20);
    for vector in vectors {
        let code = vector["code"].as_str().unwrap();
        let player = vector["player"].as_str().unwrap();
        match codec.decode::<Json>(code, player) {
            Ok(decoded) => {
                assert_eq!(decoded.value, vector["value"], "{code}");
                assert_eq!(json!(decoded.version), vector["version"], "{code}");
                if vector["canonical"] == true {
                    assert_eq!(codec.encode(&decoded.value, player).unwrap(), code);
                }
            }
            Err(error) => {
                let debug_text = format!("{error:?}");
                let variant_name = debug_text.split(' ').next();
                let actual = json!([variant_name, error.position(), error.suggestion()]);
                let expected = json!([vector["error"], vector["position"], vector["suggestion"]]);
                assert_eq!(actual, expected, "{code}");
            }
        }
    }
}
