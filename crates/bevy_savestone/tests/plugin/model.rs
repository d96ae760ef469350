//! Applies random play and random commands to the plugin and to a plain model of it, and compares them after
//! each step.
//!
//! Every object has a unique name. Each level places a chest and a gate, and spawns a rat on the first visit.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bevy::state::app::StatesPlugin;

use crate::harness::*;

const LEVELS: [&str; 4] = ["main", "cave", "east", "west"];
const SEED_COUNT: u64 = 24;
const STEP_COUNT: usize = 120;

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Season {
    #[default]
    Summer,
    Winter,
}

#[derive(Clone, Debug, PartialEq)]
struct Object {
    level: &'static str,
    health: u32,
    parent: Option<String>,
    target: Option<String>,
    is_carried: bool,
}

#[derive(Clone)]
struct Model {
    objects: BTreeMap<String, Object>,
    current_level: &'static str,
    streamed_levels: BTreeSet<&'static str>,
    visited_levels: BTreeSet<&'static str>,
    season: Season,
    score: u32,
}

impl Model {
    fn new(season: Season) -> Self {
        let mut model = Self {
            objects: BTreeMap::new(),
            current_level: "main",
            streamed_levels: BTreeSet::new(),
            visited_levels: BTreeSet::new(),
            season,
            score: 0,
        };
        model.visit_level("main");
        model
    }

    fn add_object(&mut self, name: String, level: &'static str, is_carried: bool) {
        self.objects.insert(name, Object { level, health: 10, parent: None, target: None, is_carried });
    }

    fn visit_level(&mut self, level: &'static str) {
        if self.visited_levels.insert(level) {
            for kind in ["chest", "gate", "rat"] {
                self.add_object(format!("{level}-{kind}"), level, false);
            }
        }
    }

    fn is_open(&self, level: &str) -> bool {
        level == self.current_level || self.streamed_levels.contains(level)
    }

    fn list_live_names(&self) -> Vec<String> {
        self.objects
            .iter()
            .filter(|(_, object)| self.is_open(object.level))
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// Returns `root` and its descendants.
    fn list_tree(&self, root: &str) -> Vec<String> {
        let children = self.objects.iter().filter(|(_, object)| object.parent.as_deref() == Some(root));
        children.flat_map(|(name, _)| self.list_tree(name)).chain([root.to_owned()]).collect()
    }

    fn move_tree(&mut self, root: &str, level: &'static str) {
        for name in self.list_tree(root) {
            self.objects.get_mut(&name).unwrap().level = level;
        }
    }

    fn travel_to(&mut self, level: &'static str) {
        for name in self.list_live_names() {
            if self.objects[&name].is_carried {
                self.move_tree(&name, level);
            }
        }
        self.current_level = level;
        self.streamed_levels.clear();
        self.visit_level(level);
    }

    /// Returns the health, the parent and the live target of each object in an open level.
    fn describe_objects(&self) -> BTreeMap<String, (u32, Option<String>, Option<String>)> {
        let live_names = self.list_live_names();
        let describe_object = |name: &String| {
            let Object { health, parent, target, .. } = self.objects[name].clone();
            (name.clone(), (health, parent, target.filter(|target| live_names.contains(target))))
        };
        live_names.iter().map(describe_object).collect()
    }
}

fn launch_game(store: &MemoryStore, is_sliced: bool) -> Game {
    let plugin = if is_sliced {
        create_plugin(store).with_restore_budget(Duration::ZERO)
    } else {
        create_plugin(store)
    };
    let mut game = Game::with_plugin(plugin, |app| {
        app.save_component::<Health>("health")
            .save_component::<Tag>("tag")
            .save_component::<Follows>("follows");
        app.init_resource::<Score>().save_resource::<Score>("score");
        app.add_plugins(StatesPlugin).init_state::<Season>().save_state::<Season>("season");
        app.add_systems(BuildLevel, |level: Res<CurrentLevel>, mut commands: Commands| {
            let create_object = |kind: &str| (Save, Tag(format!("{}-{kind}", &**level)), Health(10));
            commands.spawn((create_object("chest"), Placed::new("chest")));
            commands.spawn((create_object("gate"), Placed::new("gate")));
            commands.spawn(create_object("rat"));
        });
    });
    game.run_until_idle();
    game
}

struct Simulation {
    game: Game,
    model: Model,
    store: MemoryStore,
    random: fastrand::Rng,
    saved_model: Option<Model>,
    checkpoints: Vec<Model>,
    /// The operations so far, for the message of a failure.
    log: Vec<String>,
}

impl Simulation {
    fn choose_level(&mut self) -> &'static str {
        LEVELS[self.random.usize(..LEVELS.len())]
    }

    fn spawn_object(&mut self) {
        let name = format!("object{}", self.log.len());
        let is_carried = self.random.u8(..4) == 0;
        let mut entity = self.game.spawn((Save, Tag::new(&name), Health(10)));
        if is_carried {
            entity.insert(Carried);
        }
        self.log.push(format!("spawn {name}, carried: {is_carried}"));
        self.model.add_object(name, self.model.current_level, is_carried);
    }

    /// Changes the live object `name`, possibly in relation to the live object `other`.
    fn change_object(&mut self, name: String, other: String) {
        let [entity, other_entity] = [&name, &other].map(|name| self.game.find_entity(name));
        let level = self.choose_level();
        let operation = self.random.u8(..6);
        self.log.push(format!(
            "{} {name} with {other} or {level}",
            ["damage", "aim", "parent", "unparent", "send", "despawn"][usize::from(operation)]
        ));
        let other_level = self.model.objects[&other].level;
        let tree = self.model.list_tree(&name);
        let object = self.model.objects.get_mut(&name).unwrap();
        match operation {
            0 => {
                object.health = self.random.u32(..);
                self.game.entity_mut(entity).insert(Health(object.health));
            }
            1 => {
                object.target = Some(other);
                self.game.entity_mut(entity).insert(Follows(other_entity));
            }
            2 if !object.is_carried && !tree.contains(&other) => {
                object.parent = Some(other);
                self.model.move_tree(&name, other_level);
                self.game.entity_mut(entity).insert(ChildOf(other_entity));
            }
            3 => {
                object.parent = None;
                self.game.entity_mut(entity).remove::<ChildOf>();
            }
            4 if !object.is_carried && object.level != level => {
                object.parent = None;
                self.model.move_tree(&name, level);
                self.game.run_commands(|commands| commands.send_to_level(entity, level));
            }
            5 => {
                self.model.objects.retain(|name, _| !tree.contains(name));
                self.game.despawn(entity);
            }
            _ => {}
        }
    }

    fn change_levels(&mut self) {
        let level = self.choose_level();
        if self.random.u8(..3) == 0 {
            self.log.push(format!("travel {level}"));
            self.model.travel_to(level);
            self.game.travel_to(level);
        } else if self.model.streamed_levels.remove(level) {
            self.log.push(format!("close {level}"));
            self.game.close_level(level);
        } else if !self.model.is_open(level) {
            self.log.push(format!("open {level}"));
            self.model.streamed_levels.insert(level);
            self.model.visit_level(level);
            self.game.open_level(level);
        }
    }

    fn save_or_restore(&mut self) {
        let operation = self.random.usize(..10);
        match (operation, self.saved_model.clone()) {
            (0..3, _) => {
                self.log.push("save".to_owned());
                self.saved_model = Some(self.model.clone());
                self.game.save_slot();
            }
            (3..6, Some(saved_model)) => {
                self.log.push(format!("load, restart: {}", operation == 3));
                if operation == 3 {
                    self.game = launch_game(&self.store, self.random.bool());
                }
                self.model = saved_model;
                self.checkpoints.clear();
                self.game.load_slot();
            }
            (6 | 7, _) if !self.checkpoints.is_empty() => {
                self.log.push("rewind".to_owned());
                self.model = self.checkpoints.last().unwrap().clone();
                self.checkpoints.truncate((self.checkpoints.len() - 1).max(1));
                self.game.run_commands(|commands| commands.rewind());
            }
            (9, _) if self.random.u8(..3) == 0 => {
                self.log.push("new game".to_owned());
                self.model = Model::new(self.model.season);
                self.checkpoints.clear();
                self.game.run_commands(|commands| commands.new_game());
            }
            _ => {
                self.log.push("checkpoint".to_owned());
                self.checkpoints.push(self.model.clone());
                self.game.run_commands(|commands| commands.checkpoint());
            }
        }
    }

    fn run_step(&mut self) {
        let live_names = self.model.list_live_names();
        match self.random.u8(..20) {
            0..8 if !live_names.is_empty() => {
                let [name, other] = [(); 2].map(|()| self.random.choice(&live_names).unwrap().clone());
                self.change_object(name, other);
            }
            0..10 => self.spawn_object(),
            10..14 => self.change_levels(),
            14 => {
                self.log.push("change the season and the score".to_owned());
                self.model.season = if self.random.bool() { Season::Summer } else { Season::Winter };
                self.model.score += 1;
                self.game.insert_resource(Score(self.model.score));
                self.game.run_commands(|commands| commands.set_state(self.model.season));
            }
            _ => self.save_or_restore(),
        }
        self.game.run_until_idle();
    }

    fn compare_with_model(&mut self, seed: u64) {
        let game = &mut self.game;
        let mut query = game.query::<(&Tag, &Health, Option<&ChildOf>, Option<&Follows>)>();
        let get_name = |entity| game.get::<Tag>(entity).map(|tag| tag.0.clone());
        let mut objects = Vec::new();
        for (tag, health, parent, target) in query.iter(game) {
            let parent = parent.and_then(|parent| get_name(parent.0));
            objects.push((tag.0.clone(), (health.0, parent, target.and_then(|target| get_name(target.0)))));
        }
        objects.sort();
        let model = &self.model;
        let context = format!("seed {seed}, after {:#?}", self.log);
        assert_eq!(objects, Vec::from_iter(model.describe_objects()), "{context}");
        assert_eq!(&**game.resource::<CurrentLevel>(), model.current_level, "{context}");
        assert!(
            game.resource::<Savestone>().iter_open_levels().eq(model.streamed_levels.iter().copied()),
            "{context}"
        );
        assert_eq!(**game.resource::<State<Season>>(), model.season, "{context}");
        assert_eq!(game.resource::<Score>().0, model.score, "{context}");
    }
}

#[test]
fn random_play_matches_the_model() {
    for seed in 0..SEED_COUNT {
        let store = MemoryStore::default();
        let mut simulation = Simulation {
            game: launch_game(&store, seed % 2 == 1),
            model: Model::new(Season::Summer),
            store,
            random: fastrand::Rng::with_seed(seed),
            saved_model: None,
            checkpoints: Vec::new(),
            log: Vec::new(),
        };
        for _ in 0..STEP_COUNT {
            simulation.run_step();
            simulation.compare_with_model(seed);
        }
    }
}
