#![doc = include_str!("../README.md")]

// Generates the save system (the *script*) of a Warcraft III map from a *schema*, the TOML file that defines
// the fields of its save codes. The *runtime* is the schema-independent Lua in `runtime/`.

mod bindings; // Parses `[warcraft.bind]`, which binds schema fields to properties such as a hero's level.
mod commands; // Parses a script's namespace and chat commands.
mod defaults; // Computes the value that is saved for a field that nothing sets.
mod error; // The error of building a script or importing a map.
mod import; // Reads a map's heroes and items, and adds their names to a schema.
mod jass; // Compiles Lua to JASS, the game's other script language.
mod layout; // Reads the table offsets and enum values that `runtime/layout.lua` defines.
mod messages; // The messages that a script shows to players, and their translations.
mod plans; // Encodes the steps that convert a value from one schema version to the next.
mod save_rules; // Parses the settings that skip items, clamp numbers and undo morphs in a save.
mod schema_module; // Generates the schema-specific Lua part of a script.
mod script; // `build`, the entry point, which joins that part and the runtime.
mod settings; // Parses the `[warcraft]` section of a schema.
mod tables; // Encodes the types of a schema as the arrays that the runtime interprets.
mod variables; // Lists the World Editor variables that a script needs, and generates their accessors.

pub use error::Error;
pub use import::{Catalogs, Imported, MapFiles, MapObject, MapObjects, format_schema_template, import};
pub use script::{Language, Script, build, is_for_warcraft, release};
pub use variables::Variable;
