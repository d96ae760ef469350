//! Runs commands in the workspace root, with the tools that `.ci/run` installs first on `PATH`.
//!
//! The variables that `cargo run` sets to describe the xtask package are removed from each command. Some
//! build scripts track them, so they would invalidate the builds of a `cargo` that is started from a
//! terminal.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use clap::ValueEnum;
use xshell::{Cmd, Shell};

/// The S3 servers, Node.js and linters.
const PROGRAMS_DIRECTORY: &str = "target/tools/programs/bin";
/// A Rust toolchain that has the targets for WebAssembly and for the other platforms.
const CROSS_TOOLCHAIN_DIRECTORY: &str = "target/tools/cross/bin";
/// The variables through which cargo and rustup point to the toolchain that built xtask.
const HOST_TOOLCHAIN_VARIABLES: [&str; 3] = ["CARGO", "RUSTUP_TOOLCHAIN", "LD_LIBRARY_PATH"];

pub struct Workspace {
    pub shell: Shell,
    pub root: PathBuf,
    start_time: Instant,
}

impl Workspace {
    pub fn open() -> Result<Self> {
        let manifest_directory = Path::new(env!("CARGO_MANIFEST_DIR"));
        let root = manifest_directory.parent().context("the xtask directory has no parent")?.to_owned();
        let workspace = Self { shell: Shell::new()?, root, start_time: Instant::now() };
        workspace.shell.change_dir(&workspace.root);
        workspace.shell.set_var("PATH", workspace.prepend_to_search_path(PROGRAMS_DIRECTORY)?);
        Ok(workspace)
    }

    /// Prints `message` with the number of seconds since xtask started.
    pub fn log_progress(&self, message: &str) {
        println!("== {}s: {message}", self.start_time.elapsed().as_secs());
    }

    /// Runs `command` with inherited stdout and stderr. Fails if its exit status is not zero.
    pub fn run_command(&self, command: Cmd) -> Result<()> {
        self.log_progress(&command.to_string());
        Ok(remove_package_variables(command).quiet().run()?)
    }

    /// Like [`Self::run_command`], with the cross-compiling toolchain first on `PATH`. If that is not
    /// installed, `cargo` resolves to rustup's default toolchain.
    pub fn run_with_cross_toolchain(&self, mut command: Cmd) -> Result<()> {
        for name in HOST_TOOLCHAIN_VARIABLES {
            command = command.env_remove(name);
        }
        // conda-forge's toolchain would otherwise link build scripts with its own compiler.
        command = command.env("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER", "cc");
        self.run_command(command.env("PATH", self.prepend_to_search_path(CROSS_TOOLCHAIN_DIRECTORY)?))
    }

    /// Returns the shell's `PATH` with `directory`, which is relative to the root, as its first entry.
    fn prepend_to_search_path(&self, directory: &str) -> Result<OsString> {
        let mut directories = vec![self.root.join(directory)];
        if let Some(search_path) = self.shell.var_os("PATH") {
            directories.extend(env::split_paths(&search_path));
        }
        Ok(env::join_paths(directories)?)
    }
}

/// Removes the `CARGO_PKG_*` and `CARGO_MANIFEST_*` variables from the environment of `command`.
pub fn remove_package_variables(mut command: Cmd) -> Cmd {
    for (name, _) in env::vars_os() {
        let name = name.to_string_lossy();
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            command = command.env_remove(&*name);
        }
    }
    command
}

/// Returns the spelling of `value` on the command line.
pub fn get_value_name(value: &impl ValueEnum) -> String {
    value.to_possible_value().expect("no variant has `#[value(skip)]`").get_name().to_owned()
}

/// Returns the variants in `requested`, or all variants if it is empty, in declaration order.
pub fn select_variants<T: ValueEnum + PartialEq>(requested: &[T]) -> Vec<T> {
    let mut variants = T::value_variants().to_vec();
    if !requested.is_empty() {
        variants.retain(|variant| requested.contains(variant));
    }
    variants
}
