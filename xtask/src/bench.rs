//! `cargo xtask bench`: runs a suite of `savestone-bench` in release mode, with the features that it needs.

use std::ffi::OsString;

use anyhow::Result;
use clap::ValueEnum;
use xshell::cmd;

use crate::dist::run_web_builder;
use crate::workspace::{Workspace, get_value_name};

#[derive(clap::Args)]
pub struct Arguments {
    /// The suite to run
    suite: Suite,
    /// Passed to savestone-bench, such as `--check`, `--only NAME` or `--chart FILE`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "ARGS")]
    suite_arguments: Vec<OsString>,
}

/// The subcommands of `savestone-bench`, and `Browser`.
#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    Slots,
    Shapes,
    Worlds,
    Features,
    Bevy,
    S3,
    Codes,
    Command,
    Browser,
}

pub fn run_suite(workspace: &Workspace, arguments: &Arguments) -> Result<()> {
    let shell = &workspace.shell;
    let features: &[&str] = match arguments.suite {
        Suite::Browser => {
            run_web_builder(workspace, &["--no-serve", "--with-game"])?;
            let command = cmd!(shell, "node apps/web/bench/game.ts");
            return workspace.run_command(command.args(&arguments.suite_arguments));
        }
        Suite::Command => {
            workspace.run_command(cmd!(shell, "cargo build --release --locked -p savestone-cli"))?;
            &[]
        }
        Suite::Bevy => &["--features", "bevy"],
        Suite::S3 => &["--features", "s3"],
        Suite::Slots | Suite::Shapes | Suite::Worlds | Suite::Features | Suite::Codes => &[],
    };
    let suite = get_value_name(&arguments.suite);
    let command = cmd!(shell, "cargo run --release --locked -p savestone-bench {features...} -- {suite}");
    workspace.run_command(command.args(&arguments.suite_arguments))
}
