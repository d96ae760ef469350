//! Detects duplicate keys in JSON objects. `serde_json` accepts them, and silently keeps the last value.

use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};

/// Fails if `json_text` is not valid JSON, or if any object in it has a duplicate key.
pub fn check_unique_keys(json_text: &str) -> serde_json::Result<()> {
    serde_json::from_str::<UniqueKeys>(json_text)?;
    Ok(())
}

/// Deserializes from any JSON value that has no duplicate key, and discards the value. It is its own visitor.
struct UniqueKeys;

impl<'de> Deserialize<'de> for UniqueKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

/// Defines visitor methods that accept any value of a scalar type.
macro_rules! accept_scalars {
    ($($visit:ident($($type:ty)?)),*) => {$(
        fn $visit<E>(self $(, _: $type)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    accept_scalars!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Self, A::Error> {
        while elements.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self, A::Error> {
        let mut keys = HashSet::<String>::new();
        while let Some((key, Self)) = entries.next_entry()? {
            if let Some(duplicate_key) = keys.replace(key) {
                return Err(A::Error::custom(format_args!("duplicate key {duplicate_key:?}")));
            }
        }
        Ok(self)
    }
}
