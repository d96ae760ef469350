//! Deserializes exact JSON into a [`Value`] in one pass. *Exact* JSON is the notation that preserves every
//! serde type, so that a save can be printed, edited and encoded again. `print.rs` writes it.
//!
//! An object whose only key starts with `$`, such as `{"$u16": 1000}`, is a value with a *type tag*. Any
//! other object is a struct, in which a field name that starts with `$` is escaped with a second `$`. `null`
//! is `None`.

use std::fmt;
use std::str::FromStr;

use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::error::{Error, Result};
use crate::name::Name;
use crate::value::Value;

/// The type tag, without its `$`, that encloses a whole document in the exact notation.
pub(super) const ROOT_TAG: &str = "savestone";

/// Returns whether `text` is in the exact notation, that is, an object whose first key is `$savestone`.
///
/// ```
/// use savestone_format::json::is_exact;
///
/// assert!(is_exact(r#"{"$savestone": true}"#));
/// assert!(!is_exact(r#"{"health": 9}"#));
/// ```
pub fn is_exact(text: &str) -> bool {
    let Some(members) = text.trim_start().strip_prefix('{') else { return false };
    let Some(tag) = members.trim_start().strip_prefix("\"$") else { return false };
    tag.strip_prefix(ROOT_TAG).is_some_and(|rest| rest.starts_with('"'))
}

/// A [`Value`] that deserializes from the exact notation.
pub(super) struct ExactValue(pub Value);

impl<'de> Deserialize<'de> for ExactValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ExactValueVisitor).map(Self)
    }
}

fn unwrap_values(exact_values: Vec<ExactValue>) -> Vec<Value> {
    let mut values: Vec<Value> = exact_values.into_iter().map(|value| value.0).collect();
    values.shrink_to_fit();
    values
}

struct ExactValueVisitor;

macro_rules! visit_untagged_scalars {
    ($($visit:ident $type:ty => $variant:ident),*) => {$(
        fn $visit<E>(self, value: $type) -> Result<Value, E> {
            Ok(Value::$variant(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for ExactValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("exact JSON")
    }

    visit_untagged_scalars!(visit_bool bool => Bool, visit_u64 u64 => U64, visit_i64 i64 => I64,
        visit_f64 f64 => F64, visit_str &str => String);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Option(None))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, access: A) -> Result<Value, A::Error> {
        let elements = Vec::deserialize(de::value::SeqAccessDeserializer::new(access))?;
        Ok(Value::Seq(unwrap_values(elements)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut fields = Vec::new();
        while let Some(Name(key)) = entries.next_key()? {
            let make_extra_key_error = || {
                de::Error::custom(format_args!(
                    "{key:?} is a type tag, so it must be the only key of its object"
                ))
            };
            let name = match key.strip_prefix('$') {
                Some(unescaped) if unescaped.starts_with('$') => Name::new(unescaped).0,
                Some(_) if !fields.is_empty() => return Err(make_extra_key_error()),
                Some(tag) => {
                    let value = read_tagged_value(tag, &mut entries)?;
                    if entries.next_key::<IgnoredAny>()?.is_some() {
                        return Err(make_extra_key_error());
                    }
                    return Ok(value);
                }
                None => key,
            };
            fields.push((name, entries.next_value::<ExactValue>()?.0));
        }
        fields.shrink_to_fit();
        Ok(Value::Struct(fields))
    }
}

/// Reads the value of the entry whose key, which has been read, is the type tag `tag`.
fn read_tagged_value<'de, A: MapAccess<'de>>(tag: &str, entry: &mut A) -> Result<Value, A::Error> {
    Ok(match tag {
        ROOT_TAG => entry.next_value::<ExactValue>()?.0,
        "some" => Value::Option(Some(Box::new(entry.next_value::<ExactValue>()?.0))),
        "tuple" => Value::Tuple(unwrap_values(entry.next_value()?)),
        "bytes" => Value::Bytes(entry.next_value()?),
        "map" => {
            let pairs = entry.next_value::<Vec<(ExactValue, ExactValue)>>()?;
            Value::Map(pairs.into_iter().map(|(key, value)| (key.0, value.0)).collect())
        }
        "variant" => match entry.next_value::<ExactValue>()?.0 {
            Value::String(name) => Value::Variant(Name::new(&name).0, None),
            Value::Seq(pair) => match <[Value; 2]>::try_from(pair) {
                Ok([Value::String(name), payload]) => {
                    Value::Variant(Name::new(&name).0, Some(Box::new(payload)))
                }
                _ => return Err(de::Error::custom("expected the name of a variant and its value")),
            },
            other => return Err(de::Error::custom(make_type_mismatch_error("a variant", &other))),
        },
        _ => convert_scalar(tag, entry.next_value()?).map_err(de::Error::custom)?,
    })
}

/// Converts the plain JSON value `json` to the scalar or unit type that `tag` names.
fn convert_scalar(tag: &str, json: Value) -> Result<Value> {
    Ok(match (tag, &json) {
        ("u8", _) => Value::U8(parse_scalar(tag, &json)?),
        ("u16", _) => Value::U16(parse_scalar(tag, &json)?),
        ("u32", _) => Value::U32(parse_scalar(tag, &json)?),
        ("u64", _) => Value::U64(parse_scalar(tag, &json)?),
        ("u128", _) => Value::U128(parse_scalar(tag, &json)?),
        ("i8", _) => Value::I8(parse_scalar(tag, &json)?),
        ("i16", _) => Value::I16(parse_scalar(tag, &json)?),
        ("i32", _) => Value::I32(parse_scalar(tag, &json)?),
        ("i64", _) => Value::I64(parse_scalar(tag, &json)?),
        ("i128", _) => Value::I128(parse_scalar(tag, &json)?),
        ("f32", _) => Value::F32(parse_f32(&json)?),
        ("f64", _) => match parse_nan_bits(&json) {
            Some(bits) => Value::F64(f64::from_bits(bits)),
            None => Value::F64(parse_scalar(tag, &json)?),
        },
        ("char", Value::String(_)) => Value::Char(parse_scalar(tag, &json)?),
        ("unit", Value::Unit) => Value::Unit,
        ("unit_struct", Value::Unit) => Value::UnitStruct,
        _ => return Err(make_type_mismatch_error(&format!("\"${tag}\""), &json)),
    })
}

fn parse_f32(json: &Value) -> Result<f32> {
    if let Some(bits) = parse_nan_bits(json)
        && let Ok(bits) = u32::try_from(bits)
    {
        return Ok(f32::from_bits(bits));
    }
    let float: f32 = parse_scalar("f32", json)?;
    // An infinity is written as a string. From a JSON number it results only by overflow.
    if float.is_infinite() && !matches!(json, Value::String(_)) {
        return Err(make_type_mismatch_error("f32", json));
    }
    Ok(float)
}

fn make_type_mismatch_error(expected_type: &str, json: &Value) -> Error {
    Error::from_message(format_args!("{json} does not fit {expected_type}"))
}

/// Parses the text of a JSON string or number. Parsing decimal text, unlike a cast from `f64`, restores
/// exactly the `f32` that was printed.
fn parse_scalar<N: FromStr>(type_name: &str, json: &Value) -> Result<N> {
    let parsed = match json {
        Value::String(text) => text.parse(),
        _ => json.to_string().parse(),
    };
    parsed.map_err(|_| make_type_mismatch_error(type_name, json))
}

/// Parses a string of the form `NaN:<bits in hexadecimal>`.
fn parse_nan_bits(json: &Value) -> Option<u64> {
    let Value::String(text) = json else { return None };
    u64::from_str_radix(text.strip_prefix("NaN:")?, 16).ok()
}
