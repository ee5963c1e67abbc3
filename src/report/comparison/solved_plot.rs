//! The fraction of solved trials against the number of simulations, on a logarithmic axis.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::experiment::{Comparison, RowResult};
use crate::report::markup::render_template;

/// The palette of Okabe and Ito without its yellow. It stays distinct for colour-blind readers.
const COLORS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const DASH_PATTERNS: [&str; 4] = ["none", "7 3", "2 3", "9 3 2 3"];

// All lengths are in pixels.
const OVERALL_SIZE: AreaSize = AreaSize { width: 560.0, height: 340.0 };
const ROW_SIZE: AreaSize = AreaSize { width: 210.0, height: 120.0 };
const MARGIN_LEFT: f64 = 58.0;
const MARGIN_TOP: f64 = 14.0;
const MARGIN_RIGHT: f64 = 22.0;
const MARGIN_BOTTOM: f64 = 42.0;
const MIN_TICK_DISTANCE: f64 = 34.0;
const LEGEND_LINE_HEIGHT: f64 = 19.0;
const LEGEND_SWATCH_WIDTH: usize = 44;
const CHARACTER_WIDTH: usize = 7;

struct AreaSize {
    width: f64,
    height: f64,
}

/// The variable `plot` of `solved.svg`, in SVG coordinates.
#[derive(Serialize)]
pub struct SolvedPlot {
    width: f64,
    height: f64,
    area: PlotArea,
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
    /// In drawing order, so that the first variant is on top.
    curves: Vec<Curve>,
    legend: Vec<LegendEntry>,
}

/// The rectangle inside the axes.
#[derive(Serialize)]
struct PlotArea {
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
    /// The number of simulations at the right edge.
    #[serde(skip)]
    budget: f64,
}

#[derive(Serialize)]
struct Tick {
    position: f64,
    label: String,
}

#[derive(Serialize)]
struct Curve {
    stroke: CurveStroke,
    /// The value of the SVG attribute `d`.
    path: String,
}

#[derive(Serialize)]
struct LegendEntry {
    stroke: CurveStroke,
    y: f64,
    label: String,
}

#[derive(Serialize)]
struct CurveStroke {
    color: &'static str,
    dash_pattern: &'static str,
}

#[derive(Serialize)]
struct SolvedPlotFile<'a> {
    plot: &'a SolvedPlot,
}

impl SolvedPlot {
    /// All scored rows with equal weight, and a legend.
    pub fn from_comparison(comparison: &Comparison) -> Self {
        let rows: Vec<&RowResult> = comparison.rows.iter().filter(|row| row.is_scored).collect();
        let labels: Vec<&str> = comparison.variants.iter().map(|variant| &*variant.label).collect();
        Self::new(&rows, &labels, OVERALL_SIZE)
    }

    /// A small plot of one `row`, with no legend.
    pub fn from_row(row: &RowResult) -> Self {
        Self::new(&[row], &[], ROW_SIZE)
    }

    fn new(rows: &[&RowResult], legend_labels: &[&str], size: AreaSize) -> Self {
        let area = PlotArea {
            left: MARGIN_LEFT,
            right: MARGIN_LEFT + size.width,
            top: MARGIN_TOP,
            bottom: MARGIN_TOP + size.height,
            budget: rows.iter().map(|row| row.budget).fold(2, usize::max) as f64,
        };
        let variant_count = rows.first().map_or(0, |row| row.cells.len());
        let curves = (0..variant_count).rev().map(|variant_index| Curve {
            stroke: CurveStroke::new(variant_index),
            path: area.format_curve(rows, variant_index),
        });
        let legend = legend_labels.iter().enumerate().map(|(variant_index, &label)| LegendEntry {
            stroke: CurveStroke::new(variant_index),
            y: MARGIN_TOP + LEGEND_LINE_HEIGHT * (variant_index as f64 + 0.5),
            label: label.into(),
        });
        let entry_widths =
            legend_labels.iter().map(|label| LEGEND_SWATCH_WIDTH + CHARACTER_WIDTH * label.chars().count());
        let legend_height = 2.0 * MARGIN_TOP + LEGEND_LINE_HEIGHT * legend_labels.len() as f64;
        Self {
            width: area.right + MARGIN_RIGHT + entry_widths.max().unwrap_or(0) as f64,
            height: (area.bottom + MARGIN_BOTTOM).max(legend_height),
            x_ticks: area.create_x_ticks(),
            y_ticks: area.create_y_ticks(),
            curves: curves.collect(),
            legend: legend.collect(),
            area,
        }
    }

    pub fn render_svg(&self) -> String {
        render_template("solved.svg", &SolvedPlotFile { plot: self })
    }
}

impl PlotArea {
    fn to_x(&self, simulation_count: f64) -> f64 {
        self.left + (self.right - self.left) * simulation_count.ln() / self.budget.ln()
    }

    fn to_y(&self, solved_fraction: f64) -> f64 {
        self.top + (self.bottom - self.top) * (1.0 - solved_fraction)
    }

    /// The powers of ten, and the budget.
    fn create_x_ticks(&self) -> Vec<Tick> {
        (0..)
            .map(|exponent| 10f64.powi(exponent))
            .take_while(|&count| self.to_x(count) < self.right - MIN_TICK_DISTANCE)
            .chain([self.budget])
            .map(|count| Tick { position: self.to_x(count), label: count.to_string() })
            .collect()
    }

    fn create_y_ticks(&self) -> Vec<Tick> {
        let create_tick =
            |fraction| Tick { position: self.to_y(fraction), label: format!("{}%", fraction * 100.0) };
        [0.0, 0.25, 0.5, 0.75, 1.0].map(create_tick).into()
    }

    /// The step function of one variant, as an SVG path.
    fn format_curve(&self, rows: &[&RowResult], variant_index: usize) -> String {
        let mut path = format!("M{} {}", self.left, self.bottom);
        let mut solved_fraction = 0.0;
        for (simulation_count, increment) in compute_increments(rows, variant_index) {
            solved_fraction += increment;
            path += &format!("H{:.1}V{:.1}", self.to_x(simulation_count as f64), self.to_y(solved_fraction));
        }
        path + &format!("H{:.1}", self.right)
    }
}

/// For each number of simulations, the fraction of a variant's trials that were solved with exactly that many.
fn compute_increments(rows: &[&RowResult], variant_index: usize) -> BTreeMap<usize, f64> {
    let mut increments = BTreeMap::new();
    for cell in rows.iter().filter_map(|row| row.cells[variant_index].as_ref()) {
        for attempt in cell.trial_costs.iter().filter(|attempt| attempt.is_solved) {
            *increments.entry(attempt.simulation_count).or_insert(0.0) +=
                1.0 / (cell.trial_count * rows.len()) as f64;
        }
    }
    increments
}

impl CurveStroke {
    fn new(variant_index: usize) -> Self {
        Self {
            color: COLORS[variant_index % COLORS.len()],
            dash_pattern: DASH_PATTERNS[variant_index / COLORS.len() % DASH_PATTERNS.len()],
        }
    }
}
