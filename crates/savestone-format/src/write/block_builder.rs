//! Builds the structure of one block (its nodes, arms and names) incrementally, as values are serialized.
//!
//! A *block* is a separately compressed part of a *document* (one encoded value). A *node* contains all of
//! its values at one path, such as `walls[].health`. An *arm* is one form that they take, such as `None`,
//! `Some` or one list of struct fields, and its *code* identifies its kind. A *named key* is a string key of
//! a map that gets its own node, like a field. Each node has a trie of the field sequences seen so far, whose
//! *states* (`FieldState`) let the serializer find the node of the next field.
//!
//! These are the slow paths, which use hash lookups. The serializers cache the results in the nodes. The
//! number of nodes is bounded for any value: recursive types reuse ancestor nodes, and after `MAX_NODE_COUNT`
//! nodes all new paths share one.

use std::cell::RefCell;

use foldhash::{HashMap, HashMapExt};
use typed_arena::Arena;

use super::node_builder::{ArmBuilder, FieldState, NodeBuilder, TrieEdge};
use crate::arm_code;
use crate::block::{Arm, Block, CollectionKind, NameId, NodeId};

/// Once a block has this many nodes, all new child nodes are the overflow node.
const MAX_NODE_COUNT: usize = 8192;
/// A key node with this many arms gets no more named keys.
const MAX_NAMED_KEY_COUNT: usize = 128;
/// The maximum length of a named key, in bytes.
const MAX_NAMED_KEY_LENGTH: usize = 64;
/// The number of ancestors that are searched to detect a recursive type.
const MAX_ANCESTOR_SEARCH_DEPTH: usize = 32;
/// The initial capacity of each table, which is sufficient for a typical block.
const INITIAL_CAPACITY: usize = 100;

/// Owns the nodes and states of all blocks of a document. Those of a finished block are reused.
#[derive(Default)]
pub(super) struct BuilderArenas<'a> {
    nodes: Arena<NodeBuilder<'a>>,
    states: Arena<FieldState<'a>>,
    free_nodes: RefCell<Vec<&'a NodeBuilder<'a>>>,
    free_states: RefCell<Vec<&'a FieldState<'a>>>,
}

pub(super) struct BlockBuilder<'a> {
    arenas: &'a BuilderArenas<'a>,
    nodes: Vec<&'a NodeBuilder<'a>>,
    states: Vec<&'a FieldState<'a>>,
    name_ids: HashMap<Box<str>, NameId>,
    /// Keyed by parent node, arm code, and name id or tuple index. The value is the `NodeId` of a struct
    /// field or tuple element, or the arm index of a variant or named key.
    members: HashMap<(NodeId, u8, u32), u32>,
    /// The edges of the field tries, keyed by the address of a state and a name id or tuple index.
    next_states: HashMap<(*const FieldState<'a>, u32), &'a FieldState<'a>>,
    overflow_node: Option<&'a NodeBuilder<'a>>,
}

impl<'a> BlockBuilder<'a> {
    /// Creates a block that has only a root node.
    pub fn new(arenas: &'a BuilderArenas<'a>) -> Self {
        let mut builder = Self {
            arenas,
            nodes: Vec::with_capacity(INITIAL_CAPACITY),
            states: Vec::with_capacity(INITIAL_CAPACITY),
            name_ids: HashMap::with_capacity(INITIAL_CAPACITY),
            members: HashMap::with_capacity(INITIAL_CAPACITY),
            next_states: HashMap::with_capacity(INITIAL_CAPACITY),
            overflow_node: None,
        };
        builder.add_node(None, None);
        builder
    }

    pub fn get_root(&self) -> &'a NodeBuilder<'a> {
        self.nodes[0]
    }

    fn add_node(
        &mut self,
        parent: Option<&'a NodeBuilder<'a>>,
        label: Option<NameId>,
    ) -> &'a NodeBuilder<'a> {
        let free_node = self.arenas.free_nodes.borrow_mut().pop();
        let node = free_node.unwrap_or_else(|| self.arenas.nodes.alloc(NodeBuilder::default()));
        node.id.set(self.nodes.len() as NodeId);
        node.parent.set(parent);
        node.label.set(label);
        self.nodes.push(node);
        node
    }

    /// Adds the trie state that follows `last_field`, or the root of a trie if that is `None`.
    pub fn add_state(&mut self, last_field: Option<TrieEdge<'a>>) -> &'a FieldState<'a> {
        let free_state = self.arenas.free_states.borrow_mut().pop();
        let state = free_state.unwrap_or_else(|| self.arenas.states.alloc(FieldState::default()));
        state.first_transition.set(None);
        state.latest_transition.set(None);
        state.arm_index.set(None);
        state.last_field.set(last_field);
        state.field_count.set(last_field.map_or(0, |edge| edge.previous_state.field_count.get() + 1));
        self.states.push(state);
        state
    }

    /// Returns a node for a new child of `parent`. For a recursive type it is an existing ancestor with the
    /// same `label`, since otherwise every branch of a tree would get its own node.
    fn allocate_child(&mut self, parent: &'a NodeBuilder<'a>, label: Option<NameId>) -> &'a NodeBuilder<'a> {
        if self.nodes.len() >= MAX_NODE_COUNT {
            let overflow_node = self.overflow_node.unwrap_or_else(|| self.add_node(None, None));
            self.overflow_node = Some(overflow_node);
            return overflow_node;
        }
        let ancestors =
            std::iter::successors(Some(parent), |node| node.parent.get()).take(MAX_ANCESTOR_SEARCH_DEPTH);
        let mut matching_ancestors = ancestors.filter(|node| label.is_some() && node.label.get() == label);
        // Two matches are required, because one is often a coincidence, as in `item.data.position.data`.
        match (matching_ancestors.next(), matching_ancestors.next()) {
            (Some(nearest), Some(_)) => nearest,
            _ => self.add_node(Some(parent), label),
        }
    }

    fn intern_name(&mut self, name: &str) -> NameId {
        if let Some(&id) = self.name_ids.get(name) {
            return id;
        }
        let id = self.name_ids.len() as NameId;
        self.name_ids.insert(name.into(), id);
        id
    }

    /// Adds a `Some` arm to `node`, and returns its index and its child node.
    #[cold]
    #[inline(never)]
    pub fn add_some_arm(&mut self, node: &'a NodeBuilder<'a>) -> (u32, &'a NodeBuilder<'a>) {
        let child = self.allocate_child(node, None);
        let arm = ArmBuilder::Container { arm: Arm::Some(child.id.get()), child, key: child };
        let arm_index = node.columns.borrow_mut().add_arm(arm);
        node.some_arm.set(Some((arm_index, child)));
        (arm_index, child)
    }

    /// Creates a collection arm for `node`, and the nodes of its elements and keys.
    pub fn create_collection_arm(
        &mut self,
        node: &'a NodeBuilder<'a>,
        kind: CollectionKind,
    ) -> ArmBuilder<'a> {
        let child = self.allocate_child(node, None);
        // The format forbids two map arms to share a key node, so this is never the overflow node.
        let key = if kind == CollectionKind::Map { self.add_node(Some(node), None) } else { child };
        let arm = Arm::Collection { kind, lengths: Vec::new(), key: key.id.get(), element: child.id.get() };
        ArmBuilder::Container { arm, child, key }
    }

    /// Returns the index of the arm of `node` for `name`. `code` is `UNIT_VARIANT`, `VARIANT` or `KEY`.
    pub fn get_or_add_named_arm(&mut self, node: &'a NodeBuilder<'a>, code: u8, name: &str) -> u32 {
        let name_id = self.intern_name(name);
        let member_key = (node.id.get(), code, name_id);
        if let Some(&arm_index) = self.members.get(&member_key) {
            return arm_index;
        }
        let arm = if code == arm_code::UNIT_VARIANT {
            ArmBuilder::Plain(Arm::UnitVariant(name_id))
        } else {
            let child = self.allocate_child(node, Some(name_id));
            let create_arm = if code == arm_code::VARIANT { Arm::Variant } else { Arm::Key };
            ArmBuilder::Container { arm: create_arm(name_id, child.id.get()), child, key: child }
        };
        let arm_index = node.columns.borrow_mut().add_arm(arm);
        self.members.insert(member_key, arm_index);
        arm_index
    }

    /// Returns the index of the named key arm of `key_node` for `key`. Returns `None` if there is none, and
    /// `key` is too long or `key_node` has too many arms to add one.
    pub fn get_or_add_key_arm(&mut self, key_node: &'a NodeBuilder<'a>, key: &str) -> Option<u32> {
        let columns = key_node.columns.borrow();
        if let Some(&arm_index) = columns.arm_index_by_key.get(key) {
            return Some(arm_index);
        }
        if columns.arms.len() >= MAX_NAMED_KEY_COUNT || key.len() > MAX_NAMED_KEY_LENGTH {
            return None;
        }
        drop(columns);
        let arm_index = self.get_or_add_named_arm(key_node, arm_code::KEY, key);
        key_node.columns.borrow_mut().arm_index_by_key.insert(key.into(), arm_index);
        Some(arm_index)
    }

    /// Returns the node of the field `name` that follows `state` in a struct of `node`, and the state after
    /// that field. `name` is `None` for the next element of a tuple.
    pub fn get_or_add_field(
        &mut self,
        node: &'a NodeBuilder<'a>,
        state: &'a FieldState<'a>,
        name: Option<&str>,
    ) -> (&'a NodeBuilder<'a>, &'a FieldState<'a>) {
        let label = name.map(|name| self.intern_name(name));
        let (code, key) = match label {
            Some(name_id) => (arm_code::STRUCT, name_id),
            None => (arm_code::TUPLE, state.field_count.get()),
        };
        let node_id = match self.members.get(&(node.id.get(), code, key)) {
            Some(&node_id) => node_id,
            None => {
                let node_id = self.allocate_child(node, label).id.get();
                self.members.insert((node.id.get(), code, key), node_id);
                node_id
            }
        };
        let next_state = match self.next_states.get(&(state, key)) {
            Some(&next_state) => next_state,
            None => {
                let next_state = self.add_state(Some(TrieEdge { previous_state: state, key, node_id }));
                self.next_states.insert((state, key), next_state);
                next_state
            }
        };
        (self.nodes[node_id as usize], next_state)
    }

    /// Returns the block, and releases the nodes and states for reuse. Returns `None` if a value was left
    /// unfinished, which happens if a `Serialize` implementation continues after an error. The builder must
    /// not be used afterwards.
    pub fn take_block(&mut self) -> Option<Block> {
        let mut names = vec![Box::default(); self.name_ids.len()];
        for (name, id) in self.name_ids.drain() {
            names[id as usize] = name;
        }
        let nodes = self.nodes.iter().map(|node| node.take_node()).collect::<Option<_>>()?;
        self.arenas.free_nodes.borrow_mut().append(&mut self.nodes);
        self.arenas.free_states.borrow_mut().append(&mut self.states);
        Some(Block { names, nodes })
    }
}
