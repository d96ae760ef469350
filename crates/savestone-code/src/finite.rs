//! Rejects NaN and infinite floats in a value that `Codec::encode` is about to convert to JSON and validate.
//!
//! `serde_json` serializes them as null, which an optional number would accept as an absent value.

use serde::Serialize;
use serde_value::Value;

use crate::error::{ValueError, ValueErrorKind};

/// Returns an error with the path of the first non-finite float in `value`, if there is one.
pub(crate) fn check_floats_are_finite<T: Serialize + ?Sized>(value: &T) -> Result<(), ValueError> {
    match serde_value::to_value(value) {
        Ok(tree) => check_tree(&tree),
        // The caller serializes `value` again, as JSON, and reports the failure then.
        Err(_) => Ok(()),
    }
}

fn check_tree(value: &Value) -> Result<(), ValueError> {
    match value {
        Value::F32(float) => check_float((*float).into())?,
        Value::F64(float) => check_float(*float)?,
        Value::Option(Some(inner)) | Value::Newtype(inner) => check_tree(inner)?,
        Value::Seq(elements) => {
            for (index, element) in elements.iter().enumerate() {
                check_tree(element).map_err(|error| error.with_parent(format_args!("[{index}]")))?;
            }
        }
        Value::Map(fields) => {
            for (key, field) in fields {
                let name = if let Value::String(name) = key { name } else { "?" };
                check_tree(field).map_err(|error| error.with_parent(name))?;
            }
        }
        _ => {}
    }
    Ok(())
}

fn check_float(float: f64) -> Result<(), ValueError> {
    if float.is_finite() {
        Ok(())
    } else {
        Err(ValueErrorKind::NotFinite { value: float.to_string() }.into())
    }
}
