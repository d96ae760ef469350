//! The native build of the example game, with which the browser tests exchange saves.
//!
//! `native-game DIRECTORY SLOT ROCK_COUNT [THUMBNAIL]` saves a new world, and `native-game DIRECTORY SLOT`
//! loads and verifies one. Both print the rock count, then the duration of the save or load in milliseconds.
//!
//! `SLOT` is the name of a save in `DIRECTORY`, and `THUMBNAIL` is the path of an image to store in it. The
//! world is `ROCK_COUNT` objects that `world.rs` generates from a fixed seed.

mod world;

use std::time::Instant;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [directory, slot, save_arguments @ ..] = &arguments[..] else {
        return Err("usage: native-game DIRECTORY SLOT [ROCK_COUNT [THUMBNAIL]]".into());
    };
    let saves = savestone::Saves::open(directory)?;
    if let Some(rock_count) = save_arguments.first() {
        let thumbnail = match save_arguments.get(1) {
            Some(thumbnail_path) => std::fs::read(thumbnail_path)?,
            None => Vec::new(),
        };
        let world = world::create_world(rock_count.parse()?);
        let start_time = Instant::now();
        saves.start_save(slot, world::take_snapshot(&world).thumbnail(thumbnail)).wait()?;
        println!("{rock_count} {}", start_time.elapsed().as_millis());
    } else {
        let start_time = Instant::now();
        let world = saves.load_world(slot, &world::build_registry())?;
        let load_duration = start_time.elapsed();
        let rock_count =
            world::verify_rocks(&world).ok_or("the loaded rocks differ from the generated ones")?;
        println!("{rock_count} {}", load_duration.as_millis());
    }
    Ok(())
}
