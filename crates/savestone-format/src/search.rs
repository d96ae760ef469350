//! Finds the nested values whose name or content matches a query.

use std::ops::ControlFlow;

use crate::stack::run_with_growing_stack;
use crate::value::Value;

/// A search term. A name or a string matches if it contains the term, in any letter case. A number or a
/// `bool` matches if it equals the term, and a float also if it starts with the term's decimals. The term
/// `name=value` also matches a child whose name and value match those two parts.
///
/// ```
/// use std::ops::ControlFlow;
/// use savestone_format::{Query, Value};
///
/// let hero = Value::Struct(vec![("level".into(), Value::U8(3)), ("gold".into(), Value::U16(250))]);
/// for term in ["GOL", "250"] {
///     let first = Query::new(term).search_children(&hero, &mut |indices| ControlFlow::Break(indices.to_vec()));
///     assert_eq!(first.break_value(), Some(vec![1]));
/// }
/// ```
#[derive(Debug, Clone)]
pub struct Query {
    lowercase_text: String,
    unsigned: Option<u128>,
    signed: Option<i128>,
    single: Option<f32>,
    double: Option<f64>,
    /// The place value of the term's last decimal, or 0 if it has none.
    precision: f64,
    name_and_value: Option<Box<[Self; 2]>>,
}

impl Query {
    /// Creates a query for `text`, without its surrounding white space.
    pub fn new(text: &str) -> Self {
        let name_and_value =
            text.split_once('=').map(|(name, value)| Box::new([name, value].map(Self::from_term)));
        Self { name_and_value, ..Self::from_term(text) }
    }

    fn from_term(text: &str) -> Self {
        let text = text.trim();
        Self {
            precision: text.split_once('.').map_or(0.0, |(_, decimals)| 0.1f64.powf(decimals.len() as f64)),
            name_and_value: None,
            lowercase_text: text.to_lowercase(),
            unsigned: text.parse().ok(),
            signed: text.parse().ok(),
            single: text.parse().ok(),
            double: text.parse().ok(),
        }
    }

    fn starts_float(&self, number: f64) -> bool {
        self.double.is_some_and(|term| {
            // The margin excludes the next decimal, whose nearest `f32` may be slightly smaller.
            term.is_sign_negative() == number.is_sign_negative()
                && (0.0..0.999 * self.precision).contains(&(number.abs() - term.abs()))
        })
    }

    fn matches_text(&self, text: &str) -> bool {
        let term = self.lowercase_text.as_bytes();
        if text.is_ascii() && !term.is_empty() {
            return text.as_bytes().windows(term.len()).any(|window| window.eq_ignore_ascii_case(term));
        }
        text.to_lowercase().contains(&self.lowercase_text)
    }

    /// Returns whether `value` itself matches, regardless of its children.
    pub fn matches_value(&self, value: &Value) -> bool {
        match *value.unwrap_options() {
            Value::U8(number) => self.unsigned == Some(number.into()),
            Value::U16(number) => self.unsigned == Some(number.into()),
            Value::U32(number) => self.unsigned == Some(number.into()),
            Value::U64(number) => self.unsigned == Some(number.into()),
            Value::U128(number) => self.unsigned == Some(number),
            Value::I8(number) => self.signed == Some(number.into()),
            Value::I16(number) => self.signed == Some(number.into()),
            Value::I32(number) => self.signed == Some(number.into()),
            Value::I64(number) => self.signed == Some(number.into()),
            Value::I128(number) => self.signed == Some(number),
            Value::F32(number) => self.single == Some(number) || self.starts_float(number.into()),
            Value::F64(number) => self.double == Some(number) || self.starts_float(number),
            Value::Bool(flag) => self.lowercase_text.parse() == Ok(flag),
            Value::Char(character) => self.matches_text(character.encode_utf8(&mut [0; 4])),
            Value::String(ref text) => self.matches_text(text),
            Value::Variant(ref name, _) => self.matches_text(name),
            _ => false,
        }
    }

    fn matches_child_name(&self, parent: &Value, index: usize) -> bool {
        match parent.unwrap_options() {
            Value::Struct(fields) => self.matches_text(&fields[index].0),
            Value::Map(entries) => self.matches_value(&entries[index].0),
            _ => false,
        }
    }

    /// Calls `report` for each match below `root`, in pre-order, until it returns `ControlFlow::Break`. Its
    /// argument is the child index at each level from `root` to the match.
    pub fn search_children<B>(
        &self,
        root: &Value,
        report: &mut dyn FnMut(&[usize]) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        self.search_level(root, &mut Vec::new(), report)
    }

    fn search_level<B>(
        &self,
        parent: &Value,
        child_indices: &mut Vec<usize>,
        report: &mut dyn FnMut(&[usize]) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        for index in 0..parent.count_children() {
            let child = parent.get_child(index);
            child_indices.push(index);
            let matches_pair = |[name, value]: &[Self; 2]| {
                name.matches_child_name(parent, index) && value.matches_value(child)
            };
            if self.matches_child_name(parent, index)
                || self.matches_value(child)
                || self.name_and_value.as_deref().is_some_and(matches_pair)
            {
                report(child_indices)?;
            }
            if child.has_children() {
                run_with_growing_stack(|| self.search_level(child, child_indices, report))?;
            }
            child_indices.pop();
        }
        ControlFlow::Continue(())
    }
}
