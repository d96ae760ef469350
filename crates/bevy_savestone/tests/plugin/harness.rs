//! The shared test harness: [`Game`], a wrapper of `App`, and the components that most tests save.
//!
//! It re-exports the Bevy and Savestone names that most tests use.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};

pub use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::Allow;
pub use bevy::prelude::*;
pub use bevy_savestone::prelude::*;
pub use bevy_savestone::savestone::Saves;
pub use bevy_savestone::savestone::store::MemoryStore;
pub use serde::{Deserialize, Serialize};

/// The slot that [`Game::save_slot`] and [`Game::load_slot`] use.
const SLOT_NAME: &str = "slot";
const WAIT_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[reflect(Component)]
pub struct Health(pub u32);

/// A saved name by which a test finds an entity after a load.
#[derive(Component, Reflect, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[reflect(Component)]
pub struct Tag(pub String);

impl Tag {
    pub fn new(name: &str) -> Self {
        Self(name.to_owned())
    }
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Follows(#[entities] pub Entity);

#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score(pub u32);

/// A component that is not registered for saving, like a mesh or a sound in a real game.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Visual;

/// The messages of the `SaveFailed`, `LoadFailed` and `Failed` events that the test has not yet taken.
#[derive(Resource, Default)]
struct Failures(Vec<String>);

/// An `App` with the `SavePlugin`, which dereferences to its `World`.
///
/// Dropping it panics if a failure event occurred that [`Game::take_failures`] has not returned.
pub struct Game {
    pub app: App,
}

impl Game {
    /// Creates a game that saves `Health`, `Tag`, `Follows` and `Score` to `store`, and runs its first frame.
    pub fn new(store: &MemoryStore, configure_app: impl FnOnce(&mut App)) -> Self {
        Self::with_plugin(create_plugin(store), |app| {
            app.save_component::<Health>("health")
                .save_component::<Tag>("tag")
                .save_component::<Follows>("follows");
            app.init_resource::<Score>().save_resource::<Score>("score");
            configure_app(app);
        })
    }

    /// Creates a game that saves only the types that `configure_app` registers, and runs its first frame.
    pub fn with_plugin(plugin: SavePlugin, configure_app: impl FnOnce(&mut App)) -> Self {
        Self::with_earlier_plugins(|_| {}, plugin, configure_app)
    }

    /// Like [`Self::with_plugin`], and calls `add_earlier_plugins` before it adds `plugin`.
    pub fn with_earlier_plugins(
        add_earlier_plugins: impl FnOnce(&mut App),
        plugin: SavePlugin,
        configure_app: impl FnOnce(&mut App),
    ) -> Self {
        thread_local! {
            static GAME_COUNT: Cell<usize> = const { Cell::new(0) };
        }
        let mut app = App::new();
        // The games of one test have different entity ids, as after a real restart.
        let padding_count = GAME_COUNT.replace(GAME_COUNT.get() + 1) % 5 * 7;
        app.world_mut().spawn_batch((0..padding_count).map(|_| ()));
        add_earlier_plugins(&mut app);
        app.add_plugins(plugin).init_resource::<Failures>().never_save::<Failures>();
        app.add_observer(|event: On<SaveFailed>, mut failures: ResMut<Failures>| {
            failures.0.push(format!("save {}: {}", event.slot, event.error));
        });
        app.add_observer(|event: On<LoadFailed>, mut failures: ResMut<Failures>| {
            failures.0.push(format!("load {}: {}", event.slot, event.error));
        });
        app.add_observer(|event: On<Failed>, mut failures: ResMut<Failures>| {
            failures.0.push(format!("{}: {}", event.action, event.error));
        });
        configure_app(&mut app);
        app.finish();
        app.update();
        Self { app }
    }

    /// Runs frames until `condition` is true. Panics after `WAIT_TIMEOUT`.
    #[track_caller]
    pub fn run_until(&mut self, condition: impl Fn(&World) -> bool) {
        let deadline = Instant::now() + WAIT_TIMEOUT;
        while !condition(self) {
            assert!(Instant::now() < deadline, "`condition` is still false after {WAIT_TIMEOUT:?}");
            std::thread::yield_now();
            self.app.update();
        }
    }

    /// Applies queued commands, runs frames until the plugin is not busy, then runs one more frame.
    #[track_caller]
    pub fn run_until_idle(&mut self) -> &mut Self {
        self.flush();
        self.app.update();
        self.run_until(|world| !world.resource::<Savestone>().is_busy());
        self.app.update();
        self
    }

    /// Calls `queue_commands`, then runs frames until those commands have finished.
    #[track_caller]
    pub fn run_commands(&mut self, queue_commands: impl FnOnce(&mut Commands)) -> &mut Self {
        queue_commands(&mut self.commands());
        self.run_until_idle()
    }

    #[track_caller]
    pub fn save_slot(&mut self) -> &mut Self {
        self.run_commands(|commands| commands.save(SLOT_NAME))
    }

    #[track_caller]
    pub fn load_slot(&mut self) -> &mut Self {
        self.run_commands(|commands| commands.load(SLOT_NAME))
    }

    #[track_caller]
    pub fn travel_to(&mut self, level: &str) -> &mut Self {
        self.run_commands(|commands| commands.travel(level))
    }

    #[track_caller]
    pub fn open_level(&mut self, level: &str) -> &mut Self {
        self.run_commands(|commands| commands.open_level(level))
    }

    #[track_caller]
    pub fn close_level(&mut self, level: &str) -> &mut Self {
        self.run_commands(|commands| commands.close_level(level))
    }

    /// Returns the global x coordinate of the entity whose `Tag` is `tag_name`.
    #[track_caller]
    pub fn get_global_x(&mut self, tag_name: &str) -> f32 {
        self.get_component::<GlobalTransform>(tag_name).unwrap().translation().x
    }

    /// Removes and returns the recorded failure messages, oldest first.
    pub fn take_failures(&mut self) -> Vec<String> {
        std::mem::take(&mut self.resource_mut::<Failures>().0)
    }

    /// Returns a clone of every `T` in query order, including those of disabled entities.
    pub fn collect_components<T: Component + Clone>(&mut self) -> Vec<T> {
        self.query_filtered::<&T, Allow<Disabled>>().iter(self).cloned().collect()
    }

    pub fn collect_sorted<T: Component + Clone + Ord>(&mut self) -> Vec<T> {
        let mut components = self.collect_components::<T>();
        components.sort();
        components
    }

    /// Returns the name of every `Tag`, sorted and separated by spaces.
    pub fn format_tags(&mut self) -> String {
        let names: Vec<String> = self.collect_sorted::<Tag>().into_iter().map(|tag| tag.0).collect();
        names.join(" ")
    }

    /// Returns the entity whose `Tag` is `tag_name`. Panics unless there is exactly one.
    #[track_caller]
    pub fn find_entity(&mut self, tag_name: &str) -> Entity {
        let mut query = self.query_filtered::<(Entity, &Tag), Allow<Disabled>>();
        let entities: Vec<Entity> =
            query.iter(self).filter(|(_, tag)| tag.0 == tag_name).map(|(entity, _)| entity).collect();
        assert_eq!(entities.len(), 1, "number of entities with the tag {tag_name:?}");
        entities[0]
    }

    /// Returns mutable access to the entity whose `Tag` is `tag_name`.
    #[track_caller]
    pub fn find_entity_mut(&mut self, tag_name: &str) -> EntityWorldMut<'_> {
        let entity = self.find_entity(tag_name);
        self.entity_mut(entity)
    }

    /// Returns a clone of the `T` of the entity whose `Tag` is `tag_name`, or `None` if it has no `T`.
    #[track_caller]
    pub fn get_component<T: Component + Clone>(&mut self, tag_name: &str) -> Option<T> {
        let entity = self.find_entity(tag_name);
        self.get::<T>(entity).cloned()
    }
}

impl Deref for Game {
    type Target = World;

    fn deref(&self) -> &World {
        self.app.world()
    }
}

impl DerefMut for Game {
    fn deref_mut(&mut self) -> &mut World {
        self.app.world_mut()
    }
}

impl Drop for Game {
    fn drop(&mut self) {
        let failures = self.take_failures();
        if std::thread::panicking() {
            eprintln!("failure events: {failures:?}");
        } else {
            assert!(failures.is_empty(), "unexpected failure events: {failures:?}");
        }
    }
}

/// Creates a `SavePlugin` that reads and writes `store`.
pub fn create_plugin(store: &MemoryStore) -> SavePlugin {
    let store = store.clone();
    SavePlugin::new(move || Ok(open_saves(&store)))
}

/// Opens `store` directly, so that a test can inspect or change its slots without the plugin.
pub fn open_saves(store: &MemoryStore) -> Saves {
    Saves::in_store(store.clone())
}
