//! Reads a save as one [`Value`], and builds a save from one, for tools that lack the game's types.
//!
//! The `savestone` command is such a tool. A save contains a *plain value* (any one serde value) or a
//! *world*: *globals*, which are single values, and levels. A level has a *table* for each type, with a *row*
//! for each object id, and a list of its *placed ids*, the objects that its author defined. A file stores
//! each table as *packed chunks*, separately encoded runs of rows. A *budget* limits the memory that decoding
//! may use.

use std::collections::BTreeMap;

use savestone_format::{FieldSize, Limits, Path, Step, Value, inspect};
use serde::de::IgnoredAny;

use super::id::Id;
use super::packed_chunk::PackedChunk;
use super::snapshot::{Snapshot, SnapshotOrigin};
use super::stored::{PackedWorld, StoredWorld, TablePath};
use super::table::CHUNK_ROWS;
use super::tree::SaveTree;
use crate::error::{Error, Result};
use crate::file::{Body, Metadata, SaveFile, convert_value};

// `SaveFile::to_value` returns a struct with the first of these fields, and then one of the others.
const METADATA_FIELD: &str = "$metadata";
const PLAIN_VALUE_FIELD: &str = "$value";
const WORLD_FIELD: &str = "$world";

/// Sums the sizes of fields with the same path, and keeps the order in which the paths first occur.
#[derive(Default)]
struct FieldSizeTotals {
    fields: Vec<FieldSize>,
    index_by_path: BTreeMap<Path, usize>,
}

impl FieldSizeTotals {
    fn add_field(&mut self, field: FieldSize) {
        match self.index_by_path.get(&field.path) {
            Some(&index) => self.fields[index].add(&field),
            None => {
                self.index_by_path.insert(field.path.clone(), self.fields.len());
                self.fields.push(field);
            }
        }
    }
}

impl TablePath<'_> {
    /// Returns the names under which tools show the level and the table.
    fn get_display_names(&self) -> [&str; 2] {
        [self.level.unwrap_or("globals"), self.table.unwrap_or("(placed ids)")]
    }
}

impl SaveFile {
    /// Returns the plain value, or the world as a struct with the fields `current`, `globals` and `levels`.
    /// Each table of a world has the field `objects`, a map from id to row.
    ///
    /// # Errors
    /// [`Error::Damaged`] if the file is malformed. [`Error::Value`] if it exceeds the limits.
    pub fn contents(&self) -> Result<Value> {
        if !self.is_world {
            return Ok(self.decode()?.0);
        }
        SaveTree::new(self.clone())?.get_value(&Path::default())
    }

    /// Returns a struct of `$metadata` and [`Self::contents`], or only the contents for a plain value without
    /// metadata. [`Snapshot::from_value`] is the inverse.
    ///
    /// # Errors
    /// As for [`Self::contents`].
    pub fn to_value(&self) -> Result<Value> {
        let contents = self.contents()?;
        if !self.is_world && self.metadata == Metadata::default() {
            return Ok(contents);
        }
        let metadata = convert_value(&self.metadata)?;
        let contents_field = if self.is_world { WORLD_FIELD } else { PLAIN_VALUE_FIELD };
        Ok(Value::Struct(vec![(METADATA_FIELD.into(), metadata), (contents_field.into(), contents)]))
    }

    /// Checks that every value in the file can be decoded, without building any.
    ///
    /// # Errors
    /// As for [`Self::contents`].
    pub fn verify(&self) -> Result<()> {
        if !self.is_world {
            self.decode::<IgnoredAny>()?;
            return Ok(());
        }
        let budget = self.limits.budget(self.body.len());
        PackedWorld::from_file(self)?.map_contents(|_, chunks| {
            for chunk in chunks {
                chunk.decode_rows::<IgnoredAny>(&chunk.decode_ids(&budget)?, &budget)?;
            }
            Ok(())
        })?;
        Ok(())
    }

    /// Lists the fields of the contents, with the bytes that each takes. In a world, a field's path begins
    /// with its level and its table.
    ///
    /// # Errors
    /// As for [`Self::contents`].
    pub fn field_sizes(&self) -> Result<Vec<FieldSize>> {
        let budget = self.limits.budget(self.body.len());
        if !self.is_world {
            return Ok(inspect(&self.body, &budget)?);
        }
        let mut totals = FieldSizeTotals::default();
        PackedWorld::from_file(self)?.map_contents(|path, chunks| {
            let prefix = path.get_display_names().map(|name| Step::Field(name.to_owned()));
            for chunk in chunks {
                // Entry 0 is the sequence of rows, entry 1 is its elements, and the rest are their fields.
                let chunk_fields = inspect(&chunk.rows, &budget)?;
                let row_count = chunk_fields.get(1).map_or(0, |rows| rows.count);
                for (path_length, kind) in ["world", "level", "table"].into_iter().enumerate() {
                    let container_path = Path(prefix[..path_length].to_vec());
                    totals.add_field(FieldSize::new(
                        container_path,
                        kind,
                        row_count,
                        chunk.get_size() as u64,
                    ));
                }
                if path.table.is_none() {
                    continue;
                }
                for mut field in chunk_fields.into_iter().skip(1) {
                    field.path.0.splice(..0, prefix.clone());
                    totals.add_field(field);
                }
            }
            Ok(())
        })?;
        Ok(totals.fields)
    }
}

/// Encodes `contents`, which has the form that [`SaveFile::contents`] returns for a world.
fn encode_world_value(contents: &Value, limits: &Limits) -> Result<Body> {
    let packed = convert_value::<_, StoredWorld<Value>>(contents)?.map_contents(|path, objects| {
        let Value::Map(objects) = objects else {
            let [level, table] = path.get_display_names().map(str::to_owned);
            return Err(Error::ObjectsNotAMap { level, table });
        };
        let pack_chunk = |objects: &[(Value, Value)]| {
            let (ids, rows): (Vec<_>, Vec<_>) = objects.iter().map(|(id, row)| (id, row)).unzip();
            PackedChunk::new(&convert_value::<_, Vec<Id>>(&ids)?, &rows, limits)
        };
        objects.chunks(CHUNK_ROWS).map(pack_chunk).collect()
    })?;
    packed.into_body(limits)
}

/// Returns whether `fields` are those of the struct that [`SaveFile::to_value`] returns.
fn has_metadata_wrapper(fields: &[(impl AsRef<str>, Value)]) -> bool {
    let [(first_name, _), (second_name, _)] = fields else { return false };
    first_name.as_ref() == METADATA_FIELD && [PLAIN_VALUE_FIELD, WORLD_FIELD].contains(&second_name.as_ref())
}

impl Snapshot {
    /// Returns a snapshot of the save that [`SaveFile::to_value`] returned `value` for. A value of any other
    /// form is saved as a plain value without metadata.
    pub fn from_value(value: Value) -> Self {
        let (snapshot, metadata) = match value {
            Value::Struct(mut fields) if has_metadata_wrapper(&fields) => {
                let (contents_field, contents) = fields.remove(1);
                let snapshot = if &*contents_field == WORLD_FIELD {
                    let encoder = Box::new(move |limits: &Limits| encode_world_value(&contents, limits));
                    Self::from_encoder(SnapshotOrigin::Tool, encoder)
                } else {
                    Self::of(contents)
                };
                (snapshot, convert_value(&fields[0].1))
            }
            plain_value => (Self::of(plain_value), Ok(Metadata::default())),
        };
        Self { metadata, origin: SnapshotOrigin::Tool, ..snapshot }
    }
}
