//! Converts vJASS libraries to plain JASS, as the preprocessor JassHelper does.
//!
//! JASS is Warcraft III's own script language. Only `library NAME initializer FUNCTION` and `globals` blocks
//! are supported. A global's initial value must be the default of its type.

use crate::value::Value;

pub(super) struct DeclaredGlobal {
    pub name: String,
    pub is_array: bool,
    pub initial_value: Value,
}

#[derive(Default)]
pub(super) struct Expansion {
    /// The functions of the script.
    pub script: String,
    pub globals: Vec<DeclaredGlobal>,
    pub initializer_names: Vec<String>,
}

pub(super) fn expand_libraries(script: &str) -> Expansion {
    let mut expansion = Expansion::default();
    let mut is_in_globals = false;
    for line in script.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        match words[..] {
            ["library", _, "initializer", function_name] => {
                expansion.initializer_names.push(function_name.to_owned())
            }
            ["endlibrary"] => {}
            ["globals"] => is_in_globals = true,
            ["endglobals"] => is_in_globals = false,
            [jass_type, "array", name] | [jass_type, name, "=", _] if is_in_globals => {
                let initial_value =
                    if words.last() == Some(&"\"\"") { "".into() } else { Value::get_default(jass_type) };
                expansion.globals.push(DeclaredGlobal {
                    name: name.to_owned(),
                    is_array: words[1] == "array",
                    initial_value,
                });
            }
            _ => expansion.script.extend([line, "\n"]),
        }
    }
    expansion
}
