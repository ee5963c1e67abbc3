//! The exact coverage of the stopping rule. The rule is a black box: scripted verdicts show where it stops, and the
//! probability of each stopping point is summed over the lattice of counts.

use std::sync::{Arc, Mutex};

use falsum::report::estimate::EstimateStopReason;
use falsum::system::Fault;
use statrs::function::factorial::ln_binomial;

use super::fixture::{create_problem, run_estimate};

struct StoppingPoint {
    trial_count: usize,
    event_count: usize,
    /// The logarithm of the number of verdict sequences that stop here.
    log_path_count: f64,
    interval: [f64; 2],
}

impl StoppingPoint {
    fn compute_probability(&self, p: f64) -> f64 {
        let non_event_count = self.trial_count - self.event_count;
        (self.log_path_count + self.event_count as f64 * p.ln() + non_event_count as f64 * (-p).ln_1p()).exp()
    }
}

/// An event count at which sampling has not stopped.
#[derive(Clone, Default)]
struct LatticeState {
    /// The fraction of the paths to it that have not stopped earlier.
    running_fraction: f64,
    /// One such path: whether each trial violates.
    path: Vec<bool>,
}

/// The states after `trial_count` trials. The `states` are those one trial earlier, for consecutive event counts from
/// `min_event_count`.
fn advance_states(states: &[LatticeState], min_event_count: usize, trial_count: usize) -> Vec<LatticeState> {
    let mut successors = vec![LatticeState::default(); states.len() + 1];
    for (index, state) in states.iter().enumerate() {
        for is_event in [false, true] {
            let successor_index = index + usize::from(is_event);
            let event_count = min_event_count + successor_index;
            // The fraction of all paths to the successor that end with this verdict is this over `trial_count`.
            let same_verdict_count = if is_event { event_count } else { trial_count - event_count };
            let successor = &mut successors[successor_index];
            successor.running_fraction +=
                state.running_fraction * same_verdict_count as f64 / trial_count as f64;
            successor.path = [&state.path[..], &[is_event]].concat();
        }
    }
    successors
}

fn find_stopping_points(options: &str) -> Vec<StoppingPoint> {
    let script = Arc::new(Mutex::new(Vec::<bool>::new().into_iter()));
    let system_script = script.clone();
    let problem = create_problem("requirements.r = 'y < 0.5'", move |_, _| {
        system_script.lock().unwrap().next().map(f64::from).ok_or(Fault::Interrupted)
    });
    let find_stopping_point = |state: &LatticeState| {
        *script.lock().unwrap() = state.path.clone().into_iter();
        let result = run_estimate(&problem, options, 0);
        let trial_count = state.path.len();
        assert_eq!(result.simulations, trial_count, "sampling stopped inside the continuation region");
        let event_count = result.requirements[0].violations;
        (result.stop_reason != EstimateStopReason::Interrupted).then(|| StoppingPoint {
            trial_count,
            event_count,
            log_path_count: state.running_fraction.ln() + ln_binomial(trial_count as u64, event_count as u64),
            interval: result.requirements[0].violation_probability,
        })
    };
    let mut states = vec![LatticeState { running_fraction: 1.0, path: Vec::new() }];
    let mut min_event_count = 0;
    let mut points = Vec::new();
    while let Some(state) = states.first() {
        let successors = advance_states(&states, min_event_count, state.path.len() + 1);
        let lower_points: Vec<_> = successors.iter().map_while(find_stopping_point).collect();
        let upper_points: Vec<_> =
            successors[lower_points.len()..].iter().rev().map_while(find_stopping_point).collect();
        states = successors[lower_points.len()..successors.len() - upper_points.len()].to_vec();
        min_event_count += lower_points.len();
        points.extend(lower_points);
        points.extend(upper_points);
    }
    points
}

/// Coverage has its minimum just outside one of the intervals.
fn compute_min_coverage(points: &[StoppingPoint]) -> f64 {
    let compute_coverage = |p: f64| {
        let total: f64 = points.iter().map(|point| point.compute_probability(p)).sum();
        assert!((total - 1.0).abs() < 1e-9, "the stopping probabilities sum to {total}");
        let covering_points =
            points.iter().filter(|point| (point.interval[0]..=point.interval[1]).contains(&p));
        covering_points.map(|point| point.compute_probability(p)).sum()
    };
    let probabilities =
        points.iter().flat_map(|point| [point.interval[0] - 1e-12, point.interval[1] + 1e-12]);
    probabilities.filter(|p| (1e-9..1.0 - 1e-9).contains(p)).map(compute_coverage).fold(1.0, f64::min)
}

#[test]
fn intervals_cover_every_probability_at_the_requested_width() {
    for (half_width, confidence) in
        [(0.04, 0.95), (0.1, 0.99), (0.15, 0.9999), (0.05, 0.8), (0.3, 0.5), (0.5, 0.9)]
    {
        let points = find_stopping_points(&format!("half_width = {half_width}; confidence = {confidence}"));
        let coverage = compute_min_coverage(&points);
        println!("+-{half_width} at {confidence}: minimum coverage {coverage:.5}");
        assert!(coverage >= confidence, "{coverage} at {confidence}");
        assert!(
            half_width > 0.1 || 1.0 - coverage > 0.9 * (1.0 - confidence),
            "{coverage} is too conservative"
        );
        assert!(points.iter().all(|point| point.interval[1] - point.interval[0] <= 2.0 * half_width));
    }
}

#[test]
fn budget_and_threshold_preserve_coverage() {
    for options in ["half_width = 0.04; budget = 150", "budget = 7", "threshold = 0.1; budget = 300"] {
        let coverage = compute_min_coverage(&find_stopping_points(options));
        assert!(coverage >= 0.95, "{coverage} with {options}");
    }
}
