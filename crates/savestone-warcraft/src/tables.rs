//! Encodes a schema's types as the two arrays that the runtime interprets: `data` (integers) and `texts`.
//!
//! Each type becomes a descriptor, a fixed-length record in `data`. `runtime/layout.lua` defines its field
//! offsets and enum values, to which this file refers by name. Encoding fails for a type that the game's
//! 32-bit numbers or its strings cannot represent.
//!
//! A *schema* declares the fields of a Warcraft III map's save codes, and the *runtime* is the Lua or JASS
//! script in the map. `schema_module.rs` calls `add_type` for the root type of each schema version.
//!
//! A *span* is the indices 0 to `last` of a type's values, with a probability hint. A *choice* is an entry of
//! a *catalog*, a list of names, each of which may have a *raw code*, the game's type id. A *binding* ties a
//! field to a game property. A *hook* is a callback of the map, which accesses fields through editor
//! variables. The *classic* format is an older one with fixed-width fields.

use std::collections::{HashMap, HashSet};

use savestone_code::parts::{
    Alphabet, Catalog, Classic, Data, Field, Hint, List, Order, Scalar, ScalarKind, Span, Steps, Type,
    Unordered,
};

use crate::bindings::{Bindings, FieldPath, Owner};
use crate::defaults::build_default_value;
use crate::error::{Error, Result, make_unsupported_error};
use crate::layout::get_constant;
use crate::variables::FieldVariables;

/// The limit for an element of `texts`. A JASS string literal is limited to 1,023 bytes.
const MAX_NAME_BYTES: usize = 400;
/// The limit for a text field, in characters. A string in the game is limited to about 4,096 bytes.
const MAX_TEXT_LENGTH: usize = 1000;
/// The limit for `abs(value) * 10^decimals`. Above it, two values may round to the same 32-bit float.
const MAX_SCALED_REAL: i128 = 2_000_000;
const MAX_ARRAY_INDEX: usize = 32767;
/// The characters that an alphabet must not contain, with the reason.
const FORBIDDEN_CHARACTERS: [(char, &str); 4] = [
    ('|', "is markup in the game's chat"),
    ('"', "would break a save file"),
    ('\\', "would break a save file"),
    ('%', "is mangled by the World Editor"),
];

/// An index into [`Tables::data`]. 0 is the null address.
pub(crate) type Address = i32;

#[derive(Default)]
pub(crate) struct Tables {
    pub data: Vec<i32>,
    pub texts: Vec<String>,
    pub field_variables: FieldVariables,
    /// The descriptors of all lists in the newest version.
    pub list_descriptors: Vec<Address>,
    /// Three integers for each variable that is reset before a hook: the address of its descriptor, the
    /// address of its default value, and its last array index.
    pub variable_resets: Vec<i32>,
    /// The descriptor of each bound field, by the name of the binding's constant.
    pub descriptor_by_binding: HashMap<&'static str, Address>,
    pub has_unbound_field: bool,
    /// The paths of the numbers that a save clamps.
    clamped_paths: HashSet<String>,
    /// The results of `add_catalog`, so that a catalog which several fields use is encoded once.
    encoded_catalogs: HashMap<*const Catalog, (i32, Address)>,
}

/// The path and inherited settings of the type that is being encoded.
#[derive(Clone, Default)]
pub(crate) struct TypeContext<'a> {
    path: FieldPath,
    /// `Some` if this version uses the classic code format.
    classic_format: Option<&'a Classic>,
    /// `Some` for the newest version, which is the only one with names, variables and bindings.
    bindings: Option<&'a Bindings>,
    /// Whether an enclosing type contains no bound field, so that its descriptor's default covers this type.
    has_enclosing_default: bool,
    /// The product of the maximum lengths of the enclosing lists, or `None` outside of any list.
    max_element_count: Option<usize>,
    /// This type's part of the enclosing type's default value. `None` means that its own default applies.
    default_value: Option<Data>,
    /// The role constant of the innermost enclosing list (heroes, items or abilities), or 0.
    role: i32,
}

impl<'a> TypeContext<'a> {
    /// Returns the context of a version's root type.
    pub fn new(classic_format: Option<&'a Classic>, bindings: Option<&'a Bindings>) -> Self {
        Self { classic_format, bindings, ..Self::default() }
    }

    fn is_newest_version(&self) -> bool {
        self.bindings.is_some()
    }

    fn get_default_part(&self, index: usize) -> Option<Data> {
        if let Some(Data::Parts(parts)) = &self.default_value { parts.get(index).cloned() } else { None }
    }

    fn make_field_error(&self, reason: &str) -> Error {
        let version_hint = if self.is_newest_version() {
            ""
        } else {
            " in an earlier version (stop accepting that version with `oldest_version`)"
        };
        make_unsupported_error(format_args!("the field {:?}{version_hint} {reason}", self.path.join(".")))
    }
}

impl Tables {
    /// Reserves address 0 as null, address 1 for the runtime's scratch descriptor, and text 0 as empty.
    pub fn new(field_variables: FieldVariables, clamped_paths: &[String]) -> Self {
        let data = vec![0; 1 + get_constant("TYPE_LENGTH") as usize];
        let clamped_paths = clamped_paths.iter().cloned().collect();
        Self { data, texts: vec![String::new()], field_variables, clamped_paths, ..Self::default() }
    }

    /// Appends `integers` to `data` and returns the address of the first.
    pub fn add_integers(&mut self, integers: impl IntoIterator<Item = i32>) -> Address {
        let address = self.data.len() as Address;
        self.data.extend(integers);
        address
    }

    /// Appends the length of `elements`, then `elements`. Returns the address of the length.
    pub fn add_list(&mut self, elements: &[i32]) -> Address {
        self.add_integers([elements.len() as i32].into_iter().chain(elements.iter().copied()))
    }

    /// Appends `texts` and returns the index of the first.
    pub fn add_texts<'a>(&mut self, texts: impl IntoIterator<Item = &'a String>) -> Result<i32> {
        let first_index = self.texts.len();
        for text in texts {
            if text.len() > MAX_NAME_BYTES {
                let prefix: String = text.chars().take(30).collect();
                return Err(make_unsupported_error(format_args!(
                    "a name may have at most 400 bytes, and {prefix:?}… has more"
                )));
            }
            self.texts.push(text.clone());
        }
        Ok(first_index as i32)
    }

    /// Appends `value`: a scalar as -1 and its number, and any other value as a list of its parts' addresses.
    pub fn add_constant(&mut self, value: &Data) -> Address {
        match value {
            Data::Number(number) => self.add_integers([-1, *number as i32]),
            Data::Parts(parts) => {
                let part_addresses: Vec<Address> = parts.iter().map(|part| self.add_constant(part)).collect();
                self.add_list(&part_addresses)
            }
        }
    }

    /// Appends the radix, the digit of each ASCII character (-1 if it has none), and each digit's character.
    pub fn add_alphabet(&mut self, alphabet: &Alphabet) -> Result<Address> {
        for (character, reason) in FORBIDDEN_CHARACTERS {
            if alphabet.list_characters().contains(character) {
                return Err(make_unsupported_error(format_args!(
                    "its alphabet has {character}, which {reason}"
                )));
            }
        }
        let address = self.add_integers([alphabet.get_radix().into()]);
        self.add_integers((0..128u8).map(|byte| alphabet.find_digit(byte.into()).map_or(-1, i32::from)));
        self.add_integers(alphabet.list_characters().bytes().map(i32::from));
        Ok(address)
    }

    fn allocate_descriptor(&mut self) -> Address {
        self.add_integers(vec![0; get_constant("TYPE_LENGTH") as usize])
    }

    /// Sets the field of `descriptor` whose offset is the constant `field_name` in `layout.lua`.
    fn set_field(&mut self, descriptor: Address, field_name: &str, value: impl TryInto<i64>) {
        // An unsigned 32-bit value wraps to a negative one, which is how the runtime represents it.
        self.data[(descriptor + get_constant(field_name)) as usize] = value.try_into().unwrap_or(0) as i32;
    }

    /// Sets the fields for the last valid index and the probability hint.
    fn set_span(&mut self, descriptor: Address, span: Span) {
        self.set_field(descriptor, "MAX_NUMBER", span.last);
        match span.hint {
            Hint::None => {}
            Hint::Small => self.set_field(descriptor, "HINT", get_constant("HINT_SMALL")),
            Hint::Usually { first, last, odds } => {
                self.set_field(descriptor, "HINT", get_constant("HINT_WINDOW"));
                self.set_field(descriptor, "WINDOW_FIRST", first);
                self.set_field(descriptor, "WINDOW_LAST", last);
                self.set_field(descriptor, "ODDS", odds);
            }
        }
    }

    /// Adds the editor variable of `descriptor` and its reset entry. Does nothing for an old version.
    fn add_variable(
        &mut self,
        descriptor: Address,
        context: &TypeContext,
        suffix: &'static str,
        editor_type: &'static str,
    ) -> Result<()> {
        if !context.is_newest_version() {
            return Ok(());
        }
        let is_array = context.max_element_count.is_some();
        let variable_index = self.field_variables.add_variable(
            &context.path,
            suffix,
            editor_type,
            is_array,
            context.has_enclosing_default,
        )?;
        self.set_field(descriptor, "VARIABLE", variable_index);
        if let Some(default_value) = &context.default_value {
            let default_address = self.add_constant(default_value);
            let last_index = context.max_element_count.unwrap_or(0).min(MAX_ARRAY_INDEX);
            self.variable_resets.extend([descriptor, default_address, last_index as i32]);
        }
        Ok(())
    }

    /// Appends the descriptors of `value_type` and of every type nested in it, and returns the address of
    /// the first. `field` is the field or variant that has this type, if any.
    pub fn add_type(
        &mut self,
        value_type: &Type,
        field: Option<&Field>,
        mut context: TypeContext,
    ) -> Result<Address> {
        let descriptor = self.allocate_descriptor();
        self.set_field(descriptor, "VALUE_COUNT", value_type.count_distinct_values().unwrap_or(0));
        if let Some(bindings) = context.bindings {
            let path_index = self.add_texts([&context.path.join(".")])?;
            self.set_field(descriptor, "PATH", path_index);
            if context.default_value.is_none() {
                context.default_value = build_default_value(value_type, field);
            }
            // Only the outermost type that contains no bound field stores a default.
            if !context.has_enclosing_default && !bindings.has_binding_under(&context.path) {
                let Some(default_value) = &context.default_value else {
                    return Err(context.make_field_error("is too large for any code"));
                };
                let default_address = self.add_constant(default_value);
                self.set_field(descriptor, "DEFAULT", default_address);
                context.has_enclosing_default = true;
                self.has_unbound_field = true;
            }
        }
        let (kind, children) = match value_type {
            Type::Unit => ("UNIT", Vec::new()),
            Type::Scalar(scalar) => (self.encode_scalar(descriptor, scalar, &context)?, Vec::new()),
            Type::Optional(span, inner_type) => {
                self.set_span(descriptor, *span);
                self.set_field(descriptor, "ROLE", context.role);
                if let Some(classic) = context.classic_format {
                    self.set_field(
                        descriptor,
                        "CLASSIC_WIDTH",
                        classic.compute_width_range(value_type)[0] as i64,
                    );
                }
                self.add_variable(descriptor, &context, "_Present", "Boolean")?;
                context.default_value = context.get_default_part(0);
                ("OPTIONAL", vec![self.add_type(inner_type, None, context)?])
            }
            Type::Record { fields, .. } => ("RECORD", self.add_fields(descriptor, fields, &context)?),
            Type::Variants(span, variants) => {
                self.set_span(descriptor, *span);
                self.add_variable(descriptor, &context, "", "String")?;
                context.default_value = None;
                ("VARIANTS", self.add_fields(descriptor, variants, &context)?)
            }
            Type::List(list) => ("LIST", vec![self.encode_list(descriptor, list, context)?]),
        };
        self.set_field(descriptor, "KIND", get_constant(kind));
        self.set_field(descriptor, "CHILD_COUNT", children.len());
        let children_address = self.add_integers(children);
        self.set_field(descriptor, "CHILD_TYPES", children_address);
        Ok(descriptor)
    }

    /// Appends the names and types of the fields or variants of `parent`, and returns their descriptors.
    fn add_fields(
        &mut self,
        parent: Address,
        fields: &[Field],
        context: &TypeContext,
    ) -> Result<Vec<Address>> {
        if context.is_newest_version() {
            let first_name_index = self.add_texts(fields.iter().map(|field| &field.name))?;
            self.set_field(parent, "NAMES", first_name_index);
        }
        let mut descriptors = Vec::new();
        for (index, field) in fields.iter().enumerate() {
            let mut path = context.path.clone();
            path.push(field.name.clone());
            let field_context =
                TypeContext { path, default_value: context.get_default_part(index), ..*context };
            descriptors.push(self.add_type(&field.value_type, Some(field), field_context)?);
        }
        Ok(descriptors)
    }

    /// Fills in the descriptor of a scalar, and returns the name of its kind constant.
    fn encode_scalar(
        &mut self,
        descriptor: Address,
        scalar: &Scalar,
        context: &TypeContext,
    ) -> Result<&'static str> {
        self.set_span(descriptor, scalar.span);
        let binding = context.bindings.and_then(|bindings| bindings.binding_by_path.get(&context.path));
        if let Some(binding) = binding {
            self.set_field(descriptor, "BINDING", get_constant(binding.constant_name));
            self.descriptor_by_binding.insert(binding.constant_name, descriptor);
        }
        if let Some(classic) = context.classic_format {
            self.set_field(descriptor, "CLASSIC_WIDTH", classic.get_scalar_width(scalar));
            self.set_field(descriptor, "CLASSIC_ZERO", scalar.get_classic_offset().unwrap_or(0));
        }
        self.encode_range(descriptor, scalar, context)?;
        self.set_field(descriptor, "IS_CLAMPED", self.clamped_paths.contains(&context.path.join(".")));
        let (kind, editor_type) = match &scalar.kind {
            ScalarKind::Flag => ("FLAG", "Boolean"),
            ScalarKind::Number(steps) => ("NUMBER", if steps.decimals > 0 { "Real" } else { "Integer" }),
            ScalarKind::Choice(catalog) if context.is_newest_version() => {
                let (first_name_index, raw_codes_address) = self.add_catalog(catalog)?;
                self.set_field(descriptor, "NAMES", first_name_index);
                self.set_field(descriptor, "ENTRY_CODES", raw_codes_address);
                // The variable contains the entry's raw code if the catalog has them, and its name otherwise.
                let raw_code_type = binding.and_then(|binding| binding.raw_code_type).unwrap_or("Integer");
                ("CHOICE", if raw_codes_address == 0 { "String" } else { raw_code_type })
            }
            ScalarKind::Choice(_) => return Ok("CHOICE"),
            ScalarKind::Character(allowed_characters) => {
                if let Some(characters) = allowed_characters {
                    let code_points_address = self.add_integers(characters.iter().map(|&c| c as i32));
                    self.set_field(descriptor, "ENTRY_CODES", code_points_address);
                }
                return Ok("CHARACTER");
            }
        };
        self.add_variable(descriptor, context, "", editor_type)?;
        Ok(kind)
    }

    /// Sets the fields from which the runtime computes a scalar's value: `(min + index * step) / scale`.
    fn encode_range(&mut self, descriptor: Address, scalar: &Scalar, context: &TypeContext) -> Result<()> {
        let Steps { min, step, decimals } = match scalar.kind {
            ScalarKind::Number(steps) => steps,
            _ => Steps { min: 0, step: 1, decimals: 0 },
        };
        let max = min + i128::from(scalar.span.last) * step;
        let overflows = |value: i128| i32::try_from(value).is_err();
        if overflows(min) || overflows(max) || (step > 1 && overflows((max - min).max(step))) {
            return Err(context
                .make_field_error("has a range beyond the game's integers, which end at 2,147,483,647"));
        }
        if decimals > 9 || (decimals > 0 && max.max(-min) > MAX_SCALED_REAL) {
            return Err(context.make_field_error("has more digits than the game's reals, which have six"));
        }
        self.set_field(descriptor, "MINIMUM", min);
        self.set_field(descriptor, "STEP", step);
        self.set_field(descriptor, "SCALE", 10i128.pow(decimals));
        Ok(())
    }

    /// Returns the index in `texts` of the first entry's name, and the address of the entries' raw codes.
    /// The address is 0 unless every entry has a raw code.
    fn add_catalog(&mut self, catalog: &Catalog) -> Result<(i32, Address)> {
        if let Some(&encoded) = self.encoded_catalogs.get(&std::ptr::from_ref(catalog)) {
            return Ok(encoded);
        }
        let raw_codes: Option<Vec<i32>> = catalog
            .entries
            .iter()
            .map(|entry| catalog.ids.0.get(entry).copied().map(i32::from_be_bytes))
            .collect();
        let first_name_index = self.add_texts(&catalog.entries)?;
        let raw_codes_address = raw_codes.map_or(0, |raw_codes| self.add_integers(raw_codes));
        self.encoded_catalogs.insert(catalog, (first_name_index, raw_codes_address));
        Ok((first_name_index, raw_codes_address))
    }

    /// Fills in the descriptor of a list, and returns the descriptor of its element type.
    fn encode_list(&mut self, descriptor: Address, list: &List, context: TypeContext) -> Result<Address> {
        let has_variable_length = list.length.last > 0;
        let max_length = list.get_max_length();
        self.set_span(descriptor, list.length);
        self.set_field(descriptor, "MINIMUM", list.min_length);
        self.set_field(descriptor, "IS_UNIQUE", matches!(list.order, Order::Unique(_)));
        if let Some(classic) = context.classic_format
            && has_variable_length
        {
            self.set_field(descriptor, "CLASSIC_WIDTH", classic.count_digits(max_length as u64));
        }
        if let (Order::Unique(key_indices), Type::Record { fields, .. }) = (&list.order, &list.element)
            && !key_indices.is_empty()
        {
            let key_flags = (0..fields.len()).map(|index| key_indices.contains(&index).into());
            let key_flags_address = self.add_integers(key_flags);
            self.set_field(descriptor, "KEY_MASK", key_flags_address);
        }
        let is_text = list.order == Order::Text;
        let order = match list.choose_unordered_encoding() {
            None if is_text && max_length > MAX_TEXT_LENGTH => {
                return Err(context.make_field_error("is text of more than 1,000 characters"));
            }
            None if is_text => "ORDER_TEXT",
            None => "ORDER_SEQUENCE",
            Some(Unordered::Set(key_span, key_indices)) => {
                let key_descriptor = self.allocate_descriptor();
                self.set_span(key_descriptor, key_span);
                self.set_field(descriptor, "KEY_SPAN", key_descriptor);
                self.set_field(
                    descriptor,
                    "HAS_NON_KEY_FIELDS",
                    !list.get_non_key_fields(key_indices).is_empty(),
                );
                "ORDER_SET"
            }
            Some(Unordered::Multiset(_)) => "ORDER_MULTISET",
            Some(Unordered::Unranked) => "ORDER_UNRANKED",
        };
        self.set_field(descriptor, "ORDER", get_constant(order));
        let role = match context.bindings.and_then(|bindings| bindings.find_list_owner(list)) {
            Some(Owner::Hero) => get_constant("ROLE_HEROES"),
            Some(Owner::Item) => get_constant("ROLE_ITEMS"),
            Some(Owner::Ability) => get_constant("ROLE_ABILITIES"),
            Some(Owner::Player) | None => 0,
        };
        self.set_field(descriptor, "ROLE", role);
        if is_text {
            self.add_variable(descriptor, &context, "", "String")?;
        } else if has_variable_length {
            self.add_variable(descriptor, &context, "_Count", "Integer")?;
        }
        if context.is_newest_version() {
            self.list_descriptors.push(descriptor);
        }
        let max_element_count = Some(context.max_element_count.unwrap_or(1).saturating_mul(max_length));
        self.add_type(
            &list.element,
            None,
            TypeContext { max_element_count, default_value: None, role, ..context },
        )
    }
}
