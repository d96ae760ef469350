//! Changes the Bevy world for a load, a rewind, a new game or travel. The rows are already decoded, so
//! nothing fails.

mod despawn;
mod globals;
mod reconcile;
mod spawn;
mod steps;
mod transforms;

pub(crate) use despawn::{
    collect_descendants, despawn_detached, despawn_in_reverse, despawn_saved_entities,
    detach_carried_entities, run_discarding_spawns,
};
pub(crate) use globals::{GlobalsBackup, apply_globals, revert_globals};
pub(crate) use reconcile::reconcile_with_rows;
pub(crate) use spawn::{RestoreProgress, RowApplier};
pub(crate) use transforms::propagate_transforms;
