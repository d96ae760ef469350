//! Converts a stored scalar to another scalar type, only if the conversion is lossless.
//!
//! Integers and floats convert to each other if the value is exactly representable. A `bool` converts to
//! nothing else, and a string of one character converts to a `char`.
//!
//! The deserializer calls `convert_value` when the target type differs from the stored one, for example after
//! a game changed a field from `u8` to `f32`.

use super::error::{DeserializeError, Result};
use crate::number::StoredNumber;
use crate::value::Value;

pub(super) trait ConvertLossless: Sized {
    /// Returns `None` if `Self` cannot represent `stored` exactly.
    fn from_stored(stored: &Value) -> Option<Self>;
}

pub(super) fn convert_value<N: ConvertLossless + StoredNumber>(stored: &Value) -> Result<N> {
    N::from_stored(stored).ok_or_else(|| {
        DeserializeError::from_message(format_args!("{stored} does not fit {}", N::TYPE.get_name()))
    })
}

/// If `stored` is an integer or an integral float, returns whether it is negative, and its magnitude.
fn get_sign_and_magnitude(stored: &Value) -> Option<(bool, u128)> {
    let split_integer = |number: i128| Some((number < 0, number.unsigned_abs()));
    let split_float = |number: f64| {
        let is_integer = number.fract() == 0.0 && number.abs() < u128::MAX as f64;
        if is_integer { Some((number < 0.0, number.abs() as u128)) } else { None }
    };
    match *stored {
        Value::U8(number) => split_integer(number.into()),
        Value::U16(number) => split_integer(number.into()),
        Value::U32(number) => split_integer(number.into()),
        Value::U64(number) => split_integer(number.into()),
        Value::U128(number) => Some((false, number)),
        Value::I8(number) => split_integer(number.into()),
        Value::I16(number) => split_integer(number.into()),
        Value::I32(number) => split_integer(number.into()),
        Value::I64(number) => split_integer(number.into()),
        Value::I128(number) => split_integer(number),
        Value::F32(number) => split_float(number.into()),
        Value::F64(number) => split_float(number),
        _ => None,
    }
}

macro_rules! impl_for_integers {
    ($($type:ident),*) => {$(
        impl ConvertLossless for $type {
            fn from_stored(stored: &Value) -> Option<Self> {
                match get_sign_and_magnitude(stored)? {
                    (true, magnitude) => 0i128.checked_sub_unsigned(magnitude)?.try_into().ok(),
                    (false, magnitude) => magnitude.try_into().ok(),
                }
            }
        }
    )*};
}
impl_for_integers!(u8, u16, u32, u64, u128, i8, i16, i32, i64, i128);

impl ConvertLossless for f64 {
    fn from_stored(stored: &Value) -> Option<Self> {
        match *stored {
            Value::F32(number) => Some(number.into()),
            Value::F64(number) => Some(number),
            _ => {
                let (is_negative, magnitude) = get_sign_and_magnitude(stored)?;
                let float = if is_negative { -(magnitude as f64) } else { magnitude as f64 };
                let is_exact = get_sign_and_magnitude(&Value::F64(float)) == Some((is_negative, magnitude));
                if is_exact { Some(float) } else { None }
            }
        }
    }
}

impl ConvertLossless for f32 {
    fn from_stored(stored: &Value) -> Option<Self> {
        if let Value::F32(number) = *stored {
            return Some(number);
        }
        let double = f64::from_stored(stored)?;
        let single = double as f32;
        if double.is_nan() || f64::from(single) == double { Some(single) } else { None }
    }
}

impl ConvertLossless for bool {
    fn from_stored(stored: &Value) -> Option<Self> {
        if let Value::Bool(flag) = *stored { Some(flag) } else { None }
    }
}

impl ConvertLossless for char {
    fn from_stored(stored: &Value) -> Option<Self> {
        match stored {
            Value::Char(character) => Some(*character),
            Value::String(text) => text.parse().ok(),
            _ => None,
        }
    }
}
