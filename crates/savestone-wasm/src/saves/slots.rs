//! The *slots* (named saves) of a JavaScript game, in IndexedDB.
//!
//! Each method queues its operation before it returns a promise, so operations take effect in the order of
//! the calls. A slot's *history* is its backups and archived files.

use js_sys::{Array, Promise, Uint8Array};
use savestone::{Error, FileSettings, HistoryEntry, Metadata, SaveFile, SaveReport, SlotInfo, Task, Value};
use serde_json::{Value as Json, json};
use wasm_bindgen::JsValue;
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen_futures::future_to_promise;

use super::metadata::{Snapshot, create_settings, describe_metadata};
use crate::error::{Exception, Result};
use crate::to_js::{convert_json_to_js, convert_to_js, set_property};

/// Returns a promise of the result of `task`, converted by `convert`.
fn convert_task<T: Send + 'static>(
    task: Task<T>,
    convert: impl FnOnce(T) -> Result<JsValue> + 'static,
) -> Promise {
    future_to_promise(async move { Ok(convert(task.await.map_err(Exception::from)?)?) })
}

fn convert_unit((): ()) -> Result<JsValue> {
    Ok(JsValue::UNDEFINED)
}

/// Returns the object `properties` with the additional property `metadata`.
fn attach_metadata(properties: Json, metadata: Option<&Metadata>) -> Result<JsValue> {
    let object = convert_json_to_js(properties);
    set_property(&object, "metadata", &metadata.map_or(Ok(JsValue::NULL), describe_metadata)?);
    Ok(object)
}

fn describe_slots(slots: Vec<SlotInfo>) -> Result<JsValue> {
    let descriptions = slots.iter().map(|slot| {
        let error = slot.metadata.as_ref().err().map(ToString::to_string);
        attach_metadata(
            json!({"name": slot.name, "bytes": slot.bytes, "error": error}),
            slot.metadata.as_ref().ok(),
        )
    });
    Ok(descriptions.collect::<Result<Array>>()?.into())
}

fn describe_history_entry(entry: &HistoryEntry) -> Result<JsValue> {
    let properties =
        json!({"slot": entry.slot, "fileName": entry.file_name, "reason": entry.reason.to_string()});
    attach_metadata(properties, entry.metadata.as_ref())
}

fn describe_report(report: SaveReport) -> Result<JsValue> {
    let object = convert_json_to_js(json!({"slot": report.slot, "bytes": report.bytes}));
    let entry = report.unloaded_progress.as_ref().map_or(Ok(JsValue::NULL), describe_history_entry)?;
    set_property(&object, "unloadedProgress", &entry);
    Ok(object)
}

/// The slots of one game.
#[wasm_bindgen]
pub struct Saves {
    saves: savestone::Saves,
    settings: FileSettings,
}

#[wasm_bindgen]
impl Saves {
    /// Opens the database of `game`. An absent argument selects the default.
    #[wasm_bindgen(constructor)]
    pub fn new(
        game: &str,
        game_version: Option<String>,
        key: Option<Vec<u8>>,
        backup_count: Option<usize>,
        has_playthroughs: bool,
        accepts_unencrypted: bool,
    ) -> Result<Self> {
        let mut saves = savestone::Saves::for_game(game)?;
        if let Some(version) = game_version {
            semver::Version::parse(&version).map_err(|_| {
                Exception::from_invalid_argument(format_args!(
                    "gameVersion is {version:?}, not a version such as 1.2.0"
                ))
            })?;
            saves = saves.with_game_version(&version);
        }
        let settings = create_settings(key, accepts_unencrypted)?;
        if let Some(key) = settings.key.clone() {
            saves = saves.with_key(key);
        }
        if accepts_unencrypted {
            saves = saves.accepting_unencrypted();
        }
        if let Some(backup_count) = backup_count {
            saves = saves.with_backups(backup_count);
        }
        Ok(Self { saves: if has_playthroughs { saves } else { saves.without_playthroughs() }, settings })
    }

    /// Makes the next save the first of a new playthrough.
    pub fn start_playthrough(&self) {
        self.saves.start_playthrough();
    }

    /// Writes `snapshot` to `slot`, or to the next autosave slot if that is absent. Gives a `SaveReport`.
    pub fn save_snapshot(&self, slot: Option<String>, snapshot: Snapshot) -> Promise {
        let task = match slot {
            Some(slot) => self.saves.start_save(&slot, snapshot.0),
            None => self.saves.start_autosave(snapshot.0),
        };
        convert_task(task, describe_report)
    }

    /// Gives the value in `slot`.
    pub fn load_slot(&self, slot: &str) -> Promise {
        convert_task(self.saves.start_load::<Value>(slot), |value| Ok(convert_to_js(&value)))
    }

    /// Gives the value in `slot`, without continuing its playthrough.
    pub fn preview_slot(&self, slot: &str) -> Promise {
        convert_task(self.saves.without_load_tracking().start_load::<Value>(slot), |value| {
            Ok(convert_to_js(&value))
        })
    }

    /// Gives a `Playthrough` for each playthrough, latest first.
    pub fn list_playthroughs(&self) -> Promise {
        convert_task(self.saves.start(async |saves| saves.list_playthroughs_async().await), |playthroughs| {
            let descriptions = Array::new();
            for playthrough in playthroughs {
                let object = convert_json_to_js(json!({"id": playthrough.id.to_string()}));
                set_property(&object, "slots", &describe_slots(playthrough.slots)?);
                descriptions.push(&object);
            }
            Ok(descriptions.into())
        })
    }

    /// Deletes the slots of the playthrough `id`, if there is one.
    pub fn delete_playthrough(&self, id: String) -> Promise {
        let task = self.saves.start(async move |saves| {
            match saves
                .list_playthroughs_async()
                .await?
                .iter()
                .find(|playthrough| playthrough.id.to_string() == id)
            {
                Some(playthrough) => saves.delete_playthrough_async(playthrough.id).await,
                None => Ok(()),
            }
        });
        convert_task(task, convert_unit)
    }

    /// Gives the value in `slot`, after restoring its newest good backup if it is damaged or missing.
    pub fn recover_slot(&self, slot: String) -> Promise {
        let task = self.saves.start(async move |saves| saves.recover_async::<Value>(&slot).await);
        convert_task(task, |recovered| Ok(convert_to_js(&recovered.value)))
    }

    /// Gives a `SlotInfo` for each slot.
    pub fn list_slots(&self) -> Promise {
        convert_task(self.saves.start(async |saves| saves.list_async().await), describe_slots)
    }

    /// Gives the name of the slot that was saved last, or null.
    pub fn find_latest_slot(&self) -> Promise {
        let task = self.saves.start(async |saves| saves.find_latest_slot_async().await);
        convert_task(task, |slot| Ok(slot.map_or(JsValue::NULL, JsValue::from)))
    }

    /// Deletes `slot`.
    pub fn delete_slot(&self, slot: String) -> Promise {
        convert_task(self.saves.start(async move |saves| saves.delete_async(&slot).await), convert_unit)
    }

    /// Gives a `HistoryEntry` for each earlier file of `slot`, newest first.
    pub fn list_history(&self, slot: String) -> Promise {
        convert_task(self.saves.start(async move |saves| saves.list_history_async(&slot).await), |entries| {
            Ok(entries.iter().map(describe_history_entry).collect::<Result<Array>>()?.into())
        })
    }

    /// Makes the file `file_name` in the history of `slot` its current save.
    pub fn restore_entry(&self, slot: String, file_name: String) -> Promise {
        let task = self.saves.start(async move |saves| {
            let entries = saves.list_history_async(&slot).await?;
            match entries.iter().find(|entry| entry.file_name == file_name) {
                Some(entry) => saves.restore_async(entry).await,
                None => Err(Error::NotInHistory { slot, file_name }),
            }
        });
        convert_task(task, convert_unit)
    }

    /// Gives the bytes of the file in `slot`.
    pub fn export_slot(&self, slot: String) -> Promise {
        let task = self.saves.start(async move |saves| saves.export_async(&slot).await);
        convert_task(task, |bytes| Ok(Uint8Array::from(&bytes[..]).into()))
    }

    /// Verifies the save file `bytes`, and writes it to `slot`. A world is rejected, because no load could read it.
    pub fn import_slot(&self, slot: String, bytes: Vec<u8>) -> Result<Promise> {
        if SaveFile::open(bytes.clone(), &self.settings)?.is_world() {
            return Err(Error::NotAPlainValue.into());
        }
        Ok(convert_task(
            self.saves.start(async move |saves| saves.import_async(&slot, bytes).await),
            convert_unit,
        ))
    }
}
