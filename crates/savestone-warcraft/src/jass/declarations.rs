//! Builds the symbol table from the top-level Lua statements, and assigns storage to each global.
//!
//! A global's type follows from its initializer. The types of functions and natives (the game's built-in
//! functions) come from `---@param`, `---@return` and `---@type` annotations.
//!
//! This is the first pass of the compiler from Lua to JASS, Warcraft III's own script language. The output
//! cannot declare globals, so they share one hashtable, and in vJASS also one integer array (see
//! `storage.rs`). A *slot* is the index of a scalar global in that storage; the first `REGISTER_COUNT`
//! slots are reserved for passing values between threads.

use std::collections::HashMap;

use full_moon::ast::{Assignment, Ast, Block, Expression, FunctionDeclaration, Stmt};
use full_moon::node::Node;

use super::code::{JassType, Result, Signature};
use super::storage::{REGISTER_COUNT, Storage};
use crate::variables::Variable;

/// The types that have the same name in annotations and in JASS.
const SHARED_TYPE_NAMES: [JassType; 13] = [
    "integer",
    "boolean",
    "string",
    "player",
    "unit",
    "item",
    "group",
    "trigger",
    "unittype",
    "playerstate",
    "mapcontrol",
    "playerslotstate",
    "playerunitevent",
];

/// The dialect of a script, and the names that it shares with the map.
pub(crate) struct JassTarget<'a> {
    pub namespace: &'a str,
    /// Whether the output is a library for the preprocessor JassHelper, which can declare globals.
    pub is_vjass: bool,
    /// The `udg_` variables of the program that the map maker creates in the World Editor.
    pub editor_variables: &'a [Variable],
    /// Its other `udg_` variables. vJASS declares them without the prefix, and plain JASS hides them.
    pub script_variables: &'a [Variable],
}

pub(super) enum Global<'a> {
    /// An upper-case name. Its expression is inlined at each use.
    Constant(&'a Expression),
    /// A variable whose initial value is 0, `false` or the empty string.
    Scalar { jass_type: JassType, slot: usize },
    /// A fixed-length integer array, stored as a range of the shared integer array `jass_name`.
    FixedArray { jass_name: String, start_index: usize },
    /// Any other array, stored in the shared hashtable.
    HashtableArray { element_type: JassType, array_number: usize },
    /// A JASS global, with its name in JASS.
    External { jass_type: JassType, jass_name: String },
    /// A function of the game.
    Native { return_type: Option<JassType> },
}

pub(super) struct Declarations<'a> {
    pub globals: HashMap<String, Global<'a>>,
    /// The signature and body of each Lua function.
    pub functions: HashMap<String, (Signature, &'a Block)>,
    pub storage: Storage,
    /// The first unassigned scalar slot, which is also an index of the shared integer array.
    next_slot: usize,
    array_count: usize,
}

/// Returns the tokens of `node`, concatenated without comments and whitespace.
pub(super) fn get_source_text(node: &impl Node) -> String {
    let mut tokens: Vec<_> = node.tokens().collect();
    tokens.sort_by_key(|token| token.token().start_position().bytes());
    tokens.iter().map(|token| token.token().to_string()).collect()
}

/// Returns the JASS name of a Lua local or parameter. The prefix avoids JASS keywords and type names.
pub(super) fn format_local_name(lua_name: &str) -> String {
    format!("l_{}", if lua_name == "_" { "loopCounter" } else { lua_name.trim_start_matches('_') })
}

/// Converts a type in an annotation to a JASS type. An array type converts to its element type.
fn parse_type(lua_type: &str) -> Result<JassType> {
    if lua_type == "number" {
        return Ok("real");
    }
    let element_type = lua_type.trim_end_matches("[]");
    let jass_type = SHARED_TYPE_NAMES.into_iter().find(|&name| name == element_type);
    jass_type.ok_or_else(|| format!("the type {lua_type} has no JASS equivalent"))
}

/// Returns the text after `---@{tag}` in each such comment before `statement`.
fn list_annotations(statement: &Stmt, tag: &str) -> Vec<String> {
    let (leading_trivia, _) = statement.surrounding_trivia();
    let comments = leading_trivia.into_iter().map(ToString::to_string);
    comments
        .filter_map(|comment| Some(comment.strip_prefix("---@")?.strip_prefix(tag)?.trim().to_owned()))
        .collect()
}

/// Returns the name and value of an assignment to a single variable.
fn split_assignment(assignment: &Assignment) -> Result<(String, &Expression)> {
    let name = get_source_text(assignment.variables());
    match assignment.expressions().iter().next() {
        Some(value) if assignment.variables().len() == 1 => Ok((name, value)),
        _ => Err(format!("the assignment to {name} must have exactly one target")),
    }
}

impl<'a> Declarations<'a> {
    /// Collects the annotated names in `natives`, the variables of `target`, and the definitions in `program`.
    pub fn from_sources(natives: &Ast, program: &'a Ast, target: &JassTarget) -> Result<Self> {
        let mut declarations = Self {
            globals: HashMap::new(),
            functions: HashMap::new(),
            storage: Storage::new(target.namespace, target.is_vjass),
            next_slot: REGISTER_COUNT,
            array_count: 0,
        };
        for statement in natives.nodes().stmts() {
            if let Stmt::Assignment(assignment) = statement
                && let [lua_type] = &list_annotations(statement, "type")[..]
            {
                declarations.add_native(assignment, lua_type)?;
            }
        }
        declarations.add_variables(target);
        for statement in program.nodes().stmts() {
            match statement {
                Stmt::Assignment(assignment) => declarations.add_global(assignment)?,
                Stmt::FunctionDeclaration(function) => declarations.add_function(statement, function)?,
                other => return Err(format!("unsupported top-level statement: {other}")),
            }
        }
        Ok(declarations)
    }

    fn add_variables(&mut self, target: &JassTarget) {
        for variable in target.editor_variables {
            let jass_name = format!("udg_{}", variable.name);
            self.globals.insert(
                jass_name.clone(),
                Global::External { jass_type: variable.get_jass_type(), jass_name },
            );
        }
        for variable in target.script_variables {
            let jass_type = variable.get_jass_type();
            let global = if target.is_vjass {
                Global::External { jass_type, jass_name: variable.name.clone() }
            } else if variable.is_array {
                self.allocate_array(jass_type)
            } else {
                self.allocate_scalar(jass_type)
            };
            self.globals.insert(format!("udg_{}", variable.name), global);
        }
    }

    fn add_native(&mut self, assignment: &Assignment, lua_type: &str) -> Result<()> {
        let (name, _) = split_assignment(assignment)?;
        let global = match lua_type.strip_prefix("fun(") {
            Some(signature) => match signature.split_once("): ") {
                Some((_, return_type)) => Global::Native { return_type: Some(parse_type(return_type)?) },
                None => Global::Native { return_type: None },
            },
            None => Global::External { jass_type: parse_type(lua_type)?, jass_name: name.clone() },
        };
        self.globals.insert(name, global);
        Ok(())
    }

    /// Reserves `count` consecutive slots and returns the first.
    fn allocate_slots(&mut self, count: usize) -> usize {
        let first_slot = self.next_slot;
        self.next_slot += count;
        first_slot
    }

    fn allocate_scalar(&mut self, jass_type: JassType) -> Global<'a> {
        Global::Scalar { jass_type, slot: self.allocate_slots(1) }
    }

    fn allocate_array(&mut self, element_type: JassType) -> Global<'a> {
        self.array_count += 1;
        Global::HashtableArray { element_type, array_number: self.array_count }
    }

    fn add_global(&mut self, assignment: &'a Assignment) -> Result<()> {
        let (name, initializer) = split_assignment(assignment)?;
        let global = match &*get_source_text(initializer) {
            _ if name == name.to_uppercase() => Global::Constant(initializer),
            "0" => self.allocate_scalar("integer"),
            "false" => self.allocate_scalar("boolean"),
            "\"\"" => self.allocate_scalar("string"),
            "newIntegerArray()" => self.allocate_array("integer"),
            "newStringArray()" => self.allocate_array("string"),
            "newUnitArray()" => self.allocate_array("unit"),
            other => {
                let length_text =
                    other.strip_prefix("newIntegerArray(").and_then(|rest| rest.strip_suffix(')'));
                let Some(Ok(length)) = length_text.map(str::parse) else {
                    return Err(format!(
                        "the global {name} must be initialized to 0, false, \"\" or a new array, not {other}"
                    ));
                };
                match self.storage.integer_array.clone() {
                    Some(jass_name) => {
                        Global::FixedArray { jass_name, start_index: self.allocate_slots(length) }
                    }
                    None => self.allocate_array("integer"),
                }
            }
        };
        self.check_name_is_unused(&name)?;
        self.globals.insert(name, global);
        Ok(())
    }

    fn add_function(&mut self, statement: &Stmt, function: &'a FunctionDeclaration) -> Result<()> {
        let name = get_source_text(function.name());
        let parameter_annotations = list_annotations(statement, "param");
        let mut signature = Signature::default();
        for parameter in function.body().parameters() {
            let parameter_name = get_source_text(parameter);
            let lua_type = parameter_annotations
                .iter()
                .find_map(|annotation| annotation.strip_prefix(&parameter_name)?.strip_prefix(' '))
                .ok_or_else(|| {
                    format!("the parameter {parameter_name} of {name} has no @param annotation")
                })?;
            signature.parameters.push((format_local_name(&parameter_name), parse_type(lua_type)?));
        }
        if let Some(lua_type) = list_annotations(statement, "return").first() {
            signature.return_type = Some(parse_type(lua_type)?);
        }
        self.check_name_is_unused(&name)?;
        self.functions.insert(name, (signature, function.body().block()));
        Ok(())
    }

    fn check_name_is_unused(&self, name: &str) -> Result<()> {
        if self.globals.contains_key(name) || self.functions.contains_key(name) {
            return Err(format!("{name} is declared twice"));
        }
        Ok(())
    }
}
