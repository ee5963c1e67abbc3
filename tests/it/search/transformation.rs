//! The automatic transmission with other signal names, input orders and units. The benchmarks include this file.

use std::path::Path;

use falsum::engine::{self, Search, Settings};
use falsum::problem::Problem;
use falsum::signal::{Stimulus, Trace};
use falsum::system::{Fault, System, benchmarks};
use statrs::statistics::Statistics;

#[derive(Clone, Copy)]
struct SignalNames {
    throttle: &'static str,
    brake: &'static str,
    speed: &'static str,
    rpm: &'static str,
    gear: &'static str,
}

const ORIGINAL_NAMES: SignalNames =
    SignalNames { throttle: "throttle", brake: "brake", speed: "speed", rpm: "rpm", gear: "gear" };

/// A change of the problem that does not change its difficulty.
#[derive(Clone, Copy)]
pub struct Transformation {
    names: SignalNames,
    is_brake_first: bool,
    /// If so, the throttle's range is from -100 (fully open) to 0.
    is_throttle_negated: bool,
    /// The reported speed is `speed * speed_scale + speed_offset`.
    speed_scale: f64,
    speed_offset: f64,
}

pub const IDENTITY: Transformation = Transformation {
    names: ORIGINAL_NAMES,
    is_brake_first: false,
    is_throttle_negated: false,
    speed_scale: 1.0,
    speed_offset: 0.0,
};

pub const RENAMING: Transformation = Transformation {
    names: SignalNames { throttle: "a", brake: "z", speed: "c", rpm: "x", gear: "b" },
    ..IDENTITY
};

/// The transformations that may change a seeded run, but not the distribution of its cost.
pub const TRANSFORMATIONS: [(&str, Transformation); 6] = [
    ("inputs reordered", Transformation { is_brake_first: true, ..IDENTITY }),
    ("throttle mirrored", Transformation { is_throttle_negated: true, ..IDENTITY }),
    ("speed times 1e-6", Transformation { speed_scale: 1e-6, ..IDENTITY }),
    ("speed times 1e6", Transformation { speed_scale: 1e6, ..IDENTITY }),
    ("speed plus 273", Transformation { speed_offset: 273.0, ..IDENTITY }),
    ("speed plus 1e9", Transformation { speed_offset: 1e9, ..IDENTITY }),
];

/// An estimate of the expected logarithm of the number of simulations in a run.
pub struct LogCost {
    pub mean: f64,
    pub variance_of_mean: f64,
}

impl Transformation {
    /// Runs `auto` on the `requirement` AT1, AT2, AT6a, AT6b or AT6c of instance 2.
    pub fn run_search(self, requirement: &str, seed: u64) -> Search {
        let problem = Problem::parse("transformed", &self.format_problem(), Path::new(".")).unwrap();
        let task = problem.create_task(&[requirement.into()]).unwrap();
        let mut search = Search::new(task, Settings { seed, ..Settings::default() }).unwrap();
        engine::run(&mut search, &mut [Box::new(self)], &Default::default(), &mut ()).unwrap();
        search
    }

    /// Runs each of `requirements` with its own `seed_count` seeds.
    pub fn estimate_log_cost(self, requirements: &[&str], seed_count: u64) -> LogCost {
        let mut log_costs = Vec::new();
        for requirement in requirements {
            for _ in 0..seed_count {
                let seed = log_costs.len() as u64;
                log_costs.push((self.run_search(requirement, seed).simulation_count() as f64).ln());
            }
        }
        let variance_of_mean = log_costs.iter().variance() / log_costs.len() as f64;
        LogCost { mean: log_costs.mean(), variance_of_mean }
    }

    fn transform_speed(self, speed: f64) -> f64 {
        speed * self.speed_scale + self.speed_offset
    }

    fn format_problem(self) -> String {
        let SignalNames { throttle, brake, speed, rpm, gear } = self.names;
        let throttle_range = if self.is_throttle_negated { "[-100, 0]" } else { "[0, 100]" };
        let mut inputs = [
            format!("inputs.{throttle} = {{ range = {throttle_range}, every = 5 }}"),
            format!("inputs.{brake} = {{ range = [0, 325], every = 5 }}"),
        ];
        if self.is_brake_first {
            inputs.reverse();
        }
        let format_speed_limit = |end_time: u32, limit: f64| {
            format!("always[0,{end_time}] ({speed} < {})", self.transform_speed(limit))
        };
        let rpm_limit = format!("(always[0,30] ({rpm} < 3000))");
        let lines = [
            format!("system = {{ horizon = 33, step = 0.01, outputs = ['{speed}', '{rpm}', '{gear}'] }}"),
            inputs.join("\n"),
            format!("requirements.AT1 = '{}'", format_speed_limit(20, 120.0)),
            format!("requirements.AT2 = 'always[0,10] ({rpm} < 4750)'"),
            format!("requirements.AT6a = '{rpm_limit} -> ({})'", format_speed_limit(4, 35.0)),
            format!("requirements.AT6b = '{rpm_limit} -> ({})'", format_speed_limit(8, 50.0)),
            format!("requirements.AT6c = '{rpm_limit} -> ({})'", format_speed_limit(20, 65.0)),
        ];
        lines.join("\n")
    }
}

impl System for Transformation {
    fn simulate(&mut self, stimulus: &Stimulus, seed: u64) -> Result<Trace, Fault> {
        let throttle = stimulus.inputs[self.names.throttle].iter().map(|value| value.abs()).collect();
        let brake = stimulus.inputs[self.names.brake].clone();
        let inputs = [(ORIGINAL_NAMES.throttle.into(), throttle), (ORIGINAL_NAMES.brake.into(), brake)];
        let original_stimulus = Stimulus { inputs: inputs.into(), ..stimulus.clone() };
        let trace =
            benchmarks::find_model("at").unwrap().create_system().simulate(&original_stimulus, seed)?;
        let (timestamps, mut outputs) = trace.into_parts();
        let speed = outputs[ORIGINAL_NAMES.speed].iter().map(|&speed| self.transform_speed(speed)).collect();
        let columns = [
            (self.names.speed, speed),
            (self.names.rpm, std::mem::take(&mut outputs[ORIGINAL_NAMES.rpm])),
            (self.names.gear, std::mem::take(&mut outputs[ORIGINAL_NAMES.gear])),
        ];
        Ok(Trace::new(timestamps, columns)?)
    }
}
