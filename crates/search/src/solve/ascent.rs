//! Maximises a function of the posteriors of Gaussian processes by projected gradient ascent in the unit cube,
//! from one random start in each SIMD lane.

use rand::RngExt;

use super::Solution;
use super::objective::extract_point;
use crate::surrogate::{GaussianProcess, Normal, NormalGradient, Posterior, Rng};
use falsum_stl::expr::{F32x16, LANE_COUNT};

/// Each lane starts from the best of this many random points.
const INITIAL_POINT_COUNT: usize = 4;
const ITERATION_COUNT: usize = 10;
/// The root mean square change of the variables in the first iteration.
const INITIAL_STEP_SIZE: f32 = 0.2;
/// The factors on a lane's step size after an iteration with and without improvement.
const STEP_GROWTH_FACTOR: f32 = 1.4;
const STEP_SHRINK_FACTOR: f32 = 0.35;
/// Keeps the normalisation of a zero gradient finite.
const MIN_SQUARED_NORM: f32 = 1e-30;

/// Takes each process's posterior, writes its own derivatives by each, and returns its value.
type PosteriorFunction<'a> = dyn Fn(&[Normal], &mut [NormalGradient]) -> f64 + 'a;

/// Draws one uniform point of the unit cube in each lane. The result is indexed by variable.
pub fn sample_uniform_batch(dimension: usize, rng: &mut Rng) -> Vec<F32x16> {
    (0..dimension).map(|_| F32x16(std::array::from_fn(|_| rng.random()))).collect()
}

/// Returns the best point found for `acquisition`, which takes each process's posterior, writes its own
/// derivatives by each, and returns its value. One lane starts from `incumbent`.
pub fn maximize_acquisition(
    processes: &[GaussianProcess],
    incumbent: &[f64],
    acquisition: impl Fn(&[Normal], &mut [NormalGradient]) -> f64,
    rng: &mut Rng,
) -> Solution {
    run_ascent(processes, incumbent, &acquisition, rng)
}

fn run_ascent(
    processes: &[GaussianProcess],
    incumbent: &[f64],
    acquisition: &PosteriorFunction,
    rng: &mut Rng,
) -> Solution {
    let evaluate_points = |points: Vec<F32x16>| AscentState::new(processes, points, acquisition);
    let mut best = evaluate_points(sample_uniform_batch(incumbent.len(), rng));
    for _ in 1..INITIAL_POINT_COUNT {
        best.accept_improvements(&evaluate_points(sample_uniform_batch(incumbent.len(), rng)));
    }
    for (variable, &value) in best.points.iter_mut().zip(incumbent) {
        variable.0[0] = value as f32;
    }
    best = evaluate_points(best.points).with_direction(processes);
    let mut step_sizes = F32x16::from_scalar(INITIAL_STEP_SIZE);
    for _ in 0..ITERATION_COUNT {
        let points = std::iter::zip(&best.points, &best.direction).map(|(&point, &direction)| {
            (point + direction * step_sizes).map_lanes(|value| value.clamp(0.0, 1.0))
        });
        let next = evaluate_points(points.collect()).with_direction(processes);
        for (step_size, has_improved) in step_sizes.0.iter_mut().zip(best.accept_improvements(&next)) {
            *step_size *= if has_improved { STEP_GROWTH_FACTOR } else { STEP_SHRINK_FACTOR };
        }
    }
    let lane = (0..LANE_COUNT)
        .max_by(|&lhs, &rhs| best.values[lhs].total_cmp(&best.values[rhs]))
        .expect("there is at least one lane");
    Solution { decisions: extract_point(&best.points, lane), value: best.values[lane] }
}

/// One point in each lane.
struct AscentState {
    /// Indexed by variable.
    points: Vec<F32x16>,
    values: [f64; LANE_COUNT],
    /// One for each process.
    posteriors: Vec<PosteriorDerivatives>,
    /// The gradient, without the components that leave the cube. The others have a root mean square of 1.
    direction: Vec<F32x16>,
}

/// A posterior, and the acquisition function's derivatives by its mean and deviation, up to a common factor.
struct PosteriorDerivatives {
    posterior: Posterior,
    by_mean: F32x16,
    by_deviation: F32x16,
}

impl AscentState {
    fn new(processes: &[GaussianProcess], points: Vec<F32x16>, acquisition: &PosteriorFunction) -> Self {
        let mut posteriors: Vec<PosteriorDerivatives> = processes
            .iter()
            .map(|process| process.predict(&points))
            .map(|posterior| PosteriorDerivatives {
                posterior,
                by_mean: F32x16::ZERO,
                by_deviation: F32x16::ZERO,
            })
            .collect();
        let mut distributions = Vec::new();
        let mut derivatives = vec![[0.0; 2]; processes.len()];
        let mut values = [0.0; LANE_COUNT];
        for (lane, value) in values.iter_mut().enumerate() {
            distributions.clear();
            distributions.extend(posteriors.iter().map(|entry| entry.posterior.get_lane(lane)));
            derivatives.fill([0.0; 2]);
            *value = acquisition(&distributions, &mut derivatives);
            // Only their ratios matter, and far in a tail they would underflow single precision.
            let max_magnitude = derivatives
                .iter()
                .flatten()
                .fold(f64::MIN_POSITIVE, |max, derivative| max.max(derivative.abs()));
            for (entry, [by_mean, by_deviation]) in posteriors.iter_mut().zip(&derivatives) {
                entry.by_mean.0[lane] = (by_mean / max_magnitude) as f32;
                entry.by_deviation.0[lane] = (by_deviation / max_magnitude) as f32;
            }
        }
        Self { points, values, posteriors, direction: Vec::new() }
    }

    fn with_direction(mut self, processes: &[GaussianProcess]) -> Self {
        self.direction = vec![F32x16::ZERO; self.points.len()];
        for (process, entry) in processes.iter().zip(&self.posteriors) {
            let derivatives = [entry.by_mean, entry.by_deviation];
            process.add_gradient(&self.points, &entry.posterior, derivatives, &mut self.direction);
        }
        let mut squared_norm = F32x16::from_scalar(MIN_SQUARED_NORM);
        let mut nonzero_count = F32x16::ZERO;
        for (component, &point) in self.direction.iter_mut().zip(&self.points) {
            *component = component.zip_lanes(point, project_derivative);
            squared_norm += *component * *component;
            nonzero_count += component.map_lanes(|derivative| f32::from(derivative != 0.0));
        }
        let factor = (nonzero_count / squared_norm).map_lanes(f32::sqrt);
        for component in &mut self.direction {
            *component = *component * factor;
        }
        self
    }

    /// Copies the point, value and direction of each lane in which `other` is better. Returns which those are.
    fn accept_improvements(&mut self, other: &Self) -> [bool; LANE_COUNT] {
        let has_improved = std::array::from_fn(|lane| other.values[lane] > self.values[lane]);
        for lane in (0..LANE_COUNT).filter(|&lane| has_improved[lane]) {
            self.values[lane] = other.values[lane];
            let destinations = self.points.iter_mut().chain(&mut self.direction);
            for (destination, source) in destinations.zip(other.points.iter().chain(&other.direction)) {
                destination.0[lane] = source.0[lane];
            }
        }
        has_improved
    }
}

/// Returns `derivative`, or 0 if following it would take `value` out of [0, 1].
fn project_derivative(derivative: f32, value: f32) -> f32 {
    if (derivative > 0.0 && value < 1.0) || (derivative < 0.0 && value > 0.0) { derivative } else { 0.0 }
}
