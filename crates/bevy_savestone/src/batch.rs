//! Spawns many entities in one step, with a set of components that is chosen at run time.
//!
//! Inserting the components one at a time moves each entity through one table per component, which takes 1.5
//! times as long. Bevy has no safe way to build a bundle at run time, but a component can choose at run time
//! which others it requires. So the entities are spawned with a `BatchSpawnMarker` that requires the saved
//! components, and each required component's constructor takes the next decoded value from a thread-local.
//! The marker stays on the entities. It is in a sparse set, so it does not split their table.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::iter::Flatten;
use std::vec;

use bevy_ecs::component::{ComponentId, Immutable, RequiredComponentsRegistrator, StorageType};
use bevy_ecs::prelude::*;
use foldhash::HashMap;

use crate::codec::{Deserialized, SaveCodec};
use crate::markers::{Save, SaveId};

/// The values of one component type, one for each entity of a batch.
pub(crate) struct BatchColumn {
    codec_type: TypeId,
    /// A `ValueIterator`.
    values: Box<dyn Any>,
    register_as_required: fn(&mut RequiredComponentsRegistrator),
}

thread_local! {
    /// The columns of the batch that this thread is spawning.
    static CURRENT_COLUMNS: RefCell<Vec<BatchColumn>> = const { RefCell::new(Vec::new()) };
}

/// It frees each inner `Vec` as soon as that is consumed.
type ValueIterator<T> = Flatten<vec::IntoIter<Vec<Deserialized<T>>>>;

impl BatchColumn {
    pub fn new<T: SaveCodec<Value: Component>>(chunks: Vec<Vec<Deserialized<T>>>) -> Self {
        let values: ValueIterator<T> = chunks.into_iter().flatten();
        Self {
            codec_type: TypeId::of::<T>(),
            values: Box::new(values),
            register_as_required: |required| required.register_required(take_next_value::<T>),
        }
    }
}

fn take_next_value<T: SaveCodec>() -> T::Value {
    let value = CURRENT_COLUMNS.with_borrow_mut(|columns| {
        let column = columns.iter_mut().find(|column| column.codec_type == TypeId::of::<T>())?;
        column.values.downcast_mut::<ValueIterator<T>>()?.next()
    });
    value.expect("each column has a value for each entity of its batch").0
}

/// Bevy fixes its required components when a world first uses it, so each set of components needs its own
/// `INDEX`.
struct BatchSpawnMarker<const INDEX: usize>;

impl<const INDEX: usize> Component for BatchSpawnMarker<INDEX> {
    const STORAGE_TYPE: StorageType = StorageType::SparseSet;
    type Mutability = Immutable;

    fn register_required_components(_: ComponentId, required: &mut RequiredComponentsRegistrator) {
        CURRENT_COLUMNS.with_borrow(|columns| {
            for column in columns {
                (column.register_as_required)(required);
            }
        });
    }
}

type SaveIds<'a> = &'a mut dyn ExactSizeIterator<Item = SaveId>;
type SpawnFn = fn(&mut World, SaveIds) -> Vec<Entity>;

fn spawn_with_marker<const INDEX: usize>(world: &mut World, ids: SaveIds) -> Vec<Entity> {
    world.spawn_batch(ids.map(|id| (BatchSpawnMarker::<INDEX>, Save, id))).collect()
}

macro_rules! list_spawn_functions {
    ($($index:literal)*) => { &[$(spawn_with_marker::<$index>),*] };
}
const SPAWN_FUNCTIONS: &[SpawnFn] = list_spawn_functions!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);

/// Spawns entities with one particular set of components.
pub(crate) struct BatchSpawner(SpawnFn);

impl BatchSpawner {
    /// Spawns an entity for each of `ids`. `columns` must have one column for each component of the set.
    pub fn spawn_batch(&self, world: &mut World, ids: SaveIds, columns: Vec<BatchColumn>) -> Vec<Entity> {
        CURRENT_COLUMNS.set(columns);
        let entities = self.0(world, ids);
        CURRENT_COLUMNS.take();
        entities
    }
}

/// Assigns the 16 markers of one world to sets of components. A set is the indices of its types in the
/// schema.
#[derive(Default)]
pub(crate) struct BatchSpawners(HashMap<Vec<usize>, SpawnFn>);

impl BatchSpawners {
    /// Returns the spawner for `type_indices`, or `None` if every marker is assigned to another set.
    pub fn get_or_assign(&mut self, type_indices: &[usize]) -> Option<BatchSpawner> {
        if let Some(&spawn) = self.0.get(type_indices) {
            return Some(BatchSpawner(spawn));
        }
        let spawn = *SPAWN_FUNCTIONS.get(self.0.len())?;
        self.0.insert(type_indices.to_vec(), spawn);
        Some(BatchSpawner(spawn))
    }
}
