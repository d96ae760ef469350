//! Tests that a save includes every change, and skips serializing components that are known to be unchanged.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::harness::*;

#[test]
fn change_that_bypasses_change_detection_is_saved() {
    let mut game = Game::new(&MemoryStore::default(), |_| {});
    let entity = game.spawn((Save, Health(1))).id();
    game.save_slot().get_mut::<Health>(entity).unwrap().bypass_change_detection().0 = 2;
    assert_eq!(game.save_slot().load_slot().collect_components::<Health>(), [Health(2)]);
}

#[test]
fn immutable_and_trusted_components_are_written_only_when_they_change() {
    static SERIALIZE_COUNT: AtomicUsize = AtomicUsize::new(0);
    fn count_and_serialize<S: serde::Serializer>(value: &u8, serializer: S) -> Result<S::Ok, S::Error> {
        SERIALIZE_COUNT.fetch_add(1, Relaxed);
        value.serialize(serializer)
    }
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(immutable)]
    struct Immutable(#[serde(serialize_with = "count_and_serialize")] u8);
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Trusted(#[serde(serialize_with = "count_and_serialize")] u8);
    let mut game = Game::new(&MemoryStore::default(), |app| {
        app.save_component::<Immutable>("fixed")
            .save_component::<Trusted>("trusted")
            .trust_change_detection::<Trusted>();
    });
    let entity = game.spawn((Save, Immutable(1), Trusted(1))).id();
    let count_serializations = |game: &mut Game| {
        SERIALIZE_COUNT.store(0, Relaxed);
        game.save_slot();
        SERIALIZE_COUNT.load(Relaxed)
    };
    let initial_count = count_serializations(&mut game);
    assert!(initial_count > 0);
    assert_eq!(count_serializations(&mut game), 0);
    game.entity_mut(entity).insert(Immutable(2));
    assert_eq!(count_serializations(&mut game), initial_count / 2);
    game.get_mut::<Trusted>(entity).unwrap().0 = 3;
    assert_eq!(count_serializations(&mut game), initial_count / 2);
    assert_eq!(game.load_slot().collect_components::<Immutable>()[0].0, 2);
    assert_eq!(game.collect_components::<Trusted>()[0].0, 3);
}

#[test]
fn trusted_change_detection_saves_every_random_mutation() {
    let configure_app = |app: &mut App| {
        app.trust_change_detection::<Health>()
            .trust_change_detection::<Tag>()
            .trust_change_detection::<Follows>();
    };
    let collect_rows = |game: &mut Game| {
        let mut query =
            game.query_filtered::<(Option<&Health>, Option<&Tag>, Option<&Follows>), With<Save>>();
        let get_target_health = |follows: &Follows| {
            let is_target_saved = game.get::<Save>(follows.0).is_some();
            if is_target_saved { game.get::<Health>(follows.0).copied() } else { None }
        };
        let mut rows: Vec<_> = query
            .iter(game)
            .map(|(health, tag, follows)| (health.copied(), tag.cloned(), follows.map(get_target_health)))
            .collect();
        rows.sort();
        rows
    };
    let store = MemoryStore::default();
    let mut random = fastrand::Rng::with_seed(5);
    let mut game = Game::new(&store, configure_app);
    let mut entities: Vec<Entity> = game.spawn_batch((0..30).map(|health| (Save, Health(health)))).collect();
    for step in 100..400 {
        let index = random.usize(..entities.len());
        let target = entities[random.usize(..entities.len())];
        let mut entity = game.entity_mut(entities[index]);
        match random.u8(..8) {
            0 => {
                if let Some(mut health) = entity.get_mut::<Health>() {
                    health.0 = step;
                }
            }
            1 => {
                entity.insert(Tag(step.to_string()));
            }
            2 => {
                entity.remove::<Tag>();
            }
            3 => {
                entity.insert(Follows(target));
            }
            4 => {
                entity.remove::<Save>();
            }
            5 => {
                entity.insert(Save);
            }
            6 => {
                entity.despawn();
                entities[index] = game.spawn((Save, Health(step))).id();
            }
            _ => {
                game.run_commands(|commands| commands.checkpoint());
            }
        }
        game.save_slot();
        assert_eq!(
            collect_rows(Game::new(&store, |_| {}).load_slot()),
            collect_rows(&mut game),
            "step {step}"
        );
    }
}

#[test]
fn unregistered_components_of_saved_entities_are_listed() {
    #[derive(Component)]
    struct Cache;
    let mut game = Game::new(&MemoryStore::default(), |app| {
        app.never_save::<Cache>();
    });
    game.spawn((Placed::new("a"), Health(1), Visual, Cache, Transform::IDENTITY, children![Save]));
    game.spawn(Name::new("unsaved"));
    let names: Vec<String> = bevy_savestone::unregistered(&game).into_iter().collect();
    assert_eq!(names, ["bevy_transform::components::transform::Transform", "plugin::harness::Visual"]);
}
