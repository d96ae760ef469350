//! Clones of a world that are kept in memory for rewinding, within a memory budget.
//!
//! A `World` is the game's state. Its tables of objects are split into copy-on-write *chunks* of consecutive
//! rows. A chunk is *open* (decoded) or *packed* (encoded bytes). Packed chunks are in closed levels, and in
//! the `unknown` and `dormant` tables of open levels, which hold saved rows that the game does not use now.
//!
//! Clones share unchanged chunks, so each chunk is counted once. A chunk is identified by its address, which
//! cannot be reused while a checkpoint holds it.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;

use super::any_table::AnyTable;
use super::state::World;

/// The bytes that a checkpoint costs even if it shares all of its chunks.
const BYTES_PER_CHECKPOINT: u64 = 1024;
/// The bytes that a checkpoint costs for each chunk that it refers to.
const BYTES_PER_CHUNK_REFERENCE: u64 = 64;

#[derive(Debug)]
struct Checkpoint {
    world: World,
    chunk_addresses: Vec<usize>,
}

impl Checkpoint {
    fn estimate_overhead(&self) -> u64 {
        BYTES_PER_CHECKPOINT + BYTES_PER_CHUNK_REFERENCE * self.chunk_addresses.len() as u64
    }
}

#[derive(Debug)]
struct ChunkUsage {
    size: u64,
    reference_count: usize,
}

/// Earlier states of a world, which share the chunks that did not change between them. The oldest are dropped
/// when the memory budget is exceeded.
///
/// ```
/// # use savestone::{Checkpoints, Registry, World};
/// let mut world = World::new(&Registry::default().global::<u32>("gold"));
/// let mut checkpoints = Checkpoints::within(64 << 20);
/// checkpoints.push(&world);
/// *world.global_mut::<u32>() = 120;
/// world = checkpoints.rewind().unwrap();
/// assert_eq!(*world.global::<u32>(), 0);
/// ```
#[derive(Debug)]
pub struct Checkpoints {
    max_bytes: u64,
    /// Oldest first.
    checkpoints: VecDeque<Checkpoint>,
    usage_by_address: HashMap<usize, ChunkUsage>,
    /// The sum of the sizes in `usage_by_address` and the overheads of `checkpoints`.
    used_bytes: u64,
}

/// Returns the address and the estimated size of every chunk of `world`, open or packed.
fn measure_chunks(world: &World) -> Vec<(usize, u64)> {
    let mut measurements = Vec::new();
    let mut packed_chunks =
        Vec::from_iter(world.closed_levels.values().flat_map(|level| level.iter_chunks()));
    for level in world.iter_open_levels_and_globals() {
        let tables = level.iter_tables().map(|(_, table)| table).chain([&level.placed as &dyn AnyTable]);
        for chunk in tables.flat_map(|table| table.list_chunks()) {
            measurements.push((Arc::as_ptr(&chunk).addr(), chunk.estimate_memory()));
        }
        packed_chunks.extend(level.unknown.iter_chunks().chain(level.dormant.iter_chunks()));
    }
    measurements
        .extend(packed_chunks.iter().map(|chunk| (chunk.rows.as_ptr().addr(), chunk.get_size() as u64)));
    measurements
}

impl Checkpoints {
    /// Creates an empty list that keeps as many checkpoints as fit in `bytes`, and always the newest one.
    /// The heap memory of objects is estimated from a sample, and the estimate is on the high side.
    pub fn within(bytes: u64) -> Self {
        Self {
            max_bytes: bytes,
            checkpoints: VecDeque::new(),
            usage_by_address: HashMap::default(),
            used_bytes: 0,
        }
    }

    /// Adds a clone of `world` as the newest checkpoint.
    pub fn push(&mut self, world: &World) {
        let measurements = measure_chunks(world);
        for &(address, size) in &measurements {
            let usage =
                self.usage_by_address.entry(address).or_insert(ChunkUsage { size, reference_count: 0 });
            if usage.reference_count == 0 {
                self.used_bytes += size;
            }
            usage.reference_count += 1;
        }
        let chunk_addresses = measurements.into_iter().map(|(address, _)| address).collect();
        let checkpoint = Checkpoint { world: world.clone(), chunk_addresses };
        self.used_bytes += checkpoint.estimate_overhead();
        self.checkpoints.push_back(checkpoint);
        while self.used_bytes > self.max_bytes
            && self.checkpoints.len() > 1
            && let Some(oldest) = self.checkpoints.pop_front()
        {
            self.release_memory(&oldest);
        }
    }

    /// Subtracts the memory that only `removed`, which has left `self.checkpoints`, was using.
    fn release_memory(&mut self, removed: &Checkpoint) {
        self.used_bytes -= removed.estimate_overhead();
        for address in &removed.chunk_addresses {
            let Some(usage) = self.usage_by_address.get_mut(address) else { continue };
            usage.reference_count -= 1;
            if usage.reference_count == 0 {
                self.used_bytes -= usage.size;
                self.usage_by_address.remove(address);
            }
        }
    }

    /// Removes and returns the newest checkpoint. Ids that were spawned after it are not reused.
    pub fn rewind(&mut self) -> Option<World> {
        let newest = self.checkpoints.pop_back()?;
        self.release_memory(&newest);
        Some(newest.world)
    }

    /// Returns the newest checkpoint without removing it. Clone it to return there more than once.
    pub fn latest(&self) -> Option<&World> {
        self.checkpoints.back().map(|checkpoint| &checkpoint.world)
    }

    /// Returns the number of checkpoints.
    pub fn len(&self) -> usize {
        self.checkpoints.len()
    }

    /// Returns whether there are no checkpoints.
    pub fn is_empty(&self) -> bool {
        self.checkpoints.is_empty()
    }

    /// Returns the estimated bytes of all checkpoints, including chunks that the running world shares.
    pub fn memory(&self) -> u64 {
        self.used_bytes
    }
}
