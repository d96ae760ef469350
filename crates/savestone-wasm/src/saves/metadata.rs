//! Converts the metadata and the encryption key of a save file between JavaScript and Rust.

use std::time::{Duration, UNIX_EPOCH};

use js_sys::{Date, Uint8Array};
use savestone::{FileSettings, Key, Metadata, Value};
use serde_json::json;
use wasm_bindgen::JsValue;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::error::{Exception, Result};
use crate::flat_value::FlatValue;
use crate::to_js::{convert_json_to_js, convert_to_js, set_property};

fn parse_key(key: Option<Vec<u8>>) -> Result<Option<Key>> {
    let Some(key) = key else { return Ok(None) };
    let key_bytes = key.try_into().map_err(|key: Vec<u8>| {
        Exception::from_invalid_argument(format_args!("a key has 32 bytes, and this one has {}", key.len()))
    })?;
    Ok(Some(Key::new(key_bytes)))
}

pub fn create_settings(key: Option<Vec<u8>>, accepts_unencrypted: bool) -> Result<FileSettings> {
    let mut settings = FileSettings::default();
    settings.key = parse_key(key)?;
    settings.accepts_unencrypted = accepts_unencrypted;
    Ok(settings)
}

/// Returns a `Metadata`.
pub fn describe_metadata(metadata: &Metadata) -> Result<JsValue> {
    let description = convert_json_to_js(json!({
        "title": metadata.title,
        "level": metadata.level,
        "gameVersion": metadata.game_version,
        "playSeconds": metadata.play_time.as_secs_f64(),
        "savedAt": null,
        "thumbnail": null,
    }));
    if let Some(unix_time) = metadata.saved_at.and_then(|time| time.duration_since(UNIX_EPOCH).ok()) {
        set_property(&description, "savedAt", &Date::new(&(unix_time.as_millis() as f64).into()));
    }
    if !metadata.thumbnail.is_empty() {
        set_property(&description, "thumbnail", &Uint8Array::from(&metadata.thumbnail[..]));
    }
    set_property(&description, "fields", &convert_to_js(&metadata.fields()?.unwrap_or(Value::Unit)));
    Ok(description)
}

/// A copy of a JavaScript value, with its metadata. Each use consumes it.
#[wasm_bindgen]
pub struct Snapshot(pub(super) savestone::Snapshot);

#[wasm_bindgen]
impl Snapshot {
    /// `fields` is the game's own metadata.
    #[wasm_bindgen(constructor)]
    pub fn new(
        value: FlatValue,
        title: String,
        level: Option<String>,
        play_seconds: f64,
        thumbnail: Option<Vec<u8>>,
        fields: Option<FlatValue>,
    ) -> Result<Self> {
        let play_time = Duration::try_from_secs_f64(play_seconds).map_err(|_| {
            Exception::from_invalid_argument(format_args!(
                "playSeconds is {play_seconds}, which is not a duration"
            ))
        })?;
        let mut snapshot = savestone::Snapshot::of(value)
            .title(title)
            .play_time(play_time)
            .thumbnail(thumbnail.unwrap_or_default());
        if let Some(level) = level {
            snapshot = snapshot.level(level);
        }
        if let Some(fields) = fields {
            snapshot = snapshot.fields(&fields);
        }
        Ok(Self(snapshot))
    }

    /// Returns the bytes of a save file, which is encrypted if there is a `key`.
    pub fn into_bytes(self, key: Option<Vec<u8>>) -> Result<Vec<u8>> {
        Ok(self.0.into_bytes(&create_settings(key, false)?)?)
    }
}
