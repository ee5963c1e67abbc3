//! Two systems as one, whose outputs are those of both and the distance between them.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use crate::analysis::find_nearest_samples;
use crate::engine;
use crate::error::{Error, Result};
use crate::history::{Candidate, Simulation};
use crate::problem::Problem;
use crate::run_directory::layout::SIDES;
use crate::run_directory::{ConformanceSettings, RunDirectory, SystemJournal};
use crate::signal::{Stimulus, Termination, TerminationPolicy, Trace, find_held_sample};
use crate::system::{Fault, Function, System, SystemContext};

/// The name of the pair in the run's problem.
pub const PAIR_FUNCTION_NAME: &str = "first and second";

/// The output that has, at each timestamp, the largest gap of either trace from there to the next timestamp.
pub const DISTANCE: &str = "conformance.distance";

/// What the workers share. A `side` below is an index into its arrays.
struct SharedState {
    problems: [Problem; 2],
    settings: ConformanceSettings,
    journals: [Mutex<SystemJournal>; 2],
}

/// One worker's instances of the two systems.
struct SystemPair {
    shared: Arc<SharedState>,
    systems: [Box<dyn System>; 2],
    simulation_id: usize,
}

/// The pair of `problems`, as the system of the run in `directory`.
pub fn create_pair_function(
    directory: &RunDirectory,
    problems: [Problem; 2],
    settings: &ConformanceSettings,
    context: SystemContext,
) -> Result<Function> {
    let journals = [SystemJournal::lock(directory, 0)?, SystemJournal::lock(directory, 1)?].map(Mutex::new);
    let shared = Arc::new(SharedState { problems, settings: settings.clone(), journals });
    Ok(Function::new(PAIR_FUNCTION_NAME, move |_, _| {
        let systems = shared.problems.each_ref().map(|problem| problem.simulator.create_system(&context));
        Box::new(SystemPair { shared: shared.clone(), systems, simulation_id: 0 })
    }))
}

impl SharedState {
    fn lock_journal(&self, side: usize) -> MutexGuard<'_, SystemJournal> {
        self.journals[side].lock().expect("nothing panics under the lock")
    }
}

impl SystemPair {
    /// The complete trace of one system, from its journal if an interrupted run has left it there.
    fn simulate_side(&mut self, side: usize, stimulus: Stimulus, seed: u64) -> Result<Trace, Fault> {
        let id = self.simulation_id;
        let end_run = |error: Error| Fault::CannotStart(error.to_string());
        let stored = self.shared.lock_journal(side).load_trace(id).map_err(end_run)?;
        if let Some(trace) = stored.filter(|trace| has_inputs(trace, &stimulus)) {
            return Ok(trace);
        }
        let problem = &self.shared.problems[side];
        let system = self.systems[side].as_mut();
        system.set_id(id);
        let start = Instant::now();
        let name_side = |message: String| format!("the {} system: {message}", SIDES[side]);
        let outcome =
            match engine::simulate(system, stimulus, &problem.outputs, problem.early_termination, seed) {
                Ok(trace) => Ok(trace),
                Err(Fault::CannotStart(message)) => return Err(Fault::CannotStart(name_side(message))),
                Err(Fault::Interrupted) => return Err(Fault::Interrupted),
                Err(fault) => Err(name_side(fault.to_string())),
            };
        let simulation = Simulation {
            candidate: Candidate::new(id, Vec::new(), seed),
            failure: outcome.as_ref().err().cloned(),
            trace: outcome.ok(),
            evaluations: Vec::new(),
            seconds: start.elapsed().as_secs_f64(),
        };
        self.shared.lock_journal(side).append_simulation(&simulation).map_err(end_run)?;
        simulation.trace.ok_or_else(|| Fault::Failed(simulation.failure.unwrap_or_default()))
    }
}

impl System for SystemPair {
    fn simulate(&mut self, stimulus: &Stimulus, seed: u64) -> Result<Trace, Fault> {
        let first = self.simulate_side(0, stimulus.clone(), seed)?;
        let second = self.simulate_side(1, adapt_to_second_system(&self.shared.problems, stimulus), seed)?;
        let ConformanceSettings { scales, tau, .. } = &self.shared.settings;
        let time = &stimulus.time;
        let mut columns = Vec::new();
        let mut distances = vec![0.0_f64; time.len()];
        for (side_name, (trace, other)) in SIDES.iter().zip([(&first, &second), (&second, &first)]) {
            let sample_indices = list_indices_in_force(trace.time(), time);
            for name in scales.keys() {
                let values = &trace.columns()[name];
                let resampled: Vec<f64> = sample_indices.iter().map(|&index| values[index]).collect();
                columns.push((format!("{side_name}.{name}"), resampled));
            }
            // A gap holds until the trace's next timestamp, and every gap counts at some timestamp of the pair.
            let gaps = find_nearest_samples(trace, other, scales, *tau);
            let held = sample_indices.into_iter().enumerate();
            let pooled = list_indices_in_force(time, trace.time()).into_iter().zip(0..);
            for (time_index, sample_index) in held.chain(pooled) {
                distances[time_index] = distances[time_index].max(gaps[sample_index].distance.min(f64::MAX));
            }
        }
        columns.push((DISTANCE.into(), distances));
        Ok(truncate_at_termination(Trace::new(time.clone(), columns)?, [&first, &second]))
    }

    fn set_id(&mut self, id: usize) {
        self.simulation_id = id;
    }
}

/// Whether the inputs and parameters in `trace` are those of `stimulus`.
fn has_inputs(trace: &Trace, stimulus: &Stimulus) -> bool {
    let expected =
        Trace::new::<String>(trace.time().into(), []).and_then(|time| stimulus.clone().join_outputs(time));
    expected.is_ok_and(|expected| {
        expected.columns().iter().all(|(name, values)| trace.signal(name) == Some(values))
    })
}

/// Ends the `pair` trace with the first of the two `traces` to terminate without being held, if any does. Under
/// the policy `"violation"` the distance is then unbounded, so that it exceeds every epsilon.
fn truncate_at_termination(mut pair: Trace, traces: [&Trace; 2]) -> Trace {
    let prefixes = SIDES.iter().zip(traces).filter(|(_, trace)| trace.is_truncated());
    let shortest = prefixes.min_by(|(_, lhs), (_, rhs)| lhs.end_time().total_cmp(&rhs.end_time()));
    let Some((side_name, trace)) = shortest else { return pair };
    let Some(termination) = trace.termination() else { return pair };
    pair.truncate(find_held_sample(pair.time(), trace.end_time()) + 1);
    let mut terminations = traces.iter().filter_map(|trace| trace.termination());
    if terminations.any(|termination| termination.policy == TerminationPolicy::Violation) {
        let mut distances = pair.columns()[DISTANCE].clone();
        distances[pair.time().len() - 1] = f64::MAX;
        pair.insert_signal(DISTANCE, distances).expect("the distances are finite");
    }
    let reason = format!("the {side_name} system: {}", termination.reason);
    pair.with_termination(Termination { reason, policy: TerminationPolicy::Undecided, ..*termination })
}

/// `stimulus` on the second system's timestamps, in its order of signals, with its values for fixed parameters.
fn adapt_to_second_system([first, second]: &[Problem; 2], stimulus: &Stimulus) -> Stimulus {
    let space = &second.space;
    let mut adapted = stimulus.resample(&space.time);
    adapted
        .parameters
        .retain(|name, _| first.space.parameters.get(name).is_none_or(|range| !range.is_point()));
    let fixed = space.parameters.iter().filter(|(_, range)| range.is_point());
    adapted.parameters.extend(fixed.map(|(name, range)| (name.clone(), range.low)));
    adapted.inputs.sort_by_cached_key(|name, _| space.inputs.get_index_of(name));
    adapted
        .parameters
        .sort_by_cached_key(|name, _| space.parameters.get_index_of(name).unwrap_or(usize::MAX));
    adapted
}

/// For each of the `query_times`, the index of the latest of the `timestamps` that is not after it.
fn list_indices_in_force(timestamps: &[f64], query_times: &[f64]) -> Vec<usize> {
    if timestamps == query_times {
        (0..timestamps.len()).collect()
    } else {
        query_times.iter().map(|&time| find_held_sample(timestamps, time)).collect()
    }
}
