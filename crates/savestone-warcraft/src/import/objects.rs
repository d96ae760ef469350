//! Parses the ids and strings in a map's unit, item or ability data (`.w3u`, `.w3t` and `.w3a` files).
//!
//! A file is a version number and two tables: modified standard objects, then custom objects. An object is a
//! base id, a custom id, and a list of modifications. Malformed input is an error, never a panic.
//!
//! In a Warcraft III map, an *object* is a type with a four-character id. A *standard* object
//! comes with the game, and a *custom* one is the map's copy of a standard base. A *modification* overrides
//! one field. `map_files.rs` calls `parse_object_data` to list the map's heroes and items.

/// The id of the modification that sets an object's name.
const NAME_FIELD: &str = "unam";
/// The value type of a string. Lower types are four-byte numbers.
const STRING_TYPE: u32 = 3;
/// The newest file version, in which an object has several sets of modifications.
const REFORGED_VERSION: u32 = 3;
const TRUNCATED_MESSAGE: &str = "it ends too soon";

pub(super) struct Object {
    pub id: String,
    /// The standard object that a custom one is a copy of. For a standard object, it equals `id`.
    pub base_id: String,
    pub is_custom: bool,
    /// The field id and the value of each modification that is a string, in file order.
    pub string_fields: Vec<([u8; 4], String)>,
}

impl Object {
    fn list_values(&self, field: &str) -> impl Iterator<Item = &str> {
        let modifications =
            self.string_fields.iter().filter(move |(field_id, _)| field_id == field.as_bytes());
        modifications.map(|(_, value)| value.as_str())
    }

    pub fn has_field(&self, field: &str) -> bool {
        self.list_values(field).next().is_some()
    }

    /// Returns a literal name, or a `TRIGSTR_` reference into the map's string table.
    pub fn get_name(&self) -> Option<&str> {
        self.list_values(NAME_FIELD).next()
    }

    /// Returns the ids in `field`, whose value is a comma-separated list, at all levels.
    pub fn list_raw_codes(&self, field: &str) -> impl Iterator<Item = &str> {
        self.list_values(field).flat_map(|value| value.split(',')).map(str::trim).filter(|id| id.len() == 4)
    }
}

struct Reader<'a> {
    remaining_bytes: &'a [u8],
}

impl Reader<'_> {
    fn read_word(&mut self) -> Result<[u8; 4], String> {
        let (word, rest) = self.remaining_bytes.split_first_chunk().ok_or(TRUNCATED_MESSAGE)?;
        self.remaining_bytes = rest;
        Ok(*word)
    }

    fn read_u32(&mut self) -> Result<u32, String> {
        self.read_word().map(u32::from_le_bytes)
    }

    /// Reads a NUL-terminated string.
    fn read_string(&mut self) -> Result<String, String> {
        let length = self.remaining_bytes.iter().position(|&byte| byte == 0).ok_or(TRUNCATED_MESSAGE)?;
        let text = String::from_utf8_lossy(&self.remaining_bytes[..length]).into_owned();
        self.remaining_bytes = &self.remaining_bytes[length + 1..];
        Ok(text)
    }

    /// Reads one set of modifications, and appends those that are strings to `string_fields`.
    fn read_modifications(
        &mut self,
        has_levels: bool,
        string_fields: &mut Vec<([u8; 4], String)>,
    ) -> Result<(), String> {
        let modification_count = self.read_u32()?;
        for _ in 0..modification_count {
            let field_id = self.read_word()?;
            let value_type = self.read_u32()?;
            if has_levels {
                let _level_and_data_column = [self.read_word()?, self.read_word()?];
            }
            match value_type {
                STRING_TYPE => string_fields.push((field_id, self.read_string()?)),
                ..STRING_TYPE => {
                    self.read_word()?;
                }
                _ => return Err(format!("a value has the unknown type {value_type}")),
            }
            // The end marker is not checked: it is 0 or the object's id, depending on the editor.
            self.read_word()?;
        }
        Ok(())
    }

    fn read_object(&mut self, version: u32, has_levels: bool, is_custom: bool) -> Result<Object, String> {
        let base_id = String::from_utf8_lossy(&self.read_word()?).into_owned();
        let custom_id = String::from_utf8_lossy(&self.read_word()?).into_owned();
        let has_sets = version == REFORGED_VERSION;
        let set_count = if has_sets { self.read_u32()? } else { 1 };
        let mut string_fields = Vec::new();
        for _ in 0..set_count {
            if has_sets {
                let _set_flags = self.read_word()?;
            }
            self.read_modifications(has_levels, &mut string_fields)?;
        }
        Ok(Object {
            id: if is_custom { custom_id } else { base_id.clone() },
            base_id,
            is_custom,
            string_fields,
        })
    }
}

/// Returns the objects in file order, or the reason that `bytes` cannot be parsed. `has_levels` is true for
/// ability data, in which each modification applies to one level.
pub(super) fn parse_object_data(bytes: &[u8], has_levels: bool) -> Result<Vec<Object>, String> {
    let mut reader = Reader { remaining_bytes: bytes };
    let version = reader.read_u32()?;
    if !(1..=REFORGED_VERSION).contains(&version) {
        return Err(format!("it has version {version}, and only 1 to 3 can be read"));
    }
    let mut objects = Vec::new();
    for is_custom in [false, true] {
        let object_count = reader.read_u32()?;
        for _ in 0..object_count {
            objects.push(reader.read_object(version, has_levels, is_custom)?);
        }
    }
    Ok(objects)
}
