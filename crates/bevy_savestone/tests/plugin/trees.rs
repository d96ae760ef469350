//! One entity with its descendants, saved and spawned alone.

use crate::harness::*;
use crate::scenes::{HOUSE, add_scene_plugins};

#[derive(Resource, Default)]
struct Roots(Vec<Entity>);

fn record_roots(app: &mut App) {
    app.init_resource::<Roots>()
        .add_observer(|spawned: On<TreeSpawned>, mut roots: ResMut<Roots>| roots.0.push(spawned.root));
}

#[test]
fn each_copy_of_a_blueprint_refers_to_its_own_parts() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    let yard = game.spawn((Save, Tag::new("yard"))).id();
    let cart = game.spawn((Save, Tag::new("cart"), ChildOf(yard))).id();
    game.spawn((Save, Tag::new("wheel"), Follows(cart), ChildOf(cart)));
    game.run_commands(|commands| commands.save_tree(cart, "cart"));
    assert_eq!(game.get_component("cart"), Some(ChildOf(yard)), "saving changes nothing");

    let mut game = Game::new(&store, record_roots);
    for _ in 0..2 {
        game.run_commands(|commands| commands.spawn_tree("cart"));
    }
    for root in game.resource::<Roots>().0.clone() {
        assert_eq!(game.get(game.get::<Children>(root).unwrap()[0]), Some(&Follows(root)));
    }
    game.save_slot();
    assert_eq!(Game::new(&store, |_| {}).load_slot().format_tags(), "cart cart wheel wheel");
    assert!(
        game.run_commands(|commands| commands.spawn_tree("slot"))
            .take_failures()
            .concat()
            .ends_with("is not a saved entity tree")
    );
}

#[test]
fn player_who_rejoins_after_a_restart_is_the_target_of_old_references() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    let player = game.spawn((Save, Tag::new("player"), Health(3), children![(Save, Tag::new("pack"))])).id();
    game.spawn((Save, Tag::new("dog"), Follows(player)));
    game.run_commands(|commands| commands.save("with player"));
    game.entity_mut(player).insert(Health(4));
    game.run_commands(|commands| commands.save_tree(player, "player")).despawn(player);
    game.save_slot();

    for slot in ["slot", "with player"] {
        let mut game = Game::new(&store, |_| {});
        game.run_commands(|commands| commands.load(slot))
            .run_commands(|commands| commands.restore_tree("player"));
        assert_eq!(game.format_tags(), "dog pack player", "{slot}");
        assert_eq!(game.get_component("player"), Some(Health(4)));
        assert_eq!(game.get_component("dog"), Some(Follows(game.find_entity("player"))));
        game.travel_to("cave").run_commands(|commands| commands.restore_tree("player"));
        assert_eq!(game.travel_to("main").format_tags(), "dog", "the player is in one level only");
    }
}

#[test]
fn copy_of_a_tree_has_the_state_of_its_scene() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, add_scene_plugins);
    let house = game.spawn((Save, WorldAssetRoot(HOUSE))).id();
    game.run_until_idle().find_entity_mut("gate").insert(Health(3));
    game.find_entity_mut("torch").despawn();
    game.find_entity_mut("hand").with_child((Save, Tag::new("sword")));
    game.run_commands(|commands| commands.save_tree(house, "house"))
        .run_commands(|commands| commands.spawn_tree("house"));
    game.save_slot();
    for game in [&mut game, Game::new(&store, add_scene_plugins).load_slot()] {
        assert_eq!(game.format_tags(), "gate gate hand hand sword sword");
        assert_eq!(game.collect_components::<Health>(), [Health(3); 2]);
        let hands_with_one_child =
            game.query::<(&Tag, &Children)>().iter(game).filter(|(_, children)| children.len() == 1).count();
        assert_eq!(hands_with_one_child, 2);
    }
}
