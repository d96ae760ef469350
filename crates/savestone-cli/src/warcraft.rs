//! The subcommands of `savestone warcraft`, which import a Warcraft III map's objects into a schema and
//! generate the map's save script.
//!
//! A *schema* is the TOML file that defines the fields of the map's save codes, and a *catalog* in it lists
//! the heroes or items that a code can contain. The script, in Lua or JASS, encodes and decodes those codes
//! in the game. It is built from the schema's *lock file*, in which `savestone code release` records each
//! version.
//!
//! Doc comments on `Command` are the `--help` text.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::{Subcommand, ValueEnum};
use savestone_format::Printable;
use savestone_format::json::escape_unprintable_characters;
use savestone_warcraft::{Catalogs, Language, MapFiles, MapObject};
use serde_json::json;

use crate::files::{self, format_path};
use crate::options::Options;
use crate::schema::{SchemaFile, generate_secret};

pub const EXAMPLES: &str = "Examples:
  savestone warcraft import hero.toml MyMap.w3x
  savestone code release hero.toml
  savestone warcraft build hero.toml --lang jass --output save.j";

/// The values of `--lang`.
#[derive(Clone, Copy, ValueEnum)]
pub enum LanguageOption {
    Lua,
    Jass,
    /// A library for a map that has JassHelper enabled; it needs no variables
    Vjass,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the script to paste into the World Editor. Its first lines list the variables that it needs
    Build {
        #[command(flatten)]
        schema_file: SchemaFile,
        /// The map's script language
        #[arg(long, ignore_case = true)]
        lang: LanguageOption,
        /// Write the script to this file, and print its variables. PowerShell's > would garble it
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Add a map's heroes and items to a schema's catalogs. The schema is created if it does not exist
    Import {
        /// The schema
        schema: PathBuf,
        /// A .w3x or .w3m file, or a directory of its extracted files
        map: PathBuf,
        /// The catalog for heroes
        #[arg(long, default_value = "heroes", value_name = "CATALOG")]
        heroes: String,
        /// The catalog for items
        #[arg(long, default_value = "items", value_name = "CATALOG")]
        items: String,
    },
}

pub fn run_command(command: Command, options: &Options, stdout: &mut dyn Write) -> Result<()> {
    match command {
        Command::Build { schema_file, lang, output } => {
            let language = match lang {
                LanguageOption::Lua => Language::Lua,
                LanguageOption::Jass => Language::Jass,
                LanguageOption::Vjass => Language::VJass,
            };
            build_script(&schema_file, language, output.as_deref(), options, stdout)
        }
        Command::Import { schema, map, heroes, items } => {
            let mut catalogs = Catalogs::default();
            catalogs.heroes = heroes;
            catalogs.items = items;
            import_map(&schema, &map, &catalogs, options, stdout)
        }
    }
}

/// Prefixes `error` with `path`. Control characters are escaped, because the message may quote the file.
pub fn add_path_to_error(path: &Path, error: savestone_warcraft::Error) -> anyhow::Error {
    anyhow!("{}: {}", path.display(), Printable(&error.to_string()))
}

/// Generates the map's script, and writes it to `output_path`, or to `stdout` if that is `None`.
fn build_script(
    schema_file: &SchemaFile,
    language: Language,
    output_path: Option<&Path>,
    options: &Options,
    stdout: &mut dyn Write,
) -> Result<()> {
    let (schema, lock_text) = schema_file.read_schema_and_lock()?;
    let script = savestone_warcraft::build(&schema, &lock_text, language)
        .map_err(|error| add_path_to_error(&schema_file.path, error))?;
    if let Some(output_path) = output_path {
        files::replace_file(output_path, script.text.as_bytes())?;
    }
    if options.json {
        let mut variables = Vec::new();
        for variable in &script.variables {
            variables.push(json!({
                "name": variable.name,
                "type": variable.kind,
                "array": variable.is_array,
                "purpose": variable.purpose,
            }));
        }
        let output = json!({"script": script.text, "variables": variables});
        writeln!(stdout, "{}", escape_unprintable_characters(&output.to_string()))?;
    } else if let Some(output_path) = output_path {
        let instruction = if language == Language::Lua {
            "only GUI triggers need these variables"
        } else {
            "create these variables in the editor"
        };
        write!(stdout, "wrote {}", Printable(&format_path(output_path)))?;
        if script.variables.is_empty() {
            writeln!(stdout)?;
        } else {
            writeln!(stdout, "; {instruction}:")?;
        }
        for variable in &script.variables {
            writeln!(stdout, "  {variable}")?;
        }
    } else {
        stdout.write_all(script.text.as_bytes())?;
    }
    Ok(())
}

/// Reads the file with the backslash-separated `archive_path` from the extracted map in `directory`, or
/// returns `None` if it is missing. Names match case-insensitively, because extractors differ in their case.
fn read_extracted_file(directory: &Path, archive_path: &str) -> io::Result<Option<Vec<u8>>> {
    let mut path = directory.to_owned();
    for segment in archive_path.split('\\') {
        let entries = std::fs::read_dir(&path)?.collect::<io::Result<Vec<_>>>()?;
        let Some(entry) = entries.iter().find(|entry| entry.file_name().eq_ignore_ascii_case(segment)) else {
            return Ok(None);
        };
        path = entry.path();
    }
    Ok(Some(std::fs::read(path)?))
}

fn count_custom_objects(objects: &[MapObject]) -> usize {
    objects.iter().filter(|object| object.is_custom).count()
}

/// Adds the heroes and items of the map at `map_path` to `catalogs` in the schema at `schema_path`.
///
/// A missing schema is created from the template. An existing one is rewritten only if its text changes.
fn import_map(
    schema_path: &Path,
    map_path: &Path,
    catalogs: &Catalogs,
    options: &Options,
    stdout: &mut dyn Write,
) -> Result<()> {
    let map_files = if map_path.is_dir() {
        MapFiles::from_reader(|archive_path| read_extracted_file(map_path, archive_path))
    } else {
        MapFiles::from_archive(files::read_bytes(map_path)?)
    };
    let objects = map_files
        .and_then(|map_files| map_files.parse_objects())
        .map_err(|error| add_path_to_error(map_path, error))?;

    let schema_exists =
        schema_path.try_exists().with_context(|| format!("could not read {}", schema_path.display()))?;
    let old_schema_text = if schema_exists {
        files::read_text(schema_path)?
    } else {
        let schema_name = schema_path.file_stem().unwrap_or_default().to_string_lossy();
        savestone_warcraft::format_schema_template(&schema_name, &generate_secret()?)
    };
    let imported = savestone_warcraft::import(&old_schema_text, &objects, catalogs)
        .map_err(|error| add_path_to_error(schema_path, error))?;
    if !schema_exists || imported.schema != old_schema_text {
        files::replace_file(schema_path, imported.schema.as_bytes())?;
    }

    let custom_hero_count = count_custom_objects(&objects.heroes);
    let custom_item_count = count_custom_objects(&objects.items);
    if options.json {
        let report = json!({
            "custom_units": objects.custom_unit_count,
            "custom_heroes": custom_hero_count,
            "custom_items": custom_item_count,
            "added_heroes": imported.added_hero_count,
            "added_items": imported.added_item_count,
            "notes": imported.notes,
        });
        writeln!(stdout, "{}", escape_unprintable_characters(&report.to_string()))?;
        return Ok(());
    }
    writeln!(
        stdout,
        "the map has {custom_item_count} custom items, and {custom_hero_count} heroes among {} custom units",
        objects.custom_unit_count
    )?;
    for note in &imported.notes {
        writeln!(stdout, "note: {}", Printable(note))?;
    }
    let needs_release = !schema_exists || imported.added_hero_count + imported.added_item_count > 0;
    let release_hint = if needs_release { "; run `savestone code release` on it" } else { "" };
    writeln!(
        stdout,
        "{} gained {} heroes and {} items, including standard ones that the map uses{release_hint}",
        Printable(&format_path(schema_path)),
        imported.added_hero_count,
        imported.added_item_count
    )?;
    Ok(())
}
