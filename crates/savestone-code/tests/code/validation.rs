//! Checks that an invalid schema or value is rejected, with the line or the field path in the message.
//!
//! A *schema* is TOML that defines the fields of a save code. `build_schema` prepends two lines, with a name
//! and a secret, and `create_codec` returns the encoder and decoder for a schema.

use savestone_code::{CodeError, Schema};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::{PLAYER, build_schema, create_codec};

#[test]
fn schema_error_has_a_line_and_a_suggestion() {
    let cases = [
        ("a = { rnage = [0, 9] }", r#""rnage" has no meaning here; did you mean "range"?"#),
        ("a = { range = [0, 9], usualy = 1 }", r#""usualy" has no meaning here; did you mean "usually"?"#),
        ("a = { choice = 'Itmes' }", r#"[catalogs] has no "Itmes"; did you mean "items"?"#),
        (
            "a = { choice = 'items', default = 'sword' }",
            r#"the default does not fit: "sword" is not in the catalog "items"; did you mean "Sword"?"#,
        ),
        ("a = { range = [9, 0] }", "the minimum must not be greater than the maximum"),
        ("a = { range = [0, 1.0] }", "a range with decimals needs a step, such as step = 0.01"),
        ("a = { range = [0, 9], usually = 10 }", "10 is outside the range 0 to 9"),
        ("a = { list = 'flag' }", "`length` is missing; write length = 6, or length = [0, 6]"),
        (
            "a = { list = 'flag', length = 3, unordered = true, unique = true }",
            "there are only 2 different keys, so the length can be at most that",
        ),
        ("a = 5", "expected a table, such as { range = [0, 99] }"),
    ];
    for (field, expected) in cases {
        let text =
            build_schema(&format!("catalogs.items = ['Sword']\n[fields]\n{field}")).replace('\n', "\r\n");
        assert_eq!(
            Schema::parse(&format!("\u{feff}{text}")).unwrap_err().to_string(),
            format!("line 5: {expected}")
        );
    }
}

#[test]
fn recursive_or_exponentially_large_type_is_rejected() {
    let doubling_types: String =
        (0..30).map(|index| format!("t{index}.fields = {{ a = 't{0}', b = 't{0}' }}\n", index + 1)).collect();
    for types in ["t0 = { list = 't0', length = 1 }", &format!("{doubling_types}t30 = 'flag'")] {
        let error = Schema::parse(&build_schema(&format!("fields.a = 't0'\n[types]\n{types}"))).unwrap_err();
        assert!(error.to_string().contains("no type may contain itself"), "{error}");
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Puzzle {
    seed: u64,
    speed: Option<f32>,
    title: String,
}

#[test]
fn values_are_never_clamped_rounded_or_discarded() {
    let codec = create_codec(&build_schema(
        r#"[fields]
        seed = { range = [1, "18446744073709551615"] }
        speed = { range = [0, 10], step = 0.1, optional = true }
        title = { text = 4, characters = "abc " }"#,
    ));
    let valid_puzzle = Puzzle { seed: u64::MAX, speed: Some(0.3), title: "a bc".to_owned() };
    let code = codec.encode(&valid_puzzle, PLAYER).unwrap();
    assert_eq!(codec.decode::<Puzzle>(&code, PLAYER).unwrap().value, valid_puzzle);
    let get_error_message = |puzzle: Puzzle| codec.encode(&puzzle, PLAYER).unwrap_err().to_string();
    assert_eq!(
        get_error_message(Puzzle { seed: 0, ..valid_puzzle.clone() }),
        "seed: 0 is outside the range 1 to 18446744073709551615"
    );
    assert_eq!(
        get_error_message(Puzzle { speed: Some(0.25), ..valid_puzzle.clone() }),
        "speed: 0.25 is not among 0.0 to 10.0 in steps of 0.1"
    );
    assert_eq!(
        get_error_message(Puzzle { speed: Some(f32::NAN), ..valid_puzzle.clone() }),
        "speed: NaN is not a number that a code can hold"
    );
    assert_eq!(
        get_error_message(Puzzle { title: "abcab".to_owned(), ..valid_puzzle.clone() }),
        "title: its length is 5, but must be 0 to 4"
    );
    assert_eq!(
        get_error_message(Puzzle { title: "ax".to_owned(), ..valid_puzzle }),
        r#"title[1]: "x" is not an allowed character"#
    );
    let unknown_field_error =
        codec.encode(&json!({"seed": 1, "title": "", "sspeed": 1}), PLAYER).unwrap_err();
    assert_eq!(unknown_field_error.to_string(), r#"there is no field "sspeed"; did you mean "speed"?"#);

    #[derive(Debug, Deserialize)]
    struct EmptyRecord {}
    assert!(matches!(codec.decode::<EmptyRecord>(&code, PLAYER), Err(CodeError::UnusedField { .. })));
}
