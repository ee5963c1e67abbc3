//! Converts measurements into the result of `estimate`.

use indexmap::IndexMap;

use crate::analysis::probability::{ProbabilityMeasurement, ViolatingInput};
use crate::engine::{Sampler, StopReason};
use crate::error::{Error, Result};
use crate::report::estimate::{
    ChosenValue, EstimateStopReason, FirstViolation, ProbabilityEstimate, ThresholdVerdict,
};
use crate::report::explanation;
use crate::signal::{Space, Stimulus, to_csv};

pub(super) fn create_probability_estimate(
    name: &str,
    measurement: ProbabilityMeasurement,
    space: &Space,
    threshold: Option<f64>,
) -> Result<ProbabilityEstimate> {
    let first_violation =
        measurement.first_violation.map(|violation| create_first_violation(violation, space));
    Ok(ProbabilityEstimate {
        name: name.into(),
        violation_probability: measurement.interval,
        estimate: measurement.estimate,
        exact: measurement.is_exact,
        precise: measurement.is_precise,
        verdict: threshold.map(|threshold| compare_with_threshold(measurement.interval, threshold)),
        simulations: measurement.counts.total,
        violations: measurement.counts.violated,
        undecided: measurement.counts.undecided,
        first_violation: first_violation.transpose()?,
        search_simulations: 0,
        choices: None,
        choice_descriptions: Vec::new(),
    })
}

fn compare_with_threshold([low, high]: [f64; 2], threshold: f64) -> ThresholdVerdict {
    if high < threshold {
        ThresholdVerdict::Below
    } else if low > threshold {
        ThresholdVerdict::Above
    } else {
        ThresholdVerdict::Undecided
    }
}

fn create_first_violation(violation: ViolatingInput, space: &Space) -> Result<FirstViolation> {
    let ViolatingInput { seed, stimulus, decisions } = violation;
    let trace = remove_repeated_samples(&stimulus).into_trace();
    Ok(FirstViolation {
        seed,
        input: to_csv(&trace.map_err(|error| Error::Argument(error.to_string()))?),
        input_descriptions: decisions
            .map_or_default(|decisions| explanation::describe_stimulus(space, &decisions)),
    })
}

/// `stimulus` at its first timestamp and wherever an input changes. Holding those samples restores it.
fn remove_repeated_samples(stimulus: &Stimulus) -> Stimulus {
    let is_change = |&index: &usize| {
        index == 0 || stimulus.inputs.values().any(|values| values[index] != values[index - 1])
    };
    let change_times: Vec<f64> =
        (0..stimulus.time.len()).filter(is_change).map(|index| stimulus.time[index]).collect();
    stimulus.resample(&change_times)
}

pub(super) fn collect_chosen_values(space: &Space, decisions: &[f64]) -> IndexMap<String, ChosenValue> {
    let mut chosen_values = IndexMap::new();
    for (signal_index, ((name, _), block)) in
        space.iter_ranges().zip(space.iter_decision_blocks()).enumerate()
    {
        if space.is_fixed(signal_index) {
            continue;
        }
        let domain = space.get_domain(signal_index);
        let values: Vec<f64> =
            decisions[block].iter().map(|&decision| domain.decode_decision(decision)).collect();
        let is_input = signal_index < space.inputs.len();
        chosen_values.insert(
            name.clone(),
            if is_input { ChosenValue::Input(values) } else { ChosenValue::Parameter(values[0]) },
        );
    }
    chosen_values
}

pub(super) fn find_stop_reason(
    sampler: &Sampler,
    budget: usize,
    estimates: &[ProbabilityEstimate],
) -> EstimateStopReason {
    let is_unresolved = |estimate: &ProbabilityEstimate| {
        !estimate.precise && estimate.verdict.is_none_or(|verdict| verdict == ThresholdVerdict::Undecided)
    };
    match sampler.stop_reason {
        Some(StopReason::Interrupted) => EstimateStopReason::Interrupted,
        Some(_) => EstimateStopReason::SimulatorFailing,
        None if sampler.simulation_count() >= budget && estimates.iter().any(is_unresolved) => {
            EstimateStopReason::BudgetSpent
        }
        None => EstimateStopReason::Finished,
    }
}
