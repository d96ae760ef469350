//! Generates the schema-specific part of a script, as Lua: constants, the code that fills the runtime's
//! tables, and the variable accessors. `runtime/schema.lua` declares the same names for the Lua checkers.
//!
//! A *script* is the save system for one Warcraft III map: this module's output followed by the *runtime*, a
//! fixed Lua library, and optionally compiled to JASS, the game's other language. A *schema* declares the
//! fields of the map's save codes, and its *lock file* records each released version. The tables are the
//! arrays `data` and `texts`; an `Address` indexes `data`, and a *descriptor* is a type's record in it.
//!
//! A *bound* field is copied to and from the game automatically. *GUI triggers*, logic made in the map
//! editor, access the others through editor variables. A *raw code* is the game's id of an object type. The
//! *classic* format is an older, unauthenticated code format.

use savestone_code::parts::{Alphabet, CodecParts, Format, Type};

use crate::error::Result;
use crate::layout::get_constant;
use crate::plans::find_introducing_version;
use crate::save_rules::SkippedItems;
use crate::settings::{GuiVariables, Settings, SpawnLocation};
use crate::tables::{Address, Tables, TypeContext};
use crate::variables::FieldVariables;

/// Keeps each initializer function within the operation limit of a JASS thread.
const MAX_STATEMENTS_PER_FUNCTION: usize = 200;
/// The number of integers that one call of the runtime's table writer takes.
const INTEGERS_PER_STATEMENT: usize = 8;

pub(crate) struct SchemaModule {
    pub lua_source: String,
    pub field_variables: FieldVariables,
}

/// Generates the module for all versions in `codec`.
///
/// `current_type` replaces the newest released root type, because the lock file omits raw codes. The script
/// supports GUI triggers if `force_gui` is set, if `settings` enable them, or if a field is unbound.
pub(crate) fn generate_schema_module(
    codec: &CodecParts,
    current_type: &Type,
    settings: &Settings,
    force_gui: bool,
) -> Result<SchemaModule> {
    let tables = Tables::new(FieldVariables::new(&settings.namespace), &settings.save_rules.clamped_paths);
    let mut builder = ModuleBuilder { codec, settings, tables, constants: Vec::new() };
    builder.add_versions(current_type)?;
    builder.add_classic_format()?;
    builder.add_settings()?;
    builder.add_save_rules();
    let has_gui = force_gui
        || settings.has_unknown_code_trigger
        || !matches!(settings.gui_variables, GuiVariables::Default)
        || builder.tables.has_unbound_field;
    builder.define_constant("HAS_GUI", has_gui);
    let lua_source = builder.generate_lua();
    Ok(SchemaModule { lua_source, field_variables: builder.tables.field_variables })
}

/// Returns a Lua literal for `text`. It escapes `%` and every other character that an editor might alter.
fn format_string_literal(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c != '%' && (c.is_alphanumeric() || c.is_ascii_graphic() || c == ' ') => c.to_string(),
        _ => format!("\\u{{{:x}}}", u32::from(c)),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

fn format_integer_literal(value: i32) -> String {
    // The game's 32-bit Lua parses the decimal form of `i32::MIN` as a float.
    if value == i32::MIN { "0x80000000".to_owned() } else { value.to_string() }
}

struct ModuleBuilder<'a> {
    codec: &'a CodecParts<'a>,
    settings: &'a Settings,
    tables: Tables,
    /// The name and Lua expression of each constant.
    constants: Vec<(String, String)>,
}

impl ModuleBuilder<'_> {
    fn define_constant(&mut self, name: &str, value: impl ToString) {
        self.constants.push((name.to_owned(), value.to_string()));
    }

    /// Adds a record for each released version: its root type, alphabet, key, tag length and upgrade plan.
    fn add_versions(&mut self, current_type: &Type) -> Result<()> {
        let versions = self.codec.versions;
        let tables = &mut self.tables;
        let oldest_readable_version =
            if self.codec.reads_classic { 1 } else { self.codec.oldest_version as usize };
        let mut records = Vec::new();
        // The distinct alphabets, newest first.
        let mut alphabets: Vec<(&Alphabet, Address)> = Vec::new();
        // `authenticator` is `None` for a classic version and for one that is no longer accepted.
        for (index, (released, authenticator)) in versions.iter().enumerate().rev() {
            let version = &released.version;
            let mut record = vec![0; get_constant("VERSION_LENGTH") as usize];
            let mut set_field = |field_name, value| record[get_constant(field_name) as usize] = value;
            let mut classic_format = None;
            match &version.format {
                Format::Classic(format) => classic_format = Some(format),
                Format::Authenticated { alphabet, .. } => {
                    if !alphabets.iter().any(|&(added, _)| added == alphabet) {
                        match tables.add_alphabet(alphabet) {
                            Ok(address) => alphabets.push((alphabet, address)),
                            Err(error) if authenticator.is_some() => return Err(error),
                            // A version that is no longer accepted may have an unsupported alphabet.
                            Err(_) => {}
                        }
                    }
                    if let Some(&(_, address)) = alphabets.iter().find(|&&(added, _)| added == alphabet) {
                        set_field("ALPHABET", address);
                    }
                }
            }
            if let Some(authenticator) = authenticator {
                let key_words = authenticator.key.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word));
                set_field("KEY", tables.add_integers(key_words));
                set_field("TAG_DIGITS", authenticator.tag_digits as i32);
            }
            if authenticator.is_some() || classic_format.is_some() {
                let is_newest = index + 1 == versions.len();
                let root_type = if is_newest { current_type } else { &version.root };
                let bindings = if is_newest { Some(&self.settings.bindings) } else { None };
                set_field(
                    "ROOT_TYPE",
                    tables.add_type(root_type, None, TypeContext::new(classic_format, bindings))?,
                );
            }
            // Version numbers start at 1, so `index` is the number of the previous version.
            if index >= oldest_readable_version {
                let (previous, _) = &versions[index - 1];
                set_field(
                    "UPGRADE_PLAN",
                    tables.add_plan(&released.upgrade, &previous.version.root, &version.root)?,
                );
            }
            records.push(record);
        }
        let records_address = tables.add_integers(records.into_iter().rev().flatten());
        let alphabet_addresses: Vec<Address> = alphabets.into_iter().map(|(_, address)| address).collect();
        let alphabets_address = tables.add_list(&alphabet_addresses);
        self.define_constant("VERSIONS", records_address);
        self.define_constant("ALPHABETS", alphabets_address);
        self.define_constant("NEWEST_VERSION", versions.len());
        self.define_constant("OLDEST_VERSION", self.codec.oldest_version);
        self.define_constant("HAS_UPGRADES", oldest_readable_version < versions.len());
        Ok(())
    }

    /// Adds the alphabets of the classic format, which only the first version can use.
    fn add_classic_format(&mut self) -> Result<()> {
        let tables = &mut self.tables;
        let mut digits_address = 0;
        let mut sets_address = 0;
        let mut name_check_address = 0;
        let (first_release, _) = &self.codec.versions[0];
        if let Format::Classic(classic) = &first_release.version.format {
            let sets = classic.sets.iter().map(|set| tables.add_alphabet(set)).collect::<Result<Vec<_>>>()?;
            let name_check_characters: Vec<i32> =
                classic.name_check.iter().flat_map(|text| text.chars().map(|c| c as i32)).collect();
            digits_address = tables.add_alphabet(&classic.digits)?;
            sets_address = tables.add_list(&sets);
            name_check_address = tables.add_list(&name_check_characters);
        }
        self.define_constant("CLASSIC_DIGITS", digits_address);
        self.define_constant("CLASSIC_SETS", sets_address);
        self.define_constant("NAME_CHECK", name_check_address);
        self.define_constant("HAS_CLASSIC", digits_address > 0);
        self.define_constant("READS_CLASSIC", self.codec.reads_classic);
        Ok(())
    }

    /// Adds the `[warcraft]` settings, and the lookup tables that `add_versions` collected.
    fn add_settings(&mut self) -> Result<()> {
        let settings = self.settings;
        let tables = &mut self.tables;
        // Both tables are indexed by constants that start at 1.
        let mut message_records = vec![[0; 3]; 1 + settings.messages.len()];
        for message in &settings.messages {
            let message_id = get_constant(&message.key.to_uppercase()) as usize;
            let [first_placeholder, second_placeholder] = message.placeholders;
            message_records[message_id] =
                [tables.add_texts(&message.segments)?, first_placeholder, second_placeholder];
        }
        let mut bound_descriptors = vec![0; 1 + get_constant("LUMBER") as usize];
        for (constant_name, &descriptor) in &tables.descriptor_by_binding {
            bound_descriptors[get_constant(constant_name) as usize] = descriptor;
        }
        let messages_address = tables.add_integers(message_records.into_flattened());
        let bound_descriptors_address = tables.add_integers(bound_descriptors);
        let lists_address = tables.add_list(&tables.list_descriptors.clone());
        let resets_address = tables.add_list(&tables.variable_resets.clone());
        self.define_constant("MESSAGES", messages_address);
        self.define_constant("BOUND_TYPES", bound_descriptors_address);
        self.define_constant("LIST_TYPES", lists_address);
        self.define_constant("VARIABLE_RESETS", resets_address);

        let spawn_location = &settings.spawn_location;
        let [spawn_x, spawn_y] =
            if let SpawnLocation::Point(point) = spawn_location { *point } else { [0, 0] };
        self.define_constant("APPEARS_AT_HERO", matches!(spawn_location, SpawnLocation::ExistingHero));
        self.define_constant("APPEARS_AT_POINT", matches!(spawn_location, SpawnLocation::Point(_)));
        self.define_constant("APPEAR_X", spawn_x);
        self.define_constant("APPEAR_Y", spawn_y);
        self.define_constant("NEEDS_HOOKS", self.tables.has_unbound_field);
        self.define_constant("ONLY_LISTED_HEROES", settings.only_listed_heroes);
        self.define_constant("KEEPS_HEROES", settings.keeps_existing_heroes);
        self.define_constant("GROUP_SIZE", self.codec.layout.group);
        self.define_constant("LINE_LENGTH", self.codec.layout.line_length);
        self.define_constant("SLOT_COUNT", settings.slot_count);
        self.define_constant("SAVE_DIRECTORY", format_string_literal(&settings.directory));
        self.define_constant("SAVES_IN_SINGLE_PLAYER", settings.saves_in_single_player);
        self.define_constant("NAMESPACE", format_string_literal(&settings.namespace));
        for (key, command) in settings.commands.iter() {
            self.define_constant(&format!("{}_COMMAND", key.to_uppercase()), format_string_literal(command));
        }
        Ok(())
    }

    /// Adds the skipped items, the alternate hero forms, and the version that added the field for charges.
    fn add_save_rules(&mut self) {
        let rules = &self.settings.save_rules;
        let skipped_raw_codes = match &rules.skipped_items {
            SkippedItems::RawCodes(raw_codes) => raw_codes.clone(),
            SkippedItems::Unlisted => Vec::new(),
        };
        let (forms, base_types) = rules.morphs.iter().copied().unzip();
        for (name, list) in
            [("SKIPPED_ITEMS", skipped_raw_codes), ("MORPH_FORMS", forms), ("MORPH_BASE_TYPES", base_types)]
        {
            let address = self.tables.add_list(&list);
            self.define_constant(name, address);
        }
        self.define_constant("SKIPS_UNLISTED_ITEMS", matches!(rules.skipped_items, SkippedItems::Unlisted));
        let versions = self.codec.versions.iter().rev().map(|(released, _)| released);
        let charges_path = self.settings.bindings.find_path("charges");
        let charges_version = charges_path.map_or(1, |path| find_introducing_version(versions, path));
        self.define_constant("FIRST_VERSION_WITH_CHARGES", charges_version);
    }

    /// Returns the Lua statements that fill `data` and `texts`. Zeros and empty strings are the default.
    fn generate_table_statements(&self) -> Vec<String> {
        let mut statements = Vec::new();
        for (chunk_index, chunk) in self.tables.data.chunks(INTEGERS_PER_STATEMENT).enumerate() {
            if chunk.iter().all(|&value| value == 0) {
                continue;
            }
            let mut arguments: Vec<String> = chunk.iter().copied().map(format_integer_literal).collect();
            arguments.resize(INTEGERS_PER_STATEMENT, "0".to_owned());
            let address = chunk_index * INTEGERS_PER_STATEMENT;
            statements.push(format!("  writeData({address}, {})\n", arguments.join(", ")));
        }
        for (index, text) in self.tables.texts.iter().enumerate() {
            if !text.is_empty() {
                statements.push(format!("  texts[{index}] = {}\n", format_string_literal(text)));
            }
        }
        statements
    }

    fn generate_lua(&self) -> String {
        let mut lua = String::new();
        for (name, value) in &self.constants {
            lua += &format!("{name} = {value}\n");
        }
        let mut initializer_calls = String::new();
        let statements = self.generate_table_statements();
        for (index, chunk) in statements.chunks(MAX_STATEMENTS_PER_FUNCTION).enumerate() {
            lua += &format!("function loadSchemaPart{index}()\n{}end\n", chunk.concat());
            initializer_calls += &format!("  loadSchemaPart{index}()\n");
        }
        lua += &format!("function loadSchema()\n{initializer_calls}end\n");
        lua + &self.tables.field_variables.generate_accessors()
    }
}
