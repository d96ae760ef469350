//! The input of a simulated game: a script and the World Editor variables that it uses.
//!
//! The game is Warcraft III, the World Editor is its map editor, and JASS is its own script language.

/// A map, reduced to its script and its variables.
#[derive(Clone)]
pub struct Map {
    /// The Lua or JASS source.
    pub script: String,
    /// `true` if `script` is JASS, and `false` if it is Lua.
    pub is_jass: bool,
    /// Whether the preprocessor JassHelper is enabled, so that `script` may contain vJASS libraries.
    pub has_jass_helper: bool,
    /// The variables that are declared before `script` runs.
    pub variables: Vec<EditorVariable>,
}

/// A global variable that a map maker creates in the Trigger Editor.
#[derive(Debug, Clone)]
pub struct EditorVariable {
    /// The name in the editor, without the `udg_` prefix that scripts use.
    pub name: String,
    /// The name of its type in JASS, such as `integer`.
    pub jass_type: &'static str,
    /// Whether it is an array of `jass_type`.
    pub is_array: bool,
}
