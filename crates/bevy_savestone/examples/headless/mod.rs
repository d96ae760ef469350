//! Runs an example without a window, one frame at a time.

use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy_savestone::prelude::*;

const TIMEOUT: Duration = Duration::from_secs(60);

/// Gives the commands that `queue_commands` queues, and runs frames until the plugin has executed them.
pub fn run_commands(app: &mut App, queue_commands: impl FnOnce(&mut Commands)) {
    queue_commands(&mut app.world_mut().commands());
    app.world_mut().flush();
    let deadline = Instant::now() + TIMEOUT;
    app.update();
    while app.world().resource::<Savestone>().is_busy() {
        assert!(Instant::now() < deadline, "the plugin is still busy after {TIMEOUT:?}");
        app.update();
    }
    app.update();
}

/// Returns a clone of every `T` in the game.
pub fn list_components<T: Component + Clone>(app: &mut App) -> Vec<T> {
    app.world_mut().query::<&T>().iter(app.world()).cloned().collect()
}
