//! Builds for other platforms than the host: runs the Windows tests under Wine, and type-checks the libraries
//! for macOS, Android and iOS. `.ci/install-targets` installs what this needs.

use anyhow::{Result, ensure};
use xshell::{Cmd, cmd};

use crate::workspace::Workspace;

pub const WINDOWS_TARGET: &str = "x86_64-pc-windows-gnu";
pub const TARGET_DIRECTORY: &str = "target/cross";
const TYPE_CHECKED_TARGETS: [&str; 3] =
    ["aarch64-apple-darwin", "aarch64-apple-ios", "aarch64-linux-android"];
const WINDOWS_PACKAGES: [&str; 8] =
    ["-p", "savestone-format", "-p", "savestone", "-p", "savestone-code", "-p", "savestone-cli"];

/// Sets the variables with which `command`, or the tests that it starts, run under Wine.
fn configure_wine(command: Cmd) -> Cmd {
    // The prefix has a symbolic link to `/`, which a linter would follow if it were inside the workspace.
    let prefix = std::env::home_dir().unwrap_or_default().join(".cache/savestone-wine");
    command.env("WINEPREFIX", prefix).envs([
        ("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine"),
        ("WINEDEBUG", "-all"),
        ("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe="),
        // Wine converts file names to the encoding of the locale.
        ("LC_ALL", "C.UTF-8"),
    ])
}

pub fn run_windows_tests(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    let arguments = ["--locked", "--target", WINDOWS_TARGET, "--target-dir", TARGET_DIRECTORY];
    let command = cmd!(shell, "cargo test {arguments...} {WINDOWS_PACKAGES...} --tests --no-fail-fast");
    workspace.run_with_cross_toolchain(configure_wine(command))?;
    // On this target, that lint also reports the initializers that are `const` already.
    workspace.run_with_cross_toolchain(cmd!(
        shell,
        "cargo clippy {arguments...} {WINDOWS_PACKAGES...} --tests
         -- -D warnings -A clippy::missing_const_for_thread_local"
    ))?;
    exchange_files_with_linux(workspace)
}

/// Checks that the Linux command reads what the Windows command writes, and that both build the same script.
fn exchange_files_with_linux(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    workspace.run_command(cmd!(shell, "cargo build --locked -p savestone-cli"))?;
    let linux_command = workspace.root.join("target/debug/savestone");
    let windows_command =
        workspace.root.join(format!("{TARGET_DIRECTORY}/{WINDOWS_TARGET}/debug/savestone.exe"));
    let directory = shell.create_temp_dir()?;
    shell.copy_file("crates/savestone-warcraft/tests/map.w3x", directory.path().join("Карта.w3x"))?;
    let _directory_guard = shell.push_dir(directory.path());
    let run_on_windows = |arguments: &str| {
        let arguments = arguments.split(' ');
        workspace.run_command(configure_wine(cmd!(shell, "wine {windows_command} {arguments...}")))
    };

    shell.write_file("héros.json", "\u{feff}{\r\n  \"name\": \"Zoë\",\r\n  \"gold\": 120\r\n}\r\n")?;
    run_on_windows("pack héros.json 存档.save")?;
    let json = cmd!(shell, "{linux_command} dump 存档.save").read()?;
    ensure!(json == "{\n  \"name\": \"Zoë\",\n  \"gold\": 120\n}", "the Linux command read {json}");

    run_on_windows("warcraft import hero.toml Карта.w3x")?;
    run_on_windows("code release hero.toml")?;
    run_on_windows("warcraft build hero.toml --lang jass --output windows.txt")?;
    workspace.run_command(cmd!(
        shell,
        "{linux_command} warcraft build hero.toml --lang jass --output linux.txt"
    ))?;
    ensure!(shell.read_file("windows.txt")? == shell.read_file("linux.txt")?, "the two scripts differ");
    Ok(())
}

pub fn check_other_platforms(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    // The `cc` crate asks for Apple's SDK, though assembling needs no file of it.
    let sdk_directory = shell.create_dir(format!("{TARGET_DIRECTORY}/iPhoneOS.sdk"))?;
    for target in TYPE_CHECKED_TARGETS {
        // This replaces the build script of zstd, which needs the platform's C headers.
        let zstd_override = format!("target.{target}.zstd.rustc-link-lib=[]");
        let command = cmd!(
            shell,
            "cargo check --locked --target {target} --target-dir {TARGET_DIRECTORY} --config {zstd_override}
             -p savestone -p savestone-code -p bevy_savestone --no-default-features --features savestone/encryption"
        );
        // The last variable makes the build script of blake3 skip its C code, for the same reason.
        let command =
            command.envs([("TARGET_CC", "clang"), ("TARGET_AR", "llvm-ar"), ("CARGO_FEATURE_PURE", "1")]);
        workspace.run_with_cross_toolchain(command.env("SDKROOT", &sdk_directory))?;
    }
    Ok(())
}
