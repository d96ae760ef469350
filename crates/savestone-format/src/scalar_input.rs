//! Converts a scalar that a person has typed, or that plain JSON contains, to the type of a stored scalar.

use std::str::FromStr;

use crate::value::Value;

/// Parses a float. A finite number that is too large for the type is rejected instead of becoming infinite.
fn parse_float<F: FromStr + Into<f64> + Copy>(text: &str) -> Option<F> {
    let float: F = text.parse().ok()?;
    let has_overflowed =
        float.into().is_infinite() && text.contains(|character: char| character.is_ascii_digit());
    if has_overflowed { None } else { Some(float) }
}

macro_rules! impl_integer_cases {
    ($($variant:ident $type:ident),*) => {
        /// Parses `text` as the type of `current`. Returns `None` if it does not fit, or if that type is not
        /// a number or a `bool`.
        fn parse_primitive(current: &Value, text: &str) -> Option<Value> {
            Some(match *current {
                $(Value::$variant(_) => Value::$variant(text.parse().ok()?),)*
                // Text does not have the payload of a NaN, so an unchanged one keeps its bits.
                Value::F32(float) if float.is_nan() && text == "NaN" => current.clone(),
                Value::F64(float) if float.is_nan() && text == "NaN" => current.clone(),
                Value::F32(_) => Value::F32(parse_float(text)?),
                Value::F64(_) => Value::F64(parse_float(text)?),
                Value::Bool(_) => Value::Bool(text.to_ascii_lowercase().parse().ok()?),
                _ => return None,
            })
        }

        fn describe_integer_type(value: &Value) -> Option<String> {
            match value {
                $(Value::$variant(_) => {
                    Some(format!("an integer from {} to {} ({})", $type::MIN, $type::MAX, stringify!($type)))
                })*
                _ => None,
            }
        }
    };
}
impl_integer_cases!(U8 u8, U16 u16, U32 u32, U64 u64, U128 u128, I8 i8, I16 i16, I32 i32, I64 i64, I128 i128);

/// Returns `input` with the type of `current`, which has no children, or `None` if it does not fit.
pub(crate) fn convert_scalar(current: &Value, input: &Value) -> Option<Value> {
    match (current, input) {
        (Value::String(_), Value::String(_)) | (Value::Bytes(_), Value::Bytes(_)) => Some(input.clone()),
        (Value::Char(_), Value::String(text)) => text.parse().ok().map(Value::Char),
        (Value::Bytes(_), Value::Seq(elements)) => {
            let bytes = elements.iter().map(|element| element.to_string().parse().ok());
            bytes.collect::<Option<_>>().map(Value::Bytes)
        }
        // Decimal text, unlike a cast, gives the `f32` that is nearest to what was typed.
        (_, Value::String(text)) => parse_primitive(current, text.trim()),
        _ => parse_primitive(current, &format!("{:?}", input.as_primitive()?.1)),
    }
}

impl Value {
    /// Describes the values that can replace this one, with the range of an integer.
    ///
    /// ```
    /// assert_eq!(savestone_format::Value::U8(7).describe_type(), "an integer from 0 to 255 (u8)");
    /// ```
    pub fn describe_type(&self) -> String {
        match self {
            Self::Bool(_) => "true or false".to_owned(),
            Self::F32(_) => format!("a number from {:e} to {:e} (f32)", f32::MIN, f32::MAX),
            Self::F64(_) => "a number (f64)".to_owned(),
            Self::Char(_) => "one character".to_owned(),
            Self::String(_) => "a string".to_owned(),
            Self::Bytes(_) => "an array of integers from 0 to 255".to_owned(),
            Self::Unit | Self::UnitStruct => "null".to_owned(),
            Self::Option(None) => "an optional value".to_owned(),
            Self::Option(Some(_)) => format!("null or {}", self.unwrap_options().describe_type()),
            Self::Seq(_) => "an array".to_owned(),
            Self::Tuple(elements) => format!("an array of {} elements", elements.len()),
            Self::Map(_) => "an object with distinct keys".to_owned(),
            Self::Struct(fields) if fields.is_empty() => "an empty object".to_owned(),
            Self::Struct(_) => format!("an object with the fields {}", self.summarize_children()),
            Self::Variant(name, _) if name.starts_with('$') => format!("an object whose only key is {name}"),
            Self::Variant(..) => {
                "the exact name of a variant, or {\"Name\": payload} if it has a payload".to_owned()
            }
            integer => describe_integer_type(integer).unwrap_or_default(),
        }
    }
}
