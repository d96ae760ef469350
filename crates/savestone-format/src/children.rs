//! Navigates a [`Value`] as a tree, by the steps that `diff` reports.
//!
//! `Some` is transparent: its children are those of its content. The payload of a variant is one child,
//! which has the variant's name.

use std::borrow::Cow;

use crate::edit_error::EditError;
use crate::path::{Path, Step};
use crate::value::Value;

/// The number of names that [`EditError::NotFound`] lists.
const MAX_LISTED_NAME_COUNT: usize = 12;

/// Returns the step to the entry of a map that has `key`.
pub(crate) fn create_key_step(key: &Value) -> Step {
    match key {
        Value::String(name) => Step::Field(name.clone()),
        key => Step::Key(key.to_string()),
    }
}

impl Step {
    /// Returns the name, index or key without the punctuation of a path. Steps with equal labels select the
    /// same child, so `bag.0` is `bag[0]`.
    pub fn get_label(&self) -> Cow<'_, str> {
        match self {
            Self::Field(text) | Self::Key(text) => text.into(),
            Self::Index(index) => index.to_string().into(),
            Self::Each | Self::EachKey => "".into(),
        }
    }
}

impl Value {
    /// Returns the content of any number of nested `Some`, or else the value itself.
    pub fn unwrap_options(&self) -> &Self {
        let mut value = self;
        while let Self::Option(Some(content)) = value {
            value = content;
        }
        value
    }

    /// Returns the number of elements, entries or fields, or 1 for a variant that has a payload.
    pub fn count_children(&self) -> usize {
        match self.unwrap_options() {
            Self::Seq(elements) | Self::Tuple(elements) => elements.len(),
            Self::Map(entries) => entries.len(),
            Self::Struct(fields) => fields.len(),
            Self::Variant(_, Some(_)) => 1,
            _ => 0,
        }
    }

    /// Returns the child at `index`.
    ///
    /// # Panics
    /// If `index` is not less than [`Self::count_children`].
    pub fn get_child(&self, index: usize) -> &Self {
        match self.unwrap_options() {
            Self::Seq(elements) | Self::Tuple(elements) => &elements[index],
            Self::Map(entries) => &entries[index].1,
            Self::Struct(fields) => &fields[index].1,
            Self::Variant(_, Some(payload)) if index == 0 => payload,
            other => panic!("{} has no child at index {index}", other.kind()),
        }
    }

    /// Like [`Self::get_child`], for modification.
    pub fn get_child_mut(&mut self, index: usize) -> &mut Self {
        match self {
            Self::Option(Some(content)) => content.get_child_mut(index),
            Self::Seq(elements) | Self::Tuple(elements) => &mut elements[index],
            Self::Map(entries) => &mut entries[index].1,
            Self::Struct(fields) => &mut fields[index].1,
            Self::Variant(_, Some(payload)) if index == 0 => payload,
            _ => panic!("the value has no child at index {index}"),
        }
    }

    /// Returns the step to the child at `index`, which must exist.
    pub fn get_child_step(&self, index: usize) -> Step {
        match self.unwrap_options() {
            Self::Map(entries) => create_key_step(&entries[index].0),
            Self::Struct(fields) => Step::Field(fields[index].0.to_string()),
            Self::Variant(name, _) => Step::Field(name.to_string()),
            _ => Step::Index(index),
        }
    }

    /// Iterates over the indices of the children whose step has `label`.
    pub(crate) fn match_children<'a>(&'a self, label: &'a str) -> impl Iterator<Item = usize> + 'a {
        let value = self.unwrap_options();
        let child_count = value.count_children();
        let candidates = match (value, label.parse::<usize>()) {
            (Self::Seq(_) | Self::Tuple(_), Ok(index)) => index..index.saturating_add(1).min(child_count),
            (Self::Seq(_) | Self::Tuple(_), Err(_)) => 0..0,
            _ => 0..child_count,
        };
        candidates.filter(move |&index| match value {
            Self::Map(entries) => match &entries[index].0 {
                Self::String(key) => key == label,
                key => key.to_string() == label,
            },
            Self::Struct(fields) => *fields[index].0 == *label,
            Self::Variant(name, _) => **name == *label,
            _ => true,
        })
    }

    /// Returns the index of the child that the step `path.0[step_index]` selects.
    ///
    /// # Errors
    /// [`EditError::NotFound`] or [`EditError::Ambiguous`], unless exactly one child matches.
    pub fn find_child_index(&self, path: &Path, step_index: usize) -> Result<usize, EditError> {
        let label = path.0[step_index].get_label();
        let mut indices = self.match_children(&label);
        let get_prefix = || Path(path.0[..=step_index].to_vec());
        match (indices.next(), indices.next()) {
            (Some(index), None) => Ok(index),
            (Some(_), Some(_)) => Err(EditError::Ambiguous { path: get_prefix() }),
            (None, _) => Err(EditError::NotFound { path: get_prefix(), children: self.summarize_children() }),
        }
    }

    /// Returns the nested value at `path`. `self` is the value at its first `skipped_count` steps.
    ///
    /// ```
    /// use savestone_format::Value;
    ///
    /// let hero = Value::Struct(vec![("bag".into(), Value::Seq(vec![Value::U8(7)]))]);
    /// assert_eq!(hero.find_value(&"bag[0]".parse()?, 0)?, &Value::U8(7));
    /// assert_eq!(hero.find_value(&"hero.bag[0]".parse()?, 1)?, &Value::U8(7));
    /// # Ok::<(), savestone_format::EditError>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::find_child_index`].
    pub fn find_value(&self, path: &Path, skipped_count: usize) -> Result<&Self, EditError> {
        let mut value = self;
        for step_index in skipped_count..path.0.len() {
            value = value.get_child(value.find_child_index(path, step_index)?);
        }
        Ok(value)
    }

    /// Lists the first names of the children, or counts the elements of a sequence.
    pub fn summarize_children(&self) -> String {
        let child_count = self.count_children();
        if child_count == 0 {
            return "no children".to_owned();
        }
        if matches!(self.unwrap_options(), Self::Seq(_) | Self::Tuple(_)) {
            return format!("the indices 0 to {}", child_count - 1);
        }
        let listed_indices = 0..child_count.min(MAX_LISTED_NAME_COUNT);
        let names =
            Vec::from_iter(listed_indices.map(|index| Path(vec![self.get_child_step(index)]).to_string()));
        match child_count - names.len() {
            0 => names.join(", "),
            omitted_count => format!("{}, and {omitted_count} more", names.join(", ")),
        }
    }
}
