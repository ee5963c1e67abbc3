//! What each sample says about one requirement.

use super::CriticalPoint;
use super::measurement::{Measurement, Sampling};
use crate::OptionReader;
use crate::ranking::select_k_smallest;
use crate::surrogate::{GridFormula, Standardizer, pack_lanes};
use falsum_core::statistics::{QuantileMethod, compute_median};
use falsum_stl::error::Result;
use falsum_stl::expr::{F32x16, LANE_COUNT};
use falsum_stl::stl::Buffers;

pub(super) struct SampleStoreOptions {
    /// `scale`: whether predicates and conjuncts are normalised.
    scales_predicates: bool,
    /// `pooling`: whether a literal value may be the extreme between two grid steps.
    allows_pooling: bool,
    /// The predicates' scales are estimated again each time the number of traces doubles, up to this many.
    max_scaling_trace_count: usize,
    /// The scales are also final once this requirement retains more scores than this for their estimation.
    max_retained_scores: usize,
    /// The same limit for all requirements together, which bounds the memory of a run with many.
    max_total_retained_scores: usize,
    /// The weight of an error in the robustness on the grid that is a false violation.
    false_violation_weight: f64,
    /// The limit on one sample's contribution to the error of a way of sampling.
    max_grid_error: f64,
    /// The fraction of a conjunct's median that is added to its spread, in case it never varies.
    min_relative_conjunct_spread: f64,
}

impl SampleStoreOptions {
    pub fn read(reader: &mut OptionReader) -> Result<Self> {
        Ok(Self {
            scales_predicates: reader.read("scale", true)?,
            allows_pooling: reader.read("pooling", true)?,
            max_scaling_trace_count: 16,
            max_retained_scores: 2_000_000,
            max_total_retained_scores: 4_000_000,
            false_violation_weight: 3.0,
            max_grid_error: 10.0,
            min_relative_conjunct_spread: 0.02,
        })
    }
}

/// The normalised robustness and the literal values of every sample, for one requirement.
pub struct SampleStore {
    options: SampleStoreOptions,
    normalized_robustness: Vec<f64>,
    summaries: Vec<SampleSummary>,
    /// The accumulated error of the robustness on the grid, with pointwise and with pooled literal values.
    pointwise_error: f64,
    pooled_error: f64,
    /// The first measurements with their sample indices, retained until the scales are final.
    retained_measurements: Vec<(usize, Measurement)>,
    are_scales_final: bool,
}

/// All fields are empty if the sample has no measurement.
#[derive(Default)]
struct SampleSummary {
    /// The scaled robustness of each outermost conjunct.
    conjunct_robustness: Vec<f64>,
    critical_point: Option<CriticalPoint>,
    /// Unscaled literal values.
    pointwise_values: Vec<f32>,
    pooled_values: Vec<f32>,
}

impl SampleStore {
    pub(super) fn new(options: SampleStoreOptions) -> Self {
        Self {
            are_scales_final: !options.scales_predicates,
            options,
            normalized_robustness: Vec::new(),
            summaries: Vec::new(),
            pointwise_error: 0.0,
            pooled_error: 0.0,
            retained_measurements: Vec::new(),
        }
    }

    /// For each sample, its robustness with every predicate and conjunct normalised. Infinite if it failed.
    pub fn normalized_robustness(&self) -> &[f64] {
        &self.normalized_robustness
    }

    pub(super) fn scales_predicates(&self) -> bool {
        self.options.scales_predicates
    }

    /// Adds a sample, which has failed if it has no `measurement`. The first ones set the scales of `formula`.
    pub(super) fn add_sample(
        &mut self,
        formula: &mut GridFormula,
        measurement: Option<Measurement>,
        requirement_count: usize,
    ) {
        let sample_index = self.summaries.len();
        self.normalized_robustness.push(f64::INFINITY);
        let summary = self.summaries.push_mut(SampleSummary::default());
        let Some(measurement) = measurement else { return };
        summary.pointwise_values = measurement.sample_literal_values(formula, Sampling::Pointwise);
        summary.pooled_values = if self.options.allows_pooling {
            measurement.sample_literal_values(formula, Sampling::Pooled)
        } else {
            summary.pointwise_values.clone()
        };
        self.retained_measurements.push((sample_index, measurement));
        self.evaluate_retained_measurements(formula);
        self.are_scales_final |= self.has_reached_retention_limit(formula, requirement_count);
        if self.are_scales_final {
            self.retained_measurements.clear();
        }
        self.accumulate_grid_errors(formula, sample_index);
        if self.options.scales_predicates {
            self.normalize_conjuncts();
        }
    }

    /// Evaluates the newest measurement or, if new scales are due, estimates them and evaluates all.
    fn evaluate_retained_measurements(&mut self, formula: &mut GridFormula) {
        let retained = &self.retained_measurements;
        let mut first_index = retained.len() - 1;
        if !self.are_scales_final && retained.len().is_power_of_two() {
            for (predicate, scale) in formula.scales.iter_mut().enumerate() {
                *scale = Standardizer::from_series(
                    retained.iter().map(|(_, measurement)| measurement.get_scores(predicate)),
                )
                .spread;
            }
            first_index = 0;
        }
        for (sample_index, measurement) in &retained[first_index..] {
            let summary = &mut self.summaries[*sample_index];
            (summary.conjunct_robustness, summary.critical_point) =
                measurement.evaluate_scaled(&formula.scales);
            self.normalized_robustness[*sample_index] =
                summary.conjunct_robustness.iter().copied().fold(f64::INFINITY, f64::min);
        }
    }

    fn has_reached_retention_limit(&self, formula: &GridFormula, requirement_count: usize) -> bool {
        let options = &self.options;
        let trace_count = self.retained_measurements.len();
        let (_, first_measurement) = &self.retained_measurements[0];
        let scores_per_trace: usize =
            (0..formula.scales.len()).map(|predicate| first_measurement.get_scores(predicate).len()).sum();
        let max_scores =
            options.max_retained_scores.min(options.max_total_retained_scores / requirement_count);
        trace_count == options.max_scaling_trace_count || scores_per_trace * trace_count > max_scores
    }

    /// Compares the sample's robustness on the grid with its exact one. Pooling captures peaks between steps,
    /// but can also merge separate events into a false violation.
    fn accumulate_grid_errors(&mut self, formula: &GridFormula, sample_index: usize) {
        let exact = self.normalized_robustness[sample_index];
        let summary = &self.summaries[sample_index];
        let on_grid = compute_grid_robustness(formula, &[&summary.pointwise_values, &summary.pooled_values]);
        let compute_error = |lane: usize| {
            let approximate = f64::from(on_grid.0[lane]);
            let weight =
                if approximate < 0.0 && exact >= 0.0 { self.options.false_violation_weight } else { 1.0 };
            let error = (approximate - exact).abs() * weight;
            if error.is_finite() { error.min(self.options.max_grid_error) } else { 0.0 }
        };
        self.pointwise_error += compute_error(0);
        self.pooled_error += compute_error(1);
    }

    /// Divides each conjunct by its spread, so that one that never varies hides no other.
    fn normalize_conjuncts(&mut self) {
        let conjunct_count = self.summaries[self.summaries.len() - 1].conjunct_robustness.len();
        if conjunct_count < 2 {
            return;
        }
        let spreads: Vec<f64> =
            (0..conjunct_count).map(|conjunct| self.compute_conjunct_spread(conjunct)).collect();
        for (robustness, summary) in self.normalized_robustness.iter_mut().zip(&self.summaries) {
            let values =
                summary.conjunct_robustness.iter().zip(&spreads).map(|(value, spread)| value / spread);
            *robustness = values.fold(f64::INFINITY, f64::min);
        }
    }

    /// Returns how far the search has lowered a conjunct: its median minus its minimum.
    fn compute_conjunct_spread(&self, conjunct: usize) -> f64 {
        let values =
            self.summaries.iter().filter_map(|summary| summary.conjunct_robustness.get(conjunct).copied());
        let min = values.clone().fold(f64::INFINITY, f64::min);
        compute_median(values, QuantileMethod::Upper)
            .map(|median| median - min + self.options.min_relative_conjunct_spread * median.abs())
            .filter(|spread| spread.is_normal())
            .unwrap_or(1.0)
    }

    /// Returns a sample's unscaled literal values: pointwise or pooled, whichever has been more accurate.
    pub fn get_literal_values(&self, sample_index: usize) -> &[f32] {
        let summary = &self.summaries[sample_index];
        if self.pooled_error <= self.pointwise_error {
            &summary.pooled_values
        } else {
            &summary.pointwise_values
        }
    }

    /// Returns the predicate and step that determine a sample's robustness.
    pub fn get_critical_point(&self, sample_index: usize) -> Option<CriticalPoint> {
        self.summaries[sample_index].critical_point
    }

    /// Returns the lowest robustness on the grid among the samples with `sample_indices`.
    pub fn compute_min_grid_robustness(&self, formula: &GridFormula, sample_indices: &[usize]) -> f32 {
        let values: Vec<&[f32]> =
            sample_indices.iter().map(|&index| self.get_literal_values(index)).collect();
        values
            .chunks(LANE_COUNT)
            .flat_map(|chunk| compute_grid_robustness(formula, chunk).0)
            .fold(f32::INFINITY, f32::min)
    }

    /// Returns the fraction of samples that tie with the best one, not counting the best one itself.
    pub fn compute_tie_fraction(&self) -> f64 {
        let values = &self.normalized_robustness;
        let min = values.iter().copied().fold(f64::INFINITY, f64::min);
        let tie_count = values.iter().filter(|&&value| value == min).skip(1).count();
        tie_count as f64 / values.len().max(1) as f64
    }

    /// Returns the `count` samples with the lowest normalised robustness, best first, without failed ones.
    pub fn select_best_samples(&self, count: usize) -> Vec<usize> {
        let evaluated =
            (0..self.summaries.len()).filter(|&index| !self.summaries[index].conjunct_robustness.is_empty());
        select_k_smallest(evaluated.map(|index| (self.normalized_robustness[index], index)).collect(), count)
    }
}

/// Returns the robustness on the grid of each list of unscaled literal values, one in each lane.
fn compute_grid_robustness(formula: &GridFormula, value_lists: &[&[f32]]) -> F32x16 {
    let scaled_values: Vec<F32x16> = formula
        .compute_scale_factors()
        .into_iter()
        .enumerate()
        .map(|(index, factor)| pack_lanes(value_lists, |values| values[index] * factor))
        .collect();
    formula.compute_robustness(&scaled_values, &mut Buffers::default())
}
