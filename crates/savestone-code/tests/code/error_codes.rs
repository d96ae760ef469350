//! Pins the numeric code of every error variant, and checks that `docs/codes.md` lists it.
//!
//! Language bindings depend on these numbers, so an existing one must never change.
//!
//! The errors are those of save codes, whose fields a TOML *schema* defines. `build_schema` adds a name and a
//! secret to a schema body. `release` records a schema as a version in the text of a *lock file*, and
//! `release_versions` does that for several in order, so it fails on a change that would break old codes.

use std::collections::BTreeMap;
use std::fmt::Debug;

use savestone_code::{CodeError, Codec, Schema, SchemaError};
use serde::Deserialize;
use serde_json::json;

use crate::support::{PLAYER, build_schema, create_codec, release_versions};

const DOCUMENTATION: &str = include_str!("../../../../docs/codes.md");

/// Checks that `actual_code` is `expected_code`, and that the manual lists it with the variant of `error`.
#[track_caller]
fn assert_code(error: &impl Debug, actual_code: u16, expected_code: u16) {
    let debug_text = format!("{error:?}");
    assert_eq!(actual_code, expected_code, "{debug_text}");
    let variant_name = debug_text.split([' ', '(']).next().unwrap();
    let entry = format!("{expected_code} `{variant_name}`");
    assert!(DOCUMENTATION.contains(&entry), "docs/codes.md does not list {entry}");
}

#[test]
fn code_errors_have_stable_codes() {
    let codec = create_codec(&build_schema("fields.a = 'flag'"));
    let value_error = codec.encode(&json!({}), PLAYER).unwrap_err();
    let cases = [
        (200, CodeError::Empty),
        (201, CodeError::TooLong),
        (202, CodeError::BadCharacter { position: 1, found: '?', suggestion: None }),
        (203, CodeError::Mistyped { position: None, suggestion: None }),
        (204, CodeError::MissingPart { part: 1, parts: 2 }),
        (205, CodeError::MixedParts),
        (206, CodeError::NotYours),
        (207, CodeError::TooNew { found: 2, newest: 1 }),
        (208, CodeError::TooOld { found: 1, oldest: 2 }),
        (209, CodeError::WrongType { message: String::new() }),
        (210, CodeError::UnusedField { path: String::new() }),
        (211, CodeError::UpgradeFailed(value_error)),
        (212, CodeError::MultipleCodes),
    ];
    for (expected_code, error) in cases {
        assert_code(&error, error.get_code(), expected_code);
    }
}

#[test]
fn wrong_field_type_and_unused_field_are_distinct_errors() {
    #[derive(Debug, Deserialize)]
    struct EmptyRecord {}

    let codec = create_codec(&build_schema("fields.a = 'flag'"));
    let code = codec.encode(&json!({"a": true}), PLAYER).unwrap();
    let wrong_type = codec.decode::<BTreeMap<String, u8>>(&code, PLAYER).unwrap_err();
    assert!(matches!(wrong_type, CodeError::WrongType { .. }), "{wrong_type:?}");
    let unused_field = codec.decode::<EmptyRecord>(&code, PLAYER).unwrap_err();
    assert_eq!(unused_field, CodeError::UnusedField { path: "a".to_owned() });
    assert_eq!(unused_field.to_string(), "the code's value does not fit the game's type: it has no field a");
}

#[test]
fn schema_errors_have_stable_codes() {
    let text = build_schema("fields.a = 'flag'");
    let lock = Schema::parse(&text).unwrap().release("").unwrap().lock;
    let get_load_error = |text: &str, lock: &str| Codec::new(text, lock).unwrap_err();
    let get_release_error = |text: &str| Schema::parse(text).unwrap().release(&lock).unwrap_err();
    let cases = [
        (220, get_load_error("name =", &lock)),
        (221, get_load_error(&text, "format =")),
        (222, get_load_error(&text, "format = 2")),
        (223, get_load_error(&text, "")),
        (224, get_release_error(&build_schema("fields.b = 'flag'"))),
        (225, get_load_error(&format!("oldest_version = 2\n{text}"), &lock)),
        (226, get_release_error("name = 'test'\nfields.a = 'flag'")),
        (227, get_release_error(&text.replace("sixteen", "seventeen"))),
        (228, get_release_error(&format!("last_release = '2 0123456789abcdef'\n{text}"))),
    ];
    for (expected_code, error) in cases {
        assert_code(&error, error.get_code(), expected_code);
    }
}

#[test]
fn value_errors_have_stable_codes() {
    let create_field_codec = |field_type: &str| {
        create_codec(&build_schema(&format!("catalogs.c = ['x']\nfields.a = {field_type}")))
    };
    let get_error = |field_type: &str, value| {
        create_field_codec(field_type).encode(&json!({"a": value}), PLAYER).unwrap_err()
    };
    let flag_codec = create_field_codec("'flag'");
    let optional_number_codec = create_field_codec("{ range = [0, 9], optional = true }");
    let cases = [
        (240, get_error("'flag'", json!(1))),
        (241, flag_codec.encode(&json!({"b": true}), PLAYER).unwrap_err()),
        (242, flag_codec.encode(&json!({}), PLAYER).unwrap_err()),
        (243, get_error("{ variants.X = {} }", json!("Y"))),
        (244, get_error("'c'", json!("y"))),
        (245, get_error("{ range = [0, 9] }", json!(10))),
        (246, get_error("{ range = [0, 8], step = 2 }", json!(1))),
        (247, optional_number_codec.encode(&BTreeMap::from([("a", f64::NAN)]), PLAYER).unwrap_err()),
        (248, get_error("{ text = 1, characters = 'x' }", json!("y"))),
        (249, get_error("{ text = 1 }", json!("xy"))),
        (
            250,
            get_error("{ list = 'flag', length = 2, unordered = true, unique = true }", json!([true, true])),
        ),
        (251, get_error("{ text = 10000 }", json!("é".repeat(10_000)))),
        (252, flag_codec.encode_in_set(&json!({"a": true}), PLAYER, 1).unwrap_err()),
        (253, flag_codec.encode(&BTreeMap::from([((1, 2), true)]), PLAYER).unwrap_err()),
    ];
    for (expected_code, error) in cases {
        assert_code(error.get_kind(), error.get_code(), expected_code);
    }
}

#[test]
fn breaking_changes_have_stable_codes() {
    let catalogs =
        "catalogs = { xy = ['x', 'y'], x = ['x'], retired_y = ['x', { name = 'y', retired = true }] }";
    let build_versions = |old_fields: &str, new_fields: &str| {
        [old_fields, new_fields].map(|fields| build_schema(&format!("{catalogs}\nfields = {{ {fields} }}")))
    };
    let build_conversion = |keys: &str| {
        build_versions("a.range = [0, 9]", &format!("a = {{ range = [0, 9], convert = {{ {keys} }} }}"))
    };
    let classic = "name = 'test'\nclassic = { alphabet = '01', sets = ['10'] }\nfields.a = 'flag'";
    let cases = [
        (270, build_versions("a = 'flag'", "a = 'x'")),
        (271, build_versions("a.range = [0, 9]", "a.range = [0, 8]")),
        (272, build_versions("a.text = 1", "a = { text = 1, characters = 'x' }")),
        (273, build_versions("a = 'xy'", "a = 'x'")),
        (274, build_versions("a = 'xy'", "a = 'retired_y'")),
        (275, build_versions("a = 'flag'", "b = { flag = true, was = 'c' }")),
        (276, build_versions("a = 'flag', b = 'flag'", "a = 'flag'")),
        (277, build_versions("a = 'flag'", "a = 'flag', b = 'flag'")),
        (278, build_versions("a = { flag = true, default = true }", "a = { flag = true, default = false }")),
        (279, build_versions("a.variants = { X = {}, Y = {} }", "a.variants = { X = {} }")),
        (280, build_versions("a.text = 2", "a.text = 1")),
        (281, build_versions("a.text = [0, 2]", "a.text = [1, 2]")),
        (
            282,
            build_versions(
                "a = { list = 'x', length = 2 }",
                "a = { list = 'x', length = 2, unordered = true }",
            ),
        ),
        (283, [classic.to_owned(), classic.replace("'10'", "'01'")]),
        (284, [classic.to_owned(), build_schema("fields.a = 'flag'")]),
        (285, build_conversion("from_version = 2")),
        (286, build_conversion("from_version = 1, field = 'b'")),
        (287, build_conversion("from_version = 1, multiply = 2")),
        (
            288,
            build_versions(
                "a = { range = [0, 1], step = 0.000000001 }",
                "a = { range = [0, 1], step = 0.000000001, convert = { from_version = 1, divide = 999999999, add = 9000000000000000000 } }",
            ),
        ),
    ];
    for (expected_code, versions) in cases {
        match release_versions(versions) {
            Err(SchemaError::Breaking { reason, .. }) => {
                assert_code(reason.get_kind(), reason.get_code(), expected_code)
            }
            other => panic!("code {expected_code}: expected a breaking change, got {other:?}"),
        }
    }
}
