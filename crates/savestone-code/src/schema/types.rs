//! Parses the `[fields]` of a schema into a [`Type`], resolving references to `[types]` and `[catalogs]`.
//!
//! A named type is expanded at each use. Limits on the depth and the total number of types stop recursive
//! and exponentially large definitions.
//!
//! A *schema* is the TOML file that defines the fields of a game's save codes, and a `Node` is a TOML value
//! with its position. A *record* is a struct, and a *choice* is one name from a list called a *catalog*. Each
//! scalar, length, presence flag and variant index is stored as an integer of a *span*, `0..=last`, for which
//! `usually` and `odds` give a probability *hint*. `was` (a previous name), `removed`, `default` and `convert` declare
//! how old codes are upgraded, and `digits` is a field width in the older *classic* format.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::Value as Json;

use super::catalog::parse_catalog;
use super::conversion::parse_conversion;
use super::numbers::{parse_length_bounds, parse_range, parse_span};
use super::toml_tree::{Node, ParseResult};
use crate::model::{Catalog, Field, Hint, IgnoredInEq, List, Order, Scalar, ScalarKind, Span, Steps, Type};
use crate::pack::Unordered;
use crate::rank::count_tuples;
use crate::suggestion::Suggestion;
use crate::version::Format;

const MAX_NESTING_DEPTH: usize = 32;
const MAX_TYPE_COUNT: usize = 10_000;
/// The key that selects each kind of type, with the additional keys that only that kind allows.
const KEYS_BY_KIND: [(&str, &[&str]); 8] = [
    ("range", &["step", "digits"]),
    ("flag", &["digits"]),
    ("choice", &["digits"]),
    ("text", &["characters"]),
    ("list", &["length", "unordered", "unique", "key"]),
    ("fields", &["removed"]),
    ("variants", &[]),
    ("type", &[]),
];
/// The keys that every kind allows.
const COMMON_KEYS: [&str; 6] = ["optional", "usually", "odds", "default", "was", "convert"];
/// All code points, with printable ASCII as the more probable window.
const UNICODE_SPAN: Span =
    Span { last: char::MAX as u64, hint: Hint::Usually { first: 32, last: 126, odds: 7 } };

/// Parses the record of all fields in `root`, and checks that `format` supports each of its types.
pub(super) fn parse_root_type(root: &Node, format: &Format) -> ParseResult<Type> {
    let mut catalogs = HashMap::new();
    for (name, node) in get_section_entries(root, "catalogs")? {
        catalogs.insert(name.as_str(), Arc::new(parse_catalog(name, node)?));
    }
    let named_types = get_section_entries(root, "types")?;
    let mut parser = TypeParser { catalogs, named_types, format, depth: 0, type_count: 0 };
    let record = parser.parse_record(root)?;
    parser.check_format_support(&record, root)?;
    Ok(record)
}

/// Returns the entries of the table at `key`, or no entries if `key` is absent.
fn get_section_entries<'a>(root: &'a Node, key: &str) -> ParseResult<&'a [(String, Node)]> {
    match root.get(key) {
        Some(section) => section.get_entries(),
        None => Ok(&[]),
    }
}

/// In its methods, `table` is the TOML table that defines a type. `hints` is the table from which `usually`
/// and `odds` are read: either `table`, or an empty table if those keys apply to the presence of an optional.
struct TypeParser<'a> {
    catalogs: HashMap<&'a str, Arc<Catalog>>,
    /// The entries of `[types]`.
    named_types: &'a [(String, Node)],
    format: &'a Format,
    /// The number of `parse_field_type` calls in progress.
    depth: usize,
    /// The total number of `parse_field_type` calls.
    type_count: usize,
}

impl TypeParser<'_> {
    fn check_format_support(&self, value_type: &Type, table: &Node) -> ParseResult<()> {
        match self.format {
            Format::Classic(classic) => match classic.find_rejection_reason(value_type) {
                Some(reason) => table.report_error(reason),
                None => Ok(()),
            },
            Format::Authenticated { .. } if table.get("digits").is_some() => {
                table.report_error("`digits` is for the classic format; leave it out")
            }
            Format::Authenticated { .. } => Ok(()),
        }
    }

    /// Parses `node`, which is the name of a type or a table that defines one.
    fn parse_type(&mut self, node: &Node) -> ParseResult<Type> {
        match node.get("convert") {
            Some(conversion_node) => conversion_node.report_error("`convert` goes on a field of a record"),
            None => self.parse_field_type(node),
        }
    }

    /// Parses `node` as `parse_type` does, but allows `convert`.
    fn parse_field_type(&mut self, node: &Node) -> ParseResult<Type> {
        self.type_count += 1;
        if self.depth == MAX_NESTING_DEPTH || self.type_count > MAX_TYPE_COUNT {
            return node.report_error(
                "a schema may have 10,000 types, nested 32 deep, and no type may contain itself",
            );
        }
        self.depth += 1;
        let value_type = match node.as_text() {
            Some(name) => self.resolve_type_name(name, node)?,
            None => self.parse_type_table(node)?,
        };
        self.depth -= 1;
        Ok(value_type)
    }

    /// Looks `name` up in `[types]`, then in `[catalogs]`, and then as the built-in `flag`.
    fn resolve_type_name(&mut self, name: &str, node: &Node) -> ParseResult<Type> {
        let make_scalar = |scalar_kind, count| {
            Type::Scalar(Scalar { span: Span::from_count(count), kind: scalar_kind, digits: None })
        };
        if let Some((_, definition)) = self.named_types.iter().find(|(type_name, _)| type_name == name) {
            return self.parse_type(definition);
        }
        if let Some(catalog) = self.catalogs.get(name) {
            return Ok(make_scalar(ScalarKind::Choice(catalog.clone()), catalog.entries.len() as u64));
        }
        if name == "flag" {
            return Ok(make_scalar(ScalarKind::Flag, 2));
        }
        let type_names = self.named_types.iter().map(|(type_name, _)| type_name.as_str());
        let valid_names = sort_unique(type_names.chain(self.catalogs.keys().copied()).chain(["flag"]));
        node.report_error(format_args!(
            "no type or catalog is named {name:?}{}",
            Suggestion(name, valid_names)
        ))
    }

    fn parse_type_table(&mut self, table: &Node) -> ParseResult<Type> {
        let (kind, kind_node) = find_kind(table)?;
        let is_optional = table.get_flag("optional")?;
        let usual_presence = match table.get("usually").and_then(Node::as_text) {
            Some("empty") if is_optional => Some(0),
            Some("present") if is_optional => Some(1),
            _ => None,
        };
        let hints = if usual_presence.is_some() { &Node::new_table() } else { table };
        let value_type = match kind {
            "range" | "flag" | "choice" => Type::Scalar(self.parse_scalar(kind, kind_node, table, hints)?),
            "text" => parse_text(kind_node, table, hints)?,
            "list" => self.parse_list(kind_node, table, hints)?,
            "variants" => self.parse_variants(kind_node, hints)?,
            // The remaining kinds, `fields` and `type`, have no span to which a hint could apply.
            _ => {
                if let Some(hint_node) = hints.get("usually").or(hints.get("odds")) {
                    return hint_node.report_error(
                        r#"here `usually` can only be "empty" or "present", with optional = true"#,
                    );
                }
                if kind == "fields" { self.parse_record(table)? } else { self.parse_type(kind_node)? }
            }
        };
        self.check_format_support(&value_type, table)?;
        if !is_optional {
            return Ok(value_type);
        }
        if matches!(value_type, Type::Optional(..)) {
            return table.report_error("this type is optional already");
        }
        let presence_span = match usual_presence {
            Some(presence) => parse_span(table, 1, |_| Ok(presence))?,
            None => Span::from_count(2),
        };
        let optional_type = Type::Optional(presence_span, Box::new(value_type));
        self.check_format_support(&optional_type, table)?;
        Ok(optional_type)
    }

    /// Parses a scalar. `kind` is `range`, `flag` or `choice`, and `kind_node` is the value of that key.
    fn parse_scalar(&self, kind: &str, kind_node: &Node, table: &Node, hints: &Node) -> ParseResult<Scalar> {
        let (scalar_kind, last) = match kind {
            "range" => {
                let (steps, max_step_count) = parse_range(kind_node, table.get("step"))?;
                (ScalarKind::Number(steps), max_step_count)
            }
            "flag" if table.get_flag("flag")? => (ScalarKind::Flag, 1),
            "flag" => return kind_node.report_error("write flag = true; its usual value goes in `usually`"),
            _ => {
                let catalog = self.find_catalog(kind_node)?;
                (ScalarKind::Choice(catalog.clone()), catalog.entries.len() as u64 - 1)
            }
        };
        if let ScalarKind::Number(Steps { min: ..0, .. }) = scalar_kind
            && let Some(usually_node) = hints.get("usually")
            && usually_node.as_text() == Some("small")
        {
            return usually_node.report_error(
                r#""small" means close to the minimum, which is negative; give a range such as usually = [-9, 9]"#,
            );
        }
        let digits = match table.get("digits") {
            Some(node) => Some(node.parse_integer(1, 64)? as u32),
            None => None,
        };
        let unhinted_scalar = Scalar { span: Span { last, hint: Hint::None }, kind: scalar_kind, digits };
        let unhinted_type = Type::Scalar(unhinted_scalar.clone());
        let span = parse_span(hints, last, |node| match unhinted_type.parse_json(&node.to_json()) {
            Ok(data) => Ok(data.as_number()),
            Err(error) => node.report_error(error),
        })?;
        Ok(Scalar { span, ..unhinted_scalar })
    }

    fn find_catalog(&self, name_node: &Node) -> ParseResult<&Arc<Catalog>> {
        let name = name_node.get_text()?;
        if let Some(catalog) = self.catalogs.get(name) {
            return Ok(catalog);
        }
        let suggestion = Suggestion(name, sort_unique(self.catalogs.keys().copied()));
        name_node.report_error(format_args!("[catalogs] has no {name:?}{suggestion}"))
    }

    /// Parses each entry of `fields_node`. If `is_variants`, a table with no key but `was` is a unit.
    fn parse_fields(&mut self, fields_node: &Node, is_variants: bool) -> ParseResult<Vec<Field>> {
        let entries = fields_node.get_entries()?;
        if entries.is_empty() {
            return fields_node.report_error("this table is empty; it needs at least one field or variant");
        }
        if entries.len() > MAX_TYPE_COUNT {
            return fields_node.report_error("a schema may have 10,000 types");
        }
        let mut fields = Vec::with_capacity(entries.len());
        for (name, node) in entries {
            let value_type = if !is_variants {
                self.parse_field_type(node)?
            } else if node.check_allowed_keys(&["was"]).is_ok() {
                Type::Unit
            } else {
                self.parse_type(node)?
            };
            let previous_name = IgnoredInEq(node.get_string("was")?);
            let default = IgnoredInEq(parse_default(node, &value_type)?);
            let conversion = IgnoredInEq(parse_conversion(node, &value_type)?);
            fields.push(Field { name: name.clone(), value_type, previous_name, default, conversion });
        }
        Ok(fields)
    }

    fn parse_record(&mut self, table: &Node) -> ParseResult<Type> {
        let fields = self.parse_fields(table.require("fields", "fields = { … }")?, false)?;
        Ok(Type::Record { fields, removed: IgnoredInEq(table.get_strings("removed")?) })
    }

    fn parse_variants(&mut self, variants_node: &Node, hints: &Node) -> ParseResult<Type> {
        let variants = self.parse_fields(variants_node, true)?;
        let span = parse_span(hints, variants.len() as u64 - 1, |node| {
            Ok(find_field_index(&variants, node)? as u64)
        })?;
        Ok(Type::Variants(span, variants))
    }

    fn parse_list(&mut self, element_node: &Node, table: &Node, hints: &Node) -> ParseResult<Type> {
        let element = self.parse_type(element_node)?;
        let length_node = table.require("length", "length = 6, or length = [0, 6]")?;
        let order = parse_order(table, &element)?;
        let padding_value = IgnoredInEq(parse_default(element_node, &element)?);
        let (min_length, max_length) = parse_length_bounds(length_node)?;
        let length = parse_length_span(min_length, max_length, hints)?;
        let list = List { element, min_length, length, order, padding_value };

        let distinct_key_count = match (list.choose_unordered_encoding(), &list.order) {
            (Some(Unordered::Set(key_span, _)), _) => Some(key_span.last + 1),
            (_, Order::Unique(key_indices)) => count_tuples(list.get_key_types(key_indices)),
            _ => None,
        };
        if let Some(key_count) = distinct_key_count
            && key_count < max_length as u64
        {
            return length_node.report_error(format_args!(
                "there are only {key_count} different keys, so the length can be at most that"
            ));
        }
        Ok(Type::List(Box::new(list)))
    }
}

/// Returns the key of `table` that selects its kind, and that key's value. Checks that the kind allows all
/// other keys.
fn find_kind(table: &Node) -> ParseResult<(&'static str, &Node)> {
    for (kind, kind_keys) in KEYS_BY_KIND {
        if let Some(kind_node) = table.get(kind) {
            table.check_allowed_keys(&[&[kind], kind_keys, &COMMON_KEYS].concat())?;
            return Ok((kind, kind_node));
        }
    }
    // An unknown key is probably a misspelled kind, so it is reported first, with a suggestion.
    let mut all_keys = Vec::new();
    for (kind, kind_keys) in KEYS_BY_KIND {
        all_keys.extend(kind_keys);
        all_keys.push(kind);
    }
    all_keys.extend(COMMON_KEYS);
    table.check_allowed_keys(&all_keys)?;
    let kinds = KEYS_BY_KIND.map(|(kind, _)| kind);
    table.report_error(format_args!("this needs a kind, as in range = [0, 99]; the kinds are {kinds:?}"))
}

/// Validates the `default` key of `table` against `value_type`, and returns it in canonical form.
fn parse_default(table: &Node, value_type: &Type) -> ParseResult<Option<Json>> {
    let Some(node) = table.get("default") else { return Ok(None) };
    match value_type.parse_json(&node.to_json()) {
        Ok(data) => Ok(value_type.write_json(&data)),
        Err(error) => node.report_error(format_args!("the default does not fit: {error}")),
    }
}

/// Parses the `unordered`, `unique` and `key` settings of a list.
fn parse_order(table: &Node, element: &Type) -> ParseResult<Order> {
    let key_indices = match (table.get("key"), element) {
        (Some(key_node), Type::Record { fields, .. }) => {
            let indices = key_node.as_elements().iter().map(|name_node| find_field_index(fields, name_node));
            sort_unique(indices.collect::<ParseResult<Vec<_>>>()?)
        }
        (Some(key_node), _) => {
            return key_node
                .report_error("`key` names fields of a record; for other elements write unique = true");
        }
        (None, _) if table.get_flag("unique")? => Vec::new(),
        (None, _) if table.get_flag("unordered")? => return Ok(Order::Any),
        (None, _) => return Ok(Order::Preserved),
    };
    if !table.get_flag("unordered")? {
        return table.report_error("`key` and `unique` discard the order of the list; add unordered = true");
    }
    Ok(Order::Unique(key_indices))
}

/// Returns the span of a list's length minus `min_length`, with the hint in `hints`.
fn parse_length_span(min_length: usize, max_length: usize, hints: &Node) -> ParseResult<Span> {
    if min_length == max_length
        && let Some(usually_node) = hints.get("usually")
    {
        return usually_node.report_error("this list has a fixed length; put the hint on its element");
    }
    parse_span(hints, (max_length - min_length) as u64, |node| match node.as_text() {
        Some("empty") if min_length == 0 => Ok(0),
        _ => Ok((node.parse_integer(min_length, max_length)? - min_length) as u64),
    })
}

/// Parses text as a list of characters. `length_node` is the value of the `text` key.
fn parse_text(length_node: &Node, table: &Node, hints: &Node) -> ParseResult<Type> {
    let (span, allowed) = match table.get("characters") {
        None => (UNICODE_SPAN, None),
        Some(node) => {
            let allowed: Vec<char> = node.get_text()?.chars().collect();
            if allowed.is_empty() || sort_unique(&allowed).len() < allowed.len() {
                return node.report_error("list each allowed character once");
            }
            (Span::from_count(allowed.len() as u64), Some(allowed))
        }
    };
    let (mut min_length, max_length) = parse_length_bounds(length_node)?;
    // For text, a single number is the maximum length and not a fixed length.
    if length_node.as_elements().len() == 1 {
        min_length = 0;
    }
    let element = Type::Scalar(Scalar { span, kind: ScalarKind::Character(allowed), digits: None });
    let length = parse_length_span(min_length, max_length, hints)?;
    Ok(Type::List(Box::new(List {
        element,
        min_length,
        length,
        order: Order::Text,
        padding_value: IgnoredInEq(None),
    })))
}

/// Returns the index of the field or variant whose name is the string `name_node`.
fn find_field_index(fields: &[Field], name_node: &Node) -> ParseResult<usize> {
    let name = name_node.get_text()?;
    if let Some(index) = fields.iter().position(|field| field.name == name) {
        return Ok(index);
    }
    let suggestion = Suggestion(name, fields.iter().map(|field| field.name.as_str()).collect());
    name_node.report_error(format_args!("no field or variant is named {name:?}{suggestion}"))
}

/// Returns `items` in ascending order, without duplicates.
fn sort_unique<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().collect::<BTreeSet<_>>().into_iter().collect()
}
