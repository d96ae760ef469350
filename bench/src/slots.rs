//! The `slots` suite: compares durable saves, loads and file sizes of plain structs with every peer.
//!
//! A *slot* is a named save, and a save is *durable* once it is fsynced. A *peer* is another serialization
//! library combined with a compressor, and a *backend* is a peer or Savestone. A *workload* is a generated
//! data set, of which `World` is the main one. `directory` receives the save files, and `targets` collects
//! the pass or fail result of each threshold, and the panels of the chart.

use std::path::Path;
use std::process::Command;

use savestone::Saves;

use crate::chart::Panel;
use crate::peers::{self, Peer, SaveBackend, Workload};
use crate::reference_world::{World, generate_world};
use crate::targets::Targets;
use crate::timing::{compute_median, measure_ms, trim_heap};
use crate::workloads;

impl Workload for World {}
impl Workload for workloads::Terrain {}
impl Workload for workloads::Journal {}
impl Workload for workloads::Empire {}
impl Workload for workloads::Replay {}

const SEED: u64 = 1;

/// The median times of one backend in milliseconds, and its file size in bytes.
pub struct Row {
    name: String,
    pub save_ms: f64,
    pub load_ms: f64,
    pub size: f64,
}

type Metric = fn(&Row) -> f64;

/// The results of all backends on one workload.
pub struct Comparison {
    pub savestone: Row,
    pub peers: Vec<Row>,
}

impl Comparison {
    /// Returns the peer with the lowest value of `metric`.
    pub fn find_best_peer(&self, metric: Metric) -> &Row {
        self.peers.iter().min_by(|left, right| metric(left).total_cmp(&metric(right))).unwrap()
    }

    /// Returns a panel with up to three bars: Savestone, the best peer by `metric`, and the peer with the
    /// smallest file or, if that is the same peer, the one with the fastest save.
    fn create_panel(&self, title: &'static str, unit: &'static str, metric: Metric) -> Panel {
        let best_peer = self.find_best_peer(metric);
        let mut rows = vec![&self.savestone, best_peer];
        let candidates = [self.find_best_peer(|row| row.size), self.find_best_peer(|row| row.save_ms)];
        if let Some(other_peer) = candidates.into_iter().find(|row| row.name != best_peer.name) {
            rows.push(other_peer);
        }
        Panel { title, unit, bars: rows.iter().map(|row| (row.name.clone(), metric(row))).collect() }
    }
}

/// Returns the milliseconds of a load that starts from a trimmed heap.
fn measure_cold_load<T>(backend: &dyn SaveBackend<T>) -> f64 {
    trim_heap();
    measure_ms(|| backend.load()).0
}

/// Like [`compare_with_peers`], with every peer.
pub fn compare_backends<T: Workload>(
    title: &str,
    value: &T,
    round_count: usize,
    directory: &Path,
) -> Comparison {
    compare_with_peers(title, value, round_count, directory, peers::create_all)
}

/// Measures every backend `round_count` times on `value`, and prints and returns the medians.
///
/// Each round runs every backend once, so that variations in machine load affect all of them equally.
pub fn compare_with_peers<T: Workload>(
    title: &str,
    value: &T,
    round_count: usize,
    directory: &Path,
    create_peers: fn(&Path) -> Vec<Peer>,
) -> Comparison {
    let directory = tempfile::tempdir_in(directory).unwrap();
    let savestone = Saves::open(directory.path().join("savestone")).unwrap();
    let peers = create_peers(directory.path());
    let backends: Vec<&dyn SaveBackend<T>> =
        [&savestone as _].into_iter().chain(peers.iter().map(|peer| peer as _)).collect();
    // Fills the backup rotation, so that each measured save also creates one backup and deletes another.
    for _ in 0..4 {
        SaveBackend::save(&savestone, value);
    }
    for backend in &backends {
        backend.save(value);
        assert!(backend.load() == *value, "{} changed the value", backend.get_name());
    }
    let measure_backends = |measure_one: &dyn Fn(&dyn SaveBackend<T>) -> f64| {
        let mut times = vec![Vec::new(); backends.len()];
        let mut order = Vec::from_iter(0..backends.len());
        trim_heap();
        for round in 0..round_count {
            // Shuffled, so that the cache and disk queue state left by one backend does not always affect the
            // same one.
            fastrand::Rng::with_seed(round as u64).shuffle(&mut order);
            for &index in &order {
                times[index].push(measure_one(backends[index]));
            }
        }
        times.into_iter().map(compute_median).collect::<Vec<_>>()
    };
    let save_times = measure_backends(&|backend| measure_ms(|| backend.save(value)).0);
    let load_times = measure_backends(&|backend| measure_cold_load(backend));
    let reload_times = measure_backends(&|backend| {
        measure_cold_load(backend);
        measure_ms(|| backend.load()).0
    });
    println!("{title}\n{:<28}{:>12}{:>12}{:>12}{:>14}", "", "save, ms", "load, ms", "reload, ms", "bytes");
    let mut rows = Vec::new();
    for (index, backend) in backends.iter().enumerate() {
        let name = backend.get_name();
        let size = backend.get_file_size();
        let save_ms = save_times[index];
        let load_ms = load_times[index];
        println!("{name:<28}{save_ms:>12.3}{load_ms:>12.3}{:>12.3}{size:>14}", reload_times[index]);
        rows.push(Row { name, save_ms, load_ms, size: size as f64 });
    }
    println!();
    Comparison { savestone: rows.remove(0), peers: rows }
}

/// Checks that Savestone is as fast as bitcode with zstd 3, and that its file is no larger than
/// `max_size_ratio` times the smallest peer's.
fn measure_workload<T: Workload>(
    name: &str,
    generate_value: fn() -> T,
    max_size_ratio: f64,
    directory: &Path,
    targets: &mut Targets,
) {
    if !targets.matches_filter(name) {
        return;
    }
    let round_count = if name.starts_with("15,000") { 41 } else { 9 };
    let comparison = compare_backends(name, &generate_value(), round_count, directory);
    let savestone = &comparison.savestone;
    let baseline = comparison.peers.iter().find(|row| row.name == "bitcode, zstd 3").unwrap();
    targets.check_min(
        &format!("{name}, save speed over bitcode with zstd 3"),
        baseline.save_ms / savestone.save_ms,
        1.0,
    );
    targets.check_min(
        &format!("{name}, load speed over bitcode with zstd 3"),
        baseline.load_ms / savestone.load_ms,
        1.0,
    );
    targets.check_max(
        &format!("{name}, size over the smallest peer's"),
        savestone.size / comparison.find_best_peer(|row| row.size).size,
        max_size_ratio,
    );
}

pub fn run_suite(directory: &Path, targets: &mut Targets) {
    let name = "1,000,000 objects";
    if targets.matches_filter(name) {
        let comparison = compare_backends(name, &generate_world(1_000_000, SEED), 5, directory);
        let panels = vec![
            comparison.create_panel("Durable save", "ms", |row| row.save_ms),
            comparison.create_panel("Load", "ms", |row| row.load_ms),
            comparison.create_panel("File", "MB", |row| row.size / 1e6),
        ];
        targets.chart = Some(("1,000,000 objects in a struct, beside the best of 16 peers", panels));
        targets.check_min(
            &format!("{name}, save speed over the best peer's"),
            comparison.find_best_peer(|row| row.save_ms).save_ms / comparison.savestone.save_ms,
            2.5,
        );
        targets.check_min(
            &format!("{name}, load speed over the best peer's"),
            comparison.find_best_peer(|row| row.load_ms).load_ms / comparison.savestone.load_ms,
            1.5,
        );
        targets.check_max(
            &format!("{name}, size over the smallest peer's"),
            comparison.savestone.size / comparison.find_best_peer(|row| row.size).size,
            0.7,
        );
    }
    if targets.matches_filter("memory") {
        measure_memory(directory, targets);
    }
    if targets.matches_filter("scaling") {
        measure_scaling(directory, targets);
    }
    if targets.matches_filter("1 kB") {
        let comparison = compare_backends("1 kB", &generate_world(10, SEED), 301, directory);
        targets.check_max(
            "1 kB, save time over the best peer's",
            comparison.savestone.save_ms / comparison.find_best_peer(|row| row.save_ms).save_ms,
            1.2,
        );
    }
    measure_workload("15,000 objects", || generate_world(15_000, SEED), 1.0, directory, targets);
    measure_workload("tile grids", || workloads::generate_terrain(24, SEED), 1.0, directory, targets);
    measure_workload("unique text", || workloads::generate_journal(60_000, SEED), 1.02, directory, targets);
    measure_workload("maps and enums", || workloads::generate_empire(50_000, SEED), 1.0, directory, targets);
    measure_workload("time series", || workloads::generate_replay(60, SEED), 1.0, directory, targets);
}

/// Checks that the time per object grows little from 1,000,000 to 10,000,000 objects.
fn measure_scaling(directory: &Path, targets: &mut Targets) {
    let saves = Saves::open(directory.join("scaling")).unwrap();
    let [small, large] = [1_000_000, 10_000_000].map(|object_count| {
        let world = generate_world(object_count, SEED);
        let save = compute_median((0..5).map(|_| measure_ms(|| SaveBackend::save(&saves, &world)).0));
        let load = compute_median((0..5).map(|_| measure_cold_load::<World>(&saves)));
        // A clone allocates what a load does, so it shows how the machine's page faults scale.
        let clone = compute_median((0..5).map(|_| {
            trim_heap();
            measure_ms(|| world.clone()).0
        }));
        println!("{object_count} objects: save {save:.0} ms, load {load:.0} ms, clone {clone:.0} ms\n");
        [save, load].map(|time| time / object_count as f64)
    });
    targets.check_max("save time for each object, 10,000,000 over 1,000,000", large[0] / small[0], 1.5);
    targets.check_max("load time for each object, 10,000,000 over 1,000,000", large[1] / small[1], 1.3);
}

/// Runs [`print_memory_usage`] in a child process, whose peak memory no other workload has raised.
fn measure_memory(directory: &Path, targets: &mut Targets) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command.args(["memory", "1000000", "--output-directory"]).arg(directory).output().unwrap();
    let sizes: Vec<f64> =
        String::from_utf8_lossy(&output.stdout).split_whitespace().flat_map(str::parse).collect();
    let [world, extra] = sizes[..] else { panic!("measuring memory needs Linux: {output:?}") };
    println!("1,000,000 objects take {:.1} MB; a save adds {:.1} MB at its peak\n", world / 1e6, extra / 1e6);
    targets.check_max("extra peak memory in a save, over the world's size", extra / world, 0.5);
}

/// Prints the size of a world and the additional peak of saving it, in bytes.
///
/// It reads resident memory from `/proc`, which includes thread stacks and zstd's own allocations.
pub fn print_memory_usage(directory: &Path, object_count: usize) {
    let read_status_bytes = |field: &str| {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
        line.trim().trim_end_matches(" kB").parse::<u64>().unwrap() * 1024
    };
    let initial_bytes = read_status_bytes("VmRSS:");
    let world = generate_world(object_count, SEED);
    let bytes_with_world = read_status_bytes("VmRSS:");
    let saves = Saves::open(directory).unwrap();
    for _ in 0..3 {
        SaveBackend::save(&saves, &world);
    }
    println!("{} {}", bytes_with_world - initial_bytes, read_status_bytes("VmHWM:") - bytes_with_world);
}
