//! Saved entities under unsaved parents, and references to unsaved scenery.

use crate::harness::*;

pub fn create_transform(x: f32) -> Transform {
    Transform::from_xyz(x, 0.0, 0.0)
}

pub fn add_transforms(app: &mut App) {
    app.add_plugins(TransformPlugin).save_component::<Transform>("transform");
}

#[test]
fn child_of_an_unsaved_level_root_returns_to_it_after_a_restart_and_after_travel() {
    for name in [Some("level"), None] {
        let configure_app = |app: &mut App| {
            add_transforms(app);
            let build_level = move |mut commands: Commands| {
                commands.spawn(create_transform(50.0));
                let mut root = commands.spawn((Tag::new("root"), create_transform(1000.0)));
                if let Some(name) = name {
                    root.insert(Name::new(name));
                }
            };
            app.add_systems(BuildLevel, build_level.run_if(in_level("main")));
        };
        let store = MemoryStore::default();
        let mut game = Game::new(&store, configure_app);
        game.find_entity_mut("root").with_child((Save, Tag::new("player"), create_transform(5.0)));
        game.save_slot().travel_to("cave").travel_to("main");
        for game in [&mut game, Game::new(&store, configure_app).load_slot()] {
            assert_eq!(game.get_global_x("player"), 1005.0, "{name:?}");
            assert_eq!(game.get_component("player"), Some(ChildOf(game.find_entity("root"))));
        }
    }
}

#[test]
fn child_keeps_its_global_position_until_its_parent_appears() {
    let spawn_root = |game: &mut Game, x| game.spawn((Name::new("ship"), create_transform(x))).id();
    let store = MemoryStore::default();
    let mut game = Game::new(&store, add_transforms);
    let root = spawn_root(&mut game, 1000.0);
    game.spawn((Save, Tag::new("player"), create_transform(5.0), ChildOf(root)));
    game.save_slot();

    // The second game saves while the parent is missing, and the third must still find it.
    let mut game = Game::new(&store, add_transforms);
    assert_eq!(game.load_slot().load_slot().get_global_x("player"), 1005.0);
    game.save_slot();
    let mut game = Game::new(&store, add_transforms);
    assert_eq!(game.load_slot().get_global_x("player"), 1005.0);
    let root = spawn_root(&mut game, 2000.0);
    assert_eq!(game.run_until_idle().get_global_x("player"), 2005.0);
    assert_eq!(game.get_component("player"), Some(ChildOf(root)));
    assert_eq!(game.collect_components::<Transform>().len(), 2, "the placeholder is gone");
}

#[test]
fn ambiguous_parent_is_not_guessed() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, add_transforms);
    game.spawn((
        Name::new("raft"),
        create_transform(10.0),
        children![(Save, Tag::new("crate"), create_transform(1.0))],
    ));
    game.save_slot();
    let mut game = Game::new(&store, add_transforms);
    game.spawn_batch([20.0, 30.0].map(|x| (Name::new("raft"), create_transform(x))));
    assert_eq!(game.load_slot().get_global_x("crate"), 11.0);
}

#[test]
fn reference_to_scenery_is_restored_and_one_to_an_entity_from_play_is_not() {
    let configure_app = |app: &mut App| {
        app.add_systems(BuildLevel, |mut commands: Commands| {
            commands.spawn((Name::new("altar"), Tag::new("altar")));
        });
    };
    let store = MemoryStore::default();
    let mut game = Game::new(&store, configure_app);
    let altar = game.find_entity("altar");
    let spark = game.spawn(Name::new("spark")).id();
    game.spawn_batch([(Save, Tag::new("priest"), Follows(altar)), (Save, Tag::new("moth"), Follows(spark))]);
    game.save_slot();

    let mut game = Game::new(&store, configure_app);
    game.spawn(Name::new("spark"));
    assert_eq!(game.load_slot().get_component("priest"), Some(Follows(game.find_entity("altar"))));
    let Follows(target) = game.get_component("moth").unwrap();
    assert!(game.get_entity(target).is_err());
}
