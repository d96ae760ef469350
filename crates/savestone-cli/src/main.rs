//! The entry point of the `savestone` command: dispatches a subcommand and maps its result to an exit code.
//!
//! The exit code is 0 for success, 1 if the subcommand ran but its check failed, and 2 for an error.
//! A broken pipe on standard output is not an error.

mod arguments;
mod code;
mod edit;
mod files;
mod history;
mod input_lines;
mod inspect;
mod locations;
mod options;
mod pack;
mod progress;
mod s3;
mod schema;
mod slots;
mod status;
mod time;
mod unique_keys;
mod warcraft;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::Parser;
use savestone_format::Printable;

use crate::arguments::{Arguments, Command};
use crate::options::Options;
use crate::status::{CommandResult, ignore_broken_pipe, is_broken_pipe};

/// Decoding a save into a `Value` makes millions of small allocations. With the system allocator, they
/// dominate the run time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Dropping a deeply nested `Value` is recursive, and the main thread has only 1 MB of stack on Windows.
const STACK_BYTES: usize = 64 << 20;
const STDOUT_BUFFER_BYTES: usize = 64 << 10;

fn run_command(command: Command, options: &Options, stdout: &mut dyn Write) -> CommandResult {
    match command {
        Command::Pack { input, output } => pack::pack_json(&input, &output, options, stdout),
        Command::Dump { file, exact, output } => {
            inspect::dump_save(&file, exact, output.as_deref(), options, stdout)
        }
        Command::Get { file, path } => edit::print_value(&file, &path, options, stdout),
        Command::Set { file, path, value } => edit::set_value(&file, &path, &value, options, stdout),
        Command::Info { file, depth } => {
            inspect::print_field_sizes(&file, depth.unwrap_or(usize::MAX), options, stdout)
        }
        Command::Verify { files } => inspect::verify_saves(&files, options, stdout),
        Command::Diff { old, new } => inspect::print_differences(&old, &new, options, stdout),
        Command::List { directory } => slots::list_slots(&directory, options, stdout),
        Command::Recover { location, slot } => {
            slots::recover_slot(&location, slot.as_deref(), options, stdout)
        }
        Command::History { location, slot } => {
            history::print_history(&location, slot.as_deref(), options, stdout)
        }
        Command::Restore { file, entry } => history::restore_entry(&file, entry.as_deref(), options, stdout),
        Command::Warcraft(command) => {
            warcraft::run_command(command, options, stdout)?;
            Ok(true)
        }
        Command::Code(command) => code::run_command(command, options, stdout),
    }
}

/// Prints `error` and its causes to standard error, with control characters other than newlines escaped.
fn print_error(error: &anyhow::Error) {
    let message = format!("{error:#}");
    let escaped_lines: Vec<String> = message.lines().map(|line| Printable(line).to_string()).collect();
    eprintln!("savestone: {}", escaped_lines.join("\n"));
}

fn main() -> ExitCode {
    let Arguments { command, options } =
        Arguments::parse_from(code::escape_load_commands(std::env::args_os().collect()));
    let mut stdout = BufWriter::with_capacity(STDOUT_BUFFER_BYTES, io::stdout().lock());
    let result: CommandResult = stacker::grow(STACK_BYTES, || {
        let is_success = run_command(command, &options, &mut stdout)?;
        ignore_broken_pipe(stdout.flush())?;
        Ok(is_success)
    });
    match result {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) if error.downcast_ref().is_some_and(is_broken_pipe) => ExitCode::SUCCESS,
        Err(error) => {
            _ = stdout.flush();
            print_error(&error);
            ExitCode::from(2)
        }
    }
}
