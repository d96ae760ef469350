//! A JavaScript value in the flat form that `bindings/js/src/flatten.ts` produces, which serde can serialize.
//!
//! A call from WebAssembly to JavaScript costs more than encoding a value does, so the whole value crosses in a
//! few arrays. Its parts are in pre-order, each with a *tag* and a *word*, whose meaning depends on the tag.

use std::cell::Cell;

use js_sys::Uint8Array;
use serde::ser::{Error, SerializeMap, SerializeSeq};
use serde::{Serialize, Serializer};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::tags::{self, DATE_VARIANT_NAME, MAP_VARIANT_NAME, SET_VARIANT_NAME};

/// A copy of a JavaScript value. Each use consumes it.
#[wasm_bindgen]
pub struct FlatValue {
    tags: Vec<u8>,
    words: Vec<f64>,
    strings: Vec<String>,
    byte_arrays: Vec<Vec<u8>>,
}

#[wasm_bindgen]
impl FlatValue {
    /// Takes the result of `flattenValue`.
    #[wasm_bindgen(constructor)]
    pub fn new(tags: Vec<u8>, words: Vec<f64>, strings: Vec<String>, byte_arrays: Vec<Uint8Array>) -> Self {
        Self { tags, words, strings, byte_arrays: byte_arrays.iter().map(Uint8Array::to_vec).collect() }
    }
}

impl Serialize for FlatValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Cursor { value: self, next_index: Cell::new(0) }.serialize(serializer)
    }
}

/// Each call of `serialize` consumes the next part of `value`, with the parts that are nested in it.
struct Cursor<'a> {
    value: &'a FlatValue,
    next_index: Cell<usize>,
}

impl Serialize for Cursor<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let FlatValue { tags, words, strings, byte_arrays } = self.value;
        let index = self.next_index.replace(self.next_index.get() + 1);
        let word = words[index];
        match tags[index] {
            tags::NULL => serializer.serialize_unit(),
            tags::BOOLEAN => serializer.serialize_bool(word != 0.0),
            tags::INTEGER => serializer.serialize_i64(word as i64),
            tags::FLOAT => serializer.serialize_f64(word),
            tags::BIGINT => match strings[word as usize].parse() {
                Ok(signed) => serializer.serialize_i128(signed),
                Err(_) => serializer.serialize_u128(strings[word as usize].parse().map_err(Error::custom)?),
            },
            tags::STRING => serializer.serialize_str(&strings[word as usize]),
            tags::BYTES => serializer.serialize_bytes(&byte_arrays[word as usize]),
            tags::SEQUENCE => {
                let mut elements = serializer.serialize_seq(Some(word as usize))?;
                for _ in 0..word as usize {
                    elements.serialize_element(self)?;
                }
                elements.end()
            }
            tags::ENTRIES => {
                let mut entries = serializer.serialize_map(Some(word as usize))?;
                for _ in 0..word as usize {
                    entries.serialize_entry(self, self)?;
                }
                entries.end()
            }
            tags::MAP_VARIANT => serializer.serialize_newtype_variant("", 0, MAP_VARIANT_NAME, self),
            tags::SET_VARIANT => serializer.serialize_newtype_variant("", 1, SET_VARIANT_NAME, self),
            tags::DATE_VARIANT => serializer.serialize_newtype_variant("", 2, DATE_VARIANT_NAME, self),
            unknown => {
                Err(Error::custom(format_args!("part {index} of the value has the unknown tag {unknown}")))
            }
        }
    }
}
