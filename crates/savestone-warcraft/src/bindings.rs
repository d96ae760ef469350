//! Parses `[warcraft.bind]`, which binds schema fields to game properties such as a hero's level.
//!
//! A key is a path of field names separated by dots. Lists and optional values add no component to a path.
//! Parsing verifies that each field's type and enclosing lists match its property, so the runtime need not.
//!
//! A schema is the TOML file that declares the fields of a Warcraft III map's save codes, and `Node` is a
//! value in it. The generated script (the *runtime*) reads a bound field from the game on a save, and applies
//! it on a load. A *choice* is a field whose value is an entry of a *catalog*, a list of names.

use std::collections::BTreeMap;

use savestone_code::parts::{
    Kind, List, Node, Scalar, ScalarKind, SchemaParseError, Steps, Suggestion, Type,
};

/// The kind of game object that has a bound property.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Owner {
    Player,
    Hero,
    Item,
    Ability,
}

/// A game property to which a field can be bound.
#[derive(Clone, Copy)]
pub(crate) struct Binding {
    /// The value that selects this property in `[warcraft.bind]`.
    pub keyword: &'static str,
    /// The name of this property's constant in `layout.lua`.
    pub constant_name: &'static str,
    pub owner: Owner,
    /// The World Editor's variable type if the property is a raw code (a four-character object id), which
    /// requires a choice field. `None` if the property is an integer.
    pub raw_code_type: Option<&'static str>,
}

impl Binding {
    const fn new(
        keyword: &'static str,
        constant_name: &'static str,
        owner: Owner,
        raw_code_type: Option<&'static str>,
    ) -> Self {
        Self { keyword, constant_name, owner, raw_code_type }
    }
}

const BINDINGS: [Binding; 12] = [
    Binding::new("type", "HERO_TYPE", Owner::Hero, Some("Unit-Type")),
    Binding::new("level", "HERO_LEVEL", Owner::Hero, None),
    Binding::new("experience", "EXPERIENCE", Owner::Hero, None),
    Binding::new("strength", "STRENGTH", Owner::Hero, None),
    Binding::new("agility", "AGILITY", Owner::Hero, None),
    Binding::new("intelligence", "INTELLIGENCE", Owner::Hero, None),
    Binding::new("item", "ITEM", Owner::Item, Some("Item-Type")),
    Binding::new("charges", "CHARGES", Owner::Item, None),
    Binding::new("ability", "ABILITY", Owner::Ability, Some("Ability Code")),
    Binding::new("ability level", "ABILITY_LEVEL", Owner::Ability, None),
    Binding::new("gold", "GOLD", Owner::Player, None),
    Binding::new("lumber", "LUMBER", Owner::Player, None),
];
const INVENTORY_SLOT_COUNT: usize = 6;
const MAX_ABILITY_COUNT: usize = 1000;

/// The field names that lead from the schema's root to a type.
pub(crate) type FieldPath = Vec<String>;

#[derive(Default)]
pub(crate) struct Bindings {
    pub binding_by_path: BTreeMap<FieldPath, Binding>,
    /// The list that has one element for each hero, item or ability. `None` means a single hero, in no list.
    /// The pointers identify lists within the root type and are never dereferenced.
    list_by_owner: BTreeMap<Owner, Option<*const List>>,
}

/// Returns the scalar at `path` and its enclosing lists, outermost first. Errors are reported at `node`.
fn resolve_path<'a>(
    root_type: &'a Type,
    mut path: &[String],
    node: &Node,
) -> Result<(&'a Scalar, Vec<&'a List>), SchemaParseError> {
    let mut current_type = root_type;
    let mut enclosing_lists = Vec::new();
    loop {
        current_type = match (current_type, path) {
            (Type::Scalar(scalar), []) => return Ok((scalar, enclosing_lists)),
            (Type::Optional(_, inner_type), _) => inner_type,
            (Type::List(list), _) => {
                enclosing_lists.push(&**list);
                &list.element
            }
            (Type::Record { fields, .. }, [name, remaining_path @ ..]) => {
                let Some(field) = fields.iter().find(|field| field.name == *name) else {
                    let suggestion = Suggestion(name, fields.iter().map(|field| &*field.name).collect());
                    return node.report_error(format_args!("there is no field {name:?}{suggestion}"));
                };
                path = remaining_path;
                &field.value_type
            }
            _ => {
                return node
                    .report_error("only a number or a choice can be bound, and none inside a variant");
            }
        };
    }
}

/// Verifies that `scalar` can represent the property `binding`. Errors are reported at `node`.
fn check_scalar_type(scalar: &Scalar, binding: Binding, node: &Node) -> Result<(), SchemaParseError> {
    let keyword = binding.keyword;
    match (&scalar.kind, binding.raw_code_type) {
        (ScalarKind::Choice(catalog), Some(_)) => {
            if let Some(entry) = catalog.entries.iter().find(|&entry| !catalog.ids.0.contains_key(entry)) {
                return node.report_error(format_args!(
                    "{entry:?} needs its raw code, as in {{ name = {entry:?}, id = \"I00A\" }}"
                ));
            }
            if binding.owner == Owner::Ability && catalog.entries.len() > MAX_ABILITY_COUNT {
                return node.report_error("a catalog of abilities may have at most 1,000 entries");
            }
            Ok(())
        }
        (ScalarKind::Number(Steps { decimals: 0, .. }), None) => Ok(()),
        (_, Some(_)) => node.report_error(format_args!("{keyword:?} needs a choice from a catalog")),
        (_, None) => node.report_error(format_args!("{keyword:?} needs a range of integers")),
    }
}

impl Bindings {
    /// Parses the `[warcraft.bind]` table. [`Self::find_list_owner`] recognizes lists of this `root_type`
    /// only.
    pub fn parse(table: &Node, root_type: &Type) -> Result<Self, SchemaParseError> {
        let mut bindings = Self::default();
        bindings.add_table(table, &[], root_type)?;
        for (keyword, required) in [("charges", "item"), ("ability level", "ability")] {
            if bindings.contains_keyword(keyword) && !bindings.contains_keyword(required) {
                return table.report_error(format_args!(
                    "{keyword:?} needs a sibling field that is bound to {required:?}"
                ));
            }
        }
        Ok(bindings)
    }

    fn add_table(
        &mut self,
        table: &Node,
        parent_path: &[String],
        root_type: &Type,
    ) -> Result<(), SchemaParseError> {
        for (key, node) in table.get_entries()? {
            let mut path = parent_path.to_vec();
            path.extend(key.split('.').map(str::to_owned));
            if let Kind::Table(_) = node.kind {
                self.add_table(node, &path, root_type)?;
            } else {
                self.add_binding(node, path, root_type)?;
            }
        }
        Ok(())
    }

    fn add_binding(
        &mut self,
        node: &Node,
        path: FieldPath,
        root_type: &Type,
    ) -> Result<(), SchemaParseError> {
        let keyword = node.get_text()?;
        let Some(&binding) = BINDINGS.iter().find(|binding| binding.keyword == keyword) else {
            let suggestion = Suggestion(keyword, BINDINGS.map(|binding| binding.keyword).into());
            return node.report_error(format_args!("there is no game property {keyword:?}{suggestion}"));
        };
        let (scalar, mut enclosing_lists) = resolve_path(root_type, &path, node)?;
        if self.contains_keyword(keyword) || self.binding_by_path.contains_key(&path) {
            return node.report_error(format_args!("this field or the property {keyword:?} is bound twice"));
        }
        check_scalar_type(scalar, binding, node)?;

        // The innermost list is the inventory or the ability list. At most one more, of heroes, may enclose
        // it.
        if let Owner::Item | Owner::Ability = binding.owner {
            let max_length =
                if binding.owner == Owner::Item { INVENTORY_SLOT_COUNT } else { MAX_ABILITY_COUNT };
            match enclosing_lists.pop() {
                Some(list) if list.get_max_length() <= max_length => {
                    self.assign_list(binding.owner, Some(list), node)?;
                }
                _ => {
                    return node.report_error(format_args!(
                        "{keyword:?} must be in a list of at most {max_length} elements"
                    ));
                }
            }
        }
        match (binding.owner, &enclosing_lists[..]) {
            (Owner::Player, []) => {}
            (Owner::Player, _) | (_, [_, _, ..]) => {
                return node.report_error(format_args!(
                    "{keyword:?} is in a list that does not correspond to a list of game objects"
                ));
            }
            _ => self.assign_list(Owner::Hero, enclosing_lists.pop(), node)?,
        }
        self.binding_by_path.insert(path, binding);
        Ok(())
    }

    /// Records that `list` contains the fields of `owner`. An owner has one list, and a list has one owner.
    fn assign_list(
        &mut self,
        owner: Owner,
        list: Option<&List>,
        node: &Node,
    ) -> Result<(), SchemaParseError> {
        let existing_owner = list.and_then(|list| self.find_list_owner(list));
        let has_other_owner = existing_owner.is_some_and(|existing| existing != owner);
        let list_pointer = list.map(std::ptr::from_ref);
        if has_other_owner || *self.list_by_owner.entry(owner).or_insert(list_pointer) != list_pointer {
            return node.report_error(
                "all fields of a hero, an item or an ability must be in the same list, with a separate list for each of the three",
            );
        }
        Ok(())
    }

    /// Returns whether a field is bound to the property `keyword`.
    pub fn contains_keyword(&self, keyword: &str) -> bool {
        self.find_path(keyword).is_some()
    }

    /// Returns the path of the field that is bound to the property `keyword`.
    pub fn find_path(&self, keyword: &str) -> Option<&FieldPath> {
        let (path, _) = self.binding_by_path.iter().find(|(_, binding)| binding.keyword == keyword)?;
        Some(path)
    }

    /// Returns whether the field at `path`, or any field nested in it, is bound.
    pub fn has_binding_under(&self, path: &[String]) -> bool {
        self.binding_by_path.keys().any(|bound_path| bound_path.starts_with(path))
    }

    /// Returns the kind of game object that each element of `list` represents.
    pub fn find_list_owner(&self, list: &List) -> Option<Owner> {
        let list_pointer = Some(std::ptr::from_ref(list));
        let (owner, _) = self.list_by_owner.iter().find(|(_, pointer)| **pointer == list_pointer)?;
        Some(*owner)
    }
}
