//! Parses the keys of `[warcraft]` that adjust what a save contains: `skip_items`, `clamp` and `morphs`.
//!
//! The section is part of the schema of a Warcraft III map's save codes, and a `Node` is a value in that TOML
//! file. A *raw code* is the game's four-character id of an object type, as a big-endian integer. A *catalog*
//! lists the types that a field allows.

use savestone_code::parts::{Kind, Node, Scalar, ScalarKind, SchemaParseError, Suggestion, Type};

/// The value of `skip_items`.
pub(crate) enum SkippedItems {
    /// Every item that is not in the catalog.
    Unlisted,
    RawCodes(Vec<i32>),
}

pub(crate) struct SaveRules {
    pub skipped_items: SkippedItems,
    /// The paths, with dots between field names, of the numbers that a save clamps to their range.
    pub clamped_paths: Vec<String>,
    /// The raw code of each alternate hero form, and that of its base type.
    pub morphs: Vec<(i32, i32)>,
}

/// Parses `text`, which `node` contains or is the value of.
fn parse_raw_code(text: &str, node: &Node) -> Result<i32, SchemaParseError> {
    match <[u8; 4]>::try_from(text.as_bytes()) {
        Ok(bytes) if bytes.iter().all(u8::is_ascii_graphic) => Ok(i32::from_be_bytes(bytes)),
        _ => node.report_error(format_args!("{text:?} is not a raw code: four characters, such as \"I00A\"")),
    }
}

fn parse_skipped_items(section: &Node) -> Result<SkippedItems, SchemaParseError> {
    let Some(node) = section.get("skip_items") else { return Ok(SkippedItems::RawCodes(Vec::new())) };
    match &node.kind {
        Kind::List(elements) => {
            let raw_codes = elements.iter().map(|element| parse_raw_code(element.get_text()?, element));
            Ok(SkippedItems::RawCodes(raw_codes.collect::<Result<_, _>>()?))
        }
        _ if node.as_text() == Some("unlisted") => Ok(SkippedItems::Unlisted),
        _ => node.report_error(r#"write a list of raw codes such as ["I00A"], or "unlisted""#),
    }
}

/// Appends the path of each number in `value_type`, which is at `path`, to `number_paths`.
fn collect_number_paths<'a>(value_type: &'a Type, path: &mut Vec<&'a str>, number_paths: &mut Vec<String>) {
    match value_type {
        Type::Scalar(Scalar { kind: ScalarKind::Number(_), .. }) => number_paths.push(path.join(".")),
        Type::Optional(_, inner_type) => collect_number_paths(inner_type, path, number_paths),
        Type::List(list) => collect_number_paths(&list.element, path, number_paths),
        Type::Record { fields, .. } | Type::Variants(_, fields) => {
            for field in fields {
                path.push(&field.name);
                collect_number_paths(&field.value_type, path, number_paths);
                path.pop();
            }
        }
        Type::Unit | Type::Scalar(_) => {}
    }
}

fn parse_clamped_paths(section: &Node, root_type: &Type) -> Result<Vec<String>, SchemaParseError> {
    let Some(node) = section.get("clamp") else { return Ok(Vec::new()) };
    let mut number_paths = Vec::new();
    collect_number_paths(root_type, &mut Vec::new(), &mut number_paths);
    let elements = match (&node.kind, node.to_json().as_bool()) {
        (Kind::List(elements), _) => elements,
        (_, Some(true)) => return Ok(number_paths),
        (_, Some(false)) => return Ok(Vec::new()),
        (_, None) => return node.report_error(r#"write a list of fields such as ["gold"], or true for all"#),
    };
    let mut clamped_paths = Vec::new();
    for element in elements {
        let path = element.get_text()?;
        if !number_paths.iter().any(|number_path| number_path == path) {
            let suggestion = Suggestion(path, number_paths.iter().map(String::as_str).collect());
            return element.report_error(format_args!("{path:?} is not a field with a range{suggestion}"));
        }
        clamped_paths.push(path.to_owned());
    }
    Ok(clamped_paths)
}

fn parse_morphs(section: &Node) -> Result<Vec<(i32, i32)>, SchemaParseError> {
    let Some(table) = section.get("morphs") else { return Ok(Vec::new()) };
    let mut morphs = Vec::new();
    for (form, node) in table.get_entries()? {
        let base_type = node.get_text()?;
        // A form that is its own base type tells `import` that it is not a morph.
        if table.get(base_type).is_some_and(|other| other.as_text() != Some(base_type)) {
            return node
                .report_error(format_args!("{base_type:?} is an alternate form too; name its base type"));
        }
        morphs.push((parse_raw_code(form, node)?, parse_raw_code(base_type, node)?));
    }
    Ok(morphs)
}

impl SaveRules {
    /// Parses the `[warcraft]` section of a schema whose fields are `root_type`.
    pub fn parse(section: &Node, root_type: &Type) -> Result<Self, SchemaParseError> {
        Ok(Self {
            skipped_items: parse_skipped_items(section)?,
            clamped_paths: parse_clamped_paths(section, root_type)?,
            morphs: parse_morphs(section)?,
        })
    }
}
