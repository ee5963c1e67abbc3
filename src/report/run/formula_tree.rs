//! A formula's syntax tree, with the robustness of each subformula over one trace.

use serde::Serialize;

use super::trace_view::TraceView;
use crate::report::plot::{Figure, LineStyle, Marker, Plot, Series};
use crate::report::text::{format_significant, format_time};
use crate::stl::{Evaluation, Node, Subformula, Verdict};

/// Beyond this many rows, only the deciding comparison has a plot.
pub const MAX_PLOTTED_ROWS: usize = 40;
const MAX_SPARKLINE_BUCKETS: usize = 300;

/// A subformula. The rows are in pre-order.
#[derive(Serialize)]
pub struct TreeRow {
    label: String,
    depth: usize,
    /// Whether it is on the path from the root to the comparison that determines the robustness.
    is_deciding: bool,
    is_deciding_comparison: bool,
    omitted_operand_count: usize,
    /// Its verdict and robustness at the time that the explanation cites.
    evaluation: Option<String>,
    figure: Option<Figure>,
}

pub fn create_tree_rows(view: &TraceView, bucket_count: usize) -> Vec<TreeRow> {
    let create_row = |(row_index, node): (usize, &Subformula)| {
        let label = view.formula.format_label(node.node);
        let is_deciding_comparison =
            node.is_deciding && matches!(view.formula.nodes()[node.node], Node::Predicate(_));
        let mut evaluation = None;
        let mut figure = None;
        if (row_index < MAX_PLOTTED_ROWS || is_deciding_comparison)
            && let Ok(evaluations) = view.formula.with_root(node.node).evaluate_signal(&view.trace)
        {
            let timestamps = view.trace.time();
            let mut plot = plot_robustness(&label, node, timestamps, &evaluations, bucket_count);
            if let Some(cited_value) = CitedValue::find(node, timestamps, &evaluations) {
                evaluation = Some(cited_value.to_text());
                plot.markers.push(cited_value.to_marker());
            }
            figure = Some(plot.into_figure());
        }
        TreeRow {
            label,
            depth: node.depth,
            is_deciding: node.is_deciding,
            is_deciding_comparison,
            omitted_operand_count: node.omitted_count,
            evaluation,
            figure,
        }
    };
    view.explanation.subformulas.iter().enumerate().map(create_row).collect()
}

/// A subformula's value at the time that the explanation cites.
struct CitedValue {
    time: f64,
    robustness: f64,
    verdict: Verdict,
}

impl CitedValue {
    /// `evaluations` has the value of `node` at each of the `timestamps`. `None` if it leads to no fact.
    fn find(node: &Subformula, timestamps: &[f64], evaluations: &[Evaluation]) -> Option<Self> {
        if let Some(value) = node.value_between_samples {
            let verdict = if value.holds { Verdict::Satisfied } else { Verdict::Violated };
            return Some(Self { time: value.time, robustness: value.robustness, verdict });
        }
        let sample_index = node.sample_index?;
        let evaluation = &evaluations[sample_index];
        Some(Self {
            time: timestamps[sample_index],
            robustness: evaluation.robustness(),
            verdict: evaluation.verdict,
        })
    }

    fn to_text(&self) -> String {
        let truth_value = match self.verdict {
            Verdict::Violated => "false",
            Verdict::Satisfied => "true",
            Verdict::Inconclusive => "open",
        };
        format!(
            "{truth_value} at t = {} s, robustness {}",
            format_time(self.time),
            format_significant(self.robustness, 4)
        )
    }

    fn to_marker(&self) -> Marker {
        Marker { x: self.time, y: self.robustness, is_violation: self.verdict == Verdict::Violated }
    }
}

fn plot_robustness(
    label: &str,
    node: &Subformula,
    timestamps: &[f64],
    evaluations: &[Evaluation],
    bucket_count: usize,
) -> Plot {
    let values: Vec<f64> = evaluations.iter().map(Evaluation::robustness).collect();
    let bucket_count = bucket_count.min(MAX_SPARKLINE_BUCKETS);
    Plot {
        is_sparkline: true,
        series: vec![Series::new("robustness", LineStyle::Solid, timestamps, &values, bucket_count)],
        y_includes: vec![0.0],
        focus_interval: (!node.read_range.is_empty())
            .then(|| Plot::get_time_interval(timestamps, &node.read_range)),
        ..Plot::over_time(&format!("robustness of {label}"), timestamps)
    }
}
