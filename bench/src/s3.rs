//! The `s3` suite: 1,000 players each load and save on a local SeaweedFS server.
//!
//! The baseline makes the same requests directly through `object_store`.
//!
//! SeaweedFS is an S3-compatible server. Each player has a key prefix with one *slot* (a named save),
//! `quick`, whose three previous files are kept as backups. In a *round*, every player is served once.
//! `targets` collects the pass or fail result of the comparison.

use std::sync::Arc;

use savestone::Saves;
use savestone::store::object_store::aws::{AmazonS3, AmazonS3Builder};
use savestone::store::object_store::{ObjectStore, ObjectStoreExt, PutMode, UpdateVersion, path::Path};
use savestone::store::{Bytes, S3Store};
use tokio::runtime::Runtime;
use tokio::task::JoinSet;

use crate::reference_world::{World, generate_world};
use crate::targets::Targets;
use crate::timing::{compute_median, measure_ms};

const PLAYER_COUNT: usize = 1000;
const MAX_CONCURRENT_PLAYERS: usize = 32;
/// After these rounds every slot has its maximum number of backups, so each save also deletes one.
const WARMUP_ROUNDS: usize = 4;
const TIMED_ROUNDS: usize = 7;

/// Loads the player's world, or starts from `initial_world`, then modifies and saves it.
async fn serve_with_savestone(store: S3Store, initial_world: Option<Arc<World>>) {
    let saves = Saves::in_store(store);
    let mut world = match initial_world {
        Some(initial_world) => World::clone(&initial_world),
        None => saves.load_async("quick").await.unwrap(),
    };
    world.shots[0].seconds_left += 1.0;
    saves.save_async("quick", &world).await.unwrap();
}

/// Makes the requests of one load and one save. `file` is already encoded, and nothing is decoded or
/// verified.
async fn serve_with_object_store(bucket: AmazonS3, prefix: Path, round: usize, file: Bytes) {
    let slot = prefix.clone().join("quick.save");
    let backup = |number: usize| prefix.clone().join(format!("quick.save.{number}-0123456789abcdef.backup"));
    if round == 0 {
        bucket.put_opts(&slot, file.into(), PutMode::Create.into()).await.unwrap();
        return;
    }
    let read = async || {
        bucket.list_with_delimiter(Some(&prefix)).await.unwrap();
        let response = bucket.get(&slot).await.unwrap();
        (UpdateVersion { e_tag: response.meta.e_tag.clone(), version: None }, response.bytes().await.unwrap())
    };
    read().await;
    let (version, old) = read().await;
    bucket.put(&backup(round), old.into()).await.unwrap();
    bucket.put_opts(&slot, file.into(), PutMode::Update(version).into()).await.unwrap();
    if round >= WARMUP_ROUNDS {
        bucket.delete(&backup(round - 3)).await.unwrap();
    }
}

/// Runs `serve_player` for every player, `MAX_CONCURRENT_PLAYERS` at a time, and returns the throughput.
fn measure_players_per_second<F: Future<Output = ()> + Send + 'static>(
    runtime: &Runtime,
    serve_player: impl Fn(usize) -> F,
) -> f64 {
    let serve_all = async {
        let mut running = JoinSet::new();
        for player in 0..PLAYER_COUNT {
            if running.len() == MAX_CONCURRENT_PLAYERS {
                running.join_next().await.unwrap().unwrap();
            }
            running.spawn(serve_player(player));
        }
        running.join_all().await;
    };
    PLAYER_COUNT as f64 * 1e3 / measure_ms(|| runtime.block_on(serve_all)).0
}

pub fn run_suite(targets: &mut Targets) {
    let server = local_s3::Server::start(local_s3::ServerKind::SeaweedFs);
    let runtime = Runtime::new().unwrap();
    let create_client = || {
        let mut builder = AmazonS3Builder::new();
        for (key, value) in server.get_client_variables() {
            builder = builder.with_config(key.to_lowercase().parse().unwrap(), value);
        }
        builder.build().unwrap()
    };
    let store = S3Store::new(create_client()).within("ours").unwrap();
    let bucket = create_client();
    let world = Arc::new(generate_world(1000, 1));
    let file = Bytes::from(savestone::to_bytes(&*world).unwrap());
    println!(
        "{PLAYER_COUNT} players, {MAX_CONCURRENT_PLAYERS} at once, each with a save of {} bytes",
        file.len()
    );
    println!(
        "a load is 2 requests (list, get); a save is 5 (list, get, put the backup, put, delete the oldest)"
    );
    let mut ratios = Vec::new();
    for round in 0..WARMUP_ROUNDS + TIMED_ROUNDS {
        let measure_savestone = || {
            measure_players_per_second(&runtime, |player| {
                let initial_world = if round == 0 { Some(world.clone()) } else { None };
                serve_with_savestone(store.within(&player.to_string()).unwrap(), initial_world)
            })
        };
        let measure_baseline = || {
            measure_players_per_second(&runtime, |player| {
                serve_with_object_store(bucket.clone(), format!("bare/{player}").into(), round, file.clone())
            })
        };
        // The server slows down as it stores more objects, so the order alternates.
        let savestone_rate;
        let baseline_rate;
        if round % 2 == 0 {
            baseline_rate = measure_baseline();
            savestone_rate = measure_savestone();
        } else {
            savestone_rate = measure_savestone();
            baseline_rate = measure_baseline();
        }
        if round >= WARMUP_ROUNDS {
            println!(
                "players who load and save, a second: Savestone {savestone_rate:.0}, bare {baseline_rate:.0}"
            );
            ratios.push(savestone_rate / baseline_rate);
        }
    }
    targets.check_min("of the rate of bare object_store", compute_median(ratios), 0.8);
}
