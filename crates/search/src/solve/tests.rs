use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::evolution::evolve_population;
use super::milp::solve_milp;
use super::zonotope::{Zonotope, compute_reachable_set};
use super::{Region, Solution, SolverRequest};
use crate::surrogate::{Arx, Koopman, Lifting, Rng, SignalBatch, SurrogateModel};
use crate::test_fixture::*;
use falsum_core::signal::{Range, Stimulus};
use falsum_stl::stl::{Formula, Scope};

/// Draws a piecewise linear expression.
fn sample_expression(depth: usize, rng: &mut Rng) -> String {
    if depth == 0 {
        let coefficient = rng.random_range(-2.0..2.0);
        return format!("{coefficient:.2} * {}", ["x", "y", "x", "y", "u"].choose(rng).unwrap());
    }
    let lhs = sample_expression(depth - 1, rng);
    let rhs = sample_expression(0, rng);
    let alternatives = [
        format!("abs({lhs})"),
        format!("min({lhs}, {rhs})"),
        format!("max({lhs}, {rhs})"),
        format!("({lhs} - {rhs}) / 2"),
        format!("{lhs} + {rhs}"),
    ];
    alternatives.choose(rng).unwrap().clone()
}

struct RandomFormula {
    text: String,
    /// What it means on a surrogate, where values within one half count as equal.
    surrogate_text: String,
}

fn sample_predicate(rng: &mut Rng) -> RandomFormula {
    let expression = sample_expression(rng.random_range(0..3), rng);
    let threshold = f64::from(rng.random_range(-10..10)) / 10.0;
    let relation = *["==", ">=", "<", ">=", "<"].choose(rng).unwrap();
    let text = format!("{expression} {relation} {threshold}");
    let surrogate_text =
        if relation == "==" { format!("abs({expression} - ({threshold})) <= 0.5") } else { text.clone() };
    RandomFormula { text, surrogate_text }
}

fn sample_formula(depth: usize, rng: &mut Rng) -> RandomFormula {
    const TEMPLATES: [&str; 10] = [
        "not (LHS)",
        "(LHS) and (RHS)",
        "(LHS) or (RHS)",
        "(LHS) -> (RHS)",
        "alwaysWINDOW (LHS)",
        "alwaysWINDOW (LHS)",
        "eventuallyWINDOW (LHS)",
        "eventuallyWINDOW (LHS)",
        "(LHS) untilWINDOW (RHS)",
        "(LHS) untilWINDOW (RHS)",
    ];
    if depth == 0 {
        return sample_predicate(rng);
    }
    let lhs = sample_formula(depth - 1, rng);
    let rhs = sample_formula(rng.random_range(0..depth), rng);
    let template = TEMPLATES.choose(rng).unwrap();
    let start = rng.random_range(0..2);
    let template = template.replace("WINDOW", &format!("[{start},{}]", start + rng.random_range(1..3)));
    RandomFormula {
        text: template.replace("LHS", &lhs.text).replace("RHS", &rhs.text),
        surrogate_text: template.replace("LHS", &lhs.surrogate_text).replace("RHS", &rhs.surrogate_text),
    }
}

#[test]
fn milp_optimum_matches_monitor_and_is_not_beaten_by_evolution() {
    let mut improved_count = 0;
    for seed in 0..150 {
        let rng = &mut Rng::seed_from_u64(seed);
        let formula = sample_formula(1 + seed as usize % 3, rng);
        let task = create_linear_task(&format!("always[2,3] ({})", formula.text), &[]);
        let fixture = SurrogateFixture::new(task.clone(), &sample_linear_system(rng), rng);
        let model = fixture.build_model(Arx::fit(&fixture.training, create_arx_hyperparameters(), rng));
        let mut objective = fixture.build_objective(&model);
        let dimension = fixture.dimension();
        let region =
            Region::from_center(&sample_points(1, dimension, rng)[0], if seed % 4 == 0 { 0.4 } else { 1.0 });

        let midpoint = region.denormalize_point(vec![0.5; dimension]);
        let midpoint_value = f64::from(objective.evaluate_batch(&mut broadcast_point(&midpoint)).0[0]);
        let warm_start = Solution { decisions: midpoint, value: midpoint_value };
        let optimum = solve_milp(&mut objective, &region, warm_start, 1 << 40, rng).unwrap();
        assert_eq!(region.clamp_point(&optimum.decisions), optimum.decisions);
        improved_count += usize::from(optimum.value < midpoint_value - 0.01);

        let reference_text = format!("always[2,3] ({})", formula.surrogate_text);
        let reference =
            Formula::parse(&reference_text, &Scope::of_signals(task.iter_signal_names())).unwrap();
        let compute_exact =
            |point: &[f64]| reference.judge(&fixture.predict_trace(&model, point)).unwrap().upper;
        let expected = compute_exact(&optimum.decisions);
        assert!(
            (expected - optimum.value).abs() < 1e-4,
            "seed {seed}: got {}, expected {expected}",
            optimum.value
        );

        let initial_points: Vec<_> = sample_points(16, dimension, rng)
            .into_iter()
            .map(|point| region.denormalize_point(point))
            .collect();
        let request = SolverRequest {
            region: &region,
            free_variables: &fixture.active_variables,
            initial_points: &initial_points,
            sample_count: 0,
        };
        let population = evolve_population(&mut objective, &request, 150, rng);
        for point in initial_points.iter().chain(population.iter().map(|solution| &solution.decisions)) {
            let value = compute_exact(point);
            assert!(value > expected - 1e-4, "seed {seed}: {value} is below the optimum {expected}");
        }
    }
    assert!(improved_count > 100, "the solver improved on the midpoint in only {improved_count} cases");
}

/// Fits a Koopman model to a linear system with a quadratic output, so that the observables matter.
fn fit_quadratic_system(
    parameters: &[(&str, Range)],
    lifting: Lifting,
    rng: &mut Rng,
) -> (SurrogateFixture, SurrogateModel) {
    let linear_system = sample_linear_system(rng);
    let system = |stimulus: &Stimulus| {
        let mut trace = linear_system(stimulus);
        let mut y = trace.signal("y").unwrap().to_vec();
        y[1..].iter_mut().zip(trace.signal("x").unwrap()).for_each(|(y, x)| *y += 0.3 * x * x);
        trace.insert_signal("y", y).unwrap();
        trace
    };
    let fixture = SurrogateFixture::new(create_linear_task("always (x < y)", parameters), &system, rng);
    let dynamics =
        Koopman::fit(&fixture.training, &create_koopman_hyperparameters(lifting, 1e-3), rng).unwrap();
    let model = fixture.build_model(dynamics);
    (fixture, model)
}

/// Iterates over all pairs of a step and a signal.
fn iter_entries(model: &SurrogateModel) -> impl Iterator<Item = (usize, usize)> {
    (0..model.layout.step_count)
        .flat_map(|step| (0..model.layout.columns.len()).map(move |signal| (step, signal)))
}

fn assert_encloses_trajectory(
    zonotope: &Zonotope,
    model: &SurrogateModel,
    point: &[f64],
    trajectory: &SignalBatch,
) {
    let Region { low, high } = &zonotope.region;
    let factors =
        (0..point.len()).map(|index| 2.0 * (point[index] - low[index]) / (high[index] - low[index]) - 1.0);
    for (step, signal) in iter_entries(model) {
        let terms = zonotope.iter_coefficients(step, signal).zip(factors.clone());
        let linearized = zonotope.get_center(step, signal)
            + terms.map(|(coefficient, factor)| coefficient * factor).sum::<f64>();
        let error = (f64::from(trajectory.row(step)[signal].0[0]) - linearized).abs();
        let bound = zonotope.compute_error_bound(step, signal);
        assert!(error <= bound + 1e-4, "the error {error} exceeds its bound {bound}");
    }
}

#[test]
fn reachable_set_contains_all_trajectories() {
    let rng = &mut Rng::seed_from_u64(0);
    let uncertain_start = [("x0", Range { low: -3.0, high: 2.0 }), ("y0", Range { low: 0.0, high: 2.0 })];
    for lifting in [Lifting::None, Lifting::Fourier, Lifting::Polynomial, Lifting::Delay].repeat(4) {
        for parameters in [&[][..], &uncertain_start] {
            let (fixture, model) = fit_quadratic_system(parameters, lifting, rng);
            let zonotopes =
                compute_reachable_set(&fixture.encoder, &model, &Region::unit_cube(fixture.dimension()))
                    .unwrap();
            let is_exact = parameters.is_empty() || matches!(lifting, Lifting::None | Lifting::Delay);
            assert_eq!(zonotopes.len() == 1, is_exact, "{lifting:?} with {parameters:?}");
            assert!(!is_exact || zonotopes[0].compute_max_error() < 1e-4);

            let mut points = sample_points(100, fixture.dimension(), rng);
            points[..30].iter_mut().flatten().for_each(|value| *value = value.round());
            for point in points {
                let zonotope = zonotopes.iter().find(|zonotope| zonotope.region.clamp_point(&point) == point);
                let zonotope = zonotope.expect("the regions cover the unit cube");
                assert_encloses_trajectory(
                    zonotope,
                    &model,
                    &point,
                    &fixture.predict_signals(&model, &point),
                );
            }
        }
    }
}

#[test]
fn split_reachable_set_is_tighter_than_any_single_zonotope() {
    let rng = &mut Rng::seed_from_u64(1);
    for lifting in [Lifting::Fourier, Lifting::Polynomial] {
        let (fixture, model) = fit_quadratic_system(&[("x0", Range { low: -3.0, high: 3.0 })], lifting, rng);
        let dimension = fixture.dimension();
        let trajectories = [0.0, 0.5, 1.0]
            .map(|x0| fixture.predict_signals(&model, &[vec![0.5; dimension - 1], vec![x0]].concat()));
        // An affine function misses one of three evenly spaced points by a quarter of their second difference.
        let compute_min_affine_error = |(step, signal): (usize, usize)| {
            let [low, middle, high] =
                trajectories.each_ref().map(|batch| f64::from(batch.row(step)[signal].0[0]));
            (low - 2.0 * middle + high).abs() / 4.0
        };
        let min_affine_error = iter_entries(&model).map(compute_min_affine_error).fold(0.0, f64::max);
        let zonotopes =
            compute_reachable_set(&fixture.encoder, &model, &Region::unit_cube(dimension)).unwrap();
        let max_error = zonotopes.iter().map(Zonotope::compute_max_error).fold(0.0, f64::max);
        assert!(max_error < min_affine_error, "{lifting:?}: {max_error} is not below {min_affine_error}");
    }
}
