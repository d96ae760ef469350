//! Functions that build schemas and codecs for the other test modules.
//!
//! A *schema* is TOML that defines the fields of a save code. It must be *released*, that is, recorded as a
//! version in the text of a *lock file*, before a `Codec` can encode and decode with it.

use savestone_code::{CodeError, Codec, Schema, SchemaError};
use serde_json::Value as Json;

pub const PLAYER: &str = "Ann#1234";

/// Returns the text of a schema that has a name, a secret, and then `body`.
pub fn build_schema(body: &str) -> String {
    format!("name = \"test\"\nsecret = \"sixteen letters or more\"\n{body}")
}

/// Releases `schema_text` as version 1, and returns its codec.
pub fn create_codec(schema_text: &str) -> Codec {
    let schema = Schema::parse(schema_text).unwrap_or_else(|error| panic!("{error} in\n{schema_text}"));
    schema.codec(&schema.release("").unwrap().lock).unwrap()
}

/// Releases `schemas` in order into one lock file, and returns the codec after each release.
///
/// Each codec reads the lock file with a byte order mark and CRLF line endings, which must have no effect.
pub fn release_versions<S: AsRef<str>>(
    schemas: impl IntoIterator<Item = S>,
) -> Result<Vec<Codec>, SchemaError> {
    let mut lock = String::new();
    let mut codecs = Vec::new();
    for text in schemas {
        lock = Schema::parse(text.as_ref())?.release(&lock)?.lock;
        codecs.push(Codec::new(text.as_ref(), &format!("\u{feff}{}", lock.replace('\n', "\r\n")))?);
    }
    Ok(codecs)
}

/// Decodes `text` for [`PLAYER`].
pub fn decode_json(codec: &Codec, text: &str) -> Result<Json, CodeError> {
    codec.decode(text, PLAYER).map(|decoded| decoded.value)
}

/// Returns the number of characters in `code`, excluding dashes and the labels of its lines, such as `2/3`.
pub fn count_digits(code: &str) -> usize {
    let has_labels = code.contains('\n');
    code.lines().flat_map(|line| line.split('-').skip(has_labels.into())).map(str::len).sum()
}
