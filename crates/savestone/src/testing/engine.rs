//! The conformance suite for an [`EngineAdapter`](crate::engine::EngineAdapter): scenarios that save, load
//! and change levels in a minimal game on the engine under test.
//!
//! A *placed* object is one that its level spawns under a key, and a *carried* one travels with the player. A
//! *built level* is a level that was saved alone, and that another level includes. `expect_objects` explains
//! the expected strings.

use std::fmt::Debug;

use crate::engine::{CHUNK_ROWS, Request};
use crate::saves::Saves;
use crate::store::{Expected, MemoryStore, Store, Write};

/// The objects that each level places: the level, the key, and the initial value. The object's name is its
/// key.
pub type TestPlacements = &'static [(&'static str, &'static str, u32)];

/// Returns the slots of the built levels that `level` includes in a [`TestGame`].
pub fn list_test_slots(level: &str) -> Vec<String> {
    if level == "arena" { vec!["custom".to_owned()] } else { Vec::new() }
}

/// The saved state of one entity in a [`TestGame`].
#[derive(Debug, Clone, PartialEq)]
pub struct TestObject<Entity> {
    /// Unique among all objects.
    pub name: String,
    /// Any number.
    pub value: u32,
    /// A reference to another entity.
    pub target: Option<Entity>,
}

/// A minimal game on the engine under test. It saves a [`TestObject`] for each entity, and one global score.
pub trait TestGame {
    /// The engine's handle on an entity.
    type Entity: Copy + PartialEq + Debug;

    /// Starts a game in the level `town`, with a score of 0. Its levels place `placements`, and include the
    /// built levels of [`list_test_slots`].
    fn launch(saves: Saves, placements: TestPlacements) -> Self;

    /// Issues `request`, and runs frames until it has been carried out.
    ///
    /// # Errors
    /// The message of the failure that the request caused.
    fn run_request(&mut self, request: Request<Self::Entity>) -> Result<(), String>;

    /// Spawns a saved entity, which travels with the player if `is_carried`.
    fn spawn_object(&mut self, object: TestObject<Self::Entity>, is_carried: bool) -> Self::Entity;

    /// Replaces the state of `entity`.
    fn set_object(&mut self, entity: Self::Entity, object: TestObject<Self::Entity>);

    /// Despawns `entity`, as the game does in play.
    fn despawn_object(&mut self, entity: Self::Entity);

    /// Returns every entity that has a [`TestObject`], in any order.
    fn list_objects(&mut self) -> Vec<(Self::Entity, TestObject<Self::Entity>)>;

    /// Returns the score, to read or change it.
    fn get_score_mut(&mut self) -> &mut u32;
}

const PLACEMENTS: TestPlacements = &[("town", "gate", 1), ("town", "chest", 2), ("crypt", "urn", 3)];
const WITHOUT_CHEST: TestPlacements = &[("town", "gate", 1), ("town", "well", 4), ("crypt", "urn", 3)];

/// A [`TestGame`] whose objects are addressed by name.
struct Driver<Game>(Game);

impl<Game: TestGame> Driver<Game> {
    fn launch(store: &MemoryStore, placements: TestPlacements) -> Self {
        Self(Game::launch(Saves::in_store(store.clone()), placements))
    }

    /// Launches a game that has spawned other entities first, and loads the slot `quick`.
    #[track_caller]
    fn launch_and_load(store: &MemoryStore, placements: TestPlacements) -> Self {
        let mut game = Self::launch(store, placements);
        game.spawn("replaced by the load", 0, None);
        game.run(Request::Load("quick".to_owned()));
        game
    }

    #[track_caller]
    fn run(&mut self, request: Request<Game::Entity>) {
        assert_eq!(self.0.run_request(request), Ok(()));
    }

    #[track_caller]
    fn save(&mut self) {
        self.run(Request::Save("quick".to_owned()));
    }

    #[track_caller]
    fn travel(&mut self, level: &str) {
        self.run(Request::Travel(level.to_owned()));
    }

    #[track_caller]
    fn find_object(&mut self, name: &str) -> (Game::Entity, TestObject<Game::Entity>) {
        let found = self.0.list_objects().into_iter().find(|(_, object)| object.name == name);
        found.unwrap_or_else(|| panic!("there is no object named {name:?}"))
    }

    fn spawn(&mut self, name: &str, value: u32, target: Option<&str>) -> Game::Entity {
        let target = target.map(|target| self.find_object(target).0);
        self.0.spawn_object(TestObject { name: name.to_owned(), value, target }, name == "hero")
    }

    fn set_value(&mut self, name: &str, value: u32) {
        let (entity, object) = self.find_object(name);
        self.0.set_object(entity, TestObject { value, ..object });
    }

    fn despawn(&mut self, name: &str) {
        let (entity, _) = self.find_object(name);
        self.0.despawn_object(entity);
    }

    /// Asserts the objects, each written as `name=value`, with `>target` for a reference. A reference to an
    /// entity that does not exist is `>?`.
    #[track_caller]
    fn expect_objects(&mut self, expected: &str) {
        let objects = self.0.list_objects();
        let mut descriptions = Vec::new();
        for (_, object) in &objects {
            let target = object.target.map(|target| {
                let found = objects.iter().find(|(entity, _)| *entity == target);
                format!(">{}", found.map_or("?", |(_, target)| &target.name))
            });
            descriptions.push(format!("{}={}{}", object.name, object.value, target.unwrap_or_default()));
        }
        descriptions.sort();
        assert_eq!(
            descriptions.join(" "),
            expected,
            "the game's objects (left) differ from the expected ones"
        );
    }
}

/// Checks that an engine saves, loads, travels and rewinds as [`Session`](crate::engine::Session) specifies.
/// `examples/toy_engine.rs` runs it. It does not test hierarchies, unsaved entities or references in globals.
///
/// # Panics
/// At the first check that fails.
pub fn check_engine<Game: TestGame>() {
    check_save_and_load::<Game>();
    check_load_into_running_game::<Game>();
    check_travel::<Game>();
    check_send_to_level::<Game>();
    check_patch::<Game>();
    check_rewind_and_new_game::<Game>();
    check_failed_load::<Game>();
    check_large_level::<Game>();
    check_references_across_levels::<Game>();
    check_streaming::<Game>();
    check_reset_level::<Game>();
    check_built_level::<Game>();
    check_editing_a_built_level::<Game>();
    check_tree::<Game>();
}

fn check_save_and_load<Game: TestGame>() {
    let store = MemoryStore::default();
    let mut game = Driver::<Game>::launch(&store, PLACEMENTS);
    game.expect_objects("chest=2 gate=1");
    game.spawn("wolf", 5, Some("gate"));
    game.spawn("cub", 6, Some("wolf"));
    game.spawn("thief", 7, Some("chest"));
    game.set_value("gate", 9);
    game.despawn("chest");
    *game.0.get_score_mut() = 120;
    game.save();

    let mut game = Driver::<Game>::launch_and_load(&store, PLACEMENTS);
    game.expect_objects("cub=6>wolf gate=9 thief=7>? wolf=5>gate");
    assert_eq!(*game.0.get_score_mut(), 120);
}

fn check_load_into_running_game<Game: TestGame>() {
    let mut game = Driver::<Game>::launch(&MemoryStore::default(), PLACEMENTS);
    game.save();
    let (gate, _) = game.find_object("gate");
    let target = Some(game.spawn("wolf", 5, None));
    game.0.set_object(gate, TestObject { name: "gate".to_owned(), value: 9, target });
    game.run(Request::Load("quick".to_owned()));
    game.expect_objects("chest=2 gate=1");
    assert_eq!(game.find_object("gate").0, gate, "a placed entity must be patched and not respawned");

    game.despawn("chest");
    game.run(Request::Load("quick".to_owned()));
    game.expect_objects("chest=2 gate=1");
}

fn check_travel<Game: TestGame>() {
    let store = MemoryStore::default();
    let mut game = Driver::<Game>::launch(&store, PLACEMENTS);
    game.spawn("wolf", 5, None);
    let hero = game.spawn("hero", 10, Some("wolf"));
    game.despawn("chest");
    game.travel("crypt");
    game.expect_objects("hero=10>? urn=3");
    assert_eq!(game.find_object("hero").0, hero, "a carried entity must not be respawned");
    game.set_value("urn", 0);
    game.save();

    for mut game in [game, Driver::<Game>::launch_and_load(&store, PLACEMENTS)] {
        game.travel("town");
        game.expect_objects("gate=1 hero=10>wolf wolf=5");
        game.travel("crypt");
        game.expect_objects("hero=10>? urn=0");
    }
}

fn check_send_to_level<Game: TestGame>() {
    let mut game = Driver::<Game>::launch(&MemoryStore::default(), PLACEMENTS);
    game.spawn("hero", 10, Some("chest"));
    let (chest, _) = game.find_object("chest");
    game.run(Request::SendToLevel(chest, "crypt".to_owned()));
    game.expect_objects("gate=1 hero=10>?");
    game.travel("crypt");
    game.expect_objects("chest=2 hero=10>chest urn=3");
    game.travel("town");
    game.expect_objects("gate=1 hero=10>?");
}

fn check_patch<Game: TestGame>() {
    let store = MemoryStore::default();
    let mut game = Driver::<Game>::launch(&store, PLACEMENTS);
    game.set_value("chest", 9999);
    game.save();
    let mut game = Driver::<Game>::launch_and_load(&store, WITHOUT_CHEST);
    game.expect_objects("gate=1 well=4");
    game.save();
    Driver::<Game>::launch_and_load(&store, PLACEMENTS).expect_objects("chest=9999 gate=1");
}

fn check_rewind_and_new_game<Game: TestGame>() {
    let mut game = Driver::<Game>::launch(&MemoryStore::default(), PLACEMENTS);
    assert!(game.0.run_request(Request::Rewind).is_err(), "there is no checkpoint yet");
    game.spawn("wolf", 5, Some("gate"));
    *game.0.get_score_mut() = 1;
    game.run(Request::Checkpoint);
    game.travel("crypt");
    *game.0.get_score_mut() = 2;
    game.run(Request::Rewind);
    game.expect_objects("chest=2 gate=1 wolf=5>gate");
    assert_eq!(*game.0.get_score_mut(), 1);

    game.despawn("gate");
    game.run(Request::NewGame);
    game.expect_objects("chest=2 gate=1");
    assert_eq!(*game.0.get_score_mut(), 0);
}

fn check_failed_load<Game: TestGame>() {
    let store = MemoryStore::default();
    let mut game = Driver::<Game>::launch(&store, PLACEMENTS);
    for value in [7, 8, 9] {
        game.save();
        game.set_value("gate", value);
    }
    let damaged = [b"damaged"[..].into()];
    let written = crate::platform::block_on(async {
        Ok(store.write(Write::new("quick.save", &damaged, Expected::Anything)).await.is_ok())
    });
    assert!(written.is_ok_and(|is_written| is_written));
    assert!(game.0.run_request(Request::Load("quick".to_owned())).is_err());
    game.expect_objects("chest=2 gate=9");
    game.run(Request::Recover("quick".to_owned()));
    game.expect_objects("chest=2 gate=7");
}

fn check_large_level<Game: TestGame>() {
    let store = MemoryStore::default();
    let mut game = Driver::<Game>::launch(&store, &[]);
    let object_count = CHUNK_ROWS as u32 + 1;
    for value in 0..object_count {
        game.spawn("rat", value, None);
    }
    game.save();
    let objects = Driver::<Game>::launch_and_load(&store, &[]).0.list_objects();
    let mut values: Vec<u32> = objects.into_iter().map(|(_, object)| object.value).collect();
    values.sort_unstable();
    assert!(values.into_iter().eq(0..object_count), "a level of more than one chunk lost or changed objects");
}

fn check_references_across_levels<Game: TestGame>() {
    let store = MemoryStore::default();
    let mut game = Driver::<Game>::launch(&store, PLACEMENTS);
    game.spawn("hero", 10, None);
    game.spawn("wolf", 5, Some("hero"));
    game.travel("crypt");
    game.save();
    let mut game = Driver::<Game>::launch_and_load(&store, PLACEMENTS);
    game.travel("town");
    game.expect_objects("chest=2 gate=1 hero=10 wolf=5>hero");
}

fn check_streaming<Game: TestGame>() {
    let store = MemoryStore::default();
    let mut game = Driver::<Game>::launch(&store, PLACEMENTS);
    game.run(Request::OpenLevel("crypt".to_owned()));
    game.spawn("hero", 10, Some("urn"));
    game.set_value("urn", 7);
    let (chest, _) = game.find_object("chest");
    game.run(Request::SendToLevel(chest, "crypt".to_owned()));
    game.expect_objects("chest=2 gate=1 hero=10>urn urn=7");
    game.save();

    for mut game in [game, Driver::<Game>::launch_and_load(&store, PLACEMENTS)] {
        game.expect_objects("chest=2 gate=1 hero=10>urn urn=7");
        game.run(Request::CloseLevel("crypt".to_owned()));
        game.expect_objects("gate=1 hero=10>?");
        game.run(Request::OpenLevel("crypt".to_owned()));
        game.expect_objects("chest=2 gate=1 hero=10>urn urn=7");
        assert!(
            game.0.run_request(Request::CloseLevel("town".to_owned())).is_err(),
            "it is the current level"
        );
    }
}

fn check_reset_level<Game: TestGame>() {
    let mut game = Driver::<Game>::launch(&MemoryStore::default(), PLACEMENTS);
    game.spawn("hero", 10, None);
    game.travel("crypt");
    game.despawn("urn");
    game.travel("town");
    game.spawn("wolf", 5, None);
    game.set_value("gate", 9);
    let (chest, _) = game.find_object("chest");
    game.run(Request::SendToLevel(chest, "cave".to_owned()));
    game.run(Request::ResetLevel("town".to_owned()));
    game.expect_objects("gate=1 hero=10");
    game.run(Request::ResetLevel("crypt".to_owned()));
    game.travel("crypt");
    game.expect_objects("hero=10 urn=3");
}

fn check_built_level<Game: TestGame>() {
    let store = MemoryStore::default();
    let mut game = Driver::<Game>::launch(&store, PLACEMENTS);
    game.spawn("wall", 1, None);
    game.spawn("lever", 2, Some("wall"));
    game.spawn("hero", 10, Some("wall"));
    game.despawn("chest");
    game.run(Request::SaveLevel("custom".to_owned()));
    game.travel("arena");
    game.expect_objects("gate=1 hero=10>? lever=2>wall wall=1");
    game.set_value("wall", 4);
    game.save();
    let mut game = Driver::<Game>::launch_and_load(&store, PLACEMENTS);
    game.expect_objects("gate=1 hero=10>? lever=2>wall wall=4");
    game.travel("town");
    game.expect_objects("gate=1 hero=10>wall lever=2>wall wall=1");
}

fn check_editing_a_built_level<Game: TestGame>() {
    let store = MemoryStore::default();
    let mut game = Driver::<Game>::launch(&store, PLACEMENTS);
    let wall = game.spawn("wall", 1, None);
    game.despawn("chest");
    game.run(Request::SaveLevel("custom".to_owned()));
    game.set_value("wall", 9);
    game.run(Request::SendToLevel(wall, "cave".to_owned()));
    game.run(Request::Load("custom".to_owned()));
    game.expect_objects("gate=1 wall=1");
    let (wall, _) = game.find_object("wall");
    game.run(Request::SendToLevel(wall, "cave".to_owned()));
    game.travel("cave");
    game.expect_objects("wall=1 wall=9");

    let mut other_game = Driver::<Game>::launch(&store, PLACEMENTS);
    other_game.set_value("chest", 77);
    other_game.run(Request::Load("custom".to_owned()));
    other_game.expect_objects("gate=1 wall=1");
    other_game.save();
    let mut other_game = Driver::<Game>::launch_and_load(&store, PLACEMENTS);
    other_game.travel("town");
    other_game.expect_objects("chest=77 gate=1");
}

fn check_tree<Game: TestGame>() {
    let mut game = Driver::<Game>::launch(&MemoryStore::default(), PLACEMENTS);
    let guest = game.spawn("guest", 5, Some("gate"));
    game.spawn("dog", 1, Some("guest"));
    game.run(Request::SaveTree(guest, "guest".to_owned()));
    game.despawn("guest");
    game.run(Request::SpawnTree("guest".to_owned()));
    game.expect_objects("chest=2 dog=1>? gate=1 guest=5>gate");
    for _ in 0..2 {
        game.run(Request::RestoreTree("guest".to_owned()));
        game.expect_objects("chest=2 dog=1>guest gate=1 guest=5>gate guest=5>gate");
    }
    assert!(game.0.run_request(Request::Load("guest".to_owned())).is_err(), "a tree is not a game");
}
