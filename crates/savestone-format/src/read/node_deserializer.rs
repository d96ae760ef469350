//! The position from which the next value is read, and the operations on it that need no visitor.
//!
//! A *node* contains all values of a block at one path, such as `walls[].health`, and its cursor advances
//! with each read. An *arm* is one form that those values take, such as `None` or `Some` (see `block.rs`). A
//! *block* is a separately compressed part of the file. The *declared depth* is the maximum nesting depth
//! that the file's header states.
//!
//! `deserializer.rs` implements `serde::Deserializer` for [`NodeDeserializer`]. The implementations of
//! serde's `SeqAccess`, `MapAccess` and `EnumAccess` recurse through that trait, so they import this module
//! and not that one.

use super::convert::{ConvertLossless, convert_value};
use super::cursor::{NodeCursor, StoredValue, make_type_mismatch_error};
use super::error::{DeserializeError, Result};
use super::open_block::OpenBlock;
use crate::block::{Arm, NodeId};
use crate::malformed::MalformedError;
use crate::number::StoredNumber;
use crate::value::Value;

/// The depth and the stack are checked whenever the remaining depth is a multiple of this, including zero.
pub(super) const STACK_CHECK_INTERVAL: u16 = 16;
/// The stack that must remain at a check, for the levels until the next check.
const MIN_REMAINING_STACK_BYTES: usize = 2 << 20;

/// Reads the next value of `node`. It consists of two references, so it is passed in registers.
#[derive(Clone, Copy)]
pub(super) struct NodeDeserializer<'a> {
    pub block: &'a OpenBlock<'a>,
    pub node: &'a NodeCursor,
}

impl<'a> NodeDeserializer<'a> {
    #[inline(always)]
    pub fn new(block: &'a OpenBlock<'a>, node: NodeId) -> Self {
        Self { block, node: block.get_node(node) }
    }

    /// Enters one nesting level, and returns the previous remaining depth for [`Self::leave_level`].
    #[inline(always)]
    pub fn enter_level(self) -> Result<u16> {
        let remaining_depth = self.block.remaining_depth.get();
        if remaining_depth.is_multiple_of(STACK_CHECK_INTERVAL) {
            check_depth_and_stack(self.block)?;
        }
        self.block.remaining_depth.set(remaining_depth - 1);
        Ok(remaining_depth)
    }

    #[inline(always)]
    pub fn leave_level(self, previous_remaining_depth: u16) {
        self.block.remaining_depth.set(previous_remaining_depth);
    }

    /// Calls `read` with the deserializer for `child`, one nesting level deeper.
    #[inline(always)]
    pub fn read_child<T>(self, child: NodeId, read: impl FnOnce(Self) -> Result<T>) -> Result<T> {
        let remaining_depth = self.enter_level()?;
        let result = read(Self::new(self.block, child));
        self.leave_level(remaining_depth);
        result
    }

    #[inline(always)]
    pub fn take_value(self) -> Result<StoredValue<'a>> {
        self.node.take_value()
    }

    /// Consumes the next value and unwraps any number of `Some`, for a target type that is not optional.
    /// Returns the innermost value and the deserializer of its node.
    #[inline(always)]
    pub fn take_unwrapped_value(mut self) -> Result<(Self, StoredValue<'a>)> {
        loop {
            let stored = self.take_value()?;
            let Arm::Some(child) = stored.cursor.arm else { return Ok((self, stored)) };
            self = Self::new(self.block, child);
        }
    }

    /// Returns the text of `stored` if it is a string, a unit variant, or a map key that is stored as a name.
    #[inline]
    pub fn get_text(self, stored: StoredValue<'a>) -> Option<&'a str> {
        match &stored.cursor.arm {
            Arm::Str(strings) => strings.get(stored.index),
            Arm::Key(name, _) | Arm::UnitVariant(name) => Some(self.block.get_name(*name)),
            _ => None,
        }
    }

    /// Returns `stored` as a `Value` if it is a number or has text.
    pub fn get_scalar(self, stored: StoredValue<'a>) -> Option<Value> {
        match &stored.cursor.arm {
            Arm::Number(number_type, column) => {
                number_type.get_value(stored.select_column(column), stored.index)
            }
            _ => self.get_text(stored).map(|text| Value::String(text.to_owned())),
        }
    }

    /// Reads the next value as `N`. The fast path applies if all values of the node have that type.
    #[inline(always)]
    pub fn read_number<N: StoredNumber + ConvertLossless>(self) -> Result<N> {
        let node = self.node;
        if node.number_type == Some(N::TYPE)
            && let Some(number) = N::from_column(&node.words, node.position.get())
        {
            node.position.set(node.position.get() + 1);
            return Ok(number);
        }
        self.read_converted_number()
    }

    #[cold]
    #[inline(never)]
    fn read_converted_number<N: StoredNumber + ConvertLossless>(self) -> Result<N> {
        let (deserializer, stored) = self.take_unwrapped_value()?;
        match deserializer.get_scalar(stored) {
            Some(scalar) => convert_value(&scalar),
            None => Err(make_type_mismatch_error(stored, N::TYPE.get_name())),
        }
    }
}

/// Fails if entering another level would exceed the declared depth, or could overflow the stack.
#[cold]
#[inline(never)]
fn check_depth_and_stack(block: &OpenBlock) -> Result<()> {
    if block.remaining_depth.get() == 0 {
        let declared_depth = block.session.decoder.document.depth;
        return Err(MalformedError::DepthExceeded { declared_depth }.into());
    }
    if stacker::remaining_stack().is_some_and(|bytes| bytes < MIN_REMAINING_STACK_BYTES) {
        return Err(DeserializeError::from_message("the data is nested too deeply for types of this size"));
    }
    Ok(())
}
