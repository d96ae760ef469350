//! Compiles the Lua functions that are reachable from the entry point, and links them into one JASS script.
//!
//! A function is compiled at its first use, so each definition precedes its direct callers. A call in a new
//! thread goes through two generated functions: `<name>_call` stores the arguments in registers and starts
//! `<name>_thread` by name, which calls the function and stores its result.
//!
//! JASS is Warcraft III's own script language, and the Lua is the save system. The game terminates a thread
//! that executes too many operations, so an expensive or recursive function is called in a new one, which
//! `ExecuteFunc` runs to completion. A function's *cost* is an upper bound on its operation count.
//! *Registers* are reserved global variables, numbered by `slot`.

use std::collections::{BTreeSet, HashMap};

use super::code::{Code, Result, Signature};
use super::declarations::{Declarations, JassTarget};
use super::function::{FunctionCompiler, Linker};
use super::storage::{RESULT_REGISTER, Storage};

/// The Lua function that initializes the runtime.
const ENTRY_POINT: &str = "setUpRuntime";

struct Compiler<'a> {
    declarations: &'a Declarations<'a>,
    /// The cost of each Lua function, or `None` while it is being compiled.
    cost_by_function: HashMap<String, Option<u64>>,
    /// The Lua functions that are called in a new thread.
    threaded_functions: BTreeSet<String>,
    /// The JASS of the functions that have been compiled.
    definitions: String,
}

impl Linker for Compiler<'_> {
    fn require_function(&mut self, name: &str) -> Result<Option<u64>> {
        if let Some(&cost) = self.cost_by_function.get(name) {
            return Ok(cost);
        }
        self.cost_by_function.insert(name.to_owned(), None);
        let declarations = self.declarations;
        let (signature, block) = &declarations.functions[name];
        let mut function = FunctionCompiler::new(declarations, self, name, signature);
        let body = function.compile_block(block).map_err(|error| format!("in {name}: {error}"))?;
        let prefix = &declarations.storage.function_prefix;
        let cost = function.emit_function(&format!("{prefix}{name}"), signature, &body)?;
        self.cost_by_function.insert(name.to_owned(), Some(cost));
        Ok(Some(cost))
    }

    fn require_thread_wrapper(&mut self, name: &str) -> String {
        self.threaded_functions.insert(name.to_owned());
        format!("{}{name}_call", self.declarations.storage.function_prefix)
    }

    fn add_definition(&mut self, definition: &str) {
        self.definitions += definition;
    }
}

/// Returns the definition of `<name>_call`. It calls no generated function directly, so it can precede them.
fn generate_thread_wrapper(name: &str, signature: &Signature, storage: &Storage) -> String {
    let prefix = &storage.function_prefix;
    let mut body = Code::default();
    for (slot, (parameter, jass_type)) in signature.parameters.iter().enumerate() {
        body.push_line(storage.get_scalar_slot(jass_type, slot).format_store(parameter), 0);
    }
    body.push_line(format!("call ExecuteFunc(\"{prefix}{name}_thread\")"), 0);
    if let Some(return_type) = signature.return_type {
        let result_register = storage.get_scalar_slot(return_type, RESULT_REGISTER);
        body.push_line(format!("return {}", result_register.format_load()), 0);
    }
    signature.format_function(&format!("{prefix}{name}_call"), &body)
}

/// Returns the definition of `<name>_thread`, which must follow the definition of the function `name`.
fn generate_thread_entry(name: &str, signature: &Signature, storage: &Storage) -> String {
    let prefix = &storage.function_prefix;
    let mut arguments = Vec::new();
    for (slot, (_, jass_type)) in signature.parameters.iter().enumerate() {
        arguments.push(storage.get_scalar_slot(jass_type, slot).format_load());
    }
    let call = format!("{prefix}{name}({})", arguments.join(", "));
    let statement = match signature.return_type {
        Some(jass_type) => storage.get_scalar_slot(jass_type, RESULT_REGISTER).format_store(&call),
        None => format!("call {call}"),
    };
    let mut body = Code::default();
    body.push_line(statement, 0);
    Signature::default().format_function(&format!("{prefix}{name}_thread"), &body)
}

/// Wraps `functions` in a vJASS library that declares the script's storage and its own variables.
fn format_library(target: &JassTarget, storage: &Storage, initializer_name: &str, functions: &str) -> String {
    let mut globals = format!("  hashtable {} = null\n", storage.hashtable);
    if let Some(integer_array) = &storage.integer_array {
        globals += &format!("  integer array {integer_array}\n");
    }
    for variable in target.script_variables {
        let jass_type = variable.get_jass_type();
        let initial_value = match jass_type {
            "integer" => "0",
            "real" => "0.0",
            "boolean" => "false",
            "string" => "\"\"",
            _ => "null",
        };
        globals += &if variable.is_array {
            format!("  {jass_type} array {}\n", variable.name)
        } else {
            format!("  {jass_type} {} = {initial_value}\n", variable.name)
        };
    }
    let namespace = target.namespace;
    format!(
        "library {namespace} initializer {initializer_name}\nglobals\n{globals}endglobals\n{functions}endlibrary\n"
    )
}

/// Compiles `program_source` to JASS. `natives_source` declares the game's functions. Fails for unsupported
/// Lua, or a function whose cost is too high.
pub(crate) fn compile_to_jass(
    natives_source: &str,
    program_source: &str,
    target: &JassTarget,
) -> Result<String> {
    let parse_lua = |source| full_moon::parse(source).map_err(|errors| format!("{errors:?}"));
    let natives = parse_lua(natives_source)?;
    let program = parse_lua(program_source)?;
    let declarations = &Declarations::from_sources(&natives, &program, target)?;
    let storage = &declarations.storage;
    let mut compiler = Compiler {
        declarations,
        cost_by_function: HashMap::new(),
        threaded_functions: BTreeSet::new(),
        definitions: String::new(),
    };
    compiler.require_function(ENTRY_POINT)?;
    let hashtable = &storage.hashtable;
    let mut initializer_body = Code::default();
    initializer_body
        .push_line(format!("if {hashtable} == null then\n  set {hashtable} = InitHashtable()\nendif"), 0);
    initializer_body.push_line(format!("call {}()", compiler.require_thread_wrapper(ENTRY_POINT)), 0);
    // The World Editor calls `InitTrig_<name>` at map start, for a trigger with that name.
    let initializer_name = if target.is_vjass {
        format!("{}initialize", storage.function_prefix)
    } else {
        format!("InitTrig_{}", target.namespace)
    };
    let initializer = Signature::default().format_function(&initializer_name, &initializer_body);

    let mut thread_wrappers = String::new();
    let mut thread_entries = String::new();
    for name in &compiler.threaded_functions {
        let (signature, _) = &declarations.functions[name];
        thread_wrappers += &generate_thread_wrapper(name, signature, storage);
        thread_entries += &generate_thread_entry(name, signature, storage);
    }
    let handle_setters = storage.generate_handle_setters();
    let functions =
        [handle_setters, thread_wrappers, compiler.definitions, thread_entries, initializer].concat();
    Ok(if target.is_vjass {
        format_library(target, storage, &initializer_name, &functions)
    } else {
        functions
    })
}
