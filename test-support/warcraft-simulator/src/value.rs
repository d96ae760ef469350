//! The dynamically typed value that Lua, JASS and the natives exchange.
//!
//! Lua and JASS are the script languages of Warcraft III, which this crate simulates for tests. A *native* is
//! a built-in function of the game, such as `SubString`.

use std::rc::Rc;

/// A Lua or JASS value.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// Lua's `nil` or JASS's `null`.
    Null,
    /// A 32-bit integer.
    Integer(i32),
    /// A 32-bit float.
    Real(f32),
    /// A boolean.
    Boolean(bool),
    /// A string. It need not be valid UTF-8, because `SubString` indexes bytes.
    Text(Rc<[u8]>),
    /// The id of a game object. A player's handle is the player's index.
    Handle(usize),
    /// A script function: an index into the JASS functions, or a Lua registry reference.
    Function(usize),
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.as_bytes().into())
    }
}

impl Value {
    /// Returns the integer.
    ///
    /// # Panics
    /// If this is not an integer.
    pub fn as_integer(&self) -> i32 {
        if let Self::Integer(integer) = self { *integer } else { panic!("expected an integer, got {self:?}") }
    }

    /// Returns the real, or converts an integer.
    pub(crate) fn as_real(&self) -> f32 {
        if let Self::Real(real) = self { *real } else { self.as_integer() as f32 }
    }

    pub(crate) fn as_boolean(&self) -> bool {
        if let Self::Boolean(boolean) = self { *boolean } else { panic!("expected a boolean, got {self:?}") }
    }

    /// Returns the bytes of a string. `Null` is treated as the empty string.
    pub(crate) fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text,
            Self::Null => &[],
            other => panic!("expected a string, got {other:?}"),
        }
    }

    /// Returns the string. `Null` is treated as the empty string.
    ///
    /// # Panics
    /// If this is not a string, or not valid UTF-8.
    pub fn as_str(&self) -> &str {
        std::str::from_utf8(self.as_bytes()).expect("a string that is passed to the game must be valid UTF-8")
    }

    /// Returns the handle.
    ///
    /// # Panics
    /// If this is not a handle.
    pub fn as_handle(&self) -> usize {
        if let Self::Handle(handle) = self { *handle } else { panic!("expected a handle, got {self:?}") }
    }

    /// Returns the value of a global, an array element or a hashtable entry that has not been assigned.
    pub(crate) fn get_default(jass_type: &str) -> Self {
        match jass_type {
            "integer" => Self::Integer(0),
            "real" => Self::Real(0.0),
            "boolean" => Self::Boolean(false),
            _ => Self::Null,
        }
    }
}
