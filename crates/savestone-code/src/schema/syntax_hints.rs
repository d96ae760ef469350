//! Explains the TOML parser's syntax errors to a person who does not know TOML.

/// The start of a message of the parser, and its explanation. The first match applies.
const HINTS: [(&str, &str); 16] = [
    ("duplicate key", "this name appears twice; keep one, and put its lines together"),
    ("unclosed inline table", "a } is missing"),
    ("unclosed array table", "a ] is missing after the name of this section"),
    ("unclosed array", "a ] is missing"),
    ("unclosed table", "a ] is missing after the name of this section"),
    ("string values must be quoted", "text needs quotes around it, as in \"text\""),
    ("missing opening quote", "text needs quotes around it, as in \"text\""),
    ("invalid basic string", "a closing quote is missing"),
    ("invalid literal string", "a closing quote is missing"),
    ("missing comma", "a comma is missing before this, or else a closing quote or bracket"),
    ("missing key for inline table", "a } is missing on this line or an earlier one"),
    ("unexpected leading zero", "write a number with no separators and no leading zero, as in 1000"),
    ("missing assignment", "write a name, then =, then its value"),
    ("key with no value", "write a name, then =, then its value; a name with spaces needs quotes"),
    ("invalid unquoted key", "a name needs quotes unless it has only English letters, digits, - and _"),
    ("unexpected key or value", "a line can have only one name with its value"),
];

/// Returns the explanation of `parser_message`, or else that message.
pub(super) fn explain_syntax_error(parser_message: &str) -> &str {
    let hint = HINTS.iter().find(|(start, _)| parser_message.starts_with(start));
    hint.map_or(parser_message, |(_, explanation)| explanation)
}
