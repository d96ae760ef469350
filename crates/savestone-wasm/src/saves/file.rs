//! One save file, to browse, search and edit by the paths that `savestone diff` prints.

use js_sys::Function;
use savestone::{FileSettings, Id, Query, Replacement, SaveTree, TreeNode, Value, ValuePath};
use savestone_format::json::{self, Notation};
use serde_json::{Value as Json, json};
use wasm_bindgen::JsValue;
use wasm_bindgen::prelude::wasm_bindgen;

use super::comparison::Comparison;
use super::metadata::{create_settings, describe_metadata};
use crate::error::{Exception, Result};
use crate::flat_value::FlatValue;
use crate::to_js::{convert_json_to_js, convert_to_js};

/// Returns the plain value or the world in a save file.
#[wasm_bindgen]
pub fn decode_save(bytes: Vec<u8>, key: Option<Vec<u8>>) -> Result<JsValue> {
    Ok(convert_to_js(&savestone::SaveFile::open(bytes, &create_settings(key, false)?)?.contents()?))
}

/// Returns the save file that `savestone pack` writes for the JSON `text`.
#[wasm_bindgen]
pub fn pack_json(text: &str, key: Option<Vec<u8>>) -> Result<Vec<u8>> {
    let settings = create_settings(key, false)?;
    let value = json::parse(text.trim_start_matches('\u{feff}'), &settings.limits)
        .map_err(Exception::from_invalid_argument)?;
    Ok(savestone::Snapshot::from_value(value).into_bytes(&settings)?)
}

fn convert_to_value(value: &FlatValue) -> Result<Value> {
    Ok(savestone::from_bytes(&savestone::to_bytes(value)?)?)
}

fn format_steps(path: &ValuePath) -> Json {
    path.0.iter().map(|step| ValuePath(vec![step.clone()]).to_string()).collect()
}

fn describe_node(node: TreeNode) -> Json {
    json!({
        "path": node.path.to_string(),
        "steps": format_steps(&node.path),
        "kind": node.kind,
        "typeDescription": node.type_description,
        "childCount": node.child_count,
        "preview": node.preview,
        "isEditable": node.is_editable,
        "referencedId": node.referenced_id.map(|id| id.to_string()),
    })
}

fn describe_nodes(nodes: Vec<TreeNode>) -> JsValue {
    convert_json_to_js(nodes.into_iter().map(describe_node).collect())
}

/// An open save file.
#[wasm_bindgen]
pub struct SaveFile {
    tree: SaveTree,
    settings: FileSettings,
}

#[wasm_bindgen]
impl SaveFile {
    /// Verifies `bytes`. A file that is not encrypted is accepted even if there is a `key`.
    #[wasm_bindgen(constructor)]
    pub fn new(bytes: Vec<u8>, key: Option<Vec<u8>>) -> Result<Self> {
        let settings = create_settings(key, true)?;
        Ok(Self { tree: SaveTree::new(savestone::SaveFile::open(bytes, &settings)?)?, settings })
    }

    /// Returns a `Metadata`.
    pub fn get_metadata(&self) -> Result<JsValue> {
        describe_metadata(&self.tree.get_file().metadata)
    }

    /// Returns whether the file has levels and tables.
    pub fn is_world(&self) -> bool {
        self.tree.get_file().is_world()
    }

    /// Returns whether the file is encrypted.
    pub fn is_encrypted(&self) -> bool {
        self.tree.get_file().is_encrypted()
    }

    fn find_value(&self, path: &str) -> Result<Value> {
        Ok(self.tree.get_value(&path.parse()?)?)
    }

    /// Returns the value at `path`.
    pub fn get_value(&self, path: &str) -> Result<JsValue> {
        Ok(convert_to_js(&self.find_value(path)?))
    }

    /// Returns the value at `path` as plain JSON.
    pub fn get_json(&self, path: &str) -> Result<String> {
        let mut bytes = Vec::new();
        json::write(&mut bytes, &self.find_value(path)?, Notation::Plain)
            .map_err(Exception::from_invalid_argument)?;
        String::from_utf8(bytes).map_err(Exception::from_invalid_argument)
    }

    /// Replaces the value at `path`, and keeps its type.
    pub fn set_value(&mut self, path: &str, value: FlatValue) -> Result<()> {
        Ok(self.tree.set_value(&path.parse()?, Replacement::Plain(convert_to_value(&value)?))?)
    }

    /// Replaces the value at `path`, with the types that a save of `value` would have.
    pub fn replace_value(&mut self, path: &str, value: FlatValue) -> Result<()> {
        Ok(self.tree.set_value(&path.parse()?, Replacement::Exact(convert_to_value(&value)?))?)
    }

    /// Replaces the value at `path`, as `savestone set` does.
    pub fn set_json(&mut self, path: &str, text: &str) -> Result<()> {
        let replacement = json::parse_replacement(text, &self.find_value(path)?, &self.settings.limits)
            .map_err(|error| {
                Exception::from_invalid_argument(format_args!("the value cannot be read as JSON: {error}"))
            })?;
        Ok(self.tree.set_value(&path.parse()?, replacement)?)
    }

    /// Returns the file with all edits.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(self.tree.to_bytes(&self.settings)?)
    }

    /// Returns a `SaveNode`.
    pub fn get_node(&self, path: &str) -> Result<JsValue> {
        Ok(convert_json_to_js(describe_node(self.tree.get_node(&path.parse()?)?)))
    }

    /// Returns a `SaveNode` for up to `count` children of `path`.
    pub fn list_children(&self, path: &str, start: usize, count: usize) -> Result<JsValue> {
        Ok(describe_nodes(self.tree.list_children(&path.parse()?, start..start.saturating_add(count))?))
    }

    /// Returns the path of the object `id` in each table that has it.
    pub fn find_object(&self, id: u64) -> Result<Vec<String>> {
        Ok(self.tree.find_object(Id::from_bits(id))?.iter().map(ToString::to_string).collect())
    }

    /// Returns the number of parts for `search_part`.
    pub fn count_search_parts(&self) -> usize {
        self.tree.count_search_parts()
    }

    /// Returns a `SaveNode` for up to `count` matches in one part.
    pub fn search_part(&self, query: &str, part_index: usize, start: usize, count: usize) -> Result<JsValue> {
        Ok(describe_nodes(self.tree.search_part(
            &Query::new(query),
            part_index,
            start..start.saturating_add(count),
        )?))
    }

    /// Returns a `FieldSize` for each field of the file as it was opened.
    pub fn list_field_sizes(&self) -> Result<JsValue> {
        let fields = self.tree.get_file().field_sizes()?.into_iter().map(|field| {
            json!({"steps": format_steps(&field.path), "kinds": field.kinds, "count": field.count, "bytes": field.bytes})
        });
        Ok(convert_json_to_js(fields.collect()))
    }

    /// Compares this save with `new_file`, and calls `on_progress` with the completed fraction.
    pub fn compare_with(&self, new_file: &Self, on_progress: &Function) -> Result<Comparison> {
        // An exception of the callback does not affect the result.
        let report_progress = |fraction: f64| _ = on_progress.call1(&JsValue::NULL, &fraction.into());
        Comparison::new(&self.tree, &new_file.tree, report_progress)
    }
}
