//! Shorthands for building traces and formulas.

use falsum_stl::signal::Trace;
use falsum_stl::stl::{Evaluation, Formula, Online, Scope};

/// Signals by name.
pub type Columns<'a> = &'a [(&'a str, &'a [f64])];

/// A trace with samples at 0, 1, 2, ..., unless a column is called `time`.
pub fn create_trace(columns: Columns) -> Trace {
    let time = match columns.iter().find(|(name, _)| *name == "time") {
        Some((_, time)) => time.to_vec(),
        None => (0..columns[0].1.len()).map(|index| index as f64).collect(),
    };
    Trace::new(time, columns.iter().map(|(name, values)| (*name, values.to_vec()))).unwrap()
}

/// Parses `text` over the signals of `trace`.
pub fn parse_formula(text: &str, trace: &Trace) -> Formula {
    Formula::parse(text, &Scope::of_signals(trace.columns().keys()))
        .unwrap_or_else(|error| panic!("{text}: {error}"))
}

pub fn evaluate_text(text: &str, trace: &Trace) -> Evaluation {
    parse_formula(text, trace).judge(trace).unwrap()
}

/// An online monitor that has received a whole trace.
pub struct MonitoredStream {
    pub monitor: Online,
    /// The time and evaluation of each sample that it has returned.
    pub evaluations: Vec<(f64, Evaluation)>,
    /// After each sample, the length of `evaluations`.
    pub evaluation_counts: Vec<usize>,
}

pub fn push_samples(formula: &Formula, trace: &Trace) -> MonitoredStream {
    let mut monitor = Online::new(formula).unwrap();
    let mut evaluations = Vec::new();
    let mut evaluation_counts = Vec::new();
    for (sample_index, &time) in trace.time().iter().enumerate() {
        let values: Vec<f64> = formula
            .readings()
            .iter()
            .map(|reference| trace.columns()[&reference.signal][sample_index])
            .collect();
        evaluations.extend(monitor.push(time, &values).unwrap());
        evaluation_counts.push(evaluations.len());
    }
    MonitoredStream { monitor, evaluations, evaluation_counts }
}

/// Asserts that [`Formula::robustness`] gives the robustness of each of `expected`.
pub fn assert_robustness_signal(expected: &[Evaluation], formula: &Formula, trace: &Trace) {
    let signals: Vec<&[f64]> =
        formula.readings().iter().map(|reference| trace.signal(&reference.signal).unwrap()).collect();
    let mut values = vec![f64::NAN; expected.len()];
    formula.robustness(trace.time(), &signals, &mut values).unwrap();
    assert!(values.into_iter().eq(expected.iter().map(Evaluation::robustness)), "{formula:?}");
}
