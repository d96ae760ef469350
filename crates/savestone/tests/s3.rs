//! Tests `S3Store` against SeaweedFS, MinIO and Garage, which `local_s3` starts on loopback.
//!
//! The server programs must be on `PATH`.
//!
//! Each store is one key prefix. A *slot* is a named save: `quick` is the object `quick.save`, and its
//! *retained files* are earlier versions beside it. A save is a conditional write, which gives
//! `Error::Conflict` if the slot has changed since that `Saves` loaded or saved it. A *legacy* key is one
//! that Savestone 0.1.0 wrote, without escaping the prefix. Garage ignores conditions, so the store must
//! refuse to write to it.

use std::io::{ErrorKind, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

use local_s3::{Server, ServerKind};
use savestone::store::object_store::aws::AmazonS3Builder;
use savestone::store::object_store::path::Path;
use savestone::store::object_store::{ObjectStoreExt, RetryConfig};
use savestone::store::{self, Expected, Pending, S3Store, Store, StoredFile, Written};
use savestone::{Error, Saves};

const SOCKET_TIMEOUT: Duration = Duration::from_secs(120);
const BARRIER_TIMEOUT: Duration = Duration::from_secs(600);

fn configure_client(server: &Server) -> AmazonS3Builder {
    let variables = server.get_client_variables().into_iter();
    variables.fold(AmazonS3Builder::new(), |builder, (key, value)| {
        builder.with_config(key.to_lowercase().parse().unwrap(), value)
    })
}

fn open_store(client: AmazonS3Builder, prefix: &str) -> S3Store {
    S3Store::new(client.build().unwrap()).within(prefix).unwrap()
}

fn disable_retries() -> RetryConfig {
    RetryConfig { max_retries: 0, ..RetryConfig::default() }
}

/// Writes `value` under the verbatim `key`, as Savestone 0.1.0 did.
fn write_legacy_file(server: &Server, key: &str, value: &str) {
    let bucket = configure_client(server).build().unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime
        .block_on(bucket.put(&Path::parse(key).unwrap(), savestone::to_bytes(value).unwrap().into()))
        .unwrap();
}

fn check_server(kind: ServerKind) {
    let server = &Server::start(kind);
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(savestone::testing::check_store(|| open_store(configure_client(server), "suite")));
    check_player_prefixes_are_isolated(server);
    check_legacy_keys_are_found(server);
    check_paginated_listing(server);
    check_lost_response_is_not_a_conflict(server);
    check_retry_is_not_reapplied_after_another_writer_restores_the_old_value(server);
    check_delete_and_rename_preserve_a_concurrent_save(server);
}

#[test]
fn seaweedfs_passes_all_checks() {
    check_server(ServerKind::SeaweedFs);
}

#[test]
fn minio_passes_all_checks() {
    check_server(ServerKind::Minio);
}

#[test]
fn garage_rejects_writes_but_allows_reads() {
    let server = &Server::start(ServerKind::Garage);
    write_legacy_file(server, "player/quick.save", "legacy");
    let player = open_store(configure_client(server), "player");
    let saves = Saves::in_store(player.clone());
    assert_eq!(saves.load::<String>("quick").unwrap(), "legacy");
    for result in [saves.save("quick", "new"), saves.save("other", "new"), saves.delete("quick")] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains("the server ignores If-None-Match"), "{message}");
    }
    assert_eq!(pollster::block_on(player.list()).unwrap(), ["quick.save"]);
    assert_eq!(saves.load::<String>("quick").unwrap(), "legacy");
}

#[test]
fn every_call_times_out_on_an_unresponsive_server() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let builder = AmazonS3Builder::new()
        .with_endpoint(format!("http://{}", listener.local_addr().unwrap()))
        .with_allow_http(true)
        .with_bucket_name("saves")
        .with_access_key_id("tests")
        .with_secret_access_key("tests");
    let store =
        S3Store::new(builder.build().unwrap()).with_timeout(Duration::from_millis(50)).within("Ann").unwrap();
    let saves = Saves::in_store(store.clone());
    let results = [
        saves.save("quick", &1),
        saves.load::<u32>("quick").map(drop),
        saves.list().map(drop),
        saves.delete("quick"),
        saves.rename("quick", "slow"),
    ];
    for result in results {
        assert!(
            matches!(&result, Err(Error::Store { error, .. }) if error.kind() == ErrorKind::TimedOut),
            "{result:?}"
        );
    }
    let write = store::Write::new("a", &[], Expected::Nothing);
    assert_eq!(pollster::block_on(store.write(write)).unwrap_err().kind(), ErrorKind::TimedOut);
    assert_eq!(pollster::block_on(store.delete("a")).unwrap_err().kind(), ErrorKind::TimedOut);
}

fn check_player_prefixes_are_isolated(server: &Server) {
    let players = open_store(configure_client(server), "players");
    let names = [
        "ann",
        "Ann",
        "ann2",
        "ann/quick.save",
        "ann%2Fquick.save",
        "..",
        ".",
        "安",
        "Ann\\",
        "\\Ann",
        "Ann\\.",
        "x\\..\\Ann",
        "Ann\\chest",
        "Ann%5C",
        "\\",
        ".uploads",
        "Ann.versions",
        "Ann%2Eversions",
    ];
    let open_player = |name| Saves::in_store(players.within(name).unwrap());
    let chest = Saves::in_store(players.within("Ann").unwrap().within("chest").unwrap());
    chest.save("quick", "the chest").unwrap();
    for name in names {
        let saves = open_player(name);
        assert!(
            matches!(saves.load::<String>("quick"), Err(Error::NotFound { .. })),
            "{name:?} resolved to another player's file"
        );
        saves.save("quick", name).unwrap();
    }
    for name in names {
        let saves = open_player(name);
        assert_eq!((saves.list().unwrap().len(), &*saves.load::<String>("quick").unwrap()), (1, name));
    }
    assert_eq!(chest.load::<String>("quick").unwrap(), "the chest");
    assert!(matches!(players.within(""), Err(Error::BadName { .. })));
    assert!(matches!(open_player("ann").save("quick", "a new game"), Err(Error::Conflict { .. })));
    open_player("ann").overwriting().save("quick", "a new game").unwrap();
}

fn check_legacy_keys_are_found(server: &Server) {
    let players = open_store(configure_client(server), "legacy");
    let open_player = |name| Saves::in_store(players.within(name).unwrap());
    for name in ["Ann", "DOMAIN\\Bob", "Cy.versions", "Di #1?"] {
        write_legacy_file(server, &format!("legacy/{name}/quick.save"), name);
        let saves = open_player(name);
        assert_eq!(saves.load::<String>("quick").unwrap(), name);
        saves.save("quick", "later").unwrap();
        assert_eq!(open_player(name).load::<String>("quick").unwrap(), "later");
        saves.delete("quick").unwrap();
        assert!(matches!(open_player(name).load::<String>("quick"), Err(Error::NotFound { .. })), "{name:?}");
    }
    for key in ["Eve/quick.save", "Eve/chest/quick.save", "Eve/chest/quick.save.2-00000000000000ab.backup"] {
        write_legacy_file(server, &format!("legacy/{key}"), "Eve's");
    }
    for name in ["Eve\\", "\\Eve", "Eve\\.", "Eve\\chest"] {
        assert!(matches!(open_player(name).load::<String>("quick"), Err(Error::NotFound { .. })), "{name:?}");
    }
}

/// Passes calls on to a store, but first runs `concurrent_write` when `quick.save` is about to be written or
/// deleted.
struct RacingStore {
    inner: S3Store,
    concurrent_write: Mutex<Option<Box<dyn FnOnce() + Send>>>,
}

impl RacingStore {
    fn run_concurrent_write(&self, name: &str) {
        if name != "quick.save" {
            return;
        }
        if let Some(concurrent_write) = self.concurrent_write.lock().unwrap().take() {
            concurrent_write();
        }
    }
}

/// It does not override `is_shared`, as a third party's network store may not.
impl Store for RacingStore {
    fn location(&self) -> &str {
        self.inner.location()
    }

    fn read<'a>(&'a self, name: &'a str) -> Pending<'a, Option<StoredFile>> {
        self.inner.read(name)
    }

    fn write<'a>(&'a self, write: store::Write<'a>) -> Pending<'a, Written> {
        self.run_concurrent_write(write.name);
        self.inner.write(write)
    }

    fn delete<'a>(&'a self, name: &'a str) -> Pending<'a, ()> {
        self.run_concurrent_write(name);
        self.inner.delete(name)
    }

    fn list(&self) -> Pending<'_, Vec<String>> {
        self.inner.list()
    }
}

fn check_delete_and_rename_preserve_a_concurrent_save(server: &Server) {
    let operations: [fn(&Saves) -> savestone::Result<()>; 2] =
        [|saves| saves.delete("quick"), |saves| saves.rename("quick", "slow")];
    for (case, operation) in operations.into_iter().enumerate() {
        let inner = open_store(configure_client(server), &format!("racing {case}"));
        let writer = Saves::in_store(inner.clone());
        for value in 1..=2u32 {
            writer.save("quick", &value).unwrap();
        }
        let concurrent_writer = writer.clone();
        let concurrent_write = move || concurrent_writer.save("quick", &3u32).unwrap();
        let racing = RacingStore { inner, concurrent_write: Mutex::new(Some(Box::new(concurrent_write))) };
        let result = operation(&Saves::in_store(racing));
        assert!(matches!(result, Err(Error::Conflict { .. })), "case {case}: {result:?}");
        assert_eq!(writer.load::<u32>("quick").unwrap(), 3);
        let slots = writer.list().unwrap();
        assert_eq!(
            Vec::from_iter(slots.iter().map(|slot| (&*slot.name, slot.retained_files.len()))),
            [("quick", 2)]
        );

        let stale = Saves::in_store(open_store(configure_client(server), &format!("racing {case}")));
        stale.load::<u32>("quick").unwrap();
        operation(&writer).unwrap();
        assert!(
            matches!(stale.save("quick", &4u32), Err(Error::Conflict { .. })),
            "a stale save recreated the deleted slot"
        );
    }
}

fn check_paginated_listing(server: &Server) {
    // One page of an S3 listing has at most 1,000 keys.
    const FILE_COUNT: u32 = 1100;
    let bucket = configure_client(server).build().unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    for number in 1..=FILE_COUNT {
        let key = format!("paged/quick.save.{number}.kept").into();
        runtime.block_on(bucket.put(&key, savestone::to_bytes(&number).unwrap().into())).unwrap();
    }
    let saves = Saves::in_store(open_store(configure_client(server), "paged"));
    assert_eq!(saves.list().unwrap()[0].retained_files.len(), FILE_COUNT as usize);
    assert_eq!(saves.recover::<u32>("quick").unwrap().value, FILE_COUNT);
}

/// Starts a TCP proxy to `server`, and returns a client that connects through it.
///
/// When the server responds to the first conditional write, the proxy calls `on_write_applied`, sends
/// `fake_response` instead of the real response, and closes the connection.
fn start_faulty_proxy(
    server: &Server,
    fake_response: &'static str,
    on_write_applied: impl FnOnce() + Send + 'static,
) -> AmazonS3Builder {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let server_port = server.get_port();
    let unclaimed_callback = Arc::new(Mutex::new(Some(on_write_applied)));
    thread::spawn(move || {
        for from_client in listener.incoming().flatten() {
            let to_server = TcpStream::connect(("127.0.0.1", server_port)).unwrap();
            for socket in [&from_client, &to_server] {
                socket.set_read_timeout(Some(SOCKET_TIMEOUT)).unwrap();
                socket.set_write_timeout(Some(SOCKET_TIMEOUT)).unwrap();
            }
            let to_client = from_client.try_clone().unwrap();
            let from_server = to_server.try_clone().unwrap();
            // The connection that carries the first conditional write claims the callback.
            let claimed_callback = Arc::new(Mutex::new(None));
            let claim_callback = {
                let claimed_callback = claimed_callback.clone();
                let unclaimed_callback = unclaimed_callback.clone();
                move || *claimed_callback.lock().unwrap() = unclaimed_callback.lock().unwrap().take()
            };
            thread::spawn(move || forward_requests(from_client, to_server, claim_callback));
            thread::spawn(move || {
                forward_responses(from_server, to_client, &claimed_callback, fake_response)
            });
        }
    });
    configure_client(server).with_endpoint(endpoint)
}

/// Calls `on_conditional_write` before forwarding each request with an `If-*` header, except the store's
/// probe.
fn forward_requests(mut from_client: TcpStream, mut to_server: TcpStream, on_conditional_write: impl Fn()) {
    let mut buffer = [0; 8192];
    while let Ok(byte_count @ 1..) = from_client.read(&mut buffer) {
        let request = String::from_utf8_lossy(&buffer[..byte_count]);
        if request.contains("\r\nif-") && !request.contains(".savestone-probe") {
            on_conditional_write();
        }
        _ = to_server.write_all(&buffer[..byte_count]);
    }
}

/// Forwards responses until `callback` is set. Then calls it, and replaces the response with `fake_response`.
fn forward_responses(
    mut from_server: TcpStream,
    mut to_client: TcpStream,
    callback: &Mutex<Option<impl FnOnce()>>,
    fake_response: &str,
) {
    let mut buffer = [0; 8192];
    while let Ok(byte_count @ 1..) = from_server.read(&mut buffer) {
        if let Some(callback) = callback.lock().unwrap().take() {
            callback();
            _ = to_client.write_all(fake_response.as_bytes());
            break;
        }
        _ = to_client.write_all(&buffer[..byte_count]);
    }
    _ = to_client.shutdown(Shutdown::Both);
}

const SLOW_DOWN_RESPONSE: &str = "HTTP/1.1 503 Slow Down\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

fn check_retry_is_not_reapplied_after_another_writer_restores_the_old_value(server: &Server) {
    let direct = Saves::in_store(open_store(configure_client(server), "purse"));
    direct.save("gold", &100).unwrap();
    let other = direct.clone();
    let spend = move || other.save("gold", &(other.load::<i32>("gold").unwrap() - 50)).unwrap();
    let saves = Saves::in_store(open_store(start_faulty_proxy(server, SLOW_DOWN_RESPONSE, spend), "purse"));
    saves.save("gold", &(saves.load::<i32>("gold").unwrap() + 50)).unwrap();
    // 100 + 50 - 50. If the retry applied the first write again, the value would be 150.
    assert_eq!(direct.load::<i32>("gold").unwrap(), 100);
}

fn check_lost_response_is_not_a_conflict(server: &Server) {
    // After a 503 the client retries, and the precondition then fails because its first attempt was applied.
    let responses = ["", SLOW_DOWN_RESPONSE];
    for (case, (response, is_new)) in
        responses.into_iter().flat_map(|response| [(response, true), (response, false)]).enumerate()
    {
        let prefix = format!("lost {case}");
        let direct = Saves::in_store(open_store(configure_client(server), &prefix));
        let other = direct.clone();
        let increment_value =
            move || other.save("quick", &(other.load::<u32>("quick").unwrap() + 1)).unwrap();
        let saves =
            Saves::in_store(open_store(start_faulty_proxy(server, response, increment_value), &prefix));
        if !is_new {
            direct.save("quick", &0).unwrap();
            saves.load::<u32>("quick").unwrap();
        }
        saves.save("quick", &10).unwrap();
        assert_eq!(direct.load::<u32>("quick").unwrap(), 11, "case {case}");
        assert!(matches!(saves.save("quick", &20), Err(Error::Conflict { .. })));
    }
}

/// A reusable barrier whose `wait` panics after `BARRIER_TIMEOUT`, so one failed thread cannot hang the test.
struct TimedBarrier {
    thread_count: usize,
    /// The total number of calls of `wait`.
    wait_count: Mutex<usize>,
    condition: Condvar,
}

impl TimedBarrier {
    fn new(thread_count: usize) -> Self {
        Self { thread_count, wait_count: Mutex::new(0), condition: Condvar::new() }
    }

    fn wait(&self) {
        let mut wait_count = self.wait_count.lock().unwrap();
        *wait_count += 1;
        let release_count = wait_count.next_multiple_of(self.thread_count);
        self.condition.notify_all();
        let (_guard, result) = self
            .condition
            .wait_timeout_while(wait_count, BARRIER_TIMEOUT, |count| *count < release_count)
            .unwrap();
        assert!(!result.timed_out(), "a thread did not reach the barrier within {BARRIER_TIMEOUT:?}");
    }
}

/// In each round, every writer loads the list of winners and saves it with its own entry appended. No more
/// than one save of a round may succeed. The server is killed and restarted in round 50.
///
/// The test takes ten minutes, mostly idle, because SeaweedFS spaces concurrent writes of one key a second
/// apart. `cargo xtask ci` selects it by the prefix `eight_writers`.
#[test]
fn eight_writers_race_through_a_restart() {
    let mut server = Server::start(ServerKind::SeaweedFs);
    let barrier = &TimedBarrier::new(9);
    let retrying_client = configure_client(&server);
    let writers = Vec::from_iter((0..8).map(|_| configure_client(&server).with_retry(disable_retries())));
    let load_with_retries = |saves: &Saves| {
        for _ in 0..1200 {
            match saves.load::<Vec<(u32, usize)>>("race") {
                Err(Error::Store { .. }) => thread::sleep(Duration::from_millis(100)),
                loaded => return loaded,
            }
        }
        saves.load("race")
    };
    let observer = Saves::in_store(open_store(retrying_client, "race"));
    observer.save("race", &[(0, 0); 0]).unwrap();
    let mut outcomes: Vec<_> = thread::scope(|scope| {
        let spawn_writer = |(writer, client)| {
            let saves = Saves::in_store(open_store(client, "race"));
            scope.spawn(move || {
                Vec::from_iter((0..100).map(|round| {
                    let winners = load_with_retries(&saves);
                    barrier.wait();
                    let saved = winners
                        .and_then(|winners| saves.save("race", &[winners, vec![(round, writer)]].concat()));
                    barrier.wait();
                    ((round, writer), saved)
                }))
            })
        };
        let writers = Vec::from_iter(writers.into_iter().enumerate().map(spawn_writer));
        for round in 0..100 {
            barrier.wait();
            if round == 50 {
                // The delay lets the writes start before the server is killed.
                thread::sleep(Duration::from_millis(5));
                server.kill();
                server.resume();
            }
            barrier.wait();
        }
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    outcomes.sort_by_key(|(entry, _)| *entry);
    let winners = load_with_retries(&observer).unwrap();
    assert!(winners.is_sorted_by(|a, b| a.0 < b.0), "a round has two winners: {winners:?}");
    for (entry, outcome) in &outcomes {
        match outcome {
            Ok(()) => assert!(winners.contains(entry), "the confirmed save {entry:?} is lost"),
            Err(Error::Conflict { .. }) => {
                assert!(
                    !winners.contains(entry),
                    "{entry:?} was stored, but its save returned `Error::Conflict`"
                )
            }
            Err(error) => {
                assert!(matches!(error, Error::Store { .. }), "{entry:?}: {error}")
            }
        }
    }
    // The server restart may fail every save in a few of the 100 rounds.
    assert!(winners.len() >= 95, "only {} rounds had a winner", winners.len());
}
