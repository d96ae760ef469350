//! The command-line options that every subcommand accepts. Doc comments on fields are the `--help` text.

use anyhow::{Result, anyhow};
use clap::Args;
use savestone::{FileSettings, Key, Limits};

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Options {
    /// Print machine-readable JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The game's key for encrypted saves, as 64 hexadecimal digits
    #[arg(long, global = true, env = "SAVESTONE_KEY", hide_env_values = true, value_name = "HEX")]
    key: Option<String>,
    /// Memory that decoding a file may use, however small the file is [default: 1024]
    #[arg(long, global = true, value_name = "MIB")]
    memory_floor: Option<u32>,
    /// Maximum nesting depth of a file
    #[arg(long, global = true, value_name = "LEVELS", default_value_t = Limits::default().depth)]
    max_depth: u16,
}

impl Options {
    /// Returns the limits and the key for opening files. Unencrypted files are accepted even with `--key`.
    ///
    /// Fails if `--key` is not 64 hexadecimal digits.
    pub fn to_file_settings(&self) -> Result<FileSettings> {
        let mut settings = FileSettings::default();
        if let Some(mebibytes) = self.memory_floor {
            settings.limits.memory_floor = u64::from(mebibytes) << 20;
        }
        settings.limits.depth = self.max_depth;
        if let Some(hex_digits) = &self.key {
            let key_bytes = hex::FromHex::from_hex(hex_digits.trim())
                .map_err(|_| anyhow!("the key must be 64 hexadecimal digits"))?;
            settings.key = Some(Key::new(key_bytes));
        }
        settings.accepts_unencrypted = true;
        Ok(settings)
    }
}
