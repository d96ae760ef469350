//! Compiles Lua statements, and splits loops into slices that each fit in one JASS thread.
//!
//! The integer literals in costs are upper bounds on the operation count of the JASS beside them.
//!
//! JASS is Warcraft III's own script language. The game terminates a thread that executes too many
//! operations, and a *cost* is an upper bound on that count. A *slice* is a generated function that runs some
//! of a loop's iterations in a new thread, which `ExecuteFunc` runs to completion. It takes no arguments, so
//! values pass through *registers*, which are reserved globals. `STATUS_REGISTER` is 0 to continue, positive
//! if the loop ended, and -1 after a `return`.

use full_moon::ast::punctuated::Punctuated;
use full_moon::ast::{Block, If, LastStmt, NumericFor, Stmt, While};

use super::code::{Code, Result, Signature};
use super::declarations::get_source_text;
use super::function::{FunctionCompiler, OutputFunction};
use super::storage::{RESULT_REGISTER, STATUS_REGISTER};
use super::value::Value;

/// A `for` loop with constant bounds and at most this many iterations is not sliced.
const MAX_INLINE_ITERATIONS: i32 = 32;
/// The cost bounds assume that no loop in the runtime has more iterations than this.
const MAX_LOOP_ITERATIONS: u64 = 32_768;
/// The limit for the total cost of the iterations in one slice.
const MAX_SLICE_COST: u64 = 100_000;
/// The local in which a slice counts its remaining iterations.
const SLICE_COUNTER: &str = "remainingIterations";

/// Generates one iteration of a loop, starting with its `exitwhen`.
type LoopBodyEmitter<'e, 'a> = &'e dyn Fn(&mut FunctionCompiler<'a>) -> Result<Code>;

fn get_single_element<T>(list: &Punctuated<T>) -> Result<&T> {
    match list.iter().next() {
        Some(element) if list.len() == 1 => Ok(element),
        _ => Err(format!("an assignment or a return has {} operands, expected 1", list.len())),
    }
}

impl<'a> FunctionCompiler<'a> {
    pub(super) fn compile_block(&mut self, block: &Block) -> Result<Code> {
        let mut code = Code::default();
        let outer_local_count = self.locals_in_scope.len();
        for statement in block.stmts() {
            self.compile_statement(statement, &mut code)?;
        }
        match (block.last_stmt(), self.return_type) {
            (Some(LastStmt::Return(statement)), Some(return_type)) => {
                let value =
                    self.compile_typed_expression(get_single_element(statement.returns())?, return_type)?;
                self.emit_return(Some(&value), &mut code);
            }
            (Some(LastStmt::Return(_)), None) => self.emit_return(None, &mut code),
            (Some(_break), _) => code.push_line("exitwhen true", 2),
            (None, _) => {}
        }
        self.locals_in_scope.truncate(outer_local_count);
        Ok(code)
    }

    fn compile_statement(&mut self, statement: &Stmt, code: &mut Code) -> Result<()> {
        match statement {
            Stmt::LocalAssignment(assignment) => {
                let value = self.compile_expression(get_single_element(assignment.expressions())?)?;
                self.declare_local(&get_source_text(get_single_element(assignment.names())?), &value, code)?;
            }
            Stmt::Assignment(assignment) => {
                let target = self.resolve_variable(get_single_element(assignment.variables())?)?;
                let expression = get_single_element(assignment.expressions())?;
                let value = self.compile_typed_expression(expression, target.jass_type)?;
                code.push_line(
                    target.location.format_store(&value.text),
                    target.access_cost + value.cost + 2,
                );
            }
            Stmt::FunctionCall(call) => {
                let call = self.compile_call(call)?;
                code.push_line(format!("call {}", call.text), call.cost);
            }
            Stmt::If(statement) => self.compile_if(statement, code)?,
            Stmt::NumericFor(statement) => self.compile_for_loop(statement, code)?,
            Stmt::While(statement) => self.compile_while_loop(statement, code)?,
            other => return Err(format!("unsupported statement: {}", get_source_text(other))),
        }
        Ok(())
    }

    /// Omits branches that a constant condition makes unreachable, and thereby functions that only they call.
    fn compile_if(&mut self, statement: &If, code: &mut Code) -> Result<()> {
        let mut branches = vec![(statement.condition(), statement.block())];
        if let Some(else_ifs) = statement.else_if() {
            branches.extend(else_ifs.iter().map(|branch| (branch.condition(), branch.block())));
        }
        let mut else_block = statement.else_block();
        let mut has_emitted_if = false;
        let mut max_branch_cost = 0;
        for (condition, block) in branches {
            let condition = self.compile_typed_expression(condition, "boolean")?;
            match condition.constant {
                Some(0) => continue,
                // A branch that is always taken replaces the `else` and all branches after it.
                Some(_) => {
                    else_block = Some(block);
                    break;
                }
                None => {}
            }
            let body = self.compile_block(block)?;
            let keyword = if has_emitted_if { "elseif" } else { "if" };
            code.push_line(format!("{keyword} {} then", condition.text), condition.cost + 3);
            code.text += &body.to_indented_text();
            max_branch_cost = max_branch_cost.max(body.cost);
            has_emitted_if = true;
        }
        if let Some(block) = else_block {
            let body = self.compile_block(block)?;
            if has_emitted_if {
                code.push_line("else", 1);
                code.text += &body.to_indented_text();
            } else {
                code.text += &body.text;
            }
            max_branch_cost = max_branch_cost.max(body.cost);
        }
        code.cost += max_branch_cost;
        if has_emitted_if {
            code.push_line("endif", 1);
        }
        Ok(())
    }

    fn compile_while_loop(&mut self, statement: &While, code: &mut Code) -> Result<()> {
        let sliced_loop = self.compile_sliced_loop(&|compiler| {
            let condition = compiler.compile_typed_expression(statement.condition(), "boolean")?;
            let mut iteration = Code::default();
            iteration.push_line(format!("exitwhen not {}", condition.text), condition.cost + 2);
            iteration.append(&compiler.compile_block(statement.block())?);
            Ok(iteration)
        })?;
        code.append(&sliced_loop);
        Ok(())
    }

    fn compile_for_loop(&mut self, statement: &NumericFor, code: &mut Code) -> Result<()> {
        let start = self.compile_typed_expression(statement.start(), "integer")?;
        let end = self.compile_typed_expression(statement.end(), "integer")?;
        let outer_local_count = self.locals_in_scope.len();
        let (step_operator, exit_operator) = match statement.step().map(get_source_text).as_deref() {
            None => ("+", ">"),
            Some("-1") => ("-", "<"),
            Some(step) => return Err(format!("a for loop has the step {step}, expected -1 or no step")),
        };
        let lua_name = get_source_text(statement.index_variable());
        // Lua evaluates the end bound once, so a bound that is not constant is stored in a local.
        let end_local = match end.constant {
            Some(_) => None,
            None => Some(self.declare_local(&format!("{lua_name}End"), &end, code)?),
        };
        let index_local = self.declare_local(&lua_name, &start, code)?;
        let exit_condition =
            format!("{index_local} {exit_operator} {}", end_local.as_ref().unwrap_or(&end.text));
        let emit_iteration: LoopBodyEmitter = &|compiler| {
            compiler.output.used_locals.insert(index_local.clone());
            compiler.output.used_locals.extend(end_local.clone());
            let mut iteration = Code::default();
            iteration.push_line(format!("exitwhen {exit_condition}"), 8);
            iteration.append(&compiler.compile_block(statement.block())?);
            iteration.push_line(format!("set {index_local} = {index_local} {step_operator} 1"), 7);
            Ok(iteration)
        };
        let iteration_count = start.constant.zip(end.constant).map(|(start, end)| (end - start).abs() + 1);
        if let Some(iteration_count) = iteration_count
            && iteration_count <= MAX_INLINE_ITERATIONS
        {
            let iteration = emit_iteration(self)?;
            // The loop adds at most 2 operations to each iteration, and 10 in total for entry and exit.
            let cost = (iteration.cost + 2) * iteration_count as u64 + 10;
            code.push_line(format!("loop\n{}endloop", iteration.to_indented_text()), cost);
        } else {
            // The condition avoids starting a thread for an empty range.
            let sliced_loop = self.compile_sliced_loop(emit_iteration)?;
            let text = format!("if not ({exit_condition}) then\n{}endif", sliced_loop.to_indented_text());
            // The `if` takes at most 12 operations.
            code.push_line(text, sliced_loop.cost + 12);
        }
        self.locals_in_scope.truncate(outer_local_count);
        Ok(())
    }

    /// Outputs a slice function that runs a limited number of iterations, and returns the code that starts it
    /// in new threads until `STATUS_REGISTER` is nonzero. Locals that both sides use are passed in registers.
    fn compile_sliced_loop(&mut self, emit_iteration: LoopBodyEmitter<'_, 'a>) -> Result<Code> {
        self.sliced_loop_count += 1;
        let prefix = &self.get_storage().function_prefix;
        let slice_name = format!("{prefix}{}_loop{}", self.lua_name, self.sliced_loop_count);
        let slice_output = OutputFunction { is_loop_slice: true, ..OutputFunction::default() };
        let caller_output = std::mem::replace(&mut self.output, slice_output);
        let iteration = emit_iteration(self)?;

        let used_locals = self.output.used_locals.iter();
        let shared_locals: Vec<String> =
            used_locals.filter(|local| self.locals_in_scope.contains(local)).cloned().collect();
        let mut load_locals = Code::default();
        let mut store_locals = Code::default();
        for (slot, local) in shared_locals.iter().enumerate() {
            let register = self.get_storage().get_scalar_slot(self.local_types[local], slot);
            let cost = register.get_access_cost() + 2;
            load_locals.push_line(format!("set {local} = {}", register.format_load()), cost);
            store_locals.push_line(register.format_store(local), cost);
        }

        let status_register = self.get_storage().get_scalar_slot("integer", STATUS_REGISTER);
        // The loop control of a slice adds at most 16 operations to each iteration.
        let iteration_cost = iteration.cost + 16;
        let iterations_per_slice = (MAX_SLICE_COST / iteration_cost).clamp(1, MAX_LOOP_ITERATIONS);
        self.local_types.insert(SLICE_COUNTER.to_owned(), "integer");
        self.output.used_locals.insert(SLICE_COUNTER.to_owned());
        let mut slice_body = load_locals.clone();
        slice_body.push_line(format!("set {SLICE_COUNTER} = {iterations_per_slice}"), 4);
        slice_body.push_line(
            format!(
                "loop\n{}  set {SLICE_COUNTER} = {SLICE_COUNTER} - 1\n  exitwhen {SLICE_COUNTER} == 0\nendloop",
                iteration.to_indented_text()
            ),
            iterations_per_slice * iteration_cost,
        );
        slice_body.append(&store_locals);
        // The counter is 0 if the slice used all of its iterations, and positive if the loop ended.
        slice_body
            .push_line(status_register.format_store(SLICE_COUNTER), status_register.get_access_cost() + 1);
        self.emit_function(&slice_name, &Signature::default(), &slice_body)?;

        let slice_output = std::mem::replace(&mut self.output, caller_output);
        self.output.used_locals.extend(shared_locals);
        let status = status_register.format_load();
        let max_slice_count = MAX_LOOP_ITERATIONS / iterations_per_slice + 1;
        let mut code = store_locals;
        code.push_line(
            format!("loop\n  call ExecuteFunc(\"{slice_name}\")\n  exitwhen {status} != 0\nendloop"),
            // Starting one slice and testing its status takes at most 11 operations, and one load.
            (11 + status_register.get_access_cost()) * max_slice_count,
        );
        if slice_output.has_return {
            let result = self.return_type.map(|jass_type| {
                let result_register = self.get_storage().get_scalar_slot(jass_type, RESULT_REGISTER);
                Value::new(result_register.format_load(), jass_type, result_register.get_access_cost())
            });
            let mut return_code = Code::default();
            self.emit_return(result.as_ref(), &mut return_code);
            let text = format!("if {status} < 0 then\n{}endif", return_code.to_indented_text());
            code.push_line(text, return_code.cost + 7 + status_register.get_access_cost());
        }
        code.append(&load_locals);
        Ok(code)
    }
}
