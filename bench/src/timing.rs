//! Measures elapsed time, and reduces the noise in repeated measurements.

use std::hint::black_box;
use std::time::Instant;

/// Returns the duration of `work` in milliseconds, and its result. Dropping the result is not measured.
pub fn measure_ms<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = black_box(work());
    (start.elapsed().as_secs_f64() * 1e3, result)
}

/// Returns freed heap memory to the operating system, to resemble a process that has just started.
///
/// Otherwise glibc coalesces free chunks during a later allocation, which adds the cost of one format's
/// deallocations to another format's time. Does nothing on other C libraries.
pub fn trim_heap() {
    #[cfg(target_env = "gnu")]
    // SAFETY: `malloc_trim` has no preconditions, and touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Returns the median, or the upper middle value for an even count. Panics if `samples` is empty.
pub fn compute_median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<f64> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
