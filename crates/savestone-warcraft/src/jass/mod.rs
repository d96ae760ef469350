//! Compiles the Lua runtime to JASS that the World Editor accepts without JassHelper, or to a vJASS library.
//!
//! The input is the subset of Lua that maps to JASS: integers, reals, strings and booleans, typed by
//! annotations; global arrays; and `if`, `while` and numeric `for`. Three restrictions of JASS require more
//! than a translation of syntax:
//!
//! - **A trigger cannot declare globals.** They are stored in a hashtable.
//! - **The game terminates a thread after a fixed number of operations.** The compiler computes an upper bound
//!   on the operation count (the *cost*) of all code. A loop that may be long runs in *slices*, each in a new
//!   thread, and an expensive function is called in a new thread.
//! - **A function must be defined before its callers.** A recursive call is made by name, in a new thread.
//!
//! JASS is Warcraft III's own script language, the World Editor is its map editor, and JassHelper is an
//! optional preprocessor, whose dialect is vJASS. The runtime is the save system in `runtime/`. The output is pasted into a
//! *trigger*, the editor's unit of script.

mod code; // The output types: statements with their cost, and function signatures.
mod compiler; // Compiles the reachable functions, and links them into one script.
mod declarations; // Builds the symbol table, and assigns storage to each global.
mod expression; // Compiles expressions, and decides which calls get a new thread.
mod function; // The state for compiling one function.
mod statement; // Compiles statements, and splits loops into slices.
mod storage; // Generates the JASS that reads and writes a variable.
mod value; // Translates literals and operators to typed JASS expressions.

pub(crate) use compiler::compile_to_jass;
pub(crate) use declarations::JassTarget;
