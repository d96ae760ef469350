//! Describes a schema's types as JSON, from which a page can build an input form.
//!
//! The JSON must match `FieldType` in `bindings/js/src/schemas.ts`.
//!
//! A *schema* declares the fields of a save code. A *choice* is one name from a `catalog`. A number is an
//! index from 0 to `span.last`, which `steps.value` converts to its value, and `Hint::Usually` is a range of
//! likely indices.

use savestone_code::parts::{Field, Hint, Order, ScalarKind, Type};
use serde_json::{Value as Json, json};

fn describe_fields(fields: &[Field]) -> Json {
    fields.iter().map(|field| json!({"name": field.name, "type": describe_type(&field.value_type)})).collect()
}

/// Returns the description of `field_type`. The bounds of a number are strings, to preserve their precision.
pub fn describe_type(field_type: &Type) -> Json {
    match field_type {
        Type::Unit => json!({"kind": "unit"}),
        Type::Scalar(scalar) => match &scalar.kind {
            ScalarKind::Flag => json!({"kind": "flag"}),
            ScalarKind::Choice(catalog) => json!({"kind": "choice", "entries": catalog.entries}),
            ScalarKind::Character(_) => json!({"kind": "text", "maxLength": 1}),
            ScalarKind::Number(steps) => {
                // The input starts at the lowest value of the probability hint, or else at the minimum.
                let initial_index =
                    if let Hint::Usually { first, .. } = scalar.span.hint { first } else { 0 };
                let step = steps.step as f64 / 10f64.powi(steps.decimals as i32);
                json!({
                    "kind": "number",
                    "min": steps.compute_value(0).to_string(),
                    "max": steps.compute_value(scalar.span.last).to_string(),
                    "step": step.to_string(),
                    "initialValue": steps.compute_value(initial_index).to_string(),
                })
            }
        },
        Type::Optional(_, inner_type) => json!({"kind": "optional", "innerType": describe_type(inner_type)}),
        Type::Record { fields, .. } => json!({"kind": "record", "fields": describe_fields(fields)}),
        Type::Variants(_, variants) => json!({"kind": "variants", "fields": describe_fields(variants)}),
        Type::List(list) if list.order == Order::Text => {
            json!({"kind": "text", "maxLength": list.get_max_length()})
        }
        Type::List(list) => json!({
            "kind": "list",
            "elementType": describe_type(&list.element),
            "minLength": list.min_length,
            "maxLength": list.get_max_length(),
        }),
    }
}
