//! End-to-end tests of the `savestone code` subcommands, through the binary.
//!
//! A *save code* is a short text that a player types to restore progress. `code new` writes a *schema*, which
//! defines its fields and has the secret that authenticates it, and `code release` records that as a version
//! in `hero.lock`. `CommandRunner` runs the binary in a temporary directory: `capture_stdout` takes the
//! expected exit code, and `capture_error` takes the standard input and expects exit code 2.

mod common;

use std::fs;

use common::CommandRunner;
use serde_json::{Value, json};

const HERO_JSON: &str =
    r#"{"gold":50,"hero":"Paladin","items":[null,"Healing Salve",null,null,null,null],"level":3}"#;

/// Returns a runner whose directory has a new `hero.toml`, released as version 1.
fn create_released_schema() -> CommandRunner {
    let runner = CommandRunner::default();
    runner.capture_stdout("code new hero.toml", 0);
    assert!(runner.capture_error("code encode hero.toml", b"").ends_with("run `savestone code release`"));
    assert!(
        runner.capture_stdout("code release hero.toml", 0).starts_with("created hero.lock with version 1")
    );
    runner
}

/// Returns the standard output of `code encode` for `input` and the player `Ann`.
fn encode_values(runner: &CommandRunner, input: &[u8]) -> String {
    String::from_utf8(runner.run_command("code encode hero.toml --player Ann", input).stdout).unwrap()
}

#[test]
fn each_new_schema_has_its_own_secret_and_overwrites_nothing() {
    let first = create_released_schema();
    let second = create_released_schema();
    assert_ne!(encode_values(&first, HERO_JSON.as_bytes()), encode_values(&second, HERO_JSON.as_bytes()));
    assert!(first.capture_error("code new hero.toml", b"").starts_with("could not create hero.toml"));
    assert_eq!(first.capture_stdout("code release hero.toml", 0), "version 1 is already released\n");
    // The default tag has 30 bits, and 2^30 is 1,073,741,824.
    assert!(first.capture_stdout("code explain hero.toml", 0).contains("once in 1073741824 tries"));
    let secret = first.capture_stdout("code new server.toml --server", 0).replace("SAVESTONE_SECRET=", "");
    assert!(!fs::read_to_string(first.resolve_path("server.toml")).unwrap().contains(secret.trim()));
}

#[test]
fn each_input_line_produces_one_output_line() {
    let runner = create_released_schema();
    let input = format!("\u{feff}{HERO_JSON}\r\n{}\r\n{HERO_JSON}", HERO_JSON.replace("50", "-1"));
    let codes = encode_values(&runner, &input.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let [code, "", repeated_code] = codes.lines().collect::<Vec<_>>()[..] else { panic!("{codes}") };
    assert_eq!(code, repeated_code);

    let typed_text = format!("-load {}\r\n{}U{}\n\n", code.to_lowercase(), &code[..6], &code[7..]);
    let output = runner.run_command("code decode hero.toml --player Ann --json", typed_text.as_bytes());
    let responses: Vec<Value> =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().flatten().collect();
    let expected = [
        json!({"value": serde_json::from_str::<Value>(HERO_JSON).unwrap()}),
        json!({"error": "character 7 is 'U', which no code contains", "position": 7, "suggestion": code}),
        json!({"error": "there is no code here"}),
    ];
    assert_eq!(responses, expected);
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(
        runner.capture_stdout(&format!("code decode hero.toml -load {code} --player Ann"), 0).trim(),
        HERO_JSON
    );
}

#[test]
fn indented_json_gives_the_same_code() {
    let runner = create_released_schema();
    let indented = serde_json::to_string_pretty(&serde_json::from_str::<Value>(HERO_JSON).unwrap()).unwrap();
    let input = format!("{indented}\n{HERO_JSON}\n\n{indented}\n{{\n  \"gold\": 5").replace('\n', "\r\n");
    let output = runner.run_command("code encode hero.toml --player Ann", input.as_bytes());
    assert_eq!(
        String::from_utf8(output.stdout).unwrap(),
        encode_values(&runner, HERO_JSON.as_bytes()).repeat(3) + "\n"
    );
    assert!(output.stderr.starts_with(b"savestone: line 29: expected one complete JSON value: EOF"));
}

#[test]
fn code_typos_and_schema_errors_are_marked_with_a_caret() {
    let runner = create_released_schema();
    let code = encode_values(&runner, HERO_JSON.as_bytes()).trim().to_owned();
    let typed_text = format!("{}{}", if code.starts_with('A') { 'B' } else { 'A' }, &code[1..]);
    let stderr = runner.run_command(&format!("code decode hero.toml --player Ann {typed_text}"), b"").stderr;
    let expected =
        format!("savestone: you mistyped character 1\n  {typed_text}\n  ^\nDid you mean {code}?\n");
    assert_eq!(String::from_utf8(stderr).unwrap(), expected);

    fs::write(runner.resolve_path("bad.toml"), "name = 'n'\nfields.a = { rnage = [0, 1] }").unwrap();
    let expected = "did you mean \"range\"?\n  fields.a = { rnage = [0, 1] }\n               ^";
    assert!(runner.capture_error("code explain bad.toml", b"").ends_with(expected));
}

#[test]
fn duplicate_json_key_is_reported_by_name() {
    let input = HERO_JSON.replace(r#""level":3"#, r#""level":3,"gold":51"#);
    let output = create_released_schema().run_command("code encode hero.toml --json", input.as_bytes());
    assert!(String::from_utf8(output.stdout).unwrap().contains(r#"duplicate key \"gold\""#));
}

/// Replaces `old_text` with `new_text` in the file `name`.
fn edit_file(runner: &CommandRunner, name: &str, old_text: &str, new_text: &str) {
    let text = fs::read_to_string(runner.resolve_path(name)).unwrap();
    assert!(text.contains(old_text), "{name} lacks {old_text}");
    fs::write(runner.resolve_path(name), text.replace(old_text, new_text)).unwrap();
}

#[test]
fn release_without_the_lock_file_is_refused_unless_it_starts_over() {
    let runner = create_released_schema();
    let code = encode_values(&runner, HERO_JSON.as_bytes());
    edit_file(&runner, "hero.toml", "[1, 10]", "[1, 20]");
    runner.capture_stdout("code release hero.toml", 0);
    assert!(runner.capture_error("code release hero.toml --start-over", b"").starts_with("hero.lock exists"));
    let [lock_path, backup_path] = ["hero.lock", "hero.lock.bak"].map(|name| runner.resolve_path(name));

    // The backup alone prevents the release, and restores the old codes.
    fs::remove_file(&lock_path).unwrap();
    edit_file(&runner, "hero.toml", "last_release", "# last_release");
    assert!(runner.capture_error("code release hero.toml", b"").contains("copy hero.lock.bak to hero.lock"));
    fs::copy(&backup_path, &lock_path).unwrap();
    runner.capture_stdout(&format!("code decode hero.toml --player Ann {}", code.trim()), 0);
    assert_eq!(runner.capture_stdout("code release hero.toml", 0), "version 2 is already released\n");

    // So does the schema alone.
    fs::remove_file(&lock_path).unwrap();
    fs::remove_file(&backup_path).unwrap();
    let error = runner.capture_error("code release hero.toml", b"");
    assert!(error.contains("released as version 2") && error.ends_with("pass --start-over"), "{error}");
    assert!(!lock_path.exists());
    assert!(runner.capture_stdout("code release hero.toml --start-over", 0).contains("version 1"));

    // A new schema has a new secret, so the backup of a deleted one does not concern it.
    for name in ["hero.toml", "hero.lock"] {
        fs::remove_file(runner.resolve_path(name)).unwrap();
    }
    runner.capture_stdout("code new hero.toml", 0);
    assert!(runner.capture_stdout("code release hero.toml", 0).contains("version 1"));
}

#[test]
fn release_from_older_copies_of_both_files_keeps_the_newer_backup() {
    let runner = CommandRunner::default();
    runner.capture_stdout("code new hero.toml", 0);
    runner.capture_stdout("code release hero.toml", 0);
    let paths = ["hero.toml", "hero.lock"].map(|name| runner.resolve_path(name));
    let old_copies = paths.each_ref().map(|path| fs::read(path).unwrap());
    edit_file(&runner, "hero.toml", "[1, 10]", "[1, 20]");
    runner.capture_stdout("code release hero.toml", 0);
    let newest_lock = fs::read(&paths[1]).unwrap();

    for (path, contents) in paths.iter().zip(old_copies) {
        fs::write(path, contents).unwrap();
    }
    assert!(runner.capture_error("code release hero.toml", b"").contains("it is an older copy"));
    assert_eq!(fs::read(runner.resolve_path("hero.lock.bak")).unwrap(), newest_lock);
}

#[cfg(unix)]
#[test]
fn release_keeps_the_permissions_of_the_schema() {
    use std::os::unix::fs::PermissionsExt;

    let runner = CommandRunner::default();
    runner.capture_stdout("code new hero.toml", 0);
    fs::set_permissions(runner.resolve_path("hero.toml"), fs::Permissions::from_mode(0o600)).unwrap();
    runner.capture_stdout("code release hero.toml", 0);
    assert_eq!(fs::metadata(runner.resolve_path("hero.toml")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn pasted_input_decodes_like_the_clean_code() {
    let runner = create_released_schema();
    let short_code = encode_values(&runner, HERO_JSON.as_bytes()).trim().to_owned();
    edit_file(&runner, "hero.toml", "name =", "line_length = 30\ntag_bits = 200\nname =");
    runner.capture_stdout("code release hero.toml", 0);
    let long_code = encode_values(&runner, HERO_JSON.as_bytes());
    let parts: Vec<&str> = long_code.split_whitespace().collect();
    assert_eq!(parts.len(), 3);
    let decode_input = |options: &str, input: &str| {
        let output =
            runner.run_command(&format!("code decode hero.toml --player Ann{options}"), input.as_bytes());
        (String::from_utf8(output.stdout).unwrap(), output.status.code().unwrap())
    };
    for options in ["", " --json"] {
        let (expected, _) = decode_input(options, &short_code);
        for input in [
            format!("`{short_code}`."),
            format!("https://example.org/deck?code={short_code}\n"),
            format!("### Paladin\r\n# Level 3\r\n#\r\n\r\n{short_code}\r\n#\r\n# Copy this.\r\n\r\n"),
            parts.join("\n"),
            format!("```text\n-load {}\n\n-load {}\n-load {}\n```\n", parts[2], parts[0], parts[1]),
        ] {
            assert_eq!(decode_input(options, &input), (expected.clone(), 0), "{input}");
        }
        let batch = format!("{0}\n{short_code}\n{0}", parts.join("\n"));
        assert_eq!(decode_input(options, &batch), (expected.repeat(3), 0));
    }
    for (options, input, expected_error) in [
        (" --json", parts[..2].join("\n"), "part 3 of 3 is missing"),
        (" --json", "# No code here.".to_owned(), "there is no code here"),
        (" --json", format!("{short_code} {}", parts.join(" ")), "more than one code"),
        (" --json --each-line", parts.join("\n"), "part 2 of 3 is missing"),
    ] {
        let (output, exit_code) = decode_input(options, &input);
        assert!(
            output.lines().next().unwrap().contains(expected_error) && exit_code == 1,
            "{input}: {output}"
        );
    }
}

#[test]
fn shared_schema_needs_no_secret_or_player() {
    let runner = CommandRunner::default();
    runner.capture_stdout("code new deck.toml --shared", 0);
    runner.capture_stdout("code release deck.toml", 0);
    assert!(!fs::read_to_string(runner.resolve_path("deck.toml")).unwrap().contains("secret ="));
    let deck = r#"{"cards":[{"copies":2,"id":64},{"copies":1,"id":131071}],"format":2,"hero":637}"#;
    let code =
        String::from_utf8(runner.run_command("code encode deck.toml", deck.as_bytes()).stdout).unwrap();
    let command = format!("code decode deck.toml https://example.org/deck?code={}", code.trim());
    assert_eq!(runner.capture_stdout(&command, 0).trim(), deck);
}
