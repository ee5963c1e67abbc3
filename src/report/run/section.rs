//! The section of a run's report on one requirement.

use std::path::Path;

use serde::Serialize;

use super::findings::{InputPatterns, plot_progress};
use super::formula_tree::TreeRow;
use super::overview::{DescribedCommand, RequirementOverview, RunOverview};
use super::partition::PartitionView;
use super::trace_plots::{SignalFigures, TracePlotter};
use super::trace_view::TraceView;
use crate::report::explanation::{describe_parameters, describe_stimulus, describe_untested_parts};
use crate::report::plot::Figure;
use crate::report::text::truncate_text;
use crate::report::verdict::SearchVerdict;

const MAX_FORMULA_LENGTH: usize = 2_000;

/// The percentages of a section's point budget.
const MAIN_TRACE_PERCENT: usize = 80;
const SHRUNK_TRACE_PERCENT: usize = 30;
const PROGRESS_BUCKET_PERCENT: usize = 5;

const MAX_PROGRESS_BUCKETS: usize = 400;

/// An element of `sections` in `requirements.html`.
#[derive(Serialize)]
pub struct RequirementSection {
    pub name: String,
    pub verdict: SearchVerdict,
    formula: String,
    english: String,
    undecided_reason: Option<String>,
    trace: Option<TraceSummary>,
    expectation_lines: Vec<String>,
    plots: Option<RequirementPlots>,
    commands: Vec<DescribedCommand>,
}

/// The first counterexample, or else the nearest miss.
#[derive(Serialize)]
struct TraceSummary {
    is_violated: bool,
    robustness: f64,
    /// `None` if the trace was imported.
    simulation_number: Option<usize>,
    explanation: Vec<String>,
    untested_parts: Vec<String>,
}

#[derive(Serialize)]
struct RequirementPlots {
    has_shaded_interval: bool,
    signals: SignalFigures,
    parameter_lines: Vec<String>,
    predictions: Vec<Figure>,
    tree_rows: Vec<TreeRow>,
    partition: Option<PartitionView>,
    progress: Option<Figure>,
    patterns: Option<InputPatterns>,
    shrunk: Option<ShrunkTrace>,
}

#[derive(Serialize)]
struct ShrunkTrace {
    input_lines: Vec<String>,
    explanation: Vec<String>,
    signals: SignalFigures,
}

impl RequirementSection {
    /// `point_budget` is the number of points in all of its plots, or `None` for a section with no plots.
    pub fn new(run: &RunOverview, requirement: RequirementOverview, point_budget: Option<usize>) -> Self {
        let source = &run.problem.requirements[requirement.name];
        let main_trace = requirement.main_trace.as_ref();
        let expectation_lines =
            requirement.expectation.map(|expectation| expectation.format_lines(Path::new("")));
        Self {
            name: requirement.name.into(),
            verdict: requirement.verdict,
            formula: truncate_text(&source.text, MAX_FORMULA_LENGTH),
            english: source.formula.to_english(),
            trace: main_trace.map(|view| TraceSummary::new(&requirement, view)),
            expectation_lines: expectation_lines.unwrap_or_default(),
            plots: main_trace
                .zip(point_budget)
                .map(|(view, point_budget)| RequirementPlots::new(run, &requirement, view, point_budget)),
            undecided_reason: requirement.remark,
            commands: requirement.commands,
        }
    }
}

impl TraceSummary {
    fn new(requirement: &RequirementOverview, view: &TraceView) -> Self {
        let inconclusive_trace_count =
            if view.is_violated() { 0 } else { requirement.inconclusive_trace_count };
        Self {
            is_violated: view.is_violated(),
            robustness: view.explanation.evaluation.robustness(),
            simulation_number: (requirement.simulation_number > 0).then_some(requirement.simulation_number),
            explanation: view.format_explanation(),
            untested_parts: describe_untested_parts(
                &requirement.triggers_never_held,
                inconclusive_trace_count,
            ),
        }
    }
}

impl RequirementPlots {
    fn new(
        run: &RunOverview,
        requirement: &RequirementOverview,
        view: &TraceView,
        point_budget: usize,
    ) -> Self {
        let space = &run.problem.space;
        let allot_points = |percent: usize| point_budget * percent / 100;
        let shrunk = requirement
            .shrunk_trace
            .as_ref()
            .map(|view| ShrunkTrace::new(view, allot_points(SHRUNK_TRACE_PERCENT)));
        let main_percent = MAIN_TRACE_PERCENT - if shrunk.is_some() { SHRUNK_TRACE_PERCENT } else { 0 };
        let plotter = TracePlotter::with_point_budget(view, allot_points(main_percent));
        let progress_bucket_count = allot_points(PROGRESS_BUCKET_PERCENT).min(MAX_PROGRESS_BUCKETS);
        Self {
            has_shaded_interval: view.is_violated() && view.explanation.find_main_fact().is_some(),
            signals: plotter.plot_signals(),
            parameter_lines: describe_parameters(space, &view.candidate.decisions),
            predictions: plotter.plot_predictions(),
            tree_rows: plotter.plot_formula_tree(),
            partition: requirement.volume.map(PartitionView::new),
            progress: plot_progress(&requirement.observations, run.simulation_count, progress_bucket_count),
            patterns: InputPatterns::find(space, &requirement.independent_observations),
            shrunk,
        }
    }
}

impl ShrunkTrace {
    fn new(view: &TraceView, point_budget: usize) -> Self {
        Self {
            input_lines: describe_stimulus(&view.problem.space, &view.candidate.decisions),
            explanation: view.format_explanation(),
            signals: TracePlotter::with_point_budget(view, point_budget).plot_signals(),
        }
    }
}
