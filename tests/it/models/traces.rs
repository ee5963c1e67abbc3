//! The built-in models against traces: those of an independent port in C, and those of the originals.

use std::path::{Path, PathBuf};

use falsum::signal::{Input, Interpolation, Range, Stimulus, Trace, find_held_sample, generate_timestamps};
use falsum::system::{Fault, benchmarks};
use indexmap::IndexMap;

use super::sampling::get_project_path;

/// The columns of a CSV file of numbers. An empty cell is NaN.
pub type Table = IndexMap<String, Vec<f64>>;

pub fn read_table(path: &Path) -> Table {
    let mut reader = csv::Reader::from_path(path).unwrap();
    let mut table: Table = reader.headers().unwrap().iter().map(|name| (name.into(), Vec::new())).collect();
    for record in reader.records() {
        for (column, cell) in table.values_mut().zip(&record.unwrap()) {
            column.push(if cell.is_empty() { f64::NAN } else { cell.parse().unwrap() });
        }
    }
    table
}

/// The path of a `file` of third-party reference data, which is not part of the repository.
pub fn get_reference_path(file: &str) -> PathBuf {
    let directory = std::env::var_os("FALSUM_REFERENCE_DATA").expect("FALSUM_REFERENCE_DATA is not set");
    Path::new(&directory).join(file)
}

fn read_port_trace(name: &str) -> Table {
    read_table(&get_project_path(&format!("tests/data/port/{name}.csv")))
}

/// A stimulus for `model` whose inputs and parameters are `value(name, time)`.
pub fn create_stimulus(model: &str, horizon: f64, step: f64, value: impl Fn(&str, f64) -> f64) -> Stimulus {
    let model = benchmarks::find_model(model).unwrap();
    let time = generate_timestamps(horizon, step);
    let signal = |&name: &&str| (name.into(), time.iter().map(|&t| value(name, t)).collect());
    let required = model.parameters.iter().filter(|parameter| parameter.default.is_none());
    Stimulus {
        inputs: model.inputs.iter().rev().map(signal).collect(),
        parameters: required.map(|parameter| (parameter.name.into(), value(parameter.name, 0.0))).collect(),
        time,
    }
}

fn try_simulate(model: &str, stimulus: &Stimulus) -> Result<Trace, Fault> {
    benchmarks::find_model(model).unwrap().create_system().simulate(stimulus, 0)
}

pub fn simulate_model(model: &str, horizon: f64, value: impl Fn(&str, f64) -> f64) -> Trace {
    let stimulus = create_stimulus(model, horizon, 0.01, value);
    let outputs = try_simulate(model, &stimulus).unwrap();
    stimulus.join_outputs(outputs).unwrap()
}

/// Simulates the table's own inputs, held from row to row. A parameter's column ends in `0`.
fn replay_table(model: &str, table: &Table) -> Trace {
    simulate_model(model, *table["time"].last().unwrap(), |name, t| {
        table.get(&format!("{name}0")).unwrap_or_else(|| &table[name])[find_held_sample(&table["time"], t)]
    })
}

fn interpolate(time: &[f64], values: &[f64], instant: f64) -> f64 {
    let k = find_held_sample(time, instant).min(time.len() - 2);
    values[k] + (values[k + 1] - values[k]) * (instant - time[k]) / (time[k + 1] - time[k])
}

#[track_caller]
fn assert_close(trace: &Trace, table: &Table, signal: &str, tolerance: impl Fn(f64) -> f64) {
    for (&t, &expected) in table["time"].iter().zip(&table[signal]).filter(|(_, value)| !value.is_nan()) {
        let actual = interpolate(trace.time(), trace.signal(signal).unwrap(), t);
        assert!((actual - expected).abs() <= tolerance(t), "{signal} at {t}: {actual}, not {expected}");
    }
}

#[track_caller]
fn assert_matches_port(model: &str, cases: &[&str], tolerances: &[(&str, f64)]) {
    for case in cases {
        let table = read_port_trace(&format!("{model}_{case}"));
        let trace = replay_table(model, &table);
        for &(signal, tolerance) in tolerances {
            assert_close(&trace, &table, signal, |_| tolerance);
        }
    }
}

#[test]
fn at_matches_the_port() {
    let tolerances = [("speed", 1e-7), ("rpm", 1e-6), ("gear", 0.0)];
    assert_matches_port("at", &["full_throttle", "mixed", "stall"], &tolerances);
}

#[test]
#[ignore = "needs FALSUM_REFERENCE_DATA"]
fn at_follows_a_simulink_trace() {
    let path = get_reference_path("AT/simulink_passing.csv");
    let throttle = |t| interpolate(&[0.0, 14.9, 15.0, 100.0], &[60.0, 40.0, 100.0, 0.0], t);
    let trace = simulate_model("at", 30.0, |name, t| if name == "throttle" { throttle(t) } else { 0.0 });
    for (signal, tolerance) in [("speed", 0.006), ("rpm", 12.0), ("gear", 0.0)] {
        assert_close(&trace, &read_table(&path), signal, |_| tolerance);
    }
}

#[test]
fn cc_matches_the_port() {
    let tolerances = ["y1", "y2", "y3", "y4", "y5"].map(|car| (car, 1e-5));
    assert_matches_port("cc", &["cc4_violation", "half_throttle", "mixed"], &tolerances);
}

#[test]
fn nn_matches_the_port_before_chaotic_divergence() {
    for case in ["nn_nnx_counterexample", "nn_pchip8_first3s", "nn_steps3_first3s"] {
        let table = read_port_trace(case);
        for signal in ["Pos", "Error"] {
            assert_close(&replay_table("nn", &table), &table, signal, |t| if t <= 2.0 { 1e-9 } else { 1e-6 });
        }
    }
}

#[test]
#[ignore = "needs FALSUM_REFERENCE_DATA"]
fn nn_follows_simulink_traces() {
    let range = Range { low: 1.0, high: 3.0 };
    let knots = [
        1.4546720449343393,
        1.6335166794195057,
        2.594730914665468,
        2.352509341501949,
        1.782219101203818,
        1.665627855732769,
        2.1966175071743796,
        1.3734683712074267,
    ]
    .map(|value| range.normalize(value));
    for (file, segments, shape) in
        [("steps3", 3, Interpolation::Constant), ("pchip8", 7, Interpolation::Pchip)]
    {
        let path = get_reference_path(&format!("NN/simulink_{file}.csv"));
        let input = Input::from_segment_count(range, segments, 40.0, shape);
        let trace = simulate_model("nn", 40.0, |_, t| input.sample_values(&knots, &[t])[0]);
        // Only the rows that fall on our samples can be compared closely.
        assert_close(&trace, &read_table(&path), "Pos", |t| match t {
            _ if t > 3.0 || (t * 100.0 - (t * 100.0).round()).abs() > 1e-6 => 0.15,
            ..=2.0 => 1e-7,
            _ => 1e-4,
        });
    }
}

#[test]
fn sc_matches_the_port() {
    let tolerances = [("T", 1e-7), ("Fcw", 1e-7), ("Q", 1e-5), ("pressure", 1e-7)];
    assert_matches_port("sc", &["constant4", "square_counterexample", "steps20_best"], &tolerances);
}

#[test]
#[ignore = "needs FALSUM_REFERENCE_DATA"]
fn sc_follows_simulink_traces() {
    for case in ["pchip18", "steps20"] {
        let path = get_reference_path(&format!("SC/simulink_{case}.csv"));
        let input = read_table(&path.with_file_name(format!("simulink_{case}_input.csv")));
        let trace = simulate_model("sc", 35.0, |_, t| interpolate(&input["time"], &input["Fs"], t + 0.005));
        for (signal, tolerance) in [("T", 1e-4), ("Fcw", 3e-3), ("Q", 0.25), ("pressure", 1e-4)] {
            assert_close(&trace, &read_table(&path), signal, |_| tolerance);
        }
    }
}

#[test]
fn afc_matches_the_port() {
    assert_matches_port("afc", &["normal", "mode_switch", "power"], &[("mu", 2e-6), ("mode", 0.0)]);
}

#[test]
#[ignore = "needs FALSUM_REFERENCE_DATA"]
fn afc_passes_through_points_of_a_simulink_plot() {
    let path = get_reference_path("AFC/original_power_points.csv");
    let throttle = [67.5352, 77.1473, 74.7251, 69.0222, 67.8563, 73.1662, 64.9347, 74.6551, 80.0361, 66.1649];
    let trace = simulate_model("afc", 50.0, |name, t| match name {
        "throttle" => throttle[((t / 5.0) as usize).min(9)],
        _ => 945.4672,
    });
    // The first point lies between the samples on either side of a jump.
    assert_close(&trace, &read_table(&path), "mu", |t| match t {
        ..10.0 => f64::INFINITY,
        ..10.5 => 1e-3,
        ..11.0 => 1e-4,
        _ => 2e-5,
    });
}

fn rename_f16_angles(mut table: Table) -> Table {
    for (column_name, output_name) in [("roll", "phi"), ("pitch", "theta")] {
        let column = table.shift_remove(column_name).unwrap();
        table.insert(output_name.into(), column);
    }
    table
}

#[test]
fn f16_matches_the_port() {
    for case in ["f16_crash", "f16_safe"] {
        let table = rename_f16_angles(read_port_trace(case));
        let trace = replay_table("f16", &table);
        for (signal, tolerance) in [("altitude", 1e-4), ("mode", 0.0), ("phi", 1e-7), ("theta", 1e-7)] {
            assert_close(&trace, &table, signal, |_| tolerance);
        }
    }
}

#[test]
#[ignore = "needs FALSUM_REFERENCE_DATA"]
fn f16_follows_the_matlab_and_python_originals() {
    let minima = get_reference_path("F16/original_python_minima.csv");
    for case in ["crash", "safe"] {
        let table = read_table(&minima.with_file_name(format!("original_matlab_{case}.csv")));
        let trace = replay_table("f16", &table);
        let recovered = table["time"][table["mode"].iter().position(|&mode| mode == 0.0).unwrap()];
        assert_close(&trace, &table, "altitude", |t| if t < recovered { 0.03 } else { 0.5 });
        assert_close(&trace, &table, "mode", |_| 0.0);
    }
    let minima = read_table(&minima);
    for (row, expected) in minima["min_altitude"].iter().enumerate() {
        let trace = simulate_model("f16", 15.0, |name, _| minima[&format!("{name}0")][row]);
        let altitude = |k| interpolate(trace.time(), trace.signal("altitude").unwrap(), f64::from(k) / 30.0);
        let lowest = (0..=450).map(altitude).fold(f64::INFINITY, f64::min);
        assert!((lowest - expected).abs() < 0.01, "{lowest}, not {expected}");
    }
}

#[test]
fn pm_matches_the_port() {
    let tolerances = [("period", 0.0), ("LRL", 0.0), ("paceCount", 0.0)];
    assert_matches_port("pm", &["lrl50", "lrl90", "mixed"], &tolerances);
}

#[test]
fn coarser_step_samples_the_same_trajectory() {
    for model in benchmarks::ALL {
        let horizon = 200.0 * model.step;
        let value = |_: &str, t: f64| if t < 0.499 * horizon { 1.0 } else { 1.5 };
        let [fine, coarse] = [1.0, 5.0].map(|factor| {
            try_simulate(model.name, &create_stimulus(model.name, horizon, factor * model.step, value))
                .unwrap()
        });
        for (name, values) in fine.columns() {
            let thinned: Vec<f64> = values.iter().copied().step_by(5).collect();
            assert_eq!(thinned, coarse.signal(name).unwrap(), "{}: {name}", model.name);
        }
    }
}

#[test]
fn invalid_stimulus_is_rejected() {
    let get_error_message =
        |model, stimulus: &Stimulus| try_simulate(model, stimulus).unwrap_err().to_string();
    for (horizon, step) in [(3.0, 0.015), (3.0, 0.001), (3.005, 0.01)] {
        assert!(
            get_error_message("at", &create_stimulus("at", horizon, step, |_, _| 0.0))
                .contains("multiples of 0.01")
        );
    }
    assert!(
        get_error_message("at", &create_stimulus("at", 1e12, 1e11, |_, _| 0.0)).contains("at most 200000 s")
    );
    let other = create_stimulus("nn", 1.0, 0.01, |_, _| 1.0);
    assert_eq!(get_error_message("at", &other), "the model `at` needs the input `throttle`");
    assert_eq!(get_error_message("f16", &other), "the model `f16` needs the parameter `roll`");
}

#[test]
fn extreme_inputs_give_a_trace_or_a_failure() {
    for model in benchmarks::ALL {
        for value in [0.0, -1.0, 1e6, -1e6, 1e300, -1e300] {
            let result = try_simulate(
                model.name,
                &create_stimulus(model.name, 300.0 * model.step, model.step, |_, _| value),
            );
            assert!(!matches!(result, Err(Fault::CannotStart(_))), "{} at {value}", model.name);
        }
    }
}
