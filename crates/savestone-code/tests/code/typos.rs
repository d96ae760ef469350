//! Checks that typos are detected, located and corrected, for several code lengths and alphabets.
//!
//! Each test encodes a save code, edits its text as a player might, and decodes it. The error has the 1-based
//! `position` of the typo and the corrected code as its `suggestion`. An *alias* is a character that is read
//! as another, such as `O` for `0`, and `-load` is the chat command that precedes a code in Warcraft III.

use fastrand::Rng;
use savestone_code::{CodeError, Codec};
use serde_json::json;

use crate::support::{PLAYER, build_schema, create_codec, decode_json};

const DEFAULT_ALPHABET: &str = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/// Returns a codec that writes no dashes or parts, and a code that contains `byte_count` random bytes.
fn generate_code(alphabet: &str, byte_count: usize) -> (Codec, String) {
    let settings = format!("alphabet = {}\ngroup = 0\nline_length = 2000", json!(alphabet));
    let fields = format!("[fields]\nbytes = {{ list = {{ range = [0, 255] }}, length = {byte_count} }}");
    let codec = create_codec(&build_schema(&format!("{settings}\n{fields}")));
    let mut rng = Rng::with_seed(byte_count as u64);
    let bytes: Vec<u8> = (0..byte_count).map(|_| rng.u8(128..)).collect();
    let code = codec.encode(&json!({"bytes": bytes}), PLAYER).unwrap();
    (codec, code)
}

fn replace_range(code: &str, range: std::ops::Range<usize>, replacement: &str) -> String {
    [&code[..range.start], replacement, &code[range.end..]].concat()
}

/// Checks that every substitution, adjacent swap, omission and duplication in a code gives the original as
/// the suggestion, and that the first two have the exact position. Returns the length of the code.
fn check_all_single_typos(alphabet: &str, byte_count: usize) -> usize {
    let (codec, code) = generate_code(alphabet, byte_count);
    // Returns the reported position of the typo.
    let expect_correction = |typed: String| match decode_json(&codec, &typed) {
        Err(CodeError::Mistyped { position, suggestion }) if suggestion.as_ref() == Some(&code) => {
            position.unwrap()
        }
        other => panic!("{typed} for {code}: {other:?}"),
    };
    for index in 0..code.len() {
        let original = &code[index..=index];
        for substitute in alphabet.chars().map(String::from).filter(|substitute| substitute != original) {
            assert_eq!(expect_correction(replace_range(&code, index..index + 1, &substitute)), index + 1);
        }
        if let Some(next) = code.get(index + 1..index + 2)
            && next != original
        {
            let swapped_pair = [next, original].concat();
            assert_eq!(expect_correction(replace_range(&code, index..index + 2, &swapped_pair)), index + 1);
        }
        expect_correction(replace_range(&code, index..index + 1, ""));
        expect_correction(replace_range(&code, index..index, original));
    }
    code.len()
}

#[test]
fn every_single_typo_is_located_and_corrected() {
    let lengths = [0, 8, 15, 16, 40].map(|byte_count| check_all_single_typos(DEFAULT_ALPHABET, byte_count));
    assert_eq!(lengths, [10, 23, 34, 37, 75], "lines up to 34 digits have 3 check digits, and longer ones 4");
}

#[test]
fn every_alphabet_detects_a_substitution_and_a_swap() {
    let printable: String = ('!'..='~').filter(|&character| character != '-').collect();
    for alphabet in
        ["01", "ABC", "0123456789", &printable[10..42], "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", &printable]
    {
        for byte_count in [1, 9] {
            check_all_single_typos(alphabet, byte_count);
        }
    }
}

#[test]
fn any_swap_and_any_three_wrong_characters_fail_the_checksum() {
    for byte_count in [8, 15, 16, 120] {
        let (codec, code) = generate_code(DEFAULT_ALPHABET, byte_count);
        let mut rng = Rng::with_seed(1);
        let assert_detected = |typed: &[u8]| {
            let result = decode_json(&codec, str::from_utf8(typed).unwrap());
            assert!(
                typed == code.as_bytes() || matches!(result, Err(CodeError::Mistyped { .. })),
                "{result:?}"
            );
        };
        for later_index in 0..code.len().min(40) {
            for earlier_index in 0..later_index {
                let mut typed = code.clone().into_bytes();
                typed.swap(later_index, earlier_index);
                assert_detected(&typed);
                typed[rng.usize(..code.len())] = DEFAULT_ALPHABET.as_bytes()[rng.usize(..32)];
                assert_detected(&typed);
            }
        }
    }
}

#[test]
fn characters_added_at_either_end_are_detected() {
    let (codec, code) = generate_code(DEFAULT_ALPHABET, 8);
    let zero_runs = (2..12).map(|length| "0".repeat(length));
    for added in DEFAULT_ALPHABET.chars().map(String::from).chain(zero_runs) {
        for typed in [format!("{added}{code}"), format!("{code}{added}")] {
            assert!(matches!(decode_json(&codec, &typed), Err(CodeError::Mistyped { .. })), "{typed}");
        }
    }
}

#[test]
fn aliases_and_separators_are_ignored_and_positions_refer_to_the_typed_text() {
    let (codec, code) = generate_code(DEFAULT_ALPHABET, 30);
    assert!(code.contains('0') && code.contains('1'));
    let value = decode_json(&codec, &code).unwrap();
    let full_width =
        code.chars().map(|character| char::from_u32(u32::from(character) + 0xfee0).unwrap()).collect();
    let separators = " \t\n-–—−\u{a0}\u{200b}".chars().cycle();
    let separated =
        code.chars().zip(separators).flat_map(|(character, separator)| [character, separator]).collect();
    let equivalent_texts = [
        code.to_lowercase().replace('1', "l"),
        code.replace('0', "O").replace('1', "I"),
        full_width,
        separated,
        format!("\u{feff} -load {code}\r\n"),
        format!("–LOAD\u{a0}{code}"),
    ];
    for typed in equivalent_texts {
        assert_eq!(decode_json(&codec, &typed).as_ref(), Ok(&value), "{typed}");
    }
    let error = decode_json(&codec, &format!("–load  {}", replace_range(&code, 2..3, "—Ж"))).unwrap_err();
    // Positions count characters from 1, and `Ж` follows the 7 of the command, 2 of the code, and a dash.
    assert_eq!(error, CodeError::BadCharacter { position: 11, found: 'Ж', suggestion: Some(code) });
    assert_eq!(decode_json(&codec, " -load "), Err(CodeError::Empty));
    assert_eq!(decode_json(&codec, &"A".repeat(1 << 20)), Err(CodeError::TooLong));
}
