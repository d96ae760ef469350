//! Assembles a script from the generated schema module and the Lua runtime in `runtime/`.
//!
//! A Lua script is their concatenation without comments. A JASS script is compiled from the same source, so
//! both languages share one implementation.
//!
//! A *script* is the save system that a map maker pastes into a Warcraft III map, and JASS is the game's
//! other script language. A *schema* declares the fields of a *code*, the text that a player types to restore
//! progress, and its *lock file* records each released version. The *schema module* is those versions as Lua
//! tables, which the fixed *runtime* interprets. A *slot* is a numbered save on a player's disk. *GUI
//! triggers* are logic made in the map editor, whose variables have the prefix `udg_`. The *classic* format
//! is an older, unauthenticated one.

use savestone_code::parts::{self, CodecParts, Format, MAX_BODY_DIGITS, Scalar, ScalarKind, Type};
use savestone_code::{Explanation, Release, Schema};

use crate::error::{Result, make_unsupported_error};
use crate::jass::{JassTarget, compile_to_jass};
use crate::layout::LAYOUT_SOURCE;
use crate::schema_module::generate_schema_module;
use crate::settings::Settings;
use crate::variables::{Variable, list_variables, make_storage_variable, select_editor_variables};

macro_rules! include_runtime {
    ($($file:literal)*) => { [LAYOUT_SOURCE, $(include_str!(concat!("../runtime/", $file, ".lua"))),*] };
}
const RUNTIME_SOURCES: &[&str] = &include_runtime!("errors" "numbers" "descriptors" "digit_stack" "text" "blake3" "player_name" "values" "conversions" "spans" "ranking" "pack" "upgrade" "authentication" "checksum" "format" "scan" "lines" "classic" "codec" "extract" "heroes" "forms" "inventory" "capture" "restore" "hooks" "unknown_code_hook" "chat" "players" "records" "history" "slots" "transfer" "save" "load" "typed_code" "listing" "commands" "events");
/// The types of the game's functions and constants, for the JASS compiler.
const NATIVE_DECLARATIONS: &str = include_str!("../runtime/natives.lua");
/// Precedes the runtime in a Lua script, and is not part of a JASS script.
const LUA_PROLOGUE: &str = include_str!("../lua/arrays.lua");
/// Follows the runtime in a Lua script, and is not part of a JASS script.
const LUA_EPILOGUE: &str = include_str!("../lua/api.lua");
/// Stores the script's globals in a private table. Only assignments to `udg_` variables reach `_G`.
const LUA_ENVIRONMENT: &str = r#"local _ENV = setmetatable({}, { __index = _G, __newindex = function(environment, name, value)
  if name:sub(1, 4) == "udg_" then _G[name] = value else rawset(environment, name, value) end
end })"#;

/// Starts the names of the hook variables in the runtime's source.
const HOOK_VARIABLE_PREFIX: &str = "udg_Savestone";

const MAX_CHAT_BYTES: usize = 127;
/// The longest line of a code: a chat line minus `-load `.
const MAX_LINE_LENGTH: usize = 121;
/// The number of lines that the runtime reads from one slot's files.
const MAX_LINE_COUNT: usize = 400;

/// The map's script language, under Scenario > Map Options.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// Lua.
    Lua,
    /// JASS, with or without JassHelper.
    Jass,
    /// A vJASS library, for a map that has JassHelper enabled. It needs no editor variables.
    VJass,
}

/// A save system for one schema, for patch 1.31 and later. See [`build`] for an example.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Script {
    /// The source to paste into the World Editor, as its header comment describes. It contains the keys that
    /// are derived from the schema's secrets.
    pub text: String,
    /// The variables to create in the editor. A Lua map needs them only for GUI triggers.
    pub variables: Vec<Variable>,
}

/// Verifies that each line of a new code fits in a chat line after `load_command`, and that the runtime can
/// read all of its lines.
fn check_line_limits(codec: &CodecParts, explanation: &Explanation, load_command: &str) -> Result<()> {
    let layout = codec.layout;
    let max_line_length = MAX_LINE_LENGTH.min(MAX_CHAT_BYTES - load_command.len() - 1);
    let (newest_release, _) = &codec.versions[codec.versions.len() - 1];
    match &newest_release.version.format {
        Format::Authenticated { alphabet, .. } => {
            // A longer command than `-load` matters only if a code can be that long.
            let digit_count = explanation.length.max;
            let max_code_length = digit_count + digit_count.checked_div(layout.group).unwrap_or(0);
            if layout.line_length > MAX_LINE_LENGTH
                || layout.line_length.min(max_code_length) > max_line_length
            {
                return Err(make_unsupported_error(format_args!(
                    "`line_length` is {}, but a chat line allows at most {max_line_length} after {load_command}",
                    layout.line_length
                )));
            }
            if layout.split(alphabet.get_radix(), MAX_BODY_DIGITS).len() > MAX_LINE_COUNT {
                return Err(make_unsupported_error(format_args!(
                    "a code could have more than {MAX_LINE_COUNT} lines; raise `line_length` or `group`"
                )));
            }
        }
        Format::Classic(classic) => {
            // A classic code is the substitution set's number, the field digits, a check digit, and dashes.
            let digit_count = classic.compute_width_range(&newest_release.version.root)[1] as usize + 1;
            let dash_count = if layout.group > 0 { digit_count.div_ceil(layout.group) } else { 0 };
            let code_length = 1 + digit_count + dash_count;
            if code_length > max_line_length {
                return Err(make_unsupported_error(format_args!(
                    "a classic code of {code_length} characters does not fit a line of chat"
                )));
            }
        }
    }
    Ok(())
}

/// Returns the comment that starts a script: installation instructions and the lists of variables.
fn format_header(
    language: Language,
    namespace: &str,
    version: u32,
    editor_variables: &[Variable],
    declared_variables: &[Variable],
) -> String {
    let instructions = match language {
        Language::Lua => {
            "Paste this into the map's custom script, at the top of the Trigger Editor's list.".to_owned()
        }
        _ => format!(
            "Make a trigger named {namespace}, convert it to custom text, and replace that text with this."
        ),
    };
    let editor_heading = match language {
        Language::Lua => "Only GUI triggers need these variables. Create those that yours use:",
        _ => "Create these variables:",
    };
    let mut lines = vec![
        format!("Save codes, version {version}, by Savestone. Build it again instead of editing it."),
        instructions,
    ];
    for (heading, variables) in
        [(editor_heading, editor_variables), ("It declares these globals:", declared_variables)]
    {
        if !variables.is_empty() {
            lines.push(heading.to_owned());
            lines.extend(variables.iter().map(|variable| format!("  {variable}")));
        }
    }
    let comment_prefix = if language == Language::Lua { "--" } else { "//" };
    lines.iter().map(|line| format!("{comment_prefix} {line}\n")).collect()
}

/// Wraps `program` in a block with its own environment, and removes blank lines and comment lines. It also
/// creates those arrays of `variables` that the map lacks.
fn assemble_lua_script(program: &str, variables: &[Variable]) -> String {
    let array_names = variables.iter().filter(|variable| variable.is_array).map(|variable| &variable.name);
    let array_defaults: String =
        array_names.map(|name| format!("udg_{name} = udg_{name} or {{}}\n")).collect();
    let source = [LUA_PROLOGUE, &array_defaults, program, LUA_EPILOGUE].concat();
    let code_lines: Vec<&str> =
        source.lines().filter(|line| !line.is_empty() && !line.trim_start().starts_with("--")).collect();
    format!("do\n{LUA_ENVIRONMENT}\n{}\nend\n", code_lines.join("\n"))
}

/// Builds the script for `schema`. `lock` is the text of the schema's lock file.
///
/// ```
/// use savestone_code::Schema;
/// use savestone_warcraft::{Language, build, format_schema_template};
///
/// let schema = Schema::parse(&format_schema_template("my map", "only for this example"))?;
/// let script = build(&schema, &schema.release("")?.lock, Language::Jass)?;
/// assert!(script.text.contains("function InitTrig_Savestone"));
/// assert_eq!(script.variables[0].name, "SavestoneTable");
/// # Ok::<(), savestone_warcraft::Error>(())
/// ```
///
/// # Errors
/// - [`Error::Schema`](crate::Error::Schema) if `schema` has changes that are not released in `lock`, or its
///   `[warcraft]` section is invalid.
/// - [`Error::Unsupported`](crate::Error::Unsupported) if a range, a name, an alphabet or the line length
///   exceeds a limit of the game.
pub fn build(schema: &Schema, lock: &str, language: Language) -> Result<Script> {
    let root_type = parts::get_root_type(schema);
    let codec = schema.codec(lock)?;
    let codec_parts = parts::get_codec_parts(&codec);
    let (first_release, _) = &codec_parts.versions[0];
    let settings = parts::read_warcraft(schema, |section| {
        Settings::parse(section, &first_release.version.name, &first_release.checksum, root_type)
    })?;
    let namespace = &settings.namespace;
    check_line_limits(&codec_parts, &schema.explain(lock)?, settings.commands.get_load_command())?;
    // Only in plain JASS does the map maker have to create the variables for hooks.
    let force_gui = language != Language::Jass;
    let schema_module = generate_schema_module(&codec_parts, root_type, &settings, force_gui)?;
    let fields = &schema_module.field_variables;
    let runtime = RUNTIME_SOURCES.concat().replace(HOOK_VARIABLE_PREFIX, &format!("udg_{namespace}"));
    let program = schema_module.lua_source + &runtime;
    if language == Language::Lua {
        let variables = list_variables(namespace, fields);
        let header = format_header(language, namespace, codec.version(), &variables, &[]);
        return Ok(Script { text: header + &assemble_lua_script(&program, &variables), variables });
    }

    let is_vjass = language == Language::VJass;
    let (mut variables, script_variables) = select_editor_variables(fields, &settings, is_vjass)?;
    let target =
        JassTarget { namespace, is_vjass, editor_variables: &variables, script_variables: &script_variables };
    let body = compile_to_jass(NATIVE_DECLARATIONS, &program, &target).map_err(make_unsupported_error)?;
    let declared_variables = if is_vjass { &script_variables[..] } else { &[] };
    if !is_vjass {
        variables.insert(0, make_storage_variable());
    }
    let header = format_header(language, namespace, codec.version(), &variables, declared_variables);
    Ok(Script { text: header + &body, variables })
}

/// Returns whether the schema has a `[warcraft]` section, or a catalog entry with a raw code.
pub fn is_for_warcraft(schema: &Schema) -> bool {
    fn has_raw_code(value_type: &Type) -> bool {
        match value_type {
            Type::Scalar(Scalar { kind: ScalarKind::Choice(catalog), .. }) => !catalog.ids.0.is_empty(),
            Type::Optional(_, inner_type) => has_raw_code(inner_type),
            Type::List(list) => has_raw_code(&list.element),
            Type::Record { fields, .. } | Type::Variants(_, fields) => {
                fields.iter().any(|field| has_raw_code(&field.value_type))
            }
            Type::Unit | Type::Scalar(_) => false,
        }
    }
    parts::has_warcraft_section(schema) || has_raw_code(parts::get_root_type(schema))
}

/// Releases `schema` as [`Schema::release`] does. If the schema is for a map, because it has a `[warcraft]`
/// section or a raw code, it first verifies that [`build`] accepts the result. A release cannot be undone.
///
/// ```
/// let text = "name = 'a'\nsecret = 'only for this example'\nfields.gold.range = [0, 9999999999]";
/// assert!(savestone_warcraft::release(&savestone_code::Schema::parse(text)?, "").is_ok());
///
/// let map_schema = savestone_code::Schema::parse(&format!("{text}\nwarcraft.bind.gold = 'gold'"))?;
/// assert!(savestone_warcraft::release(&map_schema, "").is_err());
/// # Ok::<(), savestone_code::SchemaError>(())
/// ```
///
/// # Errors
/// Returns the errors of [`Schema::release`] and of [`build`].
pub fn release(schema: &Schema, lock: &str) -> Result<Release> {
    let release = schema.release(lock)?;
    if is_for_warcraft(schema) {
        // A Lua script has no limit that a JASS script lacks.
        build(schema, &release.lock, Language::Jass)?;
    }
    Ok(release)
}
