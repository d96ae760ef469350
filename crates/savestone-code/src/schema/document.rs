//! [`Schema`]: the top-level keys of a schema file.
//!
//! Some keys define a version and are recorded in the lock file. The others can change without a release.
//!
//! A *schema* is the TOML file that defines the fields of a game's save codes. A *release* appends it to the
//! *lock file* as a numbered version, so that old codes stay decodable. Each code has a *tag*, a hash of
//! `tag_bits` bits that is keyed with the *secret*, unless the schema selects the older *classic* format. A
//! `Node` is a parsed TOML value.

use std::sync::Arc;

use serde_json::json;

use super::format::parse_format;
use super::toml_tree::{Node, ParseResult};
use super::types::parse_root_type;
use crate::error::SchemaError;
use crate::layout::Layout;
use crate::version::{Format, Version};

/// The keys that define a version and are recorded in the lock file.
pub(crate) const VERSION_KEYS: [&str; 8] =
    ["name", "alphabet", "tag_bits", "removed", "classic", "catalogs", "types", "fields"];
/// The keys that are not recorded in the lock file.
const UNRECORDED_KEYS: [&str; 9] = [
    "secret",
    "old_secrets",
    "shared",
    "group",
    "line_length",
    "accept_classic",
    "oldest_version",
    LAST_RELEASE_KEY,
    "warcraft",
];
pub(crate) const LAST_RELEASE_KEY: &str = "last_release";
/// The secret of every schema with `shared = true` and no `secret`. Released codes depend on this text.
pub(crate) const SHARED_SECRET: &str = "savestone shared code 1";
const DEFAULT_GROUP_SIZE: usize = 4;
/// The number of characters that fit in a Warcraft III chat message after `-load `.
const DEFAULT_LINE_LENGTH: usize = 121;
const MAX_LINE_LENGTH: usize = 10_000;

/// A parsed schema file, which may have unreleased changes.
///
/// ```
/// let schema = savestone_code::Schema::parse(
///     r#"
///     name = "hero"
///     secret = "only for this example"
///     [fields]
///     gold = { range = [0, 99] }
///     "#,
/// )?;
/// let lock = schema.release("")?.lock;
/// let codec = schema.codec(&lock)?;
/// # Ok::<(), savestone_code::SchemaError>(())
/// ```
#[derive(Clone)]
pub struct Schema {
    pub(crate) version: Version,
    /// The TOML entries that a release copies to the lock file.
    pub(crate) version_entries: Vec<(String, Node)>,
    pub(crate) layout: Layout,
    /// The secret for new codes, from the file or from [`Self::with_secrets`].
    pub(crate) secret: Option<String>,
    pub(crate) old_secrets: Vec<String>,
    /// The `accept_classic` setting, or `None` if it is absent.
    pub(crate) accepts_classic: Option<bool>,
    pub(crate) oldest_version: u32,
    /// The number and the checksum of the version that the `last_release` key identifies.
    pub(crate) last_release: Option<(u32, String)>,
    /// The `[warcraft]` section, which `savestone-warcraft` validates later.
    pub(crate) warcraft_section: Option<Node>,
    /// The text of the file, to update `last_release` and to locate errors in `warcraft_section`.
    pub(crate) source_text: Arc<str>,
}

/// Omits the secrets.
impl std::fmt::Debug for Schema {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Schema").field(&self.version.name).finish()
    }
}

impl Schema {
    /// Parses the text of a schema file. A byte order mark is ignored.
    ///
    /// # Errors
    /// Returns [`SchemaError::InvalidSchema`], with the position and the cause of the first error.
    pub fn parse(text: &str) -> Result<Self, SchemaError> {
        let text = text.trim_start_matches('\u{feff}');
        Self::parse_document(text).map_err(|error| error.into_schema_error(text))
    }

    /// Adds secrets that are not in the schema file, as on a server.
    ///
    /// If the schema has no `secret`, the first one is used for new codes. The others are added to
    /// `old_secrets`.
    ///
    /// ```
    /// let schema = savestone_code::Schema::parse("name = 'hero'\nfields.gold = { range = [0, 99] }")?;
    /// assert!(schema.release("").is_err());
    /// assert!(schema.with_secrets(["only for this example"]).release("").is_ok());
    /// # Ok::<(), savestone_code::SchemaError>(())
    /// ```
    #[must_use]
    pub fn with_secrets(mut self, secrets: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut secrets = secrets.into_iter().map(Into::into);
        if self.secret.is_none() {
            self.secret = secrets.next();
        }
        self.old_secrets.extend(secrets);
        self
    }

    /// Returns the text of a new schema file with example fields.
    ///
    /// `secret` should have at least 128 random bits. With `None`, the file has no secret and a 64-bit tag,
    /// for use on a server.
    ///
    /// ```
    /// use savestone_code::Schema;
    ///
    /// let text = Schema::format_template("hero", Some("only for this example"));
    /// assert!(Schema::parse(&text).is_ok());
    /// ```
    pub fn format_template(name: &str, secret: Option<&str>) -> String {
        let secret_line = match secret {
            Some(secret) => format!("secret = {} # whoever has this can make codes", quote_text(secret)),
            None => "tag_bits = 64 # the secret is kept out of this file".to_owned(),
        };
        format!("name = {}\n{secret_line}\n{}", quote_text(name), include_str!("template.toml"))
    }

    /// Returns the text of a new schema file for a deck of cards, whose codes are copied instead of typed.
    ///
    /// ```
    /// use savestone_code::Schema;
    ///
    /// let schema = Schema::parse(&Schema::format_shared_template("deck"))?;
    /// let codec = schema.codec(&schema.release("")?.lock)?;
    /// let deck = serde_json::json!({"format": 2, "hero": 7, "cards": [{"id": 64, "copies": 2}]});
    /// assert!(codec.encode(&deck, "")?.chars().all(|character| character.is_ascii_alphanumeric()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn format_shared_template(name: &str) -> String {
        format!("name = {}\n{}", quote_text(name), include_str!("shared_template.toml"))
    }

    fn parse_document(text: &str) -> ParseResult<Self> {
        let root = Node::parse(text)?;
        root.check_allowed_keys(&[&VERSION_KEYS[..], &UNRECORDED_KEYS].concat())?;
        let version = parse_version(&root)?;
        let is_shared = root.get_flag("shared")?;
        let (default_group_size, default_line_length) =
            if is_shared { (0, MAX_LINE_LENGTH) } else { (DEFAULT_GROUP_SIZE, DEFAULT_LINE_LENGTH) };
        let default_secret = if is_shared { Some(SHARED_SECRET.to_owned()) } else { None };
        Ok(Self {
            version_entries: collect_version_entries(&root, &version.format)?,
            version,
            layout: Layout {
                group: root.get_integer_or("group", default_group_size, 0, 1000)?,
                line_length: root.get_integer_or("line_length", default_line_length, 30, MAX_LINE_LENGTH)?,
            },
            secret: root.get_string("secret")?.or(default_secret),
            old_secrets: root.get_strings("old_secrets")?,
            accepts_classic: root.get_boolean("accept_classic")?,
            oldest_version: root.get_integer_or("oldest_version", 1, 1, u32::MAX as usize)? as u32,
            last_release: root.get(LAST_RELEASE_KEY).map(parse_last_release).transpose()?,
            warcraft_section: root.get("warcraft").cloned(),
            source_text: text.into(),
        })
    }
}

fn quote_text(text: &str) -> String {
    Node::from_scalar(json!(text)).to_inline_toml()
}

/// Parses a version number and a checksum, with a space between them.
fn parse_last_release(node: &Node) -> ParseResult<(u32, String)> {
    if let Some((number, checksum)) = node.get_text()?.split_once(' ')
        && let Ok(version) = number.parse()
    {
        return Ok((version, checksum.to_owned()));
    }
    node.report_error("`last_release` was edited; restore it, or delete the line")
}

/// Returns the entries of `root` that a release records.
///
/// `alphabet` and `tag_bits` are always included, so that a released version does not depend on their
/// defaults.
fn collect_version_entries(root: &Node, format: &Format) -> ParseResult<Vec<(String, Node)>> {
    let mut entries: Vec<_> =
        root.get_entries()?.iter().filter(|(key, _)| VERSION_KEYS.contains(&key.as_str())).cloned().collect();
    if let Format::Authenticated { alphabet, tag_bits } = format {
        entries.retain(|(key, _)| key != "alphabet" && key != "tag_bits");
        entries.push(("alphabet".to_owned(), Node::from_scalar(json!(alphabet.list_characters()))));
        entries.push(("tag_bits".to_owned(), Node::from_scalar(json!(tag_bits))));
    }
    Ok(entries)
}

/// Parses the `VERSION_KEYS` of `table`, which is a schema file or a `[[version]]` table of a lock file.
pub(crate) fn parse_version(table: &Node) -> ParseResult<Version> {
    let name = table.require("name", r#"name = "hero" at the top"#)?.get_text()?.to_owned();
    let format = parse_format(table)?;
    table.require("fields", "a [fields] section, with a line such as gold = { range = [0, 9999] }")?;
    let root = parse_root_type(table, &format)?;
    Ok(Version { name, format, root })
}
