//! Tests of how `Saves` reports files that are not saves and panics in background jobs, and of its
//! independence from rayon's global pool.
//!
//! A *slot* is a named save: `quick` is the file `quick.save`. A slot's file without the magic bytes counts
//! as damaged, so that an earlier file can be recovered. The same bytes from the caller are
//! `Error::NotASave`.

use std::sync::mpsc;
use std::time::Duration;

use super::setup::Saves;
use crate::error::{Damage, Error};
use crate::file::{FileSettings, SaveFile, from_bytes, to_bytes};
use crate::slots::RetentionReason;
use crate::store::MemoryStore;
use crate::world::{Registry, World};

const TIMEOUT: Duration = Duration::from_secs(60);

/// Runs `test` on another thread, and panics if it fails or exceeds `TIMEOUT`.
fn run_with_timeout(test: impl FnOnce() + Send + 'static) {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        test();
        _ = sender.send(());
    });
    receiver.recv_timeout(TIMEOUT).expect("the test must finish");
}

#[test]
fn bytes_without_magic_are_not_a_save() {
    let saves = Saves::in_store(MemoryStore::default());
    let registry = Registry::default();
    for bytes in [&b""[..], b"junk", &[0; 100]] {
        assert!(matches!(from_bytes::<u32>(bytes), Err(Error::NotASave)));
        assert!(matches!(SaveFile::open(bytes.to_vec(), &FileSettings::default()), Err(Error::NotASave)));
        assert!(matches!(World::from_bytes(bytes, &registry), Err(Error::NotASave)));
        assert!(matches!(saves.import("quick", bytes.to_vec()), Err(Error::NotASave)));
    }
    assert!(matches!(World::from_text("hello", &registry), Err(Error::NotASave)));
}

#[test]
fn save_truncated_inside_its_header_is_damaged() {
    let result = from_bytes::<u32>(&to_bytes(&1).unwrap()[..20]);
    assert!(matches!(result, Err(Error::Damaged { damage: Damage::TruncatedHeader { size: 20 }, .. })));
}

#[test]
fn slot_file_without_magic_is_damaged_and_recoverable() {
    let directory = tempfile::tempdir().unwrap();
    let saves = Saves::open(&directory).unwrap();
    saves.save("quick", &1).unwrap();
    saves.save("quick", &2).unwrap();
    std::fs::write(directory.path().join("quick.save"), "junk").unwrap();

    let error = saves.load::<u32>("quick").unwrap_err();
    assert!(matches!(error, Error::Damaged { damage: Damage::NotASave, good_backup: Some(_), .. }));
    assert!(error.to_string().contains("it is not a save file"), "{error}");
    assert_eq!(saves.recover::<u32>("quick").unwrap().value, 1);
    assert_eq!(saves.list_history("quick").unwrap()[0].reason, RetentionReason::Damaged);
}

#[cfg(not(feature = "encryption"))]
#[test]
fn encrypted_file_needs_key_without_the_encryption_feature() {
    let bytes = &include_bytes!("../../tests/frozen/encrypted.save")[..];
    assert!(matches!(SaveFile::open(bytes, &FileSettings::default()), Err(Error::NeedsKey)));
}

#[test]
fn panic_in_a_dropped_task_is_reported_with_its_message() {
    run_with_timeout(|| {
        let saves = Saves::in_store(MemoryStore::default());
        for is_dropped_after_job in [false, true] {
            let task = saves.start::<(), _>(async |_| panic!("no hero"));
            if is_dropped_after_job {
                saves.finish().unwrap();
                assert_eq!(task.progress(), 1.0);
            }
            drop(task);
            let error = saves.finish().unwrap_err();
            assert!(matches!(error, Error::Panicked { message: Some(message) } if message == "no hero"));
        }
    });
}

#[test]
fn world_save_finishes_while_every_thread_of_the_global_rayon_pool_waits_for_one() {
    run_with_timeout(|| {
        let registry = Registry::default().global::<u32>("gold").global::<u64>("score");
        rayon::broadcast(|_| {
            let saves = Saves::in_store(MemoryStore::default());
            saves.start_save("quick", World::new(&registry).snapshot()).wait().unwrap();
        });
    });
}
