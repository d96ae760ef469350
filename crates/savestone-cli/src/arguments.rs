//! The command-line grammar: the subcommands and their arguments. Doc comments here are the `--help` text.
//!
//! `main.rs` parses `Arguments` and dispatches on `Command`. A *slot* is a named save, stored as `NAME.save`.
//! Its *history* is the files that it replaced: *backups*, which later saves rotate out, and *archived*
//! files, which may contain data that the newer save lacks. A *save code* is a short text that a player types
//! to restore progress, and a *schema* defines its fields.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::options::Options;
use crate::{code, warcraft};

const EXAMPLES: &str = "\
Examples:
  savestone pack level.json level.save       JSON into a save
  savestone dump quick.save | jq .player     a save as JSON
  savestone get quick.save hero.gold         one value
  savestone set quick.save hero.gold 500     change it, and keep a backup
  savestone info quick.save                  what makes a save big
  savestone diff before.save after.save      what changed
  savestone recover saves/quick.save         restore the newest good backup
  savestone history saves/quick.save         its backups and archived files
  savestone code new hero.toml               start a schema for save codes

A file named - is standard input or output. A save or a directory may be s3://BUCKET/PREFIX/….
Exit codes: 0 success; 1 the saves differ, or one is damaged (diff, verify, list); 2 an error.";

const EDITING_HELP: &str = "\
`savestone set` changes one value. To change many, and keep every type:
  savestone dump --exact quick.save -o quick.json
  (edit quick.json)
  savestone pack quick.json quick.save";

const PATH_HELP: &str = "\
Examples:
  savestone get quick.save hero.bag[0]
  savestone set quick.save hero.gold 500
  savestone set quick.save levels.crypt.tables.doors.objects[17].is_open true";

/// Inspect, edit, compare and recover saves, without the game's types; encode and decode save codes.
#[derive(Parser)]
#[command(name = "savestone", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write JSON as a save. A .save file that it replaces stays in the slot's history
    #[command(after_help = EDITING_HELP)]
    Pack {
        /// Plain JSON, or what `dump --exact` printed
        input: PathBuf,
        /// The save to write
        output: PathBuf,
    },
    /// Print a save as JSON
    #[command(after_help = EDITING_HELP)]
    Dump {
        /// The save
        file: PathBuf,
        /// Annotate every value with its type, so that `pack` restores the types
        #[arg(long)]
        exact: bool,
        /// Write to this file. PowerShell's > would garble text that is not ASCII
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Print one value of a save as JSON
    #[command(after_help = PATH_HELP)]
    Get {
        /// The save
        file: PathBuf,
        /// The value's path, as `diff` prints it; . is the whole save
        path: String,
    },
    /// Replace one value of a save, keeping its type and all else. The previous file is kept as a backup
    #[command(after_help = PATH_HELP)]
    Set {
        /// The save
        file: PathBuf,
        /// The value's path, as `diff` prints it
        path: String,
        /// JSON. A string or the name of a variant needs no quotes
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Show a save's structure, and the size of each field
    #[command(after_help = "Example:\n  savestone info --depth 2 quick.save")]
    Info {
        /// The save
        file: PathBuf,
        /// Show only fields at this nesting depth or less
        #[arg(long, value_name = "LEVELS")]
        depth: Option<usize>,
    },
    /// Check every byte of saves
    #[command(after_help = "Example:\n  savestone verify saves/*.save")]
    Verify {
        /// The saves
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// List the values that differ between two saves
    #[command(after_help = "Example:\n  savestone diff before.save after.save | head")]
    Diff {
        /// The first save
        old: PathBuf,
        /// The second save
        new: PathBuf,
    },
    /// List the slots in a directory, with their status and backups
    #[command(after_help = "Example:\n  savestone list saves")]
    List {
        /// The directory of saves
        directory: PathBuf,
    },
    /// Restore the newest good backup of a damaged or missing slot, and archive the damaged file
    #[command(
        after_help = "Examples:\n  savestone recover saves/quick.save\n  savestone recover saves quick"
    )]
    Recover {
        /// The slot's file, or its directory
        location: PathBuf,
        /// The slot, if LOCATION is a directory
        slot: Option<String>,
    },
    /// List a slot's backups and archived files, newest first, with the reason that each was kept
    #[command(
        after_help = "Examples:\n  savestone history saves/quick.save\n  savestone history saves quick"
    )]
    History {
        /// The slot's file, or its directory
        location: PathBuf,
        /// The slot, if LOCATION is a directory
        slot: Option<String>,
    },
    /// Make a file from a slot's history its current save, and archive the one that was there
    #[command(
        after_help = "Examples:\n  savestone restore saves/quick.save 2\n  savestone restore saves/quick.save.7-0123456789abcdef.backup"
    )]
    Restore {
        /// The slot's file, or the file from its history
        file: PathBuf,
        /// The number or the file name that `history` prints, if FILE is the slot's file
        entry: Option<String>,
    },
    /// Encode and decode save codes
    #[command(subcommand, after_help = code::EXAMPLES)]
    Code(code::Command),
    /// Generate a Warcraft III map's save system from a schema
    #[command(subcommand, after_help = warcraft::EXAMPLES)]
    Warcraft(warcraft::Command),
}
