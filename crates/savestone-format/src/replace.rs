//! Replaces a nested value with input that has no types, such as plain JSON, and keeps the stored types.
//!
//! Each part of the input takes the type of the value that it replaces. A part that replaces nothing, such as
//! a new element or the content of a `None`, takes the type of an *example*: the first present value whose
//! path matches the same *pattern*. A pattern is a path with `Step::Each` in place of each index and key.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::children::create_key_step;
use crate::edit_error::EditError;
use crate::path::{Path, Step};
use crate::scalar_input::convert_scalar;
use crate::stack::run_with_growing_stack;
use crate::value::Value;

type Result<T> = std::result::Result<T, EditError>;

/// The new value for [`Value::replace_value`].
#[derive(Debug, Clone, PartialEq)]
pub enum Replacement {
    /// A value in the shape of plain JSON, which is converted to the stored types. `Value::Unit` is `null`,
    /// and a string may spell a number.
    Plain(Value),
    /// A value that is stored with its own types.
    Exact(Value),
}

/// Returns whether plain JSON has `null` for `value`.
fn is_null(value: &Value) -> bool {
    matches!(value.unwrap_options(), Value::Option(None) | Value::Unit | Value::UnitStruct)
}

/// Returns the step of a pattern that stands for the child of `parent` at `index`.
fn get_pattern_step(parent: &Value, index: usize) -> Step {
    match parent.unwrap_options() {
        Value::Seq(_) => Step::Each,
        // A fixed-size array, such as of inventory slots, is stored as a tuple.
        Value::Tuple(elements) if elements.iter().all(|element| matches!(element, Value::Option(_))) => {
            Step::Each
        }
        Value::Map(entries) if !matches!(entries[index].0, Value::String(_)) => Step::Each,
        _ => parent.get_child_step(index),
    }
}

/// Returns the first value below `root` that matches `pattern` and is not null.
fn find_example<'a>(root: &'a Value, pattern: &[Step]) -> Option<&'a Value> {
    let Some((step, rest)) = pattern.split_first() else {
        return if is_null(root) { None } else { Some(root) };
    };
    let search_child = |index| run_with_growing_stack(|| find_example(root.get_child(index), rest));
    match (step, root.unwrap_options()) {
        (Step::EachKey, Value::Map(entries)) => entries.iter().find_map(|(key, _)| find_example(key, rest)),
        (Step::EachKey, _) => None,
        (Step::Each, _) => (0..root.count_children()).find_map(search_child),
        _ => root.match_children(&step.get_label()).find_map(search_child),
    }
}

/// Returns the keys and values of a JSON object, or of an array of pairs.
fn list_input_entries(input: &Value) -> Option<Vec<(&Value, &Value)>> {
    match input {
        Value::Map(entries) => Some(entries.iter().map(|(key, value)| (key, value)).collect()),
        // The npm package wraps a `Map` whose keys are strings in a variant.
        Value::Variant(_, Some(payload)) => list_input_entries(payload),
        Value::Seq(pairs) => pairs
            .iter()
            .map(|pair| match pair {
                Value::Seq(pair) if pair.len() == 2 => Some((&pair[0], &pair[1])),
                _ => None,
            })
            .collect(),
        _ => None,
    }
}

struct Converter<'a> {
    root: &'a Value,
    /// The path of the value that is being converted, for errors.
    path: Path,
    /// The pattern of that value, relative to `root`.
    pattern: Vec<Step>,
    examples: HashMap<Vec<Step>, Option<&'a Value>>,
}

impl<'a> Converter<'a> {
    fn make_mismatch_error(&self, current: &Value, input: &Value) -> EditError {
        let actual = match input {
            // Typed numbers arrive as strings.
            Value::String(text) if text.parse::<f64>().is_ok() => text.clone(),
            _ if is_null(input) => "null".to_owned(),
            _ => input.to_string(),
        };
        EditError::TypeMismatch { path: self.path.clone(), expected: current.describe_type(), actual }
    }

    fn get_example(&mut self) -> Option<&'a Value> {
        *self.examples.entry(self.pattern.clone()).or_insert_with(|| find_example(self.root, &self.pattern))
    }

    fn convert_child(
        &mut self,
        [step, pattern_step]: [Step; 2],
        current: Option<&'a Value>,
        input: &Value,
    ) -> Result<Value> {
        self.path.0.push(step);
        self.pattern.push(pattern_step);
        let converted = run_with_growing_stack(|| match current.or_else(|| self.get_example()) {
            Some(current) => self.convert_value(current, input),
            None if is_null(input) => Ok(Value::Option(None)),
            None => Err(EditError::UnknownType { path: self.path.clone() }),
        })?;
        self.path.0.pop();
        self.pattern.pop();
        Ok(converted)
    }

    fn convert_existing_child(&mut self, parent: &'a Value, index: usize, input: &Value) -> Result<Value> {
        let steps = [parent.get_child_step(index), get_pattern_step(parent, index)];
        self.convert_child(steps, Some(parent.get_child(index)), input)
    }

    fn convert_value(&mut self, current: &'a Value, input: &Value) -> Result<Value> {
        match (current, input) {
            _ if is_null(current) && is_null(input) => Ok(current.clone()),
            (Value::Option(_), _) if is_null(input) => Ok(Value::Option(None)),
            _ if is_null(current) => match self.get_example() {
                Some(example) => self.convert_value(example, input),
                None => Err(EditError::UnknownType { path: self.path.clone() }),
            },
            (Value::Option(Some(content)), _) => {
                let content = run_with_growing_stack(|| self.convert_value(content, input))?;
                Ok(Value::Option(Some(Box::new(content))))
            }
            (Value::Seq(old_elements), Value::Seq(elements)) => {
                let converted = elements.iter().enumerate().map(|(index, element)| {
                    self.convert_child([Step::Index(index), Step::Each], old_elements.get(index), element)
                });
                converted.collect::<Result<_>>().map(Value::Seq)
            }
            (Value::Tuple(old_elements), Value::Seq(elements)) if old_elements.len() == elements.len() => {
                let converted = elements
                    .iter()
                    .enumerate()
                    .map(|(index, element)| self.convert_existing_child(current, index, element));
                converted.collect::<Result<_>>().map(Value::Tuple)
            }
            (Value::Struct(fields), Value::Map(entries)) if fields.len() == entries.len() => {
                self.convert_struct(current, fields, input)
            }
            (Value::Map(entries), _) => self.convert_map(current, entries, input),
            (Value::Variant(..), _) => self.convert_variant(current, input),
            _ => convert_scalar(current, input).ok_or_else(|| self.make_mismatch_error(current, input)),
        }
    }

    fn convert_struct(
        &mut self,
        current: &'a Value,
        fields: &[(Arc<str>, Value)],
        input: &Value,
    ) -> Result<Value> {
        let mut converted = Vec::new();
        for (index, (name, _)) in fields.iter().enumerate() {
            let Some(input_index) = input.match_children(name).next() else {
                return Err(self.make_mismatch_error(current, input));
            };
            converted.push((
                name.clone(),
                self.convert_existing_child(current, index, input.get_child(input_index))?,
            ));
        }
        Ok(Value::Struct(converted))
    }

    fn convert_map(
        &mut self,
        current: &'a Value,
        old_entries: &'a [(Value, Value)],
        input: &Value,
    ) -> Result<Value> {
        let entries = list_input_entries(input).ok_or_else(|| self.make_mismatch_error(current, input))?;
        // `Value` has no hash, so keys are compared by their debug text, which is never truncated.
        let old_index_by_key: HashMap<String, usize> =
            old_entries.iter().enumerate().map(|(index, (key, _))| (format!("{key:?}"), index)).collect();
        let mut seen_keys = HashSet::new();
        let mut converted = Vec::new();
        for (key, value) in entries {
            let old_key = old_entries.first().map(|(key, _)| key);
            let key = self.convert_child([Step::EachKey, Step::EachKey], old_key, key)?;
            let key_text = format!("{key:?}");
            let value = match old_index_by_key.get(&key_text) {
                Some(&index) => self.convert_existing_child(current, index, value)?,
                None => self.convert_new_entry(create_key_step(&key), value)?,
            };
            if !seen_keys.insert(key_text) {
                return Err(self.make_mismatch_error(current, input));
            }
            converted.push((key, value));
        }
        Ok(Value::Map(converted))
    }

    fn has_example_for(&mut self, pattern_step: Step) -> bool {
        self.pattern.push(pattern_step);
        let has_example = self.get_example().is_some();
        self.pattern.pop();
        has_example
    }

    /// Takes the type from an entry with the same key, as in a JSON object, or else from any entry.
    fn convert_new_entry(&mut self, step: Step, input: &Value) -> Result<Value> {
        let pattern_step = if self.has_example_for(step.clone()) { step.clone() } else { Step::Each };
        self.convert_child([step, pattern_step], None, input)
    }

    /// A file does not list an enum's variants, so a name is rejected only if the save shows that it is wrong.
    fn convert_variant(&mut self, current: &'a Value, input: &Value) -> Result<Value> {
        let (name, payload) = match input {
            Value::String(name) => (name.as_str(), None),
            Value::Variant(name, payload) => (&**name, payload.as_deref()),
            Value::Map(entries) if let [(Value::String(name), payload)] = &entries[..] => {
                (name.as_str(), Some(payload))
            }
            _ => return Err(self.make_mismatch_error(current, input)),
        };
        let current_name = current.get_child_step(0).get_label().into_owned();
        // A name that starts with `$` is no Rust identifier. It marks a type of another language, such as a date.
        let is_wrong_name = name != current_name
            && (current_name.starts_with('$') || name.eq_ignore_ascii_case(&current_name));
        let step = Step::Field(name.to_owned());
        let old_payload = current.match_children(name).next().map(|index| current.get_child(index));
        let is_unchanged_unit = name == current_name && old_payload.is_none();
        let lacks_payload = payload.is_none()
            && !is_unchanged_unit
            && (old_payload.is_some() || self.has_example_for(step.clone()));
        if is_wrong_name || lacks_payload {
            return Err(self.make_mismatch_error(current, input));
        }
        let payload = payload
            .map(|payload| self.convert_child([step.clone(), step], old_payload, payload))
            .transpose()?;
        Ok(Value::Variant(name.into(), payload.map(Box::new)))
    }
}

impl Value {
    /// Replaces the nested value that `child_indices` lead to. `path` identifies that value in errors.
    ///
    /// ```
    /// use savestone_format::{Replacement, Value};
    ///
    /// let mut bag = Value::Seq(vec![Value::U8(7)]);
    /// let path = "[0]".parse()?;
    /// bag.replace_value(&[0], &path, Replacement::Plain(Value::I64(9)))?;
    /// assert_eq!(bag, Value::Seq(vec![Value::U8(9)]));
    /// assert!(bag.replace_value(&[0], &path, Replacement::Plain(Value::I64(256))).is_err());
    /// # Ok::<(), savestone_format::EditError>(())
    /// ```
    ///
    /// # Errors
    /// [`EditError::TypeMismatch`] or [`EditError::UnknownType`]. Nothing is changed then.
    ///
    /// # Panics
    /// If there is no value at `child_indices`.
    pub fn replace_value(
        &mut self,
        child_indices: &[usize],
        path: &Path,
        replacement: Replacement,
    ) -> Result<()> {
        let new_value = match replacement {
            Replacement::Exact(value) => value,
            Replacement::Plain(input) => {
                let mut current = &*self;
                let mut pattern = Vec::new();
                for &index in child_indices {
                    pattern.push(get_pattern_step(current, index));
                    current = current.get_child(index);
                }
                let mut converter =
                    Converter { root: self, path: path.clone(), pattern, examples: HashMap::new() };
                match current {
                    // Within a larger value, `null` leaves a `Some(())` unchanged, because it is printed so.
                    Value::Option(_) if is_null(&input) => Value::Option(None),
                    _ => converter.convert_value(current, &input)?,
                }
            }
        };
        *child_indices.iter().fold(self, |value, &index| value.get_child_mut(index)) = new_value;
        Ok(())
    }
}
