//! Random assignments of levels, repaired until they have a given verdict.

use std::ops::Range;

use rand::RngExt;
use rand::seq::IteratorRandom;

use super::levels::SignalLevels;
use crate::signal::Trace;
use crate::stl::{Buffers, Formula, Node, Plan, Verdict, Witness};
use crate::strategy::Rng;

/// The maximum number of repair steps for one assignment.
const MAX_REPAIR_STEPS: usize = 40;

/// The number of attempts is chosen to cost about this many evaluations of a node at a sample, within the limits.
const EVALUATION_BUDGET: usize = 40_000_000;
const MIN_ATTEMPTS: usize = 8;
const MAX_ATTEMPTS: usize = 120;

/// The range of the random magnitude of a predicate's robustness in a repair step.
const PREDICATE_MAGNITUDES: Range<f64> = 1.0..4.0;

/// An overwritten interval extends to either side by at most this fraction of the trace.
const MAX_INTERVAL_RADIUS: f64 = 0.3;

/// For each signal, the index of its level at each sample.
pub(super) type LevelAssignment = Vec<Vec<usize>>;

/// The verdict that an assignment is repaired towards.
#[derive(Clone, Copy)]
pub(super) struct RepairTarget {
    pub is_satisfied: bool,
    /// The robustness that is assumed after the end of the trace.
    pub past_end_robustness: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Resolution {
    /// Long intervals, at the preferred levels.
    Coarse,
    /// Also short intervals, and levels on a threshold.
    Fine,
}

/// The truth value of a predicate at each level of its signal.
pub(super) struct TruthTable {
    pub signal_index: usize,
    pub truths: Vec<bool>,
}

impl TruthTable {
    fn new(formula: &Formula, predicate_index: usize, signals: &[SignalLevels]) -> Option<Self> {
        let signal_index = formula.predicates()[predicate_index].margin.iter_variables().next()?;
        let node = formula.nodes().iter().position(|node| *node == Node::Predicate(predicate_index))?;
        let levels = &signals[signal_index].values;
        let columns = formula.readings().iter().map(|reference| (&reference.signal, levels.clone()));
        let trace = Trace::new(vec![0.0; levels.len()], columns).ok()?;
        let evaluations = formula.with_root(node).evaluate_signal(&trace).ok()?;
        let truths = evaluations.iter().map(|evaluation| evaluation.verdict == Verdict::Satisfied).collect();
        Some(Self { signal_index, truths })
    }
}

pub(super) struct ExampleGenerator<'a> {
    pub formula: &'a Formula,
    pub time: &'a [f64],
    pub signals: Vec<SignalLevels>,
    /// One for each predicate.
    pub truth_tables: Vec<TruthTable>,
    plan: Plan,
}

impl<'a> ExampleGenerator<'a> {
    /// `None` if a predicate of `formula` has no signal, or is undefined at a level.
    pub fn new(formula: &'a Formula, time: &'a [f64], signals: Vec<SignalLevels>) -> Option<Self> {
        let truth_tables = (0..formula.predicates().len())
            .map(|predicate_index| TruthTable::new(formula, predicate_index, &signals))
            .collect::<Option<_>>()?;
        Some(Self { formula, time, signals, truth_tables, plan: Plan::new(formula, time) })
    }

    /// Assignments that meet `target`. Two thirds of the attempts are coarse, and start from `initial` if it is
    /// given. The others are fine, and start at random.
    pub fn generate_assignments(
        &self,
        initial: Option<&LevelAssignment>,
        target: RepairTarget,
        rng: &mut Rng,
    ) -> Vec<LevelAssignment> {
        let attempt_cost = MAX_REPAIR_STEPS * self.time.len() * self.formula.nodes().len();
        let attempt_count = (EVALUATION_BUDGET / attempt_cost).clamp(MIN_ATTEMPTS, MAX_ATTEMPTS);
        let assignments = (0..attempt_count).filter_map(|attempt_index| {
            let resolution =
                if 3 * attempt_index < 2 * attempt_count { Resolution::Coarse } else { Resolution::Fine };
            let assignment = match initial {
                Some(initial) if resolution == Resolution::Coarse => initial.clone(),
                _ => self.signals.iter().map(|signal| self.sample_levels(signal, rng)).collect(),
            };
            self.repair_assignment(assignment, target, resolution, rng)
        });
        assignments.collect()
    }

    /// A random constant level, with one or two intervals overwritten.
    fn sample_levels(&self, signal: &SignalLevels, rng: &mut Rng) -> Vec<usize> {
        let mut levels = vec![rng.random_range(0..signal.preferred_count); self.time.len()];
        for _ in 0..rng.random_range(1..3) {
            let sample_index = rng.random_range(0..levels.len());
            let level = rng.random_range(0..signal.preferred_count);
            fill_random_interval(&mut levels, sample_index, level, Resolution::Coarse, rng);
        }
        levels
    }

    /// Overwrites the samples that decide the verdict until `target` is met; `None` if that takes too many steps.
    fn repair_assignment(
        &self,
        mut assignment: LevelAssignment,
        target: RepairTarget,
        resolution: Resolution,
        rng: &mut Rng,
    ) -> Option<LevelAssignment> {
        let mut buffers = Buffers::default();
        let past_end = Witness { robustness: target.past_end_robustness, source: None };
        // With random magnitudes, the witness is a random one of the deciding samples.
        let sample_magnitudes: Vec<f64> = self.time.iter().map(|_| rng.random()).collect();
        for _ in 0..MAX_REPAIR_STEPS {
            let predicate_magnitudes: Vec<f64> =
                self.truth_tables.iter().map(|_| rng.random_range(PREDICATE_MAGNITUDES)).collect();
            let witness = self.plan.evaluate(&mut buffers, past_end, |literal, sample_indices, witnesses| {
                let TruthTable { signal_index, truths } = &self.truth_tables[literal.predicate];
                witnesses.extend(sample_indices.map(|sample_index| {
                    let is_true = truths[assignment[*signal_index][sample_index]] != literal.negated;
                    let magnitude = predicate_magnitudes[literal.predicate] + sample_magnitudes[sample_index];
                    let robustness = if is_true { magnitude } else { -magnitude };
                    Witness { robustness, source: Some((literal.predicate, sample_index)) }
                }));
            })[0];
            if (witness.robustness > 0.0) == target.is_satisfied {
                return Some(assignment);
            }
            let (predicate_index, sample_index) = witness.source?;
            let TruthTable { signal_index, truths } = &self.truth_tables[predicate_index];
            let level_count = match resolution {
                Resolution::Coarse => self.signals[*signal_index].preferred_count,
                Resolution::Fine => truths.len(),
            };
            let levels = &mut assignment[*signal_index];
            let current_truth = truths[levels[sample_index]];
            if let Some(level) = (0..level_count).filter(|&level| truths[level] != current_truth).choose(rng)
            {
                fill_random_interval(levels, sample_index, level, resolution, rng);
            }
        }
        None
    }

    /// The trace of `assignment`. Each continuous signal is a moving average over `smoothing_radius` samples to
    /// either side.
    pub fn build_trace(&self, assignment: &LevelAssignment, smoothing_radius: usize) -> Option<Trace> {
        let columns = assignment.iter().zip(&self.signals).map(|(levels, signal)| {
            let radius = if signal.is_discrete { 0 } else { smoothing_radius };
            compute_moving_average(levels, &signal.values, radius)
        });
        let names = self.formula.readings().iter().map(|reference| &reference.signal);
        Trace::new(self.time.into(), names.zip(columns)).ok()
    }
}

/// It sums differences from the centre, so that a constant window gives exactly its value.
fn compute_moving_average(levels: &[usize], level_values: &[f64], radius: usize) -> Vec<f64> {
    let averages = (0..levels.len()).map(|index| {
        let window = &levels[index.saturating_sub(radius)..levels.len().min(index + radius + 1)];
        let centre = level_values[levels[index]];
        centre + window.iter().map(|&level| level_values[level] - centre).sum::<f64>() / window.len() as f64
    });
    averages.collect()
}

/// Sets an interval around `sample_index` to `level`. Its extent to either side is log-uniform.
fn fill_random_interval(
    levels: &mut [usize],
    sample_index: usize,
    level: usize,
    resolution: Resolution,
    rng: &mut Rng,
) {
    let sample_count = levels.len();
    let min_radius_ratio: f64 = match resolution {
        Resolution::Coarse => 0.08,
        Resolution::Fine => 1e-3,
    };
    let mut sample_radius =
        || (MAX_INTERVAL_RADIUS * sample_count as f64 * min_radius_ratio.powf(rng.random())) as usize;
    let start = sample_index.saturating_sub(sample_radius());
    let end = sample_count.min(sample_index + sample_radius() + 1);
    levels[start..end].fill(level);
}
