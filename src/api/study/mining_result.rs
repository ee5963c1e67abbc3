//! Computes the result of `mine` from the traces of its run.

use std::fs;

use indexmap::IndexMap;

use super::mining_family::create_family;
use super::stored::{RenderedResult, StudyView};
use crate::analysis::{self, FormulaFamily, MiningLine, Unknown};
use crate::error::Result;
use crate::problem::ProblemSource;
use crate::report::explanation::explain_verdict;
use crate::report::run::TraceView;
use crate::report::study::StudyResult;
use crate::report::study::mining::{FrontPoint, MinedRequirement, MiningOutcome, MiningResult};
use crate::signal::Trace;
use crate::stl::{Formula, Verdict};

/// The subdirectory for the traces that bound the points of a front.
const FRONT_DIRECTORY: &str = "front";

/// A window may pass the horizon by this fraction, for rounding errors.
const HORIZON_TOLERANCE: f64 = 1e-6;

/// The trace that bounds the reported point, and the tighter formula that it violates.
struct BoundingCase {
    sample_index: usize,
    formula: Formula,
    trace: Trace,
}

/// Also writes the trace that bounds each point of the result.
pub fn compute_mining_result(view: &StudyView, unknowns: &[Unknown]) -> Result<RenderedResult> {
    let family =
        create_family(&ProblemSource::from(view.problem), &view.run.manifest.requirements, unknowns)?;
    let mut lines = family.create_lines();
    let progress = apply_traces(view, &family, &mut lines)?;
    let loosest_line = lines[lines.len() - 1].clone();
    let mut front =
        analysis::compute_front(&family, lines, |lines| apply_traces(view, &family, lines).map(drop))?;
    let outcome = classify_front(view, &family, &front);
    if outcome == MiningOutcome::NoTrace {
        front.clear();
    }

    let balanced_line = find_balanced_line(&family, &front);
    let reported_line = balanced_line.or(loosest_line.is_loosest_violated.then_some(&loosest_line));
    let bound = reported_line.and_then(|line| line.bounding_trace.as_ref());
    let trace_paths = write_bounding_traces(view, front.iter().chain(reported_line), unknowns.len())?;
    let bounding_case = reported_line.map_or(Ok(None), |line| load_bounding_case(view, &family, line))?;
    let requirements = family.templates.keys().enumerate().map(|(index, name)| MinedRequirement {
        name: name.clone(),
        formula: view.problem.requirements[name].text.clone(),
        decides: bound.is_some_and(|bound| bound.requirement_index == index),
    });
    let mut front_formulas = front.iter().flat_map(|line| family.instantiate_formulas(&line.point));
    let result = MiningResult {
        summary: view.summary.clone(),
        outcome,
        point: FrontPoint {
            trace: bound.map(|bound| trace_paths[&bound.sample_index].clone()),
            ..create_point(&family, balanced_line, &trace_paths)
        },
        found_in: bound.map(|bound| view.samples[bound.sample_index].simulation_count()),
        explanation: bounding_case.as_ref().map_or_else(Vec::new, explain_bound),
        passes_horizon: front_formulas.any(|formula| passes_horizon(view, &formula, bounding_case.as_ref())),
        front: front.iter().map(|line| create_point(&family, Some(line), &trace_paths)).collect(),
        requirements: requirements.collect(),
        axes: family.axes.clone(),
    };
    let html = match bounding_case {
        Some(BoundingCase { sample_index, formula, trace }) => {
            let candidate = &view.samples[sample_index].candidate;
            result.render_html(&progress, TraceView::new(view.problem, &formula, candidate, trace, None))
        }
        None => result.render_html(&progress, None),
    };
    Ok(RenderedResult { result: StudyResult::Mining(result), html })
}

/// Loosens `lines` until no trace violates them. Returns the run's simulation count and the value of the last line
/// after each trace.
fn apply_traces(
    view: &StudyView,
    family: &FormulaFamily,
    lines: &mut [MiningLine],
) -> Result<Vec<(usize, f64)>> {
    let mut progress = Vec::new();
    for (sample_index, sample) in view.samples.iter().enumerate() {
        let Some(trace) = view.load_trace(sample_index)? else { continue };
        for line in lines.iter_mut() {
            line.observe_trace(family, sample_index, &trace);
        }
        progress.extend(lines.last().map(|line| (sample.simulation_count(), line.value())));
    }
    Ok(progress)
}

fn classify_front(view: &StudyView, family: &FormulaFamily, front: &[MiningLine]) -> MiningOutcome {
    let has_evaluated_trace =
        view.samples.iter().any(|sample| sample.outcome.evaluations.iter().all(Option::is_some));
    let is_tightest =
        |line: &MiningLine| family.axes.iter().zip(&line.point).all(|(axis, value)| axis.tightest == *value);
    match front {
        [] => MiningOutcome::LoosestViolated,
        _ if !has_evaluated_trace => MiningOutcome::NoTrace,
        [line] if is_tightest(line) => MiningOutcome::TightestNotViolated,
        _ => MiningOutcome::Found,
    }
}

/// The line of `front` whose loosest unknown is the least loose.
fn find_balanced_line<'a>(family: &FormulaFamily, front: &'a [MiningLine]) -> Option<&'a MiningLine> {
    let get_max_looseness = |line: &MiningLine| {
        family
            .axes
            .iter()
            .zip(&line.point)
            .map(|(axis, &value)| axis.compute_looseness(value))
            .fold(0.0, f64::max)
    };
    front.iter().min_by(|lhs, rhs| get_max_looseness(lhs).total_cmp(&get_max_looseness(rhs)))
}

/// Writes the trace that bounds each of the `lines`, and returns the paths by sample index.
fn write_bounding_traces<'a>(
    view: &StudyView,
    lines: impl Iterator<Item = &'a MiningLine>,
    unknown_count: usize,
) -> Result<IndexMap<usize, String>> {
    let directory = &view.run.directory;
    _ = fs::remove_dir_all(directory.path.join(FRONT_DIRECTORY));
    let mut paths = IndexMap::new();
    for sample_index in lines.filter_map(|line| Some(line.bounding_trace.as_ref()?.sample_index)) {
        if !paths.contains_key(&sample_index)
            && let Some(trace) = view.load_trace(sample_index)?
        {
            let path = match unknown_count {
                1 => "tightest.csv".into(),
                _ => format!("{FRONT_DIRECTORY}/{}.csv", paths.len() + 1),
            };
            let stimulus =
                view.problem.space.create_stimulus(&view.samples[sample_index].candidate.decisions);
            directory.write_trace(&path, &stimulus.add_input_rows(&trace))?;
            paths.insert(sample_index, path);
        }
    }
    Ok(paths)
}

/// Without a `line`, no unknown has a value.
fn create_point(
    family: &FormulaFamily,
    line: Option<&MiningLine>,
    trace_paths: &IndexMap<usize, String>,
) -> FrontPoint {
    let axes = family.axes.iter().enumerate();
    FrontPoint {
        unknowns: axes.map(|(index, axis)| (axis.name.clone(), line.map(|line| line.point[index]))).collect(),
        trace: line
            .and_then(|line| line.bounding_trace.as_ref())
            .map(|bound| trace_paths[&bound.sample_index].clone()),
    }
}

fn load_bounding_case(
    view: &StudyView,
    family: &FormulaFamily,
    line: &MiningLine,
) -> Result<Option<BoundingCase>> {
    let Some(bound) = &line.bounding_trace else { return Ok(None) };
    let Ok(formula) = family.templates[bound.requirement_index].instantiate(&bound.point) else {
        return Ok(None);
    };
    Ok(view.load_trace(bound.sample_index)?.map(|trace| BoundingCase {
        sample_index: bound.sample_index,
        formula,
        trace,
    }))
}

fn explain_bound(case: &BoundingCase) -> Vec<String> {
    match case.formula.judge(&case.trace) {
        Ok(_) => explain_verdict(&case.formula, &case.trace),
        Err(error) => vec![format!("at anything tighter, {error}")],
    }
}

/// Whether a window of `formula` passes the horizon. Under an unbounded `always`, only a trace shows that.
fn passes_horizon(view: &StudyView, formula: &Formula, case: Option<&BoundingCase>) -> bool {
    let evaluation = case.and_then(|case| formula.judge(&case.trace).ok());
    evaluation.is_some_and(|evaluation| evaluation.verdict == Verdict::Inconclusive)
        || formula.compute_horizon() > view.problem.space.horizon() * (1.0 + HORIZON_TOLERANCE)
}
