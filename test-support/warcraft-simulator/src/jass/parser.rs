//! Parses JASS to a syntax tree in which every name is resolved to an index. It panics on invalid JASS.
//!
//! As in the game, a function can call only itself and the functions before it. Declared types are not
//! checked. A `globals` block is rejected, because a trigger cannot contain one without JassHelper.
//!
//! JASS is Warcraft III's own script language, and `interpreter.rs` executes the tree in tests. A *native* is
//! a built-in function of the game. A *trigger* is the map editor's unit of script, and JassHelper is an
//! optional preprocessor.

use foldhash::HashMap;

use crate::client::Native;
use crate::natives::list_natives;
use crate::value::Value;

const MAX_LITERAL_BYTES: usize = 1023;

/// The target of a call. The natives that need the interpreter's own state have their own variants.
pub(super) enum Callee {
    /// The index of a script function.
    Function(usize),
    Native(Native),
    ExecuteFunc,
    InitHashtable,
    /// The game ignores a `null` handle, so `ignores_null` is true for the natives of handle types.
    HashtableSave {
        ignores_null: bool,
    },
    HashtableRemove,
    /// `default_value` is the result for a missing key.
    HashtableLoad {
        default_value: Value,
    },
}

pub(super) enum Variable {
    /// An index into the function's stack frame.
    Local(usize),
    /// An index into the globals.
    Global(usize),
    /// An index into the globals, and the index of an element of that array.
    Element(usize, Box<Expression>),
}

pub(super) enum Expression {
    Literal(Value),
    Variable(Variable),
    Call(Callee, Vec<Expression>),
    Negate(Box<Expression>),
    Not(Box<Expression>),
    Binary(&'static str, Box<Expression>, Box<Expression>),
}

pub(super) enum Statement {
    Set(Variable, Expression),
    Call(Expression),
    /// The condition and body of each branch. An `else` has the condition `true`.
    If(Vec<(Expression, Vec<Statement>)>),
    Loop(Vec<Statement>),
    ExitWhen(Expression),
    Return(Option<Expression>),
}

pub(super) struct Function {
    pub name: String,
    pub parameter_count: usize,
    /// The number of parameters and locals.
    pub frame_size: usize,
    pub has_return_type: bool,
    pub body: Vec<Statement>,
}

/// The binary operators, from the lowest precedence to the highest. In JASS, `or` is higher than `and`.
const OPERATORS_BY_PRECEDENCE: [&[&str]; 5] =
    [&["and"], &["or"], &["==", "!=", "<=", ">=", "<", ">"], &["+", "-"], &["*", "/"]];

/// Returns the length in bytes, including both quotes, of the string literal at the start of `text`.
fn measure_string_literal(text: &str) -> usize {
    let mut index = 1;
    loop {
        match text.as_bytes().get(index) {
            Some(b'"') => return index + 1,
            Some(b'\\') => index += 2,
            Some(_) => index += 1,
            None => panic!("unterminated string literal: {text}"),
        }
    }
}

fn tokenize_line(mut line: &str) -> Vec<&str> {
    let is_word_character = |c: char| c.is_ascii_alphanumeric() || "_.".contains(c);
    let mut tokens = Vec::new();
    loop {
        line = line.trim_start();
        let token_length = match line.as_bytes() {
            [] | [b'/', b'/', ..] => return tokens,
            [b'"', ..] => measure_string_literal(line),
            [b'=' | b'!' | b'<' | b'>', b'=', ..] => 2,
            _ => line.find(|c| !is_word_character(c)).unwrap_or(line.len()).max(1),
        };
        tokens.push(&line[..token_length]);
        line = &line[token_length..];
    }
}

fn parse_string_literal(token: &str) -> Value {
    let mut text = String::new();
    let mut characters = token[1..token.len() - 1].chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            text.push(character);
            continue;
        }
        text.push(match characters.next() {
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some(escaped @ ('"' | '\\')) => escaped,
            _ => panic!("invalid escape sequence in {token}"),
        });
    }
    assert!(text.len() <= MAX_LITERAL_BYTES, "a string literal exceeds {MAX_LITERAL_BYTES} bytes: {token}");
    text.as_str().into()
}

/// Parses a hexadecimal, real, octal (with a leading 0) or decimal literal.
fn parse_number_literal(token: &str) -> Option<Value> {
    if let Some(hex_digits) = token.strip_prefix("0x") {
        return Some(Value::Integer(u32::from_str_radix(hex_digits, 16).ok()? as i32));
    }
    if token.contains('.') {
        return Some(Value::Real(token.parse().ok()?));
    }
    let radix = if token.starts_with('0') { 8 } else { 10 };
    Some(Value::Integer(i32::from_str_radix(token, radix).ok()?))
}

struct Parser<'a> {
    /// The remaining tokens in reverse order. Each line ends with the token `"\n"`.
    reversed_tokens: Vec<&'a str>,
    global_index_by_name: &'a HashMap<String, usize>,
    function_index_by_name: HashMap<&'a str, usize>,
    /// The parameters and locals of the current function.
    local_names: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    fn next_token(&mut self) -> &'a str {
        self.reversed_tokens.pop().expect("unexpected end of the script")
    }

    fn is_next_token(&self, token: &str) -> bool {
        self.reversed_tokens.last() == Some(&token)
    }

    /// Consumes the next token if it is `token`, and returns whether it was.
    fn accept_token(&mut self, token: &str) -> bool {
        self.reversed_tokens.pop_if(|next| *next == token).is_some()
    }

    fn expect_token(&mut self, expected: &str) {
        assert_eq!(self.next_token(), expected, "JASS syntax error");
    }

    /// Resolves `name`, which has been consumed, and parses its subscript if it has one.
    fn parse_variable(&mut self, name: &str) -> Variable {
        if let Some(local_index) = self.local_names.iter().position(|&local_name| local_name == name) {
            return Variable::Local(local_index);
        }
        let Some(&global_index) = self.global_index_by_name.get(name) else {
            panic!("{name} is not declared")
        };
        if !self.accept_token("[") {
            return Variable::Global(global_index);
        }
        let index = self.parse_expression();
        self.expect_token("]");
        Variable::Element(global_index, Box::new(index))
    }

    fn resolve_callee(&self, name: &str) -> Callee {
        const HASHTABLE_TYPES: [&str; 8] = [
            "Integer",
            "Real",
            "Boolean",
            "Str",
            "UnitHandle",
            "GroupHandle",
            "PlayerHandle",
            "TriggerHandle",
        ];
        match name.split_at_checked(4) {
            Some(("Save", type_name)) if HASHTABLE_TYPES.contains(&type_name) => {
                return Callee::HashtableSave { ignores_null: type_name.ends_with("Handle") };
            }
            Some(("Load", type_name)) if HASHTABLE_TYPES.contains(&type_name) => {
                return Callee::HashtableLoad {
                    default_value: Value::get_default(&type_name.to_lowercase()),
                };
            }
            _ => {}
        }
        if name == "ExecuteFunc" {
            Callee::ExecuteFunc
        } else if name == "RemoveSavedHandle" {
            Callee::HashtableRemove
        } else if name == "InitHashtable" {
            Callee::InitHashtable
        } else if let Some(&function_index) = self.function_index_by_name.get(name) {
            Callee::Function(function_index)
        } else if let Some(&(_, native)) = list_natives().find(|(native_name, _)| *native_name == name) {
            Callee::Native(native)
        } else {
            panic!("the function {name} is not declared before its use")
        }
    }

    /// Parses the arguments of a call to `name`, after the opening parenthesis.
    fn parse_call(&mut self, name: &str) -> Expression {
        let callee = self.resolve_callee(name);
        let mut arguments = Vec::new();
        while !self.accept_token(")") {
            arguments.push(self.parse_expression());
            self.accept_token(",");
        }
        Expression::Call(callee, arguments)
    }

    fn parse_operand(&mut self) -> Expression {
        match self.next_token() {
            "(" => {
                let expression = self.parse_expression();
                self.expect_token(")");
                expression
            }
            "-" => Expression::Negate(Box::new(self.parse_operand())),
            "not" => Expression::Not(Box::new(self.parse_operand())),
            "null" => Expression::Literal(Value::Null),
            "true" => Expression::Literal(Value::Boolean(true)),
            "false" => Expression::Literal(Value::Boolean(false)),
            "function" => {
                let name = self.next_token();
                Expression::Literal(Value::Function(self.function_index_by_name[name]))
            }
            token if token.starts_with('"') => Expression::Literal(parse_string_literal(token)),
            token if token.starts_with(|c: char| c.is_ascii_digit() || c == '.') => Expression::Literal(
                parse_number_literal(token).unwrap_or_else(|| panic!("invalid number {token}")),
            ),
            name if self.accept_token("(") => self.parse_call(name),
            name => Expression::Variable(self.parse_variable(name)),
        }
    }

    fn parse_expression(&mut self) -> Expression {
        self.parse_binary_expression(0)
    }

    /// Parses an expression whose operators have at least `precedence`. They are left-associative.
    fn parse_binary_expression(&mut self, precedence: usize) -> Expression {
        let Some(operators) = OPERATORS_BY_PRECEDENCE.get(precedence) else { return self.parse_operand() };
        let mut left = self.parse_binary_expression(precedence + 1);
        while let Some(operator) = operators.iter().find(|operator| self.accept_token(operator)) {
            let right = self.parse_binary_expression(precedence + 1);
            left = Expression::Binary(operator, Box::new(left), Box::new(right));
        }
        left
    }

    /// Returns the statements of a block and the keyword that terminates it, which is consumed.
    fn parse_block(&mut self) -> (Vec<Statement>, &'a str) {
        let mut statements = Vec::new();
        loop {
            statements.push(match self.next_token() {
                "\n" => continue,
                "set" => {
                    let name = self.next_token();
                    let variable = self.parse_variable(name);
                    self.expect_token("=");
                    Statement::Set(variable, self.parse_expression())
                }
                "call" => Statement::Call(self.parse_operand()),
                "exitwhen" => Statement::ExitWhen(self.parse_expression()),
                "return" if self.is_next_token("\n") => Statement::Return(None),
                "return" => Statement::Return(Some(self.parse_expression())),
                "loop" => {
                    let (body, terminator) = self.parse_block();
                    assert_eq!(terminator, "endloop", "JASS syntax error");
                    Statement::Loop(body)
                }
                "if" => self.parse_if(),
                terminator => return (statements, terminator),
            });
            self.expect_token("\n");
        }
    }

    /// Parses from after `if` to after `endif`.
    fn parse_if(&mut self) -> Statement {
        let mut branches = Vec::new();
        let mut keyword = "elseif";
        loop {
            let condition = match keyword {
                "elseif" => {
                    let condition = self.parse_expression();
                    self.expect_token("then");
                    condition
                }
                "else" => Expression::Literal(Value::Boolean(true)),
                "endif" => return Statement::If(branches),
                other => panic!("expected elseif, else or endif, got {other}"),
            };
            let (body, terminator) = self.parse_block();
            branches.push((condition, body));
            keyword = terminator;
        }
    }

    /// Parses the type and name of a parameter or a local.
    fn parse_local_declaration(&mut self) {
        let _type_name = self.next_token();
        let name = self.next_token();
        self.local_names.push(name);
    }

    fn parse_function(&mut self) -> Function {
        self.expect_token("function");
        let name = self.next_token();
        let function_index = self.function_index_by_name.len();
        assert!(
            self.function_index_by_name.insert(name, function_index).is_none(),
            "{name} is declared twice"
        );
        self.expect_token("takes");
        self.local_names.clear();
        while !self.accept_token("nothing") && !self.is_next_token("returns") {
            self.parse_local_declaration();
            self.accept_token(",");
        }
        let parameter_count = self.local_names.len();
        self.expect_token("returns");
        let has_return_type = self.next_token() != "nothing";
        while self.accept_token("\n") && self.accept_token("local") {
            self.parse_local_declaration();
        }
        let (body, terminator) = self.parse_block();
        assert_eq!(terminator, "endfunction", "JASS syntax error in {name}");
        Function {
            name: name.to_owned(),
            parameter_count,
            frame_size: self.local_names.len(),
            has_return_type,
            body,
        }
    }
}

/// Returns the functions of `script`, in order. It may refer to the globals in `global_index_by_name`.
pub(super) fn parse_script(script: &str, global_index_by_name: &HashMap<String, usize>) -> Vec<Function> {
    let lines = script.lines().map(tokenize_line).filter(|tokens| !tokens.is_empty());
    let mut reversed_tokens: Vec<&str> = lines.flat_map(|tokens| tokens.into_iter().chain(["\n"])).collect();
    reversed_tokens.reverse();
    let mut parser = Parser {
        reversed_tokens,
        global_index_by_name,
        function_index_by_name: HashMap::default(),
        local_names: Vec::new(),
    };
    let mut functions = Vec::new();
    while !parser.reversed_tokens.is_empty() {
        functions.push(parser.parse_function());
        parser.expect_token("\n");
    }
    functions
}
