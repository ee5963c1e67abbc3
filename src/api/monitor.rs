//! Evaluates requirements on a recorded trace.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use crate::error::{Error, Result};
use crate::problem::{Document, Problem, import_requirements};
use crate::report::explanation::explain_verdict;
use crate::report::result::{Robustness, TimeRobustness, TraceVerdict, TraceVerdicts};
use crate::report::text::format_number;
use crate::run_directory::FORMAT;
use crate::signal::{CsvTable, Stimulus, Trace};
use crate::stl::{Evaluation, Formula, MonitorError, Scope, TimeDirection, Verdict};

/// The requirements to evaluate on a recorded trace or a stream: those of all three sources.
#[derive(Clone, Copy, Default)]
pub struct Criteria<'a> {
    /// Formulas as text. Each is its own name.
    pub formulas: &'a [String],
    /// A Breach or RTAMT file, whose top-level formulas are used.
    pub file: Option<&'a Path>,
    /// A problem, whose requirements are used.
    pub problem: Option<&'a Problem>,
}

impl Criteria<'_> {
    /// The formulas by name, over the columns of `table`.
    pub(super) fn parse(self, table: &CsvTable) -> Result<IndexMap<String, Formula>> {
        let scope = Scope::of_signals(table.iter_names()).with_total_size_limit();
        let mut formulas = IndexMap::new();
        if let Some(file) = self.file {
            let requirements = import_requirements(
                &file.display().to_string(),
                &Document::read_text(file)?,
                None,
                &[],
                &scope,
            )?;
            formulas.extend(requirements.into_iter().map(|(name, requirement)| (name, requirement.formula)));
        }
        if let Some(problem) = self.problem {
            let requirements = problem.select_requirements(&[])?.into_iter();
            formulas
                .extend(requirements.map(|(name, requirement)| (name.clone(), requirement.formula.clone())));
        }
        let lowercase_scope =
            Scope::of_signals(table.iter_names().flat_map(|name| [name.into(), name.to_lowercase()]));
        for text in self.formulas {
            let formula = Formula::parse(text, &scope)
                .or_else(|error| Formula::parse(text, &lowercase_scope).or(Err(error)))
                .map_err(|error| Error::located("--formula", text, error.span, error.message))?;
            formulas.insert(text.clone(), formula);
        }
        Ok(formulas)
    }
}

/// Evaluates the requirements of `sources` on the trace in the CSV file at `path`.
pub fn monitor(path: &Path, sources: Criteria, with_time_robustness: bool) -> Result<TraceVerdicts> {
    let table = CsvTable::read(path)?;
    let formulas = sources.parse(&table)?;
    let signal_names: IndexSet<&String> =
        formulas.values().flat_map(Formula::readings).map(|reference| &reference.signal).collect();
    let trace = match sources.problem {
        Some(problem) => apply_termination_policy(problem, table.to_output_trace(signal_names)?),
        None => table.to_trace(signal_names)?,
    };
    let mut requirements = Vec::new();
    for (name, formula) in &formulas {
        let time_robustness = with_time_robustness.then(|| compute_time_robustness(formula, &trace));
        let time_robustness = time_robustness.transpose().map_err(|error| table.create_error(error))?;
        let evaluated = evaluate_trace(name, formula, &trace).map_err(|error| table.create_error(error))?;
        requirements.push(TraceVerdict { time_robustness, ..evaluated });
    }
    Ok(TraceVerdicts { format: FORMAT, requirements })
}

fn compute_time_robustness(formula: &Formula, trace: &Trace) -> Result<TimeRobustness, MonitorError> {
    let evaluate = |shift| {
        formula.evaluate_time_robustness(trace, shift, 0..1).map(|values| Robustness(values[0].robustness()))
    };
    Ok(TimeRobustness {
        left: evaluate(TimeDirection::Left)?,
        right: evaluate(TimeDirection::Right)?,
        both: evaluate(TimeDirection::Both)?,
    })
}

/// Treats a `log` that is shorter than the problem's horizon as an early termination. A longer one is not truncated.
pub(super) fn apply_termination_policy(problem: &Problem, log: Trace) -> Trace {
    let start_time = log.time()[0];
    let mut time: Vec<f64> = problem.space.time.iter().map(|timestamp| start_time + timestamp).collect();
    let end_time = log.termination().map_or(log.end_time(), |termination| termination.time);
    if end_time > time[time.len() - 1] {
        time.push(end_time);
    }
    let stimulus = Stimulus { time, inputs: IndexMap::new(), parameters: IndexMap::new() };
    stimulus.fit_to_horizon(log, problem.early_termination)
}

/// Evaluates the `formula` of the requirement `name` on a `trace` in memory, and explains the result.
pub fn evaluate_trace(name: &str, formula: &Formula, trace: &Trace) -> Result<TraceVerdict, MonitorError> {
    let duration = trace.end_time() - trace.time()[0];
    let is_unheld = |trigger| formula.has_trigger_held(trigger, trace) == Ok(false);
    let described = describe_evaluation(name, formula, formula.judge(trace)?, duration, is_unheld);
    Ok(add_termination(TraceVerdict { explanation: explain_verdict(formula, trace), ..described }, trace))
}

/// Has `result` state the early termination of `trace` once: as the remark on an inconclusive verdict, or else at the
/// end of the explanation.
pub(super) fn add_termination(mut result: TraceVerdict, trace: &Trace) -> TraceVerdict {
    let Some(sentence) = trace.termination().map(ToString::to_string) else { return result };
    result.explanation.retain(|other| *other != sentence);
    if result.verdict == Verdict::Inconclusive {
        result.remark = Some(sentence);
    } else {
        result.explanation.push(sentence);
    }
    result
}

/// The result for the `evaluation` of a trace of `duration` seconds, without an explanation. `is_unheld` says
/// whether the premise with an index has never held.
pub(super) fn describe_evaluation(
    name: &str,
    formula: &Formula,
    evaluation: Evaluation,
    duration: f64,
    is_unheld: impl Fn(usize) -> bool,
) -> TraceVerdict {
    let remark = (evaluation.verdict == Verdict::Inconclusive).then(|| match formula.compute_horizon() {
        horizon if horizon > duration => {
            format!("{} s needed, {} s given", format_number(horizon), format_number(duration))
        }
        _ => "a window or `next` reaches past the last sample".into(),
    });
    let triggers = formula.triggers().enumerate();
    let unheld_triggers =
        triggers.filter(|(index, _)| evaluation.verdict != Verdict::Violated && is_unheld(*index));
    TraceVerdict {
        name: name.into(),
        verdict: evaluation.verdict,
        robustness: Some(Robustness(evaluation.robustness())),
        time_robustness: None,
        counterexample: None,
        remark,
        triggers_never_held: unheld_triggers.map(|(_, text)| text.into()).collect(),
        explanation: Vec::new(),
    }
}
