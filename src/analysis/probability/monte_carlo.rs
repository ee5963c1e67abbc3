//! Counts violations among independent simulations until a stopping rule is met.

use super::measurement::{ProbabilityMeasurement, VerdictCounts, ViolatingInput};
use super::sampling::{InputDistribution, SeedStream};
use super::stopping_rule::{SequentialCount, StoppingRule};
use crate::engine::Sampler;
use crate::error::Result;
use crate::stl::Verdict;

/// The approximate maximum number of evaluations that are held in memory.
const MAX_BATCH_EVALUATIONS: usize = 1 << 16;

/// The lower bound comes from the count of violations, and the upper bound from the count of all simulations that
/// did not satisfy the requirement. The interval is thus valid for any outcome of the undecided simulations.
#[derive(Clone, Default)]
struct RequirementCounter {
    violated: SequentialCount,
    unsatisfied: SequentialCount,
    counts: VerdictCounts,
    first_violation_index: Option<usize>,
}

impl RequirementCounter {
    fn check_counts(&mut self, rule: &StoppingRule) {
        // Computing an interval is expensive, and the two counts are usually equal.
        let are_equal = self.violated == self.unsatisfied;
        rule.check_count(&mut self.violated);
        if are_equal {
            self.unsatisfied = self.violated;
        } else {
            rule.check_count(&mut self.unsatisfied);
        }
    }

    fn get_next_check(&self) -> Option<usize> {
        self.violated.get_next_check().into_iter().chain(self.unsatisfied.get_next_check()).min()
    }

    fn add_verdicts(&mut self, verdicts: impl Iterator<Item = Verdict>) {
        for verdict in verdicts {
            if verdict == Verdict::Violated {
                self.first_violation_index.get_or_insert(self.counts.total);
            }
            self.counts.add_verdict(verdict);
        }
        self.violated.set_counts(self.counts.total, self.counts.violated);
        self.unsatisfied.set_counts(self.counts.total, self.counts.count_unsatisfied());
    }

    fn to_measurement(
        &self,
        rule: &StoppingRule,
        first_violation: Option<ViolatingInput>,
    ) -> ProbabilityMeasurement {
        let [low, _] = rule.compute_interval(&self.violated);
        let [_, high] = rule.compute_interval(&self.unsatisfied);
        let interval = [low.min(high), low.max(high)];
        ProbabilityMeasurement {
            interval,
            estimate: self.counts.compute_violated_fraction(),
            counts: self.counts,
            is_exact: true,
            is_precise: rule.is_precise(interval),
            first_violation,
        }
    }
}

/// Measures the requirements at `requirement_indices`. They share simulations, and each has its own stopping time.
pub(crate) fn count_violations(
    sampler: &mut Sampler,
    requirement_indices: &[usize],
    inputs: &InputDistribution,
    rule: &StoppingRule,
    seed: u64,
) -> Result<Vec<ProbabilityMeasurement>> {
    let space = &sampler.task.space;
    let stream = SeedStream::for_measurement(seed, 0);
    let sample_input = |index: usize| {
        let (simulator_seed, mut rng) = stream.derive_randomness(index);
        inputs.sample_input(space, simulator_seed, &mut rng)
    };
    let mut counters = vec![RequirementCounter::default(); requirement_indices.len()];
    let mut simulation_count = 0;
    loop {
        for counter in &mut counters {
            counter.check_counts(rule);
        }
        let next_check = counters.iter().filter_map(RequirementCounter::get_next_check).min();
        let Some(next_check) = next_check.filter(|_| sampler.stop_reason.is_none()) else { break };
        let (active_counters, active_indices): (Vec<&mut RequirementCounter>, Vec<usize>) = counters
            .iter_mut()
            .zip(requirement_indices)
            .filter(|(counter, _)| counter.get_next_check().is_some())
            .unzip();
        let active_count = active_indices.len();
        let batch_end = next_check.min(simulation_count + MAX_BATCH_EVALUATIONS.div_ceil(active_count));
        let evaluations = sampler.sample_range(simulation_count..batch_end, &active_indices, |index| {
            Ok(sample_input(index)?.into_verdict_request())
        })?;
        for (column_index, counter) in active_counters.into_iter().enumerate() {
            let column = evaluations.iter().skip(column_index).step_by(active_count);
            counter.add_verdicts(column.map(|evaluation| evaluation.verdict));
        }
        simulation_count += evaluations.len() / active_count;
    }
    let measurements = counters.iter().map(|counter| {
        let first_violation = counter.first_violation_index.map(sample_input).transpose()?;
        Ok(counter.to_measurement(rule, first_violation.map(ViolatingInput::from)))
    });
    measurements.collect()
}
