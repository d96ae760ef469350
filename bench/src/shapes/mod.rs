//! The `shapes` suite: compares Savestone with bitcode and zstd 3 on many shapes of data, at ordinary sizes.
//!
//! A *shape* is a type with a seeded generator. Optimizations are profiled only on those in `tuning.rs`. Those
//! in `confirmation.rs` show whether a gain carries over to other data. The *baseline* is bitcode with zstd 3.

mod confirmation;
mod tuning;
mod words;

use std::path::Path;

use fastrand::Rng;

use crate::peers::{self, Workload};
use crate::slots::compare_with_peers;
use crate::targets::Targets;

/// The name of each size, the approximate bytes of the baseline's file, and the number of rounds.
const SIZES: [(&str, usize, usize); 3] =
    [("10 kB", 10_000, 101), ("200 kB", 200_000, 31), ("5 MB", 5_000_000, 7)];
/// The number of elements from which the bytes for each element are estimated.
const CALIBRATION_COUNT: usize = 500;
const SEED: u64 = 1;

/// The speeds of Savestone as multiples of the baseline's, and its size as a fraction of the baseline's.
struct Ratios {
    name: String,
    save_speed: f64,
    load_speed: f64,
    size: f64,
}

struct Suite<'a> {
    directory: &'a Path,
    targets: &'a mut Targets,
    results: Vec<Ratios>,
}

impl Suite<'_> {
    fn measure_shape<T: Workload>(&mut self, shape_name: &str, generate: fn(&mut Rng, usize) -> T) {
        let sample = bitcode::encode(&generate(&mut Rng::with_seed(SEED), CALIBRATION_COUNT));
        let sample_size = zstd::bulk::compress(&sample, 3).unwrap().len();
        for (size_name, file_size, round_count) in SIZES {
            let name = format!("{shape_name}, {size_name}");
            if !self.targets.matches_filter(&name) {
                continue;
            }
            let value =
                generate(&mut Rng::with_seed(SEED), (CALIBRATION_COUNT * file_size).div_ceil(sample_size));
            let comparison =
                compare_with_peers(&name, &value, round_count, self.directory, peers::create_baseline);
            let (savestone, baseline) = (&comparison.savestone, &comparison.peers[0]);
            self.results.push(Ratios {
                name,
                save_speed: baseline.save_ms / savestone.save_ms,
                load_speed: baseline.load_ms / savestone.load_ms,
                size: savestone.size / baseline.size,
            });
        }
    }
}

fn compute_geometric_mean(results: &[Ratios], get_ratio: fn(&Ratios) -> f64) -> f64 {
    (results.iter().map(|result| get_ratio(result).ln()).sum::<f64>() / results.len() as f64).exp()
}

pub fn run_suite(directory: &Path, targets: &mut Targets) {
    let mut suite = Suite { directory, targets, results: Vec::new() };
    suite.measure_shape("tuning: deep records", tuning::generate_quests);
    suite.measure_shape("tuning: short strings", tuning::generate_citizens);
    suite.measure_shape("tuning: small maps", tuning::generate_loot);
    suite.measure_shape("tuning: float arrays", tuning::generate_meshes);
    suite.measure_shape("confirmation: nested lists", confirmation::generate_routes);
    suite.measure_shape("confirmation: enum log", confirmation::generate_event_log);
    suite.measure_shape("confirmation: one large map", confirmation::generate_flags);
    suite.measure_shape("confirmation: optional slots", confirmation::generate_chests);

    let Suite { results, .. } = suite;
    println!("{:<42}{:>12}{:>12}{:>8}", "beside bitcode with zstd 3", "save speed", "load speed", "size");
    for Ratios { name, save_speed, load_speed, size } in &results {
        println!("{name:<42}{save_speed:>12.2}{load_speed:>12.2}{size:>8.2}");
        targets.check_min(&format!("{name}, save speed"), *save_speed, 1.0);
        targets.check_min(&format!("{name}, load speed"), *load_speed, 1.0);
        targets.check_max(&format!("{name}, size"), *size, 1.0);
    }
    targets.check_min(
        "geometric mean of save speed",
        compute_geometric_mean(&results, |result| result.save_speed),
        2.0,
    );
    targets.check_min(
        "geometric mean of load speed",
        compute_geometric_mean(&results, |result| result.load_speed),
        1.5,
    );
}
