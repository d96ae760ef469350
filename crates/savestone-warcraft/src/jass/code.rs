//! The basic types of the JASS compiler's output: statements with their cost, and function signatures.
//!
//! The compiler translates the Lua save system to JASS, Warcraft III's own script language. It tracks cost
//! because the game terminates a script thread that executes too many operations.

/// The error is a message about a construct that cannot be compiled.
pub(super) type Result<T> = std::result::Result<T, String>;
/// The name of a JASS type.
pub(super) type JassType = &'static str;

/// A sequence of JASS statements.
#[derive(Clone, Default)]
pub(super) struct Code {
    pub text: String,
    /// An upper bound on the number of operations that `text` executes in the current thread.
    pub cost: u64,
}

impl Code {
    pub fn push_line(&mut self, line: impl AsRef<str>, cost: u64) {
        self.text.extend([line.as_ref(), "\n"]);
        self.cost += cost;
    }

    pub fn append(&mut self, other: &Self) {
        self.text += &other.text;
        self.cost += other.cost;
    }

    pub fn to_indented_text(&self) -> String {
        self.text.lines().map(|line| format!("  {line}\n")).collect()
    }
}

#[derive(Default)]
pub(super) struct Signature {
    /// The JASS name and type of each parameter.
    pub parameters: Vec<(String, JassType)>,
    pub return_type: Option<JassType>,
}

impl Signature {
    /// Returns the definition of a function that has this signature.
    pub fn format_function(&self, name: &str, body: &Code) -> String {
        let parameters: Vec<String> =
            self.parameters.iter().map(|(name, jass_type)| format!("{jass_type} {name}")).collect();
        let parameter_list = if parameters.is_empty() { "nothing".to_owned() } else { parameters.join(", ") };
        let return_type = self.return_type.unwrap_or("nothing");
        let body = body.to_indented_text();
        format!("function {name} takes {parameter_list} returns {return_type}\n{body}endfunction\n")
    }
}
