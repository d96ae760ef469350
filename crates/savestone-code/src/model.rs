//! The parsed types of a schema, and the representation of their values.
//!
//! A *schema* is the TOML file that defines the fields of a game's save codes. The `schema` module parses it
//! into a `Type`, `json.rs` converts values to `Data`, and `pack` encodes those. An *upgrade* converts a
//! value from an older version of the schema, and the *classic* format is an older one with fixed-width
//! fields.
//!
//! Every scalar, list length, presence flag and variant selector is an integer in a [`Span`], which
//! starts at 0. A [`Data`] is a tree of those integers, and is meaningful only together with its [`Type`].

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value as Json;

/// The maximum total number of scalars, lists and records in one value.
pub const MAX_VALUE_COUNT: usize = 100_000;

/// Wraps schema data that does not affect the encoding, such as an upgrade declaration.
///
/// All instances compare equal, so changing the data does not make two types different.
///
/// ```
/// # use savestone_code::parts::IgnoredInEq;
/// assert_eq!(IgnoredInEq("gold"), IgnoredInEq("coins"));
/// ```
#[derive(Debug, Clone, Default)]
pub struct IgnoredInEq<T>(pub T);

impl<T> PartialEq for IgnoredInEq<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// The type of a field, list element or variant payload. The [module](crate::parts) has an example.
#[derive(Debug, Clone, PartialEq)]
pub enum Type {
    /// The payload of a variant that has no value.
    Unit,
    /// A flag, number, choice or character.
    Scalar(Scalar),
    /// A value that may be absent. In the span, 0 is absent and 1 is present.
    Optional(Span, Box<Type>),
    /// A value for each of several named fields.
    Record {
        /// The fields, in schema order.
        fields: Vec<Field>,
        /// The `removed` list: names of earlier fields whose values an upgrade discards.
        removed: IgnoredInEq<Vec<String>>,
    },
    /// A tagged union: the span of the variant index, and the variants in schema order.
    Variants(Span, Vec<Field>),
    /// A list, or text as a list of characters.
    List(Box<List>),
}

/// The integers from 0 to `last`, with their probability distribution.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span {
    /// The maximum, inclusive.
    pub last: u64,
    /// The distribution.
    pub hint: Hint,
}

/// The probability distribution of a [`Span`]. A more probable integer is packed in fewer bits.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Hint {
    /// All integers are equally probable.
    None,
    /// All bit lengths are equally probable.
    Small,
    /// The window `first..=last` is more probable than the rest of the span. It is never the entire span.
    Usually {
        /// The minimum of the window.
        first: u64,
        /// The maximum of the window.
        last: u64,
        /// The probability of the window, divided by that of all other integers together.
        odds: u32,
    },
}

/// A type whose value is a single integer of a span.
#[derive(Debug, Clone, PartialEq)]
pub struct Scalar {
    /// The valid integers.
    pub span: Span,
    /// The value that each integer represents.
    pub kind: ScalarKind,
    /// The `digits` setting: an explicit width in the classic format.
    pub digits: Option<u32>,
}

/// The mapping from the integers of a [`Scalar`] to JSON values.
#[derive(Debug, Clone, PartialEq)]
pub enum ScalarKind {
    /// 0 is false and 1 is true.
    Flag,
    /// The integer is the number of steps above the minimum.
    Number(Steps),
    /// The integer is an index into the catalog's entries.
    Choice(Arc<Catalog>),
    /// The integer is an index into the allowed characters, or a Unicode code point if there is no list.
    Character(Option<Vec<char>>),
}

/// A fixed-point range, in which the integer `n` represents `(min + n × step) / 10^decimals`.
///
/// ```
/// let steps = savestone_code::parts::Steps { min: 100, step: 25, decimals: 2 };
/// assert_eq!(steps.compute_value(3), 1.75);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Steps {
    /// The minimum, multiplied by `10^decimals`.
    pub min: i128,
    /// The difference between consecutive values, multiplied by `10^decimals`. It is positive.
    pub step: i128,
    /// The number of decimal digits after the point.
    pub decimals: u32,
}

/// The names that a *choice*, an enum-like field such as a hero class, can have.
#[derive(Debug, Default, PartialEq)]
pub struct Catalog {
    /// The catalog's key in `[catalogs]`.
    pub name: IgnoredInEq<String>,
    /// The active entries, in schema order. Retired entries, which only old codes contain, are excluded.
    pub entries: Vec<String>,
    /// The index in `entries` of each entry.
    pub index_by_name: foldhash::HashMap<String, u64>,
    /// The Warcraft III raw code (a four-character object id) of each entry that has an `id`.
    pub ids: IgnoredInEq<HashMap<String, [u8; 4]>>,
    /// Maps the previous name (`was`) of an entry to its current name.
    pub renamed: IgnoredInEq<HashMap<String, String>>,
    /// Maps each retired entry to its replacement (`becomes`), if it has one.
    pub retired: IgnoredInEq<HashMap<String, Option<String>>>,
}

/// A field of a record, or a variant of a tagged union.
#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    /// The name in the schema and in JSON.
    pub name: String,
    /// The type of the field's value or of the variant's payload.
    pub value_type: Type,
    /// The `was` setting: the name in the previous version.
    pub previous_name: IgnoredInEq<Option<String>>,
    /// The value for codes of versions that lack the field.
    pub default: IgnoredInEq<Option<Json>>,
    /// The `convert` setting.
    pub conversion: IgnoredInEq<Option<Conversion>>,
}

/// A field's `convert` setting. The new value is `(old × multiply / divide + add) mod remainder`, rounded
/// down to a step of the field's range.
#[derive(Debug, Clone, PartialEq)]
pub struct Conversion {
    /// The version whose values are converted. The declaration has no effect on later upgrades.
    pub from_version: u32,
    /// The `field` setting: the field of the same record in that version that has the old value.
    pub source_field: Option<String>,
    /// At least 1.
    pub multiply: u32,
    /// At least 1.
    pub divide: u32,
    /// May be negative.
    pub add: i64,
    /// The modulus, if there is one. At least 1.
    pub remainder: Option<u32>,
    /// The `clamp` setting: whether a result outside the range becomes the nearest bound.
    pub clamps: bool,
}

/// The type of a list or of text.
#[derive(Debug, Clone, PartialEq)]
pub struct List {
    /// The type of each element.
    pub element: Type,
    /// The minimum number of elements.
    pub min_length: usize,
    /// The span of the number of elements minus `min_length`.
    pub length: Span,
    /// Whether the order is significant, and whether duplicates are allowed.
    pub order: Order,
    /// The element's `default`, with which an upgrade pads a list that is shorter than `min_length`.
    pub padding_value: IgnoredInEq<Option<Json>>,
}

/// The ordering and uniqueness constraints of a [`List`].
#[derive(Debug, Clone, PartialEq)]
pub enum Order {
    /// The order is preserved.
    Preserved,
    /// The order is preserved, and the elements are characters that form a JSON string.
    Text,
    /// The order is not stored, and duplicates are allowed.
    Any,
    /// The order is not stored, and keys are unique. It contains the sorted indices of the key fields, or
    /// no index if the entire element is the key.
    Unique(Vec<usize>),
}

/// A validated value, as a tree of span integers. Unordered lists are sorted, so the tree is canonical.
///
/// ```
/// # use savestone_code::{Schema, parts::{self, Data}};
/// let schema = Schema::parse("name = 'hero'\nfields.level = { range = [1, 10] }")?;
/// let data = parts::get_root_type(&schema).parse_json(&serde_json::json!({"level": 7}))?;
/// assert_eq!(data, Data::Parts(vec![Data::Number(6)]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Data {
    /// The integer of a scalar, or a variant index.
    Number(u64),
    /// The fields of a record, the elements of a list, the zero or one values of an optional, or the index
    /// and the payload of a variant.
    Parts(Vec<Data>),
}

impl Data {
    /// A unit, an absent optional or an empty list.
    pub const EMPTY: Self = Self::Parts(Vec::new());

    /// Returns the integer of a `Number`, or 0 for `Parts`.
    pub(crate) fn as_number(&self) -> u64 {
        if let Self::Number(number) = self { *number } else { 0 }
    }

    /// Returns the children of `Parts`, or an empty slice for a `Number`.
    pub(crate) fn as_parts(&self) -> &[Self] {
        if let Self::Parts(parts) = self { parts } else { &[] }
    }

    /// Returns the number of nodes in the tree.
    pub(crate) fn count_values(&self) -> usize {
        1 + self.as_parts().iter().map(Self::count_values).sum::<usize>()
    }

    /// Returns the fields of this list element at `key_indices`, or the element itself if that is empty.
    pub(crate) fn get_key(&self, key_indices: &[usize]) -> Vec<&Self> {
        if key_indices.is_empty() {
            vec![self]
        } else {
            key_indices.iter().map(|&index| &self.as_parts()[index]).collect()
        }
    }
}

impl Span {
    /// Returns the span of `count` equally probable integers. `count` must not be 0.
    pub(crate) fn from_count(count: u64) -> Self {
        Self { last: count - 1, hint: Hint::None }
    }
}

impl List {
    /// Returns the maximum number of elements.
    pub fn get_max_length(&self) -> usize {
        self.min_length + self.length.last as usize
    }

    /// Returns the types of the element's fields at `key_indices`, or the element type if that is empty.
    pub(crate) fn get_key_types(&self, key_indices: &[usize]) -> Vec<&Type> {
        match &self.element {
            Type::Record { fields, .. } if !key_indices.is_empty() => {
                key_indices.iter().map(|&index| &fields[index].value_type).collect()
            }
            element => vec![element],
        }
    }

    /// Returns the index and type of each field of the element that is not in `key_indices`.
    ///
    /// The result is empty if `key_indices` is empty, because the entire element is then the key.
    pub fn get_non_key_fields(&self, key_indices: &[usize]) -> Vec<(usize, &Type)> {
        match &self.element {
            Type::Record { fields, .. } if !key_indices.is_empty() => {
                let field_types = fields.iter().map(|field| &field.value_type);
                field_types.enumerate().filter(|(index, _)| !key_indices.contains(index)).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Type {
    /// Returns whether this type is or contains an optional number.
    pub(crate) fn has_optional_number(&self) -> bool {
        match self {
            Self::Optional(_, inner) => {
                matches!(**inner, Self::Scalar(Scalar { kind: ScalarKind::Number(_), .. }))
                    || inner.has_optional_number()
            }
            Self::Record { fields, .. } | Self::Variants(_, fields) => {
                fields.iter().any(|field| field.value_type.has_optional_number())
            }
            Self::List(list) => list.element.has_optional_number(),
            Self::Unit | Self::Scalar(_) => false,
        }
    }

    /// Returns the kind of this type as a noun phrase for error messages.
    pub(crate) fn describe_kind(&self) -> &'static str {
        match self {
            Self::Unit => "nothing",
            Self::Scalar(Scalar { kind: ScalarKind::Flag, .. }) => "true or false",
            Self::Scalar(Scalar { kind: ScalarKind::Number(_), .. }) => "a number",
            Self::Scalar(_) => "a name from a catalog",
            Self::Optional(..) => "an optional value",
            Self::Record { .. } => "a record",
            Self::Variants(..) => "a variant",
            Self::List(list) if list.order == Order::Text => "text",
            Self::List(_) => "a list",
        }
    }
}

/// Collects `items`, or returns `None` at the first `None`.
///
/// It allocates once. `collect::<Option<Vec<_>>>()` discards the size hint and reallocates as it grows.
pub(crate) fn try_collect_exact<T>(items: impl ExactSizeIterator<Item = Option<T>>) -> Option<Vec<T>> {
    let mut collected = Vec::with_capacity(items.len());
    for item in items {
        collected.push(item?);
    }
    Some(collected)
}
