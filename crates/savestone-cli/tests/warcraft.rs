//! An end-to-end test of `savestone warcraft import` and `savestone warcraft build`, through the binary.
//!
//! `import` adds a Warcraft III map's heroes and items to a *schema*, the TOML file that defines its save
//! codes. `build` generates the map's Lua or JASS script, once `code release` has recorded the schema as a
//! version. The last argument of `capture_stdout` is the expected exit code, and that of `capture_error` is
//! the input.

mod common;

use common::CommandRunner;

#[test]
fn extracted_map_is_imported_into_a_schema_and_built_into_a_script() {
    let runner = CommandRunner::default();
    std::fs::create_dir(runner.resolve_path("map")).unwrap();
    // Item object data in format version 2, with one custom item: `I000`, based on `ratf`, named "Axe".
    let item_data = b"\x02\0\0\0\0\0\0\0\x01\0\0\0ratfI000\x01\0\0\0unam\x03\0\0\0Axe\0\0\0\0\0";
    std::fs::write(runner.resolve_path("map/WAR3MAP.W3T"), item_data).unwrap();
    let report = runner.capture_stdout("warcraft import hero.toml map", 0);
    assert!(
        report.starts_with("the map has 1 custom items") && report.contains("note: it has no war3map.w3u"),
        "{report}"
    );
    assert!(
        runner
            .capture_error("warcraft build hero.toml --lang lua", b"")
            .contains("run `savestone code release`")
    );
    runner.capture_stdout("code release hero.toml", 0);
    let script = runner.capture_stdout("warcraft build hero.toml --lang JASS", 0);
    assert!(script.contains("\"Axe\"") && script.contains("function InitTrig_Savestone"));
    assert!(
        runner
            .capture_stdout("warcraft build hero.toml --lang jass -o save.txt", 0)
            .contains("SavestoneTable")
    );
    assert_eq!(std::fs::read_to_string(runner.resolve_path("save.txt")).unwrap(), script);

    std::fs::write(runner.resolve_path("map/WAR3MAP.W3T"), &item_data[..20]).unwrap();
    assert_eq!(
        runner.capture_error("warcraft import hero.toml map", b""),
        "map: war3map.w3t: it ends too soon"
    );
}

#[test]
fn directory_without_a_map_is_rejected() {
    let runner = CommandRunner::default();
    std::fs::create_dir(runner.resolve_path("empty")).unwrap();
    assert!(runner.capture_error("warcraft import hero.toml empty", b"").ends_with("this is not a map"));
    assert!(!runner.resolve_path("hero.toml").exists());
}

#[test]
fn schema_that_cannot_be_built_is_not_released() {
    let runner = CommandRunner::default();
    let schema = "name = 'a'\nsecret = 'sixteen letters or more'\nfields.gold.range = [0, 9999999999]\nwarcraft.bind.gold = 'gold'";
    std::fs::write(runner.resolve_path("hero.toml"), schema).unwrap();
    assert!(runner.capture_error("code release hero.toml", b"").contains("beyond the game's integers"));
    assert_eq!(std::fs::read_dir(runner.resolve_path("")).unwrap().count(), 1);
    assert_eq!(std::fs::read_to_string(runner.resolve_path("hero.toml")).unwrap(), schema);
}
