//! Converts a `Value` to a JavaScript value, with the mapping that `docs/javascript.md` specifies.
//!
//! It builds the arrays that `flat_value.rs` describes, and passes them to `bindings/js/src/unflatten.ts`.

use std::collections::HashMap;

use js_sys::Uint8Array;
use savestone_format::Value;
use serde::Deserialize;
use wasm_bindgen::JsValue;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::tags::{self, DATE_VARIANT_NAME, MAP_VARIANT_NAME, SET_VARIANT_NAME};

/// `Number.MAX_SAFE_INTEGER`.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

// The path is relative to the generated bindings, in `bindings/js/wasm`.
#[wasm_bindgen(raw_module = "../dist/unflatten.js")]
extern "C" {
    #[wasm_bindgen(js_name = unflattenValue)]
    fn unflatten_value(
        tags: Vec<u8>,
        words: Vec<f64>,
        strings: Vec<String>,
        byte_arrays: Vec<Uint8Array>,
    ) -> JsValue;
}

#[derive(Default)]
struct Flattener<'a> {
    tags: Vec<u8>,
    words: Vec<f64>,
    strings: Vec<String>,
    byte_arrays: Vec<Uint8Array>,
    index_by_string: HashMap<&'a str, usize>,
}

impl<'a> Flattener<'a> {
    fn add_part(&mut self, tag: u8, word: impl Into<f64>) {
        self.tags.push(tag);
        self.words.push(word.into());
    }

    fn add_new_text(&mut self, tag: u8, text: impl ToString) {
        self.add_part(tag, self.strings.len() as f64);
        self.strings.push(text.to_string());
    }

    fn add_string(&mut self, text: &'a str) {
        let next_index = self.strings.len();
        match *self.index_by_string.entry(text).or_insert(next_index) {
            index if index == next_index => self.add_new_text(tags::STRING, text),
            index => self.add_part(tags::STRING, index as f64),
        }
    }

    fn add_entries(&mut self, entries: &'a [(Value, Value)], is_map: bool) {
        if is_map {
            self.add_part(tags::MAP_VARIANT, 0);
        }
        self.add_part(tags::ENTRIES, entries.len() as f64);
        for (key, value) in entries {
            self.add_value(key);
            self.add_value(value);
        }
    }

    fn add_variant(&mut self, name: &'a str, payload: &'a Value) {
        match (name, payload) {
            (MAP_VARIANT_NAME, Value::Map(entries)) => return self.add_entries(entries, true),
            (SET_VARIANT_NAME, Value::Seq(_)) => self.add_part(tags::SET_VARIANT, 0),
            (DATE_VARIANT_NAME, Value::F64(_)) => self.add_part(tags::DATE_VARIANT, 0),
            _ => {
                self.add_part(tags::ENTRIES, 1);
                self.add_string(name);
            }
        }
        self.add_value(payload);
    }

    fn add_value(&mut self, value: &'a Value) {
        match *value {
            Value::Bool(flag) => self.add_part(tags::BOOLEAN, flag),
            Value::U8(number) => self.add_part(tags::INTEGER, number),
            Value::U16(number) => self.add_part(tags::INTEGER, number),
            Value::U32(number) => self.add_part(tags::INTEGER, number),
            Value::I8(number) => self.add_part(tags::INTEGER, number),
            Value::I16(number) => self.add_part(tags::INTEGER, number),
            Value::I32(number) => self.add_part(tags::INTEGER, number),
            Value::F32(number) => self.add_part(tags::FLOAT, number),
            Value::F64(number) => self.add_part(tags::FLOAT, number),
            Value::U64(number) if number <= MAX_SAFE_INTEGER => self.add_part(tags::INTEGER, number as f64),
            Value::I64(number) if number.unsigned_abs() <= MAX_SAFE_INTEGER => {
                self.add_part(tags::INTEGER, number as f64)
            }
            Value::U64(_) | Value::I64(_) | Value::U128(_) | Value::I128(_) => {
                self.add_new_text(tags::BIGINT, value)
            }
            Value::Char(character) => self.add_new_text(tags::STRING, character),
            Value::String(ref text) => self.add_string(text),
            Value::Bytes(ref bytes) => {
                self.add_part(tags::BYTES, self.byte_arrays.len() as f64);
                self.byte_arrays.push(bytes[..].into());
            }
            Value::Unit | Value::UnitStruct | Value::Option(None) => self.add_part(tags::NULL, 0),
            Value::Option(Some(ref content)) => self.add_value(content),
            Value::Seq(ref elements) | Value::Tuple(ref elements) => {
                self.add_part(tags::SEQUENCE, elements.len() as f64);
                for element in elements {
                    self.add_value(element);
                }
            }
            Value::Map(ref entries) => {
                self.add_entries(entries, entries.iter().any(|(key, _)| !matches!(key, Value::String(_))));
            }
            Value::Struct(ref fields) => {
                self.add_part(tags::ENTRIES, fields.len() as f64);
                for (name, field) in fields {
                    self.add_string(name);
                    self.add_value(field);
                }
            }
            Value::Variant(ref name, None) => self.add_string(name),
            Value::Variant(ref name, Some(ref payload)) => self.add_variant(name, payload),
        }
    }
}

pub fn convert_to_js(value: &Value) -> JsValue {
    let mut flattener = Flattener::default();
    flattener.add_value(value);
    let Flattener { tags, words, strings, byte_arrays, .. } = flattener;
    unflatten_value(tags, words, strings, byte_arrays)
}

pub fn convert_json_to_js(json: serde_json::Value) -> JsValue {
    convert_to_js(&Value::deserialize(json).expect("`Value` accepts all JSON"))
}

/// Adds a property to an `object` that this module has created.
#[cfg(feature = "saves")]
pub fn set_property(object: &JsValue, name: &'static str, value: &JsValue) {
    // It fails only for a frozen object or a setter.
    _ = js_sys::Reflect::set(object, &name.into(), value);
}
