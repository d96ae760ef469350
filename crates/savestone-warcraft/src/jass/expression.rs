//! Compiles Lua expressions: resolves names, checks argument types, and decides which calls get a new thread.
//!
//! The target is JASS, Warcraft III's own script language, and `Value` is a JASS expression with its type and
//! cost. The game terminates a thread that executes too many operations; a *cost* is an upper bound on that
//! count, and a new thread restarts it. A *native* is a built-in function of the game. The *linker* compiles
//! each called function on demand. `FunctionCompiler` is the state for one Lua function.

use full_moon::ast::{Call, Expression, FunctionArgs, FunctionCall, Index, Prefix, Suffix, Var};
use full_moon::tokenizer::TokenType;

use super::code::{JassType, Result};
use super::declarations::{Global, format_local_name, get_source_text};
use super::function::FunctionCompiler;
use super::storage::{MAX_ACCESS_COST, StorageLocation};
use super::value::{Value, apply_binary_operator, apply_unary_operator};

/// A function with a higher cost is called in a new thread.
const MAX_DIRECT_CALL_COST: u64 = 4000;

/// A variable or an array element.
pub(super) struct ResolvedVariable {
    pub location: StorageLocation,
    pub jass_type: JassType,
    /// The cost of one load or store, including the evaluation of the index.
    pub access_cost: u64,
}

impl FunctionCompiler<'_> {
    pub(super) fn compile_expression(&mut self, expression: &Expression) -> Result<Value> {
        let make_error = || format!("unsupported expression: {}", get_source_text(expression));
        match expression {
            Expression::Parentheses { expression, .. } => self.compile_expression(expression),
            Expression::BinaryOperator { lhs, binop, rhs } => {
                let left = self.compile_expression(lhs)?;
                let right = self.compile_expression(rhs)?;
                apply_binary_operator(&get_source_text(binop), &left, &right)
            }
            Expression::UnaryOperator { unop, expression } => {
                apply_unary_operator(&get_source_text(unop), &self.compile_expression(expression)?)
            }
            Expression::Number(token) => {
                Value::from_number_literal(&get_source_text(token)).ok_or_else(make_error)
            }
            Expression::String(token) => match token.token_type() {
                TokenType::StringLiteral { literal, .. } => {
                    Value::from_string_literal(literal).ok_or_else(make_error)
                }
                _ => Err(make_error()),
            },
            Expression::Symbol(token) => match &*get_source_text(token) {
                "nil" => Ok(Value::new("null".to_owned(), "null", 1)),
                "true" => Ok(Value::from_boolean(true)),
                "false" => Ok(Value::from_boolean(false)),
                _ => Err(make_error()),
            },
            Expression::FunctionCall(call) => self.compile_call(call),
            Expression::Var(variable) => self.compile_variable_read(variable),
            _ => Err(make_error()),
        }
    }

    /// Compiles `expression`, which must have `expected_type` or be `nil`.
    pub(super) fn compile_typed_expression(
        &mut self,
        expression: &Expression,
        expected_type: JassType,
    ) -> Result<Value> {
        let value = self.compile_expression(expression)?;
        if value.jass_type != expected_type && value.jass_type != "null" {
            return Err(format!("{} has type {}, expected {expected_type}", value.text, value.jass_type));
        }
        Ok(value)
    }

    /// Compiles a constant, a function reference, a variable or an array element.
    fn compile_variable_read(&mut self, variable: &Var) -> Result<Value> {
        if let Var::Name(name) = variable {
            let name = get_source_text(name);
            if let Some(Global::Constant(expression)) = self.declarations.globals.get(&name) {
                return self.compile_expression(expression);
            }
            let is_local = self.locals_in_scope.contains(&format_local_name(&name));
            if self.declarations.functions.contains_key(&name) && !is_local {
                if self.linker.require_function(&name)?.is_none() {
                    return Err(format!("the function {name} is used as a value in its own call tree"));
                }
                return Ok(Value::new(
                    format!("function {}{name}", self.get_storage().function_prefix),
                    "code",
                    1,
                ));
            }
        }
        let resolved = self.resolve_variable(variable)?;
        Ok(Value::new(resolved.location.format_load(), resolved.jass_type, resolved.access_cost))
    }

    pub(super) fn resolve_variable(&mut self, variable: &Var) -> Result<ResolvedVariable> {
        let make_error =
            || format!("{} is not a declared variable or an array element", get_source_text(variable));
        let (name, index) = match variable {
            Var::Expression(element) => match &element.suffixes().collect::<Vec<_>>()[..] {
                [Suffix::Index(Index::Brackets { expression, .. })] => {
                    (get_source_text(element.prefix()), Some(self.compile_expression(expression)?))
                }
                _ => return Err(make_error()),
            },
            name => (get_source_text(name), None),
        };
        let local_name = format_local_name(&name);
        if index.is_none() && self.locals_in_scope.contains(&local_name) {
            self.output.used_locals.insert(local_name.clone());
            let jass_type = self.local_types[&local_name];
            let location = StorageLocation::Variable(local_name);
            return Ok(ResolvedVariable { location, jass_type, access_cost: 1 });
        }
        let global = self.declarations.globals.get(&name).ok_or_else(make_error)?;
        let (location, jass_type) = match (global, &index) {
            (&Global::Scalar { jass_type, slot }, None) => {
                (self.get_storage().get_scalar_slot(jass_type, slot), jass_type)
            }
            (&Global::External { jass_type, ref jass_name }, None) => {
                (StorageLocation::Variable(jass_name.clone()), jass_type)
            }
            (&Global::External { jass_type, ref jass_name }, Some(index)) => {
                (StorageLocation::Variable(format!("{jass_name}[{}]", index.text)), jass_type)
            }
            (&Global::HashtableArray { element_type, array_number }, Some(index)) => (
                self.get_storage().get_hashtable_entry(element_type, array_number, &index.text),
                element_type,
            ),
            (&Global::FixedArray { ref jass_name, start_index }, Some(index)) => {
                let absolute_index =
                    apply_binary_operator("+", &Value::from_integer(start_index as i32), index)?;
                (StorageLocation::Variable(format!("{jass_name}[{}]", absolute_index.text)), "integer")
            }
            _ => return Err(make_error()),
        };
        let access_cost = location.get_access_cost() + index.map_or(0, |index| index.cost + 5);
        Ok(ResolvedVariable { location, jass_type, access_cost })
    }

    pub(super) fn compile_call(&mut self, call: &FunctionCall) -> Result<Value> {
        let make_syntax_error = || format!("unsupported call syntax: {}", get_source_text(call));
        let (Prefix::Name(name), Some(Suffix::Call(Call::AnonymousCall(arguments)))) =
            (call.prefix(), call.suffixes().next())
        else {
            return Err(make_syntax_error());
        };
        let FunctionArgs::Parentheses { arguments, .. } = &**arguments else {
            return Err(make_syntax_error());
        };
        let arguments: Vec<Value> =
            arguments.iter().map(|argument| self.compile_expression(argument)).collect::<Result<_>>()?;
        let callee = self.resolve_callee(&get_source_text(name), &arguments)?;
        let cost = callee.cost + 2 + arguments.iter().map(|argument| argument.cost + 1).sum::<u64>();
        let argument_texts: Vec<String> = arguments.into_iter().map(|argument| argument.text).collect();
        let text = format!("{}({})", callee.jass_name, argument_texts.join(", "));
        Ok(Value::new(text, callee.return_type.unwrap_or("nothing"), cost))
    }

    fn resolve_callee(&mut self, name: &str, arguments: &[Value]) -> Result<Callee> {
        if let Some(&Global::Native { return_type }) = self.declarations.globals.get(name) {
            return Ok(Callee { jass_name: name.to_owned(), return_type, cost: 0 });
        }
        let Some((signature, _)) = self.declarations.functions.get(name) else {
            return Err(format!("the function {name} is not declared"));
        };
        let expected_types: Vec<_> = signature.parameters.iter().map(|&(_, jass_type)| jass_type).collect();
        let actual_types: Vec<_> = arguments.iter().map(|argument| argument.jass_type).collect();
        if actual_types != expected_types {
            return Err(format!("{name} is called with {actual_types:?}, expected {expected_types:?}"));
        }
        let return_type = signature.return_type;
        match self.linker.require_function(name)? {
            Some(cost) if cost <= MAX_DIRECT_CALL_COST => Ok(Callee {
                jass_name: format!("{}{name}", self.get_storage().function_prefix),
                return_type,
                cost,
            }),
            // The call is expensive or recursive. Only the wrapper runs in the caller's thread.
            _ => {
                let jass_name = self.linker.require_thread_wrapper(name);
                // The operation count of the wrapper is at most 20, plus one register access for the result
                // and for each argument.
                let cost = 20 + (MAX_ACCESS_COST + 2) * (arguments.len() as u64 + 1);
                Ok(Callee { jass_name, return_type, cost })
            }
        }
    }
}

/// The JASS function that a Lua call compiles to.
struct Callee {
    jass_name: String,
    return_type: Option<JassType>,
    /// The cost of its body in the caller's thread.
    cost: u64,
}
