//! Tests the background job queue: ordering, superseded saves, error reporting, and flushing on drop.
//!
//! `start_save` queues a `Snapshot` (a captured value) for a *slot* (a named save), and returns a `Task`. A
//! queued save is *superseded*, and not written, if the same game saves to that slot again before it starts.
//! `start_playthrough` begins a new game, whose saves supersede none of the old game's.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use savestone::store::MemoryStore;
use savestone::{Error, Saves, Snapshot};
use serde::{Serialize, Serializer};

const TIMEOUT: Duration = Duration::from_secs(60);

/// A value whose serialization blocks until `release` receives a message. It panics if the sender is dropped.
struct BlockingValue {
    started: Sender<()>,
    release: Mutex<Receiver<()>>,
}

impl Serialize for BlockingValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.started.send(()).unwrap();
        self.release.lock().unwrap().recv_timeout(TIMEOUT).unwrap();
        serializer.serialize_unit()
    }
}

/// Blocks the background thread of `saves`. A message on the returned sender unblocks it; dropping the sender
/// makes the blocking save panic.
fn block_queue(saves: &Saves) -> Sender<()> {
    let (started_sender, started_receiver) = channel();
    let (release_sender, release_receiver) = channel();
    let value = BlockingValue { started: started_sender, release: Mutex::new(release_receiver) };
    drop(saves.start_save("blocking", Snapshot::of(value)));
    started_receiver.recv_timeout(TIMEOUT).expect("the blocking save did not start");
    release_sender
}

/// Serializes as its number. The strong count of the `Arc` shows how many instances are alive.
struct CountedValue(u32, #[allow(dead_code, reason = "only its strong count is read")] Arc<()>);

impl Serialize for CountedValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

#[test]
fn queue_retains_up_to_eight_snapshots_and_load_reads_the_preceding_save() {
    let saves = Saves::in_store(MemoryStore::default());
    let instance_counter = Arc::new(());
    let release = block_queue(&saves);
    let tasks: Vec<_> = (0..100)
        .map(|tick| saves.start_save("quick", Snapshot::of(CountedValue(tick, instance_counter.clone()))))
        .collect();
    // `instance_counter` itself, and at most 8 queued snapshots.
    assert!(Arc::strong_count(&instance_counter) <= 1 + 8, "{}", Arc::strong_count(&instance_counter));
    let load = saves.start_load::<u32>("quick").poll().unwrap_err();
    assert_eq!(load.progress(), 0.0);
    drop(saves.start_save("quick", Snapshot::of(100)));
    release.send(()).unwrap();
    assert_eq!((saves.load::<u32>("quick").unwrap(), load.progress()), (100, 1.0));
    assert_eq!(load.wait().unwrap(), 99);
    for task in tasks {
        assert_eq!(task.wait().unwrap().slot, "quick");
    }
}

#[test]
fn every_failure_is_reported_by_its_task_or_by_finish() {
    let saves = Saves::in_store(MemoryStore::default());
    let release = block_queue(&saves);
    let [superseded, last] = [1, 2].map(|value| saves.start_save("a/b", Snapshot::of(value)));
    drop(release);
    assert!(matches!(last.wait(), Err(Error::BadName { .. })));
    assert!(superseded.wait().unwrap_err().to_string().contains("cannot be the name"));
    assert_eq!(saves.finish().unwrap_err().to_string(), "the game's own code panicked");
    saves.finish().unwrap();
}

#[test]
fn dropping_saves_completes_queued_jobs() {
    let store = MemoryStore::default();
    let saves = Saves::in_store(store.clone());
    for slot in 0..30 {
        drop(saves.start_save(&slot.to_string(), Snapshot::of(vec![slot; 10_000])));
    }
    drop(saves);
    assert_eq!(Saves::in_store(store).list().unwrap().len(), 30);
}

/// Serializes as its number, or fails, or panics.
#[derive(Clone, Copy)]
enum Outcome {
    Number(u32),
    Error,
    Panic,
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) => number.serialize(serializer),
            Self::Error => Err(serde::ser::Error::custom("it cannot be serialized")),
            Self::Panic => panic!("in `Serialize`"),
        }
    }
}

#[test]
fn queued_save_is_written_if_those_that_supersede_it_cannot_be_serialized() {
    let bad_snapshots: [fn() -> Snapshot; 4] = [
        || Snapshot::of(Outcome::Error),
        || Snapshot::of(Outcome::Panic),
        || Snapshot::of(Outcome::Number(0)).fields(&Outcome::Error),
        || Snapshot::of(Outcome::Number(0)).thumbnail_with(|| panic!("in the thumbnail")),
    ];
    for (good_count, bad_count) in [(1, 1), (3, 2), (20, 20)] {
        for (case, make_bad_snapshot) in bad_snapshots.iter().enumerate() {
            let saves = Saves::in_store(MemoryStore::default());
            let release = block_queue(&saves);
            let start_good_save = |number| saves.start_save("quick", Snapshot::of(Outcome::Number(number)));
            let good_tasks = Vec::from_iter((1..=good_count).map(start_good_save));
            let bad_tasks =
                Vec::from_iter((0..bad_count).map(|_| saves.start_save("quick", make_bad_snapshot())));
            release.send(()).unwrap();
            assert_eq!(saves.load::<u32>("quick").unwrap(), good_count, "case {case}");
            assert!(good_tasks.into_iter().all(|task| task.wait().is_ok()), "case {case}");
            assert!(bad_tasks.into_iter().all(|task| task.wait().is_err()), "case {case}");
        }
    }
}

#[test]
fn new_game_does_not_supersede_the_queued_autosave_of_the_old_one() {
    let saves = Saves::in_store(MemoryStore::default());
    let release = block_queue(&saves);
    let tasks = [50u32, 1].map(|hours| {
        saves.start_playthrough();
        saves.start_autosave(Snapshot::of(hours))
    });
    release.send(()).unwrap();
    assert_eq!(tasks.map(|task| saves.load::<u32>(&task.wait().unwrap().slot).unwrap()), [50, 1]);
}
