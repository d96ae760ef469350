//! Tests that a save code decodes when it is pasted inside other text, and that typos are still errors.

use savestone_code::{CodeError, Codec};
use serde_json::json;

use crate::support::{PLAYER, build_schema, create_codec, decode_json};

const FIELDS: &str = "fields.bytes = { list = { range = [0, 255] }, length = [0, 40] }";
/// In each, `CODE` stands for a code.
const WRAPPERS: [&str; 18] = [
    "`CODE`",
    "CODE.",
    "```text\r\nCODE\r\n```",
    "**`-load CODE`**",
    "\u{201c}CODE\u{201d}",
    "「CODE」。",
    "这是我的卡组CODE",
    "デッキはCODEです",
    "(CODE),",
    "Here is my latest deck: CODE. Have fun!",
    "[code]CODE[/code]",
    "https://example.org/deck?code=CODE",
    "<https://example.org/deck?language=english&code=CODE&utm_source=a-much-longer-value-than-any-code-here#top>",
    "https://example.org/decks/12/CODE/",
    "[My deck](https://example.org/#CODE)",
    "### Aggro\n# Class: Mage\n#\n# 2x (1) Mana Wyrm\n#\nCODE\n#\n# To use this deck, copy it.\n",
    "\u{feff}  # A comment with a BOM\r\nCODE\r\n",
    "CODE\nAgain, in case you missed it: `CODE`",
];

fn create_test_codec(settings: &str) -> Codec {
    create_codec(&build_schema(&format!("{settings}\n{FIELDS}")))
}

fn encode_bytes(codec: &Codec, byte_count: u8, player: &str) -> String {
    codec.encode(&json!({"bytes": Vec::from_iter(200..200 + byte_count)}), player).unwrap()
}

#[test]
fn wrapped_code_decodes_to_the_value_of_the_clean_code() {
    for (settings, byte_count) in [("", 5), ("shared = true", 30), ("line_length = 30", 30)] {
        let codec = create_test_codec(settings);
        let code = encode_bytes(&codec, byte_count, PLAYER);
        let expected = decode_json(&codec, &code).unwrap();
        for wrapper in WRAPPERS {
            let escaped_code = code.replace('/', "%2F").replace('\n', "%0A");
            let text = wrapper.replace("CODE", if wrapper.contains("://") { &escaped_code } else { &code });
            assert_eq!(decode_json(&codec, &text).as_ref(), Ok(&expected), "{text}");
        }
    }
}

#[test]
fn wrapped_typo_is_reported_at_its_position_in_the_pasted_text() {
    let codec = create_test_codec("");
    let code = encode_bytes(&codec, 5, PLAYER);
    let mistyped_code = format!("{}{}{}", &code[..2], if &code[2..3] == "A" { 'B' } else { 'A' }, &code[3..]);
    for wrapper in WRAPPERS.into_iter().filter(|wrapper| wrapper.matches("CODE").count() == 1) {
        let position = wrapper[..wrapper.find("CODE").unwrap()].chars().count() + 3;
        let expected = CodeError::Mistyped { position: Some(position), suggestion: Some(code.clone()) };
        assert_eq!(decode_json(&codec, &wrapper.replace("CODE", &mistyped_code)), Err(expected), "{wrapper}");
        let other_code = encode_bytes(&codec, 5, "Bob");
        assert_eq!(decode_json(&codec, &wrapper.replace("CODE", &other_code)), Err(CodeError::NotYours));
    }
}

#[test]
fn two_different_codes_are_an_error() {
    let codec = create_test_codec("");
    let code = encode_bytes(&codec, 5, PLAYER);
    let other_code = encode_bytes(&codec, 6, PLAYER);
    for second in [other_code.clone(), encode_bytes(&codec, 5, "Bob"), other_code[1..].to_owned()] {
        for text in [
            format!("{code} {second}"),
            format!("`{second}`\n`{code}`"),
            format!("https://example.org/?a={code}&b={second}"),
        ] {
            assert_eq!(decode_json(&codec, &text), Err(CodeError::MultipleCodes), "{text}");
        }
    }
    assert!(decode_json(&codec, &format!("# Replaces {other_code}\n{code}")).is_ok());
    assert_eq!(decode_json(&codec, "# Only a comment\n```"), Err(CodeError::Empty));
}

#[test]
fn punctuation_inside_a_code_is_a_typo() {
    let codec = create_test_codec("group = 0");
    let code = encode_bytes(&codec, 5, PLAYER);
    for index in 1..code.len() {
        let text = format!("{}.{}", &code[..index], &code[index..]);
        assert_eq!(decode_json(&codec, &text).unwrap_err().suggestion(), Some(&*code), "{text}");
    }
}

/// With three digits and a one-digit tag, a code without its first or last digit is often valid too.
#[test]
fn wrong_character_at_either_end_is_never_removed_as_punctuation() {
    let codec =
        create_codec(&build_schema("alphabet = 'ABC'\ntag_bits = 1\ngroup = 0\nfields.a.range = [0, 2999]"));
    let mut valid_remainder_count = 0;
    for number in 0..3000 {
        let code = codec.encode(&json!({"a": number}), PLAYER).unwrap();
        for text in [format!("{}.", &code[..code.len() - 1]), format!("`{}", &code[1..])] {
            assert!(decode_json(&codec, &text).is_err(), "{text} for {code}");
            valid_remainder_count += usize::from(decode_json(&codec, text.trim_matches(['.', '`'])).is_ok());
        }
    }
    assert!(valid_remainder_count > 0, "no shortened code was valid, so the test covers nothing");
}

#[test]
fn classic_code_and_alphabet_with_punctuation_are_extracted() {
    let classic = "name = 'a'\nclassic = { alphabet = '0123456789', sets = ['ABCDEFGHIJ'] }\nfields.a.range = [0, 99999]";
    for schema in [classic.to_owned(), build_schema("alphabet = '#.+/AB'\nfields.a.range = [0, 99999]")] {
        let codec = create_codec(&schema);
        for number in 0..50 {
            let code = codec.encode(&json!({"a": number}), PLAYER).unwrap();
            let url = format!("https://example.org/?code={}", code.replace('#', "%23").replace('+', "%2B"));
            for text in [format!("`{code}`"), format!("### Title\n{code}\n# End"), url] {
                assert_eq!(decode_json(&codec, &text), Ok(json!({"a": number})), "{text}");
            }
        }
    }
}
