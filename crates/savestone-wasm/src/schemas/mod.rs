//! Creates, checks and releases schemas, and imports and scripts Warcraft III maps. Every function is pure.
//!
//! A *schema* is the TOML that declares the fields of a save code. *Releasing* it appends a version to its
//! *lock file*, which later versions need to read old codes. `lock` is empty before the first release.

mod field_types; // Describes the types of a schema, from which a page can build a form.
mod history; // Describes what changed in each version.

use savestone_code::{Schema, parts};
use savestone_warcraft::{Language, MapFiles};
use serde_json::{Value as Json, json};
use wasm_bindgen::JsValue;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::error::{Exception, Result};
use crate::to_js::convert_json_to_js;

/// Returns the text of a new schema from the template `kind`.
#[wasm_bindgen]
pub fn create_schema(kind: &str, name: &str, secret: &str) -> Result<String> {
    match kind {
        "warcraft" => Ok(savestone_warcraft::format_schema_template(name, secret)),
        "game" => Ok(Schema::format_template(name, Some(secret))),
        "shared" => Ok(Schema::format_shared_template(name)),
        _ => Err(Exception::from_invalid_argument(format_args!("{kind:?} is not warcraft, game or shared"))),
    }
}

/// Returns a `Release`.
#[wasm_bindgen]
pub fn release_schema(schema: &str, lock: &str) -> Result<JsValue> {
    let schema = Schema::parse(schema)?;
    let release = savestone_warcraft::release(&schema, lock)?;
    let codec = schema.codec(&release.lock)?;
    Ok(convert_json_to_js(json!({
        "schema": release.schema,
        "lock": release.lock,
        "version": release.version,
        "isNew": release.is_new,
        "isForWarcraft": savestone_warcraft::is_for_warcraft(&schema),
        "maxCodeLength": schema.explain(lock)?.length.max,
        "rootType": field_types::describe_type(parts::get_root_type(&schema)),
        "history": history::describe_versions(&codec),
    })))
}

/// Returns whether `schema` is valid, and `lock` has a version with its name and one of its secrets.
#[wasm_bindgen]
pub fn owns_lock(schema: &str, lock: &str) -> bool {
    Schema::parse(schema).is_ok_and(|schema| schema.owns_lock(lock))
}

/// Returns a `Script`.
#[wasm_bindgen]
pub fn build_script(schema: &str, lock: &str, language: &str) -> Result<JsValue> {
    let language = match language {
        "lua" => Language::Lua,
        "jass" => Language::Jass,
        "vjass" => Language::VJass,
        _ => {
            return Err(Exception::from_invalid_argument(format_args!(
                "{language:?} is not lua, jass or vjass"
            )));
        }
    };
    let script = savestone_warcraft::build(&Schema::parse(schema)?, lock, language)?;
    let variables = script.variables.iter().map(|variable| {
        json!({"name": variable.name, "type": variable.kind, "isArray": variable.is_array, "purpose": variable.purpose})
    });
    Ok(convert_json_to_js(json!({"text": script.text, "variables": Json::from_iter(variables)})))
}

/// Returns an `ImportedMap`.
#[wasm_bindgen]
pub fn import_map(schema: &str, map_archive: Vec<u8>) -> Result<JsValue> {
    let objects = MapFiles::from_archive(map_archive)?.parse_objects()?;
    let imported = savestone_warcraft::import(schema, &objects, &Default::default())?;
    Ok(convert_json_to_js(json!({
        "schema": imported.schema,
        "addedHeroCount": imported.added_hero_count,
        "addedItemCount": imported.added_item_count,
        "notes": imported.notes,
    })))
}
