//! Lists the World Editor variables (the `udg_` globals) that a script needs, and generates accessors for
//! them.
//!
//! GUI triggers and JASS code read and write a code's fields through these variables. A variable's name
//! depends only on its own field's path, so adding a field never renames a variable that a trigger uses.
//!
//! A *script* is the save system that is generated for a Warcraft III map, in Lua or in JASS, the game's
//! other language; its fixed part is the *runtime*. A *code* is the text that encodes a player's progress,
//! with the fields that a *schema* declares. *GUI triggers* are logic made in the World Editor, the game's
//! map editor, and a *hook* is a trigger that the script runs during a save or a load. A *slot* is a numbered
//! save on a player's disk, and a *raw code* is the id of an object type.

use std::collections::{HashMap, HashSet};

use savestone_code::parts::Suggestion;

use crate::commands::DEFAULT_NAMESPACE;
use crate::error::{Result, make_unsupported_error};
use crate::settings::{GuiVariables, Settings};

/// The World Editor truncates longer variable names.
const MAX_NAME_LENGTH: usize = 25;
const MAX_VARIABLE_COUNT: usize = 2000;

/// A variable to create in the Trigger Editor.
///
/// ```
/// use savestone_code::Schema;
/// use savestone_warcraft::{Language, build};
///
/// let schema = Schema::parse("name = 'a'\nsecret = 'only for this example'\nfields.wins = { range = [0, 99] }")?;
/// let script = build(&schema, &schema.release("")?.lock, Language::Jass)?;
/// let variable = script.variables.iter().find(|variable| variable.name == "CodeWins").unwrap();
/// assert_eq!(variable.kind, "Integer");
/// assert_eq!(variable.get_jass_type(), "integer");
/// # Ok::<(), savestone_warcraft::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// The name in the editor, without the `udg_` prefix that scripts use.
    pub name: String,
    /// The name of the type in the editor, such as `Integer` or `Unit-Type`.
    pub kind: &'static str,
    /// Whether to tick "Array" in the editor.
    pub is_array: bool,
    /// A one-line description for the map maker.
    pub purpose: String,
}

impl std::fmt::Display for Variable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let type_name = format!("{}{}", self.kind, if self.is_array { " array" } else { "" });
        write!(f, "{:MAX_NAME_LENGTH$}  {type_name:18}  {}", self.name, self.purpose)
    }
}

impl Variable {
    fn new(name: &str, kind: &'static str, is_array: bool, purpose: &str) -> Self {
        Self { name: name.to_owned(), kind, is_array, purpose: purpose.to_owned() }
    }

    /// Returns the JASS type that the editor declares for [`Self::kind`]. Raw codes are `integer`.
    pub fn get_jass_type(&self) -> &'static str {
        match self.kind {
            "Real" => "real",
            "Boolean" => "boolean",
            "String" => "string",
            "Player" => "player",
            "Unit" => "unit",
            "Trigger" => "trigger",
            "Hashtable" => "hashtable",
            _ => "integer",
        }
    }
}

/// The name, after the namespace, of the variable for the hook that receives unknown codes.
const UNKNOWN_CODE_HOOK: &str = "OnUnknownCode";
/// The variables through which triggers register hooks and start a save or a load: the name after the
/// namespace, the type, and the purpose. Only `Heroes` is an array.
const HOOK_VARIABLES: [(&str, &str, &str); 11] = [
    ("OnSave", "Trigger", "yours: fills the variables below"),
    ("OnCheck", "Trigger", "yours: may refuse a load"),
    ("OnLoad", "Trigger", "yours: applies the variables below"),
    (UNKNOWN_CODE_HOOK, "Trigger", "yours: receives a code of another system"),
    ("Veto", "String", "set it in a hook to refuse, with the reason"),
    ("Player", "Player", "whose save or load it is"),
    ("Heroes", "Unit", "in a hook: the player's heroes, from 1"),
    ("Save", "Trigger", "run it to save"),
    ("Load", "Trigger", "run it to load"),
    ("Slot", "Integer", "for those two; 0 is the usual slot"),
    ("Code", "String", "to load; empty for the slot's file"),
];

/// Returns the variable in which plain JASS stores its globals, because a trigger cannot declare any.
pub(crate) fn make_storage_variable() -> Variable {
    Variable::new("SavestoneTable", "Hashtable", false, "the script's own")
}

/// Returns the variables for hooks, followed by those for `fields`.
pub(crate) fn list_variables(namespace: &str, fields: &FieldVariables) -> Vec<Variable> {
    let hook_variables = HOOK_VARIABLES.map(|(name, kind, purpose)| {
        Variable::new(&format!("{namespace}{name}"), kind, name == "Heroes", purpose)
    });
    [&hook_variables[..], &fields.variables].concat()
}

/// Splits the result of [`list_variables`] into the variables that a JASS map creates in the World Editor,
/// and the others. vJASS can declare variables itself, so it needs none by default.
pub(crate) fn select_editor_variables(
    fields: &FieldVariables,
    settings: &Settings,
    is_vjass: bool,
) -> Result<(Vec<Variable>, Vec<Variable>)> {
    let namespace = &settings.namespace;
    let variables = list_variables(namespace, fields);
    let all_names = variables.iter().map(|variable| variable.name.clone());
    let format_name = |name: &str| format!("{namespace}{name}");
    let has_unbound_field = !fields.unbound_names.is_empty();
    let mut selected_names: HashSet<String> = match &settings.gui_variables {
        GuiVariables::Default if is_vjass || !has_unbound_field => HashSet::new(),
        // A map must create each selected variable, so this set cannot grow without breaking existing maps.
        GuiVariables::Default | GuiVariables::All => {
            all_names.filter(|name| *name != format_name(UNKNOWN_CODE_HOOK)).collect()
        }
        GuiVariables::Named(names) => {
            let all_names: Vec<String> = all_names.collect();
            if let Some(name) = names.iter().find(|name| !all_names.contains(name)) {
                let suggestion = Suggestion(name, all_names.iter().map(String::as_str).collect());
                return Err(make_unsupported_error(format_args!(
                    "`gui` names {name:?}, which is not one of its variables{suggestion}"
                )));
            }
            let mut names: HashSet<String> = names.iter().cloned().collect();
            names.insert(format_name("Player"));
            if has_unbound_field && !is_vjass {
                names.extend(["OnSave", "OnLoad"].map(format_name));
                names.extend(fields.unbound_names.iter().cloned());
            }
            names
        }
    };
    if settings.has_unknown_code_trigger || selected_names.contains(&format_name(UNKNOWN_CODE_HOOK)) {
        selected_names.extend([UNKNOWN_CODE_HOOK, "Code", "Player", "Veto"].map(format_name));
    }
    Ok(variables.into_iter().partition(|variable| selected_names.contains(&variable.name)))
}

/// The variables that contain a schema's fields.
#[derive(Default)]
pub(crate) struct FieldVariables {
    /// The runtime identifies a variable by its 1-based index in this list.
    pub variables: Vec<Variable>,
    /// The names of the variables that only a hook can set.
    unbound_names: Vec<String>,
    /// Starts each name.
    name_prefix: String,
    /// The field path and suffix of each variable, by its name in lower case.
    source_by_name: HashMap<String, (Vec<String>, &'static str)>,
}

/// Returns `prefix` followed by the ASCII words of `path` in PascalCase.
fn format_name_stem(prefix: &str, path: &[String]) -> String {
    let mut stem = prefix.to_owned();
    for word in path.iter().flat_map(|name| name.split(|c: char| !c.is_ascii_alphanumeric())) {
        if let Some((initial, rest)) = word.split_at_checked(1) {
            stem += &initial.to_ascii_uppercase();
            stem += rest;
        }
    }
    stem
}

/// Returns [`Variable::purpose`] for a field. It is written to a script comment and to a terminal, so special
/// characters in `path` are replaced.
fn format_purpose(path: &[String], suffix: &str) -> String {
    let sanitize = |c: char| if c.is_alphanumeric() || "._- ".contains(c) { c } else { '?' };
    let field_name: String = path.join(".").chars().map(sanitize).collect();
    match suffix {
        "_Count" => format!("the length of {field_name}"),
        "_Present" => format!("whether there is {field_name}"),
        _ => field_name,
    }
}

impl FieldVariables {
    /// Returns an empty list, whose names will start with `Code`, or with `ProfileCode` in the namespace
    /// `Profile`.
    pub fn new(namespace: &str) -> Self {
        let namespace = if namespace == DEFAULT_NAMESPACE { "" } else { namespace };
        Self { name_prefix: format!("{namespace}Code"), ..Self::default() }
    }

    /// Adds a variable of type `editor_type` for the field at `path`, and returns its 1-based index.
    pub fn add_variable(
        &mut self,
        path: &[String],
        suffix: &'static str,
        editor_type: &'static str,
        is_array: bool,
        is_unbound: bool,
    ) -> Result<i32> {
        if self.variables.len() == MAX_VARIABLE_COUNT {
            return Err(make_unsupported_error("it has more than 2,000 fields"));
        }
        let name = self.format_name(path, suffix);
        let previous_source = self.source_by_name.insert(name.to_ascii_lowercase(), (path.to_vec(), suffix));
        if let Some((other_path, _)) = previous_source {
            return Err(make_unsupported_error(format_args!(
                "{:?} and {:?} would share the variable {name}; rename one",
                other_path.join("."),
                path.join(".")
            )));
        }
        if is_unbound {
            self.unbound_names.push(name.clone());
        }
        let purpose = format_purpose(path, suffix);
        self.variables.push(Variable { name, kind: editor_type, is_array, purpose });
        Ok(self.variables.len() as i32)
    }

    fn format_name(&self, path: &[String], suffix: &str) -> String {
        let stem = format_name_stem(&self.name_prefix, path);
        // Directly nested lists have the same path and suffix, so they are numbered: `_Count`, `_Count2`.
        let nesting_depth = self
            .source_by_name
            .values()
            .filter(|(other_path, other_suffix)| other_path == path && *other_suffix == suffix)
            .count();
        let mut ending = suffix.to_owned();
        if nesting_depth > 0 {
            ending += &(nesting_depth + 1).to_string();
        }
        // A hash of the path keeps the name unique if the stem is truncated or omits non-ASCII characters.
        if stem.len() + ending.len() > MAX_NAME_LENGTH || !path.iter().all(|name| name.is_ascii()) {
            ending += &blake3::hash(path.join("\n").as_bytes()).to_hex()[..5];
        }
        let stem_length = stem.len().min(MAX_NAME_LENGTH - ending.len());
        format!("{}{ending}", &stem[..stem_length])
    }

    /// Returns the Lua source of a getter and a setter for integers, reals and strings. Each takes a
    /// variable's 1-based index and an array index. Booleans are accessed as the integers 0 and 1.
    pub fn generate_accessors(&self) -> String {
        const PARAMETERS: &str = "---@param variable integer\n---@param index integer";
        let mut lua = String::new();
        for (name, lua_type, fallback_value, jass_types) in [
            ("Integer", "integer", "0", &["integer", "boolean"][..]),
            ("Real", "number", "0.0", &["real"]),
            ("String", "string", "\"\"", &["string"]),
        ] {
            let mut getter_body = String::new();
            let mut setter_body = String::new();
            for (number, variable) in (1..).zip(&self.variables) {
                if !jass_types.contains(&variable.get_jass_type()) {
                    continue;
                }
                let target =
                    format!("udg_{}{}", variable.name, if variable.is_array { "[index]" } else { "" });
                let is_boolean = variable.kind == "Boolean";
                let read_value = if is_boolean { format!("boolToInt({target})") } else { target.clone() };
                let written_value = if is_boolean { "value == 1" } else { "value" };
                getter_body += &format!("  if variable == {number} then return {read_value} end\n");
                setter_body += &format!("  if variable == {number} then {target} = {written_value} end\n");
            }
            lua += &format!("{PARAMETERS}\n---@return {lua_type}\nfunction get{name}(variable, index)\n");
            lua += &format!("{getter_body}  return {fallback_value}\nend\n");
            lua += &format!("{PARAMETERS}\n---@param value {lua_type}\n");
            lua += &format!("function set{name}(variable, index, value)\n{setter_body}end\n");
        }
        lua
    }
}
