//! Reads and writes the lock file, which records every released version of a schema in the schema's syntax.
//!
//! A *schema* is the TOML file that defines the fields of a game's save codes. To *release* a schema is to
//! append it to the lock file, so that its codes stay decodable after the schema changes. The *secret* is the
//! string from which the key that authenticates codes is derived. The older *classic* format has none. A
//! `Node` is a parsed TOML value.
//!
//! Each version has a checksum, so an edited version is detected. The file contains a fingerprint of each
//! version's secret, and never the secret itself.

use serde_json::json;

use crate::authentication::compute_fingerprint;
use crate::error::SchemaError;
use crate::schema::{
    Kind, Node, ParseResult, SHARED_SECRET, Schema, SchemaParseError, VERSION_KEYS, format_assignment,
    parse_version,
};
use crate::upgrade::{Plan, plan_upgrade};
use crate::version::Version;

/// The value of the `format` key in the lock files that this library writes.
const LOCK_FORMAT: usize = 1;
const HEADER: &str = "# Written by `savestone code release`. Keep it in version control and never edit it:\n\
                      # players' codes cannot be read without it. It holds no secret.\n";
/// The keys that a `[[version]]` table has in addition to `VERSION_KEYS`.
const METADATA_KEYS: [&str; 3] = ["number", "secret_fingerprint", "checksum"];
const MIN_SECRET_LENGTH: usize = 16;

/// One version in a lock file. [`CodecParts`](crate::parts::CodecParts) has an example.
pub struct ReleasedVersion {
    /// The version number, from 1.
    pub number: u32,
    /// The name, format and types.
    pub version: Version,
    /// Identifies the secret with which the version was released. A classic version has none.
    pub secret_fingerprint: Option<String>,
    /// 16 hex digits that cover the version's other keys. It is an input of the key derivation.
    pub checksum: String,
    /// Converts a value of the previous version to this one.
    pub upgrade: Plan,
}

/// Hashes a canonical form of `entries`, so that comments, white space and line endings do not affect it.
fn compute_checksum(entries: &[(String, Node)]) -> String {
    let mut lines: Vec<String> =
        entries.iter().filter(|(key, _)| key != "checksum").map(format_assignment).collect();
    lines.sort();
    blake3::hash(lines.join("\n").as_bytes()).to_hex()[..16].to_owned()
}

/// Returns the versions in the lock file `text`, oldest first. A file without keys has no versions.
pub(crate) fn parse_lock(text: &str) -> Result<Vec<ReleasedVersion>, SchemaError> {
    let text = text.trim_start_matches('\u{feff}');
    let convert_error = |error: SchemaParseError| {
        let (line, _) = error.get_line_and_column(text);
        SchemaError::InvalidLock { line, message: error.message }
    };
    let root = Node::parse(text).map_err(convert_error)?;
    if root.get_entries().map_err(convert_error)?.is_empty() {
        return Ok(Vec::new());
    }
    let format_node = root.require("format", "format = 1").map_err(convert_error)?;
    let found_format = format_node.parse_integer(1, usize::MAX).map_err(convert_error)?;
    if found_format > LOCK_FORMAT {
        let line = format_node.get_line(text);
        return Err(SchemaError::UnsupportedLockFormat { line, found_format, max_format: LOCK_FORMAT });
    }
    parse_versions(&root).map_err(convert_error)
}

fn parse_versions(root: &Node) -> ParseResult<Vec<ReleasedVersion>> {
    let mut versions = Vec::<ReleasedVersion>::new();
    for (number, table) in (1..).zip(root.require("version", "[[version]]")?.as_elements()) {
        table.check_allowed_keys(&[&VERSION_KEYS[..], &METADATA_KEYS].concat())?;
        let checksum = compute_checksum(table.get_entries()?);
        if table.require("checksum", "the line that the release wrote")?.get_text()? != checksum
            || table.get_integer_or("number", 0, 1, usize::MAX)? != number
        {
            return table.report_error(format_args!("version {number} was edited or removed"));
        }
        let version = parse_version(table)?;
        let secret_fingerprint = table.get_strings("secret_fingerprint")?.pop();
        let upgrade = match versions.last() {
            Some(previous) => plan_upgrade(&previous.version.root, &version.root, previous.number)
                .or_else(|reason| table.report_error(reason))?,
            None => Plan::Keep,
        };
        versions.push(ReleasedVersion {
            number: number as u32,
            version,
            secret_fingerprint,
            checksum,
            upgrade,
        });
    }
    Ok(versions)
}

/// Returns the text of a lock file that has no versions yet.
pub(crate) fn format_lock_header() -> String {
    format!("{HEADER}format = {LOCK_FORMAT}\n")
}

/// Returns `lock` with `schema` appended as the version with `number`. Line endings are normalized to LF.
pub(crate) fn append_version(lock: &str, schema: &Schema, number: u32) -> Result<String, SchemaError> {
    let mut entries = vec![("number".to_owned(), Node::from_scalar(json!(number)))];
    if let Some(fingerprint) = schema.compute_secret_fingerprint()? {
        entries.push(("secret_fingerprint".to_owned(), Node::from_scalar(json!(fingerprint))));
    }
    entries.extend(schema.version_entries.iter().cloned());
    entries.push(("checksum".to_owned(), Node::from_scalar(json!(compute_checksum(&entries)))));
    let existing_text = lock.trim_end().replace("\r\n", "\n");
    Ok(format!("{existing_text}\n\n[[version]]\n{}", format_version_table(&entries)))
}

/// Formats the body of a `[[version]]` table. TOML requires its values to precede its subtables.
fn format_version_table(entries: &[(String, Node)]) -> String {
    let mut values = String::new();
    let mut subtables = String::new();
    for entry in entries {
        let (key, node) = entry;
        if let Kind::Table(subtable_entries) = &node.kind {
            subtables += &format!("[version.{key}]\n");
            for subtable_entry in subtable_entries {
                subtables += &(format_assignment(subtable_entry) + "\n");
            }
        } else {
            values += &(format_assignment(entry) + "\n");
        }
    }
    values + &subtables
}

impl Schema {
    /// Returns the fingerprint of the current secret, or `None` for the classic format, which uses no secret.
    fn compute_secret_fingerprint(&self) -> Result<Option<String>, SchemaError> {
        if self.version.format.is_classic() {
            return Ok(None);
        }
        match self.secret.as_deref().map(str::trim) {
            Some(secret) if secret.len() >= MIN_SECRET_LENGTH => Ok(Some(compute_fingerprint(secret))),
            _ => Err(SchemaError::NoSecret),
        }
    }

    /// Returns the current, old or shared secret that has the fingerprint of `released`.
    pub(crate) fn find_secret(&self, released: &ReleasedVersion) -> Option<&str> {
        let secrets = self.secret.iter().chain(&self.old_secrets).map(|secret| secret.trim());
        secrets
            .chain([SHARED_SECRET])
            .find(|secret| Some(compute_fingerprint(secret)) == released.secret_fingerprint)
    }

    /// Returns whether this schema has the same secret, layout and interpretation of values as `released`.
    ///
    /// Fails with [`SchemaError::NoSecret`] if the current secret is required but missing.
    pub(crate) fn is_released_as(&self, released: &ReleasedVersion) -> Result<bool, SchemaError> {
        if self.compute_secret_fingerprint()? != released.secret_fingerprint
            || self.version != released.version
        {
            return Ok(false);
        }
        // Swapping two names with `was` (the key for a previous name) leaves the versions equal, but changes
        // the meaning of existing codes.
        let plan = plan_upgrade(&released.version.root, &self.version.root, released.number);
        Ok(plan.is_ok_and(|plan| !plan.changes_values()))
    }
}
