//! Selects the most readable of the generated assignments.

use std::cmp::Reverse;

use super::generator::{ExampleGenerator, LevelAssignment, RepairTarget};
use super::levels::SignalLevels;
use crate::signal::{Range, Trace, generate_timestamps};
use crate::stl::{Formula, Lattice, Node, Verdict};
use crate::strategy::create_round_rng;

/// The approximate number of samples of an example. A short window raises it, up to about the maximum.
const DEFAULT_SAMPLE_COUNT: f64 = 200.0;
const MAX_SAMPLE_COUNT: f64 = 1500.0;
const MIN_SAMPLES_PER_WINDOW: f64 = 8.0;

/// A constant interval is short if the trace is more than this many times as long.
const SHORT_INTERVAL_DIVISOR: usize = 25;

/// Penalties for readability, where a constant interval that is not short costs 1.
const SHORT_INTERVAL_PENALTY: usize = 4;
const CONSTANT_PREDICATE_PENALTY: usize = 3;
const THRESHOLD_LEVEL_PENALTY: usize = 6;

/// The verdict should not change if one of the first signals is shifted by the trace's length over the divisor.
const MAX_SHIFTED_SIGNALS: usize = 3;
const SHIFT_DIVISOR: isize = 14;

/// One unit of penalty equals a difference from the passing example in the trace's length over this.
const DIFFERENCE_DIVISOR: usize = 8;

/// The smoothing radius is the trace's length over this.
const SMOOTHING_DIVISOR: usize = 70;

/// A trace that does not violate `formula` and one that does, from 0 to `end_time`; `None` where none is found.
/// Each predicate must compare a signal with a constant. A signal stays in the range that `get_range` gives.
pub fn generate_examples(
    formula: &Formula,
    end_time: f64,
    get_range: impl Fn(&str) -> Option<Range>,
) -> [Option<Trace>; 2] {
    let time = generate_timestamps(end_time, choose_step(formula, end_time));
    let references = formula.readings().iter().enumerate();
    let signals =
        references.map(|(index, reference)| SignalLevels::new(formula, index, get_range(&reference.signal)));
    let Some(generator) = ExampleGenerator::new(formula, &time, signals.collect()) else {
        return [None, None];
    };
    let rng = &mut create_round_rng(0, 0);

    // If a window always extends past the end, no trace satisfies the formula, and an inconclusive one is used.
    let passing = [f64::BOTTOM, f64::TOP].into_iter().find_map(|past_end_robustness| {
        let target = RepairTarget { is_satisfied: true, past_end_robustness };
        generator.generate_assignments(None, target, rng).into_iter().max_by_key(|assignment| {
            let trace = generator.build_trace(assignment, 0);
            let trigger_count = trace.map(|trace| count_held_triggers(formula, &trace));
            (trigger_count, Reverse(compute_penalty(&generator, assignment)))
        })
    });
    let target = RepairTarget { is_satisfied: false, past_end_robustness: f64::TOP };
    let failing =
        generator.generate_assignments(passing.as_ref(), target, rng).into_iter().min_by_key(|assignment| {
            let level_pairs = assignment.iter().flatten().zip(passing.iter().flatten().flatten());
            let difference_count = level_pairs.filter(|(lhs, rhs)| lhs != rhs).count();
            compute_penalty(&generator, assignment) * time.len() / DIFFERENCE_DIVISOR + difference_count
        });
    [
        passing.and_then(|assignment| confirm_example(&generator, &assignment, false)),
        failing.and_then(|assignment| confirm_example(&generator, &assignment, true)),
    ]
}

/// A step of 1, 2 or 5 times a power of ten that resolves the shortest window.
fn choose_step(formula: &Formula, end_time: f64) -> f64 {
    let window_lengths = formula.nodes().iter().filter_map(|node| match node {
        Node::Always(window, _) | Node::Eventually(window, _) | Node::Until(window, ..) => {
            Some(window.upper - window.lower)
        }
        _ => None,
    });
    let max_step = window_lengths
        .filter(|&length| length > 0.0)
        .fold(end_time / DEFAULT_SAMPLE_COUNT, |step, length| step.min(length / MIN_SAMPLES_PER_WINDOW))
        .max(end_time / MAX_SAMPLE_COUNT);
    let power = 10f64.powf(max_step.log10().floor());
    [5.0 * power, 2.0 * power].into_iter().find(|&step| step <= max_step).unwrap_or(power)
}

/// It is higher for an example that is harder to read, or that illustrates less of the formula.
fn compute_penalty(generator: &ExampleGenerator, assignment: &LevelAssignment) -> usize {
    let intervals = assignment.iter().flat_map(|levels| levels.chunk_by(usize::eq));
    let interval_penalties = intervals.map(|interval| {
        let is_short = interval.len() * SHORT_INTERVAL_DIVISOR < generator.time.len();
        if is_short { SHORT_INTERVAL_PENALTY } else { 1 }
    });
    let constant_predicates = generator.truth_tables.iter().filter(|table| {
        let levels = &assignment[table.signal_index];
        levels.iter().all(|&level| table.truths[level] == table.truths[levels[0]])
    });
    let signals_on_threshold = assignment
        .iter()
        .zip(&generator.signals)
        .filter(|(levels, signal)| levels.iter().any(|&level| level >= signal.preferred_count));
    interval_penalties.sum::<usize>()
        + CONSTANT_PREDICATE_PENALTY * constant_predicates.count()
        + THRESHOLD_LEVEL_PENALTY * signals_on_threshold.count()
        + count_sensitive_shifts(generator, assignment)
}

/// The number of small time shifts of one signal that change the verdict.
fn count_sensitive_shifts(generator: &ExampleGenerator, assignment: &LevelAssignment) -> usize {
    let compute_verdict = |assignment: &LevelAssignment| {
        Some(generator.formula.judge(&generator.build_trace(assignment, 0)?).ok()?.verdict)
    };
    let verdict = compute_verdict(assignment);
    let last_index = generator.time.len() - 1;
    let shift_size = last_index as isize / SHIFT_DIVISOR;
    let mut shift_count = 0;
    for (signal_index, levels) in assignment.iter().enumerate().take(MAX_SHIFTED_SIGNALS) {
        for shift in [shift_size, -shift_size] {
            let mut shifted = assignment.clone();
            shifted[signal_index] = (0..=last_index)
                .map(|index| levels[index.saturating_add_signed(shift).min(last_index)])
                .collect();
            shift_count += usize::from(compute_verdict(&shifted) != verdict);
        }
    }
    shift_count
}

fn count_held_triggers(formula: &Formula, trace: &Trace) -> usize {
    (0..formula.triggers().count())
        .filter(|&index| formula.has_trigger_held(index, trace) == Ok(true))
        .count()
}

/// The trace of `assignment` if the exact monitor agrees with `should_violate`. It is smoothed unless that changes
/// the verdict or the number of triggers that hold.
fn confirm_example(
    generator: &ExampleGenerator,
    assignment: &LevelAssignment,
    should_violate: bool,
) -> Option<Trace> {
    let formula = generator.formula;
    let evaluate =
        |trace: &Trace| Some((formula.judge(trace).ok()?.verdict, count_held_triggers(formula, trace)));
    let trace = generator.build_trace(assignment, 0)?;
    let expected =
        evaluate(&trace).filter(|(verdict, _)| (*verdict == Verdict::Violated) == should_violate)?;
    let smoothed = generator.build_trace(assignment, generator.time.len() / SMOOTHING_DIVISOR);
    Some(smoothed.filter(|smoothed| evaluate(smoothed) == Some(expected)).unwrap_or(trace))
}
