//! Checks that codes of every released version decode to the newest one, and that breaking changes are
//! rejected.
//!
//! A *schema* is TOML that defines the fields of a save code, and a *release* appends it to the *lock file*
//! as a version. `release_versions` releases several in order, and returns a codec for each. A schema
//! declares its changes: `was` is a previous name, `removed` lists dropped fields, and `default` is the value
//! for old codes. An entry of a *catalog* (a list of allowed names) can be `retired`, or replaced with
//! `becomes`. The *classic* format is an older one without authentication, and `NotYours` is an
//! authentication failure.

use savestone_code::{CodeError, Codec, Schema, SchemaError};
use serde_json::{Value as Json, json};

use crate::support::{PLAYER, build_schema, create_codec, decode_json, release_versions};

#[test]
fn fifth_version_decodes_codes_of_all_five_versions() {
    let first = build_schema(
        r#"catalogs.items = ["Sword", "Junk", "Old Ring"]
        [fields]
        gold = { range = [0, 99] }
        wood = { range = [0, 9] }
        items = { list = { choice = "items", optional = true }, length = 3 }"#,
    );
    let second = build_schema(
        r#"catalogs.items = ["Ring", "Old Ring", { name = "Blade", was = "Sword" }, "Junk"]
        [fields]
        pet = { variants = { None = {}, Cat = { range = [1, 9] } }, default = "None" }
        items = { list = { choice = "items", optional = true }, length = 3 }
        coins = { range = [-5, 9999], was = "gold" }
        wood = { range = [0, 9] }"#,
    );
    let third = format!(
        "alphabet = '0123456789'\ntag_bits = 40\nremoved = ['wood']\n{}",
        second.replace("wood = { range = [0, 9] }", "")
    )
    .replace(r#""Old Ring", "#, r#"{ name = "Old Ring", becomes = "Ring" }, "#)
    .replace(r#""Junk""#, r#"{ name = "Junk", retired = true }"#);
    // This version reuses the names `Sword` and `gold`, while the `was` declarations for them remain.
    let fourth = third
        .replace("secret = ", "secret = 'a second secret, as long'\nold_secrets = ")
        .replace("length = 3", "length = 4")
        .replace(r#"["Ring", "#, r#"["Sword", "Ring", "#)
        + "gold = { flag = true, default = true }";
    let fifth = r#"name = "renamed"
        secret = "a second secret, as long"
        old_secrets = ["sixteen letters or more"]
        catalogs.things = ["Blade", "Ring", "Sword"]
        [fields]
        coins = { range = [-5, 9999], step = 0.5, usually = [0, 99] }
        gold = { flag = true, optional = true }
        items = { list = { choice = "things", optional = true }, length = [0, 9] }
        pet = { variants = { Dog = {}, Lion = { range = [0, 9], was = "Cat" }, None = {} } }"#;
    let codecs = release_versions([&first, &second, &third, &fourth, fifth]).unwrap();

    let make_newest_value = |coins: f64, gold: Option<bool>, items: Json, pet: Json| json!({"coins": coins, "gold": gold, "items": items, "pet": pet});
    let cases = [
        (
            json!({"gold": 99, "wood": 1, "items": ["Sword", "Junk", "Old Ring"]}),
            make_newest_value(99.0, Some(true), json!(["Blade", null, "Ring", null]), json!("None")),
        ),
        (
            json!({"coins": -5, "wood": 1, "items": [null, "Blade", "Ring"], "pet": {"Cat": 2}}),
            make_newest_value(-5.0, Some(true), json!([null, "Blade", "Ring", null]), json!({"Lion": 2})),
        ),
        (
            json!({"coins": 7, "items": ["Ring", null, null], "pet": "None"}),
            make_newest_value(7.0, Some(true), json!(["Ring", null, null, null]), json!("None")),
        ),
        (
            json!({"coins": 8, "gold": false, "items": ["Sword", null, null, "Blade"], "pet": "None"}),
            make_newest_value(8.0, Some(false), json!(["Sword", null, null, "Blade"]), json!("None")),
        ),
        (
            make_newest_value(0.5, None, json!([]), json!("Dog")),
            make_newest_value(0.5, None, json!([]), json!("Dog")),
        ),
    ];
    for ((version, codec), (encoded_value, expected_value)) in (1..).zip(&codecs).zip(cases) {
        let decoded =
            codecs[4].decode::<Json>(&codec.encode(&encoded_value, PLAYER).unwrap(), PLAYER).unwrap();
        assert_eq!((decoded.version, decoded.value), (version, expected_value));
    }
}

/// Returns a schema that has `settings`, and a field `gold` with the range 0 to `max`.
fn build_gold_schema(max: u32, settings: &str) -> String {
    build_schema(&format!("{settings}\nfields.gold = {{ range = [0, {max}] }}"))
}

#[test]
fn large_version_numbers_decode_and_an_older_codec_reports_too_new() {
    for alphabet in ["0123456789ABCDEFGHJKMNPQRSTVWXYZ", "012"] {
        let codecs =
            release_versions((1..=30).map(|max| {
                build_gold_schema(max, &format!("alphabet = '{alphabet}'\ntag_bits = {}", 30 + max))
            }))
            .unwrap();
        for (version, codec) in (1..).zip(&codecs) {
            let code = codec.encode(&json!({"gold": version}), PLAYER).unwrap();
            assert_eq!(decode_json(&codecs[29], &code), Ok(json!({"gold": version})));
            assert!(
                version == 1
                    || decode_json(&codecs[0], &code) == Err(CodeError::TooNew { found: version, newest: 1 })
            );
        }
    }
}

#[test]
fn swapping_two_names_is_a_new_version() {
    let build_version = |x_keys: &str, y_keys: &str| {
        build_schema(&format!(
            "fields.x = {{ range = [0, 9]{x_keys} }}\nfields.y = {{ range = [0, 9]{y_keys} }}"
        ))
    };
    let swapped = build_version(", was = 'y'", ", was = 'x'");
    let codecs =
        release_versions([&build_version("", ""), &swapped, &swapped, &build_version("", "")]).unwrap();
    assert_eq!(codecs.iter().map(Codec::version).collect::<Vec<_>>(), [1, 2, 2, 2]);
    assert_eq!(
        decode_json(&codecs[3], &codecs[0].encode(&json!({"x": 1, "y": 2}), PLAYER).unwrap()),
        Ok(json!({"x": 2, "y": 1}))
    );
}

#[test]
fn breaking_change_is_rejected_with_instructions_to_declare_it() {
    let unique_list = "list = 'c', length = [0, 2], unordered = true, unique = true";
    let cases = [
        (
            "",
            "a = { range = [0, 9] }",
            "",
            "b = { range = [0, 9] }",
            "a: it is gone; if a new field means the same, give that `was = \"a\"`",
        ),
        (
            "",
            "a = 'flag'",
            "",
            "a = 'flag', b = 'flag'",
            "b: it is new, so old codes lack it; give it a `default`",
        ),
        ("", "a = 'flag'", "", "b = { flag = true, was = 'x' }", "b: `was` names \"x\""),
        (
            "",
            "a = { range = [0, 9] }",
            "",
            "a = { range = [1, 9] }",
            "a: old codes may hold 0, which no longer fits",
        ),
        ("", "a = { range = [0, 8] }", "", "a = { range = [0, 8], step = 2 }", "a: old codes may hold 1"),
        (
            "",
            "a = { flag = true, optional = true }",
            "",
            "a = 'flag'",
            "a: it was an optional value and is now true or false",
        ),
        ("", "a = { text = 9 }", "", "a = { text = 8 }", "a: old codes may hold 9 elements"),
        (
            "",
            "a = { list = 'flag', length = 2 }",
            "",
            "a = { list = 'flag', length = 3 }",
            "a: old codes may hold only 2",
        ),
        (
            "",
            "a = { list = 'flag', length = 2 }",
            "",
            "a = { list = 'flag', length = 2, unordered = true }",
            "a: old codes may rely on its order",
        ),
        (
            "",
            "a.variants = { X = {}, Y = {} }",
            "",
            "a.variants = { X = {} }",
            "a: the variant \"Y\" is gone",
        ),
        (
            ", 'y'",
            "a = 'c'",
            "",
            "a = 'c'",
            "a: \"y\" is gone from the catalog; give its new entry `was = \"y\"`",
        ),
        (
            ", 'y'",
            "a = 'c'",
            ", { name = 'y', retired = true }",
            "a = 'c'",
            "a: it cannot be empty, so the retired \"y\" needs `becomes`",
        ),
        (
            ", 'y'",
            &format!("a = {{ {unique_list} }}"),
            ", 'z', { name = 'y', becomes = 'x' }",
            &format!("a = {{ {unique_list} }}"),
            "keys that would now be equal",
        ),
    ];
    for (old_entries, old_fields, new_entries, new_fields, expected) in cases {
        let build_version =
            |entries, fields| build_schema(&format!("catalogs.c = ['x'{entries}]\nfields = {{ {fields} }}"));
        let error = release_versions([
            build_version(old_entries, old_fields),
            build_version(new_entries, new_fields),
        ])
        .unwrap_err();
        assert!(
            matches!(error, SchemaError::Breaking { version: 1, .. }) && error.to_string().contains(expected),
            "{error}"
        );
    }
    let codecs = release_versions([
        build_gold_schema(9, ""),
        build_schema("removed = ['gold']\nfields.gold = { text = 5, default = 'none' }"),
    ])
    .unwrap();
    assert_eq!(
        decode_json(&codecs[1], &codecs[0].encode(&json!({"gold": 3}), PLAYER).unwrap()),
        Ok(json!({"gold": "none"}))
    );
}

#[test]
fn codec_rejects_an_unreleased_schema_and_an_edited_lock() {
    let lock = Schema::parse(&build_gold_schema(9, "")).unwrap().release("").unwrap().lock;
    assert!(!lock.contains("sixteen"));
    for (schema, lock) in [
        (build_gold_schema(9, ""), ""),
        (build_gold_schema(10, ""), &lock),
        (build_gold_schema(9, "tag_bits = 31"), &lock),
    ] {
        assert_eq!(Codec::new(&schema, lock).unwrap_err(), SchemaError::Unreleased);
    }
    assert!(matches!(
        Codec::new(&build_gold_schema(10, ""), &lock.replace("[0, 9]", "[0, 10]")),
        Err(SchemaError::InvalidLock { .. })
    ));
    Codec::new(&build_gold_schema(9, "group = 5 # needs no release"), &lock).unwrap();
}

#[test]
fn external_secret_can_be_rotated() {
    let old_secret = "the first long secret";
    let new_secret = "the second long secret";
    let parse_server_schema = |settings: &str| {
        Schema::parse(&format!("name = 'n'\ntag_bits = 64\n{settings}\nfields.a = 'flag'")).unwrap()
    };
    assert_eq!(parse_server_schema("").release(""), Err(SchemaError::NoSecret));
    let first_lock = parse_server_schema("").with_secrets([old_secret]).release("").unwrap().lock;
    let code = parse_server_schema("")
        .with_secrets([old_secret])
        .codec(&first_lock)
        .unwrap()
        .encode(&json!({"a": true}), PLAYER)
        .unwrap();
    assert_eq!(
        parse_server_schema("").with_secrets([new_secret]).release(&first_lock),
        Err(SchemaError::MissingSecret { version: 1 })
    );
    let second_lock =
        parse_server_schema("").with_secrets([new_secret, old_secret]).release(&first_lock).unwrap().lock;
    decode_json(
        &parse_server_schema("").with_secrets([new_secret, old_secret]).codec(&second_lock).unwrap(),
        &code,
    )
    .unwrap();
    let after_leak =
        parse_server_schema("oldest_version = 2").with_secrets([new_secret]).codec(&second_lock).unwrap();
    assert_eq!(decode_json(&after_leak, &code), Err(CodeError::TooOld { found: 1, oldest: 2 }));
}

#[test]
fn classic_codes_are_accepted_as_the_oldest_version_only_on_request() {
    let classic = "name = 'test'\nclassic.sets = ['ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789']\nfields.gold = { range = [0, 9] }";
    assert!(
        release_versions([classic, &build_gold_schema(99, "")])
            .unwrap_err()
            .to_string()
            .contains("write accept_classic = true")
    );
    let codecs = release_versions([
        classic,
        &build_gold_schema(99, "accept_classic = true"),
        &build_gold_schema(99, "accept_classic = false"),
    ])
    .unwrap();
    let classic_code = codecs[0].encode(&json!({"gold": 7}), PLAYER).unwrap();
    let authenticated_code = codecs[1].encode(&json!({"gold": 7}), PLAYER).unwrap();
    let results = [&classic_code, &authenticated_code].map(|code| {
        codecs[1].decode::<Json>(code, PLAYER).map(|decoded| (decoded.value, decoded.is_authenticated))
    });
    assert_eq!(results, [Ok((json!({"gold": 7}), false)), Ok((json!({"gold": 7}), true))]);
    assert_eq!(decode_json(&codecs[2], &classic_code), Err(CodeError::TooOld { found: 1, oldest: 2 }));
}

/// Releases `schemas`, encodes `value` with the one at `schema_index`, and decodes it with the last one.
fn upgrade_value(schemas: &[&str], schema_index: usize, value: Json) -> Result<Json, SchemaError> {
    let codecs = release_versions(schemas.iter().map(|text| build_schema(text)))?;
    Ok(decode_json(&codecs[codecs.len() - 1], &codecs[schema_index].encode(&value, PLAYER).unwrap()).unwrap())
}

#[test]
fn already_applied_declaration_is_ignored() {
    let first = "fields.gold = { range = [0, 999] }";
    let split =
        "fields.silver = { range = [0, 999], was = 'gold' }\nfields.gold = { range = [0, 9], default = 0 }";
    let narrowed = format!("removed = ['silver']\n{}", split.replace("999]", "99], default = 1"));
    assert_eq!(
        upgrade_value(&[first, split, &narrowed], 1, json!({"silver": 900, "gold": 7})),
        Ok(json!({"silver": 1, "gold": 7}))
    );

    let gold_reset = "removed = ['gold']\nfields.gold = { range = [0, 99], default = 0 }";
    let error = release_versions(
        [first, gold_reset, &gold_reset.replace("fields.gold", "fields.coins")].map(build_schema),
    )
    .unwrap_err();
    assert!(error.to_string().ends_with("list it 2 times)"), "{error}");
    let second_reset = gold_reset.replace("'gold'", "'gold', 'gold'").replace("99]", "9]");
    assert_eq!(
        upgrade_value(&[first, gold_reset, &second_reset], 1, json!({"gold": 50})),
        Ok(json!({"gold": 0}))
    );
    release_versions([first, gold_reset, &gold_reset.replace("= 0", "= 5")].map(build_schema)).unwrap_err();
}

#[test]
fn retired_entry_removes_its_record_and_unique_elements_must_stay_distinct() {
    let before = "catalogs.c = ['x', 'y']\ntypes.stack.fields = { count = { range = [1, 9] }, item = 'c' }\n\
        fields.slot = { type = 'stack', optional = true }\n\
        fields.bag = { list = 'stack', length = [0, 2], unordered = true, key = 'item' }";
    let [x, y] = ["x", "y"].map(|item| json!({"count": 2, "item": item}));
    let after = before.replace("'y'", "{ name = 'y', retired = true }, 'z'");
    assert_eq!(
        upgrade_value(&[before, &after], 0, json!({"slot": y, "bag": [x, y]})),
        Ok(json!({"slot": null, "bag": [x]}))
    );

    let build_set_schema = |element: &str| {
        build_schema(&format!(
            "fields.a = {{ list = {{ {element} }}, length = 2, unordered = true, unique = true }}"
        ))
    };
    let kill_variant = "variants.Kill.fields = { mob = 'flag', zone = 'flag' }";
    release_versions([
        build_set_schema(kill_variant),
        build_set_schema("variants.Kill = { fields.mob = 'flag', removed = ['zone'] }"),
    ])
    .unwrap_err();
    release_versions([
        build_set_schema(kill_variant),
        build_set_schema("variants.Slay = { fields = { mob = 'flag', zone = 'flag' }, was = 'Kill' }"),
    ])
    .unwrap();
    release_versions([
        build_set_schema("list = 'flag', length = [1, 2]"),
        build_set_schema("list = { flag = true, default = false }, length = 2"),
    ])
    .unwrap_err();
}

#[test]
fn classic_code_that_matches_the_new_checksum_by_chance_still_decodes() {
    let digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let classic =
        format!("name = 'test'\nclassic.sets = ['{digits}']\nfields.gold = {{ range = [0, 9999] }}");
    let codecs = release_versions([
        classic,
        build_gold_schema(9999, &format!("accept_classic = true\nalphabet = '{digits}'")),
    ])
    .unwrap();
    for value in (0..10_000).map(|gold| json!({"gold": gold})) {
        assert_eq!(decode_json(&codecs[1], &codecs[0].encode(&value, PLAYER).unwrap()), Ok(value));
    }
}

#[test]
fn schema_with_a_recreated_lock_file_rejects_old_codes() {
    let [old_codec, new_codec] =
        [99, 100].map(|max| create_codec(&build_schema(&format!("fields.gold = {{ range = [0, {max}] }}"))));
    for gold in 0..100 {
        assert_eq!(
            decode_json(&new_codec, &old_codec.encode(&json!({"gold": gold}), PLAYER).unwrap()),
            Err(CodeError::NotYours)
        );
    }
}

#[test]
fn removed_field_is_available_in_as_written() {
    let split = "removed = ['coins']\nfields.gold = { range = [0, 9], default = 0 }";
    let codecs = release_versions(["fields.coins = { range = [0, 999] }", split].map(build_schema)).unwrap();
    let decoded =
        codecs[1].decode::<Json>(&codecs[0].encode(&json!({"coins": 550}), PLAYER).unwrap(), PLAYER).unwrap();
    assert_eq!((decoded.value, decoded.as_written), (json!({"gold": 0}), Some(json!({"coins": 550}))));
}
