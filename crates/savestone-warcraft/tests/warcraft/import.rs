//! Tests for importing catalogs from maps, which `map_builder` generates.
//!
//! A *catalog* is a list, in a save code schema, of the hero or item types that a field allows; `import`
//! fills it from a Warcraft III map. A map is an MPQ archive with units in `.w3u`, items in `.w3t` and
//! strings in `.wts`. An object below is `(base id, custom id, name)`. Reforged is the game's 2020 edition,
//! and a *protected* map has been stripped so that the editor cannot open it. A *lock* records a schema's
//! released versions.

use fastrand::Rng;
use savestone_code::Schema;
use savestone_warcraft::{MapFiles, MapObject, MapObjects, format_schema_template, import};
use warcraft_simulator::Unit;

use crate::map_builder::*;
use crate::support::*;
use crate::types::get_seed_range;

/// Returns the files of a map from before Reforged.
fn build_classic_map_files() -> Files {
    let items = [
        ("rhe2", "", Some("Changed Rune")),
        ("ratf", "I000", Some("TRIGSTR_007")),
        ("ratf", "I001", Some("TRIGSTR_8")),
        ("ratf", "I002", None),
    ];
    let units = [("hfoo", "h000", Some("Guard")), ("Hpal", "H001", Some("Рыцарь"))];
    let strings = "\u{feff}STRING 7\r\n// a comment\r\n{\r\n|cffffcc00Sword|r of\r\n\"Ice\"\r\n}\r\n\r\nSTRING 8\r\n{\r\nSword of|n\"Ice\"\r\n}\r\n";
    [
        ("war3map.w3t", build_object_data(2, &items)),
        ("war3map.w3u", build_object_data(2, &units)),
        ("war3map.wts", strings.into()),
    ]
    .into()
}

fn parse_objects(files: &Files) -> Result<MapObjects, savestone_warcraft::Error> {
    MapFiles::from_reader(|name| Ok(files.get(name).cloned()))?.parse_objects()
}

#[test]
fn imported_map_produces_schema_that_builds_and_saves() {
    // The tests of `apps/web` use `tests/map.w3x`, which must equal this archive.
    let map_bytes = build_archive(&build_classic_map_files());
    assert!(map_bytes == std::fs::read("tests/map.w3x").unwrap());
    let objects = MapFiles::from_archive(map_bytes).unwrap().parse_objects().unwrap();
    assert_eq!(objects, parse_objects(&build_classic_map_files()).unwrap());
    assert_eq!(objects.custom_unit_count, 2);
    assert_eq!(objects.warnings.len(), 0);
    let imported =
        import(&format_schema_template("my \"map\"", TEST_SECRET), &objects, &Default::default()).unwrap();
    let expected_items = r#"items = [
    { name = "Healing Salve", id = "hslv" },
    { name = "Changed Rune", id = "rhe2" },
    { name = 'Sword of "Ice"', id = "I000" },
    { name = 'Sword of "Ice" (I001)', id = "I001" },
    { name = "I002", id = "I002" },
]"#;
    assert!(
        imported.schema.contains(expected_items)
            && imported.schema.contains(r#"{ name = "Рыцарь", id = "H001" }"#),
        "{}",
        imported.schema
    );
    assert_eq!([imported.added_hero_count, imported.added_item_count], [1, 4]);
    assert_eq!(import(&imported.schema, &objects, &Default::default()).unwrap().schema, imported.schema);

    let mut game = start_single_player(&Fixture::new(&imported.schema, "").jass_map, PLAYER_NAME);
    game.clients[0].add_unit(Unit { type_id: parse_raw_code("H001"), level: 1, ..Default::default() });
    assert!(!extract_code(&game.run_command(0, "-save")).is_empty());
}

#[test]
fn importing_reforged_map_preserves_released_codes() {
    let old_text = format_schema("# Mine.\n[catalogs]\nitems = ['Gone', 'Axe', { name = 'Old', id = 'I001' }]\n[fields]\nitem = 'items'\n").replace('\n', "\r\n");
    let old_schema = Schema::parse(&old_text).unwrap();
    let value = serde_json::json!({"item": "Old"});
    let lock = old_schema.release("").unwrap().lock;
    let code = old_schema.codec(&lock).unwrap().encode(&value, PLAYER_NAME).unwrap();
    let ids = ["I005", "I001", "I000"];
    let skin_objects: Vec<_> =
        ids.into_iter().zip(["Bow", "New", "Axe"]).map(|(id, name)| ("ratf", id, Some(name))).collect();
    let files = [
        ("war3map.w3t", build_object_data(3, &ids.map(|id| ("ratf", id, None)))),
        ("war3mapSkin.w3t", build_object_data(3, &skin_objects)),
    ]
    .into();
    let imported = import(&old_text, &parse_objects(&files).unwrap(), &Default::default()).unwrap();
    assert!(
        imported.schema.contains("# Mine.\r\n")
            && imported.schema.contains(r#"{ name = "Axe", id = "I000" }"#),
        "{}",
        imported.schema
    );
    assert_eq!([imported.added_hero_count, imported.added_item_count], [0, 1]);
    assert_eq!(imported.notes[1], "I001 is now called \"New\" in the map, and stays \"Old\" in the catalog");
    assert_eq!(
        Fixture::new(&imported.schema, &lock)
            .codec
            .decode::<serde_json::Value>(&code, PLAYER_NAME)
            .unwrap()
            .value,
        value
    );
    let text_with_exclusion = format!("{old_text}[warcraft]\nnot_imported = ['I005']");
    assert_eq!(
        import(&text_with_exclusion, &parse_objects(&files).unwrap(), &Default::default())
            .unwrap()
            .added_item_count,
        0
    );
}

#[test]
fn standard_objects_of_shops_drops_and_scripts_are_imported() {
    let list_ids =
        |objects: &[MapObject]| Vec::from_iter(objects.iter().map(|object| object.id.clone())).join(" ");
    let shops = [
        ("ngme", "n000", &[("usei", "ratf, I000,tstr")][..]),
        ("ntav", "n001", &[("useu", "Hblm,hfoo")]),
        ("oalt", "o000", &[]),
    ];
    let jass =
        "call RandomDistAddItem( 'rde4', 100 )\nset udg_Heroes[1] = 'Udea'\ncall UnitAddAbility(u, 'AHhb')
                set u = CreateUnit(p, 'ovln', 0, 0, 0)\nset u = CreateUnit(p, 'hkni', 0, 0, 0)";
    let lua = jass.replace('\'', "\"");
    for script_file in
        [("war3map.j", jass.into()), ("scripts\\war3map.j", jass.into()), ("war3map.lua", lua.into())]
    {
        let objects =
            parse_objects(&[("war3map.w3u", build_custom_objects(&shops, false)), script_file].into())
                .unwrap();
        assert_eq!(list_ids(&objects.heroes), "Hblm Obla Ofar Oshd Otch Udea");
        assert_eq!(list_ids(&objects.items), "hslv oli2 phea plcl pman ratf rde4 shas stwp tgrh");

        let imported =
            import(&format_schema_template("map", TEST_SECRET), &objects, &Default::default()).unwrap();
        for map in Fixture::new(&imported.schema, "").get_maps() {
            let hero = Unit { items: [make_item("rde4", 0); 6], ..make_hero("Udea", 3) };
            let mut game = start_with_saved_hero(map, &hero);
            game.run_command(0, "-load");
            assert_eq!(list_units(&game, 0), [hero]);
        }
    }
    let random_drop =
        parse_objects(&[("war3map.j", b"ChooseRandomItemEx(ITEM_TYPE_ANY, 3)".into())].into()).unwrap();
    assert!(random_drop.items.len() > 200 && random_drop.warnings.last().unwrap().contains("random items"));
}

#[test]
fn alternate_forms_are_declared_as_morphs_and_not_listed() {
    let units = [
        ("Edem", "E000", &[("uhab", "AEmb,A000")][..]),
        ("Edmm", "E001", &[]),
        ("Hpal", "H000", &[]),
        ("Hpal", "H001", &[]),
    ];
    let abilities = [
        ("AEme", "A000", &[("Eme1", "E000"), ("Emeu", "E001")][..]),
        // No unit has this ability, so a trigger may use it to promote H000 to H001.
        ("Abrf", "A001", &[("Eme1", "H001"), ("Emeu", "H000")]),
    ];
    let objects = parse_objects(
        &[
            ("war3map.w3u", build_custom_objects(&units, false)),
            ("war3map.w3a", build_custom_objects(&abilities, true)),
            ("war3map.j", b"'Ntin'".into()),
        ]
        .into(),
    )
    .unwrap();
    let template = format_schema_template("map", TEST_SECRET);
    let imported = import(&template, &objects, &Default::default()).unwrap();
    assert!(
        imported.schema.ends_with("[warcraft.morphs]\nE001 = \"E000\"\nNrob = \"Ntin\"\n"),
        "{}",
        imported.schema
    );
    assert_eq!(imported.added_hero_count, 4, "E000, H000, H001 and Ntin");
    assert!(imported.notes.iter().any(|note| note.starts_with("an ability turns H001 into H000")));
    assert_eq!(import(&imported.schema, &objects, &Default::default()).unwrap().schema, imported.schema);
    for map in Fixture::new(&imported.schema, "").get_maps() {
        let mut game = start_with_saved_hero(map, &make_hero("E001", 6));
        game.run_command(0, "-load");
        assert_eq!(list_units(&game, 0), [make_hero("E000", 6)]);
    }

    let permanent_form = imported.schema.replace("E001 = \"E000\"", "E001 = \"E001\"");
    assert_eq!(import(&permanent_form, &objects, &Default::default()).unwrap().added_hero_count, 1);
    for section in ["warcraft = { slots = 3 }", "warcraft.slots = 3", "[warcraft]\nslots = 3", ""] {
        let imported =
            import(&format_schema(&format!("fields.a = 'flag'\n{section}")), &objects, &Default::default());
        assert!(imported.unwrap().schema.contains("E001 = \"E000\""), "{section}");
    }
}

#[test]
fn archive_without_any_file_of_a_map_is_rejected() {
    let error = MapFiles::from_archive(build_archive(&[("readme.txt", b"a".into())].into())).unwrap_err();
    assert!(error.to_string().ends_with("this is not a map"), "{error}");
    assert!(parse_objects(&[("war3map.w3i", Vec::new())].into()).is_ok(), "a map may have no custom objects");
}

#[test]
fn protected_map_reports_missing_files_and_names() {
    let mut files = build_classic_map_files();
    files.retain(|name, _| name.ends_with("w3t"));
    files.insert("Units\\UnitData.slk", Vec::new());
    let warnings = parse_objects(&files).unwrap().warnings;
    assert!(
        warnings[0].contains("moved its units") && warnings[1].starts_with("2 names are not in war3map.wts"),
        "{warnings:?}"
    );
    assert!(MapFiles::from_archive(b"a picture".to_vec()).unwrap_err().to_string().contains("it is no map"));
}

#[test]
fn unreadable_or_truncated_archive_file_is_an_error() {
    let open_archive = |contents: &[u8], modify_block: fn(&mut BlockEntry)| {
        MapFiles::from_archive(build_modified_archive(
            &[("war3map.wts", contents.to_vec())].into(),
            modify_block,
        ))
    };
    let error =
        open_archive(&[0, 4, 0], |block| block.flags |= FLAG_SINGLE_UNIT | FLAG_IMPLODED).unwrap_err();
    assert!(error.to_string().contains("war3map.wts: it is imploded"), "{error}");

    let error = open_archive(b"STRING 1", |block| block.stored_size = 9999).unwrap_err();
    assert!(error.to_string().contains("outside the archive"), "{error}");

    let two_bytes_in_zlib = b"\x02\x78\x01\x01\x02\x00\xfd\xffab\x01\x26\x00\xc4";
    let declare_100_bytes = |block: &mut BlockEntry| {
        block.uncompressed_size = 100;
        block.flags |= FLAG_SINGLE_UNIT | FLAG_COMPRESSED;
    };
    let error = open_archive(two_bytes_in_zlib, declare_100_bytes).unwrap_err();
    assert!(error.to_string().ends_with("it is truncated"), "{error}");

    assert!(open_archive(b"", |_| {}).is_ok());
}

#[test]
fn corrupted_maps_produce_errors_or_valid_schemas() {
    let valid_archive = build_archive(&build_classic_map_files());
    let schema_text = format_schema_template("map", TEST_SECRET);
    let mut success_count = 0;
    let mut error_count = 0;
    for seed in get_seed_range(3000) {
        let mut rng = Rng::with_seed(seed);
        let mut bytes = valid_archive.clone();
        for _ in 0..rng.u8(1..4) {
            let replacement = [0, 255, b'|', rng.u8(..)][rng.usize(..4)];
            bytes[rng.usize(MAP_HEADER_BYTES..valid_archive.len())] = replacement;
        }
        match MapFiles::from_archive(bytes).and_then(|files| files.parse_objects()) {
            Ok(objects) => {
                import(&schema_text, &objects, &Default::default())
                    .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
                success_count += 1;
            }
            Err(_) => error_count += 1,
        }
    }
    // The test is only meaningful if both outcomes are frequent.
    assert!(success_count > 100 && error_count > 100, "{success_count} successes, {error_count} errors");
}
