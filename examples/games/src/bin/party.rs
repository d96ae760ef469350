//! A game that keeps its objects in hecs, and copies them to and from a Savestone `World` to save and load.
//!
//! Each run of `party DIRECTORY` adds a party member, who follows the previous one.
//!
//! hecs is an entity component system. The `World` has a table for each type in its `Registry`, keyed by
//! `Id`, which unlike an `Entity` stays the same between runs. `enter` selects the level that contains the
//! tables.

use std::collections::HashMap;

use hecs::Entity;
use savestone::{GameError, Id, Registry, Saves, World};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Name(String);

/// In the game a reference is an `Entity`; in a save it is an `Id`.
#[derive(Clone, Serialize, Deserialize)]
struct Follows<Reference>(Reference);

fn copy_to_world(ecs: &hecs::World, world: &mut World) {
    // A reference to a despawned entity is saved as a new id, which no object has.
    let get_id = |entity| ecs.get::<&Id>(entity).map_or_else(|_| Id::spawn(), |id| *id);
    let level = world.get_current_level_mut();
    *level.table_mut() = ecs.query::<(&Id, &Name)>().iter().map(|(&id, name)| (id, name.clone())).collect();
    *level.table_mut() = ecs
        .query::<(&Id, &Follows<Entity>)>()
        .iter()
        .map(|(&id, leader)| (id, Follows(get_id(leader.0))))
        .collect();
}

fn build_ecs(world: &World) -> Result<hecs::World, GameError> {
    let mut ecs = hecs::World::new();
    // Offsets the `Entity` values, to show that references do not depend on them.
    ecs.spawn(());
    let names = world.get_current_level().table::<Name>().iter();
    let entities: HashMap<Id, Entity> = names.map(|(id, name)| (id, ecs.spawn((id, name.clone())))).collect();
    for (id, Follows(leader)) in world.get_current_level().table::<Follows<Id>>().iter() {
        ecs.insert_one(entities[&id], Follows(entities.get(leader).copied().unwrap_or(Entity::DANGLING)))?;
    }
    Ok(ecs)
}

fn main() -> Result<(), GameError> {
    let saves = Saves::open(std::env::args().nth(1).ok_or("usage: party DIRECTORY")?)?;
    let registry = Registry::default().table::<Name>("names").table::<Follows<Id>>("follows");
    let mut world = saves.load_world_or_else("party", &registry, World::new)?;
    world.enter("camp")?;
    let mut ecs = build_ecs(&world)?;

    let mut members: Vec<(String, Entity)> =
        ecs.query::<(Entity, &Name)>().iter().map(|(entity, name)| (name.0.clone(), entity)).collect();
    members.sort_by_key(|(name, _)| (name.len(), name.clone()));
    for (name, entity) in &members {
        let leader = ecs.get::<&Follows<Entity>>(*entity)?.0;
        println!(
            "{name} follows {}",
            ecs.get::<&Name>(leader).map_or("nobody".to_owned(), |leader| leader.0.clone())
        );
    }
    let leader = members.last().map_or(Entity::DANGLING, |&(_, entity)| entity);
    ecs.spawn((Id::spawn(), Name(format!("member {}", members.len() + 1)), Follows(leader)));

    copy_to_world(&ecs, &mut world);
    saves.start_save("party", world.snapshot()).wait()?;
    Ok(())
}
