//! Traverses a value through its `Serialize` implementation and reports its contents to an observer.
//!
//! It is used to hash and compare values, and to find `Entity` fields. The traversal is inlined, so the
//! optimizer can remove it for a type that contains nothing that the observer records.

use std::any::TypeId;
use std::fmt::Error;

use bevy_ecs::entity::Entity;
use serde::{Serialize, Serializer, ser};

/// Receives the events of [`scan_value`]. Each method does nothing by default.
pub(crate) trait ScanObserver {
    /// Receives the next bytes of an encoding of the value that is suitable for hashing.
    fn on_bytes(&mut self, _bytes: &[u8]) {}

    /// Called with the type of the root value, and of each field, element, key and map value, before that
    /// value is traversed.
    fn on_value<T: ?Sized>(&mut self) {}

    /// Called for each `u64`.
    fn on_u64(&mut self, _value: u64) {}
}

/// Collects the encoding, by which two values can be compared.
impl ScanObserver for Vec<u8> {
    fn on_bytes(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

/// Traverses `value` and returns `observer`. If `value` fails to serialize, the traversal stops early.
#[inline(always)]
pub(crate) fn scan_value<T: Serialize + ?Sized, O: ScanObserver>(value: &T, observer: O) -> O {
    let mut scanner = Scanner { observer };
    // The error is ignored: the same error occurs, with its message, when the value is written.
    _ = scanner.scan_nested(value);
    scanner.observer
}

/// Returns a lower bound on the number of `Entity` values in `value`, or `None` if it is certain that there
/// are none. An `Entity` serializes as a `u64`, so a value without a `u64` contains no `Entity`.
#[inline(always)]
pub(super) fn count_entities<T: Serialize>(value: &T) -> Option<usize> {
    let counter = scan_value(value, EntityCounter::default());
    if !counter.has_u64 {
        return None;
    }
    Some(counter.entity_count)
}

#[derive(Default)]
struct EntityCounter {
    has_u64: bool,
    entity_count: usize,
}

impl ScanObserver for EntityCounter {
    #[inline(always)]
    fn on_value<T: ?Sized>(&mut self) {
        let entity_type_ids = [
            TypeId::of::<Entity>(),
            TypeId::of::<&Entity>(),
            TypeId::of::<&&Entity>(),
            TypeId::of::<Box<Entity>>(),
            TypeId::of::<&Box<Entity>>(),
        ];
        self.entity_count += usize::from(entity_type_ids.contains(&typeid::of::<T>()));
    }

    #[inline(always)]
    fn on_u64(&mut self, _: u64) {
        self.has_u64 = true;
    }
}

/// A `Serializer` that writes nothing and forwards events to `observer`.
struct Scanner<O> {
    observer: O,
}

// These markers delimit nested values, so that values with different structures produce different bytes.
const BEGIN_MARKER: u8 = 1;
const END_MARKER: u8 = 0;

impl<O: ScanObserver> Scanner<O> {
    #[inline(always)]
    fn scan_nested<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.observer.on_value::<T>();
        self.observer.on_bytes(&[BEGIN_MARKER]);
        value.serialize(self)
    }

    /// Emits the length of `bytes`, then `bytes`.
    #[inline(always)]
    fn emit_bytes(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.observer.on_bytes(&bytes.as_ref().len().to_le_bytes());
        self.observer.on_bytes(bytes.as_ref());
        self
    }

    #[inline(always)]
    fn emit_end(&mut self) -> Result<(), Error> {
        self.observer.on_bytes(&[END_MARKER]);
        Ok(())
    }
}

/// Implements `Serializer` methods that emit a number as little-endian bytes.
macro_rules! impl_number_methods {
    ($($method:ident $type:ty),*) => {$(
        #[inline(always)]
        fn $method(self, value: $type) -> Result<(), Error> {
            self.observer.on_bytes(&value.to_le_bytes());
            Ok(())
        }
    )*};
}

/// Implements `Serializer` methods that start a compound value. An identifier after the parameter list
/// names the parameter that holds the variant name, which is emitted.
macro_rules! impl_compound_start_methods {
    ($($method:ident($($parameter:tt: $type:ty),*) $($name:ident)?;)*) => {$(
        #[inline(always)]
        fn $method(self, $($parameter: $type),*) -> Result<Self, Error> {
            $(self.emit_bytes($name);)?
            Ok(self)
        }
    )*};
}

impl<O: ScanObserver> Serializer for &mut Scanner<O> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    impl_number_methods!(serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u128 u128, serialize_f32 f32, serialize_f64 f64);
    impl_number_methods!(serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128);

    impl_compound_start_methods! {
        serialize_seq(_: Option<usize>);
        serialize_map(_: Option<usize>);
        serialize_tuple(_: usize);
        serialize_tuple_struct(_: &str, _: usize);
        serialize_struct(_: &str, _: usize);
        serialize_tuple_variant(_: &str, _: u32, variant: &str, _: usize) variant;
        serialize_struct_variant(_: &str, _: u32, variant: &str, _: usize) variant;
    }

    #[inline(always)]
    fn serialize_u64(self, value: u64) -> Result<(), Error> {
        self.observer.on_u64(value);
        self.serialize_u128(value.into())
    }

    fn serialize_bool(self, value: bool) -> Result<(), Error> {
        self.serialize_u8(value.into())
    }

    fn serialize_char(self, value: char) -> Result<(), Error> {
        self.serialize_u32(value.into())
    }

    fn serialize_str(self, value: &str) -> Result<(), Error> {
        self.emit_bytes(value).emit_end()
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<(), Error> {
        self.emit_bytes(value).emit_end()
    }

    fn serialize_none(self) -> Result<(), Error> {
        self.emit_end()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        self.scan_nested(value)
    }

    fn serialize_unit(self) -> Result<(), Error> {
        self.emit_end()
    }

    fn serialize_unit_struct(self, _: &str) -> Result<(), Error> {
        self.emit_end()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<(), Error> {
        self.emit_bytes(variant).emit_end()
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<(), Error> {
        self.scan_nested(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Result<(), Error> {
        self.emit_bytes(variant).scan_nested(value)
    }
}

/// Implements serde's compound traits, each with the listed methods. `(name)` marks a method that also
/// takes a field name, which is emitted before the value.
macro_rules! impl_compound_traits {
    ($($trait:ident $($method:ident($($name:ident)?))*;)*) => {$(
        impl<O: ScanObserver> ser::$trait for &mut Scanner<O> {
            type Ok = ();
            type Error = Error;

            $(#[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), Error> {
                $(self.observer.on_bytes(&[BEGIN_MARKER]);
                self.emit_bytes($name);)?
                self.scan_nested(value)
            })*

            #[inline(always)]
            fn end(self) -> Result<(), Error> {
                self.emit_end()
            }
        }
    )*};
}
impl_compound_traits! {
    SerializeSeq serialize_element();
    SerializeTuple serialize_element();
    SerializeTupleStruct serialize_field();
    SerializeTupleVariant serialize_field();
    SerializeMap serialize_key() serialize_value();
    SerializeStruct serialize_field(name);
    SerializeStructVariant serialize_field(name);
}
