//! Plays an LDtk project as a text game: `ldtk PROJECT.ldtk DIRECTORY COMMAND…`. Saves go in `DIRECTORY`.
//!
//! The commands are `go LEVEL`, `take` (every item in the level), `open` (every door that is unlocked or
//! whose key is in the inventory), `look`, `links` (prints every reference to another level), `save`, `load`
//! and `new`.
//!
//! LDtk is a 2D level editor, whose JSON gives each entity a stable `iid`. A Savestone `World` has a table of
//! objects for each registered type in each level, and globals that belong to no level. It calls the `levels`
//! callback for a level's *placed* objects, those that the level's author defined. Their `Id` derives from
//! the level and the key, and their saved state takes precedence over the callback's.

use std::collections::HashMap;
use std::sync::Arc;

use savestone::{GameError, Id, ObjectLocation, Placements, Registry, Saves, World};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

#[derive(Clone, Serialize, Deserialize)]
struct Door {
    key: Option<String>,
    is_open: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Item(String);

/// An entity that is neither a door nor an item, with the ids of the entities that it refers to.
#[derive(Clone, Serialize, Deserialize)]
struct OtherEntity(Vec<Id>);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Inventory(Vec<String>);

fn get_array<'a>(json: &'a Json, key: &str) -> impl Iterator<Item = &'a Json> + use<'a> {
    json[key].as_array().into_iter().flatten()
}

fn get_string<'a>(json: &'a Json, key: &str) -> &'a str {
    json[key].as_str().unwrap_or_default()
}

/// Adds an object for each entity of the LDtk level `placed.level()`, keyed by its `iid`.
fn add_placements(project: &Json, placed: &mut Placements) -> Result<(), GameError> {
    let level_names_by_iid: HashMap<&str, &str> = get_array(project, "levels")
        .map(|level| (get_string(level, "iid"), get_string(level, "identifier")))
        .collect();
    let level = get_array(project, "levels").find(|level| get_string(level, "identifier") == placed.level());
    let level = level.ok_or("the project has no such level")?;
    for entity in get_array(level, "layerInstances").flat_map(|layer| get_array(layer, "entityInstances")) {
        let fields = || get_array(entity, "fieldInstances");
        let field = |name| {
            fields().find(|field| get_string(field, "__identifier") == name)?["__value"]
                .as_str()
                .map(str::to_owned)
        };
        let values = fields().flat_map(|field| get_array(field, "__value").chain([&field["__value"]]));
        let references = values.filter_map(|value| {
            Some(Id::placed(
                level_names_by_iid.get(get_string(value, "levelIid"))?,
                get_string(value, "entityIid"),
            ))
        });
        match get_string(entity, "__identifier") {
            "Door" => {
                placed.add(get_string(entity, "iid"), Door { key: field("lockedWith"), is_open: false })
            }
            "Item" => placed.add(get_string(entity, "iid"), Item(field("type").unwrap_or_default())),
            _ => placed.add(get_string(entity, "iid"), OtherEntity(references.collect())),
        };
    }
    Ok(())
}

fn print_level(world: &World) {
    let format_door = |door: &Door| {
        format!("{}:{}", door.key.as_deref().unwrap_or("door"), if door.is_open { "open" } else { "shut" })
    };
    let doors: Vec<String> = world.get_current_level().table().values().map(format_door).collect();
    let items: Vec<&str> = world.get_current_level().table::<Item>().values().map(|item| &*item.0).collect();
    let carried = world.global::<Inventory>().0.join(" ");
    println!(
        "{}: doors [{}], items [{}], carrying [{carried}]",
        world.current().unwrap_or_default(),
        doors.join(" "),
        items.join(" ")
    );
}

/// Visits every level of a copy of the world, then looks up each reference after a save and a load.
fn print_level_references(mut world: World, levels: &[&str], registry: &Registry) -> Result<(), GameError> {
    for level in levels {
        world.enter(level)?;
    }
    let mut world = World::from_bytes(&world.to_bytes()?, registry)?;
    for &level in levels {
        let targets: Vec<Id> =
            world.enter(level)?.table::<OtherEntity>().values().flat_map(|entity| entity.0.clone()).collect();
        for target in targets {
            match world.locate(target)? {
                ObjectLocation::In(other) if other == level => {}
                ObjectLocation::In(other) => println!("{level} -> {other}"),
                absent => println!("{level} -> nothing: {absent:?}"),
            }
        }
    }
    Ok(())
}

fn main() -> Result<(), GameError> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, directory, commands @ ..] = &arguments[..] else {
        return Err("usage: ldtk PROJECT.ldtk DIRECTORY COMMAND…".into());
    };
    let project: Arc<Json> =
        Arc::new(serde_json::from_str(std::fs::read_to_string(path)?.trim_start_matches('\u{feff}'))?);
    let levels: Vec<&str> =
        get_array(&project, "levels").map(|level| get_string(level, "identifier")).collect();
    let callback_project = project.clone();
    let registry =
        Registry::default().table::<Door>("doors").table::<Item>("items").table::<OtherEntity>("things");
    let registry = registry
        .global::<Inventory>("inventory")
        .levels(move |placed| add_placements(&callback_project, placed));
    let new_game = || -> Result<World, GameError> {
        let mut world = World::new(&registry);
        world.enter(levels.first().ok_or("the project has no level")?)?;
        Ok(world)
    };
    let saves = Saves::open(directory)?;
    let mut world = new_game()?;
    let mut commands = commands.iter();
    while let Some(command) = commands.next() {
        match &**command {
            "go" => _ = world.enter(commands.next().ok_or("`go` requires a level name")?)?,
            "take" => {
                let items = std::mem::take(world.get_current_level_mut().table_mut::<Item>());
                world.global_mut::<Inventory>().0.extend(items.values().map(|item| item.0.clone()));
            }
            "open" => {
                let Inventory(carried) = world.global::<Inventory>().clone();
                for door in world.get_current_level_mut().table_mut::<Door>().values_mut() {
                    door.is_open |= door.key.as_ref().is_none_or(|key| carried.contains(key));
                }
            }
            "look" => print_level(&world),
            "links" => print_level_references(world.clone(), &levels, &registry)?,
            "save" => drop(saves.start_save("ldtk", world.snapshot()).wait()?),
            "load" => world = saves.load_world("ldtk", &registry)?,
            "new" => world = new_game()?,
            other => return Err(format!("there is no command {other:?}").into()),
        }
    }
    Ok(())
}
