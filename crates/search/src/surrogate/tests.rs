use rand::SeedableRng;

use super::*;
use crate::test_fixture::*;
use falsum_core::history::History;
use falsum_core::signal::{Range, Stimulus, Trace};
use falsum_stl::expr::F32x16;

/// Asserts that `model` reproduces `system` at random points.
fn assert_model_matches(
    fixture: &SurrogateFixture,
    model: &SurrogateModel,
    system: &TestSystem,
    rng: &mut Rng,
) {
    for point in sample_points(5, fixture.dimension(), rng) {
        let prediction = fixture.predict_trace(model, &point);
        for (name, expected_values) in system(&fixture.history.task.space.create_stimulus(&point)).columns() {
            for (expected, actual) in expected_values.iter().zip(prediction.signal(name).unwrap()) {
                assert!((expected - actual).abs() < 3e-3, "`{name}` is {actual}, expected {expected}");
            }
        }
    }
}

/// Fits linear ARX models with and without a time-varying intercept, and a Koopman model of each lifting.
fn fit_all_models(fixture: &SurrogateFixture, rng: &mut Rng) -> Vec<SurrogateModel> {
    let mut models = Vec::new();
    for has_time_varying_intercept in [false, true] {
        let hyperparameters =
            ArxHyperparameters { has_time_varying_intercept, ..create_arx_hyperparameters() };
        models.push(fixture.build_model(Arx::fit(&fixture.training, hyperparameters, rng)));
    }
    for lifting in [Lifting::None, Lifting::Fourier, Lifting::Polynomial, Lifting::Delay] {
        let hyperparameters = create_koopman_hyperparameters(lifting, 1e-8);
        models.push(fixture.build_model(Koopman::fit(&fixture.training, &hyperparameters, rng).unwrap()));
    }
    models
}

#[test]
fn arx_and_koopman_recover_linear_system() {
    let rng = &mut Rng::seed_from_u64(0);
    for _ in 0..10 {
        let system = sample_linear_system(rng);
        let task = create_linear_task("always (x < y)", &[("x0", Range { low: -1.0, high: 3.0 })]);
        let fixture = SurrogateFixture::new(task, &system, rng);
        for model in fit_all_models(&fixture, rng) {
            assert_model_matches(&fixture, &model, &system, rng);
        }
    }
}

#[test]
fn arx_and_koopman_recover_linear_system_from_truncated_traces() {
    let rng = &mut Rng::seed_from_u64(3);
    let system = sample_linear_system(rng);
    let mut history = History::new(create_linear_task("always (x < y)", &[]));
    for (index, point) in sample_points(30, history.task.space.dimension(), rng).into_iter().enumerate() {
        let stimulus = history.task.space.create_stimulus(&point);
        let trace = stimulus.clone().join_outputs(system(&stimulus)).unwrap();
        // No trace reaches the horizon, which is at the 13th timestamp.
        let length = 4 + index % 8;
        let columns = trace.columns().iter().map(|(name, values)| (name, values[..length].to_vec()));
        let prefix = Trace::new(trace.time()[..length].to_vec(), columns).unwrap().with_truncation(true);
        history.add_sample(point, vec![0.0], Some(&prefix));
    }
    let fixture = SurrogateFixture::from_history(history);
    let arx = Arx::fit(&fixture.training, create_arx_hyperparameters(), rng);
    let koopman = Koopman::fit(&fixture.training, &create_koopman_hyperparameters(Lifting::None, 1e-8), rng);
    for model in [fixture.build_model(arx), fixture.build_model(koopman.unwrap())] {
        assert_model_matches(&fixture, &model, &system, rng);
    }
}

#[test]
fn residual_model_interpolates_samples_and_is_causal() {
    const VALUE_COUNT: usize = 61;
    const STEPS_PER_SEGMENT: usize = 6;
    let rng = &mut Rng::seed_from_u64(1);
    let SurrogateFixture { encoder, formula, active_variables, .. } =
        SurrogateFixture::new(create_lag_task("always (y < 2)"), &simulate_lag, rng);
    assert_eq!(formula.value_count(), VALUE_COUNT);
    // The error at a step depends on the segments up to that step.
    let compute_errors = |point: &Vec<f64>| -> Vec<f32> {
        (0..VALUE_COUNT)
            .map(|step| point.iter().take(step / STEPS_PER_SEGMENT + 1).map(|u| (3.0 * u).sin() as f32).sum())
            .collect()
    };
    let points = sample_points(24, 10, rng);
    let errors: Vec<Vec<f32>> = points.iter().map(compute_errors).collect();
    let point_slices: Vec<&[f64]> = points.iter().map(Vec::as_slice).collect();
    let kernel = Kernel::new(&active_variables);
    let model =
        ResidualModel::fit(&encoder, &active_variables, &formula, &kernel, &point_slices, &errors).unwrap();
    let predict_errors = |point: &[f64]| -> Vec<f32> {
        let mut prediction =
            LiteralPrediction { values: vec![F32x16::ZERO; VALUE_COUNT], uncertainty_groups: Vec::new() };
        model.correct_prediction(&broadcast_point(point), &mut prediction);
        prediction.values.iter().map(|value| value.0[0]).collect()
    };
    for (point, expected_errors) in points.iter().zip(&errors) {
        for (actual, expected) in predict_errors(point).iter().zip(expected_errors) {
            assert!((actual - expected).abs() < 0.02, "got {actual}, expected {expected}");
        }
    }
    for (segment, mut point) in sample_points(10, 10, rng).into_iter().enumerate() {
        let original_errors = predict_errors(&point);
        point[segment] = 1.0 - point[segment].round();
        let first_changed_step =
            original_errors.iter().zip(predict_errors(&point)).position(|(lhs, rhs)| *lhs != rhs);
        assert_eq!(first_changed_step, Some(STEPS_PER_SEGMENT * segment));
    }
}

/// Single precision cannot distinguish 1e9 from 1e9 + 1.
#[test]
fn large_output_offset_does_not_change_predicted_robustness() {
    let [expected, actual] = [0.0, 1e9].map(|offset: f64| {
        let rng = &mut Rng::seed_from_u64(2);
        let system = |stimulus: &Stimulus| {
            let y = simulate_lag(stimulus).signal("y").unwrap().iter().map(|y| y + offset).collect();
            Trace::new(stimulus.time.clone(), [("y", y)]).unwrap()
        };
        let fixture =
            SurrogateFixture::new(create_lag_task(&format!("always (y < {})", offset + 0.8)), &system, rng);
        let model = fixture.build_model(Arx::fit(&fixture.training, create_arx_hyperparameters(), rng));
        fixture.build_objective(&model).evaluate_points(&sample_points(16, 10, rng)).0
    });
    let is_close = expected.iter().zip(actual).all(|(expected, actual)| (expected - actual).abs() < 1e-3);
    assert!(is_close, "got {actual:?}, expected {expected:?}");
}

/// The function that the Gaussian processes are fitted to. It ignores the last of its four variables.
fn evaluate_smooth_function(point: &[f64]) -> f64 {
    2.0 + (3.0 * point[0]).sin() + point[1] * point[2]
}

fn fit_gaussian_process(points: &[Vec<f64>], perturbation_count: usize, rng: &mut Rng) -> GaussianProcess {
    let active_variables = ActiveVariables { blocks: vec![0..2, 2..3] };
    let samples = points.iter().map(|point| (&point[..], evaluate_smooth_function(point))).collect();
    let training_set = TrainingSet { samples, pending: &[] };
    GaussianProcess::fit(
        &training_set,
        &active_variables,
        &mut Kernel::new(&active_variables),
        perturbation_count,
        rng,
    )
    .unwrap()
}

#[test]
fn gaussian_process_predicts_smooth_function_within_its_deviation() {
    let rng = &mut Rng::seed_from_u64(0);
    let points = sample_points(60, 4, rng);
    let process = fit_gaussian_process(&points, 20, rng);
    let min_value = points.iter().map(|point| evaluate_smooth_function(point)).fold(f64::INFINITY, f64::min);
    let scale = min_value / process.min_value;
    for point in sample_points(20, 4, rng) {
        let Normal { mean, standard_deviation: deviation } =
            process.predict(&broadcast_point(&point)).get_lane(0);
        let expected = evaluate_smooth_function(&point) / scale;
        assert!((mean - expected).abs() < (4.0 * deviation).min(0.05), "got {mean}, expected {expected}");
    }
}

#[test]
fn gaussian_process_gradient_matches_central_differences() {
    let rng = &mut Rng::seed_from_u64(0);
    // A tuned kernel is so smooth that rounding errors would dominate the differences.
    let process = fit_gaussian_process(&sample_points(60, 4, rng), 0, rng);
    for point in sample_points(20, 4, rng) {
        let candidates = broadcast_point(&point);
        let mut gradient = vec![F32x16::ZERO; 4];
        process.add_gradient(
            &candidates,
            &process.predict(&candidates),
            [1.0, -2.0].map(F32x16::from_scalar),
            &mut gradient,
        );
        for (variable, derivative) in gradient.iter().enumerate() {
            let evaluate_shifted = |shift: f64| {
                let mut shifted_point = point.clone();
                shifted_point[variable] += shift;
                let posterior = process.predict(&broadcast_point(&shifted_point)).get_lane(0);
                posterior.mean - 2.0 * posterior.standard_deviation
            };
            let expected = (evaluate_shifted(0.005) - evaluate_shifted(-0.005)) / 0.01;
            let actual = f64::from(derivative.0[0]);
            assert!((actual - expected).abs() < 0.02, "got {actual}, expected {expected}");
        }
    }
}
