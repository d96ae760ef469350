//! Records whether each measured value meets its target, and which workloads the user selected.
//!
//! A *target* is a threshold for a benchmark result, and a *workload* is one named data set or scenario.
//! `main` passes a `Targets` to the benchmark suite, and then prints its summary.

use crate::chart::Panel;

struct TargetResult {
    is_met: bool,
    description: String,
}

pub struct Targets {
    workload_filter: String,
    results: Vec<TargetResult>,
    /// The title and the panels that `--chart` draws, if the suite produced any.
    pub chart: Option<(&'static str, Vec<Panel>)>,
}

impl Targets {
    pub fn new(workload_filter: String) -> Self {
        Self { workload_filter, results: Vec::new(), chart: None }
    }

    /// Returns whether `workload_name` contains the value of `--only`.
    pub fn matches_filter(&self, workload_name: &str) -> bool {
        workload_name.contains(&self.workload_filter)
    }

    /// Records a target that is met if `actual >= min`.
    pub fn check_min(&mut self, label: &str, actual: f64, min: f64) {
        let description = format!("{label}: {actual:.2} (at least {min})");
        self.results.push(TargetResult { is_met: actual >= min, description });
    }

    /// Records a target that is met if `actual <= max`.
    pub fn check_max(&mut self, label: &str, actual: f64, max: f64) {
        let description = format!("{label}: {actual:.3} (at most {max})");
        self.results.push(TargetResult { is_met: actual <= max, description });
    }

    pub fn print_summary(&self) {
        for TargetResult { is_met, description } in &self.results {
            println!("{} {description}", if *is_met { "met   " } else { "MISSED" });
        }
    }

    pub fn are_all_met(&self) -> bool {
        self.results.iter().all(|result| result.is_met)
    }
}
