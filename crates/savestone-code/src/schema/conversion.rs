//! Parses a field's `convert` key, which declares how the numbers in old codes become the field's values.
//!
//! The field is in the schema of a game's save codes, and a `Node` is a TOML value with its position.

use super::toml_tree::{Node, ParseResult};
use crate::model::{Conversion, Scalar, ScalarKind, Type};

const ALLOWED_KEYS: [&str; 7] = ["from_version", "field", "multiply", "divide", "add", "remainder", "clamp"];
const MAX_OPERAND: usize = 1_000_000_000;

fn contains_only_numbers(value_type: &Type) -> bool {
    match value_type {
        Type::Scalar(Scalar { kind: ScalarKind::Number(_), .. }) => true,
        Type::Optional(_, inner) => contains_only_numbers(inner),
        Type::List(list) => contains_only_numbers(&list.element),
        _ => false,
    }
}

/// Parses the `convert` key of `field_node`, which defines a field of type `value_type`.
pub(super) fn parse_conversion(field_node: &Node, value_type: &Type) -> ParseResult<Option<Conversion>> {
    let Some(table) = field_node.get("convert") else { return Ok(None) };
    table.check_allowed_keys(&ALLOWED_KEYS)?;
    if !contains_only_numbers(value_type) {
        return table.report_error("`convert` is for a field that is a number, or a list of numbers");
    }
    let version_node = table.require("from_version", "from_version = 1, with the last released version")?;
    let add = match table.get("add").map(|node| (node, node.to_json().as_i64())) {
        None => 0,
        Some((_, Some(addend))) => addend,
        Some((node, None)) => return node.report_error("expected a whole number"),
    };
    let remainder = match table.get("remainder") {
        Some(node) => Some(node.parse_integer(1, MAX_OPERAND)? as u32),
        None => None,
    };
    Ok(Some(Conversion {
        from_version: version_node.parse_integer(1, u32::MAX as usize)? as u32,
        source_field: table.get_string("field")?,
        multiply: table.get_integer_or("multiply", 1, 1, MAX_OPERAND)? as u32,
        divide: table.get_integer_or("divide", 1, 1, MAX_OPERAND)? as u32,
        add,
        remainder,
        clamps: table.get_flag("clamp")?,
    }))
}
