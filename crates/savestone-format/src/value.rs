//! [`Value`], a dynamically typed representation of any stored value, and its serde implementations. Tools
//! use it to read, compare and rewrite a save without the game's types.
//!
//! serde's data model cannot express names that are not `'static`, and its visitors do not distinguish all
//! stored types. `newtype_name` and `ValueTag` carry that information between `Value` and this crate's
//! serializer and deserializer. With any other format, a `Value` behaves like plain maps, sequences and
//! strings.

use std::fmt::{self, Display};
use std::sync::Arc;

use serde::de::{self, DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};
use serde::ser::SerializeTuple;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::name::Name;
use crate::path::Printable;

/// The limit on the capacity that is allocated from a size hint, which may come from untrusted input.
const MAX_INITIAL_CAPACITY: usize = 1024;

/// Reserved newtype names that this crate's serializer and deserializer detect. Other formats ignore them.
pub(crate) mod newtype_name {
    pub const VALUE: &str = "$savestone::Value";
    pub const STRUCT: &str = "$savestone::Struct";
    pub const VARIANT: &str = "$savestone::Variant";
    pub const UNIT_VARIANT: &str = "$savestone::UnitVariant";
}

/// Any stored value. Decoding one and encoding it again keeps every type and every bit.
///
/// Floats are compared by their bits. `Display` writes one line, and truncates a long value.
///
/// ```
/// use savestone_format::{Limits, Value, decode, encode};
///
/// let bytes = encode(&(7u8, "door"), &Limits::DEFAULT)?.pieces.concat();
/// let (value, _) = decode::<Value>(&bytes, &Limits::DEFAULT.budget(bytes.len()))?;
/// assert_eq!(value, Value::Tuple(vec![Value::U8(7), Value::String("door".into())]));
/// assert_eq!(value.kind(), "tuple");
/// # Ok::<(), savestone_format::Error>(())
/// ```
#[derive(Debug, Clone)]
pub enum Value {
    /// A `bool`.
    Bool(bool),
    /// A `u8`.
    U8(u8),
    /// A `u16`.
    U16(u16),
    /// A `u32`.
    U32(u32),
    /// A `u64`.
    U64(u64),
    /// A `u128`.
    U128(u128),
    /// An `i8`.
    I8(i8),
    /// An `i16`.
    I16(i16),
    /// An `i32`.
    I32(i32),
    /// An `i64`.
    I64(i64),
    /// An `i128`.
    I128(i128),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A `char`.
    Char(char),
    /// A string.
    String(String),
    /// A byte string, as `serde_bytes` writes it.
    Bytes(Vec<u8>),
    /// `()`.
    Unit,
    /// A unit struct. Its name is not stored.
    UnitStruct,
    /// An `Option`.
    Option(Option<Box<Value>>),
    /// A sequence, such as a `Vec` or a set.
    Seq(Vec<Value>),
    /// A tuple, a tuple struct or an array.
    Tuple(Vec<Value>),
    /// The entries of a map, in stored order.
    Map(Vec<(Value, Value)>),
    /// The names and values of the fields of a struct, in stored order.
    Struct(Vec<(Arc<str>, Value)>),
    /// The name of an enum variant, and its payload unless it is a unit variant.
    Variant(Arc<str>, Option<Box<Value>>),
}

/// A stored type that a serde visitor cannot distinguish from another, such as a tuple from a sequence. The
/// deserializer offers such a value to `ValueVisitor` as the payload of an enum variant with this name.
#[derive(Clone, Copy, Deserialize)]
#[serde(variant_identifier)]
pub(crate) enum ValueTag {
    #[serde(rename = "$unit")]
    UnitStruct,
    #[serde(rename = "$tuple")]
    Tuple,
    #[serde(rename = "$struct")]
    Struct,
    #[serde(rename = "$variant")]
    Variant,
    #[serde(rename = "$unit_variant")]
    UnitVariant,
}

impl ValueTag {
    pub fn get_name(self) -> &'static str {
        ["$unit", "$tuple", "$struct", "$variant", "$unit_variant"][self as usize]
    }
}

/// Generates the `Value` code that has a case for each scalar type.
macro_rules! impl_scalar_cases {
    ($($variant:ident $type:ident $visit:ident $serialize:ident),*) => {
        impl Value {
            pub(crate) fn visit_number<'de, V: Visitor<'de>, E: de::Error>(
                self,
                visitor: V,
            ) -> Result<V::Value, E> {
                match self {
                    $(Self::$variant(number) => visitor.$visit(number),)*
                    _ => Err(E::custom("not a number")),
                }
            }

            /// If this is a number, `bool` or `char`, returns its type name and its value.
            pub(crate) fn as_primitive(&self) -> Option<(&'static str, &dyn fmt::Debug)> {
                match self {
                    $(Self::$variant(number) => Some((stringify!($type), number)),)*
                    _ => None,
                }
            }
        }

        impl PartialEq for Value {
            fn eq(&self, other: &Self) -> bool {
                #[allow(unreachable_patterns, reason = "floats are matched first")]
                match (self, other) {
                    (Self::F32(a), Self::F32(b)) => a.to_bits() == b.to_bits(),
                    (Self::F64(a), Self::F64(b)) => a.to_bits() == b.to_bits(),
                    $((Self::$variant(a), Self::$variant(b)) => a == b,)*
                    (Self::String(a), Self::String(b)) => a == b,
                    (Self::Bytes(a), Self::Bytes(b)) => a == b,
                    (Self::Unit, Self::Unit) | (Self::UnitStruct, Self::UnitStruct) => true,
                    (Self::Option(a), Self::Option(b)) => a == b,
                    (Self::Seq(a), Self::Seq(b)) | (Self::Tuple(a), Self::Tuple(b)) => a == b,
                    (Self::Map(a), Self::Map(b)) => a == b,
                    (Self::Struct(a), Self::Struct(b)) => a == b,
                    (Self::Variant(a, payload_a), Self::Variant(b, payload_b)) => {
                        a == b && payload_a == payload_b
                    }
                    _ => false,
                }
            }
        }

        impl Serialize for Value {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match self {
                    $(Self::$variant(number) => serializer.$serialize(*number),)*
                    Self::String(text) => serializer.serialize_str(text),
                    Self::Bytes(bytes) => serializer.serialize_bytes(bytes),
                    Self::Unit => serializer.serialize_unit(),
                    Self::UnitStruct => serializer.serialize_unit_struct(""),
                    Self::Option(content) => content.serialize(serializer),
                    Self::Seq(elements) => serializer.collect_seq(elements),
                    Self::Tuple(elements) => {
                        let mut tuple = serializer.serialize_tuple(elements.len())?;
                        elements.iter().try_for_each(|element| tuple.serialize_element(element))?;
                        tuple.end()
                    }
                    Self::Map(entries) => MapEntries(entries).serialize(serializer),
                    Self::Struct(fields) => {
                        serializer.serialize_newtype_struct(newtype_name::STRUCT, &StructFields(fields))
                    }
                    Self::Variant(name, None) => {
                        serializer.serialize_newtype_struct(newtype_name::UNIT_VARIANT, &**name)
                    }
                    Self::Variant(name, Some(content)) => {
                        let entries = [(&**name, content)];
                        serializer.serialize_newtype_struct(newtype_name::VARIANT, &MapEntries(&entries))
                    }
                }
            }
        }

        macro_rules! visit_numbers {
            () => {$(
                fn $visit<E>(self, number: $type) -> Result<Value, E> {
                    Ok(Value::$variant(number))
                }
            )*};
        }
    };
}
impl_scalar_cases!(Bool bool visit_bool serialize_bool, Char char visit_char serialize_char,
    U8 u8 visit_u8 serialize_u8, U16 u16 visit_u16 serialize_u16, U32 u32 visit_u32 serialize_u32,
    U64 u64 visit_u64 serialize_u64, U128 u128 visit_u128 serialize_u128,
    I8 i8 visit_i8 serialize_i8, I16 i16 visit_i16 serialize_i16, I32 i32 visit_i32 serialize_i32,
    I64 i64 visit_i64 serialize_i64, I128 i128 visit_i128 serialize_i128,
    F32 f32 visit_f32 serialize_f32, F64 f64 visit_f64 serialize_f64);

/// Serializes key-value pairs as a map.
struct MapEntries<'a, K, V>(&'a [(K, V)]);

impl<K: Serialize, V: Serialize> Serialize for MapEntries<'_, K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// Serializes the fields of a struct as a map.
struct StructFields<'a>(&'a [(Arc<str>, Value)]);

impl Serialize for StructFields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (&**name, value)))
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(newtype_name::VALUE, ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> DeserializeSeed<'de> for ValueVisitor {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    visit_numbers!();

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::String(text.to_owned()))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Value, E> {
        Ok(Value::Bytes(bytes.to_vec()))
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Unit)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Option(None))
    }

    fn visit_some<D: Deserializer<'de>>(self, content: D) -> Result<Value, D::Error> {
        Ok(Value::Option(Some(Box::deserialize(content)?)))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, content: D) -> Result<Value, D::Error> {
        content.deserialize_any(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut elements = Vec::with_capacity(access.size_hint().unwrap_or(0).min(MAX_INITIAL_CAPACITY));
        while let Some(element) = access.next_element()? {
            elements.push(element);
        }

        Ok(Value::Seq(elements))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut entries = Vec::with_capacity(access.size_hint().unwrap_or(0).min(MAX_INITIAL_CAPACITY));
        while let Some(key) = access.next_key()? {
            entries.push((key, access.next_value()?));
        }

        Ok(Value::Map(entries))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<Value, A::Error> {
        let (tag, access) = access.variant()?;
        Ok(match tag {
            ValueTag::UnitStruct => access.newtype_variant::<()>().map(|()| Value::UnitStruct)?,
            ValueTag::Tuple => Value::Tuple(access.newtype_variant()?),
            ValueTag::Struct => Value::Struct(access.newtype_variant_seed(FieldsVisitor)?),
            ValueTag::UnitVariant => Value::Variant(access.newtype_variant::<Name>()?.0, None),
            ValueTag::Variant => match access.newtype_variant_seed(FieldsVisitor)?.pop() {
                Some((name, payload)) => Value::Variant(name, Some(Box::new(payload))),
                None => Value::Unit,
            },
        })
    }
}

/// Reads the fields of a struct, or a variant as one field that contains its payload.
struct FieldsVisitor;

impl<'de> DeserializeSeed<'de> for FieldsVisitor {
    type Value = Vec<(Arc<str>, Value)>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for FieldsVisitor {
    type Value = Vec<(Arc<str>, Value)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("named values")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::with_capacity(access.size_hint().unwrap_or(0).min(MAX_INITIAL_CAPACITY));
        while let Some(Name(name)) = access.next_key()? {
            fields.push((name, access.next_value()?));
        }
        Ok(fields)
    }
}

/// The number of nested values after which `Display` truncates.
const MAX_DISPLAYED_VALUE_COUNT: usize = 12;
/// The number of characters after which `Display` truncates a string.
const MAX_DISPLAYED_CHAR_COUNT: usize = 80;

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        PreviewWriter { f, remaining_count: MAX_DISPLAYED_VALUE_COUNT }.write_value(self)
    }
}

/// Writes a value on one line, and replaces nested values with `…` once `remaining_count` reaches zero.
struct PreviewWriter<'a, 'b> {
    f: &'a mut fmt::Formatter<'b>,
    remaining_count: usize,
}

impl PreviewWriter<'_, '_> {
    fn write_value(&mut self, value: &Value) -> fmt::Result {
        match value {
            Value::String(text) => match text.char_indices().nth(MAX_DISPLAYED_CHAR_COUNT) {
                Some((end, _)) => write!(self.f, "{:?}…", &text[..end]),
                None => write!(self.f, "{text:?}"),
            },
            Value::Bytes(bytes) => write!(self.f, "<{} bytes>", bytes.len()),
            Value::Unit | Value::UnitStruct => self.f.write_str("()"),
            Value::Option(None) => self.f.write_str("None"),
            Value::Option(Some(content)) => self.write_list("Some(", ")", [(None, &**content)]),
            Value::Seq(elements) => self.write_list("[", "]", elements.iter().map(|element| (None, element))),
            Value::Tuple(elements) => {
                self.write_list("(", ")", elements.iter().map(|element| (None, element)))
            }
            Value::Map(entries) => {
                let items = entries.iter().map(|(key, value)| {
                    let key: &dyn Display = if key.has_children() { &"…" } else { key };
                    (Some(key), value)
                });
                self.write_list("{", "}", items)
            }
            Value::Struct(fields) => self.write_list(
                "{",
                "}",
                fields.iter().map(|(name, value)| (Some(name as &dyn Display), value)),
            ),
            Value::Variant(name, None) => Printable(name).fmt(self.f),
            Value::Variant(name, Some(payload)) => {
                Printable(name).fmt(self.f)?;
                self.write_list("(", ")", [(None, &**payload)])
            }
            scalar => match scalar.as_primitive() {
                Some((_, number)) => write!(self.f, "{number:?}"),
                None => Ok(()),
            },
        }
    }

    /// Writes `items`, each an optional key and a value, between the delimiters `open` and `close`.
    fn write_list<'v>(
        &mut self,
        open: &str,
        close: &str,
        items: impl IntoIterator<Item = (Option<&'v dyn Display>, &'v Value)>,
    ) -> fmt::Result {
        self.f.write_str(open)?;
        for (index, (key, value)) in items.into_iter().enumerate() {
            if index > 0 {
                self.f.write_str(", ")?;
            }
            if self.remaining_count == 0 {
                return write!(self.f, "…{close}");
            }
            self.remaining_count -= 1;
            if let Some(key) = key {
                write!(self.f, "{}: ", Printable(&key.to_string()))?;
            }
            self.write_value(value)?;
        }
        self.f.write_str(close)
    }
}

impl Value {
    /// Returns the name of the value's type, such as `u16` or `struct`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::String(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::Unit => "unit",
            Self::UnitStruct => "unit struct",
            Self::Option(_) => "option",
            Self::Seq(_) => "sequence",
            Self::Tuple(_) => "tuple",
            Self::Map(_) => "map",
            Self::Struct(_) => "struct",
            Self::Variant(..) => "enum",
            number => number.as_primitive().map_or("", |(name, _)| name),
        }
    }

    /// Returns whether this is a type that contains other values, even if it is empty.
    pub(crate) fn has_children(&self) -> bool {
        matches!(self, Self::Option(Some(_)) | Self::Variant(_, Some(_)))
            || matches!(self, Self::Seq(_) | Self::Tuple(_) | Self::Map(_) | Self::Struct(_))
    }
}
