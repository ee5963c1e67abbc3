//! The sequence of simplifications.

use std::ops::Range;

use super::complexity::Complexity;
use super::signal::{GRID_COUNT, SearchedSignal};
use crate::signal::Space;

/// The fraction of the budget that the first pass reserves for rounding.
const ROUNDING_BUDGET_FRACTION: f64 = 0.25;

/// Tests candidates on the real system.
///
/// For each simpler candidate, [`shrink_counterexample`] calls [`remaining_budget`](Self::remaining_budget) and then, if that is
/// enough, [`confirm_counterexample`](Self::confirm_counterexample).
///
/// ```
/// use falsum::analysis::Oracle;
///
/// /// A system that violates its requirement if the first decision exceeds 0.5.
/// struct ThresholdOracle {
///     budget: usize,
/// }
///
/// impl Oracle for ThresholdOracle {
///     fn remaining_budget(&self) -> usize {
///         self.budget
///     }
///
///     fn confirm_counterexample(&mut self, decisions: &[f64]) -> bool {
///         self.budget -= 1;
///         decisions[0] > 0.5
///     }
/// }
/// ```
pub trait Oracle {
    /// The number of simulations that may still be run.
    fn remaining_budget(&self) -> usize;

    /// Whether the feasible point `decisions` is a counterexample that was not known before.
    fn confirm_counterexample(&mut self, decisions: &[f64]) -> bool;
}

/// The simplest counterexample that is found from `counterexample`, whose violation is complete at `end_time`.
pub fn shrink_counterexample(
    space: &Space,
    counterexample: &[f64],
    end_time: f64,
    oracle: &mut dyn Oracle,
) -> Vec<f64> {
    let signals = SearchedSignal::collect_all(space);
    let mut shrinker = Shrinker {
        space,
        signals: &signals,
        best: counterexample.to_vec(),
        complexity: Complexity::from_decisions(space, counterexample),
        reserved_budget: (oracle.remaining_budget() as f64 * ROUNDING_BUDGET_FRACTION) as usize,
        oracle,
    };
    shrinker.hold_inputs_after(end_time);
    loop {
        let previous_complexity = shrinker.complexity;
        let had_reserved_budget = shrinker.reserved_budget > 0;
        while shrinker.make_signals_constant() {}
        shrinker.flatten_intervals();
        shrinker.reserved_budget = 0;
        shrinker.round_all_values();
        shrinker.round_each_run();
        if shrinker.complexity == previous_complexity && !had_reserved_budget {
            return shrinker.best;
        }
    }
}

struct Shrinker<'a> {
    space: &'a Space,
    signals: &'a [SearchedSignal],
    best: Vec<f64>,
    /// The complexity of `best`.
    complexity: Complexity,
    oracle: &'a mut dyn Oracle,
    /// The number of simulations that the current step must leave unused.
    reserved_budget: usize,
}

impl Shrinker<'_> {
    /// Applies `modify` to `best` if the result is a simpler counterexample, and returns whether it is.
    fn try_change(&mut self, modify: impl FnOnce(&mut [f64])) -> bool {
        if self.oracle.remaining_budget() <= self.reserved_budget {
            return false;
        }
        let mut decisions = self.best.clone();
        modify(&mut decisions);
        if decisions == self.best {
            return false;
        }
        self.space.project_to_feasible(&mut decisions);
        let complexity = Complexity::from_decisions(self.space, &decisions);
        let is_accepted = complexity < self.complexity && self.oracle.confirm_counterexample(&decisions);
        if is_accepted {
            self.best = decisions;
            self.complexity = complexity;
        }
        is_accepted
    }

    /// Sets the decisions at `indices` to the first of the `candidates` that is accepted, if any is.
    fn try_fill(&mut self, indices: &Range<usize>, candidates: impl IntoIterator<Item = f64>) {
        for candidate in candidates {
            if self.try_change(|decisions| decisions[indices.clone()].fill(candidate)) {
                return;
            }
        }
    }

    fn compute_mean(&self, indices: &Range<usize>) -> f64 {
        self.best[indices.clone()].iter().sum::<f64>() / indices.len() as f64
    }

    /// Tries to make all inputs with fixed switching times constant after `end_time`.
    fn hold_inputs_after(&mut self, end_time: f64) {
        let Self { space, signals, .. } = *self;
        self.try_change(|decisions| {
            for signal in signals {
                let Some((_, input)) = space.inputs.get_index(signal.index) else { continue };
                if space.has_free_switch_times(signal.index) {
                    continue;
                }
                let values = &mut decisions[signal.block.clone()];
                let (segment_index, _) = input.locate_segment(end_time);
                // An interpolated segment also depends on the knot at its end.
                let last_index = segment_index + values.len() + 1 - input.boundaries.len();
                let last_value = values[last_index];
                values[last_index..].fill(last_value);
            }
        });
    }

    /// Tries each signal at its neutral value, then each input at its mean and at its extremes. Returns whether any
    /// change was accepted.
    fn make_signals_constant(&mut self) -> bool {
        let previous_complexity = self.complexity;
        for signal in self.signals {
            self.try_fill(&signal.block, signal.neutral_decision);
        }
        for signal in self.signals {
            let values = self.best[signal.block.clone()].iter().copied();
            let low = values.clone().fold(1.0, f64::min);
            let high = values.fold(0.0, f64::max);
            if low < high {
                let mean = self.compute_mean(&signal.block);
                let [nearer, farther] = if high - mean < mean - low { [high, low] } else { [low, high] };
                self.try_fill(&signal.block, [signal.round_mean(mean), nearer, farther]);
            }
        }
        self.complexity < previous_complexity
    }

    /// Tries to flatten the halves of each input, then the quarters and so on, from the last to the first.
    fn flatten_intervals(&mut self) {
        let max_value_count = self.signals.iter().map(|signal| signal.block.len()).max().unwrap_or(1);
        for depth in 1..=max_value_count.next_power_of_two().ilog2() {
            let interval_count = 1 << depth;
            for signal in self.signals.iter().filter(|signal| 2 * signal.block.len() > interval_count) {
                let get_boundary =
                    |index: usize| signal.block.start + index * signal.block.len() / interval_count;
                for index in (0..interval_count).rev() {
                    self.flatten_interval(signal, get_boundary(index)..get_boundary(index + 1));
                }
            }
        }
    }

    /// Tries the decisions at `indices` at the neutral value, at either adjacent value, and at their mean.
    fn flatten_interval(&mut self, signal: &SearchedSignal, indices: Range<usize>) {
        if indices.is_empty() {
            return;
        }
        let previous = (indices.start > signal.block.start).then(|| self.best[indices.start - 1]);
        let next = (indices.end < signal.block.end).then(|| self.best[indices.end]);
        let mean = (indices.len() > 1).then(|| signal.round_mean(self.compute_mean(&indices)));
        self.try_fill(&indices, [signal.neutral_decision, next, previous, mean].into_iter().flatten());
    }

    /// Rounds all values that are not neutral at once, to the coarsest power of ten that is accepted.
    fn round_all_values(&mut self) {
        let signals = self.signals;
        for grid_index in (0..GRID_COUNT).step_by(2) {
            let is_accepted = self.try_change(|decisions| {
                for signal in signals {
                    for decision in &mut decisions[signal.block.clone()] {
                        if Some(*decision) != signal.neutral_decision {
                            *decision = signal.round_decision(*decision, grid_index);
                        }
                    }
                }
            });
            if is_accepted {
                return;
            }
        }
    }

    /// Tries to round each run of equal values by itself, on each grid from the coarsest to the finest.
    fn round_each_run(&mut self) {
        for grid_index in 0..GRID_COUNT {
            for signal in self.signals {
                let mut start = signal.block.start;
                while start < signal.block.end {
                    let decision = self.best[start];
                    let remaining = self.best[start..signal.block.end].iter();
                    let end = start + remaining.take_while(|&&other| other == decision).count();
                    self.try_fill(&(start..end), signal.find_grid_neighbours(decision, grid_index));
                    start = end;
                }
            }
        }
    }
}
