//! Generates the JASS that reads and writes a variable.
//!
//! Globals that are not arrays occupy numbered scalar slots: an integer is an element of the integer array if
//! there is one, and anything else is a hashtable entry. The first `REGISTER_COUNT` slots are registers that
//! pass values between threads, because `ExecuteFunc` has no arguments and no result.
//!
//! JASS is Warcraft III's own script language. A trigger cannot declare globals, so plain JASS stores them
//! all in one hashtable of the map editor, which several scripts can share. vJASS, the dialect of the
//! preprocessor JassHelper, declares its own hashtable and a faster integer array. A hashtable entry has two
//! integer keys, parent and child, and is accessed with *natives*, the game's built-in functions. A *handle*
//! refers to a game object. `ExecuteFunc` runs a function in a new thread, which avoids the limit on a
//! thread's operations; a *loop slice* is a batch of iterations that runs that way.

use super::code::{Code, JassType, Signature};
use crate::commands::DEFAULT_NAMESPACE;

pub(super) const REGISTER_COUNT: usize = 40;
/// Receives the return value of a function that runs in a new thread.
pub(super) const RESULT_REGISTER: usize = REGISTER_COUNT - 1;
/// Receives the outcome of a loop slice: 0 to continue, positive if the loop ended, and -1 for a `return`.
pub(super) const STATUS_REGISTER: usize = REGISTER_COUNT - 2;
/// The highest result of [`StorageLocation::get_access_cost`].
pub(super) const MAX_ACCESS_COST: u64 = 40;

/// The handle types that can be stored, each with its name in the hashtable natives.
const HANDLE_TYPES: [(JassType, &str); 4] = [
    ("unit", "UnitHandle"),
    ("group", "GroupHandle"),
    ("player", "PlayerHandle"),
    ("trigger", "TriggerHandle"),
];
/// The number of parent keys that each namespace has. It exceeds the number of globals in any script.
const PARENT_KEYS_PER_NAMESPACE: u32 = 1 << 13;

/// The names and keys under which one script stores its globals.
pub(super) struct Storage {
    /// Precedes the name of every generated function, to avoid collisions with the map's functions.
    pub function_prefix: String,
    pub hashtable: String,
    pub integer_array: Option<String>,
    /// The parent key of the scalar slots. Those of the arrays follow it.
    first_parent_key: usize,
}

pub(super) enum StorageLocation {
    /// A variable or an array element, as the expression that `set` assigns to.
    Variable(String),
    /// A hashtable entry, as the start of the calls that access it, up to and including the child key.
    HashtableEntry { load_call: String, store_call: String, access_cost: u64 },
}

impl Storage {
    /// Returns the storage of the script `namespace`, which declares its own variables if `is_vjass`.
    pub fn new(namespace: &str, is_vjass: bool) -> Self {
        let [first, second, third, ..] = *blake3::hash(namespace.as_bytes()).as_bytes();
        let namespace_hash = u32::from_le_bytes([first, second, third, 0]);
        // The default namespace has the lowest keys, which shortens its script.
        let namespace_number = match namespace {
            DEFAULT_NAMESPACE => 0,
            _ => 1 + namespace_hash % (i32::MAX as u32 / PARENT_KEYS_PER_NAMESPACE),
        };
        let function_prefix = format!("{namespace}_");
        if is_vjass {
            let [hashtable, integer_array] =
                ["table", "integers"].map(|name| format!("{function_prefix}{name}"));
            return Self {
                function_prefix,
                hashtable,
                integer_array: Some(integer_array),
                first_parent_key: 0,
            };
        }
        Self {
            function_prefix,
            hashtable: "udg_SavestoneTable".to_owned(),
            integer_array: None,
            first_parent_key: (namespace_number * PARENT_KEYS_PER_NAMESPACE) as usize,
        }
    }

    /// Returns the element at the expression `index` of the array with `array_number`, which is at least 1.
    pub fn get_hashtable_entry(
        &self,
        jass_type: JassType,
        array_number: usize,
        index: &str,
    ) -> StorageLocation {
        let keys = format!("{}, {index}", self.first_parent_key + array_number);
        let hashtable = &self.hashtable;
        if let Some((_, native_suffix)) = HANDLE_TYPES.iter().find(|(name, _)| *name == jass_type) {
            return StorageLocation::HashtableEntry {
                load_call: format!("Load{native_suffix}({hashtable}, {keys}"),
                store_call: format!("{}store{native_suffix}({keys}", self.function_prefix),
                access_cost: MAX_ACCESS_COST,
            };
        }
        let native_suffix = match jass_type {
            "integer" => "Integer",
            "real" => "Real",
            "boolean" => "Boolean",
            "string" => "Str",
            _ => panic!("the runtime stores a value of type {jass_type}, which has no hashtable native"),
        };
        StorageLocation::HashtableEntry {
            load_call: format!("Load{native_suffix}({hashtable}, {keys}"),
            store_call: format!("Save{native_suffix}({hashtable}, {keys}"),
            access_cost: 10,
        }
    }

    pub fn get_scalar_slot(&self, jass_type: JassType, slot: usize) -> StorageLocation {
        match &self.integer_array {
            Some(array) if jass_type == "integer" => StorageLocation::Variable(format!("{array}[{slot}]")),
            _ => self.get_hashtable_entry(jass_type, 0, &slot.to_string()),
        }
    }

    /// Returns the functions that store handles. The natives ignore `null`, and would keep the old value.
    pub fn generate_handle_setters(&self) -> String {
        let mut definitions = String::new();
        for (jass_type, native_suffix) in HANDLE_TYPES {
            let keys = format!("{}, l_parentKey, l_childKey", self.hashtable);
            let mut body = Code::default();
            body.push_line(format!("if l_value == null then\n  call RemoveSavedHandle({keys})"), 0);
            body.push_line(format!("else\n  call Save{native_suffix}({keys}, l_value)\nendif"), 0);
            let parameters = [("l_parentKey", "integer"), ("l_childKey", "integer"), ("l_value", jass_type)];
            let parameters = parameters.map(|(name, jass_type)| (name.to_owned(), jass_type)).into();
            let name = format!("{}store{native_suffix}", self.function_prefix);
            definitions += &Signature { parameters, return_type: None }.format_function(&name, &body);
        }
        definitions
    }
}

impl StorageLocation {
    /// Returns an expression that reads this location.
    pub fn format_load(&self) -> String {
        match self {
            Self::Variable(variable) => variable.clone(),
            Self::HashtableEntry { load_call, .. } => format!("{load_call})"),
        }
    }

    /// Returns a statement that writes the expression `value` to this location.
    pub fn format_store(&self, value: &str) -> String {
        match self {
            Self::Variable(variable) => format!("set {variable} = {value}"),
            Self::HashtableEntry { store_call, .. } => format!("call {store_call}, {value})"),
        }
    }

    /// Returns an upper bound on the operation count of one load or store.
    pub fn get_access_cost(&self) -> u64 {
        match self {
            Self::Variable(_) => 3,
            Self::HashtableEntry { access_cost, .. } => *access_cost,
        }
    }
}
