//! Reads the integer constants of `runtime/layout.lua`: field offsets, enum values and message ids.
//!
//! That file is their only definition, so the generated tables and the runtime cannot disagree on a value.
//! Each constant must be on a line of its own, as `NAME = 123`.
//!
//! The *runtime* is the Lua save system that runs in a Warcraft III map. It interprets *tables*, arrays in
//! which this crate encodes the types of the saved fields.

use std::collections::HashMap;
use std::sync::LazyLock;

pub(crate) const LAYOUT_SOURCE: &str = include_str!("../runtime/layout.lua");

/// Returns the value of the constant `name`. Panics if `layout.lua` does not define it.
pub(crate) fn get_constant(name: &str) -> i32 {
    static VALUE_BY_NAME: LazyLock<HashMap<&str, i32>> = LazyLock::new(|| {
        let assignments = LAYOUT_SOURCE.lines().filter_map(|line| line.split_once(" = "));
        assignments.filter_map(|(name, value)| Some((name, value.parse().ok()?))).collect()
    });
    *VALUE_BY_NAME.get(name).unwrap_or_else(|| panic!("layout.lua does not define the constant {name}"))
}
