//! Benchmarks of Savestone against other serialization libraries, called peers. Run with `cargo xtask bench`.
//!
//! Each suite prints its measurements and compares them with targets. Most targets are ratios between
//! measurements of the same run, so that they depend little on the machine.
//!
//! A *suite* is a subcommand, a *workload* is one data set or scenario in it, and a *target* is a threshold
//! that a measurement must meet. A *slot* is a named save, a *world* is Savestone's container of levels and
//! objects, and a *save code* is a short text that encodes a player's progress.

#[cfg(feature = "bevy")]
mod bevy;
mod chart;
mod codes;
mod command;
mod features;
mod peers;
mod reference_world;
#[cfg(feature = "s3")]
mod s3;
mod shapes;
mod slots;
mod targets;
mod timing;
mod workloads;
mod worlds;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use targets::Targets;

#[derive(Parser)]
#[command(about)]
struct Arguments {
    #[command(subcommand)]
    suite: Suite,
    /// Exit with 1 if a target is missed
    #[arg(long, global = true)]
    check: bool,
    /// Run only the workloads whose name contains this
    #[arg(long, global = true, default_value = "")]
    only: String,
    /// Draw the headline figures of `slots` or `bevy` in this SVG file
    #[arg(long, global = true)]
    chart: Option<PathBuf>,
    /// The directory for save files. It must be on a real disk, since fsync is free on tmpfs
    #[arg(long, global = true, default_value = "target")]
    output_directory: PathBuf,
}

#[derive(Subcommand)]
enum Suite {
    /// Durable saves and loads of plain structs
    Slots,
    /// Eight other shapes of data at three sizes, beside bitcode with zstd 3
    Shapes,
    /// Snapshots, background saves, levels and menus
    Worlds,
    /// Encryption, migrations, tools and directories with many slots
    Features,
    /// `dump` and `pack`, through the command
    Command {
        /// The command to measure
        #[arg(long, default_value = "target/release/savestone")]
        executable: PathBuf,
        /// An earlier build of the command, to compare with
        #[arg(long)]
        baseline: Option<PathBuf>,
    },
    /// The Bevy plugin
    #[cfg(feature = "bevy")]
    Bevy,
    /// A thousand players on SeaweedFS, whose `weed` must be on the PATH
    #[cfg(feature = "s3")]
    S3,
    /// Save codes: lengths, typos and speed
    Codes {
        /// Real decks, one per line, as {"riot_code": …, "value": …}
        #[arg(long)]
        decks: Option<PathBuf>,
    },
    /// Print a world's size and the additional peak memory of saving it, in bytes. `slots` runs this in a new
    /// process
    #[command(hide = true)]
    Memory { object_count: usize },
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    std::fs::create_dir_all(&arguments.output_directory).expect("could not create the output directory");
    let directory =
        tempfile::tempdir_in(&arguments.output_directory).expect("could not write to the output directory");
    let mut targets = Targets::new(arguments.only);
    match arguments.suite {
        Suite::Slots => slots::run_suite(directory.path(), &mut targets),
        Suite::Shapes => shapes::run_suite(directory.path(), &mut targets),
        Suite::Worlds => worlds::run_suite(directory.path(), &mut targets),
        #[cfg(feature = "bevy")]
        Suite::Bevy => bevy::run_suite(directory.path(), &mut targets),
        #[cfg(feature = "s3")]
        Suite::S3 => s3::run_suite(&mut targets),
        Suite::Features => features::run_suite(directory.path()),
        Suite::Command { executable, baseline } => {
            command::run_suite(directory.path(), &executable, baseline.as_deref(), &mut targets)
        }
        Suite::Codes { decks } => codes::run_suite(decks.as_deref(), &mut targets),
        Suite::Memory { object_count } => slots::print_memory_usage(directory.path(), object_count),
    }
    if let Some(path) = arguments.chart {
        let (title, panels) =
            targets.chart.as_ref().expect("`--chart` requires the 1,000,000 workload of `slots` or `bevy`");
        std::fs::write(path, chart::render_svg(title, panels).unwrap()).expect("could not write the chart");
    }
    targets.print_summary();
    if targets.are_all_met() || !arguments.check { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
