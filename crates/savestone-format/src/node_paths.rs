//! Computes the path of each node of a block, such as `walls[].health`, for the reports of unused fields and
//! of field sizes.
//!
//! A *block* stores a value, or a part of a long collection, as a graph of nodes. A *node* contains all
//! values at one path, but does not store that path. Each of its *arms* is one form that the values take,
//! such as a struct or `Some`, and refers to the child nodes. `Arm::Key` is a string key of a map with its
//! own child node. A recursive type forms a cycle, so the shortest path is used.

use std::collections::VecDeque;

use crate::block::{Arm, Block, CollectionKind, NameId, NodeId, ROOT};
use crate::path::{Path, Step};

/// A longer path is truncated to its innermost steps, so that no file can make it arbitrarily large.
const MAX_STEP_COUNT: usize = 32;

/// The label of an edge from a node to its child.
#[derive(Clone, Copy)]
enum Edge {
    /// The content of a `Some`, which adds no step to the path.
    OptionContent,
    Name(NameId),
    Index(u32),
    Element,
    Key,
}

/// For each node, the parent and edge by which a breadth-first search from the root first reaches it.
pub(crate) struct NodePaths(Vec<Option<(NodeId, Edge)>>);

impl NodePaths {
    pub fn new(block: &Block) -> Self {
        let mut parents = vec![None; block.nodes.len()];
        let mut queue = VecDeque::from([ROOT]);
        while let Some(parent) = queue.pop_front() {
            let mut visit_child = |child: NodeId, edge: Edge| {
                if child != ROOT && parents[child as usize].is_none() {
                    parents[child as usize] = Some((parent, edge));
                    queue.push_back(child);
                }
            };
            for arm in &block.nodes[parent as usize].arms {
                match arm {
                    Arm::Some(child) => visit_child(*child, Edge::OptionContent),
                    Arm::Variant(name, child) => visit_child(*child, Edge::Name(*name)),
                    Arm::Tuple(children) => {
                        for (index, &child) in (0..).zip(children) {
                            visit_child(child, Edge::Index(index));
                        }
                    }
                    Arm::Struct(names, children) => {
                        for (&name, &child) in names.iter().zip(children) {
                            visit_child(child, Edge::Name(name));
                        }
                    }
                    Arm::Collection { kind, key, element, .. } => {
                        if *kind == CollectionKind::Map {
                            visit_child(*key, Edge::Key);
                            for key_arm in &block.nodes[*key as usize].arms {
                                if let Arm::Key(name, child) = key_arm {
                                    visit_child(*child, Edge::Name(*name));
                                }
                            }
                        }
                        visit_child(*element, Edge::Element);
                    }
                    _ => {}
                }
            }
        }
        Self(parents)
    }

    /// Returns the path of `node`, in a block that has the given `names` and whose root is at `root_path`.
    pub fn build_path(&self, names: &[Box<str>], root_path: &Path, node: NodeId) -> Path {
        let edges = std::iter::successors(self.0[node as usize], |&(parent, _)| self.0[parent as usize]);
        let steps = edges.take(2 * MAX_STEP_COUNT).filter_map(|(_, edge)| match edge {
            Edge::OptionContent => None,
            Edge::Name(name) => Some(Step::from_truncated_name(&names[name as usize])),
            Edge::Index(index) => Some(Step::Index(index as usize)),
            Edge::Element => Some(Step::Each),
            Edge::Key => Some(Step::EachKey),
        });
        let mut steps: Vec<Step> =
            steps.chain(root_path.0.iter().rev().cloned()).take(MAX_STEP_COUNT).collect();
        steps.reverse();
        Path(steps)
    }
}
