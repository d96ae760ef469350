//! The entry point of `cargo xtask`, which runs the project's checks, benchmarks, release builds and fuzzers.
//!
//! Every command runs in the workspace root, so relative paths in arguments are resolved from there.

mod background_test;
mod bench;
mod ci;
mod cross;
mod dist;
mod fuzz;
mod workspace;

use clap::Parser;

use workspace::Workspace;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Run the linters and the tests. `.ci/run` installs the tools that they need
    Ci(ci::Arguments),
    /// Run a benchmark suite in release mode
    Bench(bench::Arguments),
    /// Build a release artifact into target/dist
    Dist(dist::Arguments),
    /// Fuzz the parsers. Requires `cargo install --locked cargo-fuzz`
    Fuzz(fuzz::Arguments),
}

fn main() -> anyhow::Result<()> {
    let task = Task::parse();
    let workspace = Workspace::open()?;
    match task {
        Task::Ci(arguments) => ci::run_steps(&workspace, &arguments),
        Task::Bench(arguments) => bench::run_suite(&workspace, &arguments),
        Task::Dist(arguments) => dist::build_artifact(&workspace, &arguments),
        Task::Fuzz(arguments) => fuzz::fuzz_parsers(&workspace, &arguments),
    }
}
