//! The CPU time of the strategies.

use std::hint::black_box;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, mpsc};

use cpu_time::ProcessTime;
use falsum::engine::{self, Search, Settings};
use falsum::expr::{F32x16, LANE_COUNT};
use falsum::history::History;
use falsum::problem::{Problem, Task};
use falsum::signal::{Stimulus, Trace};
use falsum::solve::Objective;
use falsum::strategy::{self, Round, Strategy, create_round_rng};
use falsum::surrogate::{
    ActiveVariables, Encoder, GridFormula, Koopman, KoopmanHyperparameters, Lifting, SurrogateModel,
    TrainingTraces, WeightedTrace,
};
use falsum::system::{Fault, System, SystemContext};
use rand::RngExt;

use crate::measurement::{compute_median, measure_time};

#[path = "../../tests/it/search/transformation.rs"]
mod transformation;

/// Wraps a strategy, and sends the timing of each proposal.
struct TimedStrategy {
    inner: Box<dyn Strategy>,
    propose_ms: f64,
    sender: mpsc::Sender<ProposalTiming>,
}

struct ProposalTiming {
    /// The CPU time, on all threads, of making a proposal and of observing its trace.
    cpu_ms: f64,
    is_from_surrogate: bool,
}

impl Strategy for TimedStrategy {
    fn propose(&mut self, round: &mut Round) -> Vec<f64> {
        let start = ProcessTime::now();
        let decisions = self.inner.propose(round);
        self.propose_ms += start.elapsed().as_secs_f64() * 1e3;
        decisions
    }

    fn observe(&mut self, history: &History, trace: Option<&Trace>) {
        let start = ProcessTime::now();
        self.inner.observe(history, trace);
        let cpu_ms = std::mem::take(&mut self.propose_ms) + start.elapsed().as_secs_f64() * 1e3;
        self.sender
            .send(ProposalTiming { cpu_ms, is_from_surrogate: self.inner.prediction().is_some() })
            .unwrap();
    }
}

fn time_search(
    task: Arc<Task>,
    system: Box<dyn System>,
    strategy_name: &str,
    seed: u64,
    budget: usize,
) -> Vec<ProposalTiming> {
    let history = History::new(task);
    let (sender, receiver) = mpsc::channel();
    let inner = strategy::create_builtin(strategy_name, &Default::default(), &history).unwrap();
    let strategy = Box::new(TimedStrategy { inner, propose_ms: 0.0, sender });
    let mut search =
        Search::with_strategy(history, strategy, Settings { seed, budget, ..Settings::default() });
    engine::run(&mut search, &mut [system], &Default::default(), &mut ()).unwrap();
    receiver.try_iter().collect()
}

/// Times one search of `requirement` for each seed, and concatenates the timings.
fn time_requirement(
    problem: &Problem,
    requirement: &str,
    strategy_name: &str,
    seed_count: u64,
    budget: usize,
) -> Vec<ProposalTiming> {
    (0..seed_count)
        .flat_map(|seed| {
            let system = problem.simulator.create_system(&SystemContext::default());
            time_search(
                problem.create_task(&[requirement.into()]).unwrap(),
                system,
                strategy_name,
                seed,
                budget,
            )
        })
        .collect()
}

fn compute_median_ms<'a>(timings: impl IntoIterator<Item = &'a ProposalTiming>) -> f64 {
    compute_median(timings.into_iter().map(|timing| timing.cpu_ms))
}

fn compute_max_ms(timings: &[ProposalTiming]) -> f64 {
    timings.iter().map(|timing| timing.cpu_ms).fold(0.0, f64::max)
}

fn format_timings(timings: &[ProposalTiming]) -> String {
    let mean_ms = timings.iter().map(|timing| timing.cpu_ms).sum::<f64>() / timings.len() as f64;
    format!("{:.3}, {mean_ms:.3}, {:.3}", compute_median_ms(timings), compute_max_ms(timings))
}

/// Four uniform samples of AT6abc in instance 2.
fn sample_transmission_history() -> History {
    let problem = Problem::load("at-2").unwrap();
    let settings =
        Settings { strategy: "random".into(), budget: 4, counterexamples: 4, ..Settings::default() };
    let mut search = Search::new(problem.create_task(&["AT6abc".into()]).unwrap(), settings).unwrap();
    let systems = &mut [problem.simulator.create_system(&SystemContext::default())];
    engine::run(&mut search, systems, &Default::default(), &mut ()).unwrap();
    History { samples: search.history().samples.clone(), ..History::new(search.task().clone()) }
}

/// Instance 2 of the transmission, with the additional requirement `holds`, which no input violates.
fn load_unfalsifiable_transmission() -> Problem {
    let text = Problem::get_benchmark_text("at-2").unwrap();
    let text = text.replace("[requirements]", "[requirements]\nholds = 'always[0,30] (speed < 200)'");
    let text = text.replace("[fitness]", "[fitness]\nholds = '-mean(speed)'");
    Problem::parse("at-2", &text, Path::new(".")).unwrap()
}

/// Prints every strategy's CPU time, early and late in a run on a requirement that holds.
pub fn measure_proposals() {
    let problem = load_unfalsifiable_transmission();
    println!("| Strategy | Proposals 1 to 100: median, mean, worst (ms) | 1401 to 1500 |\n|---|---|---|");
    for name in strategy::list_builtin_names() {
        let timings = time_requirement(&problem, "holds", name, 1, 1500);
        let early = format_timings(&timings[..100]);
        let late = format_timings(&timings[1400..]);
        println!("| `{name}` | {early} | {late} |");
    }
}

pub fn measure_koopman() {
    let problem = Problem::load("at-2").unwrap();
    let timings: Vec<ProposalTiming> = problem
        .requirements
        .keys()
        .flat_map(|name| time_requirement(&problem, name, "koopman", 5, 10))
        .collect();
    let proposal_ms = compute_median_ms(timings.iter().filter(|timing| timing.is_from_surrogate));
    println!("| `koopman` on AT, median proposal | {proposal_ms:.1} ms |");
    match std::env::var_os("AUTOKOOPMAN_PYTHON") {
        Some(python) => {
            let fit_ms = measure_autokoopman_seconds(python.as_ref()) * 1e3;
            println!(
                "| The same, over one AutoKoopman fit | {:.3} of {fit_ms:.0} ms |",
                proposal_ms / fit_ms
            );
        }
        None => println!("AutoKoopman is left out: set AUTOKOOPMAN_PYTHON to a Python that has it"),
    }
}

/// The median CPU seconds of a fit to one to four traces, on the grid that `koopman` uses.
fn measure_autokoopman_seconds(python: &Path) -> f64 {
    let history = sample_transmission_history();
    let traces = history.samples.iter().map(|sample| sample.trace.as_ref().unwrap().columns.split_at(2));
    let (inputs, outputs): (Vec<_>, Vec<_>) = traces.unzip();
    let mut file = tempfile::tempfile().unwrap();
    write!(
        file,
        "{}",
        serde_json::json!({ "step": history.grid.step, "inputs": inputs, "outputs": outputs })
    )
    .unwrap();
    file.rewind().unwrap();
    let mut command = Command::new(python);
    // Idle BLAS threads spin, which would count against it.
    command.args(["-c", include_str!("autokoopman_fit.py")]).env("OMP_NUM_THREADS", "1");
    let output = command.stdin(file).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().parse().unwrap()
}

pub fn measure_slowest_proposal() {
    for name in ["koopman", "arx", "auto"] {
        let mut max_ms = 0.0;
        let mut slowest_case = String::new();
        for problem in ["at-1", "at-2", "cc-1", "cc-2"].map(|name| Problem::load(name).unwrap()) {
            for requirement in problem.requirements.keys() {
                let case_ms = compute_max_ms(&time_requirement(&problem, requirement, name, 2, 10));
                if case_ms > max_ms {
                    max_ms = case_ms;
                    slowest_case = format!("{requirement} of `{}`", problem.origin);
                }
            }
        }
        println!("| `{name}` on AT and CC, worst proposal | {max_ms:.0} ms, on {slowest_case} |");
    }
}

pub fn measure_simd_evaluation() {
    let history = sample_transmission_history();
    let rng = &mut create_round_rng(0, 0);
    let encoder = Encoder::new(&history);
    let target = GridFormula::new(&history, &history.task.requirements[0]);
    let active_variables = ActiveVariables::new(&history.task.space, &encoder, &target);
    let traces: Vec<_> = history
        .samples
        .iter()
        .map(|sample| WeightedTrace { trace: sample.trace.as_ref().unwrap(), weight: 1.0 })
        .collect();
    let step_count = history.grid.time.len();
    let training = TrainingTraces::new(&encoder, &[2, 3, 4], step_count, &traces);
    let hyperparameters = KoopmanHyperparameters {
        lifting: Lifting::Fourier,
        observable_count: 20,
        length_scales: vec![3.0],
        ranks: vec![20],
        ridge: 1e-4,
    };
    let dynamics = Koopman::fit(&training, &hyperparameters, rng).unwrap();
    let model = SurrogateModel::new(&training, Some(Box::new(dynamics)), step_count);
    let mut objective = Objective::new(&encoder, &model, &target, &active_variables);
    let dimension = history.task.space.dimension();
    let mut batches: Vec<Vec<F32x16>> =
        (0..1000).map(|_| (0..dimension).map(|_| F32x16(rng.random())).collect()).collect();
    let candidate_us = compute_median((0..50).map(|_| {
        let timing = measure_time(|| {
            for batch in &mut batches {
                assert!(black_box(objective.evaluate_batch(batch)).0[0].is_finite());
            }
        });
        timing.cpu_seconds * 1e6 / (batches.len() * LANE_COUNT) as f64
    }));
    println!(
        "| A candidate on lanes ({} steps, {dimension} decisions) | {candidate_us:.2} µs |",
        step_count - 1
    );
}

pub fn measure_auto() {
    let problem = load_unfalsifiable_transmission();
    // On Linux, this resets the peak resident set size.
    _ = std::fs::write("/proc/self/clear_refs", "5");
    let long_budget = 1500;
    let long_timings = time_requirement(&problem, "holds", "auto", 5, long_budget);
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak_memory = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());

    let falsifiable_names = problem.requirements.keys().filter(|name| *name != "holds");
    let timings: Vec<ProposalTiming> =
        falsifiable_names.flat_map(|name| time_requirement(&problem, name, "auto", 5, 100)).collect();
    println!("| `auto` on AT, median proposal | {:.1} ms |", compute_median_ms(&timings));
    let early_ms = compute_median_ms(long_timings.chunks(long_budget).flat_map(|run| &run[..100]));
    let late_ms = compute_median_ms(long_timings.chunks(long_budget).flat_map(|run| &run[1400..]));
    println!("| `auto` with no violation, proposals 1 to 100 | {early_ms:.1} ms |");
    println!(
        "| The same runs, proposals 1401 to 1500 | {late_ms:.1} ms, {:.2} times as much |",
        late_ms / early_ms
    );
    if let Some(kilobytes) = peak_memory {
        println!("| The same runs, peak memory | {:.0} MB |", kilobytes.parse::<f64>().unwrap() / 1e3);
    }
}

/// Each output is a first-order lag of a saturated, weighted sum of the inputs and parameters.
struct LagSystem {
    output_count: usize,
}

impl System for LagSystem {
    fn simulate(&mut self, stimulus: &Stimulus, _seed: u64) -> Result<Trace, Fault> {
        let columns =
            (0..self.output_count).map(|index| (format!("y{index}"), simulate_lag(stimulus, index)));
        Ok(Trace::new(stimulus.time.clone(), columns)?)
    }
}

fn simulate_lag(stimulus: &Stimulus, output_index: usize) -> Vec<f64> {
    let weights = (1_usize..).map(|number| ((1 + output_index) as f64 * number as f64).sin());
    let bias: f64 =
        stimulus.parameters.values().zip(weights.clone()).map(|(value, weight)| 0.1 * weight * value).sum();
    let gains: Vec<f64> = weights.take(stimulus.inputs.len()).collect();
    let rate = stimulus.time[1] / (1.0 + 0.1 * output_index as f64);
    let mut state = 0.0;
    (0..stimulus.time.len())
        .map(|step| {
            let input_sum: f64 =
                stimulus.inputs.values().zip(&gains).map(|(values, gain)| gain * values[step]).sum();
            state += rate * ((input_sum + bias).tanh() - state);
            state
        })
        .collect()
}

fn format_input(segment_count: usize) -> String {
    format!("inputs.u = {{ range = [-1, 1], segments = {segment_count} }}")
}

pub fn measure_large_problems() {
    let parameters: String = (0..500).map(|index| format!("parameters.p{index}.range = [-1, 1]\n")).collect();
    for (description, space, output_count, read_output_count, step) in [
        ("500 segments of one signal", format_input(500), 3, 1, 0.01),
        ("500 parameters", parameters, 3, 1, 0.01),
        ("50 outputs, 2 of them read", format_input(20), 50, 2, 0.01),
        ("50 outputs, all read", format_input(20), 50, 50, 0.01),
        ("100,000 samples a trace", format_input(20), 3, 2, 1e-4),
    ] {
        let names: Vec<String> = (0..output_count).map(|index| format!("y{index}")).collect();
        let bounds: Vec<String> =
            names[..read_output_count].iter().map(|name| format!("({name} < 1.1)")).collect();
        let text = format!(
            "system = {{ horizon = 10, step = {step}, outputs = {names:?} }}\n{space}\n\
             requirements.r = 'always[0,9] eventually[0,1] ({})'",
            bounds.join(" and ")
        );
        let task = Problem::parse("large", &text, Path::new(".")).unwrap().create_task(&[]).unwrap();
        let timings = time_search(task, Box::new(LagSystem { output_count }), "auto", 0, 50);
        let median_ms = compute_median_ms(&timings);
        println!(
            "| `auto` with {description} | {median_ms:.0} ms, at worst {:.0} ms |",
            compute_max_ms(&timings)
        );
    }
}

pub fn measure_invariance() {
    const REQUIREMENTS: [&str; 5] = ["AT1", "AT2", "AT6a", "AT6b", "AT6c"];
    let original = transformation::IDENTITY.estimate_log_cost(&REQUIREMENTS, 40);
    println!("| Change | Simulations | Over the plain problem's (95% interval) |\n|---|---|---|");
    println!("| none | {:.2} | |", original.mean.exp());
    let renaming = ("signals renamed", transformation::RENAMING);
    for (description, transformation) in [renaming].into_iter().chain(transformation::TRANSFORMATIONS) {
        let cost = transformation.estimate_log_cost(&REQUIREMENTS, 40);
        let standard_error = (cost.variance_of_mean + original.variance_of_mean).sqrt();
        let [low, ratio, high] =
            [-1.96, 0.0, 1.96].map(|z| (cost.mean - original.mean + z * standard_error).exp());
        println!("| {description} | {:.2} | {ratio:.2} ({low:.2} to {high:.2}) |", cost.mean.exp());
    }
}
