//! `cargo xtask dist`: builds a release artifact, and puts it into `target/dist`.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;
use xshell::cmd;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::cross::{TARGET_DIRECTORY, WINDOWS_TARGET};
use crate::workspace::Workspace;

const OUTPUT_DIRECTORY: &str = "target/dist";
/// The directory into which `savestone-web-server` builds the page.
const SITE_BUILD_DIRECTORY: &str = "target/web/site";
const WINDOWS_REQUIREMENTS: &str = "the Windows build needs MinGW-w64 and `rustup target add \
    x86_64-pc-windows-gnu`, or the tools of `.ci/run`; `--host-only` skips it";

#[derive(clap::Args)]
pub struct Arguments {
    /// The artifact to build
    artifact: Artifact,
    /// Do not build the command for Windows on another system
    #[arg(long)]
    host_only: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Artifact {
    /// The `savestone` command for the host and for Windows, with S3 support
    Cli,
    /// The npm package, as a .tgz file
    Js,
    /// The static web page
    Site,
}

pub fn build_artifact(workspace: &Workspace, arguments: &Arguments) -> Result<()> {
    let output_path = match arguments.artifact {
        Artifact::Cli => build_cli(workspace, arguments.host_only)?,
        Artifact::Js => build_npm_package(workspace)?,
        Artifact::Site => build_site(workspace)?,
    };
    workspace.log_progress(&format!("wrote {}", output_path.display()));
    Ok(())
}

/// Returns the directory that contains the executables and their archives.
fn build_cli(workspace: &Workspace, is_host_only: bool) -> Result<PathBuf> {
    let shell = &workspace.shell;
    let arguments = ["build", "--release", "--locked", "-p", "savestone-cli", "--features", "s3"];
    workspace.run_command(cmd!(shell, "cargo {arguments...} --target-dir target"))?;
    package_executable(workspace, &format!("target/release/savestone{EXE_SUFFIX}"), OS, ARCH)?;
    if !is_host_only && OS != "windows" {
        let command =
            cmd!(shell, "cargo {arguments...} --target {WINDOWS_TARGET} --target-dir {TARGET_DIRECTORY}");
        workspace.run_with_cross_toolchain(command).context(WINDOWS_REQUIREMENTS)?;
        let path = format!("{TARGET_DIRECTORY}/{WINDOWS_TARGET}/release/savestone.exe");
        package_executable(workspace, &path, "windows", "x86_64")?;
    }
    Ok(workspace.root.join(OUTPUT_DIRECTORY))
}

/// Copies the executable at `path` to the output directory, and writes an archive of it with the licences.
fn package_executable(workspace: &Workspace, path: &str, system: &str, architecture: &str) -> Result<()> {
    let shell = &workspace.shell;
    let output_directory = shell.create_dir(OUTPUT_DIRECTORY)?;
    shell.copy_file(path, &output_directory)?;
    let archive_name = format!("savestone-{}-{system}-{architecture}.zip", env!("CARGO_PKG_VERSION"));
    let mut archive = ZipWriter::new(File::create(output_directory.join(archive_name))?);
    for (path, permissions) in [(path, 0o755), ("LICENSE-APACHE", 0o644), ("LICENSE-MIT", 0o644)] {
        let file_name = path.rsplit('/').next().unwrap_or(path);
        archive.start_file(file_name, SimpleFileOptions::default().unix_permissions(permissions))?;
        archive.write_all(&shell.read_binary_file(path)?)?;
    }
    archive.finish()?;
    Ok(())
}

/// Builds `savestone-web-server`, and runs it with `options`.
pub fn run_web_builder(workspace: &Workspace, options: &[&str]) -> Result<()> {
    let shell = &workspace.shell;
    workspace.run_command(cmd!(shell, "cargo build --locked --target-dir target -p savestone-web-server"))?;
    let builder = workspace.root.join("target/debug/savestone-web-server");
    workspace.run_with_cross_toolchain(cmd!(shell, "{builder} {options...}"))
}

/// Returns the directory that contains the package's .tgz file.
fn build_npm_package(workspace: &Workspace) -> Result<PathBuf> {
    let shell = &workspace.shell;
    run_web_builder(workspace, &["--package-only"])?;
    let output_path = shell.create_dir(OUTPUT_DIRECTORY)?.join("js");
    shell.remove_path(&output_path)?;
    shell.create_dir(&output_path)?;
    workspace.run_command(cmd!(shell, "npm pack --workspace savestone --pack-destination {output_path}"))?;
    Ok(output_path)
}

/// Returns the directory that contains the page's files.
fn build_site(workspace: &Workspace) -> Result<PathBuf> {
    let shell = &workspace.shell;
    run_web_builder(workspace, &["--no-serve"])?;

    let output_path = shell.create_dir(OUTPUT_DIRECTORY)?.join("site");
    shell.remove_path(&output_path)?;
    std::fs::rename(workspace.root.join(SITE_BUILD_DIRECTORY), &output_path)?;
    Ok(output_path)
}
