//! `savestone code release`, which appends a schema to its lock file as a new version.
//!
//! A *schema* is the TOML file that defines the fields of a game's save codes. Players' codes cannot be read
//! without the *lock file*, so a release also writes a backup of it, and records the version in the schema's
//! `last_release` key. Either one prevents a later release from silently starting again at version 1.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use savestone_code::SchemaError;
use savestone_format::Printable;
use serde_json::json;

use crate::files::{self, format_path};
use crate::options::Options;
use crate::schema::SchemaFile;
use crate::status::CommandResult;
use crate::warcraft::add_path_to_error;

const START_OVER_HINT: &str = "To give up all earlier codes instead, pass --start-over";

/// Replaces the file at `path` with `text`, unless it already has that text.
fn update_file(path: &Path, text: &str) -> Result<()> {
    if files::read_text(path).is_ok_and(|old_text| old_text == text) {
        return Ok(());
    }
    files::replace_file(path, text.as_bytes())
}

fn count_versions(lock_text: &str) -> usize {
    lock_text.lines().filter(|line| line.trim() == "[[version]]").count()
}

/// Adds the schema to its lock file as a new version, unless it is already released.
pub fn release_schema(
    schema_file: &SchemaFile,
    starts_over: bool,
    options: &Options,
    stdout: &mut dyn Write,
) -> CommandResult {
    let lock_path = schema_file.get_lock_path();
    let backup_path = lock_path.with_added_extension("bak");
    ensure!(
        lock_path != schema_file.path && !files::is_standard_stream(&schema_file.path),
        "name a schema file, such as hero.toml"
    );
    let (mut schema, lock_text) = schema_file.read_schema_and_lock()?;
    let is_lock_missing = lock_text.trim().is_empty();
    let backup_text = files::read_text(&backup_path).ok().filter(|backup| schema.owns_lock(backup));
    if starts_over {
        ensure!(is_lock_missing, "{} exists; to start over, move it elsewhere first", lock_path.display());
        schema = schema.without_last_release();
    } else if is_lock_missing && backup_text.is_some() {
        bail!(
            "{0} is missing or empty, but this schema has been released, and players' codes cannot be read \
             without it. Restore it, or copy {1} to {0}. {START_OVER_HINT}",
            lock_path.display(),
            backup_path.display()
        );
    } else if backup_text.is_some_and(|backup| count_versions(&backup) > count_versions(&lock_text)) {
        bail!(
            "{0} lacks versions that {1} has, so it is an older copy. Copy {1} to {0}, or delete {1} if no \
             player has a code of those versions",
            lock_path.display(),
            backup_path.display()
        );
    }
    let release = match savestone_warcraft::release(&schema, &lock_text) {
        Ok(release) => release,
        Err(savestone_warcraft::Error::Schema(error @ SchemaError::MissingRelease { .. })) => {
            let hint = if is_lock_missing {
                START_OVER_HINT
            } else {
                "If no player has a code of that version, delete the line `last_release` instead"
            };
            bail!("{}: {error}. {hint}", schema_file.path.display())
        }
        Err(error) => return Err(add_path_to_error(&schema_file.path, error)),
    };
    if release.is_new {
        files::replace_file(&lock_path, release.lock.as_bytes())?;
    }
    for (path, text) in [(&backup_path, &release.lock), (&schema_file.path, &release.schema)] {
        // The release itself is complete, as it must be in a read-only checkout that has no changes.
        if let Err(error) = update_file(path, text) {
            eprintln!("savestone: warning: {}", Printable(&format!("{error:#}")));
        }
    }

    let version = release.version;
    let lock_name = Printable(&format_path(&lock_path)).to_string();
    if options.json {
        writeln!(stdout, "{}", json!({"version": version, "new": release.is_new}))?;
    } else if !release.is_new {
        writeln!(stdout, "version {version} is already released")?;
    } else if version == 1 {
        writeln!(
            stdout,
            "created {lock_name} with version 1; keep it with the schema. Codes that were made with another lock file will not load"
        )?;
    } else {
        writeln!(stdout, "released version {version}; keep {lock_name} with the schema")?;
    }
    Ok(true)
}
