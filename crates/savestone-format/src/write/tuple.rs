//! Serializes tuples and arrays, in one of three representations. A *node* collects all values at one path,
//! such as `walls[].size[0]`, and a *column* is the array in which it stores numbers.
//!
//! - Two to four floats of one type are a vector, in one column.
//! - Any other tuple of up to `MAX_POSITIONAL_LENGTH` elements has a node for each position.
//! - A longer one is a collection, whose elements share a node.
//!
//! serde does not declare the element types, so a tuple of two to four elements buffers its leading floats
//! until it ends or has an element of another type.

use serde::Serialize;
use serde::ser::{SerializeSeq, SerializeTuple, SerializeTupleStruct, SerializeTupleVariant};

use super::collection::CollectionSerializer;
use super::fields::FieldsSerializer;
use super::node_serializer::NodeSerializer;
use crate::block::CollectionKind;
use crate::error::{Error, Result};
use crate::number::{NumberType, StoredNumber, VectorType};

/// A longer tuple is assumed to be an array of one type.
const MAX_POSITIONAL_LENGTH: usize = 12;

/// At most one of `positional` and `collection` is set. If neither is, the elements are in `floats`.
///
/// It is not an enum, because with separate fields the optimizer removes all branches after inlining.
pub(super) struct TupleSerializer<'a> {
    floats: FloatBuffer<'a>,
    positional: Option<FieldsSerializer<'a>>,
    collection: Option<CollectionSerializer<'a>>,
}

/// The elements of a short tuple that has contained only floats so far.
#[derive(Clone, Copy)]
struct FloatBuffer<'a> {
    /// The node that contains the tuple itself.
    parent: NodeSerializer<'a>,
    /// The number of nesting levels that end with this value: 2 for the payload of a variant, otherwise 1.
    level_count: u32,
    /// A shift register whose last `length` items are the bits of the floats.
    bits: [u64; VectorType::MAX_LENGTH],
    /// A bit for each float that is set for an `f64`. Bit 0 is the most recent float.
    f64_mask: u32,
    length: usize,
}

/// If `T` is `f32` or `f64`, returns whether it is `f64`, and the bits of `value`.
#[inline(always)]
fn get_float_bits<T: ?Sized>(value: &T) -> Option<(bool, u64)> {
    if let Ok(float) = castaway::cast!(value, &f32) {
        return Some((false, float.to_bits().into()));
    }
    if let Ok(float) = castaway::cast!(value, &f64) {
        return Some((true, float.to_bits()));
    }
    None
}

impl<'a> FloatBuffer<'a> {
    #[inline(always)]
    fn push(&mut self, is_f64: bool, bits: u64) {
        let [_, second, third, fourth] = self.bits;
        self.bits = [second, third, fourth, bits];
        self.f64_mask = self.f64_mask << 1 | u32::from(is_f64);
        self.length += 1;
    }

    #[inline(always)]
    fn get_bits(&self) -> Result<&[u64]> {
        match VectorType::MAX_LENGTH.checked_sub(self.length) {
            Some(start) => Ok(&self.bits[start..]),
            None => Err(Error::from_message("a tuple has more elements than it declared")),
        }
    }

    /// Begins a tuple with a node for each position, and writes the buffered floats to it.
    #[inline(always)]
    fn into_positional(self) -> Result<FieldsSerializer<'a>> {
        let mut fields = FieldsSerializer::new(self.parent, true, VectorType::MAX_LENGTH, self.level_count)?;
        for (&bits, mask_index) in self.get_bits()?.iter().zip((0..self.length).rev()) {
            if self.f64_mask >> mask_index & 1 == 0 {
                fields.write_field(None, &f32::from_word(bits))?;
            } else {
                fields.write_field(None, &f64::from_word(bits))?;
            }
        }
        Ok(fields)
    }

    /// Writes the floats as a vector if there are several and all have one type, and otherwise by position.
    #[inline(always)]
    fn end_value(self) -> Result<()> {
        let bits = self.get_bits()?;
        let number_type = match self.f64_mask {
            0 if bits.len() > 1 => NumberType::F32,
            mask if bits.len() > 1 && mask == (1 << bits.len()) - 1 => NumberType::F64,
            _ => return self.into_positional()?.end_value(true),
        };
        let NodeSerializer { writer, node } = self.parent;
        writer.visit_empty_level()?;
        writer.leave_levels(self.level_count - 1);
        writer.count_values(bits.len());
        let vector_type = VectorType { number_type, length: bits.len() as u8 };
        node.push_words(vector_type.to_arm_code(), bits, &writer.buffer_pool);
        Ok(())
    }
}

impl<'a> TupleSerializer<'a> {
    #[inline(always)]
    pub fn new(parent: NodeSerializer<'a>, length: usize, level_count: u32) -> Result<Self> {
        let floats = FloatBuffer { parent, level_count, bits: [0; _], f64_mask: 0, length: 0 };
        let (positional, collection) = match length {
            2..=VectorType::MAX_LENGTH => (None, None),
            ..=MAX_POSITIONAL_LENGTH => {
                (Some(FieldsSerializer::new(parent, true, length, level_count)?), None)
            }
            _ => (None, Some(CollectionSerializer::new(parent, CollectionKind::Array, level_count)?)),
        };
        Ok(Self { floats, positional, collection })
    }

    #[inline(always)]
    fn write_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        if let Some(fields) = &mut self.positional {
            return fields.write_field(None, value);
        }
        if let Some(collection) = &mut self.collection {
            self.floats.parent.writer.record_elements(1, size_of_val(value));
            return collection.serialize_element(value);
        }
        if let Some((is_f64, bits)) = get_float_bits(value) {
            self.floats.push(is_f64, bits);
            return Ok(());
        }
        self.positional.insert(self.floats.into_positional()?).write_field(None, value)
    }
}

macro_rules! impl_tuple_traits {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait for TupleSerializer<'_> {
            type Ok = ();
            type Error = Error;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
                self.write_element(value)
            }

            #[inline(always)]
            fn end(self) -> Result<()> {
                match (self.positional, self.collection) {
                    (Some(fields), _) => fields.end_value(true),
                    (_, Some(collection)) => collection.end(),
                    _ => self.floats.end_value(),
                }
            }
        }
    )*};
}
impl_tuple_traits!(SerializeTuple serialize_element, SerializeTupleStruct serialize_field,
    SerializeTupleVariant serialize_field);
