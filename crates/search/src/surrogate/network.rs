//! A neural network with two hidden ReLU layers, from a point and a time to some outputs. It is trained with Adam:
//! Kingma and Ba, "Adam: a method for stochastic optimization", ICLR 2015.

use ndarray::{Array2, Axis, Zip};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::Rng;

const LEARNING_RATE: f32 = 0.005;
const FIRST_MOMENT_DECAY: f32 = 0.9;
const SECOND_MOMENT_DECAY: f32 = 0.999;
const ADAM_EPSILON: f32 = 1e-8;
/// Added to each derivative, so that the moments of an inactive unit do not decay to slow subnormal numbers.
const DERIVATIVE_OFFSET: f32 = 1e-15;

/// The initial variance of each kind of parameter, times its number of rows. Time has a larger effect than all
/// decisions together, and the first biases spread the breakpoints of the ReLUs over the horizon.
const POINT_WEIGHT_GAIN: f32 = 0.1;
const TIME_WEIGHT_GAIN: f32 = 2.0;
const FIRST_BIAS_GAIN: f32 = 0.5;
const SECOND_WEIGHT_GAIN: f32 = 2.0;
const OUTPUT_WEIGHT_GAIN: f32 = 0.1;

/// One number for each parameter of the network. A matrix has a row for each input of its layer and a column for
/// each unit; biases have one row.
#[derive(Clone)]
struct NetworkParameters {
    point_weights: Array2<f32>,
    time_weights: Array2<f32>,
    first_biases: Array2<f32>,
    second_weights: Array2<f32>,
    second_biases: Array2<f32>,
    output_weights: Array2<f32>,
    output_biases: Array2<f32>,
}

impl NetworkParameters {
    fn as_mut_matrices(&mut self) -> [&mut Array2<f32>; 7] {
        [
            &mut self.point_weights,
            &mut self.time_weights,
            &mut self.first_biases,
            &mut self.second_weights,
            &mut self.second_biases,
            &mut self.output_weights,
            &mut self.output_biases,
        ]
    }
}

/// The network and the state of its optimiser.
pub struct NeuralNetwork {
    parameters: NetworkParameters,
    /// The moving averages of each derivative and of its square.
    first_moments: NetworkParameters,
    second_moments: NetworkParameters,
    update_count: i32,
}

/// The inputs and activations of one evaluation. Activations have one row for each time of each point.
pub struct ForwardPass {
    points: Array2<f32>,
    times: Array2<f32>,
    first_activations: Array2<f32>,
    second_activations: Array2<f32>,
    pub outputs: Array2<f32>,
}

/// The gradient of a scalar function of a [`ForwardPass`]'s outputs.
pub struct NetworkGradient {
    parameters: NetworkParameters,
    /// With respect to the points, with one row for each.
    pub points: Array2<f32>,
}

impl NeuralNetwork {
    /// Creates a network with random weights, for points with `dimension` coordinates.
    pub fn new(dimension: usize, hidden_width: usize, output_count: usize, rng: &mut Rng) -> Self {
        let parameters = NetworkParameters {
            point_weights: sample_matrix(dimension, hidden_width, POINT_WEIGHT_GAIN, rng),
            time_weights: sample_matrix(1, hidden_width, TIME_WEIGHT_GAIN, rng),
            first_biases: sample_matrix(1, hidden_width, FIRST_BIAS_GAIN, rng),
            second_weights: sample_matrix(hidden_width, hidden_width, SECOND_WEIGHT_GAIN, rng),
            second_biases: Array2::zeros((1, hidden_width)),
            output_weights: sample_matrix(hidden_width, output_count, OUTPUT_WEIGHT_GAIN, rng),
            output_biases: Array2::zeros((1, output_count)),
        };
        let mut zeros = parameters.clone();
        for matrix in zeros.as_mut_matrices() {
            matrix.fill(0.0);
        }
        Self { parameters, first_moments: zeros.clone(), second_moments: zeros, update_count: 0 }
    }

    /// Evaluates each row of `points` at each time in the same row of `times`.
    pub fn run_forward(&self, points: Array2<f32>, times: Array2<f32>) -> ForwardPass {
        let parameters = &self.parameters;
        // This product is shared by all times of a point.
        let point_terms = points.dot(&parameters.point_weights) + &parameters.first_biases;
        let mut first_activations = Array2::zeros((times.len(), point_terms.ncols()));
        for (row, ((point_index, _), &time)) in
            first_activations.rows_mut().into_iter().zip(times.indexed_iter())
        {
            Zip::from(row).and(point_terms.row(point_index)).and(parameters.time_weights.row(0)).for_each(
                |activation: &mut f32, point_term, weight| {
                    *activation = (point_term + weight * time).max(0.0)
                },
            );
        }
        let second_sums = first_activations.dot(&parameters.second_weights) + &parameters.second_biases;
        let second_activations = second_sums.mapv_into(|sum| sum.max(0.0));
        let outputs = second_activations.dot(&parameters.output_weights) + &parameters.output_biases;
        ForwardPass { points, times, first_activations, second_activations, outputs }
    }

    /// Backpropagates `output_gradient`, the gradient of a scalar function with respect to `pass.outputs`.
    pub fn run_backward(&self, pass: &ForwardPass, output_gradient: &Array2<f32>) -> NetworkGradient {
        let mut second_gradient = output_gradient.dot(&self.parameters.output_weights.t());
        mask_inactive_units(&mut second_gradient, &pass.second_activations);
        let mut first_gradient = second_gradient.dot(&self.parameters.second_weights.t());
        mask_inactive_units(&mut first_gradient, &pass.first_activations);

        let hidden_width = first_gradient.ncols();
        let mut point_term_gradient = Array2::zeros((pass.points.nrows(), hidden_width));
        let mut time_weight_gradient = Array2::zeros((1, hidden_width));
        for (row, ((point_index, _), &time)) in
            first_gradient.rows().into_iter().zip(pass.times.indexed_iter())
        {
            point_term_gradient.row_mut(point_index).scaled_add(1.0, &row);
            time_weight_gradient.row_mut(0).scaled_add(time, &row);
        }
        let parameters = NetworkParameters {
            point_weights: pass.points.t().dot(&point_term_gradient),
            time_weights: time_weight_gradient,
            first_biases: sum_rows(&point_term_gradient),
            second_weights: pass.first_activations.t().dot(&second_gradient),
            second_biases: sum_rows(&second_gradient),
            output_weights: pass.second_activations.t().dot(output_gradient),
            output_biases: sum_rows(output_gradient),
        };
        NetworkGradient { parameters, points: point_term_gradient.dot(&self.parameters.point_weights.t()) }
    }

    /// Takes one step of Adam on the mean squared error between the outputs and `targets`.
    pub fn train_on_batch(&mut self, points: Array2<f32>, times: Array2<f32>, targets: &Array2<f32>) {
        let pass = self.run_forward(points, times);
        let loss_gradient = (&pass.outputs - targets) / targets.nrows() as f32;
        let mut gradient = self.run_backward(&pass, &loss_gradient).parameters;
        self.update_count = self.update_count.saturating_add(1);
        let step_size = LEARNING_RATE * (1.0 - SECOND_MOMENT_DECAY.powi(self.update_count)).sqrt()
            / (1.0 - FIRST_MOMENT_DECAY.powi(self.update_count));
        let parameters = self.parameters.as_mut_matrices();
        let first_moments = self.first_moments.as_mut_matrices();
        let second_moments = self.second_moments.as_mut_matrices();
        for (i, derivatives) in gradient.as_mut_matrices().into_iter().enumerate() {
            Zip::from(&mut *parameters[i])
                .and(&mut *first_moments[i])
                .and(&mut *second_moments[i])
                .and(&*derivatives)
                .for_each(|parameter, first_moment, second_moment, &derivative| {
                    let derivative = derivative + DERIVATIVE_OFFSET;
                    *first_moment += (1.0 - FIRST_MOMENT_DECAY) * (derivative - *first_moment);
                    *second_moment +=
                        (1.0 - SECOND_MOMENT_DECAY) * (derivative * derivative - *second_moment);
                    *parameter -= step_size * *first_moment / (second_moment.sqrt() + ADAM_EPSILON);
                });
        }
    }
}

/// Returns a matrix of independent normal entries with mean 0 and variance `gain / row_count`.
fn sample_matrix(row_count: usize, column_count: usize, gain: f32, rng: &mut Rng) -> Array2<f32> {
    let standard_deviation = (gain / row_count as f32).sqrt();
    Array2::from_shape_simple_fn((row_count, column_count), || {
        standard_deviation * rng.sample::<f32, _>(StandardNormal)
    })
}

/// Multiplies `gradient` by the derivative of the ReLUs that gave these `activations`.
fn mask_inactive_units(gradient: &mut Array2<f32>, activations: &Array2<f32>) {
    gradient.zip_mut_with(activations, |derivative, &activation| {
        *derivative = if activation > 0.0 { *derivative } else { 0.0 };
    });
}

fn sum_rows(matrix: &Array2<f32>) -> Array2<f32> {
    matrix.sum_axis(Axis(0)).insert_axis(Axis(0))
}

#[cfg(test)]
mod tests;
