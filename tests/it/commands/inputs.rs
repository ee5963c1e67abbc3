//! The search space that a problem file describes, and the inputs that a simulator receives from it.

use std::collections::HashSet;
use std::path::Path;

use falsum::problem::Problem;
use falsum::signal::Stimulus;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::fixture::{SAFE_REQUIREMENT, parse_numbers};
use crate::support::TestDirectory;

const STEP: f64 = 0.05;
const POINT_COUNT: usize = 600;

/// The stimuli of random points after their projection into the space of the `tables`. The points are from the
/// unit cube, from a little outside it, and from far outside, which gives corners.
fn sample_projected_stimuli(tables: &str) -> Vec<Stimulus> {
    let text = format!("[system]\nhorizon = 10\nstep = {STEP}\noutputs = ['y']\n{tables}");
    let space =
        Problem::parse("p.toml", &text, Path::new(".")).unwrap_or_else(|error| panic!("{error}")).space;
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut stimuli = Vec::new();
    for radius in [0.5, 0.8, 100.0].into_iter().cycle().take(POINT_COUNT) {
        let mut point: Vec<f64> =
            (0..space.dimension()).map(|_| 0.5 + rng.random_range(-radius..radius)).collect();
        space.project_to_feasible(&mut point);
        let mut projected_twice = point.clone();
        space.project_to_feasible(&mut projected_twice);
        assert_eq!(projected_twice, point);
        stimuli.push(space.create_stimulus(&point));
    }
    stimuli
}

fn count_distinct(stimuli: &[Stimulus]) -> usize {
    stimuli.iter().map(|stimulus| format!("{stimulus:?}")).collect::<HashSet<_>>().len()
}

/// The change of `u` over each step of each stimulus.
fn iter_input_changes(stimuli: &[Stimulus]) -> impl Iterator<Item = f64> {
    stimuli
        .iter()
        .flat_map(|stimulus| stimulus.inputs["u"].array_windows().map(|&[previous, next]| next - previous))
}

fn count_distinct_request_values(directory: &TestDirectory, key: &str) -> usize {
    directory.read_requests().iter().map(|request| request[key].to_string()).collect::<HashSet<_>>().len()
}

#[test]
fn interpolated_input_covers_the_horizon_and_stays_in_its_range() {
    for interpolation in ["linear", "pchip"] {
        let tables =
            format!("[inputs.u]\nrange = [0.1, 0.7]\nsegments = 3\ninterpolation = '{interpolation}'");
        for stimulus in sample_projected_stimuli(&tables) {
            assert_eq!(stimulus.inputs["u"].len(), 201);
            assert!(stimulus.inputs["u"].iter().all(|value| (0.1..=0.7).contains(value)));
        }
    }
}

#[test]
fn projection_satisfies_constraints_exactly_and_keeps_points_distinct() {
    let stimuli = sample_projected_stimuli(
        "[inputs.u]\nrange = [0, 1]\nsegments = 3\n[inputs.v]\nrange = [0, 1]\nevery = 4\ninterpolation = 'linear'
         [parameters]\na.range = [0, 1]\nb.range = [0, 1]\nc.range = [0, 1000]\non.type = 'boolean'\nd.range = [0, 5]
         [constraints]\nsum = 'a + b <= 1'\nall_times = 'u + v <= 1.2'\nknots = 'u.1 < u.3'
         equal = 'c / 100 == 2 * a + b'\ngate = 'd <= 5 * on'",
    );
    for Stimulus { inputs, parameters, .. } in &stimuli {
        assert!(parameters["a"] + parameters["b"] <= 1.0);
        assert!(inputs["u"].iter().zip(&inputs["v"]).all(|(u, v)| u + v <= 1.2 + 1e-15));
        assert!(inputs["u"][0] < inputs["u"][200]);
        assert!((parameters["c"] / 100.0 - 2.0 * parameters["a"] - parameters["b"]).abs() < 1e-8);
        assert!(parameters["d"] <= 5.0 * parameters["on"]);
    }
    assert!(count_distinct(&stimuli) > 500);
    assert!(stimuli.iter().any(|stimulus| stimulus.parameters["on"] == 0.0));
}

/// Asserts that the projected points are exactly the integer points that satisfy `is_feasible`.
fn assert_projection_covers(constraint: &str, is_feasible: fn(&[i32; 3]) -> bool) {
    let parameters = "i = {type = 'integer', range = [-2, 3]}\nj.values = [10, 1, 2]\nk.type = 'boolean'";
    let stimuli =
        sample_projected_stimuli(&format!("[parameters]\n{parameters}\n[constraints]\nc = '{constraint}'"));
    let actual_points: HashSet<_> =
        stimuli.iter().map(|stimulus| ["i", "j", "k"].map(|name| stimulus.parameters[name] as i32)).collect();
    let all_points = (-2..=3).flat_map(|i| [1, 2, 10].into_iter().flat_map(move |j| [[i, j, 0], [i, j, 1]]));
    let expected_points: HashSet<_> = all_points.filter(is_feasible).collect();
    assert_eq!(actual_points, expected_points);
    assert_eq!(count_distinct(&stimuli), expected_points.len());
}

#[test]
fn projection_of_discrete_parameters_gives_exactly_the_feasible_points() {
    assert_projection_covers("2 * i + j < 4 + k", |&[i, j, k]| 2 * i + j < 4 + k);
    assert_projection_covers("i + j == 2 + k", |&[i, j, k]| i + j == 2 + k);
}

#[test]
fn rate_limit_bounds_the_derivative_tightly() {
    for (shape, min_fraction_of_limit) in [
        ("every = 1.5\ninterpolation = 'linear'", 0.999),
        ("every = 1.5\ninterpolation = 'pchip'", 0.9),
        ("every = 9\ninterpolation = 'pchip'", 0.9),
    ] {
        let stimuli = sample_projected_stimuli(&format!("[inputs.u]\nrange = [-50, 50]\nrate = 2\n{shape}"));
        let max_rate = iter_input_changes(&stimuli).map(|change| change.abs() / STEP).fold(0.0, f64::max);
        assert!((2.0 * min_fraction_of_limit..2.0 + 1e-9).contains(&max_rate), "{shape}");
    }
}

#[test]
fn rate_limit_bounds_the_jumps_of_an_integer_input() {
    let stimuli =
        sample_projected_stimuli("[inputs.u]\ntype = 'integer'\nrange = [1, 6]\nevery = 2\nrate = 0.5");
    let jumps: HashSet<String> = iter_input_changes(&stimuli).map(|change| change.to_string()).collect();
    assert_eq!(jumps, ["-1", "0", "1"].map(String::from).into());
}

#[test]
fn switching_times_vary_and_respect_the_dwell_time() {
    let stimuli = sample_projected_stimuli("[inputs.u]\nrange = [0, 1]\nsegments = 4\ndwell = 1.52");
    let segments =
        stimuli.iter().flat_map(|stimulus| stimulus.inputs["u"][..200].chunk_by(|lhs, rhs| lhs == rhs));
    let segment_lengths: HashSet<usize> = segments.map(<[f64]>::len).collect();
    assert_eq!(segment_lengths.iter().min(), Some(&31));
    assert!(segment_lengths.len() > 60);
}

#[test]
fn no_strategy_simulates_an_infeasible_input() {
    let tables = "[inputs.u]\nvalues = [0, 0.25, 1]\nsegments = 2\ndwell = 1.5
        [inputs.road]\nfile = 'road.csv'\ninterpolation = 'linear'
        [parameters]\na.range = [0, 1]\nb.range = [0, 1]\nn = {type = 'integer', range = [1, 4]}\nsame.range = [1, 1]
        [constraints]\nsum = 'a + b <= 1'
        [requirements]\nr = 'always (y + a + b + n + road < 99)'";
    for strategy in falsum::strategy::list_builtin_names() {
        let directory = TestDirectory::with_simulator(tables, "");
        directory.write("road.csv", "time,road\n0,0\n2,4\n");
        directory
            .run_falsum(&format!("run p.toml --strategy {strategy} --budget 12 --jobs 2"))
            .assert_exit_code(0);
        let requests = directory.read_requests();
        assert_eq!(requests.len(), 12);
        for request in requests {
            let parameters = &request["parameters"];
            assert_eq!(parameters.as_object().unwrap().len(), 4);
            assert!(parameters["a"].as_f64().unwrap() + parameters["b"].as_f64().unwrap() <= 1.0);
            assert!(parameters["n"].is_u64());
            assert_eq!(parameters["same"], 1.0);
            let input = parse_numbers(&request["inputs"]["u"]);
            assert!(input.iter().all(|value| [0.0, 0.25, 1.0].contains(value)));
            assert_eq!(input[0], input[2]);
            assert_eq!(input[5], input[8]);
            assert_eq!(
                parse_numbers(&request["inputs"]["road"]),
                [0.0, 1.0, 2.0, 3.0, 4.0, 4.0, 4.0, 4.0, 4.0]
            );
        }
    }
}

#[test]
fn deterministic_system_simulates_each_input_once() {
    // There are two constant signals, and two that switch at any of three times.
    let input = "[inputs.u]\ntype = 'boolean'\nsegments = 2\ndwell = 1.5\n";
    let directory = TestDirectory::with_simulator(&format!("{input}{SAFE_REQUIREMENT}"), "");
    let result = directory.run_falsum("run p.toml --jobs 3 --json").assert_exit_code(0).parse_json();
    assert_eq!(result["simulations"], 8);
    assert_eq!(result["stop_reason"], "inputs-exhausted");
    assert_eq!(count_distinct_request_values(&directory, "inputs"), 8);
}

#[test]
fn noisy_system_repeats_an_input_with_new_seeds() {
    let directory = TestDirectory::with_simulator(
        &format!("noisy = true\n[inputs.u]\nrange = [1, 1]\n{SAFE_REQUIREMENT}"),
        "",
    );
    directory.run_falsum("run p.toml --budget 12").assert_exit_code(0);
    assert_eq!(count_distinct_request_values(&directory, "seed"), 12);
}

#[test]
fn recording_that_ends_long_before_the_horizon_is_rejected() {
    let suffix = "[inputs.u]\nfile = 'u.csv'\n[requirements]\nr = 'always (y < 2)'";
    let directory = TestDirectory::with_simulator(suffix, "");
    let rows: String = (0..10).map(|index| format!("0.0{index},1\n")).collect();
    directory.write("u.csv", format!("time,u\n{rows}"));
    directory.run_falsum("check p.toml").assert_exit(2, "the last row is at t = 0.09 s");
    for accepted_rows in [rows + "4,1\n", "0,0\n0.01,1\n".into()] {
        directory.write("u.csv", format!("time,u\n{accepted_rows}"));
        directory.run_falsum("check p.toml").assert_exit_code(0);
    }
}
