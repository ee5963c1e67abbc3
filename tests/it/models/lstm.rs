//! The LSTM system, against a plain reference implementation and against MATLAB's results for SB1 to SB5.

use std::fs;
use std::path::Path;

use falsum::problem::Problem;
use falsum::signal::Stimulus;
use falsum::system::{Lstm, System};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use super::sampling::{evaluate_requirement, simulate_decisions};
use super::traces::{get_reference_path, read_table};

/// No multiple of any SIMD width.
const HIDDEN: usize = 19;

type Tensors = [(&'static str, Vec<usize>, Vec<f32>); 5];

/// A network of two inputs and three outputs.
fn create_random_network() -> Tensors {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    [
        ("lstm_input_weight", vec![4 * HIDDEN, 2]),
        ("lstm_recurrent_weight", vec![4 * HIDDEN, HIDDEN]),
        ("lstm_bias", vec![4 * HIDDEN]),
        ("output_weight", vec![3, HIDDEN]),
        ("output_bias", vec![3]),
    ]
    .map(|(name, shape)| {
        let values = (0..shape.iter().product()).map(|_| random.random_range(-1.0..1.0)).collect();
        (name, shape, values)
    })
}

fn encode_tensors(tensors: &[(&str, Vec<usize>, Vec<f32>)], dtype: Dtype) -> Vec<u8> {
    let views = tensors.iter().map(|(name, shape, values)| {
        (name, TensorView::new(dtype, shape.clone(), bytemuck::cast_slice(values)).unwrap())
    });
    safetensors::serialize(views.map(|(name, view)| (*name, view)), None).unwrap()
}

fn load(bytes: &[u8], inputs: &[&str]) -> falsum::error::Result<Lstm> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Lstm::load(&file, inputs, ["x", "y", "z"])
}

#[test]
fn lstm_matches_scalar_reference_implementation() {
    let tensors = create_random_network();
    let time: Vec<f64> = (0..12).map(f64::from).collect();
    let inputs = [("b".into(), time.iter().map(|t| t.cos()).collect()), ("a".into(), time.clone())].into();
    let stimulus = Stimulus { time, inputs, parameters: [].into() };
    let trace =
        load(&encode_tensors(&tensors, Dtype::F32), &["a", "b"]).unwrap().simulate(&stimulus, 0).unwrap();

    let [input, recurrent, bias, output, output_bias] = tensors.map(|(_, _, values)| values);
    let row = |matrix: &[f32], row: usize, x: &[f64]| -> f64 {
        matrix[row * x.len()..].iter().zip(x).map(|(&weight, x)| f64::from(weight) * x).sum()
    };
    let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
    let mut h = [0.0; HIDDEN];
    let mut c = [0.0; HIDDEN];
    for (k, &t) in stimulus.time.iter().enumerate() {
        let sum = |r| row(&input, r, &[t, t.cos()]) + row(&recurrent, r, &h) + f64::from(bias[r]);
        let z: Vec<f64> = (0..4 * HIDDEN).map(sum).collect();
        for j in 0..HIDDEN {
            c[j] = sigmoid(z[HIDDEN + j]) * c[j] + sigmoid(z[j]) * z[2 * HIDDEN + j].tanh();
            h[j] = sigmoid(z[3 * HIDDEN + j]) * c[j].tanh();
        }
        for (r, values) in trace.columns().values().enumerate() {
            assert!((values[k] - row(&output, r, &h) - f64::from(output_bias[r])).abs() < 1e-5);
        }
    }
}

#[test]
fn invalid_weights_file_error_names_the_cause() {
    let message = |bytes: &[u8], inputs| load(bytes, inputs).unwrap_err().to_string();
    let mut tensors = create_random_network();
    let both = &["a", "b"][..];
    let good = encode_tensors(&tensors, Dtype::F32);
    assert!(
        message(&good, &["a"]).contains("`lstm_input_weight` has the shape [76, 2], but 19 hidden units")
    );
    assert!(message(&good[..good.len() - 1], both).contains("not a safetensors file"));
    assert!(message(b"", both).contains("not a safetensors file"));
    assert!(message(&encode_tensors(&tensors, Dtype::I32), both).contains("holds I32 numbers"));
    assert!(message(&encode_tensors(&tensors[..4], Dtype::F32), both).contains("no tensor `output_bias`"));
    tensors[2].2[5] = f32::NAN;
    assert!(message(&encode_tensors(&tensors, Dtype::F32), both).contains("`lstm_bias` holds NaN"));
}

fn load_sb_problem(number: usize, directory: &Path) -> falsum::error::Result<Problem> {
    let name = format!("sb{number}-2");
    Problem::parse(&name, Problem::get_benchmark_text(&name).unwrap(), directory)
}

#[test]
fn missing_weights_error_names_the_conversion_script() {
    let empty = tempfile::tempdir().unwrap();
    for number in 1..=5 {
        let message = load_sb_problem(number, empty.path()).unwrap_err().to_string();
        assert!(message.contains(&format!("sb{number}.safetensors")) && message.contains("convert_sb.py"));
    }
}

#[test]
#[ignore = "needs FALSUM_REFERENCE_DATA"]
fn sb_networks_match_matlab_and_the_port() {
    let directory = get_reference_path("SB");
    for number in 1..=5 {
        let problem = load_sb_problem(number, &directory).unwrap();
        let traces = read_table(&directory.join(format!("port_sb{number}_traces.csv")));
        for source in ["matlab", "port"] {
            let mut log = read_table(&directory.join(format!("{source}_sb{number}_robustness.csv")));
            for (row, expected) in log.shift_remove("robustness").unwrap().into_iter().enumerate() {
                let trace = simulate_decisions(
                    &problem,
                    &log.values().map(|column| column[row]).collect::<Vec<f64>>(),
                );
                let robustness = evaluate_requirement(&problem, &format!("SB{number}"), &trace).robustness();
                assert!((robustness - expected).abs() < 1e-3, "SB{number}, {source} row {row}: {robustness}");
                for (name, values) in trace.columns().iter().filter(|_| source == "port" && row < 5) {
                    let close =
                        values.iter().zip(&traces[name][25 * row..]).all(|(a, b)| (a - b).abs() < 1e-3);
                    assert!(close, "SB{number}, case {row}: {name}");
                }
            }
        }
    }
}
