//! A TOML document as a tree in which each value has its byte offset, so that errors can report a line.
//!
//! The tree does not distinguish inline tables from sections, and preserves the order of keys.
//!
//! The parsers of schema files (which define the fields of save codes) and of lock files (which record their
//! released versions) read their settings through the accessors of `Node`.

use serde_json::{Value as Json, json};
use toml_edit::{Document, Item, TableLike, Value};

use super::syntax_hints::explain_syntax_error;
use crate::error::SchemaError;
use crate::suggestion::Suggestion;

const MAX_FILE_BYTES: usize = 64 << 20;

/// An error at a position in a TOML document. [`Node`] has an example.
#[derive(Debug)]
pub struct SchemaParseError {
    /// The byte offset in the document.
    pub byte_offset: usize,
    /// The cause, and how to fix it.
    pub message: String,
}

pub(crate) type ParseResult<T> = Result<T, SchemaParseError>;

impl SchemaParseError {
    /// Converts this error, which occurred in the schema file `text`.
    pub(crate) fn into_schema_error(self, text: &str) -> SchemaError {
        let (line, column) = self.get_line_and_column(text);
        SchemaError::InvalidSchema { line, column, message: self.message }
    }

    /// Returns the 1-based line and column of this error in `text`.
    pub(crate) fn get_line_and_column(&self, text: &str) -> (usize, usize) {
        convert_offset_to_line_and_column(text, self.byte_offset)
    }
}

fn convert_offset_to_line_and_column(text: &str, byte_offset: usize) -> (usize, usize) {
    let preceding_text = text.get(..byte_offset).unwrap_or(text);
    let line = 1 + preceding_text.matches('\n').count();
    let column = 1 + preceding_text.chars().rev().take_while(|&character| character != '\n').count();
    (line, column)
}

/// A TOML value with its position in the document.
///
/// ```
/// let root = savestone_code::parts::Node::parse("slots = 3\ngui = 'yes'").unwrap();
/// assert_eq!(root.get_integer_or("slots", 9, 1, 99).unwrap(), 3);
///
/// let error = root.get_flag("gui").unwrap_err();
/// assert_eq!(error.message, "expected true or false");
/// assert_eq!(error.byte_offset, 10);
/// ```
#[derive(Debug, Clone)]
pub struct Node {
    /// For the value of a table entry, this is the offset of its key.
    byte_offset: usize,
    /// The value.
    pub kind: Kind,
}

/// The value of a [`Node`].
#[derive(Debug, Clone)]
pub enum Kind {
    /// A string, a finite number or a boolean.
    Scalar(Json),
    /// An array, or an array of tables.
    List(Vec<Node>),
    /// The keys and values of a table, in document order.
    Table(Vec<(String, Node)>),
}

/// Returns the start of `span`, or `default` if the parser recorded none.
fn get_start_or(span: Option<std::ops::Range<usize>>, default: usize) -> usize {
    span.map_or(default, |span| span.start)
}

impl Node {
    /// Parses a TOML document into its root table.
    ///
    /// # Errors
    /// Fails if `text` is not valid TOML, exceeds 64 MiB, or contains a date or a non-finite float.
    pub fn parse(text: &str) -> ParseResult<Self> {
        if text.len() > MAX_FILE_BYTES {
            return Err(SchemaParseError {
                byte_offset: 0,
                message: "the file is larger than 64 MiB".to_owned(),
            });
        }
        let document = Document::parse(text).map_err(|error| SchemaParseError {
            byte_offset: get_start_or(error.span(), 0),
            message: explain_syntax_error(error.message()).to_owned(),
        })?;
        Self::from_toml_table(document.as_table(), 0)
    }

    fn from_toml_table(table: &dyn TableLike, byte_offset: usize) -> ParseResult<Self> {
        let mut entries = Vec::new();
        for (key, item) in table.iter() {
            let key_offset = get_start_or(table.key(key).and_then(|key| key.span()), byte_offset);
            entries.push((key.to_owned(), Self::from_toml_item(item, key_offset)?));
        }
        Ok(Self { byte_offset, kind: Kind::Table(entries) })
    }

    fn from_toml_item(item: &Item, byte_offset: usize) -> ParseResult<Self> {
        match item {
            Item::Value(value) => Self::from_toml_value(value, byte_offset),
            Item::Table(table) => Self::from_toml_table(table, byte_offset),
            Item::ArrayOfTables(tables) => {
                let nodes = tables
                    .iter()
                    .map(|table| Self::from_toml_table(table, get_start_or(table.span(), byte_offset)));
                Ok(Self { byte_offset, kind: Kind::List(nodes.collect::<ParseResult<_>>()?) })
            }
            Item::None => Ok(Self { byte_offset, kind: Kind::Table(Vec::new()) }),
        }
    }

    fn from_toml_value(value: &Value, byte_offset: usize) -> ParseResult<Self> {
        let kind = match value {
            Value::String(text) => Kind::Scalar(json!(text.value())),
            Value::Integer(number) => Kind::Scalar(json!(number.value())),
            Value::Float(number) if number.value().is_finite() => Kind::Scalar(json!(number.value())),
            Value::Boolean(boolean) => Kind::Scalar(json!(boolean.value())),
            Value::InlineTable(table) => return Self::from_toml_table(table, byte_offset),
            Value::Array(values) => {
                let nodes = values
                    .iter()
                    .map(|value| Self::from_toml_value(value, get_start_or(value.span(), byte_offset)));
                Kind::List(nodes.collect::<ParseResult<_>>()?)
            }
            Value::Float(_) | Value::Datetime(_) => {
                let message = "a schema cannot contain dates, `inf` or `nan`".to_owned();
                return Err(SchemaParseError { byte_offset, message });
            }
        };
        Ok(Self { byte_offset, kind })
    }

    /// Creates an empty table at offset 0.
    pub fn new_table() -> Self {
        Self { byte_offset: 0, kind: Kind::Table(Vec::new()) }
    }

    /// Creates a scalar at offset 0.
    pub(crate) fn from_scalar(value: Json) -> Self {
        Self { byte_offset: 0, kind: Kind::Scalar(value) }
    }

    /// Returns the 1-based line of this node in `text`, the document that it was parsed from.
    pub(crate) fn get_line(&self, text: &str) -> usize {
        let (line, _) = convert_offset_to_line_and_column(text, self.byte_offset);
        line
    }

    /// Returns an `Err` with `message` and the position of this node.
    ///
    /// # Errors
    /// Always fails.
    pub fn report_error<T>(&self, message: impl ToString) -> ParseResult<T> {
        Err(SchemaParseError { byte_offset: self.byte_offset, message: message.to_string() })
    }

    /// Returns the keys and values of this table.
    ///
    /// # Errors
    /// Fails if this node is not a table.
    pub fn get_entries(&self) -> ParseResult<&[(String, Node)]> {
        match &self.kind {
            Kind::Table(entries) => Ok(entries),
            _ => self.report_error("expected a table, such as { range = [0, 99] }"),
        }
    }

    /// Returns the value of `key`, or `None` if it is absent or this node is not a table.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let Kind::Table(entries) = &self.kind else { return None };
        entries.iter().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    /// Returns the value of `key`.
    ///
    /// # Errors
    /// Fails if `key` is absent. The message recommends `example`.
    pub fn require(&self, key: &str, example: &str) -> ParseResult<&Node> {
        match self.get(key) {
            Some(node) => Ok(node),
            None => self.report_error(format_args!("`{key}` is missing; write {example}")),
        }
    }

    /// Checks that this node is a table whose keys are all in `allowed_keys`.
    ///
    /// # Errors
    /// Fails if this node is not a table, or at its first other key.
    pub fn check_allowed_keys(&self, allowed_keys: &[&str]) -> ParseResult<()> {
        for (key, node) in self.get_entries()? {
            if !allowed_keys.contains(&key.as_str()) {
                let suggestion = Suggestion(key, allowed_keys.to_vec());
                return node.report_error(format_args!("{key:?} has no meaning here{suggestion}"));
            }
        }
        Ok(())
    }

    /// Returns the elements of a list, or a slice that contains only this node if it is not a list.
    pub(crate) fn as_elements(&self) -> &[Node] {
        if let Kind::List(nodes) = &self.kind { nodes } else { std::slice::from_ref(self) }
    }

    /// Returns this string, or `None` if this node is not a string.
    pub fn as_text(&self) -> Option<&str> {
        if let Kind::Scalar(Json::String(text)) = &self.kind { Some(text) } else { None }
    }

    /// Returns this string.
    ///
    /// # Errors
    /// Fails if this node is not a string.
    pub fn get_text(&self) -> ParseResult<&str> {
        match self.as_text() {
            Some(text) => Ok(text),
            None => self.report_error("expected text in quotes"),
        }
    }

    /// Returns the string at `key`, or `None` if `key` is absent.
    pub(crate) fn get_string(&self, key: &str) -> ParseResult<Option<String>> {
        let Some(node) = self.get(key) else { return Ok(None) };
        Ok(Some(node.get_text()?.to_owned()))
    }

    /// Returns the string or the list of strings at `key`. The result is empty if `key` is absent.
    pub(crate) fn get_strings(&self, key: &str) -> ParseResult<Vec<String>> {
        let Some(node) = self.get(key) else { return Ok(Vec::new()) };
        node.as_elements().iter().map(|element| element.get_text().map(str::to_owned)).collect()
    }

    /// Returns this integer, which must be in `min..=max`.
    pub(crate) fn parse_integer(&self, min: usize, max: usize) -> ParseResult<usize> {
        match self.to_json().as_u64().map(usize::try_from) {
            Some(Ok(integer)) if (min..=max).contains(&integer) => Ok(integer),
            _ => self.report_error(format_args!("expected a whole number from {min} to {max}")),
        }
    }

    /// Returns the integer at `key`, or `default` if `key` is absent.
    ///
    /// # Errors
    /// Fails if the value is not an integer in `min..=max`.
    pub fn get_integer_or(&self, key: &str, default: usize, min: usize, max: usize) -> ParseResult<usize> {
        match self.get(key) {
            Some(node) => node.parse_integer(min, max),
            None => Ok(default),
        }
    }

    /// Returns the boolean at `key`, or `None` if `key` is absent.
    pub(crate) fn get_boolean(&self, key: &str) -> ParseResult<Option<bool>> {
        let Some(node) = self.get(key) else { return Ok(None) };
        match node.kind {
            Kind::Scalar(Json::Bool(boolean)) => Ok(Some(boolean)),
            _ => node.report_error("expected true or false"),
        }
    }

    /// Returns the boolean at `key`, or false if `key` is absent.
    ///
    /// # Errors
    /// Fails if the value is not a boolean.
    pub fn get_flag(&self, key: &str) -> ParseResult<bool> {
        Ok(self.get_boolean(key)?.unwrap_or(false))
    }

    /// Converts this node to JSON.
    pub fn to_json(&self) -> Json {
        match &self.kind {
            Kind::Scalar(value) => value.clone(),
            Kind::List(nodes) => nodes.iter().map(Self::to_json).collect(),
            Kind::Table(entries) => entries.iter().map(|(key, node)| (key.clone(), node.to_json())).collect(),
        }
    }

    /// Formats this node as TOML on one line. Lock file checksums cover the output, so it must not change.
    pub(crate) fn to_inline_toml(&self) -> String {
        match &self.kind {
            // Every escape that `serde_json` writes is valid in TOML, which also requires one for DEL.
            Kind::Scalar(value) => value.to_string().replace('\x7f', "\\u007f"),
            Kind::List(nodes) => {
                format!("[{}]", nodes.iter().map(Self::to_inline_toml).collect::<Vec<_>>().join(", "))
            }
            Kind::Table(entries) => {
                format!("{{ {} }}", entries.iter().map(format_assignment).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

/// Formats a table entry as `key = value` on one line.
pub(crate) fn format_assignment((key, node): &(String, Node)) -> String {
    format!("{} = {}", toml_edit::Key::new(key), node.to_inline_toml())
}
