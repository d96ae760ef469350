//! The tags of the parts of a flattened value. `bindings/js/src/tags.ts` has the same, with their meanings.

pub const NULL: u8 = 0;
pub const BOOLEAN: u8 = 1;
pub const INTEGER: u8 = 2;
pub const FLOAT: u8 = 3;
pub const BIGINT: u8 = 4;
pub const STRING: u8 = 5;
pub const BYTES: u8 = 6;
pub const SEQUENCE: u8 = 7;
pub const ENTRIES: u8 = 8;
pub const MAP_VARIANT: u8 = 9;
pub const SET_VARIANT: u8 = 10;
pub const DATE_VARIANT: u8 = 11;

// The names under which a save file stores those three variants.
pub const MAP_VARIANT_NAME: &str = "$Map";
pub const SET_VARIANT_NAME: &str = "$Set";
pub const DATE_VARIANT_NAME: &str = "$Date";
