//! The conversion of a JSON value from one schema version to the next.
//!
//! A plan refers to fields, variants and catalog entries by name, so reordering them needs no step. It
//! assumes that its input is a valid value of the old version.
//!
//! A *schema* defines the fields of a game's save codes. `planner.rs` builds a plan for each new version, and
//! `Codec::decode` applies the plans in order to the value of an old code. A *record* is a struct, and a
//! *choice* is one *entry* from a list of names called a *catalog*. A *retired* entry is one that the new
//! version no longer allows.

use std::collections::{HashMap, HashSet};

use serde_json::{Value as Json, json};

use super::conversion::NumberMap;
use crate::json::split_variant;
use crate::model::{Field, Scalar, ScalarKind, Type};

/// The conversion of one type's values to the next version. An optional has the plan of its inner type.
///
/// ```
/// # use savestone_code::{Codec, Schema, parts::{self, Plan, Source}};
/// let old_schema = "name = 'hero'\nsecret = 'only for this example'\nfields.gold = { range = [0, 99] }";
/// let new_schema = old_schema.replace("gold = {", "coins = { was = 'gold',");
/// let lock = Schema::parse(old_schema)?.release("")?.lock;
/// let codec = Codec::new(&new_schema, &Schema::parse(&new_schema)?.release(&lock)?.lock)?;
///
/// let (released, _) = &parts::get_codec_parts(&codec).versions[1];
/// let Plan::Record(sources, _) = &released.upgrade else { unreachable!() };
/// assert!(matches!(&sources[0], (new, Source::Old(old, Plan::Keep)) if new == "coins" && old == "gold"));
/// # Ok::<(), savestone_code::SchemaError>(())
/// ```
#[derive(Debug)]
pub enum Plan {
    /// The value is unchanged.
    Keep,
    /// Rescales, clamps or splits a number.
    Convert(Box<NumberMap>),
    /// Maps each changed catalog entry to its new name, or to null if it is retired without a replacement.
    Entries(HashMap<String, Json>),
    /// The name and the source of each new field, and the index of the *identifying field*, if there is one.
    ///
    /// That is the first choice field of a record that may become null. If the field becomes null because
    /// its entry is retired, the entire record does.
    Record(Vec<(String, Source)>, Option<usize>),
    /// Maps the old name of each variant to its new name and the plan for its payload.
    Variants(HashMap<String, (String, Plan)>),
    /// Converts each element of a list.
    List {
        /// The plan for each element.
        element: Box<Plan>,
        /// Whether elements that become null are removed.
        removes_nulls: bool,
        /// The new minimum length.
        min_length: usize,
        /// The element with which a shorter list is padded to `min_length`.
        padding_value: Json,
    },
}

/// The origin of a field's value in a [`Plan::Record`].
#[derive(Debug)]
pub enum Source {
    /// The old field with this name, converted by this plan.
    Old(String, Plan),
    /// A constant, for a new field.
    Default(Json),
}

impl Plan {
    /// Returns whether the plan adds, renames or converts a field, renames a variant, or replaces a catalog entry.
    pub(crate) fn changes_values(&self) -> bool {
        match self {
            Self::Keep => false,
            Self::Convert(_) => true,
            Self::Entries(replacements) => !replacements.is_empty(),
            Self::Record(sources, _) => sources.iter().any(|(new_name, source)| match source {
                Source::Old(old_name, plan) => old_name != new_name || plan.changes_values(),
                Source::Default(_) => true,
            }),
            Self::Variants(plans) => {
                plans.iter().any(|(old_name, (new_name, plan))| old_name != new_name || plan.changes_values())
            }
            Self::List { element, .. } => element.changes_values(),
        }
    }

    /// Returns whether the plan maps distinct values of `old_type` to distinct values.
    ///
    /// If `removes_nulls` is true, values that become null are ignored, because their list removes them.
    pub(super) fn is_injective(&self, old_type: &Type, removes_nulls: bool) -> bool {
        match (self, old_type) {
            (_, Type::Optional(_, inner)) => self.is_injective(inner, false),
            (Self::Entries(replacements), Type::Scalar(Scalar { kind: ScalarKind::Choice(catalog), .. })) => {
                let mut new_names = HashSet::new();
                catalog.entries.iter().all(|entry| match replacements.get(entry) {
                    None => new_names.insert(entry),
                    Some(Json::String(new_name)) => new_names.insert(new_name),
                    Some(_) => removes_nulls,
                })
            }
            (Self::Convert(_), _) => false,
            (_, Type::Record { fields, .. }) => {
                fields.iter().all(|field| self.find_successor_index(field, removes_nulls).is_some())
            }
            (Self::Variants(plans), Type::Variants(_, variants)) => variants.iter().all(|variant| {
                plans
                    .get(&variant.name)
                    .is_some_and(|(_, plan)| plan.is_injective(&variant.value_type, false))
            }),
            (Self::List { element, min_length, .. }, Type::List(old_list)) => {
                // Padding can make two lists of different lengths equal.
                let pads_variable_length = *min_length > old_list.min_length && old_list.length.last > 0;
                !pads_variable_length && element.is_injective(&old_list.element, false)
            }
            _ => true,
        }
    }

    /// Returns the index of the new field to which this record plan maps `old_field` injectively, if any.
    pub(super) fn find_successor_index(&self, old_field: &Field, removes_nulls: bool) -> Option<usize> {
        let Self::Record(sources, identifying_index) = self else { return None };
        for (index, (_, source)) in sources.iter().enumerate() {
            if let Source::Old(old_name, plan) = source
                && *old_name == old_field.name
                && plan
                    .is_injective(&old_field.value_type, removes_nulls && *identifying_index == Some(index))
            {
                return Some(index);
            }
        }
        None
    }

    /// Converts `value` from the old version to the new one. Null stays null.
    pub(crate) fn upgrade_value(&self, value: Json) -> Json {
        match (self, value) {
            (Self::Entries(replacements), Json::String(name)) => match replacements.get(&name) {
                Some(replacement) => replacement.clone(),
                None => Json::String(name),
            },
            (Self::Convert(map), Json::Number(number)) => map.convert_number(&number),
            (Self::Record(sources, identifying_index), Json::Object(old_fields)) => {
                let mut new_fields = serde_json::Map::new();
                for (index, (new_name, source)) in sources.iter().enumerate() {
                    let new_value = match source {
                        // The value is cloned because a split field is the source of several new ones.
                        Source::Old(old_name, plan) => {
                            plan.upgrade_value(old_fields.get(old_name).cloned().unwrap_or_default())
                        }
                        Source::Default(default) => default.clone(),
                    };
                    if *identifying_index == Some(index) && new_value.is_null() {
                        return Json::Null;
                    }
                    new_fields.insert(new_name.clone(), new_value);
                }
                Json::Object(new_fields)
            }
            (Self::Variants(plans), value) => {
                let Some((old_name, payload)) = split_variant(&value) else { return value };
                let Some((new_name, plan)) = plans.get(old_name) else { return value };
                if value.is_string() {
                    json!(new_name)
                } else {
                    json!({ new_name: plan.upgrade_value(payload.clone()) })
                }
            }
            (Self::List { element, removes_nulls, min_length, padding_value }, Json::Array(old_elements)) => {
                let mut elements: Vec<Json> =
                    old_elements.into_iter().map(|old| element.upgrade_value(old)).collect();
                if *removes_nulls {
                    elements.retain(|element| !element.is_null());
                }
                if elements.len() < *min_length {
                    elements.resize(*min_length, padding_value.clone());
                }
                Json::Array(elements)
            }
            (_, value) => value,
        }
    }
}
