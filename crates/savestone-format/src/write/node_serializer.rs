//! The position at which the next value is written, and the operations that all serializers share.
//!
//! A *node* collects all values at one path, such as `walls[].health`. It has an *arm* for each form that
//! they take, such as each enum variant, and an arm with a payload has a child node. `Writer` is the state of
//! the whole serialization, including the nesting depth.
//!
//! `serializer.rs` implements `serde::Serializer` for [`NodeSerializer`]. The compound serializers recurse
//! through that trait, so they import this module and not that one.

use super::node_builder::{ArmBuilder, CachedVariant, NodeBuilder};
use super::writer::{Writer, make_unfinished_value_error};
use crate::arm_code;
use crate::block::Arm;
use crate::error::Result;

/// Variants whose indices are equal modulo this number share a slot in a node's `variant_cache`.
const VARIANT_CACHE_SIZE: usize = 1024;

/// Writes one value to `node`. It consists of two references, so it is passed in registers.
#[derive(Clone, Copy)]
pub(super) struct NodeSerializer<'a> {
    pub writer: &'a Writer<'a>,
    pub node: &'a NodeBuilder<'a>,
}

impl<'a> NodeSerializer<'a> {
    #[inline(always)]
    pub fn with_node(self, node: &'a NodeBuilder<'a>) -> Self {
        Self { node, ..self }
    }

    /// Appends a value to the arm `arm_index`, and returns the child node of that arm if it has one.
    #[inline]
    pub fn push_to_arm(self, arm_index: u32) -> Option<&'a NodeBuilder<'a>> {
        let columns = &mut *self.node.columns.borrow_mut();
        self.node.add_tagged_value(columns, arm_index);
        columns.arms[arm_index as usize].get_child()
    }

    /// Enters one nesting level, and returns the serializer for `child`. The caller must call
    /// [`Writer::leave_levels`] when the value ends.
    #[inline(always)]
    pub fn enter_child(self, child: Option<&'a NodeBuilder<'a>>) -> Result<Self> {
        self.writer.enter_level()?;
        self.writer.count_values(1);
        match child {
            Some(child) => Ok(self.with_node(child)),
            None => Err(make_unfinished_value_error()),
        }
    }

    /// Appends a value of the variant `name`, and returns the node of its payload if it has one. `code` is
    /// `VARIANT` or `UNIT_VARIANT`, and `index` is serde's variant index.
    #[inline(always)]
    pub fn push_variant(self, code: u8, index: u32, name: &'static str) -> Option<&'a NodeBuilder<'a>> {
        // Unit variants use separate slots, because two enums in one node may have variants of the same name.
        let slot = (index as usize % VARIANT_CACHE_SIZE) * 2 + usize::from(code == arm_code::VARIANT);
        let mut columns = self.node.columns.borrow_mut();
        if let Some(&Some(cached)) = columns.variant_cache.get(slot)
            && std::ptr::eq(cached.name, name)
        {
            self.node.add_tagged_value(&mut columns, cached.arm_index);
            return cached.payload_node;
        }
        drop(columns);
        self.push_uncached_variant(code, slot, name)
    }

    /// The slow path of [`Self::push_variant`], which stores the variant's arm in the cache `slot`.
    #[cold]
    #[inline(never)]
    fn push_uncached_variant(self, code: u8, slot: usize, name: &'static str) -> Option<&'a NodeBuilder<'a>> {
        let arm_index = self.writer.block.borrow_mut().get_or_add_named_arm(self.node, code, name);
        let payload_node = self.push_to_arm(arm_index);
        let cache = &mut self.node.columns.borrow_mut().variant_cache;
        cache.resize(cache.len().max(slot + 1), None);
        cache[slot] = Some(CachedVariant { name, arm_index, payload_node });
        payload_node
    }

    #[inline(always)]
    pub fn push_none(self) {
        self.node.push_tag(self.node.none_arm.get().unwrap_or_else(|| self.add_none_arm()));
    }

    #[cold]
    #[inline(never)]
    fn add_none_arm(self) -> u32 {
        let arm_index = self.node.columns.borrow_mut().add_arm(ArmBuilder::Plain(Arm::None));
        self.node.none_arm.set(Some(arm_index));
        arm_index
    }

    /// Appends a `Some`, and enters its content as [`Self::enter_child`] does.
    #[inline(always)]
    pub fn enter_some(self) -> Result<Self> {
        let (arm_index, child) = self
            .node
            .some_arm
            .get()
            .unwrap_or_else(|| self.writer.block.borrow_mut().add_some_arm(self.node));
        self.node.push_tag(arm_index);
        self.enter_child(Some(child))
    }

    /// Appends a value of the variant `name`, and enters its payload as [`Self::enter_child`] does.
    #[inline(always)]
    pub fn enter_variant(self, index: u32, name: &'static str) -> Result<Self> {
        self.enter_child(self.push_variant(arm_code::VARIANT, index, name))
    }
}
