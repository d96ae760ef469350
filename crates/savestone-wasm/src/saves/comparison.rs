//! The differences between two saves, which JavaScript filters and reads one page at a time.
//!
//! A *group* is a table of a level, a global, or outside every table a top-level field. There may be millions
//! of differences, so each is stored as one string.

use std::collections::HashMap;

use savestone::{Id, PathStep, SaveTree, TreeDifference, Value};
use serde_json::{Value as Json, json};
use wasm_bindgen::JsValue;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::error::Result;
use crate::to_js::convert_json_to_js;

/// Later top-level fields share one group, because a plain value may be a map with a million keys.
const MAX_FIELD_GROUP_COUNT: usize = 200;
/// Separates the parts of `Entry::text`. Paths and values are displayed with control characters escaped.
const SEPARATOR: char = '\0';

#[derive(Clone, PartialEq, Eq, Hash)]
struct GroupKey {
    level: Option<String>,
    name: String,
    /// The path of the table's objects, or empty outside every table.
    table_path: String,
}

struct Entry {
    group_index: u32,
    id: Option<Id>,
    /// The path in the object, the old value and the new value. An absent value is empty.
    text: Box<str>,
}

impl Entry {
    fn get_parts(&self) -> [&str; 3] {
        let mut parts = self.text.split(SEPARATOR);
        std::array::from_fn(|_| parts.next().unwrap_or_default())
    }

    fn get_kind(&self) -> &'static str {
        match self.get_parts() {
            [_, "", _] => "added",
            [_, _, ""] => "removed",
            _ => "changed",
        }
    }

    fn contains_text(&self, lowercase_text: &str) -> bool {
        self.text.to_lowercase().contains(lowercase_text)
            || self.id.is_some_and(|id| lowercase_text.parse() == Ok(id.to_bits()))
    }
}

fn format_entry_text(difference: TreeDifference) -> Box<str> {
    let TreeDifference { path, old, new, .. } = difference;
    let text = match old.zip(new) {
        Some((old, new)) if old.kind() != new.kind() => {
            format!("{path}{SEPARATOR}{old} ({}){SEPARATOR}{new} ({})", old.kind(), new.kind())
        }
        Some((old, new)) => format!("{path}{SEPARATOR}{old}{SEPARATOR}{new}"),
        None => {
            let [old, new] = [old, new].map(|value| value.map(Value::to_string).unwrap_or_default());
            format!("{path}{SEPARATOR}{old}{SEPARATOR}{new}")
        }
    };
    // A copy has no spare capacity, which shrinking in place would leave as a gap in the heap.
    text.as_str().into()
}

/// All differences between two saves, and those that pass the current filter.
#[wasm_bindgen]
#[derive(Default)]
pub struct Comparison {
    groups: Vec<GroupKey>,
    index_by_group: HashMap<GroupKey, u32>,
    entries: Vec<Entry>,
    selected_indices: Vec<u32>,
}

impl Comparison {
    pub(super) fn new(old: &SaveTree, new: &SaveTree, report_progress: impl FnMut(f64)) -> Result<Self> {
        let mut comparison = Self::default();
        old.compare(new, |difference| comparison.add_difference(difference), report_progress)?;
        Ok(comparison)
    }

    fn get_or_add_group(&mut self, key: GroupKey) -> u32 {
        *self.index_by_group.entry(key).or_insert_with_key(|key| {
            self.groups.push(key.clone());
            self.groups.len() as u32 - 1
        })
    }

    fn find_group(&mut self, difference: TreeDifference) -> u32 {
        let Some((table_path, _)) = difference.object else {
            let name = match difference.path.0.first() {
                Some(PathStep::Field(name)) if self.groups.len() < MAX_FIELD_GROUP_COUNT => name.clone(),
                _ => "(other values)".to_owned(),
            };
            return self.get_or_add_group(GroupKey { level: None, name, table_path: String::new() });
        };
        let name = difference.table.unwrap_or("(placed ids)");
        // The differences of a table are consecutive.
        if let Some(last) = self.groups.last()
            && (last.level.as_deref(), last.name.as_str()) == (difference.level, name)
            && !last.table_path.is_empty()
        {
            return self.groups.len() as u32 - 1;
        }
        let level = difference.level.map(str::to_owned);
        self.get_or_add_group(GroupKey { level, name: name.to_owned(), table_path: table_path.to_string() })
    }

    fn add_difference(&mut self, difference: TreeDifference) {
        let group_index = self.find_group(difference);
        let id = difference.object.map(|(_, id)| id);
        self.entries.push(Entry { group_index, id, text: format_entry_text(difference) });
    }

    fn describe_entry(&self, entry: &Entry) -> Json {
        let [field, old, new] = entry.get_parts();
        let table_path = &self.groups[entry.group_index as usize].table_path;
        let dot = if field.is_empty() || field.starts_with('[') { "" } else { "." };
        let [old, new] = [old, new].map(|text| Some(text).filter(|text| !text.is_empty()));
        json!({
            "groupIndex": entry.group_index,
            "objectId": entry.id.map(|id| id.to_string()),
            "field": field,
            "path": entry.id.map_or(field.to_owned(), |id| format!("{table_path}[{id}]{dot}{field}")),
            "kind": entry.get_kind(),
            "oldValue": old,
            "newValue": new,
        })
    }
}

#[wasm_bindgen]
impl Comparison {
    /// Returns a `DifferenceGroup` for each group.
    pub fn list_groups(&self) -> JsValue {
        let mut counts = vec![0u32; self.groups.len()];
        for entry in &self.entries {
            counts[entry.group_index as usize] += 1;
        }
        let groups = self.groups.iter().zip(counts).map(
            |(group, count)| json!({"level": group.level, "name": group.name, "differenceCount": count}),
        );
        convert_json_to_js(groups.collect())
    }

    /// Selects the differences that pass every given filter, and returns their number.
    pub fn select_differences(
        &mut self,
        group_indices: Option<Vec<u32>>,
        kind: Option<String>,
        text: &str,
    ) -> usize {
        let mut is_group_selected = vec![group_indices.is_none(); self.groups.len()];
        for index in group_indices.unwrap_or_default() {
            if let Some(is_selected) = is_group_selected.get_mut(index as usize) {
                *is_selected = true;
            }
        }
        let text = text.trim().to_lowercase();
        let is_selected = |entry: &Entry| {
            is_group_selected[entry.group_index as usize]
                && kind.as_ref().is_none_or(|kind| kind == entry.get_kind())
                && (text.is_empty() || entry.contains_text(&text))
        };
        self.selected_indices = (0..)
            .zip(&self.entries)
            .filter(|(_, entry)| is_selected(entry))
            .map(|(index, _)| index)
            .collect();
        self.selected_indices.len()
    }

    /// Returns a `Difference` for up to `count` of the selected differences.
    pub fn list_differences(&self, start: usize, count: usize) -> JsValue {
        let indices = self.selected_indices.iter().skip(start).take(count);
        convert_json_to_js(indices.map(|&index| self.describe_entry(&self.entries[index as usize])).collect())
    }
}
