use rand::SeedableRng;

use super::*;

/// Checks `derivative` against both one-sided differences of `evaluate` at 0. One must match, because a ReLU's
/// breakpoint may lie on the other side.
fn assert_matches_finite_difference(derivative: f32, mut evaluate: impl FnMut(f32) -> f32) {
    let value = evaluate(0.0);
    let differences = [-1e-3, 1e-3].map(|offset| (evaluate(offset) - value) / offset);
    let has_match = differences.iter().any(|difference| (difference - derivative).abs() < 2e-3);
    assert!(has_match, "derivative {derivative}, finite differences {differences:?}");
}

#[test]
fn gradient_matches_finite_differences() {
    let rng = &mut Rng::seed_from_u64(0);
    let mut network = NeuralNetwork::new(4, 6, 2, rng);
    let mut sample_uniform = |shape| Array2::from_shape_simple_fn(shape, || rng.random_range(-1.0..1.0));
    let points = sample_uniform((3, 4));
    let times = sample_uniform((3, 5));
    let output_weights = sample_uniform((15, 2));
    let evaluate = |network: &NeuralNetwork, points: &Array2<f32>| {
        (network.run_forward(points.clone(), times.clone()).outputs * &output_weights).sum()
    };
    let mut gradient =
        network.run_backward(&network.run_forward(points.clone(), times.clone()), &output_weights);

    for (index, &derivative) in gradient.points.indexed_iter() {
        assert_matches_finite_difference(derivative, |offset| {
            let mut perturbed_points = points.clone();
            perturbed_points[index] += offset;
            evaluate(&network, &perturbed_points)
        });
    }
    let parameters = network.parameters.clone();
    for (matrix_index, derivatives) in gradient.parameters.as_mut_matrices().into_iter().enumerate() {
        for (index, &derivative) in derivatives.indexed_iter() {
            assert_matches_finite_difference(derivative, |offset| {
                network.parameters = parameters.clone();
                network.parameters.as_mut_matrices()[matrix_index][index] += offset;
                evaluate(&network, &points)
            });
        }
    }
}
