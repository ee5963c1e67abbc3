//! The plots of one trace: its signals, and the surrogate's prediction of them.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::formula_tree::{MAX_PLOTTED_ROWS, TreeRow, create_tree_rows};
use super::trace_view::TraceView;
use crate::report::plot::{Figure, Limit, LineStyle, MAX_BUCKETS, Marker, Plot, Series};
use crate::report::text::format_significant;
use crate::stl::{Predicate, Relation};

/// The limit for each kind of plot: compared quantities, inputs, other outputs and predictions.
const MAX_PLOTS_PER_KIND: usize = 12;
const MAX_SIGNAL_SERIES: usize = 4 * MAX_PLOTS_PER_KIND;

/// An equality is not drawn in a plot that already has this many limits.
const MAX_LIMITS_WITH_EQUALITIES: usize = 2;
const MIN_BUCKETS: usize = 16;

/// The argument of the macros in `trace.html`.
#[derive(Serialize)]
pub struct SignalFigures {
    /// The quantities that the formula compares, with their limits.
    compared: Vec<Figure>,
    inputs: FigureGroup,
    outputs: FigureGroup,
}

#[derive(Serialize)]
struct FigureGroup {
    figures: Vec<Figure>,
    omitted_count: usize,
}

pub struct TracePlotter<'a> {
    view: &'a TraceView<'a>,
    bucket_count: usize,
}

impl<'a> TracePlotter<'a> {
    /// Plots `view` at full resolution.
    pub fn new(view: &'a TraceView<'a>) -> Self {
        Self { view, bucket_count: MAX_BUCKETS }
    }

    /// Plots `view` with about `point_count` points in all plots together.
    pub(super) fn with_point_budget(view: &'a TraceView<'a>, point_count: usize) -> Self {
        let signal_count = view.trace.columns().len() + 2 * view.formula.predicates().len();
        let series_count =
            signal_count.min(MAX_SIGNAL_SERIES) + view.explanation.subformulas.len().min(MAX_PLOTTED_ROWS);
        Self { view, bucket_count: (point_count / (2 * series_count)).clamp(MIN_BUCKETS, MAX_BUCKETS) }
    }

    pub fn plot_signals(&self) -> SignalFigures {
        let problem = self.view.problem;
        let compared = self.plot_compared_quantities();
        let is_remaining = |name: &&String| !compared.contains_key(name.as_str());
        SignalFigures {
            inputs: self.plot_group(problem.space.inputs.keys().filter(is_remaining).collect()),
            outputs: self.plot_group(problem.outputs.iter().filter(is_remaining).collect()),
            compared: compared.into_values().map(Plot::into_figure).collect(),
        }
    }

    pub(super) fn plot_formula_tree(&self) -> Vec<TreeRow> {
        create_tree_rows(self.view, self.bucket_count)
    }

    /// The outputs that the formula reads, against the surrogate's prediction; empty if there was none.
    pub(super) fn plot_predictions(&self) -> Vec<Figure> {
        let Some(prediction) = &self.view.candidate.prediction else { return Vec::new() };
        let to_f64 = |values: &[f32]| values.iter().copied().map(f64::from).collect::<Vec<_>>();
        let prediction_times = to_f64(&prediction.time);
        let plot_output = |(name, predicted): (&String, &Vec<f32>)| {
            let simulated = self.view.trace.signal(name)?;
            if !self.is_read_by_formula(name) || predicted.len() != prediction_times.len() {
                return None;
            }
            let series = vec![
                self.create_series("real", LineStyle::Solid, simulated),
                Series::new(
                    "predicted",
                    LineStyle::Dashed,
                    &prediction_times,
                    &to_f64(predicted),
                    self.bucket_count,
                ),
            ];
            Some(Plot { series, ..Plot::over_time(name, self.view.trace.time()) }.into_figure())
        };
        prediction.outputs.iter().filter_map(plot_output).take(MAX_PLOTS_PER_KIND).collect()
    }

    /// A plot for each quantity that the formula compares, by name. Those that the explanation cites come first.
    fn plot_compared_quantities(&self) -> IndexMap<&'a str, Plot> {
        let TraceView { formula, trace, explanation, .. } = self.view;
        let cited_indices =
            explanation.find_main_fact().into_iter().chain(&explanation.facts).map(|fact| fact.predicate);
        let predicate_indices: IndexSet<usize> = cited_indices.chain(0..formula.predicates().len()).collect();
        let mut plots = IndexMap::new();
        for predicate_index in predicate_indices.into_iter().take(MAX_SIGNAL_SERIES) {
            let predicate = &formula.predicates()[predicate_index];
            let subject_index = predicate.get_measured_side_index();
            let name = predicate.sides[subject_index].name();
            if plots.len() == MAX_PLOTS_PER_KIND && !plots.contains_key(name) {
                continue;
            }
            let side_values = formula.evaluate_sides(predicate_index, trace, 0..trace.time().len());
            let plot =
                plots.entry(name).or_insert_with(|| self.plot_signal(name, &side_values[subject_index]));
            self.add_limit(plot, predicate, &side_values[1 - subject_index]);
            for fact in explanation.facts.iter().filter(|fact| fact.predicate == predicate_index) {
                plot.markers.push(Marker {
                    x: fact.time,
                    y: fact.side_values[subject_index],
                    is_violation: self.view.is_violated() && !fact.is_premise,
                });
            }
        }
        plots
    }

    /// Adds the side of `predicate` that its subject is compared with: a constant, or else its `limit_values`.
    fn add_limit(&self, plot: &mut Plot, predicate: &Predicate, limit_values: &[f64]) {
        let limit_side = &predicate.sides[1 - predicate.get_measured_side_index()];
        let Some(value) = limit_side.value.as_constant() else {
            if plot.series.len() == 1 {
                plot.series.push(self.create_series(limit_side.name(), LineStyle::Dashed, limit_values));
            }
            return;
        };
        let is_duplicate = plot.limits.iter().any(|limit| limit.value == value);
        let is_excess =
            predicate.relation == Relation::Zero && plot.limits.len() >= MAX_LIMITS_WITH_EQUALITIES;
        if value.is_finite() && !is_duplicate && !is_excess {
            let operator = predicate.get_operator(predicate.get_measured_side_index() == 1);
            plot.limits.push(Limit { value, label: format!("{operator} {}", format_significant(value, 10)) });
        }
    }

    /// The plots of the signals `names`, starting with those that the formula reads.
    fn plot_group(&self, mut names: Vec<&String>) -> FigureGroup {
        names.sort_by_key(|name| !self.is_read_by_formula(name));
        let figures = names.iter().take(MAX_PLOTS_PER_KIND).map(|&name| {
            let mut plot = self.plot_signal(name, &self.view.trace.columns()[name]);
            if let Some(input) = self.view.problem.space.inputs.get(name) {
                plot.y_includes = vec![input.range.low, input.range.high];
            }
            plot.into_figure()
        });
        FigureGroup {
            figures: figures.collect(),
            omitted_count: names.len().saturating_sub(MAX_PLOTS_PER_KIND),
        }
    }

    /// A plot of `values`, shaded where the formula is violated.
    fn plot_signal(&self, name: &str, values: &[f64]) -> Plot {
        let violation = self.view.explanation.find_main_fact().filter(|_| self.view.is_violated());
        Plot {
            subtitle: self.get_signal_kind(name).into(),
            series: vec![self.create_series(name, LineStyle::Solid, values)],
            shaded_interval: violation.map(|fact| fact.time_range),
            ..Plot::over_time(name, self.view.trace.time())
        }
    }

    fn create_series(&self, name: &str, style: LineStyle, values: &[f64]) -> Series {
        Series::new(name, style, self.view.trace.time(), values, self.bucket_count)
    }

    fn get_signal_kind(&self, name: &str) -> &'static str {
        let space = &self.view.problem.space;
        match self.view.trace.signal(name) {
            None => "computed",
            Some(_) if space.inputs.contains_key(name) => "input",
            Some(_) if space.parameters.contains_key(name) => "parameter",
            Some(_) => "output",
        }
    }

    fn is_read_by_formula(&self, name: &str) -> bool {
        self.view.formula.readings().iter().any(|reference| reference.signal == name)
    }
}
