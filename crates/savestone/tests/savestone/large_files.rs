//! A save skips most of a large file that it replaces, and still notices damage to that file.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;
use savestone::store::{Bytes, DirectoryStore, Pending, Stamp, Store, StoredFile, Write, Written};
use savestone::{Registry, RetentionReason, Saves, World};

/// Counts the bytes that are read from a directory.
struct CountingStore {
    directory: DirectoryStore,
    read_byte_count: Arc<AtomicUsize>,
}

impl Store for CountingStore {
    fn location(&self) -> &str {
        self.directory.location()
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn read<'a>(&'a self, name: &'a str) -> Pending<'a, Option<StoredFile>> {
        Box::pin(async move {
            let file = self.directory.read(name).await?;
            self.read_byte_count.fetch_add(file.as_ref().map_or(0, |file| file.bytes.len()), Relaxed);
            Ok(file)
        })
    }

    fn read_start<'a>(&'a self, name: &'a str, length: usize) -> Pending<'a, Option<Bytes>> {
        self.read_byte_count.fetch_add(length, Relaxed);
        self.directory.read_start(name, length)
    }

    fn read_stamp<'a>(&'a self, name: &'a str) -> Pending<'a, Option<Stamp>> {
        self.directory.read_stamp(name)
    }

    fn write<'a>(&'a self, write: Write<'a>) -> Pending<'a, Written> {
        self.directory.write(write)
    }

    fn delete<'a>(&'a self, name: &'a str) -> Pending<'a, ()> {
        self.directory.delete(name)
    }

    fn list(&self) -> Pending<'_, Vec<String>> {
        self.directory.list()
    }
}

#[test]
fn save_of_one_changed_object_reads_under_a_tenth_of_the_file() {
    let directory = tempfile::tempdir().unwrap();
    let read_byte_count = Arc::new(AtomicUsize::new(0));
    let open_saves = || {
        let directory = DirectoryStore::open(&directory).unwrap();
        Saves::in_store(CountingStore { directory, read_byte_count: read_byte_count.clone() })
    };
    let change_and_save = |saves: &Saves, world: &mut World| {
        world.get_current_level_mut().spawn(7u64);
        read_byte_count.store(0, Relaxed);
        let file_size = saves.start_save("quick", world.snapshot()).wait().unwrap().bytes as usize;
        let read_size = read_byte_count.load(Relaxed);
        assert!(read_size < file_size / 10, "read {read_size} of {file_size} bytes");
    };
    let registry = Registry::default().table::<u64>("numbers");
    let mut world = World::new(&registry);
    for level_number in 0..2000u64 {
        world.enter(&format!("level {level_number}")).unwrap().spawn(level_number);
    }
    let saves = open_saves();
    for _ in 0..5 {
        change_and_save(&saves, &mut world);
    }

    let saves = open_saves();
    let mut world = saves.load_world("quick", &registry).unwrap();
    change_and_save(&saves, &mut world);
    let reasons = saves.list_history("quick").unwrap().into_iter().map(|entry| entry.reason);
    assert_eq!(Vec::from_iter(reasons), [RetentionReason::Backup; 3]);
}

fn flip_middle_byte(path: &Path) {
    let mut bytes = fs::read(path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(path, bytes).unwrap();
}

fn flip_middle_byte_and_restore_time(path: &Path) {
    let modified_at = fs::metadata(path).unwrap().modified().unwrap();
    // The status change time must advance, and some kernels update their clock only every 10 ms.
    std::thread::sleep(std::time::Duration::from_millis(25));
    flip_middle_byte(path);
    File::options().write(true).open(path).unwrap().set_modified(modified_at).unwrap();
}

#[test]
fn damage_to_the_body_of_a_large_file_never_displaces_the_last_good_backup() {
    let mut cases = vec![("overwritten at once", flip_middle_byte as fn(&Path))];
    if cfg!(unix) {
        cases.push(("modification time restored", flip_middle_byte_and_restore_time));
    }
    let generate_value = |seed| {
        let mut rng = Rng::with_seed(seed);
        Vec::from_iter((0..50_000).map(|_| rng.u32(..)))
    };
    for (case, damage_file) in cases {
        for is_loaded_first in [false, true] {
            let directory = tempfile::tempdir().unwrap();
            let path = directory.path().join("quick.save");
            let saves = Saves::open(&directory).unwrap().with_backups(1);
            saves.save("quick", &generate_value(1)).unwrap();
            saves.save("quick", &generate_value(2)).unwrap();
            if is_loaded_first {
                saves.load::<Vec<u32>>("quick").unwrap();
            }
            for seed in 3..6 {
                damage_file(&path);
                saves.save("quick", &generate_value(seed)).unwrap();
            }
            damage_file(&path);
            assert!(saves.recover::<Vec<u32>>("quick").unwrap().value == generate_value(1), "{case}");
        }
    }
}
