//! What component hooks see and change during a restore.

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;

use crate::harness::*;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(on_insert = refill_mana)]
struct Mana(u32);

fn refill_mana(mut world: DeferredWorld, context: HookContext) {
    world.get_mut::<Mana>(context.entity).unwrap().0 = 100;
}

#[derive(Component, Default)]
#[component(on_insert = refill_health)]
struct Regenerating;

fn refill_health(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut health) = world.get_mut::<Health>(context.entity) {
        health.0 = 100;
    }
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[require(Regenerating)]
struct Troll;

#[test]
fn saved_value_wins_over_an_insert_hook() {
    // 300 entities are spawned as a batch, and a placed one is patched.
    for (count, is_placed) in [(1, false), (300, false), (1, true)] {
        let configure_app = |app: &mut App| {
            app.save_component::<Mana>("mana").save_component::<Troll>("troll");
            app.add_systems(BuildLevel, move |mut commands: Commands| {
                for _ in 0..count {
                    commands
                        .spawn((Save, Mana(0), Health(0), Troll))
                        .insert_if(Placed::new("troll"), || is_placed);
                }
            });
        };
        let store = MemoryStore::default();
        let mut game = Game::new(&store, configure_app);
        for (mut mana, mut health) in game.query::<(&mut Mana, &mut Health)>().iter_mut(&mut game) {
            mana.0 = 3;
            health.0 = 4;
        }
        game.save_slot();
        let mut game = Game::new(&store, configure_app);
        assert_eq!(
            game.load_slot().collect_components::<Mana>(),
            vec![Mana(3); count],
            "placed: {is_placed}"
        );
        assert_eq!(game.collect_components::<Health>(), vec![Health(4); count], "placed: {is_placed}");
    }
}

#[test]
fn hooks_see_complete_targets_on_insertion_and_on_removal() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(on_add = check_target, on_remove = check_target)]
    struct Leash(#[entities] Entity);
    fn check_target(world: DeferredWorld, context: HookContext) {
        let target = world.get::<Leash>(context.entity).unwrap().0;
        assert_eq!(world.get::<Health>(target), Some(&Health(5)));
    }
    let configure_app = |app: &mut App| _ = app.save_component::<Leash>("leash");
    let store = MemoryStore::default();
    let mut game = Game::new(&store, configure_app);
    // One holder is stored before the target, and one after it.
    let first_holder = game.spawn(Save).id();
    let dog = game.spawn((Save, Tag::new("dog"), Health(5))).id();
    game.entity_mut(first_holder).insert(Leash(dog));
    game.spawn((Save, Leash(dog), Visual));
    game.save_slot().load_slot().travel_to("cave").travel_to("main");
    assert_eq!(Game::new(&store, configure_app).load_slot().collect_components::<Leash>().len(), 2);
}
