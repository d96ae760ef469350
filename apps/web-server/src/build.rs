//! Builds the npm package in `bindings/js`, the web page in `apps/web`, and the game of the browser tests.
//!
//! The output of each program goes to standard error, because standard output has only the site's URL.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use wasm_bindgen_cli_support::Bindgen;

/// The features of `savestone-wasm`, each of which is built as a module of that name, and its cargo profile.
const MODULES: [(&str, &str); 3] = [("codes", "small"), ("schemas", "small"), ("saves", "release")];
const TARGET_DIRECTORY: &str = "target/web";
const WASM_TARGET: &str = "wasm32-unknown-unknown";
const WASM_REQUIREMENTS: &str = "clang, llvm-ar and `rustup target add wasm32-unknown-unknown`";
const NPM_REQUIREMENTS: &str = "Node.js 22.18 or later";
const NPM_PROGRAM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };

fn run_program(repository_root: &Path, program: &str, arguments: &[&str], requirements: &str) -> Result<()> {
    let format_failure = || format!("`{program} {}` failed; it needs {requirements}", arguments.join(" "));
    let mut command = Command::new(program);
    let status = command.args(arguments).current_dir(repository_root).stdout(io::stderr()).status();
    ensure!(status.with_context(format_failure)?.success(), format_failure());
    Ok(())
}

/// Runs `cargo build` for WebAssembly, and returns the directory of its output.
fn compile_to_wasm(repository_root: &Path, profile: &str, target_arguments: &[&str]) -> Result<PathBuf> {
    let arguments =
        ["build", "--profile", profile, "--target", WASM_TARGET, "--target-dir", TARGET_DIRECTORY];
    run_program(repository_root, "cargo", &[&arguments, target_arguments].concat(), WASM_REQUIREMENTS)?;
    Ok(repository_root.join(TARGET_DIRECTORY).join(WASM_TARGET).join(profile))
}

/// Writes the module at `module_path` and its JavaScript bindings to `output_directory`, under `name`.
fn generate_bindings(
    module_path: &Path,
    name: &str,
    output_directory: &Path,
    has_default_url: bool,
) -> Result<()> {
    Bindgen::new()
        .input_path(module_path)
        .out_name(name)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(!has_default_url)
        .remove_name_section(true)
        .generate(output_directory)
}

/// Installs the npm dependencies, unless that has been done since the lock file last changed.
fn install_npm_dependencies(repository_root: &Path) -> Result<()> {
    let [locked_at, installed_at] = ["package-lock.json", "node_modules/.package-lock.json"]
        .map(|path| fs::metadata(repository_root.join(path)).and_then(|metadata| metadata.modified()).ok());
    if installed_at >= locked_at {
        return Ok(());
    }
    run_program(repository_root, NPM_PROGRAM, &["ci"], NPM_REQUIREMENTS)
}

/// Writes `bindings/js/wasm` and `bindings/js/dist`.
pub fn build_package(repository_root: &Path) -> Result<()> {
    install_npm_dependencies(repository_root)?;
    for (name, profile) in MODULES {
        let build_directory =
            compile_to_wasm(repository_root, profile, &["--package", "savestone-wasm", "--features", name])?;
        let module_path = build_directory.join("savestone_wasm.wasm");
        generate_bindings(&module_path, name, &repository_root.join("bindings/js/wasm"), false)?;
    }
    run_program(
        repository_root,
        NPM_PROGRAM,
        &["run", "build", "--workspace", "bindings/js"],
        NPM_REQUIREMENTS,
    )
}

/// Replaces the contents of `target/web/site`. The package must have been built.
pub fn build_page(repository_root: &Path) -> Result<()> {
    run_program(repository_root, NPM_PROGRAM, &["run", "build", "--workspace", "apps/web"], NPM_REQUIREMENTS)
}

/// Adds `game.js` and its module to `site_directory`.
pub fn build_game(repository_root: &Path, site_directory: &Path) -> Result<()> {
    let build_directory =
        compile_to_wasm(repository_root, "web-game", &["--package", "savestone-web", "--example", "game"])?;
    let module_path = build_directory.join("examples/game.wasm");
    generate_bindings(&module_path, "game", site_directory, true)
}
