//! Tests that `build` rejects a schema which exceeds a limit of the game, and accepts a large valid one.
//!
//! `build` generates a Warcraft III save script from a *schema*, the TOML that declares the saved fields, and
//! a *lock*, the record of its released versions. JASS is the game's own script language, and limits the
//! operations in a thread; the simulator that runs a `Fixture`'s map panics if a thread exceeds its limit.

use savestone_code::Schema;
use savestone_warcraft::{Language, build, release};

use crate::support::*;

#[test]
fn build_errors_name_their_cause() {
    let hero_fields = "catalogs.heroes = [{ name = 'A', id = 'Hpal' }]\ncatalogs.plain = ['B']\nfields.kind = 'heroes'\nfields.other = 'plain'\nfields.level = { range = [1, 9] }
                fields.bag = { list = 'heroes', length = 7 }\nfields.levels = { list = { range = [1, 9] }, length = 2 }\n";
    for (schema_body, expected_message) in [
        ("alphabet = '01|'\nfields.a = 'flag'", "its alphabet has |, which is markup"),
        ("alphabet = '01\"'\nfields.a = 'flag'", "would break a save file"),
        ("alphabet = '01%'\nfields.a = 'flag'", "mangled by the World Editor"),
        ("line_length = 122\nfields.a = 'flag'", "a chat line allows at most 121"),
        ("fields.a = { range = [0, 2147483648] }", "the field \"a\" has a range beyond the game's integers"),
        ("fields.a = { range = [0, 90000], step = 0.01 }", "more digits than the game's reals"),
        ("fields.a_b = 'flag'\nfields.aB = 'flag'", "would share the variable CodeAB"),
        ("fields.a = { text = 1001 }", "is text of more than 1,000 characters"),
        (
            "fields.a = { list = { list = 'flag', length = 10000 }, length = 10000 }",
            "is too large for any code",
        ),
        ("fields.a = 'flag'\nwarcraft.folder = '../x'", "line 4: `folder` must be"),
        ("fields.a = 'flag'\nwarcraft.messages.lodaed = 'x'", "did you mean \"loaded\"?"),
        ("fields.a = 'flag'\nwarcraft.namespace = 'my map'", "`namespace` is up to 12 ASCII letters"),
        ("fields.a = 'flag'\nwarcraft.commands.load = '-a\"b'", "a command is 2 to 20"),
        ("fields.a = 'flag'\nwarcraft.commands.list = '-SAVE'", "`list` and `save` are both -save"),
        ("fields.a = { text = 99 }\nwarcraft.namespace = 'Profile'", "at most 114 after -loadprofile"),
        ("fields.a = 'flag'\nwarcraft.gui = ['CodeB']", "`gui` names \"CodeB\""),
        ("fields.a = 'flag'\nwarcraft.clamp = ['a']", "\"a\" is not a field with a range"),
        ("fields.a = 'flag'\nwarcraft.skip_items = ['Sword']", "\"Sword\" is not a raw code"),
        ("fields.a = 'flag'\nwarcraft.morphs = { H002 = 'H001', H001 = 'H000' }", "is an alternate form too"),
        ("fields.a = 'flag'\nwarcraft.existing = 'kep'", "did you mean \"keep\"?"),
        (
            &format!("{hero_fields}warcraft.bind.levle = 'level'"),
            "there is no field \"levle\"; did you mean \"level\"?",
        ),
        (&format!("{hero_fields}warcraft.bind.level = 'type'"), "\"type\" needs a choice"),
        (&format!("{hero_fields}warcraft.bind.other = 'type'"), "\"B\" needs its raw code"),
        (&format!("{hero_fields}warcraft.bind.bag = 'item'"), "in a list of at most 6"),
        (
            &format!("{hero_fields}warcraft.bind.levels = 'gold'"),
            "does not correspond to a list of game objects",
        ),
        (&format!("{hero_fields}warcraft.bind.levels = 'charges'"), "needs a sibling field"),
        (
            &format!("{hero_fields}warcraft.bind = {{ kind = 'type', levels = 'level' }}"),
            "must be in the same list",
        ),
    ] {
        let schema = Schema::parse(&format_schema(schema_body)).unwrap();
        let error =
            build(&schema, &schema.release("").unwrap().lock, Language::Jass).unwrap_err().to_string();
        assert!(error.contains(expected_message), "{schema_body}: {error}");
    }
}

#[test]
fn release_rejects_a_map_schema_that_cannot_be_built() {
    let get_result = |body: &str, lock: &str| release(&Schema::parse(&format_schema(body)).unwrap(), lock);
    let huge_field = "fields.a.range = [0, 9999999999]";
    assert!(get_result(huge_field, "").is_ok(), "a schema for another game has no such limit");
    for marker in ["[warcraft]", "catalogs.c = [{ name = 'A', id = 'Hpal' }]\nfields.b = 'c'"] {
        let error = get_result(&format!("{huge_field}\n{marker}"), "").unwrap_err();
        assert!(error.to_string().contains("beyond the game's integers"), "{error}");
    }
    let lock = get_result("fields.a.range = [0, 100000000]\n[warcraft]", "").unwrap().lock;
    let conversion = "convert = { from_version = 1, multiply = 37, divide = 100 }";
    let error =
        get_result(&format!("fields.a = {{ range = [0, 100000000], {conversion} }}\n[warcraft]"), &lock)
            .unwrap_err();
    assert!(error.to_string().contains("a `convert` multiplies"), "{error}");
}

#[test]
fn large_schema_stays_within_jass_operation_limit() {
    let entries: Vec<String> = (0..5000).map(|index| format!("'entry {index}'")).collect();
    let fields: String =
        (0..1500).map(|index| format!("'field {index}, with a long name' = 'flag'\n")).collect();
    let fixture = Fixture::new(
        &format_schema(&format!("catalogs.all = [{}]\n[fields]\nit = 'all'\n{fields}", entries.join(", "))),
        "",
    );
    let mut game = start_single_player(&fixture.jass_map, PLAYER_NAME);
    game.set_hook("SavestoneOnSave", |client| client.set_variable("CodeIt", None, "entry 4999".into()));
    let code = extract_code(&game.run_command(0, "-save"));
    assert_eq!(
        fixture.codec.decode::<serde_json::Value>(&code, PLAYER_NAME).unwrap().value["it"],
        "entry 4999"
    );
}
