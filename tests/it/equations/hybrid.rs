//! Networks of automata, simulated.

use falsum::engine::{self, Search, Settings};
use falsum::problem::Problem;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::fixture::*;

/// Whether the default strategy violates the first requirement within `budget` simulations.
fn is_falsified(problem: &Problem, budget: usize) -> bool {
    let mut search =
        Search::new(problem.create_task(&[]).unwrap(), Settings { budget, ..Settings::default() }).unwrap();
    engine::run(&mut search, &mut [create_system(problem)], &Default::default(), &mut ()).unwrap();
    search.requirement_states()[0].is_violated()
}

#[test]
fn safe_examples_neither_fail_nor_violate() {
    for name in [
        "acc-safe-8",
        "fischer-safe-4",
        "disc-2",
        "disc-5",
        "tte-5",
        "drnw02-bdr03",
        "drnw03-bd01",
        "drnw03-bd04",
    ] {
        let problem = load_example(&format!("hybrid/{name}"));
        let mut system = create_system(&problem);
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..60 {
            let trace = simulate_on(system.as_mut(), &problem, &sample_decisions(&problem, &mut rng), 0);
            assert_eq!(trace.termination().filter(|termination| termination.is_failure), None, "{name}");
            assert!(!is_violated(&problem, &trace), "{name}");
        }
    }
}

#[test]
fn search_falsifies_the_unsafe_acc_and_drnw_examples() {
    for name in [
        "acc-unsafe-5",
        "acc-unsafe-8",
        "drnw02-bdr01",
        "drnw02-bdr02",
        "drnw02-bdr04",
        "drnw03-bd02",
        "drnw03-bd03",
    ] {
        assert!(is_falsified(&load_example(&format!("hybrid/{name}")), 300), "{name}");
    }
}

#[test]
fn tte_comes_within_rounding_of_its_bound_and_stays_inside() {
    let problem = load_example("hybrid/tte-5");
    let trace = simulate_decisions(&problem, &[0.0, 1.0, 0.7, 1.0, 0.0, 0.0, 0.0]);
    let robustness = problem.requirements[0].formula.judge(&trace).unwrap().robustness();
    assert!((0.0..1e-11).contains(&robustness), "{robustness}");
}

#[test]
fn railway_has_its_known_departure_times() {
    let trace = simulate_uniform(&load_example("hybrid/drnw02-bdr01"), 0.0);
    let lead = iter_samples(&trace, "x_2")
        .zip(iter_samples(&trace, "x_7"))
        .map(|((_, second), (_, seventh))| second - seventh);
    assert!(lead.take(11).eq([0.0, 34.0, 71.0, 19.0, 2.0, 17.0, 34.0, 49.0, 52.0, 21.0, 14.0]));
}

#[test]
fn blocked_run_is_undecided_unless_its_prefix_violates() {
    let model = "[variables]\nx = 0\n[locations]\nup = { flow.x = 0.3, invariant = 'x <= 0.7' }";
    let reason = get_failure_reason(&load_model(model, "horizon = 10\nstep = 1"));
    assert!(reason.contains("blocked at t = 2.33333: the invariant `x <= 0.7` of `up`"), "{reason}");

    for (may_halt, bound, exit_code) in [(false, 0.7, 3), (false, 0.69, 1), (true, 0.7, 3)] {
        let problem_suffix = format_problem_suffix(&format!("always (x <= {bound})"));
        let directory = write_model(&format!("may_halt = {may_halt}\n{model}"), &problem_suffix);
        directory.run_falsum("run p.toml --out r").assert_exit_code(exit_code);
        directory.run_falsum("replay r").assert_exit_code(i32::from(exit_code == 1));
        directory.write("in.csv", "time\n0\n");
        directory.run_falsum("simulate p.toml --input in.csv").assert_output_contains(&["time is blocked"]);
    }
}

#[test]
fn strict_guard_is_false_on_its_boundary() {
    let format_model = |guard: &str| {
        format!(
            "invariant = 'x <= 1'\nflow.x = 1\n[variables]\nx = 0\n[[edges]]\nguard = '{guard}'\nreset.x = 0"
        )
    };
    let timing = "horizon = 3.5\nstep = 0.5";
    assert_eq!(
        list_jump_times(&simulate_uniform(&load_model(&format_model("x >= 1"), timing), 0.0)),
        [1.0, 2.0, 3.0]
    );
    assert!(get_failure_reason(&load_model(&format_model("x > 1"), timing)).contains("blocked at t = 1:"));
}

#[test]
fn bad_set_between_two_timestamps_gets_a_sample() {
    for requirement in ["not (x > 3.1 and x < 3.2)", "abs(x - 3.15) >= 0.05"] {
        let problem_suffix = format!("horizon = 10\nstep = 5\n[requirements]\nr = 'always ({requirement})'");
        let problem = load_model("[variables]\nx = 0\n[flow]\nx = 1", &problem_suffix);
        assert!(is_violated(&problem, &simulate_uniform(&problem, 0.5)));
    }
}

#[test]
fn edge_that_reads_no_input_ignores_input_changes() {
    let model = "variables = { c = 0, seen = 0 }\nflow.c = 1\nupdate.c = 0\n\
                 edges = [{ guard = 'c >= 1', urgent = true, reset = { c = 0, seen = 'seen + 1' } }]";
    let problem = load_model(model, "horizon = 3\nstep = 1\n[inputs.u]\nrange = [0, 1]\nsegments = 3");
    for levels in [[0.0; 3], [0.0, 1.0, 0.5]] {
        assert_eq!(get_final_value(&simulate_decisions(&problem, &levels), "seen"), 3.0);
    }
}

#[test]
fn urgent_edge_just_before_an_input_change_is_taken() {
    for (advance, reset) in (0..12).flat_map(|advance| [(advance, "0"), (advance, "u")]) {
        let model = format!(
            "variables.x = 0\nflow.x = 'u'\nlocations = {{ a = {{}}, b = {{}} }}\n\
             edges = [{{ from = 'a', to = 'b', after = '1 - {advance}e-11', reset.x = '{reset}' }}]"
        );
        let problem = load_model(&model, "horizon = 2\nstep = 1\n[inputs.u]\nrange = [0, 1]\nsegments = 2");
        assert_eq!(get_final_value(&simulate_decisions(&problem, &[0.0, 1.0]), "b"), 1.0);
    }
}

#[test]
fn edge_that_is_enabled_at_a_timestamp_has_one_window() {
    for (threshold, step) in (1..5).flat_map(|threshold| [1.0, 0.5, 0.1].map(|step| (threshold, step))) {
        let model = format!(
            "variables = {{ y = 0, x = 1 }}\nflow = {{ y = 1, x = '-x' }}\nlocations = {{ a = {{}}, b = {{}} }}\n\
             edges = [{{ from = 'a', to = 'b', guard = 'y >= {threshold}' }}]"
        );
        let problem = load_model(&model, &format!("horizon = 5\nstep = {step}"));
        assert_eq!(
            [0.45, 0.55].map(|fraction| get_final_value(&simulate_uniform(&problem, fraction), "b")),
            [1.0, 0.0]
        );
    }
}
