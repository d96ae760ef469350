//! Parses the names under which a script appears in a Warcraft III map: its `namespace`, and the chat
//! commands in `[warcraft.commands]`.
//!
//! A map may contain several scripts, each generated from its own *schema*, a TOML file whose values are
//! `Node`s. The *namespace* prefixes a script's functions and variables, and is part of its default commands.

use savestone_code::parts::{Node, SchemaParseError};

pub(crate) const DEFAULT_NAMESPACE: &str = "Savestone";
/// Keeps the longest hook variable within the World Editor's 25 characters.
const MAX_NAMESPACE_LENGTH: usize = 12;
const MAX_COMMAND_LENGTH: usize = 20;
const COMMAND_KEYS: [&str; 4] = ["save", "load", "list", "restore"];

/// Returns the value of the key `namespace` in the `[warcraft]` section.
pub(crate) fn parse_namespace(section: &Node) -> Result<String, SchemaParseError> {
    let Some(node) = section.get("namespace") else { return Ok(DEFAULT_NAMESPACE.to_owned()) };
    let namespace = node.get_text()?;
    // The initial capital excludes the keywords of Lua and JASS.
    if namespace.starts_with(|c: char| c.is_ascii_uppercase())
        && namespace.len() <= MAX_NAMESPACE_LENGTH
        && namespace.chars().all(|c| c.is_ascii_alphanumeric())
    {
        return Ok(namespace.to_owned());
    }
    node.report_error(
        r#"`namespace` is up to 12 ASCII letters and digits, the first a capital, such as "Profile""#,
    )
}

/// The chat commands, in lower case, by their key in `[warcraft.commands]`.
pub(crate) struct Commands(Vec<(&'static str, String)>);

impl Commands {
    /// Parses the `[warcraft.commands]` table. A default is `-save`, or `-saveprofile` in the namespace
    /// `Profile`.
    pub fn parse(table: &Node, namespace: &str) -> Result<Self, SchemaParseError> {
        table.check_allowed_keys(&COMMAND_KEYS)?;
        let suffix = if namespace == DEFAULT_NAMESPACE { "" } else { namespace };
        let mut commands: Vec<(&str, String)> = Vec::new();
        for key in COMMAND_KEYS {
            let node = table.get(key).unwrap_or(table);
            let default_command = format!("-{key}{suffix}");
            let command = table.get(key).map_or(Ok(&*default_command), Node::get_text)?.to_ascii_lowercase();
            let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_!.".contains(c);
            if !(2..=MAX_COMMAND_LENGTH).contains(&command.len()) || !command.chars().all(is_allowed) {
                return node.report_error("a command is 2 to 20 ASCII letters, digits, or any of - _ ! .");
            }
            if let Some((other_key, _)) = commands.iter().find(|(_, other)| *other == command) {
                return node.report_error(format_args!("`{key}` and `{other_key}` are both {command}"));
            }
            commands.push((key, command));
        }
        Ok(Self(commands))
    }

    /// Iterates over each command's key and text.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.0.iter().map(|(key, command)| (*key, command.as_str()))
    }

    pub fn get_load_command(&self) -> &str {
        &self.0[1].1
    }
}
