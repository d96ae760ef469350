//! The `features` suite: times the operations that no peer offers, on 1,000 and on 1,000,000 objects.
//!
//! A *peer* is another serialization library, which the other suites compare with. A *slot* is a named save
//! in the directory that `Saves` manages, and a *migration* converts old data during a load. `plain::World`
//! is an ordinary struct of generated objects. `World` is Savestone's container, which divides them into
//! levels and keeps a *closed* level encoded until it is entered.

use std::ops::ControlFlow;
use std::path::Path;

use savestone::{FileSettings, Key, SaveFile, Saves, Snapshot, World};
use savestone_format::json::{self, Notation};

use crate::reference_world::{self as plain, Wall, generate_world};
use crate::timing::{compute_median, measure_ms};
use crate::worlds::{create_registry, create_world};

/// Returns the label of each operation, with the median of five timings in milliseconds.
fn measure_features(object_count: usize, directory: &Path) -> Vec<(&'static str, f64)> {
    let mut timings = Vec::new();
    let mut measure = |label, work: &mut dyn FnMut()| {
        timings.push((label, compute_median((0..5).map(|_| measure_ms(&mut *work).0))))
    };
    let game = generate_world(object_count, 2);
    let saves = Saves::open(directory.join(object_count.to_string())).unwrap();
    let encrypting = saves.clone().with_key(Key::new([1; 32]));
    let migrating = saves.clone().with_migration("nothing", |game: plain::World| game);
    let load = |saves: &Saves, slot| drop(saves.load::<plain::World>(slot).unwrap());
    measure("save", &mut || saves.save("plain", &game).unwrap());
    measure("save, encrypted", &mut || encrypting.save("locked", &game).unwrap());
    measure("load and drop", &mut || load(&saves, "plain"));
    measure("load and drop, encrypted", &mut || load(&encrypting, "locked"));
    measure("load and drop, with a migration", &mut || load(&migrating, "plain"));
    measure("verify", &mut || saves.verify("plain").unwrap());
    measure("copy and delete", &mut || {
        saves.copy("plain", "copy").unwrap();
        saves.delete("copy").unwrap();
    });

    let file = SaveFile::open(saves.export("plain").unwrap(), &FileSettings::default()).unwrap();
    let value = file.contents().unwrap();
    let mut text = Vec::new();
    let copy = value.clone();
    measure("sizes by field", &mut || drop(file.field_sizes().unwrap()));
    measure("decode and drop, without types", &mut || drop(file.contents().unwrap()));
    measure("compare", &mut || _ = savestone_format::diff(&value, &copy, |_| ControlFlow::Break(())));
    measure("print as JSON", &mut || {
        text.clear();
        json::write(&mut text, &value, Notation::Plain).unwrap();
    });
    drop((value, copy));
    measure("pack that JSON", &mut || {
        let value = json::parse(str::from_utf8(&text).unwrap(), &saves.limits()).unwrap();
        Snapshot::from_value(value).into_bytes(&FileSettings::default()).unwrap();
    });

    let mut world = create_world(&game, 10);
    let wall = world.level("level 9").unwrap().table::<Wall>().iter().last().unwrap().0;
    world.enter("level 0").unwrap();
    let world_text = world.to_text().unwrap();
    let migrating_registry = create_registry().migration("walls", "nothing", |wall: Wall| wall);
    measure("a world of 10 levels: autosave", &mut || {
        drop(saves.start_autosave(world.snapshot()).wait().unwrap())
    });
    measure("find an object in a closed level", &mut || _ = world.locate(wall).unwrap());
    measure("read from text", &mut || drop(World::from_text(&world_text, &create_registry()).unwrap()));
    measure("read from text, with a migration", &mut || {
        drop(World::from_text(&world_text, &migrating_registry).unwrap())
    });

    let many_slots = Saves::open(directory.join(format!("{object_count} slots"))).unwrap();
    for slot in 0..object_count / 100 {
        many_slots.save(&format!("player {slot}"), &slot).unwrap();
    }
    measure("save among a slot for each 100 objects", &mut || {
        many_slots.save("player 0", &fastrand::u32(..)).unwrap()
    });
    measure("list those", &mut || drop(many_slots.list().unwrap()));
    timings
}

pub fn run_suite(directory: &Path) {
    println!("{:<42}{:>14}{:>14}", "objects", "1,000", "1,000,000");
    for ((label, small), (_, large)) in
        measure_features(1000, directory).into_iter().zip(measure_features(1_000_000, directory))
    {
        println!("{label:<42}{small:>11.3} ms{large:>11.1} ms");
    }
}
