//! What all simulations of a run show together: progress, patterns in the inputs, and coverage.

use serde::Serialize;

use crate::analysis::{
    self, Coverage, CriticalRegion, Factor, FactorBounds, FactorTable, Influences, Observation,
};
use crate::report::plot::{Figure, Limit, LineStyle, Marker, Plot, Series};
use crate::report::table::Table;
use crate::report::text::{format_count, format_number, format_significant};
use crate::signal::Space;

const MAX_COVERAGE_ROWS: usize = 200;

/// The argument of the macro `input_patterns` in `findings.html`.
#[derive(Serialize)]
pub struct InputPatterns {
    region: Option<RegionView>,
    influences: Option<InfluencesView>,
}

/// Rules for the inputs with the lowest robustness.
#[derive(Serialize)]
struct RegionView {
    /// The rules describe simulations with at most this robustness, or violations if it is `None`.
    max_robustness: Option<f64>,
    simulation_count: usize,
    matching_count: usize,
    rules: Vec<RuleView>,
}

#[derive(Serialize)]
struct RuleView {
    conditions: Vec<String>,
    simulation_count: usize,
    matching_count: usize,
}

/// The largest weights of a linear fit of robustness.
#[derive(Serialize)]
struct InfluencesView {
    simulation_count: usize,
    explained_percent: f64,
    bars: Vec<InfluenceBar>,
}

#[derive(Serialize)]
struct InfluenceBar {
    factor: String,
    weight: f64,
    width_percent: f64,
}

impl InputPatterns {
    /// `None` if the `observations` are too few to show a pattern.
    pub fn find(space: &Space, observations: &[Observation]) -> Option<Self> {
        let factors = FactorTable::new(space, observations);
        let region = analysis::find_critical_region(&factors).map(RegionView::from);
        let influences = analysis::compute_influences(&factors).map(InfluencesView::from);
        (region.is_some() || influences.is_some()).then_some(Self { region, influences })
    }
}

impl From<CriticalRegion> for RegionView {
    fn from(region: CriticalRegion) -> Self {
        let rules = region.rules.iter().map(|rule| RuleView {
            conditions: rule
                .conditions
                .iter()
                .map(|(factor, bounds)| format_condition(factor, bounds))
                .collect(),
            simulation_count: rule.sample_count,
            matching_count: rule.inside_count,
        });
        Self {
            max_robustness: region.max_robustness,
            simulation_count: region.sample_count,
            matching_count: region.inside_count,
            rules: rules.collect(),
        }
    }
}

impl From<Influences> for InfluencesView {
    fn from(influences: Influences) -> Self {
        let max_weight = influences.strongest[0].weight.abs();
        let bars = influences.strongest.iter().map(|influence| InfluenceBar {
            factor: format_factor(&influence.factor),
            weight: influence.weight,
            width_percent: 100.0 * influence.weight.abs() / max_weight,
        });
        Self {
            simulation_count: influences.sample_count,
            explained_percent: 100.0 * influences.explained_variance,
            bars: bars.collect(),
        }
    }
}

fn format_factor(factor: &Factor) -> String {
    let signal = &factor.signal;
    let segments = &factor.value_indices;
    match factor.time {
        Some([start, end]) if start == end => format!("{signal} at {} s", format_significant(start, 4)),
        Some([start, end]) => {
            let prefix = if segments.len() > 1 { "mean " } else { "" };
            format!(
                "{prefix}{signal} from {} to {} s",
                format_significant(start, 4),
                format_significant(end, 4)
            )
        }
        None if factor.signal_value_count == 1 => signal.clone(),
        None if segments.len() == 1 => format!("{signal} in segment {}", segments.end),
        None => format!("mean {signal} in segments {} to {}", segments.start + 1, segments.end),
    }
}

fn format_condition(factor: &Factor, bounds: &FactorBounds) -> String {
    let lower_bound = bounds.above.map(|value| format!("above {}", format_significant(value, 12)));
    let upper_bound = bounds.at_most.map(|value| format!("at most {}", format_significant(value, 12)));
    let comparisons: Vec<String> = lower_bound.into_iter().chain(upper_bound).collect();
    format!("{} is {}", format_factor(factor), comparisons.join(" but "))
}

/// Robustness against the simulation count that each of the `observations` has. `None` if no robustness is finite.
pub fn plot_progress(
    observations: &[(usize, Observation)],
    simulation_count: usize,
    bucket_count: usize,
) -> Option<Figure> {
    let (counts, values): (Vec<f64>, Vec<f64>) =
        observations.iter().map(|(count, observation)| (*count as f64, observation.robustness)).unzip();
    if !values.iter().any(|value| value.is_finite()) {
        return None;
    }
    let running_minima = values.iter().scan(f64::INFINITY, |min, &value| {
        *min = min.min(value);
        Some(*min)
    });
    let first_violation = observations
        .iter()
        .position(|(_, observation)| observation.is_violated)
        .map(|index| Marker { x: counts[index], y: values[index], is_violation: true });
    let plot = Plot {
        series: vec![
            Series::new(
                "lowest so far",
                LineStyle::Steps,
                &counts,
                &Vec::from_iter(running_minima),
                bucket_count,
            ),
            Series::new("each simulation", LineStyle::Dots, &counts, &values, bucket_count),
        ],
        limits: vec![Limit { value: 0.0, label: String::new() }],
        markers: Vec::from_iter(first_violation),
        ..Plot::over_simulations("robustness", counts[0].min(1.0), simulation_count.max(2) as f64)
    };
    Some(plot.into_figure())
}

pub fn create_coverage_table(coverage: &[Coverage], trace_count: usize) -> Table {
    let format_range = |[low, high]: [f64; 2]| format!("{} to {}", format_number(low), format_number(high));
    let rows = coverage.iter().take(MAX_COVERAGE_ROWS).map(|signal| {
        let visited_percent = format!("{}%", 100 * signal.visited_bin_count / signal.feasible_bin_count);
        vec![
            signal.name.clone(),
            format_range(signal.range),
            format_range(signal.simulated_range),
            visited_percent,
        ]
    });
    Table {
        title: "What was covered".into(),
        note: format!(
            "By {} that gave a trace. The range of each segment, knot and parameter is cut into tenths. \
             That says nothing of their combinations.",
            format_count(trace_count, "simulation")
        ),
        header: ["Signal", "Range", "Tried", "Tenths tried"].map(String::from).into(),
        label_column_count: 1,
        rows: rows.collect(),
        ..Table::default()
    }
}
