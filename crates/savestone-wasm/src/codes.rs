//! Encodes and decodes *save codes*: short texts that encode a value for one player name.
//!
//! A *schema* is the TOML that declares the value's fields, and its *lock file* records each released version.

use savestone_code::Schema;
use serde_json::{Value as Json, json};
use wasm_bindgen::JsValue;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::error::Result;
use crate::flat_value::FlatValue;
use crate::to_js::convert_json_to_js;

/// The codec of a released schema.
#[wasm_bindgen]
pub struct Codec(savestone_code::Codec);

#[wasm_bindgen]
impl Codec {
    /// `secrets` are those that are not in the schema, newest first.
    #[wasm_bindgen(constructor)]
    pub fn new(schema: &str, lock: &str, secrets: Vec<String>) -> Result<Self> {
        Ok(Self(Schema::parse(schema)?.with_secrets(secrets).codec(lock)?))
    }

    /// Returns the version of new codes.
    pub fn get_version(&self) -> u32 {
        self.0.version()
    }

    /// Returns the code of `value`.
    pub fn encode_value(&self, value: FlatValue, player: &str) -> Result<String> {
        Ok(self.0.encode(&value, player)?)
    }

    /// Returns a `Decoded`.
    pub fn decode_code(&self, text: &str, player: &str) -> Result<JsValue> {
        let decoded = self.0.decode::<Json>(text, player)?;
        Ok(convert_json_to_js(json!({
            "value": decoded.value,
            "version": decoded.version,
            "isAuthenticated": decoded.is_authenticated,
            "asWritten": decoded.as_written,
        })))
    }

    /// Returns a `FieldBits` for each top-level field of `value`.
    pub fn measure_fields(&self, value: FlatValue) -> Result<JsValue> {
        let fields = self.0.bits_by_field(&value)?;
        Ok(convert_json_to_js(
            fields.into_iter().map(|(name, bits)| json!({"name": name, "bits": bits})).collect(),
        ))
    }
}
