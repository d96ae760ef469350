//! Serializes a struct or a short tuple, with a child node for each field. `serializer.rs`, `tuple.rs` and
//! `map.rs` create a `FieldsSerializer` for each such value.
//!
//! A *node* collects all values at one path, such as `walls[].health`. Structs at one path can differ in
//! their fields, as with `skip_serializing_if`, so the node has one *arm* for each distinct field list, and a
//! *tag* for each value, which is the index of its arm.
//!
//! Each field advances through the node's trie of field sequences, and the final state identifies the arm. A
//! field that is the same as in the node's first value costs one pointer comparison.

use std::cell::Cell;

use serde::Serialize;
use serde::ser::{SerializeStruct, SerializeStructVariant};

use super::collection::write_value;
use super::node_builder::{FieldState, NodeBuilder, Transition};
use super::node_serializer::NodeSerializer;
use super::writer::TARGET_BLOCK_VALUE_COUNT;
use crate::error::{Error, Result};

pub(super) struct FieldsSerializer<'a> {
    /// The node that contains the struct or tuple itself.
    parent: NodeSerializer<'a>,
    state: &'a FieldState<'a>,
    /// The index of this value in `parent.node`.
    value_index: usize,
    /// The number of nesting levels that end with this value: 2 for the payload of a variant, otherwise 1.
    level_count: u32,
}

impl<'a> FieldsSerializer<'a> {
    #[inline(always)]
    pub fn new(
        parent: NodeSerializer<'a>,
        is_tuple: bool,
        field_count: usize,
        level_count: u32,
    ) -> Result<Self> {
        let initial_state = &parent.node.initial_states[usize::from(is_tuple)];
        let state = initial_state.get().unwrap_or_else(|| add_initial_state(parent, initial_state));
        parent.writer.enter_level()?;
        parent.writer.count_values(field_count.min(TARGET_BLOCK_VALUE_COUNT));
        Ok(Self { parent, state, value_index: parent.node.begin_value(), level_count })
    }

    /// Writes the field `name`, or the next element of a tuple if `name` is `None`.
    #[inline(always)]
    pub fn write_field<T: Serialize + ?Sized>(
        &mut self,
        name: Option<&'static str>,
        value: &T,
    ) -> Result<()> {
        let (node, next_state) = match self.state.first_transition.get() {
            Some(first) if name.is_none_or(|name| std::ptr::eq(first.name, name)) => {
                (first.node, first.next_state)
            }
            _ => find_unpredicted_field(self.parent, self.state, name),
        };
        self.state = next_state;
        write_value(self.parent.with_node(node), value)
    }

    /// Advances past a field whose `name` is not `'static` and so cannot be cached, and returns its node.
    pub fn begin_dynamic_field(&mut self, name: &str) -> &'a NodeBuilder<'a> {
        let NodeSerializer { writer, node } = self.parent;
        let (field_node, next_state) =
            writer.block.borrow_mut().get_or_add_field(node, self.state, Some(name));
        self.state = next_state;
        field_node
    }

    #[inline(always)]
    pub fn end_value(self, is_tuple: bool) -> Result<()> {
        // Tags default to 0, so the first arm needs no write.
        if self.state.arm_index.get() != Some(0) {
            tag_value(self.parent.node, self.state, self.value_index, is_tuple);
        }
        self.parent.writer.leave_levels(self.level_count);
        Ok(())
    }
}

#[cold]
fn add_initial_state<'a>(
    parent: NodeSerializer<'a>,
    slot: &Cell<Option<&'a FieldState<'a>>>,
) -> &'a FieldState<'a> {
    let state = parent.writer.block.borrow_mut().add_state(None);
    slot.set(Some(state));
    state
}

/// Returns the node and next state of a field that does not match `state.first_transition`, and caches them.
#[cold]
#[inline(never)]
fn find_unpredicted_field<'a>(
    parent: NodeSerializer<'a>,
    state: &'a FieldState<'a>,
    name: Option<&'static str>,
) -> (&'a NodeBuilder<'a>, &'a FieldState<'a>) {
    if let Some(latest) = state.latest_transition.get()
        && name.is_some_and(|name| std::ptr::eq(latest.name, name))
    {
        return (latest.node, latest.next_state);
    }
    let (node, next_state) = parent.writer.block.borrow_mut().get_or_add_field(parent.node, state, name);
    let transition = Transition { name: name.unwrap_or(""), node, next_state };
    if state.first_transition.get().is_none() {
        state.first_transition.set(Some(transition));
    } else {
        state.latest_transition.set(Some(transition));
    }
    (node, next_state)
}

/// Sets the tag of the value `value_index` to the arm of `final_state`, which is added if it does not exist.
#[cold]
#[inline(never)]
fn tag_value(node: &NodeBuilder, final_state: &FieldState, value_index: usize, is_tuple: bool) {
    let arm_index = final_state.arm_index.get().unwrap_or_else(|| final_state.add_arm(node, is_tuple));
    node.columns.borrow_mut().set_tag(value_index, arm_index);
}

macro_rules! impl_struct_traits {
    ($($trait:ident),*) => {$(
        impl $trait for FieldsSerializer<'_> {
            type Ok = ();
            type Error = Error;

            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(
                &mut self,
                name: &'static str,
                value: &T,
            ) -> Result<()> {
                self.write_field(Some(name), value).map_err(|error| error.in_field(name))
            }

            #[inline(always)]
            fn end(self) -> Result<()> {
                self.end_value(false)
            }
        }
    )*};
}
impl_struct_traits!(SerializeStruct, SerializeStructVariant);
