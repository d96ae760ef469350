//! Reports how many bytes of a document each field takes, without the types that wrote it.
//!
//! A *document* is one encoded value, and this report is what `savestone info` prints. A document consists of
//! separately compressed *blocks*: the first has the root value, and each *continuation* block has more
//! elements of a long collection. In a block, a *node* contains all values at one path, in arrays called
//! *columns*, and has one *arm* for each type or variant among them. `budget` limits the memory used.

use std::collections::{BTreeSet, HashMap};

use crate::block::{Arm, Block, NodeId, ROOT};
use crate::column::StreamWriter;
use crate::document::Document;
use crate::error::Result;
use crate::limits::{Budget, RemainingBudget};
use crate::node_paths::NodePaths;
use crate::path::{Path, Step};
use crate::read::find_block_root_paths;

/// The types, number and stored size of the values at one path of a document.
///
/// ```
/// use savestone_format::{FieldSize, Path};
///
/// let mut total = FieldSize::new(Path::default(), "sequence", 1, 300);
/// total.add(&FieldSize::new(Path::default(), "map", 2, 50));
/// assert_eq!((total.count, total.bytes, total.kinds.len()), (3, 350, 2));
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct FieldSize {
    /// The path, such as `walls[].health`.
    pub path: Path,
    /// The type names of the values.
    pub kinds: BTreeSet<&'static str>,
    /// The number of values.
    pub count: u64,
    /// The estimated stored size, including nested fields. The columns of a block are compressed together, so
    /// its size is apportioned by the size of each column when compressed separately.
    pub bytes: u64,
}

impl FieldSize {
    /// Creates an entry for `count` values of the type `kind`, such as a parent path of several documents.
    pub fn new(path: Path, kind: &'static str, count: u64, bytes: u64) -> Self {
        Self { path, kinds: [kind].into(), count, bytes }
    }

    /// Adds the types, count and size of `other`, which describes the same path in another document.
    pub fn add(&mut self, other: &Self) {
        self.kinds.extend(&other.kinds);
        self.count += other.count;
        self.bytes += other.bytes;
    }
}

/// Returns an entry for every path in the document, in pre-order: each path precedes the paths nested in it.
///
/// ```
/// use savestone_format::{Limits, encode, inspect};
///
/// let bytes = encode(&vec![1u16, 2, 3], &Limits::DEFAULT)?.pieces.concat();
/// let fields = inspect(&bytes, &Limits::DEFAULT.budget(bytes.len()))?;
/// assert_eq!(fields[1].path.to_string(), "[]");
/// assert_eq!(fields[1].count, 3);
/// assert!(fields[1].kinds.contains("u16"));
/// # Ok::<(), savestone_format::Error>(())
/// ```
///
/// # Errors
/// If `bytes` are not a valid document, or the document or its list of paths exceeds `budget`.
pub fn inspect(bytes: &[u8], budget: &Budget) -> Result<Vec<FieldSize>> {
    let document = Document::parse(bytes, budget)?;
    let root_paths = find_block_root_paths(&document, budget)?;
    let remaining_budget = RemainingBudget::new(document.memory_cost);
    let mut table = FieldTable::default();
    for (block_index, (block_bytes, root_path)) in document.blocks.iter().zip(root_paths).enumerate() {
        let block = Block::from_bytes(block_bytes, &remaining_budget)?;
        let node_paths = NodePaths::new(&block);
        let mut paths = Vec::new();
        for node_id in 0..block.nodes.len() as NodeId {
            let path = node_paths.build_path(&block.names, &root_path, node_id);
            // A few names can form many long paths, which the declared memory cost does not cover.
            if !table.index_by_path.contains_key(&path) {
                budget.charge(estimate_path_cost(&path))?;
            }
            paths.push(path);
        }
        table.add_block(&block, &paths, block_bytes.len(), block_index > 0);
    }
    Ok(table.into_sorted_fields())
}

/// Estimates the bytes of memory that all copies of `path` take during an inspection.
fn estimate_path_cost(path: &Path) -> u64 {
    const COPY_COUNT: u64 = 4;
    const BYTES_PER_STEP: u64 = 64;
    let get_step_size = |step: &Step| match step {
        Step::Field(name) => BYTES_PER_STEP + name.len() as u64,
        _ => BYTES_PER_STEP,
    };
    COPY_COUNT * path.0.iter().map(get_step_size).sum::<u64>()
}

/// Accumulates the nodes of all blocks by path.
#[derive(Default)]
struct FieldTable {
    /// In order of first occurrence. Their `bytes` are not set yet.
    fields: Vec<FieldSize>,
    /// The stored size of each of `fields`, excluding nested fields.
    exclusive_sizes: Vec<f64>,
    index_by_path: HashMap<Path, usize>,
}

impl FieldTable {
    fn get_or_add_field(&mut self, path: &Path) -> usize {
        *self.index_by_path.entry(path.clone()).or_insert_with(|| {
            self.fields.push(FieldSize { path: path.clone(), kinds: BTreeSet::new(), count: 0, bytes: 0 });
            self.exclusive_sizes.push(0.0);
            self.fields.len() - 1
        })
    }

    /// Adds the nodes of `block`, which have the given `paths`, and apportions `stored_size` among them.
    fn add_block(&mut self, block: &Block, paths: &[Path], stored_size: usize, is_continuation: bool) {
        let compress_node = |(node_id, lane_count)| {
            let mut streams = StreamWriter::default();
            block.write_node(&mut streams, node_id, lane_count);
            streams.into_block_bytes().len() as f64
        };
        let node_sizes: Vec<f64> = (0..).zip(block.choose_lane_counts()).map(compress_node).collect();
        let scale = stored_size as f64 / node_sizes.iter().sum::<f64>();
        let mut counted_indices = BTreeSet::new();
        for (node_index, node) in block.nodes.iter().enumerate().filter(|(_, node)| node.value_count > 0) {
            let field_index = self.get_or_add_field(&paths[node_index]);
            self.exclusive_sizes[field_index] += node_sizes[node_index] * scale;
            let field = &mut self.fields[field_index];
            field.kinds.extend(node.arms.iter().map(Arm::get_type_name));
            // The content of a `Some` has the same path as the option, and must not be counted again. Neither
            // must the root of a continuation block, which is a collection that began in an earlier block.
            let is_first_node_of_path = counted_indices.insert(field_index);
            let is_continued_collection = is_continuation && node_index == ROOT as usize;
            if is_first_node_of_path && !is_continued_collection {
                field.count += node.value_count as u64;
            }
        }
    }

    /// Returns the indices of the fields whose path is a prefix of `path` or equals it, outermost first.
    fn find_prefix_indices(&self, path: &Path) -> Vec<usize> {
        let prefixes = (0..=path.0.len()).map(|length| Path(path.0[..length].to_vec()));
        prefixes.filter_map(|prefix| self.index_by_path.get(&prefix).copied()).collect()
    }

    /// Returns the fields in pre-order, with sizes that include their nested fields.
    fn into_sorted_fields(mut self) -> Vec<FieldSize> {
        let prefix_indices: Vec<_> =
            self.fields.iter().map(|field| self.find_prefix_indices(&field.path)).collect();
        let mut inclusive_sizes = vec![0.0; self.fields.len()];
        for (indices, exclusive_size) in prefix_indices.iter().zip(&self.exclusive_sizes) {
            for &index in indices {
                inclusive_sizes[index] += exclusive_size;
            }
        }
        for (field, size) in self.fields.iter_mut().zip(inclusive_sizes) {
            field.bytes = f64::round(size) as u64;
        }
        // The lexicographic order of the prefix indices is pre-order, with siblings in order of first
        // occurrence.
        let mut keyed_fields: Vec<_> = prefix_indices.into_iter().zip(self.fields).collect();
        keyed_fields.sort_by(|left, right| left.0.cmp(&right.0));
        keyed_fields.into_iter().map(|(_, field)| field).collect()
    }
}
