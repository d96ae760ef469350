//! Converts values of one schema version to the next, so that players' old save codes still load after the
//! game changes their fields.
//!
//! `planner` compares two versions and builds a [`Plan`], or reports a breaking change. `plan` applies it.
//! `conversion` has the arithmetic of a field's `convert` key.

mod conversion;
mod plan;
mod planner;

pub use conversion::NumberMap;
pub use plan::{Plan, Source};
pub(crate) use planner::plan_upgrade;
