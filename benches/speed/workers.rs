//! How much sooner 8 workers find a violation than one, when each simulation is slow.
//!
//! It takes the benchmarks' rows that cost the default strategy over 15 simulations. Variables change it:
//! `FALSUM_SLEEP` (seconds a simulation, 1), `FALSUM_SEEDS` (5), `FALSUM_BUDGET` (300) and `FALSUM_PROBLEMS`
//! (such as `at-2,cc-2`; all). A row's seeds run concurrently, as they mostly sleep.

use std::str::FromStr;
use std::time::{Duration, Instant};
use std::{env, thread};

use falsum::engine::{self, Search, Settings, StopReason};
use falsum::problem::Problem;
use falsum::signal::{Stimulus, Trace};
use falsum::system::{Fault, System, SystemContext};

/// A row is measured if one worker needs more simulations than this.
const MIN_COST: f64 = 15.0;
const WORKER_COUNT: usize = 8;

struct DelayedSystem {
    inner: Box<dyn System>,
    delay: Duration,
}

impl System for DelayedSystem {
    fn simulate(&mut self, stimulus: &Stimulus, seed: u64) -> Result<Trace, Fault> {
        thread::sleep(self.delay);
        self.inner.simulate(stimulus, seed)
    }
}

struct TimedTrial {
    is_solved: bool,
    simulation_count: usize,
    wall_seconds: f64,
}

/// The totals of all seeds, divided by the number of violations. Both are infinite if there is none.
struct ViolationCost {
    simulations: f64,
    wall_seconds: f64,
}

fn read_variable<T: FromStr>(name: &str, default: T) -> T {
    env::var(name)
        .map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("cannot parse {name}={text}")))
}

fn run_trial(
    problem: &Problem,
    requirement: &str,
    worker_count: usize,
    delay: Duration,
    seed: u64,
) -> TimedTrial {
    let settings = Settings { seed, budget: read_variable("FALSUM_BUDGET", 300), ..Settings::default() };
    let mut search = Search::new(problem.create_task(&[requirement.into()]).unwrap(), settings).unwrap();
    let context = SystemContext::default();
    let mut systems: Vec<Box<dyn System>> = (0..worker_count)
        .map(|_| Box::new(DelayedSystem { inner: problem.simulator.create_system(&context), delay }) as _)
        .collect();
    let start = Instant::now();
    let stop_reason = engine::run(&mut search, &mut systems, &context.interrupt, &mut ()).unwrap();
    TimedTrial {
        is_solved: stop_reason == StopReason::AllViolated,
        simulation_count: search.simulation_count(),
        wall_seconds: start.elapsed().as_secs_f64(),
    }
}

fn measure_cost(problem: &Problem, requirement: &str, worker_count: usize, delay: Duration) -> ViolationCost {
    let trials: Vec<TimedTrial> = thread::scope(|scope| {
        let handles: Vec<_> = (0..read_variable("FALSUM_SEEDS", 5))
            .map(|seed| scope.spawn(move || run_trial(problem, requirement, worker_count, delay, seed)))
            .collect();
        handles.into_iter().map(|handle| handle.join().unwrap()).collect()
    });
    let solved_count = trials.iter().filter(|trial| trial.is_solved).count() as f64;
    ViolationCost {
        simulations: trials.iter().map(|trial| trial.simulation_count).sum::<usize>() as f64 / solved_count,
        wall_seconds: trials.iter().map(|trial| trial.wall_seconds).sum::<f64>() / solved_count,
    }
}

pub fn measure_speedup() {
    let delay_seconds = read_variable("FALSUM_SLEEP", 1.0);
    let delay = Duration::from_secs_f64(delay_seconds);
    let requested_names = read_variable("FALSUM_PROBLEMS", String::new());
    println!(
        "| Row | Cost, 1 worker | Cost, {WORKER_COUNT} | Seconds, 1 | Seconds, {WORKER_COUNT} | Time ratio |"
    );
    println!("|---|---|---|---|---|---|");
    let mut log_ratios = Vec::new();
    for (name, _) in falsum::problem::benchmarks::PROBLEMS {
        if !requested_names.is_empty() && !requested_names.split(',').any(|requested| requested == *name) {
            continue;
        }
        let load_result = Problem::load(format!("{}/models/{name}.toml", env!("CARGO_MANIFEST_DIR")));
        let Ok(problem) = load_result.inspect_err(|error| eprintln!("skipped: {error}")) else { continue };
        for requirement in problem.requirements.keys() {
            let simulations = measure_cost(&problem, requirement, 1, Duration::ZERO).simulations;
            if simulations.is_infinite() {
                eprintln!("skipped: one worker does not violate {name} {requirement}");
            } else if simulations > MIN_COST {
                let serial = measure_cost(&problem, requirement, 1, delay);
                let parallel = measure_cost(&problem, requirement, WORKER_COUNT, delay);
                let time_ratio = parallel.wall_seconds / serial.wall_seconds;
                println!(
                    "| {name} {requirement} | {:.1} | {:.1} | {:.1} | {:.1} | {time_ratio:.2} |",
                    serial.simulations, parallel.simulations, serial.wall_seconds, parallel.wall_seconds
                );
                log_ratios.push(time_ratio.ln());
            }
        }
    }
    let row_count = log_ratios.len();
    let mean_ratio = (log_ratios.iter().sum::<f64>() / row_count as f64).exp();
    println!(
        "\nGeometric mean ratio over {row_count} rows, at {delay_seconds} s a simulation: {mean_ratio:.2}"
    );
}
