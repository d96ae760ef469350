//! Parses and validates a schema's `[warcraft]` section.
//!
//! A *schema* is the TOML file that declares the fields of a Warcraft III map's save codes, `Node` is a value
//! in that file, and a *release* is a recorded version of the schema. The section configures the generated
//! Lua or JASS script. A *bound* field is copied to and from a game property, and a *catalog* lists the
//! object types that a field allows. A *slot* is a numbered save on a player's disk. *GUI triggers* are logic
//! made in the map editor.

use savestone_code::parts::{Kind, Node, SchemaParseError, Suggestion, Type};

use crate::bindings::Bindings;
use crate::commands::{Commands, parse_namespace};
use crate::messages::{Message, parse_messages};
use crate::save_rules::SaveRules;

/// `not_imported` is read by `import`, not here.
const ALLOWED_KEYS: [&str; 16] = [
    "bind",
    "messages",
    "commands",
    "namespace",
    "heroes",
    "appear",
    "existing",
    "slots",
    "folder",
    "gui",
    "unknown_code_hook",
    "not_imported",
    "skip_items",
    "clamp",
    "morphs",
    "single_player",
];
const MAX_COORDINATE: f64 = 1e6;

/// Where a loaded hero is created: the key `appear`.
pub(crate) enum SpawnLocation {
    /// The position of the player's existing hero.
    ExistingHero,
    /// The player's start location.
    StartLocation,
    /// Fixed x and y map coordinates.
    Point([i32; 2]),
}

/// The key `gui`, which selects the hook and field variables that are created in the World Editor.
pub(crate) enum GuiVariables {
    /// The key is absent or false.
    Default,
    All,
    Named(Vec<String>),
}

pub(crate) struct Settings {
    pub namespace: String,
    pub commands: Commands,
    pub bindings: Bindings,
    pub save_rules: SaveRules,
    /// False for `single_player = "refuse"`.
    pub saves_in_single_player: bool,
    pub messages: Vec<Message>,
    /// `heroes = "listed"`: a hero whose type is not in the catalog is ignored.
    pub only_listed_heroes: bool,
    /// `existing = "keep"`: a load does not remove the player's existing heroes.
    pub keeps_existing_heroes: bool,
    pub spawn_location: SpawnLocation,
    pub slot_count: usize,
    /// The relative path of the directory for slot files, derived from the key `folder`.
    pub directory: String,
    pub gui_variables: GuiVariables,
    /// `unknown_code_hook = true`: the editor has the variables of that hook, in addition to `gui_variables`.
    pub has_unknown_code_trigger: bool,
}

/// Returns the value of `key`, which must be one of `options`. The first option is the default.
fn parse_option(
    section: &Node,
    key: &str,
    options: &[&'static str],
) -> Result<&'static str, SchemaParseError> {
    let Some(node) = section.get(key) else { return Ok(options[0]) };
    let text = node.get_text()?;
    match options.iter().find(|&&option| option == text) {
        Some(option) => Ok(option),
        None => node
            .report_error(format_args!("{text:?} has no meaning here{}", Suggestion(text, options.to_vec()))),
    }
}

fn parse_spawn_location(section: &Node) -> Result<SpawnLocation, SchemaParseError> {
    if let Some(node) = section.get("appear")
        && node.as_text().is_none()
    {
        return match serde_json::from_value::<[f64; 2]>(node.to_json()) {
            Ok(point) if point.iter().all(|coordinate| coordinate.abs() < MAX_COORDINATE) => {
                Ok(SpawnLocation::Point(point.map(|coordinate| coordinate.round() as i32)))
            }
            _ => node.report_error(r#"write "hero", "start", or a point such as [-512, 1024]"#),
        };
    }
    match parse_option(section, "appear", &["hero", "start"])? {
        "hero" => Ok(SpawnLocation::ExistingHero),
        _ => Ok(SpawnLocation::StartLocation),
    }
}

fn parse_gui_variables(section: &Node) -> Result<GuiVariables, SchemaParseError> {
    if let Some(Node { kind: Kind::List(elements), .. }) = section.get("gui") {
        let names = elements.iter().map(|element| element.get_text().map(str::to_owned));
        return Ok(GuiVariables::Named(names.collect::<Result<_, _>>()?));
    }
    Ok(if section.get_flag("gui")? { GuiVariables::All } else { GuiVariables::Default })
}

fn is_safe_path_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_ ".contains(character)
}

/// Returns the value of the key `folder`. The default is `schema_name` with a prefix of `checksum`, which
/// separates maps whose schemas have the same name.
fn parse_directory_name(
    section: &Node,
    schema_name: &str,
    checksum: &str,
) -> Result<String, SchemaParseError> {
    let Some(node) = section.get("folder") else {
        // The default is at most 49 characters, within the limit of 60 below: 40 of the name, a space, and 8
        // of `checksum`.
        let safe_name: String = schema_name.chars().filter(|&c| is_safe_path_character(c)).take(40).collect();
        return Ok(format!("{safe_name} {checksum:.8}"));
    };
    let directory_name = node.get_text()?;
    if (1..=60).contains(&directory_name.len()) && directory_name.chars().all(is_safe_path_character) {
        Ok(directory_name.to_owned())
    } else {
        node.report_error("`folder` must be 1 to 60 ASCII letters, digits, spaces, - or _")
    }
}

impl Settings {
    /// Parses `section` for a schema whose fields are `root_type`.
    ///
    /// `schema_name` and `checksum` must be those of the first release, so that the default directory is the
    /// same in every later version.
    pub fn parse(
        section: &Node,
        schema_name: &str,
        checksum: &str,
        root_type: &Type,
    ) -> Result<Self, SchemaParseError> {
        section.check_allowed_keys(&ALLOWED_KEYS)?;
        let empty_table = Node::new_table();
        let bindings = Bindings::parse(section.get("bind").unwrap_or(&empty_table), root_type)?;
        let only_listed_heroes = parse_option(section, "heroes", &["owned", "listed"])? == "listed";
        if only_listed_heroes && !bindings.contains_keyword("type") {
            return section
                .require("heroes", "")?
                .report_error(r#""listed" needs a field that is bound to "type""#);
        }
        let namespace = parse_namespace(section)?;
        let commands = Commands::parse(section.get("commands").unwrap_or(&empty_table), &namespace)?;
        Ok(Self {
            messages: parse_messages(section.get("messages").unwrap_or(&empty_table), &commands)?,
            namespace,
            commands,
            bindings,
            save_rules: SaveRules::parse(section, root_type)?,
            saves_in_single_player: parse_option(section, "single_player", &["save", "refuse"])? == "save",
            only_listed_heroes,
            keeps_existing_heroes: parse_option(section, "existing", &["remove", "keep"])? == "keep",
            spawn_location: parse_spawn_location(section)?,
            slot_count: section.get_integer_or("slots", 9, 1, 99)?,
            // The prefix and suffix prevent names that Windows rejects: CON, NUL, or a trailing space.
            directory: format!(
                "Savestone\\map {} saves",
                parse_directory_name(section, schema_name, checksum)?
            ),
            gui_variables: parse_gui_variables(section)?,
            has_unknown_code_trigger: section.get_flag("unknown_code_hook")?,
        })
    }
}
