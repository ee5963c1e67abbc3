//! Reachable sets of a linear surrogate as zonotopes (Girard, "Reachability of uncertain linear systems using
//! zonotopes", HSCC 2005), with one generator for each decision variable at every step.
//!
//! Uncertain initial outputs pass through the nonlinear observables by conservative linearisation (Althoff,
//! Stursberg and Buss, CDC 2008). Where the linearisation error is large, the region is split.

use super::Region;
use crate::surrogate::{Encoder, LinearDynamics, SignalBatch, SurrogateModel};
use falsum_stl::expr::{F32x16, LANE_COUNT, Numeric};

/// A zonotope is split while its error bound exceeds this many standard deviations of an output.
const MAX_LINEARIZATION_ERROR: f64 = 0.05;
const MAX_ZONOTOPE_COUNT: usize = 8;

/// Every standardised signal at every step, over one region: `center + generators . factors`, up to an error
/// bound. Each factor runs from -1 to 1 as its variable crosses the region.
pub(super) struct Zonotope {
    pub region: Region,
    center: SignalBatch,
    /// One generator in each lane.
    generators: Vec<SignalBatch>,
    /// The generators of the linearisation error, one in each lane.
    error_generators: Vec<SignalBatch>,
}

/// Returns zonotopes that together cover `region`. `None` unless `model` is linear and the inputs are affine.
pub(super) fn compute_reachable_set(
    encoder: &Encoder,
    model: &SurrogateModel,
    region: &Region,
) -> Option<Vec<Zonotope>> {
    let dynamics = model.dynamics.as_ref()?.as_linear().filter(|_| encoder.is_affine())?;
    let enclose_region = |region: Region| Zonotope::new(encoder, model, dynamics, region);
    let mut zonotopes = vec![enclose_region(region.clone())];
    while zonotopes.len() < MAX_ZONOTOPE_COUNT {
        let coarsest = zonotopes
            .iter()
            .map(Zonotope::compute_max_error)
            .enumerate()
            .filter(|&(_, error)| error > MAX_LINEARIZATION_ERROR)
            .max_by(|lhs, rhs| lhs.1.total_cmp(&rhs.1));
        let Some((index, _)) = coarsest else { break };
        let halves = zonotopes.swap_remove(index).bisect_region();
        zonotopes.extend(halves.map(enclose_region));
    }
    Some(zonotopes)
}

impl Zonotope {
    fn new(encoder: &Encoder, model: &SurrogateModel, dynamics: &dyn LinearDynamics, region: Region) -> Self {
        let observables = dynamics.observables();
        let initialize_batch = |decisions: &[F32x16], constant_factor: F32x16| {
            let mut batch = model.layout.create_batch();
            encoder.apply_affine_map(decisions, constant_factor, &mut batch);
            model.predict_initial_outputs(constant_factor, &mut batch);
            batch
        };
        let midpoint: Vec<F32x16> =
            region.denormalize_point(std::iter::repeat(0.5)).into_iter().map(F32x16::splat).collect();
        let mut center = initialize_batch(&midpoint, F32x16::from_scalar(1.0));
        let initial_outputs = center.outputs(0).to_vec();
        dynamics.propagate_state(
            &observables.lift_outputs(&center, 0),
            F32x16::from_scalar(1.0),
            &mut center,
        );

        let half_widths: Vec<f32> =
            region.low.iter().zip(&region.high).map(|(low, high)| (high - low) as f32 / 2.0).collect();
        let mut generators = Vec::new();
        for columns in pack_diagonal_matrix(&half_widths) {
            let mut batch = initialize_batch(&columns, F32x16::ZERO);
            let initial_state = observables.compute_derivative(&initial_outputs, batch.outputs(0));
            dynamics.propagate_state(&initial_state, F32x16::ZERO, &mut batch);
            generators.push(batch);
        }

        let initial_radii: Vec<F32x16> = (model.layout.input_count..model.layout.columns.len())
            .map(|signal| F32x16::splat(compute_radius(&generators, 0, signal)))
            .collect();
        let error_bounds = observables.bound_linearization_error(&initial_outputs, &initial_radii);
        let error_bounds: Vec<f32> = error_bounds.iter().map(|lanes| lanes.0[0]).collect();
        let mut error_generators = Vec::new();
        for columns in pack_diagonal_matrix(&error_bounds) {
            let mut batch = model.layout.create_batch();
            dynamics.propagate_state(&columns, F32x16::ZERO, &mut batch);
            error_generators.push(batch);
        }
        Self { region, center, generators, error_generators }
    }

    pub fn get_center(&self, step: usize, signal: usize) -> f64 {
        self.center.row(step)[signal].0[0].into()
    }

    /// Iterates over the coefficient of each factor in `signal` at `step`.
    pub fn iter_coefficients(&self, step: usize, signal: usize) -> impl Iterator<Item = f64> {
        let coefficients = self.generators.iter().flat_map(move |batch| batch.row(step)[signal].0);
        coefficients.take(self.region.dimension()).map(f64::from)
    }

    pub fn compute_error_bound(&self, step: usize, signal: usize) -> f64 {
        compute_radius(&self.error_generators, step, signal)
    }

    pub fn compute_max_error(&self) -> f64 {
        let mut max_error: f64 = 0.0;
        for step in 0..self.center.step_count() {
            for signal in 0..self.center.row(step).len() {
                max_error = max_error.max(self.compute_error_bound(step, signal));
            }
        }
        max_error
    }

    /// Bisects the region along the variable that changes the initial outputs most.
    fn bisect_region(&self) -> [Region; 2] {
        let compute_sensitivity = |variable: usize| -> f32 {
            let initial_outputs = self.generators[variable / LANE_COUNT].outputs(0);
            initial_outputs.iter().map(|output| output.0[variable % LANE_COUNT].abs()).sum()
        };
        let variable = (0..self.region.dimension())
            .max_by(|&lhs, &rhs| compute_sensitivity(lhs).total_cmp(&compute_sensitivity(rhs)))
            .unwrap_or(0);
        let midpoint = (self.region.low[variable] + self.region.high[variable]) / 2.0;
        let mut lower_half = self.region.clone();
        lower_half.high[variable] = midpoint;
        let mut upper_half = self.region.clone();
        upper_half.low[variable] = midpoint;
        [lower_half, upper_half]
    }
}

/// Iterates over the columns of the diagonal matrix of `entries`, [`LANE_COUNT`] at a time, one in each lane.
fn pack_diagonal_matrix(entries: &[f32]) -> impl Iterator<Item = Vec<F32x16>> {
    entries.chunks(LANE_COUNT).enumerate().map(|(chunk_index, chunk)| {
        let mut rows = vec![F32x16::ZERO; entries.len()];
        for (lane, &entry) in chunk.iter().enumerate() {
            rows[chunk_index * LANE_COUNT + lane].0[lane] = entry;
        }
        rows
    })
}

/// Returns the sum of the magnitudes of `signal` at `step` over all `generators`.
fn compute_radius(generators: &[SignalBatch], step: usize, signal: usize) -> f64 {
    generators.iter().flat_map(|batch| batch.row(step)[signal].0).map(|value| f64::from(value.abs())).sum()
}
