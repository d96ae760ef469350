//! Translates Lua literals and operators to typed JASS expressions.
//!
//! Every operation is parenthesized, because `or` has higher precedence than `and` in JASS.
//!
//! JASS is Warcraft III's own script language, and `expression.rs` calls these functions for each node of the
//! Lua syntax tree. Costs are tracked because the game terminates a thread that executes too many operations.

use super::code::{JassType, Result};

/// A compiled JASS expression.
pub(super) struct Value {
    pub text: String,
    pub jass_type: JassType,
    /// An upper bound on the number of operations that evaluating `text` takes.
    pub cost: u64,
    /// The value of an integer or a boolean (0 or 1) that is known at compile time.
    pub constant: Option<i32>,
}

impl Value {
    pub fn new(text: String, jass_type: JassType, cost: u64) -> Self {
        Self { text, jass_type, cost, constant: None }
    }

    pub fn from_integer(integer: i32) -> Self {
        let text = match integer {
            i32::MIN => "0x80000000".to_owned(),
            _ if integer < 0 => format!("({integer})"),
            _ => integer.to_string(),
        };
        Self { constant: Some(integer), ..Self::new(text, "integer", 2) }
    }

    pub fn from_boolean(boolean: bool) -> Self {
        Self { constant: Some(boolean.into()), ..Self::new(boolean.to_string(), "boolean", 1) }
    }

    /// Returns `None` if `literal` is not a 32-bit integer or a decimal fraction.
    pub fn from_number_literal(literal: &str) -> Option<Self> {
        Some(match literal.strip_prefix("0x") {
            Some(hex_digits) => Self::from_integer(u32::from_str_radix(hex_digits, 16).ok()? as i32),
            None if literal.contains('.') => Self::new(literal.to_owned(), "real", 1),
            None => Self::from_integer(literal.parse().ok()?),
        })
    }

    /// `literal` is the text between the quotes. Returns `None` if it has an unsupported escape sequence.
    pub fn from_string_literal(literal: &str) -> Option<Self> {
        Some(Self::new(format_jass_string(&unescape_lua_string(literal)?), "string", 1))
    }
}

fn unescape_lua_string(literal: &str) -> Option<String> {
    let mut text = String::new();
    let mut characters = literal.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            text.push(character);
            continue;
        }
        text.push(match characters.next()? {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'u' => {
                let hex_digits: String = characters.by_ref().skip(1).take_while(|&c| c != '}').collect();
                char::from_u32(u32::from_str_radix(&hex_digits, 16).ok()?)?
            }
            escaped @ ('"' | '\\') => escaped,
            _ => return None,
        });
    }
    Some(text)
}

/// Returns a JASS literal for `text`. The World Editor corrupts `%` and JASS has no escape sequence for it,
/// so each `%` is replaced by the fullwidth percent sign.
fn format_jass_string(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        '%' => "\u{ff05}".to_owned(),
        _ if c.is_control() => char::REPLACEMENT_CHARACTER.to_string(),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// Applies the Lua `operator`. The negation of a constant integer is folded.
pub(super) fn apply_unary_operator(operator: &str, operand: &Value) -> Result<Value> {
    let Value { text, jass_type, cost, constant } = operand;
    Ok(match (operator, *jass_type, constant) {
        ("-", "integer", Some(integer)) => Value::from_integer(integer.wrapping_neg()),
        ("-", "integer" | "real", _) => Value::new(format!("(-{text})"), jass_type, cost + 1),
        ("not", "boolean", _) => Value::new(format!("(not {text})"), jass_type, cost + 1),
        ("#", "string", _) => Value::new(format!("StringLength({text})"), "integer", cost + 3),
        _ => return Err(format!("the unary operator {operator} is not supported for {jass_type} {text}")),
    })
}

/// Applies the Lua `operator`. The sum and the difference of constant integers are folded.
pub(super) fn apply_binary_operator(operator: &str, left: &Value, right: &Value) -> Result<Value> {
    if left.jass_type != right.jass_type && right.jass_type != "null" {
        return Err(format!("the operands {} and {} have different types", left.text, right.text));
    }
    let cost = left.cost + right.cost + 4;
    let build_infix = |jass_operator, result_type| {
        Value::new(format!("({} {jass_operator} {})", left.text, right.text), result_type, cost)
    };
    let build_native_call =
        |native| Value::new(format!("{native}({}, {})", left.text, right.text), "integer", cost);
    Ok(match (operator, left.jass_type, left.constant.zip(right.constant)) {
        ("+", "integer", Some((left, right))) => Value::from_integer(left.wrapping_add(right)),
        ("-", "integer", Some((left, right))) => Value::from_integer(left.wrapping_sub(right)),
        ("+" | "-" | "*", "integer" | "real", _) | ("/", "real", _) | ("and" | "or", "boolean", _) => {
            build_infix(operator, left.jass_type)
        }
        // Lua floors and JASS truncates, so the results differ for an inexact negative quotient.
        ("//", "integer", _) => build_infix("/", "integer"),
        ("..", "string", _) => build_infix("+", "string"),
        ("&", "integer", _) => build_native_call("BlzBitAnd"),
        ("~", "integer", _) => build_native_call("BlzBitXor"),
        ("~=", ..) => build_infix("!=", "boolean"),
        ("<" | "<=" | ">" | ">=" | "==", ..) => build_infix(operator, "boolean"),
        _ => return Err(format!("the operator {operator} is not supported for {}", left.jass_type)),
    })
}
