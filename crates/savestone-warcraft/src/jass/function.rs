//! The state for compiling one Lua function: its locals, its `return` handling, and its output.
//!
//! One Lua function becomes one JASS function, plus one for each sliced loop. `expression.rs` and
//! `statement.rs` add the methods that compile its body.
//!
//! The game terminates a thread that runs too many operations. A *cost* is an upper bound on that count. A
//! *sliced* loop is a separate function that runs a limited number of iterations in each new thread. Threads
//! have no arguments or results, so they exchange values in *registers*, which are reserved global slots.
//!
//! JASS is Warcraft III's own script language. A *handle* is its reference to a game object, such as a unit.

use std::collections::{BTreeMap, BTreeSet};

use super::code::{Code, JassType, Result, Signature};
use super::declarations::{Declarations, format_local_name};
use super::storage::{RESULT_REGISTER, STATUS_REGISTER, Storage};
use super::value::Value;

/// The limit for the cost of any function. The game allows about 300,000 operations in a thread.
const MAX_THREAD_COST: u64 = 140_000;

/// The operations on the entire program that compiling one function requires.
pub(super) trait Linker {
    /// Compiles the Lua function `name` if that has not started, and returns its cost. Returns `None` if its
    /// compilation is in progress, which means that the call is recursive.
    fn require_function(&mut self, name: &str) -> Result<Option<u64>>;

    /// Requests the wrapper that calls the Lua function `name` in a new thread, and returns its JASS name.
    fn require_thread_wrapper(&mut self, name: &str) -> String;

    /// Appends a JASS function definition to the output.
    fn add_definition(&mut self, definition: &str);
}

/// The state of the JASS function that is being generated.
#[derive(Default)]
pub(super) struct OutputFunction {
    /// The JASS names of the locals and parameters that it uses.
    pub used_locals: BTreeSet<String>,
    pub is_loop_slice: bool,
    pub has_return: bool,
}

pub(super) struct FunctionCompiler<'a> {
    pub declarations: &'a Declarations<'a>,
    pub linker: &'a mut dyn Linker,
    pub lua_name: &'a str,
    pub return_type: Option<JassType>,
    /// The type of every local so far, by JASS name. JASS has no block scope, so a name has only one type.
    pub local_types: BTreeMap<String, JassType>,
    /// The JASS names of the locals that are in scope, in order of declaration.
    pub locals_in_scope: Vec<String>,
    pub sliced_loop_count: usize,
    pub output: OutputFunction,
}

impl<'a> FunctionCompiler<'a> {
    pub fn new(
        declarations: &'a Declarations<'a>,
        linker: &'a mut dyn Linker,
        lua_name: &'a str,
        signature: &Signature,
    ) -> Self {
        let local_types: BTreeMap<_, _> = signature.parameters.iter().cloned().collect();
        Self {
            declarations,
            linker,
            lua_name,
            return_type: signature.return_type,
            locals_in_scope: local_types.keys().cloned().collect(),
            local_types,
            sliced_loop_count: 0,
            output: OutputFunction::default(),
        }
    }

    pub fn get_storage(&self) -> &'a Storage {
        &self.declarations.storage
    }

    /// Brings a local into scope, appends its initialization to `code`, and returns its JASS name.
    pub fn declare_local(&mut self, lua_name: &str, value: &Value, code: &mut Code) -> Result<String> {
        let name = format_local_name(lua_name);
        let declared_type = *self.local_types.entry(name.clone()).or_insert(value.jass_type);
        if self.locals_in_scope.contains(&name) || declared_type != value.jass_type {
            return Err(format!("the local {lua_name} shadows another, or was declared with another type"));
        }
        self.locals_in_scope.push(name.clone());
        self.output.used_locals.insert(name.clone());
        code.push_line(format!("set {name} = {}", value.text), value.cost + 1);
        Ok(name)
    }

    /// Appends a `return` to `code`. A loop slice passes `value` and the status -1 to its caller in
    /// registers.
    pub fn emit_return(&mut self, value: Option<&Value>, code: &mut Code) {
        let (text, cost) = value.map_or(("", 0), |value| (&value.text, value.cost));
        self.output.has_return = true;
        if !self.output.is_loop_slice {
            code.push_line(format!("return {text}").trim_end(), cost + 2);
            return;
        }
        if let Some(return_type) = self.return_type {
            let result_register = self.get_storage().get_scalar_slot(return_type, RESULT_REGISTER);
            code.push_line(result_register.format_store(text), cost + result_register.get_access_cost());
        }
        let status_register = self.get_storage().get_scalar_slot("integer", STATUS_REGISTER);
        code.push_line(status_register.format_store("-1"), status_register.get_access_cost() + 2);
        code.push_line("return", 1);
    }

    /// Outputs a JASS function that declares the used locals and runs `body`. Returns its cost, or an error
    /// if that exceeds `MAX_THREAD_COST`.
    pub fn emit_function(&mut self, jass_name: &str, signature: &Signature, body: &Code) -> Result<u64> {
        let is_parameter =
            |name: &String| signature.parameters.iter().any(|(parameter, _)| parameter == name);
        let locals: Vec<&String> =
            self.output.used_locals.iter().filter(|name| !is_parameter(name)).collect();
        let mut code = Code { text: String::new(), cost: 2 + signature.parameters.len() as u64 };
        for &local in &locals {
            code.push_line(format!("local {} {local}", self.local_types[local]), 1);
        }
        code.append(body);
        // The game does not reuse a handle's id if a local still refers to it when the function ends.
        if signature.return_type.is_none() {
            for &local in &locals {
                if !matches!(self.local_types[local], "integer" | "real" | "boolean" | "string") {
                    code.push_line(format!("set {local} = null"), 2);
                }
            }
        }
        if code.cost > MAX_THREAD_COST {
            return Err(format!(
                "{jass_name} might take {} operations, and the limit is {MAX_THREAD_COST}",
                code.cost
            ));
        }
        self.linker.add_definition(&signature.format_function(jass_name, &code));
        Ok(code.cost)
    }
}
