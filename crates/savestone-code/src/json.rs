//! Validates JSON against a [`Type`] and converts it to [`Data`], and converts `Data` back to JSON.
//!
//! A value that does not match its type is an error: nothing is clamped, rounded or discarded.
//!
//! `Data` has no names. It stores a scalar as its *span integer*, from 0: a boolean as 0 or 1, a number as
//! its step count above the minimum, a choice as its catalog index, and a character as its index among the
//! allowed characters, or as its code point if all are allowed.
//!
//! A `Type` comes from the *schema*, which defines the fields of a game's save codes. `Codec` calls
//! `parse_json` before it encodes a value, and `write_json` after it decodes one. A *record* is a struct, and
//! a *choice* is one name from a list called a *catalog*.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use crate::error::{ValueError, ValueErrorKind};
use crate::model::{Catalog, Data, Field, List, Order, Scalar, ScalarKind, Steps, Type, try_collect_exact};
use crate::suggestion::Suggestion;

const MAX_PREVIEW_CHARACTERS: usize = 60;

fn truncate_text(text: &str) -> String {
    text.chars().take(MAX_PREVIEW_CHARACTERS).collect()
}

/// Returns a short description of `json` for an error message.
fn format_preview(json: &Json) -> String {
    match json {
        Json::Array(_) => "a list".to_owned(),
        Json::Object(_) => "a record".to_owned(),
        Json::String(text) => format!("{:?}", truncate_text(text)),
        other => other.to_string(),
    }
}

fn suggest_field_name(unknown_name: &str, fields: &[Field]) -> String {
    Suggestion(unknown_name, fields.iter().map(|field| field.name.as_str()).collect()).to_string()
}

impl Type {
    /// Validates `json` against this type and converts it. [`Data`] has an example.
    ///
    /// # Errors
    /// Returns the path and the cause of the first mismatch.
    pub fn parse_json(&self, json: &Json) -> Result<Data, ValueError> {
        let make_type_error = || {
            let expected = self.describe_kind();
            ValueError::from(ValueErrorKind::TypeMismatch { expected, found: format_preview(json) })
        };
        match (self, json) {
            (Self::Unit | Self::Optional(..), Json::Null) => Ok(Data::EMPTY),
            (Self::Optional(_, inner), _) => Ok(Data::Parts(vec![inner.parse_json(json)?])),
            (Self::Scalar(scalar), _) => match scalar.read_json(json) {
                Some(result) => result.map(Data::Number),
                None => Err(make_type_error()),
            },
            (Self::Record { fields, .. }, Json::Object(object)) => read_record(fields, object),
            (Self::Variants(_, variants), _) => {
                let (name, payload) = split_variant(json).ok_or_else(make_type_error)?;
                read_variant(variants, name, payload)
            }
            (Self::List(list), Json::String(text)) if list.order == Order::Text => {
                list.check_length(text.chars().count())?;
                let characters: Vec<Json> = text.chars().map(|character| json!(character)).collect();
                list.read_elements(&characters)
            }
            (Self::List(list), Json::Array(elements)) if list.order != Order::Text => {
                list.check_length(elements.len())?;
                list.read_elements(elements)
            }
            _ => Err(make_type_error()),
        }
    }

    /// Converts `data`, a value of this type, to JSON. Returns `None` if text in it has a surrogate code
    /// point.
    pub(crate) fn write_json(&self, data: &Data) -> Option<Json> {
        let json = match (self, data.as_parts()) {
            (Self::Scalar(scalar), _) => scalar.write_json(data.as_number())?,
            (Self::Optional(_, inner), [value]) => inner.write_json(value)?,
            (Self::Record { fields, .. }, parts) => {
                let mut object = serde_json::Map::new();
                for (field, part) in fields.iter().zip(parts) {
                    object.insert(field.name.clone(), field.value_type.write_json(part)?);
                }
                Json::Object(object)
            }
            (Self::Variants(_, variants), [index, payload]) => match &variants[index.as_number() as usize] {
                Field { name, value_type: Self::Unit, .. } => json!(name),
                Field { name, value_type, .. } => json!({ name: value_type.write_json(payload)? }),
            },
            (Self::List(list), parts) => {
                let elements = try_collect_exact(parts.iter().map(|part| list.element.write_json(part)))?;
                match list.order {
                    Order::Text => Json::String(elements.iter().filter_map(Json::as_str).collect()),
                    _ => Json::Array(elements),
                }
            }
            _ => Json::Null,
        };
        Some(json)
    }
}

fn read_record(fields: &[Field], object: &serde_json::Map<String, Json>) -> Result<Data, ValueError> {
    for name in object.keys() {
        if !fields.iter().any(|field| field.name == *name) {
            let hint = suggest_field_name(name, fields);
            return Err(ValueErrorKind::UnknownField { name: name.clone(), hint }.into());
        }
    }
    let mut parts = Vec::with_capacity(fields.len());
    for field in fields {
        let result = match (object.get(&field.name), &field.value_type) {
            (Some(value), value_type) => value_type.parse_json(value),
            (None, Type::Optional(..)) => Ok(Data::EMPTY),
            (None, _) => Err(ValueErrorKind::MissingField.into()),
        };
        parts.push(result.map_err(|error| error.with_parent(&field.name))?);
    }
    Ok(Data::Parts(parts))
}

fn read_variant(variants: &[Field], name: &str, payload: &Json) -> Result<Data, ValueError> {
    let Some(index) = variants.iter().position(|variant| variant.name == name) else {
        let hint = suggest_field_name(name, variants);
        return Err(ValueErrorKind::UnknownVariant { name: name.to_owned(), hint }.into());
    };
    let payload = variants[index].value_type.parse_json(payload).map_err(|error| error.with_parent(name))?;
    Ok(Data::Parts(vec![Data::Number(index as u64), payload]))
}

/// Returns the name and payload of an externally tagged serde enum: a string, or an object with one key.
pub(crate) fn split_variant(json: &Json) -> Option<(&str, &Json)> {
    match json {
        Json::String(name) => Some((name, &Json::Null)),
        Json::Object(object) if object.len() == 1 => {
            let (name, payload) = object.iter().next()?;
            Some((name, payload))
        }
        _ => None,
    }
}

impl List {
    fn check_length(&self, length: usize) -> Result<(), ValueError> {
        let max_length = self.get_max_length();
        if !(self.min_length..=max_length).contains(&length) {
            return Err(
                ValueErrorKind::InvalidLength { length, min_length: self.min_length, max_length }.into()
            );
        }
        Ok(())
    }

    /// Converts `elements`, checks that their keys are unique if required, and sorts an unordered list.
    fn read_elements(&self, elements: &[Json]) -> Result<Data, ValueError> {
        let mut parts = Vec::with_capacity(elements.len());
        for (index, element) in elements.iter().enumerate() {
            let result = self.element.parse_json(element);
            parts.push(result.map_err(|error| error.with_parent(format_args!("[{index}]")))?);
        }
        if let Order::Unique(key_indices) = &self.order {
            let mut index_by_key = BTreeMap::new();
            for (index, part) in parts.iter().enumerate() {
                if let Some(first_index) = index_by_key.insert(part.get_key(key_indices), index) {
                    return Err(ValueErrorKind::DuplicateKey { first_index, second_index: index }.into());
                }
            }
        }
        if matches!(self.order, Order::Any | Order::Unique(_)) {
            parts.sort();
        }
        Ok(Data::Parts(parts))
    }
}

impl Scalar {
    /// Returns the span integer for `json`, or `None` if `json` has the wrong JSON type.
    fn read_json(&self, json: &Json) -> Option<Result<u64, ValueError>> {
        let result = match &self.kind {
            ScalarKind::Flag => Ok(json.as_bool()?.into()),
            ScalarKind::Number(steps) => steps.read_number(json.as_number()?, self.span.last),
            ScalarKind::Choice(catalog) => read_choice(catalog, json.as_str()?),
            ScalarKind::Character(allowed) => {
                read_character(allowed.as_deref(), json.as_str()?.chars().next()?)
            }
        };
        Some(result)
    }

    #[inline(always)]
    fn write_json(&self, number: u64) -> Option<Json> {
        let json = match &self.kind {
            ScalarKind::Flag => json!(number == 1),
            ScalarKind::Number(steps) => steps.compute_value(number),
            ScalarKind::Choice(catalog) => Json::String(catalog.entries[number as usize].clone()),
            ScalarKind::Character(Some(allowed)) => json!(allowed[number as usize]),
            ScalarKind::Character(None) => json!(char::from_u32(number as u32)?),
        };
        Some(json)
    }
}

fn read_choice(catalog: &Catalog, name: &str) -> Result<u64, ValueError> {
    if let Some(&index) = catalog.index_by_name.get(name) {
        return Ok(index);
    }
    let hint = Suggestion(name, catalog.entries.iter().map(String::as_str).collect()).to_string();
    Err(ValueErrorKind::UnknownEntry { name: truncate_text(name), catalog: catalog.name.0.clone(), hint }
        .into())
}

fn read_character(allowed: Option<&[char]>, character: char) -> Result<u64, ValueError> {
    let Some(allowed) = allowed else { return Ok(character.into()) };
    match allowed.iter().position(|&other| other == character) {
        Some(index) => Ok(index as u64),
        None => Err(ValueErrorKind::DisallowedCharacter { character }.into()),
    }
}

impl Steps {
    /// Returns the JSON number that is `step_count` steps above the minimum.
    pub fn compute_value(&self, step_count: u64) -> Json {
        let scaled = self.min + i128::from(step_count) * self.step;
        match self.decimals {
            0 => serde_json::Number::from_i128(scaled).map_or(Json::Null, Json::Number),
            decimals => json!(scaled as f64 / 10i128.pow(decimals) as f64),
        }
    }

    /// Returns the number of steps from the minimum to `number`, which must be from 0 to `max_step_count`.
    pub(crate) fn read_number(
        &self,
        number: &serde_json::Number,
        max_step_count: u64,
    ) -> Result<u64, ValueError> {
        let offset = self.scale_number(number).map(|scaled| scaled.saturating_sub(self.min));
        let kind = match offset {
            Some(offset) if offset % self.step == 0 => match u64::try_from(offset / self.step) {
                Ok(step_count) if step_count <= max_step_count => return Ok(step_count),
                _ => ValueErrorKind::OutOfRange {
                    value: number.clone().into(),
                    min: self.compute_value(0),
                    max: self.compute_value(max_step_count),
                },
            },
            _ => ValueErrorKind::StepMismatch {
                value: number.clone().into(),
                min: self.compute_value(0),
                max: self.compute_value(max_step_count),
                step: Self { min: 0, ..*self }.compute_value(1),
            },
        };
        Err(kind.into())
    }

    /// Returns `number × 10^decimals`, or `None` if that is not an integer.
    ///
    /// The `f32` that is nearest to a valid number is also accepted, so `0.3f32` is read as 0.3.
    fn scale_number(&self, number: &serde_json::Number) -> Option<i128> {
        let scale = 10i128.pow(self.decimals);
        if let Some(integer) = number.as_i128() {
            return Some(integer * scale);
        }
        let float = number.as_f64()?;
        let scaled = (float * scale as f64).round();
        let rounded = scaled / scale as f64;
        if rounded == float || f64::from(rounded as f32) == float { Some(scaled as i128) } else { None }
    }
}
