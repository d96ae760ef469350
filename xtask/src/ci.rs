//! `cargo xtask ci`: runs the linters and the tests, and stops at the first failure.
//!
//! Cargo unifies features across the packages of one command, so commands share a build only if they select
//! the same packages and features. The tools must already be installed, as by `.ci/run`.
//!
//! The *race* is a test in which eight writers save concurrently to a local S3 server while it restarts.

use std::time::Instant;

use anyhow::{Context, Result};
use clap::ValueEnum;
use xshell::cmd;

use crate::background_test::BackgroundTest;
use crate::cross::{check_other_platforms, run_windows_tests};
use crate::workspace::{Workspace, get_value_name, remove_package_variables, select_variants};

const S3_PACKAGE_AND_FEATURE_ARGUMENTS: [&str; 6] =
    ["-p", "savestone", "-p", "savestone-cli", "--features", "s3"];
const S3_TARGET_ARGUMENTS: [&str; 4] = ["--test", "s3", "--example", "redeem"];
/// Matches the name of the slow test in `crates/savestone/tests/s3.rs`.
const S3_RACE_FILTER: &str = "eight_writers";

#[derive(clap::Args)]
pub struct Arguments {
    /// The steps to run; all by default. They always run in the order of this list
    steps: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Step {
    /// Lint the shell scripts and the workflow of the hosted CI
    Scripts,
    /// Check the formatting of the Rust code
    Fmt,
    /// Lint and type-check the Lua code
    Lua,
    /// Run the S3 tests, except for the slow race between writers
    S3,
    /// Run that race, in the background of the later steps
    S3Race,
    /// Run `cargo test`
    Test,
    /// Lint every package, target and feature, and the libraries without their default features
    Clippy,
    /// Build the API documentation
    Doc,
    /// Lint the WebAssembly build
    WasmClippy,
    /// Build, test and lint the npm package and the web page, in Chromium and Firefox
    Browser,
    /// Build for Windows, and run the tests of the libraries and the command under Wine
    Windows,
    /// Type-check the libraries for macOS, iOS and Android
    Platforms,
}

pub fn run_steps(workspace: &Workspace, arguments: &Arguments) -> Result<()> {
    let mut s3_race = None;
    for step in select_variants(&arguments.steps) {
        let name = get_value_name(&step);
        let start_time = Instant::now();
        match run_step(workspace, step).with_context(|| format!("step `{name}` failed"))? {
            Some(test) => s3_race = Some((test, start_time)),
            None => log_success(workspace, step, start_time),
        }
    }
    if let Some((test, start_time)) = s3_race {
        workspace.log_progress("waiting for step `s3-race`");
        test.wait_for_exit().context("step `s3-race` failed")?;
        log_success(workspace, Step::S3Race, start_time);
    }
    workspace.log_progress("passed");
    Ok(())
}

fn log_success(workspace: &Workspace, step: Step, start_time: Instant) {
    let seconds = start_time.elapsed().as_secs();
    workspace.log_progress(&format!("step `{}` passed in {seconds}s", get_value_name(&step)));
}

/// Runs `step`. For [`Step::S3Race`], only starts it, and returns the running test.
fn run_step(workspace: &Workspace, step: Step) -> Result<Option<BackgroundTest>> {
    let shell = &workspace.shell;
    match step {
        Step::Scripts => {
            workspace
                .run_command(cmd!(shell, "shellcheck .ci/run .ci/install-targets apps/sandbox/drive.sh"))?;
            workspace.run_command(cmd!(shell, "actionlint .github/workflows/platforms.yml"))?;
        }
        Step::Fmt => workspace.run_command(cmd!(shell, "cargo fmt --all --check"))?,
        Step::Lua => lint_lua(workspace)?,
        Step::S3 => run_s3_tests(workspace)?,
        Step::S3Race => return Ok(Some(start_s3_race(workspace)?)),
        Step::Test => workspace.run_command(cmd!(shell, "cargo test --locked"))?,
        Step::Clippy => lint_rust(workspace)?,
        Step::Doc => {
            let command = cmd!(shell, "cargo doc --no-deps --locked");
            workspace.run_command(command.env("RUSTDOCFLAGS", "-D warnings"))?;
        }
        Step::WasmClippy => workspace.run_with_cross_toolchain(cmd!(
            shell,
            "cargo clippy --target wasm32-unknown-unknown --target-dir target/web --locked
             -p savestone-wasm -p savestone-web -p bevy_savestone --lib --example game
             --features savestone-wasm/codes,savestone-wasm/schemas,savestone-wasm/saves -- -D warnings"
        ))?,
        Step::Browser => run_browser_tests(workspace)?,
        Step::Windows => run_windows_tests(workspace)?,
        Step::Platforms => check_other_platforms(workspace)?,
    }
    Ok(None)
}

fn lint_rust(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    workspace.run_command(cmd!(
        shell,
        "cargo clippy --workspace --all-targets --all-features --locked -- -D warnings"
    ))?;
    workspace.run_command(cmd!(
        shell,
        "cargo clippy -p savestone -p bevy_savestone --no-default-features --locked -- -D warnings"
    ))
}

fn lint_lua(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    let log_directory = workspace.root.join("target/tools/log");
    let _directory_guard = shell.push_dir("crates/savestone-warcraft");
    workspace.run_command(cmd!(shell, "luacheck -q runtime lua"))?;
    workspace.run_command(cmd!(
        shell,
        "lua-language-server --check . --checklevel=Warning --logpath={log_directory}"
    ))
}

fn run_s3_tests(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    workspace.run_command(cmd!(
        shell,
        "cargo test --locked {S3_PACKAGE_AND_FEATURE_ARGUMENTS...} {S3_TARGET_ARGUMENTS...} -- --skip {S3_RACE_FILTER}"
    ))?;
    workspace.run_command(cmd!(shell, "cargo test --locked {S3_PACKAGE_AND_FEATURE_ARGUMENTS...} --doc"))
}

/// The race takes ten minutes but little CPU time, so it runs concurrently with the later steps.
fn start_s3_race(workspace: &Workspace) -> Result<BackgroundTest> {
    let shell = &workspace.shell;
    let command = cmd!(
        shell,
        "cargo test --locked {S3_PACKAGE_AND_FEATURE_ARGUMENTS...} {S3_TARGET_ARGUMENTS...} {S3_RACE_FILTER}"
    );
    workspace.log_progress(&format!("{command} (in the background)"));
    let log_path = shell.create_dir("target")?.join("s3.log");
    BackgroundTest::start(remove_package_variables(command).into(), log_path)
}

fn run_browser_tests(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    workspace.run_command(cmd!(
        shell,
        "cargo build --locked -p savestone-cli -p savestone-web -p savestone-web-server
         --bins --example native-game"
    ))?;
    let site_builder = workspace.root.join("target/debug/savestone-web-server");
    workspace.run_with_cross_toolchain(cmd!(shell, "{site_builder} --no-serve --with-game"))?;
    workspace.run_command(cmd!(shell, "npm test"))?;
    workspace
        .run_command(cmd!(shell, "npm run test:main --workspace apps/web").env("TEST_BROWSER", "firefox"))?;
    workspace.run_command(cmd!(shell, "npm run lint"))
}
