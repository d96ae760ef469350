//! The block that the calling thread is reading, and the checks and reports that run when it has been read.
//!
//! A *block* is a separately compressed part of a *document* (one encoded value), and a long collection
//! continues from one block in the next. In a block, a *node* contains all values at one path, such as
//! `walls[].health`, in arrays called *columns*. It has one *arm* for each form that they take, such as a
//! struct or `None`. The deserializer sets flags on nodes and arms, and `finish_reading` collects them.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use super::cursor::{ArmCursor, DecodedBlock, NodeCursor, get_node_bit};
use super::error::{Result, make_read_count_error};
use super::session::Session;
use crate::block::{Arm, NameId, NodeId};
use crate::path::Path;

pub(super) struct OpenBlock<'a> {
    decoded: DecodedBlock,
    pub session: &'a Session<'a>,
    /// The declared depth of the document minus the current nesting depth.
    pub remaining_depth: Cell<u16>,
    /// Set before a key is read from a map that was requested with `deserialize_map`. If the key is then
    /// requested as an identifier, the target is a struct with `#[serde(flatten)]`.
    pub may_be_flattened_key: Cell<bool>,
    /// The path of the block's root within the whole value.
    root_path: Path,
}

impl<'a> OpenBlock<'a> {
    pub fn new(
        decoded: DecodedBlock,
        session: &'a Session<'a>,
        root_path: Path,
        remaining_depth: u16,
    ) -> Self {
        for node in &decoded.nodes {
            node.prefetch_columns();
        }
        let remaining_depth = Cell::new(remaining_depth);
        Self { decoded, session, remaining_depth, may_be_flattened_key: Cell::new(false), root_path }
    }

    /// Opens the next block of the document, which continues a collection in the node `collection_node`.
    pub fn open_continuation(&self, collection_node: NodeId) -> Result<Self> {
        let root_path = self.build_path(collection_node);
        let decoded = self.session.take_next_block(root_path.clone())?;
        Ok(Self::new(decoded, self.session, root_path, self.remaining_depth.get()))
    }

    #[inline(always)]
    pub fn get_nodes(&self) -> &[NodeCursor] {
        &self.decoded.nodes
    }

    #[inline(always)]
    pub fn get_node(&self, node: NodeId) -> &NodeCursor {
        &self.decoded.nodes[node as usize]
    }

    #[inline]
    pub fn get_name(&self, name: NameId) -> &str {
        &self.decoded.names[name as usize]
    }

    fn build_path(&self, node: NodeId) -> Path {
        self.decoded.paths.build_path(&self.decoded.names, &self.root_path, node)
    }

    /// Calls [`Self::finish_reading`], and passes the block to a worker to be dropped.
    pub fn finish_and_release(self) -> Result<()> {
        self.finish_reading()?;
        self.session.decoder.defer_drop(self.decoded);
        Ok(())
    }

    /// Adds the unused fields of this block to the session, and records which nodes were read as `String`, so
    /// that worker threads allocate those strings of later blocks in advance.
    ///
    /// Fails unless every value was read. An unread value shifts all later values of its column, so they were
    /// assigned to the wrong elements.
    pub fn finish_reading(&self) -> Result<()> {
        let mut unused_fields = self.session.unused_fields.borrow_mut();
        let mut owned_string_mask = 0;
        for node in self.get_nodes() {
            if !node.is_fully_read() {
                return Err(make_read_count_error());
            }
            if node.is_unused.get() {
                unused_fields.unused.insert(self.build_path(node.id));
            }
            if node.arms.iter().any(|cursor| cursor.was_read_as_owned.get()) {
                owned_string_mask |= get_node_bit(node.id);
            }
            for ArmCursor { arm, was_buffered, .. } in &node.arms {
                let fields = match arm {
                    Arm::Struct(_, fields) => fields,
                    Arm::Key(_, field) => std::slice::from_ref(field),
                    _ => continue,
                };
                // serde drops unknown fields of a buffered struct (`flatten`, `tag`, `untagged`) silently, so
                // it is listed as unchecked, unless its visitor skipped a field explicitly.
                if was_buffered.get() && !fields.iter().any(|&field| self.get_node(field).is_unused.get()) {
                    unused_fields.unchecked.extend(arm.format_field_names(&self.decoded.names));
                }
            }
        }
        self.session.decoder.owned_string_mask.store(owned_string_mask, Relaxed);
        Ok(())
    }
}
