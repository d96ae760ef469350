//! `cargo xtask fuzz`: writes the seed corpus to `target/corpus`, then fuzzes each parser with cargo-fuzz.
//!
//! An input that crashes, takes more than 10 seconds or needs more than 1 GiB is written to
//! `target/PARSER-*`.
//!
//! The parsers read a save file (`save`), a save as JSON (`json`), a path with a new value (`edit`), a typed
//! save code (`code`), the TOML that declares a code's fields (`schema`), the record of its released versions
//! (`lock`), and a Warcraft III map (`map`).

use anyhow::Result;
use clap::ValueEnum;
use xshell::cmd;

use crate::workspace::{Workspace, get_value_name, select_variants};

#[derive(clap::Args)]
pub struct Arguments {
    /// The parsers to fuzz; all by default
    parsers: Vec<Parser>,
    /// The number of seconds for which each parser is fuzzed
    #[arg(long, env = "SECONDS_EACH", default_value_t = 600)]
    seconds_each: u32,
}

/// The values of the `PARSER` variable that the fuzz target accepts.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Parser {
    Save,
    Json,
    Edit,
    Code,
    Schema,
    Lock,
    Map,
}

pub fn fuzz_parsers(workspace: &Workspace, arguments: &Arguments) -> Result<()> {
    let shell = &workspace.shell;
    let seconds = arguments.seconds_each.to_string();
    workspace.run_command(cmd!(shell, "cargo run -p savestone-fuzz --bin seeds -- target/corpus"))?;
    for parser in select_variants(&arguments.parsers) {
        let name = get_value_name(&parser);
        let command = cmd!(
            shell,
            "cargo fuzz run --sanitizer none fuzz target/corpus/{name} --
             -max_total_time={seconds} -rss_limit_mb=1024 -timeout=10 -artifact_prefix=target/{name}-"
        );
        workspace.run_command(command.env("PARSER", &name))?;
    }
    Ok(())
}
