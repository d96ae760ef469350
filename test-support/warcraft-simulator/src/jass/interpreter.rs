//! Executes parsed JASS with the game's semantics: integers wrap and division truncates. It panics on an
//! uninitialized local, a division by zero, an index outside an array, or a thread with too many operations.
//!
//! The operation count models the game's bytecode: one for each value, store, jump and label, one for each
//! argument in both the caller and the callee, and a push and a pop for each binary operator.
//!
//! JASS is Warcraft III's own script language, and each simulated `Client` (a player's computer) has one
//! engine. A *thread* is a call that runs to completion with its own operation count, started by an event or
//! by `ExecuteFunc`. A *native* is a built-in function of the game. A *preload file* is a script on a
//! player's disk, and a *desync* is a difference between the clients' game states.

use std::borrow::Cow;
use std::cell::RefCell;

use foldhash::HashMap;

use super::libraries::expand_libraries;
use super::parser::{Callee, Expression, Function, Statement, Variable, parse_script};
use crate::client::{Client, ScriptEngine};
use crate::map::Map;
use crate::natives::CONSTANTS;
use crate::value::Value;

/// Half of what the game is believed to allow.
const MAX_THREAD_OPERATIONS: u64 = 150_000;
const ARRAY_LENGTH: usize = 32_768;
const MAX_STRING_BYTES: usize = 4096;
const MAX_NATIVE_ARGUMENTS: usize = 5;

pub(crate) struct JassEngine {
    functions: Vec<Function>,
    function_index_by_name: HashMap<String, usize>,
    global_index_by_name: HashMap<String, usize>,
    /// The names of the functions that run during map initialization, in order.
    initializer_names: Vec<String>,
    /// The elements of each global. A scalar is stored as one element.
    globals: RefCell<Vec<Vec<Value>>>,
    /// The entries of all hashtables, by handle, parent key and child key.
    hashtables: RefCell<HashMap<(usize, i32, i32), Value>>,
}

/// Runs the first function in `script`. It does not count as a thread, because only one client runs it.
pub(crate) fn run_preload_file(client: &mut Client, script: &str) {
    let map = Map { script: script.to_owned(), is_jass: true, has_jass_helper: false, variables: Vec::new() };
    JassEngine::new(&map).run_thread(client, 0);
}

impl JassEngine {
    pub fn new(map: &Map) -> Self {
        let mut global_index_by_name = HashMap::default();
        let mut globals = Vec::new();
        for variable in &map.variables {
            let length = if variable.is_array { ARRAY_LENGTH } else { 1 };
            global_index_by_name.insert(format!("udg_{}", variable.name), globals.len());
            globals.push(vec![Value::get_default(variable.jass_type); length]);
        }
        for (name, handle) in CONSTANTS {
            global_index_by_name.insert(name.to_owned(), globals.len());
            globals.push(vec![Value::Handle(handle)]);
        }
        let mut script = Cow::Borrowed(&map.script);
        let mut initializer_names = Vec::new();
        if map.has_jass_helper {
            let expansion = expand_libraries(&map.script);
            for global in expansion.globals {
                let length = if global.is_array { ARRAY_LENGTH } else { 1 };
                let previous_index = global_index_by_name.insert(global.name, globals.len());
                assert!(previous_index.is_none(), "a global is declared twice");
                globals.push(vec![global.initial_value; length]);
            }
            script = Cow::Owned(expansion.script);
            initializer_names = expansion.initializer_names;
        }
        let functions = parse_script(&script, &global_index_by_name);
        // JassHelper runs the initializers of libraries before those of triggers.
        let function_names = functions.iter().map(|function| function.name.clone());
        initializer_names.extend(function_names.filter(|name| name.starts_with("InitTrig_")));
        Self {
            initializer_names,
            function_index_by_name: functions.iter().map(|function| function.name.clone()).zip(0..).collect(),
            functions,
            global_index_by_name,
            globals: RefCell::new(globals),
            hashtables: RefCell::default(),
        }
    }

    /// Returns the index of the editor variable `name`, or else of the vJASS global without its prefix.
    fn find_variable_index(&self, name: &str) -> usize {
        let find_index = |name: &str| self.global_index_by_name.get(name).copied();
        let index = find_index(name).or_else(|| find_index(name.strip_prefix("udg_")?));
        index.unwrap_or_else(|| panic!("the map has no variable {name}"))
    }

    fn run_function_by_name(&self, client: &mut Client, name: &str) {
        let Some(&function_index) = self.function_index_by_name.get(name) else {
            panic!("the function {name} does not exist, which crashes the game");
        };
        self.run_function(client, function_index);
    }

    /// Runs a function to completion with a new operation count.
    fn run_thread(&self, client: &mut Client, function_index: usize) {
        let mut thread =
            Thread { engine: self, client, operation_count: 0, stack: Vec::new(), frame_start: 0 };
        thread.call_function(function_index, 0);
        let operation_count = thread.operation_count;
        assert!(
            operation_count <= MAX_THREAD_OPERATIONS,
            "{} took {operation_count} operations, and the limit is {MAX_THREAD_OPERATIONS}",
            self.functions[function_index].name
        );
        client.max_thread_operation_count = client.max_thread_operation_count.max(operation_count);
        client.total_operation_count += operation_count;
    }
}

impl ScriptEngine for JassEngine {
    fn initialize_map(&self, client: &mut Client, _: &Map) {
        for name in &self.initializer_names {
            self.run_function_by_name(client, name);
        }
    }

    fn run_function(&self, client: &mut Client, function: usize) {
        // The count is shared state, so a thread that starts on only some clients is detected as a desync.
        client.state.jass_thread_count += 1;
        self.run_thread(client, function);
    }

    fn get_global(&self, _: &mut Client, name: &str, index: Option<i32>) -> Value {
        self.globals.borrow()[self.find_variable_index(name)][index.unwrap_or(0) as usize].clone()
    }

    fn set_global(&self, _: &mut Client, name: &str, index: Option<i32>, value: Value) {
        self.globals.borrow_mut()[self.find_variable_index(name)][index.unwrap_or(0) as usize] = value;
    }

    fn run_lua(&self, _: &mut Client, _: &str) -> Value {
        panic!("cannot run Lua in a JASS map")
    }
}

struct Thread<'a> {
    engine: &'a JassEngine,
    client: &'a mut Client,
    operation_count: u64,
    /// The parameters and locals of all active calls. `None` is an uninitialized local.
    stack: Vec<Option<Value>>,
    /// The index in `stack` of the current function's first parameter or local.
    frame_start: usize,
}

enum ControlFlow {
    Continue,
    ExitLoop,
    Return(Value),
}

/// Applies any binary operator except `and` and `or`. Panics on operand types that it does not support.
fn apply_operator(operator: &str, left: &Value, right: &Value) -> Value {
    use Value::{Boolean, Integer, Null, Real, Text};
    match (operator.as_bytes(), left, right) {
        (b"+", Integer(a), Integer(b)) => Integer(a.wrapping_add(*b)),
        (b"-", Integer(a), Integer(b)) => Integer(a.wrapping_sub(*b)),
        (b"*", Integer(a), Integer(b)) => Integer(a.wrapping_mul(*b)),
        (b"/", Integer(a), Integer(b)) => Integer(a.wrapping_div(*b)),
        (b"==", ..) => Boolean(left == right),
        (b"!=", ..) => Boolean(left != right),
        (b"<", Integer(a), Integer(b)) => Boolean(a < b),
        (b">", Integer(a), Integer(b)) => Boolean(a > b),
        (b"<=", Integer(a), Integer(b)) => Boolean(a <= b),
        (b">=", Integer(a), Integer(b)) => Boolean(a >= b),
        (b"+", Null, Null) => Null,
        (b"+", Text(_) | Null, _) => {
            let text = [left.as_bytes(), right.as_bytes()].concat();
            assert!(text.len() <= MAX_STRING_BYTES, "a string exceeds {MAX_STRING_BYTES} bytes");
            Text(text.into())
        }
        (b"+", Real(a), Real(b)) => Real(a + b),
        (b"-", Real(a), Real(b)) => Real(a - b),
        (b"*", Real(a), Real(b)) => Real(a * b),
        (b"/", Real(a), Real(b)) if *b != 0.0 => Real(a / b),
        (b"<", Real(a), Real(b)) => Boolean(a < b),
        (b">", Real(a), Real(b)) => Boolean(a > b),
        (b"<=", Real(a), Real(b)) => Boolean(a <= b),
        (b">=", Real(a), Real(b)) => Boolean(a >= b),
        _ => panic!("invalid operation: {left:?} {operator} {right:?}"),
    }
}

impl Thread<'_> {
    /// Calls a script function whose `argument_count` arguments are at the top of the stack.
    fn call_function(&mut self, function_index: usize, argument_count: usize) -> Value {
        let function = &self.engine.functions[function_index];
        assert_eq!(argument_count, function.parameter_count, "wrong argument count for {}", function.name);
        let caller_frame_start = self.frame_start;
        self.frame_start = self.stack.len() - argument_count;
        self.stack.resize(self.frame_start + function.frame_size, None);
        self.operation_count += 1 + function.frame_size as u64;
        let control_flow = self.execute_block(&function.body);
        self.stack.truncate(self.frame_start);
        self.frame_start = caller_frame_start;
        match control_flow {
            ControlFlow::Return(value) => value,
            _ if function.has_return_type => panic!("{} ended without returning a value", function.name),
            _ => Value::Null,
        }
    }

    fn evaluate_array_index(&mut self, global_index: usize, index: &Expression) -> usize {
        let index = self.evaluate_expression(index).as_integer() as usize;
        let is_array = self.engine.globals.borrow()[global_index].len() > 1;
        assert!(is_array && index < ARRAY_LENGTH, "the index {} is out of bounds", index as i32);
        index
    }

    fn execute_block(&mut self, statements: &[Statement]) -> ControlFlow {
        for statement in statements {
            self.operation_count += 1;
            let control_flow = match statement {
                Statement::Set(variable, expression) => {
                    let value = self.evaluate_expression(expression);
                    self.assign_variable(variable, value);
                    continue;
                }
                Statement::Call(call) => {
                    self.evaluate_expression(call);
                    continue;
                }
                Statement::If(branches) => self.execute_if(branches),
                Statement::Loop(body) => self.execute_loop(body),
                Statement::ExitWhen(condition) => {
                    if !self.evaluate_expression(condition).as_boolean() {
                        continue;
                    }
                    ControlFlow::ExitLoop
                }
                Statement::Return(Some(expression)) => {
                    ControlFlow::Return(self.evaluate_expression(expression))
                }
                Statement::Return(None) => ControlFlow::Return(Value::Null),
            };
            if !matches!(control_flow, ControlFlow::Continue) {
                return control_flow;
            }
        }
        ControlFlow::Continue
    }

    #[inline]
    fn assign_variable(&mut self, variable: &Variable, value: Value) {
        match variable {
            Variable::Local(local_index) => self.stack[self.frame_start + local_index] = Some(value),
            Variable::Global(global_index) => self.engine.globals.borrow_mut()[*global_index][0] = value,
            Variable::Element(global_index, index) => {
                self.operation_count += 2;
                let index = self.evaluate_array_index(*global_index, index);
                self.engine.globals.borrow_mut()[*global_index][index] = value;
            }
        }
    }

    #[inline]
    fn execute_if(&mut self, branches: &[(Expression, Vec<Statement>)]) -> ControlFlow {
        for (condition, body) in branches {
            self.operation_count += 2;
            if self.evaluate_expression(condition).as_boolean() {
                return self.execute_block(body);
            }
        }
        ControlFlow::Continue
    }

    #[inline]
    fn execute_loop(&mut self, body: &[Statement]) -> ControlFlow {
        loop {
            self.operation_count += 2;
            assert!(
                self.operation_count <= MAX_THREAD_OPERATIONS,
                "a thread exceeded {MAX_THREAD_OPERATIONS} operations in a loop"
            );
            match self.execute_block(body) {
                ControlFlow::Continue => {}
                ControlFlow::ExitLoop => return ControlFlow::Continue,
                ControlFlow::Return(value) => return ControlFlow::Return(value),
            }
        }
    }

    fn evaluate_expression(&mut self, expression: &Expression) -> Value {
        self.operation_count += 1;
        match expression {
            Expression::Literal(value) => value.clone(),
            Expression::Variable(Variable::Local(local_index)) => {
                self.stack[self.frame_start + local_index].clone().expect("a local is read before it is set")
            }
            Expression::Variable(Variable::Global(global_index)) => {
                self.engine.globals.borrow()[*global_index][0].clone()
            }
            Expression::Variable(Variable::Element(global_index, index)) => {
                let index = self.evaluate_array_index(*global_index, index);
                self.engine.globals.borrow()[*global_index][index].clone()
            }
            Expression::Negate(operand) => match self.evaluate_expression(operand) {
                Value::Real(real) => Value::Real(-real),
                other => Value::Integer(other.as_integer().wrapping_neg()),
            },
            Expression::Not(operand) => Value::Boolean(!self.evaluate_expression(operand).as_boolean()),
            Expression::Binary(operator, left, right) => {
                self.operation_count += 2;
                match (operator.as_bytes(), self.evaluate_expression(left)) {
                    (b"and", left @ Value::Boolean(false)) | (b"or", left @ Value::Boolean(true)) => left,
                    (b"and" | b"or", _) => self.evaluate_expression(right),
                    (_, left) => apply_operator(operator, &left, &self.evaluate_expression(right)),
                }
            }
            Expression::Call(callee, arguments) => self.evaluate_call(callee, arguments),
        }
    }

    fn evaluate_call(&mut self, callee: &Callee, arguments: &[Expression]) -> Value {
        self.operation_count += 1 + arguments.len() as u64;
        if let Callee::Function(function_index) = callee {
            for argument in arguments {
                let value = self.evaluate_expression(argument);
                self.stack.push(Some(value));
            }
            return self.call_function(*function_index, arguments.len());
        }
        let mut values = [const { Value::Null }; MAX_NATIVE_ARGUMENTS];
        for (value, argument) in values.iter_mut().zip(arguments) {
            *value = self.evaluate_expression(argument);
        }
        match callee {
            Callee::Native(native) => native(self.client, &values[..arguments.len()]),
            Callee::InitHashtable => Value::Handle(self.client.allocate_handle()),
            Callee::HashtableLoad { default_value } => self
                .engine
                .hashtables
                .borrow()
                .get(&get_hashtable_key(&values))
                .unwrap_or(default_value)
                .clone(),
            Callee::HashtableSave { ignores_null: true } if values[3] == Value::Null => Value::Null,
            Callee::HashtableSave { .. } => {
                self.engine.hashtables.borrow_mut().insert(get_hashtable_key(&values), values[3].clone());
                Value::Null
            }
            Callee::HashtableRemove => {
                self.engine.hashtables.borrow_mut().remove(&get_hashtable_key(&values));
                Value::Null
            }
            Callee::ExecuteFunc => {
                self.engine.run_function_by_name(self.client, values[0].as_str());
                Value::Null
            }
            Callee::Function(_) => unreachable!("script functions are called above"),
        }
    }
}

/// Returns the handle, the parent key and the child key among the arguments of a hashtable native.
fn get_hashtable_key(arguments: &[Value]) -> (usize, i32, i32) {
    assert!(matches!(arguments[0], Value::Handle(_)), "the hashtable is used before InitHashtable");
    (arguments[0].as_handle(), arguments[1].as_integer(), arguments[2].as_integer())
}
