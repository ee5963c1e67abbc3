//! The map from decision vectors to a surrogate's inputs on the grid.

use std::ops::Range;
use std::sync::Arc;

use rand::{RngExt, SeedableRng};

use super::{Rng, SignalBatch, Standardizer};
use falsum_core::history::History;
use falsum_core::task::Task;
use falsum_stl::expr::{F32x16, LANE_COUNT, dispatch_simd};

/// Converts decision vectors to standardised inputs on the grid.
pub struct Encoder {
    task: Arc<Task>,
    timestamps: Vec<f64>,
    /// For each input and parameter, the map of its range to [-1, 1].
    pub standardizers: Vec<Standardizer>,
    /// The number of inputs that vary in time. They precede the parameters.
    pub varying_input_count: usize,
    /// For each decision variable, the grid steps at which it changes an input.
    pub affected_steps: Vec<Range<usize>>,
    /// `None` unless the inputs are affine in the decision variables.
    affine_map: Option<AffineMap>,
}

struct AffineMap {
    /// The inputs when every decision variable is 0, indexed by step and then by input.
    origin: Vec<f32>,
    /// The nonzero coefficients, ordered by step and then by variable.
    coefficients: Vec<Coefficient>,
}

/// The derivative of one input at one step by one decision variable.
#[derive(Clone, Copy)]
struct Coefficient {
    step: usize,
    input: usize,
    variable: usize,
    value: f32,
}

impl Encoder {
    /// Infers the structure of the search space by changing one decision variable at a time, so that it
    /// works for every kind of input.
    pub fn new(history: &History) -> Self {
        let space = &history.task.space;
        let standardizers = space.iter_ranges().map(|(_, range)| Standardizer {
            center: range.denormalize(0.5),
            spread: if range.is_point() { 1.0 } else { range.width() / 2.0 },
            max_deviation: f64::INFINITY,
        });
        let mut encoder = Self {
            task: history.task.clone(),
            timestamps: history.grid.time.clone(),
            standardizers: standardizers.collect(),
            varying_input_count: space.inputs.len(),
            affected_steps: Vec::new(),
            affine_map: None,
        };

        let mut rng = Rng::seed_from_u64(0);
        let base_point: Vec<f64> =
            (0..space.dimension()).map(|_| if space.is_affine() { 0.0 } else { rng.random() }).collect();
        let origin = encoder.compute_inputs(&base_point);
        let step_count = encoder.timestamps.len();
        let mut coefficients_by_step = vec![Vec::new(); step_count];
        for variable in 0..base_point.len() {
            let coefficients = encoder.measure_coefficients(&base_point, &origin, variable);
            encoder.affected_steps.push(match coefficients.first().zip(coefficients.last()) {
                Some((first, last)) => first.step..last.step + 1,
                None => 0..step_count,
            });
            if space.is_affine() {
                for coefficient in coefficients {
                    coefficients_by_step[coefficient.step].push(coefficient);
                }
            }
        }
        let coefficients = coefficients_by_step.concat();
        encoder.affine_map = space.is_affine().then_some(AffineMap { origin, coefficients });
        encoder
    }

    /// Returns the nonzero changes of the inputs from `base_inputs` when `variable` moves from its value in
    /// `base_point` to its further bound.
    fn measure_coefficients(
        &self,
        base_point: &[f64],
        base_inputs: &[f32],
        variable: usize,
    ) -> Vec<Coefficient> {
        let mut point = base_point.to_vec();
        point[variable] = 1.0 - point[variable].round();
        let input_count = self.input_count();
        let mut coefficients = Vec::new();
        for (index, (input, base_input)) in self.compute_inputs(&point).iter().zip(base_inputs).enumerate() {
            let value = input - base_input;
            if value != 0.0 {
                let step = index / input_count;
                coefficients.push(Coefficient { step, input: index % input_count, variable, value });
            }
        }
        coefficients
    }

    /// The number of inputs and parameters.
    pub fn input_count(&self) -> usize {
        self.standardizers.len()
    }

    /// Whether the inputs are affine in the decision variables.
    pub fn is_affine(&self) -> bool {
        self.affine_map.is_some()
    }

    /// Returns the standardised inputs of one decision vector, indexed by step and then by input.
    fn compute_inputs(&self, decisions: &[f64]) -> Vec<f32> {
        let space = &self.task.space;
        let parameters =
            space.decode_parameters(decisions).zip(&self.standardizers[self.varying_input_count..]);
        let mut row = vec![0.0; self.varying_input_count];
        row.extend(parameters.map(|(value, standardizer)| standardizer.to_standardized(value)));
        let mut rows = row.repeat(self.timestamps.len());
        for (input, values) in space.decode_inputs(decisions, &self.timestamps).enumerate() {
            for (step, value) in values.into_iter().enumerate() {
                rows[step * row.len() + input] = self.standardizers[input].to_standardized(value);
            }
        }
        rows
    }

    /// Projects each lane of `decisions` onto the feasible set, and writes its inputs to `batch`.
    pub fn encode_inputs(&self, decisions: &mut [F32x16], batch: &mut SignalBatch) {
        if self.is_affine() {
            return self.apply_affine_map(decisions, F32x16::from_scalar(1.0), batch);
        }
        for lane in 0..LANE_COUNT {
            let mut point: Vec<f64> = decisions.iter().map(|variable| variable.0[lane].into()).collect();
            self.task.space.project_to_feasible(&mut point);
            for (variable, &feasible_value) in decisions.iter_mut().zip(&point) {
                variable.0[lane] = feasible_value as f32;
            }
            let inputs = self.compute_inputs(&point);
            for (step, row) in inputs.chunks(self.input_count().max(1)).enumerate().take(batch.step_count()) {
                for (input, &value) in batch.row_mut(step).iter_mut().zip(row) {
                    input.0[lane] = value;
                }
            }
        }
    }

    /// Writes the inputs of `decisions` to `batch`, with the constant term multiplied by `constant_factor`.
    ///
    /// # Panics
    ///
    /// Unless [`Self::is_affine`].
    pub fn apply_affine_map(&self, decisions: &[F32x16], constant_factor: F32x16, batch: &mut SignalBatch) {
        let AffineMap { origin, coefficients } = self.affine_map.as_ref().expect("the space is affine");
        let step_count = batch.step_count();
        let input_count = self.input_count();
        dispatch_simd(
            #[inline(always)]
            || {
                for step in 0..step_count {
                    let constants = &origin[step * input_count..][..input_count];
                    for (input, &constant) in batch.row_mut(step).iter_mut().zip(constants) {
                        *input = constant_factor * constant;
                    }
                }
                for &Coefficient { step, input, variable, value } in coefficients {
                    if step >= step_count {
                        break;
                    }
                    batch.row_mut(step)[input] += decisions[variable] * value;
                }
            },
        );
    }
}
