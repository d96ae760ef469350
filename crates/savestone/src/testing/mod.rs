//! Checks for a game's own tests: that a loaded game resumes identically, that old saves still load, and that
//! a custom store is correct.

mod compatibility; // Checks that the current build completely loads the saves of earlier releases.
mod engine; // The conformance suite for an engine adapter.
mod resume; // Finds unsaved state, by running a loaded copy of a game beside the original.
mod store; // The conformance suite for a `Store`.

pub use compatibility::{CompatibilityError, check_old_saves, check_old_worlds, check_old_worlds_with};
pub use engine::{TestGame, TestObject, TestPlacements, check_engine, list_test_slots};
pub use resume::{ResumeError, check_resume, check_world_resume};
pub use store::check_store;
