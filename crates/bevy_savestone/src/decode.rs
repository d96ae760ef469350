//! Decodes the stored rows of a save into the game's types, on any thread and before the Bevy world is
//! changed.

use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use savestone::engine::{Action, AdapterContext, Ids, RowDecoder, StoredChunk, decode_chunks};
use savestone::{Damage, Id, Level, Result};

use crate::context::SerdeContext;
use crate::handler::{DecodeContext, DecodedValues, StoredLink, TypeRole};
use crate::locator::Locator;
use crate::schema::{KNOWN_COMPONENTS_TABLE, LOCATOR_TABLE, Schema};

/// Consecutive rows of one registered type.
pub(crate) struct DecodedChunk {
    /// The index of the type in the schema.
    pub type_index: usize,
    /// The id of the object that each value belongs to.
    pub ids: Ids,
    pub values: DecodedValues,
    /// For a component: the ids that its values refer to.
    pub referenced_ids: Vec<Id>,
}

impl DecodedChunk {
    /// Returns its rows if they are those of a relationship, and otherwise none.
    pub fn get_links(&self) -> &[StoredLink] {
        self.values.downcast_ref::<Vec<StoredLink>>().map_or(&[], Vec::as_slice)
    }
}

/// Serves one load or restore.
pub(crate) struct Decoder {
    pub schema: Arc<Schema>,
    context: DecodeContext,
}

impl Decoder {
    pub fn new(schema: Arc<Schema>, serde_context: SerdeContext) -> Self {
        Self { schema, context: DecodeContext { serde_context, cloned_byte_count: AtomicU64::new(0) } }
    }

    pub fn get_serde_context(&self) -> &SerdeContext {
        &self.context.serde_context
    }

    /// Decodes the chunks of `level`, which may hold globals, whose type index and ids
    /// pass `filter`. They were decoded before or written by this process, so only a type that cannot
    /// deserialize its own output fails. That is reported to `context`, and no chunk is returned.
    pub fn decode_again(
        &self,
        context: &mut AdapterContext<Entity>,
        level: &Level,
        filter: impl Fn(usize, &Ids) -> bool,
    ) -> Vec<DecodedChunk> {
        let filter_chunk = |chunk: &StoredChunk| {
            let type_index = self.schema.type_index_by_name.get(chunk.get_table());
            type_index.is_some_and(|&type_index| filter(type_index, chunk.get_ids()))
        };
        decode_chunks(self, context.world, Some(level), filter_chunk).unwrap_or_else(|error| {
            context.report_error(Action::Restore, error);
            Vec::new()
        })
    }
}

impl RowDecoder for Decoder {
    type Chunk = DecodedChunk;

    fn decode_chunk(&self, chunk: StoredChunk) -> Result<Option<DecodedChunk>> {
        if chunk.get_table() == LOCATOR_TABLE {
            // A restore reads these itself, so they are only validated here.
            chunk.read_rows::<Locator>()?;
        }
        let Some(&type_index) = self.schema.type_index_by_name.get(chunk.get_table()) else {
            return Ok(None);
        };
        let handler = &self.schema.types[type_index].handler;
        let (result, _) = self.context.serde_context.run_serde(|| handler.decode_chunk(chunk, &self.context));
        let mut values = result?;
        let referenced_ids = handler.list_referenced_ids(&mut values);
        Ok(Some(DecodedChunk { type_index, ids: chunk.get_ids().clone(), values, referenced_ids }))
    }

    /// Rejects a hierarchy that is not a forest, since Bevy's traversals of a cycle would never end.
    fn validate_level(&self, chunks: &[DecodedChunk]) -> Result<()> {
        let is_hierarchy =
            |chunk: &&DecodedChunk| self.schema.types[chunk.type_index].type_id == TypeId::of::<ChildOf>();
        let links =
            chunks.iter().filter(is_hierarchy).flat_map(|chunk| chunk.ids.iter().zip(chunk.get_links()));
        if !is_forest(links.map(|(&child, link)| (child, link.target))) {
            let reason = "an entity has two parents, or is its own ancestor".to_owned();
            return Err(Damage::InvalidEngineData { reason }.into());
        }
        Ok(())
    }

    fn is_shared_table(&self, table: &str) -> bool {
        let type_index = self.schema.type_index_by_name.get(table);
        table == KNOWN_COMPONENTS_TABLE
            || type_index.is_some_and(|&type_index| self.schema.types[type_index].role == TypeRole::Asset)
    }

    fn uses_initial_value(&self, global: &str) -> bool {
        let type_index = self.schema.type_index_by_name.get(global);
        type_index.is_some_and(|&type_index| self.schema.types[type_index].role == TypeRole::Resource)
    }
}

/// Returns whether `links`, each a child and its parent, give no child two parents and contain no cycle.
fn is_forest(links: impl Iterator<Item = (Id, Id)>) -> bool {
    struct Node {
        parent: Id,
        /// The child whose walk towards the root reached this node first.
        visited_from: Option<Id>,
    }
    let mut nodes = HashMap::default();
    let mut children = Vec::new();
    for (child, parent) in links {
        children.push(child);
        if nodes.insert(child, Node { parent, visited_from: None }).is_some() {
            return false;
        }
    }
    for start in children {
        let mut current = start;
        while let Some(node) = nodes.get_mut(&current) {
            match node.visited_from {
                Some(visitor) if visitor == start => return false,
                // An earlier walk has checked the ancestors of this node.
                Some(_) => break,
                None => node.visited_from = Some(start),
            }
            current = node.parent;
        }
    }
    true
}
