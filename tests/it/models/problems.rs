//! The benchmarks' problem files: their shapes, known counterexamples, logged robustness and violation rates.

use std::fs;

use falsum::problem::Problem;
use falsum::problem::benchmarks::PROBLEMS;
use falsum::signal::{Input, Interpolation, Range, Trace, find_held_sample};
use falsum::stl::{Formula, Scope, Verdict};

use super::sampling::{
    evaluate_requirement, get_project_path, list_calibrations, sample_uniform_decisions, simulate_decisions,
};
use super::traces::{get_reference_path, read_table, simulate_model};

/// The trace for each input's first values, of which the last holds, and then each parameter's value.
fn simulate_values(problem: &Problem, values: &[&[f64]]) -> Trace {
    let blocks = problem.space.iter_decision_blocks().zip(problem.space.iter_ranges()).zip(values);
    let decisions = blocks.flat_map(|((block, (_, range)), values)| {
        (0..block.len()).map(move |k| range.normalize(values[k.min(values.len() - 1)]))
    });
    simulate_decisions(problem, &decisions.collect::<Vec<f64>>())
}

#[track_caller]
fn assert_robustness(file: &str, requirement: &str, values: &[&[f64]], expected: f64, tolerance: f64) {
    let problem = Problem::load(file).unwrap();
    let evaluation = evaluate_requirement(&problem, requirement, &simulate_values(&problem, values));
    let robustness = evaluation.robustness();
    assert!((robustness - expected).abs() <= tolerance, "{requirement}: {robustness}, not {expected}");
    assert_eq!(evaluation.verdict, if expected < 0.0 { Verdict::Violated } else { Verdict::Satisfied });
}

#[test]
fn every_benchmark_loads_with_its_dimension_and_can_be_decided() {
    let dimensions = [66, 14, 40, 40, 12, 3, 3, 3, 175, 20, 11, 11, 3, 20, 5];
    let without_weights: Vec<_> = PROBLEMS.iter().filter(|(_, text)| !text.contains("lstm =")).collect();
    assert_eq!(without_weights.len(), dimensions.len());
    for ((name, _), dimension) in without_weights.into_iter().zip(dimensions) {
        let problem = Problem::load(name).unwrap();
        assert_eq!(problem.space.dimension(), dimension, "{name}");
        for (requirement, parsed) in &problem.requirements {
            assert!(parsed.formula.compute_horizon() <= problem.space.horizon(), "{name}: {requirement}");
        }
    }
}

#[test]
fn every_benchmark_file_is_embedded_and_has_a_description() {
    for entry in fs::read_dir(get_project_path("models")).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        if file.ends_with("-1.toml") || file.ends_with("-2.toml") {
            assert!(
                Problem::get_benchmark_text(file.trim_end_matches(".toml")).unwrap().starts_with("# "),
                "{file}"
            );
        }
    }
}

#[test]
fn at_has_its_known_counterexamples() {
    let gentle: &[&[f64]] = &[&[48.0, 48.0, 40.0], &[0.0]];
    let cases: [(&str, &[&[f64]], f64); 10] = [
        ("AT1", &[&[100.0], &[0.0]], -0.2133),
        ("AT2", &[&[100.0], &[0.0]], -18.2772),
        ("AT51", &[&[20.0, 80.0], &[0.0]], -0.5),
        ("AT52", &[&[100.0, 30.0], &[325.0, 0.0]], -0.5),
        ("AT53", &[&[80.0, 50.0], &[0.0]], -0.5),
        ("AT54", &[&[50.0, 45.0, 80.0], &[0.0]], -0.5),
        ("AT6a", gentle, -4.2403),
        ("AT6b", gentle, -6.1577),
        ("AT6c", gentle, -13.5927),
        ("AT6abc", gentle, -13.5927),
    ];
    for (requirement, values, expected) in cases {
        assert_robustness("at-2", requirement, values, expected, 1e-4);
    }
}

#[test]
fn cc_has_its_known_counterexamples() {
    let cases: [(&str, &[f64], &[f64], f64); 6] = [
        ("CC1", &[1.0], &[0.0], -251.228),
        ("CC2", &[0.0], &[0.0], -5.0),
        ("CC3", &[0.0, 1.0], &[0.0], -17.566),
        ("CC4", &[0.0, 0.4, 0.5, 0.3, 0.0], &[0.9, 0.9, 0.9, 0.9, 1.0, 0.7, 0.0, 0.7, 1.0], -0.958),
        ("CC5", &[0.4, 0.0], &[0.8, 0.0, 0.0, 1.0], -1.161),
        (
            "CCx",
            &[0.6, 0.1, 0.0, 0.0, 0.9, 0.9, 0.9, 0.9, 0.9, 0.0],
            &[0.4, 0.7, 1.0, 1.0, 1.0, 0.4, 1.0, 0.0],
            -1.480,
        ),
    ];
    for (requirement, throttle, brake, expected) in cases {
        assert_robustness("cc-2", requirement, &[throttle, brake], expected, 1e-3);
    }
}

#[test]
fn other_models_have_their_known_minima() {
    assert_robustness("nnx-2", "NNx", &[&[2.05, 1.95, 2.05]], -0.0105, 1e-4);

    let best: Vec<f64> =
        "HLHHLHLHHLHLHLLHLHHL".chars().map(|level| if level == 'H' { 4.01 } else { 3.99 }).collect();
    assert_robustness("sc-2", "SC", &[&best], 0.02027, 1e-5);
    assert_robustness("sc-2", "SC", &[&[4.0]], 0.206328, 1e-6);
    let square = simulate_model("sc", 35.0, |_, t| if (t + 1e-9) % 4.3 < 2.15 { 4.01 } else { 3.99 });
    assert!(
        (evaluate_requirement(&Problem::load("sc-1").unwrap(), "SC", &square).robustness() + 0.002597).abs()
            < 1e-6
    );

    assert_robustness("afc-2", "AFC27", &[&[61.0, 61.0, 61.0, 0.0], &[1099.0]], 0.008 - 0.00864, 1e-5);
    assert_robustness("afc-2", "AFC29", &[&[0.0, 0.0, 0.0, 41.0], &[1099.0]], 0.007 - 0.00967, 1e-5);
    assert_robustness("afc-2", "AFC29", &[&[0.0, 0.0, 0.0, 41.0], &[900.0]], 0.007 - 0.00728, 1e-5);
    assert_robustness("afc33-2", "AFC33", &[&[61.2], &[900.0]], 0.00144, 1e-5);

    let steepest = -0.4 * std::f64::consts::PI;
    for (roll, pitch, lowest) in
        [(0.87, steepest, -0.383), (0.8661, steepest, -0.447), (0.8901, -1.2566, 0.023)]
    {
        assert_robustness("f16-1", "F16", &[&[roll], &[pitch], &[-0.8]], lowest, 1e-3);
    }

    assert_robustness("pm-2", "PM", &[&[50.0]], 0.0, 0.0);
    assert_robustness("pm-2", "PM", &[&[90.0]], 1.0, 0.0);
}

/// The model is chaotic, so a single counterexample does not carry over from the port, but a rate does.
#[test]
fn nn_fails_under_a_square_wave_as_often_as_the_port() {
    let problem = Problem::load("nn-1").unwrap();
    let violated = |noise: &Vec<f64>| {
        let level = |(k, noise): (usize, &f64)| if k % 2 == 0 { 1.0 - 5e-7 * noise } else { 5e-7 * noise };
        let trace = simulate_decisions(&problem, &noise.iter().enumerate().map(level).collect::<Vec<f64>>());
        evaluate_requirement(&problem, "NN", &trace).verdict == Verdict::Violated
    };
    // The port's 14 % makes 70, with a standard deviation of 9.
    let count = sample_uniform_decisions(&problem).take(500).filter(violated).count();
    assert!((43..=97).contains(&count), "{count}");
}

#[test]
fn afc_max_normal_throttle_does_not_enter_power_mode() {
    let trace = simulate_values(&Problem::load("afc-2").unwrap(), &[&[100.0], &[1000.0]]);
    assert!(trace.signal("mode").unwrap()[1000..].iter().all(|&mode| mode == 0.0));
}

#[test]
#[ignore = "needs FALSUM_REFERENCE_DATA"]
fn at_and_cc_reproduce_robustness_logged_from_simulink() {
    for (model, horizon, tolerance) in [("at", 30.0, 1e-9), ("cc", 100.0, 0.3)] {
        let path = get_reference_path(&format!("{}/simulink_robustness.csv", model.to_uppercase()));
        for record in csv::Reader::from_path(path).unwrap().deserialize() {
            let (text, input, expected): (String, String, f64) = record.unwrap();
            let numbers: Vec<f64> =
                input.replace(';', " ").split_whitespace().map(|n| n.parse().unwrap()).collect();
            let times: Vec<f64> = numbers.iter().copied().step_by(3).collect();
            let column = |name: &str| if name == "throttle" { 1 } else { 2 };
            let trace = simulate_model(model, horizon, |name, t| {
                numbers[3 * find_held_sample(&times, t) + column(name)]
            });
            let formula = Formula::parse(&text, &Scope::of_signals(trace.columns().keys())).unwrap();
            let robustness = formula.judge(&trace).unwrap().robustness();
            assert!(
                (robustness - expected).abs() <= tolerance,
                "{text} on {input}: {robustness}, not {expected}"
            );
        }
    }
}

#[test]
#[ignore = "needs FALSUM_REFERENCE_DATA"]
fn afc_reproduces_robustness_logged_from_simulink() {
    let path = get_reference_path("AFC/original_afc27_robustness.csv");
    let log = read_table(&path);
    let mut problem = Problem::load("afc-2").unwrap();
    let range = Range { low: 0.0, high: 61.2 };
    problem.space.inputs["throttle"] = Input::from_segment_count(range, 10, 55.0, Interpolation::Constant);
    for (row, expected) in log["robustness"].iter().enumerate() {
        let throttle: Vec<f64> = (0..10).map(|k| log[&format!("throttle{k}")][row]).collect();
        let trace = simulate_values(&problem, &[&throttle, &[log["engine_speed"][row]]]);
        let robustness = evaluate_requirement(&problem, "AFC27", &trace).robustness();
        assert!((robustness - expected).abs() < 3e-4, "row {row}: {robustness}, not {expected}");
    }
}

#[test]
fn violation_rates_match_an_independent_port() {
    for calibration in list_calibrations() {
        if calibration.inverse_rates.iter().any(|&(_, inverse_rate)| inverse_rate <= 25.0) {
            for ((count, z), (name, _)) in
                calibration.compare_violation_rates(500).into_iter().zip(&calibration.inverse_rates)
            {
                assert!(z.abs() < 3.5, "{}: {name} was violated {count} times", calibration.name);
            }
        }
    }
}
