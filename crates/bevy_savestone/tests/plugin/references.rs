//! Tests saving and loading of `Entity` fields, relationships and the hierarchy.

use bevy::platform::collections::{HashMap, HashSet};
use bevy_savestone::savestone::{self, Id};

use crate::harness::*;

#[derive(Component, Clone, Debug, PartialEq)]
#[relationship(relationship_target = LikedBy)]
pub struct Likes(pub Entity);

#[derive(Component)]
#[relationship_target(relationship = Likes)]
pub struct LikedBy(Vec<Entity>);

/// Returns the tags of the children of `parent_tag`, in order. A child without a tag is listed as `visual`.
fn format_child_tags(game: &mut Game, parent_tag: &str) -> String {
    let parent = game.find_entity(parent_tag);
    let names = game
        .get::<Children>(parent)
        .unwrap()
        .iter()
        .map(|child| game.get::<Tag>(child).map_or("visual", |tag| &tag.0));
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn entity_references_are_remapped_when_entity_ids_overlap() {
    #[derive(Resource, bevy::ecs::entity::MapEntities, Clone, Serialize, Deserialize)]
    #[component(map_entities)]
    struct Selected(#[entities] Vec<Entity>);
    /// The `Entity` fields of a reflected type are mapped without `#[entities]`.
    #[derive(Component, Reflect, Clone)]
    struct Targets {
        primary: Option<Entity>,
        by_entity: HashMap<Entity, (u8, Entity)>,
        ignored: HashSet<Entity>,
    }
    let configure_app = |app: &mut App| {
        app.save_resource::<Selected>("selected").save_component::<Reflected<Targets>>("targets");
    };
    let store = MemoryStore::default();
    let mut game = Game::new(&store, configure_app);
    let [a, b] = ["a", "b"].map(|name| game.spawn((Save, Tag::new(name))).id());
    game.entity_mut(a).insert((
        Follows(b),
        Targets { primary: Some(b), by_entity: [(b, (3, a))].into(), ignored: [a].into() },
    ));
    game.entity_mut(b).insert(Follows(a));
    game.insert_resource(Selected(vec![b, Entity::PLACEHOLDER]));
    game.save_slot();

    let mut game = Game::new(&store, configure_app);
    game.spawn_batch([Visual; 50]);
    game.load_slot();
    let a = game.find_entity("a");
    let b = game.find_entity("b");
    assert_eq!([game.get_component("a"), game.get_component("b")], [Some(Follows(b)), Some(Follows(a))]);
    assert_eq!(game.resource::<Selected>().0, [b, Entity::PLACEHOLDER]);
    let targets = game.get_component::<Targets>("a").unwrap();
    assert_eq!(targets.primary, Some(b));
    assert_eq!(targets.by_entity, [(b, (3, a))].into());
    assert_eq!(targets.ignored, [a].into());
}

#[test]
fn a_reference_to_a_despawned_or_unsaved_entity_never_resolves_to_another_entity() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    let despawned = game.spawn(Save).id();
    let unsaved = game.spawn(Visual).id();
    game.despawn(despawned);
    game.spawn((Save, Tag::new("orphan"), Follows(despawned)));
    game.spawn((Save, Tag::new("follower"), Follows(unsaved), ChildOf(unsaved)));
    game.save_slot().load_slot();
    assert_eq!(
        game.get_component("follower"),
        Some(Follows(unsaved)),
        "a reference to an unsaved entity must stay valid in the app that saved it"
    );
    assert_eq!(
        game.get_component("follower"),
        Some(ChildOf(unsaved)),
        "a reference to an unsaved entity must stay valid in the app that saved it"
    );

    let mut game = Game::new(&store, |_| {});
    game.spawn_batch([Visual; 500]);
    game.load_slot().spawn_batch([Visual; 500]);
    assert!(game.collect_components::<Follows>().iter().all(|follows| game.get_entity(follows.0).is_err()));
    assert_eq!(game.get_component::<ChildOf>("follower"), None);
}

#[test]
fn entity_field_without_entities_attribute_fails_the_save() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Unmapped(Vec<Entity>);
    let mut game = Game::new(&MemoryStore::default(), |app| {
        app.save_component::<Unmapped>("unmapped");
    });
    let target = game.spawn(Save).id();
    game.spawn((Save, Unmapped(vec![target])));
    let failure = game.save_slot().take_failures().remove(0);
    assert!(
        failure.starts_with("save slot: main.unmapped[0]: an `Entity` in")
            && failure.contains("lacks `#[entities]`"),
        "{failure}"
    );
}

#[test]
fn transparent_component_needs_entities_attribute_only_if_it_wraps_an_entity() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[serde(transparent)]
    struct Transparent<T>(T);
    let mut game = Game::new(&MemoryStore::default(), |app| {
        app.save_component::<Transparent<u64>>("number").save_component::<Transparent<Entity>>("entity");
    });
    let target = game.spawn(Save).id();
    game.spawn((Save, Transparent(target.to_bits())));
    assert_eq!(game.save_slot().take_failures(), [""; 0]);
    game.spawn((Save, Transparent(target)));
    assert!(game.save_slot().take_failures()[0].contains("lacks `#[entities]`"));
}

#[test]
fn children_and_relationship_sources_keep_their_order_among_unsaved_siblings() {
    let configure_app = |app: &mut App| {
        app.save_relationship::<Likes>("likes").add_observer(
            |event: On<Respawned>, parents: Query<&Children>, mut commands: Commands| {
                if parents.get(event.entity).is_ok_and(|children| children.len() == 3) {
                    commands.entity(event.entity).with_child(Visual);
                }
            },
        );
    };
    let store = MemoryStore::default();
    let mut game = Game::new(&store, configure_app);
    let [a, b, c, root] = ["a", "b", "c", "root"].map(|name| game.spawn((Save, Tag::new(name))).id());
    let visual = game.spawn(Visual).id();
    game.entity_mut(root).add_children(&[c, visual, a, b]).add_related::<Likes>(&[b, c, a]);
    game.entity_mut(a).insert(Health(1)).with_child((Save, Tag::new("leaf")));
    game.save_slot();

    let mut game = Game::new(&store, configure_app);
    game.load_slot().load_slot();
    assert_eq!(
        [format_child_tags(&mut game, "root"), format_child_tags(&mut game, "a")],
        ["c visual a b", "leaf"]
    );
    let [b, c, a, root] = ["b", "c", "a", "root"].map(|name| game.find_entity(name));
    assert_eq!(game.collect_components::<Visual>().len(), 1);
    assert_eq!(&game.get::<LikedBy>(root).unwrap().0, &vec![b, c, a]);
}

#[test]
fn disabled_entities_and_sparse_set_components_round_trip() {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[component(storage = "SparseSet")]
    struct Burning(u8);
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Frozen;
    let configure_app = |app: &mut App| {
        app.save_component::<Burning>("burning")
            .save_component::<Frozen>("frozen")
            .world_mut()
            .register_disabling_component::<Frozen>();
    };
    let store = MemoryStore::default();
    let mut game = Game::new(&store, configure_app);
    game.spawn((Save, Tag::new("off"), Disabled, Burning(2)));
    game.spawn((Save, Tag::new("on"), Burning(1)));
    game.spawn((Save, Frozen, Health(4)));
    game.save_slot();
    let mut game = Game::new(&store, configure_app);
    game.spawn((Save, Tag::new("stale"), Disabled));
    assert_eq!(game.load_slot().load_slot().format_tags(), "off on");
    assert_eq!(game.get_component("off"), Some(Burning(2)));
    assert_eq!(game.get_component("on"), Some(Burning(1)));
    assert!(game.get_component::<Disabled>("off").is_some());
    assert!(game.get_component::<Disabled>("on").is_none());
    assert_eq!(game.query_filtered::<&Health, With<Frozen>>().iter(&game).collect::<Vec<_>>(), [&Health(4)]);
}

#[test]
fn cloned_entity_is_saved_as_a_separate_object() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    game.spawn((Save, Health(1))).clone_and_spawn();
    assert_eq!(game.save_slot().load_slot().collect_components::<Health>(), [Health(1); 2]);
}

#[test]
fn file_with_a_hierarchy_cycle_is_rejected() {
    /// The stored form of a row of the plugin's `savestone/parent` table.
    #[derive(Clone, Serialize, Deserialize)]
    struct Parent {
        to: Id,
        #[serde(rename = "place")]
        sibling_index: u32,
    }
    let store = MemoryStore::default();
    let [a, b] = [Id::spawn(), Id::spawn()];
    let mut world =
        savestone::World::new(&savestone::Registry::default().table::<Parent>("savestone/parent"));
    *world.enter("main").unwrap().table_mut() =
        [(a, b), (b, a)].into_iter().map(|(id, to)| (id, Parent { to, sibling_index: 0 })).collect();
    open_saves(&store).start_save("slot", world.snapshot()).wait().unwrap();
    assert!(Game::new(&store, |_| {}).load_slot().take_failures()[0].contains("is its own ancestor"));
}

#[test]
fn saved_values_override_observers_on_an_entity_with_a_dangling_reference() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    let despawned = game.spawn_empty().id();
    let chest = game.spawn((Save, Tag::new("chest"))).id();
    game.despawn(despawned);
    game.spawn((Save, Tag::new("imp"), Health(3), Follows(despawned), ChildOf(chest)));
    game.save_slot();
    let mut game = Game::new(&store, |app| {
        let root = app.world_mut().spawn_empty().id();
        app.add_observer(|event: On<Add, Tag>, mut commands: Commands| {
            commands.entity(event.entity).insert(Health(100));
        });
        app.add_observer(move |event: On<Respawned>, mut commands: Commands| {
            commands.entity(event.entity).insert(ChildOf(root));
        });
    });
    assert_eq!(game.load_slot().get_component("imp"), Some(Health(3)));
    assert_eq!(game.get_component("imp"), Some(ChildOf(game.find_entity("chest"))));
}
