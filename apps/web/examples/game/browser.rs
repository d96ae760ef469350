//! The WebAssembly build of the example game. `tests/game.test.ts` calls its exports by their `js_name`.
//!
//! `Saves` is Savestone's handle to a set of *slots*, which are named saves, here in IndexedDB
//! (`BrowserStore`). A replaced file is retained as a *backup*, of which only the newest are kept, or is
//! *archived* outside that rotation, as when the handle that overwrites it never loaded it. A `World` is
//! Savestone's container of game objects, which `world.rs` fills with rocks.
#![cfg(target_family = "wasm")]

mod world;

use savestone::store::BrowserStore;
use savestone::{Id, RetentionReason, Saves};
use wasm_bindgen::prelude::*;

/// Returns a new handle to the game's slots, which has not loaded or saved any of them.
fn open_saves() -> Saves {
    Saves::for_game("Quarry").expect("\"Quarry\" is a valid game name")
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    fn log_error(message: &str);
}

/// Logs panic messages to the console, so that a failed assertion shows its reason. Runs on instantiation.
#[wasm_bindgen(start)]
pub fn install_panic_hook() {
    std::panic::set_hook(Box::new(|panic_info| log_error(&panic_info.to_string())));
}

/// Runs the store conformance suite on `BrowserStore`, and panics if it fails.
#[wasm_bindgen(js_name = checkStore)]
pub async fn check_store() {
    savestone::testing::check_store(|| BrowserStore::named("suite")).await;
}

/// A world in memory.
#[wasm_bindgen]
pub struct Game(savestone::World);

#[wasm_bindgen]
impl Game {
    /// Creates a world with `rock_count` rocks.
    #[wasm_bindgen(constructor)]
    pub fn new(rock_count: u32) -> Self {
        Self(world::create_world(rock_count))
    }

    /// Saves the world to `slot`, and returns the size of the file in bytes.
    #[wasm_bindgen(js_name = saveWorld)]
    pub async fn save_world(&self, slot: &str) -> Result<u32, JsError> {
        Ok(open_saves().start_save(slot, world::take_snapshot(&self.0)).await?.bytes as u32)
    }

    /// Loads the world in `slot`.
    #[wasm_bindgen(js_name = loadWorld)]
    pub async fn load_world(slot: &str) -> Result<Game, JsError> {
        Ok(Self(open_saves().load_world_async(slot, &world::build_registry()).await?))
    }

    /// Returns the rock count, or `undefined` if any rock differs from its generated value.
    #[wasm_bindgen(js_name = verifyRocks)]
    pub fn verify_rocks(&self) -> Option<u32> {
        world::verify_rocks(&self.0)
    }
}

/// Returns the rock count of each earlier file of `slot`, newest first, or 0 if a rock of it has changed.
#[wasm_bindgen(js_name = verifyRetainedWorlds)]
pub async fn verify_retained_worlds(slot: &str) -> Result<Vec<u32>, JsError> {
    let saves = open_saves();
    let mut rock_counts = Vec::new();
    for entry in saves.list_history_async(slot).await? {
        let world = saves.load_world_from_history_async(&entry, &world::build_registry()).await?;
        rock_counts.push(world::verify_rocks(&world).unwrap_or(0));
    }
    Ok(rock_counts)
}

/// Deletes `slot` with its earlier files.
#[wasm_bindgen(js_name = deleteSlot)]
pub async fn delete_slot(slot: &str) -> Result<(), JsError> {
    Ok(open_saves().delete_async(slot).await?)
}

/// Saves `number` to the slot `number`, with a backup limit that the tests do not reach.
#[wasm_bindgen(js_name = saveNumber)]
pub async fn save_number(number: u32) -> Result<(), JsError> {
    Ok(open_saves().with_backups(1000).save_async("number", &number).await?)
}

/// Returns the number of backups and archived files of the slot `number`.
#[wasm_bindgen(js_name = countRetainedFiles)]
pub async fn count_retained_files() -> Result<usize, JsError> {
    let slots = open_saves().list_async().await?;
    Ok(slots.iter().filter(|slot| slot.name == "number").map(|slot| slot.retained_files.len()).sum())
}

/// Simulates two tabs with two handles: one saves the value 2, and the other, which never loaded that save,
/// then overwrites the slot nine times. Returns the values of the slot's archived files.
#[wasm_bindgen(js_name = overwriteFromStaleTab)]
pub async fn overwrite_from_stale_tab() -> Result<Vec<u32>, JsError> {
    let stale_tab = open_saves();
    stale_tab.save_async("tabs", &1u32).await?;
    let other_tab = open_saves();
    other_tab.load_async::<u32>("tabs").await?;
    other_tab.save_async("tabs", &2u32).await?;
    for _ in 0..9 {
        stale_tab.save_async("tabs", &1u32).await?;
    }
    let mut archived_values = Vec::new();
    for entry in stale_tab.list_history_async("tabs").await? {
        if entry.reason != RetentionReason::Backup {
            archived_values.push(stale_tab.load_from_history_async(&entry).await?);
        }
    }
    Ok(archived_values)
}

/// Adds `amount` to the number in the database that `Saves::open("saves")` selects for the current page, and
/// returns the sum.
#[wasm_bindgen(js_name = addToPageNumber)]
pub async fn add_to_page_number(amount: u32) -> Result<u32, JsError> {
    let saves = Saves::open("saves")?;
    let sum = saves.load_or_else_async("number", || 0u32).await? + amount;
    saves.save_async("number", &sum).await?;
    Ok(sum)
}

/// Saves `number` in the origin-wide database that `Saves::open("saves")` used in Savestone 0.1.0.
#[wasm_bindgen(js_name = saveToLegacyDatabase)]
pub async fn save_to_legacy_database(number: u32) -> Result<(), JsError> {
    Ok(Saves::in_store(BrowserStore::named("saves"))
        .import_async("number", savestone::to_bytes(&number)?)
        .await?)
}

/// Calls the blocking `Saves::save`, which must return an error in a browser.
#[wasm_bindgen(js_name = callBlockingSave)]
pub fn call_blocking_save() -> Result<(), JsError> {
    Ok(open_saves().save("number", &0)?)
}

/// Returns whether a value of `depth` nested sequences is equal after encoding and decoding.
#[wasm_bindgen(js_name = roundTripNestedValue)]
pub fn round_trip_nested_value(depth: usize) -> Result<bool, JsError> {
    let value = (0..depth).fold(savestone::Value::Unit, |inner, _| savestone::Value::Seq(vec![inner]));
    Ok(savestone::from_bytes::<savestone::Value>(&savestone::to_bytes(&value)?)? == value)
}

/// Returns the id for a newly spawned object, as text.
#[wasm_bindgen(js_name = spawnId)]
pub fn spawn_id() -> String {
    Id::spawn().to_string()
}

/// Starts a browser download of the file of `slot`.
#[wasm_bindgen(js_name = downloadSlot)]
pub async fn download_slot(slot: &str) -> Result<(), JsError> {
    Ok(open_saves().download(slot).await?)
}

/// Opens a file chooser, and imports the chosen file into `slot`. Returns whether a file was chosen.
#[wasm_bindgen(js_name = uploadSlot)]
pub async fn upload_slot(slot: &str) -> Result<bool, JsError> {
    Ok(open_saves().upload(slot).await?)
}
