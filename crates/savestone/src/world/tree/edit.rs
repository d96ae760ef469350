//! Replaces a value of a `SaveTree`, and writes a file that differs in nothing else.
//!
//! In a world, only the *chunk* (a run of a table's rows) that contains the value is encoded again. All other
//! chunks keep their bytes.

use savestone_format::{EditError, Path, Replacement, Value, encode};

use super::lazy_table::RowAddress;
use super::structure::{Location, SaveTree};
use crate::error::{Error, Result};
use crate::file::{FileSettings, NewFile};
use crate::world::packed_chunk::PackedChunk;

impl SaveTree {
    /// Replaces the value at `path`. A [`Replacement::Plain`] keeps its type and range.
    ///
    /// # Errors
    /// [`Error::Edit`] if there is no such value, if `replacement` does not fit its type, or if it is part of a
    /// world but of none of its objects and globals. Nothing is changed then.
    pub fn set_value(&mut self, path: &Path, replacement: Replacement) -> Result<()> {
        match self.resolve_path(path)? {
            Location::Outline { child_indices, .. } if self.world.is_none() => {
                Ok(self.outline.replace_value(&child_indices, path, replacement)?)
            }
            Location::Row { address, step_count } if self.tables[address.table_index].name.is_some() => {
                self.set_in_row(address, step_count, path, replacement)
            }
            _ => Err(EditError::WorldStructure { path: path.clone() }.into()),
        }
    }

    fn set_in_row(
        &mut self,
        address: RowAddress,
        step_count: usize,
        path: &Path,
        replacement: Replacement,
    ) -> Result<()> {
        let table = &mut self.tables[address.table_index];
        // With the chunk as the root, the other rows show the type of a value that is absent in this one.
        let mut rows = Value::Seq(table.decode_rows(address.chunk_index)?);
        let mut child_indices = vec![address.row_index];
        let mut value = rows.get_child(address.row_index);
        for step_index in step_count..path.0.len() {
            let child_index = value.find_child_index(path, step_index)?;
            child_indices.push(child_index);
            value = value.get_child(child_index);
        }
        rows.replace_value(&child_indices, path, replacement)?;

        let ids = &table.get_ids_by_chunk()?[address.chunk_index];
        let rows = Vec::from_iter((0..ids.len()).map(|index| rows.get_child(index)));
        table.chunks[address.chunk_index] = PackedChunk::new(ids, &rows, &table.limits)?;
        self.cached_chunks.get_mut().clear();
        Ok(())
    }

    /// Returns the bytes of the file with all edits. It has the same metadata, and is encrypted with the key
    /// of `settings` if and only if the original was encrypted.
    ///
    /// # Errors
    /// [`Error::NeedsKey`] if the original was encrypted and `settings` has no key. [`Error::Value`] if a value
    /// exceeds `settings.limits`.
    pub fn to_bytes(&self, settings: &FileSettings) -> Result<Vec<u8>> {
        if self.file.is_encrypted() && !settings.has_key() {
            return Err(Error::NeedsKey);
        }
        let settings = if self.file.is_encrypted() { settings.clone() } else { settings.without_key() };
        let body = match self.world.clone() {
            Some(world) => world
                .map_contents(|_, index| Ok(self.tables[index].chunks.clone()))?
                .into_body(&settings.limits)?,
            None => encode(&self.outline, &settings.limits)?.into(),
        };
        Ok(NewFile::assemble(body, &self.file.metadata, &settings)?.into_bytes())
    }
}
