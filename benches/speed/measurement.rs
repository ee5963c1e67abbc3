//! Timers and statistics that the benchmarks share.

use std::time::Instant;

use cpu_time::ProcessTime;
use falsum::statistics::{self, QuantileMethod};

/// The duration of some work.
pub struct Timing {
    /// The CPU time of all threads of this process.
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
}

impl Timing {
    pub fn compute_cpu_ms_per_item(&self, item_count: usize) -> f64 {
        self.cpu_seconds * 1e3 / item_count as f64
    }

    pub fn compute_wall_ms_per_item(&self, item_count: usize) -> f64 {
        self.wall_seconds * 1e3 / item_count as f64
    }
}

pub fn measure_time(work: impl FnOnce()) -> Timing {
    let cpu_start = ProcessTime::now();
    let wall_start = Instant::now();
    work();
    Timing {
        cpu_seconds: cpu_start.elapsed().as_secs_f64(),
        wall_seconds: wall_start.elapsed().as_secs_f64(),
    }
}

/// Panics if `values` is empty.
pub fn compute_median(values: impl IntoIterator<Item = f64>) -> f64 {
    statistics::compute_median(values, QuantileMethod::Linear).unwrap()
}
