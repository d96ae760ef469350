//! Tests a field's `convert` key, which rescales, clamps or splits the numbers in old save codes.
//!
//! `release_versions` releases several texts of a schema in order, and returns the codec after each.

use fastrand::Rng;
use savestone_code::{BreakingChangeKind, Schema, SchemaError};
use serde_json::{Value as Json, json};

use crate::support::{PLAYER, build_schema, decode_json, release_versions};

/// Encodes `value` with the first of `field_lists`, and decodes it with the last.
fn upgrade_value(field_lists: &[&str], value: &Json) -> Result<Json, SchemaError> {
    let codecs =
        release_versions(field_lists.iter().map(|fields| build_schema(&format!("[fields]\n{fields}"))))?;
    let code = codecs[0].encode(value, PLAYER).unwrap();
    Ok(decode_json(codecs.last().unwrap(), &code).unwrap())
}

#[test]
fn numbers_are_rescaled_clamped_and_split() {
    let old_fields = "money = { range = [0, 999999] }
        level = { range = [1, 100] }
        speed = { range = [-5, 5], step = 0.25, optional = true }
        scores = { list = { range = [0, 10] }, length = [0, 3] }";
    let new_fields = "gold = { range = [0, 99], convert = { from_version = 1, field = 'money', divide = 10000 } }
        silver = { range = [0, 99], convert = { from_version = 1, field = 'money', divide = 100, remainder = 100 } }
        copper = { range = [0, 99], convert = { from_version = 1, field = 'money', remainder = 100 } }
        rank = { range = [1, 50], was = 'level', convert = { from_version = 1, clamp = true } }
        speed = { range = [-20, 20], optional = true, convert = { from_version = 1, multiply = 3, add = -1 } }
        scores = { list = { range = [0, 100] }, length = [0, 3], convert = { from_version = 1, multiply = 10 } }";
    for (old_value, expected) in [
        (
            json!({"money": 123_456, "level": 80, "speed": -1.25, "scores": [10, 3]}),
            json!({"gold": 12, "silver": 34, "copper": 56, "rank": 50, "speed": -5, "scores": [100, 30]}),
        ),
        (
            json!({"money": 99, "level": 7, "speed": null, "scores": []}),
            json!({"gold": 0, "silver": 0, "copper": 99, "rank": 7, "speed": null, "scores": []}),
        ),
    ] {
        assert_eq!(upgrade_value(&[old_fields, new_fields], &old_value), Ok(expected));
    }
}

#[test]
fn example_in_documentation_splits_and_clamps() {
    let (_, example) =
        include_str!("../../../../docs/codes.md").split_once("title=\"conversion\"\n[fields]").unwrap();
    let field_lists =
        ["money.range = [0, 999999]\nlevel.range = [1, 99]", example.split("```").next().unwrap()];
    let actual = upgrade_value(&field_lists, &json!({"money": 1234, "level": 80}));
    assert_eq!(actual, Ok(json!({"gold": 12, "silver": 34, "level": 50})));
}

#[test]
fn conversion_is_applied_once_whether_it_stays_or_is_deleted() {
    let format_gold = |max: u32, conversion: &str| format!("gold = {{ range = [0, {max}]{conversion} }}");
    let halve = |version: u32| format!(", convert = {{ from_version = {version}, divide = 2 }}");
    let [first, second] = [format_gold(999, ""), format_gold(999, &halve(1))];
    for (third, expected_gold) in [
        (second.clone(), 400),
        (format_gold(9999, &halve(1)), 400),
        (format_gold(9999, ""), 400),
        (format_gold(999, &halve(2)), 200),
    ] {
        let actual = upgrade_value(&[&first, &second, &third], &json!({"gold": 800}));
        assert_eq!(actual, Ok(json!({"gold": expected_gold})), "{third}");
    }
    let edited = second.replace("divide = 2", "divide = 2, clamp = true");
    let Err(SchemaError::Breaking { reason, .. }) = upgrade_value(&[&first, &second, &edited], &json!({}))
    else {
        panic!("an edited conversion must be rejected")
    };
    let expected = BreakingChangeKind::ConversionVersionMismatch { from_version: 1, last_version: 2 };
    assert_eq!(reason.get_kind(), &expected);
}

#[test]
fn conversion_cannot_merge_unique_keys_or_discard_a_field_silently() {
    let unique_list = "ids = { list = { range = [0, 9] }, length = 2, unordered = true, unique = true";
    for (field_lists, expected_code) in [
        (
            [
                format!("{unique_list} }}"),
                format!("{unique_list}, convert = {{ from_version = 1, divide = 2 }} }}"),
            ],
            282,
        ),
        (
            [
                "a.range = [0, 9]\nb.range = [0, 9]".to_owned(),
                "a = { range = [0, 9], convert = { from_version = 1, field = 'b' } }".to_owned(),
            ],
            276,
        ),
    ] {
        match upgrade_value(&field_lists.each_ref().map(String::as_str), &json!({})) {
            Err(SchemaError::Breaking { reason, .. }) => assert_eq!(reason.get_code(), expected_code),
            other => panic!("expected error {expected_code}, got {other:?}"),
        }
    }
}

#[test]
fn misplaced_conversion_is_a_schema_error() {
    for (field, expected_message) in [
        ("{ flag = true, convert.from_version = 1 }", "is for a field that is a number"),
        (
            "{ list = { range = [0, 9], convert.from_version = 1 }, length = 2 }",
            "goes on a field of a record",
        ),
        ("{ range = [0, 9], convert.divide = 2 }", "`from_version` is missing"),
        ("{ range = [0, 9], convert = { from_version = 1, divide = 0 } }", "from 1 to 1000000000"),
        ("{ range = [0, 9], convert = { from_version = 1, clmap = true } }", "did you mean \"clamp\""),
    ] {
        let error = Schema::parse(&build_schema(&format!("fields.a = {field}"))).unwrap_err().to_string();
        assert!(error.contains(expected_message), "{field}: {error}");
    }
}

#[test]
fn random_conversions_match_direct_arithmetic() {
    let mut accepted_count = 0;
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let [old_min, new_min] = [rng.i64(-20..20), rng.i64(-60..20)];
        let [old_step, new_step, multiply, divide] = [(); 4].map(|()| rng.i64(1..5));
        let [add, remainder] = [rng.i64(-9..9), rng.i64(0..3) * 10];
        let [old_max, new_max] = [old_min + 12 * old_step, new_min + 60 * new_step];
        let clamps = rng.bool();
        let remainder_key = if remainder > 0 { format!(", remainder = {remainder}") } else { String::new() };
        let Ok(codecs) = release_versions([
            build_schema(&format!("fields.a = {{ range = [{old_min}, {old_max}], step = {old_step} }}")),
            build_schema(&format!(
                "fields.a = {{ range = [{new_min}, {new_max}], step = {new_step}, convert = {{ from_version = 1, \
                 multiply = {multiply}, divide = {divide}, add = {add}, clamp = {clamps}{remainder_key} }} }}"
            )),
        ]) else {
            assert!(!clamps, "seed {seed}: a conversion that clamps is always valid");
            continue;
        };
        accepted_count += usize::from(!clamps);
        for old_value in (old_min..=old_max).step_by(old_step as usize) {
            let mut expected = (old_value * multiply).div_euclid(divide) + add;
            if remainder > 0 {
                expected = expected.rem_euclid(remainder);
            }
            expected -= (expected - new_min).rem_euclid(new_step);
            if clamps {
                expected = expected.clamp(new_min, new_max);
            }
            let code = codecs[0].encode(&json!({"a": old_value}), PLAYER).unwrap();
            assert_eq!(decode_json(&codecs[1], &code), Ok(json!({"a": expected})), "seed {seed}");
        }
    }
    assert!(accepted_count > 30, "only {accepted_count} conversions without `clamp` were accepted");
}
