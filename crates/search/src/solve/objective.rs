//! The function that a solver minimises, for one candidate in each SIMD lane.

use super::{Acquisition, Robustness};
use crate::surrogate::{
    ActiveVariables, Encoder, ErrorModel, GridFormula, LiteralOffsets, LiteralPrediction, Rng, SignalBatch,
    SurrogateModel, pack_lanes,
};
use falsum_stl::expr::{F32x16, dispatch_simd};
use falsum_stl::stl::Buffers;

/// Values are clamped to this magnitude in the margin term, so that it stays finite.
const MAX_MARGIN: f32 = 1e6;

/// A ball of decision vectors in which the objective is infinite.
pub struct ExclusionZone<'a> {
    /// The centre of the ball.
    pub center: &'a [f64],
    /// Its squared radius, over the active variables.
    pub squared_radius: f64,
}

/// Encodes candidates, predicts their traces, corrects the literal values, and applies an acquisition function.
pub struct Objective<'a> {
    pub(super) encoder: &'a Encoder,
    pub(super) model: &'a SurrogateModel,
    pub(super) formula: &'a GridFormula,
    active_variables: &'a ActiveVariables,
    pub(super) error_model: Box<dyn ErrorModel>,
    pub(super) acquisition: &'a dyn Acquisition,
    /// Candidates inside these have an infinite value.
    pub exclusion_zones: Vec<ExclusionZone<'a>>,
    /// The weight of the mean margin of all literal values. Robustness depends on one value only, so this
    /// breaks ties in favour of candidates that are close to a violation at many steps.
    pub margin_weight: f32,
    signals: SignalBatch,
    prediction: LiteralPrediction,
    buffers: Buffers<F32x16>,
}

impl<'a> Objective<'a> {
    /// Creates the uncorrected robustness of `formula` on `model`.
    pub fn new(
        encoder: &'a Encoder,
        model: &'a SurrogateModel,
        formula: &'a GridFormula,
        active_variables: &'a ActiveVariables,
    ) -> Self {
        let values = vec![F32x16::ZERO; formula.value_count()];
        Self {
            encoder,
            model,
            formula,
            active_variables,
            error_model: Box::new(LiteralOffsets::default()),
            acquisition: &Robustness,
            exclusion_zones: Vec::new(),
            margin_weight: 0.0,
            signals: model.layout.create_batch(),
            prediction: LiteralPrediction { values, uncertainty_groups: Vec::new() },
            buffers: Buffers::default(),
        }
    }

    /// Corrects the literal values with `error_model`.
    pub fn with_error_model(self, error_model: Box<dyn ErrorModel>) -> Self {
        Self { error_model, ..self }
    }

    /// Prepares `acquisition` and uses it, unless it needs uncertainty and the error model has none.
    pub fn with_acquisition(
        mut self,
        acquisition: &'a mut dyn Acquisition,
        compute_min_robustness: &dyn Fn() -> f32,
        rng: &mut Rng,
    ) -> Self {
        if acquisition.needs_uncertainty() {
            let Some(groups) = self.error_model.enable_uncertainty() else { return self };
            self.prediction.uncertainty_groups = groups;
        }
        acquisition.prepare_round(compute_min_robustness, rng);
        Self { acquisition, ..self }
    }

    /// The surrogate model.
    pub fn model(&self) -> &SurrogateModel {
        self.model
    }

    /// The predicted signals of the candidates that were evaluated last.
    pub fn signals(&self) -> &SignalBatch {
        &self.signals
    }

    /// Projects `decisions`, which is indexed by variable, onto the feasible set, and returns each lane's value.
    /// The value is infinite where the model diverges.
    pub fn evaluate_batch(&mut self, decisions: &mut [F32x16]) -> F32x16 {
        self.encoder.encode_inputs(decisions, &mut self.signals);
        self.model.predict_outputs(&mut self.signals);
        self.formula.evaluate_literals(&self.model.layout, &self.signals, &mut self.prediction.values);
        self.error_model.correct_prediction(decisions, &mut self.prediction);
        let value =
            self.acquisition.evaluate_prediction(self.formula, &mut self.prediction, &mut self.buffers);
        dispatch_simd(
            #[inline(always)]
            || self.apply_exclusion_zones(decisions, self.add_margin_term(value)),
        )
    }

    /// Returns the values of `points`, of which there is at most one for each lane.
    pub fn evaluate_points(&mut self, points: &[Vec<f64>]) -> F32x16 {
        self.evaluate_batch(&mut pack_points(points))
    }

    /// Adds the mean of `d / (1 + |d|)`, where `d` is a literal value's excess over `value`. Robustness is
    /// monotone in the literal values, so lowering those that do not determine it can only help.
    #[inline(always)]
    fn add_margin_term(&self, value: F32x16) -> F32x16 {
        if self.margin_weight <= 0.0 {
            return value;
        }
        let literal_values = &self.prediction.values;
        let level = value.min(F32x16::from_scalar(MAX_MARGIN)).max(F32x16::from_scalar(-MAX_MARGIN));
        let mut sum = F32x16::ZERO;
        for &literal_value in literal_values {
            let excess = (literal_value - level).min(F32x16::from_scalar(MAX_MARGIN));
            sum += excess / (excess.map_lanes(f32::abs) + 1.0);
        }
        value + sum * (self.margin_weight / literal_values.len().max(1) as f32)
    }

    #[inline(always)]
    fn apply_exclusion_zones(&self, decisions: &[F32x16], mut value: F32x16) -> F32x16 {
        for zone in &self.exclusion_zones {
            let mut clearance = F32x16::from_scalar(-zone.squared_radius as f32);
            for variable in self.active_variables.iter() {
                let difference = decisions[variable] - zone.center[variable] as f32;
                clearance += difference * difference;
            }
            value = value
                .zip_lanes(clearance, |value, clearance| if clearance < 0.0 { f32::INFINITY } else { value });
        }
        value
    }
}

/// Puts one of `points` in each lane. The result is indexed by variable.
pub(super) fn pack_points(points: &[Vec<f64>]) -> Vec<F32x16> {
    (0..points[0].len()).map(|variable| pack_lanes(points, |point| point[variable] as f32)).collect()
}

/// Returns the decision vector in `lane`.
pub(super) fn extract_point(decisions: &[F32x16], lane: usize) -> Vec<f64> {
    decisions.iter().map(|variable| variable.0[lane].into()).collect()
}
