//! Tests that the files in `tests/frozen`, which earlier versions wrote, still load.
//!
//! Those files never change. With `SAVESTONE_FREEZE=1`, a test writes its file if that is missing.

use bevy::state::app::StatesPlugin;

use crate::assets::{Decal, Paint, Painted, Texture};
use crate::harness::*;
use crate::references::Likes;

/// Returns a game that has loaded `tests/frozen/{file_name}`, and asserts that `check_old_saves` reports no
/// error for that file. `build_state` runs only when the file is created, and sets up the state to save.
pub fn load_frozen_save(
    file_name: &str,
    configure_app: fn(&mut App),
    build_state: impl FnOnce(&mut Game),
) -> Game {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen").join(file_name);
    if std::env::var_os("SAVESTONE_FREEZE").is_some() && !path.exists() {
        let store = MemoryStore::default();
        let mut game = Game::new(&store, configure_app);
        build_state(&mut game);
        game.save_slot();
        std::fs::write(&path, open_saves(&store).export("slot").unwrap()).unwrap();
    }
    let store = MemoryStore::default();
    open_saves(&store).import("slot", std::fs::read(path).unwrap()).unwrap();
    let mut game = Game::new(&store, configure_app);
    let errors = bevy_savestone::check_old_saves(game.load_slot(), &open_saves(&store)).unwrap();
    assert!(errors.is_empty(), "{errors:?}");
    game
}

#[test]
fn frozen_save_with_two_levels_and_every_registration_kind_loads() {
    #[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    enum Phase {
        #[default]
        Day,
        Night,
    }
    #[derive(Resource, Clone, Serialize, Deserialize)]
    struct Curse;
    let configure_app = |app: &mut App| {
        crate::assets::register_asset_types(app);
        app.add_plugins(StatesPlugin).init_state::<Phase>().save_state::<Phase>("phase");
        app.insert_resource(Curse).save_resource::<Curse>("curse").save_relationship::<Likes>("likes");
        let build_town = |mut commands: Commands| {
            commands.spawn_batch(["smith", "gate"].map(|key| (Placed::new(key), Tag::new(key), Health(9))))
        };
        app.add_systems(BuildLevel, build_town.run_if(in_level("main")));
    };
    let mut game = load_frozen_save("game.save", configure_app, |game| {
        game.find_entity_mut("gate").despawn();
        let smith = game.find_entity_mut("smith").insert(Health(2)).id();
        let texture = game.add_asset(Texture(vec![1, 2]));
        let moss = game.resource::<AssetServer>().load("moss.png");
        let paint = Paint { gloss: 3, texture: Some(texture) };
        let first = Painted(game.add_asset(paint.clone()));
        let second = Painted(game.add_asset(paint));
        let equipment = children![
            (Save, Tag::new("hat"), first, Decal(moss)),
            (Save, Tag::new("bag"), second, Decal(default()), Disabled)
        ];
        game.spawn((Carried, Tag::new("hero"), Follows(smith), Likes(smith), equipment));
        game.insert_resource(Score(5));
        game.remove_resource::<Curse>();
        game.run_commands(|commands| commands.set_state(Phase::Night)).travel_to("cave");
    });
    assert_eq!(game.resource::<Score>(), &Score(5));
    assert_eq!(game.resource::<State<Phase>>().get(), &Phase::Night);
    assert!(!game.contains_resource::<Curse>());
    assert!(&**game.resource::<CurrentLevel>() == "cave");
    let [hero, hat, bag] = ["hero", "hat", "bag"].map(|name| game.find_entity(name));
    assert!(game.get::<Children>(hero).unwrap()[..] == [hat, bag]);
    assert!(game.entity(bag).contains::<Disabled>());
    assert_eq!(game.get_component::<Decal>("hat").unwrap().0.path().unwrap().to_string(), "moss.png");
    assert_eq!(game.get_component::<Decal>("bag").unwrap().0, Handle::default());
    for Painted(paint) in ["hat", "bag"].map(|name| game.get_component(name).unwrap()) {
        let paint = game.resource::<Assets<Paint>>().get(&paint).unwrap();
        let texture = game.resource::<Assets<Texture>>().get(paint.texture.as_ref().unwrap());
        assert_eq!(paint.gloss, 3);
        assert_eq!(texture, Some(&Texture(vec![1, 2])));
    }
    assert_eq!(game.travel_to("main").format_tags(), "bag hat hero smith");
    let smith = game.find_entity("smith");
    assert_eq!(game.get_component("hero"), Some(Follows(smith)));
    assert_eq!(game.get_component("hero"), Some(Likes(smith)));
    assert_eq!(game.get_component("smith"), Some(Health(2)));
}
