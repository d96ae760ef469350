//! Reads a save code schema with its lock file and its secrets, and formats its parse errors.
//!
//! Errors may be logged, so they never quote a line of the schema that can contain a secret.
//!
//! The subcommands of `code` and `warcraft` share this module. A *schema* is the TOML file that defines the
//! fields of a game's save codes, its *lock file* records each released version, and a *secret* is the string
//! from which the key that authenticates codes is derived.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use savestone_code::{Codec, Schema, SchemaError};
use savestone_format::Printable;
use unicode_width::UnicodeWidthStr;

use crate::files;

// The positional argument SCHEMA. A doc comment here would become the help text of subcommands.
#[derive(Args)]
pub struct SchemaFile {
    /// The schema. Its lock file has the same path, with the extension .lock
    #[arg(value_name = "SCHEMA")]
    pub path: PathBuf,
}

/// Returns `line`, and below it a caret that points to the character at the 1-based position `column`.
pub fn format_with_caret(line: &str, column: usize) -> String {
    let escape_text = |text: &str| Printable(&text.replace(['\t', '\r', '\n'], " ")).to_string();
    let prefix: String = line.chars().take(column - 1).collect();
    let padding = " ".repeat(escape_text(&prefix).width());
    format!("  {}\n  {padding}^", escape_text(line).trim_end())
}

/// Returns whether `line` looks like a field definition, and not like a line that contains a secret.
fn is_safe_to_quote(line: &str) -> bool {
    line.contains(['{', '[']) && line.contains('=') && !line.to_lowercase().contains("sec")
}

impl SchemaFile {
    pub fn get_lock_path(&self) -> PathBuf {
        self.path.with_extension("lock")
    }

    /// Adds the file's path to a parse error, and the offending line of `schema_text` if it is safe to quote.
    fn add_error_context(&self, error: SchemaError, schema_text: &str) -> anyhow::Error {
        let SchemaError::InvalidSchema { line: line_number, column, .. } = error else {
            return error.into();
        };
        let message = format!("{}: {}", self.path.display(), Printable(&error.to_string()));
        match schema_text.lines().nth(line_number - 1) {
            Some(line) if is_safe_to_quote(line) => anyhow!("{message}\n{}", format_with_caret(line, column)),
            _ => anyhow!("{message}"),
        }
    }

    /// Returns the schema, with the comma-separated secrets of `SAVESTONE_SECRET`, and the text of its lock
    /// file, which is empty if that file does not exist.
    pub fn read_schema_and_lock(&self) -> Result<(Schema, String)> {
        let schema_text = files::read_text(&self.path)?;
        let schema =
            Schema::parse(&schema_text).map_err(|error| self.add_error_context(error, &schema_text))?;
        let secret_list = std::env::var("SAVESTONE_SECRET").unwrap_or_default();
        let secrets = secret_list.split(',').filter(|secret| !secret.trim().is_empty());
        let lock_path = self.get_lock_path();
        let lock_text = if lock_path.try_exists()? { files::read_text(&lock_path)? } else { String::new() };
        Ok((schema.with_secrets(secrets), lock_text))
    }

    /// Returns the schema's codec. Fails if the schema has not been released.
    pub fn load_codec(&self) -> Result<Codec> {
        let (schema, lock_text) = self.read_schema_and_lock()?;
        schema.codec(&lock_text).with_context(|| self.path.display().to_string())
    }
}

/// Returns 128 random bits from the operating system, as 32 hexadecimal digits.
pub fn generate_secret() -> Result<String> {
    let mut random_bytes = [0; 16];
    getrandom::fill(&mut random_bytes)
        .map_err(|error| anyhow!("could not get random bytes from the operating system: {error}"))?;
    Ok(format!("{:032x}", u128::from_le_bytes(random_bytes)))
}
