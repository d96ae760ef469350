//! Tests that a released schema rejects a lock file that is missing, outdated, or from another schema.

use savestone_code::{Codec, Release, Schema, SchemaError};

use crate::support::build_schema;

fn release_schema(text: &str, lock: &str) -> Result<Release, SchemaError> {
    Schema::parse(text)?.release(lock)
}

#[test]
fn lock_file_without_the_last_release_is_rejected() {
    let first = release_schema(&build_schema("fields.gold.range = [0, 9]"), "").unwrap();
    let second = release_schema(&first.schema.replace("[0, 9]", "[0, 99]"), &first.lock).unwrap();
    let other_second = release_schema(&first.schema.replace("[0, 9]", "[0, 50]"), &first.lock).unwrap();
    for lock in ["", "# emptied", &first.lock, &other_second.lock] {
        let expected = SchemaError::MissingRelease { version: 2 };
        assert_eq!(release_schema(&second.schema, lock).unwrap_err(), expected, "{lock}");
        assert_eq!(Codec::new(&second.schema, lock).unwrap_err(), expected, "{lock}");
    }
    // An older copy of the schema file is valid with a newer lock file.
    assert_eq!(
        release_schema(&first.schema.replace("[0, 9]", "[0, 99]"), &second.lock).unwrap().schema,
        second.schema
    );
}

#[test]
fn release_changes_only_its_own_line_of_the_schema() {
    let text =
        format!("# A comment.\n{}", build_schema("[fields]\ngold.range = [0, 9]")).replace('\n', "\r\n");
    let first = release_schema(&text, "").unwrap();
    let second = release_schema(&first.schema.replace("[0, 9]", "[0, 99]"), &first.lock).unwrap();
    let mut lines: Vec<&str> = second.schema.split("\r\n").collect();
    assert!(lines.remove(1).starts_with("last_release = \"2 "), "{}", second.schema);
    assert_eq!(lines.join("\r\n"), text.replace("[0, 9]", "[0, 99]"));
}
