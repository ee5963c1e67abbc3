//! The report of `mine`.

use std::iter;
use std::path::Path;

use serde::Serialize;

use super::result::{MinedRequirement, MiningResult};
use crate::analysis::UnknownAxis;
use crate::report::markup::render_template;
use crate::report::plot::{Figure, HorizontalAxis, LineStyle, MAX_BUCKETS, Marker, Plot, Series};
use crate::report::run::{SignalFigures, TracePlotter, TraceView};
use crate::report::study::page::{StudyPage, create_progress_series, plot_search};
use crate::report::table::TableView;
use crate::report::text::format_number;

/// Each unknown that is not on an axis of the plots is fixed at this many evenly spaced values.
const SLICES_PER_UNKNOWN: usize = 3;
const LOOSENESS_TOLERANCE: f64 = 1e-9;

/// The view of `mining.html`.
#[derive(Serialize)]
struct MiningPage<'a> {
    #[serde(flatten)]
    study: StudyPage,
    requirements: &'a [MinedRequirement],
    unknowns: Vec<UnknownRange<'a>>,
    /// With one unknown, its value over the simulations.
    progress: Option<Figure>,
    /// With several unknowns, their Pareto front.
    front: Option<FrontView>,
    trace: Option<BoundingTraceView<'a>>,
}

#[derive(Serialize)]
struct UnknownRange<'a> {
    name: &'a str,
    tightest: f64,
    loosest: f64,
}

#[derive(Serialize)]
struct FrontView {
    figures: Vec<Figure>,
    table: TableView,
}

#[derive(Serialize)]
struct BoundingTraceView<'a> {
    is_one_of_several: bool,
    source: String,
    path: &'a str,
    signals: SignalFigures,
}

impl MiningResult {
    /// `progress` has the simulation count and the value of a single unknown after each trace.
    pub(crate) fn render_html(&self, progress: &[(usize, f64)], bounding_trace: Option<TraceView>) -> String {
        let names: Vec<&str> = self.axes.iter().map(|axis| &*axis.name).collect();
        let title = format!("Mining {}", names.join(", "));
        let findings = iter::once(self.format_finding()).chain(self.format_remarks()).collect();
        let unknowns = self.axes.iter().map(|axis| UnknownRange {
            name: &axis.name,
            tightest: axis.tightest,
            loosest: axis.loosest,
        });
        let has_front = !self.front.is_empty();
        let page = MiningPage {
            study: StudyPage::new(title, &self.summary, self.get_verdict(), findings, Self::CAVEAT),
            requirements: &self.requirements,
            unknowns: unknowns.collect(),
            progress: (has_front && names.len() == 1).then(|| {
                plot_search(
                    names[0],
                    &self.summary,
                    vec![create_progress_series(names[0], LineStyle::Steps, progress)],
                )
            }),
            front: (has_front && names.len() > 1).then(|| FrontView {
                figures: self.plot_front(),
                table: self.create_front_table(Path::new("")).to_view(),
            }),
            trace: bounding_trace.zip(self.describe_trace_source()).map(|(view, source)| BoundingTraceView {
                is_one_of_several: self.front.len() > 1,
                source,
                path: self.point.trace.as_deref().unwrap_or_default(),
                signals: TracePlotter::new(&view).plot_signals(),
            }),
        };
        render_template("mining.html", &page)
    }

    /// The last unknown against the one before it, for each slice through any others.
    fn plot_front(&self) -> Vec<Figure> {
        let (fixed_axes, [x_axis, y_axis]) =
            self.axes.split_last_chunk().expect("there are several unknowns");
        let slice_count = SLICES_PER_UNKNOWN.pow(fixed_axes.len() as u32);
        let plot_slice = |slice_index| {
            let fixed_values = compute_slice_values(fixed_axes, slice_index);
            let mut plot = plot_staircase(x_axis, y_axis, self.project_front(&fixed_values))?;
            if !fixed_values.is_empty() {
                plot.subtitle =
                    format!("at {}", self.format_assignments(fixed_values.into_iter().map(format_number)));
            }
            Some(plot.into_figure())
        };
        (0..slice_count).filter_map(plot_slice).collect()
    }

    /// The last two coordinates of the points whose other coordinates are no looser than the `fixed_values`.
    fn project_front(&self, fixed_values: &[f64]) -> Vec<[f64; 2]> {
        let mut projected_points = Vec::new();
        for point in &self.front {
            let values: Vec<f64> = point.unknowns.values().flatten().copied().collect();
            let is_in_slice =
                self.axes.iter().zip(&values).zip(fixed_values).all(|((axis, &value), &fixed_value)| {
                    axis.compute_looseness(value) <= axis.compute_looseness(fixed_value) + LOOSENESS_TOLERANCE
                });
            if is_in_slice {
                projected_points.extend(values.last_chunk::<2>());
            }
        }
        projected_points
    }
}

/// The value of each of the `axes`, selected by the digits of `slice_index` in base `SLICES_PER_UNKNOWN`.
fn compute_slice_values(axes: &[UnknownAxis], slice_index: usize) -> Vec<f64> {
    let compute_value = |(axis_index, axis): (usize, &UnknownAxis)| {
        let digit = slice_index / SLICES_PER_UNKNOWN.pow(axis_index as u32) % SLICES_PER_UNKNOWN;
        let looseness = digit as f64 / (SLICES_PER_UNKNOWN - 1) as f64;
        axis.tightest + looseness * (axis.loosest - axis.tightest)
    };
    axes.iter().enumerate().map(compute_value).collect()
}

/// The non-dominated `points`, with the area shaded that they do not show to be safe. `None` if there are none.
fn plot_staircase(x_axis: &UnknownAxis, y_axis: &UnknownAxis, mut points: Vec<[f64; 2]>) -> Option<Plot> {
    let compute_looseness = |&[x, y]: &[f64; 2]| [x_axis.compute_looseness(x), y_axis.compute_looseness(y)];
    points.sort_by(|lhs, rhs| {
        compute_looseness(lhs).partial_cmp(&compute_looseness(rhs)).expect("a point is finite")
    });
    points.dedup_by(|[_, y], [_, kept_y]| y_axis.compute_looseness(*y) >= y_axis.compute_looseness(*kept_y));
    if points.is_empty() {
        return None;
    }

    let mut previous_y = y_axis.loosest;
    let mut shaded_polygon = vec![[x_axis.tightest, previous_y]];
    for &[x, y] in &points {
        shaded_polygon.extend([[x, previous_y], [x, y]]);
        previous_y = y;
    }
    shaded_polygon.extend([
        [x_axis.loosest, previous_y],
        [x_axis.loosest, y_axis.tightest],
        [x_axis.tightest, y_axis.tightest],
    ]);

    points.sort_by(|[lhs_x, _], [rhs_x, _]| lhs_x.total_cmp(rhs_x));
    let (x_values, y_values): (Vec<f64>, Vec<f64>) = points.iter().map(|&[x, y]| (x, y)).unzip();
    Some(Plot {
        title: format!("{} against {}", y_axis.name, x_axis.name),
        x_axis: HorizontalAxis::Variable { name: x_axis.name.clone() },
        x_min: x_axis.tightest.min(x_axis.loosest),
        x_max: x_axis.tightest.max(x_axis.loosest),
        y_includes: vec![y_axis.tightest, y_axis.loosest],
        series: vec![Series::new(&y_axis.name, LineStyle::Dots, &x_values, &y_values, MAX_BUCKETS)],
        markers: points.iter().map(|&[x, y]| Marker { x, y, is_violation: false }).collect(),
        shaded_polygon,
        ..Plot::default()
    })
}
