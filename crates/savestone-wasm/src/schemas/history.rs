//! Describes in English what changed in each version of a schema.
//!
//! A *schema* declares the fields of a save code, and a *catalog* in it lists the names that a field allows.

use std::collections::HashSet;

use savestone_code::Codec;
use savestone_code::parts::{self, Catalog, Field, List, Order, ReleasedVersion, Scalar, ScalarKind, Type};
use serde_json::{Value as Json, json};

/// Returns a short description of `value_type`, without that of its parts.
fn summarize_type(value_type: &Type) -> String {
    let format_length = |list: &List| match list.get_max_length() {
        max_length if max_length == list.min_length => max_length.to_string(),
        max_length => format!("{} to {max_length}", list.min_length),
    };
    match value_type {
        Type::Unit => "no value".to_owned(),
        Type::Scalar(Scalar { kind: ScalarKind::Number(steps), span, .. }) => {
            let range = format!("{} to {}", steps.compute_value(0), steps.compute_value(span.last));
            match steps.step as f64 / 10f64.powi(steps.decimals as i32) {
                1.0 => range,
                step => format!("{range} in steps of {step}"),
            }
        }
        Type::Scalar(Scalar { kind: ScalarKind::Choice(catalog), .. }) => {
            format!("one of {}", catalog.name.0)
        }
        Type::Scalar(Scalar { kind: ScalarKind::Flag, .. }) => "a flag".to_owned(),
        Type::Scalar(_) => "a character".to_owned(),
        Type::Optional(_, inner_type) => format!("{} or nothing", summarize_type(inner_type)),
        Type::Record { .. } => "a record".to_owned(),
        Type::Variants(..) => "variants".to_owned(),
        Type::List(list) if list.order == Order::Text => {
            format!("text of {} characters", format_length(list))
        }
        Type::List(list) => format!("a list of {}", format_length(list)),
    }
}

fn join_path(parent_path: &str, name: &str) -> String {
    if parent_path.is_empty() { name.to_owned() } else { format!("{parent_path}.{name}") }
}

struct ChangeList {
    previous_number: u32,
    changes: Vec<String>,
    /// Several fields may use one catalog, whose changes are listed once.
    compared_catalogs: HashSet<String>,
}

impl ChangeList {
    fn compare_catalogs(&mut self, old: &Catalog, new: &Catalog) {
        let catalog_name = &new.name.0;
        if !self.compared_catalogs.insert(catalog_name.clone()) {
            return;
        }
        let mut renamed_entries = HashSet::new();
        for entry in old.entries.iter().filter(|entry| !new.index_by_name.contains_key(*entry)) {
            self.changes.push(match (new.renamed.0.get(entry), new.retired.0.get(entry)) {
                (Some(new_name), _) => {
                    renamed_entries.insert(new_name);
                    format!("Renamed {entry} to {new_name} in {catalog_name}")
                }
                (_, Some(Some(replacement))) => {
                    format!("Replaced {entry} with {replacement} in {catalog_name}")
                }
                _ => format!("Retired {entry} from {catalog_name}"),
            });
        }
        let is_added =
            |entry: &&String| !old.index_by_name.contains_key(*entry) && !renamed_entries.contains(entry);
        let added_entries = Vec::from_iter(new.entries.iter().filter(is_added).map(String::as_str));
        if !added_entries.is_empty() {
            self.changes.push(format!("Added to {catalog_name}: {}", added_entries.join(", ")));
        }
    }

    fn compare_fields(&mut self, parent_path: &str, old_fields: &[Field], new_fields: &[Field]) {
        let find_old_field = |name: &str| old_fields.iter().find(|field| field.name == name);
        let mut continued_names = HashSet::new();
        for field in new_fields {
            let path = join_path(parent_path, &field.name);
            if let Some(conversion) = &field.conversion.0
                && conversion.from_version == self.previous_number
            {
                let source_name = conversion.source_field.as_ref().unwrap_or(&field.name);
                self.changes
                    .push(format!("Converted {path} from the old {}", join_path(parent_path, source_name)));
            }
            let renamed_field = field.previous_name.0.as_deref().and_then(find_old_field);
            let Some(old_field) = renamed_field.or_else(|| find_old_field(&field.name)) else {
                self.changes.push(format!("Added {path}: {}", summarize_type(&field.value_type)));
                continue;
            };
            if old_field.name != field.name {
                self.changes.push(format!("Renamed {} to {path}", join_path(parent_path, &old_field.name)));
            }
            continued_names.insert(&old_field.name);
            self.compare_types(&path, &old_field.value_type, &field.value_type);
        }
        for old_field in old_fields.iter().filter(|field| !continued_names.contains(&field.name)) {
            self.changes.push(format!("Removed {}", join_path(parent_path, &old_field.name)));
        }
    }

    fn compare_types(&mut self, path: &str, old: &Type, new: &Type) {
        let [old_summary, new_summary] = [old, new].map(summarize_type);
        if old_summary != new_summary {
            self.changes.push(format!("Changed {path} from {old_summary} into {new_summary}"));
        }
        let [old, new] = [old, new].map(|value_type| match value_type {
            Type::Optional(_, inner_type) => inner_type,
            other => other,
        });
        match (old, new) {
            (Type::Record { fields: old_fields, .. }, Type::Record { fields: new_fields, .. })
            | (Type::Variants(_, old_fields), Type::Variants(_, new_fields)) => {
                self.compare_fields(path, old_fields, new_fields);
            }
            (Type::List(old), Type::List(new)) => {
                self.compare_types(&format!("{path}[]"), &old.element, &new.element)
            }
            (
                Type::Scalar(Scalar { kind: ScalarKind::Choice(old), .. }),
                Type::Scalar(Scalar { kind: ScalarKind::Choice(new), .. }),
            ) => self.compare_catalogs(old, new),
            _ => {}
        }
    }
}

fn list_changes(previous: Option<&ReleasedVersion>, released: &ReleasedVersion) -> Vec<String> {
    let mut list = ChangeList {
        previous_number: released.number - 1,
        changes: Vec::new(),
        compared_catalogs: HashSet::new(),
    };
    let Some(previous) = previous else {
        let empty_record = Type::Record { fields: Vec::new(), removed: Default::default() };
        list.compare_types("", &empty_record, &released.version.root);
        return list.changes;
    };
    list.compare_types("", &previous.version.root, &released.version.root);
    if previous.secret_fingerprint != released.secret_fingerprint {
        list.changes.push("Changed the secret".to_owned());
    }
    if previous.version.format != released.version.format {
        list.changes.push("Changed the format, the alphabet or the tag of codes".to_owned());
    }
    if previous.version.name != released.version.name {
        list.changes.push(format!("Renamed the schema to {}", released.version.name));
    }
    if list.changes.is_empty() {
        list.changes.push("Changed a hint, an order or another detail of the encoding".to_owned());
    }
    list.changes
}

/// Returns a `SchemaVersion` for each version of `codec`, oldest first.
pub fn describe_versions(codec: &Codec) -> Json {
    let mut previous = None;
    let versions = parts::get_codec_parts(codec).versions.iter().map(|(released, _)| {
        json!({"number": released.number, "changes": list_changes(previous.replace(released), released)})
    });
    versions.collect()
}
