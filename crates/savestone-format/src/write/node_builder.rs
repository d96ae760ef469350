//! A node of the block that is being written, and the trie that predicts the fields of its structs.
//!
//! A *block* is a separately compressed part of the output, and a *node* collects all of its values at one
//! path, such as `walls[].health`. An *arm* is one form that they take, such as `None` or `Some`. Its *code*
//! identifies its kind, its *column* is the array of its data, and a *tag* is the arm index of one value.
//! *Words* are the bits of numbers, a *vector* is a tuple of two to four floats, and a *named key* is a map
//! key that is stored like a field name. The serializers push values, and `BlockBuilder` calls `take_node`.
//!
//! Nodes and trie states refer to each other by arena reference and are mutated through cells. Indices into a
//! `Vec` would add dependent loads before each store, which was measured to halve the speed of a save.

use std::cell::{Cell, RefCell};

use foldhash::HashMap;

use super::buffer_pool::BufferPool;
use crate::arm_code;
use crate::block::{Arm, NameId, Node, NodeId};
use crate::column::Word;
use crate::number::{NumberType, StoredNumber, VectorType};

/// The value of `staged_arm_code` while the node has no arm, or if its first arm is not a number or a vector.
const NO_STAGED_ARM: u8 = u8::MAX;
const STAGING_BUFFER_LENGTH: usize = 96;

pub(super) struct NodeBuilder<'a> {
    /// The code of the first arm if that is a number or a vector, whose words go through `staging_buffer`.
    staged_arm_code: Cell<u8>,
    staged_word_count: Cell<usize>,
    value_count: Cell<usize>,
    /// The roots of the field tries: index 0 for structs, and index 1 for tuples.
    pub initial_states: [Cell<Option<&'a FieldState<'a>>>; 2],
    /// The index of the `None` arm, once there is one.
    pub none_arm: Cell<Option<u32>>,
    /// The index and the child node of the `Some` arm, once there is one.
    pub some_arm: Cell<Option<(u32, &'a Self)>>,
    pub id: Cell<NodeId>,
    pub parent: Cell<Option<&'a Self>>,
    /// The name of the field, variant or named key that leads from `parent` to this node.
    pub label: Cell<Option<NameId>>,
    pub columns: RefCell<NodeColumns<'a>>,
    /// Words that have not been appended to the column of the first arm yet. A write to it needs no `RefCell`
    /// borrow and no dispatch on the word width.
    staging_buffer: [Cell<u64>; STAGING_BUFFER_LENGTH],
}

pub(super) struct NodeColumns<'a> {
    pub arms: Vec<ArmBuilder<'a>>,
    /// The arm index of each value. Trailing zeros may be missing until the node is finished.
    tags: Vec<u32>,
    /// The arm index for each code of which a node has at most one arm.
    pub arm_index_by_code: [Option<u32>; arm_code::COUNT],
    /// A direct-mapped cache, by variant index.
    pub variant_cache: Vec<Option<CachedVariant<'a>>>,
    /// The arm index of each named key.
    pub arm_index_by_key: HashMap<Box<str>, u32>,
}

#[derive(Clone, Copy)]
pub(super) struct CachedVariant<'a> {
    /// It is compared by address.
    pub name: &'static str,
    pub arm_index: u32,
    /// `None` for a unit variant.
    pub payload_node: Option<&'a NodeBuilder<'a>>,
}

pub(super) enum ArmBuilder<'a> {
    /// An arm whose child nodes, if it has any, are found through a [`FieldState`].
    Plain(Arm),
    /// A `Some`, variant, named key or collection.
    Container {
        arm: Arm,
        /// The node of the contained values.
        child: &'a NodeBuilder<'a>,
        /// The node of the keys of a map. For other arms it equals `child`.
        key: &'a NodeBuilder<'a>,
    },
}

/// A state in a node's trie of field sequences. It represents the fields of a struct or tuple written so far.
#[derive(Default)]
pub(super) struct FieldState<'a> {
    /// The first transition that was taken from this state. The fast path checks only this one.
    pub first_transition: Cell<Option<Transition<'a>>>,
    /// The most recent other transition.
    pub latest_transition: Cell<Option<Transition<'a>>>,
    /// The arm of the values that end in this state, once there is one.
    pub arm_index: Cell<Option<u32>>,
    /// The last field of the sequence. `None` in the root of the trie.
    pub last_field: Cell<Option<TrieEdge<'a>>>,
    pub field_count: Cell<u32>,
}

/// The field that leads to a [`FieldState`].
#[derive(Clone, Copy)]
pub(super) struct TrieEdge<'a> {
    pub previous_state: &'a FieldState<'a>,
    /// The `NameId` of a struct field, or the index of a tuple element.
    pub key: u32,
    pub node_id: NodeId,
}

/// A cached lookup of the field that follows a [`FieldState`].
#[derive(Clone, Copy)]
pub(super) struct Transition<'a> {
    /// The field name, which is compared by address. Empty in a tuple.
    pub name: &'static str,
    pub node: &'a NodeBuilder<'a>,
    pub next_state: &'a FieldState<'a>,
}

impl FieldState<'_> {
    /// Adds the arm for the struct or tuple that ends in this state to `node`, and returns its index.
    #[cold]
    pub fn add_arm(&self, node: &NodeBuilder, is_tuple: bool) -> u32 {
        let edges = std::iter::successors(self.last_field.get(), |edge| edge.previous_state.last_field.get());
        let (mut names, mut children): (Vec<_>, Vec<_>) = edges.map(|edge| (edge.key, edge.node_id)).unzip();
        names.reverse();
        children.reverse();
        let arm = if is_tuple { Arm::Tuple(children) } else { Arm::Struct(names, children) };
        let arm_index = node.columns.borrow_mut().add_arm(ArmBuilder::Plain(arm));
        self.arm_index.set(Some(arm_index));
        arm_index
    }
}

impl Default for NodeBuilder<'_> {
    fn default() -> Self {
        Self {
            staged_arm_code: Cell::new(NO_STAGED_ARM),
            staged_word_count: Cell::new(0),
            value_count: Cell::new(0),
            initial_states: Default::default(),
            none_arm: Cell::new(None),
            some_arm: Cell::new(None),
            id: Cell::new(0),
            parent: Cell::new(None),
            label: Cell::new(None),
            columns: RefCell::default(),
            staging_buffer: [const { Cell::new(0) }; _],
        }
    }
}

impl Default for NodeColumns<'_> {
    fn default() -> Self {
        Self {
            arms: Vec::new(),
            tags: Vec::new(),
            arm_index_by_code: [None; _],
            variant_cache: Vec::new(),
            arm_index_by_key: HashMap::default(),
        }
    }
}

impl<'a> ArmBuilder<'a> {
    /// Creates the empty arm for `code`, which must be the code of a number or a vector.
    fn from_numeric_code(code: u8, pool: &mut BufferPool) -> Self {
        if let Some(vector_type) = VectorType::from_arm_code(code) {
            let column = pool.take_word_column(vector_type.number_type, vector_type.length);
            return Self::Plain(Arm::Vector(vector_type, column));
        }
        let number_type = NumberType::ALL[usize::from(code)];
        Self::Plain(Arm::Number(number_type, pool.take_word_column(number_type, 1)))
    }

    #[inline(always)]
    pub fn get_child(&self) -> Option<&'a NodeBuilder<'a>> {
        match *self {
            Self::Container { child, .. } => Some(child),
            Self::Plain(_) => None,
        }
    }

    /// Appends `words` to the column of a number or vector arm. Does nothing for other arms.
    fn append_words(&mut self, words: &[Cell<u64>]) {
        if let Self::Plain(
            Arm::Number(number_type, column) | Arm::Vector(VectorType { number_type, .. }, column),
        ) = self
        {
            number_type.append_words(column, words);
        }
    }

    fn into_arm(self) -> Arm {
        match self {
            Self::Plain(arm) | Self::Container { arm, .. } => arm,
        }
    }
}

impl<'a> NodeColumns<'a> {
    /// Returns the index of the added arm.
    pub fn add_arm(&mut self, arm: ArmBuilder<'a>) -> u32 {
        self.arms.push(arm);
        self.arms.len() as u32 - 1
    }

    #[inline]
    pub fn set_tag(&mut self, value_index: usize, arm_index: u32) {
        if value_index == self.tags.len() {
            self.tags.push(arm_index);
        } else {
            self.set_tag_out_of_order(value_index, arm_index);
        }
    }

    #[cold]
    fn set_tag_out_of_order(&mut self, value_index: usize, arm_index: u32) {
        self.tags.resize(self.tags.len().max(value_index + 1), 0);
        self.tags[value_index] = arm_index;
    }
}

impl<'a> NodeBuilder<'a> {
    /// Counts a value, and returns its index among the values of this node. Its tag is 0 unless it is set.
    #[inline(always)]
    pub fn begin_value(&self) -> usize {
        self.value_count.replace(self.value_count.get() + 1)
    }

    /// Counts a value in the arm `arm_index`. `columns` is the borrowed `self.columns`.
    #[inline(always)]
    pub fn add_tagged_value(&self, columns: &mut NodeColumns, arm_index: u32) {
        let value_index = self.begin_value();
        // Testing `arm_index != 0` instead would be mispredicted where arms alternate.
        if columns.arms.len() > 1 {
            columns.set_tag(value_index, arm_index);
        }
    }

    /// Counts a value in the arm `arm_index`, which has no column.
    #[inline(always)]
    pub fn push_tag(&self, arm_index: u32) {
        self.add_tagged_value(&mut self.columns.borrow_mut(), arm_index);
    }

    /// Counts a value in the arm for `code`, and passes that arm to `write_value`. Calls `create_arm` if the
    /// node has no such arm yet.
    #[inline(always)]
    pub fn push_value<T>(
        &self,
        code: u8,
        create_arm: impl FnOnce() -> ArmBuilder<'a>,
        write_value: impl FnOnce(&mut ArmBuilder<'a>) -> T,
    ) -> T {
        let columns = &mut *self.columns.borrow_mut();
        let arm_index = columns.arm_index_by_code[usize::from(code)].unwrap_or_else(|| {
            let arm_index = columns.add_arm(create_arm());
            columns.arm_index_by_code[usize::from(code)] = Some(arm_index);
            arm_index
        });
        self.add_tagged_value(columns, arm_index);
        write_value(&mut columns.arms[arm_index as usize])
    }

    /// Pushes `text` and returns `true` if the first arm is a string.
    #[inline(always)]
    pub fn try_push_string(&self, text: &str) -> bool {
        let arms = &mut self.columns.borrow_mut().arms;
        let Some(ArmBuilder::Plain(Arm::Str(strings))) = arms.first_mut() else { return false };
        self.begin_value();
        strings.push(text);
        true
    }

    /// Pushes one number or vector, which consists of `words`, to the arm for `code`.
    #[inline(always)]
    pub fn push_words(&self, code: u8, words: &[u64], pool: &RefCell<BufferPool>) {
        let start = self.staged_word_count.get();
        match self.staging_buffer.get(start..start.wrapping_add(words.len())) {
            Some(slots) if self.staged_arm_code.get() == code => {
                self.begin_value();
                self.staged_word_count.set(start + words.len());
                for (slot, &word) in slots.iter().zip(words) {
                    slot.set(word);
                }
            }
            _ => {
                // Passing a copy lets the fast path keep `words` in registers.
                let copy = std::array::from_fn(|index| Cell::new(words.get(index).copied().unwrap_or(0)));
                self.push_words_unbuffered(code, copy, words.len(), pool);
            }
        }
    }

    /// Pushes all of `numbers`, as [`Self::push_words`] would push each. `N` must take one word.
    pub fn push_numbers<N: StoredNumber>(&self, numbers: &[N], pool: &RefCell<BufferPool>) {
        let code = N::TYPE as u8;
        let mut remaining = numbers;
        // The first number of a node creates its arm. Those of any other arm than the first need tags.
        while self.staged_arm_code.get() != code {
            let Some(number) = remaining.split_off_first() else { return };
            self.push_words(code, number.to_words().as_ref(), pool);
        }
        self.flush_staging_buffer();
        self.value_count.update(|count| count + remaining.len());
        if let Some(ArmBuilder::Plain(Arm::Number(_, column))) = self.columns.borrow_mut().arms.first_mut() {
            let words = remaining.iter().map(|number| N::Word::from_u64(number.to_words().as_ref()[0]));
            N::Word::get_words_mut(column).extend(words);
        }
    }

    /// The slow path of [`Self::push_words`], for a full staging buffer or an arm that does not use it.
    #[cold]
    #[inline(never)]
    fn push_words_unbuffered(
        &self,
        code: u8,
        words: [Cell<u64>; VectorType::MAX_LENGTH],
        word_count: usize,
        pool: &RefCell<BufferPool>,
    ) {
        if self.staged_arm_code.get() == code {
            self.flush_staging_buffer();
        } else if self.columns.borrow().arms.is_empty() {
            self.staged_arm_code.set(code);
        }
        let create_arm = || ArmBuilder::from_numeric_code(code, &mut pool.borrow_mut());
        self.push_value(code, create_arm, |arm| arm.append_words(&words[..word_count]));
    }

    fn flush_staging_buffer(&self) {
        if let Some(arm) = self.columns.borrow_mut().arms.first_mut() {
            arm.append_words(&self.staging_buffer[..self.staged_word_count.take()]);
        }
    }

    /// Returns the finished node, and resets the builder for reuse in another block. Returns `None` if the
    /// tags do not match the arms, because a value was left unfinished.
    pub fn take_node(&self) -> Option<Node> {
        self.flush_staging_buffer();
        self.staged_arm_code.set(NO_STAGED_ARM);
        for state in &self.initial_states {
            state.set(None);
        }
        self.none_arm.set(None);
        self.some_arm.set(None);
        let value_count = self.value_count.take();
        let NodeColumns { arms, mut tags, .. } = self.columns.take();
        tags.resize(if arms.len() > 1 { value_count } else { 0 }, 0);
        let arm_value_counts = Node::count_arm_values(value_count, &tags, arms.len())?;
        let arms = arms.into_iter().map(ArmBuilder::into_arm).collect();
        Some(Node { value_count, tags, arms, arm_value_counts })
    }
}
