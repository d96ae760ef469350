//! Compares two values recursively, and reports the path of each difference.

use std::collections::{HashMap, VecDeque};
use std::ops::ControlFlow;

use crate::children::create_key_step;
use crate::path::{Path, Step};
use crate::stack::run_with_growing_stack;
use crate::value::Value;

/// A path at which two values differ. See [`diff`] for an example.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Difference<'a> {
    /// The path at which the values differ.
    pub path: &'a Path,
    /// The old value at `path`, or `None` if `path` was added.
    pub old: Option<&'a Value>,
    /// The new value at `path`, or `None` if `path` was removed.
    pub new: Option<&'a Value>,
}

impl std::fmt::Display for Difference<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if !self.path.0.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        match (self.old, self.new) {
            (Some(old), Some(new)) if old.kind() != new.kind() => {
                write!(f, "{old} ({}) -> {new} ({})", old.kind(), new.kind())
            }
            (Some(old), Some(new)) => write!(f, "{old} -> {new}"),
            (Some(old), None) => write!(f, "removed {old}"),
            (None, new) => write!(f, "added {}", new.unwrap_or(&Value::Unit)),
        }
    }
}

/// Calls `report` for each difference between `old` and `new`, until it returns `ControlFlow::Break`.
///
/// Fields and map entries are matched by key, regardless of their order. Elements are matched by index.
///
/// ```
/// use std::ops::ControlFlow;
/// use savestone_format::{Value, diff};
///
/// let old = Value::Struct(vec![("health".into(), Value::U8(9))]);
/// let new = Value::Struct(vec![("health".into(), Value::U8(7))]);
/// let first = diff(&old, &new, |difference| ControlFlow::Break(difference.to_string()));
/// assert_eq!(first.break_value().unwrap(), "health: 9 -> 7");
/// ```
pub fn diff<B>(
    old: &Value,
    new: &Value,
    mut report: impl FnMut(Difference) -> ControlFlow<B>,
) -> ControlFlow<B> {
    Comparer { path: Path::default(), report: &mut report }.compare_values(Some(old), Some(new))
}

struct Comparer<'a, B> {
    /// The path of the values that are being compared.
    path: Path,
    report: &'a mut dyn FnMut(Difference) -> ControlFlow<B>,
}

impl<B> Comparer<'_, B> {
    /// Compares two values one step below `self.path`. Equal leaves skip `create_step`, which allocates.
    fn compare_children(
        &mut self,
        create_step: impl FnOnce() -> Step,
        old: Option<&Value>,
        new: Option<&Value>,
    ) -> ControlFlow<B> {
        if old.is_some_and(|old| !old.has_children()) && old == new {
            return ControlFlow::Continue(());
        }
        self.path.0.push(create_step());
        run_with_growing_stack(|| self.compare_values(old, new))?;
        self.path.0.pop();
        ControlFlow::Continue(())
    }

    fn compare_values(&mut self, old: Option<&Value>, new: Option<&Value>) -> ControlFlow<B> {
        use Value::{Map, Option, Seq, Struct, Tuple, Variant};
        match old.zip(new) {
            Some((Option(Some(old)), Option(Some(new)))) => self.compare_values(Some(old), Some(new)),
            Some((Variant(old_name, Some(old)), Variant(new_name, Some(new)))) if old_name == new_name => {
                self.compare_children(|| Step::Field(old_name.to_string()), Some(old), Some(new))
            }
            Some((Seq(old), Seq(new)) | (Tuple(old), Tuple(new))) => {
                for index in 0..old.len().max(new.len()) {
                    self.compare_children(|| Step::Index(index), old.get(index), new.get(index))?;
                }
                ControlFlow::Continue(())
            }
            Some((Struct(old), Struct(new))) => {
                self.compare_entries(old, new, ToString::to_string, |name| Step::Field(name.to_string()))
            }
            Some((Map(old), Map(new))) => {
                self.compare_entries(old, new, |key| format!("{key:?}"), create_key_step)
            }
            _ if old == new => ControlFlow::Continue(()),
            _ => (self.report)(Difference { path: &self.path, old, new }),
        }
    }

    /// Compares entries that have equal keys, in the order of `old`, and then reports the added entries.
    /// Duplicate keys are paired in order. `format_key` returns a hashable form of a key.
    fn compare_entries<K: PartialEq>(
        &mut self,
        old: &[(K, Value)],
        new: &[(K, Value)],
        format_key: fn(&K) -> String,
        create_step: fn(&K) -> Step,
    ) -> ControlFlow<B> {
        // The common prefix of keys needs no hash table.
        let prefix_length = old.iter().zip(new).take_while(|(old, new)| old.0 == new.0).count();
        for ((key, old_value), (_, new_value)) in old.iter().zip(new).take(prefix_length) {
            self.compare_children(|| create_step(key), Some(old_value), Some(new_value))?;
        }
        let old = &old[prefix_length..];
        let new = &new[prefix_length..];

        let mut new_indices_by_key = HashMap::<String, VecDeque<usize>>::new();
        for (index, (key, _)) in new.iter().enumerate() {
            new_indices_by_key.entry(format_key(key)).or_default().push_back(index);
        }
        let mut is_matched = vec![false; new.len()];
        for (key, old_value) in old {
            let new_index = new_indices_by_key.get_mut(&format_key(key)).and_then(VecDeque::pop_front);
            if let Some(index) = new_index {
                is_matched[index] = true;
            }
            self.compare_children(
                || create_step(key),
                Some(old_value),
                new_index.map(|index| &new[index].1),
            )?;
        }
        for ((key, new_value), is_matched) in new.iter().zip(is_matched) {
            if !is_matched {
                self.compare_children(|| create_step(key), None, Some(new_value))?;
            }
        }
        ControlFlow::Continue(())
    }
}
