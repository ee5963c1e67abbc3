//! Random models against exact probabilities.

use falsum::problem::Problem;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::fixture::*;

const SIMULATION_COUNT: u64 = 20_000;

/// Asserts the frequency of violations, with every decision at `fixed_decision`, or else uniform.
#[track_caller]
fn assert_violation_probability(problem: &Problem, fixed_decision: Option<f64>, expected: f64) {
    let mut system = create_system(problem);
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let is_violating_seed = |&seed: &u64| {
        let decisions: Vec<f64> =
            (0..problem.space.dimension()).map(|_| fixed_decision.unwrap_or(rng.random())).collect();
        is_violated(problem, &simulate_on(system.as_mut(), problem, &decisions, seed))
    };
    let frequency = (0..SIMULATION_COUNT).filter(is_violating_seed).count() as f64 / SIMULATION_COUNT as f64;
    let standard_error = (expected * (1.0 - expected) / SIMULATION_COUNT as f64).sqrt();
    assert!(
        (frequency - expected).abs() <= 4.0 * standard_error,
        "{}: {frequency}, not {expected}",
        problem.origin
    );
}

#[test]
fn minimal_examples_have_their_exact_probabilities() {
    for (name, max_probability) in [
        ("a1", 0.287981),
        ("a2", 0.448276),
        ("b1", 0.287981),
        ("b2", 0.448276),
        ("c1", 0.204472),
        ("c2", 0.317936),
        ("d1", 0.185445),
        ("d2", 0.130266),
    ] {
        let problem = load_example(&format!("stochastic/{name}"));
        let has_choice = name.starts_with(['b', 'c']);
        assert!(problem.is_noisy && problem.space.dimension() == usize::from(has_choice));
        assert_violation_probability(&problem, Some(1.0), max_probability);
        if has_choice {
            assert_violation_probability(&problem, None, max_probability / 2.0);
            assert_violation_probability(&problem, Some(0.0), 0.0);
        }
    }
}

#[test]
fn random_functions_have_their_tail_probabilities() {
    for (value, bound, expected) in [
        ("uniform(2, 6)", 5.0, 0.25),
        ("exponential(2)", 1.0, (-2.0f64).exp()),
        ("bernoulli(0.3)", 0.5, 0.3),
        ("normal(1, 3) + normal(0, 4)", 6.0, 0.158655),
    ] {
        let problem_suffix = format!("horizon = 1\nstep = 1\n[requirements]\nr = 'x < {bound}'");
        assert_violation_probability(
            &load_model(&format!("[variables]\nx = '{value}'"), &problem_suffix),
            None,
            expected,
        );
    }
}

#[test]
fn noise_is_drawn_at_each_tick_and_determined_by_the_seed() {
    let model = "[variables]\nx = 0\n[noise]\nw = 'normal(0, 1)'\n[update]\nx = 'x + w'";
    let problem = load_model(model, "horizon = 16\nstep = 1\n[requirements]\nr = 'always[16,16] (x < 4)'");
    assert_violation_probability(&problem, None, 0.158655);
    let simulate_seed = |seed| simulate_on(create_system(&problem).as_mut(), &problem, &[], seed);
    assert_eq!(simulate_seed(1), simulate_seed(1));
    assert_ne!(simulate_seed(1), simulate_seed(2));
    assert_eq!(simulate_seed(1).time().len(), 17);
}

#[test]
fn reused_decisions_give_uniform_and_independent_choices() {
    // Three forks with one decision: all go the second way once in eight.
    let format_edge = |gain| format!("[[edges]]\nguard = 'c >= 1'\nreset = {{ c = 0, x = 'x + {gain}' }}\n");
    let model = format!(
        "invariant = 'c <= 1'\nflow.c = 1\n[variables]\nc = 0\nx = 0\n{}{}",
        format_edge(0),
        format_edge(1)
    );
    let problem =
        load_model(&model, "horizon = 3.5\nstep = 3.5\nchoices = 1\n[requirements]\nr = 'always (x < 3)'");
    assert!(!problem.is_noisy);
    assert_violation_probability(&problem, None, 0.125);
    assert_violation_probability(&problem, Some(1.0), 1.0);
}

#[test]
fn model_without_decisions_runs_replays_and_shrinks() {
    let model = read_project_file("models/stochastic/a1.model.toml");
    let problem_suffix = format_problem_suffix("always (x > -1)") + "\nsafe = 'always (x < 99)'";
    let directory = write_model(&model, &problem_suffix);
    for (arguments, exit_code) in
        [("run p.toml --out r --budget 40", 1), ("replay r", 1), ("shrink r", 0), ("report r", 0)]
    {
        directory.run_falsum(arguments).assert_exit_code(exit_code);
    }
    directory.write("m.model.toml", model.replace("0.08", "0.09"));
    directory.run_falsum("resume r --budget 50").assert_exit(2, "`m.model.toml` has changed");
}
