//! Imports a map's heroes and items, with their raw codes and names, into a schema's catalogs.
//!
//! The map is a Warcraft III map, and a *raw code* is its four-character id of an object type. A *schema* is
//! the TOML file that declares the fields of save codes, and a *catalog* is a list in it of the names that a
//! field allows. `MapFiles` reads the map, and `import` edits the schema.

mod archive; // Extracts a file from the MPQ archive of a map.
mod catalogs; // Edits the TOML text of a schema.
mod map_files; // Reads the files that define units and items, and lists the heroes and items.
mod morphs; // Finds the alternate forms of heroes.
mod objects; // Parses unit, item and ability data (`.w3u`, `.w3t` and `.w3a` files).
mod references; // Finds the standard heroes and items that shops and the script refer to.
mod standard; // The raw codes of the objects that come with the game.
mod strings; // Parses the string table (`war3map.wts`).

pub use catalogs::{Catalogs, Imported, format_schema_template, import};
pub use map_files::{MapFiles, MapObject, MapObjects};
