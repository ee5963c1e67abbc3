//! Projected sign-gradient descent on the robustness that a [`SignalModel`] predicts.

use ndarray::Array2;

use super::model::SignalModel;
use super::robustness::{evaluate_predicate, evaluate_time_robustness, evaluate_witness};
use crate::strategy::Round;
use crate::strategy::random::sample_uniform;
use falsum_stl::stl::{Buffers, Witness};

/// The finite-difference step for a predicate's derivative, in standard deviations of the signal.
const FINITE_DIFFERENCE_STEP: f64 = 1e-3;

struct Iterate {
    decisions: Vec<f64>,
    /// 0 unless the objective is time robustness.
    time_robustness: f64,
    space_robustness: f64,
}

/// Descends from a uniform random point, and returns the feasible iterates in ascending order of robustness.
/// Time robustness has no gradient, so it affects only that order.
pub fn run_descent(
    model: &SignalModel,
    round: &mut Round,
    step_count: usize,
    step_size: f64,
) -> Vec<Vec<f64>> {
    let space = &round.history.task.space;
    let mut point = sample_uniform(space.dimension(), &mut round.rng);
    let mut iterates = Vec::new();
    let mut buffers = Buffers::default();
    for _ in 0..=step_count {
        let mut decisions = point.clone();
        space.project_to_feasible(&mut decisions);
        let signals = model.predict_signals(&decisions);
        let witness = evaluate_witness(&model.grid_formula, &signals, &mut buffers);
        if let Some(gradient) = compute_robustness_gradient(model, &decisions, &signals, witness) {
            for (decision, derivative) in point.iter_mut().zip(gradient) {
                let direction = f64::from(derivative < 0.0) - f64::from(derivative > 0.0);
                *decision = (*decision + step_size * direction).clamp(0.0, 1.0);
            }
        }
        let time_robustness = evaluate_time_robustness(&model.grid_formula, &signals).unwrap_or(0.0);
        iterates.push(Iterate { decisions, time_robustness, space_robustness: witness.robustness });
    }
    iterates.sort_by(|lhs, rhs| {
        let time_order = lhs.time_robustness.total_cmp(&rhs.time_robustness);
        time_order.then(lhs.space_robustness.total_cmp(&rhs.space_robustness))
    });
    iterates.into_iter().map(|iterate| iterate.decisions).collect()
}

/// Returns the gradient of robustness with respect to `point`, up to a positive factor. Locally, robustness is
/// plus or minus the margin of the `witness` predicate at one step. Returns `None` if there is no such predicate.
fn compute_robustness_gradient(
    model: &SignalModel,
    point: &[f64],
    signals: &[Vec<f64>],
    witness: Witness,
) -> Option<Array2<f32>> {
    let (predicate_index, witness_step) = witness.source?;
    let plan = &model.grid_formula.plan;
    let steps: Vec<usize> =
        (0..signals.len()).map(|index| plan.get_source_index(index, witness_step)).collect();
    let evaluate_margin = |perturbed_index: Option<usize>| {
        let read_signal = |index: usize| {
            let perturbation = if perturbed_index == Some(index) {
                FINITE_DIFFERENCE_STEP * model.standardizers[index].spread
            } else {
                0.0
            };
            vec![signals[index][steps[index]] + perturbation].into()
        };
        evaluate_predicate(&model.grid_formula, predicate_index, 1, read_signal)[0]
    };
    let margin = evaluate_margin(None);
    let sign = if margin == witness.robustness { 1.0 } else { -1.0 };
    let differences: Vec<f64> =
        (0..signals.len()).map(|index| sign * (evaluate_margin(Some(index)) - margin)).collect();
    let max_difference = differences.iter().map(|difference| difference.abs()).reduce(f64::max)?;
    let weights: Vec<f32> =
        differences.iter().map(|difference| (difference / max_difference) as f32).collect();
    Some(model.compute_point_gradient(point, &steps, &weights))
}
