//! The `command` suite: times `savestone dump` and `savestone pack` on the reference world, as whole
//! processes.
//!
//! The *baseline* is another build of the command, such as that of the last release, which runs side by side.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::reference_world::generate_world;
use crate::targets::Targets;
use crate::timing::{compute_median, measure_ms};

const ROUND_COUNT: usize = 5;

/// Runs `executable` in `directory`, discards its output, and returns its duration in milliseconds.
fn measure_process_ms(executable: &Path, arguments: &[&str], directory: &Path) -> f64 {
    let mut command = Command::new(std::path::absolute(executable).unwrap());
    command.args(arguments).current_dir(directory).stdout(Stdio::null());
    let (duration_ms, status) = measure_ms(|| command.status());
    assert!(status.is_ok_and(|status| status.success()), "{command:?} failed");
    duration_ms
}

pub fn run_suite(directory: &Path, executable: &Path, baseline: Option<&Path>, targets: &mut Targets) {
    let executables = Vec::from_iter([executable].into_iter().chain(baseline));
    for (name, object_count) in [("1,000 objects", 1000), ("1,000,000 objects", 1_000_000)] {
        if !targets.matches_filter(name) {
            continue;
        }
        let bytes = savestone::to_bytes(&generate_world(object_count, 2)).unwrap();
        std::fs::write(directory.join("world.save"), bytes).unwrap();
        measure_process_ms(executable, &["dump", "world.save", "--output", "world.json"], directory);
        for arguments in [&["dump", "world.save"][..], &["pack", "world.json", "packed"]] {
            let mut times = vec![Vec::new(); executables.len()];
            for _ in 0..ROUND_COUNT {
                for (executable, times) in executables.iter().zip(&mut times) {
                    times.push(measure_process_ms(executable, arguments, directory));
                }
            }
            let medians = Vec::from_iter(times.into_iter().map(compute_median));
            let label = format!("{name}, {}", arguments[0]);
            for (executable, median) in executables.iter().zip(&medians) {
                println!("{label:<26}{median:>10.1} ms  {}", executable.display());
            }
            if let [time, baseline_time] = medians[..]
                && object_count == 1_000_000
            {
                targets.check_max(&format!("{label}, time over the baseline's"), time / baseline_time, 0.5);
            }
        }
    }
}
