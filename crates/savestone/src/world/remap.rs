//! Replaces object ids in stored rows, without the game's types.
//!
//! Every stored `u64` that equals an old id is replaced, so references follow their targets. An id has 63
//! random bits, so no other number matches one by accident. A *chunk* is an encoded run of rows with their
//! ids.

use std::sync::Arc;

use foldhash::HashMap;
use savestone_format::{Limits, Value};

use super::id::Id;
use super::level::Level;
use super::opaque_tables::OpaqueTables;
use super::ownership::Ownership;
use super::packed_chunk::{PackedChunk, create_budget};
use super::rows::Rows;
use crate::error::Result;
use crate::platform::{Pool, map_in_pool};

/// If `entry` records the owner of a placed object, replaces that owner's id. Returns whether it did.
fn replace_owner_id(entry: &mut String, new_ids: &HashMap<Id, Id>) -> bool {
    let Some(Ownership { owner, key }) = Ownership::parse_entry(entry) else { return false };
    let Some(&owner) = new_ids.get(&owner) else { return false };
    *entry = Ownership { owner, key }.format_entry();
    true
}

/// Replaces each id in `value` that is a key of `new_ids`, and returns whether there was one.
fn replace_ids_in_value(value: &mut Value, new_ids: &HashMap<Id, Id>) -> bool {
    // An explicit stack, because a value may be nested thousands of levels deep.
    let mut pending = vec![value];
    let mut has_changed = false;
    while let Some(value) = pending.pop() {
        match value {
            Value::U64(bits) => {
                if let Some(new_id) = new_ids.get(&Id::from_bits(*bits)) {
                    *bits = new_id.to_bits();
                    has_changed = true;
                }
            }
            Value::String(text) => has_changed |= replace_owner_id(text, new_ids),
            Value::Option(Some(inner)) | Value::Variant(_, Some(inner)) => pending.push(inner),
            Value::Seq(elements) | Value::Tuple(elements) => pending.extend(elements),
            Value::Map(entries) => pending.extend(entries.iter_mut().flat_map(|(key, value)| [key, value])),
            Value::Struct(fields) => pending.extend(fields.iter_mut().map(|(_, value)| value)),
            _ => {}
        }
    }
    has_changed
}

pub(super) fn replace_ids_in_chunk(
    chunk: PackedChunk,
    new_ids: &HashMap<Id, Id>,
    limits: &Limits,
) -> Result<PackedChunk> {
    // The chunk is listed twice to double the budget, as a margin for decoding it as `Value`s.
    let budget = create_budget(limits, [&chunk, &chunk]);
    let mut ids = chunk.decode_ids(&budget)?;
    let (mut rows, _) = chunk.decode_rows::<Value>(&ids, &budget)?;
    let mut has_changed = false;
    for (id, row) in ids.iter_mut().zip(&mut rows) {
        if let Some(&new_id) = new_ids.get(id) {
            *id = new_id;
            has_changed = true;
        }
        has_changed |= replace_ids_in_value(row, new_ids);
    }
    if has_changed { PackedChunk::new(&ids, &rows, limits) } else { Ok(chunk) }
}

impl Level {
    /// Replaces each key of `new_ids` with its value, in a level of engine tables. An object that is placed
    /// within one of those objects gets the id that its key has there.
    ///
    /// # Errors
    /// If a chunk is malformed. `self` must then be discarded.
    pub(crate) fn replace_ids(&mut self, mut new_ids: HashMap<Id, Id>, limits: &Limits) -> Result<()> {
        for id in self.list_owned_ids(|owner| new_ids.contains_key(&owner)) {
            let Some(Ownership { owner, key }) = self.get_ownership(id) else { continue };
            new_ids.insert(id, new_ids.get(&owner).unwrap_or(&owner).derive_owned_id(key));
        }
        let get_new_id = |id: Id| new_ids.get(&id).copied().unwrap_or(id);
        let replace_in_rows = |rows: Rows| -> Result<Rows> {
            let ids: Vec<Id> = rows.ids().iter().copied().map(get_new_id).collect();
            Ok(Rows::from_packed(
                ids.into(),
                replace_ids_in_chunk(rows.get_or_pack().clone(), &new_ids, limits)?,
            ))
        };
        for table in self.iter_engine_tables_mut() {
            let results =
                map_in_pool(Pool::Foreground, std::mem::take(table.get_chunks_mut()), replace_in_rows);
            *table.get_chunks_mut() = results.into_iter().collect::<Result<_>>()?;
        }
        let mut unknown_tables = self.unknown.tables.clone();
        for chunk in unknown_tables.values_mut().flat_map(|table| &mut table.objects) {
            *chunk = replace_ids_in_chunk(chunk.clone(), &new_ids, limits)?;
        }
        self.unknown = Arc::new(OpaqueTables::new(unknown_tables));
        let replace_in_record = |(id, entries): (Id, &Vec<String>)| {
            let mut entries = entries.clone();
            for entry in &mut entries {
                replace_owner_id(entry, &new_ids);
            }
            (get_new_id(id), entries)
        };
        self.placed = self.placed.iter().map(replace_in_record).collect();
        Ok(())
    }
}
